import { describe, expect, test } from "vitest";
import { formsOf } from "../../src/cli/check/dbt/incremental-forms.js";
import { seedColumns } from "../../src/cli/check/dbt/seed-file.js";
import { clashingSettingsOf, missingInputsOf, settingsOf } from "../../src/cli/check/dbt/statements.js";
import { unknownSettingsOf } from "../../src/cli/check/dbt/unknown-settings.js";
import { Relocation } from "../../src/features/checks/dbt/relocation.js";
import { isLikelyMistake } from "../../src/features/checks/dbt/unknown-names.js";

describe("the two forms of an incremental model", () => {
  const render = (tag) => ({ "{{ this }}": "own", "{{ ref('raw') }}": "raw" })[tag];
  const forms = (raw, compiled) =>
    Object.values(formsOf(raw, compiled, render)).flatMap((sql) => sql?.replace(/\s+/g, " ").trim() ?? []);
  const guard = "{% if is_incremental() %} where at > (select max(at) from {{ this }}) {% endif %}";

  test.each([
    [
      `{{ config(a=1) }}\nselect * from {{ ref('raw') }} ${guard}`,
      "select * from raw",
      "select * from raw where at > (select max(at) from own)",
    ],
    [
      `select {{ key() }} from raw ${guard} group by {{ keys() }}`,
      "select k from raw group by 1",
      "select k from raw where at > (select max(at) from own) group by 1",
    ],
    [
      "select {%- if not is_incremental() %} 1 {% else %} 2 {% endif %} as n from raw",
      "with c as (select 1) select 1 as n from raw",
      "with c as (select 1) select 2 as n from raw",
    ],
  ])("either gives the other: %s", (raw, full, incremental) => {
    for (const compiled of [full, incremental]) expect(forms(raw, compiled)).toEqual([full, incremental]);
  });

  test("a branch that only dbt can render is not guessed", () => {
    const raw = "select * from raw {% if is_incremental() %} where at > {{ start() }} {% endif %}";
    expect(forms(raw, "select * from raw")).toEqual(["select * from raw"]);
    expect(forms(raw, "select * from raw where at > 5")).toEqual(["select * from raw", "select * from raw where at > 5"]);
  });
});

test("a seed's columns get the types that dbt infers", () => {
  const text = 'id,"a, b",rate,day,ok,none\n1,"x ""y""\nz",1.5,2026-01-02,true,\n\n2,7,2,2026-01-03,FALSE,null\n';
  const columns = seedColumns("f", text, ",").map(({ name, type }) => `${name}:${type}`);
  expect(columns).toEqual(["id:integer", "a, b:text", "rate:float8", "day:date", "ok:boolean", "none:undefined"]);
  expect(() => seedColumns("f", "a;b\n1;2;3\n", ";")).toThrow(/more values in row 2/);
});

test("a unit test must give all that its model surely reads", () => {
  const code = `select * from {{ ref('a') }}, {{ ref("shop", "b") }}, {{ source('app', 'c') }} {# {{ ref('d') }} #}
    {% if is_incremental() %} , {{ ref('e') }} {% endif %}`;
  const test = { depends_on: { nodes: ["m"] }, given: [{ input: "ref('b')" }, { input: "this" }] };
  expect(missingInputsOf(test, { nodes: new Map([["m", { raw_code: code }]]) })).toEqual(["a", "app.c"]);
});

test("the columns of incremental_predicates are bound", () => {
  const config = { materialized: "incremental", unique_key: ["id"], incremental_predicates: ["DBT_INTERNAL_DEST.day > now()"] };
  expect(settingsOf({ config, relation_name: "t" })).toContainEqual({
    label: "incremental_predicates",
    sql: "select day from t",
  });
});

test("only a merge refuses to both update and exclude columns", () => {
  const config = { materialized: "incremental", unique_key: ["id"], merge_update_columns: ["a"], merge_exclude_columns: ["b"] };
  const clashes = (adapter, more) => clashingSettingsOf({ config: { ...config, ...more } }, adapter).length > 0;
  expect([clashes("snowflake"), clashes("postgres"), clashes("snowflake", { merge_exclude_columns: [] })]).toEqual([
    true,
    false,
    false,
  ]);
});

describe("settings that name no macro", () => {
  const MACROS = {
    "dbt.materialization_view_default": "",
    "dbt.materialization_incremental_default": "adapter.get_incremental_strategy_macro(context, incremental_strategy)",
    "dbt.snapshot_check_strategy": "",
    "dbt.get_incremental_delete_insert_sql": "",
    "dbt_postgres.materialization_inherited_postgres": "",
    "shop.materialization_by_period_redshift": "",
    "shop.materialization_stream_snowflake": "",
    "tools.get_incremental_insert_only_sql": "",
  };
  const unknown = (macros, materialized, strategy) =>
    unknownSettingsOf({
      metadata: { adapter_type: "redshift" },
      macros: new Map(Object.entries(macros).map(([id, sql]) => [`macro.${id}`, { macro_sql: sql }])),
    })({
      resource_type: materialized === "snapshot" ? "snapshot" : "model",
      config: { materialized, strategy, incremental_strategy: strategy },
    });

  test.each([
    ["view", "unused", []],
    ["by_period", null, []],
    ["inherited", null, []],
    ["incremental", null, []],
    ["incremental", "delete+insert", []],
    ["incremental", "insert_only", []],
    ["snapshot", "check", []],
    ["snapshot", "chek", ["strategy: chek"]],
    ["veiw", null, ["materialized: veiw"]],
    ["stream", null, ["materialized: stream"]],
    ["incremental", "delete+insret", ["incremental_strategy: delete+insret"]],
  ])("%s with the strategy %s", (materialized, strategy, expected) => {
    expect(unknown(MACROS, materialized, strategy)).toEqual(expected);
  });

  test("are not guessed where the manifest cannot tell", () => {
    expect(unknown({}, "table")).toEqual([]);
    expect(unknown({ ...MACROS, "shop.materialization_incremental_redshift": "" }, "incremental", "own")).toEqual([]);
  });
});

test.each([
  ["UNKNOWN_FUNCTION", ["date_trun", "string_ag", "LOWRE", "coalese", "ifnull", "nvl"], ["fiscal_quarter", "mask_email", "tax"]],
  ["UNKNOWN_TYPE", ["strng", "integr", "varchar2(10)"], ["order_status", "halfvec(3)"]],
])("an %s is a mistake only if it is like a well-known name", (kind, mistakes, others) => {
  expect([...mistakes, ...others].filter((name) => isLikelyMistake({ kind, name }))).toEqual(mistakes);
});

describe("where production builds what another target compiled", () => {
  const plain = { table: { name: "ci.pr_7.a", alias: "a" }, today: "shop.analytics.a" };
  test.each([
    ["a new model", { name: "ci.pr_7.b" }, undefined, "shop.analytics.b"],
    ["a configured schema", { name: "ci.pr_7_marts.b", schema: "marts" }, "shop.analytics_marts.b", "shop.analytics_marts.b"],
    ["one that only production follows", { name: "ci.pr_7.b", schema: "marts" }, "shop.marts.b", "shop.marts.b"],
    ["a newly configured schema", { name: "ci.pr_7_marts.b", schema: "marts" }, "shop.analytics.b", "shop.analytics_marts.b"],
    ["a schema that all targets share", { name: "shop.history.b", schema: "history" }, "shop.history.b", "shop.history.b"],
    ["a developer's prefix", { name: "ci.pr_7.ann_b", alias: "b" }, "shop.analytics.b", "shop.analytics.b"],
    ["a changed alias", { name: "ci.pr_7.c", alias: "c" }, "shop.analytics.b", "shop.analytics.c"],
  ])("%s", (_name, table, today, name) => {
    expect(new Relocation([plain, { table, today }]).nameOf({ table, today })).toBe(name);
  });
});
