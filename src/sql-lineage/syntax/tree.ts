// Our own tree: what SQL says about data flow, in one shape for all dialects.
import type { SqlOperation } from "../types.js";

export interface Name {
  text: string;
  quoted: boolean;
  /** Where the SQL has it. A name that a schema gives has no place. */
  line?: number;
  column?: number;
}

export interface TableName {
  parts: Name[];
  /** Why this is no table that we can name: template text, a variable, a file. `parts` is then only its spelling. */
  unknown?: string;
  /** It is a file or a stage. */
  isFile?: boolean;
  /** It is whole as it stands, whatever USE has chosen. */
  isWhole?: boolean;
  /** One pair of backticks holds its last parts, so the last alone is no alias in BigQuery. */
  isOnePath?: boolean;
  line: number;
  /** Left out for a name that the SQL does not spell. */
  column?: number;
}

/** How an argument bears on a call's result: as a value, or by choosing or ordering values. */
export type Role = "VALUE" | "CONDITIONAL" | "WINDOW" | "SORT";

export interface Argument {
  value: Expression;
  role: Role;
  name?: string;
}

export interface ColumnReference {
  kind: "column";
  parts: Name[];
  start: number;
  end: number;
  line: number;
}

/** A function, an operator, a cast or a CASE. */
export interface Call {
  kind: "call";
  /** In upper case. */
  name: string;
  /** Whatever else sets it apart, such as a type, DISTINCT or a window frame. */
  detail: string;
  args: Argument[];
  /** It has syntax that only aggregates take. */
  aggregates?: boolean;
  /** The name as the SQL has it, for a function. */
  path?: Name[];
  /** The function as ClickHouse's APPLY spells it, which names the columns that it makes. */
  applied?: string;
  /** It is called for what it does, and not for its value. */
  isForEffect?: boolean;
  over?: { named?: string };
}

export interface Star {
  kind: "star";
  /** The table or struct before `.*`. */
  of?: Expression;
  /** Each may be qualified. */
  except: Name[][];
  replace: SelectItem[];
  rename: { from: Name; to: Name }[];
  /** Keeps only the columns whose names match. */
  matching?: (name: string) => boolean;
  line: number;
}

export type Expression =
  | ColumnReference
  | Call
  | Star
  | { kind: "constant"; text: string; string?: string }
  /** `@x`, `:x`, `$x` or `?`. In `t.$1`, `of` is the table. */
  | { kind: "parameter"; name: string; of?: Name[]; line: number }
  | { kind: "field"; of: Expression; name: Name }
  | { kind: "lambda"; parameters: Name[]; body: Expression }
  | { kind: "subquery"; query: Query; exists: boolean }
  | { kind: "unknown"; why: string; line: number };

/** An expression with its text, which begins at offset `start`. */
export interface Clause {
  value: Expression;
  text: string;
  start: number;
}

export interface SelectItem extends Clause {
  /** Several when a generator such as `explode` gives several columns. */
  aliases: Name[];
}

export interface Window {
  named?: string;
  keys: Argument[];
  detail: string;
}

export interface Alias {
  name?: Name;
  columns: Name[];
}

export interface Pivot {
  kind: "pivot";
  of: From;
  aggregates: SelectItem[];
  keys: Clause[];
  /** Left out when the data decides the columns. */
  values?: SelectItem[];
  groups?: Clause[];
  alias: Alias;
  line: number;
}

export interface Unpivot {
  kind: "unpivot";
  of: From;
  valueColumns: Name[];
  nameColumn: Name;
  /** Each group has one column for each of `valueColumns`, or is a star. */
  groups: Clause[][];
  text: string;
  alias: Alias;
}

/** MATCH_RECOGNIZE. */
export interface RowPattern {
  kind: "pattern";
  of: From;
  partition: Clause[];
  order: Clause[];
  measures: SelectItem[];
  /** It gives each row of a match, and not one row for the match. */
  allRows: boolean;
  variables: Name[];
  definitions: Clause[];
  /** The clauses that hold no columns. */
  logic: { label: string; text: string };
  alias: Alias;
}

export interface TableFunction {
  kind: "function";
  call: Clause & { value: Call };
  alias: Alias;
  /** The column that WITH ORDINALITY or WITH OFFSET adds. */
  position?: Name;
  line: number;
}

export interface Join {
  /** INNER, LEFT, RIGHT, FULL, CROSS, SEMI, ANTI, RIGHT SEMI or RIGHT ANTI. */
  type: string;
  right: From;
  on: Clause[];
  using: Name[] | "natural";
  /** Where the word NATURAL stands. */
  column?: number;
  /** It is a comma, which in most dialects binds more loosely than JOIN. */
  isComma?: boolean;
  /** In `USING (k) AS j`, the name for the merged columns. */
  usingAlias?: Name;
  line: number;
}

export interface Derived {
  kind: "derived";
  query: Query;
  alias: Alias;
  /** What it sees besides its own tables: with LATERAL the tables before it, in MERGE only CTEs, and on another server nothing. */
  sight?: "lateral" | "apart" | "remote";
  /** It is a step of a pipe, after which the names of its tables can still be used. */
  keepsNames?: boolean;
  /** The variable in `TABLE(list)`. */
  list?: string;
}

/** A sample, a partition or time travel, which chooses rows by no column. */
export interface RowChoice {
  text: string;
  spelling: string;
}

/** `position` is for an array that is named as a table is. */
export type From = { choices?: RowChoice[] } & (
  | { kind: "table"; name: TableName; alias: Alias; position?: Name }
  | Derived
  /** ClickHouse's ARRAY JOIN. */
  | { kind: "arrays"; items: SelectItem[]; alias: Alias }
  | { kind: "joined"; first: From; joins: Join[]; alias: Alias }
  | RowPattern
  | TableFunction
  | Pivot
  | Unpivot
);

export interface Select {
  kind: "select";
  items: SelectItem[];
  distinct: boolean;
  /** BigQuery's SELECT AS STRUCT and AS VALUE. */
  as?: "STRUCT" | "VALUE";
  from?: From;
  /** WHERE, HAVING, QUALIFY, START WITH and CONNECT BY. */
  filters: { keyword: string; clause: Clause }[];
  groups: Clause[] | "all";
  distinctOn: Clause[];
  windows: Map<string, Window>;
  /** The aliases that ClickHouse and Teradata allow inside any expression. */
  innerAliases?: SelectItem[];
  line: number;
}

export interface SetOperation {
  kind: "set";
  first: Query;
  rest: {
    operator: "UNION" | "INTERSECT" | "EXCEPT";
    all: boolean;
    byName: boolean;
    /** By name, the columns that it keeps: the left side's, those of both sides, or these. Otherwise all. */
    keeps?: "left" | "shared" | Name[];
    query: Query;
    line: number;
  }[];
}

export interface CommonTable {
  name: Name;
  columns: Name[];
  body: Query | Change;
  /** The columns that SEARCH and CYCLE add, with those that they are made from. */
  added: { name: Name; keys: Name[] }[];
}

export interface With {
  recursive: boolean;
  tables: CommonTable[];
  /** ClickHouse's `WITH expression AS name`. */
  expressions?: SelectItem[];
}

export interface Query {
  kind: "query";
  with?: With;
  body: Select | SetOperation | Query | { kind: "values"; rows: Clause[][] } | ProcedureCall;
  order: Clause[];
  /** The words of ORDER BY that are no expressions. */
  directions: string;
  limit?: { text: string; values: Expression[] };
}

/** What a procedure may assign to: `v`, the field `r.a`, or the element `list(i)`. */
export interface Place {
  variable: string;
  field?: Name;
  /** What was there stays, as the other elements of a list do. */
  adds?: boolean;
  /** It does so by `+=`, which joins two texts. */
  appends?: boolean;
}

export interface ProcedureCall {
  kind: "call";
  name: TableName;
  /** An argument that is a variable has a `place`, which an OUT parameter fills. */
  args: { name?: string; value: Clause; place?: Place }[];
}

export interface Assignment {
  /** Several in `SET (a, b) = (...)`, and none in `SET ROW = r`. Each may be qualified. */
  targets: Name[][];
  value: Clause;
}

interface Changing {
  with?: With;
  target: TableName;
  returning?: SelectItem[];
  /** Where the returned rows go: into variables, or with SQL Server's OUTPUT into a table. */
  into?: Place[] | { table: TableName; columns: Name[] };
}

/** Puts a query's rows into a table. */
export interface Insert extends Changing {
  kind: "insert";
  operation: SqlOperation;
  temporary?: boolean;
  /** IF NOT EXISTS. */
  mayExist?: boolean;
  alias?: Name;
  columns: Name[];
  byName?: boolean;
  /** OVERRIDING USER VALUE. */
  discardsIdentities?: boolean;
  /** It takes the query's columns and none of its rows, as LIKE does. */
  empty?: boolean;
  partition: { name: Name; value?: Clause }[];
  /** It replaces only some of the table's rows. */
  partitioned?: boolean;
  /** What chooses those rows, in the table's own columns. */
  replaced?: Clause[];
  query: Query;
  upsert?: { keys: Clause[]; set: Assignment[]; where?: Clause; rowAlias?: Alias };
}

/** An UPDATE, or with no assignments a DELETE. */
export interface Update extends Changing {
  kind: "update";
  /** The target as a source, then any other tables. */
  subject: From;
  from?: From;
  set: Assignment[];
  where?: Clause;
  order: Clause[];
  /** It changes only some rows, though it may have no WHERE. */
  isLimited?: boolean;
}

export interface MergeAction {
  /** Which side's rows it sees. */
  sees: "both" | "source" | "target";
  text: string;
  conditions: Clause[];
  action:
    | { kind: "set"; set: Assignment[] }
    | { kind: "values"; columns: Name[]; values: Clause[]; discardsIdentities?: boolean }
    | { kind: "star"; except: Name[]; byPosition: boolean }
    | { kind: "none" };
}

export interface Merge extends Changing {
  kind: "merge";
  subject: From;
  join: Join;
  actions: MergeAction[];
  /** The source's new columns are added to the target. */
  evolves?: boolean;
}

export type Change = Insert | Update | Merge;

export function constant(text: string): Expression {
  return { kind: "constant", text };
}

export function call(name: string, values: Expression[], detail = ""): Call {
  return { kind: "call", name, detail, args: values.map((value): Argument => ({ value, role: "VALUE" })) };
}
