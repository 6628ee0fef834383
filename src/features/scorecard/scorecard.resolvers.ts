import { assetOf, datasetAt } from "../../graph/read/assets.js";
import { isUnnamed } from "../../graph/read/unnamed.js";
import { groupOf, groupsBy, type ScoreGroup } from "../../model/scorecard.js";
import { sketchesOf } from "../catalog/sketches.js";
import type { Resolvers } from "../generated/types.js";
import type { Weakness } from "./foundations.js";
import { scorecard, wholeScorecard } from "./scorecard.js";
import { type DatasetScore, Scorer } from "./scorer.js";

export type DatasetScoreModel = DatasetScore;
export type WeaknessModel = Weakness;
export type ScoreGroupModel = ScoreGroup;

const TIME_IN_RESERVE = 0.25;

export const scorecardResolvers: Resolvers = {
  Query: {
    scorecard: async (_root, args, context) => scorecard(await context.read(), args, args),
    async scorecardTotals(_root, args, context) {
      const hasTime = (): boolean => context.allowance.shareOfTimeLeft() > TIME_IN_RESERVE;
      const { scores, ...rest } = await wholeScorecard(await context.read(), args, hasTime);
      return { ...rest, all: groupOf(scores), byOwner: groupsBy(scores, "owner"), byTier: groupsBy(scores, "tier") };
    },
  },
  Dataset: {
    async score({ key, record }, period, context) {
      if (isUnnamed(record)) return undefined;
      const reading = await context.read();
      const scorer = await reading.once(`scorer|${period.from}|${period.to}`, () => Scorer.of(reading, period, false));
      return (await scorer.scores(await sketchesOf(reading, [key])))[0];
    },
  },
  DatasetScore: {
    dataset: async ({ key }, _args, context) => datasetAt(await context.read(), key),
  },
  Weakness: {
    asset: async ({ datasetKey, column }, _args, context) => assetOf(await datasetAt(await context.read(), datasetKey), column),
  },
};
