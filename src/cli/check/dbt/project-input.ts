import { existsSync } from "node:fs";
import { join } from "node:path";
import type { DbtColumnInput, DbtNodeInput, DbtProjectInput } from "../../../features/generated/types.js";
import { rootColumn } from "../../../model/columns.js";
import { type Catalog, DbtArtifactError } from "../../dbt/artifact-files.js";
import { checksumOf } from "../../dbt/checksum.js";
import { type JinjaScope, render } from "../../dbt/jinja.js";
import { formsOf } from "./incremental-forms.js";
import { compiledSql, type Manifest, type Node, tableName } from "./manifest.js";
import type { ProjectFiles } from "./project-files.js";
import { scopesOf } from "./scopes.js";
import { seedColumns } from "./seed-file.js";
import { clashingSettingsOf, fixturesOf, hooksOf, keysOf, missingInputsOf, settingsOf, snapshotColumnsOf } from "./statements.js";
import { unknownSettingsOf } from "./unknown-settings.js";

export interface ProjectInput {
  project: DbtProjectInput;
  /** The tables whose SQL or file is missing. */
  skipped: string[];
}

const BUILT = /^(?:model|snapshot|seed)$/;

const isEphemeral = (node: Node | undefined): boolean => node?.config?.materialized === "ephemeral";
const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

/** What the server is told of a compiled project. */
export class ProjectReader {
  readonly #manifest: Manifest;
  readonly #catalog: Catalog | undefined;
  readonly #files: ProjectFiles;
  readonly #fullRefresh: boolean;
  readonly #scopeOf: (node?: Node) => JinjaScope;
  readonly #unknownSettingsOf: (node: Node) => string[];

  constructor(manifest: Manifest, catalog: Catalog | undefined, files: ProjectFiles, fullRefresh: boolean) {
    this.#manifest = manifest;
    this.#catalog = catalog;
    this.#files = files;
    this.#fullRefresh = fullRefresh;
    this.#scopeOf = scopesOf(manifest);
    this.#unknownSettingsOf = unknownSettingsOf(manifest);
  }

  async read(): Promise<ProjectInput> {
    const { nodes, sources, exposures, unit_tests: unitTests, metadata } = this.#manifest;
    if (![...nodes.values()].some((node) => BUILT.test(node.resource_type) && compiledSql(node)))
      throw new DbtArtifactError('The manifest has no compiled model. Run "dbt compile", and see that it succeeds.');
    const all = [...sources].map(([id, source]) => this.#source(id, source));
    const skipped: string[] = [];
    for (const [id, node] of nodes) {
      if (node.resource_type === "test") all.push({ id, sql: compiledSql(node) });
      else if (node.resource_type === "operation")
        all.push({ id, ...this.#hooks({ ...node, config: { pre_hook: [compiledSql(node) ?? node.raw_code ?? ""] } }) });
      else if (BUILT.test(node.resource_type) && !isEphemeral(node)) {
        const input = await this.#built(id, node);
        all.push(input);
        if (!input.sql && !(node.resource_type === "seed" && input.columns) && node.original_file_path !== "")
          skipped.push(tableName(node));
      }
    }
    for (const [id, test] of unitTests) {
      const missingInputs = unlessEmpty(missingInputsOf(test, this.#manifest));
      all.push({ id, statements: fixturesOf(test, this.#manifest, this.#scopeOf()), missingInputs });
    }
    const [firstId = ""] = nodes.keys();
    const project = {
      name: metadata.project_name ?? firstId.split(".")[1] ?? "",
      adapter: metadata.adapter_type,
      nodes: all,
      exposures: [...exposures].map(([id, { depends_on: parents }]) => ({ id, nodes: this.#tablesBehind(parents?.nodes ?? []) })),
    };
    return { project, skipped };
  }

  /** Ephemeral models and metrics hold no data, so an exposure reads what they read. */
  #tablesBehind(ids: readonly string[]): string[] {
    const { nodes, metrics, semantic_models: semanticModels } = this.#manifest;
    const reached = new Set(ids);
    for (const id of reached) {
      const between = isEphemeral(nodes.get(id)) ? nodes.get(id) : (metrics.get(id) ?? semanticModels.get(id));
      for (const parent of between?.depends_on?.nodes ?? []) reached.add(parent);
    }
    return [...reached];
  }

  #source(id: string, source: Node): DbtNodeInput {
    const listed = [...(this.#catalog?.sources.get(id)?.columns.values() ?? [])].sort((a, b) => a.index - b.index);
    const isFresh = this.#catalog?.metadata.invocation_id === this.#manifest.metadata.invocation_id;
    // An older catalog may be of another table than the source now names.
    const isSameTable =
      isFresh ||
      this.#catalog?.sources.get(id)?.metadata?.name?.toLowerCase() === (source.identifier ?? source.name).toLowerCase();
    const columns = isSameTable ? unlessEmpty(listed.map(({ name, type }) => ({ name, type }))) : undefined;
    return { id, table: { name: tableName(source) }, columns, isFresh };
  }

  #hooks(node: Node): Pick<DbtNodeInput, "statements" | "hasUnreadHooks"> {
    const { statements, unread } = hooksOf(node, this.#scopeOf(node));
    return { statements: unlessEmpty([...statements, ...settingsOf(node)]), hasUnreadHooks: unread || undefined };
  }

  async #built(id: string, node: Node): Promise<DbtNodeInput> {
    const { config } = node;
    const sql = compiledSql(node);
    const rendered = (tag: string): string | undefined => render(tag, this.#scopeOf(node));
    const { unique, checked } = keysOf(node);
    const isSeed = node.resource_type === "seed";
    // Another project's public model is in the manifest too, with no file.
    const isUncompiled = !sql && !isSeed && node.language !== "python" && node.original_file_path !== "";
    return {
      id,
      table: {
        name: tableName(node),
        database: config?.target_database ?? config?.database,
        schema: config?.target_schema ?? config?.schema,
        alias: config?.alias ?? id.split(".").slice(2).join("_"),
      },
      materialized: config?.materialized,
      unknownSettings: unlessEmpty(this.#unknownSettingsOf(node)),
      clashingSettings: unlessEmpty(clashingSettingsOf(node, this.#manifest.metadata.adapter_type)),
      ...(sql && config?.materialized === "incremental" ? formsOf(node.raw_code ?? "", sql, rendered) : { sql }),
      ...this.#hooks(node),
      columns: isSeed ? await this.#seed(node) : this.#contract(node),
      isUncompiled: isUncompiled || undefined,
      checksum: sql ? undefined : checksumOf(id, this.#manifest),
      fullRefresh: node.resource_type !== "snapshot" && (config?.full_refresh ?? this.#fullRefresh),
      onSchemaChange: config?.on_schema_change,
      keys: unlessEmpty([...unique, ...checked]),
      addedColumns: unlessEmpty([...snapshotColumnsOf(node).values()]),
      addedTypes: unlessEmpty(this.#addedTypes(id, node)),
    };
  }

  #addedTypes(id: string, node: Node): DbtColumnInput[] {
    const added = [...snapshotColumnsOf(node).values()].map((name) => name.toLowerCase());
    const listed = [...(this.#catalog?.nodes.get(id)?.columns.values() ?? [])];
    return listed.filter(({ name }) => added.includes(name.toLowerCase())).map(({ name, type }) => ({ name, type }));
  }

  /** As the database spells a name that dbt writes with or without quotes. */
  #spelled(name: string, isQuoted: boolean): string {
    return isQuoted || this.#manifest.metadata.adapter_type !== "postgres" ? name : name.toLowerCase();
  }

  #contract({ config, columns }: Node): DbtNodeInput["columns"] {
    if (!config?.contract?.enforced) return undefined;
    const isPostgres = this.#manifest.metadata.adapter_type === "postgres";
    // A struct's fields are listed by their paths, and only the struct is a column of the SELECT.
    const roots = [...columns.values()].map((column) =>
      column.name.includes(".") ? { name: rootColumn(column.name), quote: column.quote, data_type: undefined } : column,
    );
    return [...new Map(roots.map((column) => [column.name, column])).values()].map(({ name, quote, data_type: type }) => ({
      name: this.#spelled(name.replace(/^"(.*)"$/, "$1"), quote === true || name.startsWith('"')),
      // dbt translates this one name.
      type: isPostgres && type?.toLowerCase() === "string" ? "text" : type,
    }));
  }

  async #seed(node: Node): Promise<DbtNodeInput["columns"]> {
    const { config, original_file_path: file, root_path: root } = node;
    // The target folder need not lie in the project.
    const path = [this.#files.pathOf(node, file), root && file ? join(root, file) : undefined].find(
      (one) => one !== undefined && existsSync(one),
    );
    const text = await this.#files.read(path);
    if (path === undefined || text === undefined) return undefined;
    const isPostgres = this.#manifest.metadata.adapter_type === "postgres";
    return seedColumns(path, text, config?.delimiter ?? ",").map(({ name, type, sample }) => ({
      name: this.#spelled(name, config?.quote_columns ?? true),
      // Each adapter has its own names for what dbt infers.
      type: config?.column_types?.get(name) ?? (isPostgres ? type : undefined),
      sample,
    }));
  }
}
