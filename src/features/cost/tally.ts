import { QueryError } from "../../graph/read/errors.js";
import { figuresOf, MEASURES, type Measure, type Units } from "../../model/costs.js";

/** Units being added up for an answer. A share of a run makes them fractions. */
export type Tally = Record<Measure, number>;

export type Cost = Record<Measure, number> & { amount?: number };

export type Prices = Partial<Record<keyof typeof PRICED, number | null>>;

const HOUR_MS = 3_600_000;

/** What each price is for: a figure, and how much of it. */
const PRICED = {
  perTib: ["bytesBilled", 2 ** 40],
  perCredit: ["credits", 1],
  perSlotHour: ["slotMs", HOUR_MS],
  perHour: ["elapsedMs", HOUR_MS],
} as const;
const HIGHEST_PRICE = 1e12;
const RANKED_BY = ["amount", ...MEASURES] as const;

const NOTHING = figuresOf({});

export function emptyTally(): Tally {
  return { ...NOTHING };
}

export function addTo(tally: Tally, units: Units, sharedBy = 1): Tally {
  for (const measure of MEASURES) if (units[measure]) tally[measure] += Number(units[measure]) / sharedBy;
  return tally;
}

export function sumOf(tallies: Iterable<Tally>): Tally {
  const sum = emptyTally();
  for (const tally of tallies) addTo(sum, tally);
  return sum;
}

export type Pricing = (units: Units) => Cost;

export function pricingOf(prices: Prices | null | undefined): Pricing {
  const rates = Object.entries(PRICED).flatMap(([name, [figure, quantity]]) => {
    const price = prices?.[name as keyof Prices];
    if (price === null || price === undefined) return [];
    if (price < 0 || price > HIGHEST_PRICE)
      throw new QueryError("BAD_USER_INPUT", `${name} must be between 0 and ${HIGHEST_PRICE}, but is ${price}.`);
    return [{ figure, quantity, price }];
  });
  return (units) => {
    const figures = figuresOf(units);
    const amount = rates.reduce((sum, { figure, quantity, price }) => sum + (figures[figure] / quantity) * price, 0);
    return rates.length > 0 ? { ...figures, amount } : figures;
  };
}

/** Sorts the largest first. With `earlier`, it is the rise since that. */
export function compareCosts(one: Cost, other: Cost, oneEarlier?: Cost, otherEarlier?: Cost): number {
  for (const measure of RANKED_BY) {
    const difference = riseOf(measure, other, otherEarlier) - riseOf(measure, one, oneEarlier);
    if (difference !== 0) return difference;
  }
  return 0;
}

function riseOf(measure: keyof Cost, cost: Cost, earlier: Cost | undefined): number {
  return (cost[measure] ?? 0) - (earlier?.[measure] ?? 0);
}
