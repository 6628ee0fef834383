// Puts a FROM clause's tables into a scope.
import type { Alias, Derived, From, Name, SelectItem, TableName } from "../syntax/tree.js";
import type { Source } from "./candidates.js";
import { renamed, withCommonTables } from "./common-tables.js";
import { type Context, findCommonTable, speaks } from "./context.js";
import { evaluate, nameOfExpression } from "./evaluate.js";
import { addJoins } from "./joins.js";
import { resolvePivot, resolveUnpivot } from "./pivots.js";
import { resolveQueryIn } from "./queries.js";
import { isColumn, keyOf, numbered, openOver, plainName, type Relation, unknownOrigin } from "./relation.js";
import { resolveRowPattern } from "./row-patterns.js";
import { type Condition, described, type Rows, rowsFrom } from "./rows.js";
import { Scope } from "./scope.js";
import { elementSource, resolveTableFunction } from "./table-functions.js";
import { carryingFields, computed, type Doubt, doubtful } from "./value.js";

/** Rows that come from somewhere we cannot see. */
export function unknownRelation(doubt: Doubt, parents: Rows[] = []): Relation {
  const rows = rowsFrom(parents, [{ subtype: "FILTER", value: doubtful(doubt), cosmetic: true }]);
  return { slots: [openOver(unknownOrigin(doubt))], spare: [], rows };
}

export function tableRelation(name: TableName, scope: Scope): Relation {
  const { context } = scope;
  context.settled.add(name.parts.at(-1) as Name);
  if (name.unknown) {
    const kind = name.isFile ? "UNKNOWN_SCHEMA" : "SQL_NOT_PARSED";
    const doubt: Doubt = { kind, message: `Line ${name.line}: ${name.unknown}.`, fromTables: [] };
    context.unsettled.push(doubt);
    return unknownRelation(doubt);
  }
  const common = name.parts.length === 1 ? findCommonTable(scope.commonTables, name.parts[0] as Name) : undefined;
  if (common) return common;
  // A table function is given a table as a variable.
  const passed = name.parts.length === 1 ? context.variables.get(keyOf(name.parts[0] as Name)) : undefined;
  if (passed?.isParameter)
    return unknownRelation({
      kind: "UNKNOWN_SCHEMA",
      message: `Line ${name.line}: a table that is passed to a function is not traced.`,
      fromTables: [],
    });
  const temporary = context.catalog.temporary(name);
  if (temporary) {
    temporary.isRead = true;
    return temporary.relation;
  }
  if (name.parts[0]?.text.startsWith("@") && !name.isFile) {
    const message = `Line ${name.line}: what fills the table variable ${name.parts[0].text} is not here.`;
    return unknownRelation({ kind: "UNKNOWN_SCHEMA", message, fromTables: [] });
  }
  if (isDual(name, context)) return { slots: [], spare: [], rows: rowsFrom([]) };
  const table = context.catalog.table(name);
  table.isRead = true;
  return table.relation;
}

function isDual({ parts }: TableName, context: Context): boolean {
  return /^(?:sys\.)?dual$/.test(parts.map(keyOf).join(".")) && speaks(context, "oracle", "mysql", "snowflake", "generic");
}

export function sourceOf(relation: Relation, alias: Alias, table?: TableName): Source {
  const names = alias.name ? [keyOf(alias.name)] : (table?.parts.map(keyOf) ?? []);
  return {
    names,
    relation: renamed(relation, alias.columns),
    table,
    alias: alias.name,
    isUnnamed: !alias.name && table?.isOnePath,
  };
}

export function addSource(source: Source, scope: Scope): Rows {
  const { base } = source.relation.rows;
  const earlier = base ? scope.sources.filter(({ relation }) => relation.rows.base === base).length : 0;
  scope.context.budget.spend(source.relation.slots.length + (scope.sources.length >> 3));
  scope.sources.push(earlier > 0 ? { ...source, tag: `use ${earlier + 1}` } : source);
  for (const slot of source.relation.slots) scope.slots.push(slot);
  return source.relation.rows;
}

/** In BigQuery and Redshift, `FROM t, t.items` unnests a column of t. */
function arrayNamed({ parts, line }: TableName, scope: Scope): ReturnType<Scope["resolve"]> | undefined {
  if (parts.length < 2 || !speaks(scope.context, "bigquery", "redshift", "generic") || parts[0]?.quoted) return undefined;
  const source = scope.source(parts.slice(0, 1));
  if (source && speaks(scope.context, "generic") && !scope.among([source], parts[1] as Name, line, "certain")) return undefined;
  if (!source) return undefined;
  // In Redshift, `FROM sales.sales JOIN sales.refunds` names a schema. Only a known column says otherwise.
  const mayBeSchema =
    speaks(scope.context, "redshift") && source.table?.parts.some((part) => keyOf(part) === source.names.at(-1));
  const isJoined = mayBeSchema && !scope.among([source], parts[1] as Name, line, "certain");
  return isJoined ? undefined : scope.resolve(parts, line);
}

/** A FROM item as one relation, whose own names stay out of the scope. */
export function enclosed(from: From, scope: Scope): { inner: Scope; rows: Rows } {
  const inner = Object.assign(scope.inner(), { isEnclosed: true });
  return { inner, rows: addFrom(from, inner) };
}

/** Without LATERAL, a subquery in FROM sees the outer queries but not the tables beside it. */
function sightOf({ sight }: Derived, scope: Scope): Scope | undefined {
  if (sight === "remote" || sight === "apart") return undefined;
  const isStrict = speaks(scope.context, "postgres", "tsql", "mysql", "trino", "athena", "oracle", "spark", "databricks", "hive");
  if (sight === "lateral" || !isStrict || scope.context.findings.isDialectGuessed) return scope;
  let owner = scope;
  while (owner.isEnclosed && owner.parent) owner = owner.parent;
  return owner.parent;
}

/** Oracle calls the one column of a list of plain values COLUMN_VALUE. */
function columnsOf({ list, alias }: Derived, context: Context): Name[] {
  const held = list && speaks(context, "oracle") ? context.variables.get(list) : undefined;
  const isPlain = held && !held.shape && held.slots.length === 1 && held.slots.every(isColumn);
  return isPlain ? [plainName("COLUMN_VALUE")] : alias.columns;
}

function addDerived(from: Derived, scope: Scope): Rows {
  const { context } = scope;
  const { query, sight, keepsNames, alias } = from;
  const parent = sightOf(from, scope);
  const own = new Scope(
    context,
    withCommonTables(query.with, context, sight === "remote" ? undefined : scope.commonTables, parent),
    parent,
  );
  const rows = addSource(
    sourceOf(numbered(renamed(resolveQueryIn(query, own), columnsOf(from, context)), context.dialect), { ...alias, columns: [] }),
    scope,
  );
  if (keepsNames)
    for (const source of own.sources) if (source.names.length > 0) scope.sources.push({ ...source, qualifiedOnly: true });
  return rows;
}

/** ClickHouse's ARRAY JOIN gives an element its alias, or else the array's own name. */
function addArrays(items: SelectItem[], scope: Scope): Rows {
  const conditions = items.map((item): Condition => {
    const array = evaluate(item, scope);
    const name = item.aliases[0] ?? nameOfExpression(item.value);
    if (name) scope.bound.set(keyOf(name), carryingFields(computed("UNNEST", [array])));
    return { subtype: "JOIN", value: described("ARRAY JOIN", `ARRAY JOIN ${item.text}`, [array]) };
  });
  return rowsFrom([], conditions);
}

export function addFrom(from: From, scope: Scope): Rows {
  const rows = addOfKind(from, scope);
  if (!from.choices?.length) return rows;
  const table = rows.base?.label ?? "";
  return rowsFrom(
    [rows],
    from.choices.map(({ text, spelling }) => ({ value: described(`${table} ${spelling}`, `${table} ${text}`.trim(), []) })),
  );
}

function addOfKind(from: From, scope: Scope): Rows {
  switch (from.kind) {
    case "table": {
      const { name, alias, position } = from;
      // Only an array has positions.
      const array = position ? scope.resolve(name.parts, name.line) : arrayNamed(name, scope);
      if (!array) return addSource(sourceOf(tableRelation(name, scope), alias, name), scope);
      const source = elementSource(array, alias.name ?? name.parts.at(-1), name.line, scope);
      const added = position ? [{ name: position, value: computed("UNNEST POSITION", [array]) }] : [];
      return addSource({ ...source, relation: { ...source.relation, slots: [...source.relation.slots, ...added] } }, scope);
    }
    case "derived":
      return addDerived(from, scope);
    case "arrays":
      return addArrays(from.items, scope);
    case "function":
      return addSource(resolveTableFunction(from, scope), scope);
    case "pivot":
    case "unpivot": {
      const relation = from.kind === "pivot" ? resolvePivot(from, scope) : resolveUnpivot(from, scope);
      const inherited = "alias" in from.of ? from.of.alias.name : undefined;
      return addSource(
        sourceOf(
          relation,
          { ...from.alias, name: from.alias.name ?? inherited },
          from.of.kind === "table" ? from.of.name : undefined,
        ),
        scope,
      );
    }
    case "pattern":
      return addSource(sourceOf(resolveRowPattern(from, scope), from.alias), scope);
    case "joined": {
      if (!from.alias.name) return addJoins(from.first, from.joins, scope);
      const inner = Object.assign(scope.inner(), { isEnclosed: true });
      const rows = addJoins(from.first, from.joins, inner);
      return addSource(sourceOf({ slots: inner.slots, spare: [], rows }, from.alias), scope);
    }
  }
}
