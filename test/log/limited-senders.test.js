import { generateKeyPairSync } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { SqlReader } from "../../src/derive/sql/sql-reader.js";
import { listDatasets } from "../../src/features/catalog/catalog.js";
import { datasetSubject, descriptionAt, ownersAt } from "../../src/features/catalog/lasting-facets.js";
import { datasetsOfRun, findRun, listRuns, otherAttempts, parentOf } from "../../src/features/catalog/runs.js";
import { lineageOf } from "../../src/features/lineage/lineage.js";
import { expiredActivities } from "../../src/features/retention/expired.js";
import { purgeActivities } from "../../src/features/retention/purge.js";
import { environmentOfDataset } from "../../src/graph/environments.js";
import { requestRebuild } from "../../src/graph/progress.js";
import { assetLabel } from "../../src/graph/read/assets.js";
import { findDataset } from "../../src/graph/read/find.js";
import { Reading } from "../../src/graph/read/reading.js";
import { namesOf } from "../../src/graph/store/datasets.js";
import { stateOf } from "../../src/model/activity.js";
import { matchesDataset } from "../../src/model/name-patterns.js";
import { withdrawalText } from "../../src/model/rulings.js";
import { withSender } from "../../src/model/sender.js";
import { labelsOf } from "../../src/model/tags.js";
import { captured } from "../producers/captured.js";
import { describeRules } from "../support/adapters.js";
import { SteppedGraph } from "../support/graph.js";

const hour = (number) => new Date(Date.UTC(2026, 2, 1, number)).toISOString();
const table = (name, facets) => ({ namespace: "postgres://db", name: `shop.public.${name}`, facets });
const folder = (name, facets) => ({ namespace: "s3://lake", name: `files/${name}`, facets });
const schema = (...names) => ({ schema: { fields: names.map((name) => ({ name })) } });
const linkTo = ({ namespace, name }) => ({ symlinks: { identifiers: [{ namespace, name, type: "TABLE" }] } });
const DROP = { lifecycleStateChange: { lifecycleStateChange: "DROP" } };
const REMARKS = {
  ...schema("id", "planted"),
  tags: { tags: [{ key: "pii", value: "no" }] },
  documentation: { description: "planted" },
  ownership: { owners: [{ name: "planted" }] },
};

let received = 0;

/** Gives the entries of a sender whose jobs are in a namespace. Each is received after the last. */
function sender(namespace, limits = { namespaces: [namespace] }) {
  return (name, at, { id = `${name} ${at}`, type = "COMPLETE", sql, parent, jobFacets, ...datasets }) => {
    const run = { runId: id, facets: { parent: parent && { run: { runId: parent } } } };
    const job = { namespace, name, facets: { sql: sql && { query: sql }, ...jobFacets } };
    const event = JSON.stringify({ eventTime: hour(at), eventType: type, run, job, ...datasets });
    return withSender(event, { by: `key:${namespace}`, at: hour(1000 + received++), ...limits });
  };
}

const [free, ours, theirs] = [sender("free", {}), sender("ours"), sender("theirs")];

describeRules("what a limited sender says", (mode) => {
  const sql = new SqlReader();
  let place;
  let graph;
  beforeAll(async () => {
    place = mode.store();
    graph = new SteppedGraph(await place.open(), sql);
  });
  afterAll(() => Promise.all([sql.close(), place.dispose()]));

  async function about(name, asOf) {
    const reading = await graph.read();
    const dataset = await findDataset(reading, name, asOf);
    if (!dataset) return undefined;
    const [names, subject] = await Promise.all([namesOf(reading, dataset.key), datasetSubject(reading, dataset)]);
    return {
      names: names.map((one) => one.name),
      columns: dataset.columns.map((column) => column.name),
      tags: labelsOf(names).tags.map(({ key, sentBy }) => `${key} ${sentBy}`),
      description: await descriptionAt(reading, subject),
      owners: await ownersAt(reading, subject),
      dropped: dataset.state?.dropped,
    };
  }

  async function sources({ namespace, name }, column) {
    const options = { direction: "upstream", depth: 1, indirect: true, maxNodes: 1000 };
    const { nodes } = await lineageOf(await graph.read(), { namespace, name, column }, options);
    return nodes.map(({ asset }) => assetLabel(asset).replace("shop.public.", "")).sort();
  }

  async function runOf(id) {
    const reading = await graph.read();
    const run = await findRun(reading, id);
    return {
      job: (await reading.get("jobs", run.activity.facts.job[1])).name,
      state: stateOf(run.activity),
      outputs: (await datasetsOfRun(reading, run, "outputs")).map(({ dataset }) => dataset.name.replace("shop.public.", "")),
      attempts: (await otherAttempts(reading, run)).length,
      parent: (await parentOf(reading, run))?.activity.runId,
      sql: run.activity.facts.sql !== undefined,
    };
  }

  const trail = async () =>
    (await graph.store.scan("trail", [{ group: "REFUSAL" }]))[0].map(({ value }) => `${value.by}: ${value.detail}`).join("\n");

  /** All at once, and one at a time in both directions. */
  async function inAnyOrder(texts, check) {
    const singly = texts.map((text) => [text]);
    for (const rounds of [[texts], singly.toReversed(), ...(mode.name === "embedded" ? [singly] : [])]) {
      await graph.empty();
      for (const round of rounds) await graph.load(round);
      await check();
    }
  }

  const UNTOUCHED = { names: ["shop.public.orders"], columns: ["id"], tags: [], owners: [] };
  const writesOrders = () => theirs("load", 1, { outputs: [table("orders", schema("id"))] });

  test("about another's dataset is not believed, but still gives its own run's lineage", async () => {
    const input = table("orders", { ...REMARKS, ...linkTo(table("planted")) });
    const copy = ours("copy", 2, { sql: "INSERT INTO mine SELECT * FROM orders", inputs: [input], outputs: [table("mine")] });
    const later = theirs("load", 5, { outputs: [table("orders", { documentation: { description: "true" } })] });
    const first = theirs("load", 0, { outputs: [table("orders", { documentation: { description: "first" } })] });
    await inAnyOrder([first, writesOrders(), copy, later], async () => {
      expect(await about(table("orders"))).toEqual({ ...UNTOUCHED, description: "true" });
      expect(await about(table("orders"), Date.parse(hour(3)) * 1000)).toEqual({ ...UNTOUCHED, description: "first" });
      expect(await sources(table("mine"), "planted")).toEqual(["orders.planted"]);
      expect(await trail()).toMatch(/key:ours: .*the tags, the links, the description.*columns.* of shop.public.orders/);
    });
  });

  test("does not respell another's dataset, which a pattern would then miss", async () => {
    const orders = { ...table("orders"), namespace: "postgres://db:5432" };
    const reads = (at) => ours("copy", at, { inputs: [table("orders")], outputs: [table("mine")] });
    await inAnyOrder([reads(0), theirs("load", 1, { outputs: [orders] }), reads(2)], async () => {
      const dataset = await findDataset(await graph.read(), table("orders"));
      expect(matchesDataset(["postgres://*:5432/shop.*"], dataset)).toBe(true);
    });
  });

  test("about a dataset that another of its jobs writes is believed, before or afterwards", async () => {
    const texts = [
      ours("load", 1, { outputs: [table("orders", schema("id"))] }),
      ours("scan", 2, { inputs: [table("orders", { ...REMARKS, ...linkTo(table("alias")) })] }),
      ours("clean", 3, { outputs: [table("orders", DROP)] }),
    ];
    await inAnyOrder(texts, async () => {
      expect(await about(table("orders"))).toEqual({
        names: ["shop.public.alias", "shop.public.orders"],
        columns: ["id", "planted"],
        tags: ["pii key:ours"],
        description: "planted",
        owners: ["planted"],
        dropped: true,
      });
    });
  });

  test("cannot drop, rename or link to another's dataset", async () => {
    const renamed = { lifecycleStateChange: { lifecycleStateChange: "RENAME", previousIdentifier: table("orders") } };
    const texts = [
      writesOrders(),
      ours("drop", 2, { outputs: [table("orders", { ...DROP, ...REMARKS })] }),
      ours("drop by SQL", 3, { sql: "DROP TABLE orders", outputs: [table("orders")] }),
      ours("rename", 4, { outputs: [table("mine", renamed)] }),
      ours("link", 5, { outputs: [folder("mine", linkTo(table("orders")))] }),
    ];
    await inAnyOrder(texts, async () => {
      expect(await about(table("orders"))).toEqual(UNTOUCHED);
      for (const what of [/a drop.* of shop.public.orders/, /a rename of shop.public.orders/, /another name|a link from/])
        expect(await trail()).toMatch(what);
    });
  });

  test("links its output to a name that nobody writes, if it was the first, and reads an input under both names", async () => {
    const texts = [
      ours("write", 2, { outputs: [folder("sales", linkTo(table("sales")))] }),
      theirs("take over", 1, { outputs: [folder("other", linkTo(table("sales")))] }),
      ours("read", 3, { inputs: [folder("orders", linkTo(table("orders")))], outputs: [table("mine")] }),
      writesOrders(),
    ];
    await inAnyOrder(texts, async () => {
      expect((await about(table("sales"))).names).toEqual(["shop.public.sales", "files/sales"]);
      expect(await about(table("orders"))).toEqual(UNTOUCHED);
      expect(await sources(table("mine"))).toEqual(["files/orders", "orders"]);
    });
  });

  test.each([
    ["an unlimited", free],
    ["another limited", theirs],
  ])("under the run id of %s sender makes a run of its own", async (_, owner) => {
    const dbt = { jobType: { integration: "DBT" } };
    const texts = [
      ours("intrude", 3, { id: "r", type: "FAIL", inputs: [table("planted")], outputs: [table("mine")] }),
      ours("model.p.x.sql.1", 2, { parent: "r", sql: "create table x as (select * from planted)", jobFacets: dbt }),
      owner("load", 1, { id: "r", type: "START", inputs: [table("raw")] }),
      owner("load", 4, { id: "r", outputs: [table("orders")] }),
    ];
    await inAnyOrder(texts, async () => {
      expect(await runOf("r")).toEqual({ job: "load", state: "COMPLETED", outputs: ["orders"], attempts: 0, sql: false });
      expect(await sources(table("orders"))).toEqual(["raw"]);
      expect((await listRuns(await graph.read(), undefined, {}, { first: 10 })).nodes).toHaveLength(2);
      expect(await trail()).toMatch(/key:ours: .*the run r\b/);
    });
  });

  test("adds to a run of its own job, whoever sent the rest", async () => {
    const unlimited = sender("ours", {});
    const texts = [unlimited("load", 1, { id: "r", type: "START" }), ours("load", 2, { id: "r", outputs: [table("mine")] })];
    await inAnyOrder(texts, async () => {
      expect(await runOf("r")).toMatchObject({ state: "COMPLETED", outputs: ["mine"], attempts: 0 });
      expect(await trail()).toBe("");
    });
  });

  test("names another's run as its parent, and takes nothing from it", async () => {
    const family = (parent, name) => [
      parent(name, 2, { id: name, inputs: [table("raw")], outputs: [table(name)] }),
      ours(`below ${name}`, 1, { id: `below ${name}`, parent: name, inputs: [table("fine")], outputs: [table(name)] }),
    ];
    await inAnyOrder([...family(theirs, "foreign"), ...family(ours, "own")], async () => {
      expect([await sources(table("foreign")), await sources(table("own"))]).toEqual([["fine", "raw"], ["fine"]]);
      expect((await runOf("below foreign")).parent).toBe("foreign");
      expect(await trail()).toMatch(/key:ours: .*speak for the job foreign/);
    });
  });

  test("writes nothing outside its datasets, by any way, and cannot say what feeds another's job", async () => {
    const narrow = sender("ours", { namespaces: ["ours"], datasets: ["postgres://db/shop.public.mine*"] });
    const inputs = [{ ...table("planted"), type: "DATASET" }];
    const entries = [
      { ...table("orders"), type: "DATASET", inputs },
      { namespace: "theirs", name: "load", type: "JOB", inputs },
    ];
    const script = "INSERT INTO mine SELECT id FROM planted; INSERT INTO orders (id, more) SELECT id, id FROM planted";
    const fedByJob = { lineage: { inputs: [{ type: "JOB", namespace: "theirs", name: "load" }] } };
    const texts = [
      writesOrders(),
      theirs("publish", 9, { outputs: [table("report", fedByJob)] }),
      narrow("list", 2, { inputs, outputs: [table("orders", REMARKS)] }),
      narrow("script", 3, { sql: script, inputs, outputs: [table("mine")] }),
      narrow("facet", 4, { jobFacets: { lineage: { entries } } }),
      narrow("link", 5, { outputs: [table("mine2", linkTo(table("unused")))] }),
    ];
    await inAnyOrder(texts, async () => {
      expect(await about(table("orders"))).toEqual(UNTOUCHED);
      const upstream = await Promise.all(["orders", "report", "mine"].map((name) => sources(table(name))));
      expect(upstream).toEqual([[], [], ["planted"]]);
      expect((await about(table("mine2"))).names).toEqual(["shop.public.mine2"]);
      expect((await trail()).match(/a write of shop.public.orders/g)).toHaveLength(3);
      expect(await trail()).toMatch(/the inputs of the job load/);
    });
  });

  test("cannot make another's dbt project a developer's", async () => {
    const model = (name, target, namespaces) =>
      withSender(
        JSON.stringify({
          eventTime: hour(1),
          eventType: "COMPLETE",
          run: {
            runId: name,
            facets: {
              dbt_run: { project_name: "shop", invocation_id: name },
              tags: { tags: [{ key: "environment", value: target }] },
            },
          },
          job: {
            namespace: name,
            name: "model",
            facets: { jobType: { integration: "DBT", jobType: "MODEL" }, dbt_node: { unique_id: "model.shop.orders" } },
          },
          outputs: [{ namespace: "postgres://db", name: `shop.${name}.orders` }],
        }),
        { by: `key:${name}`, at: hour(2), namespaces },
      );
    const outsideProduction = async (namespaces) => {
      await graph.empty();
      await graph.load([model("theirs", "main"), model("ours", "prod", namespaces)]);
      const [{ value }] = await graph.store.page("environments", undefined, 1);
      return Object.values(value.projects).flatMap(Object.values).length;
    };
    expect([await outsideProduction(undefined), await outsideProduction(["ours"])]).toEqual([1, 0]);
  });

  test("takes a schema out of production only if its limit on datasets covers that", async () => {
    const dbt_import = {
      project: "own",
      id: "1",
      namespace: "postgres://db",
      schema: "shop.public",
      node: "model.own.planted",
      environment: "dev",
    };
    const event = { eventTime: hour(2), producer: "urn:headwater:import", dataset: table("planted", { dbt_import }) };
    const environmentAfter = async (limits) => {
      await graph.empty();
      await graph.load([writesOrders(), withSender(JSON.stringify(event), { by: "key:ours", at: hour(3), ...limits })]);
      const reading = await graph.read();
      return environmentOfDataset(reading, (await findDataset(reading, table("orders"))).key);
    };
    expect(await environmentAfter({ datasets: ["shop.public.*"] })).toBe("dev");
    expect(await environmentAfter({ datasets: ["shop.public.planted"] })).toBe("production");
    expect(await environmentAfter({ namespaces: ["postgres://db"] })).toBe("production");
    expect(await trail()).toMatch(/key:ours: .*the environment of shop.public/);
  });

  test("neither feeds an exposure outside its datasets, nor ends another's", async () => {
    const board = { namespace: "dbt", name: "exposure.shop.board" };
    const showing = (...names) => ({ dbt_exposures: { exposures: names.map((unique_id) => ({ unique_id })) } });
    const narrow = sender("theirs", { by: "key:narrow", jobs: ["mine*"], datasets: ["shop.public.mine*"] });
    const texts = [
      theirs("load", 1, { outputs: [table("orders", showing(board.name))] }),
      narrow("mine", 2, { inputs: [table("orders", showing())], outputs: [table("mine", showing(board.name))] }),
    ];
    await inAnyOrder(texts, async () => {
      expect(await sources(board)).toEqual(["orders"]);
      expect(await trail()).toMatch(/key:narrow: .*a write of exposure.shop.board/);
    });
  });

  test("is withdrawn by when it was received, wherever the withdrawal stands, and another's copy stays", async () => {
    const good = ours("load", 5, { inputs: [table("raw")], outputs: [table("mine")] });
    const from = hour(1000 + received);
    const bad = ours("load", 6, { inputs: [table("planted")], outputs: [table("mine", REMARKS)] });
    const backdated = ours("other", -9000, { outputs: [table("old")] });
    const copied = [ours, sender("ours", { by: "key:second" })].map((one) => one("copy", 1, { outputs: [table("copied")] }));
    const withdrawal = withdrawalText({ withdrawal: { sender: "key:ours", from, to: hour(1000 + received) }, eventTime: from });
    await inAnyOrder([good, bad, backdated, ...copied, withdrawal], async () => {
      expect(await sources(table("mine"))).toEqual(["raw"]);
      const { nodes } = await listDatasets(await graph.read(), {}, { first: 100 });
      expect(nodes.map(({ name }) => name.replace("shop.public.", ""))).toEqual(["copied", "mine", "raw"]);
      expect((await about(table("mine"))).tags).toEqual([]);
    });
  });

  test("does not stand in for what is believed when retention chooses", async () => {
    const described = (description) => [table("orders", { documentation: { description } })];
    const texts = [1, 2, 3, 4, 5, 6].map((at) =>
      theirs("load", at, { outputs: at === 3 ? described("true") : [table("orders")] }),
    );
    await graph.empty();
    await graph.load([...texts, ours("read", 7, { inputs: described("planted") })]);
    const [reading, horizon] = [await graph.read(), Date.parse(hour(10)) * 1000];
    const parts = { store: graph.store, log: graph.log, sql, signingKey: () => generateKeyPairSync("ed25519").privateKey };
    expect(await purgeActivities(parts, await expiredActivities(() => new Reading(reading), horizon), horizon)).toBeGreaterThan(
      0,
    );
    await requestRebuild(graph.store);
    await graph.settle();
    expect((await about(table("orders"))).description).toBe("true");
  });

  // The rules are the same in both modes, and these are many events.
  for (const name of mode.name === "embedded" ? ["spark-1.37", "airflow", "dbt-run", "dbt-run-structured"] : []) {
    test(`costs an honest producer no lineage: ${name}`, async () => {
      const events = captured(name);
      const lineage = async (limits) => {
        await graph.empty();
        await graph.load(events.map((event) => withSender(JSON.stringify(event), { by: "key:honest", at: hour(0), ...limits })));
        const reading = await graph.read();
        const { nodes } = await listDatasets(reading, {}, { first: 1000 });
        const found = {};
        for (const dataset of nodes.filter(({ record }) => record.writer)) {
          const columns = [undefined, ...dataset.columns.map((column) => column.name)];
          found[dataset.name] = [await about(dataset), await Promise.all(columns.map((column) => sources(dataset, column)))];
        }
        return { found, runs: (await listRuns(reading, undefined, {}, { first: 1000 })).nodes.map(({ key }) => key) };
      };
      const unlimited = await lineage({});
      expect(Object.keys(unlimited.found).length).toBeGreaterThan(1);
      expect(await lineage({ namespaces: [...new Set(events.map(({ job }) => job.namespace))] })).toEqual(unlimited);
    });
  }
});
