import { type Dataset, datasetAt } from "../../graph/read/assets.js";
import { type Reading, wholeOf } from "../../graph/read/reading.js";
import type { Key } from "../../model/hash.js";
import { type Incident, spreads } from "../../model/incidents.js";
import { compareNames } from "../../model/names.js";
import type { Micros } from "../../model/time.js";
import { wholePromises } from "../promises/in-force.js";
import { atlasOf, type LastWrite, lastWriteOf } from "./atlas.js";
import { deadlineAfter, type Timeliness, timelinessOf } from "./deadlines.js";
import { writesOf } from "./examine/writes.js";
import { type Reach, reachOf } from "./reach.js";
import { isStoppage } from "./rules/causes.js";
import { promiseText } from "./rules/lateness.js";
import { sourcesFirst } from "./sources-first.js";

/** A deadline that an incident's cause stands in the way of. */
export interface DeadlineAhead {
  dataset: Dataset;
  promise: string;
  due: Micros;
  /** How long the jobs from the cause to the dataset usually take, on the slowest way. */
  needs: Micros;
  /** Were the cause mended now, it would be missed all the same. */
  isAtRisk: boolean;
}

/** What stands between an incident's cause and the promised datasets below it. */
interface Ways {
  /** Those that are not late yet. */
  promised: Map<Key, Timeliness[]>;
  sources: Reach["sources"];
  stopped: ReadonlySet<Key | undefined>;
}

interface Outlook {
  key: Key;
  needs: Micros;
  /** Past ones too, the earliest first. */
  deadlines: { level: Timeliness; due: Micros }[];
}

/** Its first write may have come since. */
const NEVER_WRITTEN: LastWrite = { at: 0, follows: false };

async function waysOf(reading: Reading, incident: Incident, now: Micros): Promise<Ways> {
  const [{ symptoms, datasets, sources }, promises] = await Promise.all([
    reachOf(reading, incident),
    wholePromises(wholeOf(reading)),
  ]);
  const promised = new Map<Key, Timeliness[]>();
  const late = new Set(symptoms.flatMap(({ kind, dataset }) => (kind === "LATE" ? dataset : [])));
  for (const key of incident.resolvedAt === undefined && symptoms.some(spreads) ? datasets : []) {
    const levels = timelinessOf(promises.datasets.get(key), now);
    if (levels.length > 0 && !late.has(key)) promised.set(key, levels);
  }
  return { promised, sources, stopped: new Set(symptoms.filter(isStoppage).map(({ dataset }) => dataset)) };
}

/** Unless it `isExact`, it goes by writes that may have been followed by others, so a deadline may be later than it says. */
async function outlooksOf(reading: Reading, { promised, sources, stopped }: Ways, isExact: boolean): Promise<Outlook[]> {
  const between = sourcesFirst(promised.keys(), (key) => sources.get(key));
  const timings = await (await atlasOf(reading)).timings.of(between);
  const newest = async (key: Key): Promise<[Key, LastWrite | undefined]> => [key, lastWriteOf(await writesOf(reading, key, 1))];
  const wanted = isExact ? between.filter((key) => promised.has(key) || stopped.has(key)) : [];
  const exact = new Map(await Promise.all(wanted.map((key) => reading.once(`last write|${key}`, () => newest(key)))));
  return reading.compute(() => {
    // What a dataset holds is as old as the last write of anything stopped above it.
    const ways = new Map<Key, { needs: Micros; freshAt: Micros }>();
    const outlooks: Outlook[] = [];
    for (const [index, key] of between.entries()) {
      const last = isExact ? exact.get(key) : (timings[index]?.last ?? NEVER_WRITTEN);
      let [needs, freshAt] = [0, last && stopped.has(key) ? last.at : Infinity];
      for (const source of sources.get(key) ?? []) {
        const above = ways.get(source);
        if (above) [needs, freshAt] = [Math.max(needs, above.needs), Math.min(freshAt, above.freshAt)];
      }
      needs += timings[index]?.usual ?? 0;
      ways.set(key, { needs, freshAt });
      const levels = promised.get(key);
      if (!levels) continue;
      const times = [last && !last.follows ? last.at : Infinity, freshAt].filter(Number.isFinite);
      const deadlines = levels.flatMap((level) => times.map((time) => ({ level, due: deadlineAfter(level, time) })));
      outlooks.push({ key, needs, deadlines: deadlines.sort((a, b) => a.due - b.due) });
    }
    return outlooks;
  });
}

async function nextDeadlines(reading: Reading, ways: Ways, now: Micros, onlyAtRisk = false): Promise<DeadlineAhead[]> {
  const found = (await outlooksOf(reading, ways, true)).map(async ({ key, needs, deadlines }): Promise<DeadlineAhead[]> => {
    const next = deadlines.find(({ due }) => due >= now);
    const isAtRisk = next !== undefined && now + needs > next.due;
    if (!next || (onlyAtRisk && !isAtRisk)) return [];
    return [{ dataset: await datasetAt(reading, key), promise: promiseText(next.level), due: next.due, needs, isAtRisk }];
  });
  const deadlines = (await Promise.all(found)).flat();
  return deadlines.sort((a, b) => a.due - a.needs - (b.due - b.needs) || compareNames(a.dataset, b.dataset));
}

/** The next deadline of each dataset that an open incident reaches, and that is not late yet. The most pressing comes first. */
export async function deadlinesAhead(reading: Reading, incident: Incident, now: Micros): Promise<DeadlineAhead[]> {
  return nextDeadlines(reading, await waysOf(reading, incident, now), now);
}

/** Those of them that are at risk. A later write only puts a deadline off, so it reads only the datasets that seem to be. */
export async function deadlinesAtRisk(reading: Reading, incident: Incident, now: Micros): Promise<DeadlineAhead[]> {
  const ways = await waysOf(reading, incident, now);
  for (const { key, needs, deadlines } of await outlooksOf(reading, ways, false))
    if (!deadlines.some(({ due }) => now + needs > due)) ways.promised.delete(key);
  return nextDeadlines(reading, ways, now, true);
}

/** By when the cause must be mended, to keep the deadlines that can still be kept. */
export function mendBy(deadlines: readonly DeadlineAhead[]): Micros | undefined {
  const next = deadlines.find(({ isAtRisk }) => !isAtRisk);
  return next && Math.round(next.due - next.needs);
}
