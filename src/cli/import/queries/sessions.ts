import { LRUCache } from "lru-cache";
import { keyOfText } from "../../../model/hash.js";
import { type SqlEffects, sqlEffects } from "../../../sql-lineage/effects.js";
import { type KnownTables, ownName } from "../known-tables.js";
import { type Place, quotedName, useOf, wholeName } from "../places.js";
import { dbtNodeOf, type Query } from "./query.js";
import { Shape } from "./shape.js";

/** A statement that made or changed a temporary table, or set a variable. */
interface Step {
  order: number;
  shape: Shape;
  place: Place;
}

interface Session extends Partial<Place> {
  /** By table, all the statements that its rows come from, oldest first. */
  temporaries: Map<string, Step[]>;
  /** By Snowflake variable, the statements that gave it its value. */
  variables?: Map<string, Step[]>;
  /** Some of those were too many to keep. */
  hasLostSteps?: true;
}

/** A query as it would have to be written to stand alone: after the statements that filled its session's temporary tables. */
export interface Script {
  own: Shape;
  place: Place;
  id: string;
  effects: SqlEffects;
  hasLostSteps?: true;
  sql(blanks: "all" | "numbers" | "none"): string;
}

const MOST_STEPS = 200;
/** In characters of SQL. A history does not say when a session ends, so those that were used longest ago are forgotten. */
const SESSIONS_KEPT = 16 * 2 ** 20;
const SIZE_OF_A_SESSION = 200;
const SHAPES_KEPT = 20_000;
const DBT_TEMPORARY = /__dbt_tmp\w*$/i;
const SETS = /^set (?:\( ([^)]+) \)|(\S+)) =/;
/** The first group shows that it stands for a name or a statement. */
const VARIABLE = /(\b(?:identifier \(|table \(|execute immediate) )?\$ ([^\s()]+)/g;

/** Follows each session's choice of schema, its variables and its temporary tables, through queries that come in the order in which they ran. */
export class Sessions {
  readonly #dialect: string | undefined;
  readonly #defaults: Place;
  readonly #known: KnownTables;
  readonly #effects = new LRUCache<string, SqlEffects>({ max: SHAPES_KEPT });
  readonly #sessions = new LRUCache<string, Session>({ maxSize: SESSIONS_KEPT, sizeCalculation: sizeOf });
  #steps = 0;

  constructor(dialect: string | undefined, defaults: Place, known: KnownTables) {
    this.#dialect = dialect;
    this.#defaults = defaults;
    this.#known = known;
  }

  follow(query: Query): Script {
    // dbt's working tables last for one node, even where a history has no sessions.
    const id = query.session ?? dbtNodeOf(query);
    const kept = id === undefined ? undefined : this.#sessions.get(id);
    const before: Session = kept ?? { temporaries: new Map() };
    const place = {
      database: query.database ?? before.database ?? this.#defaults.database,
      schemas: [query.schemas, before.schemas].find((schemas) => schemas?.length) ?? this.#defaults.schemas,
    };
    const shape = new Shape(query.readAs ?? query.text, this.#dialect, query.routines);
    const [script, after] = this.#run(before, shape, place);
    if (id === undefined || query.state !== "COMPLETE" || after === before) return script;
    // A text's writes to lasting tables must not be told again with each later use of its temporary ones.
    const statements =
      script.effects.writes.length + script.effects.drops.length > 0 || shape.verb === "set" ? shape.statements() : [];
    const stepwise = (session: Session, sql: string): Session => this.#run(session, new Shape(sql, this.#dialect), place)[1];
    this.#sessions.set(id, statements.length > 1 ? statements.reduce(stepwise, before) : after);
    return script;
  }

  /** The script of a statement, and its session afterwards. */
  #run(session: Session, shape: Shape, place: Place): [Script, Session] {
    const step: Step = { order: this.#steps++, shape, place };
    const given = this.#variableSteps(session, shape);
    const alone = this.#scriptOf([...given, step]);
    const own = alone.effects;
    const keyOf = (name: string): string => this.#temporaryKey(name, place);
    const inPlace = own.uses ? { ...session, ...own.uses } : session;
    const chosen = this.#withVariables(inPlace, [...given, step]);
    // Some names, such as `#t`, are temporary in any statement.
    const named = /^(?:create|select)$/.test(shape.verb) || shape.routines ? own.named : [...own.named, ...own.temporaries];
    const used = session.temporaries.size > 0 ? named.filter((name) => session.temporaries.has(keyOf(name))) : [];
    if (used.length + own.temporaries.length === 0) return [alone, chosen];

    const filled = used.flatMap((name) => session.temporaries.get(keyOf(name)) ?? []);
    const earlier = inOrder([...filled, ...given]);
    const steps = [...earlier, step];
    const whole = this.#scriptOf(steps);
    const isOnlyRead = (name: string): boolean =>
      own.reads.includes(name) && !own.writes.includes(name) && !own.drops.includes(name);
    const changed = new Set([...own.temporaries, ...own.named.filter((name) => !isOnlyRead(name))].map(keyOf));
    const left = whole.effects.temporaries.filter((name) => changed.has(keyOf(name)));

    const isRepeat =
      shape.verb === "insert" && given.every((one) => filled.includes(one)) && earlier.some((one) => one.shape.id === shape.id);
    const isTooLong = steps.length > MOST_STEPS;
    const temporaries = new Map([...session.temporaries].filter(([key]) => !changed.has(key)));
    for (const name of left) temporaries.set(keyOf(name), isRepeat || isTooLong ? earlier : steps);
    const isSame = left.length === 0 && temporaries.size === session.temporaries.size;
    const settled = this.#withVariables(inPlace, steps);
    const after: Session = isSame ? settled : { ...settled, temporaries, hasLostSteps: isTooLong || session.hasLostSteps };

    const isLasting = (name: string): boolean => !used.includes(name);
    const onlyTidies = own.reads.length + own.writes.length + own.temporaries.length === 0 && whole.effects.writes.length === 0;
    if (!onlyTidies) return [{ ...this.#scriptOf(steps, left), hasLostSteps: session.hasLostSteps }, after];
    const effects = { ...own, drops: own.drops.filter(isLasting), empties: own.empties.filter(isLasting), columns: new Map() };
    return [{ ...alone, effects }, after];
  }

  /** Those behind the variables that it uses. A mere value is left out, so that all its runs stay one job. */
  #variableSteps({ variables }: Session, { id, verb }: Shape): Step[] {
    if (!variables) return [];
    const used = [...id.matchAll(VARIABLE)].flatMap(([, namesSomething, name = ""]) => {
      const steps = variables.get(name) ?? [];
      return namesSomething || verb === "set" || steps.some(({ shape }) => shape.id.includes(" from ")) ? steps : [];
    });
    return inOrder(used);
  }

  /** The session after the last of `steps`, if that is a SET. */
  #withVariables(session: Session, steps: Step[]): Session {
    const { id } = (steps.at(-1) as Step).shape;
    const [, several, names = several] = (this.#dialect === "snowflake" && SETS.exec(id)) || [];
    if (!names) return session;
    const variables = new Map(session.variables);
    const isTooLong = steps.length > MOST_STEPS;
    for (const name of names.split(" , ")) variables.set(name, isTooLong ? steps.slice(-1) : steps);
    return { ...session, variables };
  }

  /** It ends by selecting the temporary tables in `shown`, so that the columns which went into them count as read. */
  #scriptOf(steps: readonly Step[], shown: readonly string[] = []): Script {
    const dialect = this.#dialect;
    const { shape: own, place } = steps.at(-1) as Step;
    const uses = steps.map(({ place: { database, schemas } }) => (schemas[0] ? useOf(database, schemas[0], dialect) : ""));
    // Snowflake keeps a temporary table in a schema, so it may be named in full or not.
    const needsPlaces = steps.length > 1 && (dialect === "snowflake" || new Set(uses).size > 1);
    const joined = (textOf: (shape: Shape) => string): string =>
      [
        ...steps.map(({ shape }, index) => (needsPlaces && uses[index] !== uses[index - 1] ? uses[index] : "") + textOf(shape)),
        ...shown.map((name) => `SELECT * FROM ${quotedName(name.split("."), dialect)}`),
      ].join("\n;\n");
    const sql: Script["sql"] = (blanks) => joined((shape) => shape.blanked(blanks));
    const id = joined((shape) => shape.id);
    const key = keyOfText(id);
    const effects = this.#effects.get(key) ?? sqlEffects(sql("none"), dialect);
    this.#effects.set(key, effects);
    return { own, place, id, effects, sql };
  }

  #temporaryKey(name: string, place: Place): string {
    if (DBT_TEMPORARY.test(name)) return ownName(name);
    return this.#dialect === "snowflake"
      ? wholeName(name, "snowflake", place, this.#known, true)
      : name.replace(/^(?:pg_temp|_session)\./i, "");
  }
}

function inOrder(steps: readonly Step[]): Step[] {
  return [...new Set(steps)].sort((a, b) => a.order - b.order);
}

function sizeOf({ temporaries, variables }: Session): number {
  return [...new Set([...temporaries.values(), ...(variables?.values() ?? [])].flat())].reduce(
    (size, { shape }) => size + shape.sql.length,
    SIZE_OF_A_SESSION,
  );
}
