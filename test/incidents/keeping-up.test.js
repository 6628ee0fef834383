import { describe, expect, onTestFinished, test, vi } from "vitest";
import { veiled } from "../../src/features/access/veil/veil.js";
import { deadlinesAtRisk } from "../../src/features/incidents/at-risk.js";
import { troubleOf } from "../../src/features/incidents/listing.js";
import { datasetsReached } from "../../src/features/incidents/reach.js";
import { CommitFeed } from "../../src/features/incidents/watch/commit-feed.js";
import { Catalog } from "../../src/features/promises/catalog.js";
import { promisesOf } from "../../src/features/promises/promises.js";
import { RESHAPES } from "../../src/features/reshapes/journal.js";
import { Shapes } from "../../src/features/reshapes/shapes.js";
import { requireAsset } from "../../src/graph/read/find.js";
import { Reading } from "../../src/graph/read/reading.js";
import { DIGESTS_ROW } from "../../src/model/digests.js";
import { label } from "../acceptance/stage.mjs";
import { contract } from "../promises/helpers.js";
import { SteppedGraph } from "../support/graph.js";
import { ago, daily, dashboard, latency, TO_TEAM, useScenes } from "./helpers.js";

const begin = useScenes();
const FAIL = { end: "FAIL" };
const governed = (rules) => ({ "governance.yaml": { ...TO_TEAM["governance.yaml"], ...rules } });

/** The tables that were scanned during the work. */
async function scannedBy(scene, work) {
  const scan = vi.spyOn(Object.getPrototypeOf(scene.feed.store), "scan");
  onTestFinished(() => scan.mockRestore());
  scan.mockClear();
  await work();
  return new Set(scan.mock.calls.map(([table]) => table));
}

describe("what an incident reaches", () => {
  const reached = async (scene, reading = scene.read()) => (await datasetsReached(reading, scene.incidents[0])).map(label);
  const failed = async (files) => {
    const scene = await begin(files);
    scene.builds("mart", ["raw"], 30);
    scene.builds("report", ["mart"], 29);
    scene.builds("raw", [], 9, FAIL);
    await scene.open();
    expect(await reached(scene)).toEqual(["raw", "mart", "report"]);
    return scene;
  };

  test("is not walked again after ordinary runs, and follows each change of lineage", async () => {
    const scene = await failed();
    const isTroubled = async (name) => {
      const reading = scene.read();
      return (await troubleOf(reading, (await requireAsset(reading, scene.ref(name))).dataset)).upstream;
    };
    expect(await isTroubled("report")).toBe(true);
    scene.builds("mart", ["raw"], 8);
    await scene.open();
    expect(await scannedBy(scene, () => Promise.all([reached(scene), isTroubled("report")]))).toEqual(new Set(["incidents"]));
    scene.builds("report", ["other"], 7);
    dashboard(scene, "board", ["mart"]);
    await scene.open();
    expect([await reached(scene), await isTroubled("report")]).toEqual([["raw", "mart", "board"], false]);
    scene.run("drop", {
      at: ago(6),
      outputs: [scene.table("mart", undefined, { lifecycleStateChange: { lifecycleStateChange: "DROP" } })],
    });
    expect(await scene.open()).toEqual(["RUN_FAILED raw", "SCHEMA_DRIFT mart"]);
    const failure = scene.incidents.find(({ symptoms }) => symptoms[0].kind === "RUN_FAILED");
    expect((await datasetsReached(scene.read(), failure)).map(label)).toEqual(["raw", "board"]);
  });

  test("follows the commits of a process that keeps no journal, and of the next leader", async () => {
    const scene = await failed();
    const { sql } = scene.graph;
    const derive = (store) => new SteppedGraph(store, sql).load(scene.take().map((event) => JSON.stringify(event)));
    scene.builds("first", ["report"], 5);
    await derive(scene.store);
    expect(await reached(scene)).toContain("first");
    scene.builds("second", ["first"], 4);
    await derive(new CommitFeed(scene.store).store);
    expect(await reached(scene)).toContain("second");
  });

  test("is cut down for each reader, also when a dataset moves within its limits", async () => {
    const scene = await failed();
    const limited = (limits) => {
      const { store, log, sql, naming, caches } = scene.read();
      return new Reading(veiled({ store, log, sql, naming, caches, pendingEvents: 0 }, limits));
    };
    const limits = { jobs: ["build_mart", "visitor"] };
    expect(await reached(scene, limited({ datasets: ["*raw", "*report"] }))).toEqual(["raw", "report"]);
    expect(await reached(scene, limited(limits))).toEqual(["mart"]);
    scene.run("visitor", { at: ago(3), inputs: ["mart"], outputs: ["report"] });
    await scene.open();
    expect(await reached(scene, limited(limits))).toEqual(["mart", "report"]);
  });

  test("has a job again that was succeeded, once that tries again without naming its output", async () => {
    const scene = await failed();
    const outputs = [scene.table("totals", undefined, { lifecycleStateChange: { lifecycleStateChange: "OVERWRITE" } })];
    for (const hour of [28, 27, 26]) scene.run("old", { at: ago(hour), inputs: ["report"], outputs });
    scene.run("new", { at: ago(5), inputs: ["other"], outputs });
    await scene.open();
    expect(await reached(scene)).not.toContain("totals");
    scene.run("old", { at: ago(2), ...FAIL });
    await scene.graph.load(scene.take().map((event) => JSON.stringify(event)));
    expect(await reached(scene)).toContain("totals");
  });

  test("has a deadline at risk until a later write puts it off", async () => {
    const scene = await failed({ ...TO_TEAM, "report.odcs.json": contract("report", "report", [], latency(30)) });
    const atRisk = async () =>
      (await deadlinesAtRisk(scene.read(), scene.incidents[0], scene.time)).map(({ dataset }) => label(dataset));
    expect(await atRisk()).toEqual([]);
    scene.builds("mart", ["raw"], 8, { minutes: 300 });
    await scene.open();
    expect(await atRisk()).toEqual(["report"]);
    scene.builds("report", ["mart"], 1);
    await scene.open();
    expect(await atRisk()).toEqual([]);
  });
});

test("a dataset that arrives or changes gets its promises without a pass over all names", async () => {
  const scene = await begin({ ...TO_TEAM, "late.odcs.json": contract("late", "late", ["id"]) });
  scene.builds("mart", ["raw"], 5);
  await scene.open();
  scene.builds("late", ["raw"], 4, { outputs: [scene.table("late", "other")] });
  expect(await scannedBy(scene, async () => expect(await scene.open()).toEqual(["CONTRACT_BROKEN late"]))).not.toContain(
    "listings",
  );
  expect((await promisesOf(scene.read())).notices).toEqual([]);
});

test("a dataset that arrives while the names are read under a new leader is among them", async () => {
  const scene = await begin();
  scene.builds("raw", [], 9);
  await scene.open();
  const { datasets } = await scene.read().get("digests", DIGESTS_ROW);
  scene.builds("meanwhile", [], 8);
  await scene.open();
  expect((await new Catalog().updated(scene.read(), datasets)).endingIn("meanwhile")).toHaveLength(1);
});

test("the journal lists nothing for a place that is yet to come, as after a database is put back", async () => {
  const { store } = await begin();
  const { place } = await RESHAPES.since(store, undefined);
  expect((await RESHAPES.since(store, place)).changes).toEqual({ datasets: [], outputs: [] });
  expect((await RESHAPES.since(store, { ...place, count: place.count + 1 })).changes).toBeUndefined();
});

test("a job's outputs are listed when another dbt target first names it, which may move it to production", () => {
  const shapes = new Shapes();
  const listedBy = (...voices) => {
    const layers = Object.fromEntries(voices.map((voice) => [voice, { voice, seenAt: "1" }]));
    return shapes.changedBy([{ table: "jobs", group: "snapshot", order: "", value: { layers } }]).unsettled;
  };
  listedBy("dev");
  shapes.changedBy([{ table: "flows", group: "history", order: "snapshot", value: { head: null } }]);
  expect([listedBy("dev"), listedBy("dev", "prod"), listedBy("dev", "prod")]).toEqual([[], ["history"], []]);
});

test("promises are matched anew for a new column only if a rule names one", async () => {
  const scene = await begin(governed({ consumers: [{ name: "Tax", reads: "raw.vat" }] }));
  const load = async (table, hour, columns) => {
    scene.builds(table, [], hour, { outputs: [scene.table(table, columns)] });
    await scene.open();
    return promisesOf(scene.read());
  };
  await load("apart", 9, "id");
  const before = await load("raw", 9, "id");
  expect(before.notices).toMatchObject([{ kind: "UNMATCHED" }]);
  expect(await load("apart", 8, "id more")).toBe(before);
  expect((await load("raw", 8, "id vat")).notices).toEqual([]);
});

describe("the governance rules", () => {
  const tagged = (scene) =>
    scene.table("people", "id email", { tags: { tags: [{ key: "pii", value: "email", field: "email" }] } });
  const copy = (scene, table, from, hour, column) =>
    scene.builds(table, [from], hour, { sql: `create table shop.public.${table} as select ${column} from shop.public.${from}` });

  test("are followed again only after a change to something that they reach, and after a restart too", async () => {
    const scene = await begin(governed({ exposure: { tag: "pii", allowedIn: ["people", "staged"] } }));
    scene.describe(tagged(scene), ago(100));
    copy(scene, "staged", "people", 50, "email");
    await scene.open();
    await scene.restart();
    await scene.open();
    copy(scene, "staged", "people", 26, "email");
    copy(scene, "apart", "orders", 26, "id");
    expect(await scannedBy(scene, () => scene.open())).not.toContain("tagIndex");
    copy(scene, "leak", "staged", 2, "email");
    expect(await scene.open()).toEqual(["EXPOSURE leak"]);
  });

  test("see at once that a tag has moved to another column", async () => {
    const scene = await begin(governed({ exposure: { tag: "pii", allowedIn: "people" } }));
    scene.describe(tagged(scene), ago(100));
    copy(scene, "ids", "people", 50, "id");
    expect(await scene.open()).toEqual([]);
    scene.describe(scene.table("people", "id email", { tags: { tags: [{ key: "pii", value: "email", field: "id" }] } }), ago(1));
    expect(await scene.open()).toEqual(["EXPOSURE ids"]);
  });

  test("see at once the rows that one run has left, though the next went as usual", async () => {
    const scene = await begin(governed({ exposure: { tag: "pii", allowedIn: "people" } }));
    const append = (from, hour) =>
      scene.builds("list", [from], hour, { sql: `insert into shop.public.list (email) select email from shop.public.${from}` });
    scene.describe(tagged(scene), ago(100));
    scene.describe(scene.table("list", "email"), ago(100));
    append("shops", 50);
    expect(await scene.open()).toEqual([]);
    append("people", 3);
    append("shops", 2);
    expect(await scene.open()).toEqual(["EXPOSURE list"]);
  });

  test("see at once that a run with no column lineage has completed", async () => {
    const scene = await begin(governed({ exposure: { tag: "pii", allowedIn: "people" } }));
    scene.describe(tagged(scene), ago(100));
    scene.builds("copy", ["people"], 2, { outputs: [scene.table("copy", "id email")] });
    const events = scene.take().map((event) => JSON.stringify(event));
    await scene.graph.load(events.slice(0, -1));
    expect(await scene.open()).toEqual([]);
    await scene.graph.load(events.slice(-1));
    expect(await scene.open()).toEqual(["EXPOSURE copy"]);
  });

  test("wake when a copy has gone too long without being replaced", async () => {
    const scene = await begin(governed({ retention: { datasets: "people", atMost: "2d" } }));
    scene.describe(tagged(scene), ago(200));
    copy(scene, "copy", "people", daily(47.8, 3), "id");
    expect([await scene.open(), await scene.open(0.3)]).toEqual([[], ["RETENTION copy"]]);
  });
});

test("behind a backlog, a failure opens at once, and no deadline is judged that the backlog may meet", async () => {
  const scene = await begin({ ...TO_TEAM, "raw.odcs.json": contract("raw", "raw", [], latency(26)) });
  scene.builds("raw", [], 25);
  await scene.open();
  scene.builds("live", [], 0, FAIL);
  scene.knownUntil = scene.time;
  expect(await scene.open(2)).toEqual(["RUN_FAILED live"]);
  scene.knownUntil = undefined;
  expect(await scene.open(2)).toEqual(["LATE raw", "RUN_FAILED live"]);
});
