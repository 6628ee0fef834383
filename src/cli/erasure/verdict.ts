import { contactIn, namesBystander } from "../../model/column-hints.js";
import type { KeyColumn } from "../../model/erasure-map.js";
import type { RowRef } from "./conditions.js";
import type { Table } from "./tables.js";
import { canIdentify, isContact, normalValue, type Values } from "./values.js";

/** A row in which something of the person's was found. */
export interface Row extends RowRef {
  /** Each of the table's key columns, with whether it holds one of the person's values. */
  cells: { key: KeyColumn; value: string | null; isTheirs: boolean }[];
  /** By column, the texts that have one of their marks. */
  marked: Map<string, string>;
  /** The columns with a number or a part of a word that may be theirs. */
  doubtful: string[];
}

/** OWN: it is the person's. LISTED: it is nobody's, and lists them. SHARED: it is somebody else's too, or may be. */
export type Verdict = "OWN" | "LISTED" | "SHARED";

const ANONYMOUS = /^(?:|0|-\d+|erased-.*)$/;
const NAMES_ITS_SUBJECT =
  /(?:^|_)(?:login|user|username|account|recipient|to|subscriber|member|customer|identifier|addr|address|mail)$/i;
const ANY_ADDRESS = /[\p{L}\p{N}]@[\p{L}\p{N}]/u;

/** The addresses in a row that are not the person's. */
export function otherAddressesIn({ cells }: Row, values: Values): string[] {
  return cells.flatMap(({ key, value, isTheirs }) =>
    !isTheirs && key.use === "OWN" && values.kindOf(key) === "EMAIL" && value && canIdentify("EMAIL", value)
      ? normalValue("EMAIL", value)
      : [],
  );
}

/** `ofOthers` are addresses that are known to be other people's. */
export function verdictOn(row: Row, table: Table, values: Values, ofOthers: ReadonlySet<string>): Verdict {
  const owners = row.cells.filter(({ key }) => key.owns);
  const others = owners.filter(({ value, isTheirs }) => !isTheirs && !ANONYMOUS.test(value ?? ""));
  const theirs = owners.filter(({ isTheirs }) => isTheirs);
  if (theirs.length > 0)
    return others.some(({ key }) => theirs.some((one) => one.key.identifier === key.identifier)) ? "SHARED" : "OWN";
  const addresses = otherAddressesIn(row, values);
  if (others.length > 0 || addresses.some((address) => ofOthers.has(address))) return "SHARED";

  const kinds = row.cells.flatMap(({ key, isTheirs }) => (isTheirs && key.use === "OWN" ? [values.kindOf(key)] : []));
  if (kinds.some((kind) => kind === "EMAIL" || !isContact(kind))) return "OWN";
  // A household shares a phone, and need not be among the customers.
  if (addresses.length > 0) return "SHARED";
  if (kinds.length > 0 || [...row.marked].some(([column, text]) => isAboutThem(column, text, table, values))) return "OWN";
  return row.marked.size > 0 ? "LISTED" : "SHARED";
}

/** Whether the text is the person's mark alone, in a column that says whose row it is, or a document about them and nobody else. */
function isAboutThem(column: string, text: string, { relation, columns }: Table, values: Values): boolean {
  const isAside = (name: string): boolean => namesBystander(relation.name, name, relation.columns);
  const without = (whole: string): string => whole.replace(values.marks?.text ?? "", "");
  const isMark = (value: string): boolean => value.trim() !== "" && /^(?:\\x)?$/.test(without(value.trim()));
  if (isAside(column) || columns.some((key) => key.column === column && (key.use === "AMONG" || key.use === "MENTION")))
    return false;
  if (isMark(text)) return !text.includes("@") || NAMES_ITS_SUBJECT.test(column);
  if (!text.trimStart().startsWith("{") || ANY_ADDRESS.test(without(text))) return false;
  return [...text.matchAll(/"([^"\\]+)"\s*:\s*"((?:[^"\\]|\\u){1,500})"/g)].some(
    ([, name = "", value = ""]) => isMark(value) && !isAside(name) && (contactIn({ name }) === "EMAIL" || !value.includes("@")),
  );
}

/** The columns of a row that still have one of the person's own identifiers. The key of an order is nobody's. */
export function columnsShowing({ cells, marked, doubtful }: Row, values: Values): string[] {
  return [
    ...cells.flatMap(({ key, isTheirs }) => (isTheirs && values.kindOf(key) !== "ROW" ? key.column : [])),
    ...marked.keys(),
    ...doubtful,
  ];
}
