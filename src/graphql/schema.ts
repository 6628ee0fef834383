/// <reference types="vite/types/importMeta.d.ts" />
import { makeExecutableSchema } from "@graphql-tools/schema";
import type { GraphQLSchema } from "graphql";
import type { Resolvers } from "../features/generated/types.js";

/** The build puts their text in the bundle. */
const SDL = import.meta.glob<string>(["./*.graphql", "../features/*/*.graphql"], {
  query: "?raw",
  import: "default",
  eager: true,
});

/** The one value that each of these files exports is its resolvers. */
const RESOLVERS = import.meta.glob<Record<string, Resolvers>>(["./*.resolvers.ts", "../features/*/*.resolvers.ts"], {
  eager: true,
});

export function buildSchema(): GraphQLSchema {
  return makeExecutableSchema({
    typeDefs: Object.values(SDL),
    // Locations would keep every token of the text in memory.
    noLocation: true,
    resolvers: Object.values(RESOLVERS).flatMap((file) => Object.values(file)),
  });
}
