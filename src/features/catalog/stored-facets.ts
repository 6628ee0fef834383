import type { LogEntry } from "../../graph/log.js";
import type { Dataset } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { type EventDataset, type Facets, type LineageEvent, readEvent } from "../../ingest/events/event.js";
import { readSql, textAt } from "../../ingest/events/facets.js";
import { isObject, parseExact, stringifyExact } from "../../ingest/events/json-text.js";
import { repaired } from "../../ingest/producers/index.js";
import type { Key } from "../../model/hash.js";
import { compareText } from "../../model/names.js";
import { identifyDataset } from "../../model/naming.js";
import { type Sender, splitSender } from "../../model/sender.js";
import type { Run, RunDataset } from "./runs.js";

/** Facets are read back from the log when asked for, so the graph holds only what its rules need. */

export interface Facet {
  name: string;
  /** As it was sent, with numbers of any size. */
  json: string;
}

export type SentEvent = LineageEvent & { sender?: Sender };

/** A streaming run can have events without end. Its facets come from its first and its newest. */
const EVENTS_MERGED = 100;

const parsedEntries = new WeakMap<LogEntry, SentEvent | undefined>();

/** Numbers are held exactly, for `stringifyExact`. Nothing for a correction or a purged entry. */
export async function eventAt(reading: Reading, number: number | undefined): Promise<SentEvent | undefined> {
  const entry = number === undefined ? undefined : await reading.entry(number);
  if (!entry?.text) return undefined;
  if (!parsedEntries.has(entry)) {
    const parsed = parseExact(entry.text);
    const isEvent = isObject(parsed) && (parsed.job || parsed.dataset);
    parsedEntries.set(entry, isEvent ? { ...readEvent(parsed), sender: splitSender(entry.text).sender } : undefined);
  }
  return parsedEntries.get(entry);
}

/** The SQL of a run or declaration, as it was sent. */
export async function sqlOfActivity(reading: Reading, key: Key): Promise<string | undefined> {
  const [stamp, text] = (await reading.get("activities", key))?.facts.sql ?? [];
  const event = stamp && text ? await eventAt(reading, await reading.get("activityEvents", key, stamp)) : undefined;
  const job = event && repaired(event).job;
  return (job && (textAt(job.facets, "sql", "asRun", "query") ?? readSql(job.facets)?.query)) ?? undefined;
}

async function eventsOfRun(reading: Reading, { key }: Run): Promise<LineageEvent[]> {
  const [first, newest] = await Promise.all([
    reading.scan("activityEvents", { group: key, limit: EVENTS_MERGED }),
    reading.scan("activityEvents", { group: key, descending: true, limit: EVENTS_MERGED }),
  ]);
  const numbers = new Set([...first, ...newest.reverse()].map(({ value }) => value));
  return (await Promise.all([...numbers].map((number) => eventAt(reading, number)))).filter((event) => event !== undefined);
}

/** A newer facet replaces an older one of the same name whole. */
export function merged(all: readonly Facets[]): Facets {
  return Object.fromEntries(all.flatMap((facets) => Object.entries(facets).filter(([, body]) => isObject(body))));
}

export function listed(facets: Facets): Facet[] {
  const all = Object.entries(facets).map(([name, body]) => ({ name, json: stringifyExact(body) }));
  return all.sort((a, b) => compareText(a.name, b.name));
}

export async function runFacets(reading: Reading, run: Run): Promise<Facets> {
  return merged((await eventsOfRun(reading, run)).map((event) => repaired(event).run?.facets ?? {}));
}

export function under(reading: Reading, { record }: Pick<Dataset, "record">, datasets: readonly EventDataset[]): EventDataset[] {
  return datasets.filter((dataset) => record.members.includes(identifyDataset(dataset, reading.naming).key));
}

export async function runDatasetFacets(reading: Reading, { run, side, dataset }: RunDataset): Promise<Facets> {
  const uses = (await eventsOfRun(reading, run)).flatMap((event) => under(reading, dataset, event[side]));
  return merged(uses.flatMap((use) => [use.facets, use.runFacets]));
}
