import { environmentOfDataset } from "../../../graph/environments.js";
import { type Asset, assetOf, type Dataset } from "../../../graph/read/assets.js";
import type { Reading } from "../../../graph/read/reading.js";
import { groupsRows } from "../../../graph/walk/column-steps.js";
import { PRODUCTION } from "../../../model/environments.js";
import { groupedBy } from "../../../model/groups.js";
import type { Key } from "../../../model/hash.js";
import type { Words } from "../../../model/incidents.js";
import { edgeCount, hasEdge } from "../../../model/packed-lineage.js";
import type { Micros } from "../../../model/time.js";
import { kindOf } from "../../catalog/kinds.js";
import type { Exit } from "../../held-rows/carry.js";
import type { HeldGraph } from "../../held-rows/graph.js";
import { endOfHold, isHeldAt } from "../../promises/governance/holds.js";
import { candidatesOf, type Promises } from "../../promises/resolve.js";
import type { Duration } from "../../promises/times.js";
import { LIFETIME, words } from "../findings.js";
import { type Breach, holdersOf } from "./breaches.js";

/** The strictest of a dataset's rules. */
interface Limits {
  atMost?: Duration;
  atLeast?: Duration;
}

interface Overstays {
  breaches: Breach[];
  /** When the first hold ends, or the first copy has gone too long without being replaced. */
  holdsUntil: Micros;
}

/** So many replacements show that a copy is made anew as a matter of course. */
const REPLACEMENTS = 3;

function limitsOf(promises: Promises): Map<Key, Limits> {
  const all = new Map<Key, Limits>();
  const add = (key: Key, { atMost, atLeast }: Limits): void => {
    const known = all.get(key) ?? {};
    if (atMost && atMost.micros < (known.atMost?.micros ?? Infinity)) known.atMost = atMost;
    if (atLeast && atLeast.micros > (known.atLeast?.micros ?? 0)) known.atLeast = atLeast;
    all.set(key, known);
  };
  for (const rule of promises.governance.retention)
    for (const { dataset } of candidatesOf(promises, rule.datasets)) add(dataset.key, rule);
  // A contract says for how long rows are kept: no shorter, and no longer.
  for (const [key, { serviceLevels }] of promises.datasets)
    for (const level of serviceLevels)
      if (level.kind === "RETENTION") add(key, { atMost: level.duration, atLeast: level.duration });
  return all;
}

/** Rows arrive as they were, and not summed up or masked. Where no column lineage is known, they may. */
function copiesRows({ source, passage }: Exit): boolean {
  if (groupsRows(passage.lineage)) return false;
  if (edgeCount(source) === 0) return !source.counted;
  return hasEdge(source, ({ kind, masking, subtypes }) => kind === "DIRECT" && !masking && !subtypes.includes("AGGREGATION"));
}

/** The copies that are kept for longer than their sources allow, and the datasets whose own rules conflict. */
export async function overstays(reading: Reading, graph: HeldGraph, promises: Promises, now: Micros): Promise<Overstays> {
  const limits = limitsOf(promises);
  const holds = promises.governance.holds.filter((hold) => isHeldAt(hold, now));
  let holdsUntil = Math.min(...holds.map(endOfHold));
  const held = new Set(holds.flatMap(({ datasets }) => candidatesOf(promises, datasets)).map(({ dataset }) => dataset.key));
  const starts = [...limits].flatMap(([dataset, { atMost }]) => (atMost ? [{ dataset, load: atMost.micros }] : []));
  const holders = (await holdersOf(graph, starts, copiesRows)).sort((a, b) => a.load - b.load);

  const conflicts = [...limits].map(async ([key, { atMost, atLeast }]): Promise<Breach[]> => {
    if (!atMost || !atLeast || atLeast.micros <= atMost.micros) return [];
    const conflict = words`${{ dataset: key }} must be kept for at least ${atLeast.text}, and for at most ${atMost.text}.`;
    return [{ path: [assetOf(await graph.dataset(key))], words: conflict }];
  });
  const judge = async (path: Asset[]): Promise<Breach[]> => {
    const [source, copy] = [path[0]?.dataset, path.at(-1)?.dataset];
    const allowed = source && limits.get(source.key)?.atMost;
    if (!source || !copy || !allowed || held.has(copy.key)) return [];
    const { how: kept, from = -Infinity } = (await keeping(reading, graph, copy, limits.get(copy.key) ?? {}, allowed)) ?? {};
    if (from > now) holdsUntil = Math.min(holdsUntil, from);
    const origin = words`rows of ${{ dataset: source.key }}, which allows at most ${allowed.text}`;
    return kept && from <= now
      ? [{ path, origin: source.key, words: words`${{ dataset: copy.key }} has ${origin}, but ${kept}.` }]
      : [];
  };
  const copies = [...groupedBy(holders, ({ path }) => path.at(-1)?.id).values()].map(([strictest]) =>
    judge(strictest?.path ?? []),
  );
  const breaches = (await Promise.all([...conflicts, ...copies])).flat();
  const environments = await Promise.all(
    breaches.map(({ path }) => environmentOfDataset(reading, path.at(-1)?.dataset.key ?? "")),
  );
  return { breaches: breaches.filter((_, index) => environments[index] === PRODUCTION), holdsUntil };
}

/** How a copy oversteps what is allowed, if it does, or will `from` some time unless it is replaced again. */
async function keeping(
  reading: Reading,
  graph: HeldGraph,
  copy: Dataset,
  { atMost, atLeast }: Limits,
  allowed: Duration,
): Promise<{ how: Words; from?: Micros } | undefined> {
  if (atMost && atMost.micros > allowed.micros) return { how: words`is kept for ${atMost.text}` };
  if (atLeast && atLeast.micros > allowed.micros) return { how: words`must be kept for at least ${atLeast.text}` };
  if (atMost) return undefined;
  const [kind, passages, replacements] = await Promise.all([
    kindOf(reading, copy),
    graph.behind(copy.key),
    reading.scan("overwrites", { group: copy.key, descending: true, limit: REPLACEMENTS }),
  ]);
  const renewedAt = replacements.length === REPLACEMENTS ? (replacements[0]?.value ?? 0) : -Infinity;
  const from = renewedAt + Math.min(allowed.micros, LIFETIME);
  const holdsRows = kind === "DATASET" && !passages.every(({ statement }) => statement.view);
  return holdsRows ? { how: words`has no retention, so it is kept for ever`, from } : undefined;
}
