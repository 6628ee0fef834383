import { columnList } from "../../graph/store/datasets.js";
import { rootColumn, spellerOf } from "../../model/columns.js";
import type { Column, Observation, SchemaState } from "../../model/records.js";
import type { Draft } from "../draft.js";
import { editedColumns } from "./edits.js";

export function schemaStateId(schemaState: SchemaState | undefined): string {
  if (!schemaState) return "";
  const { columns, complete, provisional, typedByWriter, dropped, abandoned } = schemaState;
  return `${columns}${+complete}${+!provisional}${+!typedByWriter}${+!dropped}${+!abandoned}`;
}

/** The same, whether or not the dataset is dropped. */
export function shapeId(schemaState: SchemaState | undefined): string {
  return schemaStateId(schemaState && { ...schemaState, dropped: undefined, abandoned: undefined });
}

/** What holds for a dataset once an observation is taken in. An unfinished or failed run counts only while nothing better is known. */
export async function afterObservation(
  draft: Draft,
  before: SchemaState | undefined,
  seen: Observation | undefined,
): Promise<SchemaState | undefined> {
  if (!seen || (before && !before.provisional && (seen.provisional || repeats(seen, before)))) return before;
  const { copies: _copies, stated: _stated, ...shown } = seen;
  const id = `observed|${schemaStateId(before)}|${JSON.stringify(shown)}`;
  return draft.remember(
    id,
    async () => afterEdits(draft, await observe(draft, before, shown), shown.edits),
    draft.memory.passing,
  );
}

function repeats(seen: Observation, { columns, complete, typedByWriter, dropped }: SchemaState): boolean {
  const plain = complete && !dropped && !seen.dropped && !seen.forgets && !seen.edits;
  return plain && seen.columns === columns && (!seen.typedByWriter || typedByWriter === true);
}

async function observe(draft: Draft, before: SchemaState | undefined, seen: Observation): Promise<SchemaState | undefined> {
  const dropped = (seen.dropped ?? before?.dropped) || undefined;
  // What was really dropped does not come back by being abandoned.
  const abandoned = seen.dropped === undefined || (seen.abandoned && before?.dropped) ? before?.abandoned : seen.abandoned;
  if (!seen.columns) {
    if (!before || seen.forgets)
      return (before ?? dropped) && { columns: draft.keep("columnLists", []), complete: false, dropped, abandoned };
    const { columns, complete, provisional, typedByWriter } = before;
    return { columns, complete, provisional, typedByWriter, dropped, abandoned };
  }
  const base = before?.provisional || seen.forgets ? undefined : before;
  const [held, listed] = await Promise.all([columnList(draft, base?.columns), columnList(draft, seen.columns)]);
  const isThere = seen.unlessThere && base?.complete && (!base.dropped || base.abandoned);
  const shown =
    (seen.documented && base?.complete) || isThere ? listed.filter(({ name }) => spellerOf(held).find(rootColumn(name))) : listed;
  const full = seen.extent === "full" && !isThere;
  const settlesList = full || (seen.extent === "whole" && !base?.complete);
  const retypes = full || seen.typedByWriter === true || !base?.typedByWriter;
  return {
    columns: draft.keep("columnLists", full ? replaced(held, shown) : extended(held, shown, settlesList, retypes)),
    complete: settlesList || (base?.complete ?? false),
    provisional: seen.provisional,
    typedByWriter: seen.typedByWriter ?? base?.typedByWriter,
    dropped,
    abandoned,
  };
}

async function afterEdits(
  draft: Draft,
  state: SchemaState | undefined,
  edits: Observation["edits"],
): Promise<SchemaState | undefined> {
  if (!state || !edits) return state;
  const columns = editedColumns(await columnList(draft, state.columns), edits);
  const complete = state.complete && edits.every(({ from, to }) => from !== undefined || to !== undefined);
  return { ...state, columns: draft.keep("columnLists", columns), complete };
}

function finder(columns: readonly Column[]): (name: string) => Column | undefined {
  const byName = new Map(columns.map((column) => [column.name, column]));
  return (name) => byName.get(spellerOf(columns).find(name) ?? name);
}

function described(old: Column | undefined, fresh: Column | undefined): Pick<Column, "description" | "fromCatalog"> {
  const yields = fresh?.description === undefined || (fresh.fromCatalog && old?.description !== undefined && !old.fromCatalog);
  const { description, fromCatalog } = (yields ? old : fresh) ?? {};
  return { description, fromCatalog };
}

/** A list from SQL has no types, descriptions or nested fields, and takes none away. */
function replaced(held: readonly Column[], shown: readonly Column[]): Column[] {
  const findHeld = finder(held);
  const showsFields = new Set(shown.filter(({ name }) => rootColumn(name) !== name).map(({ name }) => rootColumn(name)));
  const heldFields = held.filter(({ name }) => rootColumn(name) !== name);
  const columns = shown.flatMap((column) => {
    const old = findHeld(column.name);
    if (!old) return [column];
    const keepsFields = !showsFields.has(column.name) && (column.type ?? old.type) === old.type;
    const fields = keepsFields ? heldFields.filter(({ name }) => name.startsWith(`${old.name}.`)) : [];
    const isCaseTwin = old.name !== column.name && spellerOf(shown).find(old.name) !== column.name;
    return [
      {
        name: column.type || isCaseTwin ? column.name : old.name,
        type: column.type ?? old.type,
        ...described(old, column),
      },
      ...fields,
    ];
  });
  return [...new Map(columns.map((column) => [column.name, column])).values()];
}

/** Nothing is removed. The first list that is whole gives the order. */
function extended(held: readonly Column[], shown: readonly Column[], reorders: boolean, retypes: boolean): Column[] {
  const [findHeld, findShown] = [finder(held), finder(shown)];
  const merge = (name: string): Column => {
    const [old, fresh] = [findHeld(name), findShown(name)];
    return {
      name,
      type: retypes ? (fresh?.type ?? old?.type) : (old?.type ?? fresh?.type),
      ...described(old, fresh),
    };
  };
  const [first, second, findFirst] = reorders ? [shown, held, findShown] : [held, shown, findHeld];
  return [...first, ...second.filter(({ name }) => !findFirst(name))].map(({ name }) => merge(name));
}
