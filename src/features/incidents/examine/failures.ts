import { environmentOfJob } from "../../../graph/environments.js";
import type { Reading } from "../../../graph/read/reading.js";
import { rowId } from "../../../graph/store/records.js";
import type { Row } from "../../../graph/store/store.js";
import { flowsInto } from "../../../graph/walk/flows.js";
import { startStampOf } from "../../../model/activity.js";
import { PRODUCTION } from "../../../model/environments.js";
import type { Key } from "../../../model/hash.js";
import type { Activity, RunState, Statement } from "../../../model/records.js";
import { isScheduled } from "../../../model/rhythm.js";
import { timeOf } from "../../../model/stamp.js";
import type { Micros } from "../../../model/time.js";
import { failureWords, isFailure, namesOutput } from "../../changes/run-changes.js";
import { wasEnded } from "../../changes/stopped-jobs.js";
import { timeOfWrite } from "../../changes/writers.js";
import { type Finding, LIFETIME, NEWS, words } from "../findings.js";

export interface Ended {
  key: Key;
  run: Activity;
  state: RunState;
  startedAt: Micros;
  endedAt: Micros;
  /** The order of its write of the dataset, if it names that. */
  touch?: string;
}

export const RUNS_SEARCHED = 20;

/** The failed runs that were to write a dataset, and that nothing has made good. `writes` and `touches` are its newest. */
export async function failureOf(
  reading: Reading,
  dataset: Key,
  writes: readonly Statement[],
  touches: readonly Row<"touches">[],
): Promise<Finding | undefined> {
  const failed = touches.map(({ value }) => value).filter(({ role, state }) => role === "write" && isFailure(state));
  const jobs = new Set([...(await flowsInto(reading, dataset)), ...failed].flatMap(({ job }) => job ?? []));
  const ofJobs = await Promise.all(
    [...jobs].map((job) => {
      const named = failed.flatMap((touch) => (touch.job === job ? touch.activity : []));
      return failureOfJob(reading, dataset, job, named, writes);
    }),
  );
  return ofJobs.filter((one) => one !== undefined).sort((a, b) => b.newsUntil - a.newsUntil)[0];
}

async function failureOfJob(
  reading: Reading,
  dataset: Key,
  job: Key,
  named: readonly Key[],
  writes: readonly Statement[],
): Promise<Finding | undefined> {
  const rows = await reading.scan("jobRuns", { group: job, descending: true, limit: RUNS_SEARCHED });
  if (named.length === 0 && !rows.some(({ value }) => isFailure(value.state))) return undefined;
  const keys = new Set([...named, ...rows.map(({ value }) => value.activity)]);
  const runs = (await Promise.all([...keys].map((key) => endedRun(reading, dataset, key)))).flat();
  const isMended = (failure: Ended): boolean =>
    wasRetried(failure, runs) ||
    writes.some(
      (write) =>
        // A job that has run only once may have a new name each time.
        (write.job === job || write.replaces || write.rebuilds || rows.length === 1) &&
        isRetryOf(failure, timeOfWrite(write), write.startedAt, write.job === job ? write.parent : undefined),
    );
  const failures = runs.filter((run) => isFailure(run.state) && !isMended(run)).sort((a, b) => a.endedAt - b.endedAt);
  const [first, last] = [failures[0], failures.at(-1)];
  const starts = rows.map(({ order }) => timeOf(order));
  if (!first || !last || isByHand(last.run, starts)) return undefined;
  const [environment, isOver] = await Promise.all([
    environmentOfJob(reading, job),
    wasEnded(reading, job, dataset, last.endedAt),
  ]);
  if (environment !== PRODUCTION || isOver) return undefined;
  return {
    kind: "RUN_FAILED",
    dataset,
    job,
    activity: last.key,
    words: words`A run of ${{ job }}, which writes ${{ dataset }}, ${failureWords(last.state)}.`,
    since: first.endedAt,
    newsUntil: last.endedAt + NEWS.ofEvent,
    until: last.endedAt + LIFETIME,
    workedAt: writes.findLast((write) => write.job === job && write.startedAt < first.startedAt)?.startedAt,
    sharedCause: `job ${job}`,
    evidence: last.touch === undefined ? undefined : [last.touch],
  };
}

/** Nothing for a run that goes on, or that was to write only other datasets. */
async function endedRun(reading: Reading, dataset: Key, key: Key): Promise<Ended[]> {
  const run = await reading.get("activities", key);
  const prefix = rowId("touches", dataset);
  const touch = run?.derived.find((id) => id.startsWith(prefix) && id.endsWith("w"))?.slice(prefix.length);
  return run && touch === undefined && namesOutput(run) ? [] : ended(key, run).map((one) => ({ ...one, touch }));
}

export function ended(key: Key, run: Activity | undefined): Ended[] {
  return run?.end ? [{ key, run, state: run.end[1], startedAt: timeOf(startStampOf(run)), endedAt: timeOf(run.end[0]) }] : [];
}

export function wasRetried(failure: Ended, runs: readonly Ended[]): boolean {
  return runs.some(
    ({ state, endedAt, startedAt, run }) =>
      state === "COMPLETED" && isRetryOf(failure, endedAt, startedAt, run.facts.parent?.[1]),
  );
}

/** A task that ran beside the failed one, under the same parent, did other work. */
function isRetryOf(failure: Ended, endedAt: Micros, startedAt: Micros, parent: Key | null | undefined): boolean {
  const isSibling = Boolean(parent) && parent === failure.run.facts.parent?.[1];
  return endedAt > failure.endedAt && (!isSibling || startedAt >= failure.endedAt);
}

/** Whoever runs a query by hand sees it fail. */
export function isByHand({ facts }: Activity, starts: readonly Micros[]): boolean {
  const [observed, engine] = [facts.observed?.[1], facts.engine?.[1]];
  const isQuery = observed ? observed !== "scheduled" : (engine === "trino" || engine === "hive") && !facts.parent?.[1];
  return isQuery && !isScheduled(starts);
}
