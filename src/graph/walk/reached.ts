import { type ListedColumns, spellerOf } from "../../model/columns.js";
import { once } from "../../model/once.js";
import { type Asset, assetOf, columnIdStart, type Dataset } from "../read/assets.js";

/**
 * Which assets of one dataset a walk has reached. Each has a number, which all its spellings share: a listed column has that
 * of the list, and the other columns and the dataset itself come after those.
 */
export class Reached {
  readonly dataset: Dataset;
  readonly listed: ListedColumns;
  readonly #assets: (Asset | undefined)[];
  readonly #names: readonly string[];
  readonly #idStart: string;
  #others: Map<string | undefined, number> | undefined;

  constructor(dataset: Dataset, roots: readonly Asset[]) {
    this.dataset = dataset;
    this.listed = spellerOf(dataset.columns);
    this.#names = this.listed.names;
    this.#idStart = columnIdStart(dataset);
    this.#assets = new Array(this.#names.length);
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
    const { dataset } = this;
    const { namespace, name } = dataset;
    const column = this.#names[number];
    // `assetOf` would find the same by two more look-ups, far away in memory.
    const asset =
      column === undefined ? assetOf(dataset, spelling) : { id: this.#idStart + column, namespace, name, dataset, column };
    this.#assets[number] = asset;
    return asset;
  }

  /** Whether it is a listed column, and not a field within one. */
  isTopLevel(number: number): boolean {
    return this.#names[number]?.includes(".") === false;
  }
}
