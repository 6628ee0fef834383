import { randomUUID } from "node:crypto";
import { GRAPH_REVISION } from "../../graph/progress.js";
import type { Address, Change, Store } from "../../graph/store/store.js";
import type { JournalPlace } from "../../model/reshapes.js";

/** The rows form a ring. A reader that has fallen further behind starts afresh. */
const ROWS_KEPT = 1000;
const MOST_ITEMS_IN_A_ROW = 20_000;

export type Lists<Field extends string> = Record<Field, string[]>;

export interface JournalNews<Field extends string> {
  revision: number;
  /** To ask from next time. What is read from the store after this call is at least as new, but a cached row may not be. */
  place?: JournalPlace;
  /** Left out where anything may have changed. */
  changes?: Lists<Field>;
}

/**
 * The leader lists with each commit what that has changed, so that any process can keep what it has worked out across revisions,
 * and read again only what is listed.
 */
export class Journal<Field extends string> {
  readonly #group: string;
  readonly #fields: readonly Field[];

  constructor(group: string, fields: readonly Field[]) {
    this.#group = group;
    this.#fields = fields;
  }

  /** The rows for the commit that makes this revision. With no `last` place, it begins a new stretch. */
  entry(last: JournalPlace | undefined, revision: number, lists: Lists<Field>): { place: JournalPlace; rows: Change[] } {
    const size = this.#fields.reduce((sum, field) => sum + lists[field].length, 0);
    const goesOn = last !== undefined && size <= MOST_ITEMS_IN_A_ROW;
    const place = goesOn ? { ...last, count: last.count + Math.sign(size) } : { stretch: randomUUID(), count: 0 };
    const rows: Change[] = [{ table: "reshapes", ...this.#addressOf("head"), value: { ...place, revision } }];
    if (goesOn && size > 0) rows.push({ table: "reshapes", ...this.#addressOf(place.count), value: { ...place, lists } });
    return { place, rows };
  }

  async since(store: Store, known: JournalPlace | undefined): Promise<JournalNews<Field>> {
    const revision = await store.counter(GRAPH_REVISION);
    const [head] = await store.get("reshapes", [this.#addressOf("head")]);
    if (!head || !("revision" in head) || head.revision < revision) return { revision };
    const place = { stretch: head.stretch, count: head.count };
    // A database that is put back from a snapshot has an earlier place in the same stretch.
    if (known?.stretch !== place.stretch || place.count < known.count || place.count - known.count > ROWS_KEPT)
      return { revision, place };
    const counts = Array.from({ length: place.count - known.count }, (_, index) => known.count + 1 + index);
    const rows = await store.get(
      "reshapes",
      counts.map((count) => this.#addressOf(count)),
    );
    const lists = rows.flatMap((row, index) =>
      row && "lists" in row && row.stretch === place.stretch && row.count === counts[index] ? [row.lists] : [],
    );
    if (lists.length < counts.length) return { revision, place };
    const changes = this.#fields.map((field) => [field, [...new Set(lists.flatMap((one) => one[field] ?? []))]]);
    return { revision, place, changes: Object.fromEntries(changes) as Lists<Field> };
  }

  #addressOf(row: number | "head"): Address {
    return { group: this.#group, order: row === "head" ? row : String(row % ROWS_KEPT) };
  }
}

/** The `datasets` whose names, columns, owners, tags or kinds have changed, and the `outputs` whose lineage may have. */
export const RESHAPES = new Journal("shapes", ["datasets", "outputs"]);

/** The datasets that were `touched` or filled, the `jobs` whose records changed, and the `costDays` with a charge, by `startOf`. Ordinary runs fill it. */
export const RUNS = new Journal("runs", ["touched", "jobs", "costDays"]);
