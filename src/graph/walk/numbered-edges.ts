import { attached } from "../../model/attached.js";
import { type ListedColumns, rootColumn } from "../../model/columns.js";
import type { ColumnEdge, Source } from "../../model/lineage.js";
import { type Numerals, numberAt, numberCount, numeralsOf } from "../../model/numerals.js";
import { edgeAt } from "../../model/packed-lineage.js";

/** In place of a column's number or an edge's position: it has to be found by name. */
export const BY_NAME = -1;

type Row = [column: number, position: number];

const tables = attached<Source, NumberedEdges>();

/**
 * A source's edges as rows of numbers, so that a walk can cross them and read no edge and no name, which lie all over
 * the heap. It is kept with the lineage, for as long as the source's dataset keeps its list of columns.
 *
 * Between the lists [id, net, tax] and [id, total], the edges tax → total, id → id and net → total give the rows
 * (edge 1, target 0), (2, 1) and (0, 1), one for each column.
 */
export class NumberedEdges {
  readonly #source: Source;
  readonly #from: ListedColumns;
  #to: ListedColumns | undefined;
  /** By column, and once more for the end. The rows are in the order of columns, and then of edges. */
  readonly #firstRows: Numerals;
  readonly #positions: Numerals;
  #targets: Numerals = "";

  private constructor(source: Source, from: ListedColumns) {
    const rows = rowsOf(source, from).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
    const firstRows: number[] = [];
    for (const [row, [column]] of rows.entries()) while (firstRows.length <= column) firstRows.push(row);
    while (firstRows.length <= from.names.length) firstRows.push(rows.length);
    this.#source = source;
    this.#from = from;
    this.#firstRows = numeralsOf(firstRows);
    this.#positions = numeralsOf(rows.map(([, position]) => position));
  }

  static of(source: Source, from: ListedColumns): NumberedEdges {
    const known = tables.get(source);
    return known && known.#from === from ? known : tables.set(source, new NumberedEdges(source, from));
  }

  /** The rows of a column end where those of the next start. */
  firstRow(column: number): number {
    return numberAt(this.#firstRows, column);
  }

  /** True of a column's first row if it takes rules to follow that column: it has an indirect edge, or one from a field within it. */
  isIrregular(row: number): boolean {
    return numberAt(this.#positions, row) === BY_NAME;
  }

  edgeAt(row: number): ColumnEdge | undefined {
    return this.isIrregular(row) ? undefined : edgeAt(this.#source, numberAt(this.#positions, row));
  }

  /** The number in `to` of the column at which a row's edge ends, or `BY_NAME`. */
  targetAt(row: number, to: ListedColumns): number {
    if (this.#to !== to) this.#numberTargets(to);
    return numberAt(this.#targets, row);
  }

  #numberTargets(to: ListedColumns): void {
    const columns = Array.from({ length: numberCount(this.#positions) }, (_, row) => this.edgeAt(row)?.to);
    this.#to = to;
    this.#targets = numeralsOf(columns.map((column) => (column ? to.numberOf(column) : undefined) ?? BY_NAME));
  }
}

function rowsOf({ edges }: Source, from: ListedColumns): Row[] {
  const rows: Row[] = [];
  const structs = new Set<string>();
  for (const [position, edge] of edges.entries()) {
    const root = rootColumn(edge.from);
    const column = root === edge.from ? from.numberOf(root) : undefined;
    if (column !== undefined) rows.push([column, edge.kind === "DIRECT" && edge.to !== null ? position : BY_NAME]);
    if (root !== edge.from) structs.add(root.toLowerCase());
  }
  for (const [column, name] of structs.size > 0 ? from.names.entries() : [])
    if (structs.has(name.toLowerCase())) rows.push([column, BY_NAME]);
  return rows;
}
