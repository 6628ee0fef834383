import { createRequire } from "node:module";
import { Piscina } from "piscina";
import type { SqlOptions } from "../../sql-lineage/types.js";

export interface SqlTask {
  sql: string;
  options: SqlOptions;
}

/** A function of sql-thread.ts. */
export type SqlTaskName = "tables" | "analyze";

const THREAD_FILE = createRequire(import.meta.url).resolve("#threads/sql-thread");
const IDLE_MILLISECONDS = 60_000;

/** A third of V8's own choice. It is room for short-lived objects, and limits no statement. */
const resourceLimits = { maxYoungGenerationSizeMb: 16 };

function startPool(maxThreads: number): Piscina {
  const pool = new Piscina({ filename: THREAD_FILE, minThreads: 0, maxThreads, idleTimeout: IDLE_MILLISECONDS, resourceLimits });
  // An answer that crosses with its task's abort is an error of the pool, which would end the process. A task's own errors reach it.
  return pool.on("error", () => undefined);
}

/** Threads that start when they are needed. A task that runs out of time ends its thread, and the next task gets a new one. */
export class SqlPool {
  readonly #mostThreads: number;
  #pool: Piscina | undefined;

  constructor(mostThreads = 1) {
    this.#mostThreads = mostThreads;
  }

  async run<T>(name: SqlTaskName, tasks: readonly SqlTask[], seconds: number): Promise<T[]> {
    this.#pool ??= startPool(this.#mostThreads);
    // Starting the thread loads the parser, which is not the statement's time.
    if (this.#pool.idleThreads === 0) await this.#pool.run([], { name: "tables" });
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), seconds * 1000);
    try {
      return JSON.parse(await this.#pool.run(tasks, { name, signal: limit.signal }));
    } catch (error) {
      throw limit.signal.aborted ? new Error(`it took more than ${seconds} s, a limit that --sql-seconds raises`) : error;
    } finally {
      clearTimeout(timer);
    }
  }

  async close(): Promise<void> {
    await this.#pool?.destroy();
  }
}
