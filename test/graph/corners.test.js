import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { time } from "../acceptance/stage.mjs";
import { testInEachOrder } from "../support/orders.js";
import { describeServerRules } from "../support/server.js";

const lifecycle = (change, more) => ({ lifecycleStateChange: { lifecycleStateChange: change, ...more } });
const under = (s, runId) => ({ parent: { run: { runId }, job: { namespace: s.jobs, name: "parent" } } });
const ownedBy = (name) => ({ ownership: { owners: [{ name }] } });
const lookAt = (s, table, asOf, fields) =>
  s.client.ask(
    `query($in: String!, $name: String!, $asOf: DateTime) { dataset(namespace: $in, name: $name, asOf: $asOf) { ${fields} } }`,
    { in: s.namespace, name: s.ref(table).name, asOf },
  );

describeServerRules("where the rules meet", (server) => {
  const scenario = (title, play) => testInEachOrder(server, title, play);

  scenario("a shard or a wildcard in SQL is the run's sharded table", async (s) => {
    const table = (name) => s.dataset("bigquery", `p${s.id}.${name}`);
    const spellings = ["events_20260301", "`raw.events_2026*`", "`raw.events_*`"];
    for (const [index, name] of spellings.entries()) {
      const [inputs, outputs] = [[table("raw.events_20260301")], [table(`mart.t${index}`)]];
      s.run(`job${index}`, { sql: `SELECT x FROM ${name}`, inputs, outputs });
    }
    await s.deliver();
    const { assets } = await s.downstream({ ...table("raw.events_*"), column: "x" });
    expect(assets).toEqual([0, 1, 2].map((index) => `p${s.id}.mart.t${index}.x`));
  });

  scenario("a SQL Server table with no schema is the run's table of that database, else in dbo", async (s) => {
    const table = (name) => s.dataset(`mssql://db-${s.id}`, name);
    const sql = "USE shop; INSERT INTO totals (a, b) SELECT o.a, r.b FROM orders o CROSS JOIN ref..rates r";
    s.run("job", { sql, inputs: [table("shop.sales.orders")], outputs: [table("shop.dbo.totals")] });
    await s.deliver();
    const answers = await Promise.all(["a", "b"].map((column) => s.upstream({ ...table("shop.dbo.totals"), column })));
    expect(answers.map(({ assets, gaps }) => [...assets, ...gaps])).toEqual([["shop.sales.orders.a"], ["ref.dbo.rates.b"]]);
  });

  const columnsOf = async (s, table, asOf) => (await lookAt(s, table, asOf, "columns { name }")).columns.map(({ name }) => name);

  scenario("ALTER TABLE changes the columns that a later star takes", async (s) => {
    s.describe(s.table("t", "id old:int gone keep"));
    const sql = "ALTER TABLE t ADD COLUMN extra text, DROP COLUMN GONE; ALTER TABLE t RENAME COLUMN old TO new";
    s.run("migrate", { at: time(2), sql, outputs: ["t"] });
    s.run("copy", { at: time(3), sql: "CREATE TABLE c AS SELECT * FROM t", inputs: ["t"], outputs: ["c"] });
    const swap =
      "ALTER TABLE t ADD next text; UPDATE t SET next = keep; ALTER TABLE t DROP keep; ALTER TABLE t RENAME next TO keep";
    s.run("retype", { at: time(4), sql: swap, outputs: ["t"] });
    await s.deliver();
    expect(await columnsOf(s, "t", time(1, 12))).toEqual(["id", "old", "gone", "keep"]);
    expect(await columnsOf(s, "c")).toEqual(["id", "new", "keep", "extra"]);
    expect(await columnsOf(s, "t")).toEqual(["id", "new", "extra", "keep"]);
    expect((await lookAt(s, "t", undefined, "columns { type }")).columns[1]).toEqual({ type: "int" });
  });

  scenario("after a change of columns that is not followed, a star is in doubt", async (s) => {
    s.describe(s.table("t", "id name"));
    s.run("migrate", { at: time(2), sql: "ALTER TABLE t DROP COLUMN name.middle", outputs: ["t"] });
    s.run("copy", { at: time(3), sql: "CREATE TABLE c AS SELECT * FROM t", inputs: ["t"], outputs: ["c"] });
    s.run("use", { at: time(4), sql: "CREATE TABLE d AS SELECT other FROM c", inputs: ["c"], outputs: ["d"] });
    await s.deliver();
    expect((await s.upstream("d.other")).gaps).toEqual(["UNKNOWN_SCHEMA"]);
  });

  scenario("a table that is made IF NOT EXISTS keeps its columns and rows, unless it was gone", async (s) => {
    const make = (day, before = "") =>
      s.run("make", {
        at: time(day),
        sql: `${before}CREATE TABLE IF NOT EXISTS t AS SELECT a, n${day} FROM s`,
        inputs: ["s"],
        outputs: ["t"],
      });
    make(1);
    s.describe(s.table("people", "email", { tags: { tags: [{ key: "pii", value: "email", field: "email" }] } }));
    s.run("fill", { at: time(2), sql: "INSERT INTO t (a) SELECT email FROM people", inputs: ["people"], outputs: ["t"] });
    s.run("fill", { at: time(3), sql: "INSERT INTO t (a) SELECT a FROM s", inputs: ["s"], outputs: ["t"] });
    make(4);
    s.run("drop", { at: time(5), sql: "DROP TABLE t", outputs: ["t"] });
    make(6);
    make(7, "DROP TABLE IF EXISTS t; ");
    await s.deliver();
    const lists = await Promise.all([4, 6, 7].map((day) => columnsOf(s, "t", time(day, 12))));
    expect(lists.map(String)).toEqual(["a,n1", "a,n6", "a,n7"]);
    expect((await lookAt(s, "t", time(4, 12), "columns { tags { key } }")).columns[0].tags).toEqual([{ key: "pii" }]);
  });

  scenario("a run that only deletes or updates leaves its job's last load standing", async (s) => {
    const load = (day, from) =>
      s.run("job", { at: time(day), sql: `INSERT INTO t (x) SELECT x FROM ${from}`, inputs: [from], outputs: ["t"] });
    load(1, "old");
    const runId = load(2, "a");
    s.run("job", { at: time(3), sql: "UPDATE t SET y = b.y FROM b", inputs: ["b"], outputs: ["t"] });
    s.run("job", { at: time(4), sql: "DELETE FROM t WHERE id IN (SELECT id FROM gone)", inputs: ["gone"], outputs: ["t"] });
    load(5, "c");
    await s.deliver();
    const asOf = time(4, 12);
    expect((await s.upstream("t.x", { asOf })).assets).toEqual(["a.x"]);
    expect((await s.upstream("t", { asOf })).assets).toEqual(["a", "gone"]);
    expect((await s.provenance("t.x", asOf)).steps.map(({ run }) => run.id)).toContain(runId);
    expect((await s.upstream("t")).assets).toEqual(["c"]);
  });

  scenario("dropping a partition drops no dataset, and hides no write beside it", async (s) => {
    const day = (number, more) => s.dataset(`s3://lake-${s.id}`, `clicks/day=${number}`, undefined, more);
    s.run("roll", { at: time(1), inputs: ["a"], outputs: [day(1, lifecycle("DROP")), day(9), day(2, lifecycle("DROP"))] });
    s.run("expire", { at: time(2), outputs: [day(3, lifecycle("DROP"))] });
    await s.deliver();
    expect([(await s.look(day(9), "dropped")).dropped, (await s.upstream(day(9))).assets]).toEqual([false, ["a"]]);
  });

  scenario("a test uses what its SQL and assertions name, and nothing for its star", async (s) => {
    const jobFacets = { jobType: { processingType: "BATCH", integration: "CHECKER", jobType: "TEST" } };
    const inputFacets = { dataQualityAssertions: { assertions: [{ assertion: "unique", success: true, column: "id" }] } };
    s.describe(s.table("t", "id amount note"));
    s.run("star", { at: time(2), jobFacets, sql: "SELECT * FROM t WHERE amount < 0", inputs: ["t"] });
    s.run("cte", { at: time(2), jobFacets, sql: "WITH c AS (SELECT note FROM t) SELECT * FROM c", inputs: ["t"] });
    s.run("untyped", { at: time(2), sql: "SELECT count(*) FROM t", inputs: [{ ...s.table("t"), inputFacets }] });
    s.run("load", { sql: "SELECT x FROM a", inputs: ["a"], outputs: ["b"] });
    s.run("blind", { jobFacets, sql: "SELECT * FROM a WHERE y IS NULL", inputs: ["a"] });
    await s.deliver();
    expect((await s.impact("t.id", "DROP")).jobs).toEqual({ untyped: "BREAKS" });
    expect((await s.impact("t.amount", "DROP")).jobs).toEqual({ star: "BREAKS" });
    expect((await s.impact("t.note", "VALUES")).jobs).toEqual({ cte: "AFFECTED" });
    expect((await s.impact("a.x", "DROP")).jobs).toEqual({ load: "BREAKS" });
  });

  scenario("an input that leads to no listed output feeds them all", async (s) => {
    s.run("job", { sql: "INSERT INTO staging SELECT x FROM a", inputs: ["a"], outputs: ["published"] });
    await s.deliver();
    expect((await s.downstream("a")).assets).toEqual(["published", "staging"]);
  });

  scenario("a facet's CTE is no dataset, even where the SQL reads no table", async (s) => {
    const outputs = [s.table("t", "x", { columnLineage: s.columnLineage({ x: ["fixed.x"] }) })];
    s.run("job", { sql: "WITH fixed AS (SELECT 1 AS x) SELECT x FROM fixed", outputs });
    await s.deliver();
    expect(await s.look("fixed", "name")).toBeNull();
  });

  scenario("deleting a schema or a lineage facet ends what it said", async (s) => {
    s.describe(s.table("v", "x", { lineage: { inputs: [{ ...s.ref("a"), type: "DATASET" }] } }), time(1));
    s.describe(s.table("v", undefined, { schema: { _deleted: true }, lineage: { _deleted: true } }), time(3));
    await s.deliver();
    expect([(await s.upstream("v")).assets, (await s.upstream("v", { asOf: time(2) })).assets]).toEqual([[], ["a"]]);
    expect(await lookAt(s, "v", undefined, "columns { name }")).toEqual({ columns: [] });
    expect(await lookAt(s, "v", time(2), "columns { name }")).toEqual({ columns: [{ name: "x" }] });
  });

  scenario("a newer lifecycle facet takes a rename's old name with it", async (s) => {
    const runId = randomUUID();
    const renamed = s.table("live", undefined, lifecycle("RENAME", { previousIdentifier: s.ref("old") }));
    s.event("job", { runId, type: "START", at: time(1), inputs: ["a"], outputs: [renamed] });
    s.event("job", { runId, type: "COMPLETE", at: time(2), outputs: [s.table("live", undefined, lifecycle("OVERWRITE"))] });
    await s.deliver();
    expect((await s.upstream("live")).assets).toEqual(["a"]);
  });

  scenario("a job's lineage facet may name the job itself", async (s) => {
    const entry = { type: "JOB", namespace: s.jobs, name: "sink", inputs: [{ ...s.ref("a"), type: "DATASET" }] };
    s.event("sink", { at: time(1), jobFacets: { lineage: { entries: [entry] } } });
    await s.deliver();
    expect((await s.impact("a", "DROP")).jobs).toEqual({ sink: "BREAKS" });
  });

  scenario("a task takes an output back from a run that moves to another parent", async (s) => {
    const task = s.run("task", { minutes: 60, inputs: ["coarse"], outputs: ["t"] });
    const event = { runId: randomUUID(), inputs: ["fine"], outputs: ["t"] };
    s.event("model", { ...event, type: "START", at: time(1, 0, 1), runFacets: under(s, task) });
    await s.deliver();
    expect((await s.upstream("t")).assets).toEqual(["fine"]);
    s.event("model", { ...event, type: "COMPLETE", at: time(1, 0, 2), runFacets: under(s, randomUUID()) });
    await s.deliver();
    expect((await s.upstream("t")).assets).toEqual(["coarse", "fine"]);
  });

  scenario("a late run between a task and a model joins the two", async (s) => {
    const task = s.run("task", { minutes: 60, inputs: ["coarse"], outputs: ["t"] });
    const tool = randomUUID();
    s.run("model", { at: time(1, 0, 2), inputs: ["fine"], outputs: ["t"], runFacets: under(s, tool) });
    await s.deliver();
    s.event("tool", { runId: tool, type: "START", at: time(1, 0, 1), runFacets: under(s, task) });
    await s.deliver();
    expect((await s.upstream("t")).assets).toEqual(["fine"]);
  });

  scenario("a failed run does not bring back what a JobEvent ended, but stands in for a new output", async (s) => {
    s.event("job", { at: time(1), inputs: ["a"], outputs: ["ended"] });
    s.event("job", { at: time(2), inputs: ["a"], outputs: ["kept"] });
    s.run("job", { at: time(3), inputs: ["a"], outputs: ["ended", "fresh"], end: "FAIL" });
    await s.deliver();
    expect((await s.downstream("a")).assets).toEqual(["fresh", "kept"]);
  });

  scenario("a written table with two matches is ambiguous", async (s) => {
    const outputs = ["eu", "us"].map((region) => s.dataset(s.namespace, `shop.${region}.sale`, "x"));
    s.run("job", { sql: "INSERT INTO sale (x) SELECT x FROM a", inputs: ["a"], outputs });
    await s.deliver();
    expect(await s.upstream({ ...outputs[0], column: "x" })).toMatchObject({ assets: [], gaps: ["AMBIGUOUS_NAME"] });
    expect((await s.upstream(outputs[0])).assets).toEqual(["a"]);
  });

  scenario("a rename carries no column that the old table is known to lack", async (s) => {
    s.describe(s.table("next", "x"), time(1));
    const outputs = [s.table("live", undefined, lifecycle("RENAME", { previousIdentifier: s.ref("next") }))];
    s.run("swap", { at: time(2), outputs });
    s.run("enrich", { at: time(3), sql: "INSERT INTO live (y) SELECT y FROM a", inputs: ["a"], outputs: ["live"] });
    await s.deliver();
    expect([(await s.upstream("live.x")).assets, (await s.upstream("live.y")).assets]).toEqual([["next.x"], ["a.y"]]);
  });

  scenario("a dataset has the owners of its time", async (s) => {
    s.describe(s.table("t", "x"), time(1));
    s.run("job", { at: time(3), outputs: [s.table("t", undefined, ownedBy("first"))] });
    s.describe(s.table("t", undefined, { ownership: { _deleted: true } }), time(5));
    s.describe(s.table("t", undefined, ownedBy("second")), time(7));
    await s.deliver();
    const owners = await Promise.all([2, 4, 6, 8].map(async (day) => (await lookAt(s, "t", time(day), "owners")).owners));
    expect(owners).toEqual([[], ["first"], [], ["second"]]);
  });
});
