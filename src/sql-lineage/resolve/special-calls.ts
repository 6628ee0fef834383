// Calls that are more than a function of their arguments: they read a table, run the text's own SQL, or use a variable.
import { READS_DICTIONARY } from "../syntax/calls.js";
import { allOf } from "../syntax/definitions.js";
import { tableNameIn } from "../syntax/names.js";
import type { Call, ColumnReference, Expression, Name } from "../syntax/tree.js";
import { unsettled } from "./candidates.js";
import { speaks } from "./context.js";
import { conversion } from "./conversions.js";
import type { Evaluation } from "./evaluate.js";
import { keyOf, plainName } from "./relation.js";
import type { Passed } from "./routines.js";
import type { Scope } from "./scope.js";
import { computed, doubtful, fieldOf, inputsOf, mention, type Value } from "./value.js";
import { assign, keyOfList, type Variable, variableOf } from "./variables.js";

/** Schemas and packages of built-in functions. */
const BUILT_IN =
  /^(?:safe|net|keys|aead|sys|pg_catalog|system|snowflake|td_sysfnlib|syslib|dbms_\w+|utl_\w+|geography|geometry)$/;

/** Built-in functions that read a query or a table which a string names. */
const RUNS_TEXT = /^(?:(?:QUERY|TABLE|CURSOR|SCHEMA|DATABASE)_TO_XML|GETXML(?:TYPE)?$)/;

function stringOf(expression: Expression | undefined): string | undefined {
  return expression?.kind === "constant" ? expression.string : undefined;
}

function identifier({ args }: Call, scope: Scope): Value {
  const text = stringOf(args[0]?.value);
  if (text) return scope.resolve(text.split(".").map(plainName), 1);
  return doubtful({ kind: "SQL_NOT_PARSED", message: "IDENTIFIER(...) names a column only when it runs.", fromTables: [] });
}

export function lastKey(spelled: string): Value {
  return doubtful({ kind: "UNKNOWN_SCHEMA", message: `Which table's key ${spelled} gives is not traced.`, fromTables: [] });
}

/** ClickHouse's `dictGet('d', 'label', key)` comes from `d.label` and from the key. */
function lookUp({ name, args }: Call, evaluation: Evaluation, scope: Scope): Value {
  const values = args.map(({ value }) => evaluation.value(value, scope));
  const [dictionary, wanted] = args.map(({ value }) => value);
  const spelled = stringOf(dictionary);
  const listed = wanted?.kind === "call" ? wanted.args.map(({ value }) => stringOf(value)) : [stringOf(wanted)];
  const attributes = /^DICT(?:HAS|ISIN|GET(?:HIERARCHY|CHILDREN|DESCENDANTS))/.test(name) ? [] : listed;
  if (!spelled || attributes.includes(undefined)) {
    const message = `What ${name.toLowerCase()} looks up is known only when it runs.`;
    return computed(name, [...values, doubtful({ kind: "SQL_NOT_PARSED", message, fromTables: [] })]);
  }
  const table = scope.context.catalog.table(tableNameIn(spelled, 1));
  table.isRead = true;
  const columns = attributes.map((text) => mention(table.column(plainName(text ?? ""))));
  return { ...computed(name, [...values, ...columns]), rows: table.rows };
}

/** In `k IN allowed`, the name is a table unless it is known to be an array. */
function rowsOfNamed(named: ColumnReference, evaluation: Evaluation, scope: Scope): Value {
  const { parts, line } = named;
  const [first] = parts as [Name];
  const isArray =
    scope.source([first]) && parts.length > 1
      ? true
      : (scope.freeAliases?.find(first, false) ?? scope.among(scope.visible, first, line, "certain"));
  return evaluation.value(isArray ? named : { kind: "subquery", query: allOf({ parts, line }), exists: false }, scope);
}

/** What a function of the text returns for this call. */
export function resultOfFunction({ path = [], args }: Call, evaluation: Evaluation, scope: Scope): Variable {
  const { context } = scope;
  const passed = args.map(
    ({ name, value }): Passed => ({ name, variable: variableOf(context, [{ value: evaluation.value(value, scope) }]) }),
  );
  return (
    context.routines.callFunction(path, passed) ??
    variableOf(context, [
      {
        value: computed(
          "ITSELF",
          passed.map(({ variable }) => variable.value),
        ),
      },
    ])
  );
}

/** A function whose SQL is elsewhere, and which is run for its effect or takes no arguments, must use tables of its own. */
function unseen(call: Call, path: Name[], evaluation: Evaluation, scope: Scope): Value | undefined {
  const { context } = scope;
  const isOwn = path.length > 1 && !BUILT_IN.test(keyOf(path[0] as Name)) && !call.over;
  if (!call.isForEffect && !(isOwn && call.args.length === 0)) return undefined;
  const values = call.args.map(({ value }) => evaluation.value(value, scope));
  const why = `it runs ${path.map(({ text }) => text).join(".")}, whose SQL is not here`;
  if (call.isForEffect) context.giveUp(why, undefined, false);
  else
    values.push(unsettled(context, { kind: "UNKNOWN_SCHEMA", message: `Line ${path[0]?.line ?? 1}: ${why}.`, fromTables: [] }));
  return computed(`${call.name} ${call.detail}`, values);
}

/** In `doc.nodes(...)` or `t.doc.extract(...)`, the column whose method is called. */
function receiverOf({ name, args }: Call, path: Name[], scope: Scope): ColumnReference | undefined {
  if (!speaks(scope.context, "tsql", "oracle", "duckdb", "teradata")) return undefined;
  const [first] = path as [Name];
  const line = first.line ?? 1;
  // A DuckDB macro that the text makes in no schema may be chained.
  const isChained =
    speaks(scope.context, "duckdb") && keyOf(first) !== "main" && scope.context.routines.hasBareFunction(path.at(-1) as Name);
  if (!isChained && scope.context.routines.hasFunction(path, args.length)) return undefined;
  const isColumn =
    isChained ||
    name === "NODES" ||
    (path.length > 2 && scope.source([first])) ||
    scope.among(scope.visible, first, line, "certain");
  return isColumn ? { kind: "column", parts: path.slice(0, -1), start: -1, end: -1, line } : undefined;
}

/** Undefined for an ordinary call. */
export function specialCall(call: Call, evaluation: Evaluation, scope: Scope): Value | undefined {
  const { context } = scope;
  const { name, path, args } = call;
  const [first, second] = args.map(({ value }) => value);
  if (name === ":=" && first?.kind === "parameter" && second) {
    const value = evaluation.value(second, scope);
    assign(context, [{ variable: first.name, adds: true }], { slots: [{ value }], spare: [], rows: scope.ownRows });
    return value;
  }
  if (name === "IN TABLE" && first?.kind === "column") return rowsOfNamed(first, evaluation, scope);
  if (!path) return undefined;
  if (name === "IDENTIFIER") return identifier(call, scope);
  if (RUNS_TEXT.test(name))
    return doubtful({ kind: "SQL_NOT_PARSED", message: `What ${name.toLowerCase()} reads is not traced.`, fromTables: [] });
  if (/^(?:SCOPE_IDENTITY|LAST_INSERT_(?:ROW)?ID)$/.test(name) && args.length === 0) return lastKey(name.toLowerCase());
  const field =
    name === "TUPLEELEMENT" && args.length === 2 && second?.kind === "constant" ? (second.string ?? second.text) : undefined;
  if (first && field) return fieldOf(evaluation.value(first, scope), plainName(field));
  const variable = name === "GETVARIABLE" ? context.variables.get(stringOf(first)?.toLowerCase() ?? "") : undefined;
  if (variable) return variable.value;
  if (READS_DICTIONARY.test(name) && speaks(context, "clickhouse")) return lookUp(call, evaluation, scope);
  const receiver = path.length > 1 ? receiverOf(call, path, scope) : undefined;
  if (receiver)
    return evaluation.value({ ...call, path: path.slice(-1), args: [{ value: receiver, role: "VALUE" }, ...args] }, scope);
  if (context.routines.hasFunction(path, args.length)) {
    const { value } = resultOfFunction(call, evaluation, scope);
    return { ...computed("", [value]), fields: value.fields };
  }
  const converted = speaks(context, "teradata") && conversion(call, path, evaluation, scope);
  if (converted) return converted;
  const key = keyOfList(context, path);
  if (key) return computed(name, [key, ...args.map(({ value }) => evaluation.value(value, scope))]);
  // Oracle's `list(i)` and `r.list(i)`.
  const list =
    speaks(context, "oracle", "generic") && args.length === 1 ? context.variables.get(keyOf(path[0] as Name)) : undefined;
  if (!list || list.slots.length === 0 || !first) return unseen(call, path, evaluation, scope);
  const element = path.slice(1).reduce(fieldOf, list.value);
  const inputs = [...inputsOf([element]), ...inputsOf([evaluation.value(first, scope)], "CONDITIONAL")];
  return { step: "TRANSFORMATION", label: "ELEMENT", inputs, fields: element.fields };
}
