import { expect, test, vi } from "vitest";
import { SqlReader } from "../../src/derive/sql/sql-reader.js";
import { GraphService } from "../../src/features/service.js";
import { tagsOfAsset } from "../../src/features/tags/tags.js";
import { requireAsset } from "../../src/graph/read/find.js";
import { createContentCache } from "../../src/graph/store/records.js";
import { Stage, time } from "../acceptance/stage.mjs";
import { describeRules } from "../support/adapters.js";
import { SteppedGraph } from "../support/graph.js";
import { tags } from "./helpers.js";

describeRules("a walk up to a column's tags", (mode) => {
  test("reads again only the lineages that carry one, also for a reader who sees no literals", async ({ onTestFinished }) => {
    const [place, sql, s] = [mode.store(), new SqlReader(), new Stage()];
    onTestFinished(() => Promise.all([place.dispose(), sql.close()]));
    const graph = new SteppedGraph(await place.open(), sql);
    const build = (table, value, inputs, day) =>
      s.run(table, { at: time(day), sql: `SELECT ${value} AS x FROM ${inputs}`, inputs, outputs: [table] });
    s.describe(s.table("raw", "email plan", tags("email:pii=email")));
    const plain = ["p1", "p2", "p3", "p4"];
    for (const table of plain) build(table, "plan", ["raw"], 2);
    build("contact", "email", ["raw"], 2);
    build("mart", ["contact", ...plain].map((table) => `${table}.x`).join(" || "), ["contact", ...plain], 3);
    await graph.load(s.take().map((event) => JSON.stringify(event)));

    const get = vi.spyOn(graph.store, "get");
    const lineagesRead = async (sight) => {
      const service = new GraphService(graph.store, { pending: async () => 0 }, sql, undefined, createContentCache());
      const reading = await service.read(undefined, sight);
      get.mockClear();
      expect(await tagsOfAsset(reading, await requireAsset(reading, s.ref("mart.x")))).toMatchObject([{ value: "email" }]);
      return get.mock.calls.flatMap(([table, addresses]) => (table === "lineages" ? addresses : [])).length;
    };
    expect(await lineagesRead()).toBeGreaterThan(plain.length);
    expect([await lineagesRead(), await lineagesRead({ isBlind: true }), await lineagesRead()]).toEqual([2, 2, 2]);
  });
});
