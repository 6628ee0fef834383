import { isUnnamed } from "../../client/stand-ins";
import type { DatasetKind, Direction, FlowFragment, PictureQuery } from "../generated/operations";
import { integrationName, plainly, sentenceCase } from "../lib/format";
import { INCIDENT_KINDS } from "../lib/incidents";
import { type AssetName, assetIdOf, idOf, type Name, nameOf, OUTSIDE_ACCESS, splitName, UNNAMED_STEP } from "../lib/names";
import { Namesakes } from "../lib/namesakes";
import type { TagPlace } from "./tag-places";

export type Picture = NonNullable<PictureQuery["neighborhood"]>;
export type Hidden = Picture["nodes"][number]["upstream"];

/** The layout, the wires, the page and the export all measure by these. */
export const CARD = { width: 216, head: 50, row: 24, foot: 26, padding: 4 };

const FOLDED_ROWS = 8;
const CROWDED_ROWS = 4;
const CROWD = 14;
const MOST_LIT_ROWS = 12;
export const PLACE_LETTERS = 30;
/** A wider table is never unfolded. Its columns are listed and searched in the side panel. */
export const MOST_ROWS = 40;

/** How a column bears on the traced one or carries the followed tag, strongest first. */
const LIGHTS = ["traced", "value", "masked", "influence"] as const;
export type Light = (typeof LIGHTS)[number];

export interface Row {
  name: string;
  type: string | null;
  light?: Light;
}

export interface Card {
  id: string;
  dataset: Name;
  /** Its whole name, and its namespace if another card has that name too. */
  label: string;
  title: string;
  place: string;
  kind: DatasetKind;
  /** The tool that builds it, or the kind of a dashboard or model. */
  builder?: string;
  rows: Row[];
  foldedRows: number;
  unfolded: boolean;
  height: number;
  root: boolean;
  dimmed: boolean;
  /** Something is wrong with it, or with what we know of it. */
  alert?: { tone: "warn" | "bad"; label: string; detail: string };
  upstream: Hidden;
  downstream: Hidden;
}

/** A hub's hidden neighbors, drawn as one pile of cards. Fewer are a count on their card. */
export interface Stack extends Hidden {
  id: string;
  card: Card;
  direction: Direction;
  height: number;
}

const LEAST_STACKED = 13;
const STACK_HEIGHT = 58;

export function isStacked({ count }: Hidden): boolean {
  return count >= LEAST_STACKED;
}

export function stacksOf(card: Card): Stack[] {
  const sides = [["UPSTREAM", card.upstream] as const, ["DOWNSTREAM", card.downstream] as const];
  return sides
    .filter(([, hidden]) => isStacked(hidden))
    .map(([direction, hidden]) => ({ ...hidden, id: card.id + direction, card, direction, height: STACK_HEIGHT }));
}

/** By dataset, then by column. A dataset whose rows alone are decided has an empty map. */
function lightsOf(trace: Picture["trace"], tagged: readonly TagPlace[] = []): Map<string, Map<string, Light>> {
  const lights = new Map<string, Map<string, Light>>();
  const shine = (asset: AssetName, light: Light): void => {
    const columns = lights.get(idOf(asset)) ?? new Map<string, Light>();
    lights.set(idOf(asset), columns);
    if (asset.column != null && !columns.has(asset.column)) columns.set(asset.column, light);
  };
  const ends = (edges: readonly FlowFragment[]): AssetName[] => edges.flatMap(({ from, to }) => [from, to]);
  for (const { asset, masked } of tagged) shine(asset, masked ? "masked" : "value");
  if (!trace) return lights;
  shine(trace.root, "traced");
  for (const asset of ends(trace.values)) shine(asset, "value");
  for (const asset of ends(trace.influences)) shine(asset, "influence");
  return lights;
}

/** Lit columns are kept before others, and all stay in the table's own order. */
function keptRows(all: readonly Row[], room: number): Row[] {
  if (all.length <= room + 1) return [...all];
  const lit = LIGHTS.flatMap((light) => all.filter((row) => row.light === light)).slice(0, Math.max(room, MOST_LIT_ROWS));
  const kept = new Set([...lit, ...all.filter(({ light }) => !light).slice(0, Math.max(0, room - lit.length))]);
  return all.filter((row) => kept.has(row));
}

function alertOf({ dataset }: Picture["nodes"][number], gaps: Picture["completeness"]["gaps"]): Card["alert"] {
  const state = dataset.writes.nodes[0]?.run.state;
  if (state === "FAILED") return { tone: "bad", label: "Failed", detail: "Its latest run failed." };
  if (state === "ABORTED") return { tone: "bad", label: "Aborted", detail: "Its latest run was aborted." };
  const { symptoms = [] } = dataset;
  const [worst] = Object.entries(INCIDENT_KINDS).filter(([kind]) => symptoms.some((symptom) => symptom.kind === kind));
  if (worst) return { ...worst[1], detail: symptoms.map(({ summary }) => summary).join("\n") };
  const own = gaps.filter((gap) => gap.dataset && idOf(gap.dataset) === idOf(dataset));
  if (own.length > 0) return { tone: "warn", label: "Gap", detail: own.map(({ message }) => plainly(message)).join("\n") };
  return dataset.dropped
    ? { tone: "warn", label: "Dropped", detail: "It was dropped, and has not been written since." }
    : undefined;
}

/** Those that are drawn, and those that the side panel names. */
export function datasetsIn({ nodes, trace }: Picture): Name[] {
  const entering = [...(trace?.enteringValues ?? []), ...(trace?.enteringInfluences ?? [])].map(({ from }) => from);
  return [...nodes.map(({ dataset }) => dataset), ...(trace?.sources ?? []), ...(trace?.cycle ?? []), ...entering];
}

/** A card has no room for a long namespace, so it shows the part where that differs from the others. */
function tellingPart(namespace: string, others: readonly string[]): string {
  const shared = Math.max(...others.map((other) => namespace.split("").findIndex((letter, at) => letter !== other[at])));
  return namespace.length > PLACE_LETTERS && shared > PLACE_LETTERS / 2
    ? `…${namespace.slice(shared - PLACE_LETTERS / 3)}`
    : namespace;
}

export function cardsOf(picture: Picture, unfoldedCards: ReadonlySet<string>, tagged?: readonly TagPlace[]): Card[] {
  const lights = lightsOf(picture.trace, tagged);
  const namesakes = new Namesakes(datasetsIn(picture));
  const builders = new Map(picture.edges.map(({ to, job }) => [idOf(to), job?.integration]));
  return picture.nodes.map((node) => {
    const { dataset, upstream, downstream } = node;
    const id = idOf(dataset);
    const root = id === idOf(picture.root);
    const lit = lights.get(id);
    // A column that is only read is on a path without being in the schema.
    const types = new Map(dataset.columns.map(({ name, type }) => [name, type]));
    const names = isUnnamed(dataset) ? [] : [...new Set([...types.keys(), ...(lit?.keys() ?? [])])];
    const all = names.map((name) => ({
      name,
      type: lit?.get(name) === "masked" ? "masked" : (types.get(name) ?? null),
      light: lit?.get(name),
    }));
    const unfolded = unfoldedCards.has(id);
    const rows = keptRows(all, unfolded ? MOST_ROWS : picture.nodes.length > CROWD && !root ? CROWDED_ROWS : FOLDED_ROWS);
    const foldedRows = all.length - rows.length;
    const { prefix, short } = splitName(dataset.name);
    const others = namesakes.otherNamespaces(dataset);
    const builder = others.length > 0 ? undefined : builders.get(id);
    const place = others.length > 0 ? tellingPart(dataset.namespace, others) : prefix.slice(0, -1) || dataset.namespace;
    const foot = foldedRows > 0 || unfolded || rows.length === 0 ? CARD.foot : 0;
    return {
      id,
      dataset: nameOf(dataset),
      label: others.length > 0 ? `${dataset.name} in ${dataset.namespace}` : dataset.name,
      title: isUnnamed(dataset) ? UNNAMED_STEP : short,
      place: isUnnamed(dataset) ? OUTSIDE_ACCESS : place,
      kind: dataset.kind,
      builder: dataset.kind !== "DATASET" ? sentenceCase(dataset.kind) : builder ? integrationName(builder) : undefined,
      rows,
      foldedRows,
      unfolded,
      height: CARD.head + (rows.length > 0 ? rows.length * CARD.row + 2 * CARD.padding : 0) + foot,
      root,
      dimmed: (picture.trace !== null || tagged !== undefined) && !lit,
      alert: alertOf(node, picture.completeness.gaps),
      upstream,
      downstream,
    };
  });
}

export function whyNoRows({ dataset }: Card): string {
  return isUnnamed(dataset) ? "Columns hidden" : "Columns not known";
}

/** Where a wire meets a card, from its top: at the column's row, at the fold that hides it, or at the head. */
export function anchorOf(card: Card, column: string | null): { offset: number; id: string } {
  if (column === null) return { offset: CARD.head / 2, id: card.id };
  const index = card.rows.findIndex(({ name }) => name === column);
  if (index < 0) return { offset: card.height - CARD.foot / 2, id: `${card.id}+` };
  return { offset: CARD.head + CARD.padding + (index + 0.5) * CARD.row, id: assetIdOf({ ...card.dataset, column }) };
}
