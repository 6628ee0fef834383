import type { Reading } from "../../graph/read/reading.js";
import { BY_JOB, BY_PRINCIPAL, type Charge, runsGroup } from "../../model/costs.js";
import { DAY } from "../../model/durations.js";
import type { Key } from "../../model/hash.js";
import { once } from "../../model/once.js";
import { startOf, timeOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";
import { SKETCHES } from "../catalog/sketches.js";
import { sumsByJob } from "./day-sums.js";
import type { Span } from "./periods.js";
import { addTo, emptyTally, type Tally } from "./tally.js";

/** Reads what was charged in a span: the sums of its whole days, and single runs only where no sum answers. */

export type Take = (charge: Charge, time: Micros) => void;

export interface Wanted {
  /** What each charge has to tell. One that tells its job may be the sum of several days. */
  needs?: "job" | "principal";
  /** Only this one's. */
  principal?: string;
}

export const dayOf = (time: Micros): Micros => Math.floor(time / DAY) * DAY;

export async function eachCharge(reading: Reading, span: Span, { needs, principal }: Wanted, take: Take): Promise<void> {
  const { from = -Infinity, to = Infinity } = span;
  const [firstDay, endOfDays] = [Math.ceil(from / DAY) * DAY, dayOf(to)];
  // A limited reader's part is told by its jobs.
  const needsJob = needs === "job" || reading.veil !== undefined;
  const own: Take = (charge, time) => {
    if (principal === undefined || charge.principal === principal) take(charge, time);
  };
  if (firstDay >= endOfDays || (needsJob && (needs === "principal" || principal !== undefined)))
    return eachRun(reading, from, to, principal, take);
  const eachSum = async (): Promise<void> => {
    if (needs !== "job") return eachRow(reading, needsJob ? BY_JOB : BY_PRINCIPAL, firstDay, endOfDays, own);
    for (const sum of await sumsByJob(reading, firstDay, endOfDays)) take(sum, firstDay);
  };
  await Promise.all([
    eachSum(),
    eachRun(reading, from, firstDay, principal, take),
    eachRun(reading, endOfDays, to, principal, take),
  ]);
}

async function eachRun(reading: Reading, from: Micros, to: Micros, only: string | undefined, take: Take): Promise<void> {
  if (from >= to) return;
  const principals = new Set(only === undefined ? [] : [only as string | undefined]);
  if (only === undefined)
    await eachRow(reading.veil?.whole ?? reading, BY_PRINCIPAL, dayOf(from), to, ({ principal }) => principals.add(principal));
  await Promise.all([...principals].map((principal) => eachRow(reading, runsGroup(principal), from, to, take)));
}

async function eachRow(reading: Reading, group: string, from: Micros, to: Micros, take: Take): Promise<void> {
  const bound = (time: Micros): string | undefined => (Number.isFinite(time) ? startOf(time) : undefined);
  for await (const { order, value } of reading.rows("costs", { group, from: bound(from), to: bound(to) }))
    take(value, timeOf(order));
}

export interface DatasetTallies {
  building: Map<Key, Tally>;
  reading: Map<Key, Tally>;
  /** Of runs with no dataset, and of datasets that the asker cannot see. */
  elsewhere: Tally;
}

/** Each run's cost, split evenly among its datasets. It is kept until the graph changes. */
export function talliesByDataset(reading: Reading, span: Span, principal?: string): Promise<DatasetTallies> {
  const id = JSON.stringify(["datasetCosts", span.from, span.to, principal]);
  const load = async (): Promise<DatasetTallies> => {
    const sent = { building: new Map<Key, Tally>(), reading: new Map<Key, Tally>() };
    const found: DatasetTallies = { building: new Map(), reading: new Map(), elsewhere: emptyTally() };
    await eachCharge(reading, span, { needs: "job", principal }, ({ datasets = [], builds, units }) => {
      if (datasets.length === 0) addTo(found.elsewhere, units);
      for (const key of datasets) addTo(once(builds ? sent.building : sent.reading, key, emptyTally), units, datasets.length);
    });
    for (const side of ["building", "reading"] as const) {
      const sketches = await SKETCHES.getAll(reading, [...sent[side].keys()]);
      for (const [index, tally] of [...sent[side].values()].entries()) {
        const sketch = sketches[index];
        const known = sketch?.exists ? found[side].get(sketch.key) : found.elsewhere;
        if (known) addTo(known, tally);
        else if (sketch) found[side].set(sketch.key, tally);
      }
    }
    return found;
  };
  return reading.once(id, () => reading.cached(id, load, (found) => (found.building.size + found.reading.size) >> 2));
}
