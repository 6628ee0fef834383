import { type Asset, assetOf, type Dataset, datasetAt } from "../../graph/read/assets.js";
import { type Reading, wholeOf } from "../../graph/read/reading.js";
import { isUnnamed } from "../../graph/read/unnamed.js";
import { namesOf } from "../../graph/store/datasets.js";
import { labelsHandedOn } from "../../model/column-ids.js";
import { rootColumn, spellerOf } from "../../model/columns.js";
import type { DatasetRecord } from "../../model/records.js";
import { type Labelled, type Labels, labelsOf, type OwnTag } from "../../model/tags.js";
import { contractTagsOf } from "../promises/contract-labels.js";
import { namesThen } from "./past-labels.js";

export interface Tag extends Omit<OwnTag, "column"> {
  masked: boolean;
  /** Left out on a job. */
  asset?: Asset;
  /** The same tag one step further up, when it is inherited. */
  previous?: AssetTag;
}

export interface AssetTag extends Tag {
  asset: Asset;
}

export interface LabelledDataset extends Labels {
  dataset: Dataset;
}

/** As of the dataset's time. */
export async function labelled(reading: Reading, dataset: Dataset): Promise<LabelledDataset> {
  if (dataset.asOf !== undefined)
    return { dataset, ...(await reading.once(`labels|${dataset.key}|${dataset.asOf}`, () => labelsThen(reading, dataset))) };
  const [names, ofContracts] = await Promise.all([namesOf(reading, dataset.key), contractTagsOf(reading, dataset.key)]);
  return { dataset, ...labelsOf(withHandedOn(names, names, dataset), ofContracts) };
}

/** `records` are today's. */
function withHandedOn(names: readonly Labelled[], records: readonly DatasetRecord[], { columns }: Dataset): readonly Labelled[] {
  const isDashboard = records.some(({ about }) => about.kind?.[1] === "DASHBOARD");
  return isDashboard ? [...names, ...labelsHandedOn(names, records, columns)] : names;
}

/** A hidden dataset's are put on the stand-ins of its columns, without who set them or why. */
async function labelsThen(reading: Reading, { key, asOf, record }: Dataset): Promise<Labels> {
  const whole = wholeOf(reading);
  const then = await datasetAt(whole, key, asOf);
  const [names, records, ofContracts] = await Promise.all([
    namesThen(whole, then),
    namesOf(whole, key),
    contractTagsOf(whole, key, asOf),
  ]);
  const { tags, stops } = labelsOf(withHandedOn(names, records, then), ofContracts);
  if (!isUnnamed(record)) return { tags, stops };
  const veiled = <Label extends { column?: string }>(label: Label): Label => ({
    ...label,
    column: label.column && reading.veil?.columnFor(label.column),
    by: undefined,
    sentBy: undefined,
    reason: "",
  });
  return { tags: tags.map(veiled), stops: stops.map(veiled) };
}

export function ownTags({ dataset, tags }: LabelledDataset): AssetTag[] {
  return tags.map(({ column, ...tag }) => ({ ...tag, asset: assetOf(dataset, column), masked: false }));
}

/** From where it was set to where it is. */
export function pathOfTag(tag: Tag): Asset[] {
  const path: Asset[] = [];
  for (let step: Tag | undefined = tag; step?.asset; step = step.previous) path.push(step.asset);
  return path.reverse();
}

/** Tags pass through a dropped or a hidden dataset, and through a column that has gone, but none of these is listed. */
export function isPresent({ dataset: { state, columns, record }, column }: Asset): boolean {
  if ((state?.dropped && !state.abandoned) || isUnnamed(record)) return false;
  const speller = spellerOf(columns);
  return column === undefined || !state?.complete || (speller.find(column) ?? speller.find(rootColumn(column))) !== undefined;
}
