import { jobByKey } from "../../graph/read/find.js";
import { runByKey } from "../catalog/runs.js";
import { sqlOfActivity } from "../catalog/stored-facets.js";
import { withRunLiterals } from "../changes/literals/real-edges.js";
import type { Resolvers } from "../generated/types.js";
import { provenanceOf, type Step } from "./provenance.js";
import { earlierWrites } from "./writes.js";

export type StepModel = Step;

export const provenanceResolvers: Resolvers = {
  Query: {
    provenance: async (_root, { of, asOf, maxNodes }, context) =>
      provenanceOf(await context.read(), of, asOf ?? undefined, maxNodes),
  },
  Step: {
    async job({ statement, output: { namespace, name } }, _args, context) {
      // A step must have a job, and lineage that a DatasetEvent stated has none: the dataset lends its name.
      const standIn = { key: statement.job, namespace, name, record: { namespace, name, about: {} } };
      return (await jobByKey(await context.read(), statement.job)) ?? standIn;
    },
    run: async ({ statement, output }, _args, context) => runByKey(await context.read(), statement.activity, output.asOf),
    async edges({ statement, edges }, { kind }, context) {
      const wanted = edges.filter((edge) => !kind || edge.kind === kind);
      return withRunLiterals(await context.read(), statement, wanted);
    },
    decidedBy: ({ edges }) => [
      ...new Map(edges.flatMap(({ kind, from }) => (kind === "INDIRECT" ? [[from.id, from]] : []))).values(),
    ],
    sql: async ({ statement }, _args, context) => sqlOfActivity(await context.read(), statement.activity),
    earlierWrites: async ({ statement, output }, _args, context) => earlierWrites(await context.read(), statement, output.key),
  },
};
