import { type Asset, assetOf, type Dataset } from "../../graph/read/assets.js";
import { isNamedAsKey, namesBystander } from "../../model/column-hints.js";
import type { Identifier, Use } from "../../model/erasure-map.js";
import { mapInBatches } from "../../model/groups.js";
import { once } from "../../model/once.js";
import type { Ancestry, Copies, Holding, Member } from "./copies.js";
import type { DeclaredKeys } from "./declared-keys.js";
import type { SeenJoins } from "./seen-joins.js";

export interface TraceParts {
  copies: Copies;
  keys: DeclaredKeys;
  /** Left out where only declared keys count. */
  joins?: SeenJoins;
}

/** A column that is known to hold the identifier. */
export interface Seed extends Partial<Omit<Holding, "origin">> {
  asset: Asset;
}

const isKeyByName = ({ name, column = "" }: Asset): boolean => isNamedAsKey(name, column);

/** All the columns that hold one identifier: its copies, those that refer to it, those that are joined to it, and their copies. */
export class IdentifierTrace {
  readonly kind: Identifier["kind"];
  /** The columns in which a row is given its value. */
  readonly homes = new Map<string, Asset>();
  /** Datasets that fill its columns in ways that cannot be followed. */
  readonly sources: Dataset[] = [];
  truncated = false;
  readonly #parts: TraceParts;
  readonly #members = new Map<string, Member[]>();
  /** Of these a key, a join or the asker has said that they hold nothing else. */
  readonly #vouched = new Set<string>();
  readonly #followed = new Set<string>();
  #mixed = new Set<string>();

  constructor(kind: Identifier["kind"], parts: TraceParts) {
    this.kind = kind;
    this.#parts = parts;
  }

  get members(): Member[] {
    return [...this.#members.values()]
      .flat()
      .map((one) =>
        one.load.use === "OWN" && this.#mixed.has(one.asset.id) ? { ...one, load: { ...one.load, use: "MIXED" } } : one,
      );
  }

  has({ id }: Asset): boolean {
    return this.#members.get(id)?.some(({ load }) => load.use !== "HIDDEN" && !load.path) ?? false;
  }

  async addHome(asset: Asset): Promise<void> {
    for (const home of [...(await this.#parts.copies.ancestryOf(asset)).origins, asset]) this.homes.set(home.id, home);
  }

  /** A row that such a column names is that person's, unless the names say otherwise. */
  useOf({ dataset, column = "" }: Asset): Use {
    return namesBystander(dataset.name, column, this.#parts.keys.columnsOf(dataset)) ? "MENTION" : "OWN";
  }

  async spread(first: readonly Seed[]): Promise<void> {
    for (let seeds = first; seeds.length > 0; ) {
      const starts = (await mapInBatches(seeds, (seed) => this.#startsOf(seed))).flat();
      const { arrivals, truncated } = await this.#parts.copies.below(starts);
      this.truncated ||= truncated;
      for (const member of arrivals) once(this.#members, member.asset.id, () => []).push(member);
      await this.#findMixed();
      const fresh = this.members.filter(
        ({ asset: { id }, load }) => load.use === "OWN" && !load.path && !this.#followed.has(id) && this.#followed.add(id),
      );
      const linked = await this.#linkedTo(fresh);
      seeds = [...new Map(linked.reverse().map((seed) => [seed.asset.id, seed])).values()];
    }
  }

  async #startsOf({ asset, ...said }: Seed): Promise<{ asset: Asset; load: Holding }[]> {
    const { copies } = this.#parts;
    const startAt = (origin: Asset, path?: string[]): { asset: Asset; load: Holding } => ({
      asset: origin,
      load: { use: "OWN", steps: [], ...said, origin, path },
    });
    if (said.with) return this.#vouched.add(asset.id) && [startAt(asset)];
    const { columns, origins, beyond } = await copies.ancestryOf(asset);
    const documents = beyond.flatMap(({ asset: document, effect }) =>
      effect.kind === "extracts" ? startAt(document, effect.path) : [],
    );
    for (const { id } of [...columns, ...documents.map((start) => start.asset)]) this.#vouched.add(id);
    // A row's key is made where the row is, and says nothing of where the person's data came from.
    if ((said.use ?? "OWN") === "OWN" && (this.kind !== "ROW" || said.through)) {
      const unseen = await Promise.all(
        [...origins, ...documents.map((start) => start.asset)].map((one) => copies.unseenSourcesOf(one)),
      );
      this.sources.push(...unseen.flat(), ...beyond.map((feed) => feed.asset.dataset));
    }
    return [...[...origins, asset].map((origin) => startAt(origin)), ...documents];
  }

  /** In `customers.id UNION suppliers.id`, a 7 may be either's. An address is the same person's wherever it came from. */
  async #findMixed(): Promise<void> {
    if (this.kind !== "PERSON" && this.kind !== "ROW" && this.kind !== "ALIAS") return;
    const doubted = [...this.#members.values()].flatMap(([first]) =>
      first && !this.#vouched.has(first.asset.id) ? first.asset : [],
    );
    const fed = await mapInBatches(doubted, async (asset) => ({ id: asset.id, feeds: await this.#parts.copies.feedsOf(asset) }));
    const mixed = new Set<string>();
    const isOther = (id: string): boolean =>
      mixed.has(id) || !this.#members.get(id)?.some(({ load }) => load.use === "OWN" || load.use === "HIDDEN");
    for (let size = -1; size < mixed.size; ) {
      size = mixed.size;
      for (const { id, feeds } of fed) {
        const isDocument = this.#members.get(id)?.some(({ load }) => load.path);
        // A document is made of many columns, each under a key of its own.
        if (feeds.some(({ asset, effect }) => (isDocument && effect.kind !== "copies" ? mixed.has(asset.id) : isOther(asset.id))))
          mixed.add(id);
      }
    }
    this.#mixed = mixed;
  }

  /** Declared keys come first, since they say which side is the parent. */
  async #linkedTo(members: readonly Member[]): Promise<Seed[]> {
    const { copies, joins } = this.#parts;
    const joined = await mapInBatches(members, async (member) =>
      (this.kind === "ALIAS" || member.load.with ? [] : ((await joins?.with(member.asset)) ?? [])).map((asset) => ({
        ...linkFrom(member, asset),
        tie: "join" as const,
      })),
    );
    const links = [...members.flatMap((member) => this.#declaredLinksOf(member)), ...joined.flat()].filter(
      ({ asset }) => !this.#vouched.has(asset.id) && (!this.has(asset) || this.#mixed.has(asset.id)),
    );
    const ancestries = await mapInBatches(links, ({ asset }) => copies.ancestryOf(asset));
    return links.flatMap(({ tie, ...seed }, index) => {
      const use = this.#useOfLink(seed.asset, tie, ancestries[index] as Ancestry);
      return use ? { ...seed, use } : [];
    });
  }

  #declaredLinksOf(member: Member): (Seed & { tie: "child" | "parent" })[] {
    const { keys } = this.#parts;
    const { asset, load } = member;
    const children = keys.to(asset.dataset).flatMap(({ child, columns, parentColumns }) => {
      const [column, ...others] = [asset.column, ...(load.with ?? [])].map(
        (one) => columns[parentColumns.findIndex((parent) => parent.toLowerCase() === one?.toLowerCase())],
      );
      if (column === undefined || !others.every((other) => other !== undefined)) return [];
      return { ...linkFrom(member, assetOf(child, column)), with: load.with && others, tie: "child" as const };
    });
    // Asked about `orders.customer_id`, the customer is meant too.
    const climbs = this.kind === "PERSON" && !load.with && (this.homes.size === 0 || this.homes.has(asset.id));
    const parents = (climbs ? keys.from(asset.dataset) : []).flatMap(({ parent, columns, parentColumns }) =>
      columns.length === 1 && assetOf(asset.dataset, columns[0]).id === asset.id
        ? { ...linkFrom(member, assetOf(parent, parentColumns[0])), tie: "parent" as const }
        : [],
    );
    return [...parents, ...children];
  }

  /** Nothing for a column that stays as it is. */
  #useOfLink(asset: Asset, tie: "child" | "parent" | "join", { origins }: Ancestry): Use | undefined {
    const { keys } = this.#parts;
    const isKey = origins.some((origin) => !this.has(origin) && !this.homes.has(origin.id) && isKeyByName(origin));
    if (tie === "parent" || (tie === "join" && isKey && this.kind === "PERSON" && this.homes.size === 0)) {
      for (const home of [...origins, asset]) this.homes.set(home.id, home);
      return "OWN";
    }
    if (tie === "join" && isKey) return this.has(asset) ? undefined : "MIXED";
    // A `subject_id` beside a `subject_type` refers to several tables.
    const kindColumn = `${asset.column?.replace(/_?id$/i, "")}_type`.toLowerCase();
    const isPolymorphic = /^(?:\w+able|owner|subject|object|entity|target|actor|resource|record|item|party)_type$/.test(
      kindColumn,
    );
    if (isPolymorphic && keys.columnsOf(asset.dataset).some(({ name }) => name.toLowerCase() === kindColumn)) return "MIXED";
    const homeTables = new Set([...this.homes.values()].map(({ dataset }) => dataset.key));
    const refersToOwnTable = origins.some((origin) => homeTables.has(origin.dataset.key) && !this.homes.has(origin.id));
    return refersToOwnTable ? "MENTION" : this.useOf(asset);
  }
}

function linkFrom({ asset: through, load: { steps } }: Member, asset: Asset): Seed {
  return { asset, steps, through };
}
