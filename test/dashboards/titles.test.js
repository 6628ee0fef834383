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

  test("leaves a dashboard's column with the tags that it had, and with none that was removed under another title", async () => {
    const s = server.stage();
    const board = { namespace: `superset://${s.id}`, name: "dashboard.1.Sales" };
    const of = (title) => ({ ...board, column: `${title}: total` });
    const tagsAt = async (asOf) => {
      const { columns } = await s.client.ask(
        `query($namespace: String!, $name: String!, $asOf: DateTime) {
          dataset(namespace: $namespace, name: $name, asOf: $asOf) { columns { name tags { key } } } }`,
        { ...board, asOf },
      );
      return columns.flatMap(({ name, tags }) => tags.map(({ key }) => `${name} is ${key}`));
    };
    const tagsUnder = async (...titles) => {
      const feeds = titles.map((title, chart) => ({
        ...s.ref("orders"),
        field: "amount",
        to: of(title).column,
        toId: `chart ${chart}: total`,
        how: "IDENTITY",
      }));
      const about = { id: "dashboard 1", type: { datasetType: "DASHBOARD" }, owners: [], inputs: [], problems: [] };
      const declarations = [{ ...board, ...about, feeds, columns: feeds.map(({ to }) => ({ name: to })) }];
      const reading = { tool: "Superset", namespace: board.namespace, declarations, deletedAmong: async (ids) => ids };
      expect((await imported(server, (client) => sendDeclarations(client, reading))).error).toBeUndefined();
      return tagsAt();
    };
    await tagsUnder("Margin", "Cost");
    await s.client.ask('mutation($of: AssetRef!) { tag(of: $of, key: "audited", value: "yes") { name } }', { of: of("Margin") });
    expect(await tagsUnder("Yield", "Spend")).toEqual(["Yield: total is audited"]);
    const then = new Date(Date.now() + 1).toISOString();
    expect(await tagsUnder("Earnings", "Spend")).toEqual(["Earnings: total is audited"]);
    expect(await tagsAt(then)).toEqual(["Yield: total is audited"]);
    expect(Object.keys(await s.tagged("audited"))).toContain("dashboard.1.Sales.earnings: total");
    await s.client.ask('mutation($of: AssetRef!) { untag(of: $of, key: "audited") { name } }', { of: of("Earnings") });
    expect(await tagsAt()).toEqual([]);
    expect(await tagsUnder("Margin", "Spend")).toEqual([]);
  });
});
