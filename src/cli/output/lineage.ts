import { csvLines } from "../../client/csv.js";
import { nameText } from "../../client/stand-ins.js";
import { columnsOverlap } from "../../model/columns.js";
import { groupedBy } from "../../model/groups.js";
import { type AssetName, assetId, assetLabel, isDataset } from "../asset-name.js";
import type { Completeness } from "./completeness.js";
import { type Identity, kindText } from "./consumers.js";
import { oneLine, styled } from "./text.js";

export interface Edge {
  from: AssetName;
  to: AssetName;
  job: { namespace: string; name: string } | null;
  kind: string;
  subtypes: string[];
  expression: string | null;
  provisional: boolean;
}

type KnownAsset = AssetName & { dataset?: Identity };

export interface Lineage {
  root: KnownAsset;
  nodes: { asset: KnownAsset; depth: number }[];
  edges: Edge[];
  completeness: Completeness;
}

export type Direction = "upstream" | "downstream";

interface Branch {
  asset: KnownAsset;
  edges: Edge[];
  /** It is opened here, where it is nearest the root. */
  opens: boolean;
}

const datasetId = ({ namespace, name }: AssetName): string => assetId({ namespace, name });

/** By asset, what hangs below it. */
function branchesOf({ root, nodes, edges }: Lineage, direction: Direction): Map<string, Branch[]> {
  const assets = [root, ...nodes.map(({ asset }) => asset)];
  const byId = new Map(assets.map((asset) => [assetId(asset), asset]));
  const byDataset = groupedBy(assets, datasetId);
  // An edge that decides rows ends at a whole dataset, and one to a nested field may end at its struct.
  const nodesAt = (end: AssetName): KnownAsset[] =>
    byId.has(assetId(end))
      ? [byId.get(assetId(end)) ?? end]
      : (byDataset.get(datasetId(end)) ?? []).filter(
          ({ column }) => isDataset(end) || columnsOverlap(column ?? "", end.column ?? ""),
        );
  const leads = edges.flatMap((edge) => {
    const [near, far] = direction === "upstream" ? [edge.to, edge.from] : [edge.from, edge.to];
    return nodesAt(far).map((asset) => ({ parent: assetId(nodesAt(near)[0] ?? root), asset, edge }));
  });
  const byParent = groupedBy(leads, ({ parent }) => parent);
  const branches = new Map<string, Branch[]>();
  const opened = new Set([assetId(root)]);
  for (const parent of opened) {
    const below = [...groupedBy(byParent.get(parent) ?? [], ({ asset }) => assetId(asset))].map(([id, same]) => {
      const opens = !opened.has(id);
      opened.add(id);
      return { asset: same[0]?.asset ?? root, edges: same.map(({ edge }) => edge), opens };
    });
    // An edge that decides rows leads to every column of a dataset. Once each is enough.
    const shown = below.filter(
      ({ asset, edges: its, opens }) =>
        opens || direction === "upstream" || isDataset(asset) || its.some(({ to }) => !isDataset(to)),
    );
    branches.set(
      parent,
      shown.sort(
        (a, b) => Number(isIndirect(a)) - Number(isIndirect(b)) || assetLabel(a.asset).localeCompare(assetLabel(b.asset), "en"),
      ),
    );
  }
  return branches;
}

function isIndirect({ edges }: Branch): boolean {
  return edges.every(({ kind }) => kind === "INDIRECT");
}

function edgeNote(edges: readonly Edge[]): string {
  const how = edges.flatMap(({ subtypes, provisional }) => [...subtypes, ...(provisional ? ["provisional"] : [])]);
  return [...new Set([...how.map((word) => word.toLowerCase()), ...edges.flatMap(({ job }) => (job ? nameText(job) : []))])].join(
    ", ",
  );
}

export function treeLines(lineage: Lineage, direction: Direction): string[] {
  const { root } = lineage;
  const branches = branchesOf(lineage, direction);
  const linked = new Set<string>();
  /** A dataset's link is given once, however many of its columns are listed. */
  const linkOf = ({ dataset }: KnownAsset): string =>
    dataset?.url && !linked.has(dataset.url) && linked.add(dataset.url) ? dataset.url : "";
  const rootNotes = [kindText(root.dataset), `in ${root.namespace}`, linkOf(root)].filter(Boolean);
  const lines = [`${styled("bold", oneLine(assetLabel(root)))}  ${styled("dim", oneLine(rootNotes.join(" ")))}`];
  const stack: { branch: Branch; above: AssetName; indent: string; last: boolean }[] = [];
  const open = (above: AssetName, indent: string): void => {
    for (const [index, branch] of (branches.get(assetId(above)) ?? []).toReversed().entries())
      stack.push({ branch, above, indent, last: index === 0 });
  };
  open(root, "");
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { branch, above, indent, last } = next;
    const { asset, edges, opens } = branch;
    const note = edgeNote(edges);
    const notes = [
      kindText(asset.dataset),
      asset.namespace === above.namespace ? "" : `in ${asset.namespace}`,
      note && `(${note})`,
      opens || !branches.get(assetId(asset))?.length ? "" : "shown elsewhere",
      linkOf(asset),
    ].filter(Boolean);
    lines.push(
      `${indent}${last ? "└─" : "├─"} ${oneLine(assetLabel(asset))}  ${styled("dim", oneLine(notes.join(" ")))}`.trimEnd(),
    );
    if (opens) open(asset, indent + (last ? "   " : "│  "));
  }
  return lineage.nodes.length > 0 ? lines : [...lines, `Nothing is known ${direction} of it.`];
}

export function edgeCsvLines({ edges }: Lineage): string[] {
  const ends = ["from", "to"].flatMap((end) => [`${end}_namespace`, `${end}_name`, `${end}_column`]);
  return csvLines(
    [...ends, "job_namespace", "job_name", "kind", "subtypes", "expression", "provisional"],
    edges.map(({ from, to, job, kind, subtypes, expression, provisional }) => [
      ...[from, to].flatMap(({ namespace, name, column }) => [namespace, name, column]),
      job?.namespace,
      job?.name,
      kind,
      subtypes.join(" "),
      expression,
      provisional,
    ]),
  );
}

interface Drawing {
  nodes: { id: string; label: string }[];
  arrows: { from: string; to: string; label: string; dashed: boolean }[];
}

/** Nodes get ids of our own, so that a name is only ever a label. */
function drawingOf({ root, nodes, edges }: Lineage): Drawing {
  const all = [root, ...nodes.map(({ asset }) => asset), ...edges.flatMap(({ from, to }) => [from, to])];
  const assets = [...new Map(all.map((asset) => [assetId(asset), asset])).values()];
  const ids = new Map(assets.map((asset, index) => [assetId(asset), `n${index}`]));
  const idOf = (asset: AssetName): string => ids.get(assetId(asset)) ?? "";
  const namesakes = groupedBy(assets, assetLabel);
  const labelOf = (asset: AssetName): string =>
    assetLabel(asset) + (namesakes.get(assetLabel(asset))?.length === 1 ? "" : ` in ${asset.namespace}`);
  // A dataset among columns stands for its rows, which decide each of them.
  const rows = new Map(isDataset(root) ? [] : assets.filter(isDataset).map((asset) => [datasetId(asset), idOf(asset)]));
  return {
    nodes: assets.map((asset) => ({
      id: idOf(asset),
      label: oneLine((rows.has(assetId(asset)) ? "rows of " : "") + labelOf(asset)),
    })),
    arrows: [
      ...edges.map((edge) => ({
        from: idOf(edge.from),
        to: idOf(edge.to),
        label: oneLine(edgeNote([edge])),
        dashed: edge.kind === "INDIRECT",
      })),
      ...assets.flatMap((asset) => {
        const from = rows.get(datasetId(asset));
        return from && !isDataset(asset) ? [{ from, to: idOf(asset), label: "", dashed: true }] : [];
      }),
    ],
  };
}

export function dotLines(lineage: Lineage): string[] {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;")}"`;
  const { nodes, arrows } = drawingOf(lineage);
  return [
    "digraph lineage {",
    "  rankdir=LR;",
    "  node [shape=box];",
    ...nodes.map(({ id, label }) => `  ${id} [label=${quoted(label)}];`),
    ...arrows.map(
      ({ from, to, label, dashed }) => `  ${from} -> ${to} [label=${quoted(label)}${dashed ? ", style=dashed" : ""}];`,
    ),
    "}",
  ];
}

/** Mermaid reads HTML, Markdown and directives inside quotes too, so all but plain characters become entity codes. */
export function mermaidLabel(text: string): string {
  return `"${text.replace(/[^\p{L}\p{N} .,/_-]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, (character) => `#${character.codePointAt(0)};`)}"`;
}

export function mermaidLines(lineage: Lineage): string[] {
  const { nodes, arrows } = drawingOf(lineage);
  return [
    "flowchart LR",
    ...nodes.map(({ id, label }) => `  ${id}[${mermaidLabel(label)}]`),
    ...arrows.map(
      ({ from, to, label, dashed }) => `  ${from} ${dashed ? "-.->" : "-->"}${label && `|${mermaidLabel(label)}|`} ${to}`,
    ),
  ];
}
