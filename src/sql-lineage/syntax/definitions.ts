// Reads statements that make, rename or drop tables. Each vendor has its own options, and most of them move no data.
import { words } from "../text.js";
import type { Action, ColumnDefinition } from "./actions.js";
import { insertOf } from "./changes.js";
import { readDefinitions } from "./column-definitions.js";
import { Cursor, isName, nameOf } from "./cursor.js";
import { readFlow, readRefresh } from "./flows.js";
import { readTableName, STATEMENT_STARTS } from "./names.js";
import { skipStatement, skipUpkeep } from "./passing.js";
import { readQuery } from "./query.js";
import { queryOf, selectOf } from "./select.js";
import type { Insert, Name, Query, TableName } from "./tree.js";

const QUERY_STARTS = words("SELECT WITH VALUES FROM TABLE PIVOT UNPIVOT SEL LOCK LOCKING");
const AFTER_QUERY = words("WITH DISTRIBUTED ON PRIMARY UNIQUE NO");

export function allOf(name: TableName, columns: Name[] = []): Query {
  const { line } = name;
  const items = columns.map((column) => {
    const value = { kind: "column" as const, parts: [column], start: 0, end: column.text.length, line };
    return { value, text: column.text, start: 0, aliases: [] };
  });
  return queryOf(selectOf({ kind: "table", name, alias: { columns: [] } }, line, items.length > 0 ? items : undefined));
}

/** Whole rows that go from one table to another, as when a partition is moved. */
export function movedRows(from: TableName, to: TableName, operation: "INSERT" | "OVERWRITE"): Insert {
  return { ...insertOf(to, operation, allOf(from)), byName: true, partitioned: true };
}

function seesQuery(cursor: Cursor, ahead: number): boolean {
  return cursor.seesQuery(ahead) || QUERY_STARTS.has(cursor.key(ahead));
}

function seesDefiningQuery(cursor: Cursor): boolean {
  if (cursor.key() === "AS") return seesQuery(cursor, 1);
  if (cursor.speaks("tsql")) return false;
  return (
    cursor.key() === "SELECT" ||
    cursor.seesQuery() ||
    (cursor.key() === "WITH" && cursor.key(2) === "AS" && cursor.speaks("mysql"))
  );
}

/** A recursive view is a recursive CTE of its own name. */
function recursiveView({ parts, line }: TableName, columns: Name[], body: Query): Query {
  const name = parts.at(-1) as Name;
  return { ...allOf({ parts: [name], line }), with: { recursive: true, tables: [{ name, columns, body, added: [] }] } };
}

/** Passes the options after a query or a table, and says whether they leave the rows out. */
function takeNoData(cursor: Cursor): boolean {
  const from = cursor.at;
  skipStatement(cursor);
  return cursor.spellingFrom(from).includes("WITH NO DATA");
}

/** The table that a new one is made from, and whether its rows come too. */
function takeModel(cursor: Cursor): { source: TableName; empty: boolean; added?: ColumnDefinition[] } | undefined {
  if (cursor.key() === "(" && cursor.peek()?.children[0]?.key === "LIKE") {
    const source = readTableName(new Cursor(cursor.peek()?.children.slice(1) ?? [], cursor.reading, cursor.line));
    return { source, empty: true, added: readDefinitions(cursor) };
  }
  if (cursor.take("LIKE") || cursor.take("PARTITION", "OF")) return { source: readTableName(cursor), empty: true };
  const copies = cursor.speaks("bigquery", "generic") && cursor.key(1) !== "GRANTS" && cursor.take("COPY");
  if (copies || cursor.take("AS", "CLONE", "OF") || cursor.take("CLONE", "AS") || cursor.take("CLONE"))
    return { source: readTableName(cursor), empty: false };
  if (!cursor.speaks("teradata", "clickhouse") || !cursor.take("AS")) return undefined;
  const source = cursor.key(1) === "(" ? cursor.fail("a query or a table") : readTableName(cursor);
  return { source, empty: cursor.speaks("clickhouse") };
}

/** The table whose rows a ClickHouse table shows or buffers, as in `ENGINE = Distributed(cluster, db, t)`. */
function tableBehindEngine(cursor: Cursor): TableName | undefined {
  const at = cursor.tokens.findIndex(({ key }, index) => key === "ENGINE" && cursor.tokens[index + 1]?.key === "=");
  const [engine, group] = cursor.tokens.slice(at + 2, at + 4);
  if (at < 0 || !engine || !group) return undefined;
  if (/^(?:MERGE|MYSQL|POSTGRESQL|JDBC|ODBC|MONGODB|DICTIONARY|BUFFER)$/.test(engine.key) && group.key === "(")
    cursor.reading.untraced.push({ why: `what the engine ${engine.text} reads is not traced`, target: cursor.reading.target });
  if (engine.key !== "DISTRIBUTED") return undefined;
  const args = new Cursor(group.children, cursor.reading, group.line).list((inner) => inner.item().tokens).slice(1, 3);
  const parts = args.flatMap(([only, other]) => (only && !other ? nameOf(only) : []));
  return parts.length > 0 ? { parts, line: group.line } : undefined;
}

/** Partitions that have types are further columns. Spark also moves the others to the end, in a table of plain files. */
function withPartitions(cursor: Cursor, columns: ColumnDefinition[]): ColumnDefinition[] {
  if (cursor.peek()?.children[1]?.kind === "word") return columns.concat(readDefinitions(cursor));
  const keys = cursor.next().children.map(({ text }) => text.toLowerCase());
  const format = cursor.tokens.find((_, index) => cursor.tokens[index - 1]?.key === "USING")?.key ?? "";
  const place = ({ name }: ColumnDefinition): number => keys.indexOf(name.text.toLowerCase());
  return /^(?:PARQUET|ORC|AVRO|CSV|JSON|TEXT|HIVE)$/.test(format) ? columns.toSorted((a, b) => place(a) - place(b)) : columns;
}

/** What follows `CREATE ... TABLE` or `CREATE ... VIEW`. */
export function readCreate(cursor: Cursor, operation: "CREATE" | "VIEW", temporary: boolean, modifiers: string[] = []): Action[] {
  const isTable = operation === "CREATE" && !modifiers.includes("MATERIALIZED");
  const mayExist = cursor.take("IF", "NOT", "EXISTS");
  const target = readTableName(cursor);
  Object.assign(cursor.reading, { target, temporary });
  const behind = cursor.speaks("clickhouse") ? tableBehindEngine(cursor) : undefined;
  let filled: TableName | undefined;
  let columns: ColumnDefinition[] = [];
  // A column list comes before any option that has brackets.
  let mayList = true;
  while (!cursor.done && !(cursor.speaks("tsql") && STATEMENT_STARTS.has(cursor.key()))) {
    const names = columns.map(({ name }) => name);
    if (cursor.take("MODIFY", "QUERY") || seesDefiningQuery(cursor)) {
      const isEmpty = cursor.key(-1) === "EMPTY";
      cursor.take("AS");
      const written = readQuery(cursor);
      const query = modifiers.includes("RECURSIVE") ? recursiveView(target, names, written) : written;
      const empty = ((AFTER_QUERY.has(cursor.key()) && takeNoData(cursor)) || isEmpty) && isTable;
      // ClickHouse's `TO t` fills a table by name, and MySQL adds the query's columns to those declared.
      if (filled) return [{ ...insertOf(filled, "INSERT", query), byName: true }];
      return [
        {
          ...insertOf(target, operation, query),
          temporary,
          empty,
          mayExist,
          columns: cursor.speaks("mysql") && isTable ? [] : names,
        },
      ];
    }
    const defined: Action[] = columns.length > 0 ? [{ kind: "define", target, temporary, columns, mayExist }] : [];
    if (cursor.take("REFRESH", "USING")) return [...defined, cursor.inside((inner) => readRefresh(inner, target))];
    if ((!temporary && cursor.take("USING", "JDBC")) || (modifiers.includes("FOREIGN") && cursor.take("SERVER")))
      cursor.reading.untraced.push({ why: "its rows are in another database", target });
    if (cursor.take("FLOW")) return [...defined, readFlow(cursor, target)];
    const model = takeModel(cursor);
    if (model) {
      const empty = (takeNoData(cursor) || model.empty) && !behind;
      const more: Action[] = model.added?.length ? [{ kind: "alter", target, added: model.added }] : [];
      return [{ ...insertOf(target, operation, allOf(behind ?? model.source)), temporary, empty }, ...more];
    }
    if (cursor.key() === "AS" && !/^(?:STORED|WITH)$/.test(cursor.key(-1)) && cursor.key(-2) !== "DEFINED")
      cursor.fail("AS and a query");
    if (cursor.speaks("clickhouse") && !isTable && cursor.take("TO")) filled = readTableName(cursor);
    else if (cursor.take("ON", "CLUSTER")) cursor.next();
    else if (cursor.key() === "(" && mayList && isName(cursor.peek()?.children[0])) columns = readDefinitions(cursor);
    else if (cursor.take("PARTITIONED", "BY") && cursor.key() === "(" && columns.length > 0)
      columns = withPartitions(cursor, columns);
    else if (!cursor.done) {
      // Teradata has options before the columns, and Snowflake has COPY GRANTS.
      mayList = cursor.key() === "GRANTS" || (mayList && cursor.speaks("teradata") && cursor.key() !== "INDEX");
      cursor.at++;
    }
    mayList &&= columns.length === 0;
  }
  if (!isTable && !(temporary && cursor.speaks("spark", "databricks", "generic"))) cursor.fail("AS and a query");
  if (behind)
    return [
      insertOf(
        target,
        operation,
        allOf(
          behind,
          columns.map(({ name }) => name),
        ),
      ),
    ];
  if (modifiers.includes("EXTERNAL")) {
    // Its columns are computed from its files, and not from one another.
    columns = columns.map(({ name }) => ({ name }));
    cursor.reading.names.length = 0;
  }
  return [{ kind: "define", target, temporary, columns, mayExist }, ...borrowings(cursor, target)];
}

/** PostgreSQL's table may take more columns from others, and show its rows in those that it inherits from. */
function borrowings(cursor: Cursor, target: TableName): Action[] {
  if (cursor.speaks("tsql")) return [];
  const list = cursor.tokens.find((_, index) => cursor.tokens[index - 1]?.key === "INHERITS");
  const parents = list ? new Cursor(list.children, cursor.reading, list.line).list(readTableName) : [];
  const hasLike = cursor.tokens.some(({ children }) =>
    children.some(({ key }, index) => key === "LIKE" && children[index - 1]?.key === ","),
  );
  if (parents.length === 0 && !hasLike) return [];
  return [{ kind: "alter", target, added: [] }, ...parents.map((parent) => movedRows(target, parent, "INSERT"))];
}

export function readDropOrTruncate(cursor: Cursor, kind: "drop" | "truncate"): Action[] {
  cursor.takeAny("TEMPORARY", "MATERIALIZED", "DYNAMIC", "EXTERNAL");
  const namesTables = cursor.takeAny("TABLE", "VIEW", "SYNONYM", "STREAM") !== undefined || kind === "truncate";
  cursor.take("IF", "EXISTS");
  const targets = namesTables ? cursor.list(readTableName) : [];
  const isPartial = cursor.key() === "PARTITION";
  skipUpkeep(cursor);
  return isPartial ? [] : targets.map((target) => ({ kind, target }));
}

export function readRename(cursor: Cursor): Action[] {
  cursor.takeAny("TABLE", "VIEW", "OBJECT");
  const actions = cursor.list((): Action => {
    const target = readTableName(cursor);
    if (!cursor.takeAny("TO", "AS")) cursor.fail("TO");
    const to = readTableName(cursor);
    const schema = cursor.speaks("tsql") && to.parts.length === 1 ? target.parts.slice(0, -1) : [];
    return { kind: "rename", target, to: { ...to, parts: [...schema, ...to.parts] } };
  });
  skipStatement(cursor);
  return actions;
}
