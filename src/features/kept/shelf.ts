import DataLoader from "dataloader";
import type { Reading } from "../../graph/read/reading.js";
import { createContentCache } from "../../graph/store/records.js";
import type { Key } from "../../model/hash.js";
import { type Basis, type Entries, stockOf } from "./stock.js";

/** So many results are worked out together, and then the rows that they read are let go, while that is still cheap for the collector. */
const RESULTS_AT_ONCE = 50;
const USUAL_ROOM = 60_000;
const IN_USE_MILLISECONDS = 3_600_000;

interface ShelfRules<Subject, Value> {
  /** It may not depend on the time, and nobody may change its result. */
  work(reading: Reading, subject: Subject): Promise<Value>;
  basis: Basis;
  /** For the basis `dataset`: the jobs whose records it has read too. */
  jobsOf?(value: Value): readonly Key[];
  /** False for a result that rests on more. */
  lasts?(value: Value, subject: Subject): boolean;
  /** By default, the subject itself. */
  idOf?(subject: Subject): string;
  /** The shelf holds results up to this weight. By default, each weighs one. */
  room?: number;
  weightOf?(value: Value): number;
}

/**
 * Small results, such as one for each dataset, each kept until the journal lists what it rests on. A question about the whole
 * warehouse then reads only what has changed since it was last asked.
 */
export class Shelf<Subject, Value> {
  readonly #rules: Required<ShelfRules<Subject, Value>>;
  readonly #loaders = new WeakMap<Reading, DataLoader<Subject, Value, string>>();

  constructor(rules: ShelfRules<Subject, Value>) {
    this.#rules = { jobsOf: () => [], lasts: () => true, idOf: String, room: USUAL_ROOM, weightOf: () => 1, ...rules };
  }

  get(reading: Reading, subject: Subject): Promise<Value> {
    const loader =
      this.#loaders.get(reading) ?? new DataLoader((all) => this.getAll(reading, all), { cacheKeyFn: this.#rules.idOf });
    this.#loaders.set(reading, loader);
    return loader.load(subject);
  }

  async getAll(reading: Reading, subjects: readonly Subject[]): Promise<Value[]> {
    const { work, basis, lasts, jobsOf, idOf, room, weightOf } = this.#rules;
    const stock = await stockOf(reading);
    const kept = stock.entriesOf(this, basis, room);
    const values: Value[] = [];
    while (values.length < subjects.length) {
      const missing = await reading.compute(() => {
        const indexes: number[] = [];
        const now = performance.now();
        while (values.length < subjects.length && indexes.length < RESULTS_AT_ONCE) {
          const entry = kept.get(idOf(subjects[values.length] as Subject));
          if (entry) entry.usedAt = now;
          else indexes.push(values.length);
          values.push(entry?.value as Value);
        }
        return indexes;
      });
      if (missing.length === 0) break;
      const { turn } = stock;
      const batch = reading.apart(basis === "content" ? createContentCache() : stock.outlines);
      const results = missing.map(async (index) => {
        const subject = subjects[index] as Subject;
        const value = await work(batch, subject);
        values[index] = value;
        // Another request may have heard of a change to what this one had read by then.
        if ((basis !== "content" && turn !== stock.turn) || !lasts(value, subject)) return;
        const size = weightOf(value);
        if (!hasRoom(kept, size)) return;
        kept.set(idOf(subject), { value, usedAt: performance.now() }, { size });
        for (const job of jobsOf(value)) stock.restsOnJob(idOf(subject), job);
      });
      await Promise.all(results);
    }
    return values;
  }
}

/** Nothing that is in use makes way. A question that needs a little more than fits would push out each result just before it wants it. */
function hasRoom(kept: Entries, size: number): boolean {
  if (kept.calculatedSize + size <= kept.maxSize) return true;
  const [oldest] = kept.rvalues();
  return oldest !== undefined && performance.now() - oldest.usedAt > IN_USE_MILLISECONDS;
}
