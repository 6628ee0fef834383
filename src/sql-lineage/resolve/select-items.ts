import type { Call, Expression, Name, SelectItem } from "../syntax/tree.js";
import { candidatesAmong, doubtAlias, type Sureness } from "./candidates.js";
import { type Context, speaks } from "./context.js";
import { Evaluation, nameOfExpression } from "./evaluate.js";
import { addToIndex, type Column, isOpen, keyOf, openOver, plainName, type Slot, tablesOf, unknownOrigin } from "./relation.js";
import type { Scope } from "./scope.js";
import { aliasOfChosen, columnsCallIn, expandColumnsCall, expandStar, slotsOfStruct } from "./stars.js";
import { entriesOf } from "./table-functions.js";
import { computed, fieldNamesOf, underlying, type Value } from "./value.js";

export interface Items {
  slots: Slot[];
  /** Those that GROUP BY ALL stands for. */
  unaggregated: Slot[];
  /** Aliases that WHERE cannot mean. */
  computedLate: string[];
  hasStar: boolean;
}

/** Whether the database refuses an alias of the select list in WHERE. */
export function hidesAliases(context: Context): boolean {
  return speaks(context, "postgres", "tsql", "trino", "athena", "bigquery", "mysql") && !context.findings.isDialectGuessed;
}

export function resolveItems(items: SelectItem[], scope: Scope): Items {
  const result: Items = { slots: [], unaggregated: [], computedLate: [], hasStar: false };
  for (const item of items) {
    const evaluation = new Evaluation();
    const isStar = item.value.kind === "star";
    result.hasStar ||= isStar;
    for (const slot of slotsOfItem(item, result.slots.length, evaluation, scope)) {
      result.slots.push(slot);
      const isLate = evaluation.hasAggregate || evaluation.hasWindow;
      if (!isLate) result.unaggregated.push(slot);
      if (isStar || isOpen(slot) || !slot.name) continue;
      if (isLate) {
        result.computedLate.push(keyOf(slot.name));
        scope.lateAliases.add(slot);
      }
      addToIndex(scope.aliases, slot);
    }
  }
  return result;
}

function slotsOfItem(item: SelectItem, position: number, evaluation: Evaluation, scope: Scope): Slot[] {
  const { value: expression, aliases } = item;
  const { context } = scope;
  if (expression.kind === "star") return expandStar(expression, scope);
  const columns = columnsCallIn(expression, scope);
  if (columns) return repeated(item, columns, evaluation, scope);
  const strict = hidesAliases(context) && !speaks(context, "mysql") ? "hidden" : "last";
  const renamed = context.dialect.lateralAliases ? earlierRename(expression, scope) : undefined;
  scope.aliasRank = context.dialect.lateralAliases && !renamed ? "likely" : strict;
  const isGuess = renamed !== undefined && isUndecided(renamed, item, scope);
  const found = scope.freeAliases
    ? scope.freeAliases.hiding(item, () => evaluation.clause(item, scope))
    : evaluation.clause(item, scope);
  const value = isGuess ? doubtAlias(context, found) : found;
  const generator = expression.kind === "call" ? expression.name : "";
  if (generator === "STACK" && aliases.length > 1) {
    const stacked = underlying(value)
      .inputs.slice(1)
      .map((input) => input.value);
    const every = (index: number): Value[] => stacked.filter((_, at) => at % aliases.length === index);
    return aliases.map((name, index) => ({ name, value: { ...computed("STACK", every(index)), written: value.written } }));
  }
  const entries = aliases.length === 2 ? entriesOf(value) : undefined;
  if (entries)
    return entries.map((values, index) => ({
      name: aliases[index],
      value: { ...computed("ENTRY", values), written: value.written },
    }));
  if (aliases.length > 0) return aliases.map((name) => ({ name, value }));
  if (/^POSEXPLODE/.test(generator)) return ["pos", "col"].map((text) => ({ name: plainName(text), value }));
  const spreads =
    /^INLINE(?:_OUTER)?$/.test(generator) ||
    (generator === "UNNEST" && fieldNamesOf(value) !== undefined && (isStructBuilt(value) || isRecursive(expression)));
  return spreads ? slotsOfStruct(value, 1, scope) : [unaliased(expression, value, position, context)];
}

/** DuckDB's `unnest` spreads a struct into columns, but a list of structs into rows. */
function isStructBuilt(value: Value): boolean {
  const [argument] = underlying(value).inputs;
  return argument !== undefined && underlying(argument.value).label.startsWith("STRUCT ");
}

function isRecursive(unnest: Expression): boolean {
  return unnest.kind === "call" && unnest.args.some(({ name }) => /^(?:recursive|max_depth)$/i.test(name ?? ""));
}

/** `max(COLUMNS(*))` is one item for each column. */
function repeated(item: SelectItem, columns: Call, evaluation: Evaluation, scope: Scope): Slot[] {
  const slots = expandColumnsCall(columns, scope);
  const [alias] = item.aliases;
  if (item.value === columns && !alias) return slots;
  return slots.map((slot) => {
    if (isOpen(slot)) {
      const message = `The columns that ${item.text} is repeated for are not known.`;
      return openOver(unknownOrigin({ kind: "UNKNOWN_SCHEMA", message, fromTables: tablesOf([slot]) }));
    }
    const each = new Evaluation();
    each.eachColumn = slot.value;
    const value = each.clause(item, scope);
    evaluation.hasAggregate ||= each.hasAggregate;
    if (!alias && slot.name && item.value.kind === "call" && item.value.applied)
      return { name: appliedName(item.value, slot.name), value };
    return { name: alias && slot.name ? aliasOfChosen(alias, slot.name, columns) : slot.name, value };
  });
}

/** ClickHouse names a column after the functions applied to it, as in `sum(kg)`. */
function appliedName(expression: Expression | undefined, name: Name): Name {
  if (expression?.kind !== "call" || !expression.applied) return name;
  return { text: `${expression.applied}(${appliedName(expression.args[0]?.value, name).text})`, quoted: true };
}

/** The part of an expression that PostgreSQL names it after: what is cast or indexed, a CASE's ELSE, or a subquery's column. */
function namingPart(expression: Expression): Expression {
  if (expression.kind === "subquery") {
    let { body } = expression.query;
    while (body.kind === "query" || body.kind === "set") body = body.kind === "set" ? body.first : body.body;
    const [item] = body.kind === "select" && !expression.exists ? body.items : [];
    const alias = item?.aliases[0];
    return alias ? { kind: "field", of: expression, name: alias } : item ? namingPart(item.value) : expression;
  }
  if (expression.kind !== "call") return expression;
  const hasElse = expression.name === "CASE" && expression.args.at(-2)?.role === "VALUE";
  const inner = /^(?:CAST|ELEMENT|SUFFIX)$/.test(expression.name)
    ? expression.args[0]
    : hasElse
      ? expression.args.at(-1)
      : undefined;
  const part = inner && namingPart(inner.value);
  return part && (nameOfExpression(part) || (part.kind === "call" && part.path)) ? part : expression;
}

/** Some engines name a cast after its column, and a call after its function. */
function unaliased(item: Expression, value: Value, position: number, context: Context): Column {
  let expression = speaks(context, "postgres") ? namingPart(item) : item;
  const keepsName = speaks(context, "postgres", "redshift", "spark", "databricks");
  while (keepsName && expression.kind === "call" && expression.name === "CAST" && expression.args[0])
    expression = expression.args[0].value;
  // DuckDB names a field of an expression by all its text.
  if (expression.kind === "field" && speaks(context, "duckdb")) return { value, isGuess: true };
  const name = nameOfExpression(expression);
  if (name) return { name, value };
  if (expression.kind === "subquery") return { value, isGuess: true };
  if (speaks(context, "hive")) return { value, implied: `_c${position}` };
  if (expression.kind === "constant") return { value, implied: expression.text.toLowerCase() };
  if (expression.kind !== "call") return { value };
  const isGuess = /EXPLODE|^(?:STACK|JSON_TUPLE|UNNEST|TRIM)/.test(expression.name) || expression.detail.startsWith("AT TIME");
  return { value, isGuess, implied: expression.name.startsWith("EXPLODE") ? "col" : expression.name.toLowerCase() };
}

/** In `SELECT a AS b, b AS c`, the second b is far likelier a column than a second copy of a. */
function earlierRename(expression: Expression, scope: Scope): Column | undefined {
  const [alias] =
    expression.kind === "column" && expression.parts.length === 1
      ? (scope.aliases.get(keyOf(expression.parts[0] as Name)) ?? [])
      : [];
  return alias && underlying(alias.value, true).column ? alias : undefined;
}

/** Whether nothing shows that the item means a column. A schema does, and so does a swap: `a AS b, b AS a`. */
function isUndecided({ name, value }: Column, { aliases }: SelectItem, scope: Scope): boolean {
  const original = underlying(value, true).column?.name.toLowerCase();
  if (!name || [name, ...aliases].some((other) => keyOf(other) === original)) return false;
  const has = (sureness: Sureness): boolean =>
    candidatesAmong(scope.context, scope.visible, { name, line: 1 }, sureness).length > 0;
  return !has("certain") && has("possible");
}
