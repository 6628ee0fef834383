import DataLoader from "dataloader";
import type { SqlReading } from "../../graph/read/reading.js";
import type { Memory } from "../draft.js";
import type { RunTask, Task, TaskKind, TaskResult } from "./task.js";
import type { Workshop } from "./workshop.js";

/** The step goes on without a task's result. The task goes on too, and a later step finds it. */
export class Overdue extends Error {}

/** What a step gives a task that an earlier one has given up on. */
const GLANCE_MILLISECONDS = 200;

const overdue = new WeakSet<Promise<unknown>>();

/** One step's way to its tasks. Each is done once and then remembered, and none can hold the step up for long. */
export class StepTasks {
  readonly #run: RunTask;
  readonly #workshop: Workshop;
  readonly #results: Record<TaskKind, Memory["results"]>;
  readonly #patience: number | undefined;
  readonly #waiting = new Set<() => void>();
  #stall: NodeJS.Timeout | undefined;

  /** It gives up on its tasks once none has ended for `patience` milliseconds, unless they may be waiting for a commit. */
  constructor(run: RunTask, workshop: Workshop, patience: number | undefined) {
    const { results, passing } = workshop.memory;
    this.#run = run;
    this.#workshop = workshop;
    this.#results = { read: passing, tables: passing, trace: results };
    this.#patience = patience;
  }

  /** The tables of texts that are asked for together arrive together, so that looking them up is one call to the store. */
  readonly tables: SqlReading["tables"] = (sql, dialect, key) => this.#tables.load({ sql, dialect, key });
  readonly #tables = new DataLoader(
    (inputs: readonly Task<"tables">["input"][]) =>
      Promise.all(
        inputs.map((input) =>
          this.result(`tables|${input.key ?? input.sql}|${input.dialect}`, { kind: "tables", input }).catch(
            (error: Error) => error,
          ),
        ),
      ),
    { cache: false },
  );

  /** The result of the task that has this id, if it was asked for before. */
  earlier<Kind extends TaskKind>(id: string, kind: Kind): TaskResult<Kind> | Promise<TaskResult<Kind>> | undefined {
    const known = this.#results[kind].get(id) as TaskResult<Kind> | Promise<TaskResult<Kind>> | undefined;
    return known instanceof Promise ? this.#await(id, kind, known) : known;
  }

  async result<Kind extends TaskKind>(id: string, task: Task<Kind>): Promise<TaskResult<Kind>> {
    return this.earlier<Kind>(id, task.kind as Kind) ?? this.#await(id, task.kind, this.#run(task));
  }

  async #await<Result extends object>(id: string, kind: TaskKind, task: Promise<Result>): Promise<Result> {
    const results = this.#results[kind];
    results.set(id, task);
    try {
      const result = await (this.#patience === undefined ? task : this.#patiently(task, this.#patience));
      results.set(id, result);
      return result;
    } catch (error) {
      // A failure, such as SQL that was not read in time, says nothing about the next try.
      if (!(error instanceof Overdue)) results.delete(id);
      throw error;
    }
  }

  #patiently<Result>(task: Promise<Result>, patience: number): Promise<Result> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        overdue.add(task);
        reject(new Overdue());
      };
      task.then(resolve, reject);
      if (overdue.has(task)) return void setTimeout(giveUp, GLANCE_MILLISECONDS);
      const ended = (): unknown => this.#waiting.delete(giveUp) && this.#stall?.refresh();
      task.then(ended, ended);
      this.#waiting.add(giveUp);
      this.#stall = this.#stall?.refresh() ?? setTimeout(() => this.#giveUpOnAll(), patience).unref();
    });
  }

  #giveUpOnAll(): void {
    if (this.#waiting.size > 0 && this.#workshop.isCommitting()) return void this.#stall?.refresh();
    for (const giveUp of this.#waiting) giveUp();
    this.#waiting.clear();
  }
}
