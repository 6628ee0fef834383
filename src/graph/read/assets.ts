import { attached } from "../../model/attached.js";
import { spellerOf } from "../../model/columns.js";
import type { Key } from "../../model/hash.js";
import { stateBefore } from "../../model/history.js";
import type { Name } from "../../model/names.js";
import { once } from "../../model/once.js";
import type { Column, DatasetRecord, DatasetState } from "../../model/records.js";
import { endOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";
import { columnList } from "../store/datasets.js";
import { MissingRow } from "../store/records.js";
import type { Reading } from "./reading.js";

/** A dataset under its canonical name, as it stood at a time. */
export interface Dataset extends Name {
  key: Key;
  record: DatasetRecord;
  asOf?: Micros;
  state?: DatasetState;
  columns: readonly Column[];
}

/** A dataset, or one of its columns. */
export interface Asset extends Name {
  /** The same for every spelling of it. */
  id: string;
  dataset: Dataset;
  column?: string;
}

/** Those that have been read. They are shared by all requests, and their assets with them, until the graph changes. */
export function todaysDatasets(reading: Reading): Map<Key, Dataset> {
  return reading.shared("today's datasets", () => new Map<Key, Dataset>());
}

export function datasetAt(reading: Reading, key: Key, asOf?: Micros): Promise<Dataset> {
  if (asOf !== undefined) return loadDataset(reading, key, asOf);
  const today = todaysDatasets(reading);
  const known = today.get(key);
  return known ? Promise.resolve(known) : loadDataset(reading, key, undefined).then((loaded) => once(today, key, () => loaded));
}

async function loadDataset(reading: Reading, key: Key, asOf: Micros | undefined): Promise<Dataset> {
  const record = await reading.get("datasets", key);
  if (!record) throw new MissingRow("a dataset");
  const state = stateBefore(record.history, endOf(asOf));
  return {
    key,
    namespace: record.namespace,
    name: record.name,
    record,
    asOf,
    state,
    columns: await columnList(reading, state?.columns),
  };
}

/** A walk meets each column once for every edge, and making its id anew each time was most of the cost. */
const knownAssets = attached<Dataset, Map<string, Asset>>();

/** A column is spelled as the dataset spells it, if the dataset knows it. */
export function assetOf(dataset: Dataset, column?: string | null): Asset {
  const { key, namespace, name } = dataset;
  if (column === undefined || column === null) return { id: key, namespace, name, dataset, column: undefined };
  const assets = knownAssets.get(dataset);
  const met = assets?.get(column);
  if (met) return met;
  const known = spellerOf(dataset.columns).find(column);
  const asset = {
    id: columnIdStart(dataset) + (known ?? column.toLowerCase()),
    namespace,
    name,
    dataset,
    column: known ?? column,
  };
  if (known === column) (assets ?? knownAssets.set(dataset, new Map())).set(column, asset);
  return asset;
}

export function columnIdStart({ key }: Dataset): string {
  return `${key}.`;
}

export function assetLabel({ name, column }: Asset): string {
  return column === undefined ? name : `${name}.${column}`;
}
