import type { Merge, MergeAction } from "../syntax/tree.js";
import { assigned, checkTargets, noteTargets } from "./assignments.js";
import type { Source } from "./candidates.js";
import { addSubject, type Write, type Writer } from "./changes.js";
import { speaks } from "./context.js";
import { addJoin } from "./joins.js";
import { clauseCondition } from "./queries.js";
import { isOpen, keyOf, type Slot, without } from "./relation.js";
import { type Condition, described, type Rows, rowsFrom } from "./rows.js";
import { Scope } from "./scope.js";
import { resolveItems } from "./select-items.js";

export function resolveMerge(merge: Merge, scope: Scope, writer: Writer): Rows {
  const { target, actions } = merge;
  const evolves = merge.evolves || scope.context.catalog.session.evolves;

  const parents = [addSubject(merge.subject, scope)];
  const [subject] = scope.sources as [Source];
  const joined: Condition[] = [];
  parents.push(addJoin(merge.join, scope, joined));
  const rows = rowsFrom(parents, joined);
  for (const when of actions) {
    const isApart = when.sees !== "both" && speaks(scope.context, "postgres", "duckdb");
    const side = isApart ? new Scope(scope.context, scope.commonTables) : scope.inner();
    side.sources = when.sees === "source" ? scope.sources.slice(1) : when.sees === "target" ? [subject] : [];
    if (when.action.kind === "set") noteTargets(when.action.set, subject, scope);
    const conditions = when.conditions.map((clause) => clauseCondition("FILTER", `${when.text} IF`, clause, side));
    if (conditions.length === 0) conditions.push({ value: described(when.text, when.text, []) });
    const effect = effectOf(when, subject, side, scope);
    writer({
      node: when,
      target,
      operation: "MERGE",
      rows: rowsFrom([rows], conditions),
      ...effect,
      evolves: evolves && effect.onlyExisting,
    });
  }
  return rows;
}

function effectOf(
  { action }: MergeAction,
  subject: Source,
  side: Scope,
  scope: Scope,
): Pick<Write, "slots" | "mapping" | "onlyExisting" | "discardsIdentities"> {
  switch (action.kind) {
    case "none":
      return { slots: [], mapping: "names" };
    case "set":
      return { slots: action.set.flatMap((assignment) => assigned(assignment, subject, side).columns), mapping: "names" };
    case "values": {
      const slots = resolveItems(
        action.values.map((value) => ({ ...value, aliases: [] })),
        side,
      ).slots;
      side.aliases.clear();
      checkTargets(action.columns, subject, scope);
      return {
        slots,
        mapping: action.columns.length > 0 ? action.columns : "positions",
        discardsIdentities: action.discardsIdentities,
      };
    }
    case "star": {
      const except = new Set(action.except.map(keyOf));
      const all = scope.sources.slice(1).flatMap(({ relation }) => relation.slots);
      const slots = all.flatMap((slot): Slot[] =>
        isOpen(slot) ? [without(slot, except)] : slot.name && except.has(keyOf(slot.name)) ? [] : [slot],
      );
      return { slots, mapping: action.byPosition ? "positions" : "names", onlyExisting: !action.byPosition };
    }
  }
}
