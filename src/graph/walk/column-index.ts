import { rootColumn } from "../../model/columns.js";
import { countBefore } from "../../model/sorted.js";

const HASH_BITS = 24;
/** An entry is one number: a hash times this, plus a position. Both fit in the 53 bits that a number holds exactly. */
const POSITIONS = 2 ** (53 - HASH_BITS);

/** The same for every spelling of a column and for the fields within it, as for `address` and `Address.City`. It is FNV-1a. */
export function columnHash(column: string): number {
  const name = rootColumn(column).toLowerCase();
  let hash = 0x811c9dc5;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
  return hash >>> (32 - HASH_BITS);
}

/** How many of some sorted numbers are less than `bound`. */
export function countBelow(sorted: readonly number[], bound: number): number {
  return countBefore(sorted.length, (index) => (sorted[index] as number) < bound);
}

/**
 * Where a column may be in a list of names. Two names can share a hash, so the caller checks what it is given.
 * Every cached lineage has some of these, so it is one sorted array: eight bytes a name, and nothing for the collector to follow.
 */
export class ColumnIndex {
  readonly #entries: number[];

  constructor(columns: readonly (string | null)[]) {
    const entries = columns.map((column, position) => (column === null ? -1 : columnHash(column) * POSITIONS + position));
    this.#entries = entries.sort((a, b) => a - b);
  }

  /** In the order of the list. */
  positionsOf(column: string): number[] {
    const entries = this.#entries;
    const least = columnHash(column) * POSITIONS;
    const positions: number[] = [];
    for (let at = countBelow(entries, least); at < entries.length && (entries[at] as number) < least + POSITIONS; at++)
      positions.push(((entries[at] as number) - least) | 0);
    return positions;
  }
}
