/** The columns of a table. `table` is its dotted name as the SQL spells it, without quotes. */
export interface TableSchema {
  table: string;
  /** In order. A nested field is its dotted path and follows its parent; `*` expands to top-level columns only. */
  columns: readonly string[];
  /** The table may have more columns: `*` yields these and stays a gap, and positions mean nothing. */
  partial?: boolean;
  /** For `strict`: the type of each of `columns`, as the database spells it. */
  types?: readonly (string | undefined)[];
  /** For `strict`: it has no primary key, which in GROUP BY would stand for its other columns. */
  keyless?: boolean;
}

export interface SqlOptions {
  /** Any common spelling. Left out or unknown, the likely dialects are tried. */
  dialect?: string;
  schemas?: readonly TableSchema[];
  /** Also find the types, the grouping and the syntax that the database would refuse. It needs `dialect`. */
  strict?: boolean;
  /** Also list the columns that it joins by. */
  joins?: boolean;
}

export type EdgeKind = "DIRECT" | "INDIRECT";

/** From a real table's column, through any CTEs and temporary tables, to an output. One for each from, to and kind. */
export interface SqlEdge {
  fromTable: string;
  fromColumn: string;
  /** Null for a bare SELECT. */
  toTable: string | null;
  /** Null when the source decides the output's rows. */
  toColumn: string | null;
  kind: EdgeKind;
  subtypes: string[];
  expression: string | null;
  masking: boolean;
  /** Only `*` carries the value from end to end, so the output column vanishes with its source. */
  byStar: boolean;
  /** An AGGREGATION that can hand on the source's own values, as `max` and `string_agg` do and `sum` does not. */
  picks: boolean;
}

/** A piece of logic: `text` is for people, and `digest` ignores layout, comments, letter case of keywords and alias names. */
export interface Logic {
  digest: string;
  text: string;
}

export type SqlOperation = "SELECT" | "CREATE" | "VIEW" | "INSERT" | "OVERWRITE" | "MERGE" | "UPDATE" | "DELETE" | "COPY";

/** One for each table written, however many statements write it. Temporary tables are no outputs. */
export interface SqlOutput {
  /** Null for a bare SELECT. */
  table: string | null;
  /** In order. An unnamed expression is `_col_N`, N counted from 0. */
  columns: string[];
  /** `columns` are all the table's columns: a SELECT, CREATE or VIEW with no unknown star. */
  complete: boolean;
  /** Each once. */
  operations: SqlOperation[];
  /** It is made only IF NOT EXISTS, so a table that is there keeps its columns and rows. Left out otherwise. */
  mayExist?: true;
  /** It writes only the partitions that it names. */
  partitioned: boolean;
  /** Every real table that feeds it, even with no column, as in `count(*)`. */
  sources: string[];
  /** The columns that count rows and need no column for it, as `count(*)` does, with the real tables whose rows they count. */
  counts: { column: string; tables: string[] }[];
  /** The tables under a `*` that reaches its columns, whether or not their schemas were known. */
  starSources: string[];
  /** Unknown columns of these tables arrive under their own names, but for `except`. */
  openStars: { table: string; except: string[] }[];
  /** How each of `columns` is computed, through all layers. */
  columnLogic: Logic[];
  /** Each filter, join, grouping, DISTINCT, set operation and limit that decides its rows, through all layers. */
  rowLogic: Logic[];
  /** Under `strict`, the known columns of a table or view that the SQL creates. */
  created?: TypedColumn[];
}

export type SqlGapKind = "SQL_NOT_PARSED" | "UNKNOWN_SCHEMA" | "AMBIGUOUS_NAME";

/** Which part of an output a gap leaves in doubt: all of it, its rows, the columns not listed, or one column. */
export type GapReach = "everything" | "rows" | "unlisted" | "nothing" | { column: string };

export interface SqlGap {
  kind: SqlGapKind;
  /** Says where and why. */
  message: string;
  /** Null for a bare SELECT; left out when it is not known which output is concerned. */
  toTable?: string | null;
  reach: GapReach;
  /** The tables that may be the missing source. Empty when any may be. */
  fromTables: string[];
  /** The missing source's column, when its name is known. */
  fromColumn?: string;
}

/** No source has a name, or more than one has. The other kinds are found only under `strict`. */
export type SqlFindingKind =
  | "UNKNOWN_COLUMN"
  | "AMBIGUOUS_COLUMN"
  | "TYPE_MISMATCH"
  | "UNKNOWN_FUNCTION"
  | "UNKNOWN_TYPE"
  | "GROUPING"
  | "COLUMN_COUNT"
  | "DUPLICATE_NAME"
  | "SYNTAX";

/** Something that the database would refuse, if the schemas are right. */
export interface SqlFinding {
  kind: SqlFindingKind;
  /** The name at fault, or the nearest to the fault. Empty when there is none. */
  name: string;
  message: string;
  /** Where the name begins. Both count from 1. */
  line: number;
  column: number;
  /** The name in sight that is most like an unknown one, if any is close. */
  nearest?: string;
}

/** Named as the database would name it. */
export interface TypedColumn {
  name: string;
  /** Left out when it is not known. */
  type?: string;
}

export interface SqlColumn {
  table: string;
  column: string;
}

export interface SqlAnalysis {
  outputs: SqlOutput[];
  edges: SqlEdge[];
  /** Every real table that is read, even in a part that reaches no output. */
  tables: string[];
  /** Every real column that the SQL names, even in a part that reaches no output. `*` names none. */
  namedColumns: { table: string; column: string }[];
  gaps: SqlGap[];
  findings: SqlFinding[];
  /** Under `strict`, the known columns of a bare SELECT. */
  result?: TypedColumn[];
  /** Under `joins`, the real columns that `=`, IN or USING compares, as they are or with another type or letter case. */
  joins?: [SqlColumn, SqlColumn][];
}

/** A column is renamed, dropped (no `to`) or added (no `from`). With neither, the columns change in a way that is not followed. */
export interface ColumnEdit {
  from?: string;
  to?: string;
}

/** The real tables that SQL reads and writes, spelled as an analysis of it spells them. */
export interface SqlTables {
  reads: string[];
  writes: string[];
  /** Those that are gone when it ends. Left out when there are none, or a statement could not be read. */
  drops?: string[];
  /** Those that surely lose all the rows they had, whatever it writes to them afterwards. Left out as `drops` is. */
  empties?: string[];
  /** Those of `writes` that it changes without defining their columns. Left out when there are none. */
  fills?: string[];
  /** What ALTER TABLE does to the columns of real tables, in order. Left out when there is nothing. */
  edits?: [table: string, edit: ColumnEdit][];
  /** For each output with a `*`, the tables that may give it columns. Unlike `starSources`, no schema changes them. */
  stars?: [output: string | null, tables: string[]][];
}
