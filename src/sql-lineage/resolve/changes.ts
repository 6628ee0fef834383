// Works out what INSERT, UPDATE, DELETE and MERGE put into their targets.

import type { Change, Clause, From, Insert, Name, TableName, Update } from "../syntax/tree.js";
import type { SqlOperation } from "../types.js";
import { assigned, checkTargets, noteTargets } from "./assignments.js";
import type { Source } from "./candidates.js";
import { withCommonTables } from "./common-tables.js";
import { type CommonTables, type Context, speaks } from "./context.js";
import { evaluate } from "./evaluate.js";
import { partsOfFrom, subqueryTarget, writerThrough, writtenQuery } from "./indirect-writes.js";
import { resolveMerge } from "./merges.js";
import { clauseCondition, resolveQuery } from "./queries.js";
import { type Column, emptied, keyOf, numbered, plainName, type Relation, type Slot } from "./relation.js";
import { type Condition, type Rows, rowsFrom } from "./rows.js";
import { Scope } from "./scope.js";
import { resolveItems } from "./select-items.js";
import { addFrom, addSource, sourceOf, tableRelation } from "./sources.js";
import { assign } from "./variables.js";

/** Rows on their way into a table. */
export interface Write {
  /** The part of the tree that makes it. */
  node: object;
  target: TableName | undefined;
  operation: SqlOperation;
  slots: Slot[];
  rows: Rows;
  /** How slots become columns: under their own names, in the target's order, or in this order. */
  mapping: "names" | "positions" | Name[];
  partition?: { fixed: Column[]; dynamic: Name[] };
  partitioned?: boolean;
  temporary?: boolean;
  /** Columns that the target lacks are left out, as `MERGE ... INSERT *` does. */
  onlyExisting?: boolean;
  /** Columns that the target lacks are added to it. */
  evolves?: boolean;
  /** Identity columns take their own next values, whatever they are given. */
  discardsIdentities?: boolean;
  /** An UPDATE or DELETE of every row. */
  isTotal?: boolean;
  mayExist?: boolean;
}

/** Carries out a write, and returns its columns under the target's names. */
export type Writer = (write: Write) => Slot[];

export function resolveChange(change: Change, context: Context, outer: CommonTables | undefined, writer: Writer): Relation {
  const scope = new Scope(context, withCommonTables(change.with, context, outer));
  const resolve = change.kind === "insert" ? resolveInsert : change.kind === "update" ? resolveUpdate : resolveMerge;
  const listed = change.kind === "update" ? targetInFrom(change, context) : undefined;
  const query = writtenQuery(change, listed?.name ?? change.target, scope);
  scope.writesToQuery = query !== undefined;
  const rows = (resolve as (change: Change, scope: Scope, writer: Writer) => Rows)(
    change,
    scope,
    query ? writerThrough(query, writer) : writer,
  );
  return change.returning ? returned(change, scope, rows, writer) : { slots: [], spare: [], rows };
}

/** The rows that RETURNING or OUTPUT gives, which INTO sends on. They are read from the target. */
function returned(change: Change, scope: Scope, rows: Rows, writer: Writer): Relation {
  const { context } = scope;
  const { into, returning = [] } = change;
  const index = Math.max(
    0,
    scope.sources.findIndex(({ isTarget }) => isTarget),
  );
  const target = scope.sources[index] as Source;
  const temporary = target.table && context.catalog.temporary(target.table);
  const after = { ...target, relation: temporary?.relation ?? target.relation };
  scope.sources[index] = after;
  if (temporary) scope.slots = scope.visible.flatMap(({ relation }) => relation.slots);
  for (const name of ["inserted", "new"]) scope.sources.push({ names: [name], relation: after.relation, qualifiedOnly: true });
  for (const name of ["deleted", "old"]) scope.sources.push({ names: [name], relation: target.relation, qualifiedOnly: true });
  const { slots, hasStar } = resolveItems(returning, scope);
  if (hasStar && target.table && !temporary && !target.table.unknown) context.catalog.table(target.table).isRead = true;
  const relation: Relation = { slots, spare: [], rows };
  if (Array.isArray(into)) assign(context, into, relation);
  else if (into)
    writer({
      node: into,
      target: into.table,
      operation: "INSERT",
      mapping: into.columns.length > 0 ? into.columns : "positions",
      slots,
      rows,
    });
  return relation;
}

/** The target as a source. It counts as read only if one of its columns is. */
function targetSource(name: TableName, alias: Name | undefined, scope: Scope): Source {
  const { catalog } = scope.context;
  const relation =
    name.unknown || scope.writesToQuery || catalog.temporary(name)
      ? tableRelation(name, scope)
      : { ...catalog.table(name).relation, rows: rowsFrom([]) };
  return {
    ...sourceOf(relation, { name: alias, columns: [] }, name),
    table: scope.writesToQuery ? undefined : name,
    isTarget: true,
  };
}

/** A Snowflake view looks for its tables in its own schema, whichever is in use. */
function sourceOfInsert({ query, target, operation }: Insert, { context, commonTables }: Scope): Relation {
  const { catalog } = context;
  const { session } = catalog;
  if (operation === "VIEW" && speaks(context, "snowflake") && session.schemas.length > 0) {
    const { parts } = catalog.completed(target, true);
    catalog.session = { ...session, catalog: parts.at(-3), schemas: parts.slice(-2, -1) };
  }
  try {
    return resolveQuery(query, context, commonTables);
  } finally {
    catalog.session = session;
  }
}

function resolveInsert(insert: Insert, scope: Scope, writer: Writer): Rows {
  const { target, operation, columns, partition, upsert, temporary, partitioned, mayExist, replaced } = insert;
  const source = sourceOfInsert(insert, scope);
  const { slots, rows: selected } = insert.empty ? emptied(source) : numbered(source, scope.context.dialect);
  const fills = operation !== "CREATE" && operation !== "VIEW";
  const before = fills && (columns.length > 0 || replaced) ? targetSource(target, insert.alias, scope) : undefined;
  if (before && !speaks(scope.context, "clickhouse")) checkTargets(columns, before, scope);
  const chooser = scope.inner();
  if (before) chooser.sources.push(before);
  const rows = rowsFrom(
    [selected],
    replaced?.map((clause) => clauseCondition("FILTER", "REPLACE WHERE", clause, chooser)),
  );
  const fixed = partition.flatMap(({ name, value }) => (value ? [{ name, value: evaluate(value, scope) }] : []));
  const dynamic = partition.filter(({ value }) => !value).map(({ name }) => name);
  const byPosition = !insert.byName && (operation === "INSERT" || operation === "OVERWRITE" || operation === "COPY");
  const mapping = columns.length > 0 ? columns : byPosition ? "positions" : "names";
  const written = writer({
    node: insert,
    target,
    operation,
    slots,
    rows,
    mapping,
    partition: { fixed, dynamic },
    partitioned,
    temporary,
    mayExist,
    discardsIdentities: insert.discardsIdentities,
  });
  if (!upsert && !insert.returning) return rows;

  addSource(targetSource(target, insert.alias, scope), scope);
  if (!upsert) return rows;
  const proposed: Relation = { slots: written, spare: [], rows: rowsFrom([]) };
  scope.sources.push({
    ...sourceOf(proposed, upsert.rowAlias ?? { name: plainName("excluded"), columns: [] }),
    qualifiedOnly: !upsert.rowAlias?.columns.length,
  });
  scope.proposed = proposed;
  // MySQL's update clause also sees the tables of the SELECT.
  const { body } = insert.query;
  if (speaks(scope.context, "mysql", "generic") && body.kind === "select" && body.from) {
    const inner = scope.inner();
    addFrom(body.from, inner);
    const qualifiedOnly = body.groups.length > 0 || !speaks(scope.context, "mysql");
    for (const source of inner.sources) scope.sources.push({ ...source, qualifiedOnly });
    noteTargets(upsert.set, scope.sources[0] as Source, scope);
  }
  const conditions = upsert.keys.map((key) => clauseCondition("JOIN", "ON CONFLICT", key, scope));
  if (upsert.where) conditions.push(clauseCondition("FILTER", "WHERE", upsert.where, scope));
  const updated = upsert.set.flatMap((assignment) => assigned(assignment, scope.sources[0] as Source, scope).columns);
  writer({ node: upsert, target, operation: "MERGE", slots: updated, rows: rowsFrom([], conditions), mapping: "names" });
  return rows;
}

/** In SQL Server and MySQL, the target may be one of the FROM clause's tables, or its alias. */
function targetInFrom({ subject, from, target }: Update, context: Context): (From & { kind: "table" }) | undefined {
  if (subject.kind !== "table" || subject.alias.name) return undefined;
  const spelling = target.parts.map(keyOf).join(".");
  const tables = partsOfFrom(from).filter((part) => part.kind === "table");
  const aliased = tables.find(({ alias }) => alias.name && keyOf(alias.name) === spelling);
  const same = tables.filter(
    ({ name }) =>
      name.parts.map(keyOf).join(".") === spelling ||
      (target.parts.length === 1 && keyOf(name.parts.at(-1) as Name) === spelling && speaks(context, "tsql", "mysql")),
  );
  return aliased ?? same.find(({ alias }) => !alias.name) ?? (same.length === 1 && speaks(context, "tsql") ? same[0] : undefined);
}

export function addSubject(subject: From, scope: Scope): Rows {
  return subject.kind === "table"
    ? addSource(targetSource(subject.name, subject.alias.name, scope), scope)
    : addFrom(subject, scope);
}

/** BigQuery needs a WHERE even to change every row. */
function isAlwaysTrue(where: Clause | undefined): boolean {
  return !where || /^(?:true|1(?: ?= ?1)?)$/i.test(where.text);
}

function resolveUpdate(update: Update, scope: Scope, writer: Writer): Rows {
  const listed = targetInFrom(update, scope.context);
  const subquery = subqueryTarget(update, scope);
  const parents = listed || subquery ? [] : [addSubject(update.subject, scope)];
  // In DuckDB the tables after FROM or USING do not see the target.
  const unseen = speaks(scope.context, "duckdb") ? scope.sources.splice(0) : [];
  if (update.from) parents.push(addFrom(update.from, scope));
  scope.sources.unshift(...unseen);
  const isSubject = ({ table, alias }: Source): boolean =>
    subquery ? alias === subquery.alias.name : table === (listed?.name ?? update.target);
  const subject = scope.sources.find(isSubject) ?? (scope.sources[0] as Source);
  if (scope.writesToQuery) subject.table = undefined;
  subject.isTarget = true;
  if (update.subject.kind === "table") noteTargets(update.set, subject, scope);
  const conditions: Condition[] = update.where ? [clauseCondition("FILTER", "WHERE", update.where, scope)] : [];
  for (const key of update.order) conditions.push(clauseCondition("SORT", "ORDER BY", key, scope));
  const rows = rowsFrom(parents, conditions);
  const [whole] = update.set;
  if (whole?.targets.length === 0) {
    const { slots } = resolveItems([{ ...whole.value, aliases: [] }], scope);
    writer({ node: update, target: subject.table, operation: "UPDATE", slots, rows, mapping: "positions" });
    return rows;
  }
  const isTotal =
    scope.sources.length === 1 &&
    !update.isLimited &&
    isAlwaysTrue(update.where) &&
    update.set.every(({ targets }) => targets.every((parts) => parts.length === 1));
  // MySQL sets one table's columns from left to right, so `SET a = kg, b = a` gives both the value of kg.
  const isInTurn = speaks(scope.context, "mysql") && scope.sources.length === 1;
  const changes = update.set.map((assignment) => {
    const change = assigned(assignment, subject, scope);
    for (const { name, value } of isInTurn ? change.columns : []) if (name) scope.bound.set(keyOf(name), value);
    return change;
  });
  const operation = changes.length > 0 ? "UPDATE" : "DELETE";
  for (const source of new Set(changes.length > 0 ? changes.map((change) => change.source) : [subject])) {
    const slots = changes.filter((change) => change.source === source).flatMap(({ columns }) => columns);
    writer({ node: source.table ?? update, target: source.table, operation, slots, rows, mapping: "names", isTotal });
  }
  return rows;
}
