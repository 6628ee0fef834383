import { NAMES_IN_SQL, namesOf } from "../../graph/store/datasets.js";
import { type Key, keyOf, keyOfText } from "../../model/hash.js";
import { independentHistoryOf, listToRead, stateBefore, statesBefore } from "../../model/history.js";
import { matchesDataset } from "../../model/name-patterns.js";
import type { Name } from "../../model/names.js";
import type { SchemaState } from "../../model/records.js";
import { trimmed } from "../../model/shared-values.js";
import { endOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";
import { fillIn, type LoadedEvent, type MergedEvent, unreadIn } from "../activities/merged-event.js";
import type { Draft } from "../draft.js";
import { registerGuesses } from "../fold/aliases.js";
import { sharesCycle } from "../schemas/cycles.js";
import { afterObservation } from "../schemas/observations.js";
import type { StepTasks } from "../tasks/step-tasks.js";
import { type Binding, bindNames, boundDatasets } from "./binding.js";
import { inputObservation, type Outcome, type Tracing } from "./outcomes.js";

/** When an activity starts, and the order of its own writes. */
export interface Moment {
  time: Micros;
  ownWrite: string;
}

/** What the names of an activity stand for. All that say the same about lineage share one. */
export interface Plan {
  shape: Key;
  /** Of the shape, and of the datasets that its names stand for. */
  digest: Key;
  /** The datasets whose columns decide the lineage. */
  needs: readonly Key[];
  written: readonly Key[];
  /** Those that its SQL makes anew and does not copy. Their later columns may be its own, so it borrows none. */
  remade: readonly Key[];
  /** How it spells the datasets that no event names. */
  guesses: ReadonlyMap<Key, Name>;
  /** It is good while these datasets go by the same names. */
  consulted: Key[];
  spellings: string;
}

export interface Planned {
  merged: MergedEvent;
  moment: Moment;
  plan: Plan;
  /** No earlier step is remembered to have met its like. */
  isNew: boolean;
}

/** The columns known at an activity's start. With its plan they decide its lineage, and `fingerprint` stands for both. */
export interface ColumnsKnown {
  lists: Tracing["lists"];
  fingerprint: Key;
}

const NO_GUESSES: Plan["guesses"] = new Map();

export async function planLineage(draft: Draft, merged: MergedEvent, moment: Moment): Promise<Planned> {
  const shape = shapeOf(merged);
  const id = `plan|${shape}`;
  const known = draft.memory.results.get(id) as Plan | undefined;
  if (known && known.spellings === (await spellingsOf(draft, known.consulted)))
    return { merged, moment, plan: known, isNew: false };
  const plan = await draft.once(id, () => planOf(draft, merged, shape));
  draft.memory.results.set(id, plan);
  return { merged, moment, plan, isNew: !known };
}

export async function columnsKnownTo(draft: Draft, planned: Planned): Promise<ColumnsKnown> {
  const { needs, digest } = planned.plan;
  const lists = await Promise.all(needs.map((key) => columnsKnown(draft, key, planned)));
  return {
    lists: new Map(needs.map((key, index) => [key, lists[index]])),
    fingerprint: keyOfText(digest + lists.map((list) => `${list?.columns}${+!list?.complete}`).join("")),
  };
}

/** A run that repeats an earlier one is answered from memory: it parses nothing and stores no edge. */
export async function outcomesOf(
  draft: Draft,
  tasks: StepTasks,
  { merged, plan }: Planned,
  { lists, fingerprint }: ColumnsKnown,
): Promise<Outcome[]> {
  return (
    tasks.earlier(fingerprint, "trace") ??
    tasks.result(fingerprint, { kind: "trace", input: { merged, lists, binding: await bindingOf(draft, merged, plan.shape) } })
  );
}

/** All that an activity itself says about lineage. */
function shapeOf({ sql, inputs, outputs, jobSources, ...rest }: MergedEvent): Key {
  return keyOf(
    [sql?.key, rest, [...(jobSources ?? [])]],
    [...inputs].map(([key, { assertions }]) => [key, assertions?.map(({ column }) => column)]),
    [...outputs].map(([key, use]) => [
      key,
      use.lineage,
      use.columnLineage,
      use.schema,
      use.lifecycle === "DROP" || use.lifecycle === "RENAME" ? use.lifecycle : undefined,
      unreadIn(use),
      use.renamedFrom,
    ]),
  );
}

function bindingOf(draft: Draft, merged: MergedEvent, shape: Key, event?: LoadedEvent): Promise<Binding> {
  return draft.once(`binding|${shape}`, async () => bindNames(draft, event ?? (await fillIn(draft, merged))));
}

async function planOf(draft: Draft, merged: MergedEvent, shape: Key): Promise<Plan> {
  const event = await fillIn(draft, merged);
  const binding = await bindingOf(draft, merged, shape, event);
  const guesses = await registerGuesses(draft, binding.guessed);
  const read = new Set([...merged.inputs.keys(), ...[...binding.reads.values()].flat()]);
  const bound = boundDatasets(merged, binding);
  const named = [...binding.guessed, ...[...new Set(event.stated.values())].flatMap(({ sources }) => sources)].map(
    ({ key }) => key,
  );
  const consulted = [...new Set([...bound, ...merged.outputs.keys(), ...named])];
  return {
    shape,
    digest: keyOf(
      shape,
      binding.dialect,
      [...binding.reads],
      [...binding.writes],
      binding.drops,
      binding.empties,
      binding.edits,
      [...binding.ambiguousWrites],
      [...binding.statedSources],
    ),
    needs: trimmed(bound.filter((key) => read.has(key) || !fullSchemaGiven(merged, key))),
    written: trimmed([...merged.outputs.keys(), ...binding.writes.values()]),
    remade: trimmed([...binding.writes.values()].filter((key) => !binding.reused.includes(key))),
    guesses: guesses.size > 0 ? guesses : NO_GUESSES,
    consulted,
    spellings: await spellingsOf(draft, consulted),
  };
}

/** Names change only while a step folds its entries, which is before it plans. */
async function spellingsOf(draft: Draft, datasets: readonly Key[]): Promise<string> {
  const spellingOf = async (key: Key): Promise<Key> => {
    const names = await namesOf(draft, key, NAMES_IN_SQL);
    return keyOf(names.map(({ members, namespace, name, guessed, table }) => [members[0], namespace, name, guessed, table]));
  };
  return (await Promise.all(datasets.map((key) => draft.once(`spelling|${key}`, () => spellingOf(key))))).join("");
}

function fullSchemaGiven({ outputs }: MergedEvent, dataset: Key): SchemaState | undefined {
  const schema = outputs.get(dataset)?.schema;
  return schema && !schema.partial ? { columns: schema.columns, complete: true } : undefined;
}

async function columnsKnown(draft: Draft, key: Key, { merged, plan, moment }: Planned): Promise<SchemaState | undefined> {
  // The history will come to hold the run's own input schema. Taking it in now saves reading the SQL twice.
  const own = inputObservation(merged.inputs.get(key) ?? {});
  // By `*` or a rename, a hidden table's columns would become those of a table that the sender can see.
  const { senderSees } = merged;
  if (senderSees && !(await namesOf(draft, key)).some((name) => matchesDataset(senderSees, name)))
    return afterObservation(draft, undefined, own);
  const past = (await draft.get("datasets", key)) ?? { history: [] };
  const leadsBack = await sharesCycle(draft, key, plan.written);
  // An activity that takes no time must not read what it writes itself, nor what others make of that.
  const bound = leadsBack && moment.ownWrite < endOf(moment.time) ? moment.ownWrite : endOf(moment.time);
  const atStart = await afterObservation(draft, stateBefore(past.history, bound), own);
  if (plan.remade.includes(key)) return atStart;
  const lender = leadsBack ? independentHistoryOf(past) : past.history;
  // Likewise it will hold the schema that the run gives an output which it also reads, as a MERGE does.
  return listToRead(atStart, () => lender.slice(statesBefore(lender, bound))) ?? fullSchemaGiven(merged, key);
}
