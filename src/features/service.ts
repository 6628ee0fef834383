import { setTimeout as sleep } from "node:timers/promises";
import type { SqlReader } from "../derive/sql/sql-reader.js";
import { DEAD_LETTER_GROUP, SET_ASIDE_LETTERS } from "../graph/dead-letters.js";
import { type HeadCheck, Log } from "../graph/log.js";
import { backlog, GRAPH_REVISION, readProgress, requestRebuild } from "../graph/progress.js";
import type { Allowance } from "../graph/read/allowance.js";
import { Reading, type ReadingParts } from "../graph/read/reading.js";
import { readSealSecret } from "../graph/seal.js";
import { createContentCache, createRowCache, type RowCache } from "../graph/store/records.js";
import type { Store } from "../graph/store/store.js";
import type { Progress } from "../graph/store/tables.js";
import { withoutGraph } from "../graph/store/without-graph.js";
import { BufferUnavailable, type EventBuffer } from "../ingest/buffer/buffer.js";
import { type AdmissionLimits, DEFAULT_ADMISSION } from "../ingest/events/admit.js";
import { type Limits, seesOnlyPart } from "../model/access.js";
import type { NamingRules } from "../model/naming.js";
import { CursorCipher } from "./access/cursors.js";
import { blind } from "./access/literals/blind.js";
import { veiled } from "./access/veil/veil.js";

const SETTLE_MILLISECONDS = 5000;
const STALLED_MILLISECONDS = 10_000;
const LONGEST_LOGGING_MILLISECONDS = 50_000;
const POLL_MILLISECONDS = 10;
/** At about a kilobyte each. */
const SHARED_ROWS = 30_000;

/** What holds for one revision of the graph. */
interface GraphState {
  revision: number;
  progress: Progress;
  setAside: number;
}

/** How much of the graph a reading shows. By default, all. */
export interface Sight {
  limits?: Limits;
  /** It holds no literals. */
  isBlind?: boolean;
  /** The asker's own SQL is compared with it. */
  isForCheck?: boolean;
}

/** The way in to the graph, shared by all requests of a process. */
export class GraphService {
  readonly store: Store;
  readonly log: Log;
  readonly sql: SqlReader;
  readonly admission: AdmissionLimits;
  readonly #buffer: EventBuffer;
  readonly #content: RowCache;
  #rows: { revision: number; cache: RowCache } | undefined;
  #state: GraphState | undefined;
  #cursors: CursorCipher | undefined;

  constructor(store: Store, buffer: EventBuffer, sql: SqlReader, admission = DEFAULT_ADMISSION, content = createContentCache()) {
    this.store = store;
    this.log = new Log(store);
    this.sql = sql;
    this.admission = admission;
    this.#buffer = buffer;
    this.#content = content;
  }

  async pendingEvents(): Promise<number> {
    return (await this.#backlog(await this.#buffer.pending())).pendingEvents;
  }

  async deadLetters(): Promise<number> {
    return (await this.store.count("deadLetters", [{ group: DEAD_LETTER_GROUP }]))[0] ?? 0;
  }

  async cursors(): Promise<CursorCipher> {
    this.#cursors ??= new CursorCipher(await readSealSecret(this.store));
    return this.#cursors;
  }

  progress(): Promise<Progress> {
    return readProgress(this.store);
  }

  /** One that is under way goes on, unless `restart` is set or a rule for names is given. */
  async rebuild(restart: boolean, naming: Partial<NamingRules> = {}): Promise<void> {
    const anew = restart || Object.keys(naming).length > 0 || (await this.progress()).rebuildTo === undefined;
    if (anew) await requestRebuild(this.store, naming);
  }

  /** With the buffer down, the graph still answers, but no answer can be called complete. */
  buffered(): Promise<number> {
    return this.#buffer.pending().catch((error: unknown) => {
      if (error instanceof BufferUnavailable) return 1;
      throw error;
    });
  }

  /** Waits for the events accepted so far to reach the log, for as long as they keep arriving there. Gives how many have not. */
  async awaitLogged(): Promise<number> {
    const remaining = await this.#buffer.mark();
    let left = await remaining();
    const deadline = Date.now() + LONGEST_LOGGING_MILLISECONDS;
    for (let movedAt = Date.now(); left > 0 && Date.now() < Math.min(deadline, movedAt + STALLED_MILLISECONDS); ) {
      await sleep(10 * POLL_MILLISECONDS);
      const before = left;
      left = await remaining();
      if (left < before) movedAt = Date.now();
    }
    return left;
  }

  async read(allowance?: Allowance, { limits = {}, isBlind, isForCheck }: Sight = {}): Promise<Reading> {
    const { progress, revision, setAside, pendingEvents } = await this.#backlog(await this.buffered());
    if (this.#rows?.revision !== revision) this.#rows = { revision, cache: createRowCache(SHARED_ROWS) };
    const caches = { rows: this.#rows.cache, content: this.#content };
    const whole: ReadingParts = {
      store: progress.clearing ? withoutGraph(this.store) : this.store,
      log: this.log,
      sql: this.sql,
      caches,
      naming: progress.naming,
      pendingEvents,
      allowance,
      rebuilding: progress.rebuildTo !== undefined,
      setAside,
      purgedBefore: progress.purgedBefore,
    };
    const seen = seesOnlyPart(limits) ? veiled(whole, limits, isForCheck) : whole;
    return new Reading(isBlind ? blind(seen) : seen);
  }

  /** Waits a few seconds for pending work, then reads. */
  async readSettled(allowance?: Allowance, sight?: Sight): Promise<Reading> {
    for (const deadline = Date.now() + SETTLE_MILLISECONDS; ; await sleep(POLL_MILLISECONDS)) {
      const reading = await this.read(allowance, sight);
      if (reading.pendingEvents === 0 || Date.now() > deadline) return reading;
    }
  }

  /** Puts what a person did in the log, and waits a few seconds for it to show. */
  async record(entryTexts: string | readonly string[], check?: HeadCheck): Promise<void> {
    const size = await this.log.append([entryTexts].flat(), check);
    for (const deadline = Date.now() + SETTLE_MILLISECONDS; Date.now() < deadline; await sleep(POLL_MILLISECONDS)) {
      if (backlog(await readProgress(this.store), size) === 0) return;
    }
  }

  /** Work moves from the buffer to the log to the graph. Looking in that order misses none of it. */
  async #backlog(buffered: number): Promise<GraphState & { pendingEvents: number }> {
    const { size } = await this.log.head();
    const state = await this.#latestState();
    return { ...state, pendingEvents: buffered + backlog(state.progress, size) };
  }

  /** Under load it holds a long agenda, so it is read once for each revision. The revision is never older than the rest. */
  async #latestState(): Promise<GraphState> {
    const before = await this.store.counter(GRAPH_REVISION);
    if (this.#state?.revision === before) return this.#state;
    const progress = await readProgress(this.store);
    const [setAside = 0] = await this.store.count("deadLetters", [SET_ASIDE_LETTERS]);
    const latest = { progress, setAside, revision: await this.store.counter(GRAPH_REVISION) };
    if (latest.revision === before) this.#state = latest;
    return latest;
  }
}
