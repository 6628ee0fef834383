import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { Catalog } from "../../src/features/promises/catalog.js";
import { namesOnServer } from "../../src/features/promises/contracts/locations.js";
import { readContract } from "../../src/features/promises/contracts/odcs.js";
import { readGovernance } from "../../src/features/promises/governance/governance.js";
import { NameResolver } from "../../src/features/promises/name-resolver.js";
import { readDuration, readTimeOfDay, timeOfDayText } from "../../src/features/promises/times.js";
import { HOUR } from "../../src/model/durations.js";
import { Environments } from "../../src/model/environments.js";
import { DEFAULT_NAMING, normalNamespace } from "../../src/model/naming.js";
import { contract } from "./helpers.js";

const messages = ({ problems }) => problems.map(({ message }) => message);

test("durations and times of day are read as people write them", () => {
  const hours = (text, m = "minute") => readDuration(text, m)?.micros / HOUR;
  expect(["26h", "26 Hours", "1d 2h", "P1DT2H", "1560m"].map((text) => hours(text))).toEqual([26, 26, 26, 26, 26]);
  expect([hours("daily"), hours("12m", "month"), hours("P12M"), hours("365d")]).toEqual([24, 8760, 8760, 8760]);
  for (const bad of ["26", "0h", "-1h", "3 fortnights", "1,5h", "P"]) expect(readDuration(bad, "minute")).toBeUndefined();
  const times = ["09:00-08:00", "6:30 pm", "06:00:00Z", "06:00 europe/berlin"].map(readTimeOfDay).map(timeOfDayText);
  expect(times).toEqual(["09:00-08:00", "18:30 UTC", "06:00 UTC", "06:00 Europe/Berlin"]);
  for (const bad of ["25:00", "6", "09:00-17:00", "06:00 Mars"]) expect(readTimeOfDay(bad)).toBeUndefined();
});

describe("a contract", () => {
  test("gives nested columns under their physical names, with their tags and deprecations", () => {
    const lines = { name: "lines", items: { properties: [{ name: "note", classification: "PII", deprecated: true }] } };
    const id = { name: "Order id", physicalName: "id", logicalType: "Integer", required: true, classification: "internal" };
    const [object] = readContract(contract("c", "orders", [id, lines])).value.objects;
    expect(object).toMatchObject({
      columns: [
        { name: "id", logicalType: "integer", required: true },
        { name: "lines", required: false },
        { name: "lines.note" },
      ],
      tags: [
        { column: "id", key: "sensitivity", value: "internal" },
        { column: "lines.note", key: "pii", value: "true" },
      ],
      deprecations: [{ column: "lines.note" }],
    });
  });

  test("gives each service level to its element, and lists the rest", () => {
    const { objects, unwatched } = readContract(
      contract("c", "", [], {
        status: "deprecated",
        schema: [{ name: "orders" }, { name: "Refunds", physicalName: "refunds_v2", quality: [{}] }],
        customProperties: [{ property: "successor", value: "sales" }],
        slaProperties: [
          { property: "ly", value: 4, valueExt: 6, unit: "h", element: "orders.at" },
          { property: "Frequency", value: 4, valueExt: 1, unit: "d", element: "refunds.at" },
          { property: "el", value: "2030-01-01" },
          { property: "retention", value: 3, unit: "y", element: "other.at" },
          { property: "availability", value: 99.9 },
        ],
      }),
    ).value;
    expect(objects.map(({ serviceLevels: [level] }) => [level.kind, level.column, level.duration.micros / HOUR])).toEqual([
      ["LATENCY", "at", 6],
      ["FREQUENCY", "at", 6],
    ]);
    expect(objects[1].deprecations).toEqual([{ endOfLife: Date.UTC(2030, 0) * 1000, successor: "sales" }]);
    expect(unwatched).toEqual(["quality", "the service level availability", expect.stringContaining("retention of other.at")]);
  });

  test("may give a frequency in words or as cron, which is listed, and be archived", () => {
    const slaProperties = ["nightly", "0 6 * * MON-FRI"].map((value) => ({ property: "frequency", value }));
    expect(readContract(contract("c", "t", [], { status: "archived", slaProperties })).value).toMatchObject({
      status: "RETIRED",
      objects: [{ serviceLevels: [{ duration: { text: "1 day" } }] }],
      unwatched: ["the service level frequency"],
    });
  });

  test("has all its mistakes named at once", () => {
    const wrong = contract("c", "t", [{ name: "a", requird: true, logicalType: "strng" }], {
      version: undefined,
      slaProperties: [
        { property: "latency", value: 3, unit: "parsecs" },
        { property: "retension", value: 1 },
      ],
      customProperties: [{ property: "compatibility", value: "SIDEWAYS" }],
    });
    expect(messages(readContract(wrong))).toEqual(
      [/^version is missing/, /"string"\?/, /"required"\?/, /3 parsecs/, /"retention"\?/, /SIDEWAYS/].map((one) =>
        expect.stringMatching(one),
      ),
    );
    expect(messages(readContract(contract("c", "t", ["a", "a"])))).toEqual([expect.stringContaining('repeats the column "a"')]);
  });

  test("may have keys of its own only where its version allows them", () => {
    const read = (apiVersion) => readContract(contract("c", "t", [{ name: "a", colour: "red" }], { apiVersion }));
    expect(read("v3.0.2").value.unwatched).toEqual(["the unknown key colour"]);
    expect(messages(read("v3.1.0"))).toEqual([expect.stringContaining('"colour" is not known')]);
  });
});

const EXAMPLES = new URL("../../../shared/data/odcs/", import.meta.url);

describe.skipIf(!existsSync(EXAMPLES))("the standard's examples (needs ../shared/data)", () => {
  test("all load", () => {
    const files = readdirSync(EXAMPLES).filter((name) => name.endsWith(".yaml"));
    const read = files.map((name) => readContract(parse(readFileSync(new URL(name, EXAMPLES), "utf8"))));
    expect(read.flatMap(({ problems = [] }) => problems)).toEqual([]);
    expect(read[files.indexOf("full-example.odcs.yaml")].value.owners).toEqual([{ name: "my-team" }, { name: "daustin" }]);
  });
});

test("governance takes one item for a list, and refuses what would leave data open", () => {
  const { masks, roles } = readGovernance({ masks: { tag: "pii", mask: null }, roles: { bi: { tiers: "Gold" } } }).value;
  expect([masks[0].mask, roles[0].name, roles[0].tiers, roles[0].rows]).toEqual(["nullify", "bi", ["gold"], []]);
  const wrong = {
    retention: [{ datasets: "a", atMost: 30 }],
    residency: { regions: { eu: "s3://eu" }, bound: { tag: "pii", to: "us" } },
    roles: { bi: { rows: { "a.b": null } } },
    maks: [],
  };
  expect(messages(readGovernance(wrong))).toEqual(
    [/atMost must be a duration/, /"us", which is not/, /missing or empty/, /"masks"\?/].map((one) => expect.stringMatching(one)),
  );
});

describe("names", () => {
  const DATASETS = [
    "postgres://db:5432 shop.sales.orders",
    "postgres://db:5432 shop.dev.orders",
    "postgres://other:5432 shop.sales.orders",
    "postgres://db:5432 shop.sales.people",
    "postgres://db:5432 shop.dev.people",
    "snowflake://org-a SHOP.SALES.ORDERS",
    "bigquery shop.sales.orders",
    "mysql://db:3306 shop.orders",
    "arn:aws:glue:eu-west-1:123 table/shop/orders",
    "kafka://broker:9092 orders",
    "s3://lake sales/orders",
    "pubsub topic:shop:orders",
  ];
  const names = DATASETS.map((key) => {
    const [namespace, name] = key.split(" ");
    const dataset = { key, namespace, name };
    return { namespace, name, dataset, lower: name.toLowerCase(), normal: normalNamespace(namespace) };
  });
  const catalog = Object.assign(new Catalog(new Map([["all", { names }]])), { columnsOf: () => "list" });

  test.each([
    [{ type: "postgresql", host: "DB", database: "shop", schema: "sales" }, 0],
    [{ type: "cloudsql", host: "other", port: "5432", database: "shop", schema: "sales" }, 2],
    [{ type: "snowflake", account: "org-a", database: "shop", schema: "sales" }, 5],
    [{ type: "bigquery", project: "shop", dataset: "sales" }, 6],
    [{ type: "mysql", host: "db", port: "3306", database: "shop" }, 7],
    [{ type: "glue", account: "123", database: "shop" }, 8],
    [{ type: "kafka", host: "broker:9092" }, 9],
    [{ type: "s3", location: "s3://lake/sales/{model}/*.parquet" }, 10],
    [{ type: "s3", location: "s3a://lake/sales/" }, 10],
    [{ type: "pubsub", project: "shop" }, 11],
    [{ type: "postgres", host: "db", port: "6000", database: "shop", schema: "sales" }, undefined],
  ])("orders on %j", (server, index) => {
    const { found } = namesOnServer(catalog, DEFAULT_NAMING, server, { name: "orders", isOnly: true });
    expect(found.map(({ dataset }) => dataset.key)).toEqual(index === undefined ? [] : [DATASETS[index]]);
  });

  test.each([
    ["datasets", "people", [3], false],
    ["datasets", "eople", [], false],
    ["datasets", "shop.orders", [7], false],
    ["datasets", "shop.sales.orders", [0, 2, 5, 6], true],
    ["datasets", "postgresql://other/shop.sales.orders", [2], false],
    ["datasets", "dev.*", [1, 4], false],
    ["places", "postgres://*", [0, 1, 2, 3, 4], false],
    ["places", "s3://lake", [10], false],
    ["places", "bigquery", [6], false],
    ["columns", "people.Address.city", [3], false],
    ["columns", "people.phone", [], false],
    ["assets", "dev.*.email", [1, 4], false],
  ])("%s %s", async (kind, text, indexes, isAmbiguous) => {
    const records = { content: async () => [{ name: "email" }, { name: "address.city" }] };
    const environments = new Environments({ rules: { a: { pattern: "shop.dev.*", environment: "dev" } }, projects: {} });
    const found = await new NameResolver(catalog, records, environments, DEFAULT_NAMING).resolve({ kind, text });
    expect(found.targets.map(({ dataset }) => DATASETS.indexOf(dataset.key)).sort()).toEqual(indexes);
    expect(found.isAmbiguous).toBe(isAmbiguous);
  });
});
