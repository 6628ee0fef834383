import { ignoresCase } from "../../model/naming.js";
import type { Client } from "../client.js";
import { allNodes, PAGE_FIELDS } from "../pages.js";
import { unlessForbidden } from "./items.js";

const TABLES = `query ($namespace: String!, $after: String) {
  page: datasets(namespace: $namespace, first: 2000, after: $after) { nodes { name } ${PAGE_FIELDS} } }`;

/** The tables that are known to exist in a namespace. They settle what a search path, or a missing schema, leaves open. */
export class KnownTables {
  readonly #isCaseless: boolean;
  readonly #byOwnName = new Map<string, Set<string>>();

  constructor(namespace: string) {
    this.#isCaseless = ignoresCase({ namespace, name: "" });
  }

  static async onServer(client: Client, namespace: string): Promise<KnownTables> {
    const known = new KnownTables(namespace);
    const listed = await unlessForbidden(() => allNodes<{ name: string }>(client, TABLES, { namespace }));
    for (const { name } of listed?.nodes ?? []) known.add(name);
    return known;
  }

  add(name: string): void {
    const id = this.idOf(name);
    this.#byOwnName.set(ownName(id), (this.#byOwnName.get(ownName(id)) ?? new Set()).add(id));
  }

  delete(name: string): void {
    const id = this.idOf(name);
    this.#byOwnName.get(ownName(id))?.delete(id);
  }

  has(name: string): boolean {
    const id = this.idOf(name);
    return this.#byOwnName.get(ownName(id))?.has(id) ?? false;
  }

  /** The one whose name begins and ends so, if there is exactly one. */
  only(start: string, end: string): string | undefined {
    const [from, to] = [this.idOf(start), this.idOf(end)];
    const found = [...(this.#byOwnName.get(ownName(to)) ?? [])].filter((id) => id.startsWith(from) && id.endsWith(`.${to}`));
    return found.length === 1 ? found[0] : undefined;
  }

  /** Those of one database or schema. */
  within(place: string): string[] {
    const start = `${this.idOf(place)}.`;
    return [...this.#byOwnName.values()].flatMap((ids) => [...ids].filter((id) => id.startsWith(start))).sort();
  }

  /** The same for all spellings of a name. */
  idOf(name: string): string {
    return this.#isCaseless ? name.toLowerCase() : name;
  }
}

export function ownName(name: string): string {
  return name.slice(name.lastIndexOf(".") + 1);
}
