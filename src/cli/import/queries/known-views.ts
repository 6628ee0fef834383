import { LRUCache } from "lru-cache";
import { sortedUnique } from "../../../model/names.js";
import { formatTime, type Micros } from "../../../model/time.js";
import type { KnownTables } from "../known-tables.js";
import { placedSql, quotedName, underName } from "../places.js";
import type { QueryRun } from "./query-runs.js";
import { Shape } from "./shape.js";
import type { Work } from "./work.js";

/** `sql` is left out where it is not known. */
interface View {
  sql?: string;
  inputs: string[];
}

interface Sources {
  upstream: { edges: { from: { name: string }; sql: string | null }[] } | null;
}

/** Gives nothing to a key that may not read. */
type Ask = <Data>(query: string, variables: object) => Promise<Data | undefined>;

const ABOUT_A_DATASET = "query ($namespace: String!, $name: String!, $asOf: DateTime!)";
const IS_VIEW = `${ABOUT_A_DATASET} { dataset(namespace: $namespace, name: $name, asOf: $asOf) { view } }`;
const SOURCES = `${ABOUT_A_DATASET} {
  upstream(of: { namespace: $namespace, name: $name }, scope: { depth: 1, asOf: $asOf }) { edges { from { name } sql } } }`;
/** In characters of SQL. The server is asked for what is forgotten. */
const VIEWS_KEPT = 16 * 2 ** 20;
const SIZE_OF_A_NAME = 100;

/** Lets a view take its definition to a new name. It is told of the runs that the server lacks, in the order in which they ran. */
export class KnownViews {
  readonly #namespace: string;
  readonly #dialect: string | undefined;
  readonly #known: KnownTables;
  readonly #ask: Ask;
  /** What this history has made, which the server may not show yet. False stands for a table, or for nothing. */
  readonly #made = new LRUCache<string, View | false>({
    maxSize: VIEWS_KEPT,
    sizeCalculation: (view) => SIZE_OF_A_NAME + (view ? (view.sql?.length ?? 0) : 0),
  });

  constructor(namespace: string, dialect: string | undefined, known: KnownTables, ask: Ask) {
    this.#namespace = namespace;
    this.#dialect = dialect;
    this.#known = known;
    this.#ask = ask;
  }

  learn({ outputs, defines, creates, sql, inputs, shortfall }: Work): void {
    for (const { name, lifecycle, renamedFrom } of outputs) {
      if (renamedFrom) this.#made.set(this.#known.idOf(renamedFrom), false);
      const isView = defines && lifecycle !== "DROP";
      const isTold = creates && !shortfall && outputs.every((other) => other.name === name || other.lifecycle === "DROP");
      if (creates || renamedFrom || lifecycle === "DROP")
        this.#made.set(this.#known.idOf(name), isView && { sql: isTold ? sql : undefined, inputs });
    }
  }

  /** A run that renames or clones a view, as one that defines the new view. Any other stays as it is. */
  async defining(run: QueryRun): Promise<QueryRun> {
    const { query, work } = run;
    const { move } = work;
    if (!move || work.outputs.length === 0) return run;
    const view = (await this.#viewAt(move.from, query.start)) || (work.defines && { inputs: [] });
    if (!view) return run;
    const defined = view.sql && move.how !== "swap" ? this.#redefined(work, view.sql, view.inputs) : undefined;
    const shortfall = `the definition that the view ${move.to} takes from ${move.from} is not known`;
    return { query, work: { ...work, ...(defined ?? { shortfall }), defines: true, creates: true } };
  }

  #redefined({ move, outputs }: Work, sql: string, inputs: string[]): Partial<Work> | undefined {
    const dialect = this.#dialect;
    const statements = new Shape(sql, dialect).statements().map((one) => new Shape(one, dialect));
    const [own, another] = statements.filter(({ verb }) => !/^(?:use|drop|)$/.test(verb));
    // Elsewhere a view follows its tables to their new schema, whatever its SQL calls them.
    if (!move || !own || another || (move.withPlace && dialect !== "snowflake")) return undefined;
    const { from, to, how, withPlace } = move;
    const parts = to.split(".");
    const definition = underName(own.sql.slice(own.start), parts, dialect);
    const create = own.verb === "create" ? definition : `CREATE VIEW ${quotedName(parts, dialect)} AS ${definition}`;
    const use = statements.findLast(({ verb }) => verb === "use")?.sql ?? "";
    const placed = withPlace
      ? placedSql(create, dialect, { database: parts.at(-3), schemas: parts.slice(-2, -1) }, this.#known)
      : { sql: `${use}\n${create}`, reads: inputs };
    const drop = how === "rename" ? `DROP VIEW ${quotedName(from.split("."), dialect)};\n` : "";
    return {
      sql: drop + placed.sql,
      inputs: placed.reads,
      outputs: [{ name: outputs[0]?.name ?? to }, ...(drop ? [{ name: from, lifecycle: "DROP" as const }] : [])],
    };
  }

  async #viewAt(name: string, time: Micros): Promise<View | false> {
    const made = this.#made.get(this.#known.idOf(name));
    if (made !== undefined) return made;
    const variables = { namespace: this.#namespace, name, asOf: formatTime(time) };
    if (!(await this.#ask<{ dataset: { view: boolean } | null }>(IS_VIEW, variables))?.dataset?.view) return false;
    const edges = (await this.#ask<Sources>(SOURCES, variables))?.upstream?.edges ?? [];
    const [sql, another] = new Set(edges.map((edge) => edge.sql));
    return { sql: (!another && sql) || undefined, inputs: sortedUnique(edges.map(({ from }) => from.name)) };
  }
}
