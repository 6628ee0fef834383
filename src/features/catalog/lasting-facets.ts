import type { Dataset } from "../../graph/read/assets.js";
import type { Job } from "../../graph/read/find.js";
import type { Reading } from "../../graph/read/reading.js";
import { namesOf } from "../../graph/store/datasets.js";
import type { Row } from "../../graph/store/store.js";
import type { Facets } from "../../ingest/events/event.js";
import { readDescription, readOwners, readSql } from "../../ingest/events/facets.js";
import { isObject } from "../../ingest/events/json-text.js";
import { repaired } from "../../ingest/producers/index.js";
import { isBelievedAbout } from "../../model/claims.js";
import type { Key } from "../../model/hash.js";
import type { Described, Description } from "../../model/records.js";
import { endOf, newestOf, type Stamp, type Stamped } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";
import { eventAt, merged, type SentEvent, sqlOfActivity, under } from "./stored-facets.js";

/** The facets of a dataset or job at the time of an answer. The past is searched only for those that a later event has replaced. */

export interface Subject {
  records: readonly (Described & { about: Stamped<Description> })[];
  asOf?: Micros;
  facetsIn(event: SentEvent): Facets;
  /** The activities that named it before a time, in lists that each come newest first. */
  pasts(to: string): AsyncIterable<Key>[];
}

const FACET = "facet:";
const RUNS_ASKED_FOR_SQL = 5;
const ROWS_PER_PAGE = 20;

export async function datasetSubject(reading: Reading, dataset: Pick<Dataset, "key" | "record" | "asOf">): Promise<Subject> {
  const records = await namesOf(reading, dataset.key);
  return {
    records,
    asOf: dataset.asOf,
    facetsIn: (event) => {
      if (!isBelievedAbout(event.sender, records)) return {};
      const all = [...event.inputs, ...event.outputs, ...(event.dataset ? [event.dataset] : [])];
      return merged(under(reading, dataset, all).map(({ facets }) => facets));
    },
    pasts: (to) => [activitiesIn(reading, "touches", dataset.key, to)],
  };
}

export function jobSubject(reading: Reading, { key, record, asOf }: Job): Subject {
  return {
    records: [record],
    asOf,
    facetsIn: (event) => (repaired(event).step ? {} : (event.job?.facets ?? {})),
    pasts: (to) => [activitiesIn(reading, "jobRuns", key, to), activitiesIn(reading, "jobEvents", key, to)],
  };
}

async function* activitiesIn(
  reading: Reading,
  table: "touches" | "jobRuns" | "jobEvents",
  group: Key,
  to: string,
): AsyncGenerator<Key> {
  for await (const { value } of reading.rows(table, { group, to, descending: true, limit: ROWS_PER_PAGE }))
    yield typeof value === "string" ? value : value.activity;
}

/** All its facets, or those that are named. */
export async function lastingFacets(reading: Reading, subject: Subject, names?: readonly string[]): Promise<Facets> {
  const bound = endOf(subject.asOf);
  const about = newestOf(subject.records.map((record) => record.about));
  const fields = Object.keys(about).filter((field) => field.startsWith(FACET)) as `facet:${string}`[];
  const wanted = fields.filter((field) => names?.includes(field.slice(FACET.length)) ?? true);
  const found: [string, unknown][] = [];
  const replaced: string[] = [];
  await Promise.all(
    wanted.map(async (field) => {
      const [stamp = "", entry] = about[field] ?? [];
      const name = field.slice(FACET.length);
      const event = stamp < bound ? await eventAt(reading, entry ?? undefined) : undefined;
      if (event) found.push([name, subject.facetsIn(event)[name]]);
      else if (stamp >= bound && subject.records.some(({ facetsSince }) => (facetsSince?.[field] ?? bound) < bound))
        replaced.push(name);
    }),
  );
  const facetsIn = async ({ value }: Row<"activityEvents">): Promise<Facets> => {
    const event = await eventAt(reading, value);
    return event ? subject.facetsIn(event) : {};
  };
  for (const [name, [, body]] of await lastSaid(reading, subject, replaced, facetsIn)) found.push([name, body]);
  return Object.fromEntries(found.filter(([, body]) => isObject(body) && body._deleted !== true));
}

/** The newest word on each of `names` by the subject's time. */
export async function lastSaid<Said>(
  reading: Reading,
  subject: Subject,
  names: readonly string[],
  saidIn: (event: Row<"activityEvents">) => Promise<Record<string, Said>>,
): Promise<Map<string, [Stamp, Said]>> {
  const bound = endOf(subject.asOf);
  const newest = new Map<string, [Stamp, Said]>();
  for (const past of names.length > 0 ? subject.pasts(bound) : []) {
    const missing = new Set(names);
    for await (const rows of eventPages(reading, past, bound)) {
      const said = await Promise.all(rows.map(saidIn));
      for (const [index, { order }] of rows.entries()) {
        for (const [name, body] of Object.entries(said[index] ?? {})) {
          if (missing.delete(name) && order > (newest.get(name)?.[0] ?? "")) newest.set(name, [order, body]);
        }
      }
      if (missing.size === 0) break;
    }
  }
  return newest;
}

/** Newest first. A stream has many events, and may have given a facet only in its first. */
async function* eventPages(
  reading: Reading,
  activities: AsyncIterable<Key>,
  bound: string,
): AsyncGenerator<Row<"activityEvents">[]> {
  for await (const group of activities) {
    for (let to: string | undefined = bound; to !== undefined; ) {
      const rows: Row<"activityEvents">[] = await reading.scan("activityEvents", {
        group,
        to,
        descending: true,
        limit: ROWS_PER_PAGE,
      });
      yield rows;
      to = rows[ROWS_PER_PAGE - 1]?.order;
    }
  }
}

/** Today's value is in the record, so the log is read only when a later event has replaced it. */
async function describedAt<Field extends "owners" | "description">(
  reading: Reading,
  subject: Subject,
  field: Field,
  name: string,
  read: (facets: Facets) => Description[Field] | null | undefined,
): Promise<Description[Field] | undefined> {
  const bound = endOf(subject.asOf);
  const [stamp = "", value] = newestOf(subject.records.map(({ about }) => about))[field] ?? [];
  if (stamp < bound) return value ?? undefined;
  const corrections = subject.records
    .flatMap(({ layers = {} }) => Object.values(layers))
    .flatMap(({ prevails, about }) => (prevails && (about[field]?.[0] ?? bound) < bound ? about : []));
  const corrected = newestOf(corrections)[field];
  return (corrected ? corrected[1] : read(await lastingFacets(reading, subject, [name]))) ?? undefined;
}

export function descriptionAt(reading: Reading, subject: Subject): Promise<string | undefined> {
  return describedAt(reading, subject, "description", "documentation", readDescription);
}

export async function ownersAt(reading: Reading, subject: Subject): Promise<string[]> {
  return (await describedAt(reading, subject, "owners", "ownership", readOwners)) ?? [];
}

/** The job's `sql` facet, unless one of its last runs has newer SQL: a step of a run gives SQL to the run alone. */
export async function sqlOfJob(reading: Reading, job: Job): Promise<string | undefined> {
  const to = endOf(job.asOf);
  const [facetStamp = ""] = job.record.about["facet:sql"] ?? [];
  for (const { value } of await reading.scan("jobRuns", { group: job.key, to, descending: true, limit: RUNS_ASKED_FOR_SQL })) {
    const [stamp = ""] = (await reading.get("activities", value.activity))?.facts.sql ?? [];
    if (stamp > facetStamp && stamp < to) return sqlOfActivity(reading, value.activity);
  }
  return readSql(await lastingFacets(reading, jobSubject(reading, job), ["sql"]))?.query;
}
