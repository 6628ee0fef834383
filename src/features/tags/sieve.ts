import { datasetAt } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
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
  /** For datasets that cannot be listed beforehand. */
  isAlsoSought?(dataset: Key): Promise<boolean>;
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
  /** By the name of a column, as it is spelled. */
  places: Map<string, Place>;
  /** There once it has been read. */
  wirings: { wiring: Wiring; sources: Table[] }[] | undefined;
  /** The slots in which something sought starts. */
  starts: ReadonlySet<number> | "all" | undefined;
}

/** A column of a table. They are hundreds of thousands, so each is only an index in the sieve's lists. */
type Place = number;

/** In place of a place's last feed: it has none, or something sought is in it or upstream of it. */
const [NO_FEED, MATTERS] = [-1, -2];
const PLACES_AT_ONCE = 5000;

/**
 * Most of what lies upstream of a column has no tag above it. This finds that out from what is kept between requests, so that a
 * walk reads only the lineages on the ways that matter. It decides no answer: the walk does.
 */
export class Sieve {
  readonly #reading: Reading;
  readonly #sought: Sought;
  readonly #tables = new Map<Key, Table>();
  readonly #tableOf: Table[] = [];
  readonly #columnOf: string[] = [];
  /** By place, for as long as it is not known to matter: where in `feeds` the last place that it feeds is. */
  readonly #lastFeed: number[] = [];
  /** Pairs of a place that is fed, and where the feed before it is. */
  readonly #feeds: number[] = [];
  #explored = 0;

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
      column === undefined ? undefined : this.#placeAt(this.#tableAt(dataset), column),
    );
    while (this.#explored < this.#tableOf.length) {
      const end = this.#tableOf.length;
      await this.#read([...new Set(this.#tableOf.slice(this.#explored))].filter(({ wirings }) => !wirings));
      while (this.#explored < end)
        await this.#reading.compute(() => {
          for (const last = Math.min(end, this.#explored + PLACES_AT_ONCE); this.#explored < last; )
            this.#explore(this.#explored++);
        });
    }
    return leads.filter(({ passage }, at) => {
      const place = places[at];
      return place === undefined || this.#lastFeed[place] === MATTERS || (this.#sought.unknowns && passage.statement.observed);
    });
  }

  #tableAt(key: Key): Table {
    return once(this.#tables, key, (): Table => ({ key, places: new Map(), wirings: undefined, starts: undefined }));
  }

  #placeAt(table: Table, column: string): Place {
    const known = table.places.get(column);
    if (known !== undefined) return known;
    const place = this.#tableOf.push(table) - 1;
    this.#columnOf.push(column);
    this.#lastFeed.push(NO_FEED);
    table.places.set(column, place);
    return place;
  }

  #explore(place: Place): void {
    const { wirings = [], starts } = this.#tableOf[place] as Table;
    const column = this.#columnOf[place] as string;
    const slot = slotOf(column);
    const isUnknown = this.#sought.unknowns && wirings.some(({ wiring }) => wiring.doubts(column, slot));
    if (isUnknown || starts === "all" || starts?.has(slot)) this.#mark(place);
    for (const { wiring, sources } of wirings)
      wiring.eachSourceOf(slot, (index, from) => {
        const source = this.#placeAt(sources[index] as Table, from);
        const last = this.#lastFeed[source] as number;
        if (last === MATTERS) this.#mark(place);
        else this.#lastFeed[source] = this.#feeds.push(place, last) - 2;
      });
  }

  /** It matters, and so does all that it is known to feed. */
  #mark(start: Place): void {
    const queue = [start];
    for (const place of queue) {
      for (let at = this.#lastFeed[place] as number; at >= 0; at = this.#feeds[at + 1] as number)
        queue.push(this.#feeds[at] as number);
      this.#lastFeed[place] = MATTERS;
    }
  }

  async #read(tables: readonly Table[]): Promise<void> {
    const reading = this.#reading;
    const { unknowns, datasets, isAlsoSought } = this.#sought;
    const keys = tables.map(({ key }) => key);
    const [all, promised] = await Promise.all([FEEDS.getAll(reading, keys), taggedByContracts(reading)]);
    const alsoSought = isAlsoSought ? await Promise.all(keys.map(isAlsoSought)) : [];
    const lineages = [...new Set(all.flatMap((feeds) => feeds.lineages))];
    const wirings = new Map((await WIRINGS.getAll(reading, lineages)).map((wiring, index) => [lineages[index], wiring]));
    const inContracts = [...promised.values()];
    const tagged = tables.filter((table, index) => {
      const { lineages: own, isObserved, mayBeTagged } = all[index] as Feeds;
      const found = own.map((key) => wirings.get(key) as Wiring);
      table.wirings = found.map((wiring) => ({ wiring, sources: wiring.sources.map((key) => this.#tableAt(key)) }));
      const isUnknown = unknowns && (isObserved || found.some(({ hasGaps }) => hasGaps));
      if (isUnknown || alsoSought[index] || datasets?.has(table.key) || found.some(({ copiesAll }) => copiesAll))
        table.starts = "all";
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
