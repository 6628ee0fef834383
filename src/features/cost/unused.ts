import type { Reading } from "../../graph/read/reading.js";
import { type Completeness, completenessOf, type Gap } from "../../graph/walk/completeness.js";
import { FIGURES } from "../../model/costs.js";
import type { Key } from "../../model/hash.js";
import { compareNames, type Name } from "../../model/names.js";
import type { Micros } from "../../model/time.js";
import { sketchesOf } from "../catalog/sketches.js";
import { type ReadSource, sourcesIn } from "../imports/read-sources.js";
import { talliesByDataset } from "./ledger.js";
import { type Need, Needs } from "./needs.js";
import type { Span } from "./periods.js";
import { type Cost, compareCosts, emptyTally, type Pricing, sumOf, type Tally } from "./tally.js";

interface JudgedTable extends Name {
  key: Key;
  need: Need;
  tally: Tally;
  unusedColumns: readonly string[];
  unknownColumns: readonly string[];
}

interface Judgement {
  tables: JudgedTable[];
  sources: ReadSource[];
  gaps: Gap[];
}

export type UnusedCost = JudgedTable & { building: Cost };

export interface UnusedCosts {
  rows: UnusedCost[];
  total: Cost;
  from?: Micros;
  sources: ReadSource[];
  completeness: Completeness;
}

function rankOf({ need, unusedColumns }: UnusedCost): number {
  return need === "UNUSED" ? 0 : unusedColumns.length > 0 ? 1 : 2;
}

/** The tables that are built at a cost, and not known to be needed in full. Which those are is kept until the graph changes. */
export async function unusedCosts(reading: Reading, span: Span, priced: Pricing): Promise<UnusedCosts> {
  // Retention has taken the reads from before its horizon, so what was built then cannot be judged.
  const from = reading.purgedBefore === undefined ? span.from : Math.max(span.from ?? -Infinity, reading.purgedBefore);
  const { tables, sources, gaps } = await reading.cached(
    `unused|${from}|${span.to}`,
    () => judgeTables(reading, { ...span, from }),
    (found) => (found.tables.length + found.gaps.length) >> 1,
  );
  const rows = tables
    .map((table) => ({ ...table, building: priced(table.tally) }))
    .sort((a, b) => rankOf(a) - rankOf(b) || compareCosts(a.building, b.building) || compareNames(a, b));
  const total = priced(sumOf(rows.flatMap(({ need, tally }) => (need === "UNUSED" ? tally : []))));
  return { rows, total, from, sources, completeness: completenessOf(reading, false, gaps) };
}

async function judgeTables(reading: Reading, span: Span): Promise<Judgement> {
  const { building } = await talliesByDataset(reading, span);
  const costly = [...building].flatMap(([key, tally]) => (FIGURES.some((figure) => tally[figure] > 0) ? key : []));
  const built = (await sketchesOf(reading, costly)).filter(({ isDropped }) => !isDropped);
  const needs = await Needs.of(reading, built, span.from);
  const tables = built.flatMap(({ key, namespace, name }): JudgedTable[] => {
    const need = needs.ofTable(key);
    const [unusedColumns, unknownColumns] = [needs.columnsWith("UNUSED", key), needs.columnsWith("UNKNOWN", key)];
    if (need === "NEEDED" && unusedColumns.length + unknownColumns.length === 0) return [];
    return [{ key, namespace, name, need, tally: building.get(key) ?? emptyTally(), unusedColumns, unknownColumns }];
  });
  return { tables, sources: await sourcesIn(reading, needs.namespaces()), gaps: needs.gaps() };
}
