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
  /** The links that lead on from it, once the walk stands there. */
  links: Link[] | undefined;
  /** Downstream: those of them that have gaps. */
  gapped: readonly Exit[];
  /** Downstream: one for each link, once the walk has looked for edges there. */
  ways: Way[] | undefined;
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
export interface Exit {
  link: Link;
  source: Source;
  farKey: Key;
}

interface Exits {
  key: Key;
  all: Exit[];
  gapped: Exit[];
}

const NONE: never[] = [];

/** Requests share the list of a dataset's readers, and with it this. */
const exitsByReaders = attached<readonly Link[], Exits>();

function exitsDown({ key, links: readers = [] }: Place): Exits {
  const known = exitsByReaders.get(readers);
  if (known?.key === key) return known;
  const all = readers.flatMap((link) => {
    const source = sourceIn(link.lineage, key);
    return source ? { link, source, farKey: link.output } : [];
  });
  return exitsByReaders.set(readers, { key, all, gapped: all.filter(({ link }) => link.lineage.gaps.length > 0) });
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
      gapped: NONE,
      ways: undefined,
      reached: undefined,
      isResized: false,
      whole: undefined,
    }));
  }

  wayUp(link: Link, source: Source): Way {
    return this.#way({ link, source, farKey: source.dataset });
  }

  waysDown(place: Place): Way[] {
    place.ways ??= exitsDown(place).all.map((exit) => this.#way(exit));
    return place.ways;
  }

  async loadLinks(stops: readonly { place: Place }[]): Promise<void> {
    const unloaded = new Set<Place>();
    for (const { place } of stops) if (!place.links) unloaded.add(place);
    const graph = this.#graph;
    const loading: Promise<void>[] = [];
    for (const place of unloaded) {
      // The first is always waited for, so that a walk which reads nothing still makes way for others.
      const known = this.#upstream || loading.length === 0 ? undefined : graph.readersAtHand?.(place.key);
      if (known) this.#takeLinks(place, known);
      else
        loading.push(
          (this.#upstream ? graph.into(place.key) : graph.outOf(place.key)).then((links) => this.#takeLinks(place, links)),
        );
    }
    await Promise.all(loading);
  }

  #takeLinks(place: Place, links: Link[]): void {
    place.links = links;
    if (!this.#upstream) place.gapped = exitsDown(place).gapped;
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
    const missing: Place[] = [];
    for (const place of this.#wanted) {
      const known = this.#graph.datasetAtHand?.(place.key);
      if (known) place.reached = new Reached(known, place.roots);
      else missing.push(place);
    }
    const datasets = await Promise.all(missing.map(({ key }) => this.#graph.dataset(key)));
    for (const [index, place] of missing.entries()) place.reached = new Reached(datasets[index] as Dataset, place.roots);
    await Promise.all([...this.#wantedWhole].map(([place, link]) => this.#listColumns(place, link)));
    this.#wanted.clear();
    this.#wantedWhole.clear();
  }

  #way({ link, source, farKey }: Exit): Way {
    return { link, source, farKey, far: this.of(farKey), numbered: undefined };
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
