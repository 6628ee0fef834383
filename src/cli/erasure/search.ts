import type { KeyColumn } from "../../model/erasure-map.js";
import { identifier } from "../postgres/quote.js";
import { Conditions, type RowRef } from "./conditions.js";
import type { Person } from "./person.js";
import type { RelationColumn } from "./relations.js";
import { fromOf, type Table } from "./tables.js";
import type { Values } from "./values.js";
import { otherAddressesIn, type Row, type Verdict, verdictOn } from "./verdict.js";

export type Rows = Record<Verdict, Row[]>;
export type Findings = Map<Table, Rows>;

interface Selected extends RowRef {
  hits: boolean[];
  cells: (string | null)[];
  texts: (string | null)[];
  numbered: (boolean | null)[];
}

export const NO_ROWS: Rows = { OWN: [], LISTED: [], SHARED: [] };

const mayHaveText = ({ category, base }: RelationColumn): boolean =>
  "SAC".includes(category) || /^(?:jsonb?|xml|hstore|tsvector|uuid|bytea)$/.test(base);

const mayHaveLongNumber = ({ base }: RelationColumn): boolean => /^(?:int[48]|numeric|float8)$/.test(base);

/** Finds a person's rows in every table. Each that is found may give the keys of further ones, as an order does for its lines. */
export class Search {
  readonly #tables: readonly Table[];
  readonly #values: Values;
  readonly #person: Person;

  constructor(tables: readonly Table[], values: Values, person: Person) {
    const learnedAt = ({ columns }: Table): number =>
      Math.min(...columns.map((key) => key.identifier), values.identifiers.length);
    this.#tables = tables.toSorted((a, b) => learnedAt(a) - learnedAt(b));
    this.#values = values;
    this.#person = person;
  }

  async run(): Promise<Findings> {
    const findings: Findings = new Map();
    const searchedWith = new Map<Table, string>();
    const knowledgeOf = ({ columns }: Table): string =>
      JSON.stringify([this.#values.marks?.sql, this.#values.numbers, columns.map((key) => this.#values.countOf(key.identifier))]);
    for (let isStale = true; isStale; ) {
      isStale = false;
      for (const table of this.#tables) {
        if (searchedWith.get(table) === knowledgeOf(table)) continue;
        isStale = true;
        searchedWith.set(table, knowledgeOf(table));
        const rows = await this.#judged(table, await this.#rowsOf(table));
        findings.set(table, rows);
        await this.#learnFrom(table, rows.OWN);
      }
    }
    return findings;
  }

  async #rowsOf(table: Table): Promise<Row[]> {
    const values = this.#values;
    const { marks, numbers } = values;
    const keys = table.columns.filter((key) => key.use !== "HIDDEN" && !(key.use === "AMONG" && values.kindOf(key) === "ROW"));
    const withText = table.relation.columns.filter(mayHaveText).map(({ name }) => name);
    const swept = marks ? withText : [];
    const isUnkeyed = (name: string): boolean => !keys.some(({ column, path }) => column === name && !path);
    const unkeyed = numbers ? withText.filter(isUnkeyed) : [];
    const digits = values.longNumbers.filter((value) => /^\d+$/.test(value));
    const withNumber = table.relation.columns.filter(mayHaveLongNumber).map(({ name }) => name);
    const numeric = digits.length > 0 ? withNumber.filter(isUnkeyed) : [];
    const numbered = [...unkeyed, ...numeric];
    if (!table.relation.isPopulated || keys.length + swept.length + numbered.length === 0) return [];
    const where = new Conditions(table, values);
    const pattern = swept.length > 0 && where.parameter(marks?.sql, "text");
    const tests = keys.map((key) => where.finds(key));
    const matching = (names: readonly string[], parameter: string | false): string[] =>
      names.map((name) => `${identifier(name)}::text COLLATE "default" ~* ${parameter}`);
    const markTests = matching(swept, pattern);
    const numberTests = [
      ...matching(unkeyed, unkeyed.length > 0 && where.parameter(numbers, "text")),
      ...numeric.map((name) => `${identifier(name)} = ANY(${where.parameter(digits, "numeric[]")})`),
    ];
    const selected = await table.target.database.query<Selected>(
      `SELECT tableoid, ctid::text, ARRAY[${tests}]::boolean[] AS hits, ARRAY[${numberTests}]::boolean[] AS numbered,
         ARRAY[${keys.map((key) => `${where.cell(key)} COLLATE "default"`)}]::text[] AS cells,
         ARRAY[${swept.map((name, index) => `CASE WHEN ${markTests[index]} THEN ${identifier(name)}::text COLLATE "default" END`)}]::text[] AS texts
       FROM ${fromOf(table)} WHERE ${[...tests, ...markTests, ...numberTests].join(" OR ")}`,
      where.parameters,
    );
    // In a column of addresses, a longer one is somebody else's.
    const isOfAddresses = (name: string): boolean =>
      keys.some((key) => key.column === name && !key.path && values.kindOf(key) === "EMAIL");
    const lookalikes = selected.map(({ texts }) =>
      swept.map((name, index) => (texts[index] && !isOfAddresses(name) ? values.lookalikesIn(texts[index]) : [])),
    );
    const ofOthers = await this.#othersAmong(lookalikes.flat(2));
    return selected.flatMap(({ tableoid, ctid, hits, cells, texts, numbered: hasNumber }, row) => {
      const marked = swept.flatMap((name, index) => {
        const text = texts[index];
        return text && marks && text.search(marks.text) >= 0 ? [[name, text] as const] : [];
      });
      const doubtful = [
        ...numbered.filter((_, index) => hasNumber[index]),
        ...swept.filter((_, index) => lookalikes[row]?.[index]?.some((address) => !ofOthers.has(address))),
      ];
      if (!hits.includes(true) && marked.length + doubtful.length === 0) return [];
      const found = keys.map((key, index) => ({ key, value: cells[index] ?? null, isTheirs: hits[index] === true }));
      return { tableoid, ctid, cells: found, marked: new Map(marked), doubtful };
    });
  }

  #othersAmong(addresses: readonly string[]): Promise<Set<string>> {
    const emails = this.#values.identifiers.findIndex(({ kind }) => kind === "EMAIL");
    return this.#person.othersAmong(emails, [...new Set(addresses)]);
  }

  async #judged(table: Table, rows: readonly Row[]): Promise<Rows> {
    const values = this.#values;
    const ofOthers = await this.#othersAmong(rows.flatMap((row) => otherAddressesIn(row, values)));
    const judged: Rows = { OWN: [], LISTED: [], SHARED: [] };
    for (const row of rows) judged[verdictOn(row, table, values, ofOthers)].push(row);
    return judged;
  }

  async #learnFrom(table: Table, own: readonly Row[]): Promise<void> {
    const values = this.#values;
    const cells = own.flatMap((row) => row.cells);
    // Another spelling of an address has other hashes.
    for (const { key, value, isTheirs } of cells)
      if (
        isTheirs &&
        value &&
        key.use === "OWN" &&
        key.steps.length === 0 &&
        values.kindOf(key) === "EMAIL" &&
        !value.startsWith("{")
      )
        values.add(key.identifier, [value]);
    for (const key of table.columns.filter((one) => one.gives && values.kindOf(one) === "ROW")) {
      const fresh = new Set(cells.flatMap((cell) => (cell.key === key && !cell.isTheirs && cell.value) || []));
      for (const other of fresh.size > 0 ? this.#tables : []) {
        const there = other.columns.find(({ gives, identifier: index }) => gives && index === key.identifier);
        if (there && fresh.size > 0)
          for (const value of await this.#inOthersRows(other, there, [...fresh], other === table ? own : undefined))
            fresh.delete(value);
      }
      values.add(key.identifier, fresh);
    }
  }

  /** A key that somebody else's row has too, as an order that changed hands does, leads to nothing that is this person's alone. */
  async #inOthersRows(table: Table, key: KeyColumn, candidates: string[], own: readonly Row[] | undefined): Promise<string[]> {
    const owners = table.columns.filter(({ owns }) => owns);
    if (!table.relation.isPopulated || (owners.length === 0 && !own)) return [];
    const where = new Conditions(table, this.#values);
    const isOthers =
      owners.map((owner) => `${where.cell(owner)} IS NOT NULL AND NOT ${where.holds(owner)}`).join(" OR ") || "true";
    const rows = await table.target.database.query<{ value: string }>(
      `SELECT DISTINCT ${where.cell(key)} AS value FROM ${fromOf(table)}
       WHERE ${where.finds(key, candidates)} AND (${isOthers})${own ? ` AND NOT ${where.among(own)}` : ""}`,
      where.parameters,
    );
    return rows.map(({ value }) => value);
  }
}
