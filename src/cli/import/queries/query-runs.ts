import { redactUnreadable } from "../../../ingest/events/redact.js";
import { mayHoldSecret } from "../../../ingest/events/secret-hints.js";
import { redactSql } from "../../../ingest/events/secret-sql.js";
import type { KnownTables } from "../known-tables.js";
import type { Place } from "../places.js";
import { PlaceChanges } from "./place-changes.js";
import type { Query } from "./query.js";
import { type Script, Sessions } from "./sessions.js";
import { learnTables, type Work, workOf } from "./work.js";

export interface QueryRun {
  query: Query;
  work: Work;
  /** What it does to the further tables of a whole schema, each as a run. */
  parts?: QueryRun[];
}

/** In these, a rollback takes back even a DROP. In others it takes back only changes of rows. */
const TRANSACTIONAL_DDL = new Set(["postgres", "redshift", "duckdb"]);
const CHANGES_ROWS = /^(?:insert|update|delete|merge|truncate|copy|with)$/;
/** What a client such as `psql` asks of PostgreSQL's own tables. */
const CATALOG_QUERY = /^(?:select|with|\() .*\b(?:pg_catalog|information_schema) \./s;
/** These statements end an open transaction, and no rollback takes back what came before them. */
const COMMITS_BY_ITSELF: Record<string, RegExp> = { snowflake: /^(?:create|alter|drop|undrop)$/, redshift: /^truncate$/ };
/** Its body does not run until it is called. */
const DEFINES_ROUTINE = /^create (?:(?:or|replace|alter|secure) )*(?:procedure|(?:table )?function) /i;
const MOST_WRITES_HELD = 10_000;
const MOST_TRANSACTIONS = 10_000;
const LONGEST_ERROR = 2000;

/** Turns queries, in the order in which they ran, into the runs that are worth telling. */
export class QueryRuns {
  readonly #dialect: string | undefined;
  readonly #known: KnownTables;
  readonly #sessions: Sessions;
  readonly #places: PlaceChanges;
  /** By session, the writes of its open transaction. */
  readonly #held = new Map<string, QueryRun[]>();
  #heldCount = 0;

  constructor(dialect: string | undefined, defaults: Place, known: KnownTables) {
    this.#dialect = dialect;
    this.#known = known;
    this.#sessions = new Sessions(dialect, defaults, known);
    this.#places = new PlaceChanges(dialect, known);
  }

  /** The runs that this query settles: mostly its own, none if it is noise, and at a transaction's end all its writes. */
  of(given: Query): QueryRun[] {
    const query = withoutSecrets(given);
    for (const name of query.referenced ?? []) this.#known.add(name);
    const script = this.#sessions.follow(query);
    const { session = "", state } = query;
    const { id, verb } = script.own;
    if (session && /^(?:begin(?: (?:transaction|work|isolation|read|name)\b.*)?|start transaction\b.*)$/i.test(id)) {
      if (!this.#held.has(session)) this.#held.set(session, []);
      return this.#held.size > MOST_TRANSACTIONS ? this.end() : [];
    }
    if (/^(?:commit|end|rollback|abort)(?: (?:transaction|work))?$/i.test(id))
      return this.#release(session, /^(?:rollback|abort)$/.test(verb) || state !== "COMPLETE");

    if (DEFINES_ROUTINE.test(id) && (!id.includes(" ; ") || / end$/i.test(id))) return [];
    const commits = state === "COMPLETE" && COMMITS_BY_ITSELF[this.#dialect ?? ""]?.test(verb);
    return [...(commits ? this.#release(session, false) : []), ...this.#runOf(query, script)];
  }

  #runOf(query: Query, script: Script): QueryRun[] {
    const { session = "", state } = query;
    const { id, verb } = script.own;
    const run = (state === "COMPLETE" && this.#byTable(query, script)) || { query, work: this.#workOf(query, script) };
    const { work, parts = [] } = run;
    const isFree = !query.cost?.bytesBilled && !query.cost?.credits;
    const mayHideTables = query.shortfall !== undefined || (work.isPartial && !CATALOG_QUERY.test(id));
    const isNoise = work.inputs.length + work.outputs.length === 0 && (!mayHideTables || state !== "COMPLETE");
    if (isNoise && isFree) return [];
    if (state !== "COMPLETE") return [this.#undone({ query, work })];
    if (query.transaction && (work.writes || !work.inputs.every((name) => this.#known.has(name))))
      return query.transaction === "open" ? [] : [this.#rolledBack({ query, work })];
    for (const one of [run, ...parts]) learnTables(one.work, this.#known);
    const open =
      work.writes && (TRANSACTIONAL_DDL.has(this.#dialect ?? "") || CHANGES_ROWS.test(verb)) && this.#held.get(session);
    if (!open) return [run];
    open.push(run);
    return ++this.#heldCount > MOST_WRITES_HELD ? this.end() : [];
  }

  #workOf(query: Query, script: Script): Work {
    return workOf(query, script, this.#dialect, this.#known, this.#places.droppedBy(script.own.id, script.place.database));
  }

  /** A statement that clones, renames, swaps or restores a whole schema or database. */
  #byTable(query: Query, { own, place }: Script): QueryRun | undefined {
    const [first, ...parts] = this.#places.changesOf(own.id, place.database).map(({ sql, table, move }, index): QueryRun => {
      const { id, externalId = id } = query;
      const part = index === 0 ? query : { ...query, id: `${id} ${table}`, externalId, partOf: id, cost: { elapsedMs: 0 } };
      const script = this.#sessions.follow({ ...part, text: sql, readAs: undefined, session: undefined, tag: undefined });
      return { query: part, work: { ...this.#workOf(part, script), move } };
    });
    return first && { ...first, parts };
  }

  /** The writes of transactions whose end has not been seen. Most commit. */
  end(): QueryRun[] {
    return [...this.#held.keys()].flatMap((session) => this.#release(session, false));
  }

  #release(session: string, isRolledBack: boolean): QueryRun[] {
    const runs = this.#held.get(session) ?? [];
    this.#held.delete(session);
    this.#heldCount -= runs.length;
    return isRolledBack ? runs.map((run) => this.#rolledBack(run)) : runs;
  }

  #rolledBack({ query, work }: QueryRun): QueryRun {
    return this.#undone({ query: { ...query, state: "ABORT", error: "Its transaction was rolled back." }, work });
  }

  /** A query that failed wrote nothing, and a table that only it names may be a slip of the keyboard. */
  #undone({ query, work }: QueryRun): QueryRun {
    const isRead = !work.writes && work.inputs.every((name) => this.#known.has(name));
    return { query, work: { ...work, inputs: isRead ? work.inputs : [], outputs: [] } };
  }
}

/** An error may quote a secret of the text, with nothing around it by which to know it. */
function withoutSecrets(query: Query): Query {
  const redacted = (sql: string): string => (mayHoldSecret(sql) ? redactSql(sql) : sql);
  const text = redacted(query.text);
  const error = query.error && text === query.text ? redactUnreadable(query.error).slice(0, LONGEST_ERROR) : undefined;
  const [readAs, routines] = [query.readAs, query.routines].map((sql) => sql && redacted(sql));
  return { ...query, text, readAs, routines, error };
}
