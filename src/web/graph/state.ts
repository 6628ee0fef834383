import { isUnnamed } from "../../client/stand-ins";
import type { Direction, Expansion } from "../generated/operations";
import { type AssetName, idOf, type Name, nameOf } from "../lib/names";
import { oneOf, type Params } from "../lib/urls";

export type Column = Name & { column: string };

/** What the side panel shows, in place of the traced column. */
export type Selection =
  { kind: "dataset"; dataset: Name } | { kind: "neighbors"; dataset: Name; direction: Direction } | { kind: "wire"; id: string };

/** Everything that the URL says about a graph. */
export interface GraphState {
  root: Name;
  asOf: string | null;
  /** `asOf` is just before a change, or just after. */
  side: "before" | "after" | null;
  indirect: boolean;
  toSources: boolean;
  trace: Column | null;
  /** The key of the tag to follow while no column is traced. */
  tag: string | null;
  expand: Expansion[];
  include: Name[];
  selection: Selection | null;
}

/** The server takes no more of either kind, so the oldest give way. */
const MOST_REQUESTS = 1000;

/** A list of texts in JSON. What a person has mistyped is left out. */
function textsIn(json: string | null): string[] {
  try {
    const value: unknown = JSON.parse(json ?? "[]");
    return Array.isArray(value) && value.every((item) => typeof item === "string") ? value : [];
  } catch {
    return [];
  }
}

function nameIn(json: string | null): Name | undefined {
  const [namespace, name] = textsIn(json);
  return namespace === undefined || name === undefined ? undefined : { namespace, name };
}

function expansionIn(json: string | null): Expansion | undefined {
  const name = nameIn(json);
  const direction = textsIn(json)[2];
  return name && (direction === "UPSTREAM" || direction === "DOWNSTREAM") ? { ...name, direction } : undefined;
}

const expansionText = ({ namespace, name, direction }: Expansion): string => JSON.stringify([namespace, name, direction]);

function selectionIn(params: URLSearchParams): Selection | null {
  const [id, dataset, side] = [params.get("edge"), nameIn(params.get("card")), expansionIn(params.get("list"))];
  if (id !== null) return { kind: "wire", id };
  if (side) return { kind: "neighbors", dataset: nameOf(side), direction: side.direction };
  return dataset ? { kind: "dataset", dataset } : null;
}

export function graphStateOf(root: AssetName, params: URLSearchParams): GraphState {
  const elsewhere = nameIn(params.get("trace"));
  const column = elsewhere ? textsIn(params.get("trace"))[2] : root.column;
  return {
    root: nameOf(root),
    asOf: params.get("at"),
    side: oneOf(params.get("side"), ["before", "after"]) ?? null,
    indirect: params.get("indirect") !== "hide",
    toSources: params.has("sources"),
    trace: column == null ? null : { ...(elsewhere ?? nameOf(root)), column },
    tag: params.get("tag"),
    expand: params.getAll("expand").flatMap((json) => expansionIn(json) ?? []),
    include: params.getAll("include").flatMap((json) => nameIn(json) ?? []),
    selection: selectionIn(params),
  };
}

/** What the side panel is about, and so the tabs too. An edge leaves it as it was. */
export function subjectOf({ root, trace, selection }: GraphState): Required<AssetName> {
  const chosen = selection && "dataset" in selection ? selection.dataset : trace;
  return { column: null, ...(chosen && !isUnnamed(chosen) ? chosen : root) };
}

/** A traced column of the root is the page's own column. */
export function paramsOf({ root, asOf, side, indirect, toSources, trace, tag, expand, include, selection }: GraphState): Params {
  const onRoot = trace !== null && idOf(trace) === idOf(root);
  return {
    ...root,
    column: onRoot ? trace.column : null,
    trace: trace && !onRoot ? JSON.stringify([trace.namespace, trace.name, trace.column]) : null,
    tag,
    at: asOf,
    side,
    sources: toSources ? "yes" : null,
    indirect: indirect ? null : "hide",
    expand: expand.slice(-MOST_REQUESTS).map(expansionText),
    include: include.slice(-MOST_REQUESTS).map(idOf),
    edge: selection?.kind === "wire" ? selection.id : null,
    card: selection?.kind === "dataset" ? idOf(selection.dataset) : null,
    list: selection?.kind === "neighbors" ? expansionText({ ...selection.dataset, direction: selection.direction }) : null,
  };
}
