import { isObject } from "../../ingest/events/json-text.js";
import { groupedBy } from "../../model/groups.js";
import { sortedUnique } from "../../model/names.js";
import { DEFAULT_NAMING, identifyDataset } from "../../model/naming.js";
import type { Declaration, Feed } from "../import/declarations.js";
import type { SourceApi } from "../import/source-api.js";
import { chartQuery, listIn, selectOf } from "./chart-query.js";
import type { Chart, Content, Dashboard, Owners, Settings } from "./content.js";
import { DatasetSql } from "./dataset-sql.js";
import { type Warehouse, within } from "./warehouse.js";

interface ReadChart {
  chart: Chart;
  source?: DatasetSql;
  timeColumns: string[];
  declaration: Declaration;
}

/** A table feeds a dataset, which is a view of it; that feeds charts, and they feed dashboards. */
export function declarationsOf(
  api: Pick<SourceApi, "url" | "namespace">,
  content: Content,
  warehouses: ReadonlyMap<number, Warehouse>,
): Declaration[] {
  return new Declarer(api, content, warehouses).all();
}

class Declarer {
  readonly #api: Pick<SourceApi, "url" | "namespace">;
  readonly #content: Content;
  readonly #sources = new Map<number, DatasetSql>();
  /** The columns of each dataset that anything names. Superset's own list is only as new as its last sync. */
  readonly #used = new Map<DatasetSql, Set<string>>();

  constructor(api: Pick<SourceApi, "url" | "namespace">, content: Content, warehouses: ReadonlyMap<number, Warehouse>) {
    this.#api = api;
    this.#content = content;
    for (const [id, dataset] of content.datasets) {
      const warehouse = within(warehouses.get(dataset.database.id) as Warehouse, dataset.catalog, dataset.schema);
      this.#sources.set(id, new DatasetSql(dataset, warehouse, api.namespace, this.#sources));
    }
  }

  all(): Declaration[] {
    const charts = this.#content.charts.map((chart) => this.#chart(chart));
    const placed = groupedBy(
      charts.flatMap((read) => read.chart.dashboards.map(({ id }) => ({ read, id }))),
      ({ id }) => id,
    );
    const dashboards = this.#content.dashboards.map((one) =>
      this.#dashboard(one, placed.get(one.id)?.map(({ read }) => read) ?? []),
    );
    return [
      ...[...this.#sources.values()].flatMap((source) => this.#dataset(source)),
      ...charts.map(({ declaration }) => declaration),
      ...dashboards,
    ];
  }

  #about(
    kind: string,
    id: number,
    title: string | undefined,
    path: string,
    owners: Owners,
  ): Omit<Declaration, "inputs" | "problems"> {
    const { url, namespace } = this.#api;
    const known = owners.map(
      (one) => this.#content.emails.get(one.id) ?? one.email ?? [one.first_name, one.last_name].filter(Boolean).join(" "),
    );
    const name = `${kind}.${id}.${title ?? "Untitled"}`;
    return {
      id: `${kind} ${id}`,
      namespace,
      // `Orders/2026-03-01` would be taken for one partition of a folder.
      name: identifyDataset({ namespace, name }, DEFAULT_NAMING).partitioned ? name.replaceAll("/", "_") : name,
      type: { datasetType: kind.toUpperCase() },
      url: url + path,
      owners: sortedUnique(known.filter(Boolean)),
    };
  }

  #isOutOfSight(datasetId: number): boolean {
    const { datasets, seesAll, failures } = this.#content;
    return !datasets.has(datasetId) && (!seesAll || failures.has(`dataset ${datasetId}`));
  }

  #columnsNamedIn(source: DatasetSql, sql = ""): string[] {
    const named = source.columnsNamedIn(sql);
    this.#used.set(source, new Set([...(this.#used.get(source) ?? []), ...named]));
    return named;
  }

  /** Its definitions are a job of their own, so that one which breaks takes only its own charts with it. */
  #dataset(source: DatasetSql): Declaration[] {
    const { dataset, warehouse } = source;
    const { id, sql, description, owners } = dataset;
    const definitions = source.definitions();
    const stored = dataset.columns.filter(({ expression }) => expression === undefined);
    const columns = [
      ...stored.map(({ column_name: name, type, description }) => ({ name, type, description })),
      ...definitions.map(({ name, description }) => ({ name, description })),
    ];
    const listed = new Set(columns.map(({ name }) => name.toLowerCase()));
    const unlisted = [...(this.#used.get(source) ?? [])].filter((name) => !listed.has(name.toLowerCase())).sort();
    const table = source.table();
    const handedOn = [...stored.map((column) => column.column_name), ...unlisted];
    const common = {
      ...this.#about("dataset", id, undefined, `/explore/?datasource_type=table&datasource_id=${id}`, owners),
      ...source.name,
      type: { datasetType: "VIEW", subType: sql ? "VIRTUAL" : "PHYSICAL" },
      description,
      columns: [...columns, ...unlisted.map((name) => ({ name }))],
      dialect: warehouse.dialect,
      isPartial: [...(sql ?? "").matchAll(/\bdataset\(\s*(\d+)/g)].some(([, other]) => this.#isOutOfSight(Number(other))),
    };
    // These hold even while no event has given the table's columns.
    const feeds = table && handedOn.map((column): Feed => ({ ...table, field: column, to: column, how: "IDENTITY" }));
    const view = { ...common, ...source.reading(source.queries()), feeds };
    if (definitions.length === 0) return [view];
    const job = `${common.name} definitions`;
    return [view, { ...common, ...source.reading(source.definingQueries()), id: `${common.id} definitions`, job }];
  }

  #chart(chart: Chart): ReadChart {
    const { id, slice_name: title, datasource_id: datasetId, datasource_type: type = "table", description } = chart;
    const about = { ...this.#about("chart", id, title, `/explore/?slice_id=${id}`, chart.owners), description };
    const sourceId = type === "table" ? (datasetId ?? undefined) : undefined;
    const source = sourceId === undefined ? undefined : this.#sources.get(sourceId);
    if (!source) {
      const isPartial = sourceId !== undefined && this.#isOutOfSight(sourceId);
      const problem = isPartial ? "The chart's dataset could not be read." : "The chart has no dataset.";
      return { chart, timeColumns: [], declaration: { ...about, inputs: [], problems: [problem], isPartial } };
    }
    const { queries, columns, timeColumns, problems } = chartQuery(chart, source);
    const read = source.reading(queries);
    this.#columnsNamedIn(source, read.sql);
    const declaration = {
      ...about,
      sql: read.sql,
      dialect: source.warehouse.dialect,
      columns: columns.length > 0 ? columns.map((name) => ({ name })) : undefined,
      inputs: [source.name, ...read.inputs],
      problems: [...problems, ...read.problems],
    };
    return { chart, source, timeColumns, declaration };
  }

  /** It has a column for each column of its charts, as `Revenue: total`, and one for each filter. */
  #dashboard(
    { id, dashboard_title: title, owners, charts: titles, json_metadata: metadata }: Dashboard,
    charts: readonly ReadChart[],
  ): Declaration {
    const shown = charts.flatMap(({ chart, declaration: { id: toId, namespace, name, columns } }): Feed[] => {
      const label = chart.slice_name ?? "Untitled";
      if (!columns) return [{ namespace, name, to: label, toId, how: "IDENTITY" }];
      return columns.map(({ name: field }) => ({
        namespace,
        name,
        field,
        to: `${label}: ${field}`,
        toId: `${toId}: ${field}`,
        how: "IDENTITY",
      }));
    });
    const filters = listIn([metadata.native_filter_configuration, metadata.chart_customization_config].flat()).filter(isObject);
    const feeds = [...shown, ...filters.flatMap((filter) => this.#filter(filter, charts))];
    const isPartial =
      titles.length > charts.length ||
      charts.some(({ declaration }) => declaration.isPartial) ||
      filters.flatMap(targetsOf).some(({ datasetId }) => this.#isOutOfSight(datasetId));
    return {
      ...this.#about("dashboard", id, title, `/superset/dashboard/${id}/`, owners),
      columns: [...new Set(feeds.flatMap(({ to }) => to ?? []))].map((name) => ({ name })),
      inputs: [],
      feeds,
      problems: isPartial ? ["The dashboard has charts or filters that the importer could not see."] : [],
      isPartial,
    };
  }

  /** A filter lists one column's values, and is applied to each chart in its scope whose dataset has a column of that name. */
  #filter(filter: Settings, charts: readonly ReadChart[]): Feed[] {
    const excluded = listIn(isObject(filter.scope) ? filter.scope.excluded : []);
    const inScope = charts.filter(({ chart }) => !excluded.includes(chart.id));
    const uses = (source: DatasetSql, column: string, settings: Settings = {}): Feed[] => {
      const query = selectOf({ columns: ["column"], metrics: ["sortMetric"] }, { ...settings, column }, source);
      return this.#columnsNamedIn(source, query.queries[0]).map((field) => ({ ...source.name, field, how: "FILTER" }));
    };
    if (filter.filterType === "filter_time")
      return inScope.flatMap(({ source, timeColumns }) => (source ? timeColumns.flatMap((column) => uses(source, column)) : []));
    return targetsOf(filter).flatMap(({ datasetId, column }): Feed[] => {
      const own = this.#sources.get(datasetId);
      const others = new Set(inScope.flatMap(({ source }) => (source !== own && source?.has(column) ? source : [])));
      const applied = [...others].flatMap((source) => uses(source, column));
      if (!own) return applied;
      return [
        {
          ...own.name,
          field: column,
          to: `Filter: ${filter.name ?? column}`,
          toId: `filter ${filter.id ?? column}`,
          how: "IDENTITY",
        },
        ...uses(own, column, filter),
        ...applied,
      ];
    });
  }
}

function targetsOf({ targets }: Settings): { datasetId: number; column: string }[] {
  return listIn(targets)
    .filter(isObject)
    .flatMap(({ datasetId, column }) =>
      datasetId && isObject(column) && typeof column.name === "string"
        ? { datasetId: Number(datasetId), column: column.name }
        : [],
    );
}
