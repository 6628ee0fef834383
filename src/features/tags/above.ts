import { type Asset, assetOf, type Dataset } from "../../graph/read/assets.js";
import { badInput } from "../../graph/read/errors.js";
import { edgesTo } from "../../graph/walk/column-steps.js";
import { flowGroup } from "../../graph/walk/effective-lineage.js";
import { rootColumn } from "../../model/columns.js";
import { fillingId } from "../../model/deposits.js";
import type { Key } from "../../model/hash.js";
import { compareText } from "../../model/names.js";
import { once } from "../../model/once.js";
import type { Exit } from "../held-rows/carry.js";
import { gapsHiding } from "../held-rows/doubts.js";
import type { HeldGraph, Passage } from "../held-rows/graph.js";
import type { Lead, Sieve } from "./sieve.js";
import { type Bounds, copiesBlindly, MOST_COLUMNS, shapesValue } from "./spread.js";

/** A column shares its place with its nested fields. */
export function placeOf({ dataset, column }: Asset): string {
  return column === undefined ? dataset.key : `${dataset.key}.${rootColumn(column).toLowerCase()}`;
}

/**
 * All from which a tag could ever have come to these assets. With `wholes`, also the sensitivity of a whole dataset.
 * With a `sieve`, it leaves out most of what has nothing to hand down.
 */
export async function above(
  graph: HeldGraph,
  roots: readonly Asset[],
  { wholes = false, sieve }: { wholes?: boolean; sieve?: Sieve } = {},
): Promise<Bounds & { assets: Asset[]; datasets: Dataset[] }> {
  const seen = new Map<string, Asset>();
  const taken = new Map<Key, Set<Passage>>();
  for (let offered = roots; offered.length > 0; ) {
    const frontier = offered
      .flatMap((asset) => (wholes ? [asset, assetOf(asset.dataset)] : [asset]))
      .filter((asset) => !seen.has(asset.id) && seen.set(asset.id, asset));
    if (seen.size > MOST_COLUMNS)
      throw badInput(`Over ${MOST_COLUMNS} columns lie upstream of these. Ask for the tags of fewer at once.`);
    const passages = await Promise.all(frontier.map(({ dataset }) => graph.into(dataset.key)));
    const all = frontier.flatMap((asset, index) => (passages[index] ?? []).flatMap((passage) => leadsOf(asset, passage, wholes)));
    const leads = sieve ? await sieve.sift(all) : all;
    for (const { dataset, passage } of leads) once(taken, dataset, () => new Set()).add(passage);
    const sources = leads.map(async ({ dataset: key, column }) => {
      const dataset = await graph.dataset(key);
      return column === undefined ? withColumns(graph, dataset) : assetOf(dataset, column);
    });
    offered = (await Promise.all(sources)).flat();
  }
  const places = new Set([...seen.values()].map(placeOf));
  return {
    assets: [...seen.values()],
    datasets: [...new Map([...seen.values()].map(({ dataset }) => [dataset.key, dataset])).values()],
    has: (asset) => places.has(placeOf(asset)),
    outOf: (key) => [...(taken.get(key) ?? [])].sort((a, b) => compareText(orderOf(a), orderOf(b))),
  };
}

/** Of two ways the first gives a tag its path, so their order may not depend on what else was asked about or left out. */
function orderOf({ job, output, current, statement }: Passage): string {
  return `${flowGroup(job, output)}${current ? 0 : 1}${fillingId(statement)}`;
}

function leadsOf(asset: Asset, passage: Passage, wholes: boolean): Lead[] {
  if (asset.column !== undefined) {
    const edges = edgesTo(passage.lineage, asset).filter(({ edge }) => shapesValue(edge));
    return edges.map(({ source, edge }) => ({ passage, dataset: source.dataset, column: edge.from }));
  }
  const isCopy = (exit: Exit): boolean => exit.source.copied ?? copiesBlindly(exit, gapsHiding(exit, asset));
  const copied = wholes ? passage.lineage.sources.filter((source) => isCopy({ passage, source })) : [];
  return copied.map(({ dataset }) => ({ passage, dataset }));
}

/** A dataset, and every column that it has or was ever given. */
export async function withColumns(graph: HeldGraph, dataset: Dataset): Promise<Asset[]> {
  const written = (await graph.into(dataset.key)).flatMap(({ lineage }) => lineage.columns);
  const columns = new Set([...dataset.columns.map(({ name }) => name), ...written]);
  return [assetOf(dataset), ...[...columns].map((column) => assetOf(dataset, column))];
}
