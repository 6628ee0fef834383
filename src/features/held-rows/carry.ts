import { type Asset, assetOf, type Dataset } from "../../graph/read/assets.js";
import { sourceIn } from "../../graph/walk/column-steps.js";
import { mapInBatches } from "../../model/groups.js";
import type { Key } from "../../model/hash.js";
import type { Source } from "../../model/lineage.js";
import { compareText } from "../../model/names.js";
import { once } from "../../model/once.js";
import { NO_OUTPUT } from "../../model/records.js";
import { type Span, spanSeen } from "./crossings.js";
import type { HeldGraph, Passage } from "./graph.js";

export interface Start<Load> {
  asset: Asset;
  load: Load;
  span: Span;
}

/** Something, such as a tag, is in a column or dataset for a time. */
export interface Arrival<Load> extends Start<Load> {
  depth: number;
  previous?: Arrival<Load>;
  /** Of the edge by which it came. */
  expression?: string;
  /** How often it has come round a cycle to here. */
  laps: number;
}

export interface Step<Load> {
  /** Left out for a step within a dataset. */
  passage?: Passage;
  /** Left out for the whole dataset. */
  column?: string;
  load: Load;
  expression?: string;
}

/** A passage, and what it takes from the dataset at hand. */
export interface Exit {
  passage: Passage;
  source: Source;
}

export interface Rules<Load> {
  /** Loads with one id are the same. */
  idOf(load: Load): string;
  steps(at: Arrival<Load>, exits: readonly Exit[]): Step<Load>[];
  /** Loads what `steps` and `admits` need to know of the datasets that are about to be entered. */
  prepare?(datasets: readonly Dataset[]): Promise<unknown>;
  admits?(arrival: Arrival<Load>): boolean;
  /** The passages to take, when not all. */
  outOf?(key: Key): readonly Passage[];
  maxNodes: number;
}

export interface Carried<Load> {
  /** Nearest first, the starts too. */
  arrivals: Arrival<Load>[];
  truncated: boolean;
}

/** Rows that have come round a cycle so often are taken to go round for as long as it runs, so that not every run is read. */
export const MOST_LAPS = 10;

/** It is still there, or today's lineage brings it. */
export function remains({ span }: { span: Span }): boolean {
  return span.until === Infinity;
}

/** Follows loads downstream, breadth first, along the passages that ran while they were there. */
export async function carry<Load>(graph: HeldGraph, starts: readonly Start<Load>[], rules: Rules<Load>): Promise<Carried<Load>> {
  const carried: Carried<Load> = { arrivals: [], truncated: false };
  const reached = new Set(starts.map(({ asset }) => asset.id));
  const most = reached.size + rules.maxNodes;
  const spans = new Map<string, Span[]>();
  const isNew = ({ asset, load, span }: Arrival<Load>): boolean => {
    if (!reached.has(asset.id) && reached.size >= most) {
      carried.truncated = true;
      return false;
    }
    reached.add(asset.id);
    const known = once(spans, `${asset.id.length}|${asset.id}${rules.idOf(load)}`, () => []);
    return !known.some(({ since, until }) => since <= span.since && until >= span.until) && known.push(span) > 0;
  };
  let offered: Arrival<Load>[] = starts.map((start) => ({ ...start, depth: 0, laps: 0 }));
  while (offered.length > 0) {
    const frontier = offered.sort((a, b) => compareText(a.asset.id, b.asset.id)).filter(isNew);
    for (const arrival of frontier) carried.arrivals.push(arrival);
    offered = await advance(graph, frontier, rules);
  }
  return carried;
}

async function advance<Load>(graph: HeldGraph, frontier: readonly Arrival<Load>[], rules: Rules<Load>): Promise<Arrival<Load>[]> {
  const exits = await loadEach(
    frontier.map(({ asset }) => asset.dataset.key),
    async (key) =>
      (rules.outOf?.(key) ?? (await graph.outOf(key))).flatMap((passage) => {
        const source = sourceIn(passage.lineage, key);
        return source ? [{ passage, source }] : [];
      }),
  );
  const moves = frontier.flatMap((at) =>
    rules
      .steps(at, exits.get(at.asset.dataset.key) ?? [])
      .map((step) => ({ at, step, key: step.passage?.output ?? at.asset.dataset.key }))
      .filter(({ key }) => key !== NO_OUTPUT),
  );
  const datasets = await loadEach(
    moves.map(({ key }) => key),
    (key) => graph.dataset(key),
  );
  const tries = moves.map(({ at, step, key }) => {
    const asset = assetOf(datasets.get(key) ?? at.asset.dataset, step.column);
    const earlier = remains(at) ? undefined : lastVisit(at, asset, step.load, rules);
    const span =
      earlier && earlier.laps >= MOST_LAPS
        ? { since: at.span.since, until: Number.MAX_SAFE_INTEGER }
        : spanSeen(at.span, step.passage && sourceIn(step.passage.lineage, at.asset.dataset.key));
    return { at, step, asset, earlier, crossing: step.passage && graph.cross(step.passage, span) };
  });
  const [crossed] = await Promise.all([
    loadEach(
      tries.map(({ crossing }) => crossing),
      async (crossing) => crossing,
    ),
    rules.prepare?.([...datasets.values()]),
  ]);
  return tries.flatMap(({ at, step: { load, expression }, asset, earlier, crossing }) => {
    const span = crossing ? crossed.get(crossing) : at.span;
    if (!span) return [];
    const arrival = earlier
      ? { ...earlier, span, laps: earlier.laps + 1 }
      : { asset, load, span, depth: at.depth + 1, previous: at, expression, laps: 0 };
    return rules.admits?.(arrival) === false ? [] : [arrival];
  });
}

function lastVisit<Load>(from: Arrival<Load>, { id }: Asset, load: Load, rules: Rules<Load>): Arrival<Load> | undefined {
  for (let step: Arrival<Load> | undefined = from; step; step = step.previous)
    if (step.asset.id === id && rules.idOf(step.load) === rules.idOf(load)) return step;
  return undefined;
}

async function loadEach<K, V>(keys: readonly K[], load: (key: K) => Promise<V>): Promise<Map<K, V>> {
  return new Map(await mapInBatches([...new Set(keys)], async (key) => [key, await load(key)] as const));
}
