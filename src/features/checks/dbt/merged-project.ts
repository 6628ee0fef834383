import type { Dataset } from "../../../graph/read/assets.js";
import { badInput } from "../../../graph/read/errors.js";
import { findDataset, jobByKey, requireAsset } from "../../../graph/read/find.js";
import type { Reading } from "../../../graph/read/reading.js";
import { GraphAt, type Link } from "../../../graph/walk/graph-at.js";
import { textAt } from "../../../ingest/events/facets.js";
import type { Key } from "../../../model/hash.js";
import { dialectNamed } from "../../../sql-lineage/dialects.js";
import { typeRulesOf } from "../../../sql-lineage/strict/any-rules.js";
import type { TypeRules } from "../../../sql-lineage/strict/type-rules.js";
import { jobSubject, lastingFacets, sqlOfJob } from "../../catalog/lasting-facets.js";
import { isDbtJob } from "../../changes/dbt-jobs.js";
import { type RunText, sqlOf, textOfRun } from "../../changes/literals/texts.js";
import type { DbtNodeInput, DbtProjectInput } from "../../generated/types.js";
import { newDataset } from "../check-sql.js";
import { editedSlots, textOfSql } from "../edited-literals.js";
import { isHook, type Production, productionOf } from "./production.js";
import { Relocation, withTables } from "./relocation.js";

/** SQL with production's names for its tables. */
export interface Query {
  sql: string;
  /** Those of the project's tables that it names, the deleted ones too. */
  tables: Table[];
}

export interface Form extends Query {
  text: RunText;
  /** It is the SQL that production has, but for layout and the literals that follow the run. */
  isToday: boolean;
}

/** A table that the project builds or reads, before the merge or after it. */
export interface Table {
  dataset: Dataset;
  /** What builds it after the merge, or declares it as a source. Left out when the project gives it up. */
  node?: Node;
  /** How dbt builds it today. */
  today?: { link: Link; text?: RunText };
  /** Today's SQL of a model that reads no table, and so has no link. */
  sourceless?: RunText;
}

export interface Node {
  id: string;
  kind: string;
  input: DbtNodeInput;
  table?: Table;
  /** Its SQL, and then that of an incremental run if it has another. */
  forms: Form[];
  statements: (Query & { label: string })[];
  /** Why production's SQL does not speak for a node that dbt did not compile. */
  unseen?: "edited" | "maybe edited" | "edited, and no SQL";
}

const kindOf = (id: string): string => id.slice(0, id.indexOf("."));

/** The project as it will be after the merge, in production's names, beside what production has. */
export class MergedProject {
  readonly nodes = new Map<string, Node>();
  readonly tables = new Map<Key, Table>();
  readonly input: DbtProjectInput;
  readonly production: Production;
  readonly dialect: string | undefined;
  readonly rules: TypeRules;
  readonly #reading: Reading;
  /** By every name in lower case: the compiled one, production's, and those without the database. */
  readonly #named = new Map<string, Table>();
  readonly #renamed = new Map<string, string>();
  /** The new name of each table that the merge moves, by today's in lower case. */
  readonly #moved = new Map<string, string>();

  private constructor(reading: Reading, input: DbtProjectInput, production: Production) {
    this.#reading = reading;
    this.input = input;
    this.production = production;
    this.dialect = dialectNamed(input.adapter ?? undefined) ?? dialectNamed(production.namespace);
    this.rules = typeRulesOf(this.dialect);
  }

  static async of(reading: Reading, input: DbtProjectInput): Promise<MergedProject> {
    if (!input.nodes.some(({ id, table }) => table && kindOf(id) !== "source")) throw badInput("The project builds no table.");
    // A model that has not run for long still has its table.
    const graph = new GraphAt(reading);
    const project = new MergedProject(reading, input, await productionOf(reading, graph, input));
    await project.#placeTables(graph);
    await Promise.all([...project.nodes.values()].map((node) => project.#readSql(node)));
    return project;
  }

  async #placeTables(graph: GraphAt): Promise<void> {
    const { namespace, built } = this.production;
    const placed = this.input.nodes.flatMap((input) => {
      if (this.nodes.has(input.id)) throw badInput(`The node "${input.id}" is given twice.`);
      const node: Node = { id: input.id, kind: kindOf(input.id), input, forms: [], statements: [] };
      this.nodes.set(node.id, node);
      return input.table ? [{ node, table: input.table, today: built.get(node.id)?.dataset.name }] : [];
    });
    const relocation = new Relocation(placed.filter(({ node }) => node.kind !== "source"));
    const find = (name: string): Promise<Dataset | undefined> => findDataset(this.#reading, { namespace, name });
    const located = await Promise.all(
      placed.map(async (one) => {
        const own = one.node.kind === "source" ? one.table.name : relocation.nameOf(one);
        const name = one.node.kind === "source" && !(await find(own)) ? relocation.inProductionDatabase(own) : own;
        return { ...one, name, dataset: (await find(name)) ?? (await newDataset(this.#reading, { namespace, name })) };
      }),
    );
    // Under a wrong namespace or schema every model would be new, and so would pass.
    const models = located.filter(({ node }) => node.kind !== "source");
    if (models[0] && built.size === 0 && models.every(({ dataset }) => !dataset.record.exists))
      await requireAsset(this.#reading, { namespace, name: models[0].name });

    // Of two sources that name one table, the one with its columns speaks for it.
    const sources = located
      .filter(({ node }) => node.kind === "source")
      .sort((a, b) => Number(!a.node.input.columns) - Number(!b.node.input.columns));
    for (const { node, table, name, dataset } of [...models, ...sources]) {
      node.table = this.#add(dataset, name);
      node.table.node ??= node;
      this.#named.set(table.name.toLowerCase(), node.table);
      this.#renamed.set(table.name.toLowerCase(), name);
    }
    for (const [id, { dataset }] of built) {
      this.#add(dataset, dataset.name);
      const next = this.nodes.get(id)?.table?.dataset;
      if (next && next.key !== dataset.key) this.#moved.set(dataset.name.toLowerCase(), next.name);
    }
    await Promise.all([...this.tables.values()].map((table) => this.#findWriter(table, graph)));
  }

  #add(dataset: Dataset, name: string): Table {
    const table = this.tables.get(dataset.key) ?? { dataset };
    this.tables.set(dataset.key, table);
    const lower = name.toLowerCase();
    for (const key of [lower, lower.split(".").slice(-2).join(".")]) if (!this.#named.has(key)) this.#named.set(key, table);
    return table;
  }

  async #findWriter(table: Table, graph: GraphAt): Promise<void> {
    if (table.node?.kind === "source" || table.dataset.state?.dropped) return;
    const links = await graph.into(table.dataset.key);
    const isModel = async ({ job }: Link): Promise<boolean> =>
      (await isDbtJob(this.#reading, job)) && !(await isHook(this.#reading, job));
    const fits = await Promise.all(links.map(isModel));
    const [link] = links.filter((_, index) => fits[index]).sort((a, b) => b.statement.confirmedAt - a.statement.confirmedAt);
    if (link) table.today = { link, text: await textOfRun(this.#reading, link.statement) };
    else if (table.node?.kind === "model") table.sourceless = await this.#sqlOfBuilder(table.node, table);
  }

  async #sqlOfBuilder({ id }: Node, { dataset }: Table): Promise<RunText | undefined> {
    const built = this.production.built.get(id);
    const job = await jobByKey(this.#reading, built?.dataset.key === dataset.key ? built?.job : undefined);
    const sql = job && (await sqlOfJob(this.#reading, job));
    return sql ? textOfSql(sql, this.dialect) : undefined;
  }

  async #readSql(node: Node): Promise<void> {
    const { sql, incrementalSql, statements = [] } = node.input;
    node.statements = statements.map((statement) => ({ label: statement.label, ...this.queryOf(statement.sql) }));
    const { dataset, today } = node.table ?? {};
    const formOf = async (compiled: string): Promise<Form> => {
      const query = this.queryOf(compiled);
      const text = textOfSql(query.sql, this.dialect);
      const ran = today?.link.provisional ? undefined : today?.text;
      const isAlike = dataset && today && ran?.template === text.template;
      const [edited] = isAlike ? await editedSlots(this.#reading, dataset, today.link.statement, ran, text) : [];
      return { ...query, text, isToday: edited?.size === 0 };
    };
    node.forms = await Promise.all([sql ?? [], (sql && incrementalSql) || []].flat().map(formOf));
    if (!sql && node.input.isUncompiled) await this.#takeProductionSql(node);
    else if (!sql && node.kind === "model" && node.input.checksum) {
      const checksum = await this.checksumToday(node);
      if (checksum && checksum !== node.input.checksum) node.unseen = "edited, and no SQL";
    }
  }

  async #takeProductionSql(node: Node): Promise<void> {
    const checksum = await this.checksumToday(node);
    if (!checksum || !node.input.checksum) node.unseen = "maybe edited";
    else if (checksum !== node.input.checksum) node.unseen = "edited";
    const table = this.tables.get(this.production.built.get(node.id)?.dataset.key ?? "");
    const text = table?.today?.text;
    if (!text || node.unseen === "edited") return;
    // A `ref` follows a model that moves.
    const sql = withTables(sqlOf(text), (name) => this.#moved.get(name));
    node.forms = [{ ...this.queryOf(sql), text, isToday: table === node.table }];
  }

  /** Only an import tells it. */
  async checksumToday({ id }: Node): Promise<string | undefined> {
    const job = await jobByKey(this.#reading, this.production.built.get(id)?.job);
    const facets = job ? await lastingFacets(this.#reading, jobSubject(this.#reading, job), ["dbt_checksum"]) : {};
    return textAt(facets, "dbt_checksum", "checksum");
  }

  queryOf(compiled: string): Query {
    const tables = new Set<Table>();
    const sql = withTables(compiled, (name) => {
      const table = this.#named.get(name);
      if (table) tables.add(table);
      return this.#renamed.get(name);
    });
    return { sql, tables: [...tables] };
  }

  /** By its name in SQL. */
  tableNamed(name: string): Table | undefined {
    return this.#named.get(name.toLowerCase());
  }
}
