import fc from "fast-check";
import { expect, test } from "vitest";
import { numberAt, numberCount, numeralsOf } from "../../src/model/numerals.js";
import { compacted, edgeAt, edgeCount, packLineage, unpackLineage } from "../../src/model/packed-lineage.js";

const throughText = (value) => JSON.parse(Buffer.from(JSON.stringify(value)).toString());
const name = fc.constantFrom("id", "ID", "", "a.b", "__proto__", "\ud800", 'é"\n', "x".repeat(300));
const flag = fc.constantFrom(true, undefined);
const origins = fc.subarray(["EVENT", "SQL"]);
const edge = fc.record({
  from: name,
  to: fc.option(name),
  kind: fc.constantFrom("DIRECT", "INDIRECT"),
  subtypes: fc.subarray(["IDENTITY", "JOIN", "IDENTITY,JOIN", ""]),
  origins,
  expression: fc.option(name, { nil: undefined }),
  masking: flag,
  byStar: flag,
  picks: flag,
});
const source = fc.record({
  dataset: fc.string(),
  origins,
  edges: fc.array(edge, { maxLength: 40, size: "max" }),
  named: fc.array(name),
  counted: fc.option(fc.array(name), { nil: undefined }),
  copied: flag,
  staged: flag,
});
const gaps = fc.subarray([{ kind: "UNKNOWN_SCHEMA", message: "Unknown.", reach: { column: "id" }, sources: [] }]);
const lineage = fc.record({ output: fc.string(), sources: fc.array(source, { maxLength: 3 }), columns: fc.array(name), gaps });

test("a lineage comes back from its packed text as it was", () =>
  fc.assert(
    fc.property(lineage, (given) => {
      const read = unpackLineage(throughText(packLineage(given)));
      expect(throughText(read)).toEqual(throughText(given));
      expect(compacted(read)).toBe(read);
      for (const [index, one] of read.sources.entries())
        expect(Array.from({ length: edgeCount(one) }, (_, at) => edgeAt(one, at))).toEqual(given.sources[index].edges);
    }),
    { seed: 1, numRuns: 50 },
  ));

test("a copy of a source has its own edges", () => {
  const [given] = fc.sample(
    source.filter(({ edges }) => edges.length > 1),
    { seed: 1, numRuns: 1 },
  );
  const [stored] = compacted({ sources: [given], columns: [], gaps: [] }).sources;
  const copy = { ...stored, edges: stored.edges.slice(1) };
  expect([edgeCount(copy), edgeAt(copy, 0)]).toEqual([given.edges.length - 1, given.edges[1]]);
});

test.each([
  [[]],
  [[0, 1, -1]],
  [[32_767, 56]],
  [[-1, 32_768, 55_296, 2 ** 29]],
  [Array.from({ length: 200_000 }, (_, at) => at)],
])("numbers come back from their numerals (%#)", (numbers) => {
  const numerals = throughText(numeralsOf(numbers));
  expect(Array.from({ length: numberCount(numerals) }, (_, at) => numberAt(numerals, at)).join()).toBe(numbers.join());
});
