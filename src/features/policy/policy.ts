import { type Asset, assetOf, type Dataset, datasetAt } from "../../graph/read/assets.js";
import { findDataset } from "../../graph/read/find.js";
import { type Reading, wholeOf } from "../../graph/read/reading.js";
import { REBUILDING, SET_ASIDE } from "../../graph/walk/completeness.js";
import { groupedBy } from "../../model/groups.js";
import type { Key } from "../../model/hash.js";
import { once } from "../../model/once.js";
import { now } from "../../model/time.js";
import { promisesOf } from "../promises/promises.js";
import { type Promises, targetsOf } from "../promises/resolve.js";
import { placeOf } from "../tags/above.js";
import { isPresent } from "../tags/labels.js";
import type { Sought } from "../tags/sieve.js";
import { tagsOfAsset } from "../tags/tags.js";
import { Ancestry, topColumnsOf } from "./ancestry.js";
import { isBuiltWith } from "./calls.js";
import {
  type Circumstances,
  type ColumnAccess,
  type ColumnFacts,
  clearanceOf,
  columnAccess,
  rankOf,
  sensitivityOf,
} from "./column-access.js";
import { doubtsIn, reviewTest } from "./doubts.js";
import { type Grant, grantsOf } from "./grants.js";
import { maskNeedsIn, ruleFor } from "./masks.js";
import { filteredColumns, type RoleRule, type RowFilter, type RowLimits, rowLimitsIn } from "./row-filters.js";

export interface RoleAccess {
  role: string;
  /** A rule gives it the dataset. A grant can open columns without that. */
  reads: boolean;
  columns: ColumnAccess[];
  rows: RowFilter[];
}

export interface DatasetPolicy {
  dataset: Dataset;
  columns: ColumnFacts[];
  roles: RoleAccess[];
}

/** Why everything is withheld for now, if it is: a tag or a rule may be missing. */
export async function whyUnavailable(reading: Reading): Promise<string | undefined> {
  if (reading.rebuilding) return REBUILDING;
  if (reading.setAside > 0) return SET_ASIDE;
  const unreadable = (await promisesOf(wholeOf(reading))).notices.find(({ kind }) => kind === "UNREADABLE");
  if (unreadable) return `${reading.veil ? "A file of promises" : unreadable.path} cannot be read. Apply it again.`;
  return reading.pendingEvents > 0 ? "The graph has yet to take in accepted events. Try again shortly." : undefined;
}

/**
 * What each role gets of these datasets, in their order. It is worked out on the whole graph, so ask for many at once, and show a
 * limited reader an `origin`, a `tag` or a role only as policy.resolvers.ts does.
 */
export async function policyOf(
  reading: Reading,
  datasets: readonly { key: Key }[],
  functions?: ReadonlySet<string>,
): Promise<DatasetPolicy[]> {
  return decidePolicy(wholeOf(reading), datasets, (await whyUnavailable(reading)) === undefined, undefined, functions);
}

/** With `places`, by `placeOf`, it may leave the other columns out. `functions`, in lower case, may read protected tables. */
export async function decidePolicy(
  whole: Reading,
  asked: readonly { key: Key }[],
  isAvailable: boolean,
  places?: ReadonlySet<string>,
  functions?: ReadonlySet<string>,
): Promise<DatasetPolicy[]> {
  const [promises, grants, datasets] = await Promise.all([
    promisesOf(whole),
    grantsByColumn(whole),
    Promise.all(asked.map(({ key }) => datasetAt(whole, key))),
  ]);
  // A row filter can reach a dataset by any of its columns.
  const wanted = promises.governance.roles.some(({ rows }) => rows.length > 0) ? undefined : places;
  const isAsked = (column: Asset): boolean => wanted?.has(placeOf(column)) ?? true;
  const { masks, roles: rules } = promises.governance;
  const filtered = await Promise.all(rules.map((rule) => filteredColumns(whole, promises, rule)));
  const sought: Sought = {
    isSought: (tag) => ruleFor(masks, [tag]) !== undefined,
    unknowns: true,
    datasets: new Set(filtered.flat(2).map(({ dataset }) => dataset.key)),
    isAlsoSought: functions?.size ? (key) => isBuiltWith(whole, key, functions) : undefined,
  };
  const ancestry = await Ancestry.of(whole, datasets, { isAsked, sought });
  const [factsOf, levels, roles] = await Promise.all([
    columnFactsIn(whole, ancestry, promises, functions),
    Promise.all(datasets.map((dataset) => levelOfDataset(whole, dataset))),
    Promise.all(
      rules.map(async (rule, index) => ({
        rule,
        reads: readTest(promises, rule),
        limits: await rowLimitsIn(ancestry, promises, rule, filtered[index] ?? []),
      })),
    ),
  ]);
  return datasets.map((dataset, index) => {
    const columns = isPresent(assetOf(dataset)) ? factsOf(dataset).filter(({ asset }) => isAsked(asset)) : [];
    return {
      dataset,
      columns,
      roles: roles.map(({ rule, limits, ...role }) => {
        const reads = role.reads(dataset, levels[index] ?? -1);
        const accessTo = (facts: ColumnFacts): ColumnAccess =>
          columnAccess(rule, facts, {
            reads,
            barrier: isAvailable ? barrierAt(limits, facts) : { reason: "UNAVAILABLE" },
            grants: grants.get(facts.asset.id)?.filter((grant) => grant.role === rule.name) ?? [],
          });
        return { role: rule.name, reads, columns: columns.map(accessTo), rows: limits.filters.get(dataset.key) ?? [] };
      }),
    };
  });
}

function barrierAt({ isUnmatched, escapes }: RowLimits, { asset }: ColumnFacts): Circumstances["barrier"] {
  const origin = escapes.get(placeOf(asset));
  return isUnmatched ? { reason: "UNMATCHED_FILTER" } : origin && { reason: "ROW_FILTER", origin };
}

async function columnFactsIn(
  whole: Reading,
  ancestry: Ancestry,
  promises: Promises,
  functions: ReadonlySet<string> | undefined,
): Promise<(dataset: Dataset) => ColumnFacts[]> {
  const found = await Promise.all(ancestry.roots.map((asset) => tagsOfAsset(whole, asset)));
  const tags = groupedBy([...new Set(found.flat())], ({ asset }) => placeOf(asset));
  const [needs, doubts] = await Promise.all([
    maskNeedsIn(whole, ancestry, promises.governance.masks, tags),
    doubtsIn(whole, ancestry, promises, functions),
  ]);
  const isReviewed = reviewTest(promises);
  return (dataset) =>
    topColumnsOf(dataset).map((asset) => {
      const place = placeOf(asset);
      const name = asset.column ?? "";
      return {
        asset,
        name,
        tags: tags.get(place) ?? [],
        needs: needs.get(place) ?? [],
        doubts: doubts.get(place) ?? [],
        reviewed: isReviewed(asset),
      };
    });
}

async function levelOfDataset(whole: Reading, dataset: Dataset): Promise<number> {
  return Math.max(-1, ...(await tagsOfAsset(whole, assetOf(dataset))).map(sensitivityOf));
}

/** A role that has only a clearance reads what is labelled up to that. */
function readTest(promises: Promises, role: RoleRule): (dataset: Dataset, level: number) => boolean {
  const { reads, tiers, sensitivity, clearance } = role;
  if (clearance && reads.length + tiers.length + sensitivity.length === 0)
    return (_dataset, level) => level >= 0 && level <= clearanceOf(role);
  const named = new Set(targetsOf(promises, reads).map(({ dataset }) => dataset.key));
  return ({ key }, level) =>
    named.has(key) ||
    tiers.some((tier) => tier === promises.datasets.get(key)?.tier) ||
    sensitivity.some((one) => rankOf(one) === level);
}

/** Those that have not ended, by the id of each column. */
async function grantsByColumn(whole: Reading): Promise<Map<string, Grant[]>> {
  const time = now();
  const current = (await grantsOf(whole)).filter(({ until }) => until > time);
  const datasets = await Promise.all(current.map(({ dataset }) => findDataset(whole, dataset)));
  const byColumn = new Map<string, Grant[]>();
  for (const [index, grant] of current.entries()) {
    const dataset = datasets[index];
    if (dataset) for (const column of grant.columns) once(byColumn, assetOf(dataset, column).id, () => []).push(grant);
  }
  return byColumn;
}
