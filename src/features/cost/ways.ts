import { type Asset, assetOf, type Dataset } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { blankRecord, columnList } from "../../graph/store/datasets.js";
import { edgesFrom, gapsBelow, gapsBelowDataset, names, sourceIn } from "../../graph/walk/column-steps.js";
import { type Gap, gapOf } from "../../graph/walk/completeness.js";
import type { Key } from "../../model/hash.js";
import type { Lineage, LineageGap } from "../../model/lineage.js";
import { type Numerals, numeralsOf } from "../../model/numerals.js";
import { sharedName } from "../../model/shared-values.js";
import type { Builder, Sketch } from "../catalog/sketches.js";
import { Shelf, trimmed } from "../kept/shelf.js";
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
export type Use = { source: Sketch; read: EndRead } | { source: Sketch; build: Builder; output: Sketch; unseen?: string };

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
  const { lineage } = "read" in use ? use.read : use.build;
  return waysOf(use, lineage, [assetOf(datasetOf(use.source, NONE))], NONE);
}

async function columnWays(reading: Reading, { use, unlisted, source: { columns }, output }: Question): Promise<Ways> {
  const lineage = await reading.content("lineages", ("read" in use ? use.read : use.build).lineageKey);
  const source = datasetOf(use.source, columns);
  const assets = (unlisted ?? columns).map((column) => assetOf(source, column));
  return waysOf(use, lineage, assets, output?.columns ?? NONE);
}

function waysOf(use: Use, lineage: Lineage, assets: readonly Asset[], outputColumns: readonly string[]): Ways {
  return "read" in use ? waysToRead(use.read, lineage, assets) : waysToOutput(use, lineage, assets, outputColumns);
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

function waysToOutput(
  { source: { key }, build: link, output, unseen }: Extract<Use, { build: Builder }>,
  lineage: Lineage,
  assets: readonly Asset[],
  outputColumns: readonly string[],
): Ways {
  const ways = { sure: [] as number[], doubtful: [] as Doubt[], unlisted: [] as string[] };
  const source = sourceIn(lineage, key);
  if (!source) return NO_WAYS;
  let target: Dataset | undefined;
  const places = new Map(outputColumns.map((column, index) => [column, 1 + index]));
  const placeOf = (column: string | null): number => {
    if (column === null) return WHOLE;
    const known = places.get(column);
    if (known !== undefined) return known;
    target ??= datasetOf(output, outputColumns);
    const place = places.get(assetOf(target, column).column ?? column) ?? outputColumns.length + ways.unlisted.push(column);
    places.set(column, place);
    return place;
  };
  const told = (gap: LineageGap): Gap => gapOf({ link, gap });
  const doubts = gapsBelowDataset(lineage, source).map(told);
  const ofUnseen: Gap[] = unseen ? [{ kind: "UNKNOWN_DATASET", message: unseen, datasetKey: key }] : [];
  for (const [from, asset] of assets.entries()) {
    const isWhole = asset.column === undefined;
    const edges = isWhole ? NONE : edgesFrom(source, asset);
    const gaps = isWhole ? NONE : gapsBelow(lineage, source, asset);
    // A column that the job names and hands on to no other, as in an ORDER BY, is needed if the output is.
    const isForWhole = isWhole || (edges.length === 0 && names(source, asset));
    if (isForWhole) ways.sure.push(from, WHOLE);
    for (const { to } of edges) ways.sure.push(from, placeOf(to));
    for (const gap of gaps)
      ways.doubtful.push({ from, to: placeOf(typeof gap.reach === "object" ? gap.reach.column : null), gap: told(gap) });
    for (const gap of doubts) ways.doubtful.push({ from, to: READ, gap });
    if (isForWhole || edges.length + gaps.length > 0) for (const gap of ofUnseen) ways.doubtful.push({ from, to: READ, gap });
  }
  return { sure: numeralsOf(ways.sure), doubtful: trimmed(ways.doubtful), unlisted: trimmed(ways.unlisted) };
}
