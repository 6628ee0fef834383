import { touchOrder } from "../../derive/activities/activity-rows.js";
import { isRetired } from "../../derive/catalog-index.js";
import { type Job, jobByKey } from "../../graph/read/find.js";
import type { Reading } from "../../graph/read/reading.js";
import { flowsInto, flowsOutOf } from "../../graph/walk/flows.js";
import type { Key } from "../../model/hash.js";
import { compareText } from "../../model/names.js";
import { type Assertion, NO_OUTPUT, type Touch } from "../../model/records.js";
import { currentValues, type Stamp } from "../../model/stamp.js";
import { Shelf } from "../kept/shelf.js";

const RUNS_OF_A_TESTER = 3;

export function isTestJob({ record }: Job): boolean {
  return /^test$/i.test(currentValues(record.about).type ?? "");
}

/** What sets a job apart where tests are counted. */
export interface Tester {
  /** Its name, if it is itself a test. */
  testName?: string;
  /** Left out unless it is retired now. */
  retiredAt?: Stamp;
}

const PLAIN_JOB: Tester = {};

/** A job reads several datasets, and is looked at for each. */
const TESTERS = new Shelf({
  basis: "job",
  async work(reading, key: Key): Promise<Tester> {
    const job = await jobByKey(reading, key);
    if (!job) return PLAIN_JOB;
    const testName = isTestJob(job) ? job.name : undefined;
    const retiredAt = isRetired(job.record) ? job.record.retiredAt : undefined;
    return (testName ?? retiredAt) === undefined ? PLAIN_JOB : { testName, retiredAt };
  },
});

/** Of the jobs behind these touches. */
export async function testersAmong(reading: Reading, touches: readonly OrderedTouch[]): Promise<(job?: Key) => Tester> {
  const jobs = jobsAmong(touches);
  const found = await Promise.all(jobs.map((job) => TESTERS.get(reading, job)));
  const testers = new Map<Key | undefined, Tester | undefined>(jobs.map((job, index) => [job, found[index]]));
  return (job) => testers.get(job) ?? PLAIN_JOB;
}

export type OrderedTouch = { order: string; value: Touch };

/** A dataset's newest touches before `to`, up to `most`, and then the last of its testers and writers that those crowd out. */
export async function touchesWithTests(reading: Reading, key: Key, most: number, to?: string): Promise<OrderedTouch[]> {
  const recent = await reading.scan("touches", { group: key, to, descending: true, limit: most });
  const oldest = recent[most - 1]?.order;
  if (oldest === undefined) return recent;
  const older = (await crowdedOut(reading, key)).filter(({ order }) => order < oldest);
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
  const testerOf = await testersAmong(reading, newestFirst);
  return [...newest].flatMap(([job, { assertions = [], state }]) => {
    const { testName, retiredAt } = testerOf(job);
    if (retiredAt !== undefined) return [];
    return assertions.length > 0 || testName === undefined
      ? assertions
      : [{ assertion: testName, success: state === "COMPLETED" }];
  });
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
