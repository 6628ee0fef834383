import { jobByKey } from "../../graph/read/find.js";
import { completenessOf } from "../../graph/walk/completeness.js";
import type { Deed } from "../../model/deeds.js";
import { keyOf } from "../../model/hash.js";
import type { Incident, Symptom } from "../../model/incidents.js";
import { type Micros, now } from "../../model/time.js";
import { runByKey } from "../catalog/runs.js";
import type { Context } from "../context.js";
import type { Resolvers } from "../generated/types.js";
import { type DeadlineAhead, deadlinesAhead, deadlinesAtRisk, mendBy } from "./at-risk.js";
import { listIncidents, symptomsOf, type Trouble, troubleOf } from "./listing.js";
import { ACKNOWLEDGE, addNote, muteOf, type Note } from "./notes.js";
import { assetAt, consumersReached, dashboardsReached, datasetsReached, ownersReached, type Reach, reachOf } from "./reach.js";
import { INCIDENTS_COUNTER } from "./rows.js";
import { findIncident, requireIncident, summaryOf } from "./seen.js";

export type IncidentModel = Incident;
export type SymptomModel = Symptom;
export type TroubleModel = Trouble;
export type DeadlineAtRiskModel = DeadlineAhead;
export type IncidentNoteModel = Deed<{ reason: string; until?: Micros }>;

async function noted(context: Context, id: string, note: Note): Promise<Incident> {
  await addNote(context.actor("STEWARD"), id, note);
  return requireIncident(await context.read(), id);
}

async function reach(incident: Incident, context: Context): Promise<Reach> {
  return reachOf(await context.read(), incident);
}

export const incidentResolvers: Resolvers = {
  Query: {
    async incidents(_root, { first, after, ...filter }, context) {
      const reading = await context.read();
      return { ...(await listIncidents(reading, filter, { first, after })), completeness: completenessOf(reading, false, []) };
    },
    incident: async (_root, { id }, context) => findIncident(await context.read(), id),
  },
  Mutation: {
    acknowledgeIncident: (_root, { id, reason }, context) => noted(context, id, { kind: "acknowledge", reason }),
    muteIncident: (_root, { id, reason, until }, context) =>
      noted(context, id, { kind: "mute", reason, until: until ?? undefined }),
    unmuteIncident: (_root, { id, reason }, context) => noted(context, id, { kind: "unmute", reason }),
  },
  Status: {
    incidentRevision: async (_status, _args, context) => keyOf(await (await context.read()).store.counter(INCIDENTS_COUNTER)),
  },
  Dataset: {
    trouble: async (dataset, _args, context) => troubleOf(await context.read(), dataset),
    symptoms: async (dataset, _args, context) => symptomsOf(await context.read(), dataset),
  },
  Incident: {
    kind: ({ symptoms }) => symptoms[0].kind,
    summary: async ({ symptoms }, _args, context) => summaryOf(await context.read(), symptoms[0]),
    state: ({ resolvedAt }) => (resolvedAt === undefined ? "OPEN" : "RESOLVED"),
    cause: ({ symptoms }) => symptoms[0],
    datasets: async (incident, _args, context) => datasetsReached(await context.read(), incident),
    datasetCount: async (incident, _args, context) => (await reach(incident, context)).datasets.size,
    dashboards: async (incident, _args, context) =>
      (await dashboardsReached(await context.read(), incident)).map(({ dataset }) => dataset),
    consumers: async (incident, _args, context) => consumersReached(await context.read(), incident),
    owners: async (incident, _args, context) => ownersReached(await context.read(), incident),
    deadlinesAtRisk: async (incident, _args, context) => deadlinesAtRisk(await context.read(), incident, now()),
    mendBy: async (incident, _args, context) => mendBy(await deadlinesAhead(await context.read(), incident, now())),
    acknowledgement: async ({ id }, _args, context) => ACKNOWLEDGE.newestOf(await context.read(), id),
    mute: async (incident, _args, context) => muteOf(await context.read(), incident, now()),
    channels: async ({ told }, _args, context) => ((await context.read()).veil ? [] : told.flatMap(({ channels }) => channels)),
    completeness: async (incident, _args, context) =>
      completenessOf(await context.read(), (await reach(incident, context)).truncated, []),
  },
  Symptom: {
    summary: async (symptom, _args, context) => summaryOf(await context.read(), symptom),
    dataset: async ({ dataset }, _args, context) => (await assetAt(await context.read(), dataset))[0]?.dataset,
    columns: ({ columns = [] }) => columns,
    job: async ({ job }, _args, context) => jobByKey(await context.read(), job),
    run: async ({ activity }, _args, context) => runByKey(await context.read(), activity),
    async path({ path = [] }, _args, context) {
      const reading = await context.read();
      return (await Promise.all(path.map(({ dataset, column }) => assetAt(reading, dataset, column)))).flat();
    },
  },
  DeadlineAtRisk: { usualSeconds: ({ needs }) => needs / 1e6 },
  IncidentNote: { reason: ({ body }) => body.reason, until: ({ body }) => body.until },
};
