// Reads a query's outline: its CTEs, set operations, order and limit.
import { words } from "../text.js";
import { readChange } from "./changes.js";
import { type Cursor, isQuery } from "./cursor.js";
import { readClause, readExpression } from "./expression.js";
import { readFrom } from "./from.js";
import { readColumnList, readTableName } from "./names.js";
import { skipStatement } from "./passing.js";
import { readPipes } from "./pipes.js";
import { readPivotStatement } from "./pivots.js";
import { queryOf, readInto, readSelect, readSelectItem, selectOf, starOf } from "./select.js";
import {
  type Change,
  type Clause,
  type CommonTable,
  constant,
  type Expression,
  type Query,
  type SetOperation,
  type With,
} from "./tree.js";
import { readOrder } from "./windows.js";

const CHANGES = words("INSERT UPDATE DELETE MERGE");
const SET_OPERATORS = words("UNION INTERSECT EXCEPT MINUS");
const AFTER_OPTIONS = words("UNION INTERSECT EXCEPT INTO LIMIT OFFSET END");
const AFTER_SAMPLE = new Set([...AFTER_OPTIONS, "ORDER"]);
const LOCKS = words("UPDATE SHARE NO KEY READ XML JSON BROWSE");

const LOCK_MODES = words("ACCESS READ WRITE EXCLUSIVE SHARE CHECKSUM LOAD");

/** Passes Teradata's `LOCKING ROW FOR ACCESS` before a statement, and says whether there was one. */
export function skipLocks(cursor: Cursor): boolean {
  const from = cursor.at;
  while (cursor.key() === "LOCK" || cursor.key() === "LOCKING") {
    const ahead = [2, 3, 4, 5, 6, 7].find((at) => /^(?:FOR|IN|ROW)$/.test(cursor.key(at - 1)) && LOCK_MODES.has(cursor.key(at)));
    if (!ahead || (cursor.key(ahead - 1) === "IN" && !cursor.speaks("teradata"))) break;
    for (let passed = 0; passed <= ahead; passed++) cursor.next();
    while (cursor.takeAny("COMMITTED", "MODE", "NOWAIT", "OVERRIDE"));
  }
  return cursor.at > from;
}

export function readQuery(cursor: Cursor): Query {
  const { innerAliases } = cursor.reading;
  skipLocks(cursor);
  const common = readWith(cursor);
  const query = readQueryBody(cursor);
  cursor.reading.innerAliases = innerAliases;
  return common ? { ...queryOf(query), with: common } : query;
}

export function readWith(cursor: Cursor): With | undefined {
  if (!cursor.take("WITH")) return undefined;
  const common: Required<With> = { recursive: false, tables: [], expressions: [] };
  do {
    if (cursor.key() === "SELECT") break;
    if (cursor.speaks("tsql") && cursor.take("XMLNAMESPACES", "(")) continue;
    if (cursor.key(1) !== "AS" && cursor.key(1) !== "(" && cursor.take("RECURSIVE")) common.recursive = true;
    const isTable =
      cursor.key(1) === "AS"
        ? cursor.key(2) === "(" || cursor.key(2) === "MATERIALIZED"
        : cursor.key(2) === "AS" && cursor.key(3) === "(";
    if (isTable || !cursor.speaks("clickhouse")) common.tables.push(readCommonTable(cursor));
    else common.expressions.push(readSelectItem(cursor));
  } while (cursor.take(","));
  return common;
}

function readQueryOrChange(cursor: Cursor): Query | Change {
  const common = readWith(cursor);
  if (CHANGES.has(cursor.key())) return { ...readChange(cursor), with: common };
  const query = readQuery(cursor);
  return common ? { ...queryOf(query), with: common } : query;
}

/** SQL Server's `FROM (MERGE ... OUTPUT ...)`, as a query of a CTE that writes. */
export function takeChangeAsQuery(cursor: Cursor): Query | undefined {
  const [first, second] = cursor.peek()?.children ?? [];
  if (cursor.key() !== "(" || !CHANGES.has(first?.key ?? "") || !second || second.key === "(") return undefined;
  const { line, reading } = cursor;
  const { target } = reading;
  const name = { text: "changed rows", quoted: true };
  const table: CommonTable = { name, columns: [], body: cursor.inside(readChange), added: [] };
  reading.target = target;
  const select = selectOf({ kind: "table", name: { parts: [name], line }, alias: { columns: [] } }, line);
  return { ...queryOf(select), with: { recursive: false, tables: [table] } };
}

function readCommonTable(cursor: Cursor): CommonTable {
  const name = cursor.name();
  const columns = cursor.key() === "(" && !cursor.seesQuery() ? readColumnList(cursor) : [];
  cursor.take("USING", "KEY", "(");
  if (!cursor.seesQuery()) cursor.expect("AS");
  if (!cursor.take("NOT", "MATERIALIZED")) cursor.take("MATERIALIZED");
  const body = cursor.inside(readQueryOrChange);
  const added: CommonTable["added"] = [];
  while (cursor.takeAny("SEARCH", "CYCLE")) {
    if (cursor.key(1) === "FIRST") cursor.at += 3;
    const keys = cursor.list(() => {
      const key = cursor.name();
      cursor.skipTo(words(", SET"));
      return key;
    });
    cursor.expect("SET");
    added.push({ name: cursor.name(), keys });
    if (cursor.take("TO")) cursor.at += 3;
    if (cursor.take("USING")) added.push({ name: cursor.name(), keys });
  }
  return { name, columns, body, added };
}

export function takeSetOperator(cursor: Cursor): Omit<SetOperation["rest"][number], "query"> | undefined {
  const { line } = cursor;
  let ahead = 0;
  while (/^(?:FULL|LEFT|INNER|OUTER)$/.test(cursor.key(ahead))) ahead++;
  const key = cursor.key(ahead);
  if (!SET_OPERATORS.has(key)) return undefined;
  const side = cursor.key();
  cursor.at += ahead + 1;
  const all = cursor.takeAny("ALL", "DISTINCT") === "ALL";
  cursor.take("STRICT");
  const corresponds = cursor.take("CORRESPONDING");
  const byName = corresponds || cursor.take("BY", "NAME");
  const isInner = side === "INNER" || (corresponds && ahead === 0);
  const listed = byName && cursor.key(1) === "(" && cursor.takeAny("BY", "ON") ? readColumnList(cursor) : undefined;
  const keeps = listed ?? (side === "LEFT" ? "left" : isInner ? "shared" : undefined);
  return { operator: key === "UNION" || key === "INTERSECT" ? key : "EXCEPT", all, byName, keeps, line };
}

export function readQueryBody(cursor: Cursor): Query {
  const query = readSetOperations(cursor);
  return cursor.key() === "|>" ? readPipes(cursor, query) : query;
}

function readSetOperations(cursor: Cursor): Query {
  const first = readBranch(cursor);
  const rest: SetOperation["rest"] = [];
  for (let last = first; ; ) {
    let operator = takeSetOperator(cursor);
    if (!operator) {
      const tail = queryOf(last.body);
      readTail(cursor, tail);
      operator = takeSetOperator(cursor);
      // An order or limit belongs to the whole, unless another branch follows.
      const owner = operator || rest.length === 0 ? last : queryOf({ kind: "set", first, rest });
      if (tail.order.length > 0) Object.assign(owner, { order: tail.order, directions: tail.directions });
      owner.limit ??= tail.limit;
      if (!operator) return owner;
    }
    last = readBranch(cursor);
    const previous = rest.at(-1);
    // INTERSECT binds tighter than the others, except in SQLite and Oracle.
    if (
      operator.operator === "INTERSECT" &&
      previous &&
      previous.operator !== "INTERSECT" &&
      !cursor.speaks("sqlite", "oracle")
    ) {
      const { body } = previous.query;
      if (body.kind === "set") body.rest.push({ ...operator, query: last });
      else previous.query = queryOf({ kind: "set", first: previous.query, rest: [{ ...operator, query: last }] });
    } else rest.push({ ...operator, query: last });
  }
}

function readBranch(cursor: Cursor): Query {
  const { line } = cursor;
  if (cursor.key() === "(") return queryOf(cursor.inside(readQuery));
  if (cursor.key() === "SELECT" || cursor.key() === "SEL" || cursor.key() === "PERFORM") return readSelect(cursor);
  if (cursor.key() === "WITH") return cursor.deeper(() => queryOf(readQuery(cursor)));
  if (cursor.take("FROM")) return readSelect(cursor, readFrom(cursor));
  if (cursor.takeAny("VALUES", "VALUE")) return readValues(cursor);
  if (cursor.take("TABLE"))
    return queryOf(selectOf({ kind: "table", name: readTableName(cursor), alias: { columns: [] } }, line));
  if (cursor.key() === "PIVOT" || cursor.key() === "UNPIVOT") return queryOf(selectOf(readPivotStatement(cursor), line));
  return cursor.fail("a query");
}

/** A row may have more than one pair of brackets. */
function readRow(cursor: Cursor): Clause[] {
  if (cursor.key() !== "(" || cursor.seesQuery()) {
    const clause = readClause(cursor);
    // Oracle takes a record in place of a row.
    return [cursor.speaks("oracle") ? { ...clause, value: starOf(clause.value, cursor.line).value } : clause];
  }
  const [only, other] = cursor.peek()?.children ?? [];
  return only?.key === "(" && !other && !isQuery(only.children) ? cursor.inside(readRow) : cursor.bracketed(readClause);
}

/** The rows after VALUES. */
export function readValues(cursor: Cursor): Query {
  const rows = cursor.list((): Clause[] => {
    if (cursor.key(1) === "(") cursor.take("ROW");
    return readRow(cursor);
  });
  return queryOf({ kind: "values", rows });
}

function readLimit(cursor: Cursor): Expression[] {
  const values: Expression[] = [];
  if (cursor.next().key === "FETCH") cursor.takeAny("FIRST", "NEXT");
  if (!cursor.take("ALL") && cursor.key() !== "ROW" && cursor.key() !== "ROWS") {
    const isShare = cursor.key(1) === "%" && !cursor.touches(2);
    values.push(...(isShare ? [{ kind: "constant" as const, text: cursor.next().text }] : cursor.list(readExpression)));
  }
  while (cursor.takeAny("%", "PERCENT", "ROW", "ROWS", "ONLY") || cursor.take("WITH", "TIES"));
  if (cursor.take("BY")) values.push(...cursor.list(readExpression));
  return values;
}

export function readTail(cursor: Cursor, query: Query): void {
  for (;;) {
    const { start } = cursor;
    const key = cursor.key();
    if (
      cursor.take("ORDER", "BY") ||
      cursor.take("ORDER", "SIBLINGS", "BY") ||
      (/^(?:SORT|CLUSTER|DISTRIBUTE)$/.test(key) && cursor.take(key, "BY"))
    ) {
      const { keys, directions } = readOrder(cursor);
      query.order = query.order.concat(keys);
      query.directions += directions;
    } else if (
      key === "LIMIT" ||
      key === "OFFSET" ||
      (key === "FETCH" &&
        (cursor.peek(1)?.kind === "number" || /^(?:FIRST|NEXT)$/.test(cursor.key(1))) &&
        cursor.key(2) !== "FROM")
    ) {
      const values = (query.limit?.values ?? []).concat(readLimit(cursor));
      query.limit = { text: `${query.limit?.text ?? ""} ${cursor.textFrom(start)}`.trim(), values };
    } else if (cursor.take("USING", "SAMPLE")) {
      const { at } = cursor;
      cursor.skipTo(AFTER_SAMPLE);
      const values = [...(query.limit?.values ?? []), constant(`SAMPLE ${cursor.spellingFrom(at)}`)];
      query.limit = { text: `${query.limit?.text ?? ""} ${cursor.textFrom(start)}`.trim(), values };
    } else if (
      (key === "FOR" && LOCKS.has(cursor.key(1))) ||
      key === "SETTINGS" ||
      (key === "FORMAT" && cursor.speaks("clickhouse")) ||
      cursor.sees("LOCK", "IN")
    ) {
      cursor.at += 2;
      if (cursor.speaks("tsql")) skipStatement(cursor);
      else cursor.skipTo(AFTER_OPTIONS);
    } else if (cursor.sees("LOG", "ERRORS")) cursor.skipRest();
    else if (key === "INTO" && !cursor.reading.target) readInto(cursor);
    else if (!cursor.take("OPTION", "(")) return;
  }
}
