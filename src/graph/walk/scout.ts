import type { ColumnEdge, LineageGap, Source } from "../../model/lineage.js";
import type { Asset } from "../read/assets.js";
import {
  countedBy,
  edgesFrom,
  edgesTo,
  gapsAbove,
  gapsAboveDataset,
  gapsBelow,
  gapsBelowDataset,
  hasValueSource,
  rowEdges,
} from "./column-steps.js";
import type { Link } from "./graph-at.js";
import { BY_NAME, NumberedEdges } from "./numbered-edges.js";
import type { Exit, Place, Places, Way } from "./places.js";
import { countingEdge, ROWS } from "./row-counts.js";
import type { FoundGap, Visit, WalkOptions } from "./walk.js";

/** A visit as the walk itself knows it. */
export interface Stop extends Visit {
  place: Place;
  /** Of its column in the dataset's list, or `BY_NAME`. */
  number: number;
}

/** What a stop sees along a way: one edge, or some rows of numbered edges. */
export type Lead = { at: Stop; way: Way } & ({ edge: ColumnEdge | undefined } | { firstRow: number; endRow: number });

/** Looks out from each stop of a walk, for the edges that are to be followed and for the gaps that may hide others. */
export class Scout {
  readonly gaps: FoundGap[] = [];
  /** It stopped looking, for want of room. */
  truncated = false;
  readonly #places: Places;
  readonly #options: WalkOptions;
  /** In a walk of columns, a whole dataset stands for its rows. */
  readonly #wantsRows: boolean;
  readonly #rowsFollowed = new Set<Link>();
  readonly #countsFollowed = new Set<string>();
  #leads: Lead[] = [];
  #room = 0;

  constructor(places: Places, options: WalkOptions, isOfColumns: boolean) {
    this.#places = places;
    this.#options = options;
    this.#wantsRows = isOfColumns && options.indirect === true;
  }

  /** Begins a frontier, with room for so many edges. Gives the list that `look` fills. */
  begin(room: number): Lead[] {
    this.#room = room;
    this.#leads = [];
    return this.#leads;
  }

  isFull(): boolean {
    this.truncated ||= this.#room <= 0;
    return this.#room <= 0;
  }

  look(at: Stop): void {
    if (this.#options.direction === "upstream") {
      for (const link of at.place.links ?? []) if (!this.isFull()) this.#lookUp(at, link);
    } else for (const way of this.#places.waysDown(at.place)) if (!this.isFull()) this.#lookDown(at, way);
  }

  noteGaps(at: Stop): void {
    const { asset, place } = at;
    if (this.#options.direction === "upstream") {
      for (const link of place.links ?? []) for (const gap of this.#gapsAbove(asset, link)) this.gaps.push({ link, gap, at });
    } else
      for (const exit of place.gapped)
        for (const gap of this.#gapsBelow(asset, exit)) this.gaps.push({ link: exit.link, gap, at });
  }

  #see(lead: Lead, edges = 1): void {
    this.#leads.push(lead);
    this.#room -= edges;
    this.#places.want(lead.way);
  }

  #passes(edge: ColumnEdge, { lineage, output }: Link): boolean {
    const { indirect, deciding, follows } = this.#options;
    const isWanted =
      edge.kind === "DIRECT" || indirect || (deciding && edge.to !== null && !hasValueSource(lineage, output, edge.to));
    return isWanted === true && (follows?.(edge) ?? true);
  }

  #lookUp(at: Stop, link: Link): void {
    const { lineage } = link;
    const { column } = at.asset;
    const follow = (source: Source, edge?: ColumnEdge): void => {
      if (!edge || this.#passes(edge, link)) this.#see({ at, way: this.#places.wayUp(link, source), edge });
    };
    if (column === undefined) for (const source of lineage.sources) follow(source);
    else {
      const edges = edgesTo(lineage, at.asset);
      for (const { source, edge } of edges) follow(source, edge);
      // A column of the counted table, such as a window's key, says more than the table does.
      for (const counted of this.#options.deciding ? countedBy(lineage, at.asset) : [])
        if (!edges.some(({ source }) => source === counted)) follow(counted, countingEdge(column));
    }
    if (this.#wantsRows && !this.#rowsFollowed.has(link)) {
      this.#rowsFollowed.add(link);
      for (const { source, edge } of rowEdges(lineage)) follow(source, edge);
    }
  }

  #gapsAbove(asset: Asset, { lineage }: Link): LineageGap[] {
    if (asset.column !== undefined) return gapsAbove(lineage, asset, this.#options.indirect ?? false);
    return this.#wantsRows
      ? lineage.gaps.filter(({ reach, only }) => only !== "downstream" && (reach === "everything" || reach === "rows"))
      : gapsAboveDataset(lineage);
  }

  #lookDown(at: Stop, way: Way): void {
    if (at.asset.column === undefined) {
      this.#see({ at, way, edge: undefined });
      return;
    }
    if (!this.#lookByNumber(at, way)) this.#lookByName(at, way);
    if (this.#options.counts && at.place.isResized) this.#lookAtCounts(at, way);
  }

  /** Most columns only give their values to other columns. False for any other. */
  #lookByNumber(at: Stop, way: Way): boolean {
    const { number, place } = at;
    if (number === BY_NAME) return false;
    if (!way.numbered) {
      if (!place.reached || way.source.copied || this.#options.follows) return false;
      way.numbered = NumberedEdges.of(way.source, place.reached.listed);
    }
    const firstRow = way.numbered.firstRow(number);
    const endRow = way.numbered.firstRow(number + 1);
    if (endRow === firstRow) return true;
    if (way.numbered.isIrregular(firstRow)) return false;
    this.#see({ at, way, firstRow, endRow }, endRow - firstRow);
    return true;
  }

  #lookByName(at: Stop, way: Way): void {
    for (const edge of edgesFrom(way.source, at.asset)) {
      if (!this.#passes(edge, way.link)) continue;
      this.#see({ at, way, edge });
      if (edge.to === null) this.#places.wantWhole(way);
    }
  }

  #lookAtCounts(at: Stop, way: Way): void {
    const { link, source, far } = way;
    far.isResized = true;
    const id = `${link.statement.activity}${link.output}${source.dataset}`;
    for (const to of this.#countsFollowed.has(id) ? [] : (source.counted ?? []))
      this.#see({ at, way, edge: { ...countingEdge(to), from: at.asset.column ?? ROWS } });
    this.#countsFollowed.add(id);
  }

  #gapsBelow(asset: Asset, { link, source }: Exit): LineageGap[] {
    if (asset.column === undefined) return gapsBelowDataset(link.lineage, source);
    const gaps = gapsBelow(link.lineage, source, asset);
    return gaps.filter(({ reach }) => reach !== "nothing" && (reach !== "rows" || this.#options.indirect));
  }
}
