import { expect, test } from "vitest";
import { typesDiffer } from "../../src/features/checks/column-types.js";
import { violationOf } from "../../src/features/checks/compatibility.js";
import { departuresFrom } from "../../src/features/contracts/departures.js";

const departures = (promised, columns, { complete = true, platform = "postgres" } = {}) =>
  departuresFrom(
    promised.map((column) => (typeof column === "string" ? { name: column } : column)),
    { columns: Object.entries(columns).map(([name, type]) => ({ name, type })), complete },
    platform,
  ).map(({ column, words }) => `${column} ${words}`);

test.each([
  ["postgres", "string", undefined, ["text", "character varying(20)", "bpchar", "uuid", "StringType"], ["integer", "text[]"]],
  [
    "postgres",
    "integer",
    undefined,
    ["int4", "BIGINT", "long", "numeric(12,0)"],
    ["numeric", "numeric(12,2)", "float8", "text", "uuid"],
  ],
  ["postgres", "number", undefined, ["numeric", "double precision", "int", "decimal(38,18)", "money"], ["varchar", "bool"]],
  ["postgres", "date", undefined, ["date", "timestamp(6) with time zone"], ["text", "int"]],
  ["postgres", "timestamp", undefined, ["timestamptz", "timestamp without time zone"], ["date", "time"]],
  ["postgres", "array", undefined, ["text[]", "ARRAY", "array<struct<a:int>>", "jsonb", "_text"], ["text"]],
  ["postgres", "date", "varchar(10)", ["string", "character varying(10)", "text"], ["date", "varchar(12)"]],
  ["postgres", "number", "numeric(10, 2)", ["decimal(10,2)", "numeric", "decimal(38,18)"], ["numeric(10,4)", "real", "int"]],
  ["postgres", "integer", "int", ["integer", "int2"], ["bigint"]],
  ["postgres", "string", "our_enum", ["text", "our_enum"], ["int"]],
  ["snowflake", "integer", "INT", ["NUMBER(38,0)", "NUMBER", "decimal", "bigint"], ["NUMBER(38,2)", "TEXT"]],
  ["snowflake", "object", undefined, ["VARIANT", "OBJECT"], ["TIMESTAMP_NTZ"]],
  ["bigquery", "integer", "INTEGER", ["INT64", "long"], ["FLOAT64", "STRING"]],
  ["bigquery", "array", undefined, ["RECORD", "STRING"], []],
  ["mysql", "boolean", "boolean", ["tinyint(1)", "bit"], ["varchar(5)"]],
  ["oracle", "timestamp", undefined, ["DATE"], ["VARCHAR2(10)"]],
  ["clickhouse", "string", undefined, ["LowCardinality(Nullable(String))"], ["Nullable(UInt64)"]],
  ["kafka", "timestamp", undefined, ["long", "string", "timestamp-millis"], ["boolean"]],
])("on %s, %s as %s", (platform, logicalType, physicalType, kept, broken) => {
  const departs = (type) => departures([{ name: "a", logicalType, physicalType }], { a: type }, { platform }).length > 0;
  expect([...kept, undefined, "", ...broken].filter(departs)).toEqual(broken);
});

test("only a whole list lacks a column, and one that is not promised is no departure", () => {
  expect(departures(["id", "total"], { ID: "int", note: "text" })).toEqual(["total is missing"]);
  const promised = [{ name: "id", logicalType: "integer" }, "total"];
  expect(departures(promised, { id: "text" }, { complete: false })).toEqual(["id is text, not integer"]);
});

test("a nested field is missing only from a struct whose fields are listed", () => {
  const promised = ["address", { name: "address.city", logicalType: "string" }];
  expect(departures(promised, { address: "struct" })).toEqual([]);
  expect(departures(promised, { address: undefined, "address.zip": undefined })).toEqual([]);
  expect(departures(promised, { address: "map", "address.key": "string" })).toEqual([]);
  expect(departures(promised, { "address.zip": "int" })).toEqual(["address.city is missing"]);
  expect(departures(promised, { id: "int" })).toEqual(["address is missing"]);
  expect(departures(["address.city"], { id: "int" })).toEqual(["address.city is missing"]);
  const fromSpark = { address: "array", "address._element": "struct", "address._element.city": "long" };
  expect(departures(promised, fromSpark)).toEqual(["address.city is long, not string"]);
});

test("a required column departs only when it is known to take nulls", () => {
  const promised = ["a", "b", "c"].map((name) => ({ name, required: name !== "c" }));
  const columns = [{ name: "a", nullable: true }, { name: "b" }, { name: "c", nullable: true }];
  expect(departuresFrom(promised, { columns, complete: true }, "kafka")).toMatchObject([{ kind: "NULLS", column: "a" }]);
});

test.each([
  ["timestamptz", ["timestamp(6) with time zone"], ["timestamp(3) with time zone", "timestamp(6)"]],
  ["TIMESTAMP_NTZ", ["TIMESTAMP_NTZ(9)"], ["TIMESTAMP_TZ(9)"]],
  ["text[]", ["_text", "ARRAY", "array<string>"], ["_int4", "text"]],
  ["TEXT", ["VARCHAR(16777216)", "nvarchar(max)"], ["varchar(20)"]],
  ["int", ["int(11)"], ["bigint(20)"]],
  ["NUMBER(38,0)", ["NUMBER"], ["NUMBER(38,2)"]],
])("%s has not changed where another producer spells it as one of %j", (type, same, others) => {
  expect([...same, ...others].filter((other) => typesDiffer(type, other))).toEqual(others);
});

test.each([
  [{ kind: "ADD", isFilled: true }, []],
  [{ kind: "ADD", isFilled: false }, ["BACKWARD", "FULL"]],
  [{ kind: "DROP" }, ["FORWARD", "FULL"]],
  [{ kind: "RETYPE", from: "int", to: "bigint" }, ["FORWARD", "FULL"]],
  [{ kind: "RETYPE", from: "text", to: "varchar(5)" }, ["BACKWARD", "FULL"]],
  [{ kind: "RETYPE", from: "int", to: "text" }, ["BACKWARD", "FORWARD", "FULL"]],
])("%j violates %j", (change, modes) => {
  expect(["NONE", "BACKWARD", "FORWARD", "FULL"].filter((mode) => violationOf(mode, change))).toEqual(modes);
});
