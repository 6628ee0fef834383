// Turns what a run delivered into outputs, edges and gaps.
import { withCut } from "../../model/whole-values.js";
import { MAX_EDGES, MAX_EXPRESSION, SqlError } from "../limits.js";
import {
  admits,
  type Column,
  columnOfOpen,
  indexOf,
  isColumn,
  isOpen,
  keyOf,
  listedColumns,
  type Open,
} from "../resolve/relation.js";
import { rowsFrom, tablesUnder } from "../resolve/rows.js";
import type { Run } from "../resolve/run.js";
import type { Table } from "../resolve/table.js";
import { type Doubt, either, isEmpty, type Value } from "../resolve/value.js";
import type { Delivery } from "../resolve/writes.js";
import { clipped } from "../text.js";
import type { GapReach, Logic, SqlAnalysis, SqlEdge, SqlGap, SqlOutput, TypedColumn } from "../types.js";
import { logicOf } from "./logic.js";
import { type Trace, Tracer } from "./trace.js";

interface OutputColumn {
  name: string;
  values: Value[];
  /** The same values in the run without schemas. */
  twins: Value[];
}

/** Logic is taken from a run without schemas, so that it does not change when they become known. */
function twinOf(column: Column, { write }: Delivery, twin: Delivery | undefined, positions: Map<Value, number>): Value {
  if (!twin || twin.write === write) return column.value;
  const position = positions.get(column.value);
  const own = position === undefined ? undefined : write.slots[position];
  const slots = twin.write.slots;
  const { columns, opens } = indexOf(slots);
  if (position !== undefined && opens.length === 0 && slots.length === write.slots.length)
    return (slots[position] as Column).value;
  const name = own && isColumn(own) ? own.name : column.name;
  if (!name) {
    const unnamed = (slot: (typeof slots)[number]): slot is Column => isColumn(slot) && !slot.name;
    return slots.filter(unnamed)[write.slots.filter(unnamed).indexOf(own as Column)]?.value ?? column.value;
  }
  const known =
    columns.get(keyOf(name))?.[0] ?? twin.write.partition?.fixed.find((fixed) => fixed.name && keyOf(fixed.name) === keyOf(name));
  const open = opens.find((candidate) => admits(candidate, keyOf(name)));
  return known?.value ?? (open ? columnOfOpen(open, name) : column.value);
}

/** The values of a write with nothing behind them, as in `INSERT INTO t VALUES (1)`. */
function isSourceless({ write }: Delivery): boolean {
  return (
    write.rows.base === undefined &&
    write.slots.every(isColumn) &&
    write.slots.every(({ name }) => !name || /^col(?:umn_?)?\d+$/.test(name.text))
  );
}

class Report {
  readonly edges: SqlEdge[] = [];
  readonly gaps = new Map<string, SqlGap>();
  readonly reported = new Set<Doubt>();
  private readonly run: Run;
  private readonly twins: Map<object, Delivery>;

  constructor(run: Run, blind: Run) {
    this.run = run;
    this.twins = new Map(blind.writes.deliveries.map((delivery) => [delivery.write.node, delivery]));
  }

  gap(doubt: Doubt, reach: GapReach, toTable: string | null | undefined): void {
    this.reported.add(doubt);
    this.run.budget.spend(10 + doubt.fromTables.length);
    const gap: SqlGap = {
      ...doubt,
      message: clipped(doubt.message, MAX_EXPRESSION),
      fromTables: [...doubt.fromTables],
      reach,
      ...(toTable === undefined ? {} : { toTable }),
    };
    this.gaps.set(JSON.stringify([doubt.message, doubt.fromColumn, doubt.fromTables, reach, toTable]), gap);
  }

  private columnsOf(table: Table | undefined, deliveries: Delivery[]): OutputColumn[] {
    const columns: OutputColumn[] = [];
    const byKey = new Map<string, OutputColumn[]>();
    for (const delivery of deliveries) {
      if (delivery.guessed && isSourceless(delivery)) continue;
      const positions = new Map(delivery.write.slots.map((slot, index) => [isColumn(slot) ? slot.value : either([]), index]));
      const { columns: named } = indexOf(delivery.slots);
      const listed = delivery.slots.flatMap((slot) =>
        isOpen(slot) ? listedColumns(slot).filter(({ name }) => name && !named.has(keyOf(name))) : [slot],
      );
      const taken = new Set<OutputColumn>();
      // A table that is made anew owes nothing to the spellings of the one that it replaces.
      const filled = definesColumns(delivery) ? undefined : table;
      listed.forEach((column, index) => {
        const name = column.name ? (filled?.spelled(column.name) ?? column.name.text) : `_col_${index}`;
        const namesakes = byKey.get(name.toLowerCase()) ?? [];
        byKey.set(name.toLowerCase(), namesakes);
        // A query may give two columns one name, but an UPDATE that sets two fields of a struct sets one column.
        const repeats = delivery.operation === "UPDATE" || delivery.operation === "MERGE";
        let output =
          namesakes.find((other) => other.name === name && (repeats || !taken.has(other))) ??
          namesakes.find((other) => !taken.has(other));
        if (!output) {
          output = { name, values: [], twins: [] };
          namesakes.push(output);
          columns.push(output);
        }
        taken.add(output);
        this.run.budget.spend(namesakes.length);
        output.values.push(column.value);
        if (!isEmpty(column.value)) output.twins.push(twinOf(column, delivery, this.twins.get(delivery.write.node), positions));
      });
    }
    return columns;
  }

  private addEdges(
    { direct, indirect, doubts }: Trace,
    toTable: string | null,
    toColumn: string | null,
    sources: Set<string>,
  ): void {
    for (const [kind, bearings] of [
      ["DIRECT", direct],
      ["INDIRECT", indirect],
    ] as const) {
      for (const [{ column }, { step, subtypes, masked, summarised, expression, cut }] of bearings) {
        if (!column) continue;
        const isCopy = kind === "DIRECT" && (step === "CARRY" || step === "IDENTITY");
        const told = kind === "DIRECT" ? withCut(expression, cut) : expression;
        sources.add(column.table.name);
        this.edges.push({
          fromTable: column.table.name,
          fromColumn: column.name,
          toTable,
          toColumn,
          kind,
          subtypes: kind === "INDIRECT" ? [...subtypes].sort() : [isCopy ? "IDENTITY" : step],
          expression: told === undefined || isCopy ? null : clipped(told, MAX_EXPRESSION),
          masking: masked,
          byStar: kind === "DIRECT" && step === "CARRY",
          picks: kind === "DIRECT" && step === "AGGREGATION" && !summarised,
        });
      }
    }
    if (this.edges.length > MAX_EDGES) throw new SqlError(`it has more than the limit of ${MAX_EDGES} edges`);
    for (const doubt of doubts) this.gap(doubt, toColumn === null ? "rows" : { column: toColumn }, toTable);
  }

  output(table: Table | undefined, deliveries: Delivery[]): SqlOutput {
    const name = table?.name ?? null;
    const columns = this.columnsOf(table, deliveries);
    const sources = new Set<string>();
    const tracer = new Tracer(this.run.budget);
    for (const { write } of deliveries) tracer.rows.add(write.rows);
    const byName = new Map<string, Value[]>();
    for (const column of columns) byName.set(column.name, (byName.get(column.name) ?? []).concat(column.values));
    const counts: SqlOutput["counts"] = [];
    for (const [column, values] of byName) {
      const trace = tracer.column(either(values));
      this.addEdges(trace, name, column, sources);
      const tables = trace.counted.size > 0 ? tablesUnder(rowsFrom([...trace.counted]), this.run.budget) : [];
      if (tables.length > 0) counts.push({ column, tables });
    }
    this.addEdges(tracer.conditions().trace, name, null, sources);
    for (const rows of tracer.rows) if (rows.table) sources.add(rows.table.name);

    const opens = deliveries.flatMap(({ slots }) => slots.filter(isOpen));
    for (const { feeds } of opens) for (const { origin } of feeds) this.gap(origin.doubt, "unlisted", name);
    for (const delivery of deliveries) this.placementGap(delivery, [...sources]);
    const starred = deliveries.flatMap(({ slots, write }) => [...slots, ...write.slots.filter(isOpen)]);
    const starTables = starred.flatMap((slot) =>
      isOpen(slot) ? slot.feeds.flatMap(({ origin }) => origin.table ?? []) : [...(slot.stars ?? [])],
    );
    const defines = (delivery: Delivery): boolean =>
      definesColumns(delivery) && delivery.slots.length > 0 && delivery.slots.every(isColumn);
    const definitions = deliveries.filter(definesColumns);
    return {
      table: name,
      columns: columns.map((column) => column.name),
      complete: deliveries.some(defines) && opens.length === 0 && !(table && this.run.unreadTargets.has(table)),
      operations: [...new Set(deliveries.map(({ operation }) => operation))],
      ...(definitions.length > 0 && definitions.every(({ mayExist }) => mayExist) && { mayExist: true as const }),
      partitioned:
        deliveries.length > 0 &&
        deliveries.every(({ write }) => write.partitioned === true || write.slots.length === 0 || write.operation === "CREATE") &&
        deliveries.some(({ write }) => write.partitioned === true),
      sources: [...sources],
      counts,
      starSources: [...new Set(starTables.map((source) => source.name))],
      openStars: openStarsOf(opens),
      columnLogic: columns.map(({ twins }) => logicOf(either(twins))),
      rowLogic: this.rowLogic(deliveries, columns),
    };
  }

  private placementGap(delivery: Delivery, fromTables: string[]): void {
    const { guessed, misfit, doubt, table, line } = delivery;
    if (table && doubt)
      this.gap({ kind: "UNKNOWN_SCHEMA", message: `Line ${line}: ${doubt}.`, fromTables }, "everything", table.name);
    if (!table || !(misfit || (guessed && !isSourceless(delivery)))) return;
    const message = misfit
      ? `Line ${line}: the write to ${table.name} does not fit, as ${misfit}.`
      : `Line ${line}: the write to ${table.name} lists no columns and its schema is not known, so the SELECT's names stand in for them.`;
    this.gap({ kind: "UNKNOWN_SCHEMA", message, fromTables }, misfit ? "everything" : "unlisted", table.name);
  }

  private rowLogic(deliveries: Delivery[], columns: OutputColumn[]): Logic[] {
    const tracer = new Tracer(this.run.budget);
    for (const delivery of deliveries) tracer.rows.add((this.twins.get(delivery.write.node) ?? delivery).write.rows);
    tracer.column(either(columns.flatMap(({ twins }) => twins)));
    const logic = tracer
      .conditions()
      .conditions.filter(({ cosmetic }) => !cosmetic)
      .map(({ value }) => logicOf(value));
    return [...new Map(logic.map((piece) => [piece.digest, piece])).values()];
  }
}

function openStarsOf(opens: Open[]): SqlOutput["openStars"] {
  const stars = new Map<string, string[]>();
  for (const { origin, except, byName } of opens.flatMap(({ feeds }) => feeds)) {
    if (byName && origin.table)
      stars.set(origin.table.name, stars.get(origin.table.name)?.filter((key) => except.has(key)) ?? [...except]);
  }
  return [...stars].map(([table, except]) => ({ table, except }));
}

/** Each table written, in the order first written. A bare SELECT's is undefined. */
export function deliveriesByTable(run: Run): Map<Table | undefined, Delivery[]> {
  const byTable = new Map<Table | undefined, Delivery[]>();
  for (const delivery of run.writes.deliveries)
    if (!byTable.get(delivery.table)?.push(delivery)) byTable.set(delivery.table, [delivery]);
  for (const table of run.unreadTargets) if (!byTable.has(table)) byTable.set(table, []);
  return byTable;
}

export function definesColumns({ operation }: Delivery): boolean {
  return operation === "SELECT" || operation === "CREATE" || operation === "VIEW";
}

/** The tables behind each unknown run of columns that these deliveries write. */
export function tablesBehindUnknown(deliveries: Delivery[]): string[] {
  const feeds = deliveries.flatMap(({ slots, write }) => [...slots, ...write.slots].filter(isOpen)).flatMap(({ feeds }) => feeds);
  return [...new Set(feeds.flatMap(({ origin }) => origin.table?.name ?? origin.doubt.fromTables))];
}

export function tablesRead(run: Run): string[] {
  return [...run.catalog.tables.values()].filter(({ isRead }) => isRead).map(({ name }) => name);
}

/** `blind` is the same script's run without schemas. */
export function reportOf(run: Run, blind: Run): SqlAnalysis {
  const report = new Report(run, blind);
  const tables = tablesRead(run);
  const namedColumns = [...run.catalog.tables.values()].flatMap((table) =>
    [...table.named].map(({ column }) => ({ table: table.name, column: column?.name ?? "" })),
  );
  const typed = (delivery: Delivery | undefined): TypedColumn[] | undefined =>
    delivery && run.inspector?.columnsOf(delivery.slots.flatMap((slot) => (isOpen(slot) ? listedColumns(slot) : slot)));
  const outputs = [...deliveriesByTable(run)].map(([table, deliveries]) => {
    const created = table && typed(deliveries.findLast(definesColumns));
    return { ...report.output(table, deliveries), ...(created && { created }) };
  });
  for (const doubt of run.unsettled) if (!report.reported.has(doubt)) report.gap(doubt, "nothing", undefined);
  const result = typed(run.writes.deliveries.findLast(({ table }) => !table));
  return {
    ...(result && { result }),
    outputs,
    edges: report.edges,
    tables,
    namedColumns,
    gaps: [...run.gaps, ...report.gaps.values()],
    findings: run.findings.report(),
  };
}
