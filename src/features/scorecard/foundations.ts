import { assetOf } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { GraphAt } from "../../graph/walk/graph-at.js";
import type { Key } from "../../model/hash.js";
import { BUILDERS, SKETCHES, sourcesOf } from "../catalog/sketches.js";
import { deprecationsIn, useBy } from "../contracts/deprecations.js";
import type { Promises } from "../promises/resolve.js";
import { RECENT_TESTS } from "./tests.js";

export interface Weakness {
  kind: "DEPRECATED" | "UNTESTED";
  datasetKey: Key;
  column?: string;
}

/** A dataset, with what is wrong with it, and with the columns that it takes from its sources. */
interface Layer {
  key: Key;
  own: Weakness[];
  read: Weakness[];
  sources: Layer[];
  /** The last search that met it. */
  metBy: object | undefined;
}

/** The untested and deprecated data upstream of datasets. What several rest on is read once. */
export class Foundations {
  readonly #reading: Reading;
  readonly #graph: GraphAt;
  readonly #promises: Promises;
  readonly #layers = new Map<Key, Layer>();
  #loading: Promise<unknown>[] = [];
  #loaded: Promise<void> | undefined;

  constructor(reading: Reading, promises: Promises) {
    this.#reading = reading;
    this.#graph = new GraphAt(reading);
    this.#promises = promises;
  }

  /** Deprecated ones first, and then the nearest. */
  async of(key: Key): Promise<Weakness[]> {
    const root = this.#layer(key);
    this.#loaded ??= this.#loadAll();
    await this.#loaded;
    const search = {};
    const deprecated = new Map<string, Weakness>();
    const untested: Weakness[] = [];
    const note = (weakness: Weakness): unknown =>
      weakness.kind === "UNTESTED"
        ? untested.push(weakness)
        : deprecated.set(`${weakness.datasetKey}${weakness.column}`, weakness);
    root.metBy = search;
    const queue = [root];
    for (const layer of queue) {
      if (layer !== root) layer.own.forEach(note);
      layer.read.forEach(note);
      for (const source of layer.sources) {
        if (source.metBy !== search) queue.push(source);
        source.metBy = search;
      }
    }
    return [...deprecated.values()].concat(untested);
  }

  async #loadAll(): Promise<void> {
    do await Promise.all(this.#loading.splice(0));
    while (this.#loading.length > 0);
    this.#loaded = undefined;
  }

  #layer(key: Key): Layer {
    const known = this.#layers.get(key);
    if (known) return known;
    const layer: Layer = { key, own: [], read: [], sources: [], metBy: undefined };
    this.#layers.set(key, layer);
    const loading = this.#load(layer);
    // Its failure is heard when its turn comes.
    loading.catch(() => undefined);
    this.#loading.push(loading);
    return layer;
  }

  async #load(layer: Layer): Promise<void> {
    const { key: datasetKey } = layer;
    const [sketch, { builders }, tests] = await Promise.all([
      SKETCHES.get(this.#reading, datasetKey),
      BUILDERS.get(this.#reading, datasetKey),
      RECENT_TESTS.get(this.#reading, datasetKey),
    ]);
    const deprecationsOf = (key: Key): { column?: string }[] => deprecationsIn(this.#promises.datasets.get(key));
    if (deprecationsOf(datasetKey).some(({ column }) => !column)) layer.own.push({ kind: "DEPRECATED", datasetKey });
    if (tests.total === 0 && sketch && !sketch.isHidden) layer.own.push({ kind: "UNTESTED", datasetKey });
    const keys = new Set(sourcesOf(builders));
    keys.delete(datasetKey);
    layer.sources = [...keys].map((key) => this.#layer(key));
    const columns = [...keys].flatMap((key) => deprecationsOf(key).flatMap(({ column }) => (column ? { key, column } : [])));
    const assets = await Promise.all(columns.map(async ({ key, column }) => assetOf(await this.#graph.dataset(key), column)));
    const readers = assets.length > 0 ? await this.#graph.into(datasetKey) : [];
    layer.read = assets
      .filter((asset) => readers.some((link) => useBy(link, asset)?.certain))
      .map(({ dataset: source, column }) => ({ kind: "DEPRECATED", datasetKey: source.key, column }));
  }
}
