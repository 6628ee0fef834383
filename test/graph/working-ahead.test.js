import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Deriver } from "../../src/derive/deriver.js";
import { GRAPH_REVISION, readProgress, requestRebuild } from "../../src/graph/progress.js";
import { StoreError } from "../../src/graph/store/store.js";
import { analyzeSql, sqlTables } from "../../src/sql-lineage/analyze.js";
import { Stage, time } from "../acceptance/stage.mjs";
import { sqliteStorePlace } from "../support/adapters.js";
import { SteppedGraph } from "../support/graph.js";
import { allAnswers } from "./answers.js";
import { history, tangledHistory } from "./histories.js";

const SQL = { tables: async (...text) => sqlTables(...text), analyze: async (...task) => analyzeSql(...task) };
const ALONE = { size: () => 1, sharing: (workshop) => workshop.run };

/** A graph whose steps commit through `slowly`, as they do on a server. */
async function graphIn(onTestFinished, slowly) {
  const place = sqliteStorePlace();
  onTestFinished(() => place.dispose());
  const graph = new SteppedGraph(await place.open(), SQL);
  const commit = (changes, guard) =>
    guard?.counter === GRAPH_REVISION ? slowly(graph.store, changes, guard) : graph.store.commit(changes, guard);
  const store = new Proxy(graph.store, { get: (real, name) => (name === "commit" ? commit : real[name]?.bind?.(real)) });
  graph.inStepsOf = (mostEntries) => {
    graph.deriver = new Deriver(store, graph.log, SQL, { crew: ALONE, mostEntries });
  };
  return graph;
}

async function turns(count) {
  for (let turn = 0; turn < count; turn++) await nextTurn();
}

test("steps that are worked out while the last shows piece by piece give the same answers", async ({ onTestFinished }) => {
  let pauses;
  const plain = await graphIn(onTestFinished);
  const ahead = await graphIn(onTestFinished, async (store, changes, guard) => {
    const sent = JSON.stringify(changes);
    await turns(pauses[0]);
    await store.commit(changes.filter(({ table }, at) => table !== "progress" && at % 2 === 0));
    await turns(pauses[1]);
    expect(JSON.stringify(changes)).toBe(sent);
    return store.commit(changes, guard);
  });
  const cases = [fc.oneof(history, tangledHistory), fc.integer({ min: 1, max: 6 }), fc.tuple(fc.nat(12), fc.nat(12))];
  const property = fc.asyncProperty(...cases, async (texts, size, chosen) => {
    pauses = chosen;
    await Promise.all([plain.empty(), ahead.empty()]);
    ahead.inStepsOf(Math.max(size, Math.ceil(texts.length / 50)));
    await Promise.all([plain.load(texts), ahead.load(texts)]);
    expect(await allAnswers(ahead, [undefined])).toEqual(await allAnswers(plain, [undefined]));
  });
  await fc.assert(property, {
    seed: Number(process.env.HEADWATER_TEST_SEED ?? 1),
    numRuns: Number(process.env.HEADWATER_TEST_RUNS ?? 12),
  });
});

test.for(["fails", "is overtaken by a rebuild"])(
  "a step is lost with the commit before it, which %s",
  async (fate, { onTestFinished }) => {
    let commits = 0;
    const plain = await graphIn(onTestFinished);
    const ahead = await graphIn(onTestFinished, async (store, changes, guard) => {
      await turns(20);
      if (++commits === 2) await (fate === "fails" ? Promise.reject(new StoreError("It is down.")) : requestRebuild(store));
      return store.commit(changes, guard);
    });
    const s = new Stage();
    for (const level of [1, 2, 3, 4]) {
      const [from, to] = [`t${level - 1}`, `t${level}`];
      const inputs = [level === 1 ? s.table(from, "id amount") : from];
      s.run(to, { at: time(1, level), sql: `CREATE TABLE ${to} AS SELECT * FROM ${from}`, inputs, outputs: [to] });
    }
    const texts = s.take().map((event) => JSON.stringify(event));
    ahead.inStepsOf(2);
    await ahead.log.append(texts);
    await ahead.deriver.step();
    await ahead.deriver.step().catch(() => undefined);
    expect((await readProgress(ahead.store)).cursor).toBe(fate === "fails" ? 2 : 0);

    await Promise.all([plain.load(texts), ahead.settle()]);
    expect(await allAnswers(ahead, [undefined])).toEqual(await allAnswers(plain, [undefined]));
  },
);
