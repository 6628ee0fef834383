import type { Command } from "commander";
import { isUnnamed, nameText } from "../client/stand-ins.js";
import { environmentNamed, PRODUCTION } from "../model/environments.js";
import type { Client } from "./client.js";

/** As GraphQL's AssetRef. */
export interface AssetName {
  namespace: string;
  name: string;
  column?: string | null;
}

export interface AssetOptions {
  namespace?: string;
  column?: string;
  environment?: string;
}

/** The selection that gives an AssetName. */
export const ASSET_FIELDS = "{ namespace name column }";

const CANDIDATES_SHOWN = 20;
const CANDIDATES_COMPARED = 5000;

/** Adds the options that say which asset a short name means. */
export function withAssetOptions(command: Command): Command {
  return command
    .option("-n, --namespace <namespace>", "the dataset's namespace, when its name is in several")
    .option("--column <column>", "the column, when ASSET.COLUMN would be misread");
}

export function assetLabel(asset: AssetName): string {
  const { name, column } = asset;
  return column === undefined || column === null || isUnnamed(asset) ? nameText(asset) : `${name}.${column}`;
}

export function assetId({ namespace, name, column }: AssetName): string {
  return JSON.stringify([namespace, name, column ?? null]);
}

/** Where a name fits several environments, only those in the wanted one, else in production. */
export async function assetsNamed(
  client: Client,
  named: string,
  namespace?: string,
  environment = PRODUCTION,
): Promise<AssetName[]> {
  const { assets } = await client.query<{ assets: (AssetName & { dataset: { environment: string } })[] }>(
    `query($named: String!, $namespace: String, $first: Int!) {
      assets(named: $named, namespace: $namespace, first: $first) { namespace name column dataset { environment } } }`,
    { named, namespace, first: CANDIDATES_COMPARED },
  );
  const preferred = [environmentNamed(environment), PRODUCTION].map((wanted) =>
    assets.filter(({ dataset }) => dataset.environment === wanted),
  );
  return (preferred.find((found) => found.length > 0) ?? assets).map(({ dataset: _dataset, ...asset }) => asset);
}

/** The one dataset or column that a short name means. Otherwise it throws, with the candidates. */
export async function resolveAsset(
  client: Client,
  named: string,
  { namespace, column, environment }: AssetOptions = {},
): Promise<AssetName> {
  if (column !== undefined) return { ...(await resolveDataset(client, named, { namespace, environment })), column };
  const found = await assetsNamed(client, named, namespace, environment);
  if (found.length > 0) return theOnly(named, found);
  const dot = named.lastIndexOf(".");
  const [dataset, another] =
    dot > 0 ? (await assetsNamed(client, named.slice(0, dot), namespace, environment)).filter(isDataset) : [];
  // The question itself will then say which columns are near.
  if (dataset && !another) return { ...dataset, column: named.slice(dot + 1) };
  throw await notFound(client, "dataset or column", named, namespace);
}

export async function resolveDataset(
  client: Client,
  named: string,
  { namespace, environment }: AssetOptions = {},
): Promise<AssetName> {
  const found = (await assetsNamed(client, named, namespace, environment)).filter(isDataset);
  if (found.length === 0) throw await notFound(client, "dataset", named, namespace);
  return theOnly(named, found);
}

export function isDataset({ column }: AssetName): boolean {
  return column === undefined || column === null;
}

export function theOnly(named: string, found: readonly AssetName[]): AssetName {
  const [only, another] = found;
  if (only && !another) return only;
  const more = found.length > CANDIDATES_SHOWN ? "\n  and more" : "";
  throw new Error(
    `"${named}" could be any of these. Give more of the name, or --namespace.\n${listed(found.slice(0, CANDIDATES_SHOWN))}${more}`,
  );
}

function listed(assets: readonly AssetName[]): string {
  return assets.map((asset) => `  ${assetLabel(asset)}  in ${asset.namespace}`).join("\n");
}

async function notFound(client: Client, what: string, named: string, namespace: string | undefined): Promise<Error> {
  const parts = named.split(/[./]/).filter(Boolean);
  const { status, last, before } = await client.query<
    { status: { pendingEvents: number } } & Record<"last" | "before", { nodes: AssetName[] }>
  >(
    `query($last: String, $before: String) { status { pendingEvents }
      last: datasets(contains: $last, first: 5) { nodes { namespace name } }
      before: datasets(contains: $before, first: 5) { nodes { namespace name } } }`,
    { last: parts.at(-1) ?? named, before: parts.at(-2) ?? named },
  );
  const near = last.nodes.length > 0 ? last.nodes : before.nodes;
  return new Error(
    [
      `No ${what} is named "${named}"${namespace === undefined ? "" : ` in the namespace "${namespace}"`}.`,
      status.pendingEvents > 0 ? ` ${status.pendingEvents} events are still pending.` : "",
      near.length > 0 ? ` These datasets have a similar name:\n${listed(near)}` : "",
    ].join(""),
  );
}
