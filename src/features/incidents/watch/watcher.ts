import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Duty } from "../../../derive/duties.js";
import { Log } from "../../../graph/log.js";
import { isRebuilding, readProgress } from "../../../graph/progress.js";
import { Allowance } from "../../../graph/read/allowance.js";
import { Reading, type SqlReading } from "../../../graph/read/reading.js";
import { createContentCache, createRowCache } from "../../../graph/store/records.js";
import { isOutage } from "../../../graph/store/store.js";
import type { Progress } from "../../../graph/store/tables.js";
import { BufferUnavailable, type EventBuffer } from "../../../ingest/buffer/buffer.js";
import { type Micros, now } from "../../../model/time.js";
import { caughtUp } from "./catching-up.js";
import type { CommitFeed } from "./commit-feed.js";
import { OldEvents } from "./old-events.js";
import type { Occasion } from "./survey.js";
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
/** Once it has been due for so long, a round no longer waits for the events accepted before it, and judges deadlines only as far as it can. */
const LONGEST_WAIT_FOR_BACKLOG = 8000;
/** For so long a round has the thread to itself between two steps. With a turn now and then, a short one would take many steps. */
const SLICE = { least: 200, shareOfStep: 0.25, longest: 2000 };
/** A round is followed by a rest of so many times its slices, and of a share of that once the worker is idle. */
const REST = { factor: 20, longest: 10_000, shareWhenIdle: 0.2 };
const RETRY_MILLISECONDS = 5000;

/** Runs the evaluator on the leading worker. A round goes on beside deriving, which it holds up for a slice at most. */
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
  /** The graph has every event that was accepted by then. */
  #knownUntil: Micros | undefined;
  /** The wait that is to move that on. */
  #catchingUp: { since: number; isOver: boolean } | undefined;
  #lastRound = { endedAt: 0, slices: 0 };
  #steppedAt = Infinity;
  #retryAt = 0;

  constructor(parts: WatcherParts, report: (error: unknown) => void) {
    this.#parts = parts;
    this.#report = report;
    this.#oldEvents = new OldEvents(parts.isDemo ? 0 : undefined);
  }

  async step(stopping: AbortSignal): Promise<boolean> {
    const share = SLICE.shareOfStep * (performance.now() - this.#steppedAt);
    await this.#work(Math.min(SLICE.longest, Math.max(SLICE.least, share)), stopping);
    this.#steppedAt = performance.now();
    return false;
  }

  async #work(slice: number, stopping: AbortSignal): Promise<void> {
    if (!this.#round) {
      if (performance.now() < this.#retryAt) return;
      if (this.#watch?.isSpent || !(await this.#parts.feed.isUnbroken())) this.#discard();
      const watch = this.#watch;
      if (watch && !(this.#isTime(watch) && (await this.#hasCaughtUp(stopping)))) return;
      this.#dueSince = Infinity;
      this.#lastRound.slices = 0;
      this.#round = (watch ? this.#run(watch) : this.#begin())
        .catch((error: unknown) => this.#fail(error, stopping))
        .finally(() => {
          this.#round = undefined;
          this.#lastRound.endedAt = performance.now();
        });
    }
    const startedAt = performance.now();
    await Promise.race([this.#round, sleep(slice)]);
    this.#lastRound.slices += performance.now() - startedAt;
  }

  #isTime(watch: Watch): boolean {
    const time = performance.now();
    if (this.#dueSince === Infinity && !watch.isDue(now())) return false;
    this.#dueSince = Math.min(this.#dueSince, time);
    const isBusy = time - this.#committedAt < LULL.length;
    const { endedAt, slices } = this.#lastRound;
    const rest = Math.min(REST.longest, REST.factor * slices) * (isBusy ? 1 : watch.isSweeping ? 0 : REST.shareWhenIdle);
    return time >= endedAt + rest && (!isBusy || time >= this.#dueSince + LULL.longestWait);
  }

  /** Or has waited long enough. The first round of a watch waits however long it takes. */
  async #hasCaughtUp(stopping: AbortSignal): Promise<boolean> {
    const wait = this.#catchingUp ?? this.#catchUp(stopping);
    await nextTurn();
    if (this.#catchingUp !== wait) return false;
    if (wait.isOver) this.#catchingUp = undefined;
    // One that ended before this round fell due knows nothing of the events that did so.
    if (wait.isOver) return wait.since >= this.#dueSince;
    return this.#knownUntil !== undefined && performance.now() > this.#dueSince + LONGEST_WAIT_FOR_BACKLOG;
  }

  #catchUp(stopping: AbortSignal): { since: number; isOver: boolean } {
    const { feed, buffer } = this.#parts;
    const [wait, time] = [{ since: performance.now(), isOver: false }, now()];
    this.#catchingUp = wait;
    caughtUp(feed.store, buffer, stopping).then(
      (progress) => {
        if (this.#catchingUp !== wait) return;
        wait.isOver = true;
        if (progress) this.#knownUntil = time;
        else this.#discard();
      },
      (error: unknown) => this.#catchingUp === wait && this.#fail(error, stopping),
    );
    return wait;
  }

  #fail(error: unknown, stopping: AbortSignal): void {
    // The worker says itself when the store or the buffer is down.
    if (!stopping.aborted && !isOutage(error) && !(error instanceof BufferUnavailable)) this.#report(error);
    if (!(error instanceof BufferUnavailable)) this.#discard();
    this.#catchingUp = undefined;
    this.#retryAt = performance.now() + RETRY_MILLISECONDS;
  }

  #discard(): void {
    this.#parts.feed.stopListening();
    this.#watch = this.#knownUntil = this.#catchingUp = undefined;
  }

  async #run(watch: Watch): Promise<void> {
    const { feed } = this.#parts;
    const knownUntil = this.#knownUntil;
    const progress = await readProgress(feed.store);
    if (isRebuilding(progress) || !(await feed.isUnbroken())) return this.#discard();
    await watch.round(this.#reader(progress), now(), knownUntil);
  }

  async #begin(): Promise<void> {
    const { feed } = this.#parts;
    const { store } = feed;
    const isUnbroken = (): Promise<boolean> => feed.isUnbroken();
    const watch = new Watch({ store, shapes: feed.shapes, oldEvents: this.#oldEvents, isUnbroken, report: this.#report });
    await feed.listen((changes, reshaping) => {
      this.#committedAt = performance.now();
      watch.note(changes, reshaping);
    });
    const progress = await readProgress(store);
    if (isRebuilding(progress)) return feed.stopListening();
    await watch.begin(this.#reader(progress));
    this.#watch = watch;
  }

  #reader({ naming, purgedBefore }: Progress): Occasion["read"] {
    const { feed, sql } = this.#parts;
    const { store } = feed;
    const allowance = new Allowance({ querySeconds: Infinity, maxQueryCost: Infinity });
    const shared = { log: new Log(store), sql, naming, purgedBefore, allowance, pendingEvents: 0 };
    return (through = store) =>
      new Reading({ ...shared, store: through, caches: { rows: createRowCache(), content: createContentCache() } });
  }
}
