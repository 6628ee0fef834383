import { loadedEventOf } from "../../derive/activities/merged-event.js";
import { bindNames } from "../../derive/lineage/binding.js";
import type { Reading } from "../../graph/read/reading.js";
import { sourceIn } from "../../graph/walk/column-steps.js";
import type { Graph, Link } from "../../graph/walk/graph-at.js";
import type { Visit } from "../../graph/walk/walk.js";
import type { Key } from "../../model/hash.js";
import { hasEdge } from "../../model/packed-lineage.js";
import type { Statement } from "../../model/records.js";
import type { SqlFinding, TableSchema, TypedColumn } from "../../sql-lineage/types.js";
import { sqlOf, textOfRun } from "../changes/literals/texts.js";

/** Lineage shows who names a column. Only a reader's SQL shows whether it still runs beside a new one, or with a `*` of another width. */

/** A reader whose SQL would be refused. */
export interface Break {
  link: Link;
  finding: SqlFinding;
}

/** A reader of the column `at`, or of a copy of it. */
export interface Reader {
  link: Link;
  at: Visit;
}

/** Only these match columns by their places. */
const BY_POSITION = /\b(?:insert|union|intersect|except|minus)\b/i;
/** Not `a * b`, nor `count(*)`. */
const STAR = /(?:\b(?:select|distinct|all)|[.,]|\bcolumns\s?\()\s*\*|\*\s*(?:,|(?:from|exclude|except|replace)\b)/i;

/** The columns that a dataset has at some time. */
export type ColumnsOf = (key: Key) => Promise<{ columns: readonly TypedColumn[]; complete: boolean } | undefined>;

/** Why the database would refuse a statement's SQL at any of the times `afterwards`, and not today. */
export async function newRefusals(
  reading: Reading,
  statement: Statement,
  today: ColumnsOf,
  afterwards: readonly ColumnsOf[],
): Promise<SqlFinding[]> {
  const activity = await reading.get("activities", statement.activity);
  const text = activity && (await textOfRun(reading, statement));
  if (!activity || !text) return [];
  const { reads, writes, dialect } = await bindNames(reading, await loadedEventOf(reading, activity));
  const named = [...[...reads].map(([name, [key]]) => [name, key] as const), ...writes];
  const findingsWith = async (columnsOf: ColumnsOf): Promise<SqlFinding[]> => {
    const schemas: TableSchema[] = [];
    for (const [table, key] of named) {
      const { columns = [], complete = false } = (key && (await columnsOf(key))) || {};
      schemas.push({
        table,
        columns: columns.map(({ name }) => name),
        types: columns.map(({ type }) => type),
        partial: !complete,
      });
    }
    return (await reading.sql.analyze(sqlOf(text), { dialect, schemas, strict: true })).findings;
  };
  const found: SqlFinding[] = [];
  for (const columnsOf of afterwards) found.push(...(await findingsWith(columnsOf)));
  const old = new Set(found.length > 0 ? (await findingsWith(today)).map(({ message }) => message) : []);
  return found.filter(({ message }) => !old.has(message));
}

export function columnsIn(reading: Reading, graph: Graph): ColumnsOf {
  return async (key) => {
    const dataset = (await reading.get("datasets", key)) && (await graph.dataset(key));
    return dataset && { columns: dataset.columns.map(({ name }) => ({ name })), complete: dataset.state?.complete ?? false };
  };
}

/** Whether other columns of a table could make this reader's name ambiguous, or its `*` too wide or too narrow. */
export function mayMisfit(link: Link, table: Key): boolean {
  return link.statement.activity !== "" && (link.lineage.sources.length > 1 || copiesByStar(link, table));
}

function copiesByStar({ lineage }: Link, table: Key): boolean {
  const source = sourceIn(lineage, table);
  return source !== undefined && hasEdge(source, ({ byStar }) => byStar === true);
}

/** A glance at its text, which spares most readers an analysis. */
async function mayPlaceStar(reading: Reading, link: Link, table: Key): Promise<boolean> {
  const text = (await reading.get("activities", link.statement.activity))?.facts.sql?.[1];
  const template = text ? (await reading.content("sqlTexts", text)).template : "";
  return BY_POSITION.test(template) && (STAR.test(template) || copiesByStar(link, table));
}

/** Those of `readers` whose `*` no longer fits its INSERT or UNION once the columns `gone` have. */
export async function narrowedReaders(
  reading: Reading,
  graph: Graph,
  readers: readonly Reader[],
  gone: readonly Visit[],
): Promise<(Reader & Break)[]> {
  const today = columnsIn(reading, graph);
  const lost = new Set(gone.map(({ asset }) => `${asset.dataset.key}${asset.column}`));
  const judged = async ({ link, at }: Reader): Promise<(Reader & Break)[]> => {
    if (!mayMisfit(link, at.asset.dataset.key) || !(await mayPlaceStar(reading, link, at.asset.dataset.key))) return [];
    const afterwards: ColumnsOf = async (key) => {
      const held = await today(key);
      // The table that it fills keeps its columns.
      if (!held || (key === link.output && key !== at.asset.dataset.key)) return held;
      return { ...held, columns: held.columns.filter(({ name }) => !lost.has(key + name)) };
    };
    const finding = (await newRefusals(reading, link.statement, today, [afterwards])).find(({ kind }) => kind === "COLUMN_COUNT");
    return finding ? [{ link, at, finding }] : [];
  };
  return (await Promise.all(readers.map(judged))).flat();
}
