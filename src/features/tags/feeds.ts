import type { Reading } from "../../graph/read/reading.js";
import { namesOf } from "../../graph/store/datasets.js";
import { columnHash } from "../../graph/walk/column-index.js";
import { depositGroup } from "../../model/deposits.js";
import type { Key } from "../../model/hash.js";
import type { Lineage, LineageGap } from "../../model/lineage.js";
import { type Numerals, numberAt, numberCount, numeralsOf } from "../../model/numerals.js";
import { once } from "../../model/once.js";
import { trimmed } from "../../model/shared-values.js";
import { countBefore } from "../../model/sorted.js";
import { labelsOf } from "../../model/tags.js";
import { Shelf } from "../kept/shelf.js";
import { shapesValue } from "./spread.js";

/** Which columns may ever have fed which, in a few bytes an edge. It can say too much, and never too little. */

const SLOTS = 2 ** 15;
/** An edge is the slot of its target, the index of the name that it comes from, and that of its source. */
const [TO, FROM, SOURCE, WIDTH] = [0, 1, 2, 3];

/** A column shares it with its other spellings and its nested fields, and by chance with another column. */
export function slotOf(column: string): number {
  return columnHash(column) % SLOTS;
}

/** The edges of one lineage that carry or decide values. */
export class Wiring {
  /** That may hide where any of its values come from. */
  readonly hasGaps: boolean;
  /** Columns also arrive that no edge names. */
  readonly copiesAll: boolean;
  readonly sources: Key[];
  /** The slots of the columns that have a gap of their own. */
  readonly #doubted: readonly number[];
  /** The columns that it lists, where a gap is about the others. Lineage from a facet often has that. */
  readonly #listed: string[] | undefined;
  readonly #names: string[];
  /** In the order of their targets. */
  readonly #edges: Numerals;

  constructor({ sources, columns, gaps }: Lineage) {
    const isOfUnlisted = ({ reach, only }: LineageGap): boolean => reach === "unlisted" && only === "upstream";
    this.hasGaps = gaps.some((gap) => gap.reach === "everything" || (gap.reach === "unlisted" && !isOfUnlisted(gap)));
    this.#doubted = trimmed(gaps.flatMap(({ reach }) => (typeof reach === "object" ? slotOf(reach.column) : [])));
    this.#listed = gaps.some(isOfUnlisted) ? columns : undefined;
    const names = new Map<string, number>();
    this.copiesAll = sources.some(({ copied }) => copied);
    this.sources = sources.map(({ dataset }) => dataset);
    const rows = sources.flatMap(({ edges }, index) =>
      edges.filter(shapesValue).map(({ from, to }) => [slotOf(to), once(names, from, () => names.size), index]),
    );
    const cells: number[] = [];
    for (const row of rows.sort((a, b) => (a[TO] as number) - (b[TO] as number))) cells.push(...row);
    this.#edges = numeralsOf(cells);
    this.#names = [...names.keys()];
  }

  get bytes(): number {
    return 200 + 2 * this.#edges.length + 40 * this.sources.length + 8 * (this.#names.length + (this.#listed?.length ?? 0));
  }

  /** Whether one of its other gaps may hide a source of this column. */
  doubts(column: string, slot: number): boolean {
    return this.#doubted.includes(slot) || this.#listed?.includes(column) === false;
  }

  /** `take` is given an index in `sources`, and a column there. */
  eachSourceOf(slot: number, take: (source: number, column: string) => void): void {
    const edges = this.#edges;
    const end = numberCount(edges);
    let at = WIDTH * countBefore(end / WIDTH, (edge) => numberAt(edges, WIDTH * edge + TO) < slot);
    for (; at < end && numberAt(edges, at + TO) === slot; at += WIDTH)
      take(numberAt(edges, at + SOURCE), this.#names[numberAt(edges, at + FROM)] as string);
  }
}

/** By the key of a lineage. */
export const WIRINGS = new Shelf({
  work: async (reading, key: Key) => new Wiring(await reading.content("lineages", key)),
  basis: "content",
  room: 40_000_000,
  weightOf: ({ bytes }) => bytes,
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
