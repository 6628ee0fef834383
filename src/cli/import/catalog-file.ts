import { plain } from "../../client/terminal.js";
import { platformOf } from "../../model/naming.js";
import type { Column } from "../../model/records.js";
import { dialectNamed } from "../../sql-lineage/dialects.js";
import type { Client } from "../client.js";
import { FileError, labelOf } from "../files/file-error.js";
import { TableFile, type TableKind } from "../files/table-file.js";
import { BadRow, Row } from "../files/table-row.js";
import { allNodes, PAGE_FIELDS } from "../pages.js";
import { type CatalogColumn, idOf, importCatalog, type Relation } from "./catalog.js";
import { PossibleCut, schemaOf } from "./catalog-cut.js";
import { unlessForbidden } from "./items.js";
import { hasDatabases, isUserTable, tableName } from "./places.js";

export interface CatalogOptions {
  namespace: string;
  jobNamespace?: string;
  database?: string;
  dialect?: string;
  /** The user vouches that no file is cut short. */
  whole?: boolean;
}

const [DATABASE, SCHEMA, TABLE] = [
  ["table_catalog", "database_name"],
  ["table_schema", "schema_name"],
  ["table_name", "view_name"],
];

const CATALOG: TableKind = {
  fits: (row) => row.has(...SCHEMA) && row.has(...TABLE) && row.has("column_name", "view_definition", "table_type"),
  mismatch: "has no header with the columns of information_schema: table_schema, table_name, and column_name or view_definition",
};

const NAMES_SHOWN = 10;
const TABLES_ASKED_APART = 10;

interface HeldTable {
  name: string;
  columns: Column[];
}

interface Entry {
  relation: Relation;
  columns: Map<string, CatalogColumn & { position: number }>;
}

/** Imports exports of `information_schema`. Unless every row can be read it sends nothing, since any table might lack columns. */
export async function importCatalogFiles(client: Client, paths: readonly string[], options: CatalogOptions): Promise<void> {
  const { namespace, jobNamespace } = options;
  const dialect = dialectNamed(options.dialect ?? platformOf(namespace));
  const files = new CatalogFiles({ ...options, dialect });
  try {
    for (const path of paths) await files.read(path);
  } catch (error) {
    throw error instanceof FileError ? new Error(`${error.message} Nothing was imported, and nothing dropped.`) : error;
  }
  const { entries, listsColumns, listsViews } = files;
  const cuts = files.cuts.filter((cut) => cut.listsColumns || !listsColumns);
  const kept: string[] = [];
  const unfinished = new Set(cuts.flatMap((cut) => (cut.listsColumns ? cut.unfinished : [])));
  for (const { name, columns } of (await unlessForbidden(() => tablesOnServer(client, namespace, [...unfinished]))) ?? []) {
    const id = idOf(namespace, name);
    const entry = unfinished.has(id) ? entries.get(id) : undefined;
    if (entry) kept.push(...keepColumns(entry, columns, unfinished.size > cuts.length).map((column) => `${id}.${column}`));
  }
  const schemas = new Set([...entries.keys()].map(schemaOf));
  const relations = [...entries.values()].map(({ relation, columns }) => {
    const ordered = [...columns.values()].sort((a, b) => a.position - b.position);
    return ordered.length > 0 ? { ...relation, columns: ordered } : relation;
  });
  await importCatalog(client, {
    importer: "catalog",
    namespace,
    jobNamespace,
    dialect,
    relations,
    wouldList(listing) {
      if (!listing || !schemas.has(schemaOf(listing.name))) return false;
      const listed = entries.get(listing.name)?.relation;
      // A role that may not see a view's definition gets none.
      if (listed) return listing.part === "definition" && listed.kind === "TABLE";
      return listsColumns || (listsViews && listing.part === "definition");
    },
    spared(names, earlier) {
      const missing = names.filter((name) => !entries.has(name));
      const doubted = new Set(
        cuts.flatMap((cut) =>
          cut.mayHide(
            missing,
            earlier.filter(({ part }) => cut.listsColumns === (part === "table")).flatMap(({ successions }) => successions),
          ),
        ),
      );
      for (const name of doubted) kept.push(name);
      return doubted;
    },
  });
  if (kept.length === 0) return;
  const more = kept.length > NAMES_SHOWN ? `, and ${kept.length - NAMES_SHOWN} more` : "";
  console.error(
    plain(
      `These were not dropped, since the file may be cut short: ${kept.slice(0, NAMES_SHOWN).join(", ")}${more}. ` +
        "If they have gone, give --whole, or export count(*) OVER () AS total_rows too.",
    ),
  );
}

/** These tables with the columns that the server has, and perhaps others. */
async function tablesOnServer(client: Client, namespace: string, names: readonly string[]): Promise<HeldTable[]> {
  const columns = "columns { name type description }";
  const one = `query ($namespace: String!, $name: String!) { dataset(namespace: $namespace, name: $name) { ${columns} } }`;
  const all = `query ($namespace: String!, $after: String) {
    page: datasets(namespace: $namespace, first: 200, after: $after) { nodes { name ${columns} } ${PAGE_FIELDS} } }`;
  if (names.length > TABLES_ASKED_APART) return (await allNodes<HeldTable>(client, all, { namespace })).nodes;
  const held = names.map(async (name) => {
    const { dataset } = await client.query<{ dataset: Pick<HeldTable, "columns"> | null }>(one, { namespace, name });
    return { name, columns: dataset?.columns ?? [] };
  });
  return Promise.all(held);
}

/** Gives a table the `held` columns whose rows may have been cut off, and returns their names. */
function keepColumns({ columns }: Entry, held: readonly Column[], isMixed: boolean): string[] {
  const places = [...columns.keys()]
    .map((name) => held.findIndex((column) => column.name === name))
    .filter((place) => place >= 0);
  const isInOrder = !isMixed && places.every((place, index) => place > (places[index - 1] ?? -1));
  const later = held.slice(isInOrder ? (places.at(-1) ?? 0) : 0).filter(({ name }) => !columns.has(name));
  for (const column of later) {
    const { name, type, description } = column;
    const position = isInOrder ? Number.MAX_SAFE_INTEGER : held.indexOf(column) + 1;
    columns.set(name, { name, type: type ?? undefined, comment: description ?? undefined, position });
  }
  return later.map((column) => column.name);
}

class CatalogFiles {
  /** By `idOf` their names. */
  readonly entries = new Map<string, Entry>();
  listsColumns = false;
  listsViews = false;
  /** One for each file that does not show that it is whole. */
  readonly cuts: PossibleCut[] = [];
  readonly #options: CatalogOptions;

  constructor(options: CatalogOptions) {
    this.#options = options;
  }

  async read(path: string): Promise<void> {
    const file = new TableFile(path, CATALOG);
    const tables: string[] = [];
    let [rows, hasColumns] = [0, false];
    let total: number | undefined;
    for await (const row of file.rows()) {
      try {
        if (!(row instanceof Row)) throw new BadRow(row.problem);
        total ??= row.count("total_rows");
        hasColumns ||= row.has("column_name");
        const id = this.#add(row, rows++);
        if (id !== undefined && id !== tables.at(-1)) tables.push(id);
      } catch (error) {
        throw error instanceof BadRow ? new FileError(path, `cannot be read at ${row.where}: ${error.message}`) : error;
      }
    }
    if (total !== undefined && rows < total) throw new FileError(path, `is cut short: it has ${rows} of its ${total} rows`);
    const order = [...new Set(tables)];
    for (const [place, id] of order.entries()) {
      const { relation } = this.entries.get(id) as Entry;
      const neighbours = { before: order[place - 1], after: order[place + 1] };
      relation.neighbours = { ...relation.neighbours, [hasColumns ? "table" : "definition"]: neighbours };
    }
    if (rows === 0) console.error(`${labelOf(path)} has no rows.`);
    if (total !== undefined || file.showsItsEnd || this.#options.whole) return;
    this.cuts.push(new PossibleCut(tables, hasColumns));
  }

  /** Gives the id of the row's table, unless that is the database's own. */
  #add(row: Row, index: number): string | undefined {
    const { namespace, dialect } = this.#options;
    const [schema, name] = [row.text(...SCHEMA), row.raw(...TABLE)?.trim()];
    const database = hasDatabases(dialect) ? (row.text(...DATABASE) ?? this.#options.database) : undefined;
    if (!schema || !name) throw new BadRow("it has no table_schema or no table_name");
    if (!database && dialect && hasDatabases(dialect))
      throw new BadRow("it has no table_catalog. Export that column, or give --database");
    const type = row.text("table_type")?.toUpperCase();
    const whole = tableName([database, schema, name]);
    if (!isUserTable(whole, dialect) || /^pg_temp/.test(schema) || type?.includes("TEMPORARY") || row.text("deleted"))
      return undefined;

    const id = idOf(namespace, whole);
    const entry: Entry = this.entries.get(id) ?? { relation: { database, schema, name }, columns: new Map() };
    this.entries.set(id, entry);
    const { relation, columns } = entry;
    const isOfColumn = row.has("column_name");
    this.listsColumns ||= isOfColumn;
    this.listsViews ||= row.has("view_definition");
    relation.definition ??= row.text("view_definition");
    relation.definedAt ??= relation.definition ? row.time("last_altered") : undefined;
    relation.kind ??= kindOf(type ?? (relation.definition && "VIEW"));
    relation.owner ??= row.text("table_owner", "owner");
    relation.comment ??= row.text("table_comment", ...(isOfColumn ? [] : ["comment"]));

    const column = row.text("field_path", "column_name");
    if (column === undefined && row.text("ordinal_position", "data_type")) throw new BadRow("it has no column_name");
    if (column === undefined || row.text("is_hidden") === "YES") return id;
    const given = row.text("full_data_type", "column_type", "data_type");
    columns.set(column, {
      name: column,
      type: given === "USER-DEFINED" ? (row.text("udt_name") ?? given) : given,
      comment: row.text("column_comment", "comment", "description", "remarks"),
      position: row.count("ordinal_position") ?? index,
    });
    return id;
  }
}

function kindOf(type: string | undefined): Relation["kind"] {
  if (!type) return undefined;
  return type.includes("MATERIALIZED") ? "MATERIALIZED VIEW" : type.includes("VIEW") ? "VIEW" : "TABLE";
}
