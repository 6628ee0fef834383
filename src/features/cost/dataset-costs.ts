import { type Dataset, datasetAt } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { compareNames } from "../../model/names.js";
import { type Sketch, sketchesOf } from "../catalog/sketches.js";
import type { Totals } from "./division.js";
import type { Shares } from "./shares.js";
import { addTo, type Cost, compareCosts, emptyTally, type Pricing, sumOf } from "./tally.js";

export interface CostPart {
  sketch: Sketch;
  shares: Shares;
  building: Cost;
  share?: Cost;
}

/** One dataset's cost in a period, at some prices. */
export class DatasetCost {
  readonly dataset: Dataset;
  readonly shares: Shares;
  readonly #priced: Pricing;
  readonly #totals: Totals | undefined;

  /** `totals` save it a walk, where they are known already. */
  constructor(dataset: Dataset, shares: Shares, priced: Pricing, totals?: Totals) {
    this.dataset = dataset;
    this.shares = shares;
    this.#priced = priced;
    this.#totals = totals;
  }

  async own(side: "building" | "reading"): Promise<Cost> {
    return this.#priced((await this.shares.tallies())[side].get(this.dataset.key) ?? {});
  }

  async upstreamTotal(): Promise<Cost> {
    return this.#priced(this.#totals?.upstream ?? sumOf((await this.shares.partsOf(this.dataset.key)).values()));
  }

  /** Nothing for a dataset that takes no share. */
  async shareTotal(): Promise<Cost | undefined> {
    const { shares, dataset } = this;
    if (!(await shares.isSharer(dataset.key))) return undefined;
    return this.#priced((await shares.division()).totals.get(dataset.key)?.share ?? {});
  }

  async partsIn(reading: Reading): Promise<CostPart[]> {
    const { shares, dataset } = this;
    const division = (await shares.isSharer(dataset.key)) ? await shares.division() : undefined;
    const tallies = await shares.partsOf(dataset.key);
    const parts = (await sketchesOf(reading, [...tallies.keys()])).map((sketch) => {
      const tally = tallies.get(sketch.key) ?? {};
      const share = division && this.#priced(addTo(emptyTally(), tally, division.sharedBy.get(sketch.key)));
      return { sketch, shares, building: this.#priced(tally), share };
    });
    return parts.sort((a, b) => compareCosts(a.share ?? a.building, b.share ?? b.building) || compareNames(a.sketch, b.sketch));
  }
}

/** The largest share first. */
export async function dashboardCosts(reading: Reading, shares: Shares, priced: Pricing): Promise<DatasetCost[]> {
  const rows = await Promise.all(
    [...(await shares.division()).totals].map(async ([key, totals]) => ({
      cost: new DatasetCost(await datasetAt(reading, key), shares, priced, totals),
      share: priced(totals.share),
    })),
  );
  return rows
    .sort((a, b) => compareCosts(a.share, b.share) || compareNames(a.cost.dataset, b.cost.dataset))
    .map(({ cost }) => cost);
}
