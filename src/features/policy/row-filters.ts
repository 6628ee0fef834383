import { type Asset, assetOf } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { edgesFrom } from "../../graph/walk/column-steps.js";
import { groupedBy } from "../../model/groups.js";
import type { Key } from "../../model/hash.js";
import { isCopy } from "../../model/lineage.js";
import { compareText } from "../../model/names.js";
import type { Start } from "../held-rows/carry.js";
import { ALWAYS } from "../held-rows/crossings.js";
import type { Governance } from "../promises/governance/governance.js";
import { nameResolverOf } from "../promises/in-force.js";
import type { Target } from "../promises/name-resolver.js";
import { candidatesOf, type Promises, targetsOf } from "../promises/resolve.js";
import type { Ancestry } from "./ancestry.js";

export type RoleRule = Governance["roles"][number];

export interface RowFilter {
  column: string;
  values: string[];
  /** The column that the rule names, which is another on a copy. */
  origin: Asset;
}

export interface RowLimits {
  /** By dataset. A row has to pass all. */
  filters: Map<Key, RowFilter[]>;
  /** By `placeOf` each column that has filtered values, with no column beside it to filter by: the column that the rule names. */
  escapes: Map<string, Asset>;
  /** Some filter names no known column, so what it should hide is not known. */
  isUnmatched: boolean;
}

/** Values from the rows of a filtered dataset. `column` is where the filter's own column is in the dataset at hand. */
interface Load extends Omit<RowFilter, "column"> {
  column?: string;
  rule: number;
}

/** For each of a role's filters. A name holds in every environment, so that a developer's copy is filtered too. */
export async function filteredColumns(whole: Reading, promises: Promises, { rows }: RoleRule): Promise<Target[][]> {
  if (rows.length === 0) return [];
  const resolver = await nameResolverOf(whole);
  return Promise.all(
    rows.map(async ({ column }) => [
      ...candidatesOf(promises, [column]),
      ...(await resolver.resolve({ text: `*.${column.text}`, kind: "columns" })).targets,
    ]),
  );
}

/** A filter follows the rows into every copy, for as long as its column goes with them unchanged. `targets` are by `filteredColumns`. */
export async function rowLimitsIn(
  ancestry: Ancestry,
  promises: Promises,
  role: RoleRule,
  targets: Target[][],
): Promise<RowLimits> {
  const filtered = new Set(targets.flat().map(({ dataset }) => dataset.key));
  const unfiltered = new Set(targetsOf(promises, role.unfiltered).map(({ dataset }) => dataset.key));
  const starts = role.rows.flatMap(({ values }, rule) =>
    (targets[rule] ?? []).flatMap(({ dataset, column }) =>
      ancestry.columnsOf(dataset.key).map(
        (asset): Start<Load> => ({
          asset,
          load: { rule, column, values, origin: assetOf(asset.dataset, column) },
          span: ALWAYS,
        }),
      ),
    ),
  );
  const arrivals = await ancestry.follow(starts, {
    idOf: ({ rule, column }) => JSON.stringify([rule, column]),
    across({ asset: { dataset }, load }, _edge, { passage, source }) {
      if (load.column === undefined || passage.output === dataset.key) return load;
      const copies = edgesFrom(source, assetOf(dataset, load.column)).filter(isCopy);
      return { ...load, column: copies.flatMap(({ to }) => to ?? []).sort(compareText)[0] };
    },
    admits({ asset: { dataset }, load }) {
      if (load.column === undefined && filtered.has(dataset.key)) return false;
      return !unfiltered.has(dataset.key) || load.origin.dataset.key === dataset.key;
    },
  });
  const kept = new Map<string, RowFilter & { key: Key }>();
  const escapes = new Map<string, Asset>();
  for (const [place, all] of arrivals)
    for (const { asset, load } of all) {
      const { rule, column, values, origin } = load;
      const { key } = asset.dataset;
      if (column === undefined) escapes.set(place, origin);
      else if (!kept.has(`${key} ${rule} ${column}`)) kept.set(`${key} ${rule} ${column}`, { key, column, values, origin });
    }
  const sorted = [...kept].sort(([a], [b]) => compareText(a, b)).map(([, filter]) => filter);
  return { filters: groupedBy(sorted, ({ key }) => key), escapes, isUnmatched: targets.some((found) => found.length === 0) };
}
