import { assetOf } from "../../graph/read/assets.js";
import type { TagStop } from "../../model/tags.js";
import type { Resolvers } from "../generated/types.js";
import { acceptSuggestion, dismissSuggestion, removeTag, resumeTag, setTag, stopTag } from "./classify.js";
import { type AssetTag, pathOfTag, type Tag } from "./labels.js";
import { listSuggestions, suggestionFor } from "./suggestions.js";
import { listTagged, listTagKeys, stopsOfAsset, tagsOfAsset, tagsOfJobThen } from "./tags.js";

export type TagModel = Tag;
export type TagStopModel = TagStop;
export type TaggedAssetModel = AssetTag;

export const tagResolvers: Resolvers = {
  Query: {
    tagged: async (_root, args, context) => listTagged(await context.read(), args, args),
    tagKeys: async (_root, page, context) => listTagKeys(await context.read(), page),
    tagSuggestions: async (_root, args, context) => listSuggestions(await context.read(), args.namespace, args),
  },
  Mutation: {
    tag: (_root, { of, key, value }, context) => setTag(context.steward(), of, key, value),
    untag: (_root, { of, key }, context) => removeTag(context.steward(), of, key),
    stopTag: (_root, { of, key, reason }, context) => stopTag(context.steward(), of, key, reason),
    resumeTag: (_root, { of, key }, context) => resumeTag(context.steward(), of, key),
    acceptTagSuggestion: (_root, { of }, context) => acceptSuggestion(context.steward(), of),
    dismissTagSuggestion: (_root, { of, reason }, context) => dismissSuggestion(context.steward(), of, reason),
  },
  Asset: {
    tags: async (asset, _args, context) => tagsOfAsset(await context.read(), asset),
  },
  Dataset: {
    tags: async (dataset, _args, context) => tagsOfAsset(await context.read(), assetOf(dataset)),
    stoppedTags: async (dataset, _args, context) => stopsOfAsset(await context.read(), assetOf(dataset)),
  },
  Column: {
    tags: async ({ dataset, name }, _args, context) => tagsOfAsset(await context.read(), assetOf(dataset, name)),
    stoppedTags: async ({ dataset, name }, _args, context) => stopsOfAsset(await context.read(), assetOf(dataset, name)),
    suggestedTag: async (column, _args, context) => suggestionFor(await context.read(), column.dataset, column),
  },
  Job: { tags: async (job, _args, context) => tagsOfJobThen(await context.read(), job) },
  Tag: {
    inheritedFrom: (tag) => (tag.previous ? pathOfTag(tag)[0] : undefined),
    path: pathOfTag,
  },
  TagStop: { dismissal: ({ reach }) => reach === "suggestion" },
  TaggedAsset: { tag: (tag) => tag },
};
