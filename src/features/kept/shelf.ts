import DataLoader from "dataloader";
import type { Reading } from "../../graph/read/reading.js";
import { attached } from "../../model/attached.js";
import type { Key } from "../../model/hash.js";
import { Entries } from "./entries.js";
import { type Basis, stockOf } from "./stock.js";

/** So many results are worked out together, and then the rows that they read are let go, while that is still cheap for the collector. */
const RESULTS_AT_ONCE = 50;
const USUAL_ROOM = 60_000;

interface ShelfRules<Subject, Value> {
  /**
   * It may not depend on the time, and nobody may change its result. With the basis `dataset`, it gives `restsOn` the jobs whose
   * records it has read too.
   */
  work(reading: Reading, subject: Subject, restsOn: (jobs: readonly Key[]) => void): Promise<Value>;
  basis: Basis;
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
  readonly #loaders = attached<Reading, DataLoader<Subject, Value, string>>();

  constructor(rules: ShelfRules<Subject, Value>) {
    this.#rules = { lasts: () => true, idOf: String, room: USUAL_ROOM, weightOf: () => 1, ...rules };
  }

  get(reading: Reading, subject: Subject): Promise<Value> {
    const loader =
      this.#loaders.get(reading) ??
      this.#loaders.set(reading, new DataLoader((all) => this.getAll(reading, all), { cacheKeyFn: this.#rules.idOf }));
    return loader.load(subject);
  }

  async getAll(reading: Reading, subjects: readonly Subject[]): Promise<Value[]> {
    const { work, basis, lasts, idOf, room, weightOf } = this.#rules;
    const stock = await stockOf(reading);
    const kept = stock.entriesOf(this, basis, () => new Entries(room, weightOf));
    const values: Value[] = [];
    while (values.length < subjects.length) {
      const missing = await reading.compute(() => {
        const indexes: number[] = [];
        while (values.length < subjects.length && indexes.length < RESULTS_AT_ONCE) {
          const id = idOf(subjects[values.length] as Subject);
          const value = kept.values.get(id);
          if (value === undefined && !kept.values.has(id)) indexes.push(values.length);
          values.push(value as Value);
        }
        return indexes;
      });
      if (missing.length === 0) break;
      const { turn } = stock;
      const batch = stock.lentTo(reading.apart());
      const results = missing.map(async (index) => {
        const subject = subjects[index] as Subject;
        const jobs: Key[] = [];
        const value = await work(batch, subject, (more) => jobs.push(...more));
        values[index] = value;
        // Another request may have heard of a change to what this one had read by then.
        if ((basis !== "content" && turn !== stock.turn) || !lasts(value, subject)) return;
        if (kept.add(idOf(subject), value)) for (const job of jobs) stock.restsOnJob(idOf(subject), job);
      });
      await Promise.all(results);
    }
    return values;
  }
}
