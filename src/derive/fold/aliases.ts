import { blankRecord, NAMES_IN_SQL } from "../../graph/store/datasets.js";
import type { Key } from "../../model/hash.js";
import { compareNames, compareText, type Name } from "../../model/names.js";
import { type Identity, ignoresCase, nameRank, normalNamespace } from "../../model/naming.js";
import type { DatasetRecord } from "../../model/records.js";
import { LAST } from "../../model/stamp.js";
import type { Draft } from "../draft.js";

/**
 * Makes sure that an event's name has a record. It is shown in the least of its spellings, and any of them beats a guess.
 * Patterns are matched against that spelling, so `hearsay` gives way to any other.
 */
export async function registerName(draft: Draft, { key, namespace, name }: Identity, hearsay?: true): Promise<void> {
  const improves = (record: DatasetRecord): boolean =>
    record.guessed ?? (record.hearsay === hearsay ? compareNames({ namespace, name }, record) < 0 : !hearsay);
  const known = await draft.get("datasets", key);
  if (known && !improves(known)) return;
  const record = await draft.edit("datasets", key, () => ({ ...blankRecord({ key, namespace, name }), hearsay }));
  if (!improves(record)) return;
  // Tables that only SQL names may have taken their namespace from this one.
  if (!record.guessed && compareNames({ namespace, name }, record) !== 0)
    draft.followUp.rescan(record.members[0] ?? key, "", LAST);
  Object.assign(record, { namespace, name, guessed: undefined, hearsay });
}

/** Makes sure that names from SQL have records, and returns the least spelling of each that no event gives. */
export async function registerGuesses(draft: Draft, guessed: readonly Identity[]): Promise<Map<Key, Name>> {
  const guesses = new Map<Key, Name>();
  for (const { key, namespace, name } of guessed.toSorted(compareNames)) {
    const record =
      (await draft.get("datasets", key)) ??
      (await draft.edit("datasets", key, () => blankRecord({ key, namespace, name }, true)));
    if (record.guessed && !guesses.has(key)) guesses.set(key, { namespace, name });
  }
  return guesses;
}

/** A registered name's record, to change in place. */
export function editDataset(draft: Draft, key: Key): Promise<DatasetRecord> {
  return draft.edit("datasets", key, () => {
    throw new Error(`The dataset ${key} has no record.`);
  });
}

/** Works out anew which names are one dataset with each of these. What was derived under the old names is derived again. */
export async function regroupNames(draft: Draft, seeds: Iterable<Key>): Promise<void> {
  const done = new Set<Key>();
  for (const seed of seeds) {
    if (done.has(seed)) continue;
    const group = await namesJoinedTo(draft, seed);
    const all = [...group].map(([key, record]) => ({
      key,
      titledAt: record.about.retitled?.[0] ?? "",
      place: placeAsCanonical(record),
    }));
    const members = all
      .sort((a, b) => compareText(b.titledAt, a.titledAt) || compareText(a.place, b.place))
      .map(({ key }) => key);
    for (const [key, record] of group) {
      done.add(key);
      const own = key === members[0] ? members : members.slice(0, 1);
      if (record.members.join() === own.join()) continue;
      if (record.members.slice(0, NAMES_IN_SQL).join() !== own.slice(0, NAMES_IN_SQL).join())
        draft.followUp.rescan(record.members[0] ?? key, "", LAST);
      (await editDataset(draft, key)).members = own;
    }
  }
}

async function namesJoinedTo(draft: Draft, seed: Key): Promise<Map<Key, DatasetRecord>> {
  const group = new Map<Key, DatasetRecord>();
  const reached = new Set([seed]);
  for (let frontier = [seed]; frontier.length > 0; ) {
    const records = await Promise.all(frontier.map((key) => draft.get("datasets", key)));
    frontier = frontier.flatMap((key, index) => {
      const record = records[index];
      if (!record) return [];
      group.set(key, record);
      const links = [...record.links, ...Object.values(record.claimedLinks ?? {})];
      const others = [...links, ...Object.keys(record.joins)].filter((other) => record.joins[other]?.[1] !== false);
      return others.filter((other) => !reached.has(other) && reached.add(other));
    });
  }
  return group;
}

/** The least is canonical. It holds only what all spellings of a name share, so a new spelling changes nothing. */
function placeAsCanonical(record: DatasetRecord): string {
  const bare = ignoresCase(record) ? record.name.toLowerCase() : record.name.replace(/^\/+/, "");
  return `${nameRank(record, record.table ?? false)}${normalNamespace(record.namespace)}\0${bare}`;
}
