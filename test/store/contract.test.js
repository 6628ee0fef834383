import { randomBytes } from "node:crypto";
import fc from "fast-check";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { StoreError } from "../../src/graph/store/store.js";
import { TABLE_NAMES } from "../../src/graph/store/tables.js";
import { describeEachMode, uniqueName } from "../support/adapters.js";

const put = (table, group, order, value) => ({ table, group, order, value });
const at = (group, order = "") => ({ group, order });

describeEachMode("a store", (mode) => {
  let place;
  let store;
  let group;
  beforeAll(async () => {
    place = mode.store();
    store = await place.open();
  });
  beforeEach(() => {
    group = uniqueName();
  });
  afterAll(() => place.dispose());

  test("gets what was put, in the order asked, and forgets what was deleted", async () => {
    await store.commit([put("listings", group, "a", "1"), put("listings", group, "", "2"), put("listings", group, "c", "3")]);
    await store.commit([put("listings", group, "a", "4"), put("listings", group, "c"), put("listings", group, "never")]);
    const addresses = [at(group, "c"), at(group, "a"), at(group), at(group, "a"), at("other")];
    expect(await store.get("listings", addresses)).toEqual([undefined, "4", "2", "4", undefined]);
    expect(await store.get("jobAliases", [at(group)])).toEqual([undefined]);
  });

  test("replaces a kept row that is wrongly said to be new", async () => {
    const asNew = (order, value) => ({ ...put("trail", group, order, value), isNew: true });
    await store.commit([asNew("a", "1")]);
    expect(await store.commit([asNew("a", "2"), asNew("b", "3")], { counter: group, expected: 0 })).toBe(true);
    expect(await store.get("trail", [at(group, "a"), at(group, "b")])).toEqual(["2", "3"]);
    expect(await store.counter(group)).toBe(1);
  });

  test("answers empty requests, and has every table", async () => {
    expect([await store.get("jobs", []), await store.scan("jobs", []), await store.count("jobs", [])]).toEqual([[], [], []]);
    expect(await store.commit([])).toBe(true);
    for (const table of TABLE_NAMES) expect(await store.scan(table, [{ group }])).toEqual([[]]);
  });

  test.each(["sqlTexts", "touches", "activities"])("keeps any JSON as it is, in %s", async (table) => {
    const odd = JSON.parse('{"__proto__":{"a":1},"text":"nul \\u0000 half \\ud800 é 😀 \\" \' `"}');
    const values = [0, false, "", "007", 2 ** 53 - 1, -0.25, [], odd, { long: Array(200).fill(odd) }];
    const word = fc.constantFrom("job", "derived", "activity", "0123456789abcd-_", "touches|a|b", "jobs|a|", "a|b|c|d", "é", "0");
    const time = fc.constantFrom(2 ** 32 - 1, 2 ** 32, 1735753104000000, undefined);
    const { row } = fc.letrec((tie) => ({
      row: fc.oneof({ maxDepth: 3 }, word, time, fc.jsonValue(), fc.array(tie("row")), fc.dictionary(word, tie("row"))),
    }));
    values.push(...fc.sample(fc.array(row), { seed: 1, numRuns: 200 }), ["x".repeat(200_000)]);
    const rows = values.map((value, index) => put(table, group + index, "", value));
    await store.commit(rows);
    expect(JSON.stringify(await (await place.open()).get(table, rows))).toBe(JSON.stringify(values));
  });

  test("holds a value of 44 MB, under the longest address", async () => {
    const packed = randomBytes(33 * 2 ** 20).toString("base64");
    const address = at(group.padEnd(499, "~"), "!".repeat(499));
    await store.commit([{ table: "logBlocks", ...address, value: { packed } }]);
    const [block] = await store.get("logBlocks", [address]);
    expect(block.packed === packed).toBe(true);
  });

  test("scans and counts as a sorted list does", async () => {
    const text = fc.string({ unit: fc.constantFrom(..."!\"%'*-0:AZ\\_az{~"), maxLength: 2 });
    const groups = ["", "!", "a", "~"].map((end) => group + end);
    const rows = groups.flatMap((name, seed) =>
      [...new Set(fc.sample(text, { seed, numRuns: 60 }))].sort().map((order) => ({ group: name, order, value: name + order })),
    );
    await store.commit(rows.map((row) => ({ table: "listings", ...row })));
    const range = fc.record(
      { group: fc.constantFrom(...groups, `${group}b`), from: text, to: text, descending: fc.boolean(), limit: fc.nat(40) },
      { requiredKeys: ["group"] },
    );
    for (const numRuns of [1, 5, 300]) {
      const ranges = fc.sample(range, { seed: numRuns, numRuns });
      const expected = ranges.map(({ group, from = "", to, descending, limit }) => {
        const within = rows.filter((row) => row.group === group && row.order >= from && (to === undefined || row.order < to));
        return (descending ? within.reverse() : within).slice(0, limit);
      });
      expect(await store.scan("listings", ranges)).toEqual(expected);
      expect(await store.count("listings", ranges)).toEqual(expected.map(({ length }) => length));
    }
  });

  test("commits only while the guard holds", async () => {
    expect(await store.counter(group)).toBe(0);
    expect(await store.commit([put("logIndex", group, "", 1)], { counter: group, expected: 1 })).toBe(false);
    expect(await store.commit([put("logIndex", group, "", 2)], { counter: group, expected: 0 })).toBe(true);
    expect(await store.commit([put("logIndex", group, "", 3)], { counter: group, expected: 0 })).toBe(false);
    expect([await store.counter(group), await store.get("logIndex", [at(group)])]).toEqual([1, [2]]);
  });

  test("lets exactly one of many racing writers take each turn", async () => {
    const writers = [store, await place.open(), await place.open()];
    for (let expected = 0; expected < 8; expected++) {
      const racing = [...writers, ...writers].map((writer, index) =>
        writer.commit([put("activityEvents", group, `${expected}-${index}`, index)], { counter: group, expected }),
      );
      expect((await Promise.all(racing)).filter(Boolean)).toHaveLength(1);
    }
    expect([await store.counter(group), await store.count("activityEvents", [{ group }])]).toEqual([8, [8]]);
  });

  test("takes unguarded commits to the same kept rows from several writers, each as a whole", async () => {
    const addresses = Array.from({ length: 50 }, (_, index) => at(group, `${index}`));
    const commits = [1, 2, 3, 4, 5, 6].map((value) => {
      const changes = addresses.map((address) => ({ table: "logIndex", ...address, value }));
      return store.commit(value % 2 ? changes : changes.reverse());
    });
    expect(await Promise.all(commits)).toEqual(Array(6).fill(true));
    expect(new Set(await store.get("logIndex", addresses)).size).toBe(1);
  });

  test.each(["counter", "progress"])("shows a whole commit to whoever has seen its %s", async (signal) => {
    const reader = await place.open();
    const seen = async () =>
      signal === "counter" ? reader.counter(group) : ((await reader.get("progress", [at(group)]))[0]?.cursor ?? 0);
    await store.commit([put("progress", group, "", { cursor: 1 })], { counter: group, expected: 0 });
    for (let round = 2; round <= 5; round++) {
      const rows = Array.from({ length: 2000 }, (_, index) => put("activityEvents", group + round, `${index}`, index));
      const progress = put("progress", group, "", { cursor: round });
      const committed = store.commit([progress, ...rows], { counter: group, expected: round - 1 });
      while ((await seen()) < round);
      expect(await reader.count("activityEvents", [{ group: group + round }])).toEqual([2000]);
      await committed;
    }
  });

  test("writes nothing of a commit that fails", async () => {
    const changes = [put("logIndex", group, "", 1), put("progress", group, "", { cursor: 1n })];
    await expect(store.commit(changes, { counter: group, expected: 0 })).rejects.toThrow(StoreError);
    expect([await store.counter(group), await store.get("logIndex", [at(group)])]).toEqual([0, [undefined]]);
  });

  test("finds the texts in which every word starts a word", async () => {
    const long = "𝐱".repeat(3000);
    const texts = {
      d1: "raw orders 2024",
      d2: "orders daily and more",
      j3: "reorder café 订单表",
      j4: `${long}a`,
      j5: `${long}b`,
      j6: "",
    };
    await store.commit(Object.entries(texts).map(([key, text]) => put("searchTexts", key, "", text)));
    const cases = [
      [["ord"], ["d1", "d2"]],
      [["20", "o"], ["d1"]],
      [
        ["orders", "orders"],
        ["d1", "d2"],
      ],
      [["raw", "daily"], []],
      [["and"], ["d2"]],
      [["café", "订"], ["j3"]],
      [["cafe"], []],
      [["单"], []],
      [["*单"], ["j3"]],
      [["*rder"], ["d1", "d2", "j3"]],
      [["*rder", "dai"], ["d2"]],
      [["*rder", "*af"], ["j3"]],
      [["*r*"], []],
      [[`${long}b`], ["j5"]],
      [[long], ["j4", "j5"]],
      [[], Object.keys(texts)],
      ...["RAW", "raw orders", '"', "*", "o*", "NOT", "\0", "\ud800"].map((word) => [[word], []]),
    ];
    for (const [words, groups] of cases) expect(await store.findWords(words, 10), words.join().slice(0, 20)).toEqual(groups);
    expect(await store.findWords(["r"], 1)).toEqual(["d1"]);

    await store.commit([put("searchTexts", "d1", "", "raw payments"), put("searchTexts", "d2", "")]);
    expect([await store.findWords(["ord"], 10), await store.findWords(["pay", "raw"], 10)]).toEqual([[], ["d1"]]);
    await store.clear(["searchTexts"]);
    await store.commit([put("searchTexts", "d1", "", "fresh")]);
    expect([await store.findWords(["raw"], 10), await store.findWords(["f"], 10)]).toEqual([[], ["d1"]]);
  });

  test("clears only the tables named, however long", async () => {
    const rows = Array.from({ length: 10_500 }, (_, index) => put("jobFlows", group, `${index}`, true));
    await store.commit([...rows, put("jobAliases", group, "", "kept")], { counter: group, expected: 0 });
    await store.clear(["jobFlows", "jobs"]);
    expect(await store.count("jobFlows", [{ group }])).toEqual([0]);
    expect([await store.get("jobAliases", [at(group)]), await store.counter(group)]).toEqual([["kept"], 1]);
  });

  test("keeps its data when closed, and then fails with a StoreError", async () => {
    const first = await place.open();
    await first.commit([put("logIndex", group, "", 7)]);
    await first.close();
    await expect(first.counter(group)).rejects.toThrow(StoreError);
    expect(await (await place.open()).get("logIndex", [at(group)])).toEqual([7]);
  });

  test("shares nothing with another place", async () => {
    const other = mode.store();
    try {
      await (await other.open()).commit([put("searchTexts", group, "", "elsewhere")], { counter: group, expected: 0 });
      expect([await store.findWords(["elsewhere"], 1), await store.counter(group)]).toEqual([[], 0]);
    } finally {
      await other.dispose();
    }
  });
});
