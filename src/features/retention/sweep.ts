import { setImmediate as nextTurn } from "node:timers/promises";
import { GRAPH_REVISION } from "../../graph/progress.js";
import { pagesOf } from "../../graph/store/pages.js";
import type { Change, Row, Store } from "../../graph/store/store.js";
import { CONTENT_TABLES, type ContentTable, isDerived, TABLE_NAMES, type TableName } from "../../graph/store/tables.js";
import { depositGroup } from "../../model/deposits.js";
import { inBatches } from "../../model/groups.js";
import { KEY_LENGTH, type Key } from "../../model/hash.js";
import { once } from "../../model/once.js";

const PAGE = 500;
const KEY = new RegExp(`(?<![\\w-])[\\w-]{${KEY_LENGTH}}(?![\\w-])`, "g");

/**
 * Removes the SQL, lineages and lists of columns that no derived row names any more. A row names content wherever the key
 * stands in it, so a new kind of row needs no telling. False if the graph changed meanwhile.
 */
export async function sweepContent(store: Store, stopping: AbortSignal): Promise<boolean> {
  let expected = await store.counter(GRAPH_REVISION);
  const remove = async (rows: readonly Pick<Change, "table" | "group" | "order">[]): Promise<boolean> => {
    for (const batch of inBatches(rows, PAGE)) {
      const changes = batch.map((row) => ({ ...row, value: undefined }) as Change);
      if (!(await store.commit(changes, { counter: GRAPH_REVISION, expected: expected++ }))) return false;
    }
    return true;
  };
  const visit = async <T extends TableName>(table: T, look: (rows: Row<T>[]) => unknown): Promise<void> => {
    for await (const rows of pagesOf(store, table, PAGE)) {
      stopping.throwIfAborted();
      await look(rows);
      await nextTurn();
    }
  };

  const unfilled: Pick<Change, "table" | "group" | "order">[] = [];
  await visit("fillings", async (rows) => {
    const deposits = await store.count(
      "deposits",
      rows.map(({ value }) => ({ group: depositGroup(value), limit: 1 })),
    );
    for (const [index, { group, order }] of rows.entries())
      if (deposits[index] === 0) unfilled.push({ table: "fillings", group, order });
  });
  if (!(await remove(unfilled))) return false;

  const unnamed = new Map<Key, ContentTable[]>();
  for (const table of CONTENT_TABLES)
    await visit(table, (rows) => rows.map(({ group }) => once(unnamed, group, () => []).push(table)));
  for (const table of TABLE_NAMES.filter(isDerived))
    await visit(table, (rows) =>
      JSON.stringify(rows)
        .match(KEY)
        ?.map((key) => unnamed.delete(key)),
    );
  return remove([...unnamed].flatMap(([group, tables]) => tables.map((table) => ({ table, group, order: "" }))));
}
