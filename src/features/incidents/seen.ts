import { QueryError } from "../../graph/read/errors.js";
import { jobByKey } from "../../graph/read/find.js";
import { type Reading, wholeOf } from "../../graph/read/reading.js";
import { isUnnamed } from "../../graph/read/unnamed.js";
import type { Incident, Symptom } from "../../model/incidents.js";
import { HIDDEN_TEXT } from "../access/veil/outside-names.js";
import { atlasOf } from "./atlas.js";
import { incidentById, openIncidents } from "./rows.js";

/** Incidents as one reader may see them. */

/** For a limited reader, only the symptoms of its own datasets and jobs, of which the earliest stands in for a hidden cause. */
export async function seenPart(reading: Reading, incident: Incident): Promise<Incident | undefined> {
  const { veil, rebuilding } = reading;
  const hasSubject = async ({ job }: Symptom): Promise<boolean> => {
    const record = job && (await reading.get("jobs", job));
    return record ? !isUnnamed(record) : !veil && (rebuilding || !job);
  };
  const keys = incident.symptoms.flatMap(({ dataset }) => dataset ?? []);
  // Its events may have been withdrawn since.
  const areSeen = rebuilding && !veil ? keys.map(() => true) : await (await atlasOf(reading)).areSeen(reading, keys);
  const datasets = new Set(keys.filter((_, index) => areSeen[index]));
  const seen = await Promise.all(incident.symptoms.map((one) => (one.dataset ? datasets.has(one.dataset) : hasSubject(one))));
  const [first, ...rest] = incident.symptoms.filter((_, index) => seen[index]);
  return first && { ...incident, symptoms: [first, ...rest] };
}

/** Whole, whoever asks. */
export function allOpen(reading: Reading): Promise<Incident[]> {
  const whole = wholeOf(reading);
  return whole.once("open incidents", () => openIncidents(whole));
}

export async function findIncident(reading: Reading, id: string): Promise<Incident | undefined> {
  const incident = await incidentById(wholeOf(reading), id.trim().toLowerCase());
  return incident && seenPart(reading, incident);
}

export async function requireIncident(reading: Reading, id: string): Promise<Incident> {
  const incident = await findIncident(reading, id);
  if (!incident) throw new QueryError("NOT_FOUND", `No incident has the id "${id.slice(0, 80)}".`);
  return incident;
}

export async function summaryOf(reading: Reading, { words, job, kind }: Symptom): Promise<string> {
  const hide = await reading.veil?.nameHider();
  // A test is named in its job's code.
  const tester = kind === "TEST_FAILED" ? await jobByKey(reading, job) : undefined;
  const shown = tester && isUnnamed(tester.record) ? [...words.slice(0, 1), " failed a test."] : words;
  const parts = shown.map(async (part) => {
    if (typeof part === "string") return hide?.(part) ?? part;
    const record = await ("job" in part ? reading.get("jobs", part.job) : reading.get("datasets", part.dataset));
    return record && !isUnnamed(record) ? record.name : reading.veil ? HIDDEN_TEXT : "(unknown)";
  });
  return (await Promise.all(parts)).join("");
}
