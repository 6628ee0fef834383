import { type JinjaScope, render } from "../../dbt/jinja.js";
import type { Manifest, Node, UnitTest } from "./manifest.js";

/** Whatever else of a node names columns, as SQL that the server can bind. Everything here is pure. */

export interface Statement {
  label: string;
  sql: string;
}

const TABLE = String.raw`(?:only\s+)?((?:"[^"]*"|[\w$.])+)`;
const LIST = String.raw`\(((?:[^()]|\([^()]*\))*)\)`;
/** These move no data, so the SQL engine passes over them. A key or an index compares values, as DISTINCT does. */
const COMPARES_COLUMNS = [
  String.raw`\bcreate\s+(?:unique\s+)?index\b[^;]*?\bon\s+${TABLE}\s*(?:using\s+\w+\s*)?${LIST}[^;]*`,
  String.raw`\balter\s+table\s+(?:if\s+exists\s+)?${TABLE}\s+add\s+(?:constraint\s+\S+\s+)?(?:primary\s+key|unique|foreign\s+key)\s*${LIST}[^;]*`,
].map((source) => new RegExp(source, "gi"));
const NAMES_COLUMNS = [
  String.raw`\balter\s+table\s+(?:if\s+exists\s+)?${TABLE}\s+alter\s+(?:column\s+)?("[^"]*"|\w+)\s+set\s[^;]*`,
  String.raw`\bcomment\s+on\s+column\s+${TABLE}\.("[^"]*"|\w+)\s+is\s+'(?:[^']|'')*'`,
].map((source) => new RegExp(source, "gi"));
const COMPARED = /^(?:unique_key|indexes|constraints)$/;

/** `unread` says that some need more of Jinja than we can render. */
export function hooksOf({ config }: Node, scope: JinjaScope): { statements: Statement[]; unread: boolean } {
  const templates = [config?.["pre-hook"] ?? config?.pre_hook ?? [], config?.["post-hook"] ?? config?.post_hook ?? []].flat();
  // This reads as a value of nearly any type.
  const texts = templates.map((template) => render(template, { ...scope, filler: "1" }));
  const script = texts.filter((text) => text?.trim()).join("\n;\n");
  const keyed = COMPARES_COLUMNS.reduce((text, pattern) => text.replace(pattern, "select distinct $2 from $1"), script);
  const sql = NAMES_COLUMNS.reduce((text, pattern) => text.replace(pattern, "select $2 from $1"), keyed);
  return { statements: sql ? [{ label: "hooks", sql }] : [], unread: texts.includes(undefined) };
}

/** dbt's own names for the columns that it adds to a snapshot, each with the name that the project gives it. */
export function snapshotColumnsOf({ resource_type: kind, config }: Node): Map<string, string> {
  const own = ["dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to"];
  const all = kind !== "snapshot" ? [] : config?.hard_deletes === "new_record" ? [...own, "dbt_is_deleted"] : own;
  return new Map(all.map((name) => [name, config?.snapshot_meta_column_names?.get(name) ?? name]));
}

/** The columns, or expressions, by which a run matches new rows with the table's. */
export function keysOf({ config }: Node): { unique: string[]; checked: string[] } {
  const isMatched =
    config?.materialized === "snapshot" || (config?.materialized === "incremental" && config.incremental_strategy !== "append");
  const checked = config?.materialized === "snapshot" && config.strategy === "check" ? config.check_cols : [];
  return { unique: (isMatched && config.unique_key) || [], checked: checked?.join() === "all" ? ["*"] : (checked ?? []) };
}

export function settingsOf(node: Node): Statement[] {
  const { config, relation_name: table } = node;
  const { unique, checked } = keysOf(node);
  const time = config?.materialized === "snapshot" ? config.updated_at : undefined;
  const rules = config?.contract?.enforced
    ? [
        ...(node.constraints ?? []),
        ...[...node.columns.values()].flatMap(({ name, quote, constraints }) =>
          (constraints ?? []).map((rule) =>
            /^(?:primary_key|unique)$/.test(rule.type ?? "") && !quote ? { ...rule, columns: [name] } : rule,
          ),
        ),
      ]
    : [];
  const predicates = (config?.materialized === "incremental" && unique.length > 0 && config.incremental_predicates) || [];
  const selected = {
    unique_key: unique,
    check_cols: checked,
    updated_at: time
      ? [config?.strategy === "timestamp" ? `${snapshotColumnsOf(node).get("dbt_valid_from")} < ${time}` : time]
      : [],
    merge_update_columns: (config?.materialized === "incremental" && config.merge_update_columns) || [],
    incremental_predicates: predicates.flatMap((text) => text.match(/(?<=\bdbt_internal_(?:dest|source)\.)\w+/gi) ?? []),
    indexes: config?.materialized === "view" ? [] : (config?.indexes?.flatMap(({ columns }) => columns ?? []) ?? []),
    constraints: rules.flatMap(({ type, expression, columns }) => (type === "check" ? (expression ?? []) : (columns ?? []))),
  };
  return Object.entries(selected).flatMap(([label, items]) =>
    table && items.length > 0
      ? { label, sql: `select ${COMPARED.test(label) ? "distinct " : ""}${items.join(", ")} from ${table}` }
      : [],
  );
}

/** The settings that dbt refuses together, though only once it has a table to merge into. */
export function clashingSettingsOf({ config }: Node, adapter: string | null | undefined): string[] {
  const usual = /^(?:snowflake|bigquery|databricks)$/.test(adapter ?? "") ? "merge" : undefined;
  const strategy = config?.incremental_strategy ?? usual;
  const merges =
    config?.materialized === "incremental" && (strategy === "merge" || (strategy === "microbatch" && adapter === "postgres"));
  const hasBoth = config?.merge_update_columns?.length && config.merge_exclude_columns?.length;
  return merges && hasBoth && (config.unique_key?.length || adapter === "postgres")
    ? ["merge_update_columns", "merge_exclude_columns"]
    : [];
}

/** dbt refuses a fixture with a column that its table lacks. */
export function fixturesOf(test: UnitTest, { nodes }: Manifest, scope: JinjaScope): Statement[] {
  const model = nodes.get(test.depends_on?.nodes?.[0] ?? "")?.relation_name;
  const given = (test.given ?? []).map(({ input, rows }) => ({
    label: `rows for ${input}`,
    table: input === "this" ? model : render(`{{ ${input} }}`, scope),
    rows,
  }));
  return [...given, { label: "expected rows", table: model, rows: test.expect?.rows }].flatMap(({ label, table, rows }) => {
    const names = [...new Set(rows?.flatMap((row) => [...row.keys()]))].filter((name) => /^\w+$/.test(name));
    return table && names.length > 0
      ? { label, sql: `select ${names.map((name) => `fixture.${name}`).join(", ")} from ${table} fixture` }
      : [];
  });
}

/** The names in calls of `ref` and `source`, as in `stg_orders` and `app.orders`. */
function inputsIn(text: string): string[] {
  const calls = text.matchAll(/\b(ref|source)\s*\(\s*(?:['"](\w+)['"]\s*,\s*)?['"](\w+)['"]/g);
  return [...calls].map(([, kind, owner, name = ""]) => (kind === "source" ? `${owner}.${name}` : name));
}

/** dbt needs rows for all that a unit test's model reads. What it reads only in a Jinja block may be left out of the test's SQL. */
export function missingInputsOf(test: UnitTest, { nodes }: Manifest): string[] {
  const raw = nodes.get(test.depends_on?.nodes?.[0] ?? "")?.raw_code ?? "";
  const sure = raw.replace(/\{#.*?#\}|\{%.*%\}/gs, "").match(/\{\{-?\s*(?:ref|source)\b.*?\}\}/gs) ?? [];
  const given = new Set(test.given?.flatMap(({ input }) => inputsIn(input ?? "")));
  return test.given ? [...new Set(sure.flatMap(inputsIn))].filter((name) => !given.has(name)) : [];
}
