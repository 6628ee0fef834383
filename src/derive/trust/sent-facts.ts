import type { EventDataset, EventJob, LineageEvent } from "../../ingest/events/event.js";
import { isObject } from "../../ingest/events/json-text.js";
import type { Identify } from "../../ingest/events/lineage-facets.js";
import { maySendJob } from "../../model/access.js";
import { PRODUCTION } from "../../model/environments.js";
import { mentionsKey } from "../../model/exposures.js";
import type { Key } from "../../model/hash.js";
import type { Name } from "../../model/names.js";
import type { ActivityFacts, Description } from "../../model/records.js";
import { coversDataset, eventIdOf, jobLimitsOf, limitsOf, projectOfSender, type Sender, scopeOf } from "../../model/sender.js";
import type { Update } from "../../model/stamp.js";
import type { DbtFacts } from "../facts/dbt-facts.js";
import type { Facts } from "../facts/facts.js";
import { named } from "./doubts.js";

/** What follows from an event's sender, and from nothing else in the log. All of it is pure. */

/** So many digits of a stamp are its event's own. The rest tell its senders apart. */
const EVENT_DIGITS = 7;

/** Stands for an entry's id in its stamp, so that neither who sent an event nor when decides a tie. */
export function idInStamp({ id, text }: { id: string; text: string }): string {
  return eventIdOf(text).slice(0, EVENT_DIGITS) + id;
}

/** The event without the writes that its sender may not claim, and what those were. */
export function withinLimits(
  event: LineageEvent,
  sender: Sender | undefined,
  identify: Identify,
): { event: LineageEvent; doubts?: string[] } {
  const limits = limitsOf(sender);
  if (!limits) return { event };
  const doubts: string[] = [];
  const mayWrite = (sent: Name): boolean => {
    const covered = sent.name === "" || coversDataset(limits, identify(sent), sent.namespace);
    if (!covered) doubts.push(`a write of ${named(sent)}, which is outside the sender's datasets`);
    return covered;
  };
  const mayTell = (job: EventJob, entry: unknown): boolean => {
    const { namespace, name, type } = isObject(entry) ? entry : {};
    if (typeof name !== "string" || name === "") return true;
    const place = typeof namespace === "string" && namespace !== "" ? namespace : undefined;
    if (String(type).toUpperCase() !== "JOB") return place === undefined || mayWrite({ namespace: place, name });
    const other = { namespace: place ?? job.namespace, name };
    if (maySendJob(limits, other)) return true;
    doubts.push(`the inputs of the job ${named(other)}, which is outside the sender's jobs`);
    return false;
  };
  const ownJob = (job: EventJob): EventJob => {
    const { lineage } = job.facets;
    if (!isObject(lineage) || !Array.isArray(lineage.entries)) return job;
    const entries = lineage.entries.filter((entry) => mayTell(job, entry));
    return { ...job, facets: { ...job.facets, lineage: { ...lineage, entries } } };
  };
  const [dataset] = [event.dataset].filter((one): one is EventDataset => one !== undefined && mayWrite(one));
  return { event: { ...event, job: event.job && ownJob(event.job), outputs: event.outputs.filter(mayWrite), dataset }, doubts };
}

/** Marks what an event says with its sender, and with the claims that decide whether a limited one is believed. */
export function signed(facts: Facts): Facts {
  const { sender } = facts;
  if (!sender) return facts;
  const limits = limitsOf(sender);
  const own: Update<ActivityFacts> = facts.activity?.facts ?? {};
  own[`sentBy:${sender.by}`] = true;
  for (const about of [facts.job?.about, ...facts.datasets.map((dataset) => dataset.about)]) signTags(about ?? {}, sender);
  if (!limits) return facts;
  if (own.parent && jobLimitsOf(sender)) own.parentNamedBy = { by: sender.by, at: sender.at, ...jobLimitsOf(sender) };
  if (own.sql && limits.datasets) own.sqlSentBy = { by: sender.by, at: sender.at, datasets: limits.datasets };
  if (sender.reads) own.senderSees = limits.datasets;

  const names = new Map(facts.names.map((name) => [name.key, name]));
  const scopeFor = (key: Key): Key => {
    const name = names.get(key);
    return scopeOf(limits, !name || !coversDataset(limits, name));
  };
  for (const { key, side, use, links } of facts.datasets) {
    use.claim = side === "outputs" ? scopeOf(limits) : scopeFor(key);
    if (use.renamedFrom) use.renameClaim = scopeFor(use.renamedFrom);
    if (links.length > 0) use.alsoCalled = links.map((link) => link.key);
    for (const link of links) link.claim = scopeFor(link.key);
  }
  const mayDeclare = ({ dataset }: { dataset: Key }): boolean => {
    const name = names.get(dataset);
    if (!name || coversDataset(limits, name)) return true;
    facts.doubts?.push(`a write of ${named(name)}, which is outside the sender's datasets`);
    return false;
  };
  // A job namespace keeps one project's exposures from replacing another's, but these senders may share theirs.
  if (own.exposures && (limits.jobs ?? limits.datasets))
    own.exposures = own.exposures.map(({ key, source, exposures }) => ({
      key: mentionsKey(scopeOf(limits), key),
      source,
      exposures: exposures.filter(mayDeclare),
    }));
  if (typeof facts.dbt !== "object") return facts;
  const { project, builds, imported, misnamed } = facts.dbt;
  if (!limits.datasets && builds && (imported?.environment ?? PRODUCTION) !== PRODUCTION)
    facts.doubts?.push(`the environment of ${named({ ...builds, name: builds.schema })}, which needs a limit on datasets`);
  const isGranted = (key: Key): boolean =>
    limits.datasets ? scopeFor(key) === scopeOf(limits) : facts.activity?.kind === "dataset";
  const dbt: DbtFacts = {
    ...facts.dbt,
    // By naming another's project, it could make that project's tables a developer's, or move its hooks.
    project: projectOfSender(project, limits),
    bareName: project,
    builds: builds && coversDataset(limits, { namespace: builds.namespace, name: `${builds.schema}.` }) ? builds : undefined,
    imported: imported && {
      ...imported,
      describes: imported.describes && facts.datasets.every(({ side, writes }) => side === "inputs" || writes),
    },
    misnamed: misnamed.filter(([sent]) => isGranted(sent)),
  };
  return { ...facts, dbt: limits.datasets ? dbt : inProduction(dbt) };
}

/** An environment holds for all tables of a schema, and only a limit on datasets makes a whole schema the sender's. */
function inProduction(dbt: DbtFacts): DbtFacts {
  return {
    ...dbt,
    target: PRODUCTION,
    // A target is noted through its command.
    invocation: dbt.invocation || PRODUCTION,
    imported: dbt.imported && { ...dbt.imported, environment: undefined },
  };
}

function signTags(about: Update<Description>, { by }: Sender): void {
  for (const field of Object.keys(about).filter((name): name is `tags:${string}` => name.startsWith("tags:")))
    about[field] &&= about[field].map((tag) => ({ ...tag, sentBy: by }));
}
