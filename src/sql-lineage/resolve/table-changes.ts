// Follows the statements that define, load, reshape, rename or drop a table.
import type { Action, ColumnChange, ColumnDefinition } from "../syntax/actions.js";
import { allOf } from "../syntax/definitions.js";
import type { TableName } from "../syntax/tree.js";
import type { Write } from "./changes.js";
import { computedColumns } from "./computed-columns.js";
import { resolveQuery } from "./queries.js";
import { type Column, emptied, keyOf, openOver, plainName, unknownOrigin } from "./relation.js";
import { extended, reshaped } from "./reshaping.js";
import { rowsFrom } from "./rows.js";
import type { Run } from "./run.js";
import { unknownRelation } from "./sources.js";
import type { Table } from "./table.js";
import { type Doubt, doubtful, either, mention } from "./value.js";
import { DBT_TEMPORARY, lastPart } from "./writes.js";

type Of<Kind> = Action & { kind: Kind };

export function changeTable(
  run: Run,
  action: Of<"define" | "load" | "drop" | "truncate" | "refresh" | "alter" | "reshape" | "rename" | "swap" | "alias">,
): void {
  const { catalog } = run;
  if (action.kind === "define") define(run, action);
  else if (action.kind === "load") load(run, action);
  else if (action.kind === "alter") alter(run, action);
  else if (action.kind === "reshape") for (const change of action.changes) reshape(run, action.target, change);
  else if (action.kind === "alias") {
    const [name, written] = [catalog.completed(action.target, true), catalog.completed(action.of)];
    const of = catalog.aliases.get(catalog.keyOf(written))?.of ?? written;
    if (of.unknown) run.giveUp(of.unknown, undefined, false);
    else catalog.aliases.set(catalog.keyOf(name), { name, of: { ...of, isWhole: true }, isUsed: false });
  } else if ("to" in action) rename(run, action);
  else if (action.kind === "drop") drop(run, action.target);
  else if (action.kind === "truncate") truncate(run, action.target);
  else refresh(run, action.target);
}

function refresh(run: Run, target: TableName): void {
  const view = target.unknown ? undefined : run.catalog.table(target);
  run.budget.spend(run.writes.deliveries.length >> 3);
  if (!view || !run.writes.deliveries.some(({ table }) => table === view))
    run.giveUp(`it fills ${lastPart(target)}, whose SQL is not here`, undefined, false);
}

function unfilled(definitions: ColumnDefinition[]): Column[] {
  return definitions.map(({ name }) => ({ name, value: either([]) }));
}

/** Notes which of a real table's new columns it fills itself, and from what. */
function addFormulas(run: Run, table: Table, target: TableName, definitions: ColumnDefinition[]): void {
  const automatic = definitions.flatMap(({ name, isAutomatic }) => (isAutomatic ? keyOf(name) : []));
  if (table.automatic) table.automatic = new Set([...table.automatic, ...automatic]);
  const slots = computedColumns(run, definitions, table.relation);
  if (slots.length > 0)
    run.writes.write({ node: definitions, target, operation: "UPDATE", mapping: "names", slots, rows: rowsFrom([]) });
}

function define(run: Run, statement: Of<"define">): void {
  const { target, columns, temporary, mayExist } = statement;
  const { catalog, writes } = run;
  const write: Write = {
    node: statement,
    target,
    operation: "CREATE",
    slots: unfilled(columns),
    rows: rowsFrom([]),
    mapping: "names",
    temporary,
  };
  if (target.unknown) writes.write(write);
  else if (writes.isTemporary(target, temporary, true)) {
    const message = `Line ${run.line}: ${lastPart(target)} is a temporary table over data from outside.`;
    const relation =
      columns.length > 0 ? { ...write, spare: [] } : unknownRelation({ kind: "UNKNOWN_SCHEMA", message, fromTables: [] });
    if (!mayExist || !catalog.temporary(target)) catalog.setTemporary(target, relation).definitions = columns;
    computedColumns(run, columns, relation);
  } else {
    const table = catalog.table(target, true);
    // On most runs IF NOT EXISTS changes nothing, so it only tells the table's columns.
    if (!mayExist) writes.write(write);
    else if (!table.isKnown && columns.length > 0)
      table.describe(
        columns.map(({ name }) => name.text),
        true,
      );
    for (const { name, type } of columns) if (!mayExist || !table.types.get(name.text)) table.types.set(name.text, type);
    writes.dropped.delete(table);
    table.automatic = columns.length > 0 ? new Set() : undefined;
    addFormulas(run, table, target, columns);
  }
}

function load(run: Run, statement: Of<"load">): void {
  const { target, columns } = statement;
  const message = `Line ${run.line}: ${lastPart(target)} is loaded from outside the database, from columns that are not known.`;
  const doubt: Doubt = { kind: "UNKNOWN_SCHEMA", message, fromTables: [] };
  const slots = columns.length > 0 ? columns.map((name) => ({ name, value: doubtful(doubt) })) : [openOver(unknownOrigin(doubt))];
  // With no list, any column of the table may be filled.
  const rows = columns.length > 0 ? rowsFrom([]) : unknownRelation(doubt).rows;
  run.writes.write({
    node: statement,
    target,
    operation: "COPY",
    slots,
    rows,
    mapping: "names",
    onlyExisting: columns.length === 0,
  });
}

function drop({ catalog, writes }: Run, target: TableName): void {
  if (catalog.temporary(target)) catalog.dropTemporary(target);
  else if (!target.unknown && !catalog.aliases.delete(catalog.keyOf(catalog.completed(target, true)))) {
    const table = catalog.table(target, true);
    writes.dropped.add(table);
    writes.noteEmptied(table);
  }
}

function truncate({ catalog, writes }: Run, target: TableName): void {
  const temporary = catalog.temporary(target);
  if (temporary) temporary.relation = emptied(temporary.relation);
  else if (!target.unknown) {
    writes.truncated.add(catalog.table(target));
    writes.noteEmptied(catalog.table(target));
  }
}

function alter(run: Run, { target, added }: Of<"alter">): void {
  const temporary = run.catalog.temporary(target);
  if (temporary && added.length === 0) {
    const message = `Line ${run.line}: the columns of ${lastPart(target)} change in a way that is not traced.`;
    const unknown = openOver(unknownOrigin({ kind: "UNKNOWN_SCHEMA", message, fromTables: [] }));
    temporary.relation = { ...temporary.relation, slots: [...temporary.relation.slots, unknown] };
  } else if (temporary) {
    const formulas = computedColumns(run, added, temporary.relation);
    const widened = extended(run, temporary.relation, unfilled(added), rowsFrom([]), true);
    temporary.relation = extended(run, widened, formulas, rowsFrom([]), true);
    temporary.definitions = (temporary.definitions ?? []).concat(added);
  } else if (!target.unknown) {
    const table = run.catalog.table(target);
    for (const edit of added.length > 0 ? added.map(({ name }) => ({ to: name.text })) : [{}])
      run.writes.edits.push([table.name, edit]);
    const fresh = added.filter(({ name }) => table.spelled(name) === undefined);
    table.describe([...table.listed, ...fresh.map(({ name }) => name.text)], table.isKnown && added.length > 0);
    addFormulas(run, table, target, added);
  }
}

function reshape(run: Run, target: TableName, change: ColumnChange): void {
  const { catalog, writes, budget } = run;
  const { from, to } = change;
  const temporary = catalog.temporary(target);
  budget.spend(writes.deliveries.length + (temporary?.relation.slots.length ?? 0));
  if (temporary) temporary.relation = { ...temporary.relation, slots: reshaped(temporary.relation.slots, change) };
  if (temporary || target.unknown || (to && keyOf(to) === keyOf(from))) return;
  const table = catalog.table(target);
  writes.edits.push([table.name, { from: from.text, to: to?.text }]);
  const own = writes.deliveries.filter((delivery) => delivery.table === table);
  budget.spend(own.reduce((sum, { slots }) => sum + slots.length, table.listed.length));
  // A table that this script has just made, and not yet read, might as well have been made with the new columns.
  if (own[0]?.operation === "CREATE" && !table.isRead) for (const made of own) made.slots = reshaped(made.slots, change);
  else if (to) {
    const old = table.column(from);
    table.noteRead(old);
    const slots = [{ name: to, value: mention(old) }];
    writes.write({ node: change, target, operation: "UPDATE", mapping: "names", slots, rows: rowsFrom([]) });
  }
  const kept = table.listed.flatMap((name) => (name.toLowerCase() === keyOf(from) ? (to?.text ?? []) : name));
  table.describe(kept, table.isKnown);
}

function rename(run: Run, { kind, target, to }: Of<"rename" | "swap">): void {
  const { catalog } = run;
  const temporary = catalog.temporary(target);
  const isDbtModel = DBT_TEMPORARY.test(lastPart(target));
  if (/__dbt_backup$/i.test(lastPart(to)) || (isDbtModel && !temporary)) return;
  const copy = (node: object, from: TableName, into: TableName): Write => ({
    node,
    target: into,
    operation: temporary?.isView ? "VIEW" : "CREATE",
    mapping: "names",
    temporary: temporary && !isDbtModel,
    ...resolveQuery(allOf(from), run, undefined),
  });
  const writes = kind === "swap" && !isDbtModel ? [copy(to, target, to), copy(target, to, target)] : [copy(to, target, to)];
  for (const write of writes) run.writes.write(write);
  if (kind === "rename" && catalog.keyOf(catalog.completed(target, true)) !== catalog.keyOf(catalog.completed(to, true)))
    drop(run, target);
}

/**
 * What a script leaves behind for others to read is an output: a synonym or stream that it does not use, SQL Server's `##t`,
 * and `orders__dbt_tmp`, which dbt may send alone and which then builds `orders`.
 */
export function keepUnread(run: Run): void {
  const { catalog, writes } = run;
  for (const { name, relation, isRead, isView } of [...catalog.temporaries.values()]) {
    if (isRead || !(DBT_TEMPORARY.test(lastPart(name)) || lastPart(name).startsWith("##"))) continue;
    const parts = [...name.parts.slice(0, -1), plainName(lastPart(name).replace(DBT_TEMPORARY, ""))];
    writes.deliver(
      { node: name, target: { ...name, parts }, operation: isView ? "VIEW" : "CREATE", mapping: "names", ...relation },
      true,
    );
  }
  const unused = [...catalog.aliases.values()].filter(({ isUsed }) => !isUsed);
  catalog.aliases.clear();
  for (const { name, of } of unused)
    writes.deliver(
      { node: name, target: name, operation: "VIEW", mapping: "names", ...resolveQuery(allOf(of), run, undefined) },
      true,
    );
}
