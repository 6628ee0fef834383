import { isQueryShape } from "../../derive/catalog-index.js";
import { type Dataset, datasetAt } from "../../graph/read/assets.js";
import { requireBetween } from "../../graph/read/errors.js";
import { type Job, jobByKey } from "../../graph/read/find.js";
import {
  cursorOf,
  EMPTY_PAGE,
  LARGEST_PAGE,
  type Page,
  type PageRequest,
  pageOfList,
  pageOfRows,
  positionOf,
} from "../../graph/read/paging.js";
import type { Reading } from "../../graph/read/reading.js";
import { isUnnamed } from "../../graph/read/unnamed.js";
import { columnList } from "../../graph/store/datasets.js";
import { afterNamespaceOf, type ListingKind, listedName, namespacePrefix } from "../../graph/store/listings.js";
import type { Range } from "../../graph/store/store.js";
import { flowsInto, flowsOfJob } from "../../graph/walk/flows.js";
import { GraphAt } from "../../graph/walk/graph-at.js";
import { recentRuns } from "../../graph/walk/observed-lineage.js";
import type { Key } from "../../model/hash.js";
import { compareNames } from "../../model/names.js";
import { aliasedNamespace } from "../../model/naming.js";
import { type Column, NO_OUTPUT, type Touch } from "../../model/records.js";
import { isScheduled } from "../../model/rhythm.js";
import { currentValues, endOf, LAST, timeOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";
import { hasPart } from "../../model/words.js";
import { contractOwnersOf } from "../promises/contract-labels.js";
import { datasetSubject, ownersAt } from "./lasting-facets.js";
import { loadsAmong } from "./loads.js";
import { datasetsOfRun, type RunDataset, runByKey } from "./runs.js";

export interface ListFilter {
  namespace?: string | null;
  /** Part of the name, in any case. */
  contains?: string | null;
}

export interface SchemaVersion {
  dataset: Dataset;
  since: Micros;
  activity: Key;
  complete: boolean;
  columns(): Promise<Column[]>;
}

/** A longer name is cut in its listing. */
const LISTED_BYTES = 96;

export function listingRange(reading: Reading, group: ListingKind, namespace: string | null | undefined): Range {
  if (namespace === null || namespace === undefined) return { group };
  const from = namespacePrefix(group === "jobs" ? namespace : aliasedNamespace(namespace, reading.naming));
  return { group, from, to: from + LAST };
}

function has(text: string, part: string | null | undefined): boolean {
  return !part || hasPart(text, part);
}

/** A listing holds the start of the name, less leading slashes, so most records that do not match need not be read. */
function mayHave(order: string, part: string | null | undefined): boolean {
  if (!part || !/^[\w.-]+$/.test(part)) return true;
  const name = listedName(order);
  return Buffer.byteLength(name) >= LISTED_BYTES || hasPart(name, part);
}

export function listDatasets(reading: Reading, { namespace, contains }: ListFilter, page: PageRequest): Promise<Page<Dataset>> {
  return pageOfRows(reading, "listings", listingRange(reading, "datasets", namespace), page, async ({ order, value }) => {
    if (!mayHave(order, contains)) return undefined;
    const dataset = await datasetAt(reading, value);
    return has(dataset.name, contains) ? dataset : undefined;
  });
}

export function listJobs(
  reading: Reading,
  filter: ListFilter & { integration?: string | null },
  page: PageRequest,
): Promise<Page<Job>> {
  return pageOfRows(reading, "listings", listingRange(reading, "jobs", filter.namespace), page, async ({ order, value }) => {
    if (!mayHave(order, filter.contains)) return undefined;
    const job = await jobByKey(reading, value);
    const sender = job && currentValues(job.record.about).integration;
    const wanted = !filter.integration || sender?.toLowerCase() === filter.integration.toLowerCase();
    if (!job || !wanted || !has(job.name, filter.contains)) return undefined;
    if (!isQueryShape(job.record)) return job;
    // A history has thousands of one-off queries, so only a list that asks for their namespace or integration has them.
    const runs = await recentRuns(reading, job.key);
    return (filter.namespace || filter.integration ? runs.length > 0 : isScheduled(runs)) ? job : undefined;
  });
}

export interface Namespace {
  name: string;
  hasDatasets: boolean;
  hasJobs: boolean;
}

/** It leaps from each namespace's first listing to the next namespace's. */
export async function listNamespaces(
  reading: Reading,
  contains: string | null | undefined,
  { first, after }: PageRequest,
): Promise<Page<Namespace>> {
  requireBetween("first", first, 0, LARGEST_PAGE);
  const found: [string, Namespace][] = [];
  for (let from = after ? positionOf(after) : ""; found.length <= first; ) {
    const [[dataset], [job]] = await Promise.all([
      reading.scan("listings", { group: "datasets", from, limit: 1 }),
      reading.scan("listings", { group: "jobs", from, limit: 1 }),
    ]);
    const next = dataset && (!job || dataset.order < job.order) ? dataset : job;
    if (!next) break;
    from = afterNamespaceOf(next.order);
    const name = (await reading.get(next === dataset ? "datasets" : "jobs", next.value))?.namespace ?? "";
    if (has(name, contains))
      found.push([from, { name, hasDatasets: !!dataset && dataset.order < from, hasJobs: !!job && job.order < from }]);
  }
  const last = found.slice(0, first).at(-1);
  return {
    nodes: found.slice(0, first).map(([, node]) => node),
    pageInfo: { hasNextPage: found.length > first, endCursor: last ? cursorOf(last[0]) : null },
  };
}

/** Its owners at the dataset's own time, with those of its contracts. */
export async function ownersOfDataset(reading: Reading, dataset: Dataset): Promise<string[]> {
  const subject = await datasetSubject(reading, dataset);
  const all = await Promise.all([ownersAt(reading, subject), contractOwnersOf(reading, dataset.key, dataset.asOf)]);
  return [...new Set(all.flat())];
}

/** Newest first. */
export function schemaHistory(reading: Reading, dataset: Dataset, page: PageRequest): Page<SchemaVersion> {
  const { record, asOf } = dataset;
  const states = record.history.filter(
    (state, index) => state.order < endOf(asOf) && state.columns !== record.history[index - 1]?.columns,
  );
  const versions = states.map(({ order, activity, complete, columns }) => ({
    dataset,
    since: timeOf(order),
    activity,
    complete,
    columns: () => columnList(reading, columns),
  }));
  return pageOfList(versions.reverse(), page);
}

/** Newest first: the runs that wrote a dataset, or those that tested it. */
export async function runsOnDataset(
  reading: Reading,
  dataset: Dataset,
  kind: "writes" | "tests",
  page: PageRequest,
): Promise<Page<RunDataset>> {
  if (isUnnamed(dataset.record)) return EMPTY_PAGE;
  const wanted = ({ role, assertions }: Touch): boolean => (kind === "writes" ? role === "write" : !!assertions?.length);
  return pageOfRows(
    reading,
    "touches",
    { group: dataset.key, to: endOf(dataset.asOf), descending: true },
    page,
    async ({ value }) => {
      const run = wanted(value) ? await runByKey(reading, value.activity, dataset.asOf) : undefined;
      if (!run) return undefined;
      const side = value.role === "read" ? "inputs" : "outputs";
      const use = (await datasetsOfRun(reading, run, side)).find((candidate) => candidate.dataset.key === dataset.key)?.use ?? {};
      return { run, side, dataset, use };
    },
  );
}

/** The jobs whose lineage builds a dataset and those that load it, or the jobs whose lineage reads it, but for one-off queries. */
export async function jobsOnDataset(reading: Reading, { key, asOf }: Dataset, direction: "into" | "outOf"): Promise<Job[]> {
  const links = await new GraphAt(reading, { asOf, withoutOneOffs: true })[direction](key);
  const loads = direction === "into" ? await loadsAmong(reading, await flowsInto(reading, key), asOf) : [];
  const jobs = await Promise.all(
    [...new Set([...links, ...loads].map(({ job }) => job))].map((job) => jobByKey(reading, job, asOf)),
  );
  return jobs.filter((job) => job !== undefined).sort(compareNames);
}

/** By the lineage of the job's time. */
export async function datasetsOfJob(reading: Reading, { key, asOf }: Job, side: "inputs" | "outputs"): Promise<Dataset[]> {
  const graph = new GraphAt(reading, { asOf });
  const flows = await flowsOfJob(reading, key);
  const links = await graph.linksOf(flows);
  const keys = new Set(
    side === "outputs"
      ? [...links, ...(await loadsAmong(reading, flows, asOf))].map(({ output }) => output)
      : [...new Set(links.map(({ lineage }) => lineage))].flatMap(({ sources }) => sources.map(({ dataset }) => dataset)),
  );
  keys.delete(NO_OUTPUT);
  return (await Promise.all([...keys].map((dataset) => graph.dataset(dataset)))).sort(compareNames);
}
