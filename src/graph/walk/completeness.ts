import type { Key } from "../../model/hash.js";
import type { GapKind, LineageGap } from "../../model/lineage.js";
import { NO_OUTPUT } from "../../model/records.js";
import { formatTime, type Micros } from "../../model/time.js";
import type { LeftOut } from "../environments.js";
import type { Reading } from "../read/reading.js";
import type { Link } from "./graph-at.js";

export interface Gap {
  kind: GapKind;
  message: string;
  jobKey?: Key;
  datasetKey?: Key;
  asOf?: Micros;
}

export interface Completeness {
  complete: boolean;
  pendingEvents: number;
  truncated: boolean;
  gaps: Gap[];
  leftOut?: LeftOut[];
}

export function gapOf({ link, gap }: { link: Pick<Link, "job" | "output">; gap: LineageGap }, asOf?: Micros): Gap {
  return {
    kind: gap.kind,
    message: gap.message,
    jobKey: link.job,
    datasetKey: link.output === NO_OUTPUT ? undefined : link.output,
    asOf,
  };
}

export const REBUILDING = "The graph is being rebuilt from the log, so anything may be missing from it for now.";

export const SET_ASIDE =
  'Accepted events could not be applied, so anything that they say is missing. "headwater dead-letters list" shows them.';

export function distinctGaps(gaps: readonly Gap[]): Gap[] {
  return [...new Map(gaps.map((gap) => [`${gap.kind}|${gap.jobKey}|${gap.datasetKey}|${gap.message}`, gap])).values()];
}

/** Each gap is listed once, however often it was met. `since` is the earliest time that the question is about. */
export function completenessOf(reading: Reading, truncated: boolean, found: readonly Gap[], since?: Micros): Completeness {
  const { pendingEvents, rebuilding, purgedBefore } = reading;
  const gaps = distinctGaps(found);
  if (since !== undefined && purgedBefore !== undefined && since < purgedBefore) {
    const message = `Retention has purged runs and events from before ${formatTime(purgedBefore)}, so what is said of that time may be incomplete or wrong.`;
    gaps.unshift({ kind: "PURGED", message });
  }
  if (reading.setAside > 0) gaps.unshift({ kind: "SET_ASIDE", message: SET_ASIDE });
  if (rebuilding) gaps.unshift({ kind: "REBUILDING", message: REBUILDING });
  return { complete: pendingEvents === 0 && !truncated && gaps.length === 0, pendingEvents, truncated, gaps };
}
