import type { KnownTables } from "../known-tables.js";
import { quotedName, tableName } from "../places.js";
import type { Move } from "./work.js";

const PLACE = "(schema|database|catalog) (?:if (?:not )?exists )?";
const NAME = '((?:"[^"]+"|`[^`]+`|[^ ;]+)(?: \\. (?:"[^"]+"|`[^`]+`|[^ ;]+))?)';
const DROPS = new RegExp(`^drop ${PLACE}([^;]+?)(?: cascade| restrict)?$`, "i");
const UNDROPS = new RegExp(`^undrop ${PLACE}${NAME}$`, "i");
const MOVES = new RegExp(`^alter ${PLACE}${NAME} (rename to|swap with) ${NAME}$`, "i");
const CREATES = new RegExp(
  `^create (or replace )?(?:transient )?${PLACE}${NAME}(?: clone ${NAME})?(?: (?![.(]|clone )[^;]*)?$`,
  "i",
);
const MAY_EXIST = /^create (?:\w+ ){1,2}if not exists /i;

/** What a statement about a whole schema or database does to one table. */
export interface TableChange {
  sql: string;
  table: string;
  move?: Move;
}

/** Follows the statements that name no table, and yet make, move or drop all those of a schema or a database. */
export class PlaceChanges {
  readonly #dialect: string | undefined;
  readonly #known: KnownTables;
  /** By schema or database, the tables that went with it. */
  readonly #dropped = new Map<string, string[]>();

  constructor(dialect: string | undefined, known: KnownTables) {
    this.#dialect = dialect;
    this.#known = known;
  }

  /** The tables that go with a schema or a database. `shape` has a blank between all tokens. */
  droppedBy(shape: string, database: string | undefined): string[] {
    const [, kind = "", name] = DROPS.exec(shape) ?? [];
    return name ? this.#drop(this.#placeOf(kind, name, database)) : [];
  }

  /** Any other such statement, as one for each known table. */
  changesOf(shape: string, database: string | undefined): TableChange[] {
    const [, restoredKind = "", restored] = UNDROPS.exec(shape) ?? [];
    if (restored) {
      const tables = this.#dropped.get(this.#placeOf(restoredKind, restored, database)) ?? [];
      return tables.map((table) => ({ sql: `UNDROP TABLE ${this.#quoted(table)}`, table }));
    }
    const [, movedKind = "", moved, how = "", other = ""] = MOVES.exec(shape) ?? [];
    if (moved) {
      const from = this.#placeOf(movedKind, moved, database);
      // Only Snowflake moves a schema to the session's database.
      const to = this.#placeOf(movedKind, other, this.#dialect === "snowflake" ? database : from.split(".").at(-2));
      return this.#moves(from, to, /^swap/i.test(how));
    }
    const [, replaces, kind = "", made, model] = CREATES.exec(shape) ?? [];
    if (!made) return [];
    const place = this.#placeOf(kind, made, database);
    const create = MAY_EXIST.test(shape) ? "CREATE TABLE IF NOT EXISTS" : "CREATE OR REPLACE TABLE";
    const clones = (model ? this.#pairs(this.#placeOf(kind, model, database), place) : []).map(([from, to]) => ({
      sql: `${create} ${this.#quoted(to)} CLONE ${this.#quoted(from)}`,
      table: to,
      move: this.#move("clone", from, to),
    }));
    // What takes the place of its tables is not known, and the statement stays a gap.
    if (model && clones.length === 0) return [];
    const kept = new Set(clones.map(({ table }) => table));
    const gone = replaces ? this.#drop(place).filter((name) => !kept.has(name)) : [];
    return [...gone.map((table) => ({ sql: `DROP TABLE ${this.#quoted(table)}`, table })), ...clones];
  }

  #moves(one: string, other: string, swaps: boolean): TableChange[] {
    const isTaken = (name: string): boolean => swaps && this.#known.has(name);
    const back = swaps ? this.#pairs(other, one).filter(([, to]) => !isTaken(to)) : [];
    return [...this.#pairs(one, other), ...back].map(([from, to]) => ({
      sql: `ALTER TABLE ${this.#quoted(from)} ${isTaken(to) ? "SWAP WITH" : "RENAME TO"} ${this.#quoted(to)}`,
      table: to,
      move: this.#move(isTaken(to) ? "swap" : "rename", from, to),
    }));
  }

  /** Each table of one place, and its name in another. */
  #pairs(from: string, to: string): [from: string, to: string][] {
    return this.#known.within(from).map((name) => [name, to + name.slice(from.length)]);
  }

  #drop(place: string): string[] {
    const tables = this.#known.within(place);
    if (tables.length > 0) this.#dropped.set(place, tables);
    return tables;
  }

  #placeOf(kind: string, spelled: string, database: string | undefined): string {
    const name = spelled.replace(/ ([.-]) /g, "$1").replace(/["`]/g, "");
    const isSchema = /^schema$/i.test(kind) || (/^database$/i.test(kind) && this.#dialect === "databricks");
    return this.#known.idOf(isSchema && !name.includes(".") ? tableName([database, name]) : name);
  }

  #move(how: Move["how"], from: string, to: string): Move {
    return { how, from: this.#stored(from), to: this.#stored(to), withPlace: true };
  }

  #stored(id: string): string {
    return this.#dialect === "snowflake" ? id.toUpperCase() : id;
  }

  #quoted(id: string): string {
    return quotedName(this.#stored(id).split("."), this.#dialect);
  }
}
