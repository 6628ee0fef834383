// What the statements of a script do, in one shape for all dialects.
import type { Change, Clause, Name, Place, ProcedureCall, Query, TableName } from "./tree.js";

export interface ColumnDefinition {
  name: Name;
  /** As PostgreSQL spells it. */
  type?: string;
  /** The table fills it, so an INSERT with no column list passes it by. */
  isAutomatic?: boolean;
  /** How it is computed from the table's other columns. */
  formula?: Clause;
  /** The fields of its type, if that is a struct. */
  fields?: string[];
}

/** Without `to`, the column is dropped. */
export interface ColumnChange {
  from: Name;
  to?: Name;
}

export interface Parameter {
  /** Left out when it is used only by position, as `$1`. */
  variable?: string;
  mode: "IN" | "OUT" | "INOUT";
  type?: string;
  initial?: Query;
}

/** A procedure, function, macro or prepared statement that the text defines. */
export interface Routine {
  kind: "routine";
  name: TableName;
  isFunction: boolean;
  parameters: Parameter[];
  /** The names in `RETURNS TABLE (...)`. */
  columns: Name[];
  /** The table variable that SQL Server returns. */
  resultTable?: TableName;
  /** In `RETURNS SETOF t`, the table whose columns name those of the result. */
  rowType?: TableName;
  body: Statement[];
}

export interface Declaration {
  kind: "declare";
  variable: string;
  /** The type, cursor or table whose fields it has. */
  like?: TableName;
  /** `like` is followed by `%ROWTYPE`. */
  isRow?: boolean;
  fields?: Name[];
}

/** Statements that may run, or not, or again. */
export type Block =
  /** One branch runs. Without an ELSE, the last is empty. */
  | { kind: "choice"; branches: Statement[][] }
  | { kind: "loop"; body: Statement[] }
  /** The variables that it declares end with it. With `keepsSession`, so does any USE. */
  | { kind: "scope"; body: Statement[]; keepsSession?: boolean }
  /** The body may stop after any statement, and one of the handlers then runs. */
  | { kind: "guarded"; body: Statement[]; handlers: Statement[][] };

export type Action =
  | Change
  | Block
  | Routine
  | ProcedureCall
  | Declaration
  /** Inside a procedure the rows of a query may go nowhere. */
  | { kind: "result"; query: Query; isDiscarded?: boolean }
  /** With no places, reads that reach no table. */
  | { kind: "assign"; places: Place[]; query: Query }
  /** With no query, a function's OUT parameters are its result. */
  | { kind: "return"; query?: Query }
  | { kind: "cursor"; variable: string; parameters: string[]; query: Query }
  | { kind: "open"; variable: string; args: ProcedureCall["args"] }
  /** A jump leaves a loop or a routine, or goes on at a label. */
  | { kind: "jump" | "label" }
  /** Where names with missing parts are looked for. What is left out stays as it was. */
  | { kind: "use"; catalog?: Name; schemas?: Name[]; evolves?: boolean; isLocal?: boolean; endsLocal?: boolean }
  /** A synonym or a stream, which stands for a table. */
  | { kind: "alias"; target: TableName; of: TableName }
  | { kind: "define"; target: TableName; temporary: boolean; columns: ColumnDefinition[]; mayExist?: boolean }
  | { kind: "load"; target: TableName; columns: Name[] }
  | { kind: "drop" | "truncate" | "refresh"; target: TableName }
  /** With none added, its columns change in ways that we do not follow. */
  | { kind: "alter"; target: TableName; added: ColumnDefinition[] }
  | { kind: "reshape"; target: TableName; changes: ColumnChange[] }
  | { kind: "rename" | "swap"; target: TableName; to: TableName }
  | { kind: "unreadable"; why: string; target?: TableName; temporary?: boolean };

export type Statement = Action & { line: number };

/** A handler that only does this lets its block go on, unlike one that only raises the error again. */
export const NOTHING: Action = { kind: "scope", body: [] };

export function declaration(variable: string): Declaration {
  return { kind: "declare", variable };
}

/** The variable that holds a list's keys. */
export function keysOf(variable: string): string {
  return `${variable} keys`;
}

/** The runs of statements directly inside this one. */
export function blocksIn(action: Action): Statement[][] {
  if (action.kind === "choice") return action.branches;
  if (action.kind === "guarded") return [action.body, ...action.handlers];
  return action.kind === "loop" || action.kind === "scope" || action.kind === "routine" ? [action.body] : [];
}
