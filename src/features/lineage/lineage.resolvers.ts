import { type GraphQLResolveInfo, Kind, type SelectionSetNode } from "graphql";
import { requireEnvironment } from "../../graph/environments.js";
import { jobByKey } from "../../graph/read/find.js";
import type { Edge } from "../../graph/walk/edges.js";
import type { Visit, WalkOptions } from "../../graph/walk/walk.js";
import { runByKey } from "../catalog/runs.js";
import { sqlOfActivity } from "../catalog/stored-facets.js";
import type { Context } from "../context.js";
import type { QueryUpstreamArgs, Resolvers } from "../generated/types.js";
import { type LineageAnswer, lineageOf } from "./lineage.js";

export type LineageModel = LineageAnswer;
export type LineageNodeModel = Visit;
export type EdgeModel = Edge;

const DEFAULT_MAX_NODES = 10_000;

/** Whether a field of the result is asked for, under any alias or directive. Any fragment of the request counts as spread there. */
function maySelect(name: string, { fieldNodes, fragments }: GraphQLResolveInfo): boolean {
  const has = ({ selectionSet }: { selectionSet?: SelectionSetNode }): boolean =>
    selectionSet?.selections.some((one) =>
      one.kind === Kind.FIELD ? one.name.value === name : one.kind === Kind.INLINE_FRAGMENT && has(one),
    ) ?? false;
  return fieldNodes.some(has) || Object.values(fragments).some(has);
}

async function lineage(
  direction: WalkOptions["direction"],
  { of, scope }: QueryUpstreamArgs,
  context: Context,
  info: GraphQLResolveInfo,
): Promise<LineageAnswer> {
  const reading = await context.read();
  return lineageOf(reading, of, {
    direction,
    environment: await requireEnvironment(reading, scope?.environment),
    depth: scope?.depth ?? undefined,
    asOf: scope?.asOf ?? undefined,
    activeSince: scope?.activeSince ?? undefined,
    indirect: scope?.indirect,
    withoutHops: !maySelect("edges", info),
    maxNodes: scope?.maxNodes ?? DEFAULT_MAX_NODES,
  });
}

export const lineageResolvers: Resolvers = {
  Query: {
    upstream: (_root, args, context, info) => lineage("upstream", args, context, info),
    downstream: (_root, args, context, info) => lineage("downstream", args, context, info),
  },
  Edge: {
    job: async ({ jobKey, to }, _args, context) => jobByKey(await context.read(), jobKey, to.dataset.asOf),
    run: async ({ activity, to }, _args, context) => runByKey(await context.read(), activity, to.dataset.asOf),
    sql: async ({ activity }, _args, context) => sqlOfActivity(await context.read(), activity),
  },
};
