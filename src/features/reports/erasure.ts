import { type Asset, assetOf, type Dataset } from "../../graph/read/assets.js";
import { badInput, requireBetween } from "../../graph/read/errors.js";
import { jobByKey } from "../../graph/read/find.js";
import type { Reading } from "../../graph/read/reading.js";
import { edgesFrom, groupsRows } from "../../graph/walk/column-steps.js";
import { type Completeness, completenessOf } from "../../graph/walk/completeness.js";
import { MOST_NODES } from "../../graph/walk/walk.js";
import type { Key } from "../../model/hash.js";
import { compareNames, compareText, sortedUnique } from "../../model/names.js";
import { once } from "../../model/once.js";
import { currentValues } from "../../model/stamp.js";
import { columnsReferringTo } from "../erasure/related.js";
import { type Arrival, type Carried, carry, type Exit, remains, type Step } from "../held-rows/carry.js";
import { ALWAYS } from "../held-rows/crossings.js";
import { Doubts, gapsHiding } from "../held-rows/doubts.js";
import { HeldGraph } from "../held-rows/graph.js";
import { currentOwnersOf } from "../promises/contract-labels.js";
import { isPresent } from "../tags/labels.js";
import { shapesValue } from "../tags/spread.js";
import { identifierSources, keepsIdentity } from "./identifier-sources.js";

/** Best first. */
const FORMS = ["EXACT", "TRANSFORMED", "MASKED"] as const;
/** Least worrying first. */
const REASONS = ["ROWS_ONLY", "AGGREGATED", "NO_IDENTIFIER", "UNKNOWN_LINEAGE"] as const;

type Form = (typeof FORMS)[number];
type Reason = (typeof REASONS)[number];

export interface ErasureKey {
  column: string;
  form: Form;
  expressions: string[];
  path: Asset[];
  through?: Asset;
}

export interface ErasurePlan {
  targets: { dataset: Dataset; findBy: ErasureKey[]; owners: string[] }[];
  unknown: { dataset: Dataset; reason: Reason; owners: string[] }[];
  upstream: Asset[];
  completeness: Completeness;
}

/** Every dataset that holds rows made from the person's is in one list or the other, unless it is dropped. */
export async function erasurePlan(reading: Reading, root: Asset, maxNodes: number): Promise<ErasurePlan> {
  if (root.column === undefined)
    throw badInput("An erasure plan starts from the column that identifies a person, not from a whole dataset.");
  requireBetween("maxNodes", maxNodes, 0, MOST_NODES);
  const graph = new HeldGraph(reading);
  const [own, sources, referring] = await Promise.all([
    followIdentifier(graph, [root], maxNodes),
    identifierSources(reading, graph, root, maxNodes),
    columnsReferringTo(reading, graph, root),
  ]);
  const through = new Map(referring.map(({ asset, through: key }) => [asset.id, key]));
  const related = await followIdentifier(
    graph,
    referring.map(({ asset }) => asset),
    maxNodes,
  );
  const arrivals = [...own.arrivals, ...related.arrivals];
  const found = new Map<Key, { dataset: Dataset; findBy: ErasureKey[] }>();
  const copies = new Set(own.arrivals.filter(remains).map(({ asset }) => asset.id));
  for (const arrival of [
    ...bestForms(own.arrivals),
    ...bestForms(related.arrivals).filter(({ asset }) => !copies.has(asset.id)),
  ]) {
    const { dataset } = arrival.asset;
    once(found, dataset.key, () => ({ dataset, findBy: [] })).findBy.push(keyOfArrival(arrival, through));
  }
  const [rows, ...gaps] = await Promise.all([
    doubtsBelow(graph, arrivals, found, maxNodes),
    ...[own, related].map(({ doubts }) => doubts.lasting(graph, maxNodes)),
  ]);
  const withOwners = <T extends { dataset: Dataset }>(places: Iterable<T>): Promise<(T & { owners: string[] })[]> =>
    Promise.all([...places].map(async (place) => ({ ...place, owners: await ownersOf(reading, graph, place.dataset) })));
  for (const { findBy } of found.values())
    findBy.sort(
      (a, b) =>
        Number(Boolean(a.through)) - Number(Boolean(b.through)) ||
        FORMS.indexOf(a.form) - FORMS.indexOf(b.form) ||
        compareText(a.column, b.column),
    );
  return {
    targets: await withOwners(found.values()),
    unknown: (await withOwners(rows.doubts)).sort(
      (a, b) => REASONS.indexOf(b.reason) - REASONS.indexOf(a.reason) || compareNames(a.dataset, b.dataset),
    ),
    upstream: sources.columns.filter(isPresent),
    completeness: completenessOf(
      reading,
      [own, related, sources, rows].some(({ truncated }) => truncated),
      [...gaps.flat(), ...sources.gaps],
    ),
  };
}

async function followIdentifier(
  graph: HeldGraph,
  roots: readonly Asset[],
  maxNodes: number,
): Promise<Carried<Form> & { doubts: Doubts }> {
  const doubts = new Doubts();
  const stepsBy = (exit: Exit, { asset, load, span }: Arrival<Form>): Step<Form>[] => {
    const { passage, source } = exit;
    doubts.note(exit, gapsHiding(exit, asset), span);
    return edgesFrom(source, asset).flatMap((edge) => {
      if (edge.to === null || !keepsIdentity(edge)) return [];
      const own: Form = edge.masking ? "MASKED" : edge.subtypes.includes("IDENTITY") ? "EXACT" : "TRANSFORMED";
      const form = FORMS.indexOf(own) > FORMS.indexOf(load) ? own : load;
      return { passage, column: edge.to, load: form, expression: own === "EXACT" ? undefined : edge.expression };
    });
  };
  const starts = roots.map((asset) => ({ asset, load: "EXACT" as const, span: ALWAYS }));
  const carried = await carry<Form>(graph, starts, {
    idOf: (form) => form,
    steps: (at, exits) => exits.flatMap((exit) => stepsBy(exit, at)),
    maxNodes,
  });
  return { ...carried, doubts };
}

/** Each column that has the identifier, nearest first, in the best form in which it got there. */
function bestForms(arrivals: readonly Arrival<Form>[]): Arrival<Form>[] {
  const best = new Map<string, Arrival<Form>>();
  for (const arrival of arrivals.filter((one) => remains(one) && isPresent(one.asset))) {
    const held = best.get(arrival.asset.id);
    if (!held || FORMS.indexOf(arrival.load) < FORMS.indexOf(held.load)) best.set(arrival.asset.id, arrival);
  }
  return [...best.values()].sort((a, b) => a.depth - b.depth || compareNames(a.asset, b.asset));
}

function keyOfArrival(arrival: Arrival<Form>, through: ReadonlyMap<string, Asset>): ErasureKey {
  const steps: Arrival<Form>[] = [];
  for (let step: Arrival<Form> | undefined = arrival; step; step = step.previous) steps.push(step);
  steps.reverse();
  return {
    column: arrival.asset.column ?? "",
    form: arrival.load,
    expressions: steps.flatMap(({ expression }) => expression ?? []),
    path: steps.map(({ asset }) => asset),
    through: through.get(steps[0]?.asset.id ?? ""),
  };
}

/** Along one way the data only thins out, unless a gap hides it. It starts afresh wherever the identifier is or was. */
export async function doubtsBelow(
  graph: HeldGraph,
  keys: readonly Arrival<unknown>[],
  targets: ReadonlyMap<Key, unknown>,
  maxNodes: number,
): Promise<{ doubts: { dataset: Dataset; reason: Reason }[]; truncated: boolean }> {
  const starts = keys.map(({ asset, span }) => ({ asset: assetOf(asset.dataset), load: "NO_IDENTIFIER" as const, span }));
  const { arrivals, truncated } = await carry<Reason>(graph, starts, {
    idOf: (reason) => reason,
    steps: ({ asset, load }, exits) =>
      exits.map((exit) => ({
        passage: exit.passage,
        load: targets.has(exit.passage.output) ? "NO_IDENTIFIER" : reasonAfter(load, reasonOf(exit, asset)),
      })),
    maxNodes,
  });
  const worst = new Map(
    arrivals
      .filter((arrival) => remains(arrival) && isPresent(arrival.asset) && !targets.has(arrival.asset.id))
      .sort((a, b) => REASONS.indexOf(a.load) - REASONS.indexOf(b.load))
      .map(({ asset: { dataset }, load: reason }) => [dataset.key, { dataset, reason }]),
  );
  return { doubts: [...worst.values()], truncated };
}

function reasonAfter(before: Reason, own: Reason): Reason {
  if (before === "UNKNOWN_LINEAGE" || (own === "UNKNOWN_LINEAGE" && before === "NO_IDENTIFIER")) return "UNKNOWN_LINEAGE";
  return REASONS.indexOf(own) < REASONS.indexOf(before) ? own : before;
}

/** What one job does with the rows of one source. */
function reasonOf(exit: Exit, whole: Asset): Reason {
  if (gapsHiding(exit, whole).length > 0) return "UNKNOWN_LINEAGE";
  const { passage, source } = exit;
  const values = source.edges.filter(shapesValue);
  if (values.length === 0) return source.copied ? "NO_IDENTIFIER" : "ROWS_ONLY";
  if (values.some((edge) => edge.subtypes.includes("AGGREGATION") && keepsIdentity(edge))) return "NO_IDENTIFIER";
  if (groupsRows(passage.lineage)) return "AGGREGATED";
  const aggregated = new Set(values.flatMap(({ to, subtypes }) => (subtypes.includes("AGGREGATION") ? to : [])));
  return values.every(({ to }) => aggregated.has(to)) ? "AGGREGATED" : "NO_IDENTIFIER";
}

/** The dataset's, or else those of the jobs that write it. */
export async function ownersOf(reading: Reading, graph: HeldGraph, dataset: Dataset): Promise<string[]> {
  const owners = await currentOwnersOf(reading, dataset.key);
  if (owners.length > 0) return owners;
  const jobs = await Promise.all((await graph.behind(dataset.key)).map(({ job }) => jobByKey(reading, job)));
  return sortedUnique(jobs.flatMap((job) => (job && currentValues(job.record.about).owners) ?? []));
}
