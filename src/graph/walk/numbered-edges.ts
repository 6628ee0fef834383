import { attached } from "../../model/attached.js";
import { type ListedColumns, rootColumn } from "../../model/columns.js";
import type { ColumnEdge, Source } from "../../model/lineage.js";
import { edgeAt } from "../../model/packed-lineage.js";
import { countBefore } from "../../model/sorted.js";

/** In place of a column's number or an edge's position: it has to be found by name. */
export const BY_NAME = -1;

type Row = [column: number, position: number, target: number];
const COLUMN = 0;
const POSITION = 1;
const TARGET = 2;
const WIDTH = 3;

const tables = attached<Source, NumberedEdges>();

/**
 * A source's edges as rows of numbers, so that a walk can cross them and read no edge and no name, which lie all over
 * the heap. It is kept with the lineage, for as long as the source's dataset keeps its list of columns.
 *
 * Between the lists [id, net, tax] and [id, total], the edges tax → total, id → id and net → total give the rows
 * (column 0, edge 1, target 0), (1, 2, 1) and (2, 0, 1).
 */
export class NumberedEdges {
  readonly #source: Source;
  readonly #from: ListedColumns;
  #to: ListedColumns | undefined;
  readonly #rowCount: number;
  /** All rows in one array, in the order of columns and then of edges. */
  readonly #cells: number[];

  private constructor(source: Source, from: ListedColumns) {
    const rows = rowsOf(source, from).sort((a, b) => a[COLUMN] - b[COLUMN] || a[POSITION] - b[POSITION]);
    this.#source = source;
    this.#from = from;
    this.#rowCount = rows.length;
    this.#cells = new Array(WIDTH * rows.length);
    for (let cell = 0; cell < this.#cells.length; cell++) this.#cells[cell] = rows[(cell / WIDTH) | 0]?.[cell % WIDTH] as number;
  }

  static of(source: Source, from: ListedColumns): NumberedEdges {
    const known = tables.get(source);
    return known && known.#from === from ? known : tables.set(source, new NumberedEdges(source, from));
  }

  /** Where the rows of a column start, if it has any. */
  firstRow(column: number): number {
    return countBefore(this.#rowCount, (row) => this.#cell(row, COLUMN) < column);
  }

  /** The row after its last. */
  endRow(column: number, first: number): number {
    let end = first;
    while (end < this.#rowCount && this.#cell(end, COLUMN) === column) end++;
    return end;
  }

  /** True of a column's first row if it takes rules to follow that column: it has an indirect edge, or one from a field within it. */
  isIrregular(row: number): boolean {
    return this.#cell(row, POSITION) === BY_NAME;
  }

  edgeAt(row: number): ColumnEdge | undefined {
    return this.isIrregular(row) ? undefined : edgeAt(this.#source, this.#cell(row, POSITION));
  }

  /** The number in `to` of the column at which a row's edge ends, or `BY_NAME`. */
  targetAt(row: number, to: ListedColumns): number {
    if (this.#to !== to) this.#numberTargets(to);
    return this.#cell(row, TARGET);
  }

  #numberTargets(to: ListedColumns): void {
    this.#to = to;
    for (let row = 0; row < this.#rowCount; row++) {
      const column = this.edgeAt(row)?.to;
      this.#cells[WIDTH * row + TARGET] = (column ? to.numberOf(column) : undefined) ?? BY_NAME;
    }
  }

  #cell(row: number, field: number): number {
    return this.#cells[WIDTH * row + field] as number;
  }
}

function rowsOf({ edges }: Source, from: ListedColumns): Row[] {
  const rows: Row[] = [];
  const structs = new Set<string>();
  for (const [position, edge] of edges.entries()) {
    const root = rootColumn(edge.from);
    const column = root === edge.from ? from.numberOf(root) : undefined;
    if (column !== undefined) rows.push([column, edge.kind === "DIRECT" && edge.to !== null ? position : BY_NAME, BY_NAME]);
    if (root !== edge.from) structs.add(root.toLowerCase());
  }
  for (const [column, name] of structs.size > 0 ? from.names.entries() : [])
    if (structs.has(name.toLowerCase())) rows.push([column, BY_NAME, BY_NAME]);
  return rows;
}
