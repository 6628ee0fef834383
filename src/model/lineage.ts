import type { Key } from "./hash.js";
import { sortedUnique } from "./names.js";
import { withCut } from "./whole-values.js";

export type EdgeKind = "DIRECT" | "INDIRECT";
export type EdgeOrigin = "EVENT" | "SQL";
export type GapKind =
  | "SQL_NOT_PARSED"
  | "UNKNOWN_SCHEMA"
  | "AMBIGUOUS_NAME"
  | "NO_COLUMN_LINEAGE"
  | "UNKNOWN_DATASET"
  | "FACET_NOT_READ"
  | "EXTRACTION_ERROR"
  | "NO_WRITE_FOUND"
  | "PURGED"
  | "REBUILDING"
  | "SET_ASIDE";

export interface ColumnEdge {
  from: string;
  /** Null when the source decides the output's rows. */
  to: string | null;
  kind: EdgeKind;
  subtypes: string[];
  origins: EdgeOrigin[];
  expression?: string;
  masking?: true;
  /** Only `*` carries the value, so the output column vanishes with its source. */
  byStar?: true;
  /** An AGGREGATION that can hand on the source's own values, as `max` does and `sum` does not. Only SQL can tell. */
  picks?: true;
}

/** Edges are many, and are quick to make and to read only while all have the same fields in the same order. */
export function edgeBetween(from: string, to: string | null, edge: ColumnEdge): ColumnEdge {
  const { kind, subtypes, origins, expression, masking, byStar, picks } = edge;
  return { from, to, kind, subtypes, origins, expression, masking, byStar, picks } satisfies Record<keyof ColumnEdge, unknown>;
}

/** The value arrives as it was, perhaps under another name. */
export function isCopy({ kind, subtypes, masking }: ColumnEdge): boolean {
  return kind === "DIRECT" && !masking && subtypes.length > 0 && subtypes.every((subtype) => subtype === "IDENTITY");
}

const DIRECT_STRENGTH = ["IDENTITY", "TRANSFORMATION", "AGGREGATION"];

const strongestFirst = (a: string, b: string): number => DIRECT_STRENGTH.indexOf(b) - DIRECT_STRENGTH.indexOf(a);

/** Nearly every edge is told by a facet and by its SQL, each with one word, for which a set and a sort would be slow. */
function united<Word extends string>(one: readonly Word[], other: readonly Word[]): Word[] {
  if (one.length !== 1 || other.length !== 1) return sortedUnique([...one, ...other]);
  const [a, b] = [one[0], other[0]] as [Word, Word];
  return a === b ? [a] : a < b ? [a, b] : [b, a];
}

/** Two accounts of one edge become one. A DIRECT edge keeps only its strongest subtype, and masks only if both do. */
export function mergeEdges(held: ColumnEdge, added: ColumnEdge): ColumnEdge {
  const all = united(held.subtypes, added.subtypes);
  // Between a facet and our own reading, the one that saw the masking knows more; two ways of one account must both mask.
  const sameAccount = added.origins.every((origin) => held.origins.includes(origin));
  return {
    from: held.from,
    to: held.to,
    kind: held.kind,
    subtypes: held.kind === "DIRECT" && all.length > 1 ? all.sort(strongestFirst).slice(0, 1) : all,
    origins: united(held.origins, added.origins),
    expression: sameAccount ? withCut(held.expression, added.expression) : (held.expression ?? added.expression),
    masking: sameAccount ? held.masking && added.masking : (held.masking ?? added.masking),
    byStar: sameAccount ? held.byStar && added.byStar : held.byStar,
    picks: held.picks ?? added.picks,
  };
}

/** What one source gives to an output. */
export interface Source {
  dataset: Key;
  origins: EdgeOrigin[];
  /** A stored lineage makes them anew at each asking. For one of them, or their number, see `packed-lineage.ts`. */
  edges: ColumnEdge[];
  /** The source's columns that the job names anywhere, and so cannot do without. */
  named: string[];
  /** The output's columns that count its rows, as `count(*)` does. */
  counted?: string[];
  /** Columns that are not known arrive under their own names too, as in the rename of a table with no full schema. */
  copied?: true;
  /** An earlier statement of the same SQL writes it, as with a staging table. */
  staged?: true;
}

export interface LineageGap {
  kind: GapKind;
  message: string;
  /** The part of the output that is in doubt: all of it, its rows, the columns not listed, or one column. */
  reach: "everything" | "rows" | "unlisted" | "nothing" | { column: string };
  /** The datasets that may be the missing source. Empty when any may be. */
  sources: Key[];
  sourceColumn?: string;
  /** It may hide whole datasets, so it shows in walks of datasets too. */
  datasets?: true;
  /** It can change answers in this direction alone. */
  only?: "upstream" | "downstream";
}

export interface Logic {
  digest: string;
  text: string;
}

/** How a job builds one output. It is stored under the hash of its content, so runs that repeat share it. */
export interface Lineage {
  /** Left out where it has no source, belongs to a job that only reads, or is shared by the many outputs of a wide job. */
  output?: Key;
  /** Sorted by key. */
  sources: Source[];
  /** The output's columns that it writes, constants too. */
  columns: string[];
  gaps: LineageGap[];
}

const NONE: never[] = [];

/** What it says of whole datasets, in a small part of the memory. Its list of columns stays where a gap may be about the others. */
export function outlineOf({ output, sources, columns, gaps }: Outlined): Lineage {
  const outlines = sources.map(
    ({ dataset, origins, counted, copied, staged }) =>
      ({ dataset, origins, edges: NONE, named: NONE, counted, copied, staged }) satisfies Record<keyof Source, unknown>,
  );
  return gaps.length > 0
    ? { output, sources: outlines, columns, gaps }
    : { output, sources: outlines, columns: NONE, gaps: NONE };
}

/** All that an outline is made from. */
export type Outlined = Omit<Lineage, "sources"> & { sources: Omit<Source, "edges" | "named">[] };

/** The logic behind a lineage. It is stored apart, since only questions about change read it. */
export interface LineageLogic {
  columns: [column: string, logic: Logic][];
  rows: Logic[];
}
