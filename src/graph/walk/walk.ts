import { inBatches } from "../../model/groups.js";
import type { ColumnEdge, LineageGap, Source } from "../../model/lineage.js";
import type { Asset } from "../read/assets.js";
import { requireBetween } from "../read/errors.js";
import { Follower } from "./follower.js";
import type { Graph, Link } from "./graph-at.js";
import { BY_NAME } from "./numbered-edges.js";
import { Places } from "./places.js";
import { Scout, type Stop } from "./scout.js";

export const MOST_NODES = 1_000_000;
/** Few nodes can have many edges between them, as under a job with thousands of inputs and outputs. */
const MOST_HOPS = 2_000_000;
const VISITS_AT_ONCE = 1000;

export interface WalkOptions {
  direction: "upstream" | "downstream";
  /** In a walk of columns, also follow those that only choose or order rows. */
  indirect?: boolean;
  /** Follow what decides a column that no other gives its value: its conditions, its window's keys, or the table that it counts. */
  deciding?: boolean;
  /** Follow only the column edges that pass. */
  follows?(edge: ColumnEdge): boolean;
  /** Downstream, when a dataset's rows change, so do the counts of them. */
  counts?: boolean;
  /** Nobody will read its `hops`, so it stops looking for edges once it is cut off. */
  withoutHops?: boolean;
  depth?: number;
  maxNodes: number;
}

export interface Visit {
  asset: Asset;
  depth: number;
  /** The visit before it on a shortest way from a root. */
  previous?: Visit;
}

/** One edge that a walk crossed. It points the way data flows, whichever way the walk went. */
export interface Hop {
  link: Link;
  source: Source;
  from: Asset;
  /** A whole dataset when the edge decides its rows. Left out for a job with no output. */
  to?: Asset;
  /** Left out in a walk of datasets. */
  edge?: ColumnEdge;
}

export interface FoundGap {
  link: Link;
  gap: LineageGap;
  /** Where the walk stood. */
  at: Visit;
}

export interface Walk {
  roots: Visit[];
  /** Each once, nearest first, without the roots. */
  visits: Visit[];
  /** Made when they are first read: they outnumber the visits, and many questions need none. */
  readonly hops: Hop[];
  gaps: FoundGap[];
  truncated: boolean;
}

/** Breadth first from datasets or from columns, a frontier at a time. Every question about lineage is built on this. */
export async function walk(graph: Graph, assets: readonly Asset[], given: WalkOptions): Promise<Walk> {
  const options = checked(given);
  const places = new Places(graph, options.direction === "upstream");
  const scout = new Scout(places, options, assets[0]?.column !== undefined);
  const follower = new Follower(options);
  const roots = assets.map(
    (asset): Stop => ({ asset, depth: 0, previous: undefined, place: places.of(asset.dataset.key), number: BY_NAME }),
  );
  for (const { asset, place } of roots) place.roots.push(asset);

  for (let frontier = roots, depth = 0; frontier.length > 0; depth++) {
    const isLastDepth = depth === options.depth;
    const reached = follower.stops.length;
    for (const part of inBatches(frontier, options.withoutHops ? VISITS_AT_ONCE : frontier.length)) {
      const leads = scout.begin(MOST_HOPS - follower.hopCount);
      for (const stops of inBatches(part, VISITS_AT_ONCE)) {
        if (scout.isFull()) break;
        await places.loadLinks(stops);
        if (!isLastDepth) for (const stop of stops) scout.noteGaps(stop);
        if (!follower.isDone()) for (const stop of stops) scout.look(stop);
      }
      await places.loadWanted();
      follower.follow(leads, isLastDepth);
    }
    frontier = follower.stops.slice(reached);
  }
  return {
    roots,
    visits: follower.stops,
    gaps: scout.gaps,
    truncated: scout.truncated || follower.truncated,
    get hops() {
      return follower.hops();
    },
  };
}

export function pathTo(visit: Visit): Asset[] {
  const path: Asset[] = [];
  for (let step: Visit | undefined = visit; step; step = step.previous) path.push(step.asset);
  return path.reverse();
}

/** A copy that always has the same shape. Options made by spreading have a new one each time, for which V8 compiles the walk anew. */
function checked({ direction, indirect, deciding, follows, counts, withoutHops, depth, maxNodes }: WalkOptions): WalkOptions {
  requireBetween("maxNodes", maxNodes, 0, MOST_NODES);
  if (depth !== undefined) requireBetween("depth", depth, 0, MOST_NODES);
  return { direction, indirect, deciding, follows, counts, withoutHops, depth, maxNodes } satisfies Record<
    keyof WalkOptions,
    unknown
  >;
}
