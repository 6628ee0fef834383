import { type Asset, assetOf, type Dataset } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { edgesFrom } from "../../graph/walk/column-steps.js";
import type { Key } from "../../model/hash.js";
import type { ColumnEdge, LineageGap } from "../../model/lineage.js";
import { once } from "../../model/once.js";
import { edgeCount } from "../../model/packed-lineage.js";
import { compareTags, halts, keyId, levelOf, type OwnTag, SENSITIVITY, type TagStop } from "../../model/tags.js";
import { type Arrival, carry, type Exit, type Rules, remains, type Step } from "../held-rows/carry.js";
import { ALWAYS } from "../held-rows/crossings.js";
import { Doubts, gapsHiding } from "../held-rows/doubts.js";
import type { HeldGraph } from "../held-rows/graph.js";
import { type AssetTag, isPresent, labelled, type Tag } from "./labels.js";

/** How tags pass down. It serves both "who has this tag" and "which tags has this", so the two agree. */

export interface Spread {
  /** By the id of each asset that has any: one tag for each key and value. */
  found: Map<string, AssetTag[]>;
  doubts: Doubts;
  truncated: boolean;
}

/** A part of the graph to stay within. */
export interface Bounds extends Required<Pick<Rules<never>, "outOf">> {
  has(asset: Asset): boolean;
}

interface Load {
  tag: Omit<OwnTag, "column">;
  masked: boolean;
  /** It is the sensitivity of a whole dataset. */
  wide: boolean;
  /** The same for loads that spread alike. */
  id: string;
}

export const MOST_COLUMNS = 200_000;

/** A call such as `pgp_sym_decrypt(` or `DECRYPTBYKEY(`. */
const UNMASKS = /(?:decrypt|detokeni[sz]e|unmask)\w{0,30}\s?\(/i;

/** The source goes into the column's value, or decides it as a CASE condition or a window key does. */
export function shapesValue(edge: ColumnEdge): edge is ColumnEdge & { to: string } {
  const { to, kind, subtypes } = edge;
  return (
    to !== null && (kind === "DIRECT" || subtypes.length === 0 || subtypes.some((one) => /^(?:CONDITIONAL|WINDOW)$/.test(one)))
  );
}

/** The output is made from this source, though not by known columns: under a `*`, or with no other source. */
export function copiesBlindly({ passage, source }: Exit, gaps: readonly LineageGap[]): boolean {
  const isAllThereIs = passage.lineage.sources.length === 1 && edgeCount(source) === 0;
  return gaps.some(({ reach }) => reach === "unlisted" || (reach === "everything" && isAllThereIs));
}

/** Of several ways in, one in the clear is chosen before a masked one, and then the shortest. */
export async function spread(reading: Reading, graph: HeldGraph, own: readonly AssetTag[], bounds?: Bounds): Promise<Spread> {
  const spreader = new Spreader(reading, bounds);
  await spreader.prepare(own.map(({ asset }) => asset.dataset));
  const starts = own.map(({ asset, masked, ...tag }) => {
    const wide = asset.column === undefined && tag.key === SENSITIVITY;
    const id = JSON.stringify([keyId(tag.key), tag.value, wide]);
    return { asset, load: { tag, masked, wide, id }, span: ALWAYS };
  });
  const { arrivals, truncated } = await carry(graph, starts, spreader);
  const tags = new Map<Arrival<Load> | undefined, AssetTag>();
  const found = new Map<string, AssetTag[]>();
  const add = (tag: AssetTag): number => once(found, tag.asset.id, () => []).push(tag);
  for (const arrival of arrivals) {
    const { asset, load, previous } = arrival;
    const tag = { ...load.tag, asset, masked: load.masked, previous: tags.get(previous) };
    tags.set(arrival, tag);
    if (!remains(arrival)) continue;
    add(tag);
    // A dataset is as sensitive as the whole datasets that its columns were taken from.
    if (load.wide && previous?.asset.column !== undefined && asset.column !== undefined && isPresent(asset))
      add({ ...tag, asset: assetOf(asset.dataset), previous: tag });
  }
  return { found: new Map([...found].map(([id, all]) => [id, prevailing(all)])), doubts: spreader.doubts, truncated };
}

class Spreader implements Rules<Load> {
  readonly maxNodes = MOST_COLUMNS;
  readonly doubts = new Doubts();
  readonly outOf: Bounds["outOf"] | undefined;
  readonly #reading: Reading;
  readonly #bounds: Bounds | undefined;
  readonly #prepared = new Set<Key>();
  /** By the id of an asset. */
  readonly #stops = new Map<string, TagStop[]>();
  /** The columns of each dataset that anything reads. */
  readonly #read = new Map<Key, string[]>();

  constructor(reading: Reading, bounds: Bounds | undefined) {
    this.#reading = reading;
    this.#bounds = bounds;
    this.outOf = bounds?.outOf;
  }

  /** One that was given earlier may be stopped where a later one is not. */
  idOf({ id, masked, tag }: Load): string {
    return `${+masked}${tag.givenAt ?? ""}${id}`;
  }

  async prepare(datasets: readonly Dataset[]): Promise<void> {
    const fresh = datasets.filter(({ key }) => !this.#prepared.has(key) && this.#prepared.add(key));
    for (const { dataset, stops } of await Promise.all(fresh.map((one) => labelled(this.#reading, one))))
      for (const stop of stops) once(this.#stops, assetOf(dataset, stop.column).id, () => []).push(stop);
  }

  admits(arrival: Arrival<Load>): boolean {
    const { asset, load, previous } = arrival;
    if (this.#bounds?.has(asset) === false || this.#isStopped(asset, arrival)) return false;
    const enters = load.wide && previous?.asset.dataset.key !== asset.dataset.key;
    return !(enters && this.#isStopped(assetOf(asset.dataset), arrival));
  }

  steps(at: Arrival<Load>, exits: readonly Exit[]): Step<Load>[] {
    const { asset, load, span } = at;
    const isWhole = asset.column === undefined;
    if (isWhole && !load.wide) return [];
    const steps: Step<Load>[] = isWhole ? this.#columnsOf(asset.dataset, exits).map((column) => ({ column, load })) : [];
    for (const exit of exits) {
      const { passage, source } = exit;
      const gaps = gapsHiding(exit, asset);
      this.doubts.note(exit, gaps, span);
      if (load.wide && ((isWhole && source.copied) || copiesBlindly(exit, gaps))) steps.push({ passage, load });
      for (const edge of isWhole ? [] : edgesFrom(source, asset).filter(shapesValue)) {
        const from = assetOf(asset.dataset, edge.from);
        if (from.id !== asset.id && this.#isStopped(from, at)) continue;
        const masked = edge.kind === "INDIRECT" || edge.masking === true || (load.masked && !UNMASKS.test(edge.expression ?? ""));
        steps.push({ passage, column: edge.to, load: masked === load.masked ? load : { ...load, masked } });
      }
    }
    return steps;
  }

  #columnsOf({ key, columns }: Dataset, exits: readonly Exit[]): string[] {
    return once(this.#read, key, () => {
      const read = exits.flatMap(({ source }) => source.edges.filter(shapesValue).map(({ from }) => from));
      return [...new Set([...columns.map(({ name }) => name), ...read])];
    });
  }

  #isStopped({ id }: Asset, { load: { tag }, span }: Arrival<Load>): boolean {
    const arrivedAt = Math.max(tag.givenAt ?? -Infinity, span.since);
    return this.#stops.get(id)?.some((stop) => keyId(stop.key) === keyId(tag.key) && halts(stop, arrivedAt)) ?? false;
  }
}

/** `tags` are nearest first. Of the levels of sensitivity, only the highest is left. */
export function prevailing<T extends Tag>(tags: readonly T[]): T[] {
  const highest = tags.reduce((level, tag) => Math.max(level, levelOf(tag)), -1);
  return tags
    .filter((tag) => levelOf(tag) < 0 || levelOf(tag) === highest)
    .sort((a, b) => compareTags(a, b) || Number(a.masked) - Number(b.masked))
    .filter((tag, index, sorted) => index === 0 || compareTags(sorted[index - 1] ?? tag, tag) !== 0);
}
