import { isNamedAsKey } from "../../model/column-hints.js";
import type { Identifier, KeyColumn } from "../../model/erasure-map.js";
import { nameParts } from "../../model/words.js";
import { identifier } from "../postgres/quote.js";
import { columnIn, columnsFor, fromOf, type Table } from "./tables.js";

/** A copy that no event told of, such as a developer's or a backup, is known by its columns and proved by its rows. */

const ROWS_COMPARED = 200;
const ORIGINALS_TRIED = 3;
const LEAST_AGREEMENT = 0.6;

interface Likeness {
  original: Table;
  key: KeyColumn;
  compared: string[];
  hasSameName: boolean;
}

const isBareKey = (column: string): boolean => isNamedAsKey("", column);

export async function adoptTwins(tables: readonly Table[], identifiers: readonly Identifier[]): Promise<void> {
  const keyOf = ({ columns }: Table): KeyColumn | undefined =>
    columns.find(({ owns }) => owns) ??
    columns.find((key) => key.use === "OWN" && !key.gives && !key.path && identifiers[key.identifier]?.kind === "ROW");
  const stored = tables.filter(({ relation }) => relation.isPopulated);
  const originals = stored.flatMap((original) => {
    const key = keyOf(original);
    return key ? { original, key } : [];
  });
  for (const table of stored.filter((one) => !keyOf(one))) {
    const alike = originals
      .flatMap(({ original, key }) => (original.target === table.target && likenessOf(table, original, key)) || [])
      .sort((a, b) => Number(b.hasSameName) - Number(a.hasSameName) || b.compared.length - a.compared.length);
    for (const likeness of alike.slice(0, ORIGINALS_TRIED)) {
      if (!(await agrees(table, likeness))) continue;
      const { original } = likeness;
      table.twinOf = original;
      table.columns = columnsFor(table.relation, [...original.columns, ...table.columns]);
      table.personal = [...table.personal, ...original.personal];
      break;
    }
  }
}

function likenessOf(table: Table, original: Table, key: KeyColumn): Likeness | undefined {
  const has = (name: string): boolean => table.relation.columns.some((column) => column.name === name);
  // Lineage has already said what the column is, where it is not the identifier alone.
  if (
    ![key.column, ...(key.with ?? [])].every(has) ||
    table.columns.some((one) => one.column === key.column && one.identifier === key.identifier)
  )
    return undefined;
  const shared = original.relation.columns.flatMap(({ name }) => (name !== key.column && has(name) ? name : []));
  const telling = shared.filter(
    (name) => original.personal.includes(name) || original.columns.some(({ column }) => column === name),
  );
  const hasSameName = table.relation.name.includes(original.relation.name);
  const isAlike = hasSameName ? shared.length > 0 : telling.length > 0 || (shared.length > 1 && !isBareKey(key.column));
  return isAlike ? { original, key, compared: telling.length > 0 ? telling : shared, hasSameName } : undefined;
}

/** Whether its rows mostly have the values of one of the original's with the same key. */
async function agrees(table: Table, { original, key, compared }: Likeness): Promise<boolean> {
  const sum = (test: (ours: string, theirs: string) => string): string =>
    compared.map((name) => `coalesce(${test(identifier("t", name), identifier("o", name))}, false)::int`).join(" + ");
  const equal = sum((ours, theirs) => `${ours}::text = ${theirs}::text COLLATE "C"`);
  const filled = sum((ours) => `${ours} IS NOT NULL`);
  const column = identifier(key.column);
  const [row] = await table.target.database.query<{ agreement: number | null }>(
    `SELECT avg(best) AS agreement FROM (
       SELECT max((${equal})::float8 / nullif(${filled}, 0)) AS best
       FROM (SELECT row_number() OVER () AS "headwater row", * FROM ${fromOf(table)} WHERE ${column} IS NOT NULL LIMIT ${ROWS_COMPARED}) t
       JOIN ${fromOf(original)} o ON o.${column}::text = t.${column}::text COLLATE "C" GROUP BY t."headwater row") scores`,
  );
  return (row?.agreement ?? 0) >= LEAST_AGREEMENT;
}

/** A column that only has the name of a key, as `customer_id` has, proves nothing. A row that it finds is reported, and not changed. */
export function addNamesakes(tables: readonly Table[], identifiers: readonly Identifier[]): void {
  const named = tables
    .flatMap(({ columns }) => columns)
    .filter(
      ({ use, steps, path, with: others, column }) => use === "OWN" && !steps.length && !path && !others && !isBareKey(column),
    )
    .filter((key) => ["PERSON", "ROW"].includes(identifiers[key.identifier]?.kind ?? "") && /id|key/i.test(key.column));
  const keys = [...new Map(named.map((key) => [`${key.identifier} ${key.column}`, key])).values()];
  for (const table of tables.filter(({ columns }) => !columns.some(({ owns }) => owns))) {
    const known = new Set(table.columns.flatMap(({ column, gives }) => (gives && !table.place.isInGraph ? [] : column)));
    const documents = table.relation.columns.filter(({ base, name }) => base.startsWith("json") && !known.has(name));
    for (const { column, identifier: index } of keys) {
      const namesake = { identifier: index, use: "MIXED" as const, steps: [] };
      const own = columnIn(table, column)?.name;
      if (own && !known.has(own)) table.columns.push({ ...namesake, column: own });
      if (identifiers[index]?.kind === "PERSON")
        table.columns.push(...documents.map(({ name }) => ({ ...namesake, column: name, path: [column] })));
    }
  }
}

/** The same for a list of people, such as `customer_ids`, `vip_customer_id_list` or an array called `customers`. */
export function addListsOfKeys(tables: readonly Table[], identifiers: readonly Identifier[]): void {
  const owners = tables.flatMap(({ columns }) => columns.filter(({ owns }) => owns));
  const people = identifiers.flatMap(({ name, kind }, index) => {
    const keys = new Set(owners.flatMap((key) => (key.identifier === index ? nameParts(key.column).join("_") : [])));
    return kind === "PERSON" ? { index, keys, home: name.slice(0, name.lastIndexOf(".")) } : [];
  });
  for (const table of tables)
    for (const { name, category, base } of table.relation.columns) {
      const words = nameParts(name).join("_");
      const single = words.replace(/s?_(?:list|array|arr|json|csv)$|s$/, "");
      const isList = category === "A" || (single !== words && (category === "S" || base.startsWith("json")));
      if (!isList || table.columns.some(({ column }) => column === name)) continue;
      const endings = single.split("_").map((_, index, all) => all.slice(index).join("_"));
      const names = endings.flatMap((ending) => [ending, `${ending}_id`]).filter((one) => !isBareKey(one));
      for (const { index, keys, home } of people)
        if (names.some((one) => keys.has(one) || isNamedAsKey(home, one)))
          table.columns.push({ identifier: index, column: name, use: "AMONG", steps: [] });
    }
}
