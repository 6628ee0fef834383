import type { Change, Range, Row } from "../graph/store/store.js";
import type { TableName } from "../graph/store/tables.js";
import { LAST } from "../model/stamp.js";

/** Every run asks for the newest row of its flow in these, which is nearly always its own, or none. */
const TABLES: readonly TableName[] = ["statements", "bareWrites", "declarations"];
const GROUPS_OF_A_TABLE = 30_000;

/** For each group that has been read to its end, an order that no row comes after, stored or not. It is empty where there is no row. */
export class GroupEnds {
  readonly #ends = new Map(TABLES.map((table) => [table, new Map<string, string>()]));

  of(table: TableName, group: string): string | undefined {
    return this.#ends.get(table)?.get(group);
  }

  noteChange({ table, group, order }: Change): void {
    const end = this.of(table, group);
    if (end !== undefined && order > end) this.#ends.get(table)?.set(group, order);
  }

  /** `stored` is what the store gave for the range, and `changed` gives the rows of the group that it may not know of yet. */
  noteScan(table: TableName, range: Range, stored: readonly Row<TableName>[], changed: () => Change[]): void {
    const ends = this.#ends.get(table);
    if (!ends || !range.descending || range.from || (range.to ?? LAST) < LAST) return;
    if (ends.size >= GROUPS_OF_A_TABLE && !ends.has(range.group)) return;
    let end = stored[0]?.order ?? "";
    for (const { order } of changed()) if (order > end) end = order;
    ends.set(range.group, end);
  }
}
