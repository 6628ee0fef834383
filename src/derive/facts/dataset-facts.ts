import { z } from "zod";
import type { LogEntry } from "../../graph/log.js";
import type { EventDataset, Facets, LineageEvent } from "../../ingest/events/event.js";
import * as facet from "../../ingest/events/facets.js";
import { isObject } from "../../ingest/events/json-text.js";
import { type FacetContext, type Identify, readColumnLineage, readDatasetLineage } from "../../ingest/events/lineage-facets.js";
import { unreadFacets } from "../../ingest/events/unread-facets.js";
import type { Producer } from "../../ingest/producers/producer.js";
import { COLUMN_IDS_FACET, idField } from "../../model/column-ids.js";
import { consumerKindOf, linkIn } from "../../model/dataset-kinds.js";
import { DBT_PROMISES_FACET, dbtPromises } from "../../model/dbt-promises.js";
import { type Key, keyOf } from "../../model/hash.js";
import { compareText } from "../../model/names.js";
import { FORMER_NAME } from "../../model/observed.js";
import type { DatasetUse, Description, Volume } from "../../model/records.js";
import { isEmptyUpdate, type Update } from "../../model/stamp.js";
import type { StatedLineage } from "../../model/stated-lineage.js";
import type { FacetMemory, Keep } from "./facet-memory.js";
import { noteKeys } from "./key-facts.js";
import { tagsSent } from "./tag-facts.js";

type Side = "inputs" | "outputs";

const readColumnIds = facet.facetReader(
  COLUMN_IDS_FACET,
  z.object({ columns: z.array(z.object({ name: z.string(), id: z.string() })) }),
);

const readDbtPromises = facet.facetReader(DBT_PROMISES_FACET, dbtPromises);

const DROPS = /\bDROP\s/i;
const WRITES = /\b(?:CREATE|ALTER|INSERT|MERGE|UPDATE|COPY|SELECT)\b/i;

/** What one log entry says of one dataset. */
export interface DatasetFacts {
  key: Key;
  /** Left out when the entry only says something about the dataset. */
  side?: Side;
  /** It is an output, and not only of a drop. */
  writes?: true;
  use: Update<DatasetUse>;
  about: Update<Description>;
  /** A limited sender's each have its claim on the other name. */
  links: { key: Key; table: boolean; claim?: Key }[];
}

export interface EventReading extends FacetContext {
  entry: LogEntry;
  event: LineageEvent;
  producer: Producer;
  keep: Keep;
  memory: FacetMemory;
  recall(name: string, facets: Facets, read: (identify: Identify) => Key | null | undefined): Key | null | undefined;
}

export function datasetFactsOf(reading: EventReading): DatasetFacts[] {
  const { event } = reading;
  const inputs = sideFacts(event.inputs, "inputs", reading);
  const outputs = sideFacts(event.dataset ? [event.dataset] : event.outputs, "outputs", reading);
  const window = outputs.length > 0 ? lineageOfWindow(reading) : undefined;
  for (const { use } of window ? outputs : []) use.lineage ??= window;
  const query = (event.job && facet.textAt(event.job.facets, "sql", "query")) ?? "";
  const onlyDrops = !WRITES.test(query) && DROPS.test(query);
  for (const output of outputs) if (!onlyDrops && output.use.lifecycle !== "DROP") output.writes = true;
  return [...inputs, ...outputs];
}

/** An event that holds the whole state of its window stands alone, so its outputs come from its own inputs and no earlier ones. */
function lineageOfWindow({ event: { job, inputs }, identify, keep }: EventReading): Key | undefined {
  const mode = job && facet.textAt(job.facets, "jobType", "emissionPattern", "eventContentMode");
  if (mode?.toUpperCase() !== "COMPLETE_SNAPSHOT" || job?.facets.lineage) return undefined;
  const named = new Map(inputs.filter(({ name }) => name !== "").map((input) => [identify(input).key, identify(input)]));
  const sources = [...named.values()].map(({ key, namespace, name }) => ({ key, namespace, name, edges: [] }));
  sources.sort((a, b) => compareText(a.key, b.key));
  return sources.length > 0 ? keep("statedLineages", { sources, columns: [] }) : undefined;
}

export function aboutOf(facets: Facets, entry: LogEntry): Update<Description> {
  const about: Update<Description> = {
    owners: facet.readOwners(facets),
    description: facet.readDescription(facets),
  };
  for (const [name, body] of Object.entries(facets)) {
    if (isObject(body)) about[`facet:${name}`] = body._deleted === true ? null : entry.number;
  }
  return about;
}

/** Partitions of one dataset become one. */
function sideFacts(datasets: readonly EventDataset[], side: Side, reading: EventReading): DatasetFacts[] {
  const merged = new Map<Key, DatasetFacts>();
  for (const dataset of datasets.filter(({ name }) => name !== "")) {
    const facts = datasetFacts(dataset, side, reading);
    const earlier = merged.get(facts.key);
    // A run that writes one partition and drops another has written the dataset.
    if (!earlier || (dropsPartition(earlier) && !dropsPartition(facts))) merged.set(facts.key, facts);
    else if (!dropsPartition(facts)) {
      const { assertions } = earlier.use;
      Object.assign(earlier.use, definedOf(facts.use));
      Object.assign(earlier.about, definedOf(facts.about));
      if (assertions && facts.use.assertions) earlier.use.assertions = [...assertions, ...facts.use.assertions];
      earlier.links.push(...facts.links);
    }
  }
  return [...merged.values()];
}

function dropsPartition({ use }: DatasetFacts): boolean {
  return use.lifecycle === "DROP" && use.partitioned === true;
}

function definedOf(update: object): object {
  return Object.fromEntries(Object.entries(update).filter(([, value]) => value !== undefined));
}

function datasetFacts(dataset: EventDataset, side: Side, reading: EventReading): DatasetFacts {
  const { entry, event, producer, identify, recall, keep } = reading;
  const identity = identify(dataset);
  // Producers disagree on which of the two maps holds statistics and assertions.
  const facets = { ...dataset.facets, ...dataset.runFacets };
  const partial = producer.partialSchemas === "all" || producer.partialSchemas === side || undefined;
  const partitioned = identity.partitioned || isObject(facets.subset) || undefined;
  const schema = recall("schema", facets, () =>
    facet.mapFacet(facet.readSchema(facets), (columns) => (columns.length ? keep("columnLists", columns) : undefined)),
  );
  const symlinks = facet.readSymlinks(facets);
  const about: Update<Description> = { ...aboutOf(dataset.facets, entry), ...tagsSent(dataset.facets, side, event, producer) };
  noteKind(about, dataset, event);
  if (symlinks?.identifiers.some(({ type }) => type === FORMER_NAME)) about.retitled = true;
  if (facets.dataQualityMetrics) about.quality = facet.readColumnMetrics(facets);
  if (event.dataset) {
    about.addedColumns = producer.addedColumns?.(event);
    about.dbtPromises = readDbtPromises(dataset.facets);
  }
  const use: Update<DatasetUse> = {
    exactTypes: producer.exactTypes,
    schema: facet.mapFacet(schema, (columns) => ({ columns, partial })),
    version: facet.mapFacet(facet.readVersion(facets), ({ datasetVersion }) => datasetVersion),
    assertions: facet.readAssertions(facets),
    partitioned,
  };
  noteKeys(about, facets, use.assertions, event);
  const volume = volumeOf(facets, side);
  if (volume && partitioned) use[`volume:${keyOf(dataset.name.replace(/^\/+|\/$/g, ""), facets.subset)}`] = volume;
  else Object.assign(use, volume);
  if (side === "outputs") Object.assign(use, writeFacts(facets, reading), { schemaDeleted: schema === null || undefined });
  const read = side === "outputs" ? { symlinks, columnLineage: use.columnLineage, lineage: use.lineage } : { symlinks };
  Object.assign(use, unreadFacets(facets, read));
  if (isEmptyUpdate(use)) use.named = true;
  const links = (symlinks?.identifiers ?? [])
    .filter(({ name }) => name !== "")
    .map((link) => ({ key: identify(link).key, table: link.type?.toUpperCase() === "TABLE" }));
  return { key: identity.key, side, use, about, links };
}

function noteKind(about: Update<Description>, { name, facets }: EventDataset, { job }: LineageEvent): void {
  const kind = consumerKindOf(facet.textAt(facets, "datasetType", "datasetType"));
  const url = linkIn(facet.textAt(facets, "dataSource", "uri"));
  if (kind) about.kind = kind;
  if (kind === "MODEL" && facet.textAt(facets, "datasetType", "subType") === "ARCHIVED") about.archived = true;
  if (url) about.url = url;
  if (kind === "DASHBOARD") for (const { name: column, id } of readColumnIds(facets)?.columns ?? []) about[idField(column)] = id;
  if (name === job?.name && facet.textAt(job.facets, "jobType", "jobType") === "REPORT") about.report = true;
}

function volumeOf(facets: Facets, side: Side): Volume | undefined {
  const statistics =
    side === "outputs"
      ? facet.readOutputStatistics(facets)
      : (facet.readInputStatistics(facets) ?? facet.readQualityMetrics(facets));
  return statistics ? { rowCount: statistics.rowCount, bytes: statistics.size ?? statistics.bytes } : undefined;
}

function writeFacts(facets: Facets, reading: EventReading): Update<DatasetUse> {
  const { identify, recall, keep } = reading;
  const lifecycle = facet.readLifecycle(facets);
  const renames = lifecycle?.lifecycleStateChange === "RENAME";
  const kept = (stated: StatedLineage): Key => keep("statedLineages", stated);
  return {
    lifecycle: facet.mapFacet(lifecycle, (change) => change.lifecycleStateChange),
    renamedFrom: renames && lifecycle.previousIdentifier ? identify(lifecycle.previousIdentifier).key : undefined,
    view: facet.mapFacet(
      facet.readDatasetType(facets),
      ({ datasetType, subType }) => (/^view$/i.test(datasetType) && !/materialized/i.test(subType ?? "")) || null,
    ),
    columnLineage: recall("columnLineage", facets, (names) => facet.mapFacet(readColumnLineage(facets, names), kept)),
    lineage: facet.mapFacet(readDatasetLineage(facets, reading), kept),
  };
}
