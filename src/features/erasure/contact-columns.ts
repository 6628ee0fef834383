import { type Asset, assetOf, type Dataset } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { type Contact, contactIn } from "../../model/column-hints.js";
import { PERSONAL_DATA } from "../../model/tag-suggestions.js";
import { keyId } from "../../model/tags.js";
import type { HeldGraph } from "../held-rows/graph.js";
import { type AssetTag, labelled } from "../tags/labels.js";
import type { DeclaredKeys } from "./declared-keys.js";

/** Every column that `tags` or its name say holds addresses or numbers, unless a steward has said that it does not. */
export async function contactColumns(
  reading: Reading,
  graph: HeldGraph,
  keys: DeclaredKeys,
  tags: readonly AssetTag[],
): Promise<[Contact, Asset][]> {
  const suggested = await reading.scan("tagIndex", { group: "suggested" });
  const listed = await Promise.all(suggested.map(({ value }) => graph.dataset(value.dataset)));
  const ofDataset = async (dataset: Dataset): Promise<[Contact, Asset][]> => {
    const { stops } = await labelled(reading, dataset);
    const stopped = new Set(
      stops.flatMap(({ key, column }) => (keyId(key) === PERSONAL_DATA ? assetOf(dataset, column).id : [])),
    );
    return keys.columnsOf(dataset).flatMap((column) => {
      const [contact, asset] = [contactIn(column), assetOf(dataset, column.name)];
      return contact && !stopped.has(asset.id) ? [[contact, asset]] : [];
    });
  };
  const tagged = tags.flatMap(({ asset, value, previous }): [Contact, Asset][] => {
    const contact = asset.column === undefined || previous ? undefined : contactIn({ name: asset.column }, [value]);
    return contact ? [[contact, asset]] : [];
  });
  const datasets = new Map([...listed, ...keys.live].map((dataset) => [dataset.key, dataset]));
  return [...tagged, ...(await Promise.all([...datasets.values()].map(ofDataset))).flat()];
}
