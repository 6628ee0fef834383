import { type Asset, assetOf, type Dataset } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { blankRecord, columnList } from "../../graph/store/datasets.js";
import { ColumnIndex } from "../../graph/walk/column-index.js";
import { concerns, gapsBelow, gapsBelowDataset, sourceIn } from "../../graph/walk/column-steps.js";
import { type Gap, gapOf } from "../../graph/walk/completeness.js";
import type { Key } from "../../model/hash.js";
import type { Lineage } from "../../model/lineage.js";
import { type Numerals, numeralsOf } from "../../model/numerals.js";
import { sharedName, trimmed } from "../../model/shared-values.js";
import type { Builder, Sketch } from "../catalog/sketches.js";
import { Shelf } from "../kept/shelf.js";
import { directUse } from "../reads/use.js";
import type { EndRead } from "./end-reads.js";

/**
 * How a need passes up one link. A dataset has the place `WHOLE`, and its listed columns those from 1 on. Where the source has
 * [id, net], the output [total], and `total` is made from `net`, the ways of the columns are one pair of places: (2, 1).
 */

export const WHOLE = 0;
/** In place of a target: a read, which needs no further reason. */
export const READ = -1;

/** A dataset, and a link that reads it. `unseen` says why the readers of the output cannot be known. */
export type Use = { source: Sketch; read: EndRead } | Build;
type Build = { source: Sketch; build: Builder; output: Sketch; unseen?: string };

interface Doubt {
  from: number;
  to: number;
  gap: Gap;
}

export interface Ways {
  /** Pairs of a place among those asked about, and one in the output. */
  sure: Numerals;
  /** Across a gap, a need is only a doubt. */
  doubtful: readonly Doubt[];
  /** The output's columns that it does not list. Their places follow those of the others. */
  unlisted: readonly string[];
}

/** The listed columns of a use's source, or else these. */
export interface Question {
  use: Use;
  unlisted?: readonly string[];
  /** The names in the lists that the sketches point to. Those of an output that nothing depends on are left out. */
  source: { columns: readonly string[] };
  output: { columns: readonly string[] } | undefined;
}

const NONE: never[] = [];
const NO_WAYS: Ways = { sure: numeralsOf(NONE), doubtful: NONE, unlisted: NONE };
const WHOLE_TO_WHOLE: Ways = { sure: numeralsOf([WHOLE, WHOLE]), doubtful: NONE, unlisted: NONE };

export const COLUMN_NAMES = new Shelf({
  work: async (reading, key: Key | undefined) => (await columnList(reading, key)).map(({ name }) => sharedName(name)),
  basis: "content",
  room: 1_000_000,
  weightOf: (columns) => 4 + columns.length,
});

/** They rest on content alone, so runs that repeat leave them as they are. */
export const COLUMN_WAYS = new Shelf({
  work: columnWays,
  basis: "content",
  idOf({ use, unlisted, output }: Question) {
    const { job, lineageKey } = "read" in use ? use.read : use.build;
    const end =
      "read" in use ? [use.read.isDeclared] : [use.output.key, output?.columns.length && use.output.columns, use.unseen];
    return [job, lineageKey, use.source.key, use.source.columns, ...end, JSON.stringify(unlisted)].join();
  },
  // In bytes.
  room: 40_000_000,
  weightOf: ({ sure, doubtful, unlisted }) => 220 + sure.length + 100 * (doubtful.length + unlisted.length),
});

/** Enough of a dataset to match names to its columns. */
function datasetOf(sketch: Sketch, columns: readonly string[]): Dataset {
  const { key, namespace, name } = sketch;
  return { key, namespace, name, record: blankRecord(sketch), columns: columns.map((column) => ({ name: column })) };
}

/** Whether its source may be needed even if nothing depends on an output. */
export function mayNeedAnyway(use: Use): boolean {
  return "read" in use || use.unseen !== undefined || use.build.lineage.gaps.length > 0;
}

export function waysOfWhole(use: Use): Ways {
  if (!mayNeedAnyway(use)) return WHOLE_TO_WHOLE;
  if ("read" in use) return waysToRead(use.read, use.read.lineage, [assetOf(datasetOf(use.source, NONE))]);
  return {
    ...WHOLE_TO_WHOLE,
    doubtful: doubtsAbout(use, use.build.lineage, true).map((gap) => ({ from: WHOLE, to: READ, gap })),
  };
}

async function columnWays(reading: Reading, { use, unlisted, source: { columns }, output }: Question): Promise<Ways> {
  const lineage = await reading.content("lineages", ("read" in use ? use.read : use.build).lineageKey);
  const asked = unlisted ?? columns;
  // Most names are spelled as they are listed, and need no asset to be matched.
  let dataset: Dataset | undefined;
  const assetAt = (place: number): Asset => {
    dataset ??= datasetOf(use.source, columns);
    return assetOf(dataset, asked[place]);
  };
  if (!("read" in use)) return waysToOutput(use, lineage, asked, assetAt, output?.columns ?? NONE);
  return waysToRead(
    use.read,
    lineage,
    asked.map((_, place) => assetAt(place)),
  );
}

function waysToRead(link: EndRead, lineage: Lineage, assets: readonly Asset[]): Ways {
  const sure: number[] = [];
  const doubtful: Doubt[] = [];
  for (const [from, asset] of assets.entries()) {
    // A declaration that could not be read lists all that it may touch.
    const guesses = link.isDeclared && asset.column === undefined ? lineage.gaps.filter(({ datasets }) => datasets) : [];
    const use = directUse([lineage], link.job, asset);
    if (use?.certain && guesses.length === 0) sure.push(from, READ);
    for (const gap of [...(use?.gaps ?? []), ...guesses.map((one) => gapOf({ link, gap: one }))])
      doubtful.push({ from, to: READ, gap });
  }
  return { sure: numeralsOf(sure), doubtful: trimmed(doubtful), unlisted: NONE };
}

/** Why the source may be needed whatever becomes of the output. */
function doubtsAbout({ source: { key }, build: link, unseen }: Build, lineage: Lineage, isUsed: boolean): Gap[] {
  const source = sourceIn(lineage, key);
  const doubts = source ? gapsBelowDataset(lineage, source).map((gap) => gapOf({ link, gap })) : [];
  return unseen && isUsed ? [...doubts, { kind: "UNKNOWN_DATASET", message: unseen, datasetKey: key }] : doubts;
}

function waysToOutput(
  use: Build,
  lineage: Lineage,
  asked: readonly string[],
  assetAt: (place: number) => Asset,
  outputColumns: readonly string[],
): Ways {
  const source = sourceIn(lineage, use.source.key);
  if (!source) return NO_WAYS;
  const [sure, doubtful, unlisted]: [number[], Doubt[], string[]] = [[], [], []];
  let target: Dataset | undefined;
  const places = new Map<string, number>();
  for (let index = 0; index < outputColumns.length; index++) places.set(outputColumns[index] as string, 1 + index);
  const placeOf = (column: string | null): number => {
    if (column === null) return WHOLE;
    const known = places.get(column);
    if (known !== undefined) return known;
    target ??= datasetOf(use.output, outputColumns);
    const place = places.get(assetOf(target, column).column ?? column) ?? outputColumns.length + unlisted.push(column);
    places.set(column, place);
    return place;
  };
  const index = new ColumnIndex(asked);
  const concerned = (name: string): number[] =>
    index.positionsOf(name).filter((from) => name === asked[from] || concerns(name, assetAt(from)));
  const used = new Set<number>();
  const pass = (from: number, to: string | null): void => {
    used.add(from);
    sure.push(from, placeOf(to));
  };
  for (const edge of source.edges) for (const from of concerned(edge.from)) pass(from, edge.to);
  for (const from of source.copied ? asked.keys() : NONE) if (!used.has(from)) pass(from, assetAt(from).column ?? null);
  // A column that the job names and hands on to no other, as in an ORDER BY, is needed if the output is.
  for (const name of source.named) for (const from of concerned(name)) if (!used.has(from)) pass(from, null);
  for (const from of mayNeedAnyway(use) ? asked.keys() : NONE) {
    const gaps = gapsBelow(lineage, source, assetAt(from));
    for (const gap of gaps) {
      const to = placeOf(typeof gap.reach === "object" ? gap.reach.column : null);
      doubtful.push({ from, to, gap: gapOf({ link: use.build, gap }) });
    }
    for (const gap of doubtsAbout(use, lineage, used.has(from) || gaps.length > 0)) doubtful.push({ from, to: READ, gap });
  }
  return { sure: numeralsOf(sure), doubtful: trimmed(doubtful), unlisted: trimmed(unlisted) };
}
