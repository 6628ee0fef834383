import { assetLabel, assetOf, type Dataset } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { columnList } from "../../graph/store/datasets.js";
import { spellerOf } from "../../model/columns.js";
import { DAY } from "../../model/durations.js";
import { statesBefore } from "../../model/history.js";
import type { Column, DatasetState } from "../../model/records.js";
import { startOf, timeOf } from "../../model/stamp.js";
import { typesDiffer } from "../checks/column-types.js";
import type { FoundChange, Period } from "./change.js";

interface Snapshot {
  state: DatasetState;
  columns: readonly Column[];
  /** A reader's partial list brought it. Such a list may name columns that are not there. */
  hearsay: boolean;
}

/** A table that is dropped sooner was for scratch. */
const STANDING = DAY;

/** The columns of a dataset that came, went or took another type, and its end. Learning what was there all along is no change. */
export async function schemaChanges(reading: Reading, dataset: Dataset, { from, to }: Period): Promise<FoundChange[]> {
  const { history } = dataset.record;
  const [first, end] = [statesBefore(history, from), statesBefore(history, to)];
  if (first === end) return [];
  const snapshots = await Promise.all(
    history.slice(Math.max(0, first - 3), end).map((state) => snapshotOf(reading, dataset, state)),
  );
  const changes: FoundChange[] = [];
  const rumoured = new Set<string>();
  for (const [index, now] of snapshots.entries()) {
    const old = snapshots[index - 1];
    if (!old || old.state.provisional) continue;
    const tell = async (name: string, words: string, before?: string, after?: string): Promise<void> => {
      if (now.state.order < from) return;
      const asset = assetOf(dataset, name);
      const { order: stamp, activity } = now.state;
      const jobKey = (await reading.get("touches", dataset.key, stamp))?.job;
      changes.push({
        kind: "SCHEMA_CHANGED",
        asset,
        stamp,
        activity,
        jobKey,
        before,
        after,
        summary: `${assetLabel(asset)} ${words}.`,
      });
    };
    for (const { name, type } of onlyIn(now.columns, old.columns)) {
      if (old.state.complete && now.hearsay) rumoured.add(name);
      else if (old.state.complete) await tell(name, "was added", undefined, type ?? name);
    }
    for (const { name, type } of onlyIn(old.columns, now.columns))
      if (!rumoured.delete(name)) await tell(name, "was removed", type ?? name);
    const oldTypes = new Map(old.columns.map(({ name, type }) => [name, type]));
    // A writer's first word on the types corrects what readers had said of them.
    const corrects = now.state.typedByWriter && !old.state.typedByWriter && !(await wasDeclared(reading, dataset, old.state));
    for (const { name, type } of corrects ? [] : now.columns) {
      const was = oldTypes.get(spellerOf(old.columns).find(name) ?? name);
      if (typesDiffer(was, type)) await tell(name, `changed its type from ${was} to ${type}`, was, type);
    }
  }
  const drop = await dropAmong(reading, dataset, history.slice(0, end));
  return drop && drop.stamp >= from ? [...changes, drop] : changes;
}

/** The drop with which these states end, unless the table is one that its pipeline makes and drops as it goes. */
async function dropAmong(reading: Reading, dataset: Dataset, states: readonly DatasetState[]): Promise<FoundChange | undefined> {
  const standing = states.findLastIndex(({ dropped }) => !dropped);
  const drop = states[standing + 1];
  if (!drop || drop.abandoned || drop.provisional || states.some(({ dropped }, index) => dropped && index < standing))
    return undefined;
  const { order: stamp, activity } = drop;
  const [earlier, touch] = await Promise.all([
    reading.newest("touches", dataset.key, startOf(timeOf(stamp) - STANDING)),
    reading.get("touches", dataset.key, stamp),
  ]);
  const summary = `${dataset.name} was dropped.`;
  return earlier && { kind: "SCHEMA_CHANGED", asset: assetOf(dataset), stamp, activity, jobKey: touch?.job, summary };
}

async function snapshotOf(reading: Reading, { key }: Dataset, state: DatasetState): Promise<Snapshot> {
  const [columns, touch] = await Promise.all([columnList(reading, state.columns), reading.get("touches", key, state.order)]);
  return { state, columns, hearsay: touch?.role === "read" && touch.observation?.extent === "partial" };
}

async function wasDeclared(reading: Reading, { key }: Dataset, { order }: DatasetState): Promise<boolean> {
  return (await reading.get("touches", key, order))?.role !== "read";
}

/** A nested field counts only where the other list shows the fields of its parent. */
function onlyIn(columns: readonly Column[], others: readonly Column[]): Column[] {
  const parentOf = (name: string): string => name.slice(0, Math.max(0, name.lastIndexOf("."))).toLowerCase();
  const opened = new Set(others.map(({ name }) => parentOf(name)));
  const isField = (name: string): boolean => spellerOf(columns).find(parentOf(name)) !== undefined;
  return columns.filter(({ name }) => !spellerOf(others).find(name) && (!isField(name) || opened.has(parentOf(name))));
}
