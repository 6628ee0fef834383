import { type Caches, createContentCache, Records, type RowCache, rowId } from "../graph/store/records.js";
import type { Change, Store } from "../graph/store/store.js";
import { CONTENT_TABLES, type ContentTable, type TableName, type Tables } from "../graph/store/tables.js";
import { type Key, keyOfJson } from "../model/hash.js";
import type { Lineage } from "../model/lineage.js";
import { packLineage } from "../model/packed-lineage.js";
import { RecentSet } from "./recent-set.js";

const KEYS_OF_A_TABLE = 30_000;
/** Enough that a step finds the facets and columns of its own entries, though they were stored as it began. */
const CACHED_FOR_AN_ENTRY = 100;

/** The content that one worker has made. It is named by its hash, so it can be stored at any time, by anybody, and twice. */
export class Contents {
  readonly cache: RowCache;
  readonly #stored = new Map(CONTENT_TABLES.map((table) => [table as TableName, new RecentSet(KEYS_OF_A_TABLE)]));
  readonly #unsaved = new Map<string, Change>();

  constructor(entriesInAStep: number) {
    this.cache = createContentCache(entriesInAStep * CACHED_FOR_AN_ENTRY);
  }

  readonly keep = <T extends ContentTable>(table: T, value: Tables[T]): Key => {
    const json = JSON.stringify(table === "lineages" ? packLineage(value as Lineage) : value);
    const key = keyOfJson(json);
    const id = rowId(table, key);
    if (!this.#stored.get(table)?.has(key) && !this.#unsaved.has(id)) {
      this.#unsaved.set(id, { table, group: key, order: "", value, json } as Change);
      // Only questions read these.
      if (table !== "lineages" && table !== "logics") this.cache.set(id, { value });
    }
    return key;
  };

  unsavedValue<T extends ContentTable>(table: T, key: Key): Tables[T] | undefined {
    return this.#unsaved.get(rowId(table, key))?.value as Tables[T] | undefined;
  }

  unsaved(): Change[] {
    return [...this.#unsaved.values()];
  }

  saved(changes: readonly Change[]): void {
    for (const { table, group } of changes) if (this.#unsaved.delete(rowId(table, group))) this.#stored.get(table)?.add(group);
  }
}

/** Records that also find the content that is not stored yet. */
export class RecordsWithContents extends Records {
  readonly #contents: Contents;

  constructor(store: Store, rows: Caches["rows"], contents: Contents) {
    super(store, { rows, content: contents.cache });
    this.#contents = contents;
  }

  override content<T extends ContentTable>(table: T, key: Key): Promise<Tables[T]> {
    const unsaved = this.#contents.unsavedValue(table, key);
    return unsaved ? Promise.resolve(unsaved) : super.content(table, key);
  }
}
