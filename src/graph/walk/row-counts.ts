import { attached } from "../../model/attached.js";
import type { ColumnEdge, Lineage } from "../../model/lineage.js";
import { type Asset, assetOf } from "../read/assets.js";

/** A name that no column has. Upstream, it stands for a dataset's rows, apart from any value in them. */
export const ROWS = "";

const widened = attached<Lineage, Lineage>();

export function countingEdge(to: string): ColumnEdge {
  return { from: ROWS, to, kind: "INDIRECT", subtypes: ["AGGREGATION"], origins: ["SQL"] };
}

/** `count(*)` names no column, so no edge leads to it. This adds edges to it, and to ROWS, from the ROWS of each source. */
export function withRowCounts(lineage: Lineage): Lineage {
  let result = widened.get(lineage);
  if (!result) {
    const sources = lineage.sources.map((source) => ({
      ...source,
      edges: source.edges.concat([ROWS, ...(source.counted ?? [])].map(countingEdge)),
    }));
    result = { ...lineage, sources, columns: lineage.columns.concat(ROWS) };
    widened.set(lineage, result);
  }
  return result;
}

/** An asset as an answer may show it. */
export function shown(asset: Asset): Asset {
  return asset.column === ROWS ? assetOf(asset.dataset) : asset;
}
