import type { ColumnEdge } from "../../model/lineage.js";
import { type Asset, assetOf } from "../read/assets.js";
import { BY_NAME, type NumberedEdges } from "./numbered-edges.js";
import type { Reached } from "./reached.js";
import { ROWS } from "./row-counts.js";
import type { Lead, Stop } from "./scout.js";
import type { Hop, WalkOptions } from "./walk.js";

/** Follows a walk's leads, and keeps where they led. */
export class Follower {
  readonly stops: Stop[] = [];
  hopCount = 0;
  /** Some lead went to an asset for which there was no room. */
  truncated = false;
  readonly #options: WalkOptions;
  readonly #followed: (readonly Lead[])[] = [];
  /** There once they are asked for. */
  #hops: Hop[] | undefined;

  constructor(options: WalkOptions) {
    this.#options = options;
  }

  /** Leads from the last depth only tell whether there was more to find. */
  follow(leads: readonly Lead[], isLastDepth: boolean): void {
    const { maxNodes, withoutHops } = this.#options;
    for (const lead of leads) if (!this.isDone()) this.#cross(lead, isLastDepth ? 0 : maxNodes);
    if (!isLastDepth && !withoutHops) this.#followed.push(leads);
  }

  /** No further lead can change the answer. */
  isDone(): boolean {
    return this.truncated && this.#options.withoutHops === true;
  }

  /** The leads are followed again, which reaches nothing new, and this time each edge is noted. */
  hops(): Hop[] {
    if (!this.#hops) {
      this.#hops = [];
      for (const leads of this.#followed) for (const lead of leads) this.#cross(lead, 0);
    }
    return this.#hops;
  }

  /** `most` is how many stops there may be. */
  #cross(lead: Lead, most: number): void {
    if ("edge" in lead) {
      this.#crossByName(lead, lead.edge, most);
      return;
    }
    const numbered = lead.way.numbered as NumberedEdges;
    const { reached } = lead.way.far;
    for (let row = lead.firstRow; row < lead.endRow; row++) {
      const number = reached ? numbered.targetAt(row, reached.listed) : BY_NAME;
      if (!reached || number === BY_NAME) this.#crossByName(lead, numbered.edgeAt(row), most);
      else if (this.#reach(lead, reached, number, most)) {
        this.hopCount++;
        this.#hops?.push(this.#hop(lead, numbered.edgeAt(row), reached.get(number)));
      }
    }
  }

  #crossByName(lead: Lead, edge: ColumnEdge | undefined, most: number): void {
    const { reached } = lead.way.far;
    const end = reached && this.#endOf(lead, edge, reached, most);
    // A job with no output leads nowhere, but is still met.
    if (reached && !end) return;
    this.hopCount++;
    this.#hops?.push(this.#hop(lead, edge, end));
  }

  #endOf(lead: Lead, edge: ColumnEdge | undefined, reached: Reached, most: number): Asset | undefined {
    const { direction, deciding } = this.#options;
    const reach = (column: string | undefined): Asset | undefined =>
      this.#reach(lead, reached, reached.numberOf(column), most, column);
    if (direction === "upstream") return reach(deciding && edge?.from === ROWS ? undefined : edge?.from);
    if (edge?.to !== null) return reach(edge?.to);
    return lead.way.far.whole?.filter(reach).length ? assetOf(reached.dataset) : undefined;
  }

  /** Gives the asset if it is in the answer, and so may be the end of an edge. */
  #reach({ at, way }: Lead, reached: Reached, number: number, most: number, spelling?: string): Asset | undefined {
    const known = reached.get(number);
    if (known) return known;
    if (this.stops.length >= most) {
      this.truncated = true;
      return undefined;
    }
    const asset = reached.add(number, spelling);
    // A nested field also takes the edges of what holds it.
    const isPlain = reached.isTopLevel(number);
    this.stops.push({ asset, depth: at.depth + 1, previous: at, place: way.far, number: isPlain ? number : BY_NAME });
    return asset;
  }

  #hop({ at: { asset }, way: { link, source } }: Lead, edge: ColumnEdge | undefined, end: Asset | undefined): Hop {
    const upstream = this.#options.direction === "upstream";
    const column = upstream ? edge?.to : edge?.from;
    const near = column === asset.column ? asset : assetOf(asset.dataset, column);
    return upstream && end ? { link, source, edge, from: end, to: near } : { link, source, edge, from: near, to: end };
  }
}
