import { parseRowId, rowId } from "../../graph/store/records.js";
import type { Change } from "../../graph/store/store.js";
import { flowOfGroup } from "../../graph/walk/effective-lineage.js";
import { awaitsItsJob, runOf, startStampOf } from "../../model/activity.js";
import { type Key, keyOf } from "../../model/hash.js";
import { compareNames } from "../../model/names.js";
import { JOINED_RUNS } from "../../model/observed.js";
import { type Activity, type DatasetRecord, NO_OUTPUT, type Touch } from "../../model/records.js";
import { timeOf } from "../../model/stamp.js";
import { chargeRows } from "../costs/charges.js";
import { settleCharge } from "../costs/day-sums.js";
import { retiresWhatIsShared, withSharedOutputs } from "../dbt/environments.js";
import type { Draft } from "../draft.js";
import { editDataset } from "../fold/aliases.js";
import { reviewQueries, withQueryLinks } from "../imports/joined-queries.js";
import { isDatasetGroup, noteJobInputs, withJobSources } from "../lineage/job-sources.js";
import type { Outcome } from "../lineage/outcomes.js";
import { type Planned, planLineage } from "../lineage/plans.js";
import { noteTouch } from "../schemas/history.js";
import { withinWriteLimit } from "../trust/believed-uses.js";
import { effectStamp, rowsOf, touchOrder } from "./activity-rows.js";
import { claimedBelow, isOwnAncestor, reviewAncestors, reviewFrom } from "./ancestry.js";
import { depositRows, indexFillings } from "./deposits.js";
import { exposureRows } from "./exposures.js";
import { indexFlows } from "./flows.js";
import { mergedEventOf } from "./merged-event.js";
import { principalRows } from "./principal-runs.js";

const NOTHING: ReadonlySet<Key> = new Set();

/** An activity, with what its names stand for by all that is known now. */
export interface PlannedActivity extends Planned {
  key: Key;
  activity: Activity;
  jobRows: Change[];
}

/** New events and late knowledge both come here. */
export async function planActivity(draft: Draft, key: Key): Promise<PlannedActivity | undefined> {
  const activity = await draft.get("activities", key);
  if (!activity || awaitsItsJob(activity)) return undefined;
  const { merged, rows: jobRows } = await withJobSources(draft, key, activity, await mergedEventOf(draft, activity));
  const moment = { time: timeOf(startStampOf(activity)), ownWrite: touchOrder(effectStamp(activity), "write") };
  return { key, activity, jobRows, ...(await planLineage(draft, merged, moment)) };
}

/** Replaces the rows that follow from it. */
export async function storeActivity(draft: Draft, planned: PlannedActivity, traced: readonly Outcome[]): Promise<void> {
  const { key, activity, merged, jobRows } = planned;
  if (await retiresWhatIsShared(draft, activity)) return replaceRows(draft, key, activity, []);
  const { guesses } = planned.plan;
  const outcomes = await withinWriteLimit(draft, activity, merged.outputs, traced);
  const run = runOf(key, activity);
  const writes = activity.kind === "run" && outcomes.some(({ output }) => output !== NO_OUTPUT);
  const silent = await withSharedOutputs(draft, activity, outcomes, writes ? await claimedBelow(draft, run) : NOTHING);
  const own = rowsOf(key, activity, merged, outcomes, guesses, silent);
  const rows = await withQueryLinks(draft, key, activity, own.concat(depositRows(key, activity, merged, outcomes, own), jobRows));
  rows.push(...principalRows(activity, merged));
  indexFillings(draft, rows);
  rows.push(...(await chargeRows(draft, key, activity, own, rows)));

  const job = rows.map(jobOfRow).find(Boolean);
  if (job) indexFlows(draft, job, outcomes);
  for (const row of await exposureRows(draft, key, activity)) rows.push(row);
  const earlier = activity.facts.parent ? activity.derived.map(parseRowId) : undefined;
  const inCircle = earlier && (await isOwnAncestor(draft, key, activity));
  // Runs that name each other as parents would call for each other's review without end, so there only news does.
  if (inCircle && (await changesChildren(draft, rows))) await reviewFrom(draft, run);
  await replaceRows(draft, key, activity, rows);
  await reviewQueries(draft, key, activity, rows);
  if (!earlier) return;
  const parents = groupsIn("children", rows);
  // A run that it no longer names as its parent or root takes back what it had left to it.
  for (const former of groupsIn("children", earlier)) if (!parents.has(former)) await reviewFrom(draft, former);
  if (!inCircle) await reviewAncestors(draft, key, activity, groupsIn("touches", [...earlier, ...rows]));
}

async function changesChildren(draft: Draft, rows: readonly Change[]): Promise<boolean> {
  for (const row of rows) {
    if (row.table !== "children") continue;
    const stored = await draft.get("children", row.group, row.order);
    if (!stored || keyOf(stored.claims) !== keyOf(row.value?.claims)) return true;
  }
  return false;
}

function groupsIn(wanted: Change["table"], rows: readonly Pick<Change, "table" | "group">[]): Set<Key> {
  return new Set(rows.filter(({ table }) => table === wanted).map(({ group }) => group));
}

function jobOfRow({ table, group }: Change): Key | undefined {
  return (table === "jobRuns" && group !== JOINED_RUNS) || table === "declarations" ? group : undefined;
}

/** Writes an activity's rows, removes those that it no longer has, and notes what has to follow. */
export async function replaceRows(draft: Draft, key: Key, activity: Activity, rows: readonly Change[]): Promise<void> {
  const derived = rows.map(({ table, group, order }) => rowId(table, group, order));
  const current = new Set(derived);
  const former = activity.derived;
  const removed = former.filter((id) => !current.has(id)).map((id) => ({ ...parseRowId(id), value: undefined }) as Change);
  const touched = groupsIn("touches", rows);
  activity.derived = derived;
  draft.put("activities", key, "", activity);

  const notes = [settleCharge(draft, key, activity, former, rows)];
  for (const change of [...removed, ...rows]) {
    const { table, group, order } = change;
    if (change.table === "jobInputs") notes.push(noteJobInputs(draft, group, order, change.value));
    change.isNew = former.length === 0;
    draft.add(change);
    if (table === "statements" || table === "attempts" || table === "bareWrites" || table === "partialWrites")
      draft.followUp.flow(...flowOfGroup(group));
    else if (table === "declarations") draft.followUp.jobs.add(group);
    else if (table === "touches" && isDatasetGroup(group)) {
      // With its last touch gone, a dataset is gone too, which the replay finds out.
      if (!touched.has(group)) draft.followUp.history(group, order);
      else if (!change.value) notes.push(noteLostGuess(draft, group, order));
      notes.push(noteTouch(draft, group, order, (change.value as Touch | undefined)?.observation));
      if (change.value) notes.push(noteExistence(draft, group, order, change.value as Touch));
    }
  }
  await Promise.all(notes);
}

/** The earliest touch spells a name that only SQL gives, and another may now be the earliest. */
async function noteLostGuess(draft: Draft, dataset: Key, order: string): Promise<void> {
  if ((await draft.get("datasets", dataset))?.guessed) draft.followUp.history(dataset, order);
}

async function noteExistence(draft: Draft, dataset: Key, order: string, { startedAt, guess, role, job }: Touch): Promise<void> {
  const duration = startedAt === undefined ? 0 : timeOf(order) - startedAt;
  const known = await draft.get("datasets", dataset);
  if (guess && known?.guessed && compareNames(guess, known) !== 0) draft.followUp.history(dataset, order);
  const writer = role === "write" ? job : undefined;
  const isNewWriter = (record: DatasetRecord): boolean =>
    writer !== undefined && record.writer !== true && record.writer !== writer;
  if (known?.exists && known.longestWrite >= duration && !isNewWriter(known)) return;
  const record = await editDataset(draft, dataset);
  record.exists = true;
  if (isNewWriter(record)) record.writer = record.writer === undefined ? writer : true;
  record.longestWrite = Math.max(record.longestWrite, duration);
}
