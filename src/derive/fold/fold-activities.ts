import { LONE_EVENTS } from "../../graph/store/listings.js";
import type { EventType } from "../../ingest/events/event.js";
import { ANY_JOB, type Attempt, attemptAt, attemptsOf, type Turn, type Turns } from "../../model/attempts.js";
import { type Key, keyOf } from "../../model/hash.js";
import { jobKey, runKey } from "../../model/naming.js";
import type { Activity } from "../../model/records.js";
import { jobLimitsOf } from "../../model/sender.js";
import { applyUpdate } from "../../model/stamp.js";
import { reviewFrom } from "../activities/ancestry.js";
import { activitiesOfRun } from "../activities/attempts.js";
import { replaceRows } from "../activities/derive-activity.js";
import type { Draft } from "../draft.js";
import type { Facts } from "../facts/facts.js";
import { factsInLog } from "../facts/logged-facts.js";
import { noteDoubt } from "../trust/doubts.js";
import { homesOf, withClaimsOf } from "../trust/run-claims.js";

const TURNS: Partial<Record<EventType, Turn[1]>> = { START: "RUNNING", COMPLETE: "COMPLETED", FAIL: "FAILED", ABORT: "ABORTED" };

/** Merges facts into the activities that they belong to, and returns those. */
export async function foldActivities(draft: Draft, all: readonly Facts[]): Promise<Key[]> {
  const byRun = new Map<Key, Facts[]>();
  const lone: Promise<Key>[] = [];
  for (const facts of all) {
    const runId = facts.activity?.runId;
    if (runId !== undefined) {
      const run = runKey(runId);
      if (!byRun.get(run)?.push(facts)) byRun.set(run, [facts]);
    } else if (facts.activity) lone.push(foldLoneEvent(draft, facts));
  }
  return (await Promise.all([...lone, ...[...byRun].map(([run, arrived]) => foldRunId(draft, run, arrived))])).flat();
}

async function foldLoneEvent(draft: Draft, facts: Facts): Promise<Key> {
  const key = keyOf("event", facts.entry.id);
  await foldInto(draft, key, facts);
  draft.put("loneEvents", LONE_EVENTS, facts.stamp, key);
  if (facts.job) draft.put("jobEvents", jobKey(facts.job.name), facts.stamp, key);
  return key;
}

/** Where limited senders use an id, it may stand for a run of each. A late event can show that it is another's. */
async function foldRunId(draft: Draft, run: Key, arrived: readonly Facts[]): Promise<Key[]> {
  const first = await draft.get("activities", run);
  if (!first?.runClaims && !arrived.some(({ sender }) => jobLimitsOf(sender))) return foldRun(draft, run, arrived);
  const known = first?.runClaims ?? withClaimsOf(await factsOfRuns(draft, [run], entriesOf));
  const runClaims = withClaimsOf(arrived, known);
  const [formerHome, home] = [homesOf(run, known), homesOf(run, runClaims)];
  const senders = Object.values(known).map(({ limits }) => limits);
  const moved = senders.some((limits) => formerHome(limits) !== home(limits));
  const again = moved ? await factsOfRuns(draft, [...new Set(senders.map(formerHome))], remove) : [];
  const byHome = new Map<Key, Facts[]>();
  for (const facts of [...again, ...arrived]) {
    const key = home(jobLimitsOf(facts.sender));
    if (!byHome.get(key)?.push(facts)) byHome.set(key, [facts]);
    if (key !== run && facts.sender)
      noteDoubt(
        draft,
        facts.sender,
        facts.stamp,
        `that an event is part of the run ${facts.activity?.runId?.slice(0, 100)}, which is another's`,
      );
  }
  const keys = await Promise.all([...byHome].map(([key, own]) => foldRun(draft, key, own)));
  const owner = await draft.get("activities", run);
  if (owner) draft.put("activities", run, "", Object.assign(owner, { runClaims }));
  return keys.flat();
}

/** `take` gives the numbers of an attempt's entries. */
async function factsOfRuns(draft: Draft, runs: readonly Key[], take: typeof remove): Promise<Facts[]> {
  const attempts = (await Promise.all(runs.map((run) => activitiesOfRun(draft, run)))).flat();
  return factsInLog(draft, (await Promise.all(attempts.map((attempt) => take(draft, ...attempt)))).flat());
}

async function entriesOf(draft: Draft, key: Key): Promise<number[]> {
  return (await draft.scan("activityEvents", { group: key })).map(({ value }) => value);
}

async function foldRun(draft: Draft, run: Key, arrived: readonly Facts[]): Promise<Key[]> {
  const known = (await draft.get("activities", run))?.turns;
  const turns = withTurnsOf(arrived, known ?? {});
  const attempts = attemptsOf(run, turns);
  const again = known ? await takeBackMisplaced(draft, attemptsOf(run, known), attempts) : [];
  const keys = await Promise.all(
    [...again, ...arrived].map(async (facts) => {
      const { key, start, end } = attemptAt(attempts, senderOf(facts), facts.stamp);
      Object.assign(await foldInto(draft, key, facts), { start, end, attemptOf: key === run ? undefined : run });
      return key;
    }),
  );
  const first = await draft.get("activities", run);
  if (first) draft.put("activities", run, "", Object.assign(first, { turns }));
  return keys;
}

/** Spark renames its job, and starts and ends it more than once, all within one run. */
function senderOf({ job, activity }: Facts): Key | undefined {
  return job && (activity?.facts.engine === "spark" ? ANY_JOB : jobKey(job.name));
}

function withTurnsOf(arrived: readonly Facts[], known: Turns): Turns {
  const turns = new Map(Object.entries(known).map(([job, list]) => [job, new Map(list)]));
  for (const facts of arrived) {
    const job = senderOf(facts);
    if (job === undefined) continue;
    const ofJob = turns.get(job) ?? new Map();
    const to = facts.activity?.type && TURNS[facts.activity.type];
    turns.set(job, to ? ofJob.set(facts.stamp, to) : ofJob);
  }
  return Object.fromEntries([...turns].map(([job, list]) => [job, [...list]]));
}

/** A late event can show that earlier ones were of another attempt. This removes their activities, and reads them from the log again. */
async function takeBackMisplaced(draft: Draft, before: readonly Attempt[], now: readonly Attempt[]): Promise<Facts[]> {
  const spanOf = ({ key, job }: Attempt, index: number, all: readonly Attempt[]): string =>
    `${key} ${job} ${all[0]?.job} ${all[index + 1]?.from}`;
  const unchanged = new Set(now.map(spanOf));
  const sameOwner = before[0]?.job === now[0]?.job;
  const numbers = await Promise.all(
    before.map(async (attempt, index) => {
      const { key, job } = attempt;
      const activity = unchanged.has(spanOf(attempt, index, before)) ? undefined : await draft.get("activities", key);
      if (!activity) return [];
      const stays = sameOwner && [activity.first, activity.last].every((stamp) => attemptAt(now, job, stamp).key === key);
      return stays ? [] : remove(draft, key, activity);
    }),
  );
  return factsInLog(draft, numbers.flat());
}

async function remove(draft: Draft, key: Key, activity: Activity): Promise<number[]> {
  for (const above of [activity.facts.parent?.[1], activity.facts.root?.[1]]) if (above) await reviewFrom(draft, above);
  return removeActivity(draft, key, activity);
}

/** Takes an activity and all its rows out of the graph. Gives the numbers of its entries. */
export async function removeActivity(draft: Draft, key: Key, activity: Activity): Promise<number[]> {
  const numbers: number[] = [];
  for await (const { order, value } of draft.rows("activityEvents", { group: key })) {
    numbers.push(value);
    draft.put("activityEvents", key, order, undefined);
  }
  await replaceRows(draft, key, activity, []);
  draft.put("activities", key, "", undefined);
  const job = activity.facts.job?.[1];
  if (activity.kind !== "run") draft.put("loneEvents", LONE_EVENTS, activity.first, undefined);
  if (activity.kind !== "run" && job) draft.put("jobEvents", job, activity.first, undefined);
  return numbers;
}

async function foldInto(draft: Draft, key: Key, { activity: said, entry, stamp, job, datasets }: Facts): Promise<Activity> {
  const { kind = "run", runId, type, facts } = said ?? {};
  const activity = await draft.edit(
    "activities",
    key,
    (): Activity => ({ kind, runId, first: stamp, last: stamp, facts: {}, inputs: {}, outputs: {}, derived: [] }),
  );
  const isNew = stamp < activity.first || stamp > activity.last || draft.hasMade("activities", key);
  if (stamp < activity.first) Object.assign(activity, { first: stamp, runId });
  if (stamp > activity.last) activity.last = stamp;
  if (kind === "run" && type === "RUNNING") activity.running = true;
  applyUpdate(activity.facts, { ...facts, job: job && jobKey(job.name) }, stamp);
  for (const { key: dataset, side, use } of datasets) {
    if (!side) continue;
    const held = activity[side][dataset] ?? {};
    applyUpdate(held, use, stamp);
    activity[side][dataset] = held;
  }
  draft.add({ table: "activityEvents", group: key, order: stamp, value: entry.number, isNew });
  return activity;
}
