import { assetLabel } from "../../graph/read/assets.js";
import { jobByKey } from "../../graph/read/find.js";
import type { Reading } from "../../graph/read/reading.js";
import { readError } from "../../ingest/events/facets.js";
import { groupedBy } from "../../model/groups.js";
import type { Incident, Symptom } from "../../model/incidents.js";
import type { Message } from "../../model/messages.js";
import { nameOnly } from "../../model/names.js";
import { formatTime, type Micros } from "../../model/time.js";
import { someOf } from "../../model/wording.js";
import { hideInProse } from "../access/literals/text.js";
import { runByKey } from "../catalog/runs.js";
import { runFacets } from "../catalog/stored-facets.js";
import { inWords, minuteOf } from "../changes/stopped-jobs.js";
import { deadlinesAhead, mendBy } from "./at-risk.js";
import { assetAt, consumersReached, dashboardsReached, ownersReached, reachOf } from "./reach.js";
import { summaryOf } from "./seen.js";

const MOST_NAMED = 30;
const MOST_SYMPTOMS_TOLD = 5;
const LONGEST_ERROR = 500;

/** What is said when an incident opens, or when it is resolved. */
export async function messageOf(reading: Reading, incident: Incident, now: Micros): Promise<Omit<Message, "id">> {
  const { id, openedAt, resolvedAt, symptoms } = incident;
  const [cause, ...others] = symptoms;
  const [summary, { datasets }, dashboards, consumers, owners, deadlines, [asset], job, path, error, told] = await Promise.all([
    summaryOf(reading, cause),
    reachOf(reading, incident),
    dashboardsReached(reading, incident),
    consumersReached(reading, incident),
    ownersReached(reading, incident),
    deadlinesAhead(reading, incident, now),
    assetAt(reading, cause.dataset),
    jobByKey(reading, cause.job),
    Promise.all((cause.path ?? []).map(({ dataset, column }) => assetAt(reading, dataset, column))).then((all) => all.flat()),
    errorOf(reading, cause),
    Promise.all(others.slice(0, MOST_SYMPTOMS_TOLD).map(async (one) => `${one.kind}: ${await summaryOf(reading, one)}`)),
  ]);
  const atRisk = deadlines.filter(({ isAtRisk }) => isAtRisk).slice(0, MOST_NAMED);
  const latest = mendBy(deadlines);
  const line = (label: string, items: readonly string[]): string[] =>
    items.length > 0 ? [`${label}: ${someOf(items, MOST_NAMED)}.`] : [];
  const reached = [...groupedBy(dashboards, ({ kind }) => kind)].flatMap(([kind, all]) =>
    line(
      `${kind.charAt(0)}${kind.slice(1).toLowerCase()}s reached`,
      all.map(({ dataset }) => dataset.name),
    ),
  );
  const opening = [
    summary,
    ...(error ? [`Error: ${error}`] : []),
    ...(path.length > 1 ? [`Path: ${path.map(assetLabel).join(" → ")}`] : []),
    ...reached,
    ...line("Registered consumers", consumers),
    ...line("Owners", owners),
    ...atRisk.map(
      ({ dataset, due, needs }) => `At risk: ${dataset.name} is due at ${minuteOf(due)}, and its jobs take ${spanText(needs)}.`,
    ),
    ...(latest === undefined ? [] : [`Mend it by ${minuteOf(latest)} to keep the next deadline.`]),
    ...(datasets.size > 1
      ? [`It reaches ${datasets.size} datasets, and has ${symptoms.length} symptom${others.length > 0 ? "s" : ""}.`]
      : []),
    ...told,
  ];
  return {
    type: resolvedAt === undefined ? "incident.opened" : "incident.resolved",
    title: `${resolvedAt === undefined ? "" : "Resolved: "}${cause.kind}: ${summary}`,
    lines: [
      ...(resolvedAt === undefined
        ? opening
        : [`It is over, after ${spanText(resolvedAt - cause.since)}.`, `It was: ${summary}`, ...reached]),
      `Incident ${id}`,
    ],
    path: `/incidents?id=${id}`,
    data: {
      incident: id,
      kind: cause.kind,
      kinds: [...new Set(symptoms.map(({ kind }) => kind))],
      summary,
      dataset: asset && nameOnly(asset),
      job: job && nameOnly(job),
      principal: cause.principal,
      path: path.map((step) => ({ ...nameOnly(step), column: step.column })),
      since: formatTime(cause.since),
      openedAt: formatTime(openedAt),
      resolvedAt: resolvedAt && formatTime(resolvedAt),
      symptoms: symptoms.length,
      datasets: datasets.size,
      dashboards: dashboards.slice(0, 3 * MOST_NAMED).map(({ dataset, kind }) => ({ ...nameOnly(dataset), kind })),
      consumers: consumers.slice(0, 3 * MOST_NAMED),
      owners: owners.slice(0, 3 * MOST_NAMED),
      deadlinesAtRisk: atRisk.map(({ dataset, due, needs }) => ({
        ...nameOnly(dataset),
        due: formatTime(due),
        usualSeconds: needs / 1e6,
      })),
    },
  };
}

function spanText(span: Micros): string {
  return inWords(span).replace(/^(?=\D)/, "1 ");
}

async function errorOf(reading: Reading, { kind, activity }: Symptom): Promise<string | undefined> {
  const run = kind === "RUN_FAILED" ? await runByKey(reading, activity) : undefined;
  const message = run && readError(await runFacets(reading, run))?.message;
  return message ? hideInProse(message).slice(0, LONGEST_ERROR) : undefined;
}
