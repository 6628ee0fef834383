import { type Key, sha256Hex } from "../../../model/hash.js";
import { type Incident, lateSymptoms, type Symptom, symptomId } from "../../../model/incidents.js";
import { compareText } from "../../../model/names.js";
import type { Micros } from "../../../model/time.js";
import type { DatasetFacts, Finding } from "../findings.js";
import { isStoppage } from "./causes.js";
import { type Group, Grouping } from "./grouping.js";
import { Lateness, type PromisedTimes } from "./lateness.js";

/** All that the evaluator goes by. */
export interface Situation {
  datasets: ReadonlyMap<Key, DatasetFacts>;
  /** Those of them that have findings or a habit. */
  suspects: ReadonlySet<Key>;
  promised: ReadonlyMap<Key, PromisedTimes>;
  /** The findings of the governance rules, of principals, and of jobs with no output. */
  others: readonly Finding[];
  open: readonly Incident[];
  /** By dataset: when it last ceased to be a late symptom. */
  lateUntil: ReadonlyMap<Key | undefined, Micros>;
  /** When promises were applied, if that was just now, and no old event has arrived since. */
  promisedAt?: Micros;
  /** Later events may still be on their way, so no later deadline is judged. By default, the time of the evaluation. */
  knownUntil?: Micros;
}

export interface Evaluation {
  /** Those that were open, each as it is now, and the new ones. */
  incidents: Incident[];
  /** Until then, only a change to the situation gives another result. */
  wakeAt: Micros;
}

const ID_LENGTH = 10;

export function incidentId(...parts: (string | number)[]): string {
  return sha256Hex(parts.join(" ")).slice(0, ID_LENGTH);
}

/** The one evaluator. It is pure, and reads no clock. */
export function evaluate(situation: Situation, now: Micros): Evaluation {
  const { datasets, suspects, promised, others, open, promisedAt, knownUntil = now } = situation;
  const lateness = new Lateness(datasets, promised, suspects, releaseTimes(situation, now), knownUntil);
  const findings = [
    ...[...suspects].flatMap((key) => datasets.get(key)?.findings ?? []),
    ...lateness.findings.values(),
    ...others,
  ].filter(({ until = Infinity }) => until > now);
  const { groups } = new Grouping(open, findings, (key) => datasets.get(key)?.sources, now);
  return {
    incidents: groups.flatMap((group) => incidentOf(group, promisedAt, now) ?? []),
    wakeAt: findings.reduce((earliest, { until = Infinity }) => Math.min(earliest, until), lateness.wakeAt),
  };
}

/** By dataset: when it was last let off for being late. Those below a stopped job are, once that has written again. */
function releaseTimes({ open, datasets, lateUntil }: Situation, now: Micros): Map<Key | undefined, Micros> {
  const times = new Map(lateUntil);
  for (const incident of open) {
    const [cause] = incident.symptoms;
    const { writes = [], findings = [] } = datasets.get(cause.dataset ?? "") ?? {};
    // The write may be another job's, while this one goes on failing.
    const stillFails = cause.endedAt === undefined && findings.some(({ kind }) => kind === "RUN_FAILED" && kind === cause.kind);
    if (!isStoppage(cause) || stillFails || (writes.at(-1) ?? -Infinity) <= cause.since) continue;
    for (const { dataset, endedAt = now } of lateSymptoms(incident)) if (dataset !== cause.dataset) times.set(dataset, endedAt);
  }
  return times;
}

function incidentOf({ before, cause, live, ended }: Group, promisedAt: Micros | undefined, now: Micros): Incident | undefined {
  const began = new Map(before?.symptoms.flatMap((one) => (one.endedAt === undefined ? [[symptomId(one), one.since]] : [])));
  const all = new Map(ended);
  for (const [id, finding] of live) all.set(id, { ...symptomOf(finding), since: began.get(id) ?? finding.since });
  const first = all.get(cause);
  if (!first) return undefined;
  all.delete(cause);
  const rest = [...all].sort(([a, one], [b, other]) => one.since - other.since || compareText(a, b)).map(([, one]) => one);
  const isJustPromised = promisedAt !== undefined && promisedAt > (before?.openedAt ?? -Infinity);
  const isNews = [...live.values()].some(({ newsUntil, isPromised }) => newsUntil > now || (isPromised && isJustPromised));
  return {
    id: before?.id ?? incidentId(cause, first.since),
    openedAt: before?.openedAt ?? now,
    resolvedAt: live.size === 0 ? now : undefined,
    symptoms: [first, ...rest],
    isPast: (!isNews && (before?.isPast ?? !before)) || undefined,
    told: before?.told ?? [],
  };
}

function symptomOf(finding: Finding): Symptom {
  const { kind, dataset, principal, job, activity, columns, path, words, since, lastWrite, evidence } = finding;
  return { kind, dataset, principal, job, activity, columns, path, words, since, lastWrite, evidence };
}
