import { isDeepStrictEqual } from "node:util";
import DataLoader from "dataloader";
import type { Reading } from "../../graph/read/reading.js";
import type { Key } from "../../model/hash.js";

/** Does work with a reading that holds no rows yet, once all earlier work has ended. */
export type InTurn = <Result>(work: (reading: Reading) => Promise<Result>) => Promise<Result>;

/** Gives the function that reads one dataset's value. */
type Reader<Value> = (reading: Reading) => (key: Key) => Promise<Value>;

const KEYS_AT_ONCE = 500;

/** One value for each dataset, read when it is first asked for, and kept until its owner says otherwise. */
export class Shelf<Value extends NonNullable<unknown>> {
  /** The oldest first. */
  readonly values = new Map<Key, Value>();
  readonly #reader: Reader<Value>;
  readonly #loader: DataLoader<Key, Value>;

  constructor(inTurn: InTurn, reader: Reader<Value>) {
    this.#reader = reader;
    const load = (keys: readonly Key[]): Promise<Value[]> =>
      inTurn(async (reading) => {
        const read = reader(reading);
        const missing = [...new Set(keys)].filter((key) => !this.values.has(key));
        const found = await Promise.all(missing.map(async (key) => [key, await read(key)] as const));
        for (const [key, value] of found) this.values.set(key, value);
        return keys.map((key) => this.values.get(key) as Value);
      });
    this.#loader = new DataLoader(load, { cache: false, maxBatchSize: KEYS_AT_ONCE });
  }

  /** In the order of the keys. */
  async of(keys: readonly Key[]): Promise<Value[]> {
    const values = keys.map((key) => this.values.get(key) ?? this.#loader.load(key));
    return values.some((value) => value instanceof Promise) ? Promise.all(values) : (values as Value[]);
  }

  /** Reads again those of these that it has. True if any has changed. */
  async refresh(reading: Reading, keys: Iterable<Key>): Promise<boolean> {
    const read = this.#reader(reading);
    const held = [...new Set(keys)].filter((key) => this.values.has(key));
    const found = await Promise.all(held.map(async (key) => [key, await read(key)] as const));
    const changed = found.filter(([key, value]) => !isDeepStrictEqual(value, this.values.get(key)));
    for (const [key, value] of changed) this.values.set(key, value);
    return changed.length > 0;
  }
}
