import { type Asset, assetOf, type Dataset } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { describedBy, namesOf } from "../../graph/store/datasets.js";
import { gapsAbove } from "../../graph/walk/column-steps.js";
import { rootColumn } from "../../model/columns.js";
import { keyId, SENSITIVITY } from "../../model/tags.js";
import type { Start } from "../held-rows/carry.js";
import { ALWAYS } from "../held-rows/crossings.js";
import { type Promises, targetsOf } from "../promises/resolve.js";
import { fits, tagsOfAsset } from "../tags/tags.js";
import { type Ancestry, topColumnsOf } from "./ancestry.js";
import { madeWith } from "./calls.js";
import { type MaskRule, ruleFor } from "./masks.js";

/** Why a column may hold more than its tags say. */
export interface Doubt {
  reason: "BEHIND_GAP" | "BEHIND_FUNCTION" | "UNKNOWN_ORIGIN" | "TAGGED_AS_A_WHOLE";
  /** Where a decision would end it. */
  origin: Asset;
  /** The one that would mask it, if the tag were on the column. */
  rule?: MaskRule;
}

export function reviewTest(promises: Promises): (column: Asset) => boolean {
  const names = promises.governance.reviewed.flatMap(({ datasets, columns }) => [...datasets, ...columns]);
  const decided = new Set(targetsOf(promises, names).map(({ dataset, column }) => `${dataset.key} ${column ?? ""}`));
  return ({ dataset, column = "" }) => ["", column, rootColumn(column)].some((name) => decided.has(`${dataset.key} ${name}`));
}

/** By `placeOf` each column, nearest first. A doubt goes where a tag would, and ends at what is `reviewed`. */
export async function doubtsIn(
  reading: Reading,
  ancestry: Ancestry,
  promises: Promises,
  functions: ReadonlySet<string> = new Set(),
): Promise<Map<string, Doubt[]>> {
  const { masks } = promises.governance;
  const isReviewed = reviewTest(promises);
  const startsIn = async (dataset: Dataset): Promise<Start<Doubt>[]> => {
    const origin = assetOf(dataset);
    const [gaps, isUnknown, rules] = await Promise.all([
      gapsIn(reading, ancestry, dataset, functions),
      isOnlyObserved(reading, ancestry, dataset),
      unplacedRules(reading, ancestry, dataset, masks),
    ]);
    const ofAll = rules.map((rule): Doubt => ({ reason: "TAGGED_AS_A_WHOLE", origin, rule }));
    if (isUnknown) ofAll.push({ reason: "UNKNOWN_ORIGIN", origin });
    return [...gaps, ...ofAll.flatMap((load) => ancestry.columnsOf(dataset.key).map((asset) => ({ asset, load, span: ALWAYS })))];
  };
  const found = await ancestry.follow((await Promise.all(ancestry.datasets.map(startsIn))).flat(), {
    idOf: ({ reason, rule }) => `${reason} ${rule ? masks.indexOf(rule) : ""}`,
    admits: ({ asset }) => !isReviewed(asset),
  });
  return new Map([...found].map(([place, arrivals]) => [place, arrivals.map(({ load }) => load)]));
}

async function gapsIn(
  reading: Reading,
  ancestry: Ancestry,
  { key }: Dataset,
  functions: ReadonlySet<string>,
): Promise<Start<Doubt>[]> {
  const starts = (await ancestry.graph.into(key)).map(async (passage) => {
    const columns = ancestry.columnsOf(key);
    const behind = columns.filter((asset) => gapsAbove(passage.lineage, asset, false).length > 0);
    const made = await madeWith(reading, passage, columns, functions);
    const doubts = [
      ...behind.map((origin): Doubt => ({ reason: "BEHIND_GAP", origin })),
      ...made.map((origin): Doubt => ({ reason: "BEHIND_FUNCTION", origin })),
    ];
    const span = doubts.length > 0 ? await ancestry.graph.cross(passage, ALWAYS) : undefined;
    return span ? doubts.map((load): Start<Doubt> => ({ asset: load.origin, load, span })) : [];
  });
  return (await Promise.all(starts)).flat();
}

/** A catalog or a query history shows that it is there, and nobody has said more. It could be a copy that was made by hand. */
async function isOnlyObserved(reading: Reading, ancestry: Ancestry, { key }: Dataset): Promise<boolean> {
  if (ancestry.ownTagsOf(key).length > 0 || (await ancestry.graph.into(key)).length > 0) return false;
  const [names, readers] = await Promise.all([namesOf(reading, key), ancestry.graph.outOf(key)]);
  const about = describedBy(names);
  if (about.imported || readers.some(({ statement }) => !statement.observed)) return false;
  return readers.length > 0 || about["facet:headwater_item"] !== undefined;
}

/** The rules that fit a tag of the whole dataset, where no column has that key to say what is meant. */
async function unplacedRules(reading: Reading, ancestry: Ancestry, dataset: Dataset, masks: MaskRule[]): Promise<MaskRule[]> {
  const own = ancestry.ownTagsOf(dataset.key);
  const wide = own.filter((tag) => tag.asset.column === undefined && keyId(tag.key) !== SENSITIVITY && ruleFor(masks, [tag]));
  if (wide.length === 0) return [];
  const inherited = await Promise.all(topColumnsOf(dataset).map((asset) => tagsOfAsset(reading, asset)));
  const placed = [...own.filter(({ asset }) => asset.column !== undefined), ...inherited.flat()];
  return wide.filter(({ key }) => !placed.some((tag) => fits(tag, { key }))).flatMap((tag) => ruleFor(masks, [tag]) ?? []);
}
