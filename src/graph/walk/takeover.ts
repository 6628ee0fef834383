import { DAY } from "../../model/durations.js";
import type { Key } from "../../model/hash.js";
import { compareText } from "../../model/names.js";
import type { Statement } from "../../model/records.js";
import { isScheduled, usualGap } from "../../model/rhythm.js";
import { type Stamp, timeOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";
import type { Reading } from "../read/reading.js";
import { flowGroup } from "./effective-lineage.js";
import { flowsInto } from "./flows.js";

const MISSED_RUNS = 3;
const RUNS_COMPARED = 100;
/** A job with too few runs to show a rhythm may run once a year. */
const LONGEST_SCHEDULE = 370 * DAY;

/** What all writers of a dataset had done by some time. */
interface Writing {
  byJob: Map<Key, Statement>;
  newest?: Statement;
  replaced: Stamp;
  rebuilt: Stamp;
}

/**
 * When another job replaced an output that this job had stopped writing, if it has by `bound`. A job has stopped once others
 * have gone on writing for three of its usual waits: a nightly job that last ran on the 3rd, after a write on the 7th.
 */
export async function takenOverAt(reading: Reading, job: Key, output: Key, bound: string): Promise<Micros | undefined> {
  if ((await reading.get("datasets", output))?.writer !== true) return undefined;
  const { byJob, newest, rebuilt, ...writing } = await writingOf(reading, output, bound);
  const own = byJob.get(job);
  // A rebuild may leave rows that others appended, so it succeeds only a job that did the same.
  const replaced = later(writing.replaced, own?.replaces || own?.rebuilds ? rebuilt : "");
  if (!newest || replaced <= (own?.stamp ?? "")) return undefined;
  const newestOf = async (table: "statements" | "bareWrites" | "attempts" | "purgedWrites", limit: number): Promise<Stamp[]> =>
    (await reading.scan(table, { group: flowGroup(job, output), to: bound, descending: true, limit })).map(({ order }) => order);
  const [lastRun, declared, ...latest] = await Promise.all([
    reading.newest("jobRuns", job, bound),
    reading.newest("declarations", job, bound),
    ...(["statements", "bareWrites", "attempts"] as const).map((table) => newestOf(table, 1)),
  ]);
  // A job that still tries, even if it fails before it names its outputs, has not stopped.
  const tried = lastRun && lastRun.value.state !== "COMPLETED" ? lastRun.order : "";
  const last = [tried, declared?.order ?? "", ...latest.flat()].reduce(later);
  if (last === "" || last >= replaced) return undefined;
  const runs = await Promise.all(
    (["statements", "bareWrites", "purgedWrites"] as const).map((table) => newestOf(table, RUNS_COMPARED)),
  );
  const usual = usualGap(runs.flat().sort().slice(-RUNS_COMPARED).map(timeOf));
  // A view has one definition, and a job that made it once is not expected again. Nor is a query that somebody ran by hand.
  const isRedefined = own?.observed ? !isScheduled(runs.flat().map(timeOf)) : !usual && own?.view && newest.view;
  if (isRedefined && own?.observed && !(await isReplacedFromElsewhere(reading, byJob, output, last))) return undefined;
  const patience = usual ? MISSED_RUNS * usual : LONGEST_SCHEDULE;
  if (!isRedefined && timeOf(newest.stamp) - timeOf(last) <= patience) return undefined;
  const [first] = await reading.scan("overwrites", { group: output, from: `${last}!`, to: bound, limit: 1 });
  return timeOf(first?.order ?? replaced);
}

/** A table that is swapped, or made anew from itself, passes on the rows that it had. */
async function isReplacedFromElsewhere(reading: Reading, byJob: Writing["byJob"], output: Key, after: Stamp): Promise<boolean> {
  const since = [...byJob.values()].filter(({ stamp, replaces, rebuilds }) => stamp > after && (replaces || rebuilds));
  const activities = await Promise.all(since.map(({ activity }) => reading.get("activities", activity)));
  const names = (await reading.get("datasets", output))?.members ?? [];
  return since.length === 0 || activities.some((activity) => !names.some((name) => activity?.inputs[name]));
}

function later(a: Stamp, b: Stamp): Stamp {
  return a > b ? a : b;
}

/** Each of a dataset's writers asks, so one request works it out once. */
function writingOf(reading: Reading, output: Key, bound: string): Promise<Writing> {
  return reading.once(`writing|${output}|${bound}`, () => readWriting(reading, output, bound));
}

async function readWriting(reading: Reading, output: Key, bound: string): Promise<Writing> {
  const [flows, overwrite] = await Promise.all([flowsInto(reading, output), reading.newest("overwrites", output, bound)]);
  const rows = await Promise.all(
    flows.flatMap(({ job }) =>
      (["statements", "bareWrites"] as const).map((table) => reading.newest(table, flowGroup(job, output), bound)),
    ),
  );
  const writes = rows.flatMap((row) => row?.value ?? []).sort((a, b) => compareText(a.stamp, b.stamp));
  return {
    byJob: new Map(writes.map((write) => [write.job, write])),
    newest: writes.at(-1),
    replaced: later(writes.findLast(({ replaces }) => replaces)?.stamp ?? "", overwrite?.order ?? ""),
    rebuilt: writes.findLast(({ rebuilds }) => rebuilds)?.stamp ?? "",
  };
}
