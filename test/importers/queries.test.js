import { spawn } from "node:child_process";
import { once } from "node:events";
import { renameSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { importHistoryFile } from "../../src/cli/import/queries/history-file.js";
import { time } from "../acceptance/stage.mjs";
import { importedModel } from "../govern/helpers.js";
import { cleanEnvironment, describeServer, describeServerRules, MAIN } from "../support/server.js";
import { csvOf, imported, useFiles } from "./helpers.js";

const fileOf = useFiles();
const after = (at, seconds) => new Date(Date.parse(at) + seconds * 1000).toISOString();

/** A stage on Snowflake, whose queries run in SHOP.PUBLIC a minute apart. */
function warehouseOn(server) {
  const stage = server.stage();
  stage.namespace = `snowflake://org-${stage.id}`;
  let count = 0;
  const query = (text, { at = time(2, 0, count), ...more } = {}) => ({
    QUERY_ID: `query-of-${stage.id}-number-${++count}`,
    QUERY_TEXT: text,
    DATABASE_NAME: "SHOP",
    SCHEMA_NAME: "PUBLIC",
    SESSION_ID: 1,
    USER_NAME: "ANALYST",
    EXECUTION_STATUS: "SUCCESS",
    START_TIME: at,
    END_TIME: after(at, 2),
    ...more,
  });
  const loadText = (text) =>
    imported(server, (client) => importHistoryFile(client, fileOf(text), { namespace: stage.namespace }));
  const ask = (field, of, rest) => server.client.ask(`query($of: AssetRef!) { ${field}(of: $of${rest} }`, { of: stage.ref(of) });
  return Object.assign(stage, {
    query,
    loadText,
    load: (rows) => loadText(csvOf(rows)),
    ask,
    readers: async (of) => (await stage.reads(of)).map(({ run }) => run.principal),
    sources: async (of) => (await stage.upstream(of)).assets.map((name) => name.toLowerCase().replace("shop.public.", "")),
    async tables() {
      const { nodes } = await server.client.ask(`{ datasets(namespace: "${stage.namespace}") { nodes { name } } }`);
      return nodes.map(({ name }) => name.toLowerCase().replace("shop.public.", ""));
    },
  });
}

describeServerRules("importing a query history", (server) => {
  test("queries of one shape are one job, with a run, a principal, a cost and its own SQL for each", async () => {
    const w = warehouseOn(server);
    const texts = ["select email from customers where id in (1, 2)", "SELECT email\nFROM customers WHERE id IN (7) -- mine"];
    const { printed } = await w.load([
      w.query(texts[0], {
        USER_NAME: "A",
        BYTES_SCANNED: 512,
        CREDITS_ATTRIBUTED_COMPUTE: 0.125,
        CREDITS_USED_QUERY_ACCELERATION: 0.125,
      }),
      w.query(texts[1], { USER_NAME: "B", DATABASE_NAME: "shop" }),
      w.query(`${texts[1]}\n; select 1`, { QUERY_TYPE: "MULTI_STATEMENT" }),
      w.query(texts[0], { SCHEMA_NAME: "ARCHIVE" }),
      ...["use schema archive", "show tables", "select 1", "set x = 3", "select * from information_schema.tables"].map((text) =>
        w.query(text),
      ),
      w.query("select email from customers", { EXECUTION_STATUS: "RUNNING" }),
    ]);
    expect(printed).toContain("Read 8 queries: 3 new, 0 already known, 5 that touch no table.");
    const { nodes, completeness } = await w.ask(
      "reads",
      "customers.email",
      ") { completeness { complete } nodes { at certain run { principal sql job { name } facets { name json } } } }",
    );
    expect(nodes.map(({ at, certain, run }) => [at, certain, run.principal, run.sql])).toEqual([
      [time(2, 0, 1), true, "B", texts[1]],
      [time(2), true, "A", texts[0]],
    ]);
    expect(completeness.complete).toBe(true);
    expect(nodes[0].run.job.name).toBe(nodes[1].run.job.name);
    const cost = JSON.parse(nodes[1].run.facets.find(({ name }) => name === "headwater_cost").json);
    expect(cost).toMatchObject({ bytesScanned: 512, credits: 0.25, elapsedMs: 2000 });
    expect(await w.tables()).toEqual(["shop.archive.customers", "customers"]);
  });

  test("lineage passes through each session's own temporary tables, in a file that is newest first", async () => {
    const w = warehouseOn(server);
    const rows = [
      w.query("drop table if exists tmp"),
      w.query("create temporary table tmp as select email as v from customers"),
      w.query("create temp table tmp as select amount as v from orders", { SESSION_ID: 2 }),
      w.query("insert into tmp select phone from leads"),
      w.query("create table contacts as select v from shop.public.tmp"),
      w.query("create table shop.public.sums as select v from public.tmp", { SESSION_ID: 2, SCHEMA_NAME: "OTHER" }),
      w.query("drop table tmp"),
      w.query("create table both_ways as select a.id, b.id as old from orders a join archive.orders b on a.k = b.k"),
    ];
    await w.load(rows.toReversed());
    expect(await w.sources("contacts.v")).toEqual(["customers.email", "leads.phone"]);
    expect(await w.sources("sums.v")).toEqual(["orders.amount"]);
    expect(await w.sources("both_ways.id")).toEqual(["orders.id"]);
    expect(await w.look("tmp", "name")).toBeNull();
    expect((await w.upstream("contacts.v")).gaps).toEqual([]);
  });

  test("what is made, renamed and dropped by hand counts, and what failed or was rolled back does not", async () => {
    const w = warehouseOn(server);
    const failed = { EXECUTION_STATUS: "FAIL", ERROR_MESSAGE: "Insufficient privileges" };
    await w.load([
      w.query("create table plain (id int, note text)"),
      w.query("alter table plain add column extra int"),
      w.query("create table draft as select id from orders"),
      w.query("alter table draft rename to final"),
      w.query("create table redone as select id from orders"),
      w.query("create or replace table redone as select id from plain"),
      w.query("create table gone as select id from orders"),
      w.query("drop table gone"),
      w.query("create table never as select id from orders", failed),
      w.query("drop table plain", failed),
      w.query("select id from ordrs", failed),
      w.query("select secret from orders", { ...failed, USER_NAME: "INTERN" }),
      ...["begin", "insert into plain (id) select k from undone", "rollback"].map((text) => w.query(text)),
    ]);
    expect(await w.tables()).toEqual(["final", "orders", "plain", "redone"]);
    expect((await w.look("plain", "columns { name }")).columns.map(({ name }) => name.toLowerCase())).toEqual([
      "id",
      "note",
      "extra",
    ]);
    expect(await w.sources("final.id")).toEqual(["draft.id", "orders.id"]);
    expect(await w.sources("redone.id")).toEqual(["plain.id"]);
    expect(await w.sources("plain")).toEqual([]);
    expect(await w.readers("orders.secret")).toEqual(["INTERN"]);
  });

  test("a dropped schema takes its tables, UNDROP brings one back, and to define a procedure runs nothing", async () => {
    const w = warehouseOn(server);
    const texts = [
      ...["create table old.a (x int)", "create table b (x int)", "create table c (x int)", "drop schema if exists old cascade"],
      ...["drop table b", "undrop table b", "create procedure p() returns int as $$ begin drop table c; end $$"],
    ];
    await w.load(texts.map((text) => w.query(text)));
    expect(await w.tables()).toEqual(["b", "c"]);
  });

  test("a renamed view keeps its definition, from this import or an earlier one, or has a gap", async () => {
    const w = warehouseOn(server);
    const load = (...texts) => w.load(texts.map((text) => w.query(text)));
    await load("create view early as select x from raw where k = 'a'");
    await load(
      ...["/* create view */ create view v as select y from raw", "alter view v rename to w", "alter view w rename to last"],
      ...["alter table early rename to late", "alter view unseen rename to blind", "select x from late"],
    );
    expect(await w.tables()).toEqual(["blind", "last", "late", "raw"]);
    expect([await w.sources("last.y"), await w.sources("late.x")]).toEqual([["raw.y"], ["raw.x"]]);
    expect(await w.readers("raw.x")).toEqual(["ANALYST"]);
    expect(Object.values((await w.impact("raw.y", "DROP")).jobs)).toEqual(["BREAKS"]);
    expect([(await w.upstream("last.y")).gaps, (await w.upstream("blind")).gaps]).toEqual([[], ["EXTRACTION_ERROR"]]);
  });

  test("a schema or database that is cloned, replaced, renamed, swapped or restored takes its tables and views along", async () => {
    const w = warehouseOn(server);
    const rows = [
      ...["create table t as select x from lake.raw.r", "create view v as select x from t", "create table dev.stale (x int)"],
      ...["create or replace transient schema dev clone public at (offset => -60)", "create database twin clone shop"],
      ...["drop database twin", "undrop database twin", "alter schema twin.dev rename to twin.qa"],
      ...["create table next.t as select x from lake.raw.n", "alter schema next swap with twin.public"],
    ].map((text) => w.query(text));
    expect((await w.load(rows)).printed).toContain("10 new, 0 already known, 0 that");
    expect((await w.tables()).filter((name) => !name.startsWith("lake")).sort()).toEqual([
      "shop.dev.t",
      "shop.dev.v",
      "shop.next.t",
      "shop.next.v",
      "t",
      "twin.public.t",
      "twin.qa.t",
      "twin.qa.v",
      "v",
    ]);
    const sources = (name) => w.sources({ namespace: w.namespace, name, column: "x" });
    expect(await sources("shop.dev.v")).toEqual(["lake.raw.r.x", "shop.dev.t.x", "t.x"]);
    expect(await sources("twin.qa.t")).toContain("lake.raw.r.x");
    expect(await sources("twin.public.t")).toContain("lake.raw.n.x");
    expect((await w.load(rows)).events).toEqual([]);
  });

  test("a session's variables name tables and carry values, and one that is only a constant makes no new job", async () => {
    const w = warehouseOn(server);
    const copy = "insert into identifier($goal) (x) select x from table($T)";
    const { events } = await w.load([
      ...["set (t, stem) = ('first', 'go')", "SET Goal = $stem || 'al'", copy, "set t = 'second'", copy].map((text) =>
        w.query(text),
      ),
      ...["set top = (select max(y) from peaks)", "create table tops as select $top as y"].map((text) => w.query(text)),
      ...["a", "b"].flatMap((day) => [`set day = '${day}'`, "select z from days where d = $day"]).map((text) => w.query(text)),
      w.query("create table lost as select x from identifier($t)", { SESSION_ID: 2 }),
    ]);
    expect([await w.sources("goal.x"), await w.sources("tops.y")]).toEqual([["first.x", "second.x"], ["peaks.y"]]);
    expect(new Set(events.map(({ job }) => job.name).filter((name) => name.includes(".days."))).size).toBe(1);
    expect((await w.upstream("lost")).gaps).toEqual(["SQL_NOT_PARSED"]);
  });

  test("a table that is swapped in or made from itself keeps its sources, and DDL commits what came before it", async () => {
    const w = warehouseOn(server);
    const texts = [
      ...["create table live (x int)", "create table fresh as select x from raw", "alter table live swap with fresh"],
      ...["create table once as select x from raw", "create or replace table once as select distinct x from once"],
      ...["begin", "insert into kept (x) select x from raw", "create table other (x int)", "rollback"],
      "create table copied as select x from table(result_scan(last_query_id()))",
    ];
    await w.load(texts.map((text) => w.query(text)));
    for (const table of ["live", "once", "kept"]) expect(await w.sources(`${table}.x`), table).toContain("raw.x");
    expect((await w.upstream("copied.x")).gaps).toEqual(["UNKNOWN_SCHEMA"]);
  });

  test("importing again sends only what is new, older queries too, and answers name the periods", async () => {
    const w = warehouseOn(server);
    const [old, first, second] = [1, 5, 6].map((day) => w.query("select id from orders", { at: time(day) }));
    await w.load([first, second]);
    expect((await w.load([first, second])).events).toEqual([]);
    const { events } = await w.load([old]);
    expect(events.map(({ eventType }) => eventType)).toEqual(["START", "COMPLETE", undefined]);
    const { notice, sources, total } = await w.ask(
      "usage",
      "orders",
      ") { notice total { certain } sources { name to periods { from } } }",
    );
    expect(total.certain).toBe(3);
    expect(sources).toEqual([
      { name: "Snowflake query history", to: after(time(6), 2), periods: [{ from: time(1) }, { from: time(5) }] },
    ]);
    expect(notice).toContain(`and from ${time(5)} to ${after(time(6), 2)}`);
  });

  test("credits that come late are added to their query, once, and an older export takes none back", async () => {
    const w = warehouseOn(server);
    const row = w.query("select id from orders", { USER_NAME: w.id, BYTES_SCANNED: 5 });
    const sent = [];
    for (const CREDITS_ATTRIBUTED_COMPUTE of ["", 0.1, 0.1, 0.3, 0.1, ""])
      sent.push((await w.load([{ ...row, CREDITS_ATTRIBUTED_COMPUTE }])).events.length);
    expect(sent).toEqual([3, 1, 0, 1, 0, 0]);
    const { total } = await server.client.ask(`{ cost(by: JOB, principal: "${w.id}") { total { credits bytesScanned runs } } }`);
    expect(total).toEqual({ credits: 0.3, bytesScanned: 5, runs: 1 });
    expect(await w.readers("orders.id")).toEqual([w.id]);
  });

  test("one-off queries are not drawn, searched, called stopped, or a reason to fail a dbt check", async () => {
    const w = warehouseOn(server);
    const [name, table] = [`p${w.id}`, "shop.public.orders"];
    const model = { project: name, namespace: w.namespace, jobs: w.jobs, eventTime: time(1) };
    const select = (columns) => `select ${columns} from shop.public.raw`;
    w.describe(w.table("raw", "id note tax"));
    await server.client.post(
      "/api/v1/lineage/batch",
      importedModel(model, table, ["id", "note", "tax"], select("id, note, tax"), "shop.public.raw"),
    );
    await w.deliver();
    const byHand = [time(2, 9), time(3, 8), time(4, 13), time(5, 7), time(6, 11), time(7, 6)];
    await w.load([
      ...byHand.map((at) => w.query("insert into manual (note) select note from orders", { at })),
      ...[2, 3, 4, 5, 6, 7].map((day) => w.query("insert into nightly (tax) select tax from orders", { at: time(day, 2) })),
      w.query("select id from raw", { at: time(20) }),
    ]);
    const picture = await server.client.ask(
      `{ neighborhood(of: { namespace: "${w.namespace}", name: "${table}" }) { nodes { dataset { name } } } }`,
    );
    expect(picture.nodes.map(({ dataset }) => dataset.name.toLowerCase().split(".")[2]).sort()).toEqual([
      "nightly",
      "orders",
      "raw",
    ]);
    const found = await server.client.ask(`{ search(text: "manual", namespace: "${w.namespace}") { nodes { kind } } }`);
    expect(found.nodes.map(({ kind }) => kind)).toEqual(["DATASET"]);
    const stops = async (of) => (await w.changes(of, time(8), time(19))).filter(({ kind }) => kind === "JOB_STOPPED").length;
    expect([await stops("manual"), await stops("nightly")]).toEqual([0, 1]);
    const verdictWith = async (columns) => {
      const nodes = [{ id: `model.${name}.orders`, table: { name: table }, materialized: "table", sql: select(columns) }];
      const query = "query($project: DbtProjectInput!) { checkDbtProject(project: $project) { verdict } }";
      return (await server.client.ask(query, { project: { name, adapter: "snowflake", nodes, exposures: [] } })).verdict;
    };
    expect([await verdictWith("id, tax"), await verdictWith("id, note")]).toEqual(["PASS", "FAIL"]);
  });

  test("a file that is cut short says so, covers no period, and loses nothing", async () => {
    const w = warehouseOn(server);
    const rows = [
      "create temp table t as select a, b from orders",
      "create table x as select a, b from t",
      "select a, b from x",
    ].map((text) => w.query(text));
    const cut = (all) => csvOf(all).slice(0, -100);
    expect(await w.loadText(cut(rows.toReversed()))).toMatchObject({
      events: [],
      error: expect.stringMatching(/cut short.*Nothing was imported/),
    });
    expect((await w.loadText(cut(rows))).error).toMatch(/cut short.*The queries before that were imported/);
    await server.client.drained();
    expect((await w.ask("reads", "orders", ") { sources { name } }")).sources).toEqual([]);
    expect((await w.load(rows)).printed).toContain("1 new, 2 already known");
    expect(await w.sources("x.a")).toEqual(["orders.a"]);
  });

  test("a row that cannot be read is named, and the others are imported", async () => {
    const w = warehouseOn(server);
    const rows = [w.query("select a from t", { START_TIME: "01/02/2026 10:00" }), w.query("select b from t")];
    expect(await w.load(rows)).toMatchObject({
      code: 1,
      printed: expect.stringContaining('line 2: "01/02/2026 10:00" in start_time is not a time'),
    });
    expect(await w.readers("t")).toEqual(["ANALYST"]);
  });

  test("secrets reach no event", async () => {
    const w = warehouseOn(server);
    const copy = "copy into orders from 's3://lake/in' credentials = (aws_key_id = 'AKIA1' aws_secret_key = 'hunter2')";
    const { events, printed } = await w.load([
      w.query("create user bob password = 'hunter2'"),
      w.query(copy),
      w.query(copy, { EXECUTION_STATUS: "FAIL", ERROR_MESSAGE: "unexpected 'hunter2'" }),
    ]);
    expect(events).toHaveLength(5);
    expect(JSON.stringify(events) + printed).not.toContain("hunter2");
  });

  test("one-off queries are summed up by person, and only a scheduled one or a view fails a check", async () => {
    const w = warehouseOn(server);
    w.run("build", { sql: "create table orders as select id, amount, note, tax from raw", inputs: ["raw"], outputs: ["orders"] });
    await w.deliver();
    await w.load([
      ...[time(2, 9), time(3, 14), time(9, 11)].map((at) => w.query("select note from orders", { at, USER_NAME: "A" })),
      w.query("select upper(note) from orders", { at: time(4), USER_NAME: "A" }),
      w.query("create table copy as select note from orders", { at: time(5), USER_NAME: "B" }),
      w.query("select {{ from orders", { at: time(5, 1), USER_NAME: "C" }),
      ...[2, 3, 4, 5, 6].map((day) => w.query(`select amount from orders where id > ${day}`, { at: time(day, 2, day) })),
      w.query("create view taxes as select tax from orders", { at: time(6) }),
    ]);
    const impact = await w.ask(
      "impact",
      "orders.note",
      ", change: DROP) { jobs { reason } people { principal severity lastAt queries } completeness { complete } }",
    );
    expect(impact).toEqual({
      jobs: [],
      people: [
        { principal: "A", severity: "BREAKS", lastAt: time(9, 11), queries: 2 },
        { principal: "C", severity: "UNKNOWN", lastAt: time(5, 1), queries: 1 },
        { principal: "B", severity: "BREAKS", lastAt: time(5), queries: 1 },
      ],
      completeness: { complete: true },
    });
    const verdictsWithout = async (gone) => {
      const names = ["id", "amount", "note", "tax"].filter((name) => name !== gone);
      const fields = names.map((name) => ({ name }));
      return (await Promise.all([w.checkSchema("orders", fields), w.checkSql("orders", `select ${names} from raw`)])).map(
        ({ verdict }) => verdict,
      );
    };
    expect(await Promise.all(["note", "amount", "tax"].map(verdictsWithout))).toEqual([
      ["PASS", "PASS"],
      ["FAIL", "FAIL"],
      ["FAIL", "FAIL"],
    ]);
    const { stdout } = await server.run(["impact", "orders.note", "--namespace", w.namespace]);
    expect(stdout).toMatch(/A +2 +2026-03-09 11:00 UTC +BREAKS[\s\S]*Snowflake query history/);

    const names = async (filter) =>
      (await server.client.ask(`{ jobs(${filter} first: 1000) { nodes { namespace name } } }`)).nodes.filter(
        ({ namespace, name }) => namespace === w.namespace && name !== "import.queries",
      );
    expect([(await names("")).length, (await names(`namespace: "${w.namespace}"`)).length]).toEqual([1, 6]);
    expect((await w.look("orders", "readers { name }")).readers).toHaveLength(2);
    const coverage = await server.client.ask(
      `{ coverage(namespace: "${w.namespace}", kinds: [STALE]) { nodes { dataset { name } } } }`,
    );
    expect(coverage.nodes.map(({ dataset }) => dataset.name.toLowerCase())).toEqual(["shop.public.orders"]);

    await w.load([
      w.query("drop view taxes", { at: time(7) }),
      w.query("select id from orders", { at: "2026-06-01T00:00:00.000Z" }),
    ]);
    expect((await Promise.all(["amount", "tax"].map(verdictsWithout))).flat()).toEqual(["PASS", "PASS", "PASS", "PASS"]);
  });

  test("the command reads gzip from a pipe, and --every tries a missing file again", async () => {
    const w = warehouseOn(server);
    const args = ["import", "queries", "--namespace", w.namespace];
    const input = gzipSync(JSON.stringify([w.query("select id from orders")]));
    expect(await server.run(args, { input })).toMatchObject({ code: 0, stdout: expect.stringContaining("1 new") });
    expect(await server.run([...args, fileOf("a,b\n1,2\n")])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("query_id"),
    });

    const path = `${fileOf("")}.later`;
    const child = spawn(process.execPath, [MAIN, ...args, path, "--every", "1s", "--url", server.url], {
      env: cleanEnvironment(),
    });
    const closed = once(child, "close");
    expect(String(await once(child.stderr, "data"))).toMatch(/does not exist.*tried again/);
    renameSync(fileOf(csvOf([w.query("select id from orders")])), path);
    expect(String(await once(child.stdout, "data"))).toContain("2 events accepted");
    child.kill("SIGTERM");
    expect(await closed).toEqual([0, null]);
  });
});

describeServer("a query that a pipeline reported", (server) => {
  const dbt = (node, jobType = "MODEL") => ({ jobType: { integration: "DBT", jobType }, dbt_node: { unique_id: node } });
  const comment = (node) => ` /* {"app": "dbt", "profile_name": "shop", "node_id": "${node}"} */`;

  test.each(["run", "query"])("is part of that run, when the %s comes first", async (first) => {
    const w = warehouseOn(server);
    const [model, check] = [`model.p${w.id}.totals`, `test.p${w.id}.not_null_totals_amount.1a`];
    const robot = { USER_NAME: "ROBOT", BYTES_SCANNED: 7 };
    const rows = [
      w.query("insert into copy (id) select id from orders", { ...robot, at: time(2, 0, 1) }),
      w.query(`create temporary view totals__dbt_tmp as select amount from orders${comment(model)}`, {
        ...robot,
        at: time(3, 0, 1),
      }),
      w.query(`insert into totals (amount) select amount from totals__dbt_tmp${comment(model)}`, { ...robot, at: time(3, 0, 2) }),
      w.query(`select amount from totals where amount is null${comment(check)}`, { ...robot, at: time(3, 0, 20) }),
      w.query(`insert into log (note) select note from orders${comment(model)}`, { ...robot, at: time(3, 0, 3) }),
      w.query("select tax from orders", { ...robot, at: time(4, 0, 1) }),
    ];
    const sent = (row) => ({ externalQuery: { externalQueryId: row.QUERY_ID, source: w.namespace } });
    const task = w.run("load", {
      at: time(2),
      sql: rows[0].QUERY_TEXT,
      inputs: ["orders"],
      outputs: ["copy"],
      runFacets: sent(rows[0]),
    });
    const node = w.run(model, {
      at: time(3),
      sql: "select amount from orders",
      inputs: ["orders"],
      outputs: ["totals"],
      jobFacets: dbt(model),
    });
    w.run(`${model}.test`, { at: time(3, 1), minutes: 0, inputs: ["totals"], jobFacets: dbt(model, "TEST") });
    const parent = w.run("report", { at: time(4), sql: rows[5].QUERY_TEXT, inputs: ["orders"] });
    w.run("report.query.1", {
      at: time(4),
      jobFacets: { jobType: { jobType: "QUERY" } },
      runFacets: { ...sent(rows[5]), parent: { run: { runId: parent } } },
    });
    const steps = [() => w.deliver(), () => w.load(rows)];
    for (const step of first === "run" ? steps : steps.toReversed()) await step();

    for (const [column, id] of Object.entries({ id: task, amount: node, tax: parent }))
      expect(await w.reads(`orders.${column}`)).toEqual([{ run: { id, principal: "ROBOT" }, certain: true }]);
    expect(await w.readers("totals")).toEqual(["ROBOT"]);
    expect((await w.upstream("totals.amount")).edges).toHaveLength(1);
    expect(await w.sources("log.note")).toEqual(["orders.note"]);
    const { queries } = await w.lookAtRun(node, "queries { nodes { partOf { id } facets { name json } } }");
    const costOf = ({ facets }) => JSON.parse(facets.find(({ name }) => name === "headwater_cost").json).bytesScanned;
    expect(queries.nodes.map((query) => [query.partOf.id, costOf(query)])).toEqual([
      [node, 7],
      [node, 7],
    ]);
    expect((await w.load(rows)).events).toEqual([]);
  });
});
