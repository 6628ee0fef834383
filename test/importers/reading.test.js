import { describe, expect, test } from "vitest";
import { countIn, timeIn } from "../../src/cli/files/cell-values.js";
import { importHistoryFile } from "../../src/cli/import/queries/history-file.js";
import { Shape } from "../../src/cli/import/queries/shape.js";
import { Sorter } from "../../src/cli/import/queries/sorter.js";
import { DAY, HOUR, MINUTE } from "../../src/model/durations.js";
import { isScheduled } from "../../src/model/rhythm.js";
import { formatTime } from "../../src/model/time.js";
import { analyzeSql } from "../../src/sql-lineage/analyze.js";
import { csvOf, imported, useFiles } from "./helpers.js";

const fileOf = useFiles();
const NOON = "2026-03-02T12:00:00.000Z";

test.each([
  ...["2026-03-02 04:00:00.000 -0800", "2026-03-02 12:00:00.000000 UTC", "2026-03-02 13:00:00.000 Europe/Berlin"],
  ...["2026-03-02T12:00:00.000+00:00", "1772452800", "1772452800000", "1.7724528E9", "1772452800000000", "2026/3/2 12:00"],
  ...["Mon, 02 Mar 2026 04:00:00 -0800", "March 2, 2026 12:00:00 PM", "02.03.2026 12:00", "2026-03-02 07:00:00 America/New_York"],
])("%s is noon", (text) => expect(formatTime(timeIn(text))).toBe(NOON));

test("a time or a number with two meanings, or none, is refused", () => {
  expect(["03/02/2026 12:00", "2026-03-02 12:00 CST", "2026-03-02 12:00 No/Where", "soon"].map(timeIn).filter(Boolean)).toEqual(
    [],
  );
  expect(["1,234,567", "1.234.567", "1234567.0", "1.234567E6", "many"].map(countIn)).toEqual([
    ...Array(4).fill(1234567),
    undefined,
  ]);
});

describe("a query's shape", () => {
  const idOf = (sql) => new Shape(sql, "snowflake").id;

  test("leaves out values, and keeps strings that name something", () => {
    expect(idOf("INSERT INTO t VALUES (1, 'a'), (-2, 'b');")).toBe(idOf("insert into t values (3, 'c') -- again"));
    expect(idOf("select a from identifier('t')")).not.toBe(idOf("select a from identifier('u')"));
    expect(idOf("select a - 1 from t")).not.toBe(idOf("select a, 1 from t"));
  });

  test.each([
    ["bigquery", "select a from shop-1.sales.t where b = 1"],
    ["databricks", "select a from table_changes('t1', 5)"],
  ])("keeps a table's name whole in %s: %s", (dialect, sql) => {
    expect(new Shape(sql.replace("1", "2"), dialect).id).not.toBe(new Shape(sql, dialect).id);
  });

  test.each(["postgres", "snowflake", "bigquery", "databricks", "redshift", "trino"])(
    "has the query's lineage in %s",
    (dialect) => {
      const sql = `select a, round(b, 2), case when c = 'x' then 1 end from t where d in (1, 2, 3) and e between 4 and 5 and f like 'y%'
      and g > date '2026-01-01' - interval '3' day and h in (select 1 from u) group by 1, 2, 3 limit 10 offset 5`;
      const blanked = new Shape(sql, dialect).blanked("all");
      expect(blanked).toMatch(/round\(b, 2\).*c = '\?'.*in \(\?\) and e between \? and \?[\s\S]*select 1 .*by 1, 2, 3 limit \?/);
      const lineageOf = (text) => {
        const { edges, gaps } = analyzeSql(text, { dialect });
        return [edges.map(({ fromColumn, toColumn, kind }) => [fromColumn, toColumn, kind]), gaps];
      };
      expect(lineageOf(blanked)).toEqual(lineageOf(sql));
    },
  );
});

test("lines that do not fit in memory are sorted too", async () => {
  const sorter = new Sorter(500);
  const lines = Array.from({ length: 1000 }, (_, index) => `é${(index * 7919) % 1000}`);
  for (const line of lines) await sorter.add(line);
  const sorted = [];
  for await (const line of sorter.sorted()) sorted.push(line);
  await sorter.close();
  expect(sorted).toEqual(lines.toSorted());
});

test("a clock's runs are a schedule, and a person's are not", () => {
  const days = (hours) => hours.map((hour, day) => day * DAY + hour * HOUR);
  const twiceDaily = [0, 1, 2, 3, 4].flatMap((day) => [6, 14].map((hour) => day * DAY + hour * HOUR));
  const fast = Array.from({ length: 30 }, (_, index) => index * MINUTE);
  expect([days([2, 2, 2]), days([2, 2.3, 2.1, 2, 2.5, 2]), twiceDaily, fast].map(isScheduled)).toEqual([true, true, true, true]);
  const byHand = [days([9, 9]), days([9, 11, 8.5, 14, 10, 16]), [0, 1, 2].map((index) => index * MINUTE)];
  expect(byHand.map(isScheduled)).toEqual([false, false, false]);
});

describe("each vendor's export", () => {
  /** The runs that a file gives, for a server that knows these tables. */
  async function runsIn(text, namespace, tables = []) {
    const events = [];
    const page = { nodes: tables.map((name) => ({ name })), pageInfo: {} };
    const client = {
      settled: async () => true,
      query: async () => ({ page, endedRuns: [], readSources: [] }),
      request: async (_path, { body }) => events.push(JSON.parse(body)) && new Response(),
      sendEvents: async (texts) =>
        events.push(...texts.map((one) => JSON.parse(one))) && { summary: { successful: 0 }, failed_events: [] },
    };
    const { error, code } = await imported({ url: "http://127.0.0.1" }, () =>
      importHistoryFile(client, fileOf(text), { namespace }),
    );
    expect([error, code]).toEqual([undefined, undefined]);
    return events.flatMap(({ eventType, eventTime, run }, index) => {
      if (eventType !== "START") return [];
      const { eventType: state, inputs, outputs, run: end } = events[index + 1];
      const names = (datasets) => datasets.map(({ name }) => name).join();
      return {
        at: eventTime,
        state,
        reads: names(inputs),
        writes: names(outputs),
        ...run.facets.headwater_query,
        ...end.facets.headwater_cost,
      };
    });
  }
  const lines = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");

  test("Snowflake's, as a spreadsheet saves it, and with ids too long for a float", async () => {
    const saved = `\uFEFFMy export;;\r\n\r\nQuery ID;Query Text;User Name;Database Name;Start Time;Credits Used Cloud Services\r\n;;;;;\r\nq;"select ""a""; ";A;DW;02.03.2026 12:00;0,5\r\nr;select a from t;A;DW;02.03.2026 12:00;0,5`;
    expect(await runsIn(saved, "snowflake://o-a")).toMatchObject([{ at: NOON, reads: "DW.PUBLIC.T", cloudServicesCredits: 0.5 }]);
    const json = `[{"QUERY_ID":"q","QUERY_TEXT":"select a from d.s.t","USER_NAME":"A","START_TIME":"${NOON}","SESSION_ID":123456789012345679}]`;
    expect(await runsIn(json, "snowflake://o-a")).toMatchObject([{ session: "123456789012345679" }]);
  });

  test("BigQuery's, nested in JSON or in the cells of CSV", async () => {
    const table = (dataset_id, table_id) => ({ project_id: "my-p", dataset_id, table_id });
    const job = (job_id, query, more) => ({
      ...{ job_id, query, project_id: "my-p", user_email: "a@example.com", state: "DONE", statement_type: "SELECT" },
      ...{ start_time: "2026-03-02 12:00:00 UTC", total_bytes_billed: "10485760", total_slot_ms: "31", ...more },
    });
    const rows = [
      job("a", "select id from Orders", {
        referenced_tables: [table("sales", "Orders")],
        destination_table: table("_anon", "x"),
      }),
      job("b", "select id from `other-p.raw.t`", { destination_table: table("sales", "saved") }),
      job("c", "create temp table t as select id from sales.Orders; insert sales.u select id from t", {
        statement_type: "SCRIPT",
      }),
      job("c1", "create temp table t as select id from sales.Orders", {
        parent_job_id: "c",
        statement_type: "CREATE_TABLE_AS_SELECT",
      }),
      job("c2", "insert sales.u select id from t", { parent_job_id: "c", statement_type: "INSERT" }),
      job("d", "delete sales.u where true", {
        statement_type: "DELETE",
        error_result: { reason: "accessDenied", message: "No." },
      }),
      job("e", undefined, { statement_type: undefined, job_type: "LOAD", destination_table: table("sales", "loaded") }),
      job("f", "select 1 from sales.u", { state: "RUNNING" }),
    ];
    const asCells = (row) =>
      Object.entries(row).map(([name, cell]) => [name, typeof cell === "object" ? JSON.stringify(cell) : cell]);
    for (const text of [lines(rows), csvOf(rows.map((row) => Object.fromEntries(asCells(row))))])
      expect(await runsIn(text, "bigquery")).toMatchObject([
        { at: NOON, principal: "a@example.com", reads: "my-p.sales.Orders", writes: "", bytesBilled: 10485760, slotMs: 31 },
        { reads: "other-p.raw.t", writes: "my-p.sales.saved" },
        { state: "FAIL", writes: "" },
        { reads: "", writes: "my-p.sales.loaded" },
        { reads: "my-p.sales.Orders", writes: "", partOf: "c" },
        { reads: "my-p.sales.Orders", writes: "my-p.sales.u" },
      ]);
  });

  test("Databricks', whose names are placed by the session or by the known tables", async () => {
    const row = (statement_id, statement_text, session_id, more) => ({
      ...{
        statement_id,
        statement_text,
        session_id,
        executed_by: "a@example.com",
        execution_status: "FINISHED",
        start_time: NOON,
      },
      ...more,
    });
    const rows = [
      row("1", "use catalog dev", "s"),
      row("2", "use schema mine", "s"),
      row("3", "select id from Orders", "s", { compute: { warehouse_id: "w" }, query_source: { job_info: { job_id: 7 } } }),
      row("4", "select id from orders", "t", { execution_status: "CANCELED" }),
    ];
    expect(await runsIn(lines(rows), "databricks://host", ["main.sales.orders"])).toMatchObject([
      { reads: "dev.mine.orders", warehouse: "w", kind: "scheduled" },
      { state: "ABORT" },
    ]);
    expect(
      await runsIn(lines([row("5", "select id from orders", "u")]), "databricks://host", ["main.sales.orders"]),
    ).toMatchObject([{ reads: "main.sales.orders" }]);
  });

  test("Redshift's, whose text is in pieces, with a search path and # tables", async () => {
    const row = (query_id, sequence, text) => ({
      ...{ query_id, user_id: 100, usename: "a  ", session_id: 5, database_name: "dw   ", status: "success   " },
      ...{ start_time: "2026-03-02 12:00:00", elapsed_time: 1500, sequence, text },
    });
    const rows = [
      row(10, 1, "nid from ord"),
      row(9, 0, "set search_path to mine, sales"),
      row(10, 2, "ers"),
      row(10, 0, "create table #t as select -- the key\\"),
      row(11, 0, "create table copy as select id from #t"),
    ];
    expect(await runsIn(csvOf(rows), "redshift://c.eu:5439", ["dw.sales.orders"])).toMatchObject([
      { principal: "a", reads: "dw.sales.orders", writes: "", elapsedMs: 1.5 },
      { reads: "dw.sales.orders", writes: "dw.mine.copy" },
    ]);
  });

  test("Trino's table, and the events of its listener", async () => {
    const row = {
      query_id: "q",
      state: "FINISHED",
      user: "a",
      query: "select id from hive.sales.t",
      created: "2026-03-02 13:00:00.000 Europe/Paris",
    };
    const event = {
      metadata: { queryId: "q", query: "select id from t", queryState: "FINISHED" },
      context: { user: "a", catalog: "hive", schema: "sales" },
      createTime: NOON,
    };
    for (const text of [csvOf([row]), lines([event])])
      expect(await runsIn(text, "trino://host:8080")).toMatchObject([{ at: NOON, principal: "a", reads: "hive.sales.t" }]);
  });
});
