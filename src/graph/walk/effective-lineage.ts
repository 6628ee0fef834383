import { runOf } from "../../model/activity.js";
import type { Key } from "../../model/hash.js";
import type { EffectiveLineage, Statement } from "../../model/records.js";
import { LAST, type Stamp, timeOf } from "../../model/stamp.js";
import type { Records } from "../store/records.js";
import type { Row } from "../store/store.js";
import { isOfOtherServer, restates } from "./imported-lineage.js";

/** Of a job's runs under one parent, only the newest so many are united. */
const MOST_RUNS_TOGETHER = 5000;

/** A job that has done nothing but amend a table so many times in a row no longer loads it. */
const MOST_AMENDMENTS = 100;

export function flowGroup(job: Key, output: Key): string {
  return `${output}.${job}`;
}

export function flowOfGroup(group: string): [job: Key, output: Key] {
  const [output = "", job = ""] = group.split(".");
  return [job, output];
}

export interface Stated {
  /** Empty when nothing was stated yet, or a declaration ended it. */
  statements: Statement[];
  /** When the newest of them, or the ending, took effect. */
  since: Stamp;
}

/** The newest statement about a job and output before `to`, with the runs that make one statement with it. */
export async function statedBefore(records: Records, job: Key, output: Key, to: string): Promise<Stated> {
  const [run, declared] = await Promise.all([
    records.newest("statements", flowGroup(job, output), to),
    declaredBefore(records, job, output, to),
  ]);
  const [only] = declared.statements;
  if (!run || (run.order < declared.since && !only?.imported)) return declared;
  const statements = await runsTogether(records, run.value, output, to);
  if (run.order >= declared.since) {
    const load = statements.every(({ amends }) => amends) ? await loadBefore(records, run, declared.since, output) : [];
    return { statements: statements.concat(load), since: run.order };
  }
  return only && (await restates(records, only, statements)) ? { statements, since: declared.since } : declared;
}

/** A run that only deletes or updates leaves standing the job's last that put rows there. */
async function loadBefore(records: Records, { group, order }: Row<"statements">, from: Stamp, output: Key): Promise<Statement[]> {
  const earlier = await records.scan("statements", { group, from, to: order, descending: true, limit: MOST_AMENDMENTS });
  const load = earlier.find(({ value }) => !value.amends);
  return load ? runsTogether(records, load.value, output, `${load.order}!`) : [];
}

async function declaredBefore(records: Records, job: Key, output: Key, to: string): Promise<Stated> {
  // One whose sources cannot be seen ends nothing, and adds its gap to what was declared before.
  let blind: Stated | undefined;
  for await (const { order, value } of records.rows("declarations", { group: job, to, descending: true, limit: 2 })) {
    const statement = value[output];
    if (statement === undefined && (await isOfOtherServer(records, value, output))) continue;
    if (statement?.yieldsTo) return unlessOverruled(records, statement, statement.yieldsTo, output, to);
    if (statement?.blind) blind ??= { statements: [statement], since: order };
    else if (statement !== null)
      return { statements: [...(blind?.statements ?? []), ...(statement ? [statement] : [])], since: blind?.since ?? order };
  }
  return blind ?? { statements: [], since: "" };
}

async function unlessOverruled(records: Records, hearsay: Statement, job: Key, output: Key, to: string): Promise<Stated> {
  const own = await statedBefore(records, job, output, to);
  if (own.since > hearsay.stamp) return { statements: [], since: own.since };
  const [told, ...known] = await Promise.all(
    [hearsay, ...own.statements].map(({ lineage }) => records.content("lineages", lineage)),
  );
  const isKnown = known.some(({ sources }) => sources.some(({ dataset }) => dataset === told?.sources[0]?.dataset));
  return { statements: isKnown ? [] : [hearsay], since: hearsay.stamp };
}

/** A job's completed runs under one parent, newest first, less those that one of them overwrote or that ran again. */
async function runsTogether(records: Records, newest: Statement, output: Key, to: string): Promise<Statement[]> {
  if (!newest.parent || newest.streaming) return [newest];
  const attempts = (await siblingsByOutput(records, newest.parent, newest.job, to)).get(output) ?? [];
  const seen = new Set<Key>();
  const runs = attempts.filter((one) => !seen.has(runOf(one.activity, one)) && seen.add(runOf(one.activity, one)));
  const overwrittenBefore = runs.reduce((latest, run) => (run.overwrites ? Math.max(latest, run.startedAt) : latest), -Infinity);
  return runs.length > 0 ? runs.filter((run) => timeOf(run.stamp) >= overwrittenBefore) : [newest];
}

type Siblings = Map<Key, Statement[]>;

/** Each output of a mapped task asks for the same runs, so one unit of work reads them once. */
function siblingsByOutput(records: Records, parent: Key, job: Key, to: string): Promise<Siblings> {
  return records.once(`siblings|${parent}|${job}|${to}`, () => readSiblings(records, parent, job, to));
}

async function readSiblings(records: Records, parent: Key, job: Key, to: string): Promise<Siblings> {
  const range = { group: parent, from: `${job}.`, to: `${job}.${to}`, descending: true, limit: MOST_RUNS_TOGETHER };
  const siblings: Siblings = new Map();
  for (const { value } of await records.scan("children", range)) {
    for (const [output, statement] of Object.entries(value.statements)) {
      const runs = siblings.get(output) ?? [];
      runs.push(statement);
      siblings.set(output, runs);
    }
  }
  return siblings;
}

/** Lineage that a declaration has ended is not brought back by a run that does not complete. */
async function wasStated(records: Records, job: Key, output: Key, to: string): Promise<boolean> {
  if (await records.newest("statements", flowGroup(job, output), to)) return true;
  for await (const { value } of records.rows("declarations", { group: job, to, descending: true, limit: 100 })) {
    if (value[output]) return true;
  }
  return false;
}

/** The lineage of a job and output before `to`. Until there is a statement, the newest failed or unfinished run stands in. */
export async function effectiveLineageBefore(
  records: Records,
  job: Key,
  output: Key,
  to = LAST,
): Promise<{ effective: EffectiveLineage | null; since: Stamp }> {
  const [{ statements, since }, bare] = await Promise.all([
    statedBefore(records, job, output, to),
    records.newest("bareWrites", flowGroup(job, output), to),
  ]);
  if (statements.length > 0) {
    // A later run whose sources cannot be seen ends nothing, but its gap shows that all may have changed.
    const blind = bare?.value.blind && bare.order > since ? bare : undefined;
    const distinct = new Map(statements.toReversed().map((statement) => [`${statement.lineage}${statement.logic}`, statement]));
    const effective = { statements: [...distinct.values(), ...(blind ? [blind.value] : [])], provisional: false };
    return { effective, since: bare && bare.order > since ? bare.order : since };
  }
  const attempt = await records.newest("attempts", flowGroup(job, output), to);
  if (!attempt || attempt.order < since) return { effective: null, since };
  if (since !== "" && (await wasStated(records, job, output, since))) return { effective: null, since };
  return { effective: { statements: [attempt.value], provisional: true }, since: attempt.order };
}
