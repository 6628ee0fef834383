import { type Key, keyOf } from "../../model/hash.js";
import { compareNames } from "../../model/names.js";
import { jobKey } from "../../model/naming.js";
import type { Described, Description } from "../../model/records.js";
import { applyUpdate, isEmptyUpdate, LAST, type Stamp, type Update } from "../../model/stamp.js";
import type { Draft } from "../draft.js";
import type { DatasetFacts } from "../facts/dataset-facts.js";
import type { Facts } from "../facts/facts.js";
import { personalPlaces } from "../facts/tag-facts.js";
import { foldImports } from "../imports/fold-imports.js";
import { foldInLayers } from "../layers/fold-in-layers.js";
import { noteFeedingJobs } from "../lineage/job-sources.js";
import { believedFacts, registerNames } from "../trust/dataset-claims.js";
import { standingFacts } from "../trust/rulings.js";
import { editDataset, regroupNames } from "./aliases.js";
import { foldActivities } from "./fold-activities.js";
import { foldDeeds } from "./fold-deeds.js";

/**
 * Merges facts into the records of names, jobs and activities, and returns the activities that changed.
 * Every merge is a union or "newest wins", so their order makes no difference.
 */
export async function foldFacts(draft: Draft, arrived: readonly Facts[]): Promise<Key[]> {
  const all = await believedFacts(draft, await standingFacts(draft, arrived));
  await registerNames(draft, all);
  return foldInLayers(draft, all, (layered) => merge(draft, layered));
}

async function merge(draft: Draft, all: readonly Facts[]): Promise<Key[]> {
  const relinked = new Set<Key>();
  const [activities] = await Promise.all([
    foldActivities(draft, all),
    foldDeeds(draft, all),
    foldImports(draft, all),
    ...all.map((facts) => foldJob(draft, facts)),
    ...all.flatMap(({ datasets, stamp }) =>
      datasets.filter(saysAnything).map((dataset) => foldDataset(draft, dataset, stamp, relinked)),
    ),
  ]);
  const sourceJobs = new Set(all.flatMap((facts) => [...(facts.sourceJobs ?? [])]));
  await Promise.all([regroupNames(draft, relinked), foldJobAliases(draft, all), noteFeedingJobs(draft, sourceJobs)]);
  return activities;
}

/** The earliest wins, so the order of entries makes no difference. */
function noteFirst<List extends "facetsSince" | "firstTagged">(
  record: Partial<Record<List, Record<string, Stamp>>>,
  list: List,
  fields: readonly string[],
  stamp: Stamp,
): void {
  for (const field of fields) {
    const firsts: Record<string, Stamp> = record[list] ?? {};
    if (stamp <= (firsts[field] ?? stamp)) firsts[field] = stamp;
    record[list] = firsts;
  }
}

/** A question about an earlier time then knows which facets and tags there is no use in looking for. */
function noteFirstFacets(record: Described, about: Update<Description>, stamp: Stamp): void {
  const facets = Object.keys(about).filter(
    (name) => name.startsWith("facet:") || name.startsWith("tags:") || name === "imported",
  );
  noteFirst(record, "facetsSince", facets, stamp);
}

async function foldJob(draft: Draft, { job, activity, stamp }: Facts): Promise<void> {
  if (!job) return;
  const key = jobKey(job.name);
  const record = await draft.edit("jobs", key, () => ({ namespace: job.name.namespace, name: job.name.name, about: {} }));
  applyUpdate(record.about, job.about, stamp);
  noteFirstFacets(record, job.about, stamp);
  const { upstream = [], downstream = [] } = job.about.dependencies ?? {};
  for (const other of [...upstream, ...downstream]) draft.put("jobNeighbors", jobKey(other), key, true);
  const moment = activity?.facts.retires ? "retiredAt" : "seenAt";
  if (stamp > (record[moment] ?? "")) record[moment] = stamp;
}

/** One name can stand for two jobs, as when a dbt model is built in two schemas. The least key has it. */
async function foldJobAliases(draft: Draft, all: readonly Facts[]): Promise<void> {
  const least = new Map<Key, Key>();
  for (const { job } of all) {
    if (!job || compareNames(job.sentAs, job.name) === 0) continue;
    const [alias, key] = [jobKey(job.sentAs), jobKey(job.name)];
    if (key <= (least.get(alias) ?? key)) least.set(alias, key);
  }
  await Promise.all(
    [...least].map(async ([alias, key]) => {
      const held = await draft.get("jobAliases", alias);
      if (held === undefined || key < held) draft.put("jobAliases", alias, "", key);
    }),
  );
}

function saysAnything({ about, links }: DatasetFacts): boolean {
  return links.length > 0 || !isEmptyUpdate(about);
}

async function foldDataset(draft: Draft, { key, about, links }: DatasetFacts, stamp: Stamp, relinked: Set<Key>): Promise<void> {
  const record = await editDataset(draft, key);
  const added = record.about.addedColumns?.[1];
  applyUpdate(record.about, about, stamp);
  if (about.addedColumns && keyOf(added) !== keyOf(record.about.addedColumns?.[1]))
    draft.followUp.rescan(record.members[0] ?? key, "", LAST);
  noteFirst(record, "firstTagged", personalPlaces(about), stamp);
  noteFirstFacets(record, about, stamp);
  if (about.retitled) relinked.add(key);
  for (const link of links.filter((other) => other.key !== key)) {
    if (record.links.includes(link.key) && (!link.table || (await draft.get("datasets", link.key))?.table)) continue;
    const other = await editDataset(draft, link.key);
    record.links = [...new Set([...record.links, link.key])];
    other.links = [...new Set([...other.links, key])];
    if (link.table) other.table = true;
    relinked.add(key).add(link.key);
  }
}
