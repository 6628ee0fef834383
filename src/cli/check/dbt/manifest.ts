import { join } from "node:path";
import { z } from "zod";
import {
  type Catalog,
  DbtArtifactError,
  dependsOn,
  entriesOf,
  hook,
  readArtifact,
  readCatalog,
} from "../../dbt/artifact-files.js";

/** What a check needs of dbt's manifest. */

/** Materializations and packages use these keys as they like, so a value of another kind is passed over. */
const loose = <Shape extends z.ZodType>(shape: Shape): z.ZodCatch<z.ZodOptional<z.ZodNullable<Shape>>> =>
  shape.nullish().catch(undefined);
const text = loose(z.string());
const texts = loose(z.union([z.string().transform((one) => [one]), z.array(z.string())]));
const hooks = loose(z.union([z.array(hook), hook.transform((one) => [one])]));

const config = z.object({
  materialized: text,
  database: text,
  schema: text,
  target_database: text,
  target_schema: text,
  alias: text,
  full_refresh: loose(z.boolean()),
  on_schema_change: text,
  incremental_strategy: text,
  unique_key: texts,
  merge_update_columns: texts,
  merge_exclude_columns: texts,
  incremental_predicates: texts,
  strategy: text,
  updated_at: text,
  check_cols: texts,
  hard_deletes: text,
  snapshot_meta_column_names: loose(entriesOf(text)),
  contract: loose(z.object({ enforced: loose(z.boolean()) })),
  indexes: loose(z.array(z.object({ columns: texts }))),
  column_types: loose(entriesOf(z.string())),
  delimiter: text,
  quote_columns: loose(z.boolean()),
  "pre-hook": hooks,
  "post-hook": hooks,
  pre_hook: hooks,
  post_hook: hooks,
});

const constraints = loose(z.array(z.object({ type: text, expression: text, columns: texts })));

const node = z.object({
  name: z.string(),
  resource_type: z.string(),
  package_name: text,
  database: text,
  schema: text,
  alias: text,
  identifier: text,
  relation_name: text,
  original_file_path: text,
  patch_path: text,
  root_path: text,
  attached_node: text,
  checksum: loose(z.object({ checksum: text })),
  language: text,
  raw_code: text,
  compiled_code: text,
  compiled_sql: text,
  extra_ctes: loose(z.array(z.object({ id: z.string() }))),
  columns: entriesOf(z.object({ name: z.string(), data_type: text, quote: loose(z.boolean()), constraints })),
  constraints,
  depends_on: dependsOn,
  config: config.nullish(),
});

const fixture = z.object({ input: text, rows: loose(z.array(entriesOf(z.unknown()))) });
const unitTest = z.object({
  original_file_path: text,
  depends_on: dependsOn,
  given: loose(z.array(fixture)),
  expect: loose(fixture),
});
const derived = z.object({ depends_on: dependsOn });

const manifest = z.object({
  metadata: z.object({ adapter_type: text, project_name: text, invocation_id: text }),
  nodes: entriesOf(node),
  sources: entriesOf(node),
  unit_tests: entriesOf(unitTest),
  exposures: entriesOf(derived),
  metrics: entriesOf(derived),
  semantic_models: entriesOf(derived),
  macros: entriesOf(z.object({ macro_sql: text })),
});

export type Manifest = z.output<typeof manifest>;
export type Node = z.output<typeof node>;
export type UnitTest = z.output<typeof unitTest>;

export async function readArtifacts(target: string): Promise<{ manifest: Manifest; catalog?: Catalog }> {
  const found = await readArtifact(join(target, "manifest.json"), "manifest", manifest);
  if (!found) throw new DbtArtifactError(`There is no manifest.json in ${target}. Run "dbt compile" first.`);
  return { manifest: found, catalog: await readCatalog(join(target, "catalog.json")) };
}

export function compiledSql({ language, compiled_code: code, compiled_sql: sql }: Node): string | undefined {
  return language === "python" ? undefined : code || sql || undefined;
}

export function tableName({ database, schema, identifier, alias, name }: Node): string {
  return [database, schema, identifier || alias || name].filter(Boolean).join(".");
}
