import DataLoader from "dataloader";
import { type Asset, assetOf, type Dataset } from "../../graph/read/assets.js";
import { requireBetween } from "../../graph/read/errors.js";
import type { Job } from "../../graph/read/find.js";
import { cursorOf, LARGEST_PAGE, type Page, type PageRequest, pageOfList, positionOf } from "../../graph/read/paging.js";
import { type Reading, wholeOf } from "../../graph/read/reading.js";
import { isUnnamed } from "../../graph/read/unnamed.js";
import { TAGGED, tagPrefix } from "../../graph/store/listings.js";
import { type Completeness, completenessOf, type Gap } from "../../graph/walk/completeness.js";
import type { Key } from "../../model/hash.js";
import { compareNames, compareText } from "../../model/names.js";
import { LAST } from "../../model/stamp.js";
import { keyId, type Labelled, labelsOf, normalValue, SENSITIVITY, type TagStop } from "../../model/tags.js";
import type { Micros } from "../../model/time.js";
import { HeldGraph, heldGraphOf } from "../held-rows/graph.js";
import { taggedByContracts } from "../promises/contract-labels.js";
import { above, withColumns } from "./above.js";
import { type AssetTag, isPresent, labelled, ownTags, type Tag } from "./labels.js";
import { jobThen } from "./past-labels.js";
import { Sieve } from "./sieve.js";
import { MOST_COLUMNS, prevailing, spread } from "./spread.js";

export interface TagFilter {
  key: string;
  value?: string | null;
}

/** Everywhere that one key is. */
export interface Reach {
  /** By namespace, name, column and value. */
  tags: AssetTag[];
  gaps: Gap[];
  truncated: boolean;
}

const MOST_TAGGED_DATASETS = 50_000;
const ROWS_FOR_A_KEY = 50;

async function ownTagsOf(reading: Reading, datasets: readonly Dataset[]): Promise<AssetTag[]> {
  return (await Promise.all(datasets.map((dataset) => labelled(reading, dataset)))).flatMap(ownTags);
}

export async function datasetsTagged(reading: Reading, key: string, limit: number): Promise<Key[]> {
  const from = tagPrefix(keyId(key));
  const [rows, promised] = await Promise.all([
    reading.scan("tagIndex", { group: TAGGED, from, to: from + LAST, limit }),
    taggedByContracts(reading),
  ]);
  return [...new Set([...rows.map(({ value }) => value.dataset), ...(promised.get(keyId(key)) ?? [])])].slice(0, limit);
}

export function compareAssets(a: Asset, b: Asset): number {
  return compareNames(a, b) || compareText(a.column ?? "", b.column ?? "");
}

/** It starts from the index of tags, so it costs what the tag reaches, not what the graph holds. */
export function reachOf(reading: Reading, key: string): Promise<Reach> {
  const work = async (): Promise<Reach> => {
    const graph = new HeldGraph(reading);
    const keys = await datasetsTagged(reading, key, MOST_TAGGED_DATASETS + 1);
    const origins = await Promise.all(keys.slice(0, MOST_TAGGED_DATASETS).map((one) => graph.dataset(one)));
    const own = (await ownTagsOf(reading, origins)).filter((tag) => fits(tag, { key }));
    const { found, doubts, truncated } = await spread(reading, graph, own);
    return {
      tags: [...found.values()]
        .flat()
        .filter(({ asset }) => isPresent(asset))
        .sort((a, b) => compareAssets(a.asset, b.asset)),
      gaps: await doubts.lasting(graph, MOST_COLUMNS),
      truncated: truncated || keys.length > MOST_TAGGED_DATASETS,
    };
  };
  return reading.cached(`reach|${keyId(key)}`, work, ({ tags, gaps }) => tags.length + gaps.length);
}

export function fits(tag: Pick<Tag, "key" | "value">, { key, value }: TagFilter): boolean {
  return keyId(tag.key) === keyId(key) && (value === null || value === undefined || tag.value === normalValue(key, value));
}

export async function listTagged(
  reading: Reading,
  filter: TagFilter,
  page: PageRequest,
): Promise<Page<AssetTag> & { completeness: Completeness }> {
  const { tags, gaps, truncated } = await reachOf(reading, filter.key);
  const wanted = tags.filter((tag) => fits(tag, filter));
  return { ...pageOfList(wanted, page), completeness: completenessOf(reading, truncated, gaps) };
}

/** It leaps from each key's first row to the next key's. */
export async function listTagKeys(reading: Reading, { first, after }: PageRequest): Promise<Page<string>> {
  requireBetween("first", first, 0, LARGEST_PAGE);
  const keys: string[] = [];
  const promised = await keysOfContracts(reading);
  for (let from = after ? positionOf(after) : ""; keys.length <= first; ) {
    const [key] = [await firstTagKey(reading, from), promised.find((one) => tagPrefix(one) >= from)]
      .filter((one) => one !== undefined)
      .sort(inIndexOrder);
    if (key === undefined) break;
    keys.push(key);
    from = tagPrefix(key) + LAST;
  }
  const last = keys.slice(0, first).at(-1);
  const endCursor = last === undefined ? null : cursorOf(tagPrefix(last) + LAST);
  return { nodes: keys.slice(0, first), pageInfo: { hasNextPage: keys.length > first, endCursor } };
}

function inIndexOrder(a: string, b: string): number {
  return compareText(tagPrefix(a), tagPrefix(b));
}

/** Those that contracts give to some dataset that the reader sees. */
async function keysOfContracts(reading: Reading): Promise<string[]> {
  const keys = [...(await taggedByContracts(reading))].map(async ([key, datasets]) => {
    const seen = await Promise.all([...datasets].map((dataset) => reading.veil?.hasDataset(dataset) ?? true));
    return seen.includes(true) ? [key] : [];
  });
  return (await Promise.all(keys)).flat().sort(inIndexOrder);
}

/** The row of a hidden dataset has no key. */
async function firstTagKey(reading: Reading, from: string): Promise<string | undefined> {
  for await (const { value } of reading.rows("tagIndex", { group: TAGGED, from, limit: ROWS_FOR_A_KEY }))
    if (value.tagKey !== undefined) return value.tagKey;
  return undefined;
}

/** Its own and those that it inherits, as of its time. The assets that are asked about together share one walk upstream. */
export async function tagsOfAsset(reading: Reading, asset: Asset): Promise<AssetTag[]> {
  const { record, asOf } = asset.dataset;
  if (isUnnamed(record)) return [];
  const loader = await reading.once(
    `tags|${asOf}`,
    async () => new DataLoader((assets: readonly Asset[]) => tagsOfAssets(reading, assets, asOf), { cacheKeyFn: ({ id }) => id }),
  );
  return loader.load(asset);
}

async function tagsOfAssets(reading: Reading, assets: readonly Asset[], asOf: Micros | undefined): Promise<AssetTag[][]> {
  const [promised, any, sensitive] = await Promise.all([
    taggedByContracts(reading),
    reading.scan("tagIndex", { group: TAGGED, limit: 1 }),
    datasetsTagged(reading, SENSITIVITY, 1),
  ]);
  // The index and the sieve know only today.
  const isPast = asOf !== undefined;
  if (!isPast && any.length + promised.size === 0) return assets.map(() => []);
  const wholes = isPast || sensitive.length > 0;
  const graph = isPast ? new HeldGraph(reading, { asOf }) : await heldGraphOf(reading);
  const asked = await Promise.all(assets.map(async ({ dataset, column }) => assetOf(await graph.dataset(dataset.key), column)));
  const roots = await Promise.all(
    asked.map((asset) => (wholes && asset.column === undefined ? withColumns(graph, asset.dataset) : asset)),
  );
  const sieve = isPast ? undefined : new Sieve(reading, { isSought: ({ key }) => key === SENSITIVITY, unknowns: wholes });
  const bounds = await above(graph, roots.flat(), { wholes, sieve });
  const own = (await ownTagsOf(reading, bounds.datasets)).filter(({ asset }) => bounds.has(asset));
  const { found } = await spread(reading, graph, own, bounds);
  return asked.map(({ id }) => found.get(id) ?? []);
}

export async function stopsOfAsset(reading: Reading, { id, dataset }: Asset): Promise<TagStop[]> {
  if (isUnnamed(dataset.record)) return [];
  return (await labelled(reading, dataset)).stops.filter(({ column }) => assetOf(dataset, column).id === id);
}

export async function tagsOfJobThen(reading: Reading, job: Job): Promise<Tag[]> {
  const isToday = job.asOf === undefined || isUnnamed(job.record);
  return tagsOfJob(isToday ? job : { record: await jobThen(wholeOf(reading), job) });
}

export function tagsOfJob({ record }: { record: Labelled }): Tag[] {
  return prevailing(labelsOf([record]).tags.map((tag) => ({ ...tag, masked: false })));
}
