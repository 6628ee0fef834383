import { totalmem } from "node:os";
import { setFlagsFromString } from "node:v8";
import type { ResourceLimits } from "node:worker_threads";
import { type Config, isCluster } from "./config.js";

/** V8's defaults suit a web page. These suit a process that works in batches, for a long time. */

/** Up to this size, a process trades memory for time. Embedded mode is meant for small machines. */
const SMALL_PROCESS_BYTES = { embedded: 450e6, cluster: 1000e6 };
const CHECK_MILLISECONDS = 500;

export function setUpEngine(config: Config): void {
  // A closure's machine code goes at each full collection. Node 20 has no middle tier, and would compile them all again and again.
  if (process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=400000");
  paceHeapGrowth(smallProcessBytes(config));
}

/** With much room for young objects, most that a step makes are dead before they are first copied. */
export function workerLimits(config: Config): ResourceLimits {
  return { maxYoungGenerationSizeMb: smallProcessBytes(config) >= SMALL_PROCESS_BYTES.cluster ? 192 : 24 };
}

function smallProcessBytes(config: Config): number {
  const available = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return Math.min(SMALL_PROCESS_BYTES[isCluster(config) ? "cluster" : "embedded"], available / 2);
}

/**
 * Left alone, V8 lets each thread's heap grow to four times what is in use before it collects. Collecting early instead
 * costs a fifth of the processor time, so a server does that only while it is large.
 */
function paceHeapGrowth(smallBytes: number): void {
  let percent: number | undefined;
  const pace = (): void => {
    const wanted = residentBytes() < smallBytes ? 150 : 25;
    if (wanted !== percent) setFlagsFromString(`--heap-growing-percent=${wanted}`);
    percent = wanted;
  };
  pace();
  setInterval(pace, CHECK_MILLISECONDS).unref();
}

function residentBytes(): number {
  try {
    return process.memoryUsage.rss();
  } catch {
    // Linux tells the size in a file, which cannot be opened while the process is out of descriptors.
    return Infinity;
  }
}
