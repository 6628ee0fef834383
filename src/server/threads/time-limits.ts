import type { Config } from "../config.js";

const LEAST_SECONDS = 120;
/** Room for every try at one SQL text. */
const SQL_LIMITS_PER_STEP = 12;

export function stepSecondsOf({ stepSeconds, sqlSeconds }: Config): number {
  return stepSeconds ?? Math.max(LEAST_SECONDS, SQL_LIMITS_PER_STEP * sqlSeconds);
}

export function outOfTime(config: Config): string {
  return `a step took more than ${stepSecondsOf(config)} s, the limit that --step-seconds sets`;
}

export const OUT_OF_MEMORY = "it ran out of memory";

export function causeOfDeath(error: NodeJS.ErrnoException): string {
  return error.code === "ERR_WORKER_OUT_OF_MEMORY" ? OUT_OF_MEMORY : String(error);
}

/** An erasure map may read the whole warehouse, and cannot be asked for in parts. */
export function mapSecondsOf({ querySeconds }: Pick<Config, "querySeconds">): number {
  return 8 * querySeconds;
}
