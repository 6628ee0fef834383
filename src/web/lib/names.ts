import { isUnnamed } from "../../client/stand-ins";
import { someOf } from "./format";

export interface Name {
  namespace: string;
  name: string;
}

export interface AssetName extends Name {
  column?: string | null;
}

export const UNNAMED_STEP = "Unnamed step";
export const OUTSIDE_ACCESS = "Outside what you may see";

/** Only the name, as GraphQL's inputs want it. */
export function nameOf({ namespace, name }: Name): Name {
  return { namespace, name };
}

export function idOf({ namespace, name }: Name): string {
  return JSON.stringify([namespace, name]);
}

export function assetIdOf({ namespace, name, column }: AssetName): string {
  return JSON.stringify([namespace, name, column ?? null]);
}

/** `shop.raw.orders` is `orders` in `shop.raw.`. In a path, dots belong to the file's name. */
export function splitName(name: string): { prefix: string; short: string } {
  const cut = name.lastIndexOf(name.includes("/") ? "/" : ".", name.length - 2) + 1;
  return { prefix: name.slice(0, cut), short: name.slice(cut) };
}

export function shortLabel(asset: AssetName): string {
  const { name, column } = asset;
  if (isUnnamed(asset)) return UNNAMED_STEP;
  return column == null ? splitName(name).short : `${splitName(name).short}.${column}`;
}

export function jobLabel(job: Name): string {
  return isUnnamed(job) ? "Unnamed job" : job.name;
}

export function fullLabel(asset: AssetName): string {
  const { name, column } = asset;
  if (isUnnamed(asset)) return UNNAMED_STEP;
  return column == null ? name : `${name}.${column}`;
}

/** Such as `a, b, c and 2 more`. Each asset counts once, also where two have one label. */
export function listed(assets: readonly AssetName[], labelOf: (asset: AssetName) => string, most: number): string {
  const distinct = [...new Map(assets.map((asset) => [assetIdOf(asset), asset])).values()];
  return someOf(distinct.map(labelOf), most);
}
