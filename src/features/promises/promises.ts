import type { Dataset } from "../../graph/read/assets.js";
import { type Reading, type Veil, wholeOf } from "../../graph/read/reading.js";
import type { Key } from "../../model/hash.js";
import type { Micros } from "../../model/time.js";
import { withProseHidden } from "../access/veil/prose.js";
import type { DatasetPromises } from "./dataset-promises.js";
import { promisesAt } from "./in-force.js";
import type { MatchedContract, Promises } from "./resolve.js";

/**
 * The governance in force, and each dataset's promises. For a limited reader, names mean only the datasets that it sees, and there
 * are no documents or notices. `governance` is whole even then, so show a rule only through a dataset that it reaches.
 */
export async function promisesOf(reading: Reading, asOf?: Micros): Promise<Promises> {
  const { veil } = reading;
  if (!veil) return promisesAt(reading, asOf);
  return reading.once(`veiled promises|${asOf}`, async () => {
    const whole = await promisesAt(veil.whole, asOf);
    const named = [...whole.names.values()].flatMap(({ targets }) => targets.map(({ dataset }) => dataset.key));
    const seen = await seenAmong(veil, [...whole.datasets.keys(), ...whole.tags.keys(), ...named]);
    const hide = await veil.nameHider();
    const shown = <Value>(all: Map<Key, Value>, change: (value: Value) => Value): Map<Key, Value> =>
      new Map([...all].filter(([key]) => seen.has(key)).map(([key, value]) => [key, change(value)]));
    const contracts = new Map(whole.contracts.map((contract) => [contract, veiledContract(contract, seen, hide)]));
    const shownContracts = (all: MatchedContract[]): MatchedContract[] => all.flatMap((one) => contracts.get(one) ?? []);
    const names = [...whole.names].map(
      ([pattern, { targets, isAmbiguous }]) =>
        [pattern, { targets: targets.filter(({ dataset }) => seen.has(dataset.key)), isAmbiguous }] as const,
    );
    return {
      documents: [],
      notices: [],
      governance: whole.governance,
      names: new Map(names),
      contracts: shownContracts(whole.contracts),
      contractsOf: shown(whole.contractsOf, shownContracts),
      datasets: shown(whole.datasets, (promises) => withProseHidden(promises, hide)),
      tags: shown(whole.tags, (tags) => tags),
    };
  });
}

/** The same as its entry in `promisesOf`, without the cost of judging every dataset for a limited reader. */
export async function promisesOfDataset(
  reading: Reading,
  { key, asOf }: Pick<Dataset, "key" | "asOf">,
): Promise<DatasetPromises | undefined> {
  const { veil } = reading;
  const promises = (await promisesAt(wholeOf(reading), asOf)).datasets.get(key);
  if (!veil || !promises) return promises;
  return (await veil.hasDataset(key)) ? withProseHidden(promises, await veil.nameHider()) : undefined;
}

async function seenAmong(veil: Veil, all: readonly Key[]): Promise<Set<Key>> {
  const keys = [...new Set(all)];
  const seen = await Promise.all(keys.map((key) => veil.hasDataset(key)));
  return new Set(keys.filter((_, index) => seen[index]));
}

/** Nothing unless every object is a dataset that the reader sees. One that matches nothing yet could be anybody's. */
function veiledContract(contract: MatchedContract, seen: Set<Key>, hide: (text: string) => string): MatchedContract | undefined {
  const { objects, document } = contract;
  const isSeen = objects.every(({ datasets }) => datasets.length > 0 && datasets.every(({ key }) => seen.has(key)));
  if (!isSeen || objects.length === 0) return undefined;
  const { kind, name, source, path, applied } = document;
  const shown = { ...contract, servers: [], unwatched: [], document: { kind, name, source, path: hide(path), applied } };
  return { ...withProseHidden(shown, hide), id: hide(contract.id), name: contract.name && hide(contract.name) };
}
