import { DAY, HOUR, MINUTE } from "../../model/durations.js";
import type { Micros } from "../../model/time.js";
import { offsetAt } from "../../model/time-zones.js";
import type { DatasetPromises, Origin } from "../promises/dataset-promises.js";
import type { Duration, TimeOfDay } from "../promises/times.js";

/** When a promise of freshness is broken. Incidents and the scorecard both go by this. Everything here is pure. */

export type Timeliness = Origin &
  ({ kind: "LATENCY" | "FREQUENCY"; duration: Duration } | { kind: "TIME_OF_AVAILABILITY"; timeOfDay: TimeOfDay });

export interface Deadline {
  due: Micros;
  isMet: boolean;
}

/** A job that runs every day does not end at the same second each time. */
const FREQUENCY_LEEWAY = { share: 0.1, most: HOUR };
/** A write so long before an early hour of availability counts for it, though it falls on the day before. */
const EVE = 12 * HOUR;
const MOST_DEADLINES = 100_000;

/** The service levels that set deadlines. There are none once the dataset has reached its end of life. */
export function timelinessOf(promises: DatasetPromises | undefined, now: Micros): Timeliness[] {
  if (!promises || endOfLifeOf(promises) <= now) return [];
  return promises.serviceLevels.filter(
    (level): level is Timeliness => level.kind !== "RETENTION" && level.kind !== "END_OF_LIFE",
  );
}

export function endOfLifeOf({ serviceLevels, deprecations }: DatasetPromises): Micros {
  return Math.min(
    ...serviceLevels.map((level) => (level.kind === "END_OF_LIFE" && !level.column ? level.at : Infinity)),
    ...deprecations.map(({ column, endOfLife }) => (column ? Infinity : (endOfLife ?? Infinity))),
  );
}

/**
 * By when the write after this one must have completed. For availability at 06:00, a write on Monday at 05:00 or at 07:00 gives
 * Tuesday at 06:00, and one on Monday at 23:00 gives Wednesday.
 */
export function deadlineAfter(level: Timeliness, write: Micros): Micros {
  if (level.kind !== "TIME_OF_AVAILABILITY") {
    const { micros } = level.duration;
    const leeway = level.kind === "FREQUENCY" ? Math.min(micros * FREQUENCY_LEEWAY.share, FREQUENCY_LEEWAY.most) : 0;
    return write + micros + Math.round(leeway);
  }
  const { minutes, zone } = level.timeOfDay;
  const sinceMidnight = minutes * MINUTE;
  const opensAt = Math.min(0, sinceMidnight - EVE);
  const servedDay = Math.floor((write + offsetAt(zone, write) - opensAt) / DAY);
  const onTheClock = (servedDay + 1) * DAY + sinceMidnight;
  return onTheClock - offsetAt(zone, onTheClock - offsetAt(zone, onTheClock));
}

/**
 * The deadlines from `from` to `to`, oldest first. `writes` are the ends of completed writes, with the last before `from`. A wait
 * that ends in time is one deadline met. A longer one misses a deadline for each period that it lasts.
 */
export function deadlinesBetween(level: Timeliness, writes: readonly Micros[], from: Micros, to: Micros): Deadline[] {
  const times = writes.filter((time) => time <= to).sort((a, b) => a - b);
  const deadlines: Deadline[] = [];
  for (const [index, write] of times.entries()) {
    const next = times[index + 1];
    let due = deadlineAfter(level, write);
    // Another write for the same day's deadline meets no further one.
    if (next !== undefined && next >= from && next <= due && deadlineAfter(level, next) > due)
      deadlines.push({ due, isMet: true });
    if (due < from) due = firstMissedSince(level, due, from);
    for (; due < (next ?? to) && deadlines.length < MOST_DEADLINES; due = followingMissed(level, due))
      deadlines.push({ due, isMet: false });
    // After a gap of days, an early write is still in time for its own day.
    const endsGapInTime = level.kind === "TIME_OF_AVAILABILITY" && next !== undefined && next > deadlineAfter(level, write);
    if (endsGapInTime && next >= from && deadlineAfter(level, next) > due) deadlines.push({ due, isMet: true });
  }
  return deadlines;
}

function followingMissed(level: Timeliness, missed: Micros): Micros {
  return level.kind === "TIME_OF_AVAILABILITY" ? deadlineAfter(level, missed) : missed + level.duration.micros;
}

function firstMissedSince(level: Timeliness, missed: Micros, from: Micros): Micros {
  if (level.kind !== "TIME_OF_AVAILABILITY")
    return missed + Math.ceil((from - missed) / level.duration.micros) * level.duration.micros;
  let due = Math.max(missed, deadlineAfter(level, from - 2 * DAY));
  while (due < from) due = deadlineAfter(level, due);
  return due;
}
