import { requireEnvironment } from "../../graph/environments.js";
import { requireAsset } from "../../graph/read/find.js";
import { GraphAt } from "../../graph/walk/graph-at.js";
import type { Resolvers } from "../generated/types.js";
import { consumersOf, type ImpactedConsumer } from "./consumers.js";
import { type Impact, type ImpactedAsset, type ImpactedJob, impactOf } from "./impact.js";
import { type ImpactedRun, impactOfRun, type RunImpact } from "./run-impact.js";

export type ImpactModel = Impact;
export type ImpactedJobModel = ImpactedJob;
export type ImpactedAssetModel = ImpactedAsset;
export type ImpactedConsumerModel = ImpactedConsumer;
export type RunImpactModel = RunImpact;
export type ImpactedRunModel = ImpactedRun;

export const impactResolvers: Resolvers = {
  Query: {
    async impact(_root, { of, change, activeSince, maxNodes, environment }, context) {
      const reading = await context.read();
      const moment = { activeSince: activeSince ?? undefined, environment: await requireEnvironment(reading, environment) };
      const root = await requireAsset(reading, of);
      const graph = new GraphAt(reading, { ...moment, withoutColumns: root.column === undefined });
      return impactOf(reading, graph, root, change, maxNodes, { isOnlyChange: true });
    },
    async runImpact(_root, { id, environment, ...options }, context) {
      const reading = await context.read();
      return impactOfRun(reading, id, { ...options, environment: await requireEnvironment(reading, environment) });
    },
  },
  Impact: {
    consumers: async (impact, _args, context) => consumersOf(await context.read(), impact),
  },
};
