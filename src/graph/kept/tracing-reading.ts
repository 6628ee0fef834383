import type { Key } from "../../model/hash.js";
import type { Lineage } from "../../model/lineage.js";
import { Reading, type ReadingParts } from "../read/reading.js";
import { createRowCache } from "../store/records.js";
import type { Range, Row, Store } from "../store/store.js";
import { type ContentTable, REBUILT_TABLES, type TableName, type Tables } from "../store/tables.js";
import { slotOf } from "./commit-marks.js";

const OF_THE_GRAPH = new Set(REBUILT_TABLES);

/** What a result rests on. Content never changes, and is not noted. */
export interface Trace {
  slots: Set<number>;
  /** It rests on something that changes without a mark. */
  isBroken: boolean;
}

/** Notes what one piece of work reads. The reads go to `batch`, where they join those of other pieces. */
export class TracingReading extends Reading {
  readonly #batch: Reading;
  readonly #trace: Trace;

  constructor(parts: ReadingParts, batch: Reading, trace: Trace) {
    const store = new Proxy(parts.store, {
      get(target, name: keyof Store) {
        trace.isBroken = true;
        const member = target[name];
        return typeof member === "function" ? member.bind(target) : member;
      },
    });
    // A result that it took from a shared cache would hide the reads behind that.
    super({ ...parts, store, caches: { ...parts.caches, rows: createRowCache() } });
    this.#batch = batch;
    this.#trace = trace;
  }

  override get<T extends TableName>(table: T, group: string, order?: string): Promise<Tables[T] | undefined> {
    this.#note(table, { group, from: order, to: order });
    return this.#batch.get(table, group, order);
  }

  override scan<T extends TableName>(table: T, range: Range): Promise<Row<T>[]> {
    this.#note(table, range);
    return this.#batch.scan(table, range);
  }

  override content<T extends ContentTable>(table: T, key: Key): Promise<Tables[T]> {
    return this.#batch.content(table, key);
  }

  override outline(key: Key): Promise<Lineage> {
    return this.#batch.outline(key);
  }

  #note(table: TableName, range: Range): void {
    if (OF_THE_GRAPH.has(table)) this.#trace.slots.add(slotOf(table, range));
    else this.#trace.isBroken = true;
  }
}
