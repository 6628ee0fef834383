import type { Reading } from "../../../graph/read/reading.js";
import type { Row } from "../../../graph/store/store.js";
import { flowGroup } from "../../../graph/walk/effective-lineage.js";
import { flowsInto } from "../../../graph/walk/flows.js";
import { historyEnd } from "../../../graph/walk/observed-lineage.js";
import { WEEK } from "../../../model/durations.js";
import type { Key } from "../../../model/hash.js";
import { median } from "../../../model/median.js";
import { compareText } from "../../../model/names.js";
import type { Statement } from "../../../model/records.js";
import { isScheduled, type NextRun, nextRunOf, RUNS_FOR_RHYTHM } from "../../../model/rhythm.js";
import { timeOf } from "../../../model/stamp.js";
import type { Micros } from "../../../model/time.js";
import { type DatasetHead, kindOf } from "../../catalog/kinds.js";
import { wasEnded } from "../../changes/stopped-jobs.js";
import { timeOfWrite } from "../../changes/writers.js";
import type { DatasetFacts } from "../findings.js";

export const WRITES_KEPT = 4;

export type WriteList = Row<"statements" | "bareWrites">[];

export type Freshness = Pick<DatasetFacts, "follows" | "writes" | "job" | "habit" | "paceHoldsUntil" | "knownUntil">;

/** The newest completed writes of each job that has written a dataset, all together and oldest first. */
export async function writesOf(reading: Reading, dataset: Key, limit: number): Promise<Statement[]> {
  return newestAmong(await writeLists(reading, dataset, limit), limit);
}

/** Two lists for each job, with sources and without, newest first. */
export async function writeLists(reading: Reading, dataset: Key, limit: number): Promise<WriteList[]> {
  return Promise.all(
    (await flowsInto(reading, dataset)).flatMap(({ job }) =>
      (["statements", "bareWrites"] as const).map((table) =>
        reading.scan(table, { group: flowGroup(job, dataset), descending: true, limit }),
      ),
    ),
  );
}

export function newestAmong(lists: readonly WriteList[], limit: number): Statement[] {
  return lists.flatMap((rows) => rows.slice(0, limit).map(({ value }) => value)).sort((a, b) => compareText(a.stamp, b.stamp));
}

/** No schedule is missed before a little more than the shortest of the last waits has passed. */
export function paceHoldsUntil(writes: readonly Micros[]): Micros | undefined {
  const waits = waitsBetween(writes);
  return waits.length < 2 ? undefined : (writes.at(-1) ?? 0) + 1.1 * Math.min(...waits);
}

function waitsBetween(times: readonly Micros[]): Micros[] {
  return times.slice(1).map((time, index) => time - (times[index] ?? time));
}

/** When it was written, and whether it needs to be. */
export async function freshnessOf(reading: Reading, dataset: DatasetHead, recent: readonly Statement[]): Promise<Freshness> {
  const newest = recent.at(-1);
  if (!newest) {
    const stated = (await flowsInto(reading, dataset.key)).flatMap(({ head }) => head?.statements ?? []);
    const follows = stated.some(({ view }) => view) || (await kindOf(reading, dataset)) !== "DATASET";
    return { follows, writes: [], job: stated[0]?.job };
  }
  const streams = await Promise.all(recent.map(({ streaming, activity }) => streaming && reading.get("activities", activity)));
  // A stream whose end was never sent is over once its job has started again.
  const lastStreams = new Map(recent.map(({ job }, index) => [job, streams[index]]));
  const times = recent.map(({ stamp }, index) => timeOf(streams[index]?.end?.[0] ?? stamp));
  const writes = times.sort((a, b) => a - b).slice(-WRITES_KEPT);
  const imported = newest.observed ? await historyEnd(reading, dataset.namespace) : -Infinity;
  const follows = newest.view === true || [...lastStreams.values()].some((run) => run && !run.end);
  return {
    follows,
    writes,
    job: newest.job,
    paceHoldsUntil: follows || newest.streaming ? undefined : paceHoldsUntil(writes),
    knownUntil: imported > -Infinity ? imported : undefined,
  };
}

/** Whichever jobs write it, so that a job's successor keeps up its schedule. People's queries and retired jobs set none. */
export async function habitOf(reading: Reading, dataset: Key): Promise<Pick<DatasetFacts, "habit" | "job">> {
  let all = await writesOf(reading, dataset, RUNS_FOR_RHYTHM);
  const span = timeOf(all.at(-1)?.stamp ?? "") - timeOf(all.at(-RUNS_FOR_RHYTHM)?.stamp ?? "");
  if (all.length >= RUNS_FOR_RHYTHM && span <= WEEK) all = await writesOf(reading, dataset, 10 * RUNS_FOR_RHYTHM);
  const queried = all.filter(({ observed }) => observed && observed !== "scheduled");
  const steady = isScheduled(queried.map(timeOfWrite))
    ? all
    : all.filter(({ observed }) => !observed || observed === "scheduled");
  const [own, newest] = [steady.at(-1), all.at(-1)];
  if (!own || !newest || (await wasEnded(reading, own.job, dataset, timeOfWrite(own)))) return { job: newest?.job };
  const times = (own === newest ? steady : [...steady, newest]).map(timeOfWrite);
  return { habit: nextRunOf(times) ?? steadyPace(times.slice(-WRITES_KEPT)), job: own.job };
}

/** Too few runs for a schedule, so it is never late by itself. It does show which source holds up a promised table. */
function steadyPace(times: readonly Micros[]): NextRun | undefined {
  const waits = waitsBetween(times);
  const step = median(waits);
  const isSteady = times.length === WRITES_KEPT && step > 0 && waits.every((wait) => Math.abs(wait - step) <= step / 4);
  const due = (times.at(-1) ?? 0) + 2 * step;
  return isSteady ? { expected: due, due, lateAt: Infinity, step } : undefined;
}
