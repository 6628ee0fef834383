import { type Asset, assetLabel, assetOf, type Dataset } from "../../graph/read/assets.js";
import { type Job, jobByKey } from "../../graph/read/find.js";
import type { Reading } from "../../graph/read/reading.js";
import { concerns, edgesFrom, gapsBelow, sourceIn } from "../../graph/walk/column-steps.js";
import { type Completeness, completenessOf, gapOf } from "../../graph/walk/completeness.js";
import type { Graph, Link } from "../../graph/walk/graph-at.js";
import { oneOffsAmong } from "../../graph/walk/observed-lineage.js";
import { type FoundGap, type Hop, pathTo, type Visit, walk } from "../../graph/walk/walk.js";
import type { Key } from "../../model/hash.js";
import type { Source } from "../../model/lineage.js";
import { sortedUnique } from "../../model/names.js";
import { once } from "../../model/once.js";
import { NO_JOB_PREFIX, NO_OUTPUT } from "../../model/records.js";
import type { Severity } from "../../model/severity.js";
import { currentValues } from "../../model/stamp.js";
import { jobsHeldUp } from "../catalog/job-dependencies.js";
import { type ImpactedRegistration, registeredAmong, registryOf } from "../contracts/consumers.js";
import { untracedUsers } from "../imports/untraced-jobs.js";
import { currentOwnersOf } from "../promises/contract-labels.js";
import { shownBroken, stillInUse } from "./consumers.js";
import { type Break, narrowedReaders, type Reader } from "./refusals.js";
import { rerunOrder } from "./rerun-order.js";

export type ChangeKind = "DROP" | "RENAME" | "RETYPE" | "VALUES";

export interface ImpactedJob {
  job: Job;
  severity: Severity;
  reason: string;
  /** From the changed asset to the one that the job reads. */
  path(): Asset[];
  /** The outputs that it could no longer build. */
  stops?: Key[];
}

export interface ImpactedAsset {
  asset: Asset;
  severity: Severity;
  path(): Asset[];
}

export interface Impact {
  jobs: ImpactedJob[];
  /** People's one-off queries, which are not among `jobs`. */
  oneOffs?: ImpactedJob[];
  /** The dataset that was asked about. */
  changed?: Key;
  assets: ImpactedAsset[];
  /** What goes: the asset that is dropped or renamed, and its copies by `*`. */
  vanishing?: Asset[];
  /** The consumers of `governance.yaml` that it reaches. */
  registered?: ImpactedRegistration[];
  /** The outputs that break, of lineage that no job stands behind. */
  brokenWithoutJob: Dataset[];
  owners(): Promise<string[]>;
  completeness: Completeness;
}

type Verdict = Omit<ImpactedJob, "job">;

interface Naming {
  breaks: (Reader & Partial<Break>)[];
  doubts: FoundGap[];
  gone: Visit[];
}

/** What happens if an asset changes, by the lineage of `graph`. Beside other changes, only the caller knows how wide a `*` becomes. */
export async function impactOf(
  reading: Reading,
  graph: Graph,
  root: Asset,
  change: ChangeKind,
  maxNodes: number,
  { isOnlyChange = false } = {},
): Promise<Impact> {
  const verdicts = new Map<Key, Verdict>();
  const links = new Set<Link>();
  /** The first verdict stands, so the surest are given first. */
  const judge = (link: Link, severity: Severity, reason: string, path: () => Asset[]): void => {
    links.add(link);
    if (!verdicts.has(link.job)) verdicts.set(link.job, { severity, reason, path });
  };

  const stopped = new Map<Key, Key[]>();
  const fail = (link: Link, reason: string, at: Visit): void => {
    judge(link, "BREAKS", reason, () => pathTo(at));
    if (link.output !== NO_OUTPUT) once(stopped, link.job, () => []).push(link.output);
  };

  const known = await walk(graph, [root], { direction: "downstream", indirect: true, counts: true, maxNodes });
  const goes = change === "DROP" || change === "RENAME";
  const whoBreaks = isOnlyChange && change === "DROP" ? whoNamesOrCounts : whoNames;
  const naming: Naming = goes ? await whoBreaks(reading, graph, root, maxNodes) : { breaks: [], doubts: [], gone: [] };
  const [breaks, gaps] = await Promise.all([
    stillInUse(reading, graph, naming.breaks),
    stillInUse(reading, graph, [...known.gaps, ...naming.doubts]),
  ]);
  const shown = await shownBroken(reading, graph, breaks, maxNodes);
  for (const { link, at, finding } of breaks)
    fail(
      link,
      finding
        ? `Takes ${assetLabel(at.asset)} by a * that would no longer fit. ${finding.message}`
        : breakReason(at.asset, root, change),
      at,
    );
  for (const { link, at } of shown) fail(link, `Shows ${at.asset.name}, which would fail.`, at);
  const visitOf = new Map([...known.roots, ...known.visits].map((visit) => [visit.asset.id, visit]));
  for (const hop of known.hops)
    judge(hop.link, "AFFECTED", useReason(hop), () => pathTo(visitOf.get(hop.from.id) ?? { asset: hop.from, depth: 0 }));
  for (const { link, gap, at } of gaps) judge(link, "UNKNOWN", `Reads ${at.asset.name}. ${gap.message}`, () => pathTo(at));

  const unknown = await beyondGaps(graph, gaps, maxNodes - known.visits.length);
  for (const { link, from } of unknown.hops) {
    judge(link, "UNKNOWN", `Reads ${from.name}, which may be affected.`, () => unknown.pathOf(from));
  }

  const assets: ImpactedAsset[] = [
    ...known.visits.map((visit): ImpactedAsset => ({ asset: visit.asset, severity: "AFFECTED", path: () => pathTo(visit) })),
    ...unknown.assets
      .filter(({ id }) => !visitOf.has(id) && id !== root.dataset.key)
      .map((asset): ImpactedAsset => ({ asset, severity: "UNKNOWN", path: () => unknown.pathOf(asset) })),
  ].filter(({ asset }) => !asset.dataset.state?.dropped);
  const heldUp = await jobsHeldUp(
    reading,
    [...verdicts].flatMap(([job, { severity }]) => (severity === "BREAKS" ? job : [])),
  );
  const awaited = await Promise.all([...heldUp.values()].map((key) => jobByKey(reading, key)));
  for (const [index, [job, before]] of [...heldUp].entries()) {
    const reason = `Waits for ${awaited[index]?.name ?? "a job"}, which would not succeed.`;
    if (!verdicts.has(job))
      verdicts.set(job, { severity: "AFFECTED", reason, path: verdicts.get(before)?.path ?? (() => [root]) });
  }
  const ordered = await Promise.all(
    rerunOrder([...links], heldUp).map(async (key) => ({ job: await jobByKey(reading, key), verdict: verdicts.get(key) })),
  );
  const reached = ordered.flatMap(({ job, verdict }) =>
    job && verdict ? [{ job, ...verdict, stops: stopped.get(job.key) }] : [],
  );
  const oneOffs = await oneOffsAmong(reading, links);
  const jobs = reached.filter(({ job }) => !oneOffs.has(job.key));
  const jobless = [...links].filter(({ job }) => job.startsWith(NO_JOB_PREFIX) && verdicts.get(job)?.severity === "BREAKS");
  const unbuilt = [...breaks, ...shown]
    .filter(({ link }) => link.output !== NO_OUTPUT && !oneOffs.has(link.job))
    .map(async ({ link, at }) => ({ asset: assetOf(await graph.dataset(link.output)), depth: at.depth + 1, previous: at }));
  const registered = registeredAmong(await registryOf(reading), [
    ...[...naming.gone, ...(await Promise.all(unbuilt))].map(
      (at): ImpactedAsset => ({ asset: at.asset, severity: "BREAKS", path: () => pathTo(at) }),
    ),
    { asset: root, severity: "AFFECTED", path: () => [root] },
    ...assets,
  ]);
  return {
    jobs,
    registered,
    vanishing: naming.gone.map(({ asset }) => asset),
    oneOffs: reached.filter(({ job }) => oneOffs.has(job.key)),
    changed: root.dataset.key,
    assets,
    brokenWithoutJob: await Promise.all(jobless.map(({ output }) => graph.dataset(output))),
    async owners() {
      const datasets = [...assets.map(({ asset }) => asset.dataset.key), ...shown.map(({ link }) => link.output)];
      const owners = await ownersOf(
        reading,
        jobs.map(({ job }) => job),
        datasets,
      );
      return sortedUnique([...owners, ...registered.flatMap(({ consumer }) => consumer.owner ?? [])]);
    },
    completeness: {
      ...completenessOf(reading, known.truncated || unknown.truncated, [
        ...gaps.filter(({ link }) => link.output !== NO_OUTPUT || !oneOffs.has(link.job)).map((gap) => gapOf(gap)),
        ...(change === "VALUES" ? [] : await untracedUsers(reading, root.dataset.key)),
      ]),
      leftOut: graph.leftOut?.(),
    },
  };
}

/** Adds the jobs that take a dropped column by its place. */
async function whoNamesOrCounts(reading: Reading, graph: Graph, root: Asset, maxNodes: number): Promise<Naming> {
  const first = await whoNames(reading, graph, root, maxNodes);
  const narrowed = await narrowedReaders(reading, graph, first.others, first.gone);
  // A table whose job fails keeps its copy of the column.
  const failing = new Set(narrowed.flatMap(({ link }) => (link.statement.view ? [] : link.job)));
  const naming = failing.size > 0 ? await whoNames(reading, graph, root, maxNodes, failing) : first;
  const gone = new Set(naming.gone.map(({ asset }) => asset.id));
  return { ...naming, breaks: [...naming.breaks, ...narrowed.filter(({ at }) => gone.has(at.asset.id))] };
}

/** The jobs that name the asset, or a copy of the column that `*` hands on, those that may, and the other readers of its table. */
async function whoNames(
  reading: Reading,
  graph: Graph,
  root: Asset,
  maxNodes: number,
  failing: ReadonlySet<Key> = new Set(),
): Promise<Naming & { others: Reader[] }> {
  const breaks: Reader[] = [];
  const others: Reader[] = [];
  const doubts: FoundGap[] = [];
  const gone: Visit[] = [];
  const seen = new Set([root.id]);
  for (let frontier: Visit[] = [{ asset: root, depth: 0 }]; frontier.length > 0; ) {
    for (const visit of frontier) gone.push(visit);
    const readers = await Promise.all(frontier.map(({ asset }) => graph.outOf(asset.dataset.key)));
    // A copy that was made once keeps its columns.
    const oneOffs = await oneOffsAmong(reading, readers.flat());
    const copies: { at: Visit; output: Key; column: string }[] = [];
    for (const [index, at] of frontier.entries()) {
      for (const link of readers[index] ?? []) {
        const source = sourceIn(link.lineage, at.asset.dataset.key);
        if (!source) continue;
        if (at.asset.column === undefined && isGuessed(link, source))
          for (const gap of link.lineage.gaps) doubts.push({ link, gap, at });
        else if (at.asset.column === undefined || needs(source, at.asset)) breaks.push({ link, at });
        else {
          others.push({ link, at });
          for (const gap of gapsBelow(link.lineage, source, at.asset))
            if (gap.reach === "nothing") doubts.push({ link, gap, at });
        }
        if (link.output !== NO_OUTPUT && !oneOffs.has(link.job) && !failing.has(link.job))
          for (const column of copiesOf(source, at.asset)) copies.push({ at, output: link.output, column });
      }
    }
    const visits = await Promise.all(
      copies.map(async ({ at, output, column }) => ({
        asset: assetOf(await graph.dataset(output), column),
        depth: at.depth + 1,
        previous: at,
      })),
    );
    frontier = visits.filter(({ asset }) => seen.size <= maxNodes && !seen.has(asset.id) && seen.add(asset.id));
  }
  return { breaks, doubts, gone, others };
}

/** To a hook that it cannot read, an import gives every table that the hook may use. */
function isGuessed({ statement, output }: Link, { origins }: Source): boolean {
  return statement.imported === true && output === NO_OUTPUT && !statement.leftover && !origins.includes("SQL");
}

/** Naming a struct does not name each of its fields. */
function needs(source: Source, asset: Asset): boolean {
  return source.named.some((name) => name.length >= (asset.column?.length ?? 0) && concerns(name, asset));
}

/** The output's columns that vanish with this one: its copies by `*`, and the same field in any copy of its struct. */
function copiesOf(source: Source, asset: Asset): string[] {
  const { column } = asset;
  if (column === undefined) return [];
  return edgesFrom(source, asset).flatMap(({ from, to, kind, subtypes, byStar }) => {
    const field = column.slice(from.length);
    return to !== null && kind === "DIRECT" && (byStar || (field && subtypes.includes("IDENTITY"))) ? [to + field] : [];
  });
}

interface Beyond {
  assets: Asset[];
  hops: Hop[];
  truncated: boolean;
  pathOf(asset: Asset): Asset[];
}

/** The outputs of jobs that we cannot see into, as whole datasets, and all that follows from them. */
async function beyondGaps(graph: Graph, gaps: readonly FoundGap[], room: number): Promise<Beyond> {
  const entered = new Map<Key, Visit>();
  for (const { link, at } of gaps) if (link.output !== NO_OUTPUT && !entered.has(link.output)) entered.set(link.output, at);
  const starts = await Promise.all([...entered.keys()].slice(0, room).map(async (key) => assetOf(await graph.dataset(key))));
  const { roots, visits, hops, truncated } = await walk(graph, starts, {
    direction: "downstream",
    maxNodes: room - starts.length,
  });
  for (const root of roots) root.previous = entered.get(root.asset.dataset.key);
  const visitOf = new Map([...roots, ...visits].map((visit) => [visit.asset.id, visit]));
  return {
    assets: [...visitOf.values()].map(({ asset }) => asset),
    hops,
    truncated: truncated || starts.length < entered.size,
    pathOf: (asset) => pathTo(visitOf.get(asset.id) ?? { asset, depth: 0 }),
  };
}

function breakReason(named: Asset, root: Asset, change: ChangeKind): string {
  const fate = change === "DROP" ? "dropped" : "renamed";
  if (named.id === root.id)
    return `${root.column === undefined ? "Reads" : "Names"} ${assetLabel(root)}, which would be ${fate}.`;
  return `Names ${assetLabel(named)}, a copy of ${assetLabel(root)} that would be ${fate} with it.`;
}

function useReason({ from, to, edge }: Hop): string {
  if (!edge) return `Reads ${from.name}.`;
  if (!to) return `Its result uses ${assetLabel(from)}.`;
  if (edge.kind === "INDIRECT" && edge.subtypes.includes("AGGREGATION"))
    return `Counts the rows of ${from.name} in ${assetLabel(to)}.`;
  if (edge.to === null) return `Chooses the rows of ${to.name} by ${assetLabel(from)}.`;
  return `${edge.byStar ? "Copies" : "Computes"} ${assetLabel(to)} from ${assetLabel(from)}.`;
}

export async function ownersOf(reading: Reading, jobs: readonly Job[], datasets: readonly Key[]): Promise<string[]> {
  const ofDatasets = await Promise.all([...new Set(datasets)].map((key) => currentOwnersOf(reading, key)));
  return sortedUnique([...jobs.flatMap(({ record }) => currentValues(record.about).owners ?? []), ...ofDatasets.flat()]);
}
