import type { Reading } from "../../../graph/read/reading.js";
import type { Key } from "../../../model/hash.js";
import type { Statement } from "../../../model/records.js";
import { isScheduled } from "../../../model/rhythm.js";
import { LAST } from "../../../model/stamp.js";
import { counted } from "../../../model/wording.js";
import { wasEnded } from "../../changes/stopped-jobs.js";
import {
  departsFrom,
  isAlike,
  isInRhythm,
  mayBeginRhythm,
  VOLUMES_COMPARED,
  VOLUMES_FOR_RHYTHM,
  volumesBefore,
  type Written,
} from "../../changes/volumes.js";
import { timeOfWrite } from "../../changes/writers.js";
import { type Finding, LIFETIME, NEWS, words } from "../findings.js";

/** Five rows where two are usual mean nothing. */
const LEAST_DIFFERENCE = 20;

/** A jump in a job's last write of a dataset. `recent` are its last volumes, with that write's. */
export async function volumeJumpOf(
  reading: Reading,
  dataset: Key,
  write: Statement,
  recent: readonly Written[],
): Promise<Finding | undefined> {
  const { job, activity, observed } = write;
  const [last, earlier] = [recent.at(-1), recent.slice(0, -1).slice(-VOLUMES_COMPARED)];
  const usual = last?.at === timeOfWrite(write) ? departsFrom(earlier, last.rowCount) : undefined;
  if (!last || usual === undefined || Math.abs(last.rowCount - usual) < LEAST_DIFFERENCE) return undefined;
  const isErratic = earlier.filter(({ rowCount }) => !isAlike(rowCount, usual)).length >= earlier.length / 2;
  if (isErratic || (observed && observed !== "scheduled" && !isScheduled(recent.map(({ at }) => at)))) return undefined;
  const past = (await volumesBefore(reading, job, dataset, LAST, VOLUMES_FOR_RHYTHM)).slice(0, -1);
  if (isInRhythm(past, last) || mayBeginRhythm(past, last, usual) || (await wasEnded(reading, job, dataset, last.at)))
    return undefined;
  return {
    kind: "VOLUME",
    dataset,
    job,
    activity,
    words: words`${{ job }} wrote ${counted(last.rowCount, "row")} to ${{ dataset }}; ${usual.toLocaleString("en-US")} is usual.`,
    since: last.at,
    newsUntil: last.at + NEWS.ofEvent,
    until: last.at + LIFETIME,
    workedAt: earlier.findLast(({ rowCount }) => isAlike(rowCount, usual))?.at,
    sharedCause: `volume ${activity}`,
  };
}
