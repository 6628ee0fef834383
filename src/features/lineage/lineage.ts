import type { Asset } from "../../graph/read/assets.js";
import { type AssetRef, requireAsset } from "../../graph/read/find.js";
import type { Reading } from "../../graph/read/reading.js";
import { type Completeness, completenessOf, gapOf } from "../../graph/walk/completeness.js";
import { type Edge, edgesOf } from "../../graph/walk/edges.js";
import { GraphAt, type Moment } from "../../graph/walk/graph-at.js";
import { type Visit, type WalkOptions, walk } from "../../graph/walk/walk.js";

export interface LineageAnswer {
  root: Asset;
  nodes: Visit[];
  /** Worked out only when it is asked for. */
  edges(): Edge[];
  completeness: Completeness;
}

/** Where an asset comes from, or where it goes. */
export async function lineageOf(reading: Reading, ref: AssetRef, options: WalkOptions & Moment): Promise<LineageAnswer> {
  const root = await requireAsset(reading, ref, options.asOf);
  const graph = new GraphAt(reading, options);
  const found = await walk(graph, [root], { ...options, deciding: true });
  const { visits, gaps, truncated } = found;
  const completeness = completenessOf(
    reading,
    truncated,
    gaps.map((gap) => gapOf(gap, options.asOf)),
    options.asOf,
  );
  return { root, nodes: visits, edges: () => edgesOf(found.hops), completeness: { ...completeness, leftOut: graph.leftOut() } };
}
