// Finds the columns that a grouped SELECT uses outside its keys and its aggregates.
import { candidatesAmong } from "../resolve/candidates.js";
import { isOperator } from "../resolve/functions.js";
import { isColumn, keyOf, type Slot } from "../resolve/relation.js";
import type { Scope } from "../resolve/scope.js";
import type { Value } from "../resolve/value.js";
import type { Call, Clause, ColumnReference, Expression, Name, Select } from "../syntax/tree.js";
import { castTarget, operationsOf, type SqlType, type TypeRules } from "./type-rules.js";

/** What resolving the SQL found out about its expressions. */
export interface Meanings {
  rules: TypeRules;
  valueOf(expression: Expression): Value | undefined;
  typeOf(expression: Expression): SqlType | undefined;
}

const KEY_LISTS = /^(?:ROLLUP|CUBE|GROUPING SETS|ROW)$/;

/** The calls in an expression, but for those of its subqueries. */
export function callsIn(expression: Expression): Call[] {
  const calls = expression.kind === "call" ? [expression] : [];
  for (const { args } of calls) for (const { value } of args) if (value.kind === "call") calls.push(value);
  return calls;
}

/** The position that a key such as `2` stands for, counted from 1. */
export function positionOf(key: Expression): number | undefined {
  return key.kind === "constant" && /^\d+$/.test(key.text) ? Number(key.text) : undefined;
}

/** What a name comes to under all renames. A key of USING is its left side's. */
function originOf(value: Value): Value {
  let origin = value;
  while ((origin.step === "CARRY" || origin.step === "IDENTITY") && origin.inputs[0] && !origin.loops)
    origin = origin.inputs[0].value;
  return origin;
}

export class Grouping {
  private readonly keys = new Set<string>();
  private readonly keyOrigins = new Set<Value>();
  private readonly ids = new Map<Value | Expression, string>();
  private readonly signatures = new Map<string, string>();
  private readonly select: Select;
  private readonly scope: Scope;
  private readonly meanings: Meanings;

  constructor(select: Select, groups: Clause[], slots: Slot[], scope: Scope, meanings: Meanings) {
    this.select = select;
    this.scope = scope;
    this.meanings = meanings;
    const keys = groups.map(({ value }) => value);
    for (const key of keys) {
      if (key.kind === "call" && KEY_LISTS.test(key.name)) keys.push(...key.args.map(({ value }) => value));
      const slot = slots[(positionOf(key) ?? 0) - 1];
      const value = slot && isColumn(slot) ? slot.value : meanings.valueOf(key);
      if (value) this.keyOrigins.add(originOf(value));
      this.keys.add(this.signature(key));
    }
    // A key that is a position or an alias stands for its item's expression.
    for (const { value } of select.items) if (this.isKey(value)) this.keys.add(this.signature(value));
  }

  isKey(expression: Expression): boolean {
    const value = this.meanings.valueOf(expression);
    return (value !== undefined && this.keyOrigins.has(originOf(value))) || this.keys.has(this.signature(expression));
  }

  ungrouped(expression: Expression): ColumnReference[] {
    if (this.isKey(expression)) return [];
    if (expression.kind === "column") return this.needsKey(expression) ? [expression] : [];
    if (expression.kind !== "call") return [];
    const role = this.meanings.rules.roleOf(expression);
    if (role === undefined || (role === "aggregate" && !expression.over)) return [];
    return expression.args.slice(this.groupedOperands(expression)).flatMap(({ value }) => this.ungrouped(value));
  }

  /** With the key `a + b`, the first two operands of `a + b + c`. */
  private groupedOperands(call: Call): number {
    const operations = isOperator(call) ? operationsOf(call) : [];
    let [detail, count, grouped] = ["", 1, 0];
    for (const { operator, operands } of operations.slice(0, -1)) {
      detail += `${operator},`;
      count += operands.length;
      this.scope.context.budget.spend(count);
      if (this.keys.has(this.signature({ ...call, detail, args: call.args.slice(0, count) }))) grouped = count;
    }
    return grouped;
  }

  /** Whether it is surely a column of this SELECT's tables, which no primary key among the keys decides. */
  private needsKey(reference: ColumnReference): boolean {
    const { scope } = this;
    const { parts, line } = reference;
    const name = parts.at(-1) as Name;
    const isAlias = parts.length === 1 && this.select.items.some(({ aliases: [alias] }) => alias && keyOf(alias) === keyOf(name));
    if (isAlias && scope.context.dialect.lateralAliases) return false;
    const named = parts.length > 1 ? scope.source(parts.slice(0, -1)) : undefined;
    const sources = parts.length > 1 ? scope.sources.filter((source) => source === named) : scope.visible;
    const [found] = candidatesAmong(scope.context, sources, { name, line, isQualified: parts.length > 1 }, "certain");
    const table = found?.source.relation.rows.table;
    const mayBeDecided = table && !table.isKeyless && [...this.keyOrigins].some(({ column }) => column?.table === table);
    return found !== undefined && !mayBeDecided;
  }

  /** The same for expressions that mean the same. */
  private signature(expression: Expression): string {
    if (expression.kind === "constant") return JSON.stringify(expression.string ?? [expression.text]);
    const value = expression.kind === "column" ? this.meanings.valueOf(expression) : undefined;
    const subject = value ? originOf(value) : expression;
    let id = this.ids.get(subject);
    id ??= expression.kind === "call" ? this.callSignature(expression) : `#${this.ids.size}`;
    this.ids.set(subject, id);
    return id;
  }

  private callSignature(call: Call): string {
    const { rules, typeOf } = this.meanings;
    const [first] = call.args;
    const target = call.name === "CAST" ? (rules.named(castTarget(call))?.name ?? castTarget(call)) : undefined;
    // A cast that changes nothing is no part of the expression.
    if (first && target && (typeOf(first.value)?.name ?? target) === target) return this.signature(first.value);
    const text = `${call.name} ${target ?? call.detail} ${call.args.map(({ value }) => this.signature(value))}`;
    const id = this.signatures.get(text) ?? `$${this.signatures.size}`;
    this.signatures.set(text, id);
    return id;
  }
}
