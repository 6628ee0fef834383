// Reads INSERT, UPDATE, DELETE and MERGE.
import { words } from "../text.js";
import { type Cursor, isName } from "./cursor.js";
import { readExecutedRows } from "./execution.js";
import { readClause, readIndexes } from "./expression.js";
import { joinOf, readFrom, readJoinCondition, readJoins, readSource } from "./from.js";
import { readAlias, readColumnList, readTableName, takeAliasName, unknownTable } from "./names.js";
import { readQuery, readValues } from "./query.js";
import { queryOf, readSelectItem, readStar, selectOf, starOf } from "./select.js";
import { skipTableOptions } from "./table-options.js";
import type { Assignment, Change, From, Insert, Join, Merge, MergeAction, Query, TableName, Update } from "./tree.js";
import { readPlace } from "./variables.js";
import { readOrder } from "./windows.js";

const MODIFIERS = words("LOW_PRIORITY HIGH_PRIORITY DELAYED QUICK IGNORE ONLY");

export function readChange(cursor: Cursor): Change {
  if (cursor.key() === "MERGE") return readMerge(cursor);
  if (cursor.key() === "UPDATE" || cursor.key() === "UPD") return readUpdate(cursor);
  return cursor.key() === "DELETE" || cursor.key() === "DEL" ? readDelete(cursor) : readInsert(cursor);
}

/** Says whether there is a TOP among them. */
function skipModifiers(cursor: Cursor): boolean {
  while (MODIFIERS.has(cursor.key()) && isName(cursor.peek(1))) cursor.at++;
  if (cursor.take("OR")) cursor.next();
  if (!cursor.speaks("tsql", "generic") || !cursor.take("TOP", "(")) return false;
  cursor.take("PERCENT");
  return true;
}

function readTarget(cursor: Cursor): TableName {
  const target = readTableName(cursor);
  cursor.reading.target = target;
  return target;
}

function readSubject(cursor: Cursor): From & { name: TableName } {
  // PostgreSQL has no such syntax, but this is what it makes of a write to a view, and how the importer spells that.
  if (cursor.speaks("oracle", "postgres") && cursor.seesQuery()) {
    const name = unknownTable("a subquery", "is written to", cursor.line);
    return { kind: "derived", query: cursor.inside(readQuery), alias: readAlias(cursor), name };
  }
  const name = readTarget(cursor);
  skipTableOptions(cursor);
  if (cursor.take("ON", "CLUSTER")) cursor.next();
  const saysAll = cursor.speaks("teradata") && cursor.take("ALL");
  const alias = { name: saysAll ? undefined : takeAliasName(cursor), columns: [] };
  skipTableOptions(cursor);
  return { kind: "table", name, alias };
}

export function readAssignment(cursor: Cursor): Assignment {
  if (cursor.speaks("oracle") && cursor.take("ROW", "=")) {
    const { value, ...clause } = readClause(cursor);
    return { targets: [], value: { ...clause, value: starOf(value, cursor.line).value } };
  }
  const targets = cursor.key() === "(" ? cursor.bracketed((inner) => inner.dottedName()) : [cursor.dottedName()];
  const [target] = targets;
  const { start, line } = cursor;
  // `a += b` and `a[1] = b` keep part of the old value.
  const indexes = cursor.key() === "[" ? cursor.inside(readIndexes, "[") : undefined;
  const keepsOld = indexes !== undefined || cursor.takeAny("+", "-", "*", "/") !== undefined;
  const operator = cursor.key(-1);
  if (!cursor.takeAny("=", ":=")) cursor.fail("=");
  const value = readClause(cursor);
  if (!keepsOld || !target) return { targets, value };
  const old = { kind: "column" as const, parts: target, start: -1, end: -1, line };
  const args = [old, value.value, ...(indexes ?? [])].map((operand) => ({ value: operand, role: "VALUE" as const }));
  return { targets, value: { value: { kind: "call", name: operator, detail: "", args }, text: cursor.textFrom(start), start } };
}

type Returned = Pick<Change, "returning" | "into">;

/** RETURNING, or SQL Server's OUTPUT, with where its rows go. */
function readReturning(cursor: Cursor): Returned {
  const saysReturn = cursor.take("THEN", "RETURN") || (cursor.speaks("oracle") && cursor.take("RETURN"));
  const keyword = saysReturn ? "RETURNING" : cursor.takeAny("RETURNING", "OUTPUT");
  if (!keyword) return {};
  const returning = cursor.list(readSelectItem);
  cursor.take("BULK", "COLLECT");
  if (!cursor.take("INTO")) return { returning };
  cursor.take("STRICT");
  if (keyword !== "OUTPUT") return { returning, into: cursor.list(readPlace) };
  const table = readTableName(cursor);
  return { returning, into: { table, columns: cursor.key() === "(" && !cursor.seesQuery() ? readColumnList(cursor) : [] } };
}

export function insertOf(target: TableName, operation: Insert["operation"], query: Query): Insert {
  return { kind: "insert", target, operation, columns: [], partition: [], query };
}

/** An INSERT up to its query. */
export function readInsertHead(cursor: Cursor): Insert {
  const { line } = cursor;
  cursor.next();
  skipModifiers(cursor);
  cursor.take("WITH", "SCHEMA", "EVOLUTION");
  const overwrites = cursor.take("OVERWRITE");
  cursor.take("ONCE", "INTO") || cursor.take("INTO");
  if (isName(cursor.peek(1)) && !/^(?:BY|SELECT|VALUES)$/.test(cursor.key(1))) cursor.take("ONCE");
  if (cursor.key(1) !== "(" && cursor.key(1) !== "." && cursor.key(1) !== "SELECT") cursor.take("TABLE");
  const insert = insertOf(readTarget(cursor), overwrites ? "OVERWRITE" : "INSERT", queryOf(selectOf(undefined, line, [])));
  for (;;) {
    // Teradata needs no VALUES before a row.
    if (cursor.key() === "(" && !cursor.peek(1) && cursor.speaks("teradata")) return insert;
    if (cursor.key() === "(" && !cursor.seesQuery()) insert.columns = readColumnList(cursor);
    else if (cursor.take("PARTITION")) {
      insert.partitioned = true;
      const partition = cursor.bracketed((inner) => ({
        name: inner.name(),
        value: inner.take("=") ? readClause(inner) : undefined,
      }));
      // In MySQL and Oracle these are the names of partitions, not of columns.
      if (!cursor.speaks("mysql", "oracle")) insert.partition = partition;
    } else if (cursor.take("BY", "NAME")) insert.byName = true;
    else if (cursor.take("REPLACE", "WHERE") || cursor.take("REPLACE", "USING") || cursor.take("REPLACE", "ON")) {
      const replaced = cursor.key(-1) === "USING" ? cursor.bracketed(readClause) : [readClause(cursor)];
      Object.assign(insert, { operation: "OVERWRITE", partitioned: true, replaced });
    } else if (cursor.key(1) !== "(" && cursor.key(1) !== "SELECT" && cursor.take("AS")) insert.alias = cursor.name();
    else if (cursor.take("OVERRIDING", "USER", "VALUE")) insert.discardsIdentities = true;
    else if (cursor.key() === "OUTPUT") Object.assign(insert, readReturning(cursor));
    else if (cursor.key() === "SETTINGS") cursor.skipTo(words("SELECT WITH VALUES FORMAT"));
    else if (
      cursor.speaks("oracle") &&
      isName(cursor.peek()) &&
      cursor.key(1) === "(" &&
      !/^(?:VALUES|SELECT|WITH)$/.test(cursor.key())
    )
      cursor.at++;
    else if (
      (cursor.speaks("clickhouse") || !cursor.take("WITH", "(")) &&
      !cursor.take("IF", "NOT", "EXISTS") &&
      !cursor.take("BY", "POSITION") &&
      !cursor.take("OVERRIDING", "SYSTEM", "VALUE") &&
      !cursor.take("AS")
    )
      return insert;
  }
}

function readInsert(cursor: Cursor): Insert {
  const insert = readInsertHead(cursor);
  if (cursor.take("SET")) {
    const set = cursor.list(readAssignment);
    insert.columns = set.flatMap(({ targets }) => targets.flatMap((parts) => parts.slice(-1)));
    insert.query = queryOf({ kind: "values", rows: [set.map(({ value }) => value)] });
  } else if (cursor.takeAny("EXEC", "EXECUTE")) insert.query = readExecutedRows(cursor);
  else if (cursor.key() === "(" && !cursor.seesQuery() && cursor.speaks("teradata")) insert.query = readValues(cursor);
  else if (!cursor.take("DEFAULT", "VALUES")) insert.query = readQuery(cursor);
  const rowAlias = cursor.key() === "AS" ? readAlias(cursor) : undefined;
  if (cursor.take("ON", "DUPLICATE", "KEY", "UPDATE")) insert.upsert = { keys: [], set: cursor.list(readAssignment), rowAlias };
  else if (cursor.take("ON", "CONFLICT")) {
    const keys = cursor.key() === "(" ? cursor.bracketed(readClause) : [];
    if (cursor.take("WHERE")) keys.push(readClause(cursor));
    if (cursor.take("ON", "CONSTRAINT")) cursor.name();
    cursor.expect("DO");
    const set = cursor.take("UPDATE", "SET") ? cursor.list(readAssignment) : [];
    cursor.take("NOTHING");
    insert.upsert = { keys, set, where: cursor.take("WHERE") ? readClause(cursor) : undefined };
  }
  return { ...insert, ...readReturning(cursor) };
}

function readRowChoice(cursor: Cursor, update: Update): Update {
  if (cursor.take("WHERE", "CURRENT", "OF")) {
    cursor.name();
    update.isLimited = true;
  } else if (cursor.take("WHERE")) update.where = readClause(cursor);
  Object.assign(update, readReturning(cursor));
  if (cursor.take("ORDER", "BY")) update.order = readOrder(cursor).keys;
  if (cursor.take("LIMIT")) {
    cursor.next();
    update.isLimited = true;
  }
  if (cursor.take("SETTINGS") || cursor.take("LOG", "ERRORS")) cursor.skipRest();
  cursor.take("ALL");
  cursor.take("OPTION", "(");
  if (cursor.speaks("teradata") && !cursor.reading.procedural) update.from ??= impliedTables(update);
  return update;
}

/** In Teradata `SET kg = feed.kg` joins `feed`, which no FROM need list. */
function impliedTables({ target, subject, set, where }: Update): From | undefined {
  const own = [subject.alias.name, target.parts.at(-1)].map((name) => name?.text.toLowerCase());
  const tables = new Map<string, From>();
  const values = [...set.map(({ value }) => value), ...(where ? [where] : [])].map(({ value }) => value);
  for (const value of values) {
    if (value.kind === "call") for (const arg of value.args) values.push(arg.value);
    if (value.kind !== "column") continue;
    const key = value.parts.at(-2)?.text.toLowerCase();
    const name = { parts: value.parts.slice(0, -1), line: value.line };
    if (key && !own.includes(key) && !tables.has(key)) tables.set(key, { kind: "table", name, alias: { columns: [] } });
  }
  const [first, ...rest] = tables.values();
  const joins = rest.map((right) => joinOf("CROSS", right, target.line));
  return first && subject.kind === "table" ? { kind: "joined", first, joins, alias: { columns: [] } } : undefined;
}

function readUpdate(cursor: Cursor): Update {
  cursor.next();
  const isLimited = skipModifiers(cursor);
  const first = readSubject(cursor);
  const subject = readJoins(cursor, first, true);
  let from = cursor.take("FROM") ? readFrom(cursor) : undefined;
  cursor.expect("SET");
  const set = cursor.list(readAssignment);
  const returned = readReturning(cursor);
  if (cursor.take("FROM")) from = readFrom(cursor);
  return readRowChoice(cursor, { kind: "update", target: first.name, subject, from, set, order: [], isLimited, ...returned });
}

function readDelete(cursor: Cursor): Update {
  cursor.next();
  const isLimited = skipModifiers(cursor);
  cursor.take("FROM");
  skipModifiers(cursor);
  const subject = readSubject(cursor);
  while (cursor.take(",")) {
    readTableName(cursor);
    cursor.reading.untraced.push({ why: "a DELETE from several tables is traced only for the first" });
  }
  const returned = readReturning(cursor);
  const from = cursor.takeAny("FROM", "USING") ? readFrom(cursor) : undefined;
  return readRowChoice(cursor, {
    kind: "update",
    target: subject.name,
    subject,
    from,
    set: [],
    order: [],
    isLimited,
    ...returned,
  });
}

function readMerge(cursor: Cursor): Merge {
  cursor.expect("MERGE");
  skipModifiers(cursor);
  const evolves = cursor.take("WITH", "SCHEMA", "EVOLUTION");
  cursor.take("INTO");
  const subject = readSubject(cursor);
  cursor.expect("USING");
  const join: Join = { type: "MERGE", line: cursor.line, right: readJoins(cursor, readSource(cursor), false), on: [], using: [] };
  if (join.right.kind === "derived") join.right.sight ??= "apart";
  readJoinCondition(cursor, join);
  const actions: MergeAction[] = [];
  // Redshift's short form updates and inserts whole rows.
  if (cursor.take("REMOVE", "DUPLICATES"))
    actions.push({
      sees: "source",
      text: "REMOVE DUPLICATES",
      conditions: [],
      action: { kind: "star", except: [], byPosition: true },
    });
  else
    do actions.push(readMergeAction(cursor));
    while (cursor.key() === "WHEN");
  const returned = readReturning(cursor);
  cursor.take("OPTION", "(");
  return { kind: "merge", target: subject.name, subject, join, actions, evolves, ...returned };
}

function readMergeAction(cursor: Cursor): MergeAction {
  cursor.expect("WHEN");
  const unmatched = cursor.take("NOT");
  cursor.expect("MATCHED");
  const bySource = cursor.take("BY", "SOURCE");
  cursor.take("BY", "TARGET");
  const conditions = cursor.take("AND") ? [readClause(cursor)] : [];
  cursor.expect("THEN");
  const text = `WHEN ${unmatched ? "NOT " : ""}MATCHED${bySource ? " BY SOURCE" : ""} THEN ${cursor.key()}`;
  const action = readMergeEffect(cursor);
  while (cursor.take("WHERE") || cursor.take("DELETE", "WHERE")) conditions.push(readClause(cursor));
  return { sees: !unmatched ? "both" : bySource ? "target" : "source", text, conditions, action };
}

function readMergeEffect(cursor: Cursor): MergeAction["action"] {
  if (cursor.take("DELETE") || cursor.take("DO", "NOTHING") || cursor.take("INSERT", "DEFAULT", "VALUES"))
    return { kind: "none" };
  const word = cursor.takeAny("UPDATE", "UPD", "INSERT", "INS") ?? cursor.fail("UPDATE, INSERT or DELETE");
  const verb = word.startsWith("UPD") ? "UPDATE" : "INSERT";
  cursor.take("SET");
  if (cursor.take("*")) return { kind: "star", except: readStar(cursor).except.flat(), byPosition: false };
  if (cursor.take("ALL", "BY", "NAME") || cursor.take("BY", "NAME")) return { kind: "star", except: [], byPosition: false };
  if (cursor.done || cursor.key() === "WHEN" || (verb === "INSERT" && cursor.take("ROW")))
    return { kind: "star", except: [], byPosition: true };
  if (verb === "UPDATE") return { kind: "set", set: cursor.list(readAssignment) };
  if (cursor.key() === "(" && cursor.key(1) !== "VALUES" && cursor.speaks("teradata"))
    return { kind: "values", columns: [], values: cursor.bracketed(readClause) };
  const columns = cursor.key() === "(" ? readColumnList(cursor) : [];
  cursor.take("OVERRIDING", "SYSTEM", "VALUE");
  const discardsIdentities = cursor.take("OVERRIDING", "USER", "VALUE");
  cursor.expect("VALUES");
  if (cursor.key() !== "(") {
    const record = readClause(cursor);
    return {
      kind: "values",
      columns,
      discardsIdentities,
      values: [{ ...record, value: starOf(record.value, cursor.line).value }],
    };
  }
  return { kind: "values", columns, discardsIdentities, values: cursor.bracketed(readClause) };
}
