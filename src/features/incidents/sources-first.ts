import type { Key } from "../../model/hash.js";

/** These datasets and all above them, each after its sources, but where they form a cycle. */
export function sourcesFirst(starts: Iterable<Key>, sourcesOf: (key: Key) => readonly Key[] | undefined): Key[] {
  const ordered: Key[] = [];
  const met = new Set<Key>();
  const entered: Key[] = [];
  // A null lies below the sources of each dataset that has been entered.
  const stack: (Key | null)[] = [...starts];
  for (let key = stack.pop(); key !== undefined; key = stack.pop()) {
    if (key === null) ordered.push(entered.pop() ?? "");
    else if (!met.has(key)) {
      met.add(key);
      entered.push(key);
      stack.push(null);
      for (const source of sourcesOf(key) ?? []) stack.push(source);
    }
  }
  return ordered;
}
