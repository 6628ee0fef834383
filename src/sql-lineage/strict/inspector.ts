// Watches a text being resolved, gives its values their types, and reports what the database would refuse beyond names.
import type { Dialect } from "../dialects.js";
import type { Findings } from "../resolve/findings.js";
import { isOperator } from "../resolve/functions.js";
import { type Column, folded, isColumn, keyOf, type Relation, type Slot } from "../resolve/relation.js";
import type { Scope } from "../resolve/scope.js";
import type { Branch } from "../resolve/set-operations.js";
import type { Value } from "../resolve/value.js";
import type { Delivery } from "../resolve/writes.js";
import {
  type Call,
  type Clause,
  constant,
  type Expression,
  type From,
  type Name,
  type Query,
  type Select,
} from "../syntax/tree.js";
import { words } from "../text.js";
import type { SqlFindingKind, TypedColumn } from "../types.js";
import { typeRulesOf } from "./any-rules.js";
import { callsIn, Grouping, type Meanings, positionOf } from "./grouping.js";
import { castTarget, type Refuse, type SqlType, type TypeRules } from "./type-rules.js";

/** These pick any row's value for a column that is not grouped. */
const GROUPS_LOOSELY = ["generic", "mysql", "sqlite", "clickhouse"];
/** These may add columns to a table, or spread one value over several. */
const WRITES_LOOSELY = ["generic", "clickhouse", "spark", "databricks", "hive"];
/** Elsewhere an INSERT may have too few values because it passes by an IDENTITY column. */
const FILLS_NO_COLUMN = ["postgres", "snowflake", "bigquery", "trino", "athena"];
const POSTGRES_RESERVED = words("ASC DESC END GROUP ORDER TABLE COLUMN CHECK LIMIT OFFSET TO PRIMARY REFERENCES UNIQUE WINDOW");
/** Where a value stands, these have a meaning of their own. */
const NO_TABLE_NAMES = new Set([...POSTGRES_RESERVED, ...words("ALL ANY ARRAY CASE DEFAULT DO LEFT ONLY RIGHT USER")]);
const GIVES_ROWS =
  /^(?:UNNEST|GENERATE_SERIES|REGEXP_(?:MATCHES|SPLIT_TO_TABLE)|JSONB?_(?:ARRAY_ELEMENTS|EACH|OBJECT_KEYS)(?:_TEXT)?)$/;

const at = (line: number, text = ""): Name => ({ text, quoted: false, line });

/** The first name in an expression, which is where a finding about it points. */
function placeOf(expression: Expression): Name | undefined {
  if (expression.kind === "column") return expression.parts.at(-1);
  for (const { path, args } of callsIn(expression)) {
    const column = args.find(({ value }) => value.kind === "column")?.value;
    const name = path?.at(-1) ?? (column && placeOf(column));
    if (name) return name;
  }
  return undefined;
}

/** The values that it hands on unchanged. */
function copiedBy({ step, inputs, loops, doubt }: Value): Value[] {
  const isCopy = (step === "CARRY" || step === "IDENTITY") && !doubt;
  return (isCopy ? inputs : []).flatMap(({ role, value }) => (role === "VALUE" ? value : [])).slice(0, loops ? 1 : undefined);
}

export class Inspector implements Meanings {
  readonly rules: TypeRules;
  private readonly values = new Map<Expression, Value>();
  private readonly types = new Map<Expression | Value, SqlType | undefined>();
  /** Whether a value is a row of no named type, or an array of such. */
  private readonly records = new Map<Value, boolean>();
  private readonly groupings = new Map<Select, Grouping>();
  private readonly distincts = new Map<Select, Grouping>();
  private readonly widths = new Map<Query, number>();
  private readonly findings: Findings;
  private readonly dialect: Dialect;
  private readonly isPostgres: boolean;
  /** That of the last name, for an expression that has none. */
  private line = 1;

  constructor(dialect: Dialect, findings: Findings) {
    this.rules = typeRulesOf(dialect.name);
    this.dialect = dialect;
    this.isPostgres = dialect.name === "postgres";
    this.findings = findings;
  }

  readonly valueOf = (expression: Expression): Value | undefined => this.values.get(expression);
  readonly typeOf = (expression: Expression): SqlType | undefined => this.types.get(expression);

  private refuse(kind: SqlFindingKind, name: Name | undefined, message: string): undefined {
    this.findings.add({ kind, name: name?.line === undefined ? at(this.line, name?.text) : { ...name }, message });
  }

  private typeOfValue(value: Value): SqlType | undefined {
    if (this.types.has(value)) return this.types.get(value);
    const { column } = value;
    const types = copiedBy(value).map((source) => this.typeOfValue(source));
    const type = column
      ? this.rules.named(column.table.types.get(column.name))
      : types.length > 1
        ? this.rules.common(types, "", () => undefined)
        : types[0];
    this.types.set(value, type);
    return type;
  }

  private isRecord(value: Value | undefined): boolean {
    if (!value) return false;
    const isRecord = this.records.get(value) ?? copiedBy(value).some((source) => this.isRecord(source));
    this.records.set(value, isRecord);
    return isRecord;
  }

  private givesRecords({ name, args: [first] }: Call): boolean {
    return name === "ROW" || (/^ARRAY(?:_AGG)?$/.test(name) && this.isRecord(first && this.values.get(first.value)));
  }

  /** Its parts have been evaluated already. */
  evaluated(expression: Expression, value: Value): void {
    let type: SqlType | undefined;
    if (expression.kind === "constant") type = this.rules.constant(expression.text, expression.string);
    else if (expression.kind === "call") type = this.typeOfCall(expression);
    else if (expression.kind === "subquery" && expression.exists) type = this.rules.constant("TRUE", undefined);
    else type = this.rules.settled(this.typeOfValue(value));
    if (expression.kind === "column") {
      const [name, more] = expression.parts as [Name, Name?];
      this.line = expression.line;
      if (this.isPostgres && !more) this.requireQuotes(name, POSTGRES_RESERVED);
    }
    if (this.isPostgres && expression.kind === "call") this.records.set(value, this.givesRecords(expression));
    this.types.set(value, type);
    this.values.set(expression, value);
    this.types.set(expression, type);
  }

  private requireQuotes(name: Name | undefined, reserved: ReadonlySet<string>): void {
    if (name && !name.quoted && reserved.has(name.text.toUpperCase()))
      this.refuse("SYNTAX", name, `${name.text} is a reserved word, and needs double quotes.`);
  }

  /** A subquery that stands for a value or a list. */
  nested(query: Query, slots: Slot[]): void {
    if (this.isPostgres && slots.every((slot) => isColumn(slot) && !slot.isGuess)) this.widths.set(query, slots.length);
  }

  private requireWidth(expression: Expression, wanted: number): void {
    const isList = expression.kind === "call" && /^(?:ANY|ALL|SOME)$/.test(expression.name);
    const subquery = isList ? expression.args[0]?.value : expression;
    const width = subquery?.kind === "subquery" ? this.widths.get(subquery.query) : undefined;
    if (width !== undefined && width !== wanted)
      this.refuse("COLUMN_COUNT", undefined, `A subquery has ${width} columns where there is room for ${wanted}.`);
  }

  private requireWidths(call: Call): void {
    const [left] = call.args.map(({ value }) => value);
    const row = isOperator(call) && left?.kind === "call" && left.name === "ROW" ? left.args : undefined;
    if (/^(?:ANY|ALL|SOME)$/.test(call.name) || row?.some(({ value }) => value.kind === "star")) return;
    for (const { value } of call.args) this.requireWidth(value, row && !call.detail.startsWith("IS") ? row.length : 1);
  }

  private forbidRows(expressions: Expression[], place: string): void {
    const found = this.isPostgres ? expressions.flatMap(callsIn).find(({ name }) => GIVES_ROWS.test(name)) : undefined;
    if (found) this.refuse("SYNTAX", placeOf(found), `${found.name.toLowerCase()} gives rows, so it cannot stand in ${place}.`);
  }

  private typeOfCall(call: Call): SqlType | undefined {
    const refuse: Refuse = (kind, message) => {
      const place = placeOf(call) ?? at(this.line);
      return this.refuse(kind, kind === "UNKNOWN_TYPE" ? { ...place, text: castTarget(call).toLowerCase() } : place, message);
    };
    const role = this.rules.roleOf(call);
    const name = call.name.toLowerCase();
    if (role === "window" && !call.over) refuse("GROUPING", `${name} needs OVER.`);
    if (role === "plain" && call.over) refuse("GROUPING", `${name} is no aggregate, and takes no OVER.`);
    if (role === "aggregate" && !call.over && this.isPostgres)
      for (const { value } of call.args) this.forbidSummaries(value, name);
    if (/^(?:CASE|COALESCE)$/.test(call.name) || this.isAggregate(call)) this.forbidRows([call], name);
    if (this.widths.size > 0) this.requireWidths(call);
    const types = call.args.map(({ value }) => this.typeOf(value));
    return this.rules.call(call, types, refuse);
  }

  private readonly isAggregate = (call: Call): boolean => !call.over && this.rules.roleOf(call) === "aggregate";

  private forbidSummaries(expression: Expression, place: string, mayAggregate = false): void {
    const found = callsIn(expression).find((call) => call.over || (!mayAggregate && this.isAggregate(call)));
    const what = found?.over ? "A window function" : "An aggregate";
    if (found) this.refuse("GROUPING", placeOf(found), `${what} cannot stand in ${place}, as ${found.name.toLowerCase()} does.`);
  }

  /** WHERE, HAVING or ON. */
  condition(keyword: string, { value }: Clause, scope: Scope): void {
    if (!/WHERE|HAVING|JOIN ON/.test(keyword)) return;
    this.forbidRows([value], keyword);
    const type = this.typeOf(value);
    if (type && !this.rules.isCondition(type))
      this.refuse("TYPE_MISMATCH", placeOf(value), `${keyword} needs a boolean, and is given ${this.rules.spell(type)}.`);
    // A subquery's WHERE may hold an aggregate of the query around it.
    if (!GROUPS_LOOSELY.includes(this.dialect.name)) this.forbidSummaries(value, keyword, keyword === "HAVING" || !!scope.parent);
  }

  /** A key of USING. */
  joined(name: Name, left: Value, right: Value): void {
    const [a, b] = [left, right].map((value) => this.rules.settled(this.typeOfValue(value)));
    if (a && b && !this.rules.compares(a, b))
      this.refuse(
        "TYPE_MISMATCH",
        name,
        `${name.text} is ${this.rules.spell(a)} on one side of the join, and ${this.rules.spell(b)} on the other.`,
      );
  }

  combined(first: Relation, branches: Branch[]): void {
    const isListed = (slots: Slot[]): slots is Column[] => slots.every((slot) => isColumn(slot) && !slot.isGuess);
    if (!isListed(first.slots) || branches.some(({ byName }) => byName)) return;
    let types = first.slots.map(({ value }) => this.typeOfValue(value));
    for (const { relation, operator, all, line } of branches) {
      const { slots } = relation;
      if (!isListed(slots)) return;
      if (slots.length !== types.length) {
        this.refuse("COLUMN_COUNT", at(line), `The two sides of ${operator} have ${types.length} and ${slots.length} columns.`);
        return;
      }
      types = slots.map(({ value }, index) => {
        const refuse: Refuse = (kind, message) => this.refuse(kind, at(line), `In column ${index + 1}, ${message}`);
        return this.rules.settled(this.rules.common([types[index], this.typeOfValue(value)], operator, refuse));
      });
      if (!all) this.requireEquality(types, operator, line);
    }
  }

  private requireEquality(types: (SqlType | undefined)[], what: string, line: number): void {
    if (this.isPostgres && types.some((type) => type?.name === "json"))
      this.refuse("TYPE_MISMATCH", at(line), `${what} cannot compare values of the type json.`);
  }

  selected(select: Select, slots: Slot[], scope: Scope): void {
    const { items, groups, filters, line } = select;
    if (select.distinct)
      this.requireEquality(
        slots.filter(isColumn).map(({ value }) => this.typeOfValue(value)),
        "DISTINCT, a key or an index",
        line,
      );
    if (this.isPostgres) {
      const sources = scope.sources.flatMap(({ alias, table }) => (alias ? [[alias]] : table ? [table.parts] : []));
      this.requireDistinct(sources, "FROM");
      this.requireConditions(select.from);
      for (const { alias } of scope.sources) this.requireQuotes(alias, NO_TABLE_NAMES);
      for (const { value } of items) this.requireWidth(value, 1);
      const all = slots.map((_, index) => ({ value: constant(String(index + 1)), text: "", start: 0 }));
      if (select.distinct && slots.every(isColumn)) this.distincts.set(select, new Grouping(select, all, slots, scope, this));
    }
    if (groups === "all" || GROUPS_LOOSELY.includes(this.dialect.name)) return;
    const having = filters.flatMap(({ keyword, clause }) => (keyword === "HAVING" ? [clause] : []));
    const aggregates = items.some(({ value }) => callsIn(value).some(this.isAggregate));
    if (groups.length === 0 && !aggregates && !(this.isPostgres && having.length > 0)) return;
    this.requirePositions(groups, slots, "GROUP BY");
    const isPlaced = slots.length === items.length && slots.every(isColumn);
    const keys = groups.map(({ value }) => (isPlaced && items[(positionOf(value) ?? 0) - 1]?.value) || value);
    for (const key of keys) this.forbidSummaries(key, "GROUP BY");
    this.requireEquality(keys.map(this.typeOf), "GROUP BY", line);
    if (!slots.every(isColumn)) return;
    const grouping = new Grouping(select, groups, slots, scope, this);
    this.groupings.set(select, grouping);
    this.requireGrouped(grouping, this.isPostgres ? [...items, ...having] : items);
  }

  private requireGrouped(grouping: Grouping, clauses: Clause[]): void {
    for (const { parts } of clauses.flatMap(({ value }) => grouping.ungrouped(value))) {
      const name = parts.at(-1);
      this.refuse("GROUPING", name, `${name?.text} must be in GROUP BY, or inside an aggregate.`);
    }
  }

  private requirePositions(keys: Clause[], slots: Slot[], keyword: string): void {
    if (!this.isPostgres || !slots.every(isColumn)) return;
    for (const position of keys.map(({ value }) => positionOf(value) ?? 1).filter((one) => one < 1 || one > slots.length))
      this.refuse("COLUMN_COUNT", undefined, `${keyword} ${position} is beyond the ${slots.length} selected columns.`);
  }

  private requireDistinct(all: Name[][], place: string): void {
    const seen = new Set<string>();
    for (const parts of all) {
      const key = parts.map((part) => folded(part, this.dialect)).join(".");
      if (seen.has(key)) this.refuse("DUPLICATE_NAME", parts.at(-1), `${place} has ${key} twice.`);
      seen.add(key);
    }
  }

  private requireConditions(from: From | undefined): void {
    for (const { type, on, using, line } of from?.kind === "joined" ? from.joins : [])
      if ((type === "CROSS") !== (on.length + using.length === 0))
        this.refuse("SYNTAX", at(line), type === "CROSS" ? "This join takes no condition." : "This JOIN needs ON or USING.");
  }

  /** A whole query, with its CTEs and its ORDER BY. */
  queried({ body, order, with: common }: Query, { slots }: Relation): void {
    if (!this.isPostgres) return;
    this.requireDistinct(common?.tables.map(({ name }) => [name]) ?? [], "WITH");
    for (const { name } of common?.tables ?? []) this.requireQuotes(name, NO_TABLE_NAMES);
    this.requirePositions(order, slots, "ORDER BY");
    if (body.kind === "select") this.requireSortable(body, order);
    const grouping = body.kind === "select" ? this.groupings.get(body) : undefined;
    // A key that names a column of the result was not evaluated.
    if (grouping)
      this.requireGrouped(
        grouping,
        order.filter(({ value }) => this.values.has(value)),
      );
  }

  /** DISTINCT limits what ORDER BY may name. A key that is more than a column is not judged. */
  private requireSortable(select: Select, order: Clause[]): void {
    const selected = this.distincts.get(select);
    for (const { value, text } of order)
      if (value.kind === "column" && this.values.has(value) && selected?.isKey(value) === false)
        this.refuse("GROUPING", placeOf(value), `With DISTINCT, ORDER BY can use ${text} only if it is selected.`);
    const aliases = new Set(select.items.flatMap(({ aliases }) => aliases.map(keyOf)));
    const [first, ...keys] = [order[0], ...select.distinctOn].map((clause) => {
      const name = clause?.value.kind === "column" ? keyOf(clause.value.parts.at(-1) as Name) : undefined;
      return name === undefined || aliases.has(name) ? undefined : name;
    });
    if (first && keys.length > 0 && keys.every((key) => key !== undefined && key !== first))
      this.refuse(
        "GROUPING",
        order[0] && placeOf(order[0].value),
        `ORDER BY must begin with the keys of DISTINCT ON, and not ${first}.`,
      );
  }

  delivered({ table, slots, operation, misfit, line, guessed, write }: Delivery): void {
    const isExact = !WRITES_LOOSELY.includes(this.dialect.name);
    const wanted = Array.isArray(write.mapping) && operation === "INSERT" && !write.partitioned ? write.mapping.length : 0;
    const given = write.slots.every((slot) => isColumn(slot) && !slot.isGuess) ? write.slots.length : 0;
    if (wanted > 0 && given > 0 && wanted !== given && isExact) {
      this.refuse("COLUMN_COUNT", at(line), `The INSERT lists ${wanted} columns, and is given ${given}.`);
      return;
    }
    if (!table?.isKnown || guessed || !/^(?:INSERT|OVERWRITE|UPDATE|MERGE)$/.test(operation)) return;
    if (misfit && isExact && (given > table.listed.length || FILLS_NO_COLUMN.includes(this.dialect.name)))
      this.refuse("COLUMN_COUNT", at(line), `The write to ${table.name} does not fit, as ${misfit}.`);
    for (const { name, value } of slots.filter(isColumn)) {
      const [from, to] = [this.typeOfValue(value), this.rules.named(name && table.types.get(table.spelled(name) ?? ""))];
      if (from && to && !this.rules.assigns(from, to))
        this.refuse(
          "TYPE_MISMATCH",
          at(line, name?.text),
          `${table.name}.${name?.text} is ${this.rules.spell(to)}, and is given ${this.rules.spell(from)}.`,
        );
    }
  }

  /** As a table made from them would have them. */
  columnsOf(columns: Column[]): TypedColumn[] {
    return columns.map(({ name, implied = "", value }, index) => {
      const type = this.rules.settled(this.typeOfValue(value));
      const madeUp = this.isPostgres ? (/^(?!null|cast|prefix)[a-z_]\w*$/.test(implied) ? implied : "?column?") : `_col_${index}`;
      const spelled = type ? this.rules.spell(type) : this.isPostgres && this.isRecord(value) ? "record" : undefined;
      return { name: name ? folded(name, this.dialect) : madeUp, type: spelled };
    });
  }
}
