import type { Reading } from "../../graph/read/reading.js";
import { gapsAboveDataset } from "../../graph/walk/column-steps.js";
import { distinctGaps, type Gap, gapOf } from "../../graph/walk/completeness.js";
import type { Key } from "../../model/hash.js";
import { buildersAbove, type Sketch, sketchesOf, sourcesOf } from "../catalog/sketches.js";
import { type Division, divide } from "./division.js";
import { type DatasetTallies, talliesByDataset } from "./ledger.js";
import type { Span } from "./periods.js";
import type { Tally } from "./tally.js";

/** `gaps` may hide a dataset above a sharer that has a cost. */
type Divided = Division & { gaps: Gap[] };

/** The costs of a period, followed along today's lineage. It only ever walks upstream. */
export class Shares {
  readonly span: Span;
  readonly #reading: Reading;

  private constructor(reading: Reading, span: Span) {
    this.#reading = reading;
    this.span = span;
  }

  /** All the datasets of a request share one. */
  static of(reading: Reading, span: Span): Promise<Shares> {
    return reading.once(`shares|${span.from}|${span.to}`, async () => new Shares(reading, span));
  }

  tallies(): Promise<DatasetTallies> {
    return talliesByDataset(this.#reading, this.span);
  }

  async isSharer(key: Key): Promise<boolean> {
    return (await sketchesOf(this.#reading, [key])).some(takesAShare);
  }

  /** Each share depends on all the others, so they are worked out together, and kept until the graph changes. */
  division(): Promise<Divided> {
    const id = `division|${this.span.from}|${this.span.to}`;
    const weight = ({ sharedBy, totals, gaps }: Divided): number => (sharedBy.size + totals.size + gaps.length) >> 2;
    return this.#reading.once(id, () => this.#reading.cached(id, () => this.#divide(), weight));
  }

  /** The datasets upstream of one that were built at a cost, itself included. */
  async partsOf(key: Key): Promise<Map<Key, Tally>> {
    const [above, { building }] = await Promise.all([buildersAbove(this.#reading, [key]), this.tallies()]);
    const parts = new Map<Key, Tally>();
    for (const part of above.keys()) {
      const tally = building.get(part);
      if (tally) parts.set(part, tally);
    }
    return parts;
  }

  async gapsAbove(keys: Iterable<Key>): Promise<Gap[]> {
    const links = [...(await buildersAbove(this.#reading, keys)).values()].flat();
    return distinctGaps(links.flatMap((link) => gapsAboveDataset(link.lineage).map((gap) => gapOf({ link, gap }))));
  }

  async #divide(): Promise<Divided> {
    const reading = this.#reading;
    const { building } = await this.tallies();
    const listed = building.size > 0 ? await reading.scan("listings", { group: "datasets" }) : [];
    const sketches = await sketchesOf(
      reading,
      listed.map(({ value }) => value),
    );
    const sharers = sketches.filter(takesAShare).map(({ key }) => key);
    const above = [...(await buildersAbove(reading, sharers))];
    const division = divide(building, sharers, new Map(above.map(([key, builders]) => [key, sourcesOf(builders)])));
    return { ...division, gaps: await this.gapsAbove(division.totals.keys()) };
  }
}

/** A chart's cost is its dashboards'. */
function takesAShare({ liveKind }: Sketch): boolean {
  return liveKind !== "DATASET" && liveKind !== "CHART";
}
