import type { ColumnEdge, EdgeKind, EdgeOrigin, Lineage, Source } from "../../model/lineage.js";

/** How a lineage is taken apart into a node and relationships, and put together again. Everything here is pure. */

/** What its node holds. A number stands for so many relationships. */
export interface LineageNode extends Omit<Lineage, "sources"> {
  sources: (Omit<Source, "edges"> & { edges: ColumnEdge[] | number })[];
}

/** The properties that many edges share, in the order of `Manner`. */
export const MANNER = ["kind", "subtypes", "origins", "masking", "byStar", "picks"];

type Flag = true | null;
export type Manner = [EdgeKind, subtypes: string[], origins: string | null, Flag, Flag, Flag];

/** Its place in its lineage is read last, so one that is deleted while it is read has none. */
export type EdgeRead = [from: string, to: string | null, ...Manner, expression: string | null, at: number | null];

/** Most edges have the origins of their source, and are spared that property. */
export function withOwnOrigins(edge: ColumnEdge, source: Source): ColumnEdge {
  return edge.origins.join() === source.origins.join() ? { ...edge, origins: [] } : edge;
}

export function mannerOf({ kind, subtypes, origins, masking, byStar, picks }: ColumnEdge): Manner {
  return [kind, subtypes, origins.join(" ") || null, masking ?? null, byStar ?? null, picks ?? null];
}

function edgeOf(
  [from, to, kind, subtypes, origins, masking, byStar, picks, expression]: EdgeRead,
  ofSource: EdgeOrigin[],
): ColumnEdge {
  return {
    from,
    to,
    kind,
    subtypes,
    origins: (origins?.split(" ") as EdgeOrigin[] | undefined) ?? ofSource,
    expression: expression ?? undefined,
    masking: masking ?? undefined,
    byStar: byStar ?? undefined,
    picks: picks ?? undefined,
  } satisfies Record<keyof ColumnEdge, unknown>;
}

/** A node keeps the edges that no relationship could give back: Neo4j's strings cannot hold half a surrogate pair, as JSON can. */
export function nodeOf(lineage: Lineage): LineageNode {
  const isBroken = ({ from, to, expression, subtypes }: ColumnEdge): boolean =>
    !from.isWellFormed() ||
    to?.isWellFormed() === false ||
    expression?.isWellFormed() === false ||
    subtypes.some((word) => !word.isWellFormed());
  if (!lineage.output || lineage.sources.some(({ edges }) => edges.some(isBroken))) return lineage;
  return { ...lineage, sources: lineage.sources.map((source) => ({ ...source, edges: source.edges.length })) };
}

/** Nothing, unless all its relationships are among those that were read. */
export function wholeLineage(node: LineageNode, read: readonly EdgeRead[]): Lineage | undefined {
  const byPlace = new Map(read.map((edge) => [edge.at(-1), edge]));
  const sources: Source[] = [];
  let place = 0;
  for (const source of node.sources) {
    const edges = typeof source.edges === "number" ? [] : source.edges;
    while (typeof source.edges === "number" && edges.length < source.edges) {
      const edge = byPlace.get(place++);
      if (!edge) return undefined;
      edges.push(edgeOf(edge, source.origins));
    }
    sources.push({ ...source, edges });
  }
  return { ...node, sources };
}
