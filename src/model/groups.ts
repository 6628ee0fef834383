const ITEMS_AT_ONCE = 200;

/** The items of each key, in the order given. It is `Map.groupBy`, which Node 20 lacks. */
export function groupedBy<Item, Group>(items: readonly Item[], groupOf: (item: Item) => Group): Map<Group, Item[]> {
  const groups = new Map<Group, Item[]>();
  for (const item of items) {
    const group = groupOf(item);
    if (!groups.get(group)?.push(item)) groups.set(group, [item]);
  }
  return groups;
}

/** `[1, 2, 3]` in batches of 2 is `[1, 2]` and `[3]`. No items give no batch. */
export function inBatches<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));
}

/** As `Promise.all(items.map(work))`, but what the work holds on its way is let go batch by batch, while that is cheap for the collector. */
export async function mapInBatches<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
  size = ITEMS_AT_ONCE,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const batch of inBatches(items, size)) results.push(...(await Promise.all(batch.map((item) => work(item)))));
  return results;
}
