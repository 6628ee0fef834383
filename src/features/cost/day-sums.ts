import { LRUCache } from "lru-cache";
import type { Reading } from "../../graph/read/reading.js";
import { BY_JOB, type Charge, MEASURES, type Measure } from "../../model/costs.js";
import { DAY } from "../../model/durations.js";
import { once } from "../../model/once.js";
import { endOf, startOf, timeOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";
import { Shelf } from "../kept/shelf.js";
import { emptyTally, type Tally } from "./tally.js";

/** A month of a large warehouse has half a million sums by job. Each day's are kept, in a few bytes each, until that day changes. */

type Subject = Omit<Charge, "units">;

interface Day {
  subjects: Subject[];
  /** For each measure that any has, the units of each subject. */
  units: [Measure, Float64Array][];
}

/** By the hash that ends a sum's order, so that all days share one object for each. */
const knownSubjects = new LRUCache<string, Subject>({ maxSize: 100_000, sizeCalculation: () => 1 });

const DAYS = new Shelf({
  work: readDay,
  basis: "day",
  idOf: startOf,
  room: 1_300_000,
  weightOf: ({ subjects }) => 1 + subjects.length,
});

async function readDay(reading: Reading, day: Micros): Promise<Day> {
  const from = startOf(day);
  const subjects: Subject[] = [];
  const all = new Map<Measure, number[]>();
  for await (const { order, value } of reading.rows("costs", { group: BY_JOB, from, to: endOf(day) })) {
    const { job, datasets, builds, units } = value;
    const id = order.slice(from.length);
    const subject = knownSubjects.get(id) ?? { job, datasets, builds };
    knownSubjects.set(id, subject);
    for (const measure of MEASURES) if (units[measure]) once(all, measure, () => [])[subjects.length] = Number(units[measure]);
    subjects.push(subject);
  }
  const units = [...all].map(([measure, found]): Day["units"][number] => [
    measure,
    Float64Array.from(subjects, (_, index) => found[index] ?? 0),
  ]);
  return { subjects, units };
}

/** It leaps from each day's first sum to the next day's. */
async function daysWithCosts(reading: Reading, from: Micros, to: Micros): Promise<Micros[]> {
  const days: Micros[] = [];
  for (let day = from; ; day += DAY) {
    const [first] = await reading.scan("costs", { group: BY_JOB, from: Number.isFinite(day) ? startOf(day) : "", limit: 1 });
    day = first ? timeOf(first.order) : Infinity;
    if (day >= to) return days;
    days.push(day);
  }
}

/** What each job was charged for its datasets in these whole days. */
export async function sumsByJob(reading: Reading, from: Micros, to: Micros): Promise<Charge[]> {
  const sums = new Map<Subject, Tally>();
  for (const { subjects, units } of await DAYS.getAll(reading, await daysWithCosts(reading, from, to)))
    await reading.compute(() => {
      const tallies = subjects.map((subject) => once(sums, subject, emptyTally));
      for (const [measure, figures] of units)
        for (const [index, tally] of tallies.entries()) tally[measure] += figures[index] ?? 0;
    });
  return [...sums].map(([{ job, datasets, builds }, units]) => ({ job, datasets, builds, units }));
}
