import { expect, test } from "vitest";
import { consumerMarkdown } from "../../src/cli/output/consumers.js";
import { time } from "../acceptance/stage.mjs";
import { describeServerRules } from "../support/server.js";

const CONSUMERS = `query ($of: AssetRef!, $change: ChangeKind!) { impact(of: $of, change: $change) {
  owners jobs { job { name } severity reason } consumers { dataset { name kind } severity path { name } } } }`;

const typed = (s, name, datasetType, more) =>
  s.dataset(`bi://${s.id}`, name, undefined, { datasetType: { datasetType }, ...more });

/** A view that names `amount`, with a chart that uses it and one that does not, each on a dashboard. */
async function shop(server) {
  const s = server.stage();
  s.describe(s.table("orders", "id amount country note"));
  s.run("view", { sql: "CREATE VIEW paid AS SELECT amount, country FROM orders", inputs: ["orders"], outputs: ["paid"] });
  s.run("copy", { at: time(2), sql: "CREATE TABLE kept AS SELECT country FROM paid", inputs: ["paid"], outputs: ["kept"] });
  const chart = (name, sql, table, column) => {
    const made = typed(s, name, "CHART", { dataSource: { uri: `https://bi.example.com/${name}` } });
    s.event(name, { at: time(3), sql, inputs: [table], outputs: [made] });
    const inputFields = [{ namespace: made.namespace, name, field: column }];
    const board = typed(s, `${name} board`, "dashboard", {
      columnLineage: { fields: { [column]: { inputFields } } },
      ownership: { owners: [{ name: `${name} team` }] },
    });
    s.event(board.name, { at: time(3), outputs: [board] });
  };
  chart("total", "SELECT sum(amount) AS total FROM orders", "orders", "total");
  chart("places", "SELECT country FROM paid", "paid", "country");
  chart("stored", "SELECT country FROM kept", "kept", "country");
  chart("notes", "SELECT note FROM orders", "orders", "note");
  s.event("train", { at: time(3), inputs: ["orders"], outputs: [typed(s, "churn", "MODEL")] });
  await s.deliver();
  return s;
}

const listed = ({ consumers }) => consumers.map(({ dataset, severity }) => `${severity} ${dataset.kind} ${dataset.name}`);

describeServerRules("dashboards, charts and models", (server) => {
  test("activeSince leaves out a job that has stopped, and no view of a catalog or a history, nor a declared report", async () => {
    const s = server.stage();
    const reading = (name, more) => ({ sql: "SELECT a FROM t", inputs: ["t"], outputs: [name], ...more });
    s.event("stopped", { at: time(1), ...reading("old") });
    s.event("listed", {
      at: time(1),
      ...reading("v", { jobFacets: { headwater_item: { source: s.id, id: "v", digest: "1" } } }),
    });
    s.run("typed", reading("w", { runFacets: { headwater_query: { kind: "definition" } } }));
    s.event("declared", { at: time(1), ...reading("report") }).producer = "headwater";
    await s.deliver();
    const { jobs } = await server.client.ask(
      "query ($of: AssetRef!, $since: DateTime) { impact(of: $of, change: DROP, activeSince: $since) { jobs { job { name } } } }",
      { of: s.ref("t"), since: time(5) },
    );
    expect(jobs.map(({ job }) => job.name).sort()).toEqual(["declared", "listed", "typed"]);
  });

  test("a kind and a link are those of the time that is asked about", async () => {
    const s = server.stage();
    const board = (type, uri) => typed(s, "board", type, { dataSource: { uri } });
    s.describe(s.dataset(`bi://${s.id}`, "board"), time(1));
    s.describe(board("CHART", "https://bi.example.com/1"), time(3));
    s.describe(board("DASHBOARD", "https://bi.example.com/2"), time(5));
    s.describe(board("TABLE", "jdbc:none"), time(7));
    await s.deliver();
    const at = (day) =>
      server.client.ask(`{ dataset(namespace: "bi://${s.id}", name: "board", asOf: "${time(day)}") { kind url } }`);
    expect(await Promise.all([2, 4, 6, 8].map(at))).toEqual([
      { kind: "DATASET", url: null },
      { kind: "CHART", url: "https://bi.example.com/1" },
      { kind: "DASHBOARD", url: "https://bi.example.com/2" },
      { kind: "DATASET", url: null },
    ]);
  });

  test("provenance follows the newest of a history's and a catalog's definitions of a view", async () => {
    const s = server.stage();
    const view = (table) => ({ sql: `CREATE VIEW v AS SELECT a FROM ${table}`, inputs: [table], outputs: ["v"] });
    const typed = (table, at) => s.run(table, { ...view(table), at, runFacets: { headwater_query: { kind: "definition" } } });
    typed("first", time(1));
    s.event("catalog", { ...view("second"), at: time(3) }).producer = "urn:headwater:catalog";
    typed("third", time(5));
    await s.deliver();
    const query = "query ($of: AssetRef!, $asOf: DateTime) { provenance(of: $of, asOf: $asOf) { steps { job { name } } } }";
    const jobsAt = async (asOf) => (await server.client.ask(query, { of: s.ref("v"), asOf })).steps.map(({ job }) => job.name);
    expect(await Promise.all([time(2), time(4), time(6)].map(jobsAt))).toEqual([["first"], ["catalog"], ["third"]]);
  });

  test("a dropped column breaks the charts that name it or read a view that does, and their dashboards", async () => {
    const s = await shop(server);
    const impact = await server.client.ask(CONSUMERS, { of: s.ref("orders.amount"), change: "DROP" });
    expect(listed(impact)).toEqual([
      "BREAKS DASHBOARD places board",
      "BREAKS DASHBOARD total board",
      "BREAKS CHART places",
      "BREAKS CHART total",
      "UNKNOWN MODEL churn",
    ]);
    expect(impact.consumers[0].path.map(({ name }) => name)).toEqual([
      "shop.public.orders",
      "shop.public.paid",
      "places",
      "places board",
    ]);
    expect(impact.jobs).toContainEqual({
      job: { name: "places" },
      severity: "BREAKS",
      reason: "Shows shop.public.paid, which would fail.",
    });
    expect(impact.owners).toEqual(["places team", "total team"]);
    expect(listed(await server.client.ask(CONSUMERS, { of: s.ref("orders.amount"), change: "VALUES" }))).toEqual([
      "UNKNOWN MODEL churn",
      "AFFECTED DASHBOARD total board",
      "AFFECTED CHART total",
    ]);
  });

  test("commands and tools give the kind and the link", async () => {
    const s = await shop(server);
    const where = ["--namespace", s.namespace];
    const call = async (name, input) => {
      const reply = await fetch(`${server.url}/mcp`, {
        method: "POST",
        headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
        body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } }),
      });
      return JSON.parse(JSON.parse(/\{.*\}/.exec(await reply.text())[0]).result.content[0].text).data;
    };
    const [impact, below, check] = await Promise.all([
      server.run(["impact", "orders.amount", ...where]),
      server.run(["downstream", "orders.amount", ...where]),
      server.run(["check", "-", "--dataset", "paid", ...where], { input: "SELECT amount FROM orders" }),
    ]);
    expect(impact.stdout).toContain("BREAKS    chart      total  https://bi.example.com/total\n");
    expect(below.stdout).toMatch(/total\.total {2}chart in bi:\S+ \(aggregation, total\) https:\/\/bi.example.com\/total\n/);
    expect(check.stdout).toContain("BREAKS    dashboard  places board\n");
    const chart = { asset: "total", datasetKind: "chart", url: "https://bi.example.com/total" };
    expect((await call("impact", { asset: "orders.amount", namespace: s.namespace })).consumers).toContainEqual(
      expect.objectContaining({ ...chart, severity: "BREAKS" }),
    );
    expect((await call("search", { query: "total", kind: "chart", namespace: `bi://${s.id}` })).hits).toMatchObject([chart]);
    expect(await call("describe", { asset: "total", namespace: `bi://${s.id}` })).toMatchObject(chart);
  });

  test("the newest facet decides, in any order, and only a web address is a link", async () => {
    const s = server.stage("newest first, one at a time");
    s.describe(typed(s, "a", "CHART", { dataSource: { uri: "https://bi.example.com/a" } }), time(1));
    s.describe(typed(s, "a", "TABLE", { dataSource: { uri: "javascript:alert(1)" } }), time(2));
    s.describe(typed(s, "b", "ml", { dataSource: { uri: "https://bi.example.com/b" } }), time(1));
    s.describe(s.dataset(`bi://${s.id}`, "b", "x"), time(2));
    await s.deliver();
    const look = (name) => s.look({ namespace: `bi://${s.id}`, name }, "kind url");
    expect(await look("a")).toEqual({ kind: "DATASET", url: null });
    expect(await look("b")).toEqual({ kind: "MODEL", url: "https://bi.example.com/b" });
  });

  test("a dbt run's exposure and a declared report have theirs", async () => {
    const s = server.stage();
    const name = `exposure.shop.${s.id}`;
    const exposures = [{ unique_id: name, type: "dashboard", url: "https://bi.example.com/sales" }];
    s.run("model", { outputs: [s.table("sales", "amount", { dbt_exposures: { exposures } })] });
    await s.deliver();
    expect(await s.look({ namespace: "dbt", name }, "kind url")).toEqual({ kind: "DASHBOARD", url: exposures[0].url });
    const declare = (more) =>
      server.client.ask("mutation ($report: ReportInput!) { declareReport(report: $report) { kind url } }", {
        report: { namespace: s.id, name: "pack", sources: [{ namespace: s.namespace, name: "shop.public.sales" }], ...more },
      });
    expect(await declare()).toEqual({ kind: "REPORT", url: null });
    expect(await declare({ kind: "CHART", url: "http://bi/1" })).toEqual({ kind: "CHART", url: "http://bi/1" });
    await expect(declare({ url: "bi/1" })).rejects.toThrow("must begin with http");
  });
});

test("a link stays one link in a comment", () => {
  const dataset = { name: "a", kind: "CHART", url: "https://bi/a>|[x](y)`" };
  expect(consumerMarkdown([{ dataset, severity: "AFFECTED" }]).at(-1)).toBe(
    "| AFFECTED | chart | `a` | <https://bi/a%3E%7C%5Bx%5D%28y%29%60> |",
  );
});
