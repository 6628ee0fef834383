import { counted } from "../../../../client/words";
import type { Tone } from "../../../components/badges";
import type { TrustFragment } from "../../../generated/operations";
import { pledgesOf } from "./pledges";
import type { Standing } from "./standing";

export interface Verdict {
  tone: Tone;
  title: string;
  reasons: string[];
}

/** It is good only when something would have shown a fault, and nothing is missing from the answer. */
export function verdictOn(dataset: Standing, completeness: TrustFragment, column: string | null | undefined): Verdict {
  const { trouble, score, writes, deprecations, dropped, environment } = dataset;
  const { met = 0, total: tests = 0 } = score?.tests ?? {};
  const failing = tests - met;
  const lastEnd = writes.nodes.find(({ run }) => run.state !== "RUNNING")?.run.state;
  const pledges = pledgesOf(dataset);
  const isChecked = tests > 0 || pledges.some(({ brokenBy, doubt }) => brokenBy && !doubt);
  const findings: [holds: boolean, tone: Tone, title: string, reason: string][] = [
    [dropped, "bad", "It was dropped", "It has not been written since it was dropped."],
    [trouble.own, "bad", "It is in trouble now", "An incident is open on it."],
    [lastEnd === "FAILED" || lastEnd === "ABORTED", "bad", "It is in trouble now", "Its latest run did not complete."],
    [failing > 0, "bad", "It is in trouble now", `${counted(failing, "test")} failed when last run.`],
    [
      trouble.upstream,
      "warn",
      "There is trouble upstream",
      "Something that it is built from is late, has failed or has changed.",
    ],
    [deprecations.some(({ asset }) => asset.column === null), "warn", "It is deprecated", "It is going away."],
    [
      deprecations.some(({ asset }) => column != null && asset.column === column),
      "warn",
      "This column is deprecated",
      `${column} is going away.`,
    ],
    [!completeness.complete, "plain", "No trouble is known so far", "Not everything could be looked at."],
    [environment !== "production", "plain", "It is not watched", "Only datasets in production raise incidents."],
    [
      !isChecked,
      "plain",
      "No trouble is known",
      `No incident is open on it or upstream, but it has no promise ${pledges.length > 0 ? "that can be checked " : ""}and no test of its own.`,
    ],
  ];
  const found = findings.filter(([holds]) => holds);
  const [worst] = found;
  if (!worst)
    return {
      tone: "good",
      title: "No trouble is known",
      reasons: ["No incident is open on it or upstream of it, and none of its own tests fails."],
    };
  const told = worst[1] === "plain" ? found : found.filter(([, tone]) => tone !== "plain");
  return { tone: worst[1], title: worst[2], reasons: told.map(([, , , reason]) => reason) };
}
