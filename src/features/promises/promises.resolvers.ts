import { datasetAt } from "../../graph/read/assets.js";
import { pageOfList } from "../../graph/read/paging.js";
import { formatTime, now } from "../../model/time.js";
import type { Context } from "../context.js";
import type { Resolvers } from "../generated/types.js";
import { applyPromises, type Mistake, type Plan, type PromiseChange, planPromises } from "./apply.js";
import { ownersAt } from "./contracts/contract.js";
import type { DatasetPromises } from "./dataset-promises.js";
import { differences } from "./differences.js";
import { PROMISE, type PromiseDocument, subjectOf } from "./documents.js";
import { promisesOf, promisesOfDataset } from "./promises.js";
import type { MatchedContract } from "./resolve.js";
import { timeOfDayText } from "./times.js";

export type ContractModel = MatchedContract;
export type ContractObjectModel = MatchedContract["objects"][number];
export type DatasetPromisesModel = DatasetPromises;
export type ServiceLevelModel = DatasetPromises["serviceLevels"][number];
export type PromiseDocumentModel = PromiseDocument;
export type PromiseChangeModel = PromiseChange;
export type PromiseMistakeModel = Mistake;
export type PromisePlanModel = Plan;

const ANY_NAME = "Promises can reach any dataset";

/** A document's examples, SQL and row filters are literals. */
function showsValues({ disclosures }: Context, place: string): boolean {
  if (!disclosures.hidesLiterals) disclosures.noteLiterals(place);
  return !disclosures.hidesLiterals;
}

function jsonOf(content: unknown, context: Context, place: string): string | undefined {
  return content !== undefined && showsValues(context, place) ? JSON.stringify(content) : undefined;
}

export const promiseResolvers: Resolvers = {
  Query: {
    contracts: async (_root, page, context) => pageOfList((await promisesOf(await context.read())).contracts, page),
    contract: async (_root, { id }, context) => (await promisesOf(await context.read())).contracts.find((one) => one.id === id),
    async promiseDocuments(_root, { kind, ...page }, context) {
      const { documents } = await promisesOf(await context.read());
      return pageOfList(kind ? documents.filter((document) => document.kind === kind) : documents, page);
    },
    promiseNotices: async (_root, page, context) => pageOfList((await promisesOf(await context.read())).notices, page),
    async promiseHistory(_root, { contract, ...page }, context) {
      const subject = contract ? subjectOf({ kind: "CONTRACT", name: contract, source: "" }) : undefined;
      const { nodes, pageInfo } = await PROMISE.page(await context.read(), subject, page);
      return { nodes: nodes.map((deed) => ({ ...deed.body, deed })), pageInfo };
    },
    async promisePlan(_root, { folder }, context) {
      context.requireWholeSight("READER", ANY_NAME);
      return planPromises(await context.read(), folder);
    },
  },
  Mutation: {
    applyPromises(_root, { folder }, context) {
      context.requireWholeSight("STEWARD", ANY_NAME);
      return applyPromises(context.actor("STEWARD"), folder);
    },
  },
  Dataset: {
    tier: async (dataset, _args, context) => (await promisesOfDataset(await context.read(), dataset))?.tier,
    contracts: async ({ key, asOf }, _args, context) => (await promisesOf(await context.read(), asOf)).contractsOf.get(key) ?? [],
    async promises(dataset, _args, context) {
      const found = await promisesOfDataset(await context.read(), dataset);
      return found && found.schemas.length + found.serviceLevels.length + found.deprecations.length > 0 ? found : undefined;
    },
  },
  Contract: { owners: (contract) => [...new Set(ownersAt(contract, now()))] },
  ContractObject: {
    async datasets({ datasets }, _args, context) {
      const reading = await context.read();
      return Promise.all(datasets.map(({ key }) => datasetAt(reading, key)));
    },
  },
  ServiceLevel: {
    value: (level) =>
      "duration" in level ? level.duration.text : "timeOfDay" in level ? timeOfDayText(level.timeOfDay) : formatTime(level.at),
    seconds: (level) => ("duration" in level ? level.duration.micros / 1e6 : undefined),
  },
  PromiseMistake: { at: ({ at }) => at.map(String) },
  PromiseDocument: {
    json: ({ content }, _args, context) => jsonOf(content, context, "PromiseDocument.json"),
    appliedAt: ({ applied }) => applied?.at,
    appliedBy: ({ applied }) => applied?.by,
  },
  PromiseChange: {
    async differences({ change, path, content, before, deed }, _args, context) {
      if (change !== "CHANGED") return [];
      const old = before ?? (deed && (await PROMISE.before(await context.read(), deed))?.body);
      if (old?.content === undefined) return [];
      const moved = old.path === path ? [] : [`moved from ${old.path}`];
      return [...moved, ...differences(old.content, content, showsValues(context, "PromiseChange.differences"))];
    },
    json: ({ content }, _args, context) => jsonOf(content, context, "PromiseChange.json"),
    at: ({ deed }) => deed?.at,
    by: ({ deed }) => deed?.by,
  },
};
