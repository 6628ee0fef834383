import type { Reading } from "../../graph/read/reading.js";
import { sourceIn } from "../../graph/walk/column-steps.js";
import { flowGroup } from "../../graph/walk/effective-lineage.js";
import { GraphAt, type Link } from "../../graph/walk/graph-at.js";
import type { Key } from "../../model/hash.js";
import { NO_OUTPUT, type Statement } from "../../model/records.js";
import { startOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";

/** A read that builds nothing, and so is somebody's use of its sources. It has only the outline of its lineage. */
export interface EndRead extends Pick<Link, "job" | "output" | "lineage"> {
  lineageKey: Key;
  isDeclared: boolean;
}

/** Those of a dataset by these jobs since a time. A test is none. */
export async function endReads(reading: Reading, key: Key, jobs: readonly Key[], since: Micros | undefined): Promise<EndRead[]> {
  const reads = await Promise.all(
    jobs.map((job) => reading.once(`endReads|${job}|${since}`, () => readsOfJob(reading, job, since))),
  );
  return reads.flat().filter(({ lineage }) => sourceIn(lineage, key));
}

/** One for each lineage that its runs have had, beside what it reads today. */
async function readsOfJob(reading: Reading, job: Key, since: Micros | undefined): Promise<EndRead[]> {
  const flow = await reading.get("flows", NO_OUTPUT, job);
  if (!flow) return [];
  const standing = (await new GraphAt(reading, { withoutColumns: true }).linksOf([flow])).map(({ statement }) => statement);
  const ran = new Map<Key, Statement>();
  const range = { group: flowGroup(job, NO_OUTPUT), from: since === undefined ? undefined : startOf(since) };
  // All runs of a history's job have one shape, so its newest tells of them all. Other jobs may read something else each time.
  if (!standing.some(({ observed }) => observed))
    for await (const { value } of reading.rows("statements", range)) ran.set(value.lineage, value);
  const statements = [
    ...standing.filter(({ declared, streaming, confirmedAt }) => declared || streaming || confirmedAt >= (since ?? -Infinity)),
    ...ran.values(),
  ];
  const reads = statements.map(async ({ activity, lineage: lineageKey, declared = false }): Promise<EndRead[]> => {
    const facts = (await reading.get("activities", activity))?.facts;
    if (facts?.mode?.[1] === "test" || facts?.query?.[1]?.isTest) return [];
    return [{ job, output: NO_OUTPUT, lineage: await reading.outline(lineageKey), lineageKey, isDeclared: declared }];
  });
  return (await Promise.all(reads)).flat();
}
