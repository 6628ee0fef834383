import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { assetOf } from "../../src/graph/read/assets.js";
import { Reading } from "../../src/graph/read/reading.js";
import { createContentCache, createRowCache } from "../../src/graph/store/records.js";
import { walk } from "../../src/graph/walk/walk.js";
import { NO_OUTPUT } from "../../src/model/records.js";

const KEYS = ["k0", "k1", "k2", "k3"];

/** `lists` has each dataset's columns, and each job is an output with its sources. */
function graphOf(lists, jobs) {
  const datasets = KEYS.map((key, at) => ({
    key,
    namespace: "n",
    name: key,
    columns: (lists[at] ?? []).map((name) => ({ name })),
  }));
  const links = jobs.map(({ output, sources, gaps = [] }, at) => ({
    job: `job${at}`,
    output,
    statement: { activity: `run${at}` },
    lineage: { sources, columns: [], gaps },
  }));
  return {
    asset: (key, column) => assetOf(datasets[KEYS.indexOf(key)], column),
    dataset: async (key) => datasets[KEYS.indexOf(key)],
    into: async (key) => links.filter(({ output }) => output === key),
    outOf: async (key) => links.filter(({ lineage }) => lineage.sources.some(({ dataset }) => dataset === key)),
  };
}

const told = ({ visits, hops, gaps, truncated }) => ({
  visits: visits.map(({ asset, depth, previous }) => [asset.id, asset.column, depth, previous.asset.id]),
  hops: hops.map(({ link, from, to, edge }) => [link.job, from.id, to?.id, edge]),
  gaps: gaps.map(({ link, at }) => [link.job, at.asset.id]),
  truncated,
});

describe("a walk of columns", () => {
  const column = fc.constantFrom("a", "a", "b", "b", "c", "A", "B", "a.x", "A.x", "a.x.y");
  const edge = fc.record({
    from: column,
    to: fc.option(column, { freq: 12 }),
    kind: fc.constantFrom("DIRECT", "DIRECT", "DIRECT", "DIRECT", "INDIRECT"),
  });
  const source = fc.record({
    dataset: fc.constantFrom(...KEYS),
    edges: fc.array(edge, { minLength: 2, maxLength: 6 }),
    copied: fc.constantFrom(undefined, undefined, undefined, true),
    counted: fc.constantFrom(undefined, ["c"]),
  });
  const job = fc.record({
    output: fc.constantFrom(...KEYS, NO_OUTPUT),
    sources: fc
      .uniqueArray(source, { minLength: 1, selector: ({ dataset }) => dataset })
      .map((sources) => sources.toSorted((a, b) => a.dataset.localeCompare(b.dataset))),
    gaps: fc.constantFrom([], [{ reach: "unlisted", sources: [] }]),
  });
  const options = fc.record({
    direction: fc.constant("downstream"),
    indirect: fc.boolean(),
    deciding: fc.boolean(),
    counts: fc.boolean(),
    depth: fc.constantFrom(undefined, undefined, 0, 2),
    maxNodes: fc.constantFrom(100, 100, 0, 4),
  });
  const lists = fc.array(fc.array(column, { maxLength: 6 }), { minLength: 4, maxLength: 4 });

  test("finds by column numbers just what it finds by names, also once the datasets' columns have changed", () =>
    fc.assert(
      fc.asyncProperty(
        lists,
        lists,
        fc.array(job, { minLength: 3 }),
        column,
        options,
        async (before, after, jobs, root, asked) => {
          for (const graph of [graphOf(before, jobs), graphOf(after, jobs)]) {
            const roots = [graph.asset("k0", root)];
            // To be asked about each edge, the walk has to look each up by name.
            const byName = await walk(graph, roots, { ...asked, follows: () => true });
            expect(told(await walk(graph, roots, asked))).toEqual(told(byName));
          }
        },
      ),
      { seed: 1, numRuns: 200 },
    ));

  test("finds the same nodes and gaps when no edge is asked for", () =>
    fc.assert(
      fc.asyncProperty(
        lists,
        fc.array(job, { minLength: 3 }),
        column,
        options,
        fc.boolean(),
        async (all, jobs, root, given, isUp) => {
          const graph = graphOf(all, jobs);
          const asked = { ...given, direction: isUp ? "upstream" : "downstream" };
          const found = async (more) => told(await walk(graph, [graph.asset("k0", root)], { ...asked, ...more }));
          expect(await found({ withoutHops: true })).toEqual({ ...(await found()), hops: [] });
        },
      ),
      { seed: 1, numRuns: 200 },
    ));

  test("reaches a column once, however it is spelled, and gives only the edges between those that fit", async () => {
    const direct = (from, to) => ({ from, to, kind: "DIRECT" });
    const graph = graphOf(
      [["id"], ["id"], ["Total"]],
      [
        { output: "k1", sources: [{ dataset: "k0", edges: [direct("id", "ID")] }] },
        {
          output: "k2",
          sources: [{ dataset: "k1", edges: ["total", "Other", "OTHER", "more", "TOTAL"].map((to) => direct("Id", to)) }],
        },
      ],
    );
    const { visits, hops, truncated } = await walk(graph, [graph.asset("k0", "id")], { direction: "downstream", maxNodes: 3 });
    expect(visits.map(({ asset }) => asset.column)).toEqual(["id", "Total", "Other"]);
    expect(hops.map(({ to }) => to.column)).toEqual(["id", "Total", "Other", "Other", "Total"]);
    expect(truncated).toBe(true);
  });
});

describe("what requests share", () => {
  const sharedBy = (caches) => new Reading({ caches }).shared("things", () => new Set());

  test("lasts until the graph changes", () => {
    const caches = { rows: createRowCache(), content: createContentCache() };
    sharedBy(caches).add("thing");
    expect([...sharedBy(caches)]).toEqual(["thing"]);
    expect([...sharedBy({ ...caches, rows: createRowCache() })]).toEqual([]);
  });

  test("goes before any content that it may point to, however often it is used", () => {
    const caches = { rows: createRowCache(), content: createContentCache(100) };
    sharedBy(caches).add("thing");
    caches.content.set("first", { value: [] }, { size: 50 });
    expect(sharedBy(caches).size).toBe(1);
    caches.content.set("second", { value: [] }, { size: 50 });
    expect([...caches.content.keys()]).toEqual(["second", "first"]);
    expect(sharedBy(caches).size).toBe(0);
  });
});
