import { isQueryShape } from "../../derive/catalog-index.js";
import { EnvironmentScope, requireEnvironment } from "../../graph/environments.js";
import type { Dataset } from "../../graph/read/assets.js";
import type { Page, PageRequest } from "../../graph/read/paging.js";
import type { Reading } from "../../graph/read/reading.js";
import { gapsOfOutput } from "../../graph/walk/column-steps.js";
import { type Completeness, completenessOf } from "../../graph/walk/completeness.js";
import { flowGroup } from "../../graph/walk/effective-lineage.js";
import { flowsInto } from "../../graph/walk/flows.js";
import { GraphAt } from "../../graph/walk/graph-at.js";
import type { Key } from "../../model/hash.js";
import { median } from "../../model/median.js";
import { sortedUnique } from "../../model/names.js";
import { isScheduled } from "../../model/rhythm.js";
import { timeOf } from "../../model/stamp.js";
import { formatTime, type Micros, now } from "../../model/time.js";
import { listingRange } from "../catalog/catalog.js";
import { currentTests, jobsAmong, touchesWithTests } from "../catalog/current-tests.js";
import { pageOfFindingsByKey } from "../catalog/dataset-pages.js";
import { BUILDERS, ownersOf, SKETCHES, type Sketch } from "../catalog/sketches.js";
import { HeldGraph } from "../held-rows/graph.js";
import { Shelf } from "../kept/shelf.js";

export type ShortfallKind = "NO_OWNER" | "NO_DESCRIPTION" | "UNKNOWN_COLUMN_LINEAGE" | "STALE" | "FAILING_TESTS";

export interface CoverageRequest {
  namespace?: string | null;
  kinds?: readonly ShortfallKind[] | null;
  staleBefore?: Micros | null;
  environment?: string | null;
}

export interface DatasetCoverage {
  dataset: Dataset;
  shortfalls: { kind: ShortfallKind; message: string }[];
}

interface Subject {
  reading: Reading;
  sketch: Sketch;
  staleBefore?: Micros | null;
  graph: GraphAt;
}

const DAY = 24 * 3600 * 1e6;
const RECENT_TOUCHES = 200;
const RHYTHM_WRITES = { least: 4, most: 11 };

const FAILING_TESTS = new Shelf({ work: failingTests, basis: "dataset" });

/** The messages of the gaps that hide where a dataset's columns come from, today or for rows that it still holds. */
export const COLUMN_LINEAGE_GAPS = new Shelf({ work: columnLineageGaps, basis: "dataset" });

/** Each says what is wrong, or nothing. */
const CHECKS: Record<ShortfallKind, (subject: Subject) => Promise<string | undefined>> = {
  NO_OWNER: async ({ reading, sketch }) => ((await ownersOf(reading, sketch)).length > 0 ? undefined : "It has no owner."),
  NO_DESCRIPTION: async ({ sketch }) => (sketch.isDescribed ? undefined : "It has no description."),
  UNKNOWN_COLUMN_LINEAGE: ({ reading, sketch }) => COLUMN_LINEAGE_GAPS.get(reading, sketch.key),
  STALE: staleness,
  FAILING_TESTS: ({ reading, sketch }) => FAILING_TESTS.get(reading, sketch.key),
};

async function columnLineageGaps(reading: Reading, key: Key): Promise<string | undefined> {
  const [{ builders }, fillings] = await Promise.all([BUILDERS.get(reading, key), reading.scan("fillings", { group: key })]);
  const isSound = new Map(builders.map(({ lineageKey, lineage }) => [lineageKey, lineage.gaps.length === 0]));
  // Most have only ever been filled by the lineage that they have today, and that has no gap.
  if ([...isSound.values()].every(Boolean) && fillings.every(({ value }) => isSound.has(value.lineage))) return undefined;
  const graph = new HeldGraph(reading, { withoutColumns: true });
  const doubted = (await graph.behind(key)).filter(({ lineage }) => lineage.gaps.length > 0);
  if (doubted.length === 0) return undefined;
  const dataset = await graph.dataset(key);
  const gaps = doubted.flatMap(({ lineage }) => gapsOfOutput(lineage, dataset)).filter(({ reach }) => reach !== "nothing");
  return gaps.length > 0 ? sortedUnique(gaps.map(({ message }) => message)).join(" ") : undefined;
}

export async function coverageReport(
  reading: Reading,
  { namespace, kinds, staleBefore, environment }: CoverageRequest,
  page: PageRequest,
): Promise<Page<DatasetCoverage> & { completeness: Completeness }> {
  const graph = new GraphAt(reading, { withoutColumns: true });
  const scope = new EnvironmentScope(reading, await requireEnvironment(reading, environment));
  const wanted = (Object.keys(CHECKS) as ShortfallKind[]).filter((kind) => !kinds?.length || kinds.includes(kind));
  const found = await pageOfFindingsByKey(
    reading,
    "listings",
    listingRange(reading, "datasets", namespace),
    page,
    async (key) => {
      const sketch = await SKETCHES.get(reading, key);
      if (!sketch || !scope.lists("datasets", key, sketch.environment)) return [];
      const subject = { reading, sketch, staleBefore, graph };
      const messages = await Promise.all(wanted.map((kind) => CHECKS[kind](subject)));
      const shortfalls = wanted
        .map((kind, index) => ({ kind, message: messages[index] ?? "" }))
        .filter(({ message }) => message !== "");
      return shortfalls.length > 0 ? [{ dataset: await graph.dataset(key), shortfalls }] : [];
    },
  );
  return { ...found, completeness: { ...completenessOf(reading, false, []), leftOut: scope.leftOut() } };
}

/** A view, a stream, a table made by hand and a dataset that no run has written have no writes to be late with. */
async function staleness(subject: Subject): Promise<string | undefined> {
  if ((await subject.graph.into(subject.sketch.key)).some(({ statement }) => statement.view || statement.streaming))
    return undefined;
  const times = await newestWrites(subject);
  const [last] = times;
  if (last === undefined || (!isScheduled(times) && (await isWrittenByHand(subject)))) return undefined;
  const intervals = times.slice(1).map((time, index) => (times[index] ?? time) - time);
  const allowed = times.length < RHYTHM_WRITES.least ? 7 * DAY : Math.max(DAY, 2 * median(intervals));
  return last < (subject.staleBefore ?? now() - allowed) ? `It was last written at ${formatTime(last)}.` : undefined;
}

async function isWrittenByHand({ reading, sketch: { key } }: Subject): Promise<boolean> {
  const jobs = await Promise.all((await flowsInto(reading, key)).map(({ job }) => reading.get("jobs", job)));
  return jobs.length > 0 && jobs.every((job) => job && isQueryShape(job));
}

/** Newest first. Where reads crowd the writes out of the recent touches, each writer's own list has them. */
async function newestWrites({ reading, sketch: { key } }: Subject): Promise<Micros[]> {
  const touches = await reading.scan("touches", { group: key, descending: true, limit: RECENT_TOUCHES });
  const writes: { order: string }[] = touches.filter(({ value }) => value.role === "write" && value.state === "COMPLETED");
  if (touches.length === RECENT_TOUCHES && writes.length < RHYTHM_WRITES.most) {
    const jobs = (await flowsInto(reading, key)).map(({ job }) => job);
    const scans = jobs.flatMap((job) =>
      (["statements", "bareWrites"] as const).map((table) =>
        reading.scan(table, { group: flowGroup(job, key), descending: true, limit: RHYTHM_WRITES.most }),
      ),
    );
    writes.push(...(await Promise.all(scans)).flat());
  }
  return [...new Set(writes.map(({ order }) => timeOf(order)))].sort((a, b) => b - a).slice(0, RHYTHM_WRITES.most);
}

async function failingTests(reading: Reading, key: Key, restsOn: (jobs: Key[]) => void): Promise<string | undefined> {
  const touches = await touchesWithTests(reading, key, RECENT_TOUCHES);
  const failures = (await currentTests(reading, touches))
    .filter(({ success }) => !success)
    .map(({ assertion, column }) => (column ? `${assertion} on ${column}` : assertion));
  restsOn(jobsAmong(touches));
  return failures.length > 0 ? `Failing: ${sortedUnique(failures).join(", ")}.` : undefined;
}
