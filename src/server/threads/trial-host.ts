import { type ChildProcess, fork } from "node:child_process";
import { createRequire } from "node:module";
import type { TrialOutcome, Trials } from "../../derive/guard/step-guard.js";
import type { Config } from "../config.js";
import { Stopwatch } from "./stopwatch.js";
import { outOfTime, stepSecondsOf } from "./time-limits.js";

const PROCESS_FILE = createRequire(import.meta.url).resolve("#threads/trial-process");
const ASKED_TO_END: readonly (string | null)[] = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Runs steps in a child process, since some failures end a whole process and not only its thread. */
export class TrialHost implements Trials {
  readonly #config: Config;
  #child: ChildProcess | undefined;
  #ended: Promise<unknown> | undefined;

  constructor(config: Config) {
    this.#config = config;
  }

  async step(): Promise<TrialOutcome> {
    if (!this.#child?.connected) {
      this.#child = fork(PROCESS_FILE, { stdio: ["ignore", "ignore", "inherit", "ipc"] }).on("error", () => undefined);
      const started = await this.#ask(this.#child, this.#config, Number.POSITIVE_INFINITY);
      if (started.kind !== "done") {
        await this.close();
        return { kind: "interrupted", cause: `The process that tries work apart did not start: ${started.cause}` };
      }
    }
    const outcome = await this.#ask(this.#child, "step", stepSecondsOf(this.#config));
    if (outcome.kind === "failed") await this.close();
    return outcome;
  }

  async close(): Promise<void> {
    const child = this.#child;
    this.#child = undefined;
    if (child?.kill("SIGKILL")) this.#ended = new Promise((resolve) => child.once("exit", resolve));
    await this.#ended;
  }

  #ask(child: ChildProcess | undefined, message: Config | "step", seconds: number): Promise<TrialOutcome> {
    return new Promise((resolve) => {
      const interrupted = (cause: unknown): void => end({ kind: "interrupted", cause: String(cause) });
      const exited = (code: number | null, signal: string | null): void =>
        child !== this.#child || ASKED_TO_END.includes(signal)
          ? interrupted("The process that tries work apart was stopped.")
          : end({ kind: "failed", cause: `its process ended with ${signal ?? `status ${code}`}` });
      const stopwatch = new Stopwatch((passed) => passed > seconds && end({ kind: "failed", cause: outOfTime(this.#config) }));
      const end = (outcome: TrialOutcome): void => {
        stopwatch.stop();
        child?.off("message", end).off("exit", exited).off("error", interrupted);
        resolve(outcome);
      };
      if (child?.connected) child.on("message", end).on("exit", exited).on("error", interrupted).send(message);
      else interrupted("The process that tries work apart is not running.");
    });
  }
}
