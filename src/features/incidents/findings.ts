import { DAY, HOUR } from "../../model/durations.js";
import type { Key } from "../../model/hash.js";
import type { Symptom, Words } from "../../model/incidents.js";
import type { NextRun } from "../../model/rhythm.js";
import type { Micros } from "../../model/time.js";
import { someOf } from "../../model/wording.js";

/** A symptom as it is found, with what decides its cause and whether anybody is told. */
export interface Finding extends Symptom {
  /** Found later than this, it is history. */
  newsUntil: Micros;
  /** It ends then, unless it happens again. */
  until?: Micros;
  /** A promise was broken, which is news to whoever has just made it. */
  isPromised?: true;
  /** When the same thing last went well. What was wrong upstream by then is not its cause. */
  workedAt?: Micros;
  /** The same for findings that have one cause, though neither is upstream of the other: one job, say. */
  sharedCause?: string;
  /** The late source that holds it up. */
  heldUpBy?: Key;
  /** What its job reads, where it has no dataset. */
  reads?: Key[];
}

/** For how long something that happened is news, and for how long a state that still lasts is. */
export const NEWS = { ofEvent: 36 * HOUR, ofState: 14 * DAY };

/** What has not happened again for so long is over. A monthly job has had its next run by then. */
export const LIFETIME = 35 * DAY;

/** What the evaluator knows of one dataset. */
export interface DatasetFacts {
  /** It is production's, and not dropped. */
  isWatched: boolean;
  /** What it is built from today. Known only of the datasets above a promise or a symptom. */
  sources?: Key[];
  /** It is as fresh as its sources: a view, a dashboard, or the output of a stream that runs. */
  follows: boolean;
  /** When its last few writes completed, oldest first, and whose the last was. */
  writes: Micros[];
  job?: Key;
  /** When its next write is expected. It is worked out only once the dataset has been quiet for longer than it lately was. */
  habit?: NextRun;
  /** Until then its writes keep their pace, and `habit` is not needed. */
  paceHoldsUntil?: Micros;
  lastReadAt?: Micros;
  /** Its writes are known from a query history, which has been imported up to then. */
  knownUntil?: Micros;
  /** What its runs, tests and columns show. */
  findings: Finding[];
}

/** `words`${{ job }} wrote ${{ dataset }}.`` */
export function words(texts: TemplateStringsArray, ...values: (Words[number] | Words)[]): Words {
  return texts.flatMap((text, index) => [text, values[index] ?? []].flat()).filter((part) => part !== "");
}

const MOST_LISTED = 10;

export function listed(items: readonly string[]): string {
  return someOf(items, MOST_LISTED);
}
