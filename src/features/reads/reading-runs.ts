import type { Asset } from "../../graph/read/assets.js";
import { badInput } from "../../graph/read/errors.js";
import type { Reading } from "../../graph/read/reading.js";
import { rangeAfter } from "../../graph/store/records.js";
import type { Range, Row } from "../../graph/store/store.js";
import { flowsOfJob } from "../../graph/walk/flows.js";
import { GraphAt } from "../../graph/walk/graph-at.js";
import { ALL_ENVIRONMENTS } from "../../model/environments.js";
import type { Key } from "../../model/hash.js";
import { compareText } from "../../model/names.js";
import { once } from "../../model/once.js";
import type { Touch } from "../../model/records.js";
import { endOf, LAST, startOf, timeOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";
import { asReadBy } from "./inheritance.js";
import { both, directUse, either, type Use } from "./use.js";
import { type Definitions, definitionsAt, sightOf, type Views, viewsOver } from "./views.js";

/** Bounds on when a run started, both included. A streaming run also counts if it was still running at `from`. */
export interface Period {
  from?: Micros | null;
  to?: Micros | null;
}

export type TouchRow = Row<"touches">;

/** How one touch uses each asset of the dataset asked about. Most runs repeat the one before, and share its manner. */
export type Manner = (asset: Asset) => Use | undefined;

/** A run that read a dataset, or views of it. */
export interface ReadingRun {
  order: string;
  /** The touch of the dataset itself comes first. */
  ways: { row: TouchRow; manner: Manner }[];
}

/** The touches of one dataset that are still to be given. */
interface Feed {
  rest?: Range;
  rows: TouchRow[];
  counts(row: TouchRow): boolean;
}

/** For the dataset and all its views together. */
const MOST_ROWS_AT_ONCE = 5000;
const LEAST_ROWS_OF_A_FEED = 50;

/** Declared lineage names inputs too, but reads nothing. */
export function isRunReading({ role, state }: Touch): boolean {
  return role === "read" && state !== undefined;
}

/** The runs that read a dataset or a view of it in a period, newest first, in batches that grow from `wanted`. */
export async function* readingRuns(
  reading: Reading,
  dataset: Key,
  period: Period,
  { wanted, before = LAST }: { wanted: number; before?: string },
): AsyncGenerator<ReadingRun[]> {
  if ((period.from ?? -Infinity) > (period.to ?? Infinity)) throw badInput("`from` must not be after `to`.");
  const views = await viewsOver(reading, dataset);
  const manners = new Manners(reading, dataset, views);
  const feeds = await Promise.all([dataset, ...[...views.keys()].sort()].map((key) => feedOf(reading, key, period, before)));
  for (let total = wanted; feeds.some(({ rest, rows }) => rest || rows.length > 0); total *= 4) {
    const limit = Math.max(LEAST_ROWS_OF_A_FEED, Math.ceil(Math.min(total, MOST_ROWS_AT_ONCE) / feeds.length));
    await Promise.all(feeds.map((feed) => refill(reading, feed, limit)));
    // Below the last row of a feed that has more, one of its rows may still be missing.
    const known = feeds.reduce((bound, { rest }) => (rest?.to && rest.to > bound ? rest.to : bound), "");
    const rows = feeds.flatMap((feed) => feed.rows.splice(0, feed.rows.findLastIndex(({ order }) => order >= known) + 1));
    const runs = new Map<string, ReadingRun>();
    for (const way of await Promise.all(rows.map(async (row) => ({ row, manner: await manners.of(row) }))))
      once(runs, way.row.order, () => ({ order: way.row.order, ways: [] })).ways.push(way);
    yield [...runs.values()].sort((a, b) => compareText(b.order, a.order));
  }
}

async function refill(reading: Reading, feed: Feed, limit: number): Promise<void> {
  if (!feed.rest || feed.rows.length >= limit) return;
  const rows = await reading.scan("touches", { ...feed.rest, limit });
  const last = rows[limit - 1];
  feed.rest = last && rangeAfter(feed.rest, last.order);
  feed.rows = [...feed.rows, ...rows.filter(feed.counts)];
}

async function feedOf(reading: Reading, dataset: Key, { from, to }: Period, before: string): Promise<Feed> {
  const end = endOf(to ?? undefined);
  const rest = { group: dataset, to: before < end ? before : end, descending: true };
  if (from === null || from === undefined) return { rest, rows: [], counts: ({ value }) => isRunReading(value) };
  const streams = await streamsAt(reading, dataset, from);
  const lowest = startOf(from);
  return {
    rest: { ...rest, from: startOf(Math.min(from, ...streams.values())) },
    rows: [],
    counts: ({ order, value }) => isRunReading(value) && (order >= lowest || streams.has(value.activity)),
  };
}

/** A stream goes on reading long after its start. These were running at a time; each is given with its start. */
async function streamsAt(reading: Reading, dataset: Key, time: Micros): Promise<Map<Key, Micros>> {
  const links = (
    await new GraphAt(reading, { asOf: time, environment: ALL_ENVIRONMENTS, withoutColumns: true }).outOf(dataset)
  ).filter(({ statement }) => statement.streaming);
  const ends = await Promise.all(links.map(async ({ statement }) => (await reading.get("activities", statement.activity))?.end));
  const running = links.filter((_, index) => (ends[index]?.[0] ?? LAST) >= startOf(time));
  return new Map(running.map(({ statement }) => [statement.activity, statement.startedAt]));
}

/** A history's CREATE VIEW reads no row. One that makes a materialized view does. */
async function onlyDefinesView(reading: Reading, { activity, job }: Touch): Promise<boolean> {
  if (!job || (await reading.get("activities", activity))?.facts.observed?.[1] !== "definition") return false;
  const flows = await flowsOfJob(reading, job);
  return flows.length > 0 && flows.every(({ head }) => head?.statements[0]?.view);
}

class Manners {
  readonly #reading: Reading;
  readonly #dataset: Key;
  readonly #views: Views;
  readonly #known = new Map<string, Promise<Manner>>();

  constructor(reading: Reading, dataset: Key, views: Views) {
    this.#reading = reading;
    this.#dataset = dataset;
    this.#views = views;
  }

  async of({ group, order, value }: TouchRow): Promise<Manner> {
    const definitions =
      group === this.#dataset ? undefined : await definitionsAt(this.#reading, group, this.#views, timeOf(order));
    const ids = [...(definitions?.values() ?? [])].flat().map(({ id }) => id);
    return once(this.#known, `${group}|${value.job}|${value.lineages}|${ids}`, () => this.#make(group, value, definitions));
  }

  async #make(touched: Key, touch: Touch, held?: Definitions): Promise<Manner> {
    if (await onlyDefinesView(this.#reading, touch)) return () => undefined;
    const definitions = held && (await asReadBy(this.#reading, touch.activity, held));
    const { job, lineages: keys = [] } = touch;
    const lineages = await Promise.all(keys.map((key) => this.#reading.content("lineages", key)));
    const work: Manner = (asset) => {
      if (!definitions) return directUse(lineages, job, asset);
      const { always, columns } = sightOf(asset, touched, definitions);
      return [...columns.values()].reduce((found, shown) => {
        const read = directUse(lineages, job, shown.asset);
        return either(found, read && both(shown.use, read));
      }, always);
    };
    const uses = new Map<string, { use?: Use }>();
    return (asset) => once(uses, asset.id, () => ({ use: work(asset) })).use;
  }
}
