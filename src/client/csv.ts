import { isUnnamed, standInText } from "./stand-ins.js";
import { plain } from "./terminal.js";

type Cell = string | number | boolean | null | undefined;

/** A spreadsheet would run a cell that starts like this. */
const FORMULA = /^(?:\s*[=+\-@\uFF1D\uFF0B\uFF0D\uFF20]|[\t\n])/;

function csvCell(cell: Cell, index: number, row: readonly Cell[]): string {
  if (typeof cell !== "string") return String(cell ?? "");
  // A name follows its namespace, and a column its name.
  const noun = ["step", "column"].find((_, before) => isUnnamed({ namespace: row[index - before - 1] }));
  const safe = plain((noun ? standInText(cell, noun) : cell).replace(/\r\n?/g, "\n"));
  const text = FORMULA.test(safe) ? `'${safe}` : safe;
  return /[",;\n\t]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** One record for each row. Text that a spreadsheet would take for a formula gets an apostrophe before it. */
export function csvLines(header: readonly string[], rows: readonly (readonly Cell[])[]): string[] {
  return [header, ...rows].map((row) => row.map(csvCell).join(","));
}
