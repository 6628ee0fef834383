import type { Reading } from "../../graph/read/reading.js";
import { LONE_EVENTS } from "../../graph/store/listings.js";
import type { Row } from "../../graph/store/store.js";
import { flowGroup } from "../../graph/walk/effective-lineage.js";
import { type Clearing, type Deposit, depositGroup, type Filling } from "../../model/deposits.js";
import type { Key } from "../../model/hash.js";
import type { Source } from "../../model/lineage.js";
import { once } from "../../model/once.js";
import type { Statement } from "../../model/records.js";
import { endOf, LAST, startOf, timeOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";

/** When some rows are in a dataset. An `until` of Infinity means that they still are, and such a `since` that they are yet to come. */
export interface Span {
  since: Micros;
  until: Micros;
  /** The start of the run that replaced them, if one did. */
  replacedFrom?: Micros;
}

export const ALWAYS: Span = { since: -Infinity, until: Infinity };

/** A script that replaces its staging table, and then reads it, does not see what was there before. */
export function spanSeen(span: Span, source: Source | undefined): Span {
  return source?.staged && span.replacedFrom !== undefined ? { since: span.since, until: span.replacedFrom - 1 } : span;
}

export interface Crossing {
  span: Span;
  /** The activities that show it, which retention must keep. */
  witnesses: Key[];
}

interface Moment extends Pick<Span, "replacedFrom"> {
  time: Micros;
  witnesses: Key[];
}

/** A deposit, and when it stopped reading its sources. */
interface Reader {
  deposit: Deposit;
  end: Moment;
}

const NEVER: Moment = { time: Infinity, witnesses: [] };
/** Runs overlap, so the last to start need not be the last to end. */
const RUNS_COMPARED = 8;

/** A clearing leaves what was written while it ran. A view that is only declared does not undo what a run did. */
export function removes(clearing: Clearing, written: Pick<Statement, "activity" | "declared">, end: Micros): boolean {
  if (clearing.activity === written.activity) return clearing.drops === true;
  return clearing.startedAt >= end && (!clearing.view?.declared || written.declared === true);
}

/**
 * Follows rows in time, with a few seeks however many runs a lineage has had. If `staging` held some rows on days 1 to 3,
 * the nightly `INSERT INTO archive` read them from day 1, and `archive` has them until it is first cleared after day 3.
 */
export class Crossings {
  readonly #reading: Reading;
  readonly #earliest = new Map<string, Promise<Row<"deposits"> | undefined>>();

  constructor(reading: Reading) {
    this.#reading = reading;
  }

  /** When the output of a filling held what a source held during `span`. */
  async of(filling: Filling, { since, until }: Span): Promise<Crossing | undefined> {
    const [first, last] = await Promise.all([this.first(filling, since), this.#lastReader(filling, until)]);
    if (!first || !last || !readsAfter(last, since)) return undefined;
    // An import that says again what a run did does not take that run's rows away when it ends.
    const run = last.deposit.imported && (await this.#lastReader(filling, until, false));
    const readers = run && readsAfter(run, since) ? [last, run] : [last];
    const ends = await Promise.all(readers.map((one) => this.#staysUntil(filling, one, { since: first.span.since, until })));
    const end = ends.reduce((latest, one) => (one.time >= latest.time ? one : latest));
    const shown = readers.flatMap((one) => [one.deposit.activity, ...one.end.witnesses]);
    return {
      span: { since: first.span.since, until: end.time, replacedFrom: end.replacedFrom },
      witnesses: [...first.witnesses, ...shown, ...ends.flatMap(({ witnesses }) => witnesses)],
    };
  }

  /** When what a source has held from `since` on first arrived. */
  async first(filling: Filling, since: Micros): Promise<Crossing | undefined> {
    if (since === Infinity) return undefined;
    const group = depositGroup(filling);
    // Most rows were in the source before the lineage first ran, and then one seek answers for them all.
    const earliest = await once(this.#earliest, group, () => this.#firstFrom(group, ""));
    if (!earliest || since === -Infinity || timeOf(earliest.order) > since) return earliest && arrivalBy(earliest.value, []);
    const [running, next] = await Promise.all([this.#lastReader(filling, since), this.#firstFrom(group, startOf(since))]);
    if (running && readsAfter(running, since))
      return { span: { since, until: Infinity }, witnesses: [running.deposit.activity, ...running.end.witnesses] };
    const witnesses = running ? [running.deposit.activity, ...running.end.witnesses] : [];
    return next && arrivalBy(next.value, witnesses);
  }

  async #firstFrom(group: string, from: string): Promise<Row<"deposits"> | undefined> {
    return (await this.#reading.scan("deposits", { group, from, limit: 1 }))[0];
  }

  /** Of those that started before a time, or took none and were at it, the one that read longest. */
  async #lastReader(filling: Filling, time: Micros, withImports = true): Promise<Reader | undefined> {
    const to = time === Infinity ? LAST : endOf(time);
    const rows = await this.#reading.scan("deposits", {
      group: depositGroup(filling),
      to,
      descending: true,
      limit: RUNS_COMPARED,
    });
    const deposits = rows
      .map(({ value }) => value)
      .filter(({ imported }) => withImports || !imported)
      .filter(({ startedAt, endedAt }) => startedAt < time || endedAt === startedAt)
      .filter((deposit, index) => index === 0 || hasOwnEnd(deposit));
    const readers = await Promise.all(
      deposits.map(async (deposit) => ({ deposit, end: await this.#readsUntil(filling, deposit) })),
    );
    return readers.reduce<Reader | undefined>((best, one) => (best && best.end.time >= one.end.time ? best : one), undefined);
  }

  async #readsUntil(filling: Filling, deposit: Deposit): Promise<Moment> {
    const { view, declared, confirmedAt, endedAt = confirmedAt } = deposit;
    if (hasOwnEnd(deposit)) return { time: endedAt, witnesses: [] };
    const [cleared, restated] = await Promise.all([
      view ? this.#clearedAfter(filling.output, deposit, endedAt) : NEVER,
      view && !declared ? NEVER : this.#restatedAfter(filling, deposit),
    ]);
    const end = cleared.time <= restated.time ? cleared : restated;
    return view ? end : { ...end, time: Math.max(end.time, confirmedAt) };
  }

  /** A view holds no rows. Nor does a declaration move any, but a run that names no source moves them as it declares. */
  async #staysUntil({ job, output }: Filling, { deposit, end }: Reader, { since, until }: Span): Promise<Moment> {
    if (hasOwnEnd(deposit) && !deposit.streaming) return this.#clearedAfter(output, deposit, end.time);
    if (deposit.imported && until >= end.time && (await this.#isGivenUpAt(job, deposit, output, end.time))) {
      const cleared = await this.#clearedAfter(output, deposit, end.time);
      return deposit.view && until < cleared.time ? { time: until, witnesses: [] } : cleared;
    }
    const time = Math.min(until, end.time);
    if (deposit.view || time === Infinity) return { time, witnesses: [] };
    if (deposit.streaming) return this.#clearedAfter(output, deposit, time);
    const load = (await this.#reading.newest("bareWrites", flowGroup(job, output), endOf(time)))?.value;
    if (!load || timeOf(load.stamp) < since) return { time, witnesses: [] };
    const cleared = await this.#clearedAfter(output, load, timeOf(load.stamp));
    return { time: cleared.time, witnesses: [load.activity, ...cleared.witnesses] };
  }

  /** An import stands for a table that dbt has built. When a model or a hook goes, its table stays as it is. */
  async #isGivenUpAt(job: Key, { stamp }: Deposit, output: Key, time: Micros): Promise<boolean> {
    const [[next], flow] = await Promise.all([
      this.#reading.scan("declarations", { group: job, from: `${stamp}!`, limit: 1 }),
      this.#reading.get("flows", output, job),
    ]);
    return !flow?.head && next !== undefined && next.value[output] === undefined && timeOf(next.order) === time;
  }

  async #clearedAfter(dataset: Key, written: Deposit, end: Micros): Promise<Moment> {
    const from = timeOf(written.stamp) < end ? startOf(end) : written.stamp;
    for await (const { order, value } of this.#reading.rows("clearings", { group: dataset, from, limit: RUNS_COMPARED }))
      if (removes(value, written, end))
        return { time: timeOf(order), replacedFrom: value.refills && value.startedAt, witnesses: [value.activity] };
    return NEVER;
  }

  /** When the job next said how it builds this output, or that it no longer does. */
  async #restatedAfter({ job, output }: Filling, { stamp }: Deposit): Promise<Moment> {
    const from = `${stamp}!`;
    const [run] = await this.#reading.scan("statements", { group: flowGroup(job, output), from, limit: 1 });
    for await (const { order, value } of this.#reading.rows("declarations", { group: job, from, to: run?.order, limit: 2 })) {
      if (value[output] === null) continue;
      const activity = await this.#reading.get("loneEvents", LONE_EVENTS, order);
      return { time: timeOf(order), witnesses: activity ? [activity] : [] };
    }
    return run ? { time: timeOf(run.order), witnesses: [run.value.activity] } : NEVER;
  }
}

function arrivalBy({ startedAt, activity }: Deposit, witnesses: readonly Key[]): Crossing {
  return { span: { since: startedAt, until: Infinity }, witnesses: [activity, ...witnesses] };
}

/** A view, a declaration and a stream without an end go on until something takes their place. */
function hasOwnEnd({ view, declared, endedAt }: Deposit): boolean {
  return !view && !declared && endedAt !== undefined;
}

function readsAfter({ deposit, end }: Reader, since: Micros): boolean {
  return end.time > since || deposit.startedAt >= since;
}
