import type { ColumnEdge, EdgeOrigin, Lineage, Source } from "./lineage.js";
import { type Numerals, numberAt, numberCount, numeralsOf } from "./numerals.js";
import { sharedName, sharing } from "./shared-values.js";

/**
 * A lineage with each name and expression once, and its edges as numbers. It is stored so, and stays so in memory: an edge becomes
 * an object only while somebody looks at it. With the names [total, net], the edge from `net` to `total` starts with 1, 0.
 */
export interface PackedLineage extends Omit<Lineage, "sources" | "columns"> {
  names: string[];
  expressions: string[];
  /** Each is the JSON of a `Manner`. */
  manners: string[];
  columns: Numerals;
  /** An edge is four numbers: its two ends, its manner and its expression. */
  sources: (Omit<Source, "edges" | "named"> & { edges: Numerals; named: Numerals })[];
}

/** What many edges have in common. */
type Manner = Omit<ColumnEdge, "from" | "to" | "expression">;

interface PackedEdges {
  names: string[];
  expressions: string[];
  manners: Manner[];
  cells: Numerals;
}

const NONE = -1;
const CELLS_PER_EDGE = 4;
/** Few lineages have more manners. One that is not among the last so many is listed again. */
const MANNERS_COMPARED = 16;

const PACKED = Symbol("packed edges");
type PackedSource = Source & { [PACKED]?: PackedEdges };

export function packLineage({ output, sources, columns, gaps }: Lineage): PackedLineage {
  const [names, expressions] = [new Map<string, number>(), new Map<string, number>()];
  const manners: ColumnEdge[] = [];
  const numeralsOfNames = (all: readonly string[]): Numerals => numeralsOf(all.map((name) => numberIn(names, name)));
  const packSource = ({ dataset, origins, edges, named, counted, copied, staged }: Source): PackedLineage["sources"][number] => {
    const cells: number[] = [];
    for (const edge of edges) {
      const { from, to, expression } = edge;
      cells.push(numberIn(names, from), numberIn(names, to), mannerIn(manners, edge), numberIn(expressions, expression));
    }
    return { dataset, origins, edges: numeralsOf(cells), named: numeralsOfNames(named), counted, copied, staged };
  };
  return {
    output,
    columns: numeralsOfNames(columns),
    sources: sources.map(packSource),
    gaps,
    names: [...names.keys()],
    expressions: [...expressions.keys()],
    manners: manners.map(({ kind, subtypes, origins, masking, byStar, picks }) =>
      JSON.stringify({ kind, subtypes, origins, masking, byStar, picks } satisfies Record<keyof Manner, unknown>),
    ),
  };
}

function numberIn(numbers: Map<string, number>, text: string | null | undefined): number {
  if (text === null || text === undefined) return NONE;
  return numbers.get(text) ?? numbers.set(text, numbers.size).size - 1;
}

/** The place among `examples` of an edge like this one, which it adds if need be. */
export function mannerIn(examples: ColumnEdge[], edge: ColumnEdge): number {
  for (let at = examples.length - 1; at >= 0 && at >= examples.length - MANNERS_COMPARED; at--) {
    const { kind, subtypes, origins, masking, byStar, picks } = examples[at] as ColumnEdge;
    const hasSameMarks = kind === edge.kind && masking === edge.masking && byStar === edge.byStar && picks === edge.picks;
    if (hasSameMarks && areSame(subtypes, edge.subtypes) && areSame(origins, edge.origins)) return at;
  }
  return examples.push(edge) - 1;
}

function areSame(one: readonly string[], other: readonly string[]): boolean {
  return one.length === other.length && one.every((word, index) => word === other[index]);
}

const sharedOrigins = sharing((words) => (words.match(/\w+/g) ?? []) as EdgeOrigin[]);
const sharedManner = sharing((json): Manner => {
  const { kind, subtypes, origins, masking, byStar, picks } = JSON.parse(json) as Manner;
  return { kind, subtypes, origins, masking, byStar, picks };
});

const ALL_EDGES: PropertyDescriptor = {
  enumerable: true,
  get(this: Source): ColumnEdge[] {
    const edges: ColumnEdge[] = [];
    for (let count = edgeCount(this); edges.length < count; ) edges.push(edgeAt(this, edges.length));
    return edges;
  },
};

/** Its sources make their `edges` anew at each asking. */
export function unpackLineage(packed: PackedLineage): Lineage {
  const { output, expressions, gaps } = packed;
  const [names, manners] = [packed.names.map(sharedName), packed.manners.map(sharedManner)];
  const namesIn = (numerals: Numerals): string[] => {
    const all = new Array<string>(numberCount(numerals));
    for (let at = 0; at < all.length; at++) all[at] = names[numberAt(numerals, at)] as string;
    return all;
  };
  const sources = packed.sources.map(({ dataset, origins, edges: cells, named, counted, copied, staged }) => {
    const source = { dataset, origins: sharedOrigins(origins.join()), named: namesIn(named), counted, copied, staged };
    Object.defineProperty(source, PACKED, { value: { names, expressions, manners, cells } satisfies PackedEdges });
    return Object.defineProperty(source, "edges", ALL_EDGES) as Source;
  });
  return { output, sources, columns: namesIn(packed.columns), gaps };
}

/** The same lineage, in a third of the memory. */
export function compacted(lineage: Lineage): Lineage {
  return lineage.sources.every((source) => PACKED in source) ? lineage : unpackLineage(packLineage(lineage));
}

/** `source.edges.length`, without making any. */
export function edgeCount(source: PackedSource): number {
  const packed = source[PACKED];
  return packed ? numberCount(packed.cells) / CELLS_PER_EDGE : source.edges.length;
}

/** One end of each of `source.edges`, without making any. */
export function edgeEnds(source: PackedSource, end: "from" | "to"): (string | null)[] {
  const packed = source[PACKED];
  if (!packed) return source.edges.map((edge) => edge[end]);
  const ends: (string | null)[] = [];
  for (let cell = end === "from" ? 0 : 1; cell < numberCount(packed.cells); cell += CELLS_PER_EDGE) {
    const name = numberAt(packed.cells, cell);
    ends.push(name === NONE ? null : (packed.names[name] as string));
  }
  return ends;
}

/** `source.edges.some(test)`, without making any. */
export function hasEdge(source: PackedSource, test: (manner: Manner) => boolean): boolean {
  const packed = source[PACKED];
  if (!packed) return source.edges.some(test);
  for (let cell = 2; cell < numberCount(packed.cells); cell += CELLS_PER_EDGE)
    if (test(packed.manners[numberAt(packed.cells, cell)] as Manner)) return true;
  return false;
}

/** `source.edges[position]`, without making the others. */
export function edgeAt(source: PackedSource, position: number): ColumnEdge {
  const packed = source[PACKED];
  if (!packed) return source.edges[position] as ColumnEdge;
  const { names, expressions, manners, cells } = packed;
  const first = CELLS_PER_EDGE * position;
  const to = numberAt(cells, first + 1);
  const { kind, subtypes, origins, masking, byStar, picks } = manners[numberAt(cells, first + 2)] as Manner;
  const expression = numberAt(cells, first + 3);
  return {
    from: names[numberAt(cells, first)] as string,
    to: to === NONE ? null : (names[to] as string),
    kind,
    subtypes,
    origins,
    expression: expression === NONE ? undefined : expressions[expression],
    masking,
    byStar,
    picks,
  };
}
