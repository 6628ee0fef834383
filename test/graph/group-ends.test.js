import fc from "fast-check";
import { expect, test } from "vitest";
import { createMemory, Draft } from "../../src/derive/draft.js";
import { describeEachMode, uniqueName } from "../support/adapters.js";

const order = fc.constantFrom("a", "b", "c", "d");
const range = fc.record(
  { from: order, to: fc.constantFrom("b", "d", "~"), descending: fc.boolean(), limit: fc.constantFrom(1, 2) },
  { requiredKeys: [] },
);
const action = fc.oneof(
  fc.record({ put: order, value: fc.option(fc.nat(), { nil: undefined, freq: 2 }) }),
  fc.record({ scan: fc.oneof(range, fc.constant({ descending: true, limit: 1 })) }),
  fc.constant({ commit: true }),
);

describeEachMode("a draft that remembers where groups end", (mode) => {
  test("reads what a sorted list would hold, step after step", async ({ onTestFinished }) => {
    const place = mode.store();
    onTestFinished(() => place.dispose());
    const store = await place.open();
    for (const actions of fc.sample(fc.array(action, { minLength: 15, maxLength: 25 }), { seed: 1, numRuns: 25 })) {
      const [group, memory, held] = [uniqueName(), createMemory({}), new Map()];
      let draft = new Draft(store, memory);
      for (const { put, value, scan, commit } of actions) {
        if (put) draft.put("statements", group, put, held.set(put, value).get(put));
        if (commit && (await store.commit(draft.changes()))) draft = new Draft(store, memory);
        if (!scan) continue;
        const rows = [...held]
          .filter(([at, value]) => value !== undefined && at >= (scan.from ?? "") && at < (scan.to ?? "~"))
          .sort();
        const found = await draft.scan("statements", { group, ...scan });
        expect(found.map((row) => [row.order, row.value])).toEqual(
          (scan.descending ? rows.reverse() : rows).slice(0, scan.limit),
        );
      }
    }
  });
});
