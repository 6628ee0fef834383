import { sha256Hex } from "../../../model/hash.js";
import { sortedUnique } from "../../../model/names.js";
import type { Lifecycle } from "../../../model/records.js";
import { sqlEffects } from "../../../sql-lineage/effects.js";
import type { KnownTables } from "../known-tables.js";
import { isUserTable, preludeFor, wholeName } from "../places.js";
import type { Query } from "./query.js";
import type { Script } from "./sessions.js";

export interface Output {
  name: string;
  lifecycle?: Lifecycle;
  renamedFrom?: string;
  /** Those that it defines or adds. */
  columns?: { name: string; type?: string }[];
}

/** A table or view that is the same as another was. */
export interface Move {
  how: "rename" | "clone" | "swap";
  from: string;
  to: string;
  /** So are the others of its schema. */
  withPlace?: boolean;
}

/** What a query does to datasets, if it succeeds. */
export interface Work {
  /** The same for all queries of one shape over the same tables. */
  job: string;
  /** What the server is to read its lineage from. */
  sql: string;
  inputs: string[];
  outputs: Output[];
  /** It writes a table or a file. */
  writes: boolean;
  /** It makes a view, or something else that the database goes on running. */
  defines: boolean;
  /** It is a CREATE. */
  creates: boolean;
  /** Where that is all that it does. */
  move?: Move;
  /** Some of its SQL could not be read. */
  isPartial: boolean;
  /** Why `sql` may lack some of what it did. */
  shortfall?: string;
}

const DEFINITION = /^(?:create|alter) (?:\w+ ){0,5}?(?:view|dynamic table|streaming table|task|pipe)\b/i;
const TABLE_AFTER_KEYWORD = /\b(?:from|join|using) ((?:[\w$-]+|"[^"]+"|`[^`]+`)(?: \. (?:[\w$]+|"[^"]+"|`[^`]+`)){0,2})/gi;
const DATED_SHARD = /_(?:19|20)\d{6}\b/g;
const LONGEST_SUBJECT = 200;

/** `alsoDropped` are the tables of a schema that it drops. */
export function workOf(
  query: Query,
  script: Script,
  dialect: string | undefined,
  known: KnownTables,
  alsoDropped: readonly string[],
): Work {
  const { own, place, effects } = script;
  const { reads, writes, creates, drops, empties, renames, columns } = effects;
  const isPartial = effects.isPartial || (query.text === "" && !query.destination);
  const whole = new Map<string, string>();
  const placed = (name: string): string => {
    const found = wholeName(name, dialect, place, known, creates.includes(name));
    whole.set(name, found);
    return found;
  };
  const isTable = (name: string): boolean => isUserTable(name, dialect);
  const named = isPartial
    ? tablesNamedIn(own.id, dialect).filter((name) => known.has(wholeName(name, dialect, place, known)))
    : [];
  const told = isPartial || query.shortfall || query.text === "" ? (query.referenced ?? []) : [];
  const inputs = sortedUnique([...reads, ...named, ...told].filter(isTable).map(placed));

  const outputs = new Map<string, Output>();
  const note = (name: string, more: Omit<Output, "name"> = {}): void => {
    if (isTable(name)) outputs.set(placed(name), { ...outputs.get(placed(name)), name: placed(name), ...more });
  };
  for (const name of empties) note(name, { lifecycle: "TRUNCATE" });
  for (const name of writes) note(name, { lifecycle: undefined });
  for (const [name, added] of columns) note(name, { columns: added, ...(!writes.includes(name) && { lifecycle: "ALTER" }) });
  for (const name of drops) {
    // Scripts drop what may be there before they make it, and mostly it is not.
    const isReal = !/\bif exists\b/i.test(own.id) || known.has(placed(name));
    if (isReal && !renames.some(([from]) => from === name)) note(name, { lifecycle: "DROP" });
    else outputs.delete(placed(name));
  }
  for (const [from, to] of renames) note(to, { lifecycle: "RENAME", renamedFrom: placed(from) });
  for (const name of alsoDropped) note(name, { lifecycle: "DROP" });
  if (own.verb === "undrop") for (const name of sqlEffects(own.id.slice("un".length), dialect).drops) note(name);
  if (query.destination && writes.length === 0) note(query.destination);

  const defines = outputs.size > 0 && DEFINITION.test(own.id);
  // The strings in SQL that builds one table from another are its logic, which `changes` compares.
  const blanks = defines ? "none" : inputs.some((input) => outputs.size > 0 && !outputs.has(input)) ? "numbers" : "all";
  const tables = [...outputs.keys(), ...inputs].map((name) => known.idOf(name));
  const digest = sha256Hex(`${script.id.toLowerCase()}\n${tables.join("\n")}`.replace(DATED_SHARD, "_*")).slice(0, 12);
  const subject = tables[0]?.replace(DATED_SHARD, "_*").slice(0, LONGEST_SUBJECT);
  const [only] = outputs.size === 1 ? outputs.values() : [];
  return {
    job: [own.verb.slice(0, 20) || "load", subject, digest].filter(Boolean).join("."),
    sql: query.text && preludeFor(whole, dialect) + script.sql(blanks),
    inputs,
    outputs: [...outputs.values()],
    writes: outputs.size + writes.length > 0,
    defines,
    creates: own.verb === "create",
    move: only?.renamedFrom ? { how: "rename", from: only.renamedFrom, to: only.name } : undefined,
    isPartial,
    shortfall: query.isTruncated
      ? "the history has only the start of its text"
      : (query.shortfall ??
        (script.hasLostSteps && "its session's temporary tables were filled by too many statements to follow")),
  };
}

/** For SQL that cannot be read. `shape` has a blank between all tokens. */
function tablesNamedIn(shape: string, dialect: string | undefined): string[] {
  const names = [...shape.matchAll(TABLE_AFTER_KEYWORD)].map(([, name = ""]) => name.replaceAll(" . ", ".").replace(/["`]/g, ""));
  return dialect === "snowflake" ? names.map((name) => name.toUpperCase()) : names;
}

/** Notes which tables exist once it has succeeded. */
export function learnTables({ inputs, outputs }: Work, known: KnownTables): void {
  for (const name of inputs) known.add(name);
  for (const { name, lifecycle, renamedFrom } of outputs) {
    if (renamedFrom) known.delete(renamedFrom);
    if (lifecycle === "DROP") known.delete(name);
    else known.add(name);
  }
}
