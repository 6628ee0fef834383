import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { withScope } from "../../bench/harness/scope.js";
import { postgresVersion, startPostgres } from "../../bench/systems/postgres.js";
import { importCatalogFiles } from "../../src/cli/import/catalog-file.js";
import { time } from "../acceptance/stage.mjs";
import { describeServerRules } from "../support/server.js";
import { csvOf, imported, useFiles } from "./helpers.js";

const PYTHON = process.env.HEADWATER_TEST_PYTHON;
const hasPostgres = await postgresVersion().then(Boolean, () => false);
const MANUAL = readFileSync(new URL("../../docs/importers.md", import.meta.url), "utf8");
const EXPORT = /```sql\n(SELECT c\.table_catalog[^`]*)```/.exec(MANUAL)[1];
const SCHEMA = `CREATE SCHEMA mart; CREATE TABLE orders (id integer, amount integer); CREATE TABLE mart.orders (id integer);
  CREATE VIEW mart.doubled AS SELECT o.amount * 2 AS twice FROM orders o JOIN mart.orders m ON m.id = o.id`;

const fileOf = useFiles();

const rowsOf = (table, columns, more = {}) =>
  columns.split(" ").map((column_name, index) => ({
    table_catalog: "shop",
    table_schema: "public",
    table_name: table,
    column_name,
    ordinal_position: index + 1,
    ...more,
    data_type: "integer",
  }));
const ORDERS = rowsOf("orders", "id amount");
const VIEW = rowsOf("totals", "total", { view_definition: "SELECT sum(amount) AS total FROM orders" });

describeServerRules("importing a catalog", (server) => {
  const load = (stage, ...texts) =>
    imported(server, (client) => importCatalogFiles(client, texts.map(fileOf), { namespace: stage.namespace }));
  const isDropped = async (stage, table) => (await stage.look(table, "dropped")).dropped;

  test("it describes tables and views, sends only changes, and drops what has gone from its schemas", async () => {
    const stage = server.stage();
    const other = rowsOf("kept", "id", { table_schema: "other" });
    await load(
      stage,
      csvOf([...rowsOf("orders", "id amount", { table_owner: "loader", table_comment: "All orders" }), ...VIEW, ...other]),
    );
    expect(await stage.look("orders", "owners description columnsComplete columns { name type }")).toEqual({
      owners: ["loader"],
      description: "All orders",
      columnsComplete: true,
      columns: ["id", "amount"].map((name) => ({ name, type: "integer" })),
    });
    expect((await stage.impact("orders.amount", "DROP")).jobs).toEqual({ "view.shop.public.totals": "BREAKS" });
    await load(stage, csvOf([...ORDERS, ...VIEW]));
    expect((await load(stage, csvOf([...ORDERS, ...VIEW]))).events).toEqual([]);

    await load(stage, csvOf(ORDERS.map((row) => ({ ...row, total_rows: 2 }))));
    expect(await isDropped(stage, "totals")).toBe(true);
    expect(await isDropped(stage, { namespace: stage.namespace, name: "shop.other.kept" })).toBe(false);
    expect((await stage.impact("orders.amount", "DROP")).jobs).toEqual({});
    await load(stage, csvOf([...ORDERS, ...VIEW]));
    expect(await isDropped(stage, "totals")).toBe(false);
    expect((await stage.upstream("totals.total")).assets).toEqual(["orders.amount"]);
  });

  test("a file that is cut anywhere, or that has only views, drops nothing", async () => {
    const stage = server.stage();
    const all = [...ORDERS, ...VIEW];
    const whole = csvOf(all.map(({ view_definition: _, ...row }) => row));
    await load(stage, whole);
    expect((await load(stage, whole.slice(0, -12))).error).toMatch(/cut short.*nothing dropped/);
    const counted = csvOf(ORDERS.map((row) => ({ ...row, total_rows: 3 })));
    expect((await load(stage, counted)).error).toContain("it has 2 of its 3 rows");
    expect((await load(stage, whole.slice(0, whole.indexOf("integer") + 7))).printed).toContain("were not dropped");
    await load(
      stage,
      csvOf([{ table_catalog: "shop", table_schema: "public", table_name: "totals", view_definition: "SELECT 1" }]),
    );
    expect((await load(stage, csvOf(VIEW.map(({ column_name: _, ...row }) => row)))).error).toContain("no column_name");
    expect(await Promise.all(["orders", "totals"].map((table) => isDropped(stage, table)))).toEqual([false, false]);
    expect((await stage.look("orders", "columns { name }")).columns).toHaveLength(2);
  });

  test("a file that may be cut between two rows drops nothing after them, and a whole one drops what has gone", async () => {
    const stage = server.stage();
    const rowsFor = (tables) => [...tables].flatMap((table) => rowsOf(table, "id note"));
    const left = async () => {
      const { nodes } = await server.client.ask(
        `{ datasets(namespace: "${stage.namespace}") { nodes { name columns { name } } } }`,
      );
      return nodes.map(({ name, columns }) => name.at(-1) + columns.length).join(" ");
    };
    await load(stage, csvOf(rowsFor("abcdefg")));
    for (const order of ["abcdefg", "gcafbed"])
      for (const rows of [1, 2, 8, 9, 10, 13])
        expect((await load(stage, csvOf(rowsFor(order).slice(0, rows)))).printed).toMatch(/were not dropped.*--whole/);
    expect(await left()).toBe("a2 b2 c2 d2 e2 f2 g2");
    await load(stage, csvOf(rowsFor("adef")));
    expect(await left()).toBe("a2 d2 e2 f2 g2");
    await load(stage, csvOf(rowsFor("gdfa")));
    expect(await left()).toBe("a2 d2 e2 f2 g2");
    await load(stage, JSON.stringify(rowsFor("adf")));
    expect(await left()).toBe("a2 d2 f2");
    const path = fileOf(csvOf(rowsOf("a", "id")));
    await imported(server, (client) => importCatalogFiles(client, [path], { namespace: stage.namespace, whole: true }));
    expect(await left()).toBe("a1");
  });

  test("an unsorted file drops only what used to come before a table that it has, and no column of mixed rows", async () => {
    const stage = server.stage();
    const rowsFor = (tables) => [...tables].flatMap((table) => rowsOf(table, "id note"));
    const dropped = async (rows) => {
      await load(stage, csvOf(rows));
      const all = await Promise.all([..."abcdefg"].map(async (table) => ((await isDropped(stage, table)) ? table : "")));
      return all.join("");
    };
    await load(stage, csvOf(rowsFor("bdefgca")));
    for (const cut of ["bdefgc", "bdefg", "gcafbe"]) expect(await dropped(rowsFor(cut))).toBe("");
    const mixed = rowsFor("bdefgca").sort((a, b) => a.ordinal_position - b.ordinal_position);
    expect(await dropped(mixed.slice(0, 9))).toBe("");
    for (const table of "gca")
      expect((await stage.look(table, "columns { name }")).columns).toEqual([{ name: "id" }, { name: "note" }]);
    expect(await dropped(rowsFor("bfgca"))).toBe("de");
  });

  test.each(["pipeline", "catalog"])("it takes nothing over from a pipeline, when the %s comes first", async (first) => {
    const stage = server.stage();
    const totals = stage.table("totals", undefined, {
      schema: { fields: [{ name: "total", description: "By dbt" }] },
      ownership: { owners: [{ name: "finance" }] },
      documentation: { description: "By dbt" },
      datasetType: { datasetType: "VIEW" },
    });
    const run = stage.run("model", { sql: VIEW[0].view_definition, inputs: ["orders"], outputs: [totals] });
    const described = VIEW.map((row) => ({ ...row, table_owner: "role", table_comment: "By hand", comment: "By hand" }));
    const steps = [() => stage.deliver(), () => load(stage, csvOf([...ORDERS, ...described]))];
    for (const step of first === "pipeline" ? steps : steps.toReversed()) await step();
    expect(await stage.look("totals", "owners description writers { name } columns { type description }")).toEqual({
      owners: ["finance"],
      description: "By dbt",
      writers: [{ name: "model" }],
      columns: [{ type: "integer", description: "By dbt" }],
    });
    expect((await stage.upstream("totals.total")).edges).toHaveLength(1);
    expect((await stage.impact("orders.amount", "DROP")).order).toEqual(["model"]);
    expect((await stage.provenance("totals.total")).steps.map((step) => step.run?.id)).toEqual([run]);
    expect((await stage.changes("totals.total", time(2))).filter(({ kind }) => kind !== "SCHEMA_CHANGED")).toEqual([]);
  });

  test.each([
    ["does not date it", {}, [true, true]],
    ["dates it", { last_altered: time(3) }, [true, false]],
  ])("a view's first definition stands for earlier reads as far as it can, if the catalog %s", async (_, more, certain) => {
    const stage = server.stage();
    await load(stage, csvOf([...ORDERS, ...VIEW.map((row) => ({ ...row, ...more }))]));
    for (const day of [2, 4]) stage.run("peek", { at: time(day), sql: "SELECT total FROM totals", inputs: ["totals"] });
    await stage.deliver();
    expect((await stage.reads("orders.amount")).map((read) => read.certain)).toEqual(certain);
  });

  test("a view is read under its own name, whatever name its stored SQL has", async () => {
    const stage = server.stage();
    stage.namespace = `snowflake://org-${stage.id}`;
    const view_definition = "create or replace secure view OLD.PUBLIC.SUMS(TOTAL) as select amount from orders";
    await load(stage, csvOf([...ORDERS, ...rowsOf("totals", "TOTAL", { view_definition })]));
    expect((await stage.downstream("orders.amount")).assets).toEqual(["totals.total"]);
  });

  async function expectRealCatalog(stage, text, database, schema) {
    expect((await load(stage, text)).printed).toContain("Read 4 items");
    const { nodes, gaps } = await stage.upstream({
      namespace: stage.namespace,
      name: `${database}.mart.doubled`,
      column: "twice",
    });
    expect([nodes.map(({ asset }) => `${asset.name}.${asset.column}`), gaps]).toEqual([
      [`${database}.${schema}.orders.amount`],
      [],
    ]);
  }

  test.runIf(hasPostgres)("the manual's query works on PostgreSQL", () =>
    withScope(async (scope) => {
      const { sql } = await startPostgres(scope, { fsync: "off", shared_buffers: "16MB" });
      await sql(SCHEMA);
      await expectRealCatalog(server.stage(), await sql(`COPY (${EXPORT}) TO STDOUT CSV HEADER`), "postgres", "public");
    }),
  );

  test.runIf(PYTHON)("the manual's query works on DuckDB", async () => {
    const path = fileOf("");
    const script = `${SCHEMA.replace("FROM orders", "FROM main.orders")}; COPY (${EXPORT}) TO '${path}' (FORMAT JSON)`;
    expect(String(spawnSync(PYTHON, ["-c", "import duckdb, sys; duckdb.execute(sys.argv[1])", script]).stderr)).toBe("");
    const stage = server.stage();
    stage.namespace = `duckdb://${stage.id}`;
    await expectRealCatalog(stage, readFileSync(path), "memory", "main");
  });
});
