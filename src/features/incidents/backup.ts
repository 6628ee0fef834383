import { z } from "zod";
import { badInput } from "../../graph/read/errors.js";
import { createContentCache, createRowCache, Records } from "../../graph/store/records.js";
import type { Change, Row, Store } from "../../graph/store/store.js";
import { INCIDENT_KINDS, type Incident, symptomId } from "../../model/incidents.js";
import { INCIDENTS_COUNTER, incidentById, incidentChanges, OPEN, openIncidents, RESOLVED } from "./rows.js";

/** Incidents say what people were told, and their ids are what acknowledgements and mutes are about. No log brings those back. */

const CHARACTERS_PER_LINE = 1 << 20;
const ROWS_AT_ONCE = 200;

const key = z.string().regex(/^[!-{}]{1,100}$/);
const time = z.number().nonnegative().max(1e17);

const symptom = z.object({
  kind: z.enum(INCIDENT_KINDS),
  dataset: key.optional(),
  principal: z.string().optional(),
  job: key.optional(),
  activity: key.optional(),
  columns: z.array(z.string()).optional(),
  path: z.array(z.object({ dataset: key, column: z.string().optional() })).optional(),
  words: z.array(z.union([z.string(), z.object({ dataset: key }), z.object({ job: key })])),
  since: z.number(),
  lastWrite: z.number().optional(),
  evidence: z.array(key).optional(),
  endedAt: time.optional(),
});

const savedIncident: z.ZodType<Incident> = z.object({
  id: z.string().regex(/^[\da-f]{1,64}$/),
  openedAt: time,
  resolvedAt: time.optional(),
  symptoms: z.tuple([symptom], symptom),
  isPast: z.literal(true).optional(),
  told: z.array(z.object({ id: z.string(), channels: z.array(z.string()) })),
});

const recordsOf = (store: Store): Records => new Records(store, { rows: createRowCache(), content: createContentCache() });

/** The open ones, and then the resolved ones, in JSON. Each list is small enough for one request of an import. */
export async function* savedIncidents(store: Store, open: readonly Row<"incidents">[]): AsyncGenerator<string[]> {
  let texts: string[] = [];
  let characters = 0;
  for (const rows of [open, recordsOf(store).rows("incidents", { group: RESOLVED, limit: ROWS_AT_ONCE })])
    for await (const { value } of rows) {
      const text = JSON.stringify(value);
      if (texts.length > 0 && characters + text.length > CHARACTERS_PER_LINE) {
        yield texts;
        [texts, characters] = [[], 0];
      }
      texts.push(text);
      characters += text.length;
    }
  if (texts.length > 0) yield texts;
}

/** Gives the number added. Of two that are open for one cause, the one that opened first stays. */
export async function restoreIncidents(store: Store, texts: readonly string[]): Promise<number> {
  if (texts.length === 0) return 0;
  // One that was resolved during the export is in it twice, and the evaluator resolves it again.
  const saved = [
    ...new Map(
      texts
        .map(incidentIn)
        .reverse()
        .map((incident) => [incident.id, incident]),
    ).values(),
  ];
  const causeOf = ({ symptoms: [cause] }: Incident): string => (cause.endedAt === undefined ? symptomId(cause) : "");
  for (;;) {
    const expected = await store.counter(INCIDENTS_COUNTER);
    const records = recordsOf(store);
    const [open, known] = await Promise.all([
      openIncidents(records),
      Promise.all(saved.map(({ id }) => incidentById(records, id))),
    ]);
    const byCause = new Map(open.filter(causeOf).map((incident) => [causeOf(incident), incident]));
    const added = saved.flatMap((incident, index): Change[][] => {
      const rival = incident.resolvedAt === undefined ? byCause.get(causeOf(incident)) : undefined;
      const isTaken = known[index] && known[index].id !== rival?.id;
      if (isTaken || (rival && rival.openedAt <= incident.openedAt)) return [];
      const replaced = rival && rival.id !== incident.id ? [rival.id] : [];
      const removals = replaced.map((order): Change => ({ table: "incidents", group: OPEN, order, value: undefined }));
      return [[...removals, ...incidentChanges(incident)]];
    });
    const changes = new Map(added.flat().map((change) => [change.table + change.group + change.order, change]));
    if (added.length === 0 || (await store.commit([...changes.values()], { counter: INCIDENTS_COUNTER, expected })))
      return added.length;
  }
}

function incidentIn(text: string, index: number): Incident {
  try {
    return savedIncident.parse(JSON.parse(text));
  } catch {
    throw badInput(`incidents[${index}] is not an incident as an export has it.`);
  }
}
