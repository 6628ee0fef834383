// Reads how a script declares its variables and gives them values.

import { words } from "../text.js";
import { type Action, type Declaration, declaration } from "./actions.js";
import { readDefinitions } from "./column-definitions.js";
import { type Cursor, isName } from "./cursor.js";
import { readExecutedRows } from "./execution.js";
import { readClause, readExpression } from "./expression.js";
import { readFrom } from "./from.js";
import { readColumnList, readTableName } from "./names.js";
import { seesNextStatement, skipStatement } from "./passing.js";
import { readQuery, readTail } from "./query.js";
import { queryOf, readFilters, selectOf, starOf } from "./select.js";
import { fieldsOfNextType } from "./struct-types.js";
import type { Name, Place, Query } from "./tree.js";

const INITIALIZERS = words("= := DEFAULT , FOR IS");
const CONDITION_WORDS = words("NOT FOUND SQLEXCEPTION SQLWARNING SQLSTATE VALUE ,");

/** A variable's name, with any `@`, `:` or `$`, in lower case. */
export function readVariable(cursor: Cursor): string {
  const sign = cursor.takeAny("@", ":", "$") === "@" ? "@" : "";
  if (cursor.take("@")) return `@@${cursor.name().text.toLowerCase()}`;
  return sign + (cursor.peek()?.kind === "number" ? cursor.next() : cursor.name()).text.toLowerCase();
}

export function readPlace(cursor: Cursor): Place {
  const place: Place = { variable: readVariable(cursor) };
  for (;;) {
    if (cursor.key() === "[" || (cursor.key() === "(" && cursor.speaks("oracle", "generic"))) {
      cursor.next();
      place.adds = true;
    } else if (cursor.take(".")) {
      const name = cursor.name();
      if (place.field) place.adds = true;
      place.field ??= name;
    } else return place;
  }
}

/** An expression or a query, as a query. */
export function readValue(cursor: Cursor): Query {
  const { line } = cursor;
  // Snowflake keeps the rows of a text in a RESULTSET.
  if (cursor.peek()?.children[1]?.key === "IMMEDIATE") return cursor.inside((inner) => inner.next() && readExecutedRows(inner));
  if (cursor.key() === "SELECT" || cursor.key() === "WITH" || (cursor.seesQuery() && cursor.peek(1)?.kind !== "symbol"))
    return readQuery(cursor);
  const select = selectOf(undefined, line, [{ ...readClause(cursor), aliases: [] }]);
  const query = queryOf(select);
  // PL/pgSQL runs an expression as a SELECT, so the rest of one may follow it.
  if (cursor.speaks("postgres", "redshift") && cursor.take("FROM")) {
    select.from = readFrom(cursor);
    readFilters(cursor, select);
    readTail(cursor, query);
  }
  return query;
}

/** All the fields of a record, or of a cursor's row. */
export function fieldsOfVariable(variable: string, line: number): Query {
  return queryOf(selectOf(undefined, line, [starOf({ kind: "parameter", name: variable, line }, line)]));
}

/** What follows a place: `= value`, `:= value` or `+= value`. */
export function readAssigned(cursor: Cursor, places: Place[]): Action {
  const adds = cursor.key(1) === "=" && cursor.takeAny("+", "-", "*", "/", "%", "&", "|", "^") !== undefined;
  const appends = adds && cursor.key(-1) === "+";
  if (!cursor.takeAny("=", ":=")) cursor.fail("=");
  const [place] = places;
  if (place && cursor.take("CURSOR")) return readCursor(cursor, place.variable);
  return { kind: "assign", places: adds ? places.map((own) => ({ ...own, adds, appends })) : places, query: readValue(cursor) };
}

/** What follows a cursor's name and the word CURSOR. */
function readCursor(cursor: Cursor, variable: string): Action {
  const { line } = cursor;
  const readParameter = (inner: Cursor): string => readVariable(inner.item());
  const parameters = cursor.key() === "(" && !cursor.seesQuery() ? cursor.bracketed(readParameter) : [];
  while (!cursor.done && cursor.key() !== "FOR" && cursor.key() !== "IS" && !(cursor.speaks("tsql") && seesNextStatement(cursor)))
    cursor.at++;
  if (!cursor.takeAny("FOR", "IS")) return declaration(variable);
  // Snowflake has cursors over a result that a variable holds.
  const query = cursor.peek(1) || cursor.key() === "(" ? readQuery(cursor) : fieldsOfVariable(readVariable(cursor), line);
  return { kind: "cursor", variable, parameters, query };
}

/** The part of a declaration that may give a record its fields. */
function readShape(cursor: Cursor): Pick<Declaration, "like" | "isRow" | "fields"> {
  cursor.take("CONSTANT");
  const fields = cursor.speaks("bigquery") ? fieldsOfNextType(cursor) : [];
  if (fields.length > 0) return { fields: fields.map((text) => ({ text, quoted: false })) };
  if (cursor.take("TABLE", "OF") || cursor.take("VARRAY", "(", "OF")) return readShape(cursor);
  if (cursor.key(1) === "(" && cursor.take("RECORD")) return { fields: readColumnList(cursor) };
  if (!isName(cursor.peek()) || INITIALIZERS.has(cursor.key()) || !cursor.speaks("oracle", "postgres", "redshift", "generic"))
    return {};
  const { line } = cursor;
  const parts: Name[] = cursor.dottedName();
  const isRow = cursor.take("%", "ROWTYPE");
  return cursor.key() === "%" && parts.length > 1 ? {} : { like: { parts, line }, isRow };
}

/** MySQL's `CONTINUE HANDLER FOR conditions`, up to its statement. */
function skipHandlerHead(cursor: Cursor): void {
  cursor.reading.mark = "HANDLER";
  cursor.skipTo(words("FOR"));
  do cursor.next();
  while (
    CONDITION_WORDS.has(cursor.key()) ||
    cursor.peek()?.kind === "string" ||
    cursor.key(-1) === "," ||
    cursor.key(-1) === "FOR"
  );
}

function readOneDeclaration(cursor: Cursor): Action[] {
  if ((cursor.key() === "TYPE" || cursor.key() === "SUBTYPE") && cursor.key(2) === "IS") {
    cursor.next();
    const variable = readVariable(cursor);
    cursor.next();
    const shape = readShape(cursor);
    cursor.skipRest();
    return [{ ...declaration(variable), ...shape }];
  }
  if (cursor.key() === "@" && (cursor.key(2) === "TABLE" || cursor.key(3) === "TABLE")) {
    const target = readTableName(cursor);
    cursor.skipTo(words("("));
    return [{ kind: "define", target, temporary: true, columns: cursor.done ? [] : readDefinitions(cursor) }];
  }
  cursor.take("OR", "REPLACE");
  const kind = isName(cursor.peek(1)) && cursor.key(1) !== "DEFAULT" ? cursor.takeAny("CURSOR", "VARIABLE", "VAR") : undefined;
  const variable = readVariable(cursor);
  while (cursor.takeAny("NO", "SCROLL", "INSENSITIVE", "ASENSITIVE") || (cursor.key(1) === "CURSOR" && cursor.take("BINARY")));
  if (kind === "CURSOR" || cursor.take("CURSOR")) return [readCursor(cursor, variable)];
  const variables = [variable];
  while (cursor.take(",")) variables.push(readVariable(cursor));
  const shape = readShape(cursor);
  // The commas of `STRUCT<a T, b U>` end nothing.
  for (let depth = 0; !cursor.done && !(cursor.speaks("tsql") && seesNextStatement(cursor)); cursor.at++) {
    if (depth === 0 && INITIALIZERS.has(cursor.key())) break;
    depth += cursor.key() === "<" ? 1 : cursor.key() === ">" ? -1 : 0;
  }
  const actions: Action[] = variables.map((name) => ({ ...declaration(name), ...shape }));
  if (cursor.key(-1) === "CONDITION") skipStatement(cursor);
  if (!cursor.takeAny("=", ":=", "DEFAULT", "FOR")) return actions;
  const query = readValue(cursor);
  return actions.concat(variables.map((name) => ({ kind: "assign", places: [{ variable: name }], query })));
}

/** What follows DECLARE or LET. */
export function readDeclaration(cursor: Cursor): Action[] {
  if (cursor.key(1) === "HANDLER") {
    skipHandlerHead(cursor);
    return [];
  }
  if (cursor.key() !== "PRAGMA") return cursor.list(readOneDeclaration).flat();
  cursor.skipRest();
  return [];
}

/** Reads the subqueries among the tokens that are left, and passes the rest. */
export function readSubqueries(cursor: Cursor, places: Place[] = []): Action[] {
  const actions: Action[] = [];
  while (!cursor.done && !(cursor.speaks("tsql") && seesNextStatement(cursor))) {
    const { line, start } = cursor;
    if (cursor.seesQuery()) {
      const value = { kind: "subquery" as const, query: cursor.inside(readQuery), exists: cursor.key(-2) === "EXISTS" };
      const item = { value, text: cursor.textFrom(start), start, aliases: [] };
      actions.push({ kind: "assign", places, query: queryOf(selectOf(undefined, line, [item])) });
    } else if (cursor.key() === "(") actions.push(...cursor.inside((inner) => readSubqueries(inner, places)));
    else if (!cursor.take("DISTINCT", "FROM")) cursor.at++;
  }
  return actions;
}

/** The fixed text that the next expression has, if it has one. */
export function readKnownText(cursor: Cursor): string | undefined {
  const { names, texts } = cursor.reading;
  const mentioned = names.length;
  const text = texts.use(readExpression(cursor));
  names.length = mentioned;
  return text;
}
