import { ColumnSpeller } from "../../model/columns.js";
import { groupedBy } from "../../model/groups.js";
import type { Key } from "../../model/hash.js";
import type { Lineage, LineageLogic } from "../../model/lineage.js";
import { type Column, NO_OUTPUT } from "../../model/records.js";
import type { SqlAnalysis, TableSchema } from "../../sql-lineage/types.js";
import { type LoadedEvent, unreadIn } from "../activities/merged-event.js";
import { addGapsForTheRest } from "./accounting.js";
import type { Binding } from "./binding.js";
import { OutputLineage, targetOf } from "./output-lineage.js";
import { boundSource } from "./sql-edges.js";

export interface Schema {
  columns: readonly Column[];
  complete: boolean;
}

/** All that decides an activity's lineage. */
export interface Evidence {
  event: LoadedEvent;
  binding: Binding;
  /** The columns known at its start, for each of `boundDatasets`. */
  known: Map<Key, Schema>;
  /** The schemas that it gave for its outputs. */
  given: Map<Key, Schema>;
}

export interface ResolvedOutput {
  output: Key;
  lineage: Lineage;
  logic?: LineageLogic;
  /** It names a source, or says that there is none. */
  speaks: boolean;
  /** It names no source, but has a gap that may hide some. */
  blind: boolean;
  /** `lineage.columns` are all the output's columns. */
  complete: boolean;
  /** The datasets whose lists of columns decide its own: under a star, renamed to it, or itself when the SQL reuses it. */
  columnSources: Key[];
  /** By its SQL. */
  replaces: boolean;
  /** Its SQL first writes among the rows that were there, whatever it does afterwards. */
  addsFirst: boolean;
  /** Its SQL only deletes or updates some of them. */
  amends: boolean;
  /** Its SQL makes it only if it is not there. */
  mayExist: boolean;
  partitioned: boolean;
  view: boolean;
  dropped: boolean;
}

/** Outputs with lineage of their own, times the inputs that each would have to take. */
const MOST_UNTIED_PAIRS = 250_000;

/** The schemas under the SQL's own spellings. A table that is written takes its own event's schema first. */
export function schemasForSql({ binding, known, given }: Evidence): TableSchema[] {
  const schemas = new Map<string, Schema | undefined>();
  for (const [table, key] of binding.writes)
    schemas.set(
      table,
      [given.get(key), known.get(key)].find((schema) => schema?.complete),
    );
  for (const table of binding.reads.keys()) {
    const schema = known.get(boundSource(binding, table) ?? "");
    if (schema?.complete || !schemas.get(table)) schemas.set(table, schema);
  }
  return [...schemas].flatMap(([table, schema]) =>
    schema?.columns.length ? [{ table, columns: schema.columns.map(({ name }) => name), partial: !schema.complete }] : [],
  );
}

/** The lineage of each output, and of `NO_OUTPUT` for what the activity only reads. Outputs of which the same is known share one. Pure. */
export function resolveOutputs(evidence: Evidence, analysis: SqlAnalysis | undefined): ResolvedOutput[] {
  const { event, binding, known } = evidence;
  const spellers = new Map<Key, ColumnSpeller>();
  const spellerOf = (key: Key): ColumnSpeller => {
    const speller = spellers.get(key) ?? new ColumnSpeller(known.get(key)?.columns.map(({ name }) => name) ?? []);
    spellers.set(key, speller);
    return speller;
  };
  const statements = groupedBy(analysis?.outputs ?? [], ({ table }) => targetOf(table, evidence));
  const begin = (output: Key): OutputLineage =>
    new OutputLineage(output, evidence, analysis, statements.get(output) ?? [], spellerOf);

  const written = new Set([...event.outputs.keys(), ...binding.writes.values()]);
  const shared = new Map<string, OutputLineage>();
  const parts = new Map<Key, OutputLineage>();
  for (const output of [...written].filter((key) => event.outputs.get(key)?.lifecycle !== "DROP").sort()) {
    const id = statements.has(output) ? output : likenessOf(output, evidence);
    const part = shared.get(id) ?? begin(output);
    shared.set(id, part);
    parts.set(output, part);
  }
  const { leftover, tooWide } = shareOutInputs(evidence, parts);
  const onlyReads = written.size === 0 && (event.inputs.size > 0 || event.jobSources?.has(NO_OUTPUT));
  if (onlyReads || leftover.length > 0) {
    const reader = begin(NO_OUTPUT);
    reader.addSources(leftover);
    parts.set(NO_OUTPUT, reader);
  }
  const distinct = [...new Set(parts.values())];
  for (const part of distinct) part.addNames();
  addGapsForTheRest({ evidence, analysis, parts: distinct, unplaced: statements.get(undefined) ?? [], leftover, tooWide });
  const finished = new Map(distinct.map((part) => [part, part.finish()]));
  return [...parts].map(([output, part]) => ({ ...(finished.get(part) as Omit<ResolvedOutput, "output">), output }));
}

/** The same for outputs that no SQL writes and that nothing tells apart, so that thousands of them cost as much as one. */
function likenessOf(output: Key, { event, binding }: Evidence): string {
  const use = event.outputs.get(output) ?? {};
  const statesColumns = use.columnLineage ?? event.stated.get(output)?.columns.length;
  const isCleared = binding.drops.includes(output) || binding.empties.includes(output);
  const isApart = statesColumns || use.lifecycle === "RENAME" || binding.ambiguousWrites.has(output) || isCleared;
  return isApart ? output : JSON.stringify([use.lineage, unreadIn(use)]);
}

/**
 * An input that nothing ties to an output feeds them all, and an output that nothing explains is fed by all inputs.
 * A `lineage` facet forbids both guesses. Gives the inputs that are then left to feed nothing.
 */
function shareOutInputs(
  { event, binding }: Evidence,
  parts: ReadonlyMap<Key, OutputLineage>,
): { leftover: Key[]; tooWide: boolean } {
  const listed = [...parts].filter(([key]) => event.outputs.has(key));
  const ends = new Set((listed.length > 0 ? listed : [...parts]).map(([, part]) => part));
  const tied = sourcesBehind(ends, parts);
  const read = [...binding.reads.keys()].flatMap((table) => boundSource(binding, table) ?? []);
  const ofJobs = event.jobSources?.get(NO_OUTPUT)?.flatMap(({ datasets }) => datasets) ?? [];
  const inputs = [...new Set([...event.inputs.keys(), ...read, ...ofJobs])];
  const untied = inputs.filter((key) => !tied.has(key));
  const takers = [...ends].filter((part) => !part.isExplicit());
  const shares = takers.map((part) => (untied.length === 0 && part.isUnexplained() ? inputs : untied));
  const tooWide = takers.length > 1 && shares.reduce((pairs, share) => pairs + share.length, 0) > MOST_UNTIED_PAIRS;
  if (takers.length > 0 && !tooWide) {
    for (const [index, part] of takers.entries()) part.addSources(shares[index] ?? []);
    return { leftover: [], tooWide };
  }
  // A DROP may list its table as an input too, and a table that the SQL only fills on the side has its own sources.
  const elsewhere = new Set([...new Set(parts.values())].flatMap(({ builder }) => builder.sourceKeys()));
  return { leftover: untied.filter((key) => !elsewhere.has(key) && event.outputs.get(key)?.lifecycle !== "DROP"), tooWide };
}

/** What feeds these outputs, at once or through other tables that the same SQL writes. */
function sourcesBehind(ends: ReadonlySet<OutputLineage>, parts: ReadonlyMap<Key, OutputLineage>): Set<Key> {
  const sources = new Set<Key>();
  const reached = new Set(ends);
  for (const { builder } of reached) {
    for (const source of builder.sourceKeys()) {
      const further = parts.get(source);
      sources.add(source);
      if (further) reached.add(further);
    }
  }
  return sources;
}
