import { environmentOfDataset } from "../../graph/environments.js";
import type { Reading } from "../../graph/read/reading.js";
import { isUnnamed } from "../../graph/read/unnamed.js";
import { canonicalKey, describedBy, namesOf } from "../../graph/store/datasets.js";
import { GraphAt, type Link } from "../../graph/walk/graph-at.js";
import type { DatasetKind } from "../../model/dataset-kinds.js";
import { isExposure } from "../../model/exposures.js";
import type { Key } from "../../model/hash.js";
import { type Name, sortedUnique } from "../../model/names.js";
import type { QualityMetrics } from "../../model/records.js";
import { sharedName, trimmed } from "../../model/shared-values.js";
import { newestOf, timeOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";
import { Shelf } from "../kept/shelf.js";
import { contractOwnersOf } from "../promises/contract-labels.js";
import { isArchived, kindOf } from "./kinds.js";

/** As much of today's datasets and lineage as a question about all of them needs. It is small enough to keep. */

export interface Sketch extends Name {
  /** That of its canonical name. */
  key: Key;
  exists: boolean;
  isHidden: boolean;
  isDropped: boolean;
  kind: DatasetKind;
  /** What it is, where it is still in use and no plain table. */
  liveKind: DatasetKind;
  environment: string;
  /** Of all its names. */
  namespaces: string[];
  /** In `columnLists`. */
  columns: Key | undefined;
  /** By events and people. Contracts may add owners and a description. */
  owners: readonly string[];
  isDescribed: boolean;
  quality: { metrics: QualityMetrics; at: Micros } | undefined;
}

/** A link with only the outline of its lineage. */
export interface Builder extends Pick<Link, "job" | "output" | "lineage"> {
  lineageKey: Key;
  isDeclaredView: boolean;
}

/** By the key of any of a dataset's names. Nothing for a name that no event has. */
export const SKETCHES = new Shelf({
  work: sketchOf,
  basis: "dataset",
  // An exposure may take its kind from a table that it shows.
  lasts: (sketch, key) => sketch?.key === key && !isExposure(sketch),
});

export const BUILDERS = new Shelf({
  work: readBuilders,
  basis: "shape",
  // Which of several jobs still build it depends on their other runs too.
  lasts: ({ isContested }) => !isContested,
});

/** The sketch of a dataset that a list or a lineage names. */
export async function sketchesOf(reading: Reading, keys: readonly Key[]): Promise<Sketch[]> {
  return (await SKETCHES.getAll(reading, keys)).filter((sketch) => sketch !== undefined);
}

/** For each dataset, the links that build it today. */
export async function buildersOf(reading: Reading, keys: readonly Key[]): Promise<Builder[][]> {
  return (await BUILDERS.getAll(reading, keys)).map(({ builders }) => builders);
}

/** With those of its contracts. */
export async function ownersOf(reading: Reading, { key, owners }: Sketch): Promise<string[]> {
  return sortedUnique([...owners, ...(await contractOwnersOf(reading, key))]);
}

async function sketchOf(reading: Reading, nameKey: Key): Promise<Sketch | undefined> {
  const key = await canonicalKey(reading, nameKey);
  const names = await namesOf(reading, key);
  const [record] = names;
  if (!record) return undefined;
  const { namespace, name, exists } = record;
  const head = { key, record, namespace, name };
  const state = record.history.at(-1);
  const { owners = [], description } = describedBy(names);
  const [stamp = "", metrics] = newestOf(names.map(({ about }) => about)).quality ?? [];
  const kind = await kindOf(reading, head);
  return {
    key,
    namespace: sharedName(namespace),
    name,
    exists,
    isHidden: isUnnamed(record),
    isDropped: state?.dropped === true,
    kind,
    liveKind: kind === "DATASET" || state?.dropped || (await isArchived(reading, head)) ? "DATASET" : kind,
    environment: await environmentOfDataset(reading, key),
    namespaces: names.map((one) => sharedName(one.namespace)),
    columns: state?.columns,
    owners: trimmed(owners.map(sharedName)),
    isDescribed: Boolean(description?.trim()),
    quality: metrics ? { metrics, at: timeOf(stamp) } : undefined,
  };
}

async function readBuilders(reading: Reading, output: Key): Promise<{ builders: Builder[]; isContested: boolean }> {
  const [links, record] = await Promise.all([
    new GraphAt(reading, { withoutColumns: true }).into(output),
    reading.get("datasets", output),
  ]);
  const builders = links.map(({ job, lineage, statement: { lineage: lineageKey, declared, view } }) => ({
    job,
    output,
    lineage,
    lineageKey,
    isDeclaredView: Boolean(declared && view),
  }));
  return { builders, isContested: record?.writer === true };
}

/** These datasets and all that is upstream of them, nearest first, each with what builds it. A frontier is read together. */
export async function buildersAbove(reading: Reading, keys: Iterable<Key>): Promise<Map<Key, Builder[]>> {
  const reached = new Map<Key, Builder[]>();
  for (let frontier = [...new Set(keys)]; frontier.length > 0; ) {
    const found = await buildersOf(reading, frontier);
    for (const [index, key] of frontier.entries()) reached.set(key, found[index] ?? []);
    frontier = [...new Set(found.flatMap(sourcesOf))].filter((key) => !reached.has(key));
  }
  return reached;
}

export function sourcesOf(builders: readonly Pick<Link, "lineage">[]): Key[] {
  return builders.flatMap(({ lineage }) => lineage.sources.map(({ dataset }) => dataset));
}
