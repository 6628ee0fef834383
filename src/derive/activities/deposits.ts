import type { Change } from "../../graph/store/store.js";
import { flowOfGroup } from "../../graph/walk/effective-lineage.js";
import { startStampOf, stateOf } from "../../model/activity.js";
import { type Clearing, type Deposit, depositGroup, fillingId, fillingOf } from "../../model/deposits.js";
import type { Key } from "../../model/hash.js";
import { type Activity, type DatasetUse, NO_OUTPUT, type Statement } from "../../model/records.js";
import { timeOf } from "../../model/stamp.js";
import type { Draft } from "../draft.js";
import type { Outcome } from "../lineage/outcomes.js";
import { effectStamp } from "./activity-rows.js";
import type { MergedEvent } from "./merged-event.js";

/** Where an activity put rows, and which datasets it cleared. `rows` are its other rows. Pure. */
export function depositRows(
  key: Key,
  activity: Activity,
  merged: MergedEvent,
  outcomes: readonly Outcome[],
  rows: readonly Change[],
): Change[] {
  const start = startStampOf(activity);
  const own: Clearing = { activity: key, startedAt: timeOf(start) };
  const statements = new Map(rows.flatMap(statementsIn));
  const completed = activity.kind === "run" && stateOf(activity) === "COMPLETED";
  const deposits: Change[] = [];
  const clearings = new Map<Key, Clearing>();
  for (const outcome of outcomes) {
    const { output, sources } = outcome;
    const use = merged.outputs.get(output) ?? {};
    const statement = statements.get(output);
    if (activity.kind === "dataset" && !use.view && saysEmptied(use, merged)) clearings.set(output, own);
    if (!statement || output === NO_OUTPUT) continue;
    const { job, lineage, declared, streaming, view } = statement;
    const counts = completed || declared || streaming;
    if (sources.length > 0 && (counts || (!view && (use.rowCount || use.bytes)))) {
      const value = depositOf(statement, activity);
      deposits.push({ table: "deposits", group: depositGroup(fillingOf(value, output)), order: start, value });
    }
    if (counts && view && sources.length > 0) clearings.set(output, { ...own, view: { job, lineage, declared } });
    else if (completed && !streaming && clears(statement, outcome, use, merged))
      clearings.set(output, { ...own, refills: outcome.addsFirst ? undefined : statement.overwrites });
  }
  for (const row of rows)
    if (row.table === "touches" && row.value?.observation?.dropped && !row.value.observation.abandoned)
      clearings.set(row.group, { ...own, drops: true });
  const order = effectStamp(activity);
  return [...deposits, ...[...clearings].map(([group, value]): Change => ({ table: "clearings", group, order, value }))];
}

function statementsIn(row: Change): [output: Key, Statement][] {
  if (row.table === "declarations")
    return Object.entries(row.value ?? {}).flatMap(([output, statement]) => (statement ? [[output, statement]] : []));
  const isStatement = row.table === "statements" || row.table === "attempts" || row.table === "bareWrites";
  return isStatement && row.value ? [[flowOfGroup(row.group)[1], row.value]] : [];
}

function depositOf(statement: Statement, activity: Activity): Deposit {
  const { logic: _logic, parent: _parent, overwrites: _overwrites, rebuilds: _rebuilds, ...rest } = statement;
  const end = activity.end?.[0] ?? (rest.streaming ? undefined : activity.last);
  return { ...rest, endedAt: end === undefined ? undefined : timeOf(end) };
}

/** A run needs no source to empty a table. */
function clears({ overwrites, view }: Statement, outcome: Outcome, use: Partial<DatasetUse>, merged: MergedEvent): boolean {
  if (overwrites) return true;
  return !use.partitioned && !outcome.partitioned && (outcome.replaces || (!view && saysEmptied(use, merged)));
}

/** CREATE is also said of a table that was there already, and by Spark OVERWRITE of one partition. */
function saysEmptied({ lifecycle, partitioned }: Partial<DatasetUse>, { engine }: MergedEvent): boolean {
  return !partitioned && (lifecycle === "TRUNCATE" || (lifecycle === "OVERWRITE" && engine !== "spark"));
}

/** Makes each way of filling an output findable. These rows are never removed: a question checks for deposits. */
export function indexFillings(draft: Draft, rows: readonly Change[]): void {
  for (const row of rows) {
    if (row.table !== "deposits" || !row.value || !draft.isFirst(`filling|${row.group}`)) continue;
    const filling = fillingOf(row.value, flowOfGroup(row.group)[1]);
    draft.put("fillings", filling.output, fillingId(filling), filling);
  }
}
