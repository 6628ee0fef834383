import DataLoader from "dataloader";
import type { Limits } from "../../model/access.js";
import type { Key } from "../../model/hash.js";
import type { Lineage } from "../../model/lineage.js";
import type { NamingRules } from "../../model/naming.js";
import type { Micros } from "../../model/time.js";
import type { SqlAnalysis, SqlOptions, SqlTables } from "../../sql-lineage/types.js";
import type { Log, LogEntry } from "../log.js";
import { type Caches, createContentCache, createRowCache, Records, type RowCache } from "../store/records.js";
import type { Range, Row, Store } from "../store/store.js";
import type { ContentTable, TableName, Tables } from "../store/tables.js";
import type { Allowance } from "./allowance.js";

const MOST_SHARED_ROWS = 25_000;

/** Reads SQL off the caller's thread. `id` stands for the text, when the caller already has a hash of it. */
export interface SqlReading {
  tables(sql: string, dialect: string | undefined, id?: string): Promise<SqlTables>;
  analyze(sql: string, options: SqlOptions): Promise<SqlAnalysis>;
}

export type LogReading = Pick<Log, "head" | "entries">;

/** For answers that are worked out once on the whole graph, and must then be cut down to what a limited reader sees. */
export interface Veil {
  limits: Limits;
  whole: Reading;
  /** By the key of any of its names. */
  hasDataset(key: Key): Promise<boolean>;
  /** What stands for a column of a hidden dataset. */
  columnFor(column: string): string;
  /** Gives a function that takes the names of hidden datasets and jobs out of free text. */
  nameHider(): Promise<(text: string) => string>;
}

export interface ReadingParts {
  store: Store;
  log: LogReading;
  sql: SqlReading;
  caches: Caches;
  naming: NamingRules;
  pendingEvents: number;
  rebuilding?: boolean;
  setAside?: number;
  purgedBefore?: Micros;
  /** Left out for work with no limits. */
  allowance?: Allowance;
  veil?: Veil;
  withLiterals?: Reading;
}

/** What one request reads through. Every question takes one. */
export class Reading extends Records {
  readonly naming: NamingRules;
  readonly sql: SqlReading;
  readonly log: LogReading;
  /** Work accepted before the request that its answers cannot see. */
  readonly pendingEvents: number;
  readonly rebuilding: boolean;
  /** Dead letters of log entries and of follow-up work. The graph lacks what they would have added. */
  readonly setAside: number;
  /** Retention has purged runs from before this. */
  readonly purgedBefore: Micros | undefined;
  /** Left out for a reader who sees the whole graph. */
  readonly veil: Veil | undefined;
  /** Only where this one holds no literals: the same sight with them. */
  readonly withLiterals: Reading | undefined;
  readonly #parts: ReadingParts;
  readonly #allowance: Allowance | undefined;
  readonly #entries: DataLoader<number, LogEntry | undefined>;

  constructor(parts: ReadingParts) {
    const { store, log, sql, caches, naming, pendingEvents, rebuilding = false, setAside = 0, purgedBefore, allowance } = parts;
    super(store, caches);
    this.#parts = parts;
    this.naming = naming;
    this.veil = parts.veil;
    this.withLiterals = parts.withLiterals;
    this.#allowance = allowance;
    this.sql = {
      analyze: (...args) => this.#inTurn(() => sql.analyze(...args)),
      tables: (...args) => this.#inTurn(() => sql.tables(...args)),
    };
    this.log = log;
    this.pendingEvents = pendingEvents;
    this.rebuilding = rebuilding;
    this.setAside = setAside;
    this.purgedBefore = purgedBefore;
    this.#entries = new DataLoader((numbers) => log.entries(numbers));
  }

  /** The same sight and limits, with no row that was read before. What it reads is let go with it. */
  apart(): Reading {
    return new Reading({ ...this.#parts, caches: { rows: createRowCache(), content: createContentCache() } });
  }

  entry(number: number): Promise<LogEntry | undefined> {
    return this.#step(() => this.#entries.load(number));
  }

  override get<T extends TableName>(table: T, group: string, order?: string): Promise<Tables[T] | undefined> {
    return this.#step(() => super.get(table, group, order));
  }

  override content<T extends ContentTable>(table: T, key: Key): Promise<Tables[T]> {
    return this.#step(() => super.content(table, key));
  }

  override outline(key: Key): Promise<Lineage> {
    return this.#step(() => super.outline(key));
  }

  override scan<T extends TableName>(table: T, range: Range): Promise<Row<T>[]> {
    return this.#step(() => super.scan(table, range));
  }

  /** For a piece of long work that reads nothing, so that it too makes way for others, and stops at the limit. */
  compute<T>(work: () => T): Promise<T> {
    return this.#step(async () => work());
  }

  /** Keeps a result for as long as the graph does not change. `weight` is roughly the rows that it holds. */
  async cached<T>(key: string, work: () => Promise<T>, weight: (result: T) => number): Promise<T> {
    const known = this.caches.rows.get(key);
    if (known) return known.value as T;
    const value = await work();
    this.caches.rows.set(key, { value }, { size: 1 + weight(value) });
    return value;
  }

  /**
   * A collection that all requests fill and use, until the graph changes or it has grown large. It may point to content,
   * and keeps none in memory for long that the cache has dropped: it is never marked as used, so it leaves the cache first.
   */
  shared<T extends { size: number }>(key: string, make: () => T): T {
    const { rows, content } = this.caches;
    const byRevision = (content.peek(key)?.value ?? new WeakMap()) as WeakMap<RowCache, T>;
    if (!content.has(key)) content.set(key, { value: byRevision });
    const known = byRevision.get(rows);
    if (known && known.size < MOST_SHARED_ROWS) return known;
    const fresh = make();
    byRevision.set(rows, fresh);
    return fresh;
  }

  /** Every question reads all the time, so this is where it makes way for others, and where it stops. */
  #step<T>(read: () => Promise<T>): Promise<T> {
    return this.#allowance ? this.#allowance.step(read) : read();
  }

  /** A caller has one text at a time with the SQL reader, so that others get their turn, and none waits there past its deadline. */
  #inTurn<T>(read: () => Promise<T>): Promise<T> {
    return this.#allowance ? this.#allowance.alone(read) : read();
  }
}

/** With nothing hidden, whoever asks. */
export function wholeOf(reading: Reading): Reading {
  return reading.veil?.whole ?? reading;
}
