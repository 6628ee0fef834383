import { join } from "node:path";
import { packLineage, unpackLineage } from "../../model/packed-lineage.js";
import { AFTER_ALL_ORDERS, canStartWord, messageOf, startsAndParts } from "../store/adapter-support.js";
import {
  type Address,
  type Change,
  type Guard,
  isBadValue,
  type Range,
  type Row,
  type Store,
  StoreError,
  StoreRefusal,
} from "../store/store.js";
import type { TableName, Tables } from "../store/tables.js";
import { RowReader, RowWriter } from "./compact-rows.js";
import { Database, isTooLarge } from "./database.js";
import { KeyNumbers } from "./key-numbers.js";
import { LogTemplates, type StoredBlock } from "./log-templates.js";
import { COMPACT_TABLES, NUMBERED_TABLES, SCHEMA, tableDefinition } from "./schema.js";
import { decodeValue, encodeJson, type Stored } from "./values.js";

const IN_RANGE = "grp = ? AND ord >= ? AND ord < ?";
/** No key has this number. */
const NO_GROUP = 0;
/** A packed lineage repeats little, and takes several times as long to decompress as to parse. */
const COMPRESS_LINEAGE_FROM_LENGTH = 16_384;

/** Opens `store.db` in the folder. Any number of threads may each open their own. */
export async function openSqliteStore(folder: string): Promise<Store> {
  const file = join(folder, "store.db");
  const options = { schema: SCHEMA, durable: true, patienceMs: 30_000, cacheMegabytes: 6, logMegabytes: 32 };
  return new SqliteStore(await Database.open(file, options), file);
}

class SqliteStore implements Store {
  readonly packsTexts = true;
  private readonly keys: KeyNumbers;
  private readonly reader: RowReader;
  private readonly writer: RowWriter;
  private readonly templates: LogTemplates;

  constructor(
    private readonly database: Database,
    private readonly file: string,
  ) {
    this.keys = new KeyNumbers(database);
    this.reader = new RowReader(this.keys);
    this.writer = new RowWriter(this.keys);
    this.templates = new LogTemplates(database);
  }

  get<T extends TableName>(table: T, addresses: readonly Address[]): Promise<(Tables[T] | undefined)[]> {
    return this.read(() =>
      addresses.map(({ group, order }) => {
        const stored = this.database.value<Stored>(statementsOf(table).get, this.storedGroup(table, group), order);
        return stored === undefined ? undefined : this.decode(table, order, stored);
      }),
    );
  }

  scan<T extends TableName>(table: T, ranges: readonly Range[]): Promise<Row<T>[][]> {
    const { ascending, descending } = statementsOf(table);
    return this.read(() =>
      ranges.map((range) =>
        this.database
          .rows<[string, Stored]>(range.descending ? descending : ascending, ...this.boundsOf(table, range))
          .map(([order, value]) => ({ group: range.group, order, value: this.decode(table, order, value, range) })),
      ),
    );
  }

  page<T extends TableName>(table: T, after: Address | undefined, limit: number): Promise<Row<T>[]> {
    const { page } = statementsOf(table);
    return this.read(() =>
      this.database
        .rows<[string | number, string, Stored]>(page, this.storedGroup(table, after?.group ?? ""), after?.order ?? "", limit)
        .map(([group, order, value]) => ({
          group: typeof group === "number" ? this.keys.keyOf(group) : group,
          order,
          value: this.decode(table, order, value),
        })),
    );
  }

  count(table: TableName, ranges: readonly Range[]): Promise<number[]> {
    const { count } = statementsOf(table);
    return this.read(() => ranges.map((range) => this.database.value<number>(count, ...this.boundsOf(table, range)) ?? 0));
  }

  commit(changes: readonly Change[], guard?: Guard): Promise<boolean> {
    const write = (): boolean => {
      if (guard && !this.advance(guard)) return false;
      for (const change of changes) this.apply(change);
      return true;
    };
    // What a shared guard lets through counts only once a later commit points to it.
    return this.reporting(() => this.database.write(write, !guard?.shared));
  }

  counter(name: string): Promise<number> {
    return this.read(() => this.counterValue(name));
  }

  async findWords(words: readonly string[], limit: number): Promise<string[]> {
    const { starts, parts } = startsAndParts(words);
    if (![...starts, ...parts].every(canStartWord)) return [];
    const match = starts.length > 0 ? [starts.map((word) => `"${word}"*`).join(" AND ")] : [];
    const conditions = [
      ...match.map(() => "id IN (SELECT rowid FROM _words WHERE _words MATCH ?)"),
      ...parts.map(() => "instr(value, ?)"),
    ];
    // With the plus, parts are sought by reading the table straight through, and not in the order of its index.
    const sql = `SELECT grp FROM searchTexts WHERE ${conditions.join(" AND ") || "true"} ORDER BY +grp LIMIT +?`;
    const rows = await this.read(() => this.database.rows<[string]>(sql, ...match, ...parts, limit));
    return rows.map(([group]) => group);
  }

  clear(tables: readonly TableName[]): Promise<void> {
    return this.reporting(async () => {
      for (const table of tables) await this.database.write(() => this.database.execute(emptying(table)));
    });
  }

  scrub(): Promise<void> {
    return this.reporting(async () => {
      // The index keeps deleted words until it is made anew.
      await this.database.write(() => this.database.execute("INSERT INTO _words (_words) VALUES ('rebuild')"));
      await this.database.scrub();
    });
  }

  async close(): Promise<void> {
    this.database.close();
  }

  private apply(change: Change): void {
    const { table, group, order } = change;
    const { get, put, remove } = statementsOf(table);
    const replaced = table === "logBlocks" ? this.database.value<Stored>(get, group, order) : undefined;
    if (change.value === undefined) this.database.run(remove, this.storedGroup(table, group), order);
    else this.database.run(put, NUMBERED_TABLES.has(table) ? this.keys.assign(group) : group, order, this.encode(change));
    if (replaced !== undefined) this.templates.release(decodeValue<StoredBlock>(replaced));
  }

  private encode({ table, order, value, json }: Change): Stored {
    if (COMPACT_TABLES.has(table)) return this.writer.write(value, order);
    if (table === "lineages" && value)
      return encodeJson(json ?? JSON.stringify(packLineage(value)), COMPRESS_LINEAGE_FROM_LENGTH);
    // The full-text index reads this table's values itself.
    if (table === "searchTexts") return JSON.stringify(value);
    return encodeJson(json ?? JSON.stringify(table === "logBlocks" && value ? this.templates.takeOut(value) : value));
  }

  private decode<T extends TableName>(table: T, order: string, stored: Stored, range?: Range): Tables[T] {
    if (COMPACT_TABLES.has(table) && typeof stored !== "string") return this.reader.read(stored, order) as Tables[T];
    if (table === "lineages") return unpackLineage(decodeValue(stored)) as Tables[T];
    return table === "logBlocks"
      ? (this.templates.fillIn(decodeValue(stored), range?.entries) as Tables[T])
      : decodeValue(stored);
  }

  private storedGroup(table: TableName, group: string): string | number {
    return NUMBERED_TABLES.has(table) ? (this.keys.find(group) ?? NO_GROUP) : group;
  }

  private boundsOf(table: TableName, { group, from = "", to = AFTER_ALL_ORDERS, limit = Infinity }: Range): (string | number)[] {
    return [this.storedGroup(table, group), from, to, Math.min(limit, 2 ** 31 - 1)];
  }

  private advance({ counter, expected, shared }: Guard): boolean {
    if (this.counterValue(counter) !== expected) return false;
    if (!shared) this.database.run("REPLACE INTO _counters (name, value) VALUES (?, ?)", counter, expected + 1);
    return true;
  }

  private counterValue(name: string): number {
    return this.database.value<number>("SELECT value FROM _counters WHERE name = ?", name) ?? 0;
  }

  private read<Result>(work: () => Result): Promise<Result> {
    return this.reporting(() => this.database.read(work));
  }

  private async reporting<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (cause) {
      if (isTooLarge(cause) || isBadValue(cause))
        throw new StoreRefusal(`The store cannot take a row: ${messageOf(cause)}`, { cause });
      throw new StoreError(`The store ${this.file} failed: ${messageOf(cause)}`, { cause });
    }
  }
}

type Statements = Record<"get" | "ascending" | "descending" | "page" | "count" | "put" | "remove", string>;

const statements = new Map<TableName, Statements>();

function statementsOf(table: TableName): Statements {
  let known = statements.get(table);
  if (!known) {
    // The plus keeps SQLite from planning a query anew for each limit.
    known = {
      get: `SELECT value FROM "${table}" WHERE grp = ? AND ord = ?`,
      ascending: `SELECT ord, value FROM "${table}" WHERE ${IN_RANGE} ORDER BY ord LIMIT +?`,
      descending: `SELECT ord, value FROM "${table}" WHERE ${IN_RANGE} ORDER BY ord DESC LIMIT +?`,
      page: `SELECT grp, ord, value FROM "${table}" WHERE (grp, ord) > (?, ?) ORDER BY grp, ord LIMIT +?`,
      count: `SELECT count(*) FROM (SELECT 1 FROM "${table}" WHERE ${IN_RANGE} LIMIT +?)`,
      put: `INSERT INTO "${table}" (grp, ord, value) VALUES (?, ?, ?)
        ON CONFLICT (grp, ord) DO UPDATE SET value = excluded.value WHERE value IS NOT excluded.value`,
      remove: `DELETE FROM "${table}" WHERE grp = ? AND ord = ?`,
    };
    statements.set(table, known);
  }
  return known;
}

/** A table that older formats laid out otherwise is made anew, as their upgrade empties it. */
function emptying(table: TableName): string {
  if (NUMBERED_TABLES.has(table)) return `DROP TABLE "${table}"; ${tableDefinition(table)}`;
  return table === "logBlocks"
    ? "DELETE FROM logBlocks; DELETE FROM _templates; DELETE FROM _templateTexts"
    : `DELETE FROM "${table}"`;
}
