// Puts rows into real and temporary tables.
import type { TableName } from "../syntax/tree.js";
import type { ColumnEdit, SqlOperation } from "../types.js";
import type { Temporary } from "./catalog.js";
import type { Write } from "./changes.js";
import { computedColumns } from "./computed-columns.js";
import { IndirectWrite } from "./indirect-writes.js";
import { type Layout, type Placement, place } from "./placement.js";
import { emptied, isColumn, isOpen, keyOf, listedColumns, namesOf, plainName, type Slot } from "./relation.js";
import { extended } from "./reshaping.js";
import { type Rows, rowsFrom, rowsUnder } from "./rows.js";
import type { Run } from "./run.js";
import { unknownRelation } from "./sources.js";
import type { Table } from "./table.js";
import { doubtful, either, withFieldsNamed } from "./value.js";

/** A write to a real table, or the result of a bare SELECT. */
export interface Delivery extends Placement {
  write: Write;
  table: Table | undefined;
  operation: SqlOperation;
  line: number;
  /** It does nothing if the table is there. */
  mayExist: boolean;
}

export const DBT_TEMPORARY = /__dbt_tmp\w*$/i;

export function lastPart({ parts }: TableName): string {
  return parts.at(-1)?.text ?? "";
}

export class Writes {
  readonly deliveries: Delivery[] = [];
  /** Real tables that are dropped or renamed away, and not written afterwards. */
  readonly dropped = new Set<Table>();
  /** Real tables that surely lose all their rows at some point. */
  readonly emptied = new Set<Table>();
  readonly edits: [table: string, edit: ColumnEdit][] = [];
  /** Those whose next INSERT fills them anew. */
  truncated = new Set<Table>();
  private readonly run: Run;

  constructor(run: Run) {
    this.run = run;
  }

  checkpoint(): () => void {
    const [count, truncated] = [this.deliveries.length, new Set(this.truncated)];
    return () => {
      this.deliveries.length = count;
      this.truncated = truncated;
    };
  }

  /** SQL Server's `##t` outlives its session, so it is a real table unless this text makes it. */
  isTemporary(name: TableName, declared: boolean | undefined, creates: boolean): boolean {
    const last = lastPart(name);
    const isMarked = /^(?:#(?!#)|@)/.test(last) || /^(?:_session|pg_temp)$/i.test(name.parts.at(-2)?.text ?? "");
    if (declared === true || isMarked) return true;
    return creates ? DBT_TEMPORARY.test(last) || last.startsWith("##") : this.run.catalog.temporary(name) !== undefined;
  }

  noteEmptied(table: Table): void {
    if (this.run.flow.depth === 0) this.emptied.add(table);
  }

  /** Carries out a write, and returns its columns under the target's names. */
  write(write: Write): Slot[] {
    const { target, operation } = write;
    this.run.budget.spend(write.slots.length);
    if (target?.unknown) {
      this.run.giveUp(target.unknown, undefined, false);
      return write.slots;
    }
    const creates = operation === "CREATE" || operation === "VIEW";
    const isTemporary = target && this.isTemporary(target, write.temporary, creates);
    return isTemporary ? this.toTemporary(write, target, creates) : this.deliver(write, creates);
  }

  deliver(write: Write, creates: boolean): Slot[] {
    const { target, operation } = write;
    const { catalog, dialect, line } = this.run;
    const table = target && catalog.table(target, creates);
    const columns = table?.isKnown ? table.listed.map((text) => ({ text, quoted: true })) : undefined;
    const placement = place(write, columns && { columns, automatic: table?.automatic, dialect });
    const overwrites = table && operation === "INSERT" && this.truncated.delete(table);
    const mayExist = table !== undefined && write.mayExist === true && !this.dropped.has(table);
    const delivery: Delivery = { ...placement, write, table, operation: overwrites ? "OVERWRITE" : operation, line, mayExist };
    this.deliveries.push(delivery);
    this.run.inspector?.delivered(delivery);
    if (!table) return placement.slots;
    this.dropped.delete(table);
    if ((operation === "CREATE" && !write.mayExist) || (operation === "DELETE" && write.isTotal)) this.noteEmptied(table);
    if (creates) {
      const made = placement.slots.flatMap((slot) => (isOpen(slot) ? listedColumns(slot) : [slot]));
      const names = made.map(({ name }, index) => name?.text ?? `_col_${index}`);
      if (names.length > 0 && (placement.slots.every(isColumn) || !table.isKnown))
        table.describe(names, placement.slots.every(isColumn));
      return placement.slots;
    }
    const isNamed = write.mapping === "names" && operation !== "INSERT" && !write.onlyExisting;
    const listed = Array.isArray(write.mapping) ? write.mapping : isNamed ? namesOf(write.slots) : [];
    for (const name of [...listed, ...namesOf(write.partition?.fixed ?? []), ...(write.partition?.dynamic ?? [])])
      table.named.add(table.column(name));
    // The table now has these columns, whatever its schema said.
    const added = write.evolves ? namesOf(placement.slots).filter((name) => table.spelled(name) === undefined) : [];
    if (added.length > 0) table.describe([...table.listed, ...added.map(({ text }) => text)], table.isKnown);
    return placement.slots;
  }

  /** A temporary view was worked out when it was made, so it does not show what is written under it later. */
  private doubtViewsOver({ name, relation }: Temporary): void {
    const { catalog, budget, line } = this.run;
    budget.spend(catalog.temporaries.size >> 3);
    for (const view of catalog.temporaries.values()) {
      if (!view.isView || !rowsUnder(view.relation.rows, budget).has(relation.rows)) continue;
      const message = `Line ${line}: what is written to ${lastPart(name)} is not traced through the view ${lastPart(view.name)}.`;
      const { rows } = unknownRelation({ kind: "SQL_NOT_PARSED", message, fromTables: [] }, [view.relation.rows]);
      view.relation = { ...view.relation, rows };
    }
  }

  private toTemporary(write: Write, target: TableName, creates: boolean): Slot[] {
    const { run } = this;
    const temporary = creates ? undefined : run.catalog.temporary(target);
    if (temporary?.isView) throw new IndirectWrite("this write through a temporary view is not traced");
    if (temporary?.isRead) this.doubtViewsOver(temporary);
    const before = temporary?.relation.slots;
    const automatic =
      temporary?.definitions &&
      new Set(temporary.definitions.flatMap(({ name, isAutomatic }) => (isAutomatic ? keyOf(name) : [])));
    const layout: Layout | undefined = before?.every(isColumn)
      ? { columns: before.map(({ name }) => name ?? plainName("")), automatic, dialect: run.dialect }
      : undefined;
    const { slots: placed, guessed, misfit, doubt } = place(write, layout);
    const fields = new Map(temporary?.definitions?.map((column) => [keyOf(column.name), column.fields]));
    const slots = placed.map((slot) => {
      const names = isColumn(slot) && slot.name && fields.get(keyOf(slot.name));
      return names ? { ...slot, value: withFieldsNamed(slot.value, () => names) } : slot;
    });
    const why =
      misfit ??
      doubt ??
      (guessed ? `the columns of ${lastPart(target)} are not known, so those of the SELECT stand in for them` : undefined);
    const unsure: Rows["conditions"] = why
      ? [
          {
            subtype: "FILTER",
            value: doubtful({ kind: "UNKNOWN_SCHEMA", message: `Line ${run.line}: ${why}.`, fromTables: [] }),
            cosmetic: true,
          },
        ]
      : [];
    const rows = rowsFrom([write.rows], unsure);
    if (!temporary) {
      const message = `Line ${run.line}: the columns of ${lastPart(target)} are not known.`;
      const others = guessed ? unknownRelation({ kind: "UNKNOWN_SCHEMA", message, fromTables: [] }).slots : [];
      run.catalog.setTemporary(target, { slots: [...slots, ...others], spare: [], rows }, write.operation === "VIEW");
      return slots;
    }
    if (write.operation === "OVERWRITE" ? !write.partitioned : write.operation === "DELETE" && write.isTotal)
      temporary.relation = emptied(temporary.relation);
    // An UPDATE of every row leaves nothing of the old values.
    const replaced = new Set(write.isTotal ? namesOf(slots).map(keyOf) : []);
    const kept = temporary.relation.slots.map((slot) =>
      isColumn(slot) && slot.name && replaced.has(keyOf(slot.name)) ? { ...slot, value: either([]) } : slot,
    );
    const relation = extended(run, { ...temporary.relation, slots: kept }, slots, rows, write.isTotal === true);
    const formulas = computedColumns(run, temporary.definitions ?? [], relation);
    temporary.relation = formulas.length > 0 ? extended(run, relation, formulas, rowsFrom([]), true) : relation;
    return slots;
  }
}
