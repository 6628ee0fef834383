import { rootColumn, spellerOf } from "../../model/columns.js";
import { groupedBy } from "../../model/groups.js";
import type { Column, Observation } from "../../model/records.js";

/** A top-level column with its nested fields, and the name that it has by now. It has none once it is dropped. */
interface Place {
  name: string | undefined;
  columns: Column[];
}

/** A list after ALTER TABLE. A renamed column keeps its place, its type and its fields. */
export function editedColumns(held: readonly Column[], edits: NonNullable<Observation["edits"]>): Column[] {
  const places = [...groupedBy(held, ({ name }) => rootColumn(name))].map(([name, columns]): Place => ({ name, columns }));
  const idOf = (name: string): string => spellerOf(held).find(name) ?? name.toLowerCase();
  const named = new Map(places.map((place) => [place.name, place]));
  const take = (name: string): Place | undefined => {
    const place = named.get(idOf(name));
    named.delete(idOf(name));
    if (place) place.name = undefined;
    return place;
  };
  for (const { from, to } of edits) {
    const moved = from === undefined ? undefined : take(from);
    if (to === undefined || (!moved && named.has(idOf(to)))) continue;
    take(to);
    const place = moved ?? { name: to, columns: [{ name: to }] };
    if (!moved) places.push(place);
    place.name = to;
    named.set(idOf(to), place);
  }
  return places.flatMap(({ name, columns }) =>
    name === undefined
      ? []
      : columns.map((column) => ({ ...column, name: name + column.name.slice(rootColumn(column.name).length) })),
  );
}
