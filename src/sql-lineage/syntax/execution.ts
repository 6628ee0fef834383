// Reads statements that run other SQL: calls of procedures, and SQL that is kept in a string.
import { SqlError } from "../limits.js";
import { words } from "../text.js";
import { type Action, NOTHING, type Statement } from "./actions.js";
import { type Cursor, isName } from "./cursor.js";
import { readClause } from "./expression.js";
import { variableIn } from "./known-texts.js";
import { readTableName, tableNameIn } from "./names.js";
import { dismiss, seesNextStatement } from "./passing.js";
import { routineNamed } from "./routines.js";
import { type Embedding, readEmbedded } from "./script.js";
import { queryOf, selectOf } from "./select.js";
import type { Token } from "./tokens.js";
import type { Name, Place, ProcedureCall, Query, TableName } from "./tree.js";
import { readKnownText, readPlace, readVariable } from "./variables.js";

type CallArgument = ProcedureCall["args"][number];

/** Built-in procedures that move no data. */
const HARMLESS_CALLS =
  /^(?:SYS\.)?(?:DBMS_(?:OUTPUT|STATS|LOCK|APPLICATION_INFO)\.|RAISE_APPLICATION_ERROR|SYSTEM\$(?:LOG|WAIT|SET_RETURN)|SP_(?:(?:ADD|UPDATE|DROP)EXTENDEDPROPERTY|UPDATESTATS|HELP|RECOMPILE|REFRESHVIEW|(?:GET|RELEASE)APPLOCK))/i;
/** Oracle's methods that only size a collection. */
const COLLECTION_METHODS = words("EXTEND DELETE TRIM");

function readArgument(cursor: Cursor): CallArgument {
  const width = cursor.key() === "@" ? 2 : 1;
  const isNamed = /^(?:=>|:=)$/.test(cursor.key(width)) || (cursor.key(width) === "=" && cursor.speaks("tsql", "teradata"));
  let name = isNamed ? readVariable(cursor) : undefined;
  if (isNamed) cursor.next();
  if (isName(cursor.peek(1))) while (cursor.takeAny("IN", "OUT"));
  const value = readClause(cursor);
  cursor.takeAny("OUTPUT", "OUT");
  if (cursor.take("AS")) name = readVariable(cursor);
  const variable = variableIn(value.value);
  return { name, value, place: variable === undefined ? undefined : { variable } };
}

export function readArguments(cursor: Cursor): CallArgument[] {
  if (cursor.key() === "(" && !cursor.speaks("tsql") && !cursor.seesQuery()) return cursor.bracketed(readArgument);
  return cursor.done || (cursor.speaks("tsql") && seesNextStatement(cursor)) ? [] : cursor.list(readArgument);
}

/** SQL Server renames a table or a column by a procedure. */
function renaming(args: CallArgument[], line: number): Action[] {
  const [from, to, kind = "OBJECT"] = args.map(({ value }) => (value.value.kind === "constant" ? value.value.string : undefined));
  if (!from || !to) throw new SqlError("it renames something that is known only when it runs", line);
  const { parts } = tableNameIn(from, line);
  const within: TableName = { parts: parts.slice(0, -1), line };
  const name = tableNameIn(to, line).parts.at(-1) as Name;
  if (/^column$/i.test(kind) && parts.length > 1)
    return [{ kind: "reshape", target: within, changes: [{ from: parts.at(-1) as Name, to: name }] }];
  return /^object$/i.test(kind)
    ? [{ kind: "rename", target: { parts, line }, to: { parts: [...within.parts, name], line } }]
    : [];
}

function readProcedureCall(cursor: Cursor): ProcedureCall {
  const name = readTableName(cursor);
  if (name.unknown) throw new SqlError("it runs SQL that is put together at run time", name.line);
  const args = cursor.take("USING") ? cursor.list(readArgument) : readArguments(cursor);
  if (cursor.take("WITH")) cursor.take("RECOMPILE") || cursor.take("RESULT", "SETS", "(");
  return { kind: "call", name, args };
}

/** What follows CALL, or a call that is a statement of its own. */
export function readCalling(cursor: Cursor): Action[] {
  const { at, reading } = cursor;
  if (cursor.take("DBC", ".", "SYSEXECSQL")) return cursor.inside(readDynamic);
  const mentioned = reading.names.length;
  const call = readProcedureCall(cursor);
  const path = call.name.parts.map(({ text }) => text.toUpperCase());
  if (path.at(-1) === "SP_RENAME") return renaming(call.args, call.name.line);
  const isMethod = cursor.speaks("oracle") && path.length === 2 && COLLECTION_METHODS.has(path[1] ?? "") && call.args.length < 2;
  if (cursor.take("INTO")) return [{ kind: "assign", places: cursor.list(readPlace), query: queryOf(call) }];
  if (!isMethod && !HARMLESS_CALLS.test(path.join("."))) return [call];
  dismiss(cursor, at);
  reading.names.length = mentioned;
  return path.includes("DBMS_OUTPUT") ? [NOTHING] : [];
}

/** The statements of the next expression, which must be a fixed text. */
function readFixedSql(cursor: Cursor, how: Embedding): Statement[] {
  const first = cursor.peek() ?? cursor.fail("SQL to run");
  const text = readKnownText(cursor);
  if (text === undefined) throw new SqlError("it runs SQL that is put together at run time", first.line);
  return readEmbedded(cursor, { ...first, text }, how);
}

/** Sends the rows of the last statement into variables. */
function intoPlaces(statements: Statement[], places: Place[]): Statement[] {
  const last = statements.at(-1);
  if (!last || places.length === 0) return statements;
  if (last.kind === "result") return statements.with(-1, { kind: "assign", places, query: last.query, line: last.line });
  const isChange = last.kind === "insert" || last.kind === "update" || last.kind === "merge";
  return isChange && !last.into ? statements.with(-1, { ...last, into: places }) : statements;
}

/** A text of SQL with what follows it: where its rows go, and the values of its placeholders. */
export function readDynamic(cursor: Cursor, into: Place[] = []): Statement[] {
  const { line } = cursor;
  const placeholders: string[] = [];
  const statements = readFixedSql(cursor, { placeholders, procedural: cursor.reading.procedural && !cursor.speaks("tsql") });
  // In SQL Server a USE ends with its string.
  if (cursor.speaks("tsql") && statements.some(({ kind }) => kind === "use"))
    statements.push({ kind: "scope", body: statements.splice(0), keepsSession: true, line });
  let places = into;
  let args: CallArgument[] = [];
  for (;;) {
    if (cursor.take("INTO", "STRICT") || cursor.take("INTO") || cursor.take("BULK", "COLLECT", "INTO"))
      places = cursor.list(readPlace);
    else if (cursor.take("USING"))
      args = cursor.key() === "(" && !cursor.peek(1) ? readArguments(cursor) : cursor.list(readArgument);
    // The second argument of sp_executesql declares the parameters.
    else if (cursor.take(",")) args = cursor.list(readArgument).slice(1);
    else break;
  }
  const distinct = [...new Set(placeholders)];
  const bound = args.map((arg, index) => {
    const own = distinct.includes(`$${index + 1}`) ? `${index + 1}` : (distinct[index] ?? "").replace(/^:/, "");
    return { ...arg, variable: arg.name === undefined ? own : cursor.speaks("bigquery") ? `@${arg.name}` : arg.name };
  });
  const assignment = (place: Place, value: CallArgument["value"]): Statement => {
    return { kind: "assign", places: [place], query: queryOf(selectOf(undefined, line, [{ ...value, aliases: [] }])), line };
  };
  const givenBack = bound.flatMap(({ place, variable }) =>
    place && cursor.speaks("tsql")
      ? assignment(place, { value: { kind: "parameter", name: variable, line }, text: variable, start: 0 })
      : [],
  );
  return [
    ...bound.map(({ variable, value }) => assignment({ variable }, value)),
    ...intoPlaces(statements, places),
    ...givenBack,
  ];
}

/** What follows EXEC or EXECUTE. */
export function readExecute(cursor: Cursor): Action[] {
  // SQL Server's `EXEC @status = p`.
  if (cursor.key() === "@" && cursor.key(2) === "=") cursor.at += 3;
  if (cursor.take("IMMEDIATE") || cursor.take("SP_EXECUTESQL") || cursor.take("SYS", ".", "SP_EXECUTESQL")) {
    if (cursor.key() === "@" && cursor.key(2) === "=") cursor.at += 3;
    return readDynamic(cursor);
  }
  const runsText = !isName(cursor.peek()) || (cursor.reading.procedural && cursor.speaks("postgres", "redshift"));
  return runsText && cursor.key() !== "#" ? readDynamic(cursor) : readCalling(cursor);
}

/** What follows an EXEC whose rows are used, as by SQL Server's `INSERT ... EXEC`. */
export function readExecutedRows(cursor: Cursor): Query {
  const [only, other] = readExecute(cursor);
  if (only?.kind === "call") return queryOf(only);
  return only?.kind === "result" && !other ? only.query : cursor.fail("one query in the string");
}

/** What follows PREPARE. */
export function readPrepare(cursor: Cursor): Action[] {
  const name: Token = cursor.next();
  cursor.take("(");
  // Trino has a statement after FROM, where MySQL has a string.
  if (cursor.take("AS") || (cursor.speaks("trino", "athena") && cursor.take("FROM"))) {
    cursor.reading.mark = routineNamed(name, [], []);
    return [];
  }
  cursor.expect("FROM");
  const placeholders: string[] = [];
  const body = readFixedSql(cursor, { placeholders });
  return [
    routineNamed(
      name,
      placeholders.filter((placeholder) => placeholder.startsWith("?")),
      body,
    ),
  ];
}
