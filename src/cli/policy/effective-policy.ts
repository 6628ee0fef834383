import type { Access, Mask, WithholdReason } from "../../features/generated/types.js";
import { inBatches } from "../../model/groups.js";
import type { Name } from "../../model/names.js";
import { ASSET_FIELDS, type AssetName } from "../asset-name.js";
import type { Client } from "../client.js";

/** The policy as the server has worked it out. The types are those of its GraphQL. */

export interface PolicyRole {
  name: string;
  executes: string[];
}

export interface ColumnAccess {
  column: string;
  standing: Access;
  grant: { until: string } | null;
  mask: Mask | null;
  text: string | null;
  reason: WithholdReason | null;
  origin: AssetName | null;
  explanation: string;
}

export interface RoleAccess {
  role: string;
  columns: ColumnAccess[];
  rows: { column: string; values: string[] | null }[];
}

export interface PolicyColumn {
  name: string;
  protected: boolean;
  reviewed: boolean;
  sources: AssetName[];
}

export interface DatasetPolicy {
  dataset: Name & { environment: string };
  columns: PolicyColumn[];
  /** Those that read it or have a grant. */
  roles: RoleAccess[];
}

const DATASET_POLICY_FIELDS = `{ dataset { namespace name environment }
  columns { name protected reviewed sources ${ASSET_FIELDS} }
  roles(onlyReaders: true) { role rows { column values }
    columns { column standing grant { until } mask text reason origin ${ASSET_FIELDS} explanation } } }`;

const DATASETS_AT_ONCE = 50;

/** Asks for fields of `policy`, and throws while that withholds everything, which is nothing to enforce. */
export async function askPolicy<Answer>(client: Client, fields: string, variables: object = {}, declared = ""): Promise<Answer> {
  const { policy } = await client.query<{ policy: Answer & { unavailable: string | null } }>(
    `query ${declared} { policy { unavailable ${fields} } }`,
    variables,
  );
  if (policy.unavailable) throw new Error(`The policy cannot be worked out for now. ${policy.unavailable}`);
  return policy;
}

export function policyRoles(client: Client): Promise<{ roles: PolicyRole[]; notices: string[] }> {
  return askPolicy(client, "roles { name executes } notices");
}

/** In the order given. Null for a dataset that the graph does not know. */
export async function datasetPolicies(
  client: Client,
  names: readonly Name[],
  functions: readonly string[] = [],
): Promise<(DatasetPolicy | null)[]> {
  const found: (DatasetPolicy | null)[] = [];
  for (const batch of inBatches(names, DATASETS_AT_ONCE)) {
    const { of } = await askPolicy<{ of: (DatasetPolicy | null)[] }>(
      client,
      `of(datasets: $datasets, readingFunctions: $functions) ${DATASET_POLICY_FIELDS}`,
      { datasets: batch, functions },
      "($datasets: [NameInput!]!, $functions: [String!])",
    );
    found.push(...of);
  }
  return found;
}
