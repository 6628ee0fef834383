import { words } from "../text.js";
import { endsWithName } from "./attributes.js";
import { type Cursor, isName } from "./cursor.js";
import { readClause, readExpression } from "./expression.js";
import { readFrom } from "./from.js";
import { isLike } from "./name-patterns.js";
import { readColumnList, readTableName, startsClause, takeAliasName } from "./names.js";
import { RESERVED, startsOperand } from "./operators.js";
import type { Clause, Expression, From, Name, Place, Query, Select, SelectItem, Star } from "./tree.js";
import { readPlace } from "./variables.js";
import { readWindow } from "./windows.js";

const MYSQL_OPTIONS = words(
  `HIGH_PRIORITY STRAIGHT_JOIN SQL_SMALL_RESULT SQL_BIG_RESULT SQL_BUFFER_RESULT SQL_CACHE SQL_NO_CACHE SQL_CALC_FOUND_ROWS`,
);

export function queryOf(body: Query["body"]): Query {
  return { kind: "query", body, order: [], directions: "" };
}

/** `of.*`, or `*`. */
export function starOf(of: Expression | undefined, line: number): SelectItem & { value: Star } {
  return { value: { kind: "star", of, except: [], replace: [], rename: [], line }, text: "*", start: 0, aliases: [] };
}

/** `SELECT items FROM from`, or with no items `SELECT * FROM from`. */
export function selectOf(from: From | undefined, line: number, items: SelectItem[] = [starOf(undefined, line)]): Select {
  return { kind: "select", items, distinct: false, from, filters: [], groups: [], distinctOn: [], windows: new Map(), line };
}

function oneOrList<T>(cursor: Cursor, read: (inner: Cursor) => T): T[] {
  return cursor.key() === "(" ? cursor.bracketed(read) : [read(cursor)];
}

function lastName(cursor: Cursor): Name {
  return cursor.dottedName().at(-1) as Name;
}

/** The `LIKE 'a%'` after a `*`. */
function readNameTest(cursor: Cursor): (name: string) => boolean {
  const negated = cursor.take("NOT");
  const operator = cursor.takeAny("LIKE", "ILIKE") ?? cursor.fail("LIKE or ILIKE");
  if (cursor.peek()?.kind !== "string") cursor.fail("a pattern");
  const fold = (text: string): string => (operator === "ILIKE" ? text.toLowerCase() : text);
  const pattern = fold(cursor.next().text);
  return (name) => isLike(fold(name), pattern) !== negated;
}

/** What follows a `*`. */
export function readStar(cursor: Cursor): Star {
  const star: Star = { kind: "star", except: [], replace: [], rename: [], line: cursor.line };
  for (;;) {
    const isBareName = cursor.speaks("clickhouse") && isName(cursor.peek(1)) && !/^(?:SELECT|ALL|DISTINCT)$/.test(cursor.key(1));
    const hasList = (cursor.key(1) === "(" && !cursor.seesQuery(1)) || isBareName;
    if (cursor.key() === "EXCEPT" ? hasList : cursor.key() === "EXCLUDE" && startsOperand(cursor, 1)) {
      cursor.at++;
      // Redshift's list needs no brackets, as it comes after all the items.
      const isBare = cursor.speaks("redshift") && cursor.key() !== "(";
      star.except = isBare ? cursor.list((inner) => inner.dottedName()) : oneOrList(cursor, (inner) => inner.dottedName());
    } else if (cursor.take("REPLACE")) star.replace = oneOrList(cursor, readSelectItem);
    else if (cursor.take("RENAME")) {
      star.rename = oneOrList(cursor, (inner) => ({ from: lastName(inner), to: takeAliasName(inner) ?? inner.fail("AS") }));
    } else if (/^(?:NOT )?(?:I?LIKE|GLOB|SIMILAR)\b/.test(`${cursor.key()} ${cursor.key(1)}`))
      star.matching = readNameTest(cursor);
    else return star;
  }
}

export function readSelectItem(cursor: Cursor): SelectItem {
  const namedFirst =
    (cursor.key(1) === "=" && cursor.speaks("tsql") && (isName(cursor.peek()) || cursor.peek()?.kind === "string")) ||
    (cursor.key(1) === ":" && cursor.speaks("duckdb") && isName(cursor.peek()));
  if (namedFirst) {
    const aliases = [cursor.name()];
    cursor.at++;
    return { ...readClause(cursor), aliases };
  }
  const { value, text, start } = readClause(cursor);
  const named = cursor.reading.innerAliases?.at(-1);
  // Teradata's `(NAMED x)` names the item that it ends.
  if (named && (named.value === value || endsWithName(cursor)) && cursor.speaks("teradata")) {
    named.value = value;
    if (cursor.key() !== "AS") return { value, text, start, aliases: named.aliases };
  }
  if (cursor.sees("AS", "(") && !cursor.seesQuery(1) && cursor.take("AS"))
    return { value, text, start, aliases: readColumnList(cursor) };
  const alias = cursor.peek()?.kind === "string" ? cursor.name() : takeAliasName(cursor);
  return { value, text, start, aliases: alias ? [alias] : [] };
}

/** Whether the select list is over. A trailing comma is allowed. */
function endsItems(cursor: Cursor): boolean {
  return cursor.done || (RESERVED.has(cursor.key()) && cursor.key(1) !== ".") || (cursor.key(1) === "BY" && startsClause(cursor));
}

function readItems(cursor: Cursor, select: Select): void {
  const places: Place[] = [];
  select.items = [];
  do {
    if (select.items.length > 0 && endsItems(cursor)) break;
    const adds = /^[-+*/]$/.test(cursor.key(2)) && cursor.key(3) === "=";
    if (cursor.key() === "@" && cursor.speaks("tsql") && (adds || cursor.key(2) === "=")) {
      places.push({ ...readPlace(cursor), adds });
      cursor.at += adds ? 2 : 1;
    }
    select.items.push(readSelectItem(cursor));
  } while (cursor.take(","));
  if (places.length > 0) cursor.reading.into = { places };
  // In `SELECT @a = x, @b = @a`, an item reads what another has just assigned.
  const assigned = new Map(places.map(({ variable }, index) => [variable, index]));
  cursor.reading.assignsInline ||=
    places.length > 1 &&
    select.items.some(({ text }, index) =>
      (text.toLowerCase().match(/@\w+/g) ?? []).some((name) => (assigned.get(name) ?? index) !== index),
    );
  // Redshift puts EXCLUDE after the whole list.
  if (cursor.speaks("redshift") && cursor.take("EXCLUDE")) {
    const except = cursor.key() === "(" ? readColumnList(cursor) : cursor.list(lastName);
    for (const { value } of select.items) if (value.kind === "star") value.except = except.map((name) => [name]);
  }
}

/** Reads all between SELECT and its first item, and returns any TOP. */
function readOptions(cursor: Cursor, select: Select): Query["limit"] {
  let limit: Query["limit"];
  for (;;) {
    const { start } = cursor;
    if (cursor.take("DISTINCT", "ON")) select.distinctOn = cursor.bracketed(readClause);
    else if (cursor.takeAny("DISTINCT", "DISTINCTROW") || (cursor.speaks("oracle") && cursor.take("UNIQUE")))
      select.distinct = true;
    else if (cursor.key() === "NORMALIZE" && cursor.speaks("teradata") && isName(cursor.peek(1))) cursor.at++;
    else if (cursor.take("AS", "STRUCT")) select.as = "STRUCT";
    else if (cursor.take("AS", "VALUE")) select.as = "VALUE";
    else if (cursor.key() === "TOP" && (cursor.peek(1)?.kind === "number" || cursor.key(1) === "(")) {
      cursor.at++;
      const value: Expression =
        cursor.key() === "(" ? cursor.inside(readExpression) : { kind: "constant", text: cursor.next().text };
      cursor.take("PERCENT");
      cursor.take("WITH", "TIES");
      limit = { text: cursor.textFrom(start), values: [value] };
    } else if (MYSQL_OPTIONS.has(cursor.key()) || (cursor.key() === "ALL" && startsOperand(cursor, 1))) cursor.at++;
    else return limit;
  }
}

export function readInto(cursor: Cursor): void {
  if (!cursor.take("INTO") && !cursor.take("BULK", "COLLECT", "INTO")) return;
  const { reading } = cursor;
  const namesTable = cursor.speaks("tsql") || /^(?:TEMP|TEMPORARY|TABLE)$/.test(cursor.key()) || cursor.key() === "#";
  if (cursor.takeAny("OUTFILE", "DUMPFILE")) cursor.skipTo(words("FROM"));
  else if (
    !namesTable &&
    (reading.procedural || cursor.key() === "@" || cursor.key() === ":" || cursor.speaks("mysql", "oracle"))
  ) {
    cursor.take("STRICT");
    reading.into = { places: cursor.list(readPlace) };
  } else {
    cursor.takeAny("LOCAL", "GLOBAL", "UNLOGGED");
    reading.temporary = isName(cursor.peek(1)) && cursor.key(1) !== "FROM" && cursor.takeAny("TEMP", "TEMPORARY") !== undefined;
    cursor.take("TABLE");
    reading.target = readTableName(cursor);
    reading.into = { table: reading.target, temporary: reading.temporary };
  }
}

function readGroups(cursor: Cursor): Select["groups"] {
  if (cursor.key() === "ALL" || cursor.key() === "DISTINCT") {
    cursor.at++;
    if (cursor.done || startsClause(cursor)) return "all";
  }
  const groups: Clause[] = [];
  do {
    const { start } = cursor;
    if (cursor.take("GROUPING", "SETS")) {
      const { value } = readClause(cursor);
      groups.push({
        value: { kind: "call", name: "GROUPING SETS", detail: "", args: [{ value, role: "VALUE" }] },
        text: cursor.textFrom(start),
        start,
      });
    } else groups.push(readClause(cursor));
    cursor.takeAny("ASC", "DESC");
    const { start: optionStart } = cursor;
    if (cursor.key() === "WITH" && /^(?:ROLLUP|CUBE|TOTALS)$/.test(cursor.key(1))) {
      cursor.at += 2;
      groups.push({ value: { kind: "constant", text: cursor.key(-1) }, text: cursor.textFrom(optionStart), start: optionStart });
    }
  } while ((cursor.take(",") && !endsItems(cursor)) || cursor.sees("GROUPING", "SETS"));
  return groups;
}

function readWindows(cursor: Cursor, select: Select): void {
  cursor.list(() => {
    const name = cursor.name().text.toLowerCase();
    cursor.expect("AS");
    select.windows.set(
      name,
      cursor.key() === "(" ? cursor.inside(readWindow) : { named: cursor.name().text.toLowerCase(), keys: [], detail: "" },
    );
  });
}

/** The clauses from WHERE to WINDOW, which dialects put in differing orders. */
export function readFilters(cursor: Cursor, select: Select): void {
  for (;;) {
    const keyword = cursor.takeAny("WHERE", "PREWHERE", "HAVING", "QUALIFY");
    if (keyword) select.filters.push({ keyword, clause: readClause(cursor) });
    else if (cursor.take("GROUP", "BY")) select.groups = readGroups(cursor);
    else if (cursor.take("START", "WITH")) select.filters.push({ keyword: "START WITH", clause: readClause(cursor) });
    else if (cursor.take("CONNECT", "BY")) {
      cursor.take("NOCYCLE");
      select.filters.push({ keyword: "CONNECT BY", clause: readClause(cursor) });
    } else if (cursor.take("WINDOW")) readWindows(cursor, select);
    else if (cursor.key() === "SAMPLE" && cursor.peek(1)?.kind === "number" && cursor.take("SAMPLE"))
      select.filters.push({ keyword: "SAMPLE", clause: readClause(cursor) });
    else return;
  }
}

/** One SELECT. `from` is its FROM clause when that came first, as Hive and DuckDB allow. */
export function readSelect(cursor: Cursor, from?: From): Query {
  const select = selectOf(from, cursor.line);
  const query = queryOf(select);
  if (cursor.speaks("clickhouse", "teradata")) cursor.reading.innerAliases = select.innerAliases = [];
  if (cursor.takeAny("SELECT", "SEL", "PERFORM")) {
    query.limit = readOptions(cursor, select);
    readInto(cursor);
    // PostgreSQL allows an empty list, as in `EXISTS (SELECT FROM t)`.
    if (cursor.key() === "FROM" && cursor.speaks("postgres")) select.items = [];
    else readItems(cursor, select);
    readInto(cursor);
    if (cursor.take("FROM")) select.from = readFrom(cursor);
  }
  readFilters(cursor, select);
  return query;
}
