import { attached } from "../../model/attached.js";
import type { Key } from "../../model/hash.js";
import type { Source } from "../../model/lineage.js";
import { once } from "../../model/once.js";
import { NO_OUTPUT } from "../../model/records.js";
import type { Asset, Dataset } from "../read/assets.js";
import { sourceIn } from "./column-steps.js";
import type { Graph, Link } from "./graph-at.js";
import type { NumberedEdges } from "./numbered-edges.js";
import { Reached } from "./reached.js";

/** A dataset that a walk has met. */
export interface Place {
  key: Key;
  roots: Asset[];
  /** The links that lead on from it, once the walk stands there. Downstream, `ways` has one for each. */
  links: Link[] | undefined;
  ways: Way[];
  /** There once an edge leads to it, but never for `NO_OUTPUT`. */
  reached: Reached | undefined;
  /** Downstream: its rows are changed, at once or through other datasets. */
  isResized: boolean;
  /** All its columns, once an edge decides its rows. Where none is known, the dataset itself stands in. */
  whole: (string | undefined)[] | undefined;
}

/** What one link takes from one source. Many columns go that way, so what they share is looked up once. */
export interface Way extends Exit {
  far: Place;
  numbered: NumberedEdges | undefined;
}

/** The part of a way that is the same in every walk. */
interface Exit {
  link: Link;
  source: Source;
  farKey: Key;
  hasGaps: boolean;
}

/** Requests share the list of a dataset's readers, and with it this. */
const exitsByReaders = attached<readonly Link[], { key: Key; exits: Exit[] }>();

function exitOf(link: Link, source: Source, farKey: Key): Exit {
  return { link, source, farKey, hasGaps: link.lineage.gaps.length > 0 };
}

function exitsDown(readers: readonly Link[], key: Key): Exit[] {
  const known = exitsByReaders.get(readers);
  if (known?.key === key) return known.exits;
  const exits = readers.flatMap((link) => {
    const source = sourceIn(link.lineage, key);
    return source ? exitOf(link, source, link.output) : [];
  });
  exitsByReaders.set(readers, { key, exits });
  return exits;
}

/** The part of a graph that one walk has loaded. What a frontier needs is asked for together. */
export class Places {
  readonly #graph: Graph;
  readonly #upstream: boolean;
  readonly #byKey = new Map<Key, Place>();
  readonly #wanted = new Set<Place>();
  readonly #wantedWhole = new Map<Place, Link>();

  constructor(graph: Graph, upstream: boolean) {
    this.#graph = graph;
    this.#upstream = upstream;
  }

  of(key: Key): Place {
    return once(this.#byKey, key, () => ({
      key,
      roots: [],
      links: undefined,
      ways: [],
      reached: undefined,
      isResized: false,
      whole: undefined,
    }));
  }

  wayUp(link: Link, source: Source): Way {
    return this.#way(exitOf(link, source, source.dataset));
  }

  async loadLinks(stops: readonly { place: Place }[]): Promise<void> {
    const unloaded = new Set<Place>();
    for (const { place } of stops) if (!place.links) unloaded.add(place);
    const places = [...unloaded];
    const found = await Promise.all(places.map(({ key }) => (this.#upstream ? this.#graph.into(key) : this.#graph.outOf(key))));
    for (const [index, place] of places.entries()) {
      place.links = found[index] as Link[];
      if (!this.#upstream) place.ways = exitsDown(place.links, place.key).map((exit) => this.#way(exit));
    }
  }

  /** `loadWanted` will give the way's far end its `reached`. */
  want({ far }: Way): void {
    if (!far.reached && far.key !== NO_OUTPUT) this.#wanted.add(far);
  }

  /** And its `whole`. */
  wantWhole({ far, link }: Way): void {
    if (!far.whole) this.#wantedWhole.set(far, link);
  }

  async loadWanted(): Promise<void> {
    const places = [...this.#wanted];
    const datasets = await Promise.all(places.map(({ key }) => this.#graph.dataset(key)));
    for (const [index, place] of places.entries()) place.reached = new Reached(datasets[index] as Dataset, place.roots);
    await Promise.all([...this.#wantedWhole].map(([place, link]) => this.#listColumns(place, link)));
    this.#wanted.clear();
    this.#wantedWhole.clear();
  }

  #way({ link, source, farKey, hasGaps }: Exit): Way {
    return { link, source, farKey, hasGaps, far: this.of(farKey), numbered: undefined };
  }

  /** Where a dataset's list may lack columns, those that its readers use count too. */
  async #listColumns(place: Place, { lineage }: Link): Promise<void> {
    const { key, reached } = place;
    if (!reached) return;
    const isComplete = reached.dataset.state?.complete;
    const readers = isComplete ? [] : await this.#graph.outOf(key);
    const read = readers.flatMap((reader) => sourceIn(reader.lineage, key)?.edges.map(({ from }) => from) ?? []);
    const columns = new Set([...reached.listed.names, ...(isComplete ? [] : lineage.columns), ...read]);
    place.isResized = true;
    place.whole = columns.size > 0 ? [...columns] : [undefined];
  }
}
