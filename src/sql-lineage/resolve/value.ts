// Values form a graph from outputs back to real columns. It is shared, so its size is that of the SQL, not of its paths.
import type { Budget } from "../limits.js";
import type { Name, Role } from "../syntax/tree.js";
import type { SqlGapKind } from "../types.js";
import type { Rows } from "./rows.js";
import type { Table } from "./table.js";

/** What a value does to its inputs. CARRY hands them on without naming them, as `*` and UNION do. */
export type Step = "CARRY" | "IDENTITY" | "TRANSFORMATION" | "AGGREGATION";

export interface Input {
  value: Value;
  /** LOGIC inputs count in the digest and give no edge. */
  role: Role | "LOGIC";
  /** An aggregate such as `sum` takes it, and gives back none of its values. */
  summarised?: boolean;
}

/** A source that could not be worked out. */
export interface Doubt {
  kind: SqlGapKind;
  message: string;
  fromTables: string[];
  fromColumn?: string;
}

/** An expression's text, with the expressions of earlier layers put in place of their names where they fit. */
export interface Written {
  text: string;
  omitted: { name: string; value: Value }[];
}

export interface Fields {
  /** Left out when they are not all known. */
  names?: string[];
  /** In order, for a struct that the SQL builds. */
  values?: Value[];
  get(name: Name): Value | undefined;
}

export interface Value {
  step: Step;
  /** Its own part of the logic. With none, and one input, it has that input's logic. */
  label: string;
  inputs: Input[];
  /** The real column that it is. */
  column?: { table: Table; name: string };
  doubt?: Doubt;
  /** The rows of the subquery that gives it. */
  rows?: Rows;
  masks?: boolean;
  /** The rows that it counts, as `count(*)` does. */
  counted?: Rows;
  /** The rows that EXISTS asks about, whose conditions alone decide it. */
  tested?: Rows;
  /** A real column arrives here without having been named. */
  starred?: boolean;
  /** The real columns that it carries have been noted as read. */
  isNamed?: boolean;
  /** It stands for a recursive CTE's earlier rows, so its inputs lead back to it. */
  loops?: boolean;
  written?: Written;
  /** Of a struct, or of the elements of an array of structs. */
  fields?: Fields;
  picked?: Map<string, Value>;
  digest?: string;
}

export function inputsOf(values: Value[], role: Input["role"] = "VALUE"): Input[] {
  return values.map((value) => ({ value, role }));
}

export function constantValue(label: string): Value {
  return { step: "TRANSFORMATION", label, inputs: [] };
}

export function computed(label: string, values: Value[]): Value {
  return { step: "TRANSFORMATION", label, inputs: inputsOf(values) };
}

/** Any one of these, unchanged. */
export function either(values: Value[]): Value {
  const distinct = values.length > 1 ? [...new Set(values)] : values;
  if (distinct[0] && distinct.length === 1) return distinct[0];
  return { step: "CARRY", label: "", inputs: inputsOf(distinct), starred: distinct.some(({ starred }) => starred) };
}

/** `like` gives it a logic that does not depend on the wording of the doubt. */
export function doubtful(doubt: Doubt, like?: Value): Value {
  return {
    step: "TRANSFORMATION",
    label: like ? "" : `?${doubt.fromColumn?.toLowerCase() ?? ""}`,
    inputs: like ? inputsOf([like], "LOGIC") : [],
    doubt,
  };
}

/** Every value on the way from `start`, each once, following the inputs of those that `follows` accepts. */
export function reachable(start: Value, follows: (value: Value) => boolean): Set<Value> {
  const found = new Set([start]);
  for (const value of found) if (follows(value)) for (const input of value.inputs) found.add(input.value);
  return found;
}

/** The value as the SQL names it. `tag` tells apart two uses of one table. */
export function mention(value: Value, tag = ""): Value {
  if (!value.starred && !tag) return value;
  if (value.column) value.column.table.noteRead(value);
  else {
    const isNew = (next: Value): boolean => {
      if (!next.starred || next.isNamed) return false;
      next.isNamed = true;
      return true;
    };
    for (const next of reachable(value, isNew)) next.column?.table.noteRead(next);
  }
  return { step: "IDENTITY", label: tag, inputs: [{ value, role: "VALUE" }] };
}

function isTransparent(value: Value): boolean {
  return (value.step === "CARRY" || value.step === "IDENTITY") && value.inputs.length > 0 && !value.fields && !value.loops;
}

/** The value under any renames. */
export function underlying(value: Value, stopsAtText = false): Value {
  let found = value;
  while (isTransparent(found) && found.inputs.length === 1 && !(stopsAtText && found.written))
    found = (found.inputs[0] as Input).value;
  return found;
}

/** One field of a struct. Where the struct's parts are not known, the field comes from all of it. */
export function fieldOf(value: Value, name: Name): Value {
  const struct = underlying(value);
  const key = name.text.toLowerCase();
  let field = struct.picked?.get(key);
  if (!field) {
    field = isTransparent(struct)
      ? either(struct.inputs.map((input) => fieldOf(input.value, name)))
      : (struct.fields?.get(name) ?? computed(`.${key}`, [struct]));
    struct.picked ??= new Map();
    struct.picked.set(key, field);
  }
  const rows = rowsAbove(value, struct);
  return rows.length === 0
    ? field
    : { step: "IDENTITY", label: "", inputs: inputsOf([field]), rows: { parents: rows, conditions: [] } };
}

/** The rows of the subqueries between a value and what underlies it. */
function rowsAbove(value: Value, end: Value): Rows[] {
  const found: Rows[] = [];
  for (let next: Value | undefined = value; next; next = next === end ? undefined : next.inputs[0]?.value)
    if (next.rows) found.push(next.rows);
  return found;
}

export function fieldNamesOf(value: Value): string[] | undefined {
  let struct = underlying(value);
  while (isTransparent(struct)) struct = underlying((struct.inputs[0] as Input).value);
  return struct.fields?.names;
}

/** A struct whose fields take, by position, the names of the place that it goes to. */
export function withFieldsNamed(struct: Value, wanted: () => string[] | undefined): Value {
  const own = underlying(struct).fields?.names;
  const names = own && wanted();
  if (!own || names?.length !== own.length || names.every((text, index) => text === own[index])) return struct;
  const get = (name: Name): Value | undefined => {
    const text = own[names.findIndex((other) => other.toLowerCase() === name.text.toLowerCase())];
    return text === undefined ? undefined : fieldOf(struct, { text, quoted: true });
  };
  return { step: "IDENTITY", label: "", inputs: inputsOf([struct]), fields: { names, get } };
}

/** Makes a value that only chooses or collects its inputs, as an array does, do the same to each of their fields. */
export function carryingFields(value: Value, carries: (index: number) => boolean = () => true): Value {
  const isCarried = (input: Input, index: number): boolean => input.role === "VALUE" && carries(index);
  const carried = value.inputs.filter(isCarried);
  if (!carried.some((input) => mayHaveFields(input.value))) return value;
  const names = carried.map((input) => fieldNamesOf(input.value)).find((found) => found !== undefined);
  // Structs in one array line up by position, under the first one's names.
  const pick = (struct: Value, name: Name): Value => {
    const position = names?.findIndex((text) => text.toLowerCase() === name.text.toLowerCase()) ?? -1;
    return struct.fields?.values?.[position] ?? fieldOf(struct, name);
  };
  value.fields = {
    names,
    get: (name) => {
      const inputs = value.inputs.map((input, index) =>
        isCarried(input, index) ? { ...input, value: pick(input.value, name) } : input,
      );
      return carryingFields({ step: value.step, label: value.label, inputs }, carries);
    },
  };
  return value;
}

function mayHaveFields(value: Value): boolean {
  const struct = underlying(value);
  return struct.fields !== undefined || isTransparent(struct);
}

/** The value of a column that is declared and not yet filled. */
export function isEmpty({ inputs, label }: Value): boolean {
  return inputs.length === 0 && label === "";
}

/** Whether no column, known or not, lies behind these values. */
export function areConstant(values: Value[], budget: Budget): boolean {
  const seen = new Set(values);
  const stack = [...values];
  for (let value = stack.pop(); value; value = stack.pop()) {
    budget.spend(1);
    if (value.column || value.doubt) return false;
    for (const input of value.inputs) if (!seen.has(input.value) && seen.add(input.value)) stack.push(input.value);
  }
  return true;
}
