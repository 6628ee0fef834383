import type { Log } from "../../graph/log.js";
import { GRAPH_GENERATION } from "../../graph/progress.js";
import type { SqlReading } from "../../graph/read/reading.js";
import type { Records } from "../../graph/store/records.js";
import { type Change, type Guard, type Store, StoreError } from "../../graph/store/store.js";
import type { ContentTable } from "../../graph/store/tables.js";
import type { NamingRules } from "../../model/naming.js";
import { RecordsWithContents } from "../contents.js";
import { createMemory, type Memory } from "../draft.js";
import { traceOutcomes } from "../lineage/outcomes.js";
import { readSpan } from "./read-entries.js";
import type { RunTask, Task, TaskKind, TaskResult } from "./task.js";

export interface WorkshopParts {
  store: Store;
  log: Log;
  sql: SqlReading;
}

/** One unbroken series of steps by one deriver. Whatever is remembered for it is good only while it lasts. */
export interface Session {
  id: string;
  naming: NamingRules;
  generation: number;
  entriesInAStep: number;
}

/** Does the tasks of one session on this worker, and stores the content that they make. */
export class Workshop {
  readonly session: Session;
  readonly memory: Memory;
  readonly #parts: WorkshopParts;
  #records: Records | undefined;
  #lastWrite: Promise<unknown> = Promise.resolve();
  readonly #commits = { begun: 0, ended: 0 };

  constructor(parts: WorkshopParts, session: Session) {
    this.session = session;
    this.memory = createMemory(session.naming, session.entriesInAStep);
    this.#parts = parts;
  }

  readonly run: RunTask = (task) => this.#run(task as Task) as Promise<TaskResult<typeof task.kind>>;

  /** Stores all content so far, unless there are fewer than `least` items of it, or a commit has taken it along meanwhile. */
  save(least = 1): Promise<void> {
    const commits = this.#commits.begun;
    return this.#inTurn(async () => {
      const content = this.memory.contents.unsaved();
      if (content.length < least || commits !== this.#commits.begun) return;
      const guard = { counter: GRAPH_GENERATION, expected: this.session.generation, shared: true } as const;
      if (!(await this.#write(content, [], guard))) throw new StoreError("The graph has been emptied for a rebuild.");
    });
  }

  /** Commits a step, with the content so far. What is made from now on is stored after it, so that it counts as the next step's. */
  commit(changes: readonly Change[], guard: Guard): Promise<boolean> {
    const { contents } = this.memory;
    const content = contents.unsaved();
    const isUnsaved = ({ table, group }: Change): boolean => contents.unsavedValue(table as ContentTable, group) !== undefined;
    this.#commits.begun++;
    return this.#inTurn(() => this.#write(content.filter(isUnsaved), changes, guard).finally(() => this.#commits.ended++));
  }

  isCommitting(): boolean {
    return this.#commits.ended < this.#commits.begun;
  }

  async #write(content: readonly Change[], changes: readonly Change[], guard: Guard): Promise<boolean> {
    const isDone = await this.#parts.store.commit(content.concat(changes), guard);
    if (isDone) this.memory.contents.saved(content);
    return isDone;
  }

  /** Two writes at once would lock the same datasets, and could deadlock. */
  #inTurn<Result>(write: () => Promise<Result>): Promise<Result> {
    const written = this.#lastWrite.then(write);
    this.#lastWrite = written.catch(() => undefined);
    return written;
  }

  #run({ kind, input }: Task): Promise<TaskResult<TaskKind>> {
    const { log, sql } = this.#parts;
    if (kind === "read") return readSpan(log, input, this.memory);
    if (kind === "tables") return sql.tables(input.sql, input.dialect, input.key);
    return traceOutcomes({ records: this.#sharedRecords(), sql, keep: this.memory.contents.keep }, input);
  }

  /** Tasks that begin together share their calls to the store. */
  #sharedRecords(): Records {
    if (!this.#records) {
      this.#records = new RecordsWithContents(this.#parts.store, this.memory.rows, this.memory.contents);
      setImmediate(() => {
        this.#records = undefined;
      });
    }
    return this.#records;
  }
}
