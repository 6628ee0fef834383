import type { Reading } from "../../graph/read/reading.js";
import { namesOf } from "../../graph/store/datasets.js";
import { columnHash, countBelow } from "../../graph/walk/column-index.js";
import { depositGroup } from "../../model/deposits.js";
import type { Key } from "../../model/hash.js";
import type { Lineage } from "../../model/lineage.js";
import { labelsOf } from "../../model/tags.js";
import { Shelf } from "../kept/shelf.js";
import { shapesValue } from "./spread.js";

/** Which columns may ever have fed which, in a few bytes an edge. It can say too much, and never too little. */

const SLOTS = 2 ** 16;
/** An edge is one number: the slots of its two ends, and the index of its source, in the 53 bits that a number holds exactly. */
const SOURCES = 2 ** 21;

/** A column shares it with its other spellings and its nested fields, and by chance with another column. */
export function slotOf(column: string): number {
  return columnHash(column) % SLOTS;
}

/** The edges of one lineage that carry or decide values. */
export class Wiring {
  readonly hasGaps: boolean;
  /** Columns also arrive that no edge names. */
  readonly copiesAll: boolean;
  readonly #sources: Key[];
  readonly #edges: number[];

  constructor({ sources, gaps }: Lineage) {
    this.hasGaps = gaps.length > 0;
    this.copiesAll = sources.some(({ copied }) => copied);
    this.#sources = sources.map(({ dataset }) => dataset);
    this.#edges = sources
      .flatMap(({ edges }, index) =>
        edges.filter(shapesValue).map(({ from, to }) => (slotOf(to) * SLOTS + slotOf(from)) * SOURCES + index),
      )
      .toSorted((a, b) => a - b);
  }

  get size(): number {
    return this.#edges.length + 8 * this.#sources.length;
  }

  eachSourceOf(slot: number, take: (dataset: Key, slot: number) => void): void {
    const least = slot * SLOTS * SOURCES;
    const end = countBelow(this.#edges, least + SLOTS * SOURCES);
    for (let at = countBelow(this.#edges, least); at < end; at++) {
      const edge = (this.#edges[at] as number) - least;
      take(this.#sources[edge % SOURCES] as Key, Math.floor(edge / SOURCES));
    }
  }
}

/** By the key of a lineage. */
export const WIRINGS = new Shelf({
  work: async (reading, key: Key) => new Wiring(await reading.content("lineages", key)),
  basis: "content",
  room: 3_000_000,
  weightOf: ({ size }) => 30 + size,
});

export interface Feeds {
  /** Of today, and all that have put rows there. */
  lineages: Key[];
  /** One of them is known from a catalog or a query history. */
  isObserved: boolean;
  /** By an event or a person. */
  mayBeTagged: boolean;
}

/** By dataset. */
export const FEEDS = new Shelf({ work: feedsOf, basis: "dataset" });

async function feedsOf(reading: Reading, key: Key): Promise<Feeds> {
  const [names, flows, fillings] = await Promise.all([
    namesOf(reading, key),
    reading.scan("flows", { group: key }),
    reading.scan("fillings", { group: key }),
  ]);
  const today = flows.flatMap(({ value }) => value.head?.statements ?? []);
  const known = new Set(today.map(({ job, lineage }) => job + lineage));
  const earlier = await Promise.all(
    fillings.map(({ value }) =>
      known.has(value.job + value.lineage) ? undefined : reading.newest("deposits", depositGroup(value)),
    ),
  );
  const statements = [...today, ...earlier.flatMap((row) => row?.value ?? [])];
  return {
    lineages: [...new Set(statements.map(({ lineage }) => lineage))],
    isObserved: statements.some(({ observed }) => observed),
    // The journal lists a change of tags only for a dataset that is indexed.
    mayBeTagged: !names[0]?.indexed || labelsOf(names).tags.length > 0,
  };
}
