import { datasetAt } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { inBatches } from "../../model/groups.js";
import type { Key } from "../../model/hash.js";
import { once } from "../../model/once.js";
import type { TagValue } from "../../model/tags.js";
import type { Passage } from "../held-rows/graph.js";
import { sharesStock } from "../kept/stock.js";
import { taggedByContracts } from "../promises/contract-labels.js";
import { FEEDS, type Feeds, slotOf, WIRINGS, type Wiring } from "./feeds.js";
import { labelled } from "./labels.js";

/** What a walk upstream looks for, besides the tags of columns. */
export interface Sought {
  /** Of the tags on a whole dataset. */
  isSought(tag: TagValue): boolean;
  /** Gaps, and sources that are known only from a catalog or a query history. */
  unknowns: boolean;
  datasets?: ReadonlySet<Key>;
}

/** A source that a walk could go on to. */
export interface Lead {
  passage: Passage;
  dataset: Key;
  /** Left out for all of it. */
  column?: string;
}

interface Table {
  key: Key;
  places: Map<number, Place>;
  /** There once it has been read. */
  wirings?: Wiring[];
  /** The slots in which something sought starts. */
  starts?: ReadonlySet<number> | "all";
}

interface Place {
  table: Table;
  slot: number;
  /** Something sought is in it, or upstream of it. */
  matters: boolean;
  /** Those that it feeds, for as long as it is not known to matter. */
  below: Place[];
}

const PLACES_AT_ONCE = 5000;

/**
 * Most of what lies upstream of a column has no tag above it. This finds that out from what is kept between requests, so that a
 * walk reads only the lineages on the ways that matter. It decides no answer: the walk does.
 */
export class Sieve {
  readonly #reading: Reading;
  readonly #sought: Sought;
  readonly #tables = new Map<Key, Table>();
  #unexplored: Place[] = [];

  constructor(reading: Reading, sought: Sought) {
    // No literal has a part in what it finds.
    this.#reading = reading.withLiterals ?? reading;
    this.#sought = sought;
  }

  /** Those that may lead to something sought. One call at a time. */
  async sift(leads: Lead[]): Promise<Lead[]> {
    // With nothing kept, it would only read everything twice.
    if (!sharesStock(this.#reading)) return leads;
    const places = leads.map(({ dataset, column }) =>
      column === undefined ? undefined : this.#placeAt(dataset, slotOf(column)),
    );
    while (this.#unexplored.length > 0) {
      const frontier = this.#unexplored;
      this.#unexplored = [];
      await this.#read([...new Set(frontier.map(({ table }) => table))].filter(({ wirings }) => !wirings));
      for (const batch of inBatches(frontier, PLACES_AT_ONCE))
        await this.#reading.compute(() => {
          for (const place of batch) this.#explore(place);
        });
    }
    return leads.filter(
      ({ passage }, at) => places[at]?.matters !== false || (this.#sought.unknowns && passage.statement.observed),
    );
  }

  #placeAt(key: Key, slot: number): Place {
    const table = once(this.#tables, key, (): Table => ({ key, places: new Map() }));
    return once(table.places, slot, () => {
      const place = { table, slot, matters: false, below: [] };
      this.#unexplored.push(place);
      return place;
    });
  }

  #explore(place: Place): void {
    const { wirings = [], starts } = place.table;
    if (starts === "all" || starts?.has(place.slot)) mark(place);
    for (const wiring of wirings)
      wiring.eachSourceOf(place.slot, (key, slot) => {
        const source = this.#placeAt(key, slot);
        if (source.matters) mark(place);
        else source.below.push(place);
      });
  }

  async #read(tables: readonly Table[]): Promise<void> {
    const reading = this.#reading;
    const { unknowns, datasets } = this.#sought;
    const keys = tables.map(({ key }) => key);
    const [all, promised] = await Promise.all([FEEDS.getAll(reading, keys), taggedByContracts(reading)]);
    const lineages = [...new Set(all.flatMap((feeds) => feeds.lineages))];
    const wirings = new Map((await WIRINGS.getAll(reading, lineages)).map((wiring, index) => [lineages[index], wiring]));
    const inContracts = [...promised.values()];
    const tagged = tables.filter((table, index) => {
      const { lineages: own, isObserved, mayBeTagged } = all[index] as Feeds;
      table.wirings = own.map((key) => wirings.get(key) as Wiring);
      const isUnknown = unknowns && (isObserved || table.wirings.some(({ hasGaps }) => hasGaps));
      if (isUnknown || datasets?.has(table.key) || table.wirings.some(({ copiesAll }) => copiesAll)) table.starts = "all";
      return !table.starts && (mayBeTagged || inContracts.some((some) => some.has(table.key)));
    });
    await Promise.all(tagged.map((table) => this.#readTags(table)));
  }

  async #readTags(table: Table): Promise<void> {
    const { tags } = await labelled(this.#reading, await datasetAt(this.#reading, table.key));
    table.starts = tags.some((tag) => tag.column === undefined && this.#sought.isSought(tag))
      ? "all"
      : new Set(tags.flatMap(({ column }) => (column === undefined ? [] : slotOf(column))));
  }
}

/** It matters, and so does all that it is known to feed. */
function mark(start: Place): void {
  const queue = [start];
  for (const place of queue) {
    place.matters = true;
    for (const next of place.below.splice(0)) queue.push(next);
  }
}
