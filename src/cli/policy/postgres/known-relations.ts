import { ColumnSpeller } from "../../../model/columns.js";
import { groupedBy } from "../../../model/groups.js";
import { plainTable } from "../../../model/table-spelling.js";
import type { Client } from "../../client.js";
import { type DatasetPolicy, datasetPolicies, type PolicyColumn } from "../effective-policy.js";
import { doubleQuoted } from "../quotes.js";
import type { Relation } from "./catalog.js";
import type { Site } from "./site.js";

export interface Known extends DatasetPolicy {
  /** By the name that PostgreSQL has for it. */
  matched: Map<string, PolicyColumn>;
}

/** By oid, so that a table which is built anew in the meantime is not taken for the one that was asked about. */
export type KnownRelations = Map<string, Known>;

export async function knownRelations(
  client: Client,
  namespace: string,
  site: Site,
  functions?: readonly string[],
): Promise<KnownRelations> {
  const nameOf = ({ schema, name }: Relation): string => [site.catalog.database, schema, name].map(doubleQuoted).join(".");
  // `"a.b".c` and `a."b.c"` would be one dataset, and nothing says which is meant.
  const relations = [...groupedBy(site.relations, (relation) => plainTable(nameOf(relation), "postgres")).values()]
    .filter((namesakes) => namesakes.length === 1)
    .flat();
  const policies = await datasetPolicies(
    client,
    relations.map((relation) => ({ namespace, name: nameOf(relation) })),
    functions,
  );
  return new Map(
    relations.flatMap((relation, index) => {
      const policy = policies[index];
      return policy ? [[relation.oid, { ...policy, matched: matchColumns(relation, policy) }]] : [];
    }),
  );
}

/** Letter case is ignored only where it tells no two of the relation's columns apart. */
function matchColumns({ columns }: Relation, policy: DatasetPolicy): Map<string, PolicyColumn> {
  const byName = new Map(policy.columns.map((column) => [column.name, column]));
  const speller = new ColumnSpeller(byName.keys());
  const alike = groupedBy(columns, ({ name }) => name.toLowerCase());
  return new Map(
    columns.flatMap(({ name }) => {
      const column = byName.get(alike.get(name.toLowerCase())?.length === 1 ? (speller.find(name) ?? name) : name);
      return column ? [[name, column]] : [];
    }),
  );
}
