import { familyOf } from "../../../sql-lineage/strict/any-rules.js";
import { POSTGRES } from "../../../sql-lineage/strict/postgres-rules.js";
import type { TypeRules } from "../../../sql-lineage/strict/type-rules.js";
import type { TypedColumn } from "../../../sql-lineage/types.js";
import type { DbtNodeInput } from "../../generated/types.js";
import type { Alteration } from "../verdict.js";
import { beyond, columnIn, isRetyped, type Shape } from "./shapes.js";

/** What dbt demands of a node's columns, and what it does to a table that it keeps. Everything here is pure. */

/** `words` follow the column's name. */
export type Fault = Pick<Alteration, "rule"> & { column: string; words: string };

/** On PostgreSQL dbt compares the driver's names for types, and these share one. */
const CONTRACT_ALIKE = new Map(Object.entries({ int2: "int4", float4: "float8", varchar: "text", bpchar: "text", name: "text" }));

export function declaredShape({ columns }: DbtNodeInput): Shape {
  return { columns: (columns ?? []).map(({ name, type }) => ({ name, type: type ?? undefined })), complete: true };
}

export function contractFaults(contract: Shape, selected: Shape, rules: TypeRules): Fault[] {
  const kindOf = (spelling: string | undefined): string | undefined => {
    const type = rules.named(spelling);
    return rules === POSTGRES ? (CONTRACT_ALIKE.get(type?.name ?? "") ?? type?.name) : familyOf(type);
  };
  const fault = (column: string, words: string): Fault => ({ rule: "CONTRACT", column, words });
  const mistyped = contract.columns.flatMap(({ name, type }) => {
    const given = columnIn(selected, name, rules)?.type;
    const differs = kindOf(type) && kindOf(given) && kindOf(type) !== kindOf(given);
    return differs ? fault(name, `is ${given}, and the enforced contract says ${type}.`) : [];
  });
  return [
    ...(selected.complete ? beyond(contract, selected, rules) : []).map(({ name }) =>
      fault(name, "is in the enforced contract, but not in the SELECT."),
    ),
    ...beyond(selected, contract, rules).map(({ name }) => fault(name, "is not in the enforced contract.")),
    ...mistyped,
  ];
}

const REMEDY = "It needs a full refresh.";
const fault = (column: string, words: string): Fault => ({ rule: "SCHEMA_CHANGE", column, words });

/** The values of a seed's file that the types of `table` do not take. */
export function seedFaults({ columns }: DbtNodeInput, table: Shape, rules: TypeRules): Fault[] {
  return (columns ?? []).flatMap(({ name, sample }) => {
    const type = columnIn(table, name, rules)?.type;
    const fits = !sample || rules.assigns(rules.constant("", sample), rules.named(type));
    return fits ? [] : fault(name, `is ${type} in the table, and the file has "${sample}".`);
  });
}

/** What the next run does with the table that is there, when an incremental model, a snapshot or a seed gives `selected`. */
export function nextRun(node: DbtNodeInput, held: Shape, selected: Shape, rules: TypeRules): { shape: Shape; faults: Fault[] } {
  const [added, removed] = [beyond(selected, held, rules), selected.complete ? beyond(held, selected, rules) : []];
  const each = (columns: readonly TypedColumn[], words: string): Fault[] => columns.map(({ name }) => fault(name, words));
  if (node.materialized === "seed") {
    const faults = [
      ...each(added, `is not in the table, which dbt only empties and fills again. ${REMEDY}`),
      ...seedFaults(node, held, rules),
    ];
    return { shape: faults.length > 0 ? selected : held, faults };
  }
  const policy = node.materialized === "snapshot" ? "append_new_columns" : (node.onSchemaChange ?? "ignore");
  const keys = new Set(node.keys?.map((key) => key.toLowerCase()));
  const mistyped = held.columns.flatMap(({ name, type: was }) => {
    const is = columnIn(selected, name, rules)?.type;
    if (!isRetyped(was, is, rules)) return [];
    const [from, to] = [rules.named(was), rules.named(is)];
    const isKey = keys.has("*") || keys.has(name.toLowerCase());
    const fits =
      policy === "sync_all_columns" ? rules.assigns(from, to) : rules.assigns(to, from) && (!isKey || rules.compares(from, to));
    const why = policy === "fail" ? ", and on_schema_change is fail" : fits ? undefined : ", which the next run cannot reconcile";
    return why ? fault(name, `is ${was} in the table and ${is} in the SELECT${why}.`) : [];
  });
  const lacking = added.filter(({ name }) => node.addedColumns?.includes(name));
  const faults = [...mistyped, ...each(lacking, "is not in the snapshot's table, and dbt does not add its own columns later.")];
  if (policy === "fail")
    faults.push(
      ...each(added, "is added, and on_schema_change is fail."),
      ...each(removed, "is dropped, and on_schema_change is fail."),
    );
  if (policy === "ignore") faults.push(...each(removed, `stays in the table, so the next run still selects it. ${REMEDY}`));
  // After a fault the readers are bound against what is meant, so that they add no faults of their own.
  if (policy === "sync_all_columns" || faults.length > 0) return { shape: selected, faults };
  return {
    shape: policy === "append_new_columns" && added.length > 0 ? { ...held, columns: [...held.columns, ...added] } : held,
    faults,
  };
}
