import { type Environments, PRODUCTION } from "../../model/environments.js";
import type { Key } from "../../model/hash.js";
import { CATALOG_LAYER, COMMON_LAYER, flattened, type Layer, UNNAMED_IMPORTS } from "../../model/layers.js";
import { jobKey } from "../../model/naming.js";
import type { DatasetRecord, Description, JobRecord } from "../../model/records.js";
import { applyUpdate, isEmptyUpdate, LAST, type Stamp, startOf, type Update } from "../../model/stamp.js";
import { environmentsIn, settleEnvironments } from "../dbt/environments.js";
import { foldProjects, withDbtFacts } from "../dbt/projects.js";
import type { Draft } from "../draft.js";
import type { Facts } from "../facts/facts.js";
import { editDataset } from "../fold/aliases.js";
import { foldCorrections } from "./corrections.js";

type Layered = DatasetRecord | JobRecord;

/**
 * "Newest wins" cannot take anything back. But a correction can be undone, an import withdraws what it no longer says, and a dbt
 * target may turn out to be a developer's. So a record that any of these speaks of keeps each speaker's words in a layer.
 * `fold` merges facts as ever, and what it made of such a record is then replaced by what its layers say.
 */
export async function foldInLayers(
  draft: Draft,
  arrived: readonly Facts[],
  fold: (all: Facts[]) => Promise<Key[]>,
): Promise<Key[]> {
  const corrected = await foldCorrections(draft, arrived);
  const all = corrected.all.map((facts) => withDbtFacts(draft, facts));
  const { projects, hooks } = await foldProjects(draft, all);
  const moved = await settleEnvironments(draft, projects, corrected.changedRules);

  const [datasets, jobs] = await Promise.all([layerDatasets(draft, all, moved.datasets), layerJobs(draft, all, moved.jobs)]);
  const standsFor = new Map([...datasets].map(([key, record]) => [key, record.about.standsFor?.[1]]));
  const activities = await fold(all);
  if (datasets.size + jobs.size === 0) return [...activities, ...hooks];

  const environments = await environmentsIn(draft);
  for (const [key, record] of datasets) {
    record.about = heard(record, environments.ofDataset(record), environments).about;
    if (record.about.standsFor?.[1] !== standsFor.get(key)) draft.followUp.rescan(record.members[0] ?? key, "", LAST);
  }
  for (const record of jobs.values()) {
    const { about, seenAt, retiredAt } = heard(record, environments.ofJob(record), environments);
    // A job that only an undone declaration had named is in no list.
    Object.assign(record, { about, seenAt, retiredAt: retiredAt ?? (seenAt ? undefined : startOf(0)) });
  }
  const retirements = await Promise.all(
    [...jobs].flatMap(([key, job]) => doubtfulRetirements(job, environments).map((stamp) => draft.get("jobEvents", key, stamp))),
  );
  return [...activities, ...hooks, ...retirements.filter((key) => key !== undefined)];
}

/** Another environment may have retired the job before production was known to have it too. */
function doubtfulRetirements(job: JobRecord, environments: Environments): Stamp[] {
  const outside = Object.values(job.layers ?? {}).filter(({ voice }) => voice && environments.ofVoice(voice) !== PRODUCTION);
  return environments.ofJob(job) === PRODUCTION ? outside.flatMap(({ retiredAt }) => retiredAt ?? []) : [];
}

/** Production is heard everywhere, and another environment only about what is its own. */
export function heard({ layers = {} }: Pick<Layered, "layers">, own: string, environments: Environments): Layer {
  return flattened(layers, (voice) => [PRODUCTION, own].includes(environments.ofVoice(voice)));
}

function layerIdOf({ correction, stamp, dbt, activity, imports }: Facts): string {
  if (imports?.yields && !correction) return CATALOG_LAYER;
  return correction ? stamp : dbt === "unnamed" ? UNNAMED_IMPORTS : (activity?.facts.voice ?? COMMON_LAYER);
}

/** The keys of the records that have layers, or are about to. */
async function layeredAmong(
  draft: Draft,
  table: "datasets" | "jobs",
  mentions: readonly [Key, Facts, ...unknown[]][],
  moved: readonly Key[],
): Promise<Key[]> {
  const opened = new Set(mentions.flatMap(([key, facts]) => (layerIdOf(facts) === COMMON_LAYER ? [] : key)));
  const keys = [...new Set([...mentions.map(([key]) => key), ...moved])];
  const records = await Promise.all(keys.map((key) => draft.get(table, key)));
  return keys.filter((key, index) => opened.has(key) || records[index]?.layers);
}

async function layerDatasets(draft: Draft, all: readonly Facts[], moved: readonly Key[]): Promise<Map<Key, DatasetRecord>> {
  const mentions = all.flatMap((facts) =>
    facts.datasets
      .filter(({ about }) => !isEmptyUpdate(about))
      .map(({ key, about }): [Key, Facts, Update<Description>] => [key, facts, about]),
  );
  const keys = await layeredAmong(draft, "datasets", mentions, moved);
  const records = new Map(await Promise.all(keys.map(async (key) => [key, await editDataset(draft, key)] as const)));
  for (const [key, facts, about] of mentions) {
    const record = records.get(key);
    if (record) addTo(record, facts, about, "seenAt");
  }
  return records;
}

async function layerJobs(draft: Draft, all: readonly Facts[], moved: readonly Key[]): Promise<Map<Key, JobRecord>> {
  const mentions = all.flatMap((facts): [Key, Facts][] => (facts.job ? [[jobKey(facts.job.name), facts]] : []));
  const names = new Map(mentions.map(([key, { job }]) => [key, job?.name]));
  const edit = (key: Key): Promise<JobRecord> =>
    draft.edit("jobs", key, () => ({ namespace: names.get(key)?.namespace ?? "", name: names.get(key)?.name ?? "", about: {} }));
  const keys = await layeredAmong(draft, "jobs", mentions, moved);
  const records = new Map(await Promise.all(keys.map(async (key) => [key, await edit(key)] as const)));
  for (const [key, facts] of mentions) {
    const record = records.get(key);
    if (record) addTo(record, facts, facts.job?.about ?? {}, facts.activity?.facts.retires ? "retiredAt" : "seenAt");
  }
  return records;
}

function addTo(record: Layered, facts: Facts, about: Update<Description>, moment: "seenAt" | "retiredAt"): void {
  const { correction, activity, stamp } = facts;
  record.layers ??= { [COMMON_LAYER]: commonLayerOf(record) };
  const id = layerIdOf(facts);
  if (correction?.undone) {
    delete record.layers[id];
    return;
  }
  const layer = record.layers[id] ?? { about: {}, voice: activity?.facts.voice ?? undefined, prevails: correction?.prevails };
  record.layers[id] = layer;
  applyUpdate(layer.about, about, stamp);
  // To describe or tag something is no sign that it is in use.
  if (activity && stamp > (layer[moment] ?? "")) layer[moment] = stamp;
}

/** All that was said before the record had layers. */
function commonLayerOf(record: Layered): Layer {
  const about = { ...record.about };
  if (!("members" in record)) return { about, seenAt: record.seenAt, retiredAt: record.retiredAt };
  const stamps = Object.values(about).flatMap((said) => said?.[0] ?? []);
  return { about, seenAt: stamps.sort().at(-1) };
}
