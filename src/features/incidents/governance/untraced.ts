import { type Asset, assetOf } from "../../../graph/read/assets.js";
import { edgesFrom, gapsBelow, sourceIn } from "../../../graph/walk/column-steps.js";
import { spellerOf } from "../../../model/columns.js";
import { edgeCount } from "../../../model/packed-lineage.js";
import { NO_OUTPUT } from "../../../model/records.js";
import type { HeldGraph, Passage } from "../../held-rows/graph.js";
import { type Promises, targetsOf } from "../../promises/resolve.js";
import { type AssetTag, isPresent } from "../../tags/labels.js";
import { MOST_COLUMNS } from "../../tags/spread.js";

/** A tag, or with `isPresumed` one that a job without column lineage has most likely carried there. */
export type LikelyTag = AssetTag & { isPresumed?: true };

/**
 * These tags, and those presumed below them. Such a job is taken to copy a column to one of the same name, and with `toUnlisted`
 * also to an output of which no column is known. What somebody has `reviewed` has no further tags.
 */
export async function withUntraced(
  graph: HeldGraph,
  promises: Promises,
  tags: readonly AssetTag[],
  toUnlisted: boolean,
): Promise<LikelyTag[]> {
  const patterns = promises.governance.reviewed.flatMap(({ datasets, columns }) => [...datasets, ...columns]);
  const reviewed = new Set(
    targetsOf(promises, patterns).map(({ dataset, column }) => dataset.key + (column ? `.${column}` : "")),
  );
  const idOf = ({ asset, value }: AssetTag): string => `${asset.id} ${value}`;
  const seen = new Set(tags.map(idOf));
  const isNew = (tag: AssetTag): boolean =>
    !reviewed.has(tag.asset.id) && !reviewed.has(tag.asset.dataset.key) && !seen.has(idOf(tag)) && Boolean(seen.add(idOf(tag)));
  const below = async (previous: LikelyTag): Promise<LikelyTag[]> => {
    // Column lineage often comes only with a run's last event.
    const passages = (await graph.outOf(previous.asset.dataset.key)).filter(
      ({ current, provisional, output }) => current && !provisional && output !== NO_OUTPUT,
    );
    const assets = await Promise.all(passages.map((passage) => filledFrom(graph, passage, previous, toUnlisted)));
    return assets
      .flat()
      .filter(isPresent)
      .map((asset) => ({ ...previous, asset, previous, isPresumed: true }));
  };
  const steps: LikelyTag[][] = [];
  let frontier: LikelyTag[] = tags.filter(({ asset, masked }) => asset.column !== undefined && !masked);
  while (frontier.length > 0 && seen.size < tags.length + MOST_COLUMNS) {
    frontier = (await Promise.all(frontier.map(below))).flat().filter(isNew);
    steps.push(frontier);
  }
  return [...tags, ...steps.flat()];
}

async function filledFrom(graph: HeldGraph, { lineage, output }: Passage, tag: LikelyTag, toUnlisted: boolean): Promise<Asset[]> {
  const { asset } = tag;
  const source = sourceIn(lineage, asset.dataset.key);
  if (!source) return [];
  const isUntraced = edgeCount(source) === 0 && gapsBelow(lineage, source, asset).some(({ reach }) => reach === "everything");
  if (!isUntraced && !tag.isPresumed) return [];
  const dataset = await graph.dataset(output);
  if (!isUntraced)
    return edgesFrom(source, asset).flatMap(({ kind, masking, to }) =>
      kind === "DIRECT" && !masking && to ? assetOf(dataset, to) : [],
    );
  const fits = dataset.columns.length === 0 ? toUnlisted : spellerOf(dataset.columns).find(asset.column ?? "") !== undefined;
  return fits ? [assetOf(dataset, asset.column)] : [];
}
