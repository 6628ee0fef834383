import { datasetAt } from "../../graph/read/assets.js";
import { requireBetween } from "../../graph/read/errors.js";
import { jobByKey } from "../../graph/read/find.js";
import { LARGEST_PAGE, pageOfList } from "../../graph/read/paging.js";
import type { Reading } from "../../graph/read/reading.js";
import { type Completeness, completenessOf, type Gap } from "../../graph/walk/completeness.js";
import { costOf, figuresOf, unitsOfRun } from "../../model/costs.js";
import { timeOf } from "../../model/stamp.js";
import { listNamespaces } from "../catalog/catalog.js";
import { findRun } from "../catalog/runs.js";
import type { Resolvers } from "../generated/types.js";
import { historiesInWords, noticeOf, type ReadSource, sourcesIn } from "../imports/read-sources.js";
import { type CostPart, DatasetCost, dashboardCosts } from "./dataset-costs.js";
import { spanOf } from "./periods.js";
import { type CostRow, costTable } from "./report.js";
import { Shares } from "./shares.js";
import { pricingOf } from "./tally.js";
import { type UnusedCost, unusedCosts } from "./unused.js";

export type CostRowModel = CostRow;
export type DatasetCostModel = DatasetCost;
export type CostPartModel = CostPart;
export type UnusedCostModel = UnusedCost;

const OF_BUILDING = "What is upstream is counted by what it costs to build; the queries that a dashboard sends are not in it.";

function allSources(reading: Reading): Promise<ReadSource[]> {
  return reading.once("allSources", async () => {
    const { nodes } = await listNamespaces(reading, undefined, { first: LARGEST_PAGE });
    return sourcesIn(
      reading,
      nodes.map(({ name }) => name),
    );
  });
}

async function costNotice(reading: Reading): Promise<string> {
  const sources = await allSources(reading);
  const histories = sources.length > 0 ? `, and ${historiesInWords(sources)}` : "";
  const part = reading.veil ? " Jobs outside your limits are left out." : "";
  return `This counts the runs whose events give a cost${histories}. Storage and idle time are missing.${part}`;
}

function completenessIn(reading: Reading, { span }: Shares, gaps: readonly Gap[]): Completeness {
  return completenessOf(reading, false, gaps, span.from ?? -Infinity);
}

export const costResolvers: Resolvers = {
  Query: {
    async cost(_root, args, context) {
      const reading = await context.read();
      const request = { ...args, span: spanOf(args), principal: args.principal ?? undefined };
      const { rows, total, previous } = await costTable(reading, request, pricingOf(args.prices));
      return {
        ...pageOfList(rows, args),
        total,
        previous,
        sources: await allSources(reading),
        notice: await costNotice(reading),
        completeness: completenessOf(reading, false, [], previous?.from ?? -Infinity),
      };
    },
    async dashboardCosts(_root, args, context) {
      const reading = await context.read();
      const shares = await Shares.of(reading, spanOf(args));
      const priced = pricingOf(args.prices);
      const { shared, unshared, gaps } = await shares.division();
      return {
        ...pageOfList(await dashboardCosts(reading, shares, priced), args),
        shared: priced(shared),
        unshared: priced(unshared),
        notice: `${await costNotice(reading)} ${OF_BUILDING}`,
        completeness: completenessIn(reading, shares, gaps),
      };
    },
    async unusedCosts(_root, args, context) {
      const { rows, ...rest } = await unusedCosts(await context.read(), spanOf(args), pricingOf(args.prices));
      return { ...pageOfList(rows, args), ...rest, notice: noticeOf(rest.sources) };
    },
    async recordedCosts(_root, { ids }, context) {
      requireBetween("ids", ids.length, 0, LARGEST_PAGE);
      const reading = await context.read();
      const found = await Promise.all(
        ids.map(async (id) => {
          const activity = (await findRun(reading, id))?.activity;
          const job = await jobByKey(reading, activity?.facts.job?.[1] ?? undefined);
          if (!activity || !job) return [];
          return { id, job, lastEventAt: timeOf(activity.last), cost: figuresOf(unitsOfRun(costOf(activity) ?? {})) };
        }),
      );
      return found.flat();
    },
  },
  CostRow: {
    principal: ({ by, subject }) => (by === "PRINCIPAL" ? subject?.toString() : undefined),
    day: ({ by, subject }) => (by === "DAY" ? Number(subject) : undefined),
    job: async ({ by, subject }, _args, context) =>
      by === "JOB" ? jobByKey(await context.read(), subject?.toString()) : undefined,
    dataset: async ({ by, subject }, _args, context) =>
      by === "DATASET" && subject !== undefined ? datasetAt(await context.read(), String(subject)) : undefined,
  },
  Dataset: {
    cost: async (dataset, args, context) =>
      new DatasetCost(dataset, await Shares.of(await context.read(), spanOf(args)), pricingOf(args.prices)),
  },
  DatasetCost: {
    building: (cost) => cost.own("building"),
    reading: (cost) => cost.own("reading"),
    upstream: (cost) => cost.upstreamTotal(),
    share: (cost) => cost.shareTotal(),
    parts: async (cost, page, context) => pageOfList(await cost.partsIn(await context.read()), page),
    notice: async (_cost, _args, context) => `${await costNotice(await context.read())} ${OF_BUILDING}`,
    completeness: async ({ shares, dataset }, _args, context) =>
      completenessIn(await context.read(), shares, await shares.gapsAbove([dataset.key])),
  },
  CostPart: {
    dataset: async ({ sketch }, _args, context) => datasetAt(await context.read(), sketch.key),
    sharedBy: async ({ shares, sketch }) => (await shares.division()).sharedBy.get(sketch.key) ?? 0,
  },
  UnusedCost: {
    dataset: async ({ key }, _args, context) => datasetAt(await context.read(), key),
  },
  Run: {
    cost({ activity }, { prices }) {
      const figures = costOf(activity);
      return figures && pricingOf(prices)(unitsOfRun(figures));
    },
  },
};
