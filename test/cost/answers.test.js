import { beforeAll, expect, test, vi } from "vitest";
import { label, Stage, time } from "../acceptance/stage.mjs";
import { ADMIN_KEY, as, createKey, EVENTUALLY } from "../govern/helpers.js";
import { describeServerRules, headwater } from "../support/server.js";
import { costing, historyQuery } from "./helpers.js";

const TIB = 2 ** 40;
const MARCH = 'from: "2026-03-01", to: "2026-04-01", prices: { perTib: 10 }';

/** A warehouse in which each table is built once in March, for so many TiB. */
function warehouse() {
  const s = new Stage();
  const build = (table, tib, select, inputs, at = time(2)) =>
    s.run(`build_${table}`, {
      at,
      sql: `create table ${table} as ${select}`,
      inputs,
      outputs: [table],
      runFacets: costing({ bytesBilled: tib * TIB }),
    });
  const dashboard = (name, sql, inputs) =>
    s.event(name, {
      at: time(3),
      sql,
      inputs,
      outputs: [s.table(name, undefined, { datasetType: { datasetType: "DASHBOARD" } })],
    });
  const read = (id, principal, sql, table, tib, at) =>
    historyQuery(s, id, principal, { bytesBilled: tib * TIB }, { sql, inputs: [table], at });

  s.describe(s.table("raw", "id amount status note spare"));
  build("orders", 8, "select id, amount, status, note, spare from raw", ["raw"]);
  build("paid", 2, "select id, amount from orders where status = 'paid'", ["orders"], time(2, 1));
  build("notes", 4, "select id, note from orders", ["orders"], time(2, 1));
  dashboard("sales", "insert into sales (total) select sum(p.amount) from paid p join notes n on n.id = p.id", ["paid", "notes"]);
  dashboard("volume", "insert into volume (n) select count(*) from orders", ["orders"]);
  build("ping", 1, "select spare from orders union all select spare from pong", ["orders", "pong"], time(2, 1));
  build("pong", 3, "select spare from ping", ["ping"], time(2, 2));
  s.run("pong_test", {
    at: time(3),
    sql: "select spare from pong",
    inputs: ["pong"],
    jobFacets: { jobType: { jobType: "TEST" } },
  });
  build("old", 5, "select id from raw", ["raw"]);
  read("q1", "=analyst", "select id from old", "old", 1, "2026-02-10T00:00:00Z");
  build("opaque", 1, "select id from raw", ["raw"]);
  s.run("notebook", { at: time(4), inputs: ["opaque"] });
  s.run("notebook", { at: time(5), inputs: ["raw"] });
  build("exported", 1, "select id from raw", ["raw"]);
  s.run("export", { at: time(4), inputs: ["exported"], outputs: [s.dataset("s3://partner", "drop")] });
  read("q2", "=analyst", "select amount from paid", "paid", 6, time(9));
  return s;
}

describeServerRules(
  "cost",
  (server) => {
    const s = warehouse();
    let admin;
    const cli = (...args) => headwater(["report", ...args, "--url", server.url], { env: { HEADWATER_API_KEY: ADMIN_KEY } });
    const amounts = (nodes, field) => Object.fromEntries(nodes.map((node) => [label(node.dataset), node[field].amount]));

    beforeAll(async () => {
      admin = as(server, ADMIN_KEY);
      await admin.send(s.take());
      await vi.waitUntil(async () => (await admin.ask("{ status { pendingEvents } }")).pendingEvents === 0, EVENTUALLY);
    });

    test("the report sets a month beside the last, and names the largest rise", async () => {
      const month = ["cost", "--by", "principal", "--month", "2026-03", "--price-per-tib", "10"];
      const [text, csv, bad] = await Promise.all([
        cli(...month),
        cli(...month, "--format", "csv"),
        cli(...month.slice(0, -1), "$5"),
      ]);
      expect(text.stdout).toMatch(/=analyst +60\.00 +6 TiB +1 +10\.00 +\+50\.00/);
      expect(text.stdout).toContain("310.00, in 9 runs.");
      expect(text.stdout).toContain("The largest rise is that of (no principal): 250.00.");
      expect(csv.stdout.split("\n")[2]).toBe(`'=analyst,60,${6 * TIB},0,0,0,0,0,0,1,10,50`);
      expect(bad).toMatchObject({ code: 2, stderr: expect.stringContaining("no currency") });
      const { errors } = await admin.reply("{ cost(by: DAY, prices: { perTib: -1 }) { notice } }");
      expect(errors[0].message).toContain("perTib must be between 0");
    });

    test("dashboards' shares add up, through a diamond and beside a cycle", async () => {
      const answer = await admin.ask(`{ dashboardCosts(${MARCH}) { shared { amount } unshared { amount }
        nodes { dataset { name } share { amount } upstream { amount } } } }`);
      expect(amounts(answer.nodes, "share")).toEqual({ sales: 100, volume: 40 });
      expect(amounts(answer.nodes, "upstream")).toEqual({ sales: 140, volume: 80 });
      expect([answer.shared.amount, answer.unshared.amount]).toEqual([140, 110]);
      const costOf = async (table) =>
        (
          await admin.ask(`{ dataset(namespace: "${s.namespace}", name: "shop.public.${table}") {
            cost(${MARCH}) { building { amount } reading { amount } upstream { amount } share { amount } } } }`)
        ).cost;
      expect(await costOf("paid")).toEqual({
        building: { amount: 20 },
        reading: { amount: 60 },
        upstream: { amount: 100 },
        share: null,
      });
      expect((await costOf("pong")).upstream.amount).toBe(120);
      const [one, all] = await Promise.all([cli("cost", "sales"), cli("cost", "--by", "dashboard")]);
      expect(one.stdout).toMatch(/orders +8 TiB +2 +4 TiB[\s\S]*Its share: 10 TiB billed/);
      expect(all.stdout).toMatch(/volume +dashboard +4 TiB +8 TiB/);
    });

    test("what nothing read depends on is unused, a filter or a join is a use, and a gap leaves it open", async () => {
      const { nodes, total, notice, completeness } = await admin.ask(`{ unusedCosts(${MARCH}) { total { amount } notice
        nodes { dataset { name } need unusedColumns unknownColumns } completeness { gaps { kind } } } }`);
      expect(nodes.map((node) => [label(node.dataset), node.need, `${node.unusedColumns}`, `${node.unknownColumns}`])).toEqual([
        ["old", "UNUSED", "", ""],
        ["pong", "UNUSED", "", ""],
        ["ping", "UNUSED", "", ""],
        ["orders", "NEEDED", "note,spare", ""],
        ["notes", "NEEDED", "note", ""],
        ["exported", "UNKNOWN", "", ""],
        ["opaque", "NEEDED", "", "id"],
      ]);
      expect(total.amount).toBe(90);
      expect(notice).toContain("only reads that emitted an OpenLineage event");
      expect(completeness.gaps.map(({ kind }) => kind).sort()).toEqual(["NO_COLUMN_LINEAGE", "UNKNOWN_DATASET"]);
      const { stdout } = await cli("unused");
      expect(stdout).toContain("Building 2 unused tables in all recorded time: 4 TiB billed.");
    });

    test("a limited reader sees the cost of their own jobs, and nothing as unused that a hidden reader may need", async () => {
      const datasets = ["notes", "paid"].map((table) => `${s.namespace}/shop.public.${table}`);
      const reader = as(server, await createKey(admin, "limited", ["READER"], { datasets }));
      const rows = "nodes { principal job { name } dataset { name } } total { amount }";
      const { data, errors } = await reader.reply(`{
        ${["PRINCIPAL", "JOB", "DATASET", "DAY"].map((by) => `${by}: cost(by: ${by}, ${MARCH}) { ${rows} }`).join(" ")}
        probe: cost(by: DAY, principal: "=analyst") { total { runs } }
        dashboardCosts { nodes { dataset { name } } }
        unusedCosts(${MARCH}) { nodes { dataset { name } need unusedColumns } completeness { gaps { message } } } }`);
      expect(errors).toBeUndefined();
      expect([data.PRINCIPAL, data.JOB, data.DATASET, data.DAY].map(({ total }) => total.amount)).toEqual([60, 60, 60, 60]);
      expect(data.probe.total.runs).toBe(0);
      expect(data.unusedCosts.nodes.map(({ need }) => need)).not.toContain("UNUSED");
      expect(JSON.stringify(data)).not.toMatch(/analyst|orders|sales/);
    });

    test("answers that were kept follow the graph when it changes", async () => {
      const at = time(10);
      s.event("archive", {
        at,
        inputs: ["pong"],
        outputs: [s.table("archive", undefined, { datasetType: { datasetType: "DASHBOARD" } })],
      });
      await admin.send(s.take());
      await vi.waitUntil(async () => (await admin.ask("{ status { pendingEvents } }")).pendingEvents === 0, EVENTUALLY);
      const shares = await admin.ask(`{ dashboardCosts(${MARCH}) { nodes { dataset { name } share { amount } } } }`);
      const near = (amount) => expect.closeTo(amount, 6);
      expect(amounts(shares.nodes, "share")).toEqual({
        sales: near(60 + 80 / 3),
        archive: near(40 + 80 / 3),
        volume: near(80 / 3),
      });
      const { nodes } = await admin.ask(`{ unusedCosts(${MARCH}) { nodes { dataset { name } need } } }`);
      expect(nodes.flatMap(({ dataset, need }) => (need === "UNUSED" ? label(dataset) : []))).toEqual(["old"]);
    });

    test("they follow a late charge, and other SQL", async () => {
      const sql = "create table paid as select id, amount from orders where note = 'paid'";
      s.run("build_paid", {
        at: time(2, 5),
        sql,
        inputs: ["orders"],
        outputs: ["paid"],
        runFacets: costing({ bytesBilled: TIB }),
      });
      await admin.send(s.take());
      await vi.waitUntil(async () => (await admin.ask("{ status { pendingEvents } }")).pendingEvents === 0, EVENTUALLY);
      expect((await admin.ask(`{ cost(by: JOB, ${MARCH}) { total { amount } } }`)).total.amount).toBe(320);
      const { nodes } = await admin.ask(`{ unusedCosts(${MARCH}) { nodes { dataset { name } unusedColumns } } }`);
      expect(nodes.find(({ dataset }) => label(dataset) === "orders").unusedColumns).toEqual(["status"]);
    });

    test("a need passes through a column that its table does not list", async () => {
      const from = (table, field) => ({ inputFields: [{ namespace: s.namespace, name: `shop.public.${table}`, field }] });
      const runFacets = costing({ bytesBilled: TIB });
      s.run("load", { at: time(11), outputs: [s.table("events", "kind body")], runFacets });
      s.run("pack", {
        at: time(12),
        inputs: ["events"],
        outputs: [
          s.table("packed", "doc", {
            columnLineage: { fields: { "doc.kind": from("events", "kind"), "doc.body": from("events", "body") } },
          }),
        ],
      });
      const shown = {
        datasetType: { datasetType: "DASHBOARD" },
        columnLineage: { fields: { kind: from("packed", "doc.kind") } },
      };
      s.run("show", { at: time(13), inputs: ["packed"], outputs: [s.table("kinds", "kind", shown)] });
      await admin.send(s.take());
      await vi.waitUntil(async () => (await admin.ask("{ status { pendingEvents } }")).pendingEvents === 0, EVENTUALLY);
      const { nodes } = await admin.ask(`{ unusedCosts(${MARCH}) { nodes { dataset { name } need unusedColumns } } }`);
      expect(nodes.find(({ dataset }) => label(dataset) === "events")).toMatchObject({ need: "NEEDED", unusedColumns: ["body"] });
    });
  },
  { adminKey: ADMIN_KEY },
);
