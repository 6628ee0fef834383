import { describe, expect, test } from "vitest";
import { changesOf } from "../../src/features/changes/changes.js";
import { isInRhythm } from "../../src/features/changes/volumes.js";
import { MUTE } from "../../src/features/incidents/notes.js";
import { dashboardsReached } from "../../src/features/incidents/reach.js";
import { DAY } from "../../src/model/durations.js";
import { keyOfText } from "../../src/model/hash.js";
import { symptomId } from "../../src/model/incidents.js";
import { contract } from "../promises/helpers.js";
import { ago, daily, dashboard, latency, onDay, rows, TO_TEAM, tested, useScenes } from "./helpers.js";

const begin = useScenes();
const governed = (rules) => ({ "governance.yaml": { ...TO_TEAM["governance.yaml"], ...rules } });
const FAIL = { end: "FAIL" };
const byHand = (principal, cost) => ({ headwater_query: { principal }, ...(cost && { headwater_cost: cost }) });

describe("RUN_FAILED", () => {
  test("lasts until a later run completes, even where the failed one named no output", async () => {
    const scene = await begin();
    scene.builds("raw", [], 30);
    scene.builds("raw", [], 2, { ...FAIL, outputs: [] });
    expect(await scene.open()).toEqual(["RUN_FAILED raw"]);
    scene.builds("raw", [], 1, FAIL);
    expect(await scene.open()).toEqual(["RUN_FAILED raw"]);
    scene.builds("raw", [], 0.5);
    expect(await scene.open()).toEqual([]);
    expect(await scene.alerts()).toEqual(["team: opened", "team: resolved"]);
  });

  test("is not raised by a retry that succeeded, a query by hand, a developer, or last year", async () => {
    const scene = await begin();
    await scene.graph.load([
      JSON.stringify({ correction: { action: "setEnvironment", pattern: "*sandbox", environment: "dev" }, eventTime: ago(9) }),
    ]);
    scene.builds("retried", [], 2, FAIL);
    scene.builds("retried", [], 1);
    scene.builds("scratch", [], 1, { ...FAIL, runFacets: byHand("ada") });
    scene.builds("sandbox", [], 1, FAIL);
    scene.builds("ancient", [], 9000, FAIL);
    expect(await scene.open()).toEqual([]);
  });

  test("keeps the tables below it late, though another job has added to its output since", async () => {
    const scene = await begin();
    scene.builds("raw", [], daily(80));
    scene.builds("mart", ["raw"], daily(79));
    scene.builds("raw", [], 56, FAIL);
    scene.run("patch", { at: ago(3), outputs: ["raw"] });
    expect(await scene.open()).toEqual(["RUN_FAILED raw + LATE mart"]);
    await scene.restart();
    expect(await scene.open()).toEqual(["RUN_FAILED raw + LATE mart"]);
  });

  test("of last week is listed, and told only when it fails again", async () => {
    const scene = await begin();
    scene.builds("raw", [], 170, FAIL);
    expect([await scene.open(), await scene.alerts()]).toEqual([["RUN_FAILED raw"], []]);
    scene.builds("raw", [], 1, FAIL);
    expect([await scene.open(), await scene.alerts()]).toEqual([["RUN_FAILED raw"], ["team: opened"]]);
    expect(await scene.open(36 * 24)).toEqual([]);
  });

  test("is not made good by a task that ran beside it, and an old failure upstream is not its cause", async () => {
    const scene = await begin();
    scene.builds("raw", [], 100, FAIL);
    scene.builds("mart", ["raw"], 50);
    const runFacets = {
      parent: { run: { runId: scene.run("dag", { at: ago(3) }) }, job: { namespace: scene.jobs, name: "dag" } },
    };
    scene.builds("mart", ["raw"], 2, { ...FAIL, runFacets });
    scene.builds("mart", ["raw"], 2, { runFacets, minutes: 20 });
    expect(await scene.open()).toEqual(["RUN_FAILED mart", "RUN_FAILED raw"]);
  });
});

describe("RUN_FAILED of a job with no known output", () => {
  const within = (scene, runId) => ({ parent: { run: { runId }, job: { namespace: scene.jobs, name: "dag" } } });

  test("is one for each job, lasts through a restart, and ends when a run completes", async () => {
    const scene = await begin();
    scene.run("export", { at: ago(3), inputs: ["mart"], owner: "crm", ...FAIL });
    scene.run("cleanup", { at: ago(3), ...FAIL });
    scene.run("query", { at: ago(3), runFacets: byHand("ada"), ...FAIL });
    expect(await scene.open()).toEqual(["RUN_FAILED cleanup", "RUN_FAILED export"]);
    await scene.alerts();
    expect(scene.messages.map(({ message }) => message.data)).toContainEqual(
      expect.objectContaining({ summary: "A run of export failed.", owners: ["crm"] }),
    );
    scene.run("unseen", { at: ago(2), ...FAIL });
    await scene.graph.load(scene.take().map((event) => JSON.stringify(event)));
    await scene.restart();
    expect(await scene.open()).toEqual(["RUN_FAILED cleanup", "RUN_FAILED export", "RUN_FAILED unseen"]);
    for (const job of ["cleanup", "export", "unseen"]) scene.run(job, { at: ago(1) });
    expect(await scene.open()).toEqual([]);
  });

  test("leaves the word to a task or a test that failed, and joins a cause upstream", async () => {
    const scene = await begin();
    const runFacets = within(scene, scene.run("dag", { at: ago(5), minutes: 60, ...FAIL }));
    scene.builds("raw", [], 4.8, { runFacets, ...FAIL });
    scene.builds("mart", ["raw"], 30);
    scene.run("export", { at: ago(3), inputs: ["mart"], ...FAIL });
    scene.run("tests", { at: ago(3), inputs: [tested(scene.table("apart"), { assertion: "unique", success: false })], ...FAIL });
    expect(await scene.open()).toEqual(["RUN_FAILED raw + RUN_FAILED export", "TEST_FAILED apart"]);
  });

  test("stays one incident when a later failure names the output", async () => {
    const scene = await begin();
    scene.builds("raw", [], 3, { outputs: [], ...FAIL });
    expect(await scene.open()).toEqual(["RUN_FAILED build_raw"]);
    scene.builds("raw", [], 2, FAIL);
    expect([await scene.open(), await scene.alerts()]).toEqual([["was RUN_FAILED build_raw + RUN_FAILED raw"], ["team: opened"]]);
  });
});

describe("TEST_FAILED", () => {
  const check = (scene, hour, ...assertions) =>
    scene.run("tests", { at: ago(hour), minutes: 1, inputs: [tested(scene.table("mart"), ...assertions)] });
  const unique = (success, severity) => ({ assertion: "unique", column: "id", success, severity });
  const other = { assertion: "not_null", column: "id", success: true };

  test("lasts until that test passes, however many reads bury it, and through a restart", async () => {
    const scene = await begin();
    check(scene, 9, unique(false));
    for (let count = 0; count < 35; count++) scene.run("reader", { at: ago(8 - count / 10), inputs: ["mart"] });
    check(scene, 4, other);
    expect(await scene.open()).toEqual(["TEST_FAILED mart"]);
    expect(await scene.summary()).toBe("shop.public.mart failed the test unique on id.");
    await scene.restart();
    expect(await scene.open()).toEqual(["TEST_FAILED mart"]);
    check(scene, 1, unique(true));
    expect(await scene.open()).toEqual([]);
  });

  test("of a warning tells nobody, and ends when the test is removed", async () => {
    const scene = await begin();
    check(scene, 9, unique(false, "warn"));
    expect([await scene.open(), await scene.alerts()]).toEqual([["TEST_FAILED mart"], []]);
    for (const hour of [3, 1]) check(scene, hour, other);
    expect(await scene.open()).toEqual([]);
  });
});

describe("VOLUME", () => {
  const load = (scene, counts, last = 1, table = "raw", inputs = []) => {
    for (const [index, hour] of daily(last, counts.length).entries())
      scene.builds(table, inputs, hour, { outputs: [rows(scene.table(table), counts[index])] });
  };
  const WEEK = [1000, 1000, 1000, 1000, 1000, 100, 100];

  test("a quiet weekend is none, and the same count on a weekday is one, with the tables below", async () => {
    const scene = await begin();
    load(scene, [...WEEK, ...WEEK], 25);
    load(scene, new Array(8).fill(900), 24.5, "mart", ["raw"]);
    expect(await scene.open()).toEqual([]);
    const { changes } = await changesOf(scene.read(), scene.ref("raw"), Date.parse(ago(100)) * 1000, undefined, 10);
    expect(changes).toEqual([]);
    load(scene, [100]);
    load(scene, [90], 0.5, "mart", ["raw"]);
    expect(await scene.open()).toEqual(["VOLUME raw + VOLUME mart"]);
    expect(await scene.summary()).toBe("build_raw wrote 100 rows to shop.public.raw; 1,000 is usual.");
    load(scene, [1000], -23);
    load(scene, [900], -23.5, "mart", ["raw"]);
    expect(await scene.open(24)).toEqual([]);
  });

  test.each([
    ["a quiet first weekend", 0, [...WEEK, 1000, 1000], []],
    ["a first weekend that is loaded a night later", 1, [...WEEK, 1000], []],
    ["the first weekday of a table that began at a weekend", 5, [100, 100, 100, 1000, 1000], []],
    ["the first Monday of a table that began on a Friday", 4, [1000, 100, 100, 1000, 1000], []],
    ["a leap on a first Monday", 4, [1000, 1000, 1000, 9000], [3]],
    ["an empty first weekend", 0, [1000, 1000, 1000, 1000, 1000, 0], [5]],
    ["a drop on a first Thursday", 0, [1000, 1000, 1000, 100], [3]],
    ["a drop on a second Saturday", 2, [...new Array(10).fill(1000), 100], [10]],
  ])("%s is judged by what can be known", async (_, firstDay, counts, expected) => {
    const scene = await begin({ "governance.yaml": {} });
    const alarms = [];
    for (const [index, count] of counts.entries()) {
      const hour = onDay(firstDay + index);
      load(scene, [count], hour);
      if (index >= 3 && (await scene.open(1 - hour)).length > 0) alarms.push(index);
    }
    expect(alarms).toEqual(expected);
  });

  test.each([
    ["a night that comes on step by step", 2, [700, 400, 220, 120, 100, 100], []],
    ["a sudden fall", 2, [100, 100, 100], [0, 1, 2]],
    ["a fall as Saturday begins", 5, [100, 100], []],
  ])("on an hourly job's first day, %s is judged by what can be known", async (_, day, counts, expected) => {
    const scene = await begin({ "governance.yaml": {} });
    const loadAt = (hour, count) => scene.builds("raw", [], onDay(day) + hour, { outputs: [rows(scene.table("raw"), count)] });
    for (let hour = 8; hour > 0; hour--) loadAt(hour, 1000);
    const alarms = [];
    for (const [index, count] of counts.entries()) {
      loadAt(-index, count);
      if ((await scene.open(index + 0.1 - onDay(day))).length > 0) alarms.push(index);
    }
    expect(alarms).toEqual(expected);
  });

  test.each([
    ["a full load 31 days after the last", { 31: 50_000 }, 52_000, false],
    ["a full load on the first Sunday, with a reload in between", { 35: 50_000, 12: 50_000 }, 52_000, false],
    ["a full load in mid-month", { 15: 50_000, 45: 50_000 }, 52_000, true],
    ["a full load on a second day", { 31: 50_000, 1: 50_000 }, 52_000, true],
    ["a load far above last month's", { 30: 50_000 }, 500_000, true],
    ["a fall like one of a month ago", { 30: 10 }, 10, true],
    ["a weekly full load on the wrong day", { 3: 50_000, 10: 50_000, 17: 50_000, 24: 50_000, 31: 50_000 }, 50_000, true],
  ])("%s is judged by the month before", (_, byDaysAgo, rowCount, isJump) => {
    const earlier = Array.from({ length: 60 }, (_, day) => ({ at: day * DAY, rowCount: byDaysAgo[60 - day] ?? 1000 }));
    expect(isInRhythm(earlier, { at: 60 * DAY, rowCount })).toBe(!isJump);
  });

  test("a monthly full load is none", async () => {
    const scene = await begin();
    load(scene, [50_000, ...new Array(29).fill(1000), 52_000]);
    expect(await scene.open()).toEqual([]);
  });

  test.each([
    ["a handful of rows", [2, 2, 2, 2, 9]],
    ["a job whose counts always swing", [10, 900, 100, 5000, 20, 9000]],
    ["too short a history", [1000, 1000, 10]],
  ])("%s is none", async (_, counts) => {
    const scene = await begin();
    load(scene, counts);
    expect(await scene.open()).toEqual([]);
  });
});

describe("schemas", () => {
  const load = (scene, hour, columns) => scene.builds("raw", [], hour, { outputs: [scene.table("raw", columns)] });
  const select = (scene, table, hour, columns, more) =>
    scene.builds(table, ["raw"], hour, {
      sql: `insert into shop.public.${table} select ${columns} from shop.public.raw`,
      ...more,
    });

  test("a column that is read goes away, which reaches only its readers, and ends when they do without it", async () => {
    const scene = await begin();
    load(scene, 50, "id amount note");
    select(scene, "totals", 49, "id, amount");
    select(scene, "ids", 49, "id");
    for (const table of ["totals", "ids"]) dashboard(scene, `of_${table}`, [table]);
    load(scene, 20, "id amount");
    expect(await scene.open()).toEqual([]);
    load(scene, 3, "id");
    select(scene, "totals", 2, "id, amount", FAIL);
    expect(await scene.open()).toEqual(["SCHEMA_DRIFT raw + RUN_FAILED totals"]);
    expect(await scene.summary()).toMatch(/: amount went away\.$/);
    expect((await dashboardsReached(scene.read(), scene.incidents[0])).map(({ dataset }) => dataset.name)).toEqual(["of_totals"]);
    select(scene, "totals", 1, "id");
    expect(await scene.open()).toEqual([]);
  });

  test("a new type is accepted some days after its readers have run with it, and a registered consumer is a reader", async () => {
    const scene = await begin(governed({ consumers: [{ name: "Tax", reads: ["raw.vat"] }] }));
    load(scene, 50, "id:int vat:int");
    load(scene, 3, "id:text vat:int");
    select(scene, "ids", 2, "id");
    expect(await scene.open()).toEqual(["SCHEMA_DRIFT raw"]);
    expect(await scene.open(72)).toEqual([]);
    load(scene, -80, "id:text");
    expect(await scene.open(81)).toEqual(["SCHEMA_DRIFT raw"]);
  });

  test("a contract is broken by a finished run alone, and mended by the next", async () => {
    const scene = await begin({
      ...TO_TEAM,
      "raw.odcs.json": contract("orders", "raw", ["id", { name: "amount", logicalType: "number" }]),
    });
    load(scene, 50, "id amount:numeric extra");
    scene.builds("raw", [], 4, { end: null, outputs: [scene.table("raw", "id")] });
    expect(await scene.open()).toEqual([]);
    load(scene, 3, "id amount:text");
    expect(await scene.open()).toEqual(["CONTRACT_BROKEN raw"]);
    expect(await scene.summary()).toBe("shop.public.raw breaks the contract orders: amount is text, not number.");
    load(scene, 1, "id amount:numeric");
    expect(await scene.open()).toEqual([]);
  });
});

describe("governance", () => {
  const people = (scene) => {
    const tags = [
      { key: "pii", value: "email", field: "email" },
      { key: "sensitivity", value: "restricted", field: "email" },
    ];
    scene.describe(scene.table("people", "id email country", { tags: { tags } }), ago(100));
  };
  const make = (scene, table, hour, select, from = "people", more = {}) =>
    scene.builds(table, [from], hour, {
      sql: `create table shop.public.${table} as select ${select} from shop.public.${from}`,
      ...more,
    });

  test("EXPOSURE opens when a column arrives in the clear, with its copies, and ends when it is masked", async () => {
    const scene = await begin(governed({ exposure: [{ tag: "pii", allowedIn: ["people", "staged"] }] }));
    people(scene);
    make(scene, "staged", 50, "id, email");
    make(scene, "export", 49, "id, md5(email) as email", "staged");
    expect(await scene.open()).toEqual([]);
    make(scene, "export", 5, "id, email", "staged");
    make(scene, "mailing", 4, "email", "export");
    expect(await scene.open(1)).toEqual(["EXPOSURE export + EXPOSURE mailing"]);
    expect(scene.incidents[0].symptoms[0].since / 1000).toBe(Date.parse(ago(5)));
    make(scene, "export", 3, "id, md5(email) as email", "staged");
    make(scene, "mailing", 2, "email", "export");
    expect(await scene.open(2)).toEqual([]);
  });

  test("EXPOSURE needs no rule where a place is labelled as less sensitive", async () => {
    const scene = await begin();
    people(scene);
    const outputs = [scene.table("open", undefined, { tags: { tags: [{ key: "sensitivity", value: "internal" }] } })];
    make(scene, "open", 5, "email", "people", { outputs });
    expect(await scene.open(1)).toEqual(["EXPOSURE open"]);
  });

  test("RESIDENCY gives the path, for a tag or a dataset, and spares masked columns and dashboards", async () => {
    const regions = { eu: ["people", "staged", "ledger"], us: ["*.us_*"] };
    const scene = await begin(
      governed({
        residency: {
          regions,
          bound: [
            { tag: "pii", to: "eu" },
            { datasets: ["ledger"], to: "eu" },
          ],
        },
      }),
    );
    people(scene);
    make(scene, "staged", 5, "id, email");
    make(scene, "us_hashes", 4, "md5(email) as hash", "staged");
    make(scene, "us_mail", 4, "email", "staged");
    scene.builds("elsewhere", ["ledger"], 4);
    dashboard(scene, "board", ["ledger"]);
    expect(await scene.open(1)).toEqual(["RESIDENCY elsewhere", "RESIDENCY us_mail"]);
    await scene.alerts();
    expect(scene.messages.flatMap(({ message }) => message.lines)).toEqual(
      expect.arrayContaining([
        "shop.public.us_mail is in us, and has pii: email, which is bound to eu.",
        "Path: shop.public.people.email → shop.public.staged.email → shop.public.us_mail.email",
      ]),
    );
  });

  test("RETENTION is of copies that are kept longer or for ever, and of rules that conflict", async () => {
    const retention = [
      { datasets: ["people", "brief", "both"], atMost: "30d" },
      { datasets: ["long"], atMost: "1y" },
      { datasets: ["both"], atLeast: "7y" },
    ];
    const scene = await begin(governed({ retention }));
    people(scene);
    scene.describe(scene.table("both"), ago(100));
    for (const table of ["brief", "long", "archive"]) make(scene, table, 5, "id");
    make(scene, "rebuilt", [60, 30, 2], "id");
    scene.builds("counts", ["people"], 5, {
      sql: "insert into shop.public.counts select country, count(*) as n from shop.public.people group by 1",
    });
    scene.builds("shown", ["people"], 5, { sql: "create view shop.public.shown as select id from shop.public.people" });
    expect((await scene.open(1)).map((incident) => incident.split(" + ").sort().join(" + ")).sort()).toEqual([
      "RETENTION archive + RETENTION long",
      "RETENTION both",
    ]);
    await scene.apply(governed({ retention: [{ datasets: ["people", "brief", "long", "archive"], atMost: "30d" }] }));
    expect(await scene.open(2)).toEqual([]);
  });
});

test("UNUSUAL_USE is a leap in a principal's reads or cost, but not a weekly one, nor a newcomer's", async () => {
  const scene = await begin();
  const query = (principal, hour, credits) =>
    scene.run("query", { at: ago(hour), minutes: 1, inputs: ["raw"], runFacets: byHand(principal, credits && { credits }) });
  for (const hour of daily(26)) {
    query("ada", hour);
    query("etl", hour + 0.1, 1);
    query("weekly", hour + 0.2, hour === 170 ? 50 : 1);
  }
  expect(await scene.open()).toEqual([]);
  for (let count = 0; count < 25; count++) query("ada", 2 - count / 100);
  query("etl", 2.5, 40);
  query("weekly", 2.2, 55);
  query("newcomer", 2.3, 900);
  expect(await scene.open()).toEqual(["UNUSUAL_USE ada", "UNUSUAL_USE etl"]);
  expect(await scene.open(40)).toEqual([]);
});

describe("alerts", () => {
  test("go by owner, kind, tier and dataset, once to each channel, even one that is reached later", async () => {
    const alerts = [
      { channel: "all" },
      { channel: "All", kinds: ["RUN_FAILED"] },
      { channel: "finance", owners: ["Finance"] },
      { channel: "gold", tiers: ["gold"] },
      { channel: "late", kinds: ["LATE"], datasets: ["mart"] },
      { channel: "other", owners: ["finance"], kinds: ["VOLUME"] },
      { channel: "unrelated", datasets: ["apart"] },
    ];
    const governance = { alerts, tiers: { gold: { datasets: ["mart"] } } };
    const scene = await begin({ "governance.yaml": governance, "mart.odcs.json": contract("mart", "mart", [], latency(5)) });
    scene.builds("apart", [], 3);
    scene.builds("mart", ["raw"], 2, { owner: "team:finance" });
    scene.builds("raw", [], 1, FAIL);
    await scene.open();
    expect(await scene.alerts()).toEqual(["All: opened", "finance: opened", "gold: opened"]);
    await scene.open(4);
    scene.builds("raw", [], -4);
    scene.builds("mart", ["raw"], -4.5);
    await scene.open(5);
    expect((await scene.alerts()).slice(3).sort()).toEqual(
      ["All", "finance", "gold", "late"].map((channel) => `${channel}: resolved`).toSpliced(3, 0, "late: opened"),
    );
  });

  test("reach a channel by new lineage, or a new owner, while the symptoms stay as they are", async () => {
    const alerts = [
      { channel: "marts", datasets: ["mart"] },
      { channel: "finance", owners: ["finance"] },
    ];
    const scene = await begin({ "governance.yaml": { alerts } });
    scene.builds("mart", ["other"], 3);
    scene.builds("raw", [], 2, FAIL);
    expect([await scene.open(), await scene.alerts()]).toEqual([["RUN_FAILED raw"], []]);
    scene.builds("mart", ["raw"], 1);
    expect([await scene.open(1), await scene.alerts()]).toEqual([["RUN_FAILED raw"], ["marts: opened"]]);
    scene.builds("mart", ["raw"], 0, { owner: "finance" });
    expect([await scene.open(2), await scene.alerts()]).toEqual([["RUN_FAILED raw"], ["marts: opened", "finance: opened"]]);
  });

  test("a mute with an end covers the cause's next incident, which is told once the mute runs out", async () => {
    const scene = await begin();
    scene.builds("raw", [], 5, FAIL);
    await scene.open();
    const [{ id, symptoms }] = scene.incidents;
    await scene.record([
      MUTE.deed(id, { reason: "Flaky", until: scene.time + 2 * 3.6e9, cause: keyOfText(symptomId(symptoms[0])) }),
    ]);
    scene.builds("raw", [], 4);
    await scene.open();
    scene.builds("raw", [], 3, FAIL);
    expect([await scene.open(), await scene.alerts()]).toEqual([["RUN_FAILED raw"], ["team: opened"]]);
    await scene.open(3);
    expect(await scene.alerts()).toEqual(["team: opened", "team: opened"]);
  });
});
