import { availableParallelism } from "node:os";
import DataLoader from "dataloader";
import { LRUCache } from "lru-cache";
import { keyOf } from "../../model/hash.js";
import type { SqlAnalysis, SqlOptions, SqlTables } from "../../sql-lineage/types.js";
import { SqlPool, type SqlTask, type SqlTaskName } from "./sql-pool.js";

export const DEFAULT_SQL_SECONDS = 10;

/** The second try is long enough that only a sick machine fails it, since the engine's count of steps bounds its work. */
const secondTrySeconds = (first: number): number => Math.max(9 * first, 60);

/** Two cores are left to intake and the worker. */
const LANES = Math.max(1, Math.min(4, availableParallelism() - 2));
/** Long texts and second tries may take seconds, so they have a lane apart, where they hold up only their like. */
const SLOW_LANE = LANES;
const LONG_TEXT = 50_000;
/** Waking a thread takes a third as long as reading a usual text. */
const TEXTS_AT_ONCE = 16;

/**
 * Reads SQL on threads of its own, so that no statement can stall intake, queries or a heartbeat. The clock never decides an
 * answer: a reading that runs out of time, or whose thread dies, is tried once more, and after that it is an error.
 */
export class SqlReader {
  readonly #seconds: number;
  readonly #pool: Pick<SqlPool, "run" | "close">;
  readonly #tables = new LRUCache<string, Promise<SqlTables>>({ max: 2000 });
  /** The last batch of each lane. */
  readonly #turns: Promise<unknown>[] = [];
  readonly #batches = { tables: this.#batcher("tables"), analyze: this.#batcher("analyze") };
  #batchesSent = 0;

  constructor(seconds = DEFAULT_SQL_SECONDS, pool: Pick<SqlPool, "run" | "close"> = new SqlPool(LANES + 1)) {
    this.#seconds = seconds;
    this.#pool = pool;
  }

  /** `id` stands for the SQL in the cache, when the caller already has a hash of it. */
  tables(sql: string, dialect: string | undefined, id = keyOf(sql)): Promise<SqlTables> {
    const key = `${id}${dialect}`;
    let tables = this.#tables.get(key);
    if (!tables) {
      tables = this.#read<SqlTables>("tables", { sql, options: { dialect } });
      this.#tables.set(key, tables);
      tables.catch(() => this.#tables.delete(key));
    }
    return tables;
  }

  analyze(sql: string, options: SqlOptions): Promise<SqlAnalysis> {
    return this.#read<SqlAnalysis>("analyze", { sql, options });
  }

  async close(): Promise<void> {
    await Promise.all(this.#turns);
    await this.#pool.close();
  }

  #read<T>(name: SqlTaskName, task: SqlTask): Promise<T> {
    const isLong = task.sql.length > LONG_TEXT;
    const first = isLong ? this.#inTurn(name, [task], this.#seconds).then(([result]) => result) : this.#batches[name].load(task);
    return first
      .catch(async () => (await this.#inTurn(name, [task], secondTrySeconds(this.#seconds)))[0])
      .catch((cause: Error) => {
        throw new Error(`The SQL was not read, in two tries: ${cause.message}.`, { cause });
      }) as Promise<T>;
  }

  #batcher(name: SqlTaskName): DataLoader<SqlTask, unknown> {
    const read = (tasks: readonly SqlTask[]): Promise<unknown[]> =>
      this.#inTurn(name, tasks, this.#seconds, this.#batchesSent++ % LANES);
    return new DataLoader(read, { cache: false, maxBatchSize: TEXTS_AT_ONCE });
  }

  /** One batch at a time in each lane, so that its time limit does not count its wait. */
  #inTurn(name: SqlTaskName, tasks: readonly SqlTask[], seconds: number, lane = SLOW_LANE): Promise<unknown[]> {
    const results = Promise.resolve(this.#turns[lane]).then(() => this.#pool.run(name, tasks, seconds));
    const turn = results.catch(() => undefined);
    this.#turns[lane] = turn;
    // The callers go on only once the next batch is with the thread, so that both work at once.
    return turn.then(() => results);
  }
}
