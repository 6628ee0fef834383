import { attached } from "../../model/attached.js";
import type { Dialect } from "../dialects.js";
import type { Budget } from "../limits.js";
import type { Name } from "../syntax/tree.js";
import type { Rows } from "./rows.js";
import type { Table } from "./table.js";
import { computed, type Doubt, doubtful, either, mention, type Value } from "./value.js";

export interface Column {
  /** Left out for an unnamed expression. */
  name?: Name;
  /** The name that the engine would make up for it. */
  implied?: string;
  value: Value;
  /** The real tables under the `*` that brought it. */
  stars?: ReadonlySet<Table>;
  /** The engine may name it otherwise, or make more columns beside it. */
  isGuess?: boolean;
}

/** Something whose columns are not all known, but can be asked for by name. */
export interface Origin {
  table?: Table;
  /** The columns that a partial schema lists. */
  listed: readonly string[];
  /** Whether it certainly has this column. */
  has(key: string): boolean;
  /** Whether it certainly has no such column. */
  lacks?(key: string): boolean;
  column(name: Name): Value;
  /** What all its columns come from, when they are the fields of a struct. */
  whole?: Value;
  /** Why its columns cannot be listed. */
  doubt: Doubt;
}

export interface Feed {
  origin: Origin;
  /** In lower case. */
  except: ReadonlySet<string>;
  /** Its columns arrive under their own names. A later branch of a UNION arrives by position, under names that may differ. */
  byName: boolean;
}

/** A run of unknown columns. Each comes from all its feeds. */
export interface Open {
  feeds: Feed[];
}

export type Slot = Column | Open;

export interface Relation {
  slots: Slot[];
  /** Where to look for a name that no slot has: tables whose schemas may be out of date, and the fields of elements. */
  spare: Open[];
  rows: Rows;
}

export const NO_NAMES: ReadonlySet<string> = new Set();

export function isOpen(slot: Slot): slot is Open {
  return "feeds" in slot;
}

export function isColumn(slot: Slot): slot is Column {
  return !isOpen(slot);
}

export function plainName(text: string): Name {
  return { text, quoted: false };
}

export function keyOf(name: Name): string {
  return name.text.toLowerCase();
}

export function openOver(origin: Origin): Open {
  return { feeds: [{ origin, except: NO_NAMES, byName: true }] };
}

/** Columns that come from somewhere we cannot see. */
export function unknownOrigin(doubt: Doubt): Origin {
  return {
    listed: [],
    doubt,
    has: () => false,
    column: (name) => doubtful({ ...doubt, fromColumn: doubt.fromColumn ?? name.text }),
  };
}

export function without(open: Open, keys: Iterable<string>): Open {
  return { feeds: open.feeds.map((feed) => ({ ...feed, except: new Set([...feed.except, ...keys]) })) };
}

/** Whether it may have this column. */
export function admits(open: Open, key: string): boolean {
  return open.feeds.some(({ origin, except, byName }) => byName && !except.has(key) && !origin.lacks?.(key));
}

export function certainlyHas(open: Open, key: string): boolean {
  return open.feeds.some(({ origin, except, byName }) => byName && !except.has(key) && origin.has(key));
}

export function columnOfOpen({ feeds }: Open, name: Name): Value {
  const key = keyOf(name);
  const fromFeed = ({ origin, byName }: Feed): Value => (byName ? origin.column(name) : doubtful(origin.doubt));
  return either(feeds.filter(({ except, byName }) => !byName || !except.has(key)).map(fromFeed));
}

/** Stands for all of a slot's columns at once. */
export function valueOfSlot(slot: Slot): Value {
  if (isColumn(slot)) return slot.value;
  return either(
    slot.feeds.flatMap(({ origin, except }) => [
      origin.whole ?? doubtful(origin.doubt),
      ...listedOf(origin, except).map((name) => origin.column(name)),
    ]),
  );
}

function listedOf(origin: Origin, except: ReadonlySet<string>): Name[] {
  return origin.listed.map((text): Name => ({ text, quoted: true })).filter((name) => !except.has(keyOf(name)));
}

/** The columns that partial schemas list for it. */
export function listedColumns(open: Open): Column[] {
  const names = new Map<string, Name>();
  for (const { origin, except, byName } of open.feeds) {
    if (byName) for (const name of listedOf(origin, except)) if (!names.has(keyOf(name))) names.set(keyOf(name), name);
  }
  return [...names.values()].map((name) => ({ name, value: columnOfOpen(open, name) }));
}

export function tablesOf(opens: Open[]): string[] {
  const tables = new Set<string>();
  for (const { feeds } of opens) {
    for (const { origin } of feeds) {
      // No list means any table.
      if (origin.doubt.fromTables.length === 0) return [];
      for (const table of origin.doubt.fromTables) tables.add(table);
    }
  }
  return [...tables];
}

interface Index {
  columns: Map<string, Column[]>;
  opens: Open[];
}

const indexes = attached<Slot[], Index>();

export function indexOf(slots: Slot[]): Index {
  let index = indexes.get(slots);
  if (index) return index;
  index = { columns: new Map(), opens: [] };
  for (const slot of slots) {
    if (isOpen(slot)) index.opens.push(slot);
    else addToIndex(index.columns, slot);
  }
  indexes.set(slots, index);
  return index;
}

export function addToIndex(columns: Map<string, Column[]>, column: Column): void {
  const key = column.name ? keyOf(column.name) : column.implied;
  if (key === undefined) return;
  const namesakes = columns.get(key);
  if (namesakes) namesakes.push(column);
  else columns.set(key, [column]);
}

export function folded({ text, quoted }: Name, dialect: Dialect): string {
  if (quoted || dialect.folds === "ignore") return text;
  return dialect.folds === "upper" ? text.toUpperCase() : text.toLowerCase();
}

/** Of columns whose names differ only in case, those that match. A schema may be in any case, so its columns match if none is exact. */
export function closest(columns: Column[], name: Name, dialect: Dialect): Column[] {
  if (columns.length < 2 && dialect.folds === "ignore") return columns;
  const wanted = folded(name, dialect);
  const isExact = (column: Column): boolean => column.name !== undefined && folded(column.name, dialect) === wanted;
  if (columns.every(isExact)) return columns;
  const exact = columns.filter(isExact);
  if (exact.length > 0 || dialect.folds === "ignore") return exact.length > 0 ? exact : columns;
  // Producers report PostgreSQL's names as they are.
  const isLoose = (own: Name | undefined): boolean =>
    !own || (dialect.name !== "postgres" && (own.line === undefined || name.line === undefined));
  return columns.filter((column) => isLoose(column.name));
}

/** The same columns with no values in them. */
export function emptied({ slots }: Relation): Relation {
  const hollow = ({ origin, ...feed }: Feed): Feed => ({
    ...feed,
    origin: { listed: origin.listed, doubt: origin.doubt, has: (key) => origin.has(key), column: () => either([]) },
  });
  return {
    slots: slots.map((slot) => (isOpen(slot) ? { feeds: slot.feeds.map(hollow) } : { name: slot.name, value: either([]) })),
    spare: [],
    rows: { parents: [], conditions: [] },
  };
}

export function namesOf(slots: Slot[]): Name[] {
  return slots.filter(isColumn).flatMap(({ name }) => name ?? []);
}

/** DuckDB numbers repeated names in a subquery, a CTE or a new table: `id`, `id_1`. */
export function numbered(relation: Relation, dialect: Dialect): Relation {
  if (dialect.name !== "duckdb") return relation;
  const counts = new Map<string, number>();
  const slots = relation.slots.map((slot) => {
    if (isOpen(slot) || !slot.name) return slot;
    const count = counts.get(keyOf(slot.name)) ?? 0;
    counts.set(keyOf(slot.name), count + 1);
    return count === 0 ? slot : { ...slot, name: { ...slot.name, text: `${slot.name.text}_${count}` } };
  });
  return { ...relation, slots };
}

/** The column of this name among a row's slots. */
export function fieldAmong(slots: Slot[], name: Name): Value | undefined {
  const { columns, opens } = indexOf(slots);
  // ClickHouse counts a tuple's fields from 1.
  const numbered = opens.length === 0 && /^\d+$/.test(name.text) ? [slots[Number(name.text) - 1] as Column | undefined] : [];
  const [column] = columns.get(keyOf(name)) ?? numbered;
  const holders = opens.filter((open) => admits(open, keyOf(name)));
  const value = column?.value ?? (holders[0] && holders.length === 1 ? columnOfOpen(holders[0], name) : undefined);
  return value && mention(value);
}

/** A relation's row as one struct. */
export function structOf(slots: Slot[], budget: Budget): Value {
  budget.spend(slots.length);
  const names = slots.every(isColumn) ? slots.map(({ name }, index) => name?.text ?? `_field_${index + 1}`) : undefined;
  return { ...computed("ROW", [either(slots.map(valueOfSlot))]), fields: { names, get: (name) => fieldAmong(slots, name) } };
}
