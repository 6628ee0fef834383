import { describe, expect, test } from "vitest";
import { Disclosures } from "../../src/features/access/disclosures.js";
import { hideInEvent, hideInFacet } from "../../src/features/access/literals/json.js";
import { hideInPieces, hideInProse, hideInSql } from "../../src/features/access/literals/text.js";
import { askerOf } from "../../src/model/access.js";
import { matchesDataset, matchesJob } from "../../src/model/name-patterns.js";

/** `«…»` marks a literal with its quotes. Gives the text, and what a plain reader should get. */
function sides(marked) {
  const hidden = marked.replace(/«([^»]*)»/g, (_, literal) => (/^\w*['"$]/.test(literal) ? "'<hidden>'" : "<hidden>"));
  return [marked.replace(/[«»]/g, ""), hidden];
}

describe("literals", () => {
  test.each([
    ["SELECT a FROM t WHERE e = «'x@y.com'» AND n IN (5, 10000, «123456», -«51.507351», «0xDEADBEEF»)"],
    ["WHERE a = «'O''Brien'» OR b = «N'Ann'» OR c = «$$Bob$$» OR d = «$t$it's$t$» OR e = «'two\nlines'»"],
    [String.raw`WHERE a = «'it\'s Ann'» AND b = 1`],
    [String.raw`WHERE a = «'C:\'» AND b = «'Ann'»`],
    ["SELECT a # don't ask\nFROM t WHERE b = «'Ann'»"],
    ["SELECT a -- was «'Ann'», «ann@example.com» or «415-555-0123»; don't\nFROM events_20260301"],
    ['SELECT concat(a, «"Ann"») FROM t WHERE b = «"Bob"»'],
    ['SELECT "id" FROM "shop"."orders" WHERE "name" = «\'Ann\'»'],
    ['SELECT sum("amount") FROM t WHERE e = «"a@b.c"»', "postgres"],
    ["WHERE d > '<date>' - INTERVAL '7 days' AND s <> '' AND date_trunc('month', d) = «'1984-03-12'»"],
    ["WHERE a = {{ var(«'Ann'») }} AND b = «'never closed»"],
    ["WHERE name = «‘Ann’»"],
    ["((name#12 = «Ada Lovelace») AND (a#1 = b#2))"],
  ])("in SQL: %s", (marked, dialect) => {
    const [sql, hidden] = sides(marked);
    expect(hideInSql(sql, dialect)).toBe(hidden);
  });

  test.each([
    'duplicate key violates unique constraint "users_pk". Key (name, id)=(«Ann (B), 7») already exists.',
    "Failing row contains («1, Ann, null»).",
    'invalid input syntax for type integer: «"Ann"»',
    "Duplicate entry «'O'Brien'» for key «'PRIMARY'»",
    "syntax error near «'name = 'Ann'» AND 1",
    "The run's user «ann@example.com» can't pay by card «4111 1111 1111 1111» or call («415) 555-0123».",
    "It was last written at 2026-03-01T12:00:00.123Z; 1,000,000 rows of shop.t_20260301 is usual (Task.scala:123).",
    "No row for id=«12345678», born «1984-03-12».",
    "customer_id:«12345678» and order #«12345678»",
    "Bad int64 value: «Ann»",
    "Malformed CSV record: «1,Ann,Berlin»\n  at Parser.convert",
    "Fehler bei «„Ann“» in Zeile 3",
    "unknown variant «`Ann`», expected one of `a`, `b`",
    "Invalid value: «`Ann Lee`» for column `full name`; «`Bo`» is not a valid date",
    "Table not found `shop`.`orders` in `a` = `b` AND id = `o`.`id`. Run `dbt build`.",
    "relation &quot;orders&quot; isn&#39;t there",
    "No account «DE89370400440532013000» is known",
  ])("in prose: %s", (marked) => {
    const [text, hidden] = sides(marked);
    expect(hideInProse(text)).toBe(hidden);
  });

  test.each(["&quot;", "&#39;", "&#039;", "&#x27;", "&apos;", "&amp;quot;", "%27"])("between the escaped quotes %s", (quote) => {
    expect(hideInProse(`Bad name ${quote}Ann Lee${quote} in row 3`)).toBe("Bad name '<hidden>' in row 3");
  });

  test("in expressions that were cut short", () => {
    const pieces = [
      "a IN ('Ann', 'Bo…\nb = 'Cy' OR c = 'Di…",
      "x > 1…\n…n Lee' AND d > '2026-03-01'",
      "…5550123 AND d > 20260301",
    ];
    for (const text of pieces) expect(hideInPieces(text)).not.toMatch(/Ann|Bo|Cy|Di|Lee|555|2026/);
  });

  test("in a facet, all but what is known to be harmless", () => {
    const hide = (name, body) => JSON.parse(hideInFacet(JSON.stringify(body), name));
    expect(hide("own", { _producer: "p", name: "Ann", ids: [7, 12345678], query: "Ann", "a@b.co": true })).toEqual({
      _producer: "p",
      name: "<hidden>",
      ids: [7, "<hidden>"],
      query: "<hidden>",
      "<hidden> 5": true,
    });
    const edge = (description) => ({
      fields: {
        a: { inputFields: [{ namespace: "n", name: "t", field: "b", transformations: [{ type: "DIRECT", description }] }] },
      },
    });
    expect(hide("columnLineage", edge("b || 'Ann'"))).toEqual(edge("b || '<hidden>'"));
    const metrics = (max) => ({ rowCount: 12345678, columnMetrics: { phone: { max } } });
    expect(hide("dataQualityMetrics", metrics(4155550123))).toEqual(metrics("<hidden>"));
    const event = '{"job": {"namespace": "n", "name": "j", "facets": {"version": {"v": 12345678901234567890}}}}';
    expect(hideInEvent(event)).toBe(event);
  });
});

describe("limits", () => {
  test("match a name, or a namespace and a name", () => {
    const orders = { namespace: "snowflake://acme", name: "SHOP.PUBLIC.ORDERS" };
    const matches = (pattern, dataset = orders) => matchesDataset([pattern], dataset);
    expect(["shop.*", "*.orders", "snowflake://acme/*", "*/shop.public.orders"].filter((one) => !matches(one))).toEqual([]);
    expect(["shop", "orders", "snowflake://acme2/*", "shop.*.order"].filter((one) => matches(one))).toEqual([]);
    expect(matches("postgresql://db/shop.*", { namespace: "postgres://db:5432", name: "shop.a" })).toBe(true);
    expect(matches("s3://lake/clicks/*", { namespace: "s3://lake", name: "/clicks" })).toBe(true);
    expect(matchesJob(["etl/*"], { namespace: "other", name: "etl/load" })).toBe(false);
  });

  test("of one group are not lifted by another, but an admin has none", () => {
    const groups = [{ roles: ["READER"] }, { roles: [], datasets: ["a.*"] }, { roles: [], datasets: ["b.*"] }];
    expect(askerOf("x", groups)).toMatchObject({ roles: ["READER"], permissions: [], datasets: ["a.*", "b.*"] });
    expect(askerOf("x", [...groups, { roles: ["ADMIN"] }])).toMatchObject({ permissions: ["LITERALS"], datasets: undefined });
  });
});

test("the trail names the dbt project that was checked, and holds none of its SQL or seeds", async () => {
  const lines = [];
  const disclosures = new Disclosures({ hasKeys: true, may: () => true, record: (...line) => lines.push(line) });
  const nodes = [{ incrementalSql: "SELECT 'ann'", columns: [{ name: "email", sample: "ann@example.com" }] }];
  disclosures.noteQuestion("checkDbtProject", { project: { name: "shop", nodes, exposures: [] } }, false);
  disclosures.noteLiterals("Finding.message");
  await disclosures.record();
  expect(lines).toEqual([
    ["READ", "readLiterals", { in: ["Finding.message"], asked: [{ checkDbtProject: { project: { name: "shop" } } }] }],
  ]);
});

test("a list of brokers fits a pattern only by the broker that it is known by", () => {
  const fits = (namespace) => matchesDataset(["kafka://team-*:9092/*"], { namespace, name: "orders" });
  expect(["kafka://team-b:9092,team-a:9092", "kafka://team-a:9092,prod:9092"].map(fits)).toEqual([true, false]);
});
