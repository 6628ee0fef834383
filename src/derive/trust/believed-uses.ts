import { namesOf } from "../../graph/store/datasets.js";
import type { Records } from "../../graph/store/records.js";
import type { Key } from "../../model/hash.js";
import type { Activity, DatasetUse } from "../../model/records.js";
import { coversDataset } from "../../model/sender.js";
import type { Stamped } from "../../model/stamp.js";
import type { Draft } from "../draft.js";
import { named, noteDoubt } from "./doubts.js";

export type StampedUse = [name: Key, use: Stamped<DatasetUse>];

/**
 * An activity's uses, with what its limited sender may not say marked as hearsay. An input's other name is then no link,
 * but if anybody writes under that name the run reads it too, so that nothing upstream is lost.
 */
export async function believedUses(records: Records, activity: Activity, side: "inputs" | "outputs"): Promise<StampedUse[]> {
  const uses = Object.entries(activity[side]);
  if (uses.every(([, use]) => !use.claim)) return uses;
  const isBelieved = async (name: Key, scope: Key | null | undefined): Promise<boolean> =>
    !scope || (await records.get("datasets", name))?.claims?.[scope]?.written === true;
  const judge = async ([name, sent]: StampedUse): Promise<StampedUse[]> => {
    const use = { ...sent };
    const [stamp = "", scope] = sent.claim ?? [];
    if (!(await isBelieved(sent.renamedFrom?.[1] ?? "", sent.renameClaim?.[1]))) use.keepsOldName = [stamp, true];
    if (await isBelieved(name, scope)) return [[name, use]];
    const others = side === "inputs" ? (sent.alsoCalled?.[1] ?? []) : [];
    const known = await Promise.all(others.map((other) => records.get("datasets", other)));
    const written = others.filter((_, index) => known[index]?.hasWriter);
    return [[name, { ...use, hearsay: [stamp, true] }], ...written.map((other): StampedUse => [other, {}])];
  };
  return (await Promise.all(uses.map(judge))).flat();
}

/** Leaves out the tables that only an activity's SQL writes, and that its sender may not. */
export async function withinWriteLimit<Outcome extends { output: Key }>(
  draft: Draft,
  activity: Activity,
  listed: ReadonlyMap<Key, unknown>,
  outcomes: readonly Outcome[],
): Promise<readonly Outcome[]> {
  const [stamp = "", sender] = activity.facts.sqlSentBy ?? [];
  if (!sender) return outcomes;
  const names = await Promise.all(outcomes.map(({ output }) => (listed.has(output) ? [] : namesOf(draft, output))));
  return outcomes.filter((_, index) => {
    const [canonical] = names[index] ?? [];
    if (!canonical || names[index]?.some((name) => coversDataset(sender, name))) return true;
    noteDoubt(draft, sender, stamp, `a write of ${named(canonical)}, which is outside the sender's datasets`);
    return false;
  });
}
