import type { Column } from "./records.js";

const MOST_SHARED = 20_000;
const LONGEST_SHARED = 200;

/** Makes equal texts give one value, which saves memory, and lets a walk find it in the processor's cache. */
export function sharing<Value>(make: (text: string) => Value): (text: string) => Value {
  const known = new Map<string, Value>();
  return (text) => {
    const first = known.get(text);
    if (first !== undefined) return first;
    if (known.size >= MOST_SHARED) known.clear();
    const value = make(text);
    if (text.length <= LONGEST_SHARED) known.set(text, value);
    return value;
  };
}

export const sharedName = sharing((name) => name);

const lastOfName = sharing((name): { column: Column } => ({ column: { name: sharedName(name) } }));

/** A column mostly keeps its name and type from table to table, and is then one object in all their lists. */
export function sharedColumn(column: Column): Column {
  const { name, type, description, fromCatalog } = column;
  if (description !== undefined || fromCatalog) return column;
  const last = lastOfName(name);
  if (last.column.type !== type) last.column = type === undefined ? { name: last.column.name } : { name: last.column.name, type };
  return last.column;
}

const NONE: never[] = [];

/** For a list that is to be kept. One that has grown has room for a dozen more, which a copy has not. */
export function trimmed<Item>(list: readonly Item[]): readonly Item[] {
  return list.length === 0 ? NONE : list.slice();
}
