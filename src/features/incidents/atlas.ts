import { LRUCache } from "lru-cache";
import { ENVIRONMENTS_ROW } from "../../graph/environments.js";
import { Log } from "../../graph/log.js";
import { Allowance } from "../../graph/read/allowance.js";
import { Reading, type ReadingParts, wholeOf } from "../../graph/read/reading.js";
import { createContentCache, createRowCache } from "../../graph/store/records.js";
import type { Store } from "../../graph/store/store.js";
import { HOUR } from "../../model/durations.js";
import { type Key, keyOf } from "../../model/hash.js";
import { median } from "../../model/median.js";
import { once } from "../../model/once.js";
import type { Statement } from "../../model/records.js";
import type { JournalPlace } from "../../model/reshapes.js";
import { type Micros, now } from "../../model/time.js";
import { Territory } from "../access/veil/territory.js";
import { kindOf } from "../catalog/kinds.js";
import { timeOfWrite } from "../changes/writers.js";
import { type Lists, RESHAPES } from "../reshapes/journal.js";
import { writesOf } from "./examine/writes.js";
import { graphOf, outputsOf, sourcesOf } from "./neighbours.js";
import { type InTurn, Shelf } from "./shelf.js";

export interface Traits {
  /** False while a rebuild has yet to come to it, or once its events are withdrawn. */
  exists: boolean;
  isDropped: boolean;
  /** It is a dashboard, chart, report or model. */
  isConsumer: boolean;
}

export interface Timing {
  /** How long its job usually takes. */
  usual: Micros;
  /** Its newest write when this was read. There may be a newer by now. */
  last: LastWrite | undefined;
}

/** A view and a stream follow their sources, whenever they were written. */
export interface LastWrite {
  at: Micros;
  follows: boolean;
}

const RUNS_COMPARED = 10;
/** Every run may move a timing a little, so each revision that is asked about has the oldest few read again. */
const TIMINGS_RENEWED = 200;
const MOST_KEYS_REFRESHED = 5000;
const MOST_LIMITS = 32;
const MOST_KEYS_IN_RESULTS = 1_000_000;
const OUTLINES_KEPT = 120_000;
/** It only grows, so now and then it lets go of what no open incident needs. */
const LIFETIME = HOUR;

/** A request's own reader of SQL would hold on to all that the request has read. */
const refuse = (): Promise<never> => Promise.reject(new Error("The atlas reads no SQL."));
const NO_SQL = { tables: refuse, analyze: refuse };

const atlases = new WeakMap<Store, Atlas>();

export function lastWriteOf(writes: readonly Statement[]): LastWrite | undefined {
  const last = writes.at(-1);
  return last && { at: timeOfWrite(last), follows: Boolean(last.view || last.streaming) };
}

/** The whole graph's, whoever asks, and as new as the reading. */
export function atlasOf(reading: Reading): Promise<Atlas> {
  const whole = wholeOf(reading);
  return whole.once("atlas", async () => {
    const atlas = atlases.get(whole.store) ?? new Atlas(whole);
    atlases.set(whole.store, atlas);
    await atlas.catchUp(whole);
    return atlas;
  });
}

/**
 * The datasets around open incidents, and what is built from what. A thread keeps it across revisions, and reads again only what
 * the journal of reshapes names. Its reads and its catching up take turns, so nothing that it holds is older than its place there.
 */
export class Atlas {
  readonly #content = createContentCache(OUTLINES_KEPT);
  #parts: Pick<ReadingParts, "store" | "log" | "sql" | "naming">;
  #queue: Promise<unknown> = Promise.resolve();
  #known: { revision?: number; place?: JournalPlace; environments?: Key; since: Micros } = { since: -Infinity };

  // Many requests may wait for one piece of work, so it has no request's deadline.
  readonly #inTurn: InTurn = (work) => {
    const result = this.#queue.then(() => {
      const allowance = new Allowance({ querySeconds: Infinity, maxQueryCost: Infinity });
      const caches = { rows: createRowCache(), content: this.#content };
      return work(new Reading({ ...this.#parts, caches, allowance, pendingEvents: 0 }));
    });
    this.#queue = result.catch(() => undefined);
    return result;
  };

  readonly sources = new Shelf<Key[]>(this.#inTurn, (reading) => (key) => sourcesOf(reading, key));
  readonly outputs = new Shelf<Key[]>(
    this.#inTurn,
    (reading) => async (key) => outputsOf(await (await graphOf(reading)).outOf(key), key),
  );
  readonly traits = new Shelf<Traits>(this.#inTurn, (reading) => (key) => traitsOf(reading, key));
  readonly timings = new Shelf<Timing>(this.#inTurn, (reading) => (key) => timingOf(reading, key));
  /** By limits: whether each dataset lies within them. */
  readonly #sights = new LRUCache<string, Shelf<boolean>>({ max: MOST_LIMITS, dispose: () => this.#changed() });
  readonly #results = new LRUCache<string, object>({ maxSize: MOST_KEYS_IN_RESULTS });
  #version = 0;

  constructor({ store, naming }: Reading) {
    this.#parts = { store, log: new Log(store), sql: NO_SQL, naming };
  }

  /** Whether each of these datasets exists, and the reader may see it. */
  async areSeen({ veil }: Reading, keys: readonly Key[]): Promise<boolean[]> {
    if (!veil) return (await this.traits.of(keys)).map(({ exists }) => exists);
    const { limits } = veil;
    const id = keyOf(limits);
    const sight =
      this.#sights.get(id) ??
      new Shelf<boolean>(this.#inTurn, (reading) => {
        const territory = new Territory(reading, limits);
        return (key) => territory.hasDataset(key);
      });
    this.#sights.set(id, sight);
    return sight.of(keys);
  }

  /** Keeps what is worked out from `outputs`, `traits` and `areSeen`, until one of them changes. `weight` is the keys it holds. */
  async kept<Result extends object>(
    { veil }: Reading,
    name: string,
    work: () => Promise<Result>,
    weight: (result: Result) => number,
  ): Promise<Result> {
    const id = keyOf(veil?.limits, name);
    const known = this.#results.get(id);
    if (known) return known as Result;
    const version = this.#version;
    const result = await work();
    if (version === this.#version) this.#results.set(id, result, { size: 1 + weight(result) });
    return result;
  }

  catchUp({ naming }: Reading): Promise<void> {
    this.#parts = { ...this.#parts, naming };
    return this.#inTurn(async (reading) => {
      const known = this.#known;
      const { revision, place, changes: reshape } = await RESHAPES.since(reading.store, known.place);
      if (revision === known.revision) return;
      const environments = keyOf(await reading.get("environments", ENVIRONMENTS_ROW));
      const isSmall = reshape && reshape.datasets.length + reshape.outputs.length <= MOST_KEYS_REFRESHED;
      const isKept = isSmall && environments === known.environments && now() < known.since + LIFETIME;
      // Should this fail halfway, the next starts afresh.
      this.#known = { since: -Infinity };
      if (isKept) await this.#refresh(reading, reshape);
      else this.#forget();
      this.#known = { revision, place, environments, since: isKept ? known.since : now() };
    });
  }

  #changed(): void {
    this.#version++;
    this.#results.clear();
  }

  #forget(): void {
    for (const shelf of [this.sources, this.outputs, this.traits, this.timings, ...this.#sights.values()]) shelf.values.clear();
    this.#changed();
  }

  async #refresh(reading: Reading, { datasets, outputs }: Lists<"datasets" | "outputs">): Promise<void> {
    const oldest = [...this.timings.values.keys()].slice(0, TIMINGS_RENEWED);
    for (const key of [...oldest, ...outputs]) this.timings.values.delete(key);
    const records = await Promise.all([...datasets, ...outputs].map((key) => reading.get("datasets", key)));
    const names = [...datasets, ...outputs, ...records.flatMap((record) => record?.members ?? [])];
    // A view that is dropped no longer reads its sources.
    const rebuilt = [...new Set([...datasets, ...outputs])];
    const changes = await Promise.all([
      this.outputs.refresh(reading, await this.#gainedOrLost(reading, rebuilt)),
      this.traits.refresh(reading, names),
      ...[...this.#sights.values()].map((sight) => sight.refresh(reading, names)),
    ]);
    await this.sources.refresh(reading, rebuilt);
    if (changes.includes(true)) this.#changed();
  }

  /** The sources that one of these datasets has gained or lost. Most new lineage has the same as the old. */
  async #gainedOrLost(reading: Reading, keys: readonly Key[]): Promise<Key[]> {
    const { values } = this.outputs;
    if (values.size === 0 || keys.length === 0) return [];
    const before = new Map<Key, Key[]>();
    const wanted = new Set(keys);
    for (const [source, outputs] of values)
      for (const output of outputs) if (wanted.has(output)) once(before, output, () => []).push(source);
    const differences = keys.map(async (key) => {
      const [had, has] = [new Set(before.get(key)), new Set(await sourcesOf(reading, key))];
      return [...had, ...has].filter((source) => had.has(source) !== has.has(source));
    });
    return (await Promise.all(differences)).flat();
  }
}

async function traitsOf(reading: Reading, key: Key): Promise<Traits> {
  const record = await reading.get("datasets", key);
  const kind = record && (await kindOf(reading, { key, namespace: record.namespace, name: record.name, record }));
  return {
    exists: record !== undefined,
    isDropped: record?.history.at(-1)?.dropped === true,
    isConsumer: kind !== undefined && kind !== "DATASET",
  };
}

async function timingOf(reading: Reading, key: Key): Promise<Timing> {
  const writes = await writesOf(reading, key, RUNS_COMPARED);
  const batches = writes.filter(({ streaming, view }) => !streaming && !view).slice(-RUNS_COMPARED);
  return { usual: median(batches.map((write) => timeOfWrite(write) - write.startedAt)), last: lastWriteOf(writes) };
}
