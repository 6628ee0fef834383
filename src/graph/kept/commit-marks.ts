import { setTimeout as sleep } from "node:timers/promises";
import { GRAPH_REVISION } from "../progress.js";
import type { Change, Guard, Range, Store } from "../store/store.js";
import type { TableName } from "../store/tables.js";

const SLOTS = 2 ** 20;
/** After the slots: every commit from `SINCE` to `UP_TO` is marked, and that to `UNDER_WAY` may be in the store already. */
const [SINCE, UP_TO, UNDER_WAY] = [SLOTS, SLOTS + 1, SLOTS + 2];
const PATIENCE_MILLISECONDS = 1000;

/** Some of their groups change with every event, so they are also marked by the start of an order: a day, or a job. */
const PARTED_TABLES = new Set<TableName>(["costs", "flows"]);
const PART_LENGTH = 8;

function hashOf(text: string, seed = 0x811c9dc5): number {
  let hash = seed;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}

/** The slot that is marked when a row of this range changes. Other ranges may share it. */
export function slotOf(table: TableName, { group, from = "", to = "" }: Range): number {
  const part = PARTED_TABLES.has(table) && from.length >= PART_LENGTH ? from.slice(0, PART_LENGTH) : "";
  const hash = hashOf(to.startsWith(part) ? part : "", hashOf(group, hashOf(table)));
  return (hash ^ (hash >>> 20)) & (SLOTS - 1);
}

/**
 * The revision at which this process's worker last changed each group of rows, in memory that all threads share. It tells the
 * thread for queries which of its results still hold, and nothing is stored or read for that. A commit by another process
 * leaves no mark, so after one no earlier result holds.
 */
export class CommitMarks {
  readonly memory: SharedArrayBuffer;
  readonly #cells: Uint32Array;

  constructor(memory = new SharedArrayBuffer((UNDER_WAY + 1) * Uint32Array.BYTES_PER_ELEMENT)) {
    this.memory = memory;
    this.#cells = new Uint32Array(memory);
  }

  /** The store for the worker to work through. */
  marking(store: Store): Store {
    Atomics.store(this.#cells, UNDER_WAY, 0);
    const marked: Partial<Store> = {
      commit: (changes, guard) =>
        guard?.counter === GRAPH_REVISION && !guard.shared ? this.#commit(store, changes, guard) : store.commit(changes, guard),
      clear: (tables) => {
        this.#beginAnew(0);
        return store.clear(tables);
      },
    };
    return new Proxy(store, {
      get(target, name: keyof Store) {
        const member = marked[name] ?? target[name];
        return typeof member === "function" ? member.bind(target) : member;
      },
    });
  }

  /** A commit shows in the store a moment before its worker knows that it passed. */
  async reach(revision: number): Promise<void> {
    const isDue = (): boolean => this.#read(UP_TO) < revision && revision <= this.#read(UNDER_WAY);
    for (const end = performance.now() + PATIENCE_MILLISECONDS; isDue() && performance.now() < end; ) await sleep(2);
  }

  /** Whether the rows of these slots, as they were read at one revision, are known to be the same at another. */
  areUnchanged(slots: readonly number[], readAt: number, revision: number): boolean {
    if (readAt === revision) return true;
    const isCovered = this.#read(UP_TO) >= Math.max(readAt, revision) && this.#read(SINCE) <= readAt;
    return isCovered && slots.every((slot) => this.#read(slot) <= readAt);
  }

  async #commit(store: Store, changes: readonly Change[], guard: Guard): Promise<boolean> {
    const cells = this.#cells;
    const revision = guard.expected + 1;
    for (const { table, group, order } of changes) {
      cells[slotOf(table, { group })] = revision;
      if (PARTED_TABLES.has(table)) cells[slotOf(table, { group, from: order, to: order })] = revision;
    }
    Atomics.store(cells, UNDER_WAY, revision);
    try {
      if (!(await store.commit(changes, guard))) return false;
      if (this.#read(UP_TO) !== guard.expected) this.#beginAnew(guard.expected);
      Atomics.store(cells, UP_TO, revision);
      return true;
    } finally {
      Atomics.compareExchange(cells, UNDER_WAY, revision, 0);
    }
  }

  #beginAnew(revision: number): void {
    Atomics.store(this.#cells, SINCE, Math.max(revision, this.#read(SINCE), this.#read(UP_TO) + 1));
  }

  #read(cell: number): number {
    return Atomics.load(this.#cells, cell);
  }
}
