import { touchOrder } from "../../derive/activities/activity-rows.js";
import { isRetired } from "../../derive/catalog-index.js";
import { type Job, jobByKey } from "../../graph/read/find.js";
import type { Reading } from "../../graph/read/reading.js";
import { flowsInto, flowsOutOf } from "../../graph/walk/flows.js";
import type { Key } from "../../model/hash.js";
import { compareText } from "../../model/names.js";
import { type Assertion, NO_OUTPUT, type Touch } from "../../model/records.js";
import { currentValues } from "../../model/stamp.js";

const RUNS_OF_A_TESTER = 3;

export function isTestJob({ record }: Job): boolean {
  return /^test$/i.test(currentValues(record.about).type ?? "");
}

export type OrderedTouch = { order: string; value: Touch };

/** A dataset's newest touches before `to`, up to `most`, and then the last of its testers and writers that those crowd out. */
export async function touchesWithTests(reading: Reading, key: Key, most: number, to?: string): Promise<OrderedTouch[]> {
  const recent = await reading.scan("touches", { group: key, to, descending: true, limit: most });
  const oldest = recent[most - 1]?.order;
  const older = oldest === undefined ? [] : (await crowdedOut(reading, key)).filter(({ order }) => order < oldest);
  return [...recent, ...older.sort((a, b) => compareText(b.order, a.order))];
}

export function jobsAmong(touches: readonly OrderedTouch[]): Key[] {
  return [...new Set(touches.flatMap(({ value }) => value.job ?? []))];
}

/** What each job that tests a dataset found last. A test job that gives no assertions counts as one, under its own name. */
export async function currentTests(reading: Reading, newestFirst: readonly OrderedTouch[]): Promise<Assertion[]> {
  const touches = newestFirst.map(({ value }) => value);
  const ended = touches.filter(({ state }) => state === "COMPLETED" || state === "FAILED");
  const asserting = touches.filter(({ assertions }) => assertions?.length);
  const newest = new Map([...asserting, ...ended].reverse().map((touch) => [touch.job, touch]));
  const results = await Promise.all(
    [...newest].map(async ([jobKey, { assertions = [], state }]) => {
      const job = await jobByKey(reading, jobKey);
      if (job && isRetired(job.record)) return [];
      if (assertions.length > 0 || !job || !isTestJob(job)) return assertions;
      return [{ assertion: job.name, success: state === "COMPLETED" }];
    }),
  );
  return results.flat();
}

/** The last touches of the jobs that only read the dataset, and of its writers. */
async function crowdedOut(reading: Reading, key: Key): Promise<OrderedTouch[]> {
  const [readers, writers] = await Promise.all([flowsOutOf(reading, key), flowsInto(reading, key)]);
  const testers = readers.filter(({ output, head }) => output === NO_OUTPUT && !head?.statements[0]?.observed);
  const runs = await Promise.all(
    testers.map(({ job }) => reading.scan("jobRuns", { group: job, descending: true, limit: RUNS_OF_A_TESTER })),
  );
  const orders = [
    ...runs.flat().map(({ order }) => touchOrder(order, "read")),
    ...writers.flatMap(({ head }) => head?.statements.map(({ stamp }) => touchOrder(stamp, "write")) ?? []),
  ];
  const touches = await Promise.all(orders.map((order) => reading.get("touches", key, order)));
  return orders.flatMap((order, index) => (touches[index] ? { order, value: touches[index] } : []));
}
