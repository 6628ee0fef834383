import { type Reading, wholeOf } from "../../graph/read/reading.js";
import { describedBy, namesOf } from "../../graph/store/datasets.js";
import type { Key } from "../../model/hash.js";
import { sortedUnique } from "../../model/names.js";
import { keyId, type TagValue } from "../../model/tags.js";
import { type Micros, now } from "../../model/time.js";
import { findableWords, isSoughtInside } from "../../model/words.js";
import { isInForce, ownersAt } from "./contracts/contract.js";
import { hasContracts, promisesBefore, wholePromises } from "./in-force.js";
import type { Promises } from "./resolve.js";

/** The tags and owners that contracts add to those of events and people. A server without contracts matches no name for them. */

async function withContracts(reading: Reading, asOf?: Micros): Promise<Promises | undefined> {
  const whole = wholeOf(reading);
  const earlier = await promisesBefore(whole, asOf);
  if (earlier) return earlier;
  return (await hasContracts(whole)) ? wholePromises(whole) : undefined;
}

/** A hidden dataset has them too, on the stand-ins of its columns, since what is built from it inherits them. */
export async function contractTagsOf(reading: Reading, dataset: Key, asOf?: Micros): Promise<TagValue[]> {
  const { veil } = reading;
  const tags = (await withContracts(reading, asOf))?.tags.get(dataset) ?? [];
  if (!veil || tags.length === 0 || (await veil.hasDataset(dataset))) return tags;
  return tags.map((tag) => ({ ...tag, column: tag.column && veil.columnFor(tag.column) }));
}

const indexes = new WeakMap<Promises, Map<string, Set<Key>>>();

/** By each tag's key in lower case: the datasets to which a contract gives it, hidden ones too. */
export async function taggedByContracts(reading: Reading): Promise<ReadonlyMap<string, ReadonlySet<Key>>> {
  const promises = await withContracts(reading);
  if (!promises) return new Map();
  let index = indexes.get(promises);
  if (!index) {
    index = new Map();
    for (const [dataset, tags] of promises.tags)
      for (const { key } of tags) index.set(keyId(key), (index.get(keyId(key)) ?? new Set()).add(dataset));
    indexes.set(promises, index);
  }
  return index;
}

const labelWords = new WeakMap<Promises, [Key, string][]>();

/** The datasets that the reader sees, and to which a contract gives an owner or a tag with one of these words in it. */
export async function labelledByContracts(reading: Reading, words: readonly string[]): Promise<Key[]> {
  const promises = await withContracts(reading);
  if (!promises) return [];
  const textOf = (key: Key): [Key, string] => {
    const owners = promises.contractsOf.get(key)?.flatMap((contract) => contract.owners.map(({ name }) => name)) ?? [];
    const tags = promises.tags.get(key)?.map((tag) => `${tag.key} ${tag.value}`) ?? [];
    return [key, ` ${findableWords([...owners, ...tags].join(" ")).join(" ")}`];
  };
  const texts = labelWords.get(promises) ?? [...new Set([...promises.contractsOf.keys(), ...promises.tags.keys()])].map(textOf);
  labelWords.set(promises, texts);
  const sought = words.map((word) => (isSoughtInside(word) ? word : ` ${word}`));
  const keys = texts.flatMap(([key, text]) => (sought.some((word) => text.includes(word)) ? key : []));
  const isListed = async (key: Key): Promise<boolean> => {
    const record = await reading.get("datasets", key);
    return record?.exists === true && !record.history.at(-1)?.dropped;
  };
  const listed = await Promise.all(keys.map(isListed));
  return keys.filter((_, index) => listed[index]);
}

export async function contractOwnersOf(reading: Reading, dataset: Key, asOf?: Micros): Promise<string[]> {
  const contracts = (await withContracts(reading, asOf))?.contractsOf.get(dataset) ?? [];
  if (contracts.length === 0 || (await reading.veil?.hasDataset(dataset)) === false) return [];
  return contracts.filter(isInForce).flatMap((contract) => ownersAt(contract, asOf ?? now()));
}

/** Those that events or a person gave it, and those of its contracts. */
export async function currentOwnersOf(reading: Reading, dataset: Key): Promise<string[]> {
  const [names, promised] = await Promise.all([namesOf(reading, dataset), contractOwnersOf(reading, dataset)]);
  return sortedUnique([...(describedBy(names).owners ?? []), ...promised]);
}
