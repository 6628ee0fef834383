import { groupedBy } from "../../model/groups.js";

/** One table came just before another, in an earlier file. */
export type Succession = readonly [first: string, next: string];

export function schemaOf(table: string): string {
  return table.slice(0, table.lastIndexOf("."));
}

/**
 * A file that was cut between two rows looks whole, and what followed the cut looks dropped. This judges, for a file that does
 * not show that it is whole, which of the tables that it lacks may only have been cut off.
 */
export class PossibleCut {
  readonly listsColumns: boolean;
  /** Those whose last rows may be missing: the last table, or all of them where their rows are mixed. */
  readonly unfinished: readonly string[];
  /** In the order of their first rows. */
  readonly #places: Map<string, number>;

  /** `tables` has an entry for each run of rows. */
  constructor(tables: readonly string[], listsColumns: boolean) {
    const distinct = [...new Set(tables)];
    this.#places = new Map(distinct.map((table, place) => [table, place]));
    this.unfinished = distinct.length < tables.length ? distinct : tables.slice(-1);
    this.listsColumns = listsColumns;
  }

  /** A table has surely gone only if the export keeps its order, and the file has one that used to follow it. */
  mayHide(missing: readonly string[], earlier: readonly Succession[]): string[] {
    const places = this.#places;
    const schemas = new Set([...places.keys()].map(schemaOf));
    const own = missing.filter((name) => schemas.has(schemaOf(name)));
    const isReordered = earlier.some(([first, next]) => (places.get(first) ?? -1) > (places.get(next) ?? Infinity));
    // The first few rows of any file may be in order by chance.
    if (isReordered || own.length >= places.size) return own;
    const before = groupedBy(earlier, ([, next]) => next);
    const passed = new Set(places.keys());
    for (const table of passed) for (const [first] of before.get(table) ?? []) passed.add(first);
    return own.filter((name) => !passed.has(name));
  }
}
