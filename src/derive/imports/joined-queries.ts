import { parseRowId, type Records } from "../../graph/store/records.js";
import type { Change } from "../../graph/store/store.js";
import { startStampOf } from "../../model/activity.js";
import { HOUR, SECOND } from "../../model/durations.js";
import { type Key, keyOf } from "../../model/hash.js";
import { JOINED_RUNS, type ObservedFacts, queriesGroup } from "../../model/observed.js";
import type { Activity } from "../../model/records.js";
import { coversJob } from "../../model/sender.js";
import { endOf, LAST, startOf, timeOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";
import type { Draft } from "../draft.js";

/**
 * A history's record of a query is part of the run that says it sent that query: by its id, or by dbt's node and the time.
 * Under each such mark, `queryLinks` lists the queries, and the runs or jobs. Each side lists itself before it looks for the
 * other, so whichever comes second finds the first.
 */

const [QUERY, RUN, JOB] = ["q", "r", "j"];
const ofRole = (group: Key, role: string): { group: Key; from: string; to: string } => ({ group, from: role, to: role + LAST });

/** Between a warehouse's clock and a pipeline's. */
const SKEW = 30 * SECOND;
/** Without structured logs, dbt-ol dates all tests when the command ends. */
const LATEST_TEST_REPORT = 6 * HOUR;
const RUNS_COMPARED = 5;
/** A mark that lists a query once any has been joined to a task by way of the task's child. */
const SENT_BY_TASKS = "tasks";

type Address = Pick<Change, "table" | "group" | "order">;

interface Host {
  key: Key;
  /** It tells of all that the query read and wrote. */
  tellsAll: boolean;
  isTask?: true;
}

export function touched(rows: readonly Address[], roles: string): Key[] {
  return rows.flatMap(({ table, group, order }) => (table === "touches" && roles.includes(order.slice(-1)) ? group : []));
}

/** dbt-ol may report all the tests of a table as one run, which no node names. */
function testMarks(rows: readonly Address[]): Key[] {
  return touched(rows, "r").map((dataset) => keyOf("tests", dataset));
}

function marksRan({ facts }: Activity): Key[] {
  return Object.keys(facts).flatMap((field) => (field.startsWith("ran:") ? field.slice("ran:".length) : []));
}

function link(group: string, order: string, value: Key): Change {
  return { table: "queryLinks", group, order, value };
}

/** An activity's rows, with those that link it. A query whose run tells all that it did has no others. */
export async function withQueryLinks(draft: Draft, key: Key, activity: Activity, rows: Change[]): Promise<Change[]> {
  const query = activity.facts.query?.[1];
  if (!query) return rows.concat(marksRan(activity).map((mark) => link(mark, RUN + key, key)));
  if (!activity.end) return rows;
  const start = startStampOf(activity);
  const timed = query.node ? [query.node, ...(query.isTest ? testMarks(rows) : [])] : [];
  const links = [...query.marks, ...timed].map((mark) => link(mark, QUERY + start, key));
  for (const row of links) draft.add(row);
  for (const mark of await Promise.all(timed.map((one) => demandFor(draft, one)))) mark.hasQueries = true;

  const host = await hostOf(draft, query, timed, timeOf(start), rows);
  if (host) links.push(link(queriesGroup(host.key), start, key));
  // Its cost goes to what its host builds, and a task has no mark by which to find its queries.
  if (host?.isTask) {
    for (const row of [link(queriesGroup(host.key), start, key), link(SENT_BY_TASKS, QUERY, "")]) draft.add(row);
    (await demandFor(draft, SENT_BY_TASKS)).hasQueries = true;
  }
  if (!host?.tellsAll) return rows.concat(links);
  const value = { activity: key, state: activity.end[1] };
  return [...links, { table: "jobRuns", group: JOINED_RUNS, order: start, value }];
}

async function hostOf(
  draft: Draft,
  { marks, isTest, senderLimits }: ObservedFacts["query"],
  timed: readonly Key[],
  time: Micros,
  rows: readonly Change[],
): Promise<Host | undefined> {
  const found = await Promise.all([
    ...marks.map(async (mark) => (await draft.scan("queryLinks", ofRole(mark, RUN))).map(({ value }) => value)),
    ...timed.map((mark) => runsAt(draft, mark, time)),
  ]);
  const judge = async (key: Key): Promise<Host[]> => {
    const run = await draft.get("activities", key);
    const job = run && (await draft.get("jobs", run.facts.job?.[1] ?? ""));
    if (!run || !job || (senderLimits && !coversJob(senderLimits, [job]))) return [];
    const told = run.derived.map(parseRowId);
    const [all, written] = [touched(told, "rws"), touched(told, "ws")];
    // Airflow reports each query of a task as a run of its own, and the datasets with the task.
    const task = all.length === 0 && !run.facts.parentNamedBy && job.about.type?.[1] === "QUERY" && run.facts.parent?.[1];
    if (task) return [{ key: task, tellsAll: true, isTask: true }];
    const reads = touched(rows, "r").map((dataset) => all.includes(dataset));
    const writes = touched(rows, "ws").map((dataset) => written.includes(dataset));
    // A test of two tables is reported with one of them.
    return [{ key, tellsAll: !writes.includes(false) && (!reads.includes(false) || (isTest === true && reads.includes(true))) }];
  };
  const hosts = await Promise.all(found.map(async (keys) => (await Promise.all(keys.map(judge))).flat()));
  // A developer may run the same node at the same time, so only an id joins a query to a run of other tables.
  return hosts.flat().find(({ tellsAll }) => tellsAll) ?? hosts.slice(0, marks.length).flat()[0];
}

/** The times at which a query may have started, if this finished run sent it. */
function spanOf(run: Activity): [from: Micros, to: Micros] | undefined {
  const lead = run.facts.mode?.[1] === "test" ? LATEST_TEST_REPORT : SKEW;
  return run.end && [timeOf(startStampOf(run)) - lead, timeOf(run.end[0]) + SKEW];
}

/** The runs under a mark that may have sent a query at this time, the nearest first. */
async function runsAt(draft: Draft, mark: Key, time: Micros): Promise<Key[]> {
  const jobs = await draft.scan("queryLinks", ofRole(mark, JOB));
  const near = await Promise.all(
    jobs.flatMap(({ value: group }) => [
      draft.scan("jobRuns", { group, to: endOf(time), descending: true, limit: RUNS_COMPARED }),
      draft.scan("jobRuns", { group, from: endOf(time), limit: RUNS_COMPARED }),
    ]),
  );
  const fitting = await Promise.all(
    near.flat().map(async ({ order, value: { activity: key } }) => {
      const run = await draft.get("activities", key);
      const span = run && spanOf(run);
      if (!run?.end || !span || time < span[0] || time > span[1]) return [];
      return [{ key, distance: Math.max(0, timeOf(order) - time, time - timeOf(run.end[0])) }];
    }),
  );
  return fitting
    .flat()
    .sort((a, b) => a.distance - b.distance)
    .map(({ key }) => key);
}

/** It is remembered, so that dbt's runs look nothing up where no history is imported. */
function demandFor(draft: Draft, mark: Key): Promise<{ hasQueries: boolean }> {
  return draft.remember(`demand|${mark}`, async () => ({
    hasQueries: (await draft.scan("queryLinks", { ...ofRole(mark, QUERY), limit: 1 })).length > 0,
  }));
}

/** Once a run's rows are stored, has the queries that it may have sent derived again. */
export async function reviewQueries(draft: Draft, key: Key, run: Activity, rows: readonly Change[]): Promise<void> {
  const { facts } = run;
  const [node, job] = [facts.node?.[1], facts.job?.[1]];
  const ranges = facts.query ? [] : marksRan(run).map((mark) => ofRole(mark, QUERY));
  const timed = node && job ? [node, ...(facts.mode?.[1] === "test" ? testMarks(rows) : [])] : [];
  const span = spanOf(run);
  await Promise.all(
    timed.map(async (mark) => {
      if (draft.isFirst(`marked|${mark}|${job}`)) draft.add(link(mark, JOB + job, job ?? ""));
      if ((await demandFor(draft, mark)).hasQueries && span)
        ranges.push({ group: mark, from: QUERY + startOf(span[0]), to: QUERY + endOf(span[1]) });
    }),
  );
  if (ranges.length === 0 && (facts.query || !(await demandFor(draft, SENT_BY_TASKS)).hasQueries)) return;
  const found = await Promise.all([...ranges, { group: queriesGroup(key) }].map((range) => draft.scan("queryLinks", range)));
  for (const { value } of found.flat()) draft.followUp.activities.add(value);
}

/** The queries that a run sent, oldest first. */
export async function queriesSentBy(records: Records, run: Key, limit?: number): Promise<Key[]> {
  return (await records.scan("queryLinks", { group: queriesGroup(run), limit })).map(({ value }) => value);
}

/** The runs that name a query which this run names or is, and unless only `runs` are wanted, a history's records of it. */
export async function namingSameQuery(records: Records, activity: Activity, only?: "runs"): Promise<Key[]> {
  const marks = activity.facts.query?.[1]?.marks ?? marksRan(activity);
  const ranges = marks.flatMap((mark) => (only ? [RUN] : [QUERY, RUN]).map((role) => ofRole(mark, role)));
  return (await Promise.all(ranges.map((range) => records.scan("queryLinks", range)))).flat().map(({ value }) => value);
}

/** The run that sent a query. */
export function senderOfQuery({ derived }: Activity): Key | undefined {
  return senderIn(derived.map(parseRowId));
}

/** The same, by the query's rows. */
export function senderIn(rows: readonly Address[]): Key | undefined {
  const prefix = queriesGroup("");
  const row = rows.find(({ table, group }) => table === "queryLinks" && group.startsWith(prefix));
  return row?.group.slice(prefix.length);
}
