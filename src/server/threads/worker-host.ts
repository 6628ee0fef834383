import { createRequire } from "node:module";
import { Worker as Thread } from "node:worker_threads";
import type { Logger } from "pino";
import { newSeat } from "../../derive/crew/roster.js";
import type { Config } from "../config.js";
import { workerLimits } from "../engine-settings.js";
import { stopThread } from "./stopping.js";
import { Stopwatch } from "./stopwatch.js";
import { causeOfDeath, outOfTime, stepSecondsOf } from "./time-limits.js";

export interface WorkerStart {
  config: Config;
  /** The same for each thread of this process, so that none waits for the seat of the one that it replaces. */
  seat: string;
  lastFailure: string | undefined;
}

export type WorkerReport = { problem: string | undefined } | { step: "own" | "trial" | undefined } | { scrubbing: boolean };

/** What is known of one thread. Times are seconds on the host's stopwatch. */
interface Life {
  thread: Thread;
  startedAt: number;
  heardAt: number;
  problem: string | undefined;
  step?: { since: number; isOwn: boolean };
  /** It is copying the store's file, which keeps it silent for as long as that is large. */
  scrubbing?: boolean;
  failure?: string;
}

const THREAD_FILE = createRequire(import.meta.url).resolve("#threads/worker-thread");
const RESTART_MILLISECONDS = 1000;
const STOP_MILLISECONDS = 20_000;
const SILENT_SECONDS = 5;
const LONG_STEP_SECONDS = 30;
const SHORT_LIFE_SECONDS = 30;

/** Runs the worker on a thread of its own, so that deriving never delays intake or queries. A thread that dies or is stuck is replaced. */
export class WorkerHost {
  readonly #config: Config;
  readonly #logger: Logger;
  readonly #seat = newSeat();
  readonly #clock = new Stopwatch((now) => this.#endIfStuck(now));
  #life: Life | undefined;
  #lastFailure: string | undefined;
  #doubtedUntil = 0;
  #restart: NodeJS.Timeout | undefined;
  #stopping = false;

  constructor(config: Config, logger: Logger) {
    this.#config = config;
    this.#logger = logger;
    this.#spawn();
  }

  problem(): string | undefined {
    const life = this.#life;
    const now = this.#clock.seconds;
    if (!life || life.failure || now < this.#doubtedUntil) return `The worker stopped: ${life?.failure ?? this.#lastFailure}`;
    if (life.problem || life.scrubbing) return life.problem;
    if (now - life.heardAt > SILENT_SECONDS) return `The worker has not answered for ${Math.floor(now - life.heardAt)} s.`;
    const stepSeconds = Math.floor(now - (life.step?.since ?? now));
    return stepSeconds > LONG_STEP_SECONDS ? `The worker has been at one step for ${stepSeconds} s.` : undefined;
  }

  /** Lets the work in hand finish. What is left is safe in the buffer and the log. */
  async stop(): Promise<void> {
    this.#stopping = true;
    this.#clock.stop();
    clearTimeout(this.#restart);
    await stopThread(this.#life?.thread, STOP_MILLISECONDS);
  }

  #spawn(): void {
    const workerData: WorkerStart = { config: this.#config, seat: this.#seat, lastFailure: this.#lastFailure };
    const thread = new Thread(THREAD_FILE, { workerData, resourceLimits: workerLimits(this.#config) });
    const life: Life = {
      thread,
      startedAt: this.#clock.seconds,
      heardAt: this.#clock.seconds,
      problem: "The worker is starting.",
    };
    this.#life = life;
    thread
      .on("message", (report: WorkerReport) => {
        life.heardAt = this.#clock.seconds;
        if ("problem" in report) life.problem = report.problem;
        else if ("scrubbing" in report) life.scrubbing = report.scrubbing;
        else life.step = report.step && { since: life.heardAt, isOwn: report.step === "own" };
      })
      .on("error", (error) => {
        life.failure ??= causeOfDeath(error);
        this.#logger.error({ err: error }, "The worker stopped. It will be started again.");
      })
      .on("exit", (code) => this.#replace(life, life.failure ?? `its thread ended with status ${code}`));
  }

  #replace({ startedAt }: Life, failure: string): void {
    const now = this.#clock.seconds;
    // After two deaths in a row, the next thread is believed only once it has outlived the last.
    if (this.#lastFailure && now - startedAt < SHORT_LIFE_SECONDS) this.#doubtedUntil = now + (now - startedAt) + SILENT_SECONDS;
    this.#life = undefined;
    this.#lastFailure = failure;
    if (!this.#stopping) this.#restart = setTimeout(() => this.#spawn(), RESTART_MILLISECONDS);
  }

  #endIfStuck(now: number): void {
    const life = this.#life;
    if (life?.scrubbing) return;
    // A task for the leader is no step of this worker, and shows only as silence.
    if (!life || life.failure || now - (life.step?.isOwn ? life.step.since : life.heardAt) <= stepSecondsOf(this.#config)) return;
    life.failure = outOfTime(this.#config);
    this.#logger.error(`The worker is started again, since ${life.failure}.`);
    void life.thread.terminate();
  }
}
