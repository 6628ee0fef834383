import type { Key } from "../../model/hash.js";
import type { ColumnEdge, EdgeKind, EdgeOrigin } from "../../model/lineage.js";
import { mergeEdges } from "../../model/lineage.js";
import type { Asset } from "../read/assets.js";
import type { Hop } from "./walk.js";

export interface Edge {
  from: Asset;
  to: Asset;
  jobKey: Key;
  /** The run or declaration that stated it. */
  activity: Key;
  kind: EdgeKind;
  subtypes: string[];
  expression?: string;
  masking: boolean;
  origins: EdgeOrigin[];
  provisional: boolean;
}

/** One edge for each from, to, job and kind. */
export function edgesOf(hops: readonly Hop[]): Edge[] {
  const merged = new Map<string, [Hop, Asset, ColumnEdge]>();
  for (const hop of hops) {
    if (!hop.to) continue;
    const edge = hop.edge ?? { from: "", to: null, kind: "DIRECT", subtypes: [], origins: hop.source.origins };
    const id = `${hop.link.job}${edge.kind}${hop.from.id.length}${hop.from.id}${hop.to.id}`;
    const held = merged.get(id);
    if (!held) merged.set(id, [hop, hop.to, edge]);
    else held[2] = mergeEdges(held[2], edge);
  }
  return [...merged.values()].map(([{ from, link }, to, { kind, subtypes, expression, masking, origins }]) => ({
    from,
    to,
    jobKey: link.job,
    activity: link.statement.activity,
    kind,
    subtypes,
    expression,
    masking: masking ?? false,
    origins,
    provisional: link.provisional,
  }));
}
