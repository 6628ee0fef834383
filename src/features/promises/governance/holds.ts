import { DAY } from "../../../model/durations.js";
import type { Micros } from "../../../model/time.js";
import { nameOf } from "../name-pattern.js";
import { date, fields, filledList, list, optional, text } from "../reading-documents.js";
import { section } from "./section.js";

/** A legal hold: nothing is erased from these datasets. */
const hold = fields({ datasets: filledList(nameOf("datasets")), because: text, until: optional(date) });

export const holds = section(list(hold));

/** A hold lasts through its last day. */
export function endOfHold({ until = Infinity }: { until?: Micros }): Micros {
  return until + DAY;
}

export function isHeldAt(hold: { until?: Micros }, time: Micros): boolean {
  return time < endOfHold(hold);
}
