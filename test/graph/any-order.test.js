import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { SqlReader } from "../../src/derive/sql/sql-reader.js";
import { requestRebuild } from "../../src/graph/progress.js";
import { isDerived } from "../../src/graph/store/tables.js";
import { groupedBy } from "../../src/model/groups.js";
import { describeEachMode, sqliteStorePlace } from "../support/adapters.js";
import { SteppedGraph } from "../support/graph.js";
import { allAnswers } from "./answers.js";
import { deliveryOf, history, hourOf, reusedIdHistory, tangledHistory } from "./histories.js";

const SEED = Number(process.env.HEADWATER_TEST_SEED ?? 1);
const RUNS = { embedded: Number(process.env.HEADWATER_TEST_RUNS ?? 7), cluster: 1 };
const MOMENTS = [undefined, ...[3, 8].map((hour) => Date.parse(hourOf(hour)) * 1000)];

/** Neo4j would hold a derived row twice if it were wrongly said to be new. */
function checkingHints(store) {
  const commit = store.commit.bind(store);
  store.commit = async (changes, guard) => {
    const claimed = changes.filter(({ table, isNew, value }) => isNew && value !== undefined && isDerived(table));
    for (const [table, rows] of groupedBy(claimed, (change) => change.table))
      expect(
        (await store.get(table, rows)).filter((stored) => stored !== undefined),
        table,
      ).toEqual([]);
    return commit(changes, guard);
  };
  return store;
}

describeEachMode("the graph is a function of the set of entries", (mode) => {
  const sql = new SqlReader();
  let places;
  let reference;
  let graph;
  beforeAll(async () => {
    places = [sqliteStorePlace(), mode.store()];
    [reference, graph] = await Promise.all(places.map(async (place) => new SteppedGraph(checkingHints(await place.open()), sql)));
  });
  afterAll(() => Promise.all([sql.close(), ...places.map((place) => place.dispose())]));

  test.for([
    ["a history", history],
    ["a history full of cycles", tangledHistory],
    ["a history of reused ids and lineage facets", reusedIdHistory],
  ])(
    "shuffled, repeated, batched, interrupted or rebuilt, %s gives the answers of one clean load on SQLite",
    {
      timeout: 900_000,
    },
    async ([, histories]) => {
      const cases = histories.chain((texts) =>
        fc.tuple(
          fc.constant(texts),
          deliveryOf(texts),
          fc.infiniteStream(fc.constantFrom("settle", "settle", "step", "restart")),
        ),
      );
      const property = fc.asyncProperty(cases, async ([texts, batches, habits]) => {
        await Promise.all([reference.empty(), graph.empty()]);
        await reference.load(texts);
        const expected = await allAnswers(reference, MOMENTS);
        expect(expected.deadLetters).toEqual([[]]);

        for (const batch of batches) {
          await graph.log.append(batch);
          const habit = habits.next().value;
          await (habit === "settle" ? graph.settle() : graph.deriver.step());
          if (habit === "restart") graph.restart();
        }
        await graph.settle();
        expect(await allAnswers(graph, MOMENTS)).toEqual(expected);

        await requestRebuild(graph.store);
        await graph.settle();
        expect(await allAnswers(graph, MOMENTS)).toEqual(expected);
      });
      await fc.assert(property, {
        seed: SEED,
        numRuns: RUNS[mode.name],
        endOnFailure: process.env.HEADWATER_TEST_SHRINK === undefined,
      });
    },
  );
});
