import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker as Thread } from "node:worker_threads";
import type { Logger } from "pino";
import type { Papers, Registers } from "../../features/access/pass.js";
import type { GraphqlRequest } from "../../graphql/endpoint.js";
import type { Config } from "../config.js";
import { HttpError } from "../http-error.js";
import type { QueryAnswer, QueryThread, RegisterCalls } from "./query-thread.js";
import { connectThreads } from "./thread-calls.js";
import { mapSecondsOf } from "./time-limits.js";

const THREAD_FILE = createRequire(import.meta.url).resolve("#threads/query-thread");
/** A query stops itself at its deadline. One that has not answered this much later is stuck in a single step. */
const GRACE_MILLISECONDS = 20_000;
const STOP_MILLISECONDS = 3000;
/** Half of V8's own choice. The space for new objects stays in memory at its largest. */
const YOUNG_MEGABYTES = 24;

interface Running {
  thread: Thread;
  remote: QueryThread;
  isReady: boolean;
}

/** Runs GraphQL and erasure maps on a thread of their own, so that no query can stall intake. A thread that dies or is stuck is replaced. */
export class QueryHost {
  readonly #config: Config;
  readonly #registers: Registers;
  readonly #logger: Logger;
  #running: Running | undefined;

  constructor(config: Config, registers: Registers, logger: Logger) {
    this.#config = config;
    this.#registers = registers;
    this.#logger = logger;
    this.#current();
  }

  problem(): string | undefined {
    return this.#current().isReady ? undefined : "Queries are starting.";
  }

  answer(request: GraphqlRequest, papers: Papers, requestId: string): Promise<QueryAnswer> {
    return this.#watched(requestId, this.#config.querySeconds, (remote) => remote.answer(request, papers, requestId));
  }

  /** It takes JSON and gives JSON, since either may be too large to read or write where events arrive. */
  async erasureMap(body: Uint8Array, papers: Papers, requestId: string): Promise<Buffer> {
    const { bytes } = await this.#watched(requestId, mapSecondsOf(this.#config), (remote) => remote.erasureMap(body, papers));
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  async stop(): Promise<void> {
    if (!this.#running) return;
    const { thread, remote } = this.#running;
    await Promise.race([remote.close().catch(() => undefined), sleep(STOP_MILLISECONDS, undefined, { ref: false })]);
    await thread.terminate();
  }

  async #watched<Result>(requestId: string, seconds: number, ask: (remote: QueryThread) => Promise<Result>): Promise<Result> {
    const { thread, remote } = this.#current();
    const watchdog = setTimeout(
      () => {
        this.#logger.error({ requestId }, "A query did not stop at its deadline. Its thread is replaced.");
        thread.terminate();
      },
      seconds * 1000 + GRACE_MILLISECONDS,
    );
    try {
      return await ask(remote);
    } finally {
      clearTimeout(watchdog);
    }
  }

  #current(): Running {
    if (this.#running) return this.#running;
    const thread = new Thread(THREAD_FILE, {
      workerData: this.#config,
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MEGABYTES },
    });
    const remote = connectThreads<QueryThread, RegisterCalls>(thread, {
      callRegister: (name, method, args) => Reflect.get(this.#registers[name], method).apply(this.#registers[name], args),
    });
    const running: Running = { thread, remote, isReady: false };
    thread
      .on("error", (error) => this.#logger.error({ err: error }, "The thread for queries stopped. It will be started again."))
      .on("exit", () => {
        this.#running = undefined;
        remote.$close(
          new HttpError(503, "The thread for queries stopped, and is started again. The server's log has the cause."),
        );
      });
    running.remote.ready().then(
      () => {
        running.isReady = true;
      },
      () => undefined,
    );
    this.#running = running;
    return running;
  }
}
