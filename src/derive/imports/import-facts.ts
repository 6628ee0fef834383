import { z } from "zod";
import type { LineageEvent } from "../../ingest/events/event.js";
import { facetReader, optionalText, textAt } from "../../ingest/events/facets.js";
import { listOf } from "../../ingest/events/list-of.js";
import type { Producer } from "../../ingest/producers/producer.js";
import { type Key, keyOf } from "../../model/hash.js";
import {
  type ImportedItem,
  itemsGroup,
  nodeMark,
  type ObservedFacts,
  type Period,
  type QueryUsers,
  queryMark,
} from "../../model/observed.js";
import type { ActivityFacts } from "../../model/records.js";
import { jobLimitsOf, type Sender } from "../../model/sender.js";
import type { Update } from "../../model/stamp.js";
import { parseTime } from "../../model/time.js";
import { costFacts } from "../costs/cost-facts.js";

/** The facets of `docs/importers.md`, which any client may send. */

export interface ImportFacts {
  /** Its owners and descriptions count only where nobody else gives any. */
  yields?: true;
  item?: Omit<ImportedItem, "stamp"> & { group: Key };
  covers?: { source: string; namespace: string; period: Period };
}

const name = z.object({ namespace: z.string(), name: z.string() });
const time = z.string().transform(parseTime).pipe(z.number());

const readItem = facetReader(
  "headwater_item",
  z.object({
    source: z.string(),
    id: z.string(),
    digest: optionalText,
    since: optionalText,
    owns: listOf(name).catch([]),
    mayUse: name.optional().catch(undefined),
    neighbours: z.object({ before: optionalText, after: optionalText }).optional().catch(undefined),
  }),
);
const readCoverage = facetReader(
  "headwater_coverage",
  z.object({ source: z.string().max(200), namespace: z.string(), from: time, to: time }),
);
const readQuery = facetReader(
  "headwater_query",
  z.object({
    principal: optionalText,
    partOf: optionalText,
    dbtNode: optionalText,
    kind: z.enum(["definition", "scheduled"]).optional().catch(undefined),
  }),
);

/** Nothing for an ordinary event. */
export function importFacts({ run, job, dataset }: LineageEvent, producer: Producer, sender?: Sender): ImportFacts | undefined {
  const facets = (!run && (job ?? dataset)?.facets) || {};
  const [item, coverage] = [readItem(facets), readCoverage(facets)];
  if (!item && !coverage && !producer.describesOnly) return undefined;
  return {
    yields: producer.describesOnly,
    item: item
      ? {
          group: itemsGroup(item.source, sender),
          id: item.id,
          digest: item.digest,
          owns: item.owns,
          mayUse: item.mayUse,
          neighbours: item.neighbours,
          job: job && { namespace: job.namespace, name: job.name },
        }
      : undefined,
    // A sender that may speak of only some datasets cannot vouch for a whole namespace.
    covers:
      coverage && !sender?.datasets && coverage.from <= coverage.to
        ? { source: coverage.source, namespace: coverage.namespace, period: [coverage.from, coverage.to] }
        : undefined,
  };
}

export function observedFacts(event: LineageEvent, producer: Producer, sender?: Sender): Update<ActivityFacts> {
  const { run, job } = event;
  if (!job) return {};
  if (!run) {
    const item = readItem(job.facets);
    return {
      observed: producer.describesOnly && "catalog",
      undated: item && !item.since ? producer.describesOnly : undefined,
      retires: (item && !item.digest) || undefined,
      standing: Boolean(item) || event.producer === "headwater" || undefined,
    };
  }
  const id = textAt(run.facets, "externalQuery", "externalQueryId") ?? textAt(run.facets, "trino_metadata", "query_id");
  const source = textAt(run.facets, "externalQuery", "source") ?? "";
  const query = readQuery(run.facets);
  if (!query) {
    const node = event.step ? undefined : producer.node?.(event);
    const facts: Update<ObservedFacts> = { node: node && nodeMark(node), ...costFacts(run.facets) };
    if (id) facts[`ran:${queryMark(id, source)}`] = true;
    return facts;
  }
  const { principal, partOf, dbtNode, kind } = query;
  return {
    ...(principal && { principal }),
    ...costFacts(run.facets),
    observed: dbtNode ? "dbt" : (kind ?? "query"),
    query: {
      marks: [id, partOf].flatMap((one) => (one ? queryMark(one, source) : [])),
      node: dbtNode && nodeMark(dbtNode),
      isTest: dbtNode?.startsWith("test.") || undefined,
      senderLimits: jobLimitsOf(sender),
    },
  };
}

export function queryUsers({ run }: LineageEvent): QueryUsers | undefined {
  const principal = run && textAt(run.facets, "headwater_query", "principal");
  return principal ? { [`usedBy:${keyOf(principal)}`]: principal } : undefined;
}
