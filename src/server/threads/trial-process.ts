import { createRequire } from "node:module";
// Passes messages between a TrialHost and a thread. This one stays free, to end the process when its parent has gone.
import { totalmem } from "node:os";
import { Worker as Thread } from "node:worker_threads";
import type { TrialOutcome } from "../../derive/guard/step-guard.js";
import { type Config, MEGABYTE } from "../config.js";
import { causeOfDeath, OUT_OF_MEMORY } from "./time-limits.js";

const THREAD_FILE = createRequire(import.meta.url).resolve("#threads/trial-thread");
/** Beyond a container's limit the kernel may kill the server too, and then nobody has seen what happened. */
const MOST_BYTES = Math.max(512 * MEGABYTE, 0.6 * Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY));

const tell = (outcome: TrialOutcome): unknown => process.send?.(outcome);
const fail = (cause: string): unknown => tell({ kind: "failed", cause });

process.once("disconnect", () => process.kill(process.pid, "SIGKILL"));
process.once("message", (config: Config) => {
  const thread = new Thread(THREAD_FILE, { workerData: config })
    .on("message", tell)
    .on("error", (error) => fail(causeOfDeath(error)))
    .on("exit", (code) => fail(`its thread ended with status ${code}`));
  process.on("message", (message) => thread.postMessage(message));
  setInterval(() => process.memoryUsage.rss() > MOST_BYTES && fail(OUT_OF_MEMORY), 50).unref();
});
