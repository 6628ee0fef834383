import { attached } from "../../model/attached.js";
import { columnsOverlap } from "../../model/columns.js";
import type { Key } from "../../model/hash.js";
import type { ColumnEdge, Lineage, LineageGap, Source } from "../../model/lineage.js";
import { edgeAt, edgeCount, edgeEnds, hasEdge } from "../../model/packed-lineage.js";
import { countBefore } from "../../model/sorted.js";
import { type Asset, assetOf, type Dataset } from "../read/assets.js";
import { ColumnIndex, countBelow } from "./column-index.js";

/** What one lineage says about one column. Everything here is pure. */

export interface SourcedEdge {
  source: Source;
  edge: ColumnEdge;
}

interface TargetIndex {
  /** Where each source's edges start, among those of all. */
  starts: number[];
  byTarget: ColumnIndex;
  counted: Source[];
}

const NONE: never[] = [];
const targetIndexes = attached<Lineage, TargetIndex>();
const knownRowEdges = attached<Lineage, SourcedEdge[]>();
const sourceIndexes = attached<Source, ColumnIndex>();

function targetIndex(lineage: Lineage): TargetIndex {
  let index = targetIndexes.get(lineage);
  if (!index) {
    const starts = [0];
    for (const source of lineage.sources) starts.push((starts.at(-1) as number) + edgeCount(source));
    // A list that has grown keeps room for more, and a copy does not.
    index = {
      starts: starts.slice(),
      byTarget: new ColumnIndex(lineage.sources.flatMap((source) => edgeEnds(source, "to"))),
      counted: lineage.sources.filter(({ counted }) => counted),
    };
    targetIndexes.set(lineage, index);
  }
  return index;
}

/** The edges that may end at a column, or at a field of it. */
function edgesNear(lineage: Lineage, column: string): SourcedEdge[] {
  const { starts, byTarget } = targetIndex(lineage);
  return byTarget.positionsOf(column).map((position) => {
    const at = countBelow(starts, position + 1) - 1;
    const source = lineage.sources[at] as Source;
    return { source, edge: edgeAt(source, position - (starts[at] as number)) };
  });
}

function sourceIndex(source: Source): ColumnIndex {
  return sourceIndexes.get(source) ?? sourceIndexes.set(source, new ColumnIndex(edgeEnds(source, "from")));
}

/** Whether a column that a lineage names is this one, holds it or lies within it. `id` and `ID` differ only where a dataset has both. */
export function concerns(named: string, asset: Asset): boolean {
  const { column = "" } = asset;
  if (named === column) return true;
  return named.length === column.length ? assetOf(asset.dataset, named).id === asset.id : columnsOverlap(named, column);
}

function copiedEdge(column: string): ColumnEdge {
  return { from: column, to: column, kind: "DIRECT", subtypes: ["IDENTITY"], origins: ["EVENT"], byStar: true };
}

/** The edges that end at a column, of both kinds. Those that decide rows are apart, in `rowEdges`. */
export function edgesTo(lineage: Lineage, asset: Asset): SourcedEdge[] {
  const { column = "" } = asset;
  const edges = edgesNear(lineage, column).filter(({ edge }) => concerns(edge.to ?? "", asset));
  if (edges.length > 0) return edges;
  return lineage.sources.filter(({ copied }) => copied).map((source) => ({ source, edge: copiedEdge(column) }));
}

/** The sources whose rows a column counts. */
export function countedBy(lineage: Lineage, asset: Asset): Source[] {
  return targetIndex(lineage).counted.filter(({ counted }) => counted?.some((column) => concerns(column, asset)));
}

/** Whether another column gives this one its value. Where none does, the conditions and keys that decide it stand in. */
export function hasValueSource(lineage: Lineage, output: Key, column: string): boolean {
  return edgesNear(lineage, column).some(
    ({ source, edge: { kind, from, to } }) =>
      kind === "DIRECT" &&
      columnsOverlap(to ?? "", column) &&
      !(source.dataset === output && from.toLowerCase() === to?.toLowerCase()),
  );
}

export function rowEdges(lineage: Lineage): SourcedEdge[] {
  const ofSource = (source: Source): SourcedEdge[] =>
    edgeEnds(source, "to").flatMap((to, position) => (to === null ? { source, edge: edgeAt(source, position) } : NONE));
  return knownRowEdges.get(lineage) ?? knownRowEdges.set(lineage, lineage.sources.flatMap(ofSource).slice());
}

/** DISTINCT and UNION group too, but sum nothing up: each row is still there. A facet alone may leave out a `count(*)`. */
export function groupsRows({ sources }: Lineage): boolean {
  const has = (test: Parameters<typeof hasEdge>[1]): boolean => sources.some((source) => hasEdge(source, test));
  if (!has(({ subtypes }) => subtypes.includes("GROUP_BY"))) return false;
  return (
    sources.some(({ counted }) => counted) ||
    has(
      ({ subtypes, origins }) => subtypes.includes("AGGREGATION") || (subtypes.includes("GROUP_BY") && !origins.includes("SQL")),
    )
  );
}

/** The edges that start at a column, those that decide rows too. */
export function edgesFrom(source: Source, asset: Asset): ColumnEdge[] {
  const { column = "" } = asset;
  const near = sourceIndex(source)
    .positionsOf(column)
    .map((at) => edgeAt(source, at));
  const edges = near.filter(({ from }) => concerns(from, asset));
  return edges.length === 0 && source.copied ? [copiedEdge(column)] : edges;
}

/** Sources are sorted by key, and a run can have thousands. */
export function sourceIn({ sources }: Lineage, dataset: Key): Source | undefined {
  const source = sources[countBefore(sources.length, (index) => (sources[index]?.dataset ?? "") < dataset)];
  return source?.dataset === dataset ? source : undefined;
}

export function names(source: Source, asset: Asset): boolean {
  return source.named.some((column) => concerns(column, asset));
}

export function writes(lineage: Lineage, asset: Asset): boolean {
  return lineage.columns.some((column) => concerns(column, asset));
}

/** The gaps that may hide a source of this column of the output. */
export function gapsAbove(lineage: Lineage, asset: Asset, indirect: boolean): LineageGap[] {
  if (lineage.gaps.length === 0) return NONE;
  return lineage.gaps.filter(({ reach, only }) => {
    if (only === "downstream") return false;
    if (typeof reach === "object") return concerns(reach.column, asset);
    return reach === "everything" || (reach === "rows" && indirect) || (reach === "unlisted" && !writes(lineage, asset));
  });
}

/** The gaps about an output as a whole. One about columns that are not listed counts only if the dataset has some. */
export function gapsOfOutput(lineage: Lineage, dataset: Dataset): LineageGap[] {
  const listsAll = (): boolean => dataset.columns.every(({ name }) => writes(lineage, assetOf(dataset, name)));
  return lineage.gaps.filter(({ reach, only }) => only !== "upstream" || reach !== "unlisted" || !listsAll());
}

/** The gaps that may hide a use of this column of a source. Callers choose among them by `reach`. */
export function gapsBelow(lineage: Lineage, source: Source, asset: Asset): LineageGap[] {
  if (lineage.gaps.length === 0) return NONE;
  return lineage.gaps.filter(({ sources, sourceColumn, reach, only }) => {
    if (only === "upstream") return false;
    if (sources.length > 0 && !sources.includes(source.dataset)) return false;
    if (sourceColumn !== undefined) return concerns(sourceColumn, asset);
    // A star over a partial list has already handed on the columns that are on it.
    return reach !== "unlisted" || !edgesFrom(source, asset).some(({ byStar }) => byStar);
  });
}

/** The gaps that may hide a source of the whole output. Where nothing names any source, so may any doubt about all of it. */
export function gapsAboveDataset({ sources, gaps }: Lineage): LineageGap[] {
  if (gaps.length === 0) return NONE;
  return gaps.filter(
    ({ datasets, reach, only }) => only !== "downstream" && (datasets || (sources.length === 0 && reach === "everything")),
  );
}

/** The gaps that may hide a dataset which this source feeds. */
export function gapsBelowDataset({ gaps }: Lineage, source: Source): LineageGap[] {
  if (gaps.length === 0) return NONE;
  return gaps.filter(
    ({ datasets, sources, only }) =>
      datasets && only !== "upstream" && (sources.length === 0 || sources.includes(source.dataset)),
  );
}
