import { MAX_EXPRESSION } from "../limits.js";
import { mayBeKeyword } from "../syntax/keyword-arguments.js";
import type { Argument, Call, Clause, ColumnReference, Expression, Name } from "../syntax/tree.js";
import { clipped } from "../text.js";
import { columnOf } from "./candidates.js";
import { speaks } from "./context.js";
import {
  aggregates,
  buildsStruct,
  carriedArguments,
  countsRows,
  isOperator,
  masks,
  roleOf,
  summarises,
  takesRow,
  zips,
} from "./functions.js";
import { resolveQuery } from "./queries.js";
import { isColumn, keyOf, plainName, type Slot, structOf, valueOfSlot } from "./relation.js";
import type { Scope } from "./scope.js";
import { lastKey, specialCall } from "./special-calls.js";
import { expandColumnsCall, expandStar, isColumnsCall } from "./stars.js";
import {
  areConstant,
  carryingFields,
  computed,
  constantValue,
  doubtful,
  either,
  fieldOf,
  type Input,
  inputsOf,
  mention,
  underlying,
  type Value,
  type Written,
} from "./value.js";

/** The evaluation of one clause. */
export class Evaluation {
  /** It holds an aggregate that is no window function. */
  hasAggregate = false;
  hasWindow = false;
  /** What `COLUMNS(*)` stands for, when the clause is repeated for each column. */
  eachColumn: Value | undefined;
  private readonly references: { at: ColumnReference; value: Value }[] = [];
  private readonly subqueries: Value[] = [];

  clause({ value: expression, text, start }: Clause, scope: Scope): Value {
    const value = this.value(expression, scope);
    if (expression.kind === "column" && underlying(value, true).label[0] !== ".") return value;
    return { step: "IDENTITY", label: "", inputs: inputsOf([value]), written: this.written(text, start) };
  }

  value(expression: Expression, scope: Scope, wantsRow = false): Value {
    scope.context.budget.spend(1);
    const value = this.valueOfKind(expression, scope, wantsRow);
    scope.context.inspector?.evaluated(expression, value);
    return value;
  }

  private valueOfKind(expression: Expression, scope: Scope, wantsRow: boolean): Value {
    switch (expression.kind) {
      case "column": {
        const value = scope.resolve(expression.parts, expression.line, wantsRow);
        this.references.push({ at: expression, value });
        return value;
      }
      case "constant":
        return constantValue(expression.text);
      case "parameter":
        return parameter(expression, scope);
      case "call":
        return this.call(expression, scope);
      case "field":
        return fieldOf(this.value(expression.of, scope, true), expression.name);
      case "lambda":
        return this.lambda(expression, [], scope);
      case "star":
        return structOf(expandStar(expression, scope), scope.context.budget);
      case "subquery":
        return this.subquery(expression, scope);
      case "unknown":
        return doubtful({ kind: "SQL_NOT_PARSED", message: `Line ${expression.line}: ${expression.why}.`, fromTables: [] });
    }
  }

  private subquery({ query, exists }: Expression & { kind: "subquery" }, scope: Scope): Value {
    const { slots, rows } = resolveQuery(query, scope.context, scope.commonTables, scope);
    if (exists) return { ...constantValue("EXISTS"), rows, counted: rows, tested: rows };
    scope.context.inspector?.nested(query, slots);
    let body = query.body;
    while (body.kind === "query") body = body.body;
    const [only] = slots;
    const isStruct = (body.kind === "select" && body.as === "STRUCT") || !only || slots.length > 1;
    const value = isStruct ? structOf(slots, scope.context.budget) : valueOfSlot(only);
    this.subqueries.push(value);
    return { step: "IDENTITY", label: "", inputs: inputsOf([value]), rows };
  }

  /** A lambda's parameters stand for the elements of the call's other arguments. */
  private lambda({ parameters, body }: Expression & { kind: "lambda" }, over: Value[], scope: Scope): Value {
    const inner = scope.inner();
    parameters.forEach((name, index) => {
      const own = over.length === parameters.length ? over.slice(index, index + 1) : over;
      inner.bound.set(keyOf(name), carryingFields(computed(`PARAMETER ${index}`, own)));
    });
    const before = this.references.length;
    const value = this.value(body, inner);
    const free = this.references.splice(before).filter(({ at }) => !inner.bound.has(keyOf(at.parts[0] as Name)));
    for (const reference of free) this.references.push(reference);
    return value;
  }

  private call(call: Call, scope: Scope): Value {
    const { name } = call;
    if (isOperator(call)) {
      const operands = call.args.map(({ value }) => this.value(value, scope));
      if (call.detail === "=," || call.detail === "IN,") scope.context.equated.push(operands);
      const value = computed(`${name} ${call.detail}`, operands);
      return call.detail === "IS NULL," || call.detail === "IS NOT NULL," ? { ...value, masks: true } : value;
    }
    if (buildsStruct(call)) return this.struct(call, scope);
    if (isColumnsCall(call, scope)) return this.eachColumn ?? either(expandColumnsCall(call, scope).map(valueOfSlot));
    const first = call.args[0]?.value;
    if (name === "VALUES" && scope.proposed && first?.kind === "column") {
      const column = first.parts.at(-1) as Name;
      scope.context.settled.add(column);
      scope.context.findings.excused.add(column);
      return columnOf(scope.context, [{ names: [], relation: scope.proposed }], { name: column, line: first.line });
    }
    const special = specialCall(call, this, scope);
    if (special) return special;
    const isAggregate = aggregates(call);
    this.hasAggregate ||= isAggregate && !call.over;
    this.hasWindow ||= call.over !== undefined;
    const { keys, detail } = namedWindow(call, scope);
    const { aliasRank: rank, isAggregating } = scope;
    scope.isAggregating ||= isAggregate && !call.over;
    // In `HAVING sum(x) > 0`, x is the column even if the sum is also called x.
    if (isAggregate && rank === "first") scope.aliasRank = "likely";
    if (!isAggregate) excuseKeywords(call, scope);
    const inputs = this.inputs(keys.length > 0 ? { ...call, args: call.args.concat(keys) } : call, scope);
    scope.aliasRank = rank;
    scope.isAggregating = isAggregating;
    const label = `${name} ${call.over ? "OVER " : ""}${call.detail}${detail}${call.args.map((arg) => arg.name?.toLowerCase() ?? "").join("")}`;
    const value: Value = { step: isAggregate ? "AGGREGATION" : "TRANSFORMATION", label, inputs, masks: masks(call) };
    if (isAggregate) for (const [index, input] of inputs.entries()) input.summarised = summarises(call, index);
    const operands = countsRows(call) && inputs.filter(({ role }) => role === "VALUE").map((input) => input.value);
    if (operands && areConstant(operands, scope.context.budget)) value.counted = scope.ownRows;
    if (zips(call)) value.fields = zippedFields(call, inputs, scope);
    const carried = carriedArguments(call);
    return carried ? carryingFields(value, carried) : value;
  }

  private inputs(call: Call, scope: Scope): Input[] {
    const plain = call.args.map(({ value }, index) => {
      if (value.kind === "lambda") return undefined;
      // `count(*)` counts rows, and reads no column.
      const isRowCount =
        value.kind === "star" &&
        value.except.length === 0 &&
        !value.matching &&
        call.name.startsWith("COUNT") &&
        !call.detail.includes("DISTINCT");
      if (isRowCount && value.of?.kind === "column") scope.context.settled.add(value.of.parts.at(-1) as Name);
      return isRowCount ? constantValue("*") : this.value(value, scope, index === 0 && takesRow(call));
    });
    return call.args.map(({ value }, index) => ({
      value:
        plain[index] ??
        this.lambda(
          value as Expression & { kind: "lambda" },
          plain.filter((other) => other !== undefined),
          scope,
        ),
      role: roleOf(call, index),
    }));
  }

  private struct({ name, args }: Call, scope: Scope): Value {
    const slots = args.flatMap((arg, index): Slot[] => {
      if (arg.value.kind === "star") return expandStar(arg.value, scope);
      if (name !== "NAMED_STRUCT")
        return [{ name: arg.name ? plainName(arg.name) : nameOfExpression(arg.value), value: this.value(arg.value, scope) }];
      const key = args[index - 1]?.value;
      if (index % 2 === 0) return [];
      return [
        { name: key?.kind === "constant" && key.string ? plainName(key.string) : undefined, value: this.value(arg.value, scope) },
      ];
    });
    const { fields } = structOf(slots, scope.context.budget);
    const values = slots.map(valueOfSlot);
    const given = name === "NAMED_STRUCT" ? (fields?.names ?? []) : args.map((arg) => arg.name);
    return {
      ...computed(`STRUCT ${given.join(" ").toLowerCase()}`, values),
      fields: fields && { ...fields, values: fields.names && values },
    };
  }

  private written(text: string, start: number): Written {
    const omitted: Written["omitted"] = this.subqueries.map((value) => ({ name: "", value }));
    let composed = "";
    let copied = 0;
    for (const { at, value } of this.references.sort((a, b) => a.at.start - b.at.start)) {
      const { written, column, inputs } = underlying(value, true);
      const name = at.parts.at(-1)?.text ?? "";
      if (
        column?.name.toLowerCase() === name.toLowerCase() ||
        (!written && !column && (inputs.length === 0 || underlying(value, true).label[0] === "."))
      )
        continue;
      const from = at.start - start;
      const isEnclosed =
        /\( ?$/.test(text.slice(Math.max(0, from - 2), from)) && /^ ?\)/.test(text.slice(at.end - start, at.end - start + 2));
      const inlined = written ? (isEnclosed ? written.text : bracketed(written.text)) : column?.name;
      const fits =
        inlined !== undefined &&
        composed.length + inlined.length + text.length - copied <= MAX_EXPRESSION &&
        (written?.omitted.length ?? 0) < 20;
      if (!fits || from < copied || at.end - start > text.length) omitted.push({ name, value });
      else {
        composed += text.slice(copied, from) + inlined;
        copied = at.end - start;
        for (const part of written?.omitted ?? []) omitted.push(part);
      }
    }
    return { text: composed + text.slice(copied), omitted };
  }
}

/** Each field is named after its array, or else by its position. */
function zippedFields({ name, args }: Call, inputs: Input[], { context }: Scope): Value["fields"] {
  const base = name === "ARRAYS_ZIP" ? 0 : 1;
  const names = args.map(({ value }, index) => nameOfExpression(value) ?? plainName(String(base + index)));
  if (new Set(names.map(keyOf)).size < names.length || args.some(({ value }) => value.kind === "star")) return undefined;
  return structOf(
    inputs.map(({ value }, index) => ({ name: names[index], value })),
    context.budget,
  ).fields;
}

/** A function that we do not know may take a date part or a type as a bare word. */
function excuseKeywords({ path, args }: Call, { context }: Scope): void {
  if (!path || args.length < 2 || (speaks(context, "postgres", "duckdb") && !context.findings.isDialectGuessed)) return;
  for (const { value } of args) {
    const [word, other] = value.kind === "column" ? value.parts : [];
    if (word && !other && !word.quoted && mayBeKeyword(word.text)) context.findings.excused.add(word);
  }
}

export function evaluate(clause: Clause, scope: Scope): Value {
  return new Evaluation().clause(clause, scope);
}

/** A clause's text with earlier layers put in, even if it is one name. */
export function textOf(value: Value, clause: Clause): string {
  const { written, column } = underlying(value, true);
  return (
    written?.text ??
    (column && !clause.text.toLowerCase().includes(column.name.toLowerCase())
      ? column.name
      : clipped(clause.text, MAX_EXPRESSION))
  );
}

function bracketed(text: string): string {
  const isAtom = /^(?:[\w.]+|'[^']*')$/.test(text) || (/^\w*\(/.test(text) && closesAtEnd(text));
  return isAtom ? text : `(${text})`;
}

function closesAtEnd(text: string): boolean {
  let depth = 0;
  for (let at = 0; at < text.length && text.length <= MAX_EXPRESSION; at++) {
    if (text[at] === "(") depth++;
    else if (text[at] === ")" && --depth === 0) return at === text.length - 1;
  }
  return false;
}

export function nameOfExpression(expression: Expression): Name | undefined {
  if (expression.kind === "column") return expression.parts.at(-1);
  return expression.kind === "field" ? expression.name : undefined;
}

function namedWindow({ over }: Call, scope: Scope): { keys: Argument[]; detail: string } {
  let keys: Argument[] = [];
  let detail = "";
  let owner: Scope | undefined = scope;
  while (over?.named && owner && !owner.windows) owner = owner.parent;
  const seen = new Set<string>();
  for (let name = over?.named; name !== undefined && !seen.has(name); ) {
    seen.add(name);
    scope.context.budget.spend(4 + keys.length);
    const window = owner?.windows?.get(name);
    keys = window
      ? window.keys.concat(keys)
      : [{ value: { kind: "unknown", why: `there is no window named ${name}`, line: 1 }, role: "WINDOW" }];
    detail += window?.detail ?? "";
    name = window?.named;
  }
  return { keys, detail };
}

function parameter({ name, of, line }: Expression & { kind: "parameter" }, scope: Scope): Value {
  const { context } = scope;
  const source = of ? scope.source(of) : scope.sources[0];
  const slots = of && source ? source.relation.slots : scope.slots;
  if (of && source) context.settled.add(of.at(-1) as Name);
  // A file's columns have only their positions as names.
  if (source?.table?.isFile && /^\$\d+$/.test(name)) return columnOf(context, [source], { name: plainName(name), line });
  const position = speaks(context, "snowflake")
    ? /^\$(\d+)$/.exec(name)
    : speaks(context, "duckdb")
      ? /^#(\d+)$/.exec(name)
      : null;
  const upTo = position ? slots.slice(0, Number(position[1])) : [];
  const last = upTo.at(-1);
  if (last && upTo.every(isColumn)) return mention(valueOfSlot(last));
  if (last) return either(upTo.filter((slot) => !isColumn(slot)).map(valueOfSlot));
  if (name === "@@identity") return lastKey(name);
  return context.variables.get(name.replace(/^[:$]/, ""))?.value ?? constantValue(name);
}
