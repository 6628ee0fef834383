import { type Asset, assetOf } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { NAMES_IN_SQL, namesOf } from "../../graph/store/datasets.js";
import { edgesFrom, rowEdges, sourceIn } from "../../graph/walk/column-steps.js";
import { type Key, keyOf } from "../../model/hash.js";
import { once } from "../../model/once.js";
import { NO_OUTPUT } from "../../model/records.js";
import type { HeldGraph, Passage } from "../held-rows/graph.js";
import { Shelf } from "../kept/shelf.js";

/** A statement's SQL, and all that reading it takes from its sources. */
interface Text {
  sqlKey: Key;
  sources: { key: Key; names: string[]; columns: string[]; partial: boolean }[];
}

/** Reading SQL takes long, and its text is not needed again. */
const JOINS = new Shelf({ work: joinsIn, basis: "content", idOf: (text) => keyOf(text) });

async function joinsIn(reading: Reading, { sqlKey, sources }: Text): Promise<{ key: Key; column: string }[][]> {
  const { template, dialect } = await reading.content("sqlTexts", sqlKey);
  const tables = new Map<string, Text["sources"][number]>();
  for (const table of (await reading.sql.tables(template, dialect, sqlKey)).reads) {
    const spelled = `.${table.toLowerCase()}`;
    const [only, another] = sources.filter(({ names }) => names.some((name) => name.endsWith(spelled) || spelled.endsWith(name)));
    if (only && !another) tables.set(table, only);
  }
  const schemas = [...tables].map(([table, { columns, partial }]) => ({ table, columns, partial }));
  const { joins = [] } = await reading.sql.analyze(template, { dialect, schemas, joins: true });
  return joins.map((pair) =>
    pair.flatMap(({ table, column }) => {
      const source = tables.get(table);
      return source ? { key: source.key, column } : [];
    }),
  );
}

/** The columns that jobs compare with each other. Lineage keeps only that each decides rows, so the SQL is read again. */
export class SeenJoins {
  readonly #reading: Reading;
  readonly #graph: HeldGraph;
  readonly #pairs = new Map<Passage, Promise<Asset[][]>>();

  constructor(reading: Reading, graph: HeldGraph) {
    this.#reading = reading;
    this.#graph = graph;
  }

  async with(asset: Asset): Promise<Asset[]> {
    const { key } = asset.dataset;
    const passages = (await this.#graph.outOf(key)).filter(({ output, statement, lineage }) => {
      const source = sourceIn(lineage, key);
      // Somebody at a console may join anything to anything.
      const isTrial = output === NO_OUTPUT && statement.observed;
      return source && !isTrial && edgesFrom(source, asset).some(({ kind }) => kind === "INDIRECT");
    });
    const pairs = await Promise.all(passages.map((passage) => once(this.#pairs, passage, () => this.#pairsIn(passage))));
    return pairs
      .flat()
      .flatMap((pair) => (pair.some(({ id }) => id === asset.id) ? pair.filter(({ id }) => id !== asset.id) : []));
  }

  async #pairsIn(passage: Passage): Promise<Asset[][]> {
    const reading = this.#reading;
    const sqlKey = (await reading.get("activities", passage.statement.activity))?.facts.sql?.[1];
    if (!sqlKey) return this.#statedPair(passage);
    const sources = await Promise.all(passage.lineage.sources.map(({ dataset }) => this.#sourceAt(dataset)));
    const joins = await JOINS.get(reading, { sqlKey, sources });
    return Promise.all(
      joins.map((pair) => Promise.all(pair.map(async ({ key, column }) => assetOf(await this.#graph.dataset(key), column)))),
    );
  }

  async #sourceAt(key: Key): Promise<Text["sources"][number]> {
    const [{ columns, state }, names] = await Promise.all([this.#graph.dataset(key), namesOf(this.#reading, key, NAMES_IN_SQL)]);
    return {
      key,
      names: names.map(({ name }) => `.${name.toLowerCase()}`),
      columns: columns.map(({ name }) => name),
      partial: !state?.complete,
    };
  }

  /** A facet lists the columns of all joins together, so only a single pair is certain. */
  async #statedPair({ lineage }: Passage): Promise<Asset[][]> {
    const joined = rowEdges(lineage).filter(({ edge }) => edge.subtypes.includes("JOIN"));
    if (joined.length !== 2 || joined[0]?.source === joined[1]?.source) return [];
    return [
      await Promise.all(joined.map(async ({ source, edge }) => assetOf(await this.#graph.dataset(source.dataset), edge.from))),
    ];
  }
}
