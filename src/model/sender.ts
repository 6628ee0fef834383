import { z } from "zod";
import { type Limits, maySendJob, mayWriteDataset } from "./access.js";
import { type Key, keyOf, sha256Hex } from "./hash.js";
import type { Name } from "./names.js";

/** Who sent an event, with the limits that it had then. */
export interface Sender extends Limits {
  /** As the audit trail names it, or `topic:NAME`. */
  by: string;
  /** The id of its key. */
  key?: string;
  /** When the server received the event. A topic's has none, so that a redelivery is the same entry. */
  at?: string;
  /** It may read too, and sees only its `datasets`. */
  reads?: true;
}

export const SENDER_FIELD = "_sender";

const START = `{"${SENDER_FIELD}":`;
const FLAT_OBJECT = /^\{(?:[^"{}]|"[^"\\]*(?:\\.[^"\\]*)*")*\}(?=,)/;
const LONGEST_SENDER = 2 << 20;

const patterns = z.array(z.string()).optional();
const sender = z.object({
  by: z.string(),
  key: z.string().optional(),
  at: z.string().optional(),
  reads: z.literal(true).optional(),
  namespaces: patterns,
  jobs: patterns,
  datasets: patterns,
});

/** `{"job":…}` becomes `{"_sender":{"by":"key:etl"},"job":…}`, which is still an event. */
export function withSender(event: string, who: Sender): string {
  return `${START}${JSON.stringify(who)},${event.slice(1)}`;
}

/** An entry's sender, if it has one, and its text as it was sent. */
export function splitSender(text: string): { sender?: Sender; event: string } {
  const json = text.startsWith(START) ? FLAT_OBJECT.exec(text.slice(START.length, LONGEST_SENDER))?.[0] : undefined;
  const who = json === undefined ? undefined : parseSender(json);
  return json && who ? { sender: who, event: `{${text.slice(START.length + json.length + 1)}` } : { event: text };
}

function parseSender(json: string): Sender | undefined {
  try {
    return sender.safeParse(JSON.parse(json)).data;
  } catch {
    return undefined;
  }
}

/** It came through intake or from a topic, and is no steward's declaration, whatever it says of itself. */
export function isProducer(who: Sender | undefined): boolean {
  return who !== undefined && (who.at !== undefined || who.by.startsWith("topic:"));
}

/** The same for an event, whoever sent it and whenever. */
export function eventIdOf(text: string): string {
  return sha256Hex(splitSender(text).event);
}

/** Nothing for a sender that may say anything. */
export function limitsOf({ namespaces, jobs, datasets }: Limits = {}): Limits | undefined {
  return (namespaces ?? jobs ?? datasets) ? { namespaces, jobs, datasets } : undefined;
}

/** Nothing for a sender that may speak for any job. */
export function jobLimitsOf({ namespaces, jobs }: Limits = {}): Limits | undefined {
  return limitsOf({ namespaces, jobs });
}

/** Senders with equal limits have the same say. `barred` sets apart what they say of a dataset outside those limits. */
export function scopeOf(limits: Limits, barred = false): Key {
  return keyOf(limits.namespaces, limits.jobs, limits.datasets, barred);
}

/** The name under which a sender's dbt project is known. */
export function projectOfSender(project: string, sender: Limits | undefined): string {
  const limits = limitsOf(sender);
  return limits ? `${project} ${scopeOf(limits)}` : project;
}

/** A job may be allowed under the name that it was sent with, or the one that it is shown under. */
export function coversJob(limits: Limits, names: readonly Name[]): boolean {
  return names.some((name) => maySendJob(limits, name));
}

/** `dataset` is the name without its partition. A limit on what a folder holds, as `lake/clicks/*`, covers the folder. */
export function coversDataset(limits: Limits, dataset: Name, sentNamespace = dataset.namespace): boolean {
  return [...new Set([dataset.namespace, sentNamespace])].some((namespace) =>
    [dataset.name, `${dataset.name}/`].some((name) => mayWriteDataset(limits, { namespace, name })),
  );
}
