import { type Asset, assetOf, type Dataset } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { edgesFrom } from "../../graph/walk/column-steps.js";
import { rootColumn } from "../../model/columns.js";
import { groupedBy } from "../../model/groups.js";
import type { Key } from "../../model/hash.js";
import type { ColumnEdge } from "../../model/lineage.js";
import { type Arrival, carry, type Exit, remains, type Start } from "../held-rows/carry.js";
import { type HeldGraph, heldGraphOf } from "../held-rows/graph.js";
import { above, placeOf, withColumns } from "../tags/above.js";
import { type AssetTag, labelled, ownTags } from "../tags/labels.js";
import { Sieve, type Sought } from "../tags/sieve.js";
import { type Bounds, shapesValue } from "../tags/spread.js";

export type ValueEdge = ColumnEdge & { to: string };

/** How something passes from a column to those made from it. */
interface Passing<Load> {
  idOf(load: Load): string;
  /** What it is in the edge's output. By default, the same. */
  across?(at: Arrival<Load>, edge: ValueEdge, exit: Exit): Load;
  admits?(start: Start<Load>): boolean;
}

/** Some datasets' columns, and all from which values came to them. */
export class Ancestry {
  readonly graph: HeldGraph;
  /** Nested fields too, of the datasets themselves. */
  readonly roots: Asset[];
  readonly #above: Bounds & { assets: Asset[]; datasets: Dataset[] };
  readonly #columns: Map<Key, Asset[]>;
  readonly #ownTags: Map<Key, AssetTag[]>;

  /** With `sought`, it may leave out the ancestors that have none of that in them or above them. */
  static async of(
    reading: Reading,
    datasets: readonly Dataset[],
    { isAsked = () => true, sought }: { isAsked?(column: Asset): boolean; sought?: Sought } = {},
  ): Promise<Ancestry> {
    const graph = await heldGraphOf(reading);
    const tagsOf = async (dataset: Dataset): Promise<AssetTag[]> => ownTags(await labelled(reading, dataset));
    const assets = datasets.map(async (dataset) => [
      ...(await withColumns(graph, dataset)),
      ...(await tagsOf(dataset)).map(({ asset }) => asset),
    ]);
    const roots = (await Promise.all(assets)).flat().filter((asset) => asset.column !== undefined && isAsked(asset));
    const found = await above(graph, roots, { sieve: sought && new Sieve(reading, sought) });
    return new Ancestry(graph, roots, found, (await Promise.all(found.datasets.map(tagsOf))).flat());
  }

  private constructor(graph: HeldGraph, roots: Asset[], found: Awaited<ReturnType<typeof above>>, tags: AssetTag[]) {
    this.graph = graph;
    this.roots = roots;
    this.#above = found;
    this.#columns = groupedBy(found.assets, ({ dataset }) => dataset.key);
    this.#ownTags = groupedBy(tags, ({ asset }) => asset.dataset.key);
  }

  get datasets(): Dataset[] {
    return this.#above.datasets;
  }

  has(column: Asset): boolean {
    return this.#above.has(column);
  }

  columnsOf(key: Key): Asset[] {
    return this.#columns.get(key) ?? [];
  }

  /** On the dataset and on any of its columns. */
  ownTagsOf(key: Key): AssetTag[] {
    return this.#ownTags.get(key) ?? [];
  }

  /** Carries loads wherever a tag would go. Gives those that are still there, nearest first, by `placeOf` each column. */
  async follow<Load>(starts: readonly Start<Load>[], passing: Passing<Load>): Promise<Map<string, Arrival<Load>[]>> {
    const { idOf, across = ({ load }) => load, admits = () => true } = passing;
    const { arrivals } = await carry(this.graph, starts.filter(admits), {
      idOf,
      outOf: this.#above.outOf,
      steps: (at, exits) =>
        exits.flatMap((exit) =>
          valueEdges(edgesFrom(exit.source, at.asset)).map((edge) => ({
            passage: exit.passage,
            column: edge.to,
            load: across(at, edge, exit),
          })),
        ),
      admits: (arrival) => this.has(arrival.asset) && admits(arrival),
      maxNodes: Infinity,
    });
    return groupedBy(arrivals.filter(remains), ({ asset }) => placeOf(asset));
  }
}

/** Of one column's edges. That it also decides an output adds nothing where it gives that output its value. */
function valueEdges(edges: readonly ColumnEdge[]): ValueEdge[] {
  const all = edges.filter(shapesValue);
  const given = new Set(all.filter(({ kind }) => kind === "DIRECT").map(({ from, to }) => `${from}\n${to}`));
  return all.filter(({ kind, from, to }) => kind === "DIRECT" || !given.has(`${from}\n${to}`));
}

/** The columns that are no field of another. */
export function topColumnsOf(dataset: Dataset): Asset[] {
  const names = new Set(dataset.columns.map(({ name }) => name));
  return [...names].filter((name) => !name.includes(".") || !names.has(rootColumn(name))).map((name) => assetOf(dataset, name));
}
