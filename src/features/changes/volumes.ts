import { touchOrder } from "../../derive/activities/activity-rows.js";
import type { Reading } from "../../graph/read/reading.js";
import type { Row } from "../../graph/store/store.js";
import { flowGroup } from "../../graph/walk/effective-lineage.js";
import { DAY, HOUR, WEEK } from "../../model/durations.js";
import type { Key } from "../../model/hash.js";
import { median } from "../../model/median.js";
import type { Touch } from "../../model/records.js";
import { isWeekend } from "../../model/rhythm.js";
import { timeOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";

/** When the number of rows that a job writes has jumped. `why` and incidents both go by this. */

export interface Written {
  at: Micros;
  rowCount: number;
}

export const VOLUMES_COMPARED = 10;
const FEWEST_VOLUMES = 3;
/** A week of a job that runs every five minutes. */
export const VOLUMES_FOR_RHYTHM = 2100;
const CYCLES_COMPARED = 4;
const FIRST_SATURDAY = 2 * DAY;
const BUSIEST_WEEKEND = 5;
/** From one first working day to the next, or from one first Sunday to the next. */
const [SHORTEST_MONTH, LONGEST_MONTH] = [25.5 * DAY, 35.5 * DAY];
const LONGEST_MONTHLY_LOAD = 4 * DAY;
const RARE = 0.1;

export function volumeOf(order: string, { role, state, rowCount }: Touch): Written | undefined {
  return role === "write" && state === "COMPLETED" && rowCount !== undefined ? { at: timeOf(order), rowCount } : undefined;
}

export function isAlike(rowCount: number, usual: number): boolean {
  return rowCount <= usual * 2 && rowCount >= usual / 2;
}

/** The median of the job's last writes, if this count is far from it. `earlier` are oldest first. */
export function departsFrom(earlier: readonly Written[], rowCount: number): number | undefined {
  const usual = median(earlier.slice(-VOLUMES_COMPARED).map((one) => one.rowCount));
  return earlier.length < FEWEST_VOLUMES || isAlike(rowCount, usual) ? undefined : usual;
}

/** A small Sunday is no jump where Sundays are small, and nor is a quiet night for a job that runs every hour. */
export function isInRhythm(earlier: readonly Written[], { at, rowCount }: Written): boolean {
  const recent = earlier.slice(-VOLUMES_FOR_RHYTHM);
  if (isMonthlyLoad(recent, { at, rowCount })) return true;
  const runsAllDay = at - (recent.at(-VOLUMES_COMPARED)?.at ?? -Infinity) < VOLUMES_COMPARED * 12 * HOUR;
  return (runsAllDay ? [WEEK, DAY] : [WEEK]).some((cycle) => {
    const peers = new Map<number, { off: Micros; rowCount: number }>();
    for (const one of recent) {
      const cycles = Math.round((at - one.at) / cycle);
      const off = Math.abs(at - one.at - cycles * cycle);
      if (cycles >= 1 && cycles <= CYCLES_COMPARED && off < (peers.get(cycles)?.off ?? cycle / 14))
        peers.set(cycles, { off, rowCount: one.rowCount });
    }
    const alike = [...peers.values()].filter((peer) => isAlike(rowCount, peer.rowCount));
    return alike.length > 0 && alike.length >= peers.size / 2;
  });
}

/** A rise like one of a month before, and for no longer than that. A fall is not excused, since last month's may have been a fault. */
function isMonthlyLoad(earlier: readonly Written[], { at, rowCount }: Written): boolean {
  const alike = earlier.filter((one) => at - one.at < LONGEST_MONTH && isAlike(rowCount, one.rowCount));
  const peers = alike.filter((one) => at - one.at > SHORTEST_MONTH);
  if (peers.length === 0 || (peers.at(-1)?.at ?? 0) - (peers[0]?.at ?? 0) > LONGEST_MONTHLY_LOAD) return false;
  const since = earlier.filter((one) => at - one.at <= SHORTEST_MONTH).map((one) => one.rowCount);
  const lately = alike.filter((one) => at - one.at <= LONGEST_MONTHLY_LOAD).length;
  return rowCount > median(since) && lately < peers.length && alike.length - peers.length - lately < since.length * RARE;
}

/**
 * Whether a jump may be a rhythm that is seen for the first time: a first night, a first weekend, or the first weekday after one.
 * `usual` is what it departs from. No rhythm is taken to give an empty write, or many times the rows at a weekend.
 */
export function mayBeginRhythm(earlier: readonly Written[], { at, rowCount }: Written, usual: number): boolean {
  const began = earlier[0]?.at ?? at;
  if (at - began > WEEK - WEEK / 14 || rowCount === 0) return false;
  const onWeekdays = earlier.filter((one) => !hasWeekendsRows(one.at)).map((one) => one.rowCount);
  const knowsWeekdays = onWeekdays.length > 0;
  if (knowsWeekdays ? isAlike(rowCount, median(onWeekdays.slice(-VOLUMES_COMPARED))) : isWeekend(began) && !isWeekend(at))
    return true;
  if (hasWeekendsRows(at) && (knowsWeekdays || at - began >= DAY)) return rowCount <= BUSIEST_WEEKEND * usual;
  return at - began < DAY && isGradual([...earlier.slice(-VOLUMES_COMPARED).map((one) => one.rowCount), rowCount]);
}

/** With no time zone to go by, a night is told from a fault by coming on step by step. */
function isGradual(counts: readonly number[]): boolean {
  return counts.every((count, index) => isAlike(count, counts[index - 1] ?? count));
}

/** From Saturday until noon on Monday, in UTC, since a night's load has the rows of the day before, in any time zone. */
function hasWeekendsRows(at: Micros): boolean {
  return (at - FIRST_SATURDAY) % WEEK < 2.5 * DAY;
}

/** Oldest first. They are found through the job, since a dataset may have any number of reads between two writes. */
export async function volumesBefore(reading: Reading, job: Key, dataset: Key, to: string, limit: number): Promise<Written[]> {
  const range = { group: flowGroup(job, dataset), to, descending: true, limit };
  const rows = (await Promise.all([reading.scan("statements", range), reading.scan("bareWrites", range)])).flat();
  return volumesOf(reading, dataset, rows);
}

/** Of these statements, oldest first. `known` are touches of the dataset that need not be read again. */
export async function volumesOf(
  reading: Reading,
  dataset: Key,
  writes: readonly { order: string }[],
  known: readonly Row<"touches">[] = [],
): Promise<Written[]> {
  const touches = await Promise.all(
    writes.map(({ order: stamp }) => {
      const wanted = touchOrder(stamp, "write");
      return known.find(({ order }) => order === wanted)?.value ?? reading.get("touches", dataset, wanted);
    }),
  );
  return writes
    .flatMap(({ order }, index) => (touches[index] && volumeOf(order, touches[index])) ?? [])
    .sort((a, b) => a.at - b.at);
}
