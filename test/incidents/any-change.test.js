import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { execute, parse } from "graphql";
import { afterAll, expect, test, vi } from "vitest";
import { veiled } from "../../src/features/access/veil/veil.js";
import { atlasOf } from "../../src/features/incidents/atlas.js";
import { reachOf } from "../../src/features/incidents/reach.js";
import { openIncidents } from "../../src/features/incidents/rows.js";
import { CommitFeed } from "../../src/features/incidents/watch/commit-feed.js";
import { Watch } from "../../src/features/incidents/watch/watch.js";
import { Stock, stockOf } from "../../src/features/kept/stock.js";
import { Catalog } from "../../src/features/promises/catalog.js";
import { appliedDocuments, wholePromises } from "../../src/features/promises/in-force.js";
import { NameResolver } from "../../src/features/promises/name-resolver.js";
import { resolvePromises } from "../../src/features/promises/resolve.js";
import { Shapes } from "../../src/features/reshapes/shapes.js";
import { expiredActivities } from "../../src/features/retention/expired.js";
import { purgeActivities } from "../../src/features/retention/purge.js";
import { GraphService } from "../../src/features/service.js";
import { ENVIRONMENTS_ROW } from "../../src/graph/environments.js";
import { readProgress, requestRebuild } from "../../src/graph/progress.js";
import { Allowance } from "../../src/graph/read/allowance.js";
import { Reading } from "../../src/graph/read/reading.js";
import { createContentCache, createRowCache } from "../../src/graph/store/records.js";
import { buildSchema } from "../../src/graphql/schema.js";
import { DIGESTS_ROW } from "../../src/model/digests.js";
import { Environments } from "../../src/model/environments.js";
import { sha256Hex } from "../../src/model/hash.js";
import { symptomId } from "../../src/model/incidents.js";
import { identifyDataset } from "../../src/model/naming.js";
import { ALL_NAMES, history, hourOf, JOBS, reusedIdHistory, tableName, tangledHistory } from "../graph/histories.js";
import { contract } from "../promises/helpers.js";
import { SteppedGraph } from "../support/graph.js";
import { useScenes } from "./helpers.js";

/** What is kept across revisions, against what is worked out from the store alone, after each of a series of random changes. */

const seed = Number(process.env.HEADWATER_TEST_SEED ?? 1);
const numRuns = Number(process.env.HEADWATER_TEST_RUNS ?? 2);
const TODAY = Date.parse(hourOf(20));
vi.useFakeTimers({ toFake: ["Date"], now: TODAY });
afterAll(() => vi.useRealTimers());

const begin = useScenes();
const { privateKey } = generateKeyPairSync("ed25519");

const FILES = {
  "b.odcs.json": contract("b", "b", ["id", "x"]),
  "governance.yaml": {
    tiers: { gold: { datasets: ["d", "e"] } },
    consumers: [{ name: "Tax", reads: "c.y" }],
    exposure: { tag: "pii", allowedIn: ["a", "b"] },
    retention: { datasets: "a", atMost: "30d" },
    roles: { analyst: { reads: "shop.*", rows: { "c.x": ["1"] } } },
    masks: { tag: "pii", mask: "nullify" },
  },
};

const table = fc.constantFrom(..."abcde").map(tableName);
const job = fc.constantFrom(...JOBS).map((name) => ({ namespace: "jobs", name }));
const eventTime = fc.nat({ max: 16 }).map(hourOf);
const column = fc.constantFrom("id", "x", "y");
const facets = fc.oneof(
  column.map((field) => ({ tags: { tags: [{ key: "pii", value: "yes", field }] } })),
  fc.constantFrom("DASHBOARD", "TABLE").map((datasetType) => ({ datasetType: { datasetType } })),
);
const described = fc.record({ eventTime, dataset: fc.tuple(table, facets).map(([name, facets]) => ({ ...name, facets })) });
const tested = fc.tuple(eventTime, table, job, fc.boolean()).map(([eventTime, name, job, success]) => ({
  eventTime,
  eventType: "COMPLETE",
  run: { runId: `test ${eventTime}` },
  job,
  inputs: [{ ...name, inputFacets: { dataQualityAssertions: { assertions: [{ assertion: "unique", success }] } } }],
}));
/** A job becomes a test of all that it has read, or stops being one, with no new touch. */
const retyped = fc.tuple(eventTime, job, fc.constantFrom("TEST", "TEST", "MODEL")).map(([eventTime, name, jobType]) => ({
  eventTime,
  eventType: "COMPLETE",
  run: { runId: `retyped ${eventTime}` },
  job: { ...name, facets: { jobType: { processingType: "BATCH", integration: "OWN", jobType } } },
}));
const corrected = fc.record({
  eventTime,
  correction: fc.oneof(
    fc.record({ action: fc.constant("retireDataset"), dataset: table }),
    fc.record({ action: fc.constant("retireJob"), job }),
    fc.record({ action: fc.constant("join"), dataset: table, other: fc.constantFrom(...ALL_NAMES) }),
    table.map((of) => ({ action: "setOwners", kind: "dataset", of, owners: ["sales"] })),
    fc.constantFrom("*.c", "jobs/join").map((pattern) => ({ action: "setEnvironment", pattern, environment: "dev" })),
  ),
});

const withCost = (text) => {
  const event = JSON.parse(text);
  if (event.eventType === "COMPLETE") event.run.facets = { ...event.run.facets, headwater_cost: { credits: 1 } };
  return JSON.stringify(event);
};

/** Each is the texts of one commit, or the name of something else that happens. The history comes again a day earlier. */
const changes = fc
  .tuple(
    fc.oneof(history, reusedIdHistory, tangledHistory).map((texts) => texts.map(withCost)),
    fc.array(fc.oneof(described, described, tested, retyped, corrected).map(JSON.stringify), { minLength: 10, maxLength: 10 }),
    fc.subarray(["undo", "purge", "rebuild", "another process", "another leader"], { minLength: 2 }),
  )
  .chain(([texts, others, happenings]) => {
    const earlier = texts.map((text) => text.replaceAll("2026-03-01", "2026-02-28").replaceAll('"run-', '"earlier-'));
    const inThrees = (all) => all.flatMap((_, index) => (index % 3 ? [] : [all.slice(index, index + 3)]));
    const all = [...inThrees(texts), ...inThrees(earlier), ...others.map((text) => [text]), ...happenings];
    return fc.shuffledSubarray(all, { minLength: all.length });
  });

const schema = buildSchema();
const QUESTIONS = parse(`{
  scorecard { nodes { dataset { name } tier owners tests { met total } checklist { met } restsOn { kind asset { name } } } }
  coverage { nodes { dataset { name } shortfalls { message } } }
  cost(by: DATASET) { nodes { dataset { name } cost { credits } } }
  dashboardCosts { nodes { dataset { name } upstream { credits } share { credits } } }
  unusedCosts { nodes { dataset { name } need unusedColumns unknownColumns } }
  datasets { nodes { columns { name tags { key masked path { name column } } } } }
  policy { datasets { nodes { roles { columns { column access reason } rows { column } } } } }
}`);

async function answersOf(reading, limited) {
  const allowance = new Allowance({ querySeconds: 600, maxQueryCost: Infinity });
  const read = async () => reading;
  const { data, errors } = await execute({ schema, document: QUESTIONS, contextValue: { read, readSettled: read, allowance } });
  if (errors) throw errors[0];
  const keys = ALL_NAMES.map((name) => identifyDataset(name, reading.naming).key);
  const reaches = (reader) =>
    Promise.all(keys.map((dataset) => reachOf(reader, { id: dataset, symptoms: [{ kind: "RUN_FAILED", dataset }] })));
  const sources = await (await atlasOf(reading)).sources.of(keys);
  return { ...data, sources, reaches: await reaches(reading), limited: await reaches(limited) };
}

async function promisesFromScratch(reading) {
  const [digests, environments] = await Promise.all([
    reading.get("digests", DIGESTS_ROW),
    reading.get("environments", ENVIRONMENTS_ROW),
  ]);
  const catalog = await new Catalog().updated(reading, digests?.datasets ?? {});
  const resolver = new NameResolver(catalog, reading, new Environments(environments), reading.naming);
  return resolvePromises(await appliedDocuments(reading), resolver);
}

async function expectNothingStale(scene, service) {
  const limits = { jobs: ["load", "join"] };
  const { naming, purgedBefore } = await readProgress(scene.store);
  const { log, sql } = scene.graph;
  // The atlas is kept by store, so another way into this one has none yet.
  const parts = { store: new CommitFeed(scene.store).store, log, sql, naming, purgedBefore, pendingEvents: 0 };
  parts.caches = { rows: createRowCache(), content: createContentCache() };
  const [warm, cold] = [await service.read(), new Reading(parts)];
  const empty = await cold.once("stock", async () => new Stock());
  expect(await stockOf(cold)).toBe(empty);
  expect(await wholePromises(warm)).toEqual(await promisesFromScratch(cold));
  expect(await answersOf(warm, await service.read(undefined, { limits }))).toEqual(
    await answersOf(cold, new Reading(veiled(parts, limits))),
  );
}

/** A watch that has heard every commit leaves a new one nothing to find, and nothing to end. */
async function expectNothingMissed(scene) {
  const symptoms = async () =>
    (await openIncidents(scene.read()))
      .flatMap((incident) => incident.symptoms.filter(({ endedAt }) => endedAt === undefined).map(symptomId))
      .sort();
  const time = TODAY * 1000 + 1e6;
  if (scene.watch.isSpent || !(await scene.feed.isUnbroken())) await scene.restart();
  if (scene.watch.isDue(time)) await scene.watch.round(scene.read, time);
  const found = await symptoms();
  const { store, oldEvents } = scene;
  const fresh = new Watch({ store, shapes: new Shapes(), oldEvents, isUnbroken: async () => true, report: expect.unreachable });
  await fresh.begin(scene.read);
  await fresh.round(scene.read, time);
  expect(found).toEqual(await symptoms());
}

async function bringAbout(scene, change, before) {
  const { graph, store } = scene;
  if (change === "undo") {
    const entry = before.flat().findLast((text) => text.includes('"correction"'));
    const correction = entry && { action: "undo", id: sha256Hex(entry), entry };
    if (entry) await graph.log.append([JSON.stringify({ eventTime: hourOf(18), correction })]);
  } else if (change === "purge") {
    const horizon = Date.parse(hourOf(6)) * 1000;
    await purgeActivities({ ...graph, signingKey: () => privateKey }, await expiredActivities(scene.read, horizon), horizon);
  } else if (change === "rebuild") await requestRebuild(store);
  else if (change === "another leader") {
    scene.feed = new CommitFeed(store);
    scene.graph = new SteppedGraph(scene.feed.store, graph.sql);
  } else if (before.at(-1) === "another process") await new SteppedGraph(store, graph.sql).load(change);
  else if (Array.isArray(change)) await graph.log.append(change);
  await scene.graph.settle();
}

test("whatever changes, a server that has run all along answers and alerts as a new one does", { timeout: 900_000 }, () =>
  fc.assert(
    fc.asyncProperty(changes, async (all) => {
      const scene = await begin(FILES);
      const service = new GraphService(scene.store, { pending: async () => 0 }, scene.graph.sql);
      for (const [index, change] of all.entries()) {
        await bringAbout(scene, change, all.slice(0, index));
        await expectNothingMissed(scene);
        await expectNothingStale(scene, service);
      }
    }),
    { seed, numRuns, endOnFailure: true },
  ),
);
