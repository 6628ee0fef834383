import { DEAD_LETTER_GROUP } from "../../graph/dead-letters.js";
import { pagesOf } from "../../graph/store/pages.js";
import type { Change, Store } from "../../graph/store/store.js";
import type { TrailEntry } from "../../model/access.js";
import { type SavedLetter, type SavedRegisters, type SavedTrailEntry, sealRegisters } from "../../model/export.js";

/** The keys, the audit trail and refused messages are no part of the log, but they are part of a backup. */

const TRAIL_ENTRIES_PER_LINE = 500;
const LETTERS_AT_ONCE = 20;
const LETTER_CHARACTERS_PER_LINE = 1 << 20;

/** The dead letters of refused messages, a line at a time. Each line is small enough for one request of an import. */
export async function* exportLetters(store: Store): AsyncGenerator<SavedRegisters> {
  let letters: SavedLetter[] = [];
  let earlier = 0;
  let characters = 0;
  for await (const rows of pagesOf(store, "deadLetters", LETTERS_AT_ONCE)) {
    for (const { order, value } of rows) {
      const { at, reason, text, topic } = value;
      if (text === undefined) continue;
      const letter: SavedLetter = { id: order, at, reason, text, topic };
      const { length } = JSON.stringify(letter);
      if (letters.length > 0 && characters + length > LETTER_CHARACTERS_PER_LINE) {
        yield sealRegisters({ earlier, letters, trail: [], keys: [] });
        earlier += letters.length;
        letters = [];
        characters = 0;
      }
      letters.push(letter);
      characters += length;
    }
  }
  if (letters.length > 0) yield sealRegisters({ earlier, letters, trail: [], keys: [] });
}

/** The trail, a line at a time, after so many letters and incidents. The last line has the keys too. */
export async function* exportRegisters(store: Store, before: number): AsyncGenerator<[SavedRegisters, isLast: boolean]> {
  let trail: SavedTrailEntry[] = [];
  let earlier = before;
  for await (const rows of pagesOf(store, "trail", TRAIL_ENTRIES_PER_LINE)) {
    if (trail.length > 0) yield [sealRegisters({ earlier, trail, keys: [] }), false];
    earlier += trail.length;
    trail = rows.map(({ order, value }) => ({ id: order, ...value }));
  }
  const keys = [];
  for await (const rows of pagesOf(store, "apiKeys", 1000)) keys.push(...rows.map(({ value }) => ({ ...value })));
  yield [sealRegisters({ earlier, trail, keys }), true];
}

export function restoreTrail(store: Store, saved: readonly SavedTrailEntry[]): Promise<number> {
  const distinct = new Map(saved.map((entry) => [entry.kind + entry.id, entry]));
  const rows = [...distinct.values()].map(
    ({ id, ...value }): Change => ({ table: "trail", group: value.kind, order: id, value: value as TrailEntry }),
  );
  return addMissing(store, "trail", rows);
}

export function restoreLetters(store: Store, saved: readonly SavedLetter[]): Promise<number> {
  const distinct = new Map(saved.map((letter) => [letter.id, letter]));
  const rows = [...distinct.values()].map(
    ({ id, ...value }): Change => ({ table: "deadLetters", group: DEAD_LETTER_GROUP, order: id, value }),
  );
  return addMissing(store, "deadLetters", rows);
}

/** Gives the number of rows added. One that is there stays as it is, since a value may have been erased from it. */
async function addMissing(store: Store, table: "trail" | "deadLetters", rows: readonly Change[]): Promise<number> {
  if (rows.length === 0) return 0;
  const known = await store.get(table, rows);
  const missing = rows.filter((_, index) => !known[index]);
  await store.commit(missing);
  return missing.length;
}
