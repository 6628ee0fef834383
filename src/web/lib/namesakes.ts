import { isUnnamed } from "../../client/stand-ins";
import { type AssetName, fullLabel, type Name, shortLabel, splitName } from "./names";

function addTo(groups: Map<string, Set<string>>, key: string, member: string): void {
  groups.set(key, (groups.get(key) ?? new Set<string>()).add(member));
}

/** Tells apart the datasets, or the jobs, that are shown together. */
export class Namesakes {
  readonly #namespacesByName = new Map<string, Set<string>>();
  readonly #namesByShortName = new Map<string, Set<string>>();

  constructor(names: readonly Name[]) {
    for (const { namespace, name } of names) {
      addTo(this.#namespacesByName, name, namespace);
      addTo(this.#namesByShortName, splitName(name).short, name);
    }
  }

  /** The other namespaces that have this very name. */
  otherNamespaces({ namespace, name }: Name): string[] {
    return [...(this.#namespacesByName.get(name) ?? [])].filter((other) => other !== namespace);
  }

  needsNamespace(name: Name): boolean {
    return this.otherNamespaces(name).length > 0;
  }

  /** `orders.id`, or `shop.raw.orders.id` beside another `orders`. */
  briefName(asset: AssetName): string {
    const isShared = (this.#namesByShortName.get(splitName(asset.name).short)?.size ?? 0) > 1;
    return isShared && !isUnnamed(asset) ? fullLabel(asset) : shortLabel(asset);
  }

  /** The shortest text that means only this asset. */
  label(asset: AssetName): string {
    return this.briefName(asset) + (this.needsNamespace(asset) ? ` in ${asset.namespace}` : "");
  }
}
