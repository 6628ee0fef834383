import { spellerOf } from "./columns.js";
import type { Column } from "./records.js";
import { currentValues, newestOf, type Stamped } from "./stamp.js";
import { type Labelled, type TagFields, tagPlace } from "./tags.js";

/** A dashboard's columns are named after its charts. This facet gives each an id that outlasts a new title. */
export const COLUMN_IDS_FACET = "headwater_columnIds";

export interface ColumnIdFields {
  /** Under `id:COLUMN`, in lower case. It stays when the column goes. */
  [column: `id:${string}`]: string;
}

export const idField = (column: string): `id:${string}` => `id:${column.toLowerCase()}`;

/**
 * What people said of columns that have gone, said again of those among `columns` that have their ids: a tag on `Margin: total` is
 * on `Yield: total` too. Each keeps its stamp, so the newest word under either name holds.
 */
export function labelsHandedOn(
  labelled: readonly Labelled[],
  identified: readonly { about: Stamped<ColumnIdFields> }[],
  columns: readonly Column[],
): Labelled[] {
  const ids = currentValues(newestOf(identified.map(({ about }) => about)));
  const heirs = new Map(columns.map(({ name }) => [ids[idField(name)], name]));
  const said = newestOf(labelled.map(({ about }) => about));
  return (Object.keys(said) as (keyof TagFields)[]).flatMap((field) => {
    const [, kind, place] = /^(tag|stop):(.*)$/s.exec(field) ?? [];
    const [former, key = ""]: (string | undefined)[] = JSON.parse(place ?? "[]");
    const id = former && !spellerOf(columns).find(former) && ids[idField(former)];
    const column = id && heirs.get(id);
    if (!column) return [];
    const [stamp, label] = said[field] ?? [];
    return { about: { [`${kind}:${tagPlace(column, key)}`]: [stamp, label && { ...label, column }] } } as Labelled;
  });
}
