import { type ListedColumns, spellerOf } from "../../model/columns.js";
import { once } from "../../model/once.js";
import { type Asset, assetOf, type Dataset, listedAssets } from "../read/assets.js";

/**
 * Which assets of one dataset a walk has reached. Each has a number, which all its spellings share: a listed column has that
 * of the list, and the other columns and the dataset itself come after those.
 */
export class Reached {
  readonly dataset: Dataset;
  readonly listed: ListedColumns;
  readonly #assets: (Asset | undefined)[];
  readonly #listedAsset: (column: string) => Asset;
  #others: Map<string | undefined, number> | undefined;

  constructor(dataset: Dataset, roots: readonly Asset[]) {
    this.dataset = dataset;
    this.listed = spellerOf(dataset.columns);
    this.#assets = new Array(this.listed.names.length);
    this.#listedAsset = listedAssets(dataset);
    for (const root of roots) this.#assets[this.numberOf(root.column)] = root;
  }

  numberOf(column: string | undefined): number {
    const listed = column === undefined ? undefined : this.listed.numberOf(column);
    if (listed !== undefined) return listed;
    this.#others ??= new Map();
    return once(this.#others, column?.toLowerCase(), () => this.#assets.push(undefined) - 1);
  }

  get(number: number): Asset | undefined {
    return this.#assets[number];
  }

  /** `spelling` counts only for a column that is not listed. */
  add(number: number, spelling?: string): Asset {
    const name = this.listed.names[number];
    const asset = name === undefined ? assetOf(this.dataset, spelling) : this.#listedAsset(name);
    this.#assets[number] = asset;
    return asset;
  }
}
