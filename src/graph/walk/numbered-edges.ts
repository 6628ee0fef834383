import { type ListedColumns, rootColumn } from "../../model/columns.js";
import type { Source } from "../../model/lineage.js";

/** In place of a column's number or an edge's position: it has to be found by name. */
export const BY_NAME = -1;

const tables = new WeakMap<Source, NumberedEdges>();

/**
 * A source's edges as pairs of column numbers, so that a walk can cross them and read no edge and no name, which lie all over
 * the heap. It is kept with the lineage, for as long as the source's dataset keeps its list of columns.
 *
 * Between the lists [id, net, tax] and [id, total], the edges tax → total, id → id and net → total give the rows
 * (column 0, edge 1), (1, 2) and (2, 0), and the targets [1, 0, 1].
 */
export class NumberedEdges {
  readonly #source: Source;
  readonly #from: ListedColumns;
  /** Two numbers for each row, in the order of columns and then of edges. */
  readonly #rows: number[];
  #to: ListedColumns | undefined;
  #targets: number[] = [];

  private constructor(source: Source, from: ListedColumns) {
    this.#source = source;
    this.#from = from;
    const rows: [column: number, position: number][] = [];
    const structs = new Set<string>();
    for (const [position, edge] of source.edges.entries()) {
      const root = rootColumn(edge.from);
      const column = root === edge.from ? from.numberOf(root) : undefined;
      if (column !== undefined) rows.push([column, edge.kind === "DIRECT" && edge.to !== null ? position : BY_NAME]);
      if (root !== edge.from) structs.add(root.toLowerCase());
    }
    for (const [column, name] of structs.size > 0 ? from.names.entries() : [])
      if (structs.has(name.toLowerCase())) rows.push([column, BY_NAME]);
    rows.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
    this.#rows = Array.from({ length: 2 * rows.length }, (_, cell) => rows[cell >> 1]?.[cell & 1] as number);
  }

  static of(source: Source, from: ListedColumns): NumberedEdges {
    const known = tables.get(source);
    if (known && known.#from === from) return known;
    const table = new NumberedEdges(source, from);
    tables.set(source, table);
    return table;
  }

  /** Where the rows of a column start, if it has any. */
  firstRow(column: number): number {
    const rows = this.#rows;
    let low = 0;
    for (let high = rows.length >> 1; low < high; ) {
      const middle = (low + high) >> 1;
      if ((rows[2 * middle] as number) < column) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The row after its last. */
  endRow(column: number, first: number): number {
    let end = first;
    while (2 * end < this.#rows.length && this.#rows[2 * end] === column) end++;
    return end;
  }

  /**
   * The position of a row's edge among the source's. A column's first is `BY_NAME` if it takes rules to follow that column:
   * it has an indirect edge, or one from a field within it.
   */
  positionAt(row: number): number {
    return this.#rows[2 * row + 1] as number;
  }

  /** For each edge, the number of the column at which it ends. */
  targetsIn(to: ListedColumns): readonly number[] {
    if (this.#to !== to) {
      this.#targets = this.#source.edges.map((edge) => (edge.to === null ? undefined : to.numberOf(edge.to)) ?? BY_NAME);
      this.#to = to;
    }
    return this.#targets;
  }
}
