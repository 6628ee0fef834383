import { sortedUnique } from "../../../model/names.js";
import type { Client } from "../../client.js";
import type { Database } from "../../postgres/connect.js";
import { type PolicyRole, policyRoles } from "../effective-policy.js";
import { type Body, readCatalog } from "./catalog.js";
import { type KnownRelations, knownRelations } from "./known-relations.js";
import { planFor } from "./plan.js";
import { readingFunctions } from "./reading-functions.js";
import { labelOf, Site } from "./site.js";
import type { Plan } from "./steps.js";

export interface Survey {
  site: Site;
  roles: PolicyRole[];
  known: KnownRelations;
  notices: string[];
}

export const SNAPSHOT = "ISOLATION LEVEL REPEATABLE READ READ ONLY";

/** A statement that waits for a lock holds up every query behind it. */
const LOCK_TIMEOUT = "SELECT set_config('lock_timeout', '30s', true) WHERE current_setting('lock_timeout') = '0'";
const ONE_AT_A_TIME = "SELECT pg_advisory_xact_lock(hashtext('headwater policy'))";

/** The database and the policy for its relations. Call it within a transaction. */
export async function survey(client: Client, database: Database, namespace = database.namespace): Promise<Survey> {
  const { roles, notices } = await policyRoles(client);
  const site = new Site(
    await readCatalog(database),
    roles.map(({ name }) => name),
  );
  let known = await knownRelations(client, namespace, site);
  if (known.size === 0) throw await unknownDatabase(client, database.name, namespace);
  let functions: Body[] = [];
  // What one function fills is then protected, and another may read that.
  for (let found = readingFunctions(site, known); found.length > functions.length; found = readingFunctions(site, known)) {
    functions = found;
    known = await knownRelations(client, namespace, site, sortedUnique(found.map(({ name }) => name)));
  }
  if (functions.length > 0)
    notices.push(
      `These functions may read protected tables: ${sortedUnique(functions.map(labelOf)).join(", ")}. What a job's SQL makes with one is withheld, unless the lineage goes through it. Tag any other column that one fills, as by a trigger, a default, or SQL that no event has.`,
    );
  return { site, roles, known, notices };
}

/** To withhold everything would be the policy's word, but the likelier cause is another spelling of the host. */
async function unknownDatabase(client: Client, name: string, namespace: string): Promise<Error> {
  const { datasets } = await client.query<{ datasets: { nodes: { namespace: string }[] } }>(
    "query ($contains: String) { datasets(contains: $contains, first: 100) { nodes { namespace } } }",
    { contains: `${name}.` },
  );
  const others = sortedUnique(datasets.nodes.map((dataset) => dataset.namespace)).filter((other) => other !== namespace);
  const hint = others.length > 0 ? ` It has such names in ${others.join(" and ")}.` : "";
  return new Error(
    `The graph knows no table of ${name} in ${namespace}.${hint} If events spell the host otherwise, give --namespace.`,
  );
}

function planOf({ site, roles, known, notices }: Survey): Plan {
  if (roles.length === 0 && site.viewSchemas.length === 0)
    throw new Error('The policy names no role. Add "roles" to governance.yaml, and run "headwater apply".');
  const plan = planFor(site, roles, known);
  plan.notes.push(...notices);
  return plan;
}

export function planPolicy(client: Client, database: Database, namespace?: string): Promise<Plan> {
  return database.transaction(async () => planOf(await survey(client, database, namespace)), SNAPSHOT);
}

/** Gives what it did. It looks again before it commits, since PostgreSQL only warns of a GRANT or REVOKE that does nothing. */
export function applyPolicy(client: Client, database: Database, namespace?: string): Promise<Plan> {
  return database.transaction(async () => {
    await database.execute(`${LOCK_TIMEOUT}; ${ONE_AT_A_TIME}`);
    const before = await survey(client, database, namespace);
    const plan = planOf(before);
    if (plan.steps.length === 0) return plan;
    for (const { why, statements } of plan.steps)
      await database.execute(statements.join(";\n")).catch((error: Error) => {
        throw new Error(`Nothing was changed. PostgreSQL refused a step: ${error.message}. The step was for this: ${why}`);
      });
    const [left] = planFor(new Site(await readCatalog(database), before.site.named), before.roles, before.known).steps;
    if (left)
      throw new Error(
        `Nothing was changed, since a difference would have remained: ${left.why} Connect as a superuser or as the owner, while no build runs.`,
      );
    return plan;
  });
}
