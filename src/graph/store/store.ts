import type { Outlined } from "../../model/lineage.js";
import type { TableName, Tables } from "./tables.js";

/**
 * Raised with every release that changes what is stored, or the rules by which the graph is derived. The graph of an older
 * format is derived from its log again, and a store of a newer one is refused.
 */
export const STORAGE_FORMAT = 4;

/** Both parts are printable ASCII without spaces or `|`, and under 500 characters, so that every store sorts them alike. */
export interface Address {
  group: string;
  /** The row's place in its group. Empty in tables that hold one row for each group. */
  order: string;
}

export interface Row<T extends TableName> extends Address {
  value: Tables[T];
}

/** The rows of one group with `from <= order < to`. */
export interface Range {
  group: string;
  from?: string;
  to?: string;
  descending?: boolean;
  limit?: number;
  /** Of a block of the log, only the texts of the entries with these numbers are needed. The others may come back empty. */
  entries?: ReadonlySet<number>;
}

/** A value of undefined deletes the row. */
export type Change = { [T in TableName]: Address & Hints & { table: T; value: Tables[T] | undefined } }[TableName];

/** What a writer knows anyway, and can spare the store some work. */
export interface Hints {
  /** No row is stored at this address. Of a derived row it has to be true. Any other is replaced all the same. */
  isNew?: boolean;
  /** The value, as JSON. A lineage is packed first. */
  json?: string;
}

/** The commit happens only if this counter stands at `expected`, and then raises it by one. Counters start at 0. */
export interface Guard {
  counter: string;
  expected: number;
  /** It leaves the counter as it is, so any number of commits pass. */
  shared?: true;
}

/** Ordered tables of JSON records. Adapters hold queries, never rules. Every failure of the store is a StoreError. */
export interface Store {
  /** It takes the blocks of the log with plain `texts`, and keeps once what they repeat. */
  readonly packsTexts?: true;
  /** One value for each address, in the same order. */
  get<T extends TableName>(table: T, addresses: readonly Address[]): Promise<(Tables[T] | undefined)[]>;
  /** `get` for lineages whose column edges are not needed, where those are costly to read. */
  outlines?(addresses: readonly Address[]): Promise<(Outlined | undefined)[]>;
  /** One list for each range, in the same order. */
  scan<T extends TableName>(table: T, ranges: readonly Range[]): Promise<Row<T>[][]>;
  /** The next rows of a whole table, whatever their groups, in an order of the store's own. It is for upkeep and backups. */
  page<T extends TableName>(table: T, after: Address | undefined, limit: number): Promise<Row<T>[]>;
  count(table: TableName, ranges: readonly Range[]): Promise<number[]>;
  /**
   * All or nothing, and durable. No address occurs twice. False when the guard did not hold.
   * Writers that may put the same derived row have to share a guard.
   */
  commit(changes: readonly Change[], guard?: Guard): Promise<boolean>;
  counter(name: string): Promise<number>;
  /** The groups of the `searchTexts` rows in which each of `words` starts some word, or as a `partOfWord` lies in one. */
  findWords(words: readonly string[], limit: number): Promise<string[]>;
  /** Empties tables. It is not atomic, and may be repeated. */
  clear(tables: readonly TableName[]): Promise<void>;
  /** Leaves nothing of deleted rows in the store's files, where it has files. It takes as long as copying them. */
  scrub?(): Promise<void>;
  close(): Promise<void>;
}

export const PART_MARK = "*";

/** For `findWords`: it may be anywhere in a word. That is slower to find than a word's start. */
export function partOfWord(part: string): string {
  return PART_MARK + part;
}

/** The store failed or cannot be reached. The work is to be tried again; it says nothing about the data. */
export class StoreError extends Error {
  override name = "StoreError";
}

/** The store works, but cannot take this: a row or a commit is too large for it. Trying the same again will not help. */
export class StoreRefusal extends StoreError {
  override name = "StoreRefusal";
}

/** What JavaScript throws for a value that cannot be made into JSON, such as one that is too long or too deep. */
export function isBadValue(error: unknown): boolean {
  return error instanceof RangeError || error instanceof TypeError;
}

export function isOutage(error: unknown): boolean {
  return error instanceof StoreError && !(error instanceof StoreRefusal);
}

export function refuseNewerFormat(found: number, where: string): void {
  if (found > STORAGE_FORMAT) throw new Error(newerFormat(found, where));
}

export function newerFormat(found: number, where: string): string {
  return `${where} has storage format ${found}, but this Headwater reads up to format ${STORAGE_FORMAT}. Upgrade Headwater.`;
}
