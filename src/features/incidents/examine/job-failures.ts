import { environmentOfDataset, environmentOfJob } from "../../../graph/environments.js";
import type { Reading } from "../../../graph/read/reading.js";
import { FAILURES } from "../../../graph/store/listings.js";
import { parseRowId } from "../../../graph/store/records.js";
import { runOf } from "../../../model/activity.js";
import { commonEnvironment, PRODUCTION } from "../../../model/environments.js";
import { inBatches } from "../../../model/groups.js";
import type { Key } from "../../../model/hash.js";
import { type Activity, NO_OUTPUT } from "../../../model/records.js";
import { startOf, timeOf } from "../../../model/stamp.js";
import type { Micros } from "../../../model/time.js";
import { failureWords, isFailure, namesOutput } from "../../changes/run-changes.js";
import { wasEnded } from "../../changes/stopped-jobs.js";
import { type Finding, LIFETIME, NEWS, words } from "../findings.js";
import { type Ended, ended, isByHand, RUNS_SEARCHED, wasRetried } from "./failures.js";

/** The failures of jobs that are not known to write anything, and that no dataset's symptom can therefore show. */

const RUNS_AT_ONCE = 500;

/** The jobs that may have such a failure. `read` gives a reading that holds nothing yet. */
export async function jobsFailedLately(read: () => Reading, now: Micros): Promise<Set<Key>> {
  const keys: Key[] = [];
  for await (const { value } of read().rows("jobRuns", { group: FAILURES, from: startOf(now - LIFETIME) }))
    keys.push(value.activity);
  const jobs = new Set<Key>();
  for (const part of inBatches(keys, RUNS_AT_ONCE)) {
    const reading = read();
    for (const run of await Promise.all(part.map((key) => reading.get("activities", key))))
      if (run?.facts.job?.[1] && !namesOutput(run)) jobs.add(run.facts.job[1]);
  }
  return jobs;
}

/** Its failed runs that no later one has made good. */
export async function failureWithoutOutput(reading: Reading, job: Key): Promise<Finding | undefined> {
  const rows = await reading.scan("jobRuns", { group: job, descending: true, limit: RUNS_SEARCHED });
  if (!rows.some(({ value }) => isFailure(value.state))) return undefined;
  const runs = (
    await Promise.all(rows.map(async ({ value: { activity } }) => ended(activity, await reading.get("activities", activity))))
  )
    .flat()
    .sort((a, b) => a.endedAt - b.endedAt);
  const failures = runs.filter((one) => isFailure(one.state) && !wasRetried(one, runs));
  const [first, last] = [failures[0], failures.at(-1)];
  const starts = rows.map(({ order }) => timeOf(order));
  if (!first || !last || namesOutput(last.run) || isByHand(last.run, starts)) return undefined;
  const [isOwn, isOver, isToldElsewhere, reads] = await Promise.all([
    isProductions(reading, job, last.run),
    wasEnded(reading, job, NO_OUTPUT, last.endedAt),
    isSpokenFor(reading, last),
    readsOf(reading, job),
  ]);
  if (!isOwn || isOver || isToldElsewhere) return undefined;
  return {
    kind: "RUN_FAILED",
    job,
    reads,
    activity: last.key,
    words: words`A run of ${{ job }} ${failureWords(last.state)}.`,
    since: first.endedAt,
    newsUntil: last.endedAt + NEWS.ofEvent,
    until: last.endedAt + LIFETIME,
    workedAt: runs.findLast(({ state, startedAt }) => state === "COMPLETED" && startedAt < first.startedAt)?.startedAt,
    sharedCause: `job ${job}`,
  };
}

function touchesOf({ derived }: Activity): ReturnType<typeof parseRowId>[] {
  return derived.map(parseRowId).filter(({ table }) => table === "touches");
}

/** dbt gives a test the same name under every target, so only what a run read says whose it was. */
async function isProductions(reading: Reading, job: Key, run: Activity): Promise<boolean> {
  const [own, ...ofInputs] = await Promise.all([
    environmentOfJob(reading, job),
    ...touchesOf(run).map(({ group }) => environmentOfDataset(reading, group)),
  ]);
  return own === PRODUCTION && commonEnvironment(ofInputs) === PRODUCTION;
}

/** A run that failed since a test did, or since a run within it did, as a DAG does, is no cause of its own. */
async function isSpokenFor(reading: Reading, { key, run }: Ended): Promise<boolean> {
  const children = await reading.scan("children", { group: runOf(key, run) });
  const within = (await Promise.all(children.map(({ value }) => reading.get("activities", value.activity)))).flatMap(
    (child) => child ?? [],
  );
  if (within.some(({ end }) => isFailure(end?.[1]))) return true;
  const touches = await Promise.all(
    [run, ...within].flatMap(touchesOf).map(({ group, order }) => reading.get("touches", group, order)),
  );
  return touches.some((touch) => touch?.assertions?.some(({ success }) => !success));
}

async function readsOf(reading: Reading, job: Key): Promise<Key[]> {
  const statements = (await reading.get("flows", NO_OUTPUT, job))?.head?.statements ?? [];
  const lineages = await Promise.all(statements.map(({ lineage }) => reading.outline(lineage)));
  return lineages.flatMap(({ sources }) => sources.map(({ dataset }) => dataset));
}
