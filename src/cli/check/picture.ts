import { nameText } from "../../client/stand-ins.js";
import { mermaidLabel } from "../output/lineage.js";
import type { Finding } from "./findings.js";

/** A small Mermaid picture of what a change reaches. */

const MOST_BOXES = 15;
const STYLES = { changed: "stroke-width:3px", BREAKS: "fill:#b42318,color:#fff", UNKNOWN: "fill:#fdb022,color:#000" };
const URGENCY = { BREAKS: 0, UNKNOWN: 1, AFFECTED: 2 };

/** A model's table and its job end in the same word, and so share a box. */
const labelOf = (name: string): string =>
  name
    .replace(/\.snapshot$/, "")
    .split(".")
    .at(-1) ?? name;
const isTestOrHook = (job: string): boolean => /^test\.|\.test$|\.hook\b/.test(job);

export function pictureLines(findings: readonly Finding[]): string[] {
  const ways = findings
    .flatMap(({ impact }) => impact?.jobs ?? [])
    .filter(({ job, path, severity }) => path.length > 0 && (severity !== "AFFECTED" || !isTestOrHook(job.name)))
    .map(({ job, path, severity }) => ({
      severity,
      labels: [...new Set([...path, job].map((named) => labelOf(nameText(named))))],
    }))
    .sort((a, b) => URGENCY[a.severity] - URGENCY[b.severity] || a.labels.length - b.labels.length);
  const ids = new Map<string, string>();
  const styles = new Map<string, keyof typeof STYLES>();
  const arrows = new Set<string>();
  const leftOut = new Set<string>();
  for (const { severity, labels } of ways) {
    const fresh = labels.filter((label) => !ids.has(label));
    if (ids.size + fresh.length > MOST_BOXES) {
      for (const label of fresh) leftOut.add(label);
      continue;
    }
    for (const label of fresh) ids.set(label, `n${ids.size}`);
    const way = labels.map((label) => ids.get(label) ?? "");
    for (const [index, id] of way.slice(1).entries()) arrows.add(`  ${way[index]} --> ${id}`);
    const [first = "", last = first] = [way[0], way.at(-1)];
    if (!styles.has(first)) styles.set(first, "changed");
    if (severity !== "AFFECTED" && styles.get(last) !== "BREAKS") styles.set(last, severity);
  }
  if (arrows.size === 0) return [];
  const more = [...leftOut].filter((label) => !ids.has(label)).length;
  const wordOf = (id: string): string => ({ BREAKS: " breaks", UNKNOWN: " may break", changed: "" })[styles.get(id) ?? "changed"];
  return [
    "```mermaid",
    "flowchart LR",
    ...[...ids].map(([label, id]) => `  ${id}[${mermaidLabel(label.slice(0, 60) + wordOf(id))}]`),
    ...arrows,
    ...(more > 0 ? [`  more(["and ${more} more"])`] : []),
    ...[...styles].map(([id, style]) => `  style ${id} ${STYLES[style]}`),
    "```",
  ];
}
