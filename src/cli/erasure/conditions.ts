import type { KeyColumn } from "../../model/erasure-map.js";
import { isHashed, keepsValue } from "../../model/identifier-forms.js";
import { identifier } from "../postgres/quote.js";
import { columnIn, type Table } from "./tables.js";
import { isContact, normalValue, UUID, type Values } from "./values.js";

/** Where a row is, for as long as the transaction lasts and the row is not changed. */
export interface RowRef {
  tableoid: number;
  ctid: string;
}

export const refId = ({ tableoid, ctid }: RowRef): string => `${tableoid}${ctid}`;

/** The parts of one statement on one table. Every value becomes a parameter. */
export class Conditions {
  readonly parameters: unknown[] = [];
  readonly #table: Table;
  readonly #values: Values;

  constructor(table: Table, values: Values) {
    this.#table = table;
    this.#values = values;
  }

  parameter(value: unknown, type: string): string {
    return `$${this.parameters.push(value)}::${type}`;
  }

  /** As text. */
  cell({ column, with: others, path }: Pick<KeyColumn, "column" | "with" | "path">): string {
    if (others) return `ROW(${[column, ...others].map((name) => identifier(name)).join(", ")})::text`;
    return path ? `(${identifier(column)}::jsonb #>> ${this.parameter(path, "text[]")})` : `${identifier(column)}::text`;
  }

  /** It holds one of these values, or by default of the person's. Never null. */
  holds(key: KeyColumn, values = this.#values.in(key)): string {
    return values.length === 0 || key.use === "HIDDEN" ? "false" : `coalesce(${this.#test(key, values)}, false)`;
  }

  /** The same for a WHERE clause, where it can use an index. */
  finds(key: KeyColumn, values = this.#values.in(key)): string {
    return values.length === 0 || key.use === "HIDDEN" ? "false" : this.#test(key, values);
  }

  among(rows: readonly RowRef[], alias = ""): string {
    const places = this.parameter(
      rows.map(({ ctid }) => ctid),
      "tid[]",
    );
    const tables = this.parameter(
      rows.map(({ tableoid }) => tableoid),
      "oid[]",
    );
    return `(${alias}ctid = ANY(${places}) AND (${alias}tableoid, ${alias}ctid) IN (SELECT * FROM unnest(${tables}, ${places})))`;
  }

  #test(key: KeyColumn, values: readonly string[]): string {
    const kind = this.#values.kindOf(key);
    const { base = "", category = "" } = (!key.path && !key.with && columnIn(this.#table, key.column)) || {};
    const anyOf = (cell: string, all: readonly string[], type = "text"): string =>
      `${cell} = ANY(${this.parameter([...new Set(all)], `${type}[]`)})`;
    const column = identifier(key.column);
    const numbers = isContact(kind) ? values.map((value) => normalValue(kind, value)) : values;
    if (/^int[248]$/.test(base))
      return anyOf(
        column,
        numbers.filter((value) => /^-?\d+$/.test(value) && BigInt.asIntN(64, BigInt(value)) === BigInt(value)),
        "int8",
      );
    if (category === "N" && base !== "money")
      return anyOf(
        `${column}::text::numeric`,
        numbers.filter((value) => /^-?\d+(?:\.\d+)?$/.test(value)),
        "numeric",
      );
    if (base === "uuid")
      return anyOf(
        column,
        values.filter((value) => UUID.test(value) || /^[\da-f]{32}$/i.test(value)),
        "uuid",
      );
    const cell = `(${this.cell(key)} COLLATE "default")`;
    if (key.use === "AMONG" || category === "A")
      return `regexp_split_to_array(${cell}, '[^[:alnum:]@._+-]+') && ${this.parameter(values, "text[]")}`;
    const lower = values.map((value) => value.toLowerCase());
    // PostgreSQL's own digests are bytes.
    if (key.steps.some(({ form }) => isHashed(form)))
      return anyOf(
        `lower(${cell})`,
        lower.flatMap((value) => [value, `\\x${value}`]),
      );
    if (!key.steps.every(({ form }) => keepsValue(form))) return anyOf(cell, values);
    const normal = values.map((value) => normalValue(kind, value));
    if (kind === "EMAIL" || values.every((value) => UUID.test(value)))
      return `(${anyOf(`lower(btrim(${cell}))`, normal)} OR ${anyOf(cell, values)})`;
    return isContact(kind) ? anyOf(`regexp_replace(lower(${cell}), '[^a-z0-9]', '', 'g')`, normal) : anyOf(cell, values);
  }
}
