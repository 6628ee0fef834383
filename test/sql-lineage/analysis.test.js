// The parts of an analysis that the fixture files do not state.
import { describe, expect, test } from "vitest";
import { analyzeSql } from "../../src/index.js";
import { sqlTables } from "../../src/sql-lineage/analyze.js";
import { fixtureCases } from "./fixtures.js";

const outputOf = (sql, options) => analyzeSql(sql, { dialect: "snowflake", ...options }).outputs[0];
const logicOf = (sql, options) => {
  const { columnLogic, rowLogic } = outputOf(sql, options);
  return { columns: columnLogic, rows: rowLogic };
};
const digests = (pieces) => pieces.map(({ digest }) => digest).sort();
const texts = (pieces) => pieces.map(({ text }) => text);

describe("logic", () => {
  test.each([
    ["SELECT price - discount AS net FROM line", "-- tidied\nselect (l.PRICE-l.discount) as net from line l"],
    [
      "WITH a AS (SELECT x + 1 AS y FROM t WHERE z) SELECT y * 2 AS v FROM a",
      "SELECT (q.w) * 2 AS v FROM (SELECT t.x + 1 AS w FROM t WHERE t.z) q",
    ],
    ["SELECT (x + 1) * 2 AS v FROM t", "WITH a AS (SELECT x + 1 AS y FROM t), b AS (SELECT * FROM a) SELECT y * 2 AS v FROM b"],
    ["SELECT a::int AS a FROM t WHERE b != 1", "SELECT CAST(a AS INT) AS a FROM t WHERE b <> 1"],
    ["SELECT a FROM t WHERE d = DATE '2026-01-01'", "SELECT a FROM t WHERE d = DATE '<date>'"],
    ["SELECT lower(a) AS a FROM t GROUP BY 1", "SELECT lower(a) AS a FROM t GROUP BY lower(t.a)"],
    ["SELECT x.a FROM t x JOIN u y ON x.k = y.k", "SELECT p.a FROM t AS p INNER JOIN u AS q ON p.k = q.k"],
    ["SELECT a FROM t", "WITH unused AS (SELECT b FROM u WHERE c) SELECT a FROM t ORDER BY a"],
    ["SELECT a FROM events_20260101", "SELECT a FROM events_20260102"],
    ["SELECT a FROM t", "SELECT a FROM t WITH (NOLOCK)"],
    ["SELECT a FROM t TIMESTAMP AS OF '2026-01-01'", "SELECT a FROM t timestamp  as of '2026-01-02'"],
  ])("is the same in %j and %j", (before, after) => {
    const [one, other] = [logicOf(before), logicOf(after)];
    expect([digests(one.columns), digests(one.rows)]).toEqual([digests(other.columns), digests(other.rows)]);
  });

  const joined = "FROM t JOIN u ON t.k = u.k JOIN t AS again ON again.k = t.p";
  const layered = (inner) => `WITH a AS (SELECT ${inner} AS y FROM t), b AS (SELECT y AS z FROM a) SELECT sum(z) AS v FROM b`;
  const recursive = (step) => `WITH r (a, b) AS (SELECT x, y FROM t UNION ALL SELECT a + b, ${step} FROM r) SELECT a FROM r`;

  test.each([
    ["columns", "SELECT a - b AS v FROM t", "SELECT b - a AS v FROM t"],
    ["columns", "SELECT a - b - c AS v FROM t", "SELECT a - (b - c) AS v FROM t"],
    ["columns", layered("x / 100"), layered("x / 10")],
    ["columns", layered("x || 'a'"), layered("x || 'A'")],
    ["columns", layered("x::number(9, 2)"), layered("x::number(9, 0)")],
    ["columns", layered("x:a"), layered("x:b")],
    ["columns", layered("dateadd(day, 1, x)"), layered("dateadd(week, 1, x)")],
    ["columns", layered("x + INTERVAL 1 DAY"), layered("x + INTERVAL 1 HOUR")],
    ["columns", layered("count(x)"), layered("count(DISTINCT x)")],
    ["columns", layered("rank() OVER (ORDER BY x)"), layered("rank() OVER (ORDER BY x DESC)")],
    ["columns", layered("sum(x) OVER (ORDER BY x ROWS 1 PRECEDING)"), layered("sum(x) OVER (ORDER BY x ROWS 2 PRECEDING)")],
    ["columns", `SELECT t.a ${joined}`, `SELECT u.a ${joined}`],
    ["columns", `SELECT t.a ${joined}`, `SELECT again.a ${joined}`],
    ["columns", "SELECT a FROM t UNION ALL SELECT b * 2 FROM u", "SELECT a FROM t UNION ALL SELECT b * 3 FROM u"],
    ["columns", recursive("b + 1"), recursive("b + 2")],
    ["rows", "SELECT a FROM t WHERE s IN ('paid', 'pending')", "SELECT a FROM t WHERE s IN ('paid')"],
    ["rows", "SELECT a FROM t WHERE s IN (1)", "SELECT a FROM t WHERE s NOT IN (1)"],
    ["rows", "SELECT a FROM t WHERE s LIKE 'x'", "SELECT a FROM t WHERE s NOT LIKE 'x'"],
    ["rows", "SELECT a FROM t WHERE s LIKE 'x'", "SELECT a FROM t WHERE s ILIKE 'x'"],
    ["rows", "SELECT a FROM t WHERE s IS NULL", "SELECT a FROM t WHERE s IS NOT NULL"],
    ["rows", "SELECT a FROM t WHERE s BETWEEN 1 AND 2", "SELECT a FROM t WHERE s NOT BETWEEN 1 AND 2"],
    ["rows", "SELECT a FROM t WHERE b AND c", "SELECT a FROM t WHERE b OR c"],
    ["rows", "SELECT t.a FROM t JOIN u USING (k)", "SELECT t.a FROM t LEFT JOIN u USING (k)"],
    ["rows", "SELECT a FROM t", "SELECT DISTINCT a FROM t"],
    ["rows", "SELECT a FROM (SELECT DISTINCT a, b FROM t)", "SELECT a FROM (SELECT DISTINCT a, c FROM t)"],
    ["rows", "SELECT a FROM t UNION SELECT a FROM u", "SELECT a FROM t UNION ALL SELECT a FROM u"],
    ["rows", "SELECT a FROM t", "SELECT a FROM t TABLESAMPLE SYSTEM (10)"],
    ["rows", "SELECT a FROM t x TABLESAMPLE SYSTEM (10)", "SELECT a FROM t x TABLESAMPLE SYSTEM (20)"],
    ["rows", "SELECT a FROM t", "SELECT a FROM t VERSION AS OF 4"],
    ["rows", "SELECT a FROM t PARTITION (north)", "SELECT a FROM t PARTITION (south)"],
    ["rows", "SELECT a FROM t WHERE b SAMPLE 10", "SELECT a FROM t WHERE b SAMPLE 20"],
    ["rows", "SELECT a FROM t USING SAMPLE 10%", "SELECT a FROM t USING SAMPLE 20%"],
    ["rows", "SELECT a FROM t LIMIT 5", "SELECT a FROM t LIMIT 6"],
    ["rows", "SELECT a FROM t LIMIT 5", "SELECT a FROM t OFFSET 5"],
    ["rows", "SELECT a FROM t ORDER BY a LIMIT 5", "SELECT a FROM t ORDER BY a DESC LIMIT 5"],
    ["rows", "SELECT (SELECT max(b) FROM u WHERE c = 1) AS v FROM t", "SELECT (SELECT max(b) FROM u WHERE c = 2) AS v FROM t"],
    [
      "rows",
      "WITH c AS (SELECT a, b * 2 AS d FROM t) SELECT a FROM c WHERE d > 1",
      "WITH c AS (SELECT a, b * 3 AS d FROM t) SELECT a FROM c WHERE d > 1",
    ],
  ])("of %s differs, visibly, in %j and %j", (part, before, after) => {
    const [one, other] = [logicOf(before), logicOf(after)];
    expect(digests(one[part])).not.toEqual(digests(other[part]));
    expect(texts(one[part])).not.toEqual(texts(other[part]));
    const rest = part === "rows" ? "columns" : "rows";
    expect(digests(one[rest])).toEqual(digests(other[rest]));
  });

  test("is the same with and without schemas", () => {
    const sql = "SELECT s.*, price * rate AS eur, upper(x) FROM (SELECT * FROM sale) s JOIN fx USING (day) WHERE live";
    const schemas = [
      { table: "sale", columns: ["day", "price", "x"] },
      { table: "fx", columns: ["day", "rate", "live"] },
    ];
    const [blind, known] = [logicOf(sql), logicOf(sql, { schemas })];
    expect(known.columns.slice(-2)).toEqual(blind.columns);
    expect(known.rows).toEqual(blind.rows);
    expect(known.columns[1].digest).toBe(logicOf("SELECT price FROM sale").columns[0].digest);
  });

  test("of rows is the same with and without schemas in every fixture", () => {
    const rowsOf = (sql, options) => analyzeSql(sql, options).outputs.map(({ rowLogic }) => digests(rowLogic));
    for (const { sql, dialect, schemas, name } of fixtureCases())
      expect(rowsOf(sql, { dialect, schemas }), name).toEqual(rowsOf(sql, { dialect }));
  });
});

describe("edges", () => {
  test("have the expression of all layers, and none for a copy", () => {
    const sql =
      "WITH n AS (SELECT id AS k, o.gross - coalesce(o.back, 0) AS cents FROM o) SELECT k, sum(cents) / 100 AS v FROM n WHERE k > 0";
    const expressions = analyzeSql(sql).edges.map(({ fromColumn, expression }) => [fromColumn, expression]);
    const composed = "sum(o.gross - coalesce(o.back, 0)) / 100";
    expect(expressions).toEqual([
      ["id", null],
      ["gross", composed],
      ["back", composed],
      ["id", "WHERE id > 0"],
    ]);
  });

  test("are masked, or by star, only if every path is", () => {
    const schemas = [{ table: "t", columns: ["a"] }];
    const edgeOf = (sql) => analyzeSql(sql, { schemas }).edges[0];
    expect(edgeOf("SELECT upper(h) AS v FROM (SELECT sha2(a) AS h FROM t) s").masking).toBe(true);
    expect(edgeOf("SELECT md5(a) || a AS v FROM t").masking).toBe(false);
    expect(edgeOf("SELECT * FROM t UNION ALL SELECT * FROM t").byStar).toBe(true);
    expect(edgeOf("SELECT * FROM t UNION ALL SELECT a FROM t").byStar).toBe(false);
    expect(edgeOf("SELECT * FROM (SELECT a FROM t) s").byStar).toBe(false);
  });
});

test.each([
  ["SELECT max(a) AS v FROM t", { a: true }],
  ["SELECT upper(string_agg(a, ',')) AS v FROM t", { a: true }],
  ["SELECT max_by(a, b) AS v FROM t", { a: true, b: false }],
  ["SELECT sum(a) + min(a) + avg(b) + count(c) AS v FROM t", { a: true, b: false, c: false }],
  ["SELECT max(s) + sum(m) AS v FROM (SELECT sum(a) AS s, max(b) AS m FROM t GROUP BY k) q", { a: false, b: false }],
  ["SELECT x AS v FROM t PIVOT (max(a) FOR k IN ('x' AS x))", { a: true }],
  ["SELECT a AS v FROM t", { a: false }],
])("the edges of %s say which aggregates pick values", (sql, expected) => {
  const direct = analyzeSql(sql, { dialect: "snowflake" }).edges.filter(({ kind }) => kind === "DIRECT");
  expect(Object.fromEntries(direct.map(({ fromColumn, picks }) => [fromColumn, picks]))).toEqual(expected);
});

test.each([
  ["SELECT count(*) AS n, sum(1) AS s, count(a) AS c, max(1) AS m FROM t", { n: ["t"], s: ["t"] }],
  ["SELECT row_number() OVER () AS n FROM t JOIN u USING (k) WHERE k IN (SELECT k FROM w)", { n: ["t", "u"] }],
  ["WITH c AS (SELECT k, count(1) AS n FROM t GROUP BY k) SELECT n + 1 AS m, u.k FROM c JOIN u USING (k)", { m: ["t"] }],
  ["SELECT (SELECT count(*) FROM u) AS n, a FROM t", { n: ["u"] }],
  ["CREATE TEMP TABLE w AS SELECT 1 AS one FROM t; SELECT sum(one) AS n FROM w", { n: ["t"] }],
  ["SELECT count(*) AS n FROM (VALUES (1), (2))", {}],
])("the output of %s says whose rows it counts", (sql, expected) => {
  expect(Object.fromEntries(outputOf(sql).counts.map(({ column, tables }) => [column, tables]))).toEqual(expected);
});

describe("outputs", () => {
  test.each([
    ["SELECT count(*) AS n FROM t", { table: null, complete: true, operations: ["SELECT"], sources: ["t"], starSources: [] }],
    [
      "CREATE VIEW v AS SELECT * EXCLUDE (Pin) FROM t",
      { complete: false, operations: ["VIEW"], starSources: ["t"], openStars: [{ table: "t", except: ["pin"] }] },
    ],
    ["WITH c AS (SELECT * FROM t) SELECT a FROM c", { complete: true, starSources: [], openStars: [] }],
    ["SELECT * FROM known", { complete: true, starSources: ["known"], openStars: [] }],
    ["SELECT * FROM t UNION ALL SELECT * FROM u", { starSources: ["t", "u"], openStars: [{ table: "t", except: [] }] }],
    ["INSERT INTO u (x) SELECT * FROM t", { complete: false, operations: ["INSERT"], starSources: ["t"], openStars: [] }],
    ["TRUNCATE u; INSERT INTO u (x) SELECT a FROM t", { operations: ["OVERWRITE"], partitioned: false }],
    ["INSERT OVERWRITE TABLE u PARTITION (d = 1) (x) SELECT a FROM t", { operations: ["OVERWRITE"], partitioned: true }],
    [
      "DELETE FROM u; INSERT INTO u (x) SELECT a FROM t; UPDATE u SET y = 1",
      { operations: ["DELETE", "INSERT", "UPDATE"], sources: ["t"] },
    ],
  ])("of %s", (sql, expected) => {
    expect(outputOf(sql, { schemas: [{ table: "known", columns: ["a"] }] })).toMatchObject(expected);
  });
});

test.each([
  [
    "SELECT x FROM a, b",
    { kind: "AMBIGUOUS_NAME", toTable: null, reach: { column: "x" }, fromTables: ["a", "b"], fromColumn: "x" },
  ],
  ["CREATE TABLE u AS SELECT a.y FROM a, b WHERE x", { kind: "AMBIGUOUS_NAME", toTable: "u", reach: "rows" }],
  ["WITH c AS (SELECT x FROM a, b) SELECT 1", { kind: "AMBIGUOUS_NAME", reach: "nothing" }],
  ["SELECT * FROM t", { kind: "UNKNOWN_SCHEMA", reach: "unlisted", fromTables: ["t"] }],
  [
    "SELECT 1;\nINSERT INTO u\nSELECT a b c FROM t",
    { kind: "SQL_NOT_PARSED", toTable: "u", reach: "everything", message: expect.stringMatching(/line 2.*"c" on line 3/) },
  ],
  ["CALL etl.load()", { kind: "SQL_NOT_PARSED", message: expect.stringContaining("etl.load") }],
])("the gap of %j says where and why", (sql, gap) => {
  expect(analyzeSql(sql).gaps).toMatchObject([gap]);
});

test.each([
  ["DROP TABLE a, b; CREATE TABLE b AS SELECT 1 AS n", ["a"]],
  ["CREATE TABLE fresh AS SELECT 1 AS n; ALTER TABLE live RENAME TO old; ALTER TABLE fresh RENAME TO live", ["fresh"]],
  ["DROP TABLE a; CREATE TABLE IF NOT EXISTS a (n int)", undefined],
  ["DROP TABLE a; FROBNICATE )(", undefined],
])("%s leaves %s dropped", (sql, drops) => expect(sqlTables(sql, "postgres").drops).toEqual(drops));

test.each([
  ["TRUNCATE a; DELETE FROM b WHERE TRUE; DELETE FROM c WHERE old; DELETE FROM d USING e", ["a", "b"]],
  [
    "DROP TABLE a; CREATE TABLE a (n int); CREATE TABLE IF NOT EXISTS b AS SELECT 1; CREATE MATERIALIZED VIEW c AS SELECT 1",
    ["a", "c"],
  ],
  ["DO $$ BEGIN TRUNCATE a; IF found THEN TRUNCATE b; END IF; END $$", ["a"]],
  ["TRUNCATE a; CALL refill()", undefined],
])("%s empties %s", (sql, empties) => expect(sqlTables(sql, "postgres").empties).toEqual(empties));

test("the sides of an outer join are part of its logic, and those of an inner join are not", () => {
  const digests = (from) => analyzeSql(`SELECT o.id FROM ${from} ON o.id = c.id`).outputs[0].rowLogic.map(({ digest }) => digest);
  expect(digests("o LEFT JOIN c")).not.toEqual(digests("c LEFT JOIN o"));
  expect(digests("o JOIN c")).toEqual(digests("c JOIN o"));
});

test("a table that is filled keeps its spellings, and one that is made anew takes the SQL's", () => {
  const columns = (sql) => analyzeSql(sql, { schemas: [{ table: "t", columns: ["ID"] }] }).outputs[0].columns;
  expect(columns("INSERT INTO t (id) SELECT a FROM s")).toEqual(["ID"]);
  expect(columns("CREATE OR REPLACE TABLE t AS SELECT a AS id FROM s")).toEqual(["id"]);
});

test("sqlTables lists real tables only", () => {
  const sql = 'CREATE TEMP TABLE s AS WITH c AS (SELECT * FROM "Raw".T) SELECT * FROM c, "Raw".t; INSERT INTO u SELECT * FROM s';
  expect(sqlTables(sql, "postgres")).toEqual({ reads: ["Raw.T"], writes: ["u"], fills: ["u"], stars: [["u", ["Raw.T"]]] });
});

test.for([
  ["SELECT * FROM a UNION ALL SELECT * FROM b", [[null, ["a", "b"]]]],
  ["CREATE TABLE t AS SELECT l.* FROM a l JOIN b r USING (id)", [["t", ["a"]]]],
  ["CREATE TABLE t AS SELECT x FROM (SELECT * FROM a) q WHERE EXISTS (SELECT * FROM b)", undefined],
  ["CREATE TABLE t (LIKE a)", [["t", ["a"]]]],
])("sqlTables says which tables give columns to %s", ([sql, stars]) => expect(sqlTables(sql, "postgres").stars).toEqual(stars));

test("arguments of the wrong type are a gap", () => {
  expect(analyzeSql(undefined).gaps).toMatchObject([{ kind: "SQL_NOT_PARSED", message: expect.stringContaining("string") }]);
});
