import { statSync } from "node:fs";
import { type CsvError, parse } from "csv-parse";
import { parseExact } from "../../ingest/events/json-text.js";
import { FileError, STANDARD_INPUT } from "./file-error.js";
import { jsonRecords } from "./json-records.js";
import { columnId, Row } from "./table-row.js";
import { streamText } from "./text-file.js";

/** What stands where a row should. */
export interface Unreadable {
  where: string;
  problem: string;
}

/** The kind of table that a file should hold. */
export interface TableKind {
  /** Whether a row has its columns. */
  fits(row: Row): boolean;
  /** Completes "FILE …" when none has. */
  mismatch: string;
}

const SEPARATORS = [",", ";", "\t", "|"];
/** A title may stand above the header. */
const LINES_SEARCHED = 50;
const LONGEST_HEAD = 2 ** 20;
const LONGEST_ROW = 64 * 2 ** 20;
/** What `psql` and its like print below a table. */
const FOOTER = /^\(?\d+ rows?\b/i;

/** The rows of a table that was exported as CSV with any separator, as JSON or as JSON Lines. It holds a few at a time. */
export class TableFile {
  readonly path: string;
  /** Once it has been read: it is a JSON array, or has a footer that counts its rows, so a cut would have shown. */
  showsItsEnd = false;
  readonly #kind: TableKind;
  #bytesRead = 0;
  #size: number | undefined;

  constructor(path: string, kind: TableKind) {
    this.path = path;
    this.#kind = kind;
  }

  fraction(): number | undefined {
    return this.#size ? this.#bytesRead / this.#size : undefined;
  }

  /** A file that ends within a row throws a FileError, after the rows before it. */
  async *rows(): AsyncGenerator<Row | Unreadable> {
    let unreadable: Unreadable | undefined;
    for await (const row of this.#rows()) {
      if (unreadable) yield unreadable;
      unreadable = row instanceof Row ? undefined : row;
      if (!unreadable) yield row;
    }
    if (unreadable)
      throw new FileError(this.path, `is cut short, or damaged at its end (${unreadable.where}: ${unreadable.problem})`);
  }

  async *#rows(): AsyncGenerator<Row | Unreadable> {
    const onBytes = (count: number): void => {
      this.#size ??= this.path === STANDARD_INPUT ? 0 : statSync(this.path).size;
      this.#bytesRead += count;
    };
    const pieces = streamText(this.path, { onBytes });
    try {
      let head = "";
      for (let piece = await pieces.next(); !piece.done; piece = await pieces.next()) {
        head += piece.value;
        if (head.length > LONGEST_HEAD || head.split("\n", LINES_SEARCHED).length === LINES_SEARCHED) break;
      }
      if (head.trim() === "") throw new FileError(this.path, "is empty");
      this.showsItsEnd = /^\s*\[\s*[{\]]/.test(head);
      yield* /^\s*(?:\{|\[\s*[{\]])/.test(head) ? this.#jsonRows(after(head, pieces)) : this.#csvRows(head, pieces);
    } finally {
      await pieces.return(undefined);
    }
  }

  async *#jsonRows(pieces: AsyncIterable<string>): AsyncGenerator<Row | Unreadable> {
    let isKnown = false;
    for await (const record of jsonRecords(pieces)) {
      const row = "text" in record ? Row.ofObject(record.where, parseExact(record.text) as Record<string, unknown>) : record;
      if (row instanceof Row && !isKnown && !this.#kind.fits(row)) throw new FileError(this.path, this.#kind.mismatch);
      isKnown ||= row instanceof Row;
      yield row;
    }
  }

  async *#csvRows(head: string, rest: AsyncIterable<string>): AsyncGenerator<Row | Unreadable> {
    const lines = head.split("\n", LINES_SEARCHED);
    const header = this.#headerIn(lines);
    const { line, delimiter, names, columns } = header;
    const read: (Row | Unreadable)[] = [];
    const parser = parse({
      delimiter,
      ltrim: names.some((name) => name.startsWith(" ")),
      relax_column_count: true,
      // Tools that separate by tabs or bars seldom quote anything.
      relax_quotes: delimiter === "\t" || delimiter === "|",
      max_record_size: LONGEST_ROW,
      on_record: (cells, { lines: count }) => {
        const where = `line ${line + 1 + count}`;
        const filled = cells.filter((cell) => cell.trim() !== "");
        const isHeader =
          cells.length === names.length &&
          cells.every((cell, index) => columnId(names[index] ?? "") === cell.toLowerCase().replace(/[^a-z0-9.]/g, ""));
        if (filled.length > 0) this.showsItsEnd = filled.length === 1 && FOOTER.test(filled[0] ?? "");
        if (filled.length === 0 || isHeader || this.showsItsEnd) return null;
        const fits = cells.length >= header.width && cells.slice(names.length).every((cell) => cell.trim() === "");
        read.push(
          fits
            ? new Row(where, columns, cells)
            : { where, problem: `it has ${cells.length} cells, and the header ${header.width}` },
        );
        return null;
      },
    });
    // Each write's callback is told too.
    parser.on("error", () => undefined).resume();
    const check = (error: unknown): void => {
      if (error) throw new FileError(this.path, csvProblem(error as CsvError, line + 1));
    };
    const start = lines.slice(0, line + 1).join("\n").length + 1;
    for await (const piece of after(head.slice(start), rest)) {
      const error = await new Promise((resolve) => parser.write(piece, resolve));
      yield* read.splice(0);
      check(error);
    }
    const error = await new Promise((resolve) => parser.end(resolve));
    yield* read;
    check(error);
  }

  #headerIn(lines: readonly string[]): Header {
    for (const [line, text] of lines.entries()) {
      for (const delimiter of SEPARATORS) {
        const names = text.split(delimiter);
        const columns = new Map(names.map((name, index) => [columnId(name), index] as const).reverse());
        const width = names.findLastIndex((name) => columnId(name) !== "") + 1;
        if (this.#kind.fits(new Row("", columns, []))) return { line, delimiter, names, columns, width };
      }
    }
    throw new FileError(this.path, this.#kind.mismatch);
  }
}

interface Header {
  /** From 0. */
  line: number;
  delimiter: string;
  names: string[];
  columns: Map<string, number>;
  /** Without the nameless columns at its end. */
  width: number;
}

async function* after(first: string, rest: AsyncIterable<string>): AsyncGenerator<string> {
  yield first;
  yield* rest;
}

/** The parser's own message quotes the row, which may hold a secret. */
function csvProblem({ code, lines }: CsvError, linesAbove: number): string {
  if (code === "CSV_QUOTE_NOT_CLOSED") return "is cut short: it ends within a quoted cell";
  const problem =
    code === "CSV_MAX_RECORD_SIZE"
      ? `a row of over ${LONGEST_ROW / 2 ** 20} MB`
      : 'a quote that is not doubled, as in "a ""b"" c"';
  return `is not valid CSV: line ${Number(lines) + linesAbove} has ${problem}`;
}
