import type { SqlReading } from "../../graph/read/reading.js";
import { canonicalKey, NAMES_IN_SQL, namesOf } from "../../graph/store/datasets.js";
import type { Records } from "../../graph/store/records.js";
import type { Key } from "../../model/hash.js";
import type { Name } from "../../model/names.js";
import { type Identity, identifyDataset, type NamingRules, normalNamespace } from "../../model/naming.js";
import type { StatedSource } from "../../model/stated-lineage.js";
import type { ColumnEdit, SqlTables } from "../../sql-lineage/types.js";
import type { LoadedEvent, MergedEvent } from "../activities/merged-event.js";
import { dialectOfNamespaces } from "../facts/sql-facts.js";
import {
  type Candidate,
  candidatesOf,
  completeName,
  folderOf,
  isLocalName,
  isOnlyCte,
  locationIn,
  matchTable,
  namesWholeOf,
} from "./table-names.js";

type Stars = NonNullable<SqlTables["stars"]>;

/** Which datasets the names in an activity's SQL and facets stand for. */
export interface Binding {
  dialect?: string;
  /** By the SQL's spelling. With no dataset the name is a temporary view or a stage; with several it is ambiguous. */
  reads: Map<string, Key[]>;
  writes: Map<string, Key>;
  stars?: Stars;
  /** The written datasets whose own columns the SQL needs, since it has a star over them or fills them as they are. */
  reused: Key[];
  /** The outputs that the SQL leaves dropped. */
  drops: Key[];
  /** The outputs that lose all the rows they had, whatever the SQL then writes to them. */
  empties: Key[];
  /** What ALTER TABLE does to the columns of outputs, in order. */
  edits: [Key, ColumnEdit][];
  /** The outputs that a written table matches along with another, each with the SQL's spelling. */
  ambiguousWrites: Map<Key, string>;
  /** By the key of a facet's source. One that is only a CTE or an alias is left out. */
  statedSources: Map<Key, Key>;
  /** Names that no event gave. */
  guessed: Identity[];
}

export type BindingContext = Records & { naming: NamingRules; sql: Pick<SqlReading, "tables"> };

const NO_TABLES: SqlTables = { reads: [], writes: [] };

export async function bindNames(context: BindingContext, event: LoadedEvent): Promise<Binding> {
  const binding: Binding = {
    reads: new Map(),
    writes: new Map(),
    reused: [],
    drops: [],
    empties: [],
    edits: [],
    ambiguousWrites: new Map(),
    statedSources: new Map(),
    guessed: [],
  };
  const [inputs, outputs] = await Promise.all([
    candidates(context, event.inputs.keys()),
    candidates(context, event.outputs.keys()),
  ]);
  const { sql } = event;
  binding.dialect =
    sql?.dialect ?? (sql && dialectOfNamespaces([...outputs, ...inputs].map(({ namespace }) => ({ namespace, name: "" }))));
  const found = sql ? await context.sql.tables(sql.template, binding.dialect, sql.key) : NO_TABLES;
  const tables = event.defines ? { ...found, writes: [event.defines.table] } : found;

  const stated = [...new Set(event.stated.values())].flatMap(({ sources }) => sources);
  const statedKeys = await Promise.all(stated.map((source) => bindStated(context, source, event, inputs, tables)));
  for (const [index, { key }] of stated.entries()) {
    const dataset = statedKeys[index];
    if (dataset) binding.statedSources.set(key, dataset);
  }
  if (!sql || (event.inputs.size + event.outputs.size === 0 && !event.beside)) return binding;

  const onlyStated = [...new Set(binding.statedSources.values())].filter((key) => !event.inputs.has(key));
  const sources = [...inputs, ...(await candidates(context, onlyStated))];
  const nameOf = async (name: Name): Promise<Key> => {
    const identity = identifyDataset(name, context.naming);
    binding.guessed.push(identity);
    return canonicalKey(context, identity.key);
  };
  const beside = neighbourTable(outputs, sources) ?? (event.beside && candidateBeside(event.beside));
  const find = async (table: string, first: Candidate[], second: Candidate[]): Promise<Key[]> => {
    const location = locationIn(table);
    if (location)
      return [await nameOf(location)].filter((key) => !event.engine || event.inputs.has(key) || event.outputs.has(key));
    const matches = [matchTable(table, first), matchTable(table, second)].find((keys) => keys.length > 0);
    if (matches || event.engine || !beside || table.startsWith("@")) return matches ?? [];
    const key = await nameOf(completeName(table, beside, sql.template));
    return [key];
  };
  const [reads, writes] = await Promise.all([
    Promise.all(tables.reads.map((table) => find(table, sources, outputs))),
    Promise.all(
      tables.writes.map(
        (table) => standsForOnlyOutput(table, tables, event, outputs) ?? find(table, outputs, event.engine ? [] : sources),
      ),
    ),
  ]);
  for (const [index, table] of tables.reads.entries()) binding.reads.set(table, reads[index] ?? []);
  for (const [index, table] of tables.writes.entries()) {
    const [key, another] = writes[index] ?? [];
    if (key && !another) binding.writes.set(table, key);
    else for (const match of writes[index] ?? []) binding.ambiguousWrites.set(match, table);
  }
  binding.stars = tables.stars && throughUnbound(tables.stars, binding);
  const starred = new Set(tables.stars?.flatMap(([, sources]) => sources).flatMap((table) => binding.reads.get(table) ?? []));
  const filled = new Set(tables.fills);
  binding.reused = [...binding.writes].flatMap(([table, key]) => (starred.has(key) || filled.has(table) ? key : []));
  if (!event.engine) binding.drops = droppedOutputs(tables.drops ?? [], binding, outputs);
  const changed = (table: string): Key[] => [binding.writes.get(table) ?? onlyMatch(table, outputs)].flat();
  binding.empties = (tables.empties ?? []).flatMap(changed);
  binding.edits = (tables.edits ?? []).flatMap(([table, edit]) => changed(table).map((key): [Key, ColumnEdit] => [key, edit]));
  return binding;
}

/** A table that the script makes but that is no dataset of the run still hands on the columns of its own sources. */
function throughUnbound(stars: Stars, { writes }: Binding): Stars {
  const unbound = new Map(stars.filter(([output]) => output !== null && !writes.has(output)));
  return stars
    .filter(([output]) => !unbound.has(output))
    .map(([output, nearest]) => {
      const sources = new Set(nearest);
      for (const source of sources) for (const further of unbound.get(source) ?? []) sources.add(further);
      return [output, [...sources]];
    });
}

function onlyMatch(table: string, datasets: Candidate[]): Key[] {
  const matches = matchTable(table, datasets);
  return matches.length === 1 ? matches : [];
}

/** One that is also written under another spelling may have been made again. */
function droppedOutputs(drops: readonly string[], { writes }: Binding, outputs: Candidate[]): Key[] {
  const dropped = new Set(drops);
  const kept = new Set([...writes].flatMap(([table, key]) => (dropped.has(table) ? [] : key)));
  return drops.flatMap((table) => {
    const written = writes.get(table);
    const unlisted = written && !outputs.some(({ key }) => key === written) ? [written] : [];
    const [key, another] = [...matchTable(table, outputs), ...unlisted];
    return key && !another && !kept.has(key) ? [key] : [];
  });
}

async function candidates(records: Records, keys: Iterable<Key>): Promise<Candidate[]> {
  return (await Promise.all([...keys].map(async (key) => candidatesOf(key, await namesOf(records, key, NAMES_IN_SQL))))).flat();
}

/** A facet written by a SQL parser may spell an input more briefly, or mistake a CTE for a table. */
async function bindStated(
  records: Records,
  source: StatedSource,
  event: LoadedEvent,
  inputs: Candidate[],
  tables: SqlTables,
): Promise<Key | undefined> {
  const key = await canonicalKey(records, source.key);
  if (event.inputs.has(key) || event.outputs.has(key)) return key;
  const folder = folderOf(source, inputs);
  if (folder) return folder;
  const isRead = tables.reads.some((table) => namesWholeOf(table, source.name));
  const lastPart = source.name.slice(source.name.lastIndexOf(".") + 1);
  const isLocal = event.engine || tables.reads.length === 0 ? isOnlyCte : isLocalName;
  if (event.sql && !isRead && isLocal(lastPart, event.sql.template)) return undefined;
  const namespace = normalNamespace(source.namespace);
  const [match, another] = matchTable(
    source.name,
    inputs.filter((input) => input.isTable && normalNamespace(input.namespace) === namespace),
  );
  return match && !another ? match : key;
}

function candidateBeside({ namespace, name }: Name): Candidate {
  return { key: "", namespace, name, parts: name.split("."), isTable: true };
}

/** The output's table name, unless only a source's is a qualified one, as when the output is a file or a dashboard. */
function neighbourTable(outputs: readonly Candidate[], sources: readonly Candidate[]): Candidate | undefined {
  const tables = [...outputs, ...sources].filter(({ isTable }) => isTable);
  return tables.find(({ parts }) => parts.length > 1) ?? tables[0];
}

/** An engine may report a path for the one table that its SQL writes, and a tool may write under a working name first. */
function standsForOnlyOutput(
  table: string,
  tables: SqlTables,
  event: LoadedEvent,
  outputs: readonly Candidate[],
): Key[] | undefined {
  if (tables.writes.length !== 1 || event.outputs.size !== 1) return undefined;
  const written = table.split(".").at(-1)?.toLowerCase() ?? "";
  const isWorkingName = outputs.some(({ parts }) => written.startsWith(`${parts.at(-1)?.toLowerCase()}__`));
  return event.engine || isWorkingName ? [...event.outputs.keys()] : undefined;
}

/** Every dataset whose columns the SQL or the facets may name. */
export function boundDatasets(event: MergedEvent, binding: Binding): Key[] {
  const renamed = [...event.outputs.values()].flatMap(({ renamedFrom }) => renamedFrom ?? []);
  const read = [...binding.reads.values()].flat();
  return [
    ...new Set([...event.inputs.keys(), ...binding.statedSources.values(), ...read, ...renamed, ...binding.writes.values()]),
  ].sort();
}
