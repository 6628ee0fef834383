import type { BuildPlace, DbtPlaces, Invocation, Member } from "../../model/dbt-places.js";
import { projectKey } from "../../model/dbt-places.js";
import { type Place, placeKey } from "../../model/environments.js";
import { groupedBy } from "../../model/groups.js";
import { type Key, keyOf, keyOfText } from "../../model/hash.js";
import { aliasedNamespace, jobKey, runKey } from "../../model/naming.js";
import type { ActivityFacts } from "../../model/records.js";
import { limitsOf } from "../../model/sender.js";
import type { Stamp, Update } from "../../model/stamp.js";
import type { Draft } from "../draft.js";
import type { DatasetFacts } from "../facts/dataset-facts.js";
import type { DbtFacts } from "../facts/dbt-facts.js";
import type { Facts } from "../facts/facts.js";

type OfDbt = Facts & { dbt: DbtFacts };

const NODE_HASH_LENGTH = 8;

const isOfDbt = (facts: Facts): facts is OfDbt => typeof facts.dbt === "object";
const invocationKey = ({ project, invocation }: DbtFacts): Key => keyOf(project, invocation);

/** Gives a dbt event's activity its voice, and adds what it says beyond OpenLineage's own facets. */
export function withDbtFacts(draft: Draft, facts: Facts): Facts {
  if (typeof facts.dbt !== "object" || !facts.activity) return facts;
  const aliased = (place: Place | undefined): Place | undefined =>
    place && { namespace: aliasedNamespace(place.namespace, draft.naming), schema: place.schema };
  const dbt = { ...facts.dbt, place: aliased(facts.dbt.place), builds: aliased(facts.dbt.builds) };
  const { project, place, node, hook, imported } = dbt;
  const added: Update<ActivityFacts> = {
    voice: place && projectKey(project) + placeKey(place),
    hook: hook && { invocation: invocationKey(dbt), nodeRun: hook.nodeRun && runKey(hook.nodeRun), defines: hook.defines },
    imported: imported && (imported.incremental ? "incremental" : "whole"),
    retires: imported?.retires || undefined,
    abandons: imported?.abandons || undefined,
    ...(imported?.unread && { extractionError: { message: imported.unread } }),
  };
  const { activity } = facts;
  const { job, datasets } = describedByDbt(facts);
  const isFoundByNode = imported && !hook && node;
  return {
    ...facts,
    dbt,
    activity: { ...activity, facts: { ...activity.facts, ...added } },
    job: job && { ...job, sentAs: isFoundByNode ? { ...job.name, name: node } : job.sentAs },
    datasets,
  };
}

/** An entry's job and datasets, with the marks of those that an import describes in full. */
export function describedByDbt({ dbt, job, datasets }: Facts): Pick<Facts, "job" | "datasets"> {
  if (typeof dbt !== "object") return { job, datasets };
  const whole = dbt.imported?.describes ? { imported: true as const } : {};
  // What a limited sender says of a dataset may have been held back, and then none of this counts either.
  const believed = new Set(datasets.flatMap(({ key, use, about }) => (!use.claim || Object.keys(about).length > 0 ? key : [])));
  return {
    job: job && { ...job, about: { ...job.about, ...whole } },
    datasets: [
      ...datasets.map((one) =>
        one.side === "outputs" && believed.has(one.key) ? { ...one, about: { ...one.about, ...whole } } : one,
      ),
      ...dbt.misnamed
        .filter(([, table]) => believed.has(table))
        .map(([key, standsFor]): DatasetFacts => ({ key, use: {}, about: { standsFor }, links: [] })),
    ],
  };
}

/** Notes where each dbt project is built, and what belongs to it. Gives the projects that changed, and the hooks to derive again. */
export async function foldProjects(draft: Draft, all: readonly Facts[]): Promise<{ projects: Key[]; hooks: Key[] }> {
  const byProject = groupedBy(all.filter(isOfDbt), ({ dbt }) => projectKey(dbt.project));
  const folded = await Promise.all([...byProject].map(([project, events]) => foldProject(draft, project, events)));
  return { projects: folded.flatMap(({ changed }) => changed), hooks: folded.flatMap(({ hooks }) => hooks) };
}

async function foldProject(draft: Draft, project: Key, events: readonly OfDbt[]): Promise<{ changed: Key[]; hooks: Key[] }> {
  const places: DbtPlaces = (await draft.get("dbtProjects", project)) ?? {};
  const before = JSON.stringify(places);
  for (const { dbt, stamp } of events) if (dbt.builds) notePlace(places, dbt.builds, dbt, stamp);
  const commands = groupedBy(
    events.filter(({ dbt }) => dbt.invocation),
    ({ dbt }) => invocationKey(dbt),
  );
  for (const member of events.flatMap(membersOf)) {
    const order = `${member.place}.${member.role}.${member.key}`;
    if (draft.isFirst(`member|${project}|${order}`)) draft.put("dbtMembers", project, order, member);
  }
  const hooks = await Promise.all([...commands].map(([key, told]) => foldInvocation(draft, key, told, places)));
  for (const { job } of events) if (job) noteAlias(draft, jobKey(job.sentAs), jobKey(job.name));
  for (const facts of events) noteSender(draft, project, facts);
  const isChanged = JSON.stringify(places) !== before;
  if (isChanged) draft.put("dbtProjects", project, "", places);
  return { changed: isChanged ? [project] : [], hooks: hooks.flat() };
}

/** A node's id stands for one job in each target. With all of them listed, a question can pick production's. */
function noteAlias(draft: Draft, alias: Key, job: Key): void {
  if (alias !== job && draft.isFirst(`alias|${alias}|${job}`)) draft.put("jobAliases", alias, job, job);
}

/** A check knows only a project's name, and finds the limited senders' projects by these rows. */
function noteSender(draft: Draft, project: Key, { dbt: { bareName }, sender }: OfDbt): void {
  if (bareName === undefined || !sender) return;
  const member: Member = { role: "sender", key: project, place: "", sender: { by: sender.by, ...limitsOf(sender) } };
  const order = `.sender.${keyOf(project, sender.by)}`;
  if (draft.isFirst(`member|${project}|${order}`)) draft.put("dbtMembers", projectKey(bareName), order, member);
}

function addOnce(list: string[], items: readonly string[]): void {
  for (const item of items) if (!list.includes(item)) list.push(item);
}

function notePlace(places: DbtPlaces, built: Place, { node = "", imported }: DbtFacts, stamp: Stamp): void {
  const key = placeKey(built);
  const place: BuildPlace = places[key] ?? { ...built, since: stamp, nodes: [], ties: [], targets: [] };
  places[key] = place;
  if (stamp < place.since) Object.assign(place, built, { since: stamp });
  addOnce(place.nodes, [keyOfText(node).slice(0, NODE_HASH_LENGTH)]);
  if (imported && stamp > (place.importedAt ?? "")) place.importedAt = stamp;
  if (!node.startsWith("model.")) return;
  place.hasModels = true;
  if (imported?.environment && stamp > (place.stated?.[0] ?? "")) place.stated = [stamp, imported.environment];
}

async function foldInvocation(draft: Draft, key: Key, events: readonly OfDbt[], places: DbtPlaces): Promise<Key[]> {
  const known: Invocation = (await draft.get("dbtInvocations", key)) ?? { places: {}, targets: [], hooks: {} };
  const [before, home] = [JSON.stringify(known), known.home];
  for (const facts of events) noteCommand(known, facts);
  if (JSON.stringify(known) !== before) draft.put("dbtInvocations", key, "", known);
  const withModels = Object.keys(known.places).filter((place) => known.places[place]);
  for (const place of Object.keys(known.places).flatMap((one) => places[one] ?? [])) {
    addOnce(place.ties, withModels);
    addOnce(place.targets, known.targets);
    place.targets.sort();
  }
  const runs = new Set(events.flatMap(({ activity, job }) => (job && activity?.runId ? runKey(activity.runId) : [])));
  return Object.entries(known.hooks).flatMap(([hook, run]) => (known.home !== home || (run && runs.has(run)) ? hook : []));
}

function noteCommand(known: Invocation, { dbt, activity, entry }: OfDbt): void {
  const { builds, place = builds, node, target = dbt.imported?.environment, hook } = dbt;
  const isModel = !!builds && !!node?.startsWith("model.");
  if (builds) known.places[placeKey(builds)] ||= isModel;
  if (target) addOnce(known.targets, [target]);
  const rank = place && `${isModel ? 0 : 1}${place.schema} ${place.namespace}`;
  if (place && rank && (!known.home || rank < known.home.rank)) known.home = { ...place, rank };
  if (hook)
    known.hooks[activity?.runId ? runKey(activity.runId) : keyOf("event", entry.id)] = activity?.facts.hook?.nodeRun ?? null;
}

/** A hook's run does not say where it is, so its job is filed under no place. */
function membersOf({ dbt: { place: speaker, builds, node, hook, imported }, datasets, job, entry }: OfDbt): Member[] {
  const place = speaker ? placeKey(speaker) : "";
  const jobs: Member[] = job && node && (speaker || hook) ? [{ role: "job", key: jobKey(job.name), place, node }] : [];
  if (!speaker) return jobs;
  return [
    ...jobs,
    ...(imported?.retires ? [{ role: "retires" as const, key: keyOf("event", entry.id), place }] : []),
    ...datasets.map(({ key }): Member => ({ role: "describes", key, place })),
    ...datasets.flatMap(({ key, side }): Member[] =>
      builds && side === "outputs" ? [{ role: "builds", key, place: placeKey(builds) }] : [],
    ),
  ];
}
