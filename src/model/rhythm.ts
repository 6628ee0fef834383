import { DAY, HOUR, MINUTE, SECOND, WEEK } from "./durations.js";
import { median } from "./median.js";
import type { Micros } from "./time.js";

/** How often a job runs, as its own runs show it. Everything here is pure. */

/** A stretch of time. As a wait, it leads from one burst of runs to the next. */
interface Span {
  from: Micros;
  to: Micros;
}

/** A wait that comes round with the calendar, such as a night or a weekend. */
interface Rest extends Span {
  every: Micros;
}

interface Rhythm {
  bursts: Span[];
  /** The median wait. */
  step: Micros;
  /** Most waits are about one step, as under a schedule. */
  regular: boolean;
  rests: Rest[];
  /** The longest ordinary wait that is no rest. */
  longest: Micros;
}

/** A time in which a job should have run, and did not. */
export interface Silence {
  /** Its last run before. */
  last: Micros;
  /** When it first missed a run that belongs to the period. */
  due: Micros;
  /** Its next run, if it came back. */
  resumed?: Micros;
  /** Its median wait between runs. */
  step: Micros;
}

/** So many of a job's newest runs show its rhythm, unless it runs every few minutes. */
export const RUNS_FOR_RHYTHM = 200;

const BURST_GAPS = [6 * HOUR, 90 * MINUTE, 20 * MINUTE, 5 * MINUTE, MINUTE, 10 * SECOND];
const LONGEST_BURST = 6 * HOUR;
/** Runs that all fall within this may be the tasks of one day's work. */
const SHORTEST_HISTORY = 90 * MINUTE;
/** So many runs in step within that time are a schedule all the same. */
const RUNS_OF_A_FAST_SCHEDULE = 10;
const FIRST_SUNDAY = 3 * DAY;
const WAITS_JUDGED = 200;
/** A job that had missed more runs than this when a period began did not stop in that period. */
const MISSED_BEFORE_PERIOD = 3;
/** In usual waits. */
const SILENCE_AFTER_FEW_RUNS = 4;

const lengthOf = ({ from, to }: Span): Micros => to - from;
const modulo = (value: number, by: number): number => ((value % by) + by) % by;
const ascending = (times: readonly Micros[]): Micros[] => times.toSorted((a, b) => a - b);

/**
 * The longest wait that is ordinary for a job that ran at these times, given in any order. Undefined when they are too few to tell.
 * Nightly, with retries and one outage: a day. Monday to Friday: three days, once a weekend has been seen.
 */
export function usualGap(times: readonly Micros[]): Micros | undefined {
  const rhythm = rhythmOf(ascending(times));
  return rhythm && Math.max(rhythm.longest, ...rhythm.rests.map(lengthOf));
}

/**
 * Whether a clock starts these runs, given in any order. Every night at about 02:00 is a schedule, and so is 06:00 and 14:00 each day.
 * Somebody's habit of running a query at some time each morning is not.
 */
export function isScheduled(times: readonly Micros[]): boolean {
  const sorted = ascending(times);
  const bursts = burstsOf(sorted);
  const waits = waitsBetween(bursts.length < 3 && times.length >= RUNS_OF_A_FAST_SCHEDULE ? joined(sorted, 1) : bursts).map(
    lengthOf,
  );
  const keepsStep = (steps: readonly Micros[]): boolean => {
    const step = steps.toSorted((a, b) => a - b)[steps.length >> 1] ?? 0;
    const inStep = steps.filter((wait) => Math.abs(wait - step) <= step / (steps.length < 4 ? 50 : 20));
    return inStep.length >= Math.max(2, steps.length * 0.6);
  };
  return keepsStep(waits) || (waits.length > 5 && keepsStep(waits.slice(1).map((wait, index) => wait + (waits[index] ?? 0))));
}

/** The times between `from` and `to` in which a job missed its rhythm, oldest first. Each is judged by the runs before it. */
export function silencesOf(times: readonly Micros[], from: Micros, to: Micros): Silence[] {
  const starts = ascending(times.filter((time) => time <= to));
  const waits = starts.map((last, index) => ({ index, from: last, to: starts[index + 1] ?? to }));
  const open = waits.pop();
  const standsOut = (wait: (typeof waits)[number]): boolean =>
    lengthOf(wait) > 1.1 * median(waits.slice(Math.max(0, wait.index - 9), wait.index).map(lengthOf));
  const longest = waits.filter((wait) => wait.to > from && standsOut(wait)).sort((a, b) => lengthOf(b) - lengthOf(a));
  return [...longest.slice(0, WAITS_JUDGED), ...(open ? [open] : [])]
    .flatMap((wait): Silence[] => {
      const rhythm = rhythmOf(recentAt(starts, wait.index));
      const due = rhythm && missedIn(rhythm, wait, from);
      if (!rhythm || due === undefined) return [];
      if (isSlight(rhythm) && (wait !== open || lengthOf(wait) < SILENCE_AFTER_FEW_RUNS * rhythm.step)) return [];
      if (wait === open) return [{ last: wait.from, due, step: rhythm.step }];
      const hindsight = rhythmOf(recentAt(starts, Math.min(starts.length - 1, wait.index + RUNS_FOR_RHYTHM / 4)));
      return hindsight && isHabit(hindsight, wait) ? [] : [{ last: wait.from, due, resumed: wait.to, step: rhythm.step }];
    })
    .sort((a, b) => a.due - b.due);
}

/** When a job on a schedule is next expected. */
export interface NextRun {
  /** By its runs so far. */
  expected: Micros;
  /** The same, but after the weekend for a job that has not yet been seen through one. */
  due: Micros;
  /** From then on it is late beyond doubt. */
  lateAt: Micros;
  step: Micros;
}

/** Nothing unless these runs, given in any order, keep to a schedule. */
export function nextRunOf(times: readonly Micros[]): NextRun | undefined {
  const starts = recentAt(ascending(times), times.length - 1);
  const [rhythm, last = 0] = [rhythmOf(starts), starts.at(-1)];
  if (!rhythm || !((rhythm.regular && rhythm.bursts.length >= 6) || isScheduled(starts))) return undefined;
  const due = Math.round(dueAfter(rhythm, last));
  const lateAt = Math.max(due + graceOf(rhythm), isSlight(rhythm) ? last + SILENCE_AFTER_FEW_RUNS * rhythm.step : 0);
  return { expected: rhythm.rests.length > 0 ? due : stepAfter(rhythm, last), due, lateAt, step: rhythm.step };
}

/** Three runs in step within a fortnight may be chance, so it takes a long silence that still lasts. */
function isSlight({ bursts, step }: Rhythm): boolean {
  return bursts.length === 3 && step < WEEK;
}

/** A monthly job that is five days late has missed its run. A few irregular runs say little of how long a wait may be. */
function graceOf({ bursts, step, regular, longest }: Rhythm): Micros {
  return regular ? Math.min(step / 2, Math.max(4 * DAY, step / 6)) : longest * (bursts.length < 12 ? 2 : 1);
}

function stepAfter({ bursts, longest }: Rhythm, last: Micros): Micros {
  return Math.max((bursts.at(-1)?.from ?? 0) + longest, last + longest / 2);
}

function dueAfter(rhythm: Rhythm, last: Micros): Micros {
  return afterRests(rhythm, stepAfter(rhythm, last));
}

/** A few runs in step may be chance. Later runs can show that a longer wait is the job's way. */
function isHabit({ bursts, rests, regular }: Rhythm, wait: Span): boolean {
  const waits = waitsBetween(bursts);
  const alike = waits.filter((other) => lengthOf(other) >= lengthOf(wait) * 0.75);
  if (!regular && waits.filter((other) => lengthOf(other) >= lengthOf(wait) / 3).length > 1) return true;
  return alike.length >= Math.max(3, waits.length / 4) || rests.some(({ to }) => to === wait.to);
}

/** The runs up to this one: enough of them, and over a week of them where there are, so as to hold a weekend. */
function recentAt(starts: readonly Micros[], index: number): Micros[] {
  const weekAgo = (starts[index] ?? 0) - WEEK - DAY;
  let first = Math.max(0, index + 1 - RUNS_FOR_RHYTHM);
  while (first > 0 && index - first < 10 * RUNS_FOR_RHYTHM && (starts[first] ?? 0) > weekAgo) first--;
  return starts.slice(first, index + 1);
}

/** The first run after `from` that a job missed in this wait, if it is late beyond doubt. */
function missedIn(rhythm: Rhythm, wait: Span, from: Micros): Micros | undefined {
  const { bursts, regular, longest } = rhythm;
  if (bursts.length < (regular ? 3 : 6)) return undefined;
  const grace = graceOf(rhythm);
  let due = dueAfter(rhythm, wait.from);
  for (let missed = 0; due + grace < wait.to && missed <= MISSED_BEFORE_PERIOD; missed++) {
    if (due > from) return Math.round(due);
    const next = afterRests(rhythm, due + longest);
    // It was due just before the period, and became late in it.
    if (due + grace > from && next + grace >= wait.to) return from + 1;
    due = next;
  }
  return undefined;
}

/** A run that would fall in one of the job's rests is due when that ends. */
function afterRests({ bursts, step, rests }: Rhythm, time: Micros): Micros {
  const pastRests = (due: Micros): Micros =>
    rests.reduce(
      (latest, rest) => (fallsIn(rest, due, step) ? Math.max(latest, due + modulo(rest.to - due, rest.every)) : latest),
      due,
    );
  let due = pastRests(time);
  // Until a job has been seen through a weekend, it may be one that keeps to weekdays.
  const young = (bursts.at(-1)?.from ?? 0) - (bursts[0]?.from ?? 0) < 5 * DAY;
  if (young && !bursts.some(({ from }) => isWeekend(from))) while (isWeekend(due)) due += Math.min(step, DAY);
  return pastRests(due);
}

export function isWeekend(time: Micros): boolean {
  return modulo(time - FIRST_SUNDAY + DAY, WEEK) < 2 * DAY;
}

function fallsIn(rest: Rest, time: Micros, step: Micros): boolean {
  const into = modulo(time - rest.from, rest.every);
  return into > step / 2 && into < lengthOf(rest) - step / 2;
}

function rhythmOf(times: readonly Micros[]): Rhythm | undefined {
  const bursts = burstsOf(times);
  const waits = waitsBetween(bursts);
  if (waits.length < 2) return undefined;
  const step = median(waits.map(lengthOf));
  const inStep = waits.filter((wait) => Math.abs(lengthOf(wait) - step) <= step / (waits.length < 5 ? 8 : 4));
  const regular = inStep.length >= waits.length * 0.6;
  const asRests = waits.map((wait) => (lengthOf(wait) > step * 1.5 ? restOf(wait, bursts, step) : undefined));
  const others = waits.filter((_, index) => !asRests[index]).map(lengthOf);
  return {
    bursts,
    step,
    regular,
    rests: asRests.filter((rest) => rest !== undefined),
    longest: longestOrdinary(others, regular),
  };
}

/** An outage is far longer than any wait that recurs. */
function longestOrdinary(lengths: readonly Micros[], regular: boolean): Micros {
  const longestFirst = lengths.toSorted((a, b) => b - a);
  const recurring = longestFirst[Math.max(1, Math.floor(lengths.length / 10))];
  const tooFewToTell = recurring === undefined || (!regular && lengths.length < 4);
  return longestFirst.find((length) => tooFewToTell || length <= recurring * (regular ? 1.6 : 3)) ?? 0;
}

/** A wait is a rest when the job never runs at that time of the day, or of the week. A weekend need be seen only once. */
function restOf(wait: Span, bursts: readonly Span[], step: Micros): Rest | undefined {
  const known = (bursts.at(-1)?.from ?? 0) - (bursts[0]?.from ?? 0);
  const isWeekendOff = lengthOf(wait) < 3.5 * DAY && modulo(FIRST_SUNDAY - wait.from, WEEK) < lengthOf(wait);
  return [DAY, WEEK]
    .filter((every) => lengthOf(wait) < every && (known >= 2 * every || (every === WEEK && isWeekendOff)))
    .map((every) => ({ ...wait, every }))
    .find((rest) => !bursts.some(({ from }) => fallsIn(rest, from, step)));
}

function waitsBetween(bursts: readonly Span[]): Span[] {
  return bursts.slice(1).map(({ from }, index) => ({ from: bursts[index]?.from ?? from, to: from }));
}

/** Mapped tasks and retries lie close together, compared with the waits around them. Times are ascending. */
function burstsOf(times: readonly Micros[]): Span[] {
  if ((times.at(-1) ?? 0) - (times[0] ?? 0) < SHORTEST_HISTORY) return joined(times, Infinity);
  for (const gap of BURST_GAPS) {
    const bursts = joined(times, gap);
    const room = Math.min(LONGEST_BURST, median(waitsBetween(bursts).map(lengthOf)) / 4);
    if (bursts.length > 1 && median(bursts.map(lengthOf)) <= room) return bursts;
  }
  return joined(times, 1);
}

function joined(times: readonly Micros[], gap: Micros): Span[] {
  const bursts: Span[] = [];
  for (const time of times) {
    const open = bursts.at(-1);
    if (open && time - open.to < gap) open.to = time;
    else bursts.push({ from: time, to: time });
  }
  return bursts;
}
