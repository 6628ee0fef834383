import { ENVIRONMENTS_ROW } from "../../graph/environments.js";
import { GRAPH_GENERATION } from "../../graph/progress.js";
import type { Reading } from "../../graph/read/reading.js";
import type { Store } from "../../graph/store/store.js";
import type { Key } from "../../model/hash.js";
import { once } from "../../model/once.js";
import { type JournalNews, RESHAPES, RUNS } from "../reshapes/journal.js";
import type { Entries } from "./entries.js";

/**
 * What a result rests on, by its id: all that is said of a `dataset`, only its `shape`, which ordinary runs leave alone, the record
 * of a `job`, the costs of a `day`, or `content`, which never changes.
 */
export type Basis = "dataset" | "shape" | "job" | "day" | "content";

type Droppable = Pick<Entries<unknown>, "delete" | "clear">;
type News = JournalNews<string>;

/** The journals reach only so many commits back, so they are also followed while nobody asks. */
const FOLLOW_MILLISECONDS = 5000;
const STOCK = "stock";

/** What the shelves hold of one graph. */
export class Stock {
  /** It rises whenever the journals have listed something. */
  turn = 0;
  readonly #shelves: Record<Basis, Map<object, Droppable>> = {
    dataset: new Map(),
    shape: new Map(),
    job: new Map(),
    day: new Map(),
    content: new Map(),
  };
  /** By job, the datasets with a result that rests on its record too. */
  readonly #readersOfJobs = new Map<Key, Set<string>>();
  #heard: { reshapes: News; runs: News; generation: number; environments: string | undefined } | undefined;

  entriesOf<Value>(shelf: object, basis: Basis, make: () => Entries<Value>): Entries<Value> {
    return once(this.#shelves[basis], shelf, make) as Entries<Value>;
  }

  /** So that the work for one shelf can take from another. */
  lentTo(reading: Reading): Reading {
    reading.once(STOCK, async () => this);
    return reading;
  }

  restsOnJob(dataset: string, job: Key): void {
    once(this.#readersOfJobs, job, () => new Set()).add(dataset);
  }

  /** Takes off the shelves whatever has changed since the last call. */
  async follow(store: Store): Promise<void> {
    const heard = this.#heard;
    const [reshapes, runs, generation, [rules]] = await Promise.all([
      RESHAPES.since(store, heard?.reshapes.place),
      RUNS.since(store, heard?.runs.place),
      store.counter(GRAPH_GENERATION),
      store.get("environments", [{ group: ENVIRONMENTS_ROW, order: "" }]),
    ]);
    const environments = JSON.stringify(rules);
    const changesIn = (news: News, last: News | undefined): Partial<Record<string, string[]>> | undefined => {
      if (generation !== heard?.generation) return undefined;
      return news.changes ?? (news.revision === last?.revision && !news.place && !last.place ? {} : undefined);
    };
    const shapes = environments === heard?.environments ? changesIn(reshapes, heard?.reshapes) : undefined;
    const ran = changesIn(runs, heard?.runs);
    const reshaped = shapes && [...(shapes.datasets ?? []), ...(shapes.outputs ?? [])];
    this.#drop("shape", reshaped);
    this.#drop("dataset", reshaped && ran && [...reshaped, ...(ran.touched ?? [])]);
    this.#drop("job", ran && (ran.jobs ?? []));
    this.#drop("day", ran && (ran.costDays ?? []));
    if (ran?.jobs?.length) this.#dropResultsOf(ran.jobs);
    this.#heard = { reshapes, runs, generation, environments };
  }

  /** With no ids, all. */
  #drop(basis: Basis, ids: readonly string[] | undefined): void {
    if (ids?.length !== 0) this.turn++;
    for (const entries of this.#shelves[basis].values()) {
      if (!ids) entries.clear();
      for (const id of ids ?? []) entries.delete(id);
    }
  }

  #dropResultsOf(jobs: readonly Key[]): void {
    for (const job of jobs) {
      this.#drop("dataset", [...(this.#readersOfJobs.get(job) ?? [])]);
      this.#readersOfJobs.delete(job);
    }
  }
}

let shared: { store: Store; stock: Stock; timer: NodeJS.Timeout } | undefined;

/** Whether it sees the rows that every other request does. */
export function sharesStock({ veil, withLiterals, rebuilding }: Reading): boolean {
  return !veil && !withLiterals && !rebuilding;
}

/** Up to date. One that shares none gets a stock of its own, for one request. */
export function stockOf(reading: Reading): Promise<Stock> {
  return reading.once(STOCK, async () => {
    if (!sharesStock(reading)) return new Stock();
    const { store } = reading;
    if (shared?.store !== store) {
      const stock = new Stock();
      clearInterval(shared?.timer);
      // If the store fails here, the next question hears of that.
      const timer = setInterval(() => stock.follow(store).catch(() => undefined), FOLLOW_MILLISECONDS).unref();
      shared = { store, stock, timer };
    }
    const { stock } = shared;
    await stock.follow(store);
    return stock;
  });
}
