import { describe, expect, test } from "vitest";
import { consumersReached, ownersReached } from "../../src/features/incidents/reach.js";
import { contract } from "../promises/helpers.js";
import { ago, daily, dashboard, HOUR, latency, TO_TEAM, useScenes } from "./helpers.js";

const begin = useScenes();
const promising = (table) => ({ ...TO_TEAM, "a.odcs.json": contract(table, table, [], latency(26)) });
const governed = (rules) => ({ "governance.yaml": { ...TO_TEAM["governance.yaml"], ...rules } });

describe("a stopped loader", () => {
  test("stays stopped when more of its history is imported", async () => {
    const scene = await begin(promising("mart"));
    scene.builds("raw", [], daily(75));
    scene.builds("mart", ["raw"], daily(1));
    expect(await scene.open()).toEqual(["LATE raw + LATE mart"]);
    scene.oldEvents.expectedUntil = scene.time + 3.6e9;
    scene.builds("raw", [], daily(291));
    expect([await scene.open(), await scene.open(2)]).toEqual([["LATE raw + LATE mart"], ["LATE raw + LATE mart"]]);
    expect(await scene.alerts()).toEqual(["team: opened"]);
  });

  test("is over when it runs again, and tables with no promise have until their next run to catch up", async () => {
    const scene = await begin(promising("raw"));
    scene.builds("raw", [], daily(75));
    for (const table of ["quick", "stuck"]) scene.builds(table, ["raw"], daily(74));
    expect(await scene.open()).toEqual(["LATE raw + LATE quick + LATE stuck"]);
    scene.builds("raw", [], 0.1);
    expect(await scene.open()).toEqual([]);
    await scene.restart();
    expect(await scene.open(1)).toEqual([]);
    scene.builds("raw", [], -21);
    scene.builds("quick", ["raw"], -22);
    expect([await scene.open(23), await scene.alerts()]).toEqual([[], ["team: opened", "team: resolved"]]);
    expect(await scene.open(37)).toEqual(["LATE stuck"]);
  });

  test("is one incident while it comes back table by table", async () => {
    const scene = await begin(promising("mart"));
    const load = (table, hours) => scene.builds("all", [], hours, { outputs: [table] });
    load("orders", daily(76, 3));
    load("users", daily(75, 3));
    scene.builds("mart", ["orders", "users"], 1);
    expect(await scene.open()).toEqual(["LATE orders + LATE mart"]);
    load("orders", 0.2);
    expect(await scene.open()).toEqual(["was LATE orders + LATE mart + LATE users"]);
    load("users", 0.1);
    expect([await scene.open(), await scene.alerts()]).toEqual([[], ["team: opened", "team: resolved"]]);
  });

  test("holds up a promised table on the first weekend of its life too", async () => {
    const scene = await begin(promising("mart"));
    const start = Date.parse(ago(0));
    const day = (7 + 5 - new Date(start).getUTCDay()) % 7;
    const fridayNoon = 24 * (day + 7) + 12 - ((start / HOUR) % 24);
    scene.builds("raw", [], daily(-fridayNoon, 4));
    scene.builds("mart", ["raw"], -fridayNoon - 25);
    expect(await scene.open(fridayNoon + 28)).toEqual(["LATE raw + LATE mart"]);
  });
});

test.each([
  ["CONTRACT_BROKEN", { ...TO_TEAM, "a.odcs.json": contract("copy", "copy", ["amount"]) }],
  ["RESIDENCY", governed({ residency: { regions: { eu: "raw" }, bound: { datasets: "raw", to: "eu" } } })],
])("a %s that began a month ago is told only once it happens again", async (kind, files) => {
  const scene = await begin(files);
  const copy = (hour) => scene.builds("copy", ["raw"], hour, { outputs: [scene.table("copy", "id")] });
  copy(720);
  expect([await scene.open(), await scene.alerts()]).toEqual([[`${kind} copy`], []]);
  copy(1);
  expect([await scene.open(1), await scene.alerts()]).toEqual([[`${kind} copy`], ["team: opened"]]);
});

test("a column that goes reaches the registered consumers of that column, and not those of another", async () => {
  const consumers = [
    { name: "Tax", owner: "tax", reads: "raw.vat" },
    { name: "Count", owner: "sales", reads: "raw.id" },
    { name: "Dump", reads: "raw" },
  ];
  const scene = await begin(governed({ consumers }));
  scene.builds("raw", [], 50, { outputs: [scene.table("raw", "id vat")] });
  scene.builds("raw", [], 1, { outputs: [scene.table("raw", "id")] });
  expect(await scene.open()).toEqual(["SCHEMA_DRIFT raw"]);
  expect(await consumersReached(scene.read(), scene.incidents[0])).toEqual(["Tax", "Dump"]);
  expect(await ownersReached(scene.read(), scene.incidents[0])).toEqual(["tax"]);
});

test("a dropped table is an incident while something is built from it, and a scratch table is none", async () => {
  const scene = await begin();
  const drop = (table, hour) =>
    scene.describe(scene.table(table, undefined, { lifecycleStateChange: { lifecycleStateChange: "DROP" } }), ago(hour));
  for (const table of ["raw", "unread", "nightly"]) scene.builds(table, [], 60);
  drop("nightly", 50);
  for (const table of ["scratch", "nightly"]) scene.builds(table, [], 6);
  scene.builds("mart", ["raw", "scratch", "nightly"], 5);
  for (const table of ["unread", "scratch", "nightly"]) drop(table, 4);
  expect(await scene.open()).toEqual([]);
  drop("raw", 3);
  expect(await scene.open()).toEqual(["SCHEMA_DRIFT raw"]);
  expect(await scene.summary()).toBe("shop.public.raw was dropped, and is still read.");
  drop("mart", 2);
  expect(await scene.open()).toEqual([]);
});

test("a minimum above the maximum is an incident within one rule too", async () => {
  const scene = await begin(governed({ retention: { datasets: "raw", atMost: "30d", atLeast: "7y" } }));
  scene.builds("raw", [], 1);
  expect(await scene.open(1)).toEqual(["RETENTION raw"]);
});

test("a tagged column is followed through a job with no column lineage, until somebody has reviewed its output", async () => {
  const rules = {
    exposure: { tag: "pii", allowedIn: ["people", "us_*"] },
    residency: { regions: { eu: ["people", "copy", "mailing"], us: "us_*" }, bound: { tag: "pii", to: "eu" } },
  };
  const scene = await begin(governed(rules));
  scene.describe(scene.table("people", "id email", { tags: { tags: [{ key: "pii", value: "email", field: "email" }] } }), ago(9));
  scene.builds("copy", ["people"], 5, { owner: "crm", outputs: [scene.table("copy", "id email")] });
  scene.builds("mailing", ["copy"], 4, { sql: "insert into shop.public.mailing select email as address from shop.public.copy" });
  scene.builds("us_totals", ["people"], 5, { outputs: [scene.table("us_totals", "total")] });
  scene.builds("us_dump", ["people"], 5);
  scene.builds("us_running", ["people"], 1, { end: null });
  dashboard(scene, "board", ["people"]);
  expect(await scene.open(1)).toEqual(["EXPOSURE copy + EXPOSURE mailing", "RESIDENCY us_dump"]);
  await scene.alerts();
  expect(scene.messages.find(({ message }) => message.data.kind === "EXPOSURE").message.data).toMatchObject({
    summary: expect.stringContaining("copy.email probably has pii: email"),
    job: { name: "build_copy" },
    owners: ["crm"],
    since: expect.stringContaining(ago(5).slice(0, 16)),
  });
  await scene.apply(governed({ ...rules, reviewed: { datasets: "us_dump", columns: "copy.email", because: "hashed" } }));
  expect(await scene.open(2)).toEqual([]);
});
