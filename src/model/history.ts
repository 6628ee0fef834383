import type { DatasetRecord, DatasetState, SchemaState } from "./records.js";
import { countBefore } from "./sorted.js";

export type Past = Pick<DatasetRecord, "history" | "independentHistory">;

/** How many of a dataset's states lie before `order`. */
export function statesBefore(history: readonly DatasetState[], order: string): number {
  return countBefore(history.length, (index) => (history[index]?.order ?? "") < order);
}

export function stateBefore(history: readonly DatasetState[], order: string): DatasetState | undefined {
  return history[statesBefore(history, order) - 1];
}

export function independentHistoryOf({ history, independentHistory }: Past): DatasetState[] {
  return independentHistory ?? history;
}

/** The complete list that held at a run's start, else the earliest complete one after it, else the same among partial lists. */
export function listToRead(atStart: SchemaState | undefined, later: () => readonly SchemaState[]): SchemaState | undefined {
  if (atStart?.complete) return atStart;
  const lists = later();
  return lists.find(({ complete }) => complete) ?? atStart ?? lists[0];
}
