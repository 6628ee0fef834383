import type { Duty } from "../../../derive/duties.js";
import { Log } from "../../../graph/log.js";
import { isRebuilding, readProgress } from "../../../graph/progress.js";
import { Allowance } from "../../../graph/read/allowance.js";
import { Reading, type SqlReading } from "../../../graph/read/reading.js";
import { createContentCache, createRowCache } from "../../../graph/store/records.js";
import { isOutage } from "../../../graph/store/store.js";
import type { Progress } from "../../../graph/store/tables.js";
import { BufferUnavailable, type EventBuffer } from "../../../ingest/buffer/buffer.js";
import { now } from "../../../model/time.js";
import { caughtUp } from "./catching-up.js";
import type { CommitFeed } from "./commit-feed.js";
import { OldEvents } from "./old-events.js";
import { Watch } from "./watch.js";

export interface WatcherParts {
  feed: CommitFeed;
  buffer: Pick<EventBuffer, "mark">;
  sql: SqlReading;
  /** All old events come at once, so there is no import to wait out. */
  isDemo?: boolean;
}

/** A cause and its symptoms often arrive together, so a round waits for a lull, though not for long. In milliseconds. */
const LULL = { length: 700, longestWait: 5000 };
/** A round is followed by a rest of so many times its length, and of a share of that once the worker is idle. */
const REST = { factor: 20, longest: 20_000, shareWhenIdle: 0.2 };
const RETRY_MILLISECONDS = 5000;

/** Runs the evaluator on the leading worker. A round goes on beside deriving, and makes way for it every few milliseconds. */
export class Watcher implements Duty {
  readonly name = "Watching for incidents";
  readonly everyMilliseconds = 400;
  readonly #parts: WatcherParts;
  readonly #report: (error: unknown) => void;
  readonly #oldEvents: OldEvents;
  #watch: Watch | undefined;
  #round: Promise<void> | undefined;
  #committedAt = -Infinity;
  #dueSince = Infinity;
  #rest = { from: 0, length: 0 };
  #retryAt = 0;

  constructor(parts: WatcherParts, report: (error: unknown) => void) {
    this.#parts = parts;
    this.#report = report;
    this.#oldEvents = new OldEvents(parts.isDemo ? 0 : undefined);
  }

  async step(stopping: AbortSignal): Promise<boolean> {
    const time = performance.now();
    if (this.#round || time < this.#retryAt) return false;
    if (this.#watch?.isSpent || !(await this.#parts.feed.isUnbroken())) this.#discard();
    if (this.#watch) {
      const isBusy = time - this.#committedAt < LULL.length;
      if (this.#dueSince === Infinity && !this.#watch.isDue(now())) return false;
      this.#dueSince = Math.min(this.#dueSince, time);
      const share = isBusy ? 1 : this.#watch.isSweeping ? 0 : REST.shareWhenIdle;
      if (time < this.#rest.from + share * this.#rest.length || (isBusy && time < this.#dueSince + LULL.longestWait))
        return false;
    }
    this.#dueSince = Infinity;
    this.#round = this.#run(stopping)
      .catch((error: unknown) => {
        // The worker says itself when the store or the buffer is down.
        if (!stopping.aborted && !isOutage(error) && !(error instanceof BufferUnavailable)) this.#report(error);
        if (!(error instanceof BufferUnavailable)) this.#discard();
        this.#retryAt = performance.now() + RETRY_MILLISECONDS;
      })
      .finally(() => {
        this.#round = undefined;
      });
    return false;
  }

  #discard(): void {
    this.#parts.feed.stopListening();
    this.#watch = undefined;
  }

  async #run(stopping: AbortSignal): Promise<void> {
    const { feed, buffer } = this.#parts;
    if (!this.#watch) return this.#begin();
    const time = now();
    const progress = await caughtUp(feed.store, buffer, stopping);
    if (!progress || !(await feed.isUnbroken())) return this.#discard();
    const startedAt = performance.now();
    await this.#watch.round(this.#reader(progress), time);
    const endedAt = performance.now();
    this.#rest = { from: endedAt, length: Math.min(REST.longest, REST.factor * (endedAt - startedAt)) };
  }

  async #begin(): Promise<void> {
    const { feed } = this.#parts;
    const { store } = feed;
    const isUnbroken = (): Promise<boolean> => feed.isUnbroken();
    const watch = new Watch({ store, oldEvents: this.#oldEvents, isUnbroken, report: this.#report });
    await feed.listen((changes) => {
      this.#committedAt = performance.now();
      watch.note(changes);
    });
    const progress = await readProgress(store);
    if (isRebuilding(progress)) return feed.stopListening();
    await watch.begin(this.#reader(progress));
    this.#watch = watch;
  }

  #reader({ naming, purgedBefore }: Progress): () => Reading {
    const { feed, sql } = this.#parts;
    const { store } = feed;
    const allowance = new Allowance({ querySeconds: Infinity, maxQueryCost: Infinity });
    const shared = { store, log: new Log(store), sql, naming, purgedBefore, allowance, pendingEvents: 0 };
    return () => new Reading({ ...shared, caches: { rows: createRowCache(), content: createContentCache() } });
  }
}
