import type { Change, Range } from "../graph/store/store.js";
import type { TableName } from "../graph/store/tables.js";
import { once } from "../model/once.js";

/** The changes to one group, by order. */
type GroupChanges = Map<string, Change>;

/** The last change to each row. */
export class RowChanges {
  readonly #tables = new Map<TableName, Map<string, GroupChanges>>();

  add(change: Change): void {
    const groups = once(this.#tables, change.table, () => new Map<string, GroupChanges>());
    const changes = once(groups, change.group, (): GroupChanges => new Map());
    const earlier = changes.get(change.order);
    // Only the first change to a row can tell whether the store has it.
    changes.set(change.order, earlier && earlier.isNew !== change.isNew ? { ...change, isNew: earlier.isNew } : change);
  }

  at(table: TableName, group: string, order: string): Change | undefined {
    return this.#tables.get(table)?.get(group)?.get(order);
  }

  /** In no order, and whatever the range's limit. */
  within(table: TableName, { group, from = "", to }: Range): Change[] {
    const changes = this.#tables.get(table)?.get(group);
    return changes ? [...changes.values()].filter(({ order }) => order >= from && (to === undefined || order < to)) : [];
  }

  groupsOf(table: TableName): string[] {
    return [...(this.#tables.get(table)?.keys() ?? [])];
  }

  all(): Change[] {
    const changes: Change[] = [];
    for (const groups of this.#tables.values())
      for (const group of groups.values()) for (const change of group.values()) changes.push(change);
    return changes;
  }
}
