// Settles what a name means.

import type { Name, Window } from "../syntax/tree.js";
import type { FreeAliases } from "./aliases.js";
import {
  candidatesAmong,
  columnAmong,
  columnOf,
  differsInCase,
  doubtAlias,
  missing,
  refuseUnknown,
  type Source,
  type Sureness,
  unsettled,
  type Wanted,
} from "./candidates.js";
import { type CommonTables, type Context, speaks } from "./context.js";
import { BLOCK_STATUS, isPseudoColumn, NEVER_QUALIFIED } from "./pseudo-columns.js";
import { type Column, closest, folded, indexOf, isColumn, keyOf, type Relation, type Slot, structOf } from "./relation.js";
import { type Rows, rowsFrom } from "./rows.js";
import { constantValue, fieldNamesOf, fieldOf, mention, underlying, type Value } from "./value.js";
import { keyOfList } from "./variables.js";

/** How the select list's aliases rank against columns: before them, before those not known to exist, last, or out of sight. */
export type AliasRank = "first" | "likely" | "last" | "hidden";

/** The names in sight in one SELECT. */
export class Scope {
  readonly context: Context;
  readonly commonTables: CommonTables | undefined;
  readonly parent: Scope | undefined;
  sources: Source[] = [];
  /** What `*` stands for. */
  slots: Slot[] = [];
  /** In ON, the index of the join's first table. */
  joinStart = 0;
  /** It holds part of its parent's FROM clause. */
  isEnclosed = false;
  /** The select list's columns, once they are known. */
  outputs: Slot[] = [];
  /** In HAVING, the names that are grouped. Any other cannot be a column there. */
  grouped: ReadonlySet<string> | undefined;
  /** A lambda's parameters, and the elements of an ARRAY JOIN. */
  readonly bound = new Map<string, Value>();
  readonly aliases = new Map<string, Column[]>();
  /** Aliases that may be used before they are defined. */
  freeAliases: FreeAliases | undefined;
  aliasRank: AliasRank = "last";
  /** The aliases of aggregates and window functions. */
  readonly lateAliases = new Set<Column>();
  /** Inside an aggregate, which cannot hold one of those. */
  isAggregating = false;
  windows: ReadonlyMap<string, Window> | undefined;
  /** It has CONNECT BY, which gives it LEVEL. */
  isHierarchical = false;
  /** In an upsert, the row that was to be inserted. */
  proposed: Relation | undefined;
  /** The target of its write is a CTE or a subquery. */
  writesToQuery = false;

  constructor(context: Context, commonTables: CommonTables | undefined, parent?: Scope) {
    this.context = context;
    this.commonTables = commonTables;
    this.parent = parent;
  }

  inner(): Scope {
    return new Scope(this.context, this.commonTables, this);
  }

  /** The rows that an aggregate here runs over. */
  get ownRows(): Rows {
    if (this.sources.length === 0 && !this.windows && this.parent) return this.parent.ownRows;
    return rowsFrom(this.sources.map(({ relation }) => relation.rows));
  }

  /** The source that a qualifier names, here or further out. */
  source(qualifier: Name[]): Source | undefined {
    const keys = qualifier.map(keyOf);
    const fits = ({ names, table }: Source): boolean =>
      names.length > 0 &&
      (keys.length <= names.length || table?.parts.length === names.length) &&
      keys.slice(-names.length).every((key, index, tail) => key === names[names.length - tail.length + index]);
    for (let scope: Scope | undefined = this; scope; scope = scope.parent) {
      this.context.budget.spend(scope.sources.length >> 3);
      const found = scope.sources.filter(({ names }) => names.at(-1) === keys.at(-1)).filter(fits);
      if (found.length > 1) return this.likeliest(found, qualifier);
      if (found[0]) return found[0];
    }
    return undefined;
  }

  /** Of sources whose names differ only in case or in length, the one that is spelled the same. */
  private likeliest(sources: Source[], qualifier: Name[]): Source | undefined {
    const { dialect } = this.context;
    const wanted = folded(qualifier.at(-1) as Name, dialect);
    const same = sources.filter(
      ({ alias, table }) => folded(alias ?? table?.parts.at(-1) ?? { text: "", quoted: true }, dialect) === wanted,
    );
    const kept = same.length > 0 ? same : sources;
    return kept.find(({ names }) => names.length === qualifier.length) ?? kept[0];
  }

  /** What a dotted name stands for. `wantsRow` says that a table's whole row would make sense here. */
  resolve(parts: Name[], line: number, wantsRow = false): Value {
    const { context } = this;
    const [first] = parts as [Name];
    const last = parts.at(-1) as Name;
    context.settled.add(last);
    if (parts.length === 1) return this.unqualified({ name: first, line }, true, wantsRow) ?? this.unknown({ name: first, line });
    // In DuckDB a table's column comes before the field of a lambda's parameter that has the table's name.
    const namesake = speaks(context, "duckdb") ? this.source([first]) : undefined;
    const isField = this.isParameter(first) && !(namesake && this.among([namesake], parts[1] as Name, line, "certain"));
    for (let length = Math.min(parts.length - 1, 4); length > 0 && !isField; length--) {
      const value = this.qualified(parts, length, line);
      if (value) return parts.slice(length + 1).reduce(fieldOf, value);
    }
    if (/^(?:nextval|currval)$/i.test(last.text)) return constantValue(parts.map(keyOf).join("."));
    const key = keyOfList(context, parts);
    if (key) return key;
    const hidden = this.source([first]);
    // The table of this name lacks the next part, so the name is one of its columns.
    const column = hidden && this.among([hidden], first, line, "certain");
    if (speaks(context, "teradata") && parts.length > 2 && !column) {
      // Teradata joins any table that a column's full name brings in.
      const table = context.catalog.table({ parts: parts.slice(0, -1), line });
      table.isRead = true;
      return { ...mention(columnOf(context, [{ names: [], relation: table.relation }], { name: last, line })), rows: table.rows };
    }
    // A routine's name may qualify its parameters.
    const isOwner = context.routines.isRunning(first) || (keyOf(first) === "session" && speaks(context, "spark", "databricks"));
    const own = parts.length === 2 && isOwner ? context.variables.get(keyOf(last)) : undefined;
    if (own) return own.value;
    const mayBeStruct = context.dialect.dottedFields === true;
    const struct = column ?? this.unqualified({ name: first, line }, mayBeStruct, false);
    if (struct) return parts.slice(1).reduce(fieldOf, struct);
    const spelled = parts.map(({ text }) => text).join(".");
    // Oracle has packages and object types, and Teradata joins any table that a column names.
    if (!speaks(context, "oracle", "teradata", "generic"))
      refuseUnknown(context, last, this.inSight(), { message: `${spelled} names no table that is in sight.`, isQualified: true });
    const message = `Line ${line}: ${spelled} names no table that is in sight.`;
    return unsettled(context, { kind: "AMBIGUOUS_NAME", message, fromTables: [], fromColumn: last.text });
  }

  private isParameter(name: Name): boolean {
    return (
      (this.sources.length === 0 && this.bound.has(keyOf(name))) ||
      (this.sources.length === 0 && (this.parent?.isParameter(name) ?? false))
    );
  }

  /** The column after the first `length` parts, if those name a table. */
  private qualified(parts: Name[], length: number, line: number): Value | undefined {
    const { context } = this;
    const source = this.source(parts.slice(0, length));
    if (!source) return undefined;
    const name = parts[length] as Name;
    const wanted = { name, line, isQualified: true };
    const found = columnAmong(context, [source], wanted, "certain") ?? this.nested([source], wanted);
    if (found) return found;
    if (source.element) return fieldOf(source.element, name);
    if (this.isPseudoColumn(name) && !NEVER_QUALIFIED.test(keyOf(name))) return constantValue(keyOf(name));
    const possible = columnAmong(context, [source], wanted, "possible");
    if (possible) return possible;
    // A struct column may share its table's name.
    if (
      length === 1 &&
      candidatesAmong(context, this.inSight(), { name: parts[0] as Name, line }, "certain").length > 0 &&
      context.dialect.dottedFields
    )
      return undefined;
    // DuckDB goes on to an outer table of the same name.
    const outer = speaks(context, "duckdb") ? this.parent?.qualified(parts, length, line) : undefined;
    return outer ?? columnOf(context, [source], wanted);
  }

  private unqualified(wanted: Wanted, mayGuess: boolean, wantsRow: boolean): Value | undefined {
    const { name } = wanted;
    const { context } = this;
    const key = keyOf(name);
    for (let scope: Scope | undefined = this; scope; scope = scope.parent) {
      const value = scope.local(wanted, mayGuess, wantsRow);
      if (value) return value;
    }
    for (let scope: Scope | undefined = this; scope; scope = scope.parent) {
      const alias = scope.alias(name) ?? scope.freeAliases?.find(name, this.isAggregating);
      if (alias && scope.aliasRank === "hidden" && !context.variables.has(key) && !this.source([name]))
        refuseUnknown(context, name, this.inSight());
      if (alias) return alias;
    }
    const row = this.source([name]);
    if (row) return rowOf(row, context);
    const variable = context.variables.get(key);
    if (variable) return variable.value;
    // Oracle calls a function of no arguments without brackets.
    const result = speaks(context, "oracle") ? context.routines.callFunction([name], []) : undefined;
    if (result) return result.value;
    if (this.isPseudoColumn(name) || (BLOCK_STATUS.test(key) && !name.quoted)) return constantValue(key);
    for (let scope: Scope | undefined = this; scope && mayGuess; scope = scope.parent) {
      const value = columnAmong(context, scope.visible, wanted, "spare");
      if (value && !differsInCase(context, scope.visible, name)) refuseUnknown(context, name, this.inSight());
      if (value) return value;
    }
    return undefined;
  }

  private unknown(wanted: Wanted): Value {
    refuseUnknown(this.context, wanted.name, this.inSight());
    return missing(this.context, wanted, this.sources);
  }

  inSight(): Source[] {
    return this.parent ? this.visible.concat(this.parent.inSight()) : this.visible;
  }

  /** ClickHouse keeps a nested column as the columns `n.a`, `n.b`. */
  private nested(sources: Source[], { name }: Wanted): Value | undefined {
    if (!speaks(this.context, "clickhouse")) return undefined;
    const prefix = `${keyOf(name)}.`;
    const all = sources.flatMap(({ relation }) => relation.slots.filter(isColumn));
    this.context.budget.spend(all.length);
    const fields = all.flatMap((column) =>
      column.name && keyOf(column.name).startsWith(prefix)
        ? { ...column, name: { text: column.name.text.slice(prefix.length), quoted: true } }
        : [],
    );
    return fields.length > 0 ? structOf(fields, this.context.budget) : undefined;
  }

  get visible(): Source[] {
    const { sources } = this;
    return sources.some(isQualifiedOnly) ? sources.filter((source) => !isQualifiedOnly(source)) : sources;
  }

  /** The select item that hides any column of this name. */
  private overriding(wanted: Wanted, visible: Source[]): Value | undefined {
    const { name } = wanted;
    const key = keyOf(name);
    const dialect = this.context.dialect.name;
    if (dialect === "mysql" && this.context.variables.has(key)) return this.context.variables.get(key)?.value;
    if (dialect === "clickhouse") return this.bound.get(key) ?? this.freeAliases?.find(name, this.isAggregating);
    if (this.aliasRank === "first" || (this.grouped && !this.grouped.has(key) && !this.isAggregating)) return this.alias(name);
    if (this.aliasRank === "hidden" || speaks(this.context, "postgres", "duckdb") || this.bound.has(key) || visible.length < 2)
      return undefined;
    // A name that two tables have can only be meant as the select item.
    const isSelected = this.aliases.has(key) || (this.outputs.length > 0 && indexOf(this.outputs).columns.has(key));
    const isShared = isSelected && candidatesAmong(this.context, visible, wanted, "certain").length > 1;
    return isShared ? (this.alias(name) ?? this.output(name)) : undefined;
  }

  /** The one column of the result that has this name. */
  output(name: Name): Value | undefined {
    const namesakes = indexOf(this.outputs).columns.get(keyOf(name)) ?? [];
    const [column, ...others] = closest(
      namesakes.filter((slot) => slot.name || speaks(this.context, "postgres")),
      name,
      this.context.dialect,
    );
    const real = ({ value }: Column): Value["column"] => underlying(value).column;
    const differs = (other: Column): boolean =>
      column !== undefined && real(column) !== real(other) && !real(column) === !real(other);
    if (speaks(this.context, "postgres") && others.some(differs))
      this.context.findings.add({
        kind: "AMBIGUOUS_COLUMN",
        name,
        message: `${name.text} names more than one column of the result.`,
      });
    return column && mention(column.value);
  }

  private local(wanted: Wanted, mayGuess: boolean, wantsRow: boolean): Value | undefined {
    const { context, visible } = this;
    const { name } = wanted;
    const key = keyOf(name);
    const named = visible.find(({ names }) => names.at(-1) === key);
    // In BigQuery a table's name hides a column's: it is the whole row, or in `UNNEST(tags) AS tags` the element.
    if (named && !named.isUnnamed && speaks(context, "bigquery"))
      return (this.aliasRank === "first" && this.alias(name)) || rowOf(named, context);
    const joined = this.joinStart > 0 ? this.sources.slice(this.joinStart) : visible;
    const certain =
      this.overriding(wanted, visible) ??
      this.bound.get(key) ??
      columnAmong(context, joined, wanted, "certain") ??
      (joined !== visible && !speaks(context, "postgres") ? columnAmong(context, visible, wanted, "certain") : undefined) ??
      this.nested(visible, wanted);
    if (certain) return mention(certain);
    const alias = this.aliasRank === "likely" ? this.alias(name) : undefined;
    if (alias) return alias;
    if (named?.element) return named.element;
    // In PostgreSQL an outer query's column comes before a table's row.
    const isOuterColumn =
      named &&
      speaks(context, "postgres") &&
      this.parent &&
      candidatesAmong(context, this.parent.inSight(), wanted, "certain").length > 0;
    if (named && wantsRow && !isOuterColumn) return rowOf(named, context);
    // BigQuery keeps labels and event parameters in arrays of these two fields, and Spark explodes a map into them.
    const pairs =
      (key === "key" || key === "value") && speaks(context, "bigquery", "hive", "spark", "databricks")
        ? visible.filter(({ element }) => element)
        : [];
    if (pairs[0]?.element && pairs.length === 1 && !fieldNamesOf(pairs[0].element)) return fieldOf(pairs[0].element, name);
    // In Snowflake and DuckDB a query marks its variables, so a bare name is a column unless it is a function's parameter.
    const variable = context.variables.get(key);
    const isVariable = variable !== undefined && (variable.isParameter === true || !speaks(context, "snowflake", "duckdb"));
    if (!mayGuess || isVariable || this.isPseudoColumn(name) || this.parent?.holdsElement(key)) return undefined;
    const possible = columnAmong(context, joined, wanted, "possible");
    const mayBeItem = speaks(context, "teradata") && !this.aliases.has(key) && this.freeAliases?.mayMean(key);
    const mayBeRow = named?.alias && named.table && speaks(context, "postgres", "duckdb") && !context.findings.isDialectGuessed;
    return possible && (mayBeItem || mayBeRow) ? doubtAlias(context, possible) : possible;
  }

  /** An outer element or lambda parameter is a surer meaning than a column that an inner table may have. */
  private holdsElement(key: string): boolean {
    const isParameter = this.sources.length === 0 && this.bound.has(key);
    return (
      isParameter ||
      this.sources.some(({ names, element }) => element && names[0] === key) ||
      (this.parent?.holdsElement(key) ?? false)
    );
  }

  private alias(name: Name): Value | undefined {
    const [column] = closest(this.aliases.get(keyOf(name)) ?? [], name, this.context.dialect);
    if (speaks(this.context, "clickhouse") && column?.name?.text !== name.text) return undefined;
    return column && !(this.isAggregating && this.lateAliases.has(column)) ? mention(column.value) : undefined;
  }

  private isPseudoColumn(name: Name): boolean {
    if (keyOf(name) === "level" && !name.quoted && !speaks(this.context, "oracle")) return this.isHierarchical;
    return isPseudoColumn(name, this.context.dialect.name);
  }

  /** The column of these sources, if any has it with that sureness. */
  among(sources: Source[], name: Name, line: number, sureness: Sureness): Value | undefined {
    return columnAmong(this.context, sources, { name, line }, sureness);
  }
}

function isQualifiedOnly({ qualifiedOnly }: Source): boolean {
  return qualifiedOnly === true;
}

function rowOf(source: Source, context: Context): Value {
  return source.element ?? structOf(source.relation.slots, context.budget);
}
