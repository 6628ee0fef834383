import type { Micros } from "./time.js";

/** An event's place in time, as text that sorts: by time, then terminal events last, then by hash. */
export type Stamp = string;

/** Sorts after every stamp and every key. */
export const LAST = "~";

const SECONDS_BEFORE_1970 = 62_200_000_000;
/** Of the start of a stamp, which `startOf` gives. */
export const TIME_LENGTH = 12;

/** Sorts before every stamp at this time. */
export function startOf(time: Micros): string {
  const seconds = Math.floor(time / 1e6);
  const micros = Math.max(0, time - seconds * 1e6);
  return (seconds + SECONDS_BEFORE_1970).toString(36).padStart(8, "0") + micros.toString(36).padStart(4, "0");
}

/** Sorts after every stamp at this time. No time means no bound. */
export function endOf(time: Micros | undefined): string {
  return time === undefined ? LAST : startOf(time) + LAST;
}

export function stampOf(time: Micros, terminal: boolean, eventId: string): Stamp {
  return `${startOf(time)}${terminal ? 1 : 0}${eventId.slice(0, 12)}`;
}

export function timeOf(stamp: Stamp): Micros {
  const seconds = Number.parseInt(stamp.slice(0, 8), 36) - SECONDS_BEFORE_1970;
  return seconds * 1e6 + Number.parseInt(stamp.slice(8, TIME_LENGTH), 36);
}

/** Each field holds its newest value and when it was given. Null is a deletion. */
export type Stamped<T> = { [Field in keyof T]?: [Stamp, Exclude<T[Field], undefined> | null] };

export type Update<T> = { [Field in keyof T]?: T[Field] | null };

export function isEmptyUpdate(update: object): boolean {
  return Object.values(update).every((value) => value === undefined);
}

/** Newest wins, so updates give the same result in any order. */
export function applyUpdate<T>(target: Stamped<T>, update: Update<T>, stamp: Stamp): void {
  for (const field of Object.keys(update) as (keyof T)[]) {
    const value = update[field] as Exclude<T[keyof T], undefined> | null | undefined;
    const held = target[field];
    if (value !== undefined && (!held || held[0] <= stamp)) target[field] = [stamp, value];
  }
}

export function currentValues<T>(stamped: Stamped<T>): Partial<T> {
  const values: Partial<T> = {};
  for (const field of Object.keys(stamped) as (keyof T)[]) {
    const value = stamped[field]?.[1];
    if (value !== null && value !== undefined) values[field] = value;
  }
  return values;
}

/** The newest value of each field among several holders. */
export function newestOf<T>(holders: readonly Stamped<T>[]): Stamped<T> {
  const merged: Stamped<T> = {};
  for (const holder of holders) {
    for (const field of Object.keys(holder) as (keyof T)[]) {
      const offered = holder[field];
      const held = merged[field];
      if (offered && (!held || held[0] < offered[0])) merged[field] = offered;
    }
  }
  return merged;
}
