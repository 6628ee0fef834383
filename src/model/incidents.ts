import type { Key } from "./hash.js";
import type { Micros } from "./time.js";

/** On one dataset, an earlier kind is taken for the cause of a later one. */
export const INCIDENT_KINDS = [
  "CONTRACT_BROKEN",
  "SCHEMA_DRIFT",
  "RUN_FAILED",
  "LATE",
  "VOLUME",
  "TEST_FAILED",
  "EXPOSURE",
  "RETENTION",
  "RESIDENCY",
  "UNUSUAL_USE",
] as const;

export type IncidentKind = (typeof INCIDENT_KINDS)[number];

/** The kinds that make the data wrong or old, and so harm all that lies downstream. */
export function spreads({ kind }: Pick<Symptom, "kind">): boolean {
  return INCIDENT_KINDS.indexOf(kind) < INCIDENT_KINDS.indexOf("EXPOSURE");
}

/** A sentence with keys in place of names, so that each reader gets only the names that it may see. */
export type Words = (string | { dataset: Key } | { job: Key })[];

/** One kind of trouble with one dataset, one principal, or one job that is not known to write anything. */
export interface Symptom {
  kind: IncidentKind;
  dataset?: Key;
  principal?: string;
  job?: Key;
  /** The run that shows it. */
  activity?: Key;
  columns?: string[];
  /** How the data got there. */
  path?: { dataset: Key; column?: string }[];
  words: Words;
  since: Micros;
  endedAt?: Micros;
  /** For LATE, the last write of the dataset, or of the source that holds it up. */
  lastWrite?: Micros;
  /** The orders of the dataset's touches that show it. Reads would soon bury them. */
  evidence?: string[];
}

export function symptomId({ kind, dataset, principal, job }: Pick<Symptom, "kind" | "dataset" | "principal" | "job">): string {
  return `${kind} ${dataset ?? principal ?? job}`;
}

/** A cause, and all the symptoms that it explains. */
export interface Incident {
  id: string;
  openedAt: Micros;
  resolvedAt?: Micros;
  /** The cause first. Those that have ended stay. */
  symptoms: [Symptom, ...Symptom[]];
  /** It was history by the time that it was found, so nobody is told unless it happens again. */
  isPast?: true;
  /** Each message that said it had opened. */
  told: { id: string; channels: string[] }[];
}

export function lateSymptoms({ symptoms }: Incident): Symptom[] {
  return symptoms.filter(({ kind }) => kind === "LATE");
}

/** What one finished run of a principal read and cost. */
export interface PrincipalRun {
  principal: string;
  /** The datasets that it read. */
  reads: number;
  rows?: number;
  bytes?: number;
  credits?: number;
  slotMs?: number;
}

/** The one group of `principalRuns`. */
export const PRINCIPAL_RUNS = "all";
