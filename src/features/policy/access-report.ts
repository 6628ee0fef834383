import { type Asset, assetOf } from "../../graph/read/assets.js";
import { badInput } from "../../graph/read/errors.js";
import { findDataset } from "../../graph/read/find.js";
import type { Reading } from "../../graph/read/reading.js";
import { type Completeness, completenessOf, gapOf } from "../../graph/walk/completeness.js";
import { walk } from "../../graph/walk/walk.js";
import { DAY } from "../../model/durations.js";
import { compareText } from "../../model/names.js";
import { once } from "../../model/once.js";
import { roleSchema } from "../../model/role-schemas.js";
import { type Micros, now } from "../../model/time.js";
import { heldGraphOf } from "../held-rows/graph.js";
import { noticeOf, type ReadSource, sourcesOver } from "../imports/read-sources.js";
import { usageOf } from "../reads/usage.js";
import { placeOf } from "../tags/above.js";
import { type AssetTag, isPresent } from "../tags/labels.js";
import { MOST_COLUMNS, spread } from "../tags/spread.js";
import { compareAssets } from "../tags/tags.js";
import { formAfter } from "./masks.js";
import { type DatasetPolicy, decidePolicy, whyUnavailable } from "./policy.js";

export interface ClearHolder {
  role: string;
  copies: { asset: Asset; rowsFiltered: boolean; grantedUntil?: Micros }[];
  lastReadAt?: Micros;
  unused: boolean;
}

export interface AccessReport {
  copies: Asset[];
  holders: ClearHolder[];
  readers: { principal?: string; lastReadAt: Micros }[];
  from: Micros;
  sources: ReadSource[];
  notice: string;
  completeness: Completeness;
}

const UNUSED_AFTER = 90 * DAY;
const READS_OF_A_COPY = 50_000;

/** Who the policy lets see a column's values in the clear, there or in any copy, and who has read them since `from`. */
export async function accessReport(whole: Reading, column: Asset, from: Micros = now() - UNUSED_AFTER): Promise<AccessReport> {
  if (column.column === undefined) throw badInput("An access report is about one column, not about a whole dataset.");
  const { copies, gaps, truncated } = await clearCopiesOf(whole, column);
  const datasets = [...new Map(copies.map(({ dataset }) => [dataset.key, dataset])).values()];
  // To say that nobody sees it would be false, so the policy as far as it is known is reported, as incomplete.
  const [policies, sources, unavailable] = await Promise.all([
    decidePolicy(whole, datasets, true, new Set(copies.map(placeOf))),
    sourcesOver(
      whole,
      datasets.map(({ key }) => key),
    ),
    whyUnavailable(whole),
  ]);
  const held = clearByRole(copies, policies);
  const views = await Promise.all([...held].flatMap(([role, own]) => own.map(({ asset }) => inViewOf(whole, role, asset))));
  const usages = await Promise.all([...copies, ...views.flat()].map((asset) => usageOf(whole, asset, { from }, READS_OF_A_COPY)));
  const reads = usages.flatMap(({ principals }) => principals).sort((a, b) => (a.reads.lastAt ?? 0) - (b.reads.lastAt ?? 0));
  const readers = [...new Map(reads.map(({ principal, reads: { lastAt = 0 } }) => [principal, lastAt]))]
    .map(([principal, lastReadAt]) => ({ principal, lastReadAt }))
    .sort((a, b) => b.lastReadAt - a.lastReadAt || compareText(a.principal ?? "", b.principal ?? ""));
  const isCutOff = truncated || usages.some(({ completeness }) => completeness.truncated);
  const completeness = completenessOf(whole, isCutOff, gaps, from);
  return {
    copies,
    holders: [...held].map(([role, own]) => {
      const lastReadAt = readers.find(({ principal }) => principal?.toLowerCase() === role.toLowerCase())?.lastReadAt;
      return { role, copies: own, lastReadAt, unused: lastReadAt === undefined };
    }),
    readers,
    from,
    sources,
    notice: [noticeOf(sources), unavailable ?? []].flat().join(" "),
    completeness: { ...completeness, complete: completeness.complete && !unavailable },
  };
}

/** The columns from which it was copied whole hold its values too, and so does all that is made from those. */
async function clearCopiesOf(
  whole: Reading,
  column: Asset,
): Promise<{ copies: Asset[] } & Pick<Completeness, "gaps" | "truncated">> {
  const graph = await heldGraphOf(whole);
  const up = await walk(graph, [column], {
    direction: "upstream",
    follows: (edge) => formAfter(edge) === "WHOLE",
    maxNodes: MOST_COLUMNS,
  });
  // A key that nobody can have stopped.
  const marks = [column, ...up.visits.map(({ asset }) => asset)].map(
    (asset): AssetTag => ({ key: "", value: "", source: "PERSON", asset, masked: false }),
  );
  const { found, doubts, truncated } = await spread(whole, graph, marks);
  const clear = [...found.values()].flat().filter(({ asset, masked }) => !masked && isPresent(asset));
  return {
    copies: clear.map(({ asset }) => asset).sort(compareAssets),
    gaps: [...up.gaps.map((gap) => gapOf(gap)), ...(await doubts.lasting(graph, MOST_COLUMNS))],
    truncated: truncated || up.truncated,
  };
}

function clearByRole(copies: readonly Asset[], policies: readonly DatasetPolicy[]): Map<string, ClearHolder["copies"]> {
  const places = new Set(copies.map(placeOf));
  const held = new Map<string, ClearHolder["copies"]>();
  for (const { dataset, roles } of policies)
    for (const { role, columns, rows } of roles)
      for (const { column, access, grant } of columns) {
        const asset = assetOf(dataset, column);
        if (access === "CLEAR" && places.has(placeOf(asset)))
          once(held, role, () => []).push({ asset, rowsFiltered: rows.length > 0, grantedUntil: grant?.until });
      }
  return new Map([...held].sort(([a], [b]) => compareText(a, b)));
}

/** A history of queries knows a read through the role's own view only under that view's name. */
async function inViewOf(whole: Reading, role: string, { namespace, name, column }: Asset): Promise<Asset[]> {
  const viewName = name.replace(/[^.]+(?=\.[^.]+$)/, (schema) => roleSchema(role, schema));
  const view = viewName === name ? undefined : await findDataset(whole, { namespace, name: viewName });
  return view ? [assetOf(view, column)] : [];
}
