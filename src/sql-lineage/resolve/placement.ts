// Lines up a write's slots with its target's columns.
import type { Dialect } from "../dialects.js";
import type { Name } from "../syntax/tree.js";
import type { Write } from "./changes.js";
import { renamed } from "./common-tables.js";
import { admits, type Column, columnOfOpen, indexOf, isColumn, isOpen, keyOf, type Slot, tablesOf, without } from "./relation.js";
import { doubtful, either } from "./value.js";

export interface Placement {
  slots: Slot[];
  /** The target's columns are not known, so the slots keep their own names. */
  guessed?: boolean;
  /** Why the slots do not fit. */
  misfit?: string;
  /** Why some of them may not be written. */
  doubt?: string;
}

/** Pairs names with slots. Known columns line up from either end, as far as the first unknown run. */
function inOrder(write: Write, names: Name[]): Placement {
  const { slots, rows } = write;
  const trailing = slots.some(isOpen)
    ? slots
        .slice(slots.findLastIndex(isOpen) + 1)
        .filter(isColumn)
        .slice(-names.length)
    : [];
  const leadingNames = names.slice(0, names.length - trailing.length);
  const leading =
    leadingNames.length > 0
      ? renamed({ slots: slots.slice(0, slots.length - trailing.length), spare: [], rows }, leadingNames).slots
      : [];
  const placed = [...leading, ...trailing.map((column, index) => ({ ...column, name: names[leadingNames.length + index] }))];
  // A view may name only its first columns.
  if (write.operation === "CREATE" || write.operation === "VIEW" || placed.length <= names.length) return { slots: placed };
  return { slots: placed.slice(0, names.length), misfit: `it gives ${slots.length} columns for ${names.length}` };
}

function byName(write: Write, existing: Name[]): Column[] {
  const { columns, opens } = indexOf(write.slots);
  return existing.flatMap((name): Column[] => {
    const [column] = columns.get(keyOf(name)) ?? [];
    if (column) return [{ ...column, name }];
    const holders = opens.filter((open) => admits(open, keyOf(name)));
    if (holders.length < 2) return holders.map((open) => ({ name, value: either([columnOfOpen(open, name)]) }));
    const message = `${name.text} could come from more than one table under a *.`;
    return [{ name, value: doubtful({ kind: "AMBIGUOUS_NAME", message, fromTables: tablesOf(holders), fromColumn: name.text }) }];
  });
}

/** All of a target's columns, in order. */
export interface Layout {
  columns: Name[];
  /** Those that the table fills itself, if its definition is known. */
  automatic: ReadonlySet<string> | undefined;
  dialect: Dialect;
}

/** These give the last columns their defaults when an INSERT has too few values. */
const PADS = ["postgres", "spark", "databricks", "generic"];

/** Places a row that has fewer values than the table has columns. */
function inShortOrder(write: Write, names: Name[], dynamic: Name[], { automatic, dialect }: Layout): Placement {
  const count = Math.max(0, write.slots.length - dynamic.length);
  const given = automatic && dialect.name !== "postgres" ? names.filter((name) => !automatic.has(keyOf(name))) : names;
  if (given.length === count) return inOrder(write, [...given, ...dynamic]);
  // SQL Server passes by an IDENTITY column, which is usually the first.
  const chosen = dialect.name === "tsql" && !automatic ? names.slice(names.length - count) : names.slice(0, count);
  const placement = inOrder(write, [...chosen, ...dynamic]);
  const misfit = `it gives ${count} columns for ${names.length}, and which of them the table fills itself is not known`;
  return PADS.includes(dialect.name) ? placement : { ...placement, misfit };
}

export function place(write: Write, layout: Layout | undefined): Placement {
  const placement = linedUp(write, layout);
  if (!write.discardsIdentities) return placement;
  const automatic = layout?.automatic;
  if (!automatic?.size)
    return {
      ...placement,
      doubt: "OVERRIDING USER VALUE discards what is given for identity columns, and it is not known which those are",
    };
  const isDiscarded = (slot: Slot): slot is Column =>
    isColumn(slot) && slot.name !== undefined && automatic.has(keyOf(slot.name));
  return {
    ...placement,
    slots: placement.slots.map((slot) => (isDiscarded(slot) ? { name: slot.name, value: either([]) } : slot)),
  };
}

function linedUp(write: Write, layout: Layout | undefined): Placement {
  const existing = layout?.columns;
  const { slots, mapping, partition: { fixed, dynamic } = { fixed: [], dynamic: [] } } = write;
  const withFixed = (placement: Placement): Placement => ({ ...placement, slots: [...placement.slots, ...fixed] });
  if (write.evolves && existing) {
    const keys = new Set(existing.map(keyOf));
    const added = slots.flatMap((slot): Slot[] =>
      isOpen(slot) ? [without(slot, keys)] : slot.name && keys.has(keyOf(slot.name)) ? [] : [slot],
    );
    return { slots: [...byName(write, existing), ...added] };
  }
  if (mapping === "names") return withFixed({ slots: write.onlyExisting && existing ? byName(write, existing) : slots });
  if (slots.length === 0) return withFixed({ slots });
  const isNotAmong = (others: (Name | undefined)[]): ((name: Name) => boolean) => {
    const keys = new Set(others.map((name) => name && keyOf(name)));
    return (name) => !keys.has(keyOf(name));
  };
  const unfixed = isNotAmong(fixed.map(({ name }) => name));
  if (mapping !== "positions")
    return withFixed(inOrder(write, [...mapping.filter(unfixed), ...dynamic.filter(isNotAmong(mapping))]));
  if (layout) {
    // Dynamic partitions come last.
    const plain = layout.columns.filter(unfixed).filter(isNotAmong(dynamic));
    const isShort = !slots.some(isOpen) && slots.length - dynamic.length < plain.length;
    return withFixed(isShort ? inShortOrder(write, plain, dynamic, layout) : inOrder(write, [...plain, ...dynamic]));
  }
  const last = dynamic.length > 0 && slots.length >= dynamic.length ? slots.slice(-dynamic.length) : [];
  const partitions = last.every(isColumn) ? last.map((column, index) => ({ ...column, name: dynamic[index] })) : [];
  return withFixed({ slots: [...slots.slice(0, slots.length - partitions.length), ...partitions], guessed: true });
}
