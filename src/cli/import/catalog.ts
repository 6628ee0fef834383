import { type Name, sortedUnique } from "../../model/names.js";
import { ignoresCase, normalNamespace } from "../../model/naming.js";
import { CATALOG_PRODUCER, type Neighbours } from "../../model/observed.js";
import type { Micros } from "../../model/time.js";
import type { Client } from "../client.js";
import type { Succession } from "./catalog-cut.js";
import { EventWriter } from "./events.js";
import { type Item, sendItems } from "./items.js";
import { KnownTables } from "./known-tables.js";
import { type Place, placedSql, tableName, underName } from "./places.js";

export interface CatalogColumn {
  /** A nested field is its dotted path, and follows its parent. */
  name: string;
  type?: string;
  comment?: string;
}

/** A table or view. Its names are as the database stores them, without quotes. */
export interface Relation {
  database?: string;
  schema: string;
  name: string;
  kind?: "TABLE" | "VIEW" | "MATERIALIZED VIEW";
  /** In order. Left out when they were not read. */
  columns?: CatalogColumn[];
  comment?: string;
  owner?: string;
  /** A view's SELECT, or its whole CREATE statement. */
  definition?: string;
  /** When that was last changed. */
  definedAt?: Micros;
  /** Why its definition does not tell all of its lineage. */
  shortfall?: string;
  /** The whole names of tables that it may read beside those. */
  referenced?: string[];
  /** Further dataset facets. */
  facets?: object;
  /** The tables beside it in the file that lists its columns, and in one that has only definitions. */
  neighbours?: Partial<Record<Listing["part"], Neighbours>>;
}

/** What an id of `catalogItems` stands for. */
export interface Listing {
  part: "table" | "definition";
  /** As `idOf` spells it. */
  name: string;
}

export interface Catalog {
  /** Tells this importer's tables from another's, such as `catalog` or `postgres shop`. */
  importer: string;
  namespace: string;
  jobNamespace?: string;
  dialect?: string;
  relations: readonly Relation[];
  /** Further items of the same source, such as the jobs of procedures. Write them with `CATALOG_EVENTS`. */
  more?: readonly Item[];
  /** Whether this reading would have had it, were it still there. `undefined` stands for one of `more`. */
  wouldList(listing: Listing | undefined): boolean;
  /** Given the names of all the tables and views that would be dropped, and the order of earlier files, those to keep after all. */
  spared?(names: readonly string[], earlier: readonly (Listing & { successions: Succession[] })[]): ReadonlySet<string>;
}

/** What this producer says of owners, descriptions and views yields to what a pipeline says. */
export const CATALOG_EVENTS = new EventWriter(CATALOG_PRODUCER);

/** The same for all spellings of a table's name, or of its start. */
export function idOf(namespace: string, name: string): string {
  return ignoresCase({ namespace, name }) ? name.toLowerCase() : name;
}

/** Describes the tables and views that are new or have changed, and drops those that have gone. */
export async function importCatalog(client: Client, catalog: Catalog): Promise<void> {
  const { importer, namespace, relations, more = [] } = catalog;
  const known = new KnownTables(namespace);
  for (const relation of relations) known.add(nameOf(catalog, relation).name);
  await sendItems(client, {
    source: `${importer} ${normalNamespace(namespace)}`,
    writer: CATALOG_EVENTS,
    items: [
      ...relations.flatMap((relation) => [...tableItem(catalog, relation), ...definitionItem(catalog, relation, known)]),
      ...more,
    ],
    wouldList: (id) => catalog.wouldList(listingOf(id)),
    spared(ids, known) {
      const earlier = known.flatMap(({ id, neighbours }) => {
        const listing = listingOf(id);
        return listing && neighbours ? { ...listing, successions: successionsOf(listing.name, neighbours) } : [];
      });
      const names = catalog.spared?.(sortedUnique(ids.flatMap((id) => listingOf(id)?.name ?? [])), earlier);
      return ids.filter((id) => names?.has(listingOf(id)?.name ?? ""));
    },
  });
}

function successionsOf(name: string, { before, after }: Neighbours): Succession[] {
  return [...(before ? [[before, name] as const] : []), ...(after ? [[name, after] as const] : [])];
}

function listingOf(id: string): Listing | undefined {
  const [, part, name = ""] = /^(table|definition) (.*)$/s.exec(id) ?? [];
  return part ? { part: part as Listing["part"], name } : undefined;
}

function nameOf({ namespace }: Catalog, { database, schema, name }: Relation): Name {
  return { namespace, name: tableName([database, schema, name]) };
}

function descriptionFacets({ kind, comment, owner, facets }: Relation): object {
  const type = kind === "MATERIALIZED VIEW" ? { datasetType: "VIEW", subType: "MATERIALIZED" } : { datasetType: kind };
  return {
    datasetType: kind && CATALOG_EVENTS.facet("DatasetTypeDatasetFacet", type),
    documentation: comment ? CATALOG_EVENTS.facet("DocumentationDatasetFacet", { description: comment }) : undefined,
    ownership: owner ? CATALOG_EVENTS.facet("OwnershipDatasetFacet", { owners: [{ name: owner }] }) : undefined,
    ...facets,
  };
}

function tableItem(catalog: Catalog, relation: Relation): Item[] {
  if (!relation.columns) return [];
  const dataset = nameOf(catalog, relation);
  const fields = relation.columns.map(({ name, type, comment }) => ({ name, type, description: comment }));
  const facets = { schema: CATALOG_EVENTS.facet("SchemaDatasetFacet", { fields }), ...descriptionFacets(relation) };
  return [
    {
      id: `table ${idOf(dataset.namespace, dataset.name)}`,
      neighbours: relation.neighbours?.table,
      dataset: { ...dataset, facets },
    },
  ];
}

function definitionItem(catalog: Catalog, relation: Relation, known: KnownTables): Item[] {
  const { database, schema, definition, definedAt, kind = "VIEW" } = relation;
  if (!definition?.trim()) return [];
  const { namespace, jobNamespace = namespace, dialect } = catalog;
  const view = nameOf(catalog, relation);
  // PostgreSQL and its like leave out the schema of any table that is on the reader's search path.
  const isOnPath = dialect === "postgres" || dialect === "redshift";
  const place: Place = { database, schemas: isOnPath ? ["public", schema] : [schema, ...(dialect === "duckdb" ? ["main"] : [])] };
  const { sql, reads } = placedSql(underName(definition, [database, schema, relation.name], dialect), dialect, place, known);
  const facets = {
    jobType: CATALOG_EVENTS.facet("JobTypeJobFacet", { processingType: "BATCH", integration: "CATALOG", jobType: "VIEW" }),
    sql: CATALOG_EVENTS.facet("SQLJobFacet", { query: sql, dialect }),
    ownership: relation.owner ? CATALOG_EVENTS.facet("OwnershipJobFacet", { owners: [{ name: relation.owner }] }) : undefined,
    extractionError: relation.shortfall && CATALOG_EVENTS.shortfall(relation.shortfall),
  };
  const id = idOf(namespace, view.name);
  return [
    {
      id: `definition ${id}`,
      owns: [view],
      since: definedAt,
      neighbours: relation.neighbours?.definition,
      job: { namespace: jobNamespace, name: `view.${id}`, facets },
      inputs: sortedUnique([...reads, ...(relation.referenced ?? [])]).map((name) => ({ namespace, name })),
      outputs: [{ ...view, facets: descriptionFacets({ ...relation, kind }) }],
    },
  ];
}
