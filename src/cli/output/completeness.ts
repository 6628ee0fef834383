import { nameText } from "../../client/stand-ins.js";
import { counted } from "../../client/terminal.js";
import type { Name } from "../../model/names.js";
import { oneLine, styled } from "./text.js";

export interface Completeness {
  complete: boolean;
  pendingEvents: number;
  truncated: boolean;
  gaps: { kind: string; message: string; job?: Name | null; dataset?: Name | null }[];
}

/** The selection that gives a Completeness. */
export const COMPLETENESS_FIELDS =
  "completeness { complete pendingEvents truncated gaps { kind message job { namespace name } dataset { namespace name } } }";

/** Why an answer is incomplete, a sentence for each cause. */
export function doubtsOf({ pendingEvents, truncated, gaps }: Completeness): string[] {
  return [
    ...(pendingEvents > 0 ? [`The server has yet to apply ${counted(pendingEvents, "event")}.`] : []),
    ...(truncated ? ["The search stopped at a limit, with more to find."] : []),
    ...gaps.map(({ kind, message, job, dataset }) => {
      const place = job ?? dataset;
      return `${kind}${place ? ` in ${nameText(place)}` : ""}: ${message}`;
    }),
  ];
}

/** Nothing for a complete answer. */
export function completenessLines(completeness: Completeness): string[] {
  if (completeness.complete) return [];
  return ["", styled("yellow", "This answer is incomplete:"), ...doubtsOf(completeness).map((doubt) => `  ${oneLine(doubt)}`)];
}

/** For a format that programs read, and that has no place for it. */
export function warnIfIncomplete(completeness: Completeness): void {
  for (const doubt of doubtsOf(completeness)) console.error(`headwater: incomplete: ${oneLine(doubt)}`);
}
