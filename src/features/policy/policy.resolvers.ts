import { type Asset, assetOf, type Dataset, datasetAt } from "../../graph/read/assets.js";
import { requireBetween } from "../../graph/read/errors.js";
import { findDataset, requireAsset } from "../../graph/read/find.js";
import type { Reading } from "../../graph/read/reading.js";
import { edgesTo } from "../../graph/walk/column-steps.js";
import { listDatasets } from "../catalog/catalog.js";
import type { Context } from "../context.js";
import type { Mask, Resolvers } from "../generated/types.js";
import { heldGraphOf } from "../held-rows/graph.js";
import { promisesOf } from "../promises/promises.js";
import { isPresent } from "../tags/labels.js";
import { shapesValue } from "../tags/spread.js";
import { compareAssets, fits, tagsOfAsset } from "../tags/tags.js";
import { type AccessReport, accessReport } from "./access-report.js";
import { type ColumnAccess, type ColumnFacts, explanationOf, sensitivityOf } from "./column-access.js";
import { policyNotices } from "./notices.js";
import { type DatasetPolicy, policyOf, type RoleAccess, whyUnavailable } from "./policy.js";
import type { RowFilter } from "./row-filters.js";

/** The reading that has waited for pending events. */
export type PolicyModel = Reading;
export type DatasetPolicyModel = DatasetPolicy;
export type PolicyColumnModel = ColumnFacts;
export type RoleAccessModel = RoleAccess;
export type ColumnAccessModel = ColumnAccess;
export type RowFilterModel = RowFilter;
export type AccessReportModel = AccessReport;

const MOST_DATASETS = 1000;

/** The policy is worked out on the whole graph. This is an asset of it as the asker sees it, if they do. */
async function seen(asset: Asset | undefined, context: Context): Promise<Asset | undefined> {
  const reading = await context.read();
  if (!asset || (reading.veil && !(await reading.veil.hasDataset(asset.dataset.key)))) return undefined;
  return assetOf(await datasetAt(reading, asset.dataset.key), asset.column);
}

export const policyResolvers: Resolvers = {
  Query: {
    policy: (_root, _args, context) => context.readSettled(),
    async accessReport(_root, { of, from }, context) {
      context.requireWholeSight("READER", "A copy can be in any dataset");
      const reading = await context.read();
      return accessReport(reading, await requireAsset(reading, of), from ?? undefined);
    },
  },
  Policy: {
    unavailable: (reading) => whyUnavailable(reading),
    roles: async (reading) => (reading.veil ? [] : (await promisesOf(reading)).governance.roles),
    notices: (reading) => (reading.veil ? [] : policyNotices(reading)),
    async of(reading, { datasets, readingFunctions }, context) {
      const functions = new Set(readingFunctions?.map((name) => name.toLowerCase()));
      if (functions.size > 0) context.requireWholeSight("READER", "A function can be called by any job");
      requireBetween("The number of datasets", datasets.length, 0, MOST_DATASETS);
      const found = await Promise.all(datasets.map((name) => findDataset(reading, name)));
      const known = found.filter((dataset): dataset is Dataset => dataset !== undefined && isPresent(assetOf(dataset)));
      const policies = new Map((await policyOf(reading, known, functions)).map((policy) => [policy.dataset.key, policy]));
      return found.map((dataset) => dataset && policies.get(dataset.key));
    },
    async datasets(reading, { namespace, ...page }) {
      requireBetween("first", page.first, 0, MOST_DATASETS);
      const { nodes, pageInfo } = await listDatasets(reading, { namespace }, page);
      return { nodes: await policyOf(reading, nodes), pageInfo };
    },
  },
  DatasetPolicy: {
    dataset: async ({ dataset }, _args, context) => datasetAt(await context.read(), dataset.key),
    async roles({ roles }, { onlyReaders }, context) {
      if (!onlyReaders && !(await context.read()).veil) return roles;
      return roles.filter(({ reads, columns }) => reads || columns.some(({ grant }) => grant));
    },
  },
  PolicyColumn: {
    protected: ({ needs, doubts, tags }) => needs.length + doubts.length > 0 || tags.some((tag) => sensitivityOf(tag) > 0),
    async sources({ asset }, _args, context) {
      const graph = await heldGraphOf(await context.read());
      const edges = (await graph.behind(asset.dataset.key)).flatMap(({ lineage }) => edgesTo(lineage, asset));
      const sources = edges
        .filter(({ edge }) => shapesValue(edge))
        .map(async ({ source, edge }) => assetOf(await graph.dataset(source.dataset), edge.from));
      return [...new Map((await Promise.all(sources)).map((source) => [source.id, source])).values()].sort(compareAssets);
    },
  },
  ColumnAccess: {
    mask: ({ mask }) => mask?.toUpperCase() as Mask | undefined,
    async tag({ tag }, _args, context) {
      const reading = await context.read();
      return tag && reading.veil ? (await tagsOfAsset(reading, tag.asset)).find((one) => fits(one, tag)) : tag;
    },
    origin: ({ origin }, _args, context) => seen(origin, context),
    explanation: explanationOf,
  },
  RowFilter: {
    values({ values }, _args, { disclosures }) {
      if (disclosures.hidesLiterals) return undefined;
      disclosures.noteLiterals("RowFilter.values");
      return values;
    },
    origin: ({ origin }, _args, context) => seen(origin, context),
  },
};
