import type { Name, TableFunction } from "../syntax/tree.js";
import { words } from "../text.js";
import type { Source } from "./candidates.js";
import { speaks } from "./context.js";
import { Evaluation } from "./evaluate.js";
import { type Column, isOpen, keyOf, plainName, type Slot } from "./relation.js";
import { described, type Rows, rowsFrom } from "./rows.js";
import type { Scope } from "./scope.js";
import { sourceOf, unknownRelation } from "./sources.js";
import { resultOfFunction } from "./special-calls.js";
import { slotsOfStruct } from "./stars.js";
import { areConstant, carryingFields, computed, fieldNamesOf, inputsOf, underlying, type Value } from "./value.js";

/** The columns of functions that make rows out of their arguments. */
const COLUMNS = new Map(
  Object.entries({
    FLATTEN: "seq key path index value this",
    SPLIT_TO_TABLE: "seq index value",
    STRTOK_SPLIT_TO_TABLE: "seq index value",
    "EXPLODE EXPLODE_OUTER": "col",
    "POSEXPLODE POSEXPLODE_OUTER": "pos col",
    "VARIANT_EXPLODE VARIANT_EXPLODE_OUTER": "pos key value",
    STRING_SPLIT: "value",
    OPENJSON: "key value type",
    "JSON_EACH JSONB_EACH JSON_EACH_TEXT JSONB_EACH_TEXT JSON_TREE EACH": "key value",
    "JSON_ARRAY_ELEMENTS JSONB_ARRAY_ELEMENTS JSON_ARRAY_ELEMENTS_TEXT JSONB_ARRAY_ELEMENTS_TEXT": "value",
    TABLE: "column_value",
    GENERATOR: "",
  }).flatMap(([names, columns]) => names.split(" ").map((name) => [name, columns.split(" ").filter(Boolean)] as const)),
);

/** These give one column, which takes the name of the alias or else of the function. */
const SCALARS =
  words(`UNNEST GENERATE_SERIES GENERATE_SUBSCRIPTS RANGE NUMBERS SEQUENCE REGEXP_SPLIT_TO_TABLE REGEXP_MATCHES STRING_TO_TABLE
  JSON_OBJECT_KEYS JSONB_OBJECT_KEYS JSONB_PATH_QUERY`);

/** These take their rows from their arguments, under names that the SQL or the data gives. */
const RECORDS =
  /^(?:INLINE(?:_OUTER)?|STACK|JSON_TUPLE|PARSE_URL_TUPLE|JSON_TABLE|XMLTABLE|NODES|JSONB?_(?:TO|POPULATE)_RECORD(?:SET)?)$/;

function elementOf(array: Value, label: string): Value {
  return carryingFields(computed(label, [array]));
}

/** The array's length decides how often each row comes. */
function rowsOver(values: Value[], label: string, text: string): Rows {
  return rowsFrom([], [{ subtype: "JOIN", value: described(label, text, values) }]);
}

/** An array's elements as BigQuery has them: the alias is the element, and a struct's fields are columns. */
export function elementSource(array: Value, name: Name | undefined, line: number, scope: Scope, text?: string): Source {
  const element = elementOf(array, "UNNEST");
  if (text) element.written = { text, omitted: [{ name: "", value: array }] };
  const fields = slotsOfStruct(element, line, scope);
  const isScalar =
    !fieldNamesOf(element) && (name !== undefined || /^(?:ARRAY|GENERATE_\w+|SPLIT) /.test(underlying(array).label));
  const slots = isScalar ? [{ name, value: element, isGuess: true }] : fields;
  const rows = rowsOver([array], "UNNEST", text ?? "UNNEST");
  return { names: name ? [keyOf(name)] : [], element, relation: { slots, spare: isScalar ? fields.filter(isOpen) : [], rows } };
}

function defaultColumns({ call, alias }: TableFunction, scope: Scope): Name[] | undefined {
  const { name, args } = call.value;
  if (name === "RANGE" && speaks(scope.context, "spark", "databricks")) return [plainName("id")];
  if (name === "GENERATE_SERIES" && speaks(scope.context, "tsql", "sqlite")) return [plainName("value")];
  if (/^JSON_(?:EACH|TREE)$/.test(name) && speaks(scope.context, "duckdb", "sqlite"))
    return [...words("key value type atom id parent fullkey path")].map(plainName);
  if (name === "NUMBERS") return [plainName("number")];
  if (name === "JSON_TUPLE") return args.slice(1).map((_, index) => plainName(`c${index}`));
  if (SCALARS.has(name)) return [alias.name ?? plainName(name.toLowerCase())];
  return COLUMNS.get(name)?.map(plainName);
}

/** A function of the text gives the rows that its body returns. One unnamed column takes the alias's name. */
function ownFunctionSource({ call, alias }: TableFunction, scope: Scope): Source {
  const { slots, value, rows = rowsFrom([]) } = resultOfFunction(call.value, new Evaluation(), scope);
  const name = alias.name ?? plainName(call.value.name.toLowerCase());
  const [only] = slots;
  const isScalar = only && slots.length === 1 && !isOpen(only) && speaks(scope.context, "postgres");
  const source = sourceOf(
    { slots: slots.map((slot) => (isOpen(slot) ? slot : { ...slot, isGuess: true })), spare: [], rows },
    { ...alias, name },
  );
  return isScalar ? { ...source, element: value } : source;
}

/** The keys and the values that Spark's `explode(map('a', a, 'b', b))` gives, in that order. */
export function entriesOf(exploded: Value): Value[][] | undefined {
  const { label, inputs } = underlying(exploded);
  const map = /^EXPLODE/.test(label) && inputs[0] ? underlying(inputs[0].value) : undefined;
  if (!map || !/^MAP(?:_FROM_ARRAYS)? /.test(map.label)) return undefined;
  return [0, 1].map((side) => map.inputs.filter((_, index) => index % 2 === side).map(({ value }) => value));
}

export function resolveTableFunction(from: TableFunction, scope: Scope): Source {
  const { call, alias, position, line } = from;
  const { name, path } = call.value;
  if (path && scope.context.routines.hasFunction(path, call.value.args.length)) return ownFunctionSource(from, scope);
  const whole = new Evaluation().clause(call, scope);
  const args = underlying(whole).inputs.map(({ value }) => value);
  const text = whole.written?.text ?? call.text;
  const made = (label: string, values: Value[]): Value => ({
    step: "IDENTITY",
    label: "",
    inputs: inputsOf([carryingFields(computed(`${name} ${label}`, values))]),
    written: whole.written,
  });
  const positionColumns = (named: Name | undefined): Column[] => (named ? [{ name: named, value: made("POSITION", args) }] : []);

  const [first] = args;
  if (
    name === "UNNEST" &&
    first &&
    args.length === 1 &&
    alias.columns.length === 0 &&
    speaks(scope.context, "bigquery", "generic", "redshift")
  ) {
    const source = elementSource(first, alias.name, line, scope, text);
    return { ...source, relation: { ...source.relation, slots: [...source.relation.slots, ...positionColumns(position)] } };
  }
  const defaults = defaultColumns(from, scope);
  const readsColumns = call.value.args.some(({ value }) => value.kind === "column" || value.kind === "field");
  if (!defaults && !RECORDS.test(name) && !(readsColumns && speaks(scope.context, "hive", "spark", "databricks"))) {
    const message = `Line ${line}: what the table function ${name.toLowerCase()} reads and returns is not known.`;
    const relation = unknownRelation({ kind: "UNKNOWN_SCHEMA", message, fromTables: [] }, [rowsOver(args, name, text)]);
    return sourceOf(relation, { ...alias, name: alias.name ?? plainName(name) });
  }

  const given = position && alias.columns.length > args.length ? alias.columns.slice(0, -1) : alias.columns;
  const names = [...given, ...(defaults?.slice(given.length) ?? [])];
  // `map(keys, values)` unnests as its two arrays do.
  const map = first && args.length === 1 ? underlying(first) : undefined;
  const arrays = map?.label.startsWith("MAP ") ? map.inputs.map(({ value }) => value) : args;
  const sourcesOf = (index: number): Value[] => {
    const entries = names.length === 2 ? entriesOf(whole)?.[index] : undefined;
    if (entries) return entries;
    if (name === "STACK") return args.filter((_, at) => at > 0 && (at - 1) % names.length === index);
    return name === "UNNEST" && names.length === arrays.length ? arrays.slice(index, index + 1) : args;
  };
  const isPlain = name === "UNNEST" && speaks(scope.context, "postgres", "duckdb") && areConstant(args, scope.context.budget);
  const isGuess = given.length === 0 && !isPlain && !/^(?:FLATTEN|GENERATE_SERIES|(?:STRTOK_)?SPLIT_TO_TABLE)$/.test(name);
  const slots: Slot[] = names.map((column, index) => ({ name: column, value: made(String(index), sourcesOf(index)), isGuess }));
  const element = made("0", args);
  // Before it took the alias, DuckDB's column kept the function's name.
  if (SCALARS.has(name) && given.length === 0 && speaks(scope.context, "duckdb")) scope.bound.set(name.toLowerCase(), element);
  const fieldNames = fieldNamesOf(element);
  // Each field of a struct is one column of INLINE, and of Trino's UNNEST.
  const spreads = fieldNames?.length === names.length && names.length > 1 && /^(?:INLINE|UNNEST)/.test(name);
  const fields = spreads || (!defaults && names.length === 0) ? slotsOfStruct(element, line, scope) : undefined;
  const columns = fields?.map((slot, index) => (spreads ? { ...slot, name: names[index] } : slot)) ?? slots;
  const isMap = /^(?:POS)?EXPLODE/.test(name) && given.length === 0;
  const spare =
    isMap || name === "OPENJSON" || name === "TABLE" || name.startsWith("JSON_")
      ? slotsOfStruct(computed(name, args), line, scope).filter(isOpen)
      : [];
  return {
    names: [keyOf(alias.name ?? plainName(name))],
    element: names.length === 1 && given.length === 0 ? element : undefined,
    relation: {
      slots: [...columns, ...positionColumns(position && (given === alias.columns ? position : alias.columns.at(-1)))],
      spare,
      rows: rowsOver(args, name, text),
    },
  };
}
