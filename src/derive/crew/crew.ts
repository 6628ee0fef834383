import { setTimeout as sleep } from "node:timers/promises";
import type { RunTask, Task } from "../tasks/task.js";
import type { Workshop, WorkshopParts } from "../tasks/workshop.js";
import { Assistant } from "./assistant.js";
import { collect, type Request, send } from "./post.js";
import { Roster } from "./roster.js";

const RENEWAL_MILLISECONDS = 2000;
/** A look for parcels is a query, so the pause between two grows with the time since the last parcel. */
const PAUSE_MILLISECONDS = { least: 15, most: 300, shareOfQuiet: 0.2 };
/** A worker that lives may still have lost a parcel. */
const LONGEST_ERRAND_MILLISECONDS = 20_000;

/** A task that waits for its result. */
interface Errand {
  task: Task;
  workshop: Workshop;
  resolve(result: unknown): void;
}

/** The workers of a cluster. The leader shares its tasks out evenly, and does itself whatever does not come back. */
export class Crew {
  readonly #parts: WorkshopParts;
  readonly #roster: Roster;
  readonly #assistant: Assistant;
  readonly #away = new Map<number, Errand & { with: string; since: number }>();
  #errands = 0;
  #heardAt = 0;
  #renewedAt = -Infinity;
  #running: Promise<void> | undefined;
  #stopped = false;
  #pause = new AbortController();

  constructor(parts: WorkshopParts, seat: string) {
    this.#parts = parts;
    this.#roster = new Roster(parts.store, seat);
    this.#assistant = new Assistant(parts);
  }

  /** Joins, if it has not yet, and says whether this worker is the one to derive. It fails while the store does. */
  async leads(): Promise<boolean> {
    if (!this.#stopped && performance.now() - this.#renewedAt > 2 * RENEWAL_MILLISECONDS) await this.#renew();
    this.#running ??= this.#run();
    return this.#roster.leads();
  }

  size(): number {
    return Math.max(1, this.#roster.members().length);
  }

  /** A way to run the tasks of a workshop's session on all workers. Those that are asked for together travel together. */
  sharing(workshop: Workshop): RunTask {
    const asked: Errand[] = [];
    const share = (task: Task): Promise<unknown> =>
      new Promise((resolve) => {
        if (asked.push({ task, workshop, resolve }) === 1) setImmediate(() => this.#shareOut(workshop, asked.splice(0)));
      });
    return ((task: Task) => (this.size() > 1 ? share(task) : workshop.run(task))) as RunTask;
  }

  async leave(): Promise<void> {
    this.#stopped = true;
    this.#pause.abort();
    await this.#running;
    if (this.#running) await this.#roster.leave();
  }

  async #shareOut(workshop: Workshop, errands: readonly Errand[]): Promise<void> {
    const { address } = this.#roster;
    const members = errands.length > 1 ? this.#roster.members() : [];
    const requests = new Map<string, Request>();
    const own: Errand[] = [];
    for (const errand of errands) {
      const id = this.#errands++;
      const member = members[placeOf(errand.task, id) % members.length] ?? address;
      if (member === address) own.push(errand);
      else {
        const request = requests.get(member) ?? { from: address, session: workshop.session, tasks: [] };
        request.tasks.push([id, errand.task]);
        requests.set(member, request);
        this.#away.set(id, { ...errand, with: member, since: performance.now() });
      }
    }
    try {
      // Only tracing needs what has been made here, and saving that waits for the commit under way.
      if (requests.size > 0 && errands.some(({ task }) => task.kind === "trace")) await workshop.save();
      if (requests.size > 0) await send(this.#parts.store, requests);
    } catch {
      for (const { tasks } of requests.values()) for (const [id] of tasks) this.#settle(id);
    }
    for (const { task, resolve } of own) resolve(workshop.run(task));
    if (requests.size === 0) return;
    this.#heardAt = performance.now();
    this.#pause.abort();
  }

  /** With no result, the task is done here. */
  #settle(id: number, result?: unknown): void {
    const errand = this.#away.get(id);
    this.#away.delete(id);
    errand?.resolve(result ?? errand.workshop.run(errand.task));
  }

  async #run(): Promise<void> {
    const { least, most, shareOfQuiet } = PAUSE_MILLISECONDS;
    while (!this.#stopped) {
      // `leads` meets the same outage, and its caller reports it.
      await this.#look().catch(() => undefined);
      for (const [id, errand] of this.#away) {
        const isLate = performance.now() - errand.since > LONGEST_ERRAND_MILLISECONDS;
        if (isLate || !this.#roster.members().includes(errand.with)) this.#settle(id);
      }
      this.#pause = new AbortController();
      const pause = Math.max(least, Math.min(most, (performance.now() - this.#heardAt) * shareOfQuiet));
      await sleep(pause, undefined, { signal: this.#pause.signal }).catch(() => undefined);
    }
  }

  async #look(): Promise<void> {
    if (performance.now() - this.#renewedAt > RENEWAL_MILLISECONDS) await this.#renew();
    if (this.#away.size === 0 && this.#roster.leads()) return;
    for (const parcel of await collect(this.#parts.store, this.#roster.address)) {
      this.#heardAt = performance.now();
      if ("results" in parcel) for (const [id, result] of parcel.results) this.#settle(id, result);
      else this.#assistant.serve(parcel).catch(() => undefined);
    }
  }

  async #renew(): Promise<void> {
    const gone = await this.#roster.renew();
    this.#renewedAt = performance.now();
    if (this.#roster.leads()) await Promise.all(gone.map((address) => collect(this.#parts.store, address)));
  }
}

/** Each SQL text goes to one worker, which may still have it parsed. Other tasks take turns. */
function placeOf({ kind, input }: Task, turn: number): number {
  const sql = kind === "tables" ? input.key : kind === "trace" ? input.merged.sql?.key : undefined;
  return sql ? Buffer.from(sql, "base64url").readUInt32LE() : turn;
}
