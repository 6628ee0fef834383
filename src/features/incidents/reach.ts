import { type Asset, assetOf, type Dataset, datasetAt } from "../../graph/read/assets.js";
import { jobByKey } from "../../graph/read/find.js";
import { type Reading, wholeOf } from "../../graph/read/reading.js";
import { isUnnamed } from "../../graph/read/unnamed.js";
import { sourceIn } from "../../graph/walk/column-steps.js";
import type { Link } from "../../graph/walk/graph-at.js";
import { CONSUMER_KINDS, type DatasetKind } from "../../model/dataset-kinds.js";
import { groupedBy } from "../../model/groups.js";
import type { Key } from "../../model/hash.js";
import { type Incident, type Symptom, spreads } from "../../model/incidents.js";
import { compareNames, sortedUnique } from "../../model/names.js";
import { once } from "../../model/once.js";
import { kindOf } from "../catalog/kinds.js";
import { ownersOf } from "../impact/impact.js";
import type { Governance } from "../promises/governance/governance.js";
import { wholePromises } from "../promises/in-force.js";
import { targetsOf } from "../promises/resolve.js";
import { type Atlas, atlasOf } from "./atlas.js";
import { consumersOfColumn, readsColumn } from "./examine/schemas.js";
import { graphOf, outputsOf } from "./neighbours.js";

/** The datasets with a symptom, and those downstream by today's lineage. It is shared among requests. */
interface Spread {
  /** Those that the reader sees, and that are not dropped, nearest first. */
  datasets: ReadonlySet<Key>;
  /** The dashboards, charts, reports and models among them. */
  dashboards: Key[];
  /** By each one, hidden and dropped ones too: those through which the trouble comes to it. */
  sources: ReadonlyMap<Key, Key[]>;
  truncated: boolean;
}

/** Who is hurt by an incident. */
export interface Reach extends Spread {
  /** Those that it is judged by: the ones that last, or all once it is resolved. */
  symptoms: Symptom[];
  consumers: Governance["consumers"];
}

const MOST_DATASETS = 20_000;

export function reachOf(reading: Reading, incident: Incident): Promise<Reach> {
  return reading.once(`reach|${incident.id}`, async () => {
    const atlas = await atlasOf(reading);
    const symptoms = incident.symptoms.filter(({ endedAt }) => endedAt === undefined || incident.resolvedAt !== undefined);
    const byDataset = byDatasetOf(symptoms);
    const keys = [...byDataset.keys()];
    const traits = await atlas.traits.of(keys);
    const roots = keys.filter((_, index) => traits[index]?.exists);
    const narrowed = await Promise.all(
      roots
        .filter((key) => !harmsAllReaders(byDataset.get(key)))
        .map(async (key) => [key, outputsOf(await harmedReaders(reading, key, byDataset.get(key)), key)] as const),
    );
    const spread = await atlas.kept(
      reading,
      JSON.stringify([roots, narrowed]),
      () => spreadFrom(reading, atlas, roots, new Map(narrowed)),
      ({ sources }) => 5 * sources.size,
    );
    return { ...spread, symptoms, consumers: await consumersOf(reading, spread.datasets, byDataset) };
  });
}

function byDatasetOf(symptoms: readonly Symptom[]): Map<Key, Symptom[]> {
  return groupedBy(
    symptoms.filter(({ dataset }) => dataset),
    ({ dataset = "" }) => dataset,
  );
}

/** `narrowed` gives the outputs of the roots that do not harm all their readers. */
async function spreadFrom(reading: Reading, atlas: Atlas, roots: Key[], narrowed: ReadonlyMap<Key, Key[]>): Promise<Spread> {
  const sources = new Map(roots.map((key): [Key, Key[]] => [key, []]));
  let truncated = false;
  for (let frontier = roots; frontier.length > 0; ) {
    const outputs = await atlas.outputs.of(frontier);
    frontier = await reading.compute(() => {
      const next: Key[] = [];
      for (const [index, key] of frontier.entries())
        for (const output of narrowed.get(key) ?? outputs[index] ?? []) {
          const isNew = !sources.has(output);
          if (isNew && sources.size >= roots.length + MOST_DATASETS) truncated = true;
          else once(sources, output, () => []).push(key);
          if (isNew && sources.has(output)) next.push(output);
        }
      return next;
    });
  }
  const all = [...sources.keys()];
  const [traits, seen] = await Promise.all([atlas.traits.of(all), reading.veil && atlas.areSeen(reading, all)]);
  const isListed = (index: number): boolean => (seen?.[index] ?? true) && (index < roots.length || !traits[index]?.isDropped);
  return {
    datasets: new Set(all.filter((_, index) => isListed(index))),
    dashboards: all.filter((_, index) => traits[index]?.isConsumer && isListed(index)),
    sources,
    truncated,
  };
}

export async function datasetsReached(reading: Reading, incident: Incident): Promise<Dataset[]> {
  return Promise.all([...(await reachOf(reading, incident)).datasets].map((key) => datasetAt(reading, key)));
}

/** With charts, reports and models. */
export async function dashboardsReached(
  reading: Reading,
  incident: Incident,
): Promise<{ dataset: Dataset; kind: DatasetKind }[]> {
  const datasets = await Promise.all((await reachOf(reading, incident)).dashboards.map((key) => datasetAt(reading, key)));
  const all = await Promise.all(datasets.map(async (dataset) => ({ dataset, kind: await kindOf(reading, dataset) })));
  const order: readonly DatasetKind[] = CONSUMER_KINDS;
  return all.sort((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind) || compareNames(a.dataset, b.dataset));
}

/** The names of registered consumers. */
export async function consumersReached(reading: Reading, incident: Incident): Promise<string[]> {
  const [{ consumers }, hide] = await Promise.all([reachOf(reading, incident), reading.veil?.nameHider()]);
  return consumers.map(({ name }) => hide?.(name) ?? name);
}

/** Of the datasets, the jobs that read them, and the consumers. Unlike the rest, this reads all that is reached. */
export function ownersReached(reading: Reading, incident: Incident): Promise<string[]> {
  return reading.once(`owners|${incident.id}`, async () => {
    const { symptoms, datasets, sources, consumers } = await reachOf(reading, incident);
    const byDataset = byDatasetOf(symptoms);
    const links = await Promise.all([...sources.keys()].map((key) => harmedReaders(reading, key, byDataset.get(key))));
    const keys = new Set([...symptoms, ...links.flat()].map(({ job }) => job));
    const jobs = await Promise.all([...keys].map((key) => jobByKey(reading, key)));
    const named = jobs.flatMap((job) => (job && !isUnnamed(job.record) ? [job] : []));
    return sortedUnique([...(await ownersOf(reading, named, [...datasets])), ...consumers.flatMap(({ owner }) => owner ?? [])]);
  });
}

/** Nothing while a rebuild has yet to come to it, or once its events are withdrawn. */
export async function assetAt(reading: Reading, key: Key | undefined, column?: string): Promise<Asset[]> {
  if (key === undefined || !(await reading.get("datasets", key))) return [];
  const dataset = await datasetAt(reading, key);
  return [assetOf(dataset, column && isUnnamed(dataset.record) ? reading.veil?.columnFor(column) : column)];
}

/** Nothing unless a change to some columns is all that is wrong with a dataset. */
function changedColumns(symptoms: readonly Symptom[] | undefined): string[] | undefined {
  const isOfColumns = symptoms?.every(({ kind, columns }) => /SCHEMA|CONTRACT/.test(kind) && columns);
  return isOfColumns ? symptoms?.flatMap(({ columns = [] }) => columns) : undefined;
}

/** `datasets` are only those that the reader sees, so it gets no consumer of hidden ones alone. */
async function consumersOf(
  reading: Reading,
  datasets: ReadonlySet<Key>,
  byDataset: ReadonlyMap<Key, Symptom[]>,
): Promise<Governance["consumers"]> {
  const promises = await wholePromises(wholeOf(reading));
  const { consumers } = promises.governance;
  if (consumers.length === 0) return [];
  const ofColumns = [...byDataset].map(async ([key, symptoms]) => {
    const columns = datasets.has(key) ? (changedColumns(symptoms) ?? []) : [];
    const dataset = columns.length > 0 && (await datasetAt(reading, key));
    return dataset ? columns.flatMap((column) => consumersOfColumn(promises, dataset, column)) : [];
  });
  const hurt = new Set((await Promise.all(ofColumns)).flat());
  const isWhollyHurt = (key: Key): boolean => datasets.has(key) && !changedColumns(byDataset.get(key));
  return consumers.filter(
    (consumer) => hurt.has(consumer) || targetsOf(promises, consumer.reads).some(({ dataset }) => isWhollyHurt(dataset.key)),
  );
}

/** `own` are a dataset's symptoms, if it has any. */
function harmsAllReaders(own: readonly Symptom[] | undefined): boolean {
  return !own || (own.some(spreads) && !changedColumns(own));
}

/** A change to some columns harms only those who read them, or may. A breach of a governance rule harms no reader. */
async function harmedReaders(reading: Reading, key: Key, own: readonly Symptom[] | undefined): Promise<Link[]> {
  if (harmsAllReaders(own)) return (await graphOf(reading)).outOf(key);
  const columns = changedColumns(own);
  if (!columns) return [];
  const graph = await graphOf(reading, false);
  const [links, dataset] = await Promise.all([graph.outOf(key), graph.dataset(key)]);
  const assets = columns.map((column) => assetOf(dataset, column));
  return links.filter(
    (link) => sourceIn(link.lineage, key)?.edges.length === 0 || assets.some((asset) => readsColumn(link, asset)),
  );
}
