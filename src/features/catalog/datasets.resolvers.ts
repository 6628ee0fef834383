import type { Dataset } from "../../graph/read/assets.js";
import { findDatasetKnownAt } from "../../graph/read/find.js";
import { namesOf } from "../../graph/store/datasets.js";
import type { Column } from "../../model/records.js";
import type { Resolvers } from "../generated/types.js";
import {
  jobsOnDataset,
  listDatasets,
  listNamespaces,
  ownersOfDataset,
  runsOnDataset,
  type SchemaVersion,
  schemaHistory,
} from "./catalog.js";
import { isView, kindOf, urlOf } from "./kinds.js";
import { datasetSubject, descriptionAt, lastingFacets } from "./lasting-facets.js";
import { runByKey } from "./runs.js";
import { listed } from "./stored-facets.js";
import { type TestResult, testResultsOf } from "./test-results.js";

export type DatasetModel = Dataset;
export type ColumnModel = Column & { dataset: Dataset };
export type TestResultModel = TestResult;
export type SchemaVersionModel = SchemaVersion;

export const datasetResolvers: Resolvers = {
  Query: {
    dataset: async (_root, { asOf, ...name }, context) => findDatasetKnownAt(await context.read(), name, asOf ?? undefined),
    datasets: async (_root, args, context) => listDatasets(await context.read(), args, args),
    namespaces: async (_root, args, context) => listNamespaces(await context.read(), args.contains, args),
  },
  Dataset: {
    kind: async (dataset, _args, context) => kindOf(await context.read(), dataset),
    view: async (dataset, _args, context) => isView(await context.read(), dataset),
    url: async (dataset, _args, context) => urlOf(await context.read(), dataset),
    aliases: async ({ key }, _args, context) => (await namesOf(await context.read(), key)).slice(1),
    columns: (dataset) => dataset.columns.map((column) => ({ ...column, dataset })),
    columnsComplete: ({ state }) => state?.complete ?? false,
    dropped: ({ state }) => state?.dropped ?? false,
    owners: async (dataset, _args, context) => ownersOfDataset(await context.read(), dataset),
    async description(dataset, _args, context) {
      const reading = await context.read();
      return descriptionAt(reading, await datasetSubject(reading, dataset));
    },
    async facets(dataset, _args, context) {
      const reading = await context.read();
      return listed(await lastingFacets(reading, await datasetSubject(reading, dataset)));
    },
    testResults: async (dataset, _args, context) => testResultsOf(await context.read(), dataset),
    schemaHistory: async (dataset, page, context) => schemaHistory(await context.read(), dataset, page),
    writes: async (dataset, page, context) => runsOnDataset(await context.read(), dataset, "writes", page),
    tests: async (dataset, page, context) => runsOnDataset(await context.read(), dataset, "tests", page),
    writers: async (dataset, _args, context) => jobsOnDataset(await context.read(), dataset, "into"),
    readers: async (dataset, _args, context) => jobsOnDataset(await context.read(), dataset, "outOf"),
  },
  TestResult: {
    run: async ({ activity }, _args, context) => runByKey(await context.read(), activity),
  },
  SchemaVersion: {
    columns: async ({ columns, dataset }) => (await columns()).map((column) => ({ ...column, dataset })),
    run: async ({ activity }, _args, context) => runByKey(await context.read(), activity),
  },
};
