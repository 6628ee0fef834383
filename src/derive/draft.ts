import { LRUCache } from "lru-cache";
import type { SqlReading } from "../graph/read/reading.js";
import { createRowCache, type RowCache, rowId, SHARED_TABLES } from "../graph/store/records.js";
import type { Change, Range, Row, Store } from "../graph/store/store.js";
import type { TableName, Tables } from "../graph/store/tables.js";
import { flowOfGroup } from "../graph/walk/effective-lineage.js";
import { compareText } from "../model/names.js";
import type { NamingRules } from "../model/naming.js";
import { once } from "../model/once.js";
import { Contents, RecordsWithContents } from "./contents.js";
import { FacetMemory, type Keep } from "./facts/facet-memory.js";
import { FollowUp } from "./follow-up.js";
import { GroupEnds } from "./group-ends.js";
import { RecentSet } from "./recent-set.js";
import { RowChanges } from "./row-changes.js";

/** A call to an embedded store costs little, so there a smaller step saves memory and loses no time. */
export const MOST_ENTRIES_EMBEDDED = 400;

/** What a worker remembers between steps. It is thrown away when a step fails, or anybody else changes the graph. */
export interface Memory {
  rows: RowCache;
  contents: Contents;
  /** What the next run of each job will need. */
  results: LRUCache<string, object>;
  /** What only the steps that work on new lineage need. */
  passing: LRUCache<string, object>;
  /** What has been done, and would be harmless to do again. */
  done: RecentSet;
  facets: FacetMemory;
  ends: GroupEnds;
}

/** It holds what about 30,000 jobs need. Beyond that, the SQL of those that ran longest ago is read again. */
export function createMemory(naming: NamingRules, entriesInAStep = MOST_ENTRIES_EMBEDDED): Memory {
  return {
    rows: createRowCache(12_000),
    contents: new Contents(entriesInAStep),
    results: new LRUCache({ maxSize: 80_000, sizeCalculation: () => 1 }),
    passing: new LRUCache({ max: 4000 }),
    done: new RecentSet(100_000),
    facets: new FacetMemory(naming),
    ends: new GroupEnds(),
  };
}

/** One step's changes, which its own reads see at once. */
export class Draft extends RecordsWithContents {
  readonly naming: NamingRules;
  readonly sql: Pick<SqlReading, "tables">;
  readonly followUp = new FollowUp();
  readonly memory: Memory;
  /** Stores content under its hash. */
  readonly keep: Keep;
  readonly rowChanges = new RowChanges();
  readonly #underWay: RowChanges | undefined;
  readonly #copies = new Map<Change, Change>();

  /** `underWay` are the changes of the step before, of which the store may show all, some or none. */
  constructor(store: Store, memory: Memory, naming: NamingRules, sql: Draft["sql"], underWay?: RowChanges) {
    super(store, memory.rows, memory.contents);
    this.#underWay = underWay;
    this.memory = memory;
    this.naming = naming;
    this.sql = sql;
    this.keep = memory.contents.keep;
  }

  put<T extends TableName>(table: T, group: string, order: string, value: Tables[T] | undefined): void {
    this.add({ table, group, order, value } as Change);
  }

  add(change: Change): void {
    const { table, group, order, value } = change;
    this.rowChanges.add(change);
    this.memory.ends.noteChange(change);
    // Flows are many, and only questions read them.
    if (SHARED_TABLES.has(table) && table !== "flows") this.caches.rows.set(rowId(table, group, order), { value });
  }

  override get<T extends TableName>(table: T, group: string, order = ""): Promise<Tables[T] | undefined> {
    const own = this.rowChanges.at(table, group, order);
    if (own) return Promise.resolve(own.value as Tables[T] | undefined);
    const earlier = this.#underWay?.at(table, group, order);
    return earlier ? Promise.resolve(this.#copyOf(earlier).value as Tables[T] | undefined) : super.get(table, group, order);
  }

  override async scan<T extends TableName>(table: T, range: Range): Promise<Row<T>[]> {
    const { group, descending, limit } = range;
    const end = this.memory.ends.of(table, group);
    if (end === "") return [];
    const own = this.#unstored(table, range);
    const written = own.filter(({ value }) => value !== undefined) as unknown as Row<T>[];
    const newest = descending && limit === 1 && written.find(({ order }) => order === end);
    if (newest) return [newest];
    const asked = { ...range, limit: limit && limit + own.length - written.length };
    const stored = this.#isOfNewRecord(table, group) ? [] : await super.scan(table, asked);
    this.memory.ends.noteScan(table, range, stored, () => this.#unstored(table, { group }));
    if (own.length === 0) return stored;
    const changed = new Set(own.map(({ order }) => order));
    return [...stored.filter(({ order }) => !changed.has(order)), ...written]
      .sort((a, b) => (descending ? compareText(b.order, a.order) : compareText(a.order, b.order)))
      .slice(0, limit);
  }

  /** A record to change in place. Those who ask for it together get the same object. */
  async edit<T extends TableName>(table: T, group: string, create: () => Tables[T]): Promise<Tables[T]> {
    const stored = await this.get(table, group);
    const changed = this.rowChanges.at(table, group, "")?.value as Tables[T] | undefined;
    if (changed !== undefined) return changed;
    const record = stored ?? create();
    this.add({ table, group, order: "", value: record, isNew: stored === undefined } as Change);
    return record;
  }

  /** Whether this step has made the record, and the store does not have it. */
  hasMade(table: TableName, group: string): boolean {
    return this.rowChanges.at(table, group, "")?.isNew === true;
  }

  /** The result of a pure function, worked out once for each `key`. */
  remember<T>(key: string, work: () => Promise<T>, results = this.memory.results): Promise<T> {
    let result = results.get(key) as Promise<T> | undefined;
    if (!result) {
      result = work();
      results.set(key, result);
      result.catch(() => results.delete(key));
    }
    return result;
  }

  /** False where this has been asked before. It spares each run from writing again the rows that never change. */
  isFirst(id: string): boolean {
    const { done } = this.memory;
    if (done.has(id)) return false;
    done.add(id);
    return true;
  }

  changedGroups(table: TableName): string[] {
    return this.rowChanges.groupsOf(table);
  }

  /** Its own, and the content that they may point to. */
  changes(): Change[] {
    return this.memory.contents.unsaved().concat(this.rowChanges.all());
  }

  /** The store has no rows yet for a dataset or a job that it does not have. */
  #isOfNewRecord(table: TableName, group: string): boolean {
    if (table === "touches") return this.hasMade("datasets", group);
    if (table === "declarations") return this.hasMade("jobs", group);
    return (table === "statements" || table === "bareWrites") && this.hasMade("jobs", flowOfGroup(group)[0]);
  }

  #unstored(table: TableName, range: Range): Change[] {
    const own = this.rowChanges.within(table, range);
    for (const earlier of this.#underWay?.within(table, range) ?? [])
      if (!this.rowChanges.at(table, range.group, earlier.order)) own.push(this.#copyOf(earlier));
    return own;
  }

  /** Records are changed in place, and the commit that is under way still needs its own as they were. */
  #copyOf(change: Change): Change {
    return once(this.#copies, change, () => ({ ...change, value: change.value && JSON.parse(JSON.stringify(change.value)) }));
  }
}
