import type { Limits } from "../../model/access.js";
import type { DatasetClaim } from "../../model/claims.js";
import { type Key, keyOf } from "../../model/hash.js";
import { type Name, sortedUnique } from "../../model/names.js";
import { coversJob, limitsOf, scopeOf } from "../../model/sender.js";
import { LAST, type Stamp, startOf } from "../../model/stamp.js";
import type { Draft } from "../draft.js";
import type { DatasetFacts } from "../facts/dataset-facts.js";
import type { Facts } from "../facts/facts.js";
import { factsInLog } from "../facts/logged-facts.js";
import { personalPlaces } from "../facts/tag-facts.js";
import { editDataset, registerName, regroupNames } from "../fold/aliases.js";
import { isLinked, settleLinks } from "./claimed-links.js";
import { named, noteDoubt, receivedAt } from "./doubts.js";

/**
 * A limited sender is believed about a dataset once one of its jobs is listed as writing it, before or afterwards.
 * Until then its word waits in a claim on the dataset's record, so the order of events makes no difference.
 */

/** The names of an event's job. A DatasetEvent has none, and counts as a job of its dataset's namespace. */
export function jobNamesOf({ job, activity, datasets, names }: Facts): Name[] {
  // Trino sends each run under a name of its own.
  const all = job ? [job.name, ...(activity?.facts.engine === "trino" ? [] : [job.sentAs])] : [];
  const described = activity?.kind === "dataset" ? names.find(({ key }) => key === datasets[0]?.key) : undefined;
  if (described) all.push({ namespace: described.namespace, name: "" });
  return all
    .filter(({ name }, index) => index === 0 || name !== all[0]?.name)
    .map(({ namespace, name }) => ({ namespace, name }));
}

/** The names that an event lists as written. Only a sender without limits is taken at its word for their other names. */
export function writtenBy({ datasets, activity }: Facts): Key[] {
  const listed = datasets.flatMap(({ key, writes, links }) =>
    writes ? [key, ...links.flatMap((link) => (link.claim ? [] : link.key))] : [],
  );
  return [...listed, ...(activity?.facts.jobLineage?.outputs.map(([key]) => key) ?? [])];
}

/** The claim of a scope on a name, made when it is first needed. */
async function claimOn(draft: Draft, key: Key, scope: Key, limits: Limits): Promise<DatasetClaim> {
  const known = (await draft.get("datasets", key))?.claims?.[scope];
  if (known) return known;
  const [writers, record] = await Promise.all([draft.scan("listedWriters", { group: key }), editDataset(draft, key)]);
  const barred = scope !== scopeOf(limits) || undefined;
  const written = (!barred && writers.some(({ value }) => coversJob(limits, value))) || undefined;
  if (writers.length > 0) record.hasWriter = true;
  record.claims ??= {};
  record.claims[scope] ??= { limits, barred, written, waiting: {}, linksTo: [], linksFrom: {}, noted: [] };
  return record.claims[scope];
}

/** A limited sender's spelling of what it does not write is hearsay. */
export async function registerNames(draft: Draft, all: readonly Facts[]): Promise<void> {
  const names = new Map<Facts["names"][number], true | undefined>();
  for (const facts of all) {
    const own = limitsOf(facts.sender) && new Set(writtenBy(facts));
    for (const name of facts.names)
      if (!own || own.has(name.key)) names.set(name, undefined);
      else if (!names.has(name)) names.set(name, true);
  }
  await Promise.all([...names].map(([name, hearsay]) => registerName(draft, name, hearsay)));
}

/**
 * The facts that are to be folded in: those that came, less what is not believed, and those that had waited and now are believed.
 * Limited senders' links are not among them, since a later event can undo one. They are made and parted here.
 */
export async function believedFacts(draft: Draft, arrived: readonly Facts[]): Promise<readonly Facts[]> {
  const limited = arrived.filter(({ sender }) => limitsOf(sender));
  await registerNames(draft, limited);
  await Promise.all(limited.flatMap((facts) => facts.datasets.map((dataset) => fileClaims(draft, facts, dataset))));
  const changes = await Promise.all(writesIn(arrived).map((write) => noteWriter(draft, ...write)));
  const released = await factsInLog(draft, [...new Set(changes.flatMap(({ entries }) => entries))]);

  const linked = limited.flatMap(({ datasets }) => datasets.flatMap(({ links }) => links.map(({ key }) => key)));
  const relinked = new Set<Key>();
  await Promise.all(
    [...new Set([...changes.flatMap(({ names }) => names), ...linked])].map((key) => settleLinks(draft, key, relinked)),
  );
  await regroupNames(draft, relinked);
  if (limited.length + released.length === 0) return arrived;
  await Promise.all(limited.map((facts) => noteUnbelieved(draft, facts)));
  return Promise.all(
    [...arrived, ...released].map(async (facts) => ({
      ...facts,
      datasets: await Promise.all(facts.datasets.map((dataset) => holdBack(draft, facts, dataset))),
    })),
  );
}

async function fileClaims(draft: Draft, facts: Facts, { key, use, links }: DatasetFacts): Promise<void> {
  const { sender } = facts;
  const limits = limitsOf(sender);
  if (!sender || !limits || !use.claim) return;
  const claim = await claimOn(draft, key, use.claim, limits);
  if (use.renamedFrom && use.renameClaim) await claimOn(draft, use.renamedFrom, use.renameClaim, limits);
  const made: DatasetClaim["linksFrom"][Key] = [startOf(receivedAt(sender, facts.stamp)), jobNamesOf(facts), sender.by];
  await Promise.all(
    links.map(async ({ key: other, table, claim: scope = "" }) => {
      if (other === key) return;
      const { linksFrom } = await claimOn(draft, other, scope, limits);
      const [, target] = await Promise.all([editDataset(draft, key), editDataset(draft, other)]);
      claim.linksTo = sortedUnique([...claim.linksTo, other]);
      if (!linksFrom[key] || JSON.stringify(made) < JSON.stringify(linksFrom[key])) linksFrom[key] = made;
      if (table) target.table = true;
    }),
  );
}

/** Of each field, only the first and the newest entry that gave it can come to matter. */
async function holdBack(draft: Draft, { stamp, entry }: Facts, dataset: DatasetFacts): Promise<DatasetFacts> {
  const { key, use, about } = dataset;
  if (!use.claim) return dataset;
  const claim = (await draft.get("datasets", key))?.claims?.[use.claim];
  if (!claim || claim.written) return { ...dataset, links: [] };
  const fields = claim.barred ? [] : [...fieldsIn(about), ...personalPlaces(about)];
  if (fields.length > 0) await editDataset(draft, key);
  for (const field of fields) {
    const said: [Stamp, number] = [stamp, entry.number];
    const [first, last] = claim.waiting[field] ?? [said, said];
    claim.waiting[field] = [stamp < first[0] ? said : first, stamp > last[0] ? said : last];
  }
  return { ...dataset, about: {}, links: [] };
}

function writesIn(all: readonly Facts[]): [dataset: Key, job: Name[], limits: Limits | undefined][] {
  const writes = new Map<string, [Key, Name[], Limits | undefined]>();
  for (const facts of all) {
    const [written, limits] = [writtenBy(facts), limitsOf(facts.sender)];
    const job = written.length > 0 ? jobNamesOf(facts) : [];
    const who = JSON.stringify([job, limits]);
    for (const key of written) writes.set(key + who, [key, job, limits]);
  }
  return [...writes.values()];
}

/** Gives the entries that are believed because of it, and the names whose links may have changed. */
async function noteWriter(
  draft: Draft,
  key: Key,
  job: Name[],
  limits: Limits | undefined,
): Promise<{ entries: number[]; names: Key[] }> {
  const order = keyOf(job);
  if (draft.isFirst(`writer|${key}|${order}`)) draft.put("listedWriters", key, order, job);
  const known = await draft.get("datasets", key);
  if (!known?.claims) return { entries: [], names: [] };
  const ownScope = limits && scopeOf(limits);
  const claims = Object.entries(known.claims);
  const borneOut = claims.filter(
    ([scope, claim]) => !claim.written && !claim.barred && (scope === ownScope || coversJob(claim.limits, job)),
  );
  if (known.hasWriter && borneOut.length === 0) return { entries: [], names: [] };
  // Runs that read a name which is linked to this one now read this one too.
  const readAs = known.hasWriter ? [] : claims.flatMap(([, { linksFrom }]) => Object.keys(linksFrom));
  (await editDataset(draft, key)).hasWriter = true;
  const entries = borneOut.flatMap(([, { waiting }]) => Object.values(waiting).flatMap((ends) => ends.map(([, entry]) => entry)));
  for (const [, claim] of borneOut) Object.assign(claim, { written: true, waiting: {} });
  const affected = await Promise.all([...(borneOut.length > 0 ? [key] : []), ...readAs].map((one) => draft.get("datasets", one)));
  for (const other of affected) if (other?.members[0]) draft.followUp.rescan(other.members[0], "", LAST);
  return { entries, names: [key, ...borneOut.flatMap(([, { linksTo }]) => linksTo)] };
}

/** Each kind of remark is noted once for a sender and a dataset, since honest producers describe their inputs in every event. */
async function noteUnbelieved(draft: Draft, { sender, stamp, datasets, doubts = [] }: Facts): Promise<void> {
  if (!sender) return;
  for (const doubt of doubts) noteDoubt(draft, sender, stamp, doubt);
  const note = async (key: Key, scope: Key | null | undefined, remarks: string[]): Promise<void> => {
    const claim = scope ? (await draft.get("datasets", key))?.claims?.[scope] : undefined;
    const news = remarks.filter((remark) => claim && !claim.noted.includes(`${sender.by} ${remark}`));
    if (!claim || news.length === 0 || claim.written) return;
    claim.noted.push(...news.map((remark) => `${sender.by} ${remark}`));
    const cause = claim.barred ? "is outside the sender's datasets" : "no job of the sender writes";
    noteDoubt(draft, sender, stamp, `${news.join(", ")} of ${named(await editDataset(draft, key))}, which ${cause}`);
  };
  await Promise.all(
    datasets.map(async (dataset) => {
      const { key, use, links } = dataset;
      const record = await draft.get("datasets", key);
      const believed = use.claim && record?.claims?.[use.claim]?.written;
      const unlinked = links.filter((link) => believed && link.key !== key && !isLinked(record, key, link.key));
      await Promise.all([
        note(key, use.claim, remarksIn(dataset)),
        use.renamedFrom && note(use.renamedFrom, use.renameClaim, ["a rename"]),
        ...unlinked.map((link) => note(link.key, link.claim, ["another name"])),
      ]);
    }),
  );
}

function remarksIn({ side, use, about, links }: DatasetFacts): string[] {
  const fields = fieldsIn(about);
  const said = {
    "a drop": side === "outputs",
    "the tags": fields.some((field) => field.startsWith("tags:")),
    "the links": links.length > 0,
    "the description": about.description !== undefined,
    "the owners": about.owners !== undefined,
    "the columns": use.schema !== undefined,
    "the facets": fields.some((field) => field.startsWith("facet:")),
  };
  return Object.entries(said).flatMap(([remark, isSaid]) => (isSaid ? remark : []));
}

function fieldsIn(about: DatasetFacts["about"]): string[] {
  return Object.entries(about).flatMap(([field, value]) => (value === undefined ? [] : field));
}
