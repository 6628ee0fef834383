import { type Asset, assetOf, type Dataset } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { CONTACTS, type Contact, contactIn, isNamedAsKey, listsPeople, refersToPeople } from "../../model/column-hints.js";
import { groupedBy, mapInBatches } from "../../model/groups.js";
import type { Key } from "../../model/hash.js";
import type { Column } from "../../model/records.js";
import { PERSONAL_DATA } from "../../model/tag-suggestions.js";
import { keyId } from "../../model/tags.js";
import { remains } from "../held-rows/carry.js";
import { labelled } from "../tags/labels.js";
import type { Member } from "./copies.js";
import { IdentifierTrace, type Seed, type TraceParts } from "./identifier-trace.js";

const IS_TIME = /^(?:date|time)/i;

/** The values of a column's own `pii` tags. */
export async function personalTagsOf(reading: Reading, { dataset, id }: Asset): Promise<string[]> {
  const { tags } = await labelled(reading, dataset);
  return tags.flatMap(({ key, value, column }) =>
    keyId(key) === PERSONAL_DATA && assetOf(dataset, column).id === id ? value : [],
  );
}

/**
 * From one column that identifies a person, everything else that does: `customers.email` leads to `customers.id` and
 * `customers.phone`, that id to `orders.id`, and that to `payments.id`. It never goes from a row to what the row refers to.
 */
export class Identifiers {
  /** The one that was asked about first, and each before those that are learned from it. */
  readonly traces: IdentifierTrace[] = [];
  readonly #reading: Reading;
  readonly #parts: TraceParts;
  readonly #contactColumns: (contact: Contact) => Promise<Asset[]>;

  /** `contactColumns` gives those that hold addresses or numbers of a kind, whether or not lineage leads there. */
  constructor(reading: Reading, parts: TraceParts, contactColumns = async (_contact: Contact): Promise<Asset[]> => []) {
    this.#reading = reading;
    this.#parts = parts;
    this.#contactColumns = contactColumns;
  }

  async follow(root: Asset): Promise<void> {
    const { columns } = await this.#parts.copies.ancestryOf(root);
    const contact = (await Promise.all(columns.map((asset) => this.#contactIn(asset)))).find(Boolean);
    const keys = (await Promise.all(columns.map(({ dataset }) => this.#keysOf(dataset)))).flat();
    const isKey = !contact && keys.some((key) => !key.with && columns.some(({ id }) => id === key.asset.id));
    const people = this.#peopleAmong(columns).filter(({ key }) => keys.some(({ asset }) => asset.dataset.key === key));
    const given = this.#add(contact ?? (isKey || people.length === 0 ? "PERSON" : "ALIAS"));
    if (isKey || given.kind === "ALIAS") await given.addHome(root);
    await given.spread([{ asset: root }]);
    if (given.kind !== "PERSON") {
      const elsewhere = contact && people.length === 0 ? this.#peopleAmong(await this.#contactColumns(contact)) : [];
      await this.#addKeys("PERSON", await Promise.all([...people, ...elsewhere].map((table) => this.#firstKeyOf(table))));
    }
    await this.#followContacts();
    for (const examined = new Set<Key>(); ; ) {
      const found = groupedBy(this.#members(), ({ asset }) => asset.dataset.key);
      const fresh = [...found].filter(([key, members]) => members.some(isOwn) && !examined.has(key) && examined.add(key));
      if (fresh.length === 0) return;
      await this.#addKeys("ROW", await mapInBatches(fresh, ([, members]) => this.#rowKeysIn(members)));
    }
  }

  #members(): Member[] {
    return this.traces.flatMap(({ members }) => members.filter(remains));
  }

  #add(kind: IdentifierTrace["kind"]): IdentifierTrace {
    const trace = new IdentifierTrace(kind, this.#parts);
    this.traces.push(trace);
    return trace;
  }

  async #addKeys(kind: "PERSON" | "ROW", found: readonly Seed[][]): Promise<void> {
    const { copies } = this.#parts;
    const seeds = await Promise.all(found.flat().map(async (seed) => ({ seed, ...(await copies.ancestryOf(seed.asset)) })));
    const distinct = groupedBy(seeds, ({ seed, origins }) => (origins[0] ?? seed.asset).id);
    await Promise.all(
      [...distinct.values()].map(async (same) => {
        const trace = this.#add(kind);
        await Promise.all(same.map(({ seed }) => trace.addHome(seed.asset)));
        await trace.spread(same.map(({ seed }) => seed));
      }),
    );
  }

  async #columnsOf(dataset: Dataset): Promise<string[]> {
    const { keys, copies } = this.#parts;
    const read = keys.isLive(dataset) || dataset.state?.complete ? [] : await copies.columnsRead(dataset);
    return [
      ...new Set([...keys.columnsOf(dataset).map(({ name }) => name), ...read.map((name) => keys.columnOf(dataset, name).name)]),
    ];
  }

  #peopleAmong(columns: readonly Asset[]): Dataset[] {
    const datasets = new Map(columns.map(({ dataset }) => [dataset.key, dataset]));
    return [...datasets.values()].filter((dataset) => listsPeople(dataset.name, this.#parts.keys.columnsOf(dataset)));
  }

  async #contactIn(asset: Asset): Promise<Contact | undefined> {
    return contactIn(this.#parts.keys.columnOf(asset.dataset, asset.column ?? ""), await personalTagsOf(this.#reading, asset));
  }

  /** The addresses and numbers in a person's own row, and every column that has such. */
  async #followContacts(): Promise<void> {
    const { keys } = this.#parts;
    const homes = this.traces.flatMap((trace) => (trace.kind === "PERSON" ? [...trace.homes.values()] : []));
    const tables = [...new Map(homes.map(({ dataset }) => [dataset.key, dataset])).values()];
    const isHome = ({ name }: Column): boolean => homes.some(({ column }) => column === name);
    const ofPeople = tables.filter(
      (table) =>
        !refersToPeople(
          table.name,
          keys.columnsOf(table).filter((column) => !isHome(column)),
        ),
    );
    const listed = await Promise.all(
      ofPeople.map(async (table) => (await this.#columnsOf(table)).map((name) => assetOf(table, name))),
    );
    const columns = listed.flat();
    const kinds = await Promise.all(columns.map((asset) => this.#contactIn(asset)));
    await Promise.all(
      CONTACTS.filter((contact) => kinds.includes(contact) || this.traces[0]?.kind === contact).map(async (contact) => {
        const trace = this.traces.find(({ kind }) => kind === contact) ?? this.#add(contact);
        const own = columns.filter((asset, index) => kinds[index] === contact && trace.useOf(asset) === "OWN");
        await Promise.all(own.map((asset) => trace.addHome(asset)));
        await trace.spread(own.map((asset) => ({ asset })));
        const others = (await this.#contactColumns(contact)).filter((asset) => !trace.has(asset));
        await trace.spread(others.map((asset) => ({ asset, use: trace.useOf(asset) })));
      }),
    );
  }

  async #firstKeyOf(dataset: Dataset): Promise<Seed[]> {
    return (await this.#keysOf(dataset)).filter((key) => key.with ?? !this.traces[0]?.has(key.asset)).slice(0, 1);
  }

  /** By which other tables may refer to its rows: the primary key, a column that is named as one, and any that is referred to. */
  async #keysOf(dataset: Dataset): Promise<Seed[]> {
    const { keys } = this.#parts;
    // A partitioned table's key has to include the time.
    const timeless = (columns: readonly string[]): string[] =>
      columns.filter((name) => columns.length === 1 || !IS_TIME.test(keys.columnOf(dataset, name).type ?? ""));
    const referred = keys.to(dataset).map(({ parentColumns }) => timeless(parentColumns));
    const borrowed = new Set(keys.from(dataset).flatMap(({ columns }) => (columns.length === 1 ? columns : [])));
    const partial = new Set(referred.filter(({ length }) => length > 1).flat());
    const primary = timeless(await keys.primaryKeyOf(dataset));
    const named = (await this.#columnsOf(dataset)).filter((name) => isNamedAsKey(dataset.name, name));
    const single = [...(primary.length === 1 ? primary : []), ...named].filter(
      (name) => !borrowed.has(name) && !partial.has(name),
    );
    return [...single.map((name) => [name]), ...referred].flatMap((columns) => {
      const [column, ...others] = columns.toSorted((a, b) => Number(named.includes(b)) - Number(named.includes(a)));
      return column === undefined ? [] : { asset: assetOf(dataset, column), with: others.length > 0 ? others : undefined };
    });
  }

  /** A copy's `id` may be that of anything that was joined in. It counts if it is made here, or came with the person's rows. */
  async #rowKeysIn(members: readonly Member[]): Promise<Seed[]> {
    const { dataset } = (members[0] as Member).asset;
    const sources = new Set(members.filter(isOwn).map(({ load }) => load.origin.dataset.key));
    const hashes: Seed[] = members.flatMap(({ asset, load, previous }) =>
      load.isHash && !previous?.load.isHash ? { asset } : [],
    );
    const candidates = [...(await this.#keysOf(dataset)), ...hashes];
    const seeds = await Promise.all(
      candidates.map(async (seed): Promise<Seed[]> => {
        const { origins } = await this.#parts.copies.ancestryOf(seed.asset);
        if (seed.with || origins.some(({ id }) => id === seed.asset.id)) return [seed];
        const own = origins.filter((origin) => sources.has(origin.dataset.key));
        const keysThere = (await Promise.all(own.map((origin) => this.#keysOf(origin.dataset)))).flat();
        return keysThere.filter(({ asset }) => own.some(({ id }) => id === asset.id));
      }),
    );
    return seeds.flat().filter(({ asset }) => !this.traces.some((trace) => trace.has(asset)));
  }
}

function isOwn({ load }: Member): boolean {
  return load.use === "OWN";
}
