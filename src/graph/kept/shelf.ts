import DataLoader from "dataloader";
import { LRUCache } from "lru-cache";
import type { Key } from "../../model/hash.js";
import type { Lineage } from "../../model/lineage.js";
import { once } from "../../model/once.js";
import { Reading, type ReadingParts } from "../read/reading.js";
import { createContentCache, createRowCache } from "../store/records.js";
import type { CommitMarks } from "./commit-marks.js";
import { type Trace, TracingReading } from "./tracing-reading.js";

/** So many results are worked out together, and then the rows that they read are let go. */
const RESULTS_AT_ONCE = 200;
const USUAL_ROOM = 60_000;
/** Counted in sources. */
const ROOM_FOR_OUTLINES = 250_000;

interface ShelfRules<Subject, Value> {
  /** It may depend on nothing but its subject and the rows that it reads, so not on the time. Nobody may change its result. */
  work(reading: Reading, subject: Subject): Promise<Value>;
  /** By default, the subject itself. */
  idOf?(subject: Subject): string;
  /** The shelf holds results up to this weight. By default, each weighs one. */
  room?: number;
  weightOf?(value: Value): number;
}

interface Entry {
  value: unknown;
  revision: number;
  slots: number[];
}

/**
 * Small results, such as one for each dataset, each kept until a row that it read changes. A question about the whole warehouse
 * then reads only what has changed since it was last asked. Any reading but a `KeepingReading` works them out for itself.
 */
export class Shelf<Subject, Value> {
  static #count = 0;
  readonly rules: Required<ShelfRules<Subject, Value>>;
  readonly #name = `shelf ${Shelf.#count++}`;

  constructor(rules: ShelfRules<Subject, Value>) {
    this.rules = { idOf: String, room: USUAL_ROOM, weightOf: () => 1, ...rules };
  }

  get(reading: Reading, subject: Subject): Promise<Value> {
    if (reading instanceof KeepingReading) return reading.from(this, subject);
    return reading.once(`${this.#name}|${this.rules.idOf(subject)}`, () => this.rules.work(reading, subject));
  }

  getAll(reading: Reading, subjects: readonly Subject[]): Promise<Value[]> {
    return Promise.all(subjects.map((subject) => this.get(reading, subject)));
  }
}

/** What the shelves hold of one graph. */
export class Stock {
  readonly marks: CommitMarks;
  readonly entries = new Map<object, LRUCache<string, Entry>>();
  /** Apart from other content, so that no walk of columns pushes them out. */
  readonly outlines = new LRUCache<Key, Lineage>({
    maxSize: ROOM_FOR_OUTLINES,
    sizeCalculation: ({ sources, columns }) => 1 + sources.length + (columns.length >> 3),
  });

  constructor(marks: CommitMarks) {
    this.marks = marks;
  }
}

/** A reading that takes from the stock and adds to it. All requests share that, so it must be one with nothing hidden. */
export class KeepingReading extends Reading {
  readonly #parts: ReadingParts;
  readonly #stock: Stock;
  readonly #revision: number;
  readonly #loaders = new Map<object, unknown>();

  constructor(parts: ReadingParts, stock: Stock, revision: number) {
    super(parts);
    this.#parts = parts;
    this.#stock = stock;
    this.#revision = revision;
  }

  from<Subject, Value>({ rules }: Shelf<Subject, Value>, subject: Subject): Promise<Value> {
    const make = (): unknown =>
      new DataLoader((subjects: readonly Subject[]) => this.#take(rules, subjects), { cacheKeyFn: rules.idOf });
    return (once(this.#loaders, rules, make) as DataLoader<Subject, Value>).load(subject);
  }

  async #take<Subject, Value>(rules: Required<ShelfRules<Subject, Value>>, subjects: readonly Subject[]): Promise<Value[]> {
    const { marks, outlines } = this.#stock;
    const revision = this.#revision;
    const entries = once(this.#stock.entries, rules, () => new LRUCache<string, Entry>({ maxSize: rules.room }));
    const values = new Array<Value>(subjects.length);
    await marks.reach(revision);
    for (let next = 0; next < subjects.length; ) {
      const missing: number[] = [];
      await this.compute(() => {
        for (; next < subjects.length && missing.length < RESULTS_AT_ONCE; next++) {
          const entry = entries.get(rules.idOf(subjects[next] as Subject));
          if (entry && marks.areUnchanged(entry.slots, entry.revision, revision)) values[next] = entry.value as Value;
          else missing.push(next);
        }
      });
      const batch = new BatchReading(this.#parts, outlines);
      await Promise.all(
        missing.map(async (index) => {
          const subject = subjects[index] as Subject;
          const trace: Trace = { slots: new Set(), isBroken: false };
          const value = await rules.work(new TracingReading(this.#parts, batch, trace), subject);
          values[index] = value;
          if (!trace.isBroken)
            entries.set(rules.idOf(subject), { value, revision, slots: [...trace.slots] }, { size: rules.weightOf(value) });
        }),
      );
    }
    return values;
  }
}

/** Of all that it reads, only the outlines outlast it. */
class BatchReading extends Reading {
  readonly #outlines: Stock["outlines"];

  constructor(parts: ReadingParts, outlines: Stock["outlines"]) {
    super({ ...parts, caches: { rows: createRowCache(), content: createContentCache() } });
    this.#outlines = outlines;
  }

  override async outline(key: Key): Promise<Lineage> {
    const outline = this.#outlines.get(key) ?? (await super.outline(key));
    this.#outlines.set(key, outline);
    return outline;
  }
}
