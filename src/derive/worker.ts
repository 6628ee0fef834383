import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { Log } from "../graph/log.js";
import { agreeOnNaming } from "../graph/naming.js";
import type { BufferedMessage, Consumer, EventBuffer } from "../ingest/buffer/buffer.js";
import type { AdmissionLimits } from "../ingest/events/admit.js";
import type { NamingRules } from "../model/naming.js";
import { Arrivals } from "./arrivals.js";
import { Crew } from "./crew/crew.js";
import { Deriver } from "./deriver.js";
import type { Duties } from "./duties.js";
import { type GuardParts, StepGuard } from "./guard/step-guard.js";
import type { SqlReader } from "./sql/sql-reader.js";

export interface WorkerParts extends GuardParts {
  buffer: EventBuffer;
  sql: SqlReader;
  naming: NamingRules;
  limits: AdmissionLimits;
  /** Its place among the workers that share the store. Left out where it is the only one. */
  seat?: string;
  duties?: Duties;
  report(problem: unknown): void;
}

const IDLE_MILLISECONDS = 50;
/** Each look at a shared store is several queries to a server, so an idle worker looks ever less often. */
const LONGEST_SHARED_IDLE_MILLISECONDS = 400;
const RETRY_MILLISECONDS = 1000;
const PATIENCE_MILLISECONDS = 2000;
const CATCH_UP = { pause: 10, mostMilliseconds: 500 };

/** Moves events from the buffer into the log, and derives the graph from the log. Outages are waited out. */
export class Worker {
  readonly #parts: WorkerParts;
  readonly #log: Log;
  readonly #arrivals: Arrivals;
  readonly #crew: Crew | undefined;
  readonly #guard: StepGuard;
  #consumer: Consumer | undefined;
  #deriving: Promise<void> | undefined;
  #problem: string | undefined;
  readonly #stopping = new AbortController();
  #woken = false;
  #endPause: (() => void) | undefined;

  constructor(parts: WorkerParts) {
    this.#parts = parts;
    this.#log = new Log(parts.store);
    const { store, sql, seat } = parts;
    this.#arrivals = new Arrivals(store, this.#log, parts.limits);
    this.#crew = seat === undefined ? undefined : new Crew({ store, log: this.#log, sql }, seat);
    this.#guard = new StepGuard(new Deriver(store, this.#log, sql, { crew: this.#crew, patience: PATIENCE_MILLISECONDS }), parts);
  }

  async start(): Promise<void> {
    this.#deriving = this.#deriveUntilStopped();
    this.#consumer = await this.#parts.buffer.consume((batch) => this.#store(batch));
  }

  /** Why it is not working, if it is not. */
  problem(): string | undefined {
    return this.#problem ?? this.#guard.problem() ?? this.#consumer?.problem();
  }

  /** Says that the log may have grown. */
  wake(): void {
    this.#woken = true;
    this.#endPause?.();
  }

  async stop(): Promise<void> {
    await this.#consumer?.stop();
    this.#stopping.abort();
    this.wake();
    await this.#parts.trials.close();
    await this.#deriving;
    // A step that was being planned may have begun another trial meanwhile.
    await this.#parts.trials.close();
    await this.#crew?.leave().catch(this.#parts.report);
  }

  async #store(batch: readonly BufferedMessage[]): Promise<void> {
    await this.#letDeriverCatchUp();
    await this.#arrivals.take(batch);
    this.wake();
  }

  /** Events are as safe in the buffer, and entries that are derived soon after they are logged need no unpacking. */
  async #letDeriverCatchUp(): Promise<void> {
    const until = performance.now() + CATCH_UP.mostMilliseconds;
    while (this.#log.isCrowded() && (this.#crew?.size() ?? 1) === 1 && performance.now() < until) await sleep(CATCH_UP.pause);
  }

  async #deriveUntilStopped(): Promise<void> {
    const longestIdle = this.#crew ? LONGEST_SHARED_IDLE_MILLISECONDS : IDLE_MILLISECONDS;
    let idle = IDLE_MILLISECONDS;
    let namingAgreed = false;
    while (!this.#stopping.signal.aborted) {
      try {
        if (!namingAgreed) await agreeOnNaming(this.#parts.store, this.#parts.naming);
        namingAgreed = true;
        this.#woken = false;
        const worked = await this.#step();
        this.#problem = undefined;
        if (worked || this.#woken) await nextTurn();
        else await this.#pause(idle);
        idle = worked ? IDLE_MILLISECONDS : Math.min(2 * idle, longestIdle);
      } catch (error) {
        if (this.#stopping.signal.aborted) break;
        if (this.#problem !== String(error)) this.#parts.report(error);
        this.#problem = String(error);
        await this.#pause(RETRY_MILLISECONDS);
      }
    }
  }

  async #step(): Promise<boolean> {
    if (this.#crew && !(await this.#crew.leads())) {
      this.#guard.standBy();
      return false;
    }
    const derived = await this.#guard.step();
    return (await this.#parts.duties?.step(!derived, this.#stopping.signal)) || derived;
  }

  #pause(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      this.#endPause = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
