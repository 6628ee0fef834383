import type { Reading } from "../../../graph/read/reading.js";
import { type Key, keyOf } from "../../../model/hash.js";
import type { Micros } from "../../../model/time.js";
import { HeldGraph } from "../../held-rows/graph.js";
import { patternsIn } from "../../promises/name-pattern.js";
import { candidatesOf, type Promises } from "../../promises/resolve.js";
import type { Finding } from "../findings.js";
import { findingsOf } from "./breaches.js";
import { exposures } from "./exposure.js";
import { departures } from "./residency.js";
import { overstays } from "./retention.js";

export interface Verdict {
  findings: Finding[];
  /** Until then, no rule is broken by the mere passing of time. */
  holdsUntil: Micros;
}

/** Each rule is followed down from what it names, so this costs what the rules and tags reach. */
export async function governanceVerdict(reading: Reading, promises: Promises | undefined, now: Micros): Promise<Verdict> {
  const graph = new HeldGraph(reading);
  const retention = promises && (await overstays(reading, graph, promises, now));
  const findings = [
    ...(await findingsOf(graph, "EXPOSURE", await exposures(reading, graph, promises), now)),
    ...(await findingsOf(graph, "RETENTION", retention?.breaches ?? [], now)),
    ...(await findingsOf(graph, "RESIDENCY", promises ? await departures(reading, graph, promises) : [], now)),
  ];
  return { findings, holdsUntil: retention?.holdsUntil ?? Infinity };
}

/** Beside the documents, all of the promises that a verdict rests on: which datasets and columns its rules mean. */
export function subjectsOfRules(promises: Promises | undefined): Key {
  if (!promises) return "";
  const { exposure, retention, holds, residency, reviewed } = promises.governance;
  const named = patternsIn([exposure, retention, holds, residency, reviewed]).map((pattern) =>
    candidatesOf(promises, [pattern]).map(({ dataset, column = "" }) => dataset.key + column),
  );
  const kept = [...promises.datasets].filter(([, { serviceLevels }]) => serviceLevels.some(({ kind }) => kind === "RETENTION"));
  return keyOf(
    named,
    [...promises.tags.keys()],
    kept.map(([key]) => key),
  );
}
