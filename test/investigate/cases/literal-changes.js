import { expect } from "vitest";
import { list, report } from "./changes.js";
import { build, time, under } from "./shorthand.js";

const date = (day) => time(day).slice(0, 10);
const cutOff = (day) => (day < 4 ? "2019-01-01" : "2025-01-01");
const nightly = (s, sql, more = () => ({}), days = 5) => {
  for (let day = 1; day <= days; day++) build(s, "out", sql(day), { at: time(day), ...more(day) });
};
const texts = async (...args) => [...(await report(...args))].map(({ before, after }) => [before, after]);

export default {
  "an edited cut-off is shown with the literals of both runs"(s) {
    nightly(s, (day) => `SELECT a FROM src WHERE d > '${cutOff(day)}' AND k < ${date(day).replaceAll("-", "")}`);
    return async () => {
      expect(await texts(s, "out.a")).toEqual([
        ["WHERE d > '2019-01-01' AND k < 20260303", "WHERE d > '2025-01-01' AND k < 20260304"],
      ]);
      expect((await report(s, "out.a"))[0]).toMatchObject({ sqlBefore: expect.stringContaining("2019-01-01") });
      expect(await list(s, "out.a", time(3, 12), time(4, 12))).toEqual(["ROWS_CHANGED out 4"]);
      expect(await list(s, "out.a", time(4, 12))).toEqual([]);
    };
  },

  "an edited literal in an expression is on that column's paths only"(s) {
    s.describe(s.table("out", "a fresh old loaded"), time(0));
    const select = (day) =>
      `WITH c AS (SELECT a, d > '2019-01-01' AS x, d > '${cutOff(day)}' AS y FROM src) SELECT a, x, y, '${date(day)}' FROM c`;
    nightly(s, (day) => `INSERT INTO out ${select(day)}`);
    return async () => {
      expect(await list(s, "out")).toEqual(["EXPRESSION_CHANGED out.old 4"]);
      expect(await texts(s, "out.old")).toEqual([["d > '2019-01-01'", "d > '2025-01-01'"]]);
      for (const column of ["a", "fresh", "loaded"]) expect(await list(s, `out.${column}`)).toEqual([]);
    };
  },

  "an edited literal and another edit are both seen"(s) {
    const inner = (day) => `SELECT a, b, d > '${cutOff(day)}' AS fresh FROM src WHERE d > '${cutOff(day)}'`;
    nightly(
      s,
      (day) =>
        `WITH c AS (${inner(day)}) SELECT ${day < 4 ? "" : "'2020-02-02' AS since, "}a, fresh FROM c WHERE b > ${day < 4 ? 1 : 2}`,
    );
    return async () => {
      expect(await list(s, "out.fresh")).toEqual(["ROWS_CHANGED out 4", "EXPRESSION_CHANGED out.fresh 4"]);
      expect(await texts(s, "out.a")).toEqual([["WHERE b > 1\nWHERE d > '2019-01-01'", "WHERE b > 2\nWHERE d > '2025-01-01'"]]);
    };
  },

  "another edit shows the real dates around it"(s) {
    nightly(s, (day) => `SELECT a FROM src WHERE b > ${day < 4 ? 1 : 2} AND d < '${date(day)}'`);
    return async () =>
      expect(await texts(s, "out.a")).toEqual([["WHERE b > 1 AND d < '2026-03-03'", "WHERE b > 2 AND d < '2026-03-04'"]]);
  },

  "a literal of another output, or of an unused part, is off the path"(s) {
    const fill = (table, since) => `INSERT INTO ${table} (a) SELECT a FROM src WHERE d > '${since}'`;
    const unused = (day) => `WITH u AS (SELECT a FROM src WHERE e > '${cutOff(day)}') SELECT 1`;
    nightly(
      s,
      (day) => `${fill("out", "2019-01-01")}; ${fill("twin", cutOff(day))}; ${unused(day)}`,
      () => ({ outputs: ["out", "twin"] }),
    );
    return async () => {
      expect(await list(s, "out.a")).toEqual([]);
      expect(await list(s, "twin.a")).toEqual(["ROWS_CHANGED twin 4"]);
    };
  },

  "one of two filters that differ only by their dates"(s) {
    nightly(s, (day) => `SELECT a FROM src WHERE d > '2010-01-01' UNION ALL SELECT a FROM src WHERE d > '${cutOff(day)}'`);
    return async () => expect(await texts(s, "out.a")).toEqual([["WHERE d > '2019-01-01'", "WHERE d > '2025-01-01'"]]);
  },

  "a literal at the end of a very long filter"(s) {
    nightly(s, (day) => `SELECT a FROM src WHERE b IN (${Array.from({ length: 1500 }, (_, n) => n)}) AND d > '${cutOff(day)}'`);
    return async () =>
      expect(await texts(s, "out.a")).toEqual([
        [expect.stringContaining("d > '2019-01-01'"), expect.stringContaining("d > '2025-01-01'")],
      ]);
  },

  "a backfill follows its nominal time, and a window's length does not"(s) {
    const days = [1, 2, 3, -40, -39, 6, 7];
    nightly(
      s,
      (run) => `SELECT a FROM src WHERE d >= '${date(days[run - 1] - (run < 7 ? 7 : 30))}'`,
      (run) => ({ runFacets: { nominalTime: { nominalStartTime: time(days[run - 1]) } } }),
      7,
    );
    return async () => expect(await list(s, "out.a")).toEqual(["ROWS_CHANGED out 7"]);
  },

  "runs before the period show that a literal moves"(s) {
    nightly(s, (day) => `SELECT a FROM src WHERE d >= '${date(day - (day < 5 ? 30 : 90))}'`);
    return async () => {
      expect(await list(s, "out.a", time(3, 12), time(4, 12))).toEqual([]);
      expect(await list(s, "out.a", time(4, 12))).toEqual(["ROWS_CHANGED out 5"]);
    };
  },

  "mapped tasks each keep their own literal"(s) {
    for (const day of [1, 2, 3, 4, 5]) {
      const runFacets = under(s, s.run("dag", { at: time(day) }));
      for (const [task, since] of ["2010-01-01", "2015-01-01", cutOff(day)].entries())
        build(s, "out", `INSERT INTO out (a) SELECT a FROM src WHERE d > '${since}'`, {
          at: time(day, (task + day) % 3),
          runFacets,
        });
    }
    return async () => expect(await texts(s, "out.a")).toEqual([["WHERE d > '2019-01-01'", "WHERE d > '2025-01-01'"]]);
  },

  "a step of provenance has its own run's literals"(s) {
    nightly(s, (day) => `SELECT d > '2010-01-01' AS old, d > '${cutOff(day)}' AS fresh FROM src WHERE d < '${date(day)}'`);
    const expressions = async (asOf) => {
      const query =
        "query($of: AssetRef!, $asOf: DateTime) { provenance(of: $of, asOf: $asOf) { steps { edges { expression } } } }";
      const { steps } = await s.client.ask(query, { of: s.ref("out.fresh"), asOf });
      return steps[0].edges.map(({ expression }) => expression);
    };
    return async () => {
      expect(await expressions(time(2, 12))).toEqual(["d > '2019-01-01'", expect.stringContaining("d < '2026-03-02'")]);
      expect(await expressions()).toEqual(["d > '2025-01-01'", expect.stringContaining("d < '2026-03-05'")]);
      const parted =
        "query($of: AssetRef!) { provenance(of: $of) { steps { edges(kind: DIRECT) { expression } decidedBy { column } } } }";
      expect((await s.client.ask(parted, { of: s.ref("out.fresh") })).steps).toEqual([
        { edges: [{ expression: "d > '2025-01-01'" }], decidedBy: [{ column: "d" }] },
      ]);
    };
  },

  "a declaration's date is edited"(s) {
    for (const day of [3, 4])
      s.event("bi", { at: time(day), sql: `SELECT a FROM src WHERE d > '${cutOff(day)}'`, inputs: ["src"], outputs: ["out"] });
    return async () => expect(await list(s, "out.a")).toEqual(["ROWS_CHANGED out 4"]);
  },

  "a date in a facet's expression is edited"(s) {
    for (const day of [1, 2, 3, 4, 5]) {
      const { namespace, name } = s.ref("src");
      const description = `d#${day} > '${cutOff(day)}' AND d#${day} < '${date(day)}'`;
      const dataset = [{ namespace, name, field: "d", transformations: [{ type: "INDIRECT", subtype: "FILTER", description }] }];
      const columnLineage = { ...s.columnLineage({ a: ["src.a"] }), dataset };
      s.run("spark", { at: time(day), inputs: ["src"], outputs: [s.table("out", "a", { columnLineage })] });
    }
    return async () =>
      expect(await texts(s, "out.a")).toEqual([
        ["d > '2019-01-01' AND d < '2026-03-03'", "d > '2025-01-01' AND d < '2026-03-04'"],
      ]);
  },
};
