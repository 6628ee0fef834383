import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { LRUCache } from "lru-cache";
import { sha256Hex } from "../model/hash.js";
import { type Address, type Change, type Row, type Store, StoreError } from "./store/store.js";
import type { LogBlock, Tables } from "./store/tables.js";

export interface LogEntry {
  /** Its place in the log, from 1. */
  number: number;
  /** The SHA-256 of `text`, in hex. */
  id: string;
  text: string;
}

/** An entry that retention has purged keeps its id, and its text is empty. */
export type NewEntry = Omit<LogEntry, "number">;

export type LogHead = Tables["logHead"];

/** Is given the head that new entries will directly follow, and throws to refuse them. */
export type HeadCheck = (head: LogHead) => Promise<void>;

export const EMPTY_LOG: LogHead = { size: 0, chain: "0".repeat(64) };
export const LOG_GROUP = "all";

export const LOG_HEAD: Address = { group: LOG_GROUP, order: "" };
const COUNTER = "log";
const BLOCK_ENTRIES = 256;
const BLOCK_CHARACTERS = 1 << 20;
const CACHED_CHARACTERS = 10 << 20;
/** Another process may purge an entry that this one still holds. */
const CACHED_MILLISECONDS = 10_000;

export function nextChain(chain: string, id: string): string {
  return sha256Hex(chain + id);
}

export function blockOrder(lastNumber: number): string {
  return String(lastNumber).padStart(15, "0");
}

export function indexAddress(id: string): Address {
  return { group: Buffer.from(id.slice(0, 24), "hex").toString("base64url"), order: "" };
}

/** Entries are single lines, so a line break can part them. */
export function packTexts(texts: readonly string[]): string {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_LGWIN]: 20 };
  return brotliCompressSync(texts.join("\n"), { params }).toString("base64");
}

export function unpackBlock({ first, ids, packed, texts: plain }: LogBlock): LogEntry[] {
  let texts: readonly (string | null)[];
  try {
    texts = plain && !packed ? plain : brotliDecompressSync(Buffer.from(packed, "base64")).toString().split("\n");
    if (texts.includes(null)) throw new Error("The store has lost a text.");
  } catch (cause) {
    throw new StoreError(`The log is damaged at entry ${first}. Run "headwater verify --log".`, { cause });
  }
  return ids.map((id, index) => ({ number: first + index, id, text: texts[index] ?? "" }));
}

type BlockTexts = Pick<LogBlock, "packed" | "texts">;

/** A block that has no place in the log yet. */
interface NewBlock {
  entries: NewEntry[];
  texts: BlockTexts;
}

/** The append-only, hash-chained log of everything accepted. Any number of processes may append. */
export class Log {
  readonly #store: Store;
  /** By the number of a block's first entry. It spares the worker from unpacking what it has just written. */
  readonly #recent = new LRUCache<number, LogEntry[]>({
    maxSize: CACHED_CHARACTERS,
    ttl: CACHED_MILLISECONDS,
    sizeCalculation: (entries) => entries.reduce((sum, { text }) => sum + text.length, 1),
  });

  constructor(store: Store) {
    this.#store = store;
  }

  async head(): Promise<LogHead> {
    const [head] = await this.#store.get("logHead", [LOG_HEAD]);
    return head ?? EMPTY_LOG;
  }

  /** Stores each text that is not there yet, and returns the log's size. No text holds a line break. */
  async append(texts: readonly string[], check?: HeadCheck): Promise<number> {
    return (
      await this.appendEntries(
        texts.map((text) => ({ id: sha256Hex(text), text })),
        check,
      )
    ).head.size;
  }

  /** The same for entries that have their ids already. */
  async appendEntries(entries: readonly NewEntry[], check?: HeadCheck): Promise<{ added: number; head: LogHead }> {
    let fresh = [...new Map(entries.map((entry) => [entry.id, entry])).values()];
    let blocks: NewBlock[] | undefined;
    for (;;) {
      const expected = await this.#store.counter(COUNTER);
      const addresses = fresh.map(({ id }) => indexAddress(id));
      const [head, known] = await Promise.all([this.head(), this.#store.get("logIndex", addresses)]);
      fresh = fresh.filter((_, index) => known[index] === undefined);
      if (fresh.length === 0) return { added: 0, head };
      await check?.(head);
      // Losing a race to other entries changes only the numbers.
      if (!blocks || fresh.length < known.length)
        blocks = intoBlocks(fresh).map((block) => ({ entries: block, texts: this.#pack(block.map(({ text }) => text)) }));
      const appended = appending(blocks, head);
      if (await this.#store.commit(appended.changes, { counter: COUNTER, expected })) {
        for (const block of appended.numbered) this.#recent.set(block[0]?.number ?? 0, block);
        return { added: fresh.length, head: appended.head };
      }
    }
  }

  /** Whether a large batch would crowd out entries that it has appended, and that `after` has not been asked for yet. */
  isCrowded(): boolean {
    this.#recent.purgeStale();
    return this.#recent.calculatedSize > CACHED_CHARACTERS / 4;
  }

  /** At most so many entries after `cursor`, to the end of the block that holds the first of them. */
  async after(cursor: number, most = Infinity): Promise<LogEntry[]> {
    const recent = this.#recent.get(cursor + 1);
    this.#recent.delete(cursor + 1);
    const entries = recent ?? (await this.#blockOf(cursor + 1)).filter(({ number }) => number > cursor);
    if (recent && recent.length > most) this.#recent.set(cursor + 1 + most, recent.slice(most));
    return entries.slice(0, most);
  }

  /** One entry for each number, in the same order. */
  async entries(numbers: readonly number[]): Promise<(LogEntry | undefined)[]> {
    const wanted = new Set(numbers);
    const found = new Map<number, LogEntry>();
    for (const number of [...wanted].sort((a, b) => a - b)) {
      if (found.has(number)) continue;
      for (const entry of await this.#blockOf(number, wanted)) if (wanted.has(entry.number)) found.set(entry.number, entry);
    }
    return numbers.map((number) => found.get(number));
  }

  /** The changes that remove these entries' texts, and the ids of those that had one. The hash chain is of ids, and so still holds. */
  async blanking(numbers: readonly number[]): Promise<{ ids: string[]; changes: Change[] }> {
    const wanted = new Set(numbers);
    const ids: string[] = [];
    const changes: Change[] = [];
    let done = 0;
    for (const number of [...wanted].sort((a, b) => a - b)) {
      const row = number > done ? await this.#rowOf(number) : undefined;
      if (!row) continue;
      const entries = unpackBlock(row.value);
      for (const entry of entries) if (wanted.has(entry.number) && entry.text !== "") ids.push(entry.id);
      const texts = this.#pack(entries.map((entry) => (wanted.has(entry.number) ? "" : entry.text)));
      changes.push({ table: "logBlocks", ...row, value: { ...row.value, ...texts } });
      done = Number(row.order);
    }
    this.#recent.clear();
    return { ids, changes };
  }

  #pack(texts: string[]): BlockTexts {
    return this.#store.packsTexts ? { packed: "", texts } : { packed: packTexts(texts), texts: undefined };
  }

  async #blockOf(number: number, wanted?: ReadonlySet<number>): Promise<LogEntry[]> {
    const row = await this.#rowOf(number, wanted);
    return row ? unpackBlock(row.value) : [];
  }

  async #rowOf(number: number, entries?: ReadonlySet<number>): Promise<Row<"logBlocks"> | undefined> {
    const [rows] = await this.#store.scan("logBlocks", [{ group: LOG_GROUP, from: blockOrder(number), limit: 1, entries }]);
    return rows?.[0];
  }
}

function intoBlocks(entries: readonly NewEntry[]): NewEntry[][] {
  const blocks: NewEntry[][] = [];
  let characters = 0;
  for (const entry of entries) {
    const open = blocks.at(-1);
    characters += entry.text.length;
    if (open && open.length < BLOCK_ENTRIES && characters <= BLOCK_CHARACTERS) open.push(entry);
    else {
      blocks.push([entry]);
      characters = entry.text.length;
    }
  }
  return blocks;
}

function appending(blocks: readonly NewBlock[], head: LogHead): { changes: Change[]; head: LogHead; numbered: LogEntry[][] } {
  const changes: Change[] = [];
  let { size, chain } = head;
  const numbered = blocks.map(({ entries, texts }) => {
    const first = size + 1;
    for (const { id } of entries) {
      chain = nextChain(chain, id);
      changes.push({ table: "logIndex", ...indexAddress(id), value: ++size, isNew: true });
    }
    const value = { first, ids: entries.map(({ id }) => id), chain, ...texts };
    changes.push({ table: "logBlocks", group: LOG_GROUP, order: blockOrder(size), value });
    return entries.map(({ id, text }, index) => ({ number: first + index, id, text }));
  });
  changes.push({ table: "logHead", ...LOG_HEAD, value: { size, chain } });
  return { changes, head: { size, chain }, numbered };
}
