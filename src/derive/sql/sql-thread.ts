import { analyzeSql, sqlTables } from "../../sql-lineage/analyze.js";
import type { SqlTask } from "./sql-pool.js";

/** JSON crosses to another thread sooner than objects would, and lets each result go before the next is made. */
function asJson(tasks: readonly SqlTask[], read: (task: SqlTask) => unknown): string {
  return `[${tasks.map((task) => JSON.stringify(read(task))).join()}]`;
}

export function tables(tasks: readonly SqlTask[]): string {
  return asJson(tasks, ({ sql, options }) => sqlTables(sql, options.dialect));
}

export function analyze(tasks: readonly SqlTask[]): string {
  return asJson(tasks, ({ sql, options }) => analyzeSql(sql, options));
}

export default analyze;
