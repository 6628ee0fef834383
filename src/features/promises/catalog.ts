import { isDeepStrictEqual } from "node:util";
import { describedBy, namesOf } from "../../graph/store/datasets.js";
import { DROPPED_DATASETS } from "../../graph/store/listings.js";
import { createContentCache, createRowCache, Records } from "../../graph/store/records.js";
import type { DbtPromises } from "../../model/dbt-promises.js";
import { DIGESTS_ROW, type Digests, datasetMember, shardOf, toggled } from "../../model/digests.js";
import { groupedBy, inBatches } from "../../model/groups.js";
import type { Key } from "../../model/hash.js";
import type { Name } from "../../model/names.js";
import { normalNamespace } from "../../model/naming.js";
import { once } from "../../model/once.js";
import type { JournalPlace } from "../../model/reshapes.js";
import { sharedName } from "../../model/shared-values.js";
import { RESHAPES } from "../reshapes/journal.js";

/** A dataset under its canonical name, with no more than what names are matched against. */
export interface CatalogDataset extends Name {
  key: Key;
  isDropped: boolean;
  dbt?: DbtPromises;
}

/** One of a dataset's names. */
export interface CatalogName extends Name {
  dataset: CatalogDataset;
  /** The name in lower case, without leading slashes. */
  lower: string;
  /** The namespace in its normal spelling. */
  normal: string;
}

interface Shard {
  digest: Key | undefined;
  names: CatalogName[];
  datasets?: Map<Key, ReadDataset>;
}

const ROWS_AT_ONCE = 5000;
/** Their records are let go after each batch, while that is still cheap for the collector. */
const DATASETS_AT_ONCE = 500;

const lastPartOf = (name: string): string => name.slice(Math.max(name.lastIndexOf("."), name.lastIndexOf("/")) + 1);

/** The names of all datasets, in memory. Dropped ones are among them, since a promise outlasts its table. */
export class Catalog {
  readonly names: CatalogName[];
  /** Of what was read, which may be newer than what was asked for. */
  readonly digests: Digests["datasets"];
  readonly #shards: ReadonlyMap<string, Shard>;
  readonly #byLastPart: Map<string, CatalogName[]>;
  readonly #place: JournalPlace | undefined;

  /** Given one with the `sameNames`, its `names` are that very list. Most changes are only to columns. */
  constructor(shards: ReadonlyMap<string, Shard> = new Map(), place?: JournalPlace, sameNames?: Catalog) {
    this.#shards = shards;
    this.#place = place;
    this.names = sameNames?.names ?? [...shards.values()].flatMap(({ names }) => names);
    this.digests = Object.fromEntries([...shards].map(([shard, { digest }]) => [shard, digest]));
    this.#byLastPart = sameNames ? sameNames.#byLastPart : groupedBy(this.names, ({ lower }) => lastPartOf(lower));
  }

  /** In `columnLists`. */
  columnsOf(key: Key): Key | undefined {
    return this.#known(key)?.columns;
  }

  #known(key: Key): ReadDataset | undefined {
    return this.#shards.get(shardOf(key))?.datasets?.get(key);
  }

  #shardsUnlike(digests: Digests["datasets"]): Set<string> {
    return new Set(Object.keys({ ...digests, ...this.digests }).filter((shard) => digests[shard] !== this.digests[shard]));
  }

  /** Those that are this name, or whose last parts are, in any case. */
  endingIn(name: string): CatalogName[] {
    const wanted = name.replace(/^\/+/, "").toLowerCase();
    const fits = ({ lower }: CatalogName): boolean =>
      lower.endsWith(wanted) && "./".includes(lower.charAt(lower.length - wanted.length - 1));
    return this.#byLastPart.get(lastPartOf(wanted))?.filter(fits) ?? [];
  }

  /** The catalog as it is now. Only the datasets that the journal names are read, and any changed shard of which it names none. */
  async updated(records: Records, digests: Digests["datasets"]): Promise<Catalog> {
    if (this.#shardsUnlike(digests).size === 0) return this;
    const { place, changes } = await RESHAPES.since(records.store, this.#place);
    // A commit may have come since the digests were read, and from the new place the journal will not list it.
    const [newest] = changes ? [] : await records.store.get("digests", [{ group: DIGESTS_ROW, order: "" }]);
    const stale = this.#shardsUnlike(newest?.datasets ?? digests);
    const keys = new Set(changes?.datasets);
    for (const key of keys) stale.delete(shardOf(key));
    for (const group of stale.size > 0 ? ["datasets", DROPPED_DATASETS] : [])
      for await (const { value } of records.rows("listings", { group, limit: ROWS_AT_ONCE }))
        if (stale.has(shardOf(value))) keys.add(value);
    const normals = new Map<string, string>();
    const read: ReadDataset[] = [];
    for (const part of inBatches([...keys], DATASETS_AT_ONCE)) {
      const batch = new Records(records.store, { rows: createRowCache(), content: createContentCache() });
      read.push(...(await Promise.all(part.map((key) => readDataset(batch, key, normals)))));
    }
    const shards = new Map([...this.#shards].filter(([shard]) => !stale.has(shard)));
    for (const [shard, all] of groupedBy(read, ({ key }) => shardOf(key))) {
      const before = shards.get(shard);
      const datasets = new Map(before?.datasets);
      const members = all.flatMap(({ key, member }) => [datasets.get(key)?.member, member]);
      for (const dataset of all) datasets.set(dataset.key, dataset);
      const names = [...datasets.values()].flatMap((dataset) => dataset.names);
      shards.set(shard, { digest: toggled(before?.digest, members), datasets, names });
    }
    const hasSameNames =
      stale.size === 0 && read.every(({ key, names }) => isDeepStrictEqual(names, this.#known(key)?.names ?? []));
    return new Catalog(shards, place, hasSameNames ? this : undefined);
  }
}

interface ReadDataset {
  key: Key;
  member: string | undefined;
  /** In `columnLists`. */
  columns?: Key;
  names: CatalogName[];
}

async function readDataset(records: Records, key: Key, normals: Map<string, string>): Promise<ReadDataset> {
  const all = await namesOf(records, key);
  const [record] = all;
  if (!record?.indexed) return { key, member: undefined, names: [] };
  const state = record.history.at(-1);
  const dataset: CatalogDataset = {
    key,
    namespace: sharedName(record.namespace),
    name: record.name,
    isDropped: state?.dropped ?? false,
    // dbt no longer has a table that it has abandoned.
    dbt: state?.abandoned ? undefined : describedBy(all).dbtPromises,
  };
  const names = all.map(({ namespace, name }) => ({
    namespace: sharedName(namespace),
    name,
    dataset,
    lower: name.replace(/^\/+/, "").toLowerCase(),
    normal: once(normals, namespace, () => normalNamespace(namespace)),
  }));
  return { key, member: datasetMember(key, record.indexed), columns: state?.columns, names };
}
