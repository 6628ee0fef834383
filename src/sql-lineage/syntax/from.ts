import { MAX_DEPTH, SqlError } from "../limits.js";
import { words } from "../text.js";
import { Cursor, isName } from "./cursor.js";
import { readClause, readExpression } from "./expression.js";
import { takeNamedSource } from "./named-sources.js";
import {
  nameInString,
  readAlias,
  readColumnList,
  readTableName,
  seesTableHint,
  startsClause,
  takeAliasName,
  unknownTable,
} from "./names.js";
import { readPivot, readUnpivot } from "./pivots.js";
import { readQuery, readValues, takeChangeAsQuery } from "./query.js";
import { readRowPattern } from "./row-patterns.js";
import { readSelectItem } from "./select.js";
import { skipTableOptions } from "./table-options.js";
import { isTemplateText, type Token } from "./tokens.js";
import { takeLocation } from "./transfers.js";
import { type Alias, call, type From, type Join, type Name, type TableFunction, type TableName } from "./tree.js";
import { fieldsOfVariable } from "./variables.js";

const JOIN_MODIFIERS = words(
  "NATURAL INNER LEFT RIGHT FULL OUTER CROSS SEMI ANTI ASOF POSITIONAL PASTE GLOBAL ANY ALL HASH LOOP MERGE REMOTE DIRECTED",
);
const NO_ALIAS: Alias = { columns: [] };

export function joinOf(type: string, right: From, line: number): Join {
  return { type, right, on: [], using: [], line };
}

export function readFrom(cursor: Cursor): From {
  return readJoins(cursor, readSource(cursor), true);
}

/** The joins that follow `first`. */
export function readJoins(cursor: Cursor, first: From, commasJoin: boolean): From {
  let joined = first;
  let joins: Join[] = [];
  let depth = 0;
  for (;;) {
    const { line } = cursor;
    const last = joins.at(-1);
    if (commasJoin && cursor.take(",")) {
      if (!cursor.done && cursor.key() !== "WHERE") joins.push({ ...joinOf("CROSS", readSource(cursor), line), isComma: true });
    } else if (cursor.take("LATERAL", "VIEW")) joins.push(joinOf("CROSS", readLateralView(cursor), line));
    else if (cursor.take("ARRAY", "JOIN") || cursor.take("LEFT", "ARRAY", "JOIN") || cursor.take("INNER", "ARRAY", "JOIN"))
      joins.push(
        joinOf(
          cursor.key(-3) === "LEFT" ? "LEFT" : "CROSS",
          { kind: "arrays", items: cursor.list(readSelectItem), alias: NO_ALIAS },
          line,
        ),
      );
    else if (last && (cursor.key() === "PIVOT" || cursor.key() === "UNPIVOT")) {
      joined = readTransforms(cursor, { kind: "joined", first: joined, joins, alias: NO_ALIAS });
      joins = [];
    } else if (
      last &&
      joins.length > 1 &&
      cursor.key() === "ON" &&
      joins.at(-2)?.on.length === 0 &&
      joins.at(-2)?.type !== "CROSS" &&
      seesCondition(cursor)
    ) {
      // In `a JOIN b JOIN c ON x ON y`, the second condition is b's.
      joins.pop();
      if (++depth > MAX_DEPTH) throw new SqlError(`it is nested deeper than the limit of ${MAX_DEPTH}`, line);
      const outer = joins.at(-1) as Join;
      outer.right = { kind: "joined", first: outer.right, joins: [last], alias: NO_ALIAS };
      readJoinCondition(cursor, outer);
    } else {
      const join = takeJoin(cursor);
      skipTableOptions(cursor);
      if (!join) return last ? { kind: "joined", first: joined, joins, alias: NO_ALIAS } : joined;
      joins.push(join);
    }
  }
}

/** ON also begins an upsert. */
function seesCondition(cursor: Cursor): boolean {
  return cursor.key() === "ON" && cursor.key(1) !== "CONFLICT" && !cursor.sees("ON", "DUPLICATE", "KEY");
}

function takeJoin(cursor: Cursor): Join | undefined {
  const { line } = cursor;
  const column = cursor.peek()?.column;
  const modifiers: string[] = [];
  while (JOIN_MODIFIERS.has(cursor.key(modifiers.length))) modifiers.push(cursor.key(modifiers.length));
  const keyword = cursor.key(modifiers.length);
  if (keyword !== "JOIN" && keyword !== "APPLY" && keyword !== "STRAIGHT_JOIN") return undefined;
  cursor.take(...modifiers, keyword);
  const side =
    modifiers.find((word) => /^(?:LEFT|RIGHT|FULL|CROSS)$/.test(word)) ?? (modifiers[0] === "OUTER" ? "LEFT" : "INNER");
  const filtering = modifiers.find((word) => word === "SEMI" || word === "ANTI");
  const join = joinOf(filtering ? (side === "RIGHT" ? `RIGHT ${filtering}` : filtering) : side, readSource(cursor), line);
  if (keyword === "APPLY") join.right = lateral(join.right);
  while (cursor.take("LATERAL", "VIEW")) {
    join.right = { kind: "joined", first: join.right, joins: [joinOf("CROSS", readLateralView(cursor), line)], alias: NO_ALIAS };
  }
  if (modifiers.includes("NATURAL")) Object.assign(join, { using: "natural", column });
  else if (keyword !== "APPLY") readJoinCondition(cursor, join);
  return join;
}

export function readJoinCondition(cursor: Cursor, join: Join): void {
  if (cursor.take("MATCH_CONDITION")) join.on.push(cursor.inside(readClause));
  if (seesCondition(cursor) && cursor.take("ON")) join.on.push(readClause(cursor));
  else if (cursor.key(1) === "(" && cursor.take("USING")) {
    join.using = readColumnList(cursor);
    if (cursor.speaks("postgres") && cursor.take("AS")) join.usingAlias = cursor.name();
  } else if (cursor.speaks("clickhouse") && cursor.take("USING")) join.using = cursor.list((inner) => inner.name());
}

function readLateralView(cursor: Cursor): From {
  cursor.take("OUTER");
  const source = readFunction(cursor);
  const name = cursor.key() === "AS" ? undefined : takeAliasName(cursor);
  const hasColumns = cursor.take("AS") || (isName(cursor.peek()) && !startsClause(cursor));
  source.alias = { name, columns: hasColumns ? cursor.list((inner) => inner.name()) : [] };
  return source;
}

/** The names that `JSON_TABLE(... COLUMNS (...))` declares, with those of nested paths. */
function declaredColumns(cursor: Cursor): Name[] {
  cursor.skipTo(words("COLUMNS"));
  if (!cursor.take("COLUMNS")) return [];
  const readOne = (inner: Cursor): Name[] => {
    const names = inner.key() === "NESTED" ? declaredColumns(inner) : [inner.name()];
    inner.skipTo(words(","));
    return names;
  };
  return (cursor.key() === "(" ? cursor.bracketed(readOne) : cursor.list(readOne)).flat();
}

/** In DuckDB's `read_csv('f', header = true)`, `header` is an option and no column. */
function withNamedOptions(group: Token): Token {
  const isOption = (index: number): boolean => index === 1 || group.children[index - 2]?.key === ",";
  const children = group.children.map((token, index) => (token.key === "=" && isOption(index) ? { ...token, key: "=>" } : token));
  return { ...group, children };
}

function readFunction(cursor: Cursor): TableFunction {
  const { start, line, at } = cursor;
  cursor.dottedName();
  const { children } = cursor.next();
  const tokens = cursor.tokens.slice(at, cursor.at);
  const value = readExpression(new Cursor(cursor.speaks("duckdb") ? tokens.map(withNamedOptions) : tokens, cursor.reading, line));
  if (value.kind !== "call") return cursor.fail("a table function");
  const columns = /^(?:JSON_TABLE|XMLTABLE)$/.test(value.name) ? declaredColumns(new Cursor(children, cursor.reading, line)) : [];
  return { kind: "function", call: { value, text: cursor.textFrom(start), start }, alias: { columns }, line };
}

/** PostgreSQL's `ROWS FROM (f(a), g(b))` sets its functions side by side, as UNNEST does its arrays. */
function readRowsFrom(cursor: Cursor): TableFunction {
  const { start, line } = cursor;
  const functions = cursor.bracketed(readFunction);
  const [only] = functions;
  if (only && functions.length === 1) return only;
  const values = functions.map((source) => source.call.value);
  if (!values.every(({ name }) => /^(?:UNNEST|GENERATE_S\w+|REGEXP_\w+|JSONB?_\w+)$/.test(name)))
    cursor.fail("built-in functions");
  return {
    kind: "function",
    call: { value: call("UNNEST", values), text: cursor.textFrom(start), start },
    alias: NO_ALIAS,
    line,
  };
}

function takeOffset(cursor: Cursor): Name | undefined {
  return cursor.take("WITH", "OFFSET") ? (takeAliasName(cursor) ?? { text: "offset", quoted: false }) : undefined;
}

function readFunctionSource(cursor: Cursor, source: TableFunction): From {
  if (cursor.take("WITH", "ORDINALITY")) source.position = { text: "ordinality", quoted: false };
  const declared = cursor.key(1) === "(" && cursor.take("WITH") ? readColumnList(cursor) : source.alias.columns;
  const { name, columns } = readAlias(cursor);
  source.alias = { name, columns: columns.length > 0 ? columns : declared };
  source.position ??= takeOffset(cursor);
  return source;
}

function seesFunction(cursor: Cursor): boolean {
  let ahead = 1;
  while (cursor.key(ahead) === "." && isName(cursor.peek(ahead + 1))) ahead += 2;
  if (!isName(cursor.peek()) || cursor.key(ahead) !== "(" || cursor.key() === "IDENTIFIER") return false;
  cursor.at += ahead;
  const isHint = seesTableHint(cursor);
  cursor.at -= ahead;
  return !isHint;
}

function lateral(source: From): From {
  return source.kind === "derived" && !source.sight ? { ...source, sight: "lateral" } : source;
}

export function readSource(cursor: Cursor): From {
  const mayHavePrefix = cursor.key(1) === "(" || (isName(cursor.peek(1)) && !startsClauseAfter(cursor));
  const isLateral = mayHavePrefix && cursor.take("LATERAL");
  if (mayHavePrefix) cursor.take(cursor.speaks("databricks", "spark") ? "STREAM" : "ONLY");
  const source = readPlainSource(cursor);
  return readTransforms(cursor, isLateral ? lateral(source) : source);
}

function startsClauseAfter(cursor: Cursor): boolean {
  cursor.at++;
  const starts = startsClause(cursor);
  cursor.at--;
  return starts;
}

/** Redshift's `UNPIVOT t.object AS value AT key`. */
function readObjectEntries(cursor: Cursor): From {
  const { line } = cursor;
  const object = readClause(cursor);
  cursor.expect("AS");
  const value = cursor.name();
  const columns = cursor.take("AT") ? [cursor.name(), value] : [value];
  return { kind: "function", call: { ...object, value: call("JSON_TO_RECORDSET", [object.value]) }, alias: { columns }, line };
}

/** A stage or a URL can be told from all others. What a path means depends on where the SQL runs. */
function fileNamed(spelled: string, line: number): TableName {
  const text = spelled.replace(/^'(.*)'$/, "$1");
  if (/^(?:@|\w+:\/\/)/.test(text) && !isTemplateText(text))
    return { parts: [{ text, quoted: true }], isFile: true, isWhole: true, line };
  return { ...unknownTable(spelled, "is a file, whose columns are not known", line), isFile: true };
}

/** The brackets of Oracle's `TABLE(t.list)`. An element is COLUMN_VALUE, unless it has fields. */
function readCollection(cursor: Cursor): From {
  const { line } = cursor;
  const list = cursor.inside(readClause);
  return { kind: "function", call: { ...list, value: call("TABLE", [list.value]) }, alias: readAlias(cursor), line };
}

function readPlainSource(cursor: Cursor): From {
  const { line, start } = cursor;
  if (cursor.speaks("redshift") && cursor.key(2) === "." && cursor.take("UNPIVOT")) return readObjectEntries(cursor);
  if (cursor.speaks("duckdb") && /^(?:DESCRIBE|SUMMARIZE|SHOW)$/.test(cursor.key())) cursor.fail("a table");
  // DuckDB's `alias: table`.
  if (cursor.speaks("duckdb") && cursor.key(1) === ":" && isName(cursor.peek())) {
    const name = cursor.name();
    cursor.at++;
    const source = cursor.deeper(() => readPlainSource(cursor));
    return { ...source, alias: { ...source.alias, name } };
  }
  if (cursor.seesQuery()) return { kind: "derived", query: cursor.inside(readQuery), alias: readAlias(cursor) };
  const changed = takeChangeAsQuery(cursor);
  if (changed) return { kind: "derived", query: changed, alias: readAlias(cursor) };
  if (cursor.key() === "(") return { kind: "joined", first: cursor.inside(readFrom), joins: [], alias: readAlias(cursor) };
  if (cursor.peek(1) && cursor.key(1) !== "." && cursor.take("VALUES"))
    return { kind: "derived", query: readValues(cursor), alias: readAlias(cursor) };
  if (cursor.key(1) === "(" && cursor.take("TABLE")) {
    const inner = new Cursor(cursor.peek()?.children ?? [], cursor.reading, line);
    if (cursor.seesQuery()) return readPlainSource(cursor);
    const variable = cursor.reading.procedural && inner.tokens.length === 1 && isName(inner.peek()) ? inner.peek() : undefined;
    if (variable && cursor.next())
      return {
        kind: "derived",
        query: fieldsOfVariable(variable.text.toLowerCase(), line),
        alias: readAlias(cursor),
        list: variable.text.toLowerCase(),
      };
    if (cursor.speaks("oracle") && inner.key(1) === "." && !seesFunction(inner)) return readCollection(cursor);
    if (!seesFunction(inner)) return { kind: "table", name: nameInString(cursor), alias: readAlias(cursor) };
    cursor.at++;
    const named = takeNamedSource(inner, cursor);
    if (named) return named;
    cursor.at--;
    const source = cursor.inside((within) => {
      const found = readFunction(within);
      within.take("OVER", "(");
      return found;
    });
    return readFunctionSource(cursor, source);
  }
  if (cursor.take("ROWS", "FROM")) return readFunctionSource(cursor, readRowsFrom(cursor));
  if (seesFunction(cursor)) return takeNamedSource(cursor) ?? readFunctionSource(cursor, readFunction(cursor));
  const isStage = cursor.key() === "@" && cursor.speaks("snowflake", "generic");
  if (isStage || (cursor.peek()?.kind === "string" && !cursor.speaks("sqlite", "mysql"))) {
    takeLocation(cursor);
    const name = fileNamed(cursor.textFrom(start), line);
    cursor.take("(");
    return { kind: "table", name, alias: readAlias(cursor) };
  }
  const name = readTableName(cursor);
  cursor.reading.names.push(...name.parts.slice(-1));
  const choices = skipTableOptions(cursor);
  const alias = readAlias(cursor);
  const isPosition = cursor.speaks("redshift") && cursor.key() === "AT" && isName(cursor.peek(1)) && cursor.take("AT");
  return { kind: "table", name, alias, choices, position: isPosition ? cursor.name() : takeOffset(cursor) };
}

export function readTransforms(cursor: Cursor, of: From): From {
  let source = of;
  for (let count = 0; ; count++) {
    const choices = skipTableOptions(cursor);
    if (choices.length > 0) source.choices = [...(source.choices ?? []), ...choices];
    if (count > 32) cursor.fail("the end of the table");
    if (cursor.take("PIVOT")) source = readPivot(cursor, source);
    else if (cursor.take("UNPIVOT")) source = readUnpivot(cursor, source);
    else if (cursor.take("MATCH_RECOGNIZE")) source = readRowPattern(cursor, source);
    else return source;
  }
}
