import { counted } from "../../client/terminal.js";
import type { KeyColumn } from "../../model/erasure-map.js";
import { Conditions } from "./conditions.js";
import { fromOf, type Table } from "./tables.js";
import { canIdentify, isContact, normalValue, type Values } from "./values.js";

/** A table of people or a copy of one, such as a snapshot, with its key and one of a person's other identifiers. */
interface Register {
  table: Table;
  key: KeyColumn;
  other: KeyColumn;
}

/** Works out who is meant, and which of their addresses and numbers are theirs alone. */
export class Person {
  /** By identifier, the values that somebody else has or had too. */
  readonly shared = new Map<number, Set<string>>();
  readonly #values: Values;
  readonly #registers: Register[];

  constructor(tables: readonly Table[], values: Values) {
    this.#values = values;
    this.#registers = tables
      .filter(({ relation }) => relation.isPopulated)
      .flatMap((table) => {
        const given = table.columns.filter((column) => column.gives && values.kindOf(column) !== "ROW");
        const [keys, others] = [true, false].map((isKey) =>
          given.filter((column) => (values.kindOf(column) === "PERSON") === isKey),
        );
        return (keys ?? []).flatMap((key) => (others ?? []).map((other) => ({ table, key, other })));
      });
  }

  async identify(): Promise<void> {
    const values = this.#values;
    const naming = this.#registers.filter(({ other }) => other.identifier === 0);
    for (const identifier of new Set(naming.map(({ key }) => key.identifier))) {
      const registers = naming.filter(({ key }) => key.identifier === identifier);
      const keys = new Set(await this.#select(registers, "key", (where, { other }) => where.finds(other)));
      if (keys.size > 1)
        throw new Error(
          `That value is or was shared by ${counted(keys.size, "row")} of ${values.identifiers[identifier]?.name}, so it identifies nobody. Start from that column.`,
        );
      values.add(identifier, keys);
    }
    for (const [identifier, { kind }] of values.identifiers.entries()) {
      if (!isContact(kind)) continue;
      const registers = this.#registers.filter(({ other }) => other.identifier === identifier);
      const own = (await this.#select(registers, "other", (where, { key }) => where.finds(key))).filter((one) =>
        canIdentify(kind, one),
      );
      const shared = await this.#ofOthers(identifier, own);
      if (shared.size > 0) this.shared.set(identifier, shared);
      // A column of numbers drops the zeros at the start.
      const isShared = (normal: string): boolean => shared.has(normal) || shared.has(normal.replace(/^0+/, ""));
      values.add(
        identifier,
        own.filter((value) => !isShared(normalValue(kind, value))),
      );
    }
  }

  /** Those of these addresses that are known to be somebody else's, and not this person's too. */
  async othersAmong(identifier: number, addresses: readonly string[]): Promise<Set<string>> {
    const found = await this.#ofOthers(identifier, addresses);
    for (const value of this.shared.get(identifier) ?? []) found.delete(value);
    return found;
  }

  async #ofOthers(identifier: number, given: readonly string[]): Promise<Set<string>> {
    const registers = given.length > 0 ? this.#registers.filter(({ other }) => other.identifier === identifier) : [];
    const found = await this.#select(
      registers,
      "other",
      (where, { key, other }) =>
        `${where.finds(other, [...given])} AND ${where.cell(key)} IS NOT NULL AND NOT ${where.holds(key)}`,
    );
    return new Set(found.map((value) => normalValue(this.#values.kindOf({ identifier }), value)));
  }

  async #select(
    registers: readonly Register[],
    side: "key" | "other",
    test: (where: Conditions, register: Register) => string,
  ): Promise<string[]> {
    const found: string[] = [];
    for (const register of registers) {
      const { table } = register;
      const where = new Conditions(table, this.#values);
      const sql = `SELECT DISTINCT ${where.cell(register[side])} AS value FROM ${fromOf(table)} WHERE ${test(where, register)}`;
      const rows = await table.target.database.query<{ value: string | null }>(sql, where.parameters);
      for (const { value } of rows) if (value !== null) found.push(value);
    }
    return found;
  }
}
