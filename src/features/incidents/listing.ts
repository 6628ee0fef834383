import type { Dataset } from "../../graph/read/assets.js";
import { requireBetween } from "../../graph/read/errors.js";
import { requireAsset } from "../../graph/read/find.js";
import { cursorOf, LARGEST_PAGE, type Page, type PageRequest, pageOfRows, positionOf } from "../../graph/read/paging.js";
import { type Reading, wholeOf } from "../../graph/read/reading.js";
import { isUnnamed } from "../../graph/read/unnamed.js";
import type { Key } from "../../model/hash.js";
import { type Incident, type IncidentKind, type Symptom, spreads } from "../../model/incidents.js";
import { compareText, type Name } from "../../model/names.js";
import { once } from "../../model/once.js";
import { LAST, startOf } from "../../model/stamp.js";
import { atlasOf } from "./atlas.js";
import { ownersReached, reachOf } from "./reach.js";
import { RESOLVED } from "./rows.js";
import { allOpen, seenPart } from "./seen.js";

export interface IncidentFilter {
  state: "OPEN" | "RESOLVED" | "ALL";
  kind?: IncidentKind | null;
  dataset?: Name | null;
  owner?: string | null;
  orderBy?: "NEWEST" | "REACH";
}

export interface Trouble {
  own: boolean;
  upstream: boolean;
  incidents: Incident[];
}

/** It sorts after the order of any resolved incident, so that one cursor serves both. */
const openOrder = ({ openedAt, id }: Incident): string => `${LAST}${startOf(openedAt)}.${id}`;

/** By what the reader sees, so that the order tells nothing of the rest. */
async function reachOrder(reading: Reading, incident: Incident): Promise<string> {
  const { datasets, dashboards, consumers } = await reachOf(reading, incident);
  const counts = [dashboards.length + consumers.length, datasets.size].map((count) => String(count).padStart(8, "0"));
  return `${LAST}${counts.join(".")}${openOrder(incident)}`;
}

/** The open ones, the last opened or the widest first, and then the resolved ones, the last resolved first. */
export async function listIncidents(
  reading: Reading,
  filter: IncidentFilter,
  { first, after }: PageRequest,
): Promise<Page<Incident>> {
  requireBetween("first", first, 0, LARGEST_PAGE);
  const { state, kind, owner, orderBy } = filter;
  const key = filter.dataset && (await requireAsset(reading, filter.dataset)).dataset.key;
  const take = async (whole: Incident): Promise<Incident | undefined> => {
    const incident = await seenPart(reading, whole);
    if (!incident || (kind && !incident.symptoms.some((symptom) => symptom.kind === kind))) return undefined;
    if (!key && !owner) return incident;
    const { datasets } = await reachOf(reading, incident);
    if (key && !datasets.has(key) && !incident.symptoms.some(({ dataset }) => dataset === key)) return undefined;
    return !owner || (await ownersReached(reading, incident)).some((one) => isSameOwner(one, owner)) ? incident : undefined;
  };
  const position = after ? positionOf(after) : LAST + LAST;
  const taken = await Promise.all((state === "RESOLVED" || position < LAST ? [] : await allOpen(reading)).map(take));
  const ordered = taken
    .filter((incident) => incident !== undefined)
    .map(async (incident) => ({
      incident,
      order: orderBy === "REACH" ? await reachOrder(reading, incident) : openOrder(incident),
    }));
  const open = (await Promise.all(ordered)).filter(({ order }) => order < position).sort((a, b) => compareText(b.order, a.order));
  const nodes = open.slice(0, first).map(({ incident }) => incident);
  const last = open[nodes.length - 1];
  const endCursor = last ? cursorOf(last.order) : null;
  if (state === "OPEN" || open.length > first) return { nodes, pageInfo: { hasNextPage: open.length > first, endCursor } };
  const range = { group: RESOLVED, descending: true };
  const whole = wholeOf(reading);
  const resolved = await pageOfRows(whole, "incidents", range, { first: first - nodes.length, after }, ({ value }) =>
    take(value),
  );
  return {
    nodes: [...nodes, ...resolved.nodes],
    pageInfo: { ...resolved.pageInfo, endCursor: resolved.pageInfo.endCursor ?? endCursor },
  };
}

/** Producers write an owner as `finance`, or with its sort, as `team:finance`. */
export function isSameOwner(owner: string, wanted: string): boolean {
  const [given, asked] = [owner.toLowerCase(), wanted.trim().toLowerCase()];
  return given === asked || given.endsWith(`:${asked}`);
}

function lastingSymptoms(reading: Reading): Promise<Map<Key | undefined, { incident: Incident; symptom: Symptom }[]>> {
  return reading.once("symptoms by dataset", async () => {
    const all = new Map<Key | undefined, { incident: Incident; symptom: Symptom }[]>();
    for (const incident of await allOpen(reading))
      for (const symptom of incident.symptoms)
        if (symptom.endedAt === undefined) once(all, symptom.dataset, () => []).push({ incident, symptom });
    return all;
  });
}

export async function symptomsOf(reading: Reading, { key, record }: Dataset): Promise<Symptom[]> {
  return isUnnamed(record) ? [] : ((await lastingSymptoms(reading)).get(key) ?? []).map(({ symptom }) => symptom);
}

/** Nearest first, hidden ones too. */
async function upstreamOf(reading: Reading, start: Key): Promise<Key[]> {
  const { sources } = await atlasOf(reading);
  const met = new Set([start]);
  for (let frontier = [start]; frontier.length > 0; ) {
    const above = await sources.of(frontier);
    frontier = await reading.compute(() => above.flat().filter((key) => !met.has(key) && met.add(key)));
  }
  return [...met].slice(1);
}

/** A limited reader learns that something hidden upstream is in trouble, and no more of it. */
export async function troubleOf(reading: Reading, dataset: Dataset): Promise<Trouble> {
  const byDataset = await lastingSymptoms(reading);
  if (byDataset.size === 0 || isUnnamed(dataset.record)) return { own: false, upstream: false, incidents: [] };
  const own = byDataset.get(dataset.key) ?? [];
  const above = (await upstreamOf(reading, dataset.key))
    .flatMap((key) => byDataset.get(key) ?? [])
    .filter(({ symptom }) => spreads(symptom));
  const incidents = [...new Set([...own, ...above].map(({ incident }) => incident))];
  const seen = await Promise.all(incidents.map((one) => reading.once(`seen|${one.id}`, () => seenPart(reading, one))));
  return { own: own.length > 0, upstream: above.length > 0, incidents: seen.filter((one) => one !== undefined) };
}
