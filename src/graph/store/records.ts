import DataLoader from "dataloader";
import { LRUCache } from "lru-cache";
import type { Key } from "../../model/hash.js";
import { type Lineage, type Outlined, outlineOf } from "../../model/lineage.js";
import { once } from "../../model/once.js";
import { compacted, edgeCount } from "../../model/packed-lineage.js";
import { sharedColumn } from "../../model/shared-values.js";
import type { Address, Range, Row, Store } from "./store.js";
import type { ContentTable, TableName, Tables } from "./tables.js";

/** Rows that outlive one unit of work, by `rowId`. A row that does not exist is held as a box with nothing in it. */
export type RowCache = LRUCache<string, { value: unknown }>;

/** Rows that many runs and questions share, and so are worth keeping. */
export const SHARED_TABLES = new Set<TableName>(["datasets", "jobs", "jobAliases", "feedingJobs", "flows"]);
const PAGE = 1000;
const EDGES_AS_HEAVY_AS_A_COLUMN = 2;

const newRows = (): Map<string, Promise<unknown>> => new Map();

export function rowId(table: TableName, group: string, order = ""): string {
  return `${table}|${group}|${order}`;
}

export function parseRowId(id: string): Address & { table: TableName } {
  const [table, group = "", order = ""] = id.split("|");
  return { table: table as TableName, group, order };
}

/** A record points to a row that is not there, as happens while a rebuild empties the tables. */
export class MissingRow extends Error {
  override name = "MissingRow";

  constructor(what: string) {
    super(`The graph is being rebuilt, or has lost ${what}. Ask again, or rebuild it.`);
  }
}

export function createRowCache(rows = 60_000): RowCache {
  return new LRUCache({ maxSize: rows, sizeCalculation: () => 1 });
}

/** Its size is counted in the columns of a list, of about 100 bytes each. */
export function createContentCache(items = 250_000): RowCache {
  return new LRUCache({ maxSize: items, sizeCalculation: ({ value }) => weightOf(value) });
}

function weightOf(value: unknown): number {
  if (Array.isArray(value)) return value.length + 2;
  const { sources = [], template = "" } = value as Partial<Lineage & Tables["sqlTexts"]>;
  const edges = sources.reduce((sum, source) => sum + edgeCount(source), 0);
  const columns = (value as Partial<Lineage>).columns?.length ?? 0;
  return 2 + sources.length + Math.ceil((edges + columns) / EDGES_AS_HEAVY_AS_A_COLUMN + template.length / 200);
}

export interface Caches {
  /** Good only while the graph stays at one revision. */
  rows: RowCache;
  /** Content never changes, so this is always good. */
  content: RowCache;
}

/** Reads for one unit of work. Reads made together become one call to the store, and each row is read once. */
export class Records {
  readonly store: Store;
  protected readonly caches: Caches;
  readonly #loaded = new Map<TableName, Map<string, Promise<unknown>>>();
  readonly #results = new Map<string, Promise<unknown>>();
  readonly #getters = new Map<TableName, DataLoader<Address, unknown>>();
  #outlines: DataLoader<Address, Outlined | undefined> | undefined;
  readonly #scanners = new Map<TableName, DataLoader<Range, unknown, string>>();

  constructor(store: Store, caches: Caches) {
    this.store = store;
    this.caches = caches;
  }

  get<T extends TableName>(table: T, group: string, order = ""): Promise<Tables[T] | undefined> {
    return this.#load(table, group, order, SHARED_TABLES.has(table) ? this.caches.rows : undefined);
  }

  /** Content that some record points to. */
  async content<T extends ContentTable>(table: T, key: Key): Promise<Tables[T]> {
    const value = await this.#load(table, key, "", this.caches.content);
    if (value === undefined) throw new MissingRow(`a row of ${table}`);
    return value;
  }

  /** A lineage without its column edges. Those are let go at once, so the outlines of a whole warehouse fit in the cache. */
  outline(key: Key): Promise<Lineage> {
    const id = `outline|${key}`;
    const { content } = this.caches;
    return this.once(id, async () => {
      const known = content.get(id);
      if (known) return known.value as Lineage;
      const { store } = this;
      this.#outlines ??= new DataLoader((all) => store.outlines?.(all) ?? store.get("lineages", all), { cache: false });
      const whole = content.get(rowId("lineages", key))?.value ?? (await this.#outlines.load({ group: key, order: "" }));
      if (whole === undefined) throw new MissingRow("a row of lineages");
      const value = outlineOf(whole as Outlined);
      content.set(id, { value });
      return value;
    });
  }

  scan<T extends TableName>(table: T, range: Range): Promise<Row<T>[]> {
    let loader = this.#scanners.get(table);
    if (!loader) {
      // Each of a job's outputs asks for the same declaration, which holds them all.
      const shared = { cache: table === "declarations", cacheKeyFn: (asked: Range): string => JSON.stringify(asked) };
      loader = new DataLoader((ranges: readonly Range[]) => this.store.scan(table, ranges), shared);
      this.#scanners.set(table, loader);
    }
    return loader.load(range) as Promise<Row<T>[]>;
  }

  /** Works something out once for this unit of work, however many ask for it together. */
  once<T>(id: string, work: () => Promise<T>): Promise<T> {
    const result = this.#results.get(id) ?? work();
    this.#results.set(id, result);
    return result as Promise<T>;
  }

  /** The last row of a group before `to`. */
  async newest<T extends TableName>(table: T, group: string, to?: string): Promise<Row<T> | undefined> {
    return (await this.scan(table, { group, to, descending: true, limit: 1 }))[0];
  }

  /** Every row of a range, read a page at a time. `limit` is the size of a page. */
  async *rows<T extends TableName>(table: T, range: Range): AsyncGenerator<Row<T>> {
    const limit = range.limit ?? PAGE;
    for (let rest: Range | undefined = range; rest; ) {
      const page: Row<T>[] = await this.scan(table, { ...rest, limit });
      yield* page;
      const last = page[limit - 1];
      rest = last && rangeAfter(rest, last.order);
    }
  }

  #load<T extends TableName>(table: T, group: string, order: string, cache?: RowCache): Promise<Tables[T] | undefined> {
    const loaded = once(this.#loaded, table, newRows);
    // A key that is at hand has been hashed already, where a new text would be put together and hashed at each asking.
    const place = order === "" ? group : `${group}|${order}`;
    let row = loaded.get(place);
    if (!row) {
      const cached = cache?.get(rowId(table, group, order));
      row = cached ? Promise.resolve(cached.value) : this.#fetch(table, { group, order }, cache);
      loaded.set(place, row);
    }
    return row as Promise<Tables[T] | undefined>;
  }

  #getter(table: TableName): DataLoader<Address, unknown> {
    const make = (): DataLoader<Address, unknown> =>
      new DataLoader((addresses) => this.store.get(table, addresses), { cache: false });
    return once(this.#getters, table, make);
  }

  #fetch(table: TableName, address: Address, cache?: RowCache): Promise<unknown> {
    const row = this.#getter(table).load(address);
    if (!cache) return row;
    return row.then((stored) => {
      const value = stored && forKeeping(table, stored);
      const id = rowId(table, address.group, address.order);
      if (!cache.has(id) && (value !== undefined || cache === this.caches.rows)) cache.set(id, { value });
      return value;
    });
  }
}

function forKeeping(table: TableName, value: unknown): unknown {
  if (table === "columnLists") return (value as Tables["columnLists"]).map(sharedColumn);
  return table === "lineages" ? compacted(value as Lineage) : value;
}

/** What is left of a range once the row at `order` has been read. */
export function rangeAfter(range: Range, order: string): Range {
  return range.descending ? { ...range, to: order } : { ...range, from: `${order}!` };
}
