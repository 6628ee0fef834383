import { counted, plain } from "../../../client/terminal.js";
import type { Client } from "../../client.js";
import { withDatabase } from "../../postgres/connect.js";
import { importCatalog } from "../catalog.js";
import { unlessForbidden } from "../items.js";
import { KnownTables } from "../known-tables.js";
import { Calls } from "./calls.js";
import { Directory } from "./directory.js";
import { settleExistence } from "./existence.js";
import { itemOf, Jobs } from "./jobs.js";
import { importLog } from "./log/import-log.js";
import { StatementLog } from "./log/statement-log.js";
import { relationsOf } from "./relations.js";
import { readSnapshot } from "./snapshot.js";
import { DIALECT } from "./tokens.js";

export interface PostgresOptions {
  log?: string[];
  namespace?: string;
  jobNamespace?: string;
}

export interface Namespaces {
  namespace: string;
  jobNamespace: string;
}

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];
const GAPS_SHOWN = 20;

/** What one pass of `--every` leaves for the next. */
export interface Passes {
  log?: StatementLog;
}

/** Nothing is sent until the catalog and the log have both been read. */
export async function importPostgres(client: Client, url: string, options: PostgresOptions, passes?: Passes): Promise<void> {
  const [address, snapshot] = await withDatabase(
    url,
    async (database) => [database.namespace, await readSnapshot(database)] as const,
  );
  const namespace = options.namespace?.trim() || (await knownSpelling(client, address));
  const namespaces = { namespace, jobNamespace: options.jobNamespace?.trim() || namespace };
  const directory = new Directory(snapshot);
  const calls = new Calls(directory);
  const log = await StatementLog.read(directory, options.log ?? [], passes?.log);
  let spent: StatementLog | undefined = log;
  try {
    await sendCatalog(client, directory, calls, namespaces);
    if (options.log) await importLog(client, log, directory, calls, namespaces);
    else await settleExistence(client, directory, namespace);
    if (passes) [spent, passes.log] = [passes.log, log];
  } finally {
    await spent?.close();
  }
}

/** A pipeline on this machine may call it `localhost` where the URL says `127.0.0.1`. */
async function knownSpelling(client: Client, address: string): Promise<string> {
  const host = LOOPBACK.find((one) => address.startsWith(`postgres://${one}:`));
  if (!host) return address;
  const spellings = [address, ...LOOPBACK.filter((other) => other !== host).map((other) => address.replace(host, other))];
  const query = "query ($namespace: String!) { datasets(namespace: $namespace, first: 1) { nodes { name } } }";
  const answers = await Promise.all(
    spellings.map((namespace) => unlessForbidden(() => client.query<{ datasets: { nodes: object[] } }>(query, { namespace }))),
  );
  const known = spellings.find((_, index) => answers[index]?.datasets.nodes.length) ?? address;
  if (known !== address) console.log(`Headwater knows this server as ${known}, so that is the namespace.`);
  return known;
}

async function sendCatalog(client: Client, directory: Directory, calls: Calls, namespaces: Namespaces): Promise<void> {
  const { database, routines } = directory.snapshot;
  const relations = relationsOf(directory, calls);
  const jobs = new Jobs(directory, calls, namespaces.namespace).all(await KnownTables.onServer(client, namespaces.namespace));
  const unread = new Set(relations.flatMap((one) => (one.kind !== "TABLE" && !one.definition ? directory.nameOf(one) : [])));
  const hasAllRoutines = routines.every(({ definition }) => definition);
  await importCatalog(client, {
    ...namespaces,
    importer: `postgres ${database}`,
    dialect: DIALECT,
    relations,
    more: jobs.map((job) => itemOf(job, namespaces.jobNamespace)),
    wouldList: (listing) => (listing ? !unread.has(listing.name) : hasAllRoutines),
  });
  const gaps = [
    ...[...unread].map((name) => `view ${name}: it changed while it was read, and is left for the next import`),
    ...relations.flatMap((one) => (one.shortfall ? `view ${directory.nameOf(one)}: ${one.shortfall}` : [])),
    ...jobs.flatMap(({ type, name, shortfall }) => (shortfall ? `${type} ${name}: ${shortfall}` : [])),
  ];
  if (gaps.length === 0) return;
  console.error(`The lineage of ${counted(gaps.length, "item")} is incomplete:`);
  for (const gap of gaps.slice(0, GAPS_SHOWN)) console.error(plain(`  ${gap}`));
  if (gaps.length > GAPS_SHOWN) console.error(`  and ${gaps.length - GAPS_SHOWN} more`);
}
