import type { SqlReading } from "../../graph/read/reading.js";
import { columnList } from "../../graph/store/datasets.js";
import type { Records } from "../../graph/store/records.js";
import { rootColumn, spellerOf } from "../../model/columns.js";
import { groupedBy } from "../../model/groups.js";
import type { Key } from "../../model/hash.js";
import type { Lineage } from "../../model/lineage.js";
import { once } from "../../model/once.js";
import { type Column, type DatasetUse, NO_OUTPUT, type Observation, type SchemaState } from "../../model/records.js";
import { fillIn, type MergedEvent } from "../activities/merged-event.js";
import type { Keep } from "../facts/facet-memory.js";
import type { Binding } from "./binding.js";
import { type ResolvedOutput, resolveOutputs, type Schema, schemasForSql } from "./resolve.js";

/** All that decides an activity's lineage, with its content by key. */
export interface Tracing {
  merged: MergedEvent;
  binding: Binding;
  /** The columns known at its start, by dataset. */
  lists: Map<Key, SchemaState | undefined>;
}

/** A resolved output, with its content stored. */
export interface Outcome extends Omit<ResolvedOutput, "lineage" | "logic" | "complete" | "columnSources" | "mayExist"> {
  lineage: Key;
  logic?: Key;
  sources: Key[];
  /** What it shows of the output's columns. */
  shows: Observation;
}

export function inputObservation({ schema }: Partial<DatasetUse>): Observation | undefined {
  return schema && { columns: schema.columns, extent: schema.partial ? "partial" : "whole", documented: schema.documented };
}

/** Outputs that are built alike get a lineage each, up to this many pairs of source and output. Beyond that they share one. */
const MOST_PAIRS_APART = 1000;

/** Works out an activity's lineage, and keeps it. It reads nothing but content. */
export async function traceOutcomes(
  { records, sql, keep }: { records: Records; sql: SqlReading; keep: Keep },
  { merged, binding, lists }: Tracing,
): Promise<Outcome[]> {
  const schemaOf = async (key: Key, columns: Key | undefined, complete: boolean): Promise<[Key, Schema]> => [
    key,
    { columns: await columnList(records, columns), complete },
  ];
  const [event, known, given] = await Promise.all([
    fillIn(records, merged),
    Promise.all([...lists].map(([key, list]) => schemaOf(key, list?.columns, list?.complete ?? false))),
    Promise.all(
      [...merged.outputs].flatMap(([key, { schema }]) => (schema ? [schemaOf(key, schema.columns, !schema.partial)] : [])),
    ),
  ]);
  const evidence = { event, binding, known: new Map(known), given: new Map(given) };
  const analysis =
    event.sql && (await sql.analyze(event.sql.template, { dialect: binding.dialect, schemas: schemasForSql(evidence) }));
  const resolved = resolveOutputs(evidence, analysis);
  const edits = groupedBy(binding.edits, ([output]) => output);
  const keepLineage = lineageKeeper(resolved, keep);
  return resolved.map(({ lineage, logic, complete, columnSources, mayExist, ...rest }) => {
    const stored = keepLineage(lineage, rest.output);
    const own = evidence.given.get(rest.output);
    const written = columnsWritten(own, lineage.columns, complete);
    const copied = columnSources.length > 0 ? lineage.sources.filter(({ dataset }) => columnSources.includes(dataset)) : [];
    const columns = own?.complete ? written : withCopiedFields(written, copied, evidence.known);
    const typedByWriter = own?.complete && own.columns.some(({ type }) => type) ? true : undefined;
    const shows: Observation = columns.length
      ? { columns: keep("columnLists", columns), extent: own?.complete || complete ? "full" : "partial", typedByWriter }
      : {};
    if (mayExist && complete && !own?.complete) shows.unlessThere = true;
    // A full list has the edits in it.
    if (shows.extent !== "full" || shows.unlessThere) shows.edits = edits.get(rest.output)?.map(([, edit]) => edit);
    return {
      ...rest,
      ...stored,
      logic: logic && keep("logics", logic),
      shows: withCopies(shows, columnSources, event.outputs.get(rest.output)?.schema),
    };
  });
}

function lineageKeeper(
  resolved: readonly ResolvedOutput[],
  keep: Keep,
): (lineage: Lineage, output: Key) => Pick<Outcome, "lineage" | "sources"> {
  const outputsOf = new Map<Lineage, number>();
  for (const { lineage } of resolved) outputsOf.set(lineage, (outputsOf.get(lineage) ?? 0) + 1);
  const kept = (lineage: Lineage): Pick<Outcome, "lineage" | "sources"> => ({
    lineage: keep("lineages", lineage),
    sources: lineage.sources.map(({ dataset }) => dataset),
  });
  const shared = new Map<Lineage, ReturnType<typeof kept>>();
  return (lineage, output) => {
    const { sources } = lineage;
    const outputs = outputsOf.get(lineage) ?? 1;
    const isWide = outputs > 1 && outputs * sources.length > MOST_PAIRS_APART;
    const isTied = output !== NO_OUTPUT && sources.length > 0 && !isWide;
    return isTied ? kept({ ...lineage, output }) : once(shared, lineage, () => kept(lineage));
  };
}

function withCopies(shows: Observation, copies: Key[], schema?: DatasetUse["schema"]): Observation {
  if (copies.length === 0) return shows;
  const stated: Observation = schema ? { columns: schema.columns, extent: schema.partial ? "partial" : "full" } : {};
  return { ...shows, copies, stated: stated.columns === shows.columns && stated.extent === shows.extent ? undefined : stated };
}

/** The event's own schema and all that the lineage writes. A SELECT that is known in full overrules a partial schema. */
function columnsWritten(own: Schema | undefined, written: readonly string[], complete: boolean): Column[] {
  const given = own?.columns ?? [];
  if (complete && !own?.complete) {
    const byName = new Map(given.map((column) => [column.name, column]));
    const nested = (name: string): Column[] => given.filter((column) => column.name.startsWith(`${name}.`));
    return [
      ...new Map(
        written.flatMap((name) => [byName.get(name) ?? { name }, ...nested(name)]).map((column) => [column.name, column]),
      ).values(),
    ];
  }
  return [...given, ...written.filter((name) => !spellerOf(given).find(name)).map((name) => ({ name }))];
}

/** A struct that `*` hands on keeps its fields, so that SQL further down can name them. */
function withCopiedFields(columns: Column[], sources: Lineage["sources"], known: ReadonlyMap<Key, Schema>): Column[] {
  const fields = new Map<string, Column[]>();
  for (const { dataset, edges } of sources) {
    const nested = known.get(dataset)?.columns.filter(({ name }) => rootColumn(name) !== name) ?? [];
    for (const { from, to } of nested.length > 0 ? edges.filter(({ byStar }) => byStar) : []) {
      const inside = nested.filter(({ name }) => name.startsWith(`${from}.`));
      const copies = inside.map(({ name }) => ({ name: to + name.slice(from.length) }));
      if (to !== null) fields.set(to, [...(fields.get(to) ?? []), ...copies]);
    }
  }
  if (fields.size === 0) return columns;
  const listed = new Set(columns.map(({ name }) => name));
  const isNew = ({ name }: Column): boolean => !listed.has(name) && !!listed.add(name);
  return columns.flatMap((column) => [column, ...(fields.get(column.name) ?? []).filter(isNew)]);
}
