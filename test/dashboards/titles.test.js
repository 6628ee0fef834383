import { expect, test } from "vitest";
import { sendDeclarations } from "../../src/cli/import/declarations.js";
import { imported } from "../importers/helpers.js";
import { describeServerRules } from "../support/server.js";

describeServerRules("a chart with a new title", (server) => {
  test("keeps what people said of it, is listed once under that title, and may go and come back", async () => {
    const s = server.stage();
    const namespace = `superset://${s.id}`;
    const ref = (title) => ({ namespace, name: `chart.1.${title}` });
    const about = { id: "chart 1", type: { datasetType: "CHART" }, owners: [], columns: [{ name: "total" }], problems: [] };
    const listedAs = async (...titles) => {
      const declarations = titles.map((title) => ({ ...ref(title), ...about, inputs: [s.ref("orders")] }));
      const reading = { tool: "Superset", namespace, declarations, deletedAmong: async (ids) => ids };
      expect((await imported(server, (client) => sendDeclarations(client, reading))).error).toBeUndefined();
      const { nodes } = await s.client.ask(
        `{ datasets(namespace: "${namespace}") { nodes { name kind tags { key } columns { tags { key } } } } }`,
      );
      return nodes;
    };
    await listedAs("Margin");
    for (const of of [ref("Margin"), { ...ref("Margin"), column: "total" }])
      await s.client.ask('mutation($of: AssetRef!) { tag(of: $of, key: "audited", value: "yes") { name } }', { of });
    const tags = [{ key: "audited" }];
    const chart = (title) => [{ name: ref(title).name, kind: "CHART", tags, columns: [{ tags }] }];
    for (const title of ["Yield", "Earnings", "Margin"]) {
      expect(await listedAs(title)).toEqual(chart(title));
      expect(Object.keys((await s.impact("orders", "DROP")).jobs)).toEqual([ref(title).name]);
    }
    expect(await listedAs()).toEqual([]);
    expect(await listedAs("Profit")).toEqual(chart("Profit"));
  });
});
