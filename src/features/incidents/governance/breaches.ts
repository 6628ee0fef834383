import { type Asset, assetOf } from "../../../graph/read/assets.js";
import { edgesFrom, sourceIn } from "../../../graph/walk/column-steps.js";
import { groupedBy } from "../../../model/groups.js";
import type { Key } from "../../../model/hash.js";
import type { IncidentKind, Words } from "../../../model/incidents.js";
import { sortedUnique } from "../../../model/names.js";
import { edgeCount } from "../../../model/packed-lineage.js";
import { levelOf } from "../../../model/tags.js";
import type { Micros } from "../../../model/time.js";
import { type Arrival, carry, type Exit, remains } from "../../held-rows/carry.js";
import { ALWAYS } from "../../held-rows/crossings.js";
import type { HeldGraph, Passage } from "../../held-rows/graph.js";
import { type AssetTag, isPresent } from "../../tags/labels.js";
import { MOST_COLUMNS } from "../../tags/spread.js";
import { fits } from "../../tags/tags.js";
import { type Finding, NEWS } from "../findings.js";

/** Data lies where a rule forbids it. */
export interface Breach {
  /** From where the data starts to where it lies. */
  path: Asset[];
  words: Words;
  /** The rule applies from then on. */
  from?: Micros;
  /** The dataset whose breaches are one incident. By default, the first on the path that is in breach. */
  origin?: Key;
}

/** A rule about one level of sensitivity holds for the higher ones too. */
export function isCovered(tag: AssetTag, { tag: key = "", value }: { tag?: string; value?: string }): boolean {
  const level = levelOf({ key, value: value ?? "" });
  return level >= 0 ? levelOf(tag) >= level : fits(tag, { key, value });
}

/** Those that came from somewhere. A producer or a contract may tag a copy too, which hides that it is inherited. */
export async function arrivedAmong(graph: HeldGraph, tags: readonly AssetTag[]): Promise<AssetTag[]> {
  const isBuilt = async ({ previous, asset }: AssetTag): Promise<boolean> =>
    previous !== undefined || (await graph.into(asset.dataset.key)).some(({ lineage }) => lineage.sources.length > 0);
  const built = await Promise.all(tags.map(isBuilt));
  return tags.filter((_, index) => built[index]);
}

/** The datasets that hold rows of these, or will get them, each with the way there. Starts of one `load` share one walk. */
export async function holdersOf<Load extends string | number>(
  graph: HeldGraph,
  starts: readonly { dataset: Key; load: Load }[],
  passes: (exit: Exit) => boolean,
): Promise<{ load: Load; path: Asset[] }[]> {
  const loaded = starts.map(async ({ dataset, load }) => ({ asset: assetOf(await graph.dataset(dataset)), load, span: ALWAYS }));
  const { arrivals } = await carry(graph, await Promise.all(loaded), {
    idOf: String,
    steps: ({ load }, exits) => exits.filter(passes).map(({ passage }) => ({ passage, load })),
    maxNodes: MOST_COLUMNS,
  });
  return arrivals
    .filter((arrival) => arrival.previous && remains(arrival) && isPresent(arrival.asset))
    .map((arrival) => {
      const path: Asset[] = [];
      for (let step: Arrival<Load> | undefined = arrival; step; step = step.previous) path.unshift(step.asset);
      return { load: arrival.load, path };
    });
}

/** One for each dataset, which tells of what arrived there last. */
export async function findingsOf(
  graph: HeldGraph,
  kind: IncidentKind,
  breaches: readonly Breach[],
  now: Micros,
): Promise<Finding[]> {
  const dated = await Promise.all(
    breaches.map(async (breach) => {
      const arrivals = await Promise.all(breach.path.slice(1).map((to, index) => firstPassed(graph, breach.path[index], to)));
      const known = [...arrivals, breach.from].filter((time): time is Micros => Number.isFinite(time));
      const [from, to] = [breach.path.at(-2), breach.path.at(-1)];
      const fillers = to ? await passagesBetween(graph, from, to) : [];
      const [filler] = fillers.sort((a, b) => b.statement.confirmedAt - a.statement.confirmedAt);
      return { ...breach, filler, since: known.length > 0 ? Math.min(now, Math.max(...known)) : now };
    }),
  );
  const byDataset = groupedBy(dated, ({ path }) => path.at(-1)?.dataset.key ?? "");
  return [...byDataset].map(([dataset, all]) => {
    const { path, words, since, filler, origin } = all.reduce((latest, one) => (one.since > latest.since ? one : latest));
    return {
      kind,
      dataset,
      job: filler?.job,
      columns: sortedUnique(all.flatMap((one) => one.path.at(-1)?.column ?? [])),
      path: path.map((asset) => ({ dataset: asset.dataset.key, column: asset.column })),
      words,
      since,
      // Only what newly arrives is an exposure to tell of.
      newsUntil: Math.max(
        since + NEWS.ofState,
        kind === "EXPOSURE" ? since : (filler?.statement.confirmedAt ?? since) + NEWS.ofEvent,
      ),
      isPromised: kind !== "EXPOSURE" || undefined,
      sharedCause: `${kind} ${origin ?? path.find((asset) => byDataset.has(asset.dataset.key))?.dataset.key}`,
    };
  });
}

/** Those that carry one step of a path in the clear. */
async function passagesBetween(graph: HeldGraph, from: Asset | undefined, to: Asset): Promise<Passage[]> {
  return (await graph.into(to.dataset.key)).filter(({ lineage }) => {
    const source = from && sourceIn(lineage, from.dataset.key);
    if (!source || from.column === undefined || edgeCount(source) === 0) return source !== undefined;
    return edgesFrom(source, from).some((edge) => !edge.masking && edge.to !== null && assetOf(to.dataset, edge.to).id === to.id);
  });
}

async function firstPassed(graph: HeldGraph, from: Asset | undefined, to: Asset): Promise<Micros> {
  const passages = await passagesBetween(graph, from, to);
  const spans = await Promise.all(passages.map((passage) => graph.cross(passage, ALWAYS)));
  return Math.min(...spans.map((span) => span?.since ?? Infinity));
}
