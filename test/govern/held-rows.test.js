import { expect, test } from "vitest";
import { label, time } from "../acceptance/stage.mjs";
import { describeServerRules } from "../support/server.js";
import { ASSET, deliver, tags } from "./helpers.js";

const lifecycle = (s, table, change, more) =>
  s.table(table, undefined, { lifecycleStateChange: { lifecycleStateChange: change, ...more } });
const STREAMING = { jobType: { processingType: "STREAMING", integration: "X" } };

/** Every table has the one column `v`. */
function shorthand(s) {
  const write = (verb) => (day, to, from, more) =>
    s.run(to, { at: time(day), sql: `${verb(to)} SELECT v FROM ${from}`, inputs: [from], outputs: [to], ...more });
  return {
    s,
    append: write((to) => `INSERT INTO ${to} (v)`),
    replace: write((to) => `CREATE OR REPLACE TABLE ${to} AS`),
    view: write((to) => `CREATE OR REPLACE VIEW ${to} AS`),
    mark: (day, table, change) => s.run(`mark ${table}`, { at: time(day), outputs: [lifecycle(s, table, change)] }),
    script: (day, table, sql) => s.run(`script ${table}`, { at: time(day), sql, outputs: [table] }),
  };
}

/** The job of `t` writes with `sql` from people, and the next day from leads. */
const switched = (sql, more) => (kit) => {
  for (const [index, from] of ["people", "leads"].entries())
    kit.s.run("t", { at: time(index + 1), sql: sql(from), inputs: [from], outputs: ["t"], ...more });
};
const appended = switched((from) => `INSERT INTO t (v) SELECT v FROM ${from}`);
const then = (first, next) => (kit) => [first(kit), next(kit)];

/** What happens, and the tables that then hold `people.v`. */
const CASES = {
  "a MERGE": [switched((from) => `MERGE INTO t USING ${from} f ON t.v = f.v WHEN NOT MATCHED THEN INSERT (v) VALUES (f.v)`), "t"],
  "an UPDATE": [switched((from) => `UPDATE t SET v = f.v FROM ${from} f WHERE t.v IS NULL`), "t"],
  "an overwrite of one partition": [
    switched((from) => `INSERT OVERWRITE TABLE t PARTITION (day = '${from}') SELECT v FROM ${from}`),
    "t",
  ],
  "a stream that was replaced by another": [
    switched((from) => `INSERT INTO t (v) SELECT v FROM ${from}`, { jobFacets: STREAMING, end: null }),
    "t",
  ],
  "the same, once its table is truncated": [
    then(
      switched((from) => `INSERT INTO t (v) SELECT v FROM ${from}`, { jobFacets: STREAMING, end: null }),
      ({ mark }) => mark(3, "t", "TRUNCATE"),
    ),
    "",
  ],
  "lineage from a facet alone": [
    ({ s }) => {
      for (const [index, from] of ["people", "leads"].entries()) {
        const outputs = [s.table("t", "v", { columnLineage: s.columnLineage({ v: [`${from}.v`] }) })];
        s.run("t", { at: time(index + 1), inputs: [from], outputs });
      }
    },
    "t",
  ],
  "failed runs, of which one wrote rows": [
    ({ s, append }) => {
      for (const table of ["t", "u"]) append(1, table, "leads");
      append(2, "t", "people", { end: "FAIL", outputs: [s.table("t", undefined, { outputStatistics: { rowCount: 3 } })] });
      append(2, "u", "people", { end: "FAIL" });
    },
    "t",
  ],
  "a job that no longer has the output": [
    ({ s, append }) => [append(1, "t", "people"), s.event("t", { at: time(2), inputs: ["leads"], outputs: ["u"] })],
    "t",
  ],
  "a failed replacement": [then(appended, ({ replace }) => replace(3, "t", "leads", { end: "FAIL" })), "t"],
  "a CREATE that may have found the table there": [then(appended, ({ mark }) => mark(3, "t", "CREATE")), "t"],
  "a DELETE of some rows": [then(appended, ({ script }) => script(3, "t", "DELETE FROM t WHERE v > 'm'")), "t"],
  "a DELETE of all rows": [then(appended, ({ script }) => script(3, "t", "DELETE FROM t")), ""],
  "a TRUNCATE on its own": [then(appended, ({ script }) => script(3, "t", "TRUNCATE TABLE t")), ""],
  "a DELETE before each INSERT": [switched((from) => `DELETE FROM t; INSERT INTO t (v) SELECT v FROM ${from}`), ""],
  "a table that is made again before each INSERT": [
    switched((from) => `DROP TABLE IF EXISTS t; CREATE TABLE t (v text); INSERT INTO t (v) SELECT v FROM ${from}`),
    "",
  ],
  "a table that is made only if it is missing": [
    switched((from) => `CREATE TABLE IF NOT EXISTS t (v text); INSERT INTO t (v) SELECT v FROM ${from}`),
    "t",
  ],
  "a replacement": [then(appended, ({ replace }) => replace(3, "t", "leads")), ""],
  "a TRUNCATE in a facet": [then(appended, ({ mark }) => mark(3, "t", "TRUNCATE")), ""],
  "a TRUNCATE in a DatasetEvent": [then(appended, ({ s }) => s.describe(lifecycle(s, "t", "TRUNCATE"), time(3))), ""],
  "a DROP, and new rows": [then(appended, ({ mark, append }) => [mark(3, "t", "DROP"), append(4, "t", "leads")]), ""],
  "a copy that outlives the rows": [then(appended, ({ replace, mark }) => [replace(3, "u", "t"), mark(4, "t", "TRUNCATE")]), "u"],
  "a copy that is made again without them": [
    then(appended, ({ replace, mark }) => [replace(3, "u", "t"), mark(4, "t", "TRUNCATE"), replace(5, "u", "t")]),
    "",
  ],
  "a copy from before they came": [({ append }) => [append(1, "u", "t"), append(2, "u", "leads"), append(3, "t", "people")], "t"],
  "a script that makes its staging table anew, and the table that it appends to": [
    ({ s }) => {
      for (const [index, from] of ["people", "leads"].entries()) {
        const copies = "CREATE OR REPLACE TABLE t AS SELECT v FROM stage; INSERT INTO u (v) SELECT v FROM stage";
        const sql = `CREATE OR REPLACE TABLE stage AS SELECT v FROM ${from}; ${copies}`;
        s.run("script", { at: time(index + 1), sql, inputs: [from], outputs: ["stage", "t", "u"] });
      }
    },
    "u",
  ],
  "a script that drops its staging table": [
    switched((from) => `CREATE TABLE stage AS SELECT v FROM ${from}; INSERT INTO t (v) SELECT v FROM stage; DROP TABLE stage`),
    "t",
  ],
  "a script that adds to a table, copies it, and only then empties it": [
    then(appended, ({ s }) => {
      const sql = "INSERT INTO t (v) SELECT v FROM leads; INSERT INTO u (v) SELECT v FROM t; TRUNCATE t";
      s.run("sweep", { at: time(3), sql, inputs: ["leads"], outputs: ["t", "u"] });
    }),
    "u",
  ],
  "a script that empties a table, adds to it and copies it": [
    then(appended, ({ s }) => {
      const sql = "DELETE FROM t; INSERT INTO t (v) SELECT v FROM leads; INSERT INTO u (v) SELECT v FROM t";
      s.run("sweep", { at: time(3), sql, inputs: ["leads"], outputs: ["t", "u"] });
    }),
    "",
  ],
  "a materialized view of rows that went": [
    then(appended, ({ s, mark }) => {
      s.run("w", { at: time(3), sql: "CREATE MATERIALIZED VIEW w AS SELECT v FROM t", inputs: ["t"], outputs: ["w"] });
      mark(4, "t", "TRUNCATE");
    }),
    "w",
  ],
  "a rename in SQL": [
    then(appended, ({ s }) => s.run("rename", { at: time(3), sql: "ALTER TABLE t RENAME TO u", outputs: ["t", "u"] })),
    "u",
  ],
  "a rename": [
    then(appended, ({ s, append }) => {
      s.run("rename", { at: time(3), outputs: [lifecycle(s, "u", "RENAME", { previousIdentifier: s.ref("t") })] });
      append(4, "t", "leads");
    }),
    "u",
  ],
  "a view that was defined anew, and what was copied from it": [
    ({ view, append }) => [view(1, "w", "people"), append(2, "t", "w"), view(3, "w", "leads"), append(4, "u", "w")],
    "t",
  ],
  "a view that another job defined anew": [
    ({ s, view }) => {
      view(1, "w", "people");
      s.run("other", { at: time(2), sql: "CREATE OR REPLACE VIEW w AS SELECT v FROM leads", inputs: ["leads"], outputs: ["w"] });
    },
    "",
  ],
  "a view of rows that stay": [then(appended, ({ view }) => view(3, "w", "t")), "t w"],
  "a view of rows that went": [then(appended, ({ view, mark }) => [view(3, "w", "t"), mark(4, "t", "TRUNCATE")]), ""],
  "declarations, of which one had a run": [
    ({ s }) => {
      for (const table of ["t", "u"])
        for (const [index, from] of ["people", "leads"].entries())
          s.event(table, { at: time(1 + 2 * index), sql: `SELECT v FROM ${from}`, inputs: [from], outputs: [table] });
      s.run("t", { at: time(2), outputs: ["t"] });
    },
    "t",
  ],
  "a table that is made from itself every night": [
    ({ s, replace }) => {
      replace(1, "t", "people");
      for (let day = 2; day < 28; day++) replace(day, "t", "t");
      s.describe(s.table("t", "v"));
    },
    "t",
  ],
};

describeServerRules("personal data is where it was put", (server) => {
  const begin = () => {
    const s = server.stage();
    s.describe(s.table("people", "v", tags(`v:${s.id}=yes`)));
    s.describe(s.table("leads", "v"));
    return shorthand(s);
  };
  const plan = (s, of) =>
    s.client.ask(
      `query($of: AssetRef!) { erasurePlan(of: $of) { targets { dataset { name } owners findBy { form path ${ASSET} } }
        unknown { dataset { name } reason } upstream ${ASSET} completeness { gaps { kind job { name } } } } }`,
      { of: s.ref(of) },
    );

  test.for(Object.entries(CASES))("after %s", async ([, [history, holders]]) => {
    const kit = begin();
    const { s } = kit;
    history(kit);
    await deliver(s);
    const tables = ["people", ...holders.split(" ").filter(Boolean)];
    expect(Object.keys(await s.tagged(s.id))).toEqual(tables.map((table) => `${table}.v`));
    const { targets, unknown } = await plan(s, "people.v");
    expect([targets.map(({ dataset }) => label(dataset)).sort(), unknown]).toEqual([tables, []]);
    const { nodes } = await s.client.ask(
      "query($namespace: String) { datasets(namespace: $namespace) { nodes { name columns { tags { key } } } } }",
      { namespace: s.namespace },
    );
    expect(nodes.filter(({ columns }) => columns.some((column) => column.tags.length > 0)).map(label)).toEqual(tables);
  });

  test("a plan has the path, the owners, the sources and the doubtful places of rows that stay", async () => {
    const { s, append, replace } = begin();
    replace(1, "stage", "people");
    append(2, "archive", "stage", { owner: "records" });
    s.run("totals", {
      at: time(2),
      sql: "INSERT INTO totals (v) SELECT count(v) FROM stage",
      inputs: ["stage"],
      outputs: ["totals"],
    });
    replace(3, "stage", "leads");
    await deliver(s);
    await s.client.ask('mutation($namespace: String!) { retireJob(namespace: $namespace, name: "archive") { name } }', {
      namespace: s.jobs,
    });
    const { targets, unknown } = await plan(s, "people.v");
    expect(targets.map(({ owners, findBy }) => [owners, findBy[0].path.map(label)])).toEqual([
      [[], ["people.v"]],
      [["records"], ["people.v", "stage.v", "archive.v"]],
    ]);
    expect(unknown.map(({ dataset, reason }) => [label(dataset), reason])).toEqual([["totals", "AGGREGATED"]]);
    expect((await plan(s, "archive.v")).upstream.map(label)).toEqual(["stage.v", "people.v"]);
    expect((await plan(s, "stage.v")).upstream.map(label)).toEqual(["leads.v"]);
    const { nodes } = await s.client.ask(
      `query($tag: String) { search(text: "archive", tag: $tag) { nodes { asset ${ASSET} } } }`,
      {
        tag: s.id.toUpperCase(),
      },
    );
    expect(nodes.map(({ asset }) => label(asset))).toEqual(["archive.v"]);
  });

  test("rows of unknown lineage are a gap for as long as they are anywhere", async () => {
    const { s, append, replace, mark } = begin();
    const gaps = async () => {
      const { data } = await s.client.reply(
        `query($key: String!, $namespace: String) { exposure(key: $key) { completeness { gaps { kind job { name } } } }
          coverage(namespace: $namespace, kinds: [UNKNOWN_COLUMN_LINEAGE]) { nodes { dataset { name } } } }`,
        { key: s.id, namespace: s.namespace },
      );
      expect((await plan(s, "people.v")).completeness).toEqual(data.exposure.completeness);
      return [
        data.exposure.completeness.gaps.map(({ job }) => job.name),
        data.coverage.nodes.map(({ dataset }) => label(dataset)),
      ];
    };
    append(1, "t", "people", { sql: undefined });
    append(2, "t", "leads");
    replace(3, "u", "t");
    await deliver(s);
    expect(await gaps()).toEqual([["t"], ["t"]]);
    expect((await plan(s, "u.v")).completeness.gaps).toEqual([{ kind: "NO_COLUMN_LINEAGE", job: { name: "t" } }]);
    mark(4, "t", "TRUNCATE");
    await deliver(s);
    expect(await gaps()).toEqual([["t"], []]);
    replace(5, "u", "t");
    await deliver(s);
    expect(await gaps()).toEqual([[], []]);
    expect((await plan(s, "u.v")).completeness.gaps).toEqual([]);
  });

  test("an aggregate keeps the identifier if it picks values, or if nobody knows", async () => {
    const { s } = begin();
    const calls = {
      most: "max(v)",
      some: "any_value(v)",
      joined: "string_agg(v, ',')",
      listed: "array_agg(v)",
      n: "count(v)",
      total: "sum(v)",
    };
    for (const [table, call] of Object.entries(calls))
      s.run(table, { sql: `SELECT ${call} AS v FROM people`, inputs: ["people"], outputs: [table] });
    s.run("flag", { sql: "SELECT CASE WHEN v > 'm' THEN 1 END AS v FROM people", inputs: ["people"], outputs: ["flag"] });
    const selects = { distinct: "DISTINCT city FROM people", counted: "city, count(*) AS n FROM people GROUP BY city" };
    for (const [table, select] of Object.entries(selects))
      s.run(table, { sql: `SELECT ${select}`, inputs: ["people"], outputs: [table] });
    const steps = {
      vague: { type: "DIRECT", subtype: "AGGREGATION" },
      masking: { type: "DIRECT", subtype: "AGGREGATION", masking: true },
      summed: { type: "DIRECT", subtype: "AGGREGATION", description: "SUM(v)" },
      ranked: { type: "INDIRECT", subtype: "WINDOW" },
      sorted: { type: "INDIRECT", subtype: "SORT" },
    };
    for (const [table, step] of Object.entries(steps)) {
      const fields = { v: { inputFields: [{ ...s.ref("people"), field: "v", transformations: [step] }] } };
      s.run(table, { inputs: ["people"], outputs: [s.table(table, "v", { columnLineage: { fields } })] });
    }
    await deliver(s);
    const { targets, unknown } = await plan(s, "people.v");
    expect(targets.map(({ dataset }) => label(dataset))).toEqual(["people", "joined", "listed", "most", "some", "vague"]);
    expect(Object.fromEntries(unknown.map(({ dataset, reason }) => [label(dataset), reason]))).toEqual({
      distinct: "NO_IDENTIFIER",
      counted: "AGGREGATED",
      flag: "NO_IDENTIFIER",
      ranked: "NO_IDENTIFIER",
      masking: "AGGREGATED",
      n: "AGGREGATED",
      summed: "AGGREGATED",
      total: "AGGREGATED",
      sorted: "ROWS_ONLY",
    });
    const tagged = await s.tagged(s.id);
    expect(["most", "flag", "ranked", "sorted"].map((table) => tagged[`${table}.v`])).toEqual([false, true, true, undefined]);
  });
});
