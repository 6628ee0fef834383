import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { Crew } from "../../src/derive/crew/crew.js";
import { Deriver, MOST_ENTRIES_IN_A_STEP } from "../../src/derive/deriver.js";
import { lineageOf } from "../../src/features/lineage/lineage.js";
import { Log } from "../../src/graph/log.js";
import { amendProgress, readProgress, requestRebuild, requestRetry } from "../../src/graph/progress.js";
import { StoreError } from "../../src/graph/store/store.js";
import { runKey } from "../../src/model/naming.js";
import { analyzeSql, sqlTables } from "../../src/sql-lineage/analyze.js";
import { Stage, time } from "../acceptance/stage.mjs";
import { describeEachMode, sqliteStorePlace } from "../support/adapters.js";
import { SteppedGraph } from "../support/graph.js";
import { allAnswers } from "./answers.js";
import { history, tangledHistory } from "./histories.js";

const sqlReader = () => ({
  tables: async (...text) => sqlTables(...text),
  analyze: vi.fn(async (...task) => analyzeSql(...task)),
});
const textsOf = (stage) => stage.take().map((event) => JSON.stringify(event));

async function graphIn(place, onTestFinished, options) {
  onTestFinished(() => place.dispose());
  const graph = new SteppedGraph(await place.open(), sqlReader());
  graph.deriver = new Deriver(graph.store, graph.log, graph.sql, options);
  return graph;
}

async function sourcesOf(graph, stage, column) {
  const { nodes } = await lineageOf(await graph.read(), stage.ref(column), { direction: "upstream", maxNodes: 100 });
  return nodes.map(({ asset }) => `${asset.dataset.name.split(".").at(-1)}.${asset.column}`);
}

/** Chains of three tables, each a star over the one before, and sent from their ends. */
function chains(stage, count) {
  for (const level of [3, 2, 1])
    for (let chain = 0; chain < count; chain++) {
      const [from, to] = [level - 1, level].map((at) => `t${chain}_${at}`);
      const input = level === 1 ? stage.table(from, "id amount") : from;
      stage.run(to, { at: time(1, level), sql: `CREATE TABLE ${to} AS SELECT * FROM ${from}`, inputs: [input], outputs: [to] });
    }
  return textsOf(stage);
}

describeEachMode("three workers", (mode) => {
  async function crewOfThree(onTestFinished) {
    const place = mode.store();
    const graph = await graphIn(place, onTestFinished);
    const workers = [];
    onTestFinished(() => Promise.all(workers.map(({ crew }) => crew.leave())));
    for (const seat of ["3", "2", "1"]) {
      const [store, sql] = [await place.open(), seat === "1" ? graph.sql : sqlReader()];
      const crew = new Crew({ store, log: new Log(store), sql }, seat);
      await crew.leads();
      workers.unshift({ crew, sql });
    }
    graph.deriver = new Deriver(graph.store, graph.log, graph.sql, { crew: workers[0].crew });
    return { graph, workers };
  }

  test("each read a fair part of the SQL, no text is read twice, and one of them leads", async ({ onTestFinished }) => {
    const [{ graph, workers }, s] = [await crewOfThree(onTestFinished), new Stage()];
    await graph.load(chains(s, 60));
    const counts = workers.map(({ sql }) => sql.analyze.mock.calls.length);
    expect([counts.reduce((a, b) => a + b), Math.min(...counts) >= 0.2 * 180]).toEqual([180, true]);
    expect(await sourcesOf(graph, s, "t7_3.amount")).toEqual(["t7_2.amount", "t7_1.amount", "t7_0.amount"]);

    const leading = () => Promise.all(workers.map(({ crew }) => crew.leads()));
    await vi.waitFor(async () => expect(await leading()).toEqual([true, false, false]), 30_000);
    await workers[0].crew.leave();
    await vi.waitFor(async () => expect(await leading()).toEqual([false, true, false]), 30_000);
  });

  test("lose nothing when one fails at every task and another leaves with its own undone", async ({ onTestFinished }) => {
    const [{ graph, workers }, s] = [await crewOfThree(onTestFinished), new Stage()];
    workers[1].sql.analyze.mockRejectedValue(new Error("out of memory"));
    workers[2].sql.analyze.mockImplementation(() => workers[2].crew.leave().then(() => new Promise(() => {})));
    await graph.load(chains(s, 20));
    expect(workers.map(({ sql }) => sql.analyze.mock.calls.length > 0)).toEqual([true, true, true]);
    expect(await graph.store.count("deadLetters", [{ group: "all" }])).toEqual([0]);
    for (let chain = 0; chain < 20; chain++) expect(await sourcesOf(graph, s, `t${chain}_3.id`)).toHaveLength(3);
  });

  test("give the answers of one, and again after a rebuild", async ({ onTestFinished }) => {
    const [{ graph }, alone] = [await crewOfThree(onTestFinished), await graphIn(sqliteStorePlace(), onTestFinished)];
    const texts = fc.sample(fc.tuple(history, tangledHistory, history), { seed: 1, numRuns: 1 }).flat(2);
    await Promise.all([graph.load(texts), alone.load(texts)]);
    const expected = await allAnswers(alone, [undefined]);
    expect(await allAnswers(graph, [undefined])).toEqual(expected);
    await requestRebuild(graph.store);
    await graph.settle();
    expect(await allAnswers(graph, [undefined])).toEqual(expected);
  });
});

describe("a step", () => {
  test("reads once the SQL of a first run that reads its own output", async ({ onTestFinished }) => {
    const [graph, s] = [await graphIn(sqliteStorePlace(), onTestFinished), new Stage()];
    const sql = "DELETE FROM b WHERE id > 0; INSERT INTO b SELECT * FROM a";
    s.run("refill", { at: time(1), sql, inputs: [s.table("a", "id amount")], outputs: [s.table("b", "id total")] });
    await graph.load(textsOf(s));
    expect([graph.sql.analyze.mock.calls.length, await sourcesOf(graph, s, "b.total")]).toEqual([1, ["a.amount"]]);
  });

  test.for(["ends", "fails"])(
    "goes on without SQL that takes long, until its reading %s",
    async (outcome, { onTestFinished }) => {
      const [graph, s] = [await graphIn(sqliteStorePlace(), onTestFinished, { patience: 200 }), new Stage()];
      let release;
      const released = new Promise((resolve) => {
        release = resolve;
      });
      graph.sql.analyze.mockImplementation(async (sql, options) => {
        if (sql.includes("slow") && (await released) === "fails") throw new Error("It ran out of time.");
        return analyzeSql(sql, options);
      });
      for (const names of [["slow", "beside"], ["later"]]) {
        for (const name of names) s.run(name, { sql: `INSERT INTO ${name} (x) SELECT y FROM a`, inputs: ["a"], outputs: [name] });
        await graph.log.append(textsOf(s));
        await graph.deriver.step();
        expect([await sourcesOf(graph, s, `${names.at(-1)}.x`), (await graph.read()).pendingEvents > 0]).toEqual([["a.y"], true]);
      }

      release(outcome);
      await graph.settle();
      const [letters] = await graph.store.scan("deadLetters", [{ group: "all" }]);
      if (outcome === "ends") expect([await sourcesOf(graph, s, "slow.x"), letters]).toEqual([["a.y"], []]);
      else expect(letters).toMatchObject([{ value: { reason: expect.stringContaining("ran out of time") } }]);
      expect(graph.sql.analyze).toHaveBeenCalledTimes(3);
    },
  );

  test("in a flood waits for the ends of the runs that have only begun, but only until the next", async ({ onTestFinished }) => {
    const [graph, s] = [await graphIn(sqliteStorePlace(), onTestFinished), new Stage()];
    const send = async (type, count, outputOf) => {
      for (let job = 0; job < count; job++) {
        const said = { sql: `INSERT INTO t${job} (x) SELECT y FROM a`, inputs: ["a"], outputs: [outputOf(`t${job}`)] };
        s.event(`job${job}`, { runId: `${job}`, type, at: time(1, type === "START" ? 0 : 1), ...said });
      }
      await graph.log.append(textsOf(s));
      await graph.deriver.step();
    };
    await send("START", 30, (name) => name);
    await send("COMPLETE", 29, (name) => s.table(name, "x"));
    expect([graph.sql.analyze.mock.calls.length, await sourcesOf(graph, s, "t29.x")]).toEqual([30, ["a.y"]]);
  });

  test("that tries suspects reads no other entry, whose failure would be blamed on them", async ({ onTestFinished }) => {
    const [graph, s] = [await graphIn(sqliteStorePlace(), onTestFinished), new Stage()];
    s.describe(s.table("suspect"));
    await graph.load(textsOf(s));
    for (let table = 0; table < MOST_ENTRIES_IN_A_STEP; table++) s.describe(s.table(`t${table}`));
    await graph.log.append(textsOf(s));
    await requestRetry(graph.store, [["entries", 1]]);
    const after = vi.spyOn(graph.log, "after");
    await graph.deriver.step();
    const { cursor, suspects } = await readProgress(graph.store);
    expect([cursor, suspects, after.mock.calls]).toEqual([1, undefined, []]);
  });

  test("sets nothing aside, however often the store has failed to commit it", async ({ onTestFinished }) => {
    const [graph, s] = [await graphIn(sqliteStorePlace(), onTestFinished), new Stage()];
    const activities = [runKey(s.run("load", { inputs: ["a"], outputs: ["b"] }))];
    await graph.load(textsOf(s));
    await amendProgress(graph.store, (progress) => ({ ...progress, agenda: { ...progress.agenda, activities } }));
    const commit = vi.spyOn(graph.store, "commit").mockRejectedValue(new StoreError("The disk is full."));
    for (let tries = 0; tries < 210; tries++) await expect(graph.deriver.step()).rejects.toThrow("disk is full");
    commit.mockRestore();
    await graph.settle();
    expect(await graph.store.scan("deadLetters", [{ group: "all" }])).toEqual([[]]);
  });

  test("that was planned before a rebuild stores no lineage in it", async ({ onTestFinished }) => {
    const graph = await graphIn(sqliteStorePlace(), onTestFinished);
    await graph.log.append(chains(new Stage(), 20));
    const plan = await graph.deriver.plan();
    await requestRebuild(graph.store);
    await new Deriver(graph.store, graph.log, graph.sql).step();
    await graph.deriver.carryOut(plan);
    expect(await graph.store.page("lineages", undefined, 1)).toEqual([]);
  });
});
