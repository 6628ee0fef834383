import { type Key, keyOf } from "../../model/hash.js";
import type { Column } from "../../model/records.js";
import { asText, type Cypher, eachRow, when } from "./cypher.js";
import { eraseNode } from "./erasing.js";

/** Binds `column` to the node of `key`, which is made under `dataset` if it is missing. */
function mergeColumn(cypher: Cypher, key: string, name: string): string {
  const make = `SET column:${cypher.labelled("column")}, column.name = ${name}, column.inSchema = false CREATE (dataset)-[:HAS_COLUMN]->(column)`;
  return `MERGE (column:${cypher.labels.column} {key: ${key}}) ${when("column.inSchema IS NULL", make)}`;
}

/** The ends of many relationships. Each is looked up once, and is then known by its place in `datasets` or `columns`. */
export class ColumnNodes {
  private readonly datasets = new Map<Key, { place: number; columns: Map<string, number> }>();
  private readonly columns: [place: number, dataset: number, key: Key, name: string][] = [];

  dataset(key: Key): number {
    return this.entryOf(key).place;
  }

  column(dataset: Key, name: string): number {
    const { place, columns } = this.entryOf(dataset);
    const known = columns.get(name) ?? this.columns.push([this.columns.length, place, keyOf(dataset, name), name]) - 1;
    columns.set(name, known);
    return known;
  }

  /** The start of a statement that binds both lists. The datasets must be there. */
  merging(cypher: Cypher): string {
    return `UNWIND range(0, size($datasets) - 1) AS place MATCH (dataset:${cypher.labels.dataset} {key: $datasets[place]})
      WITH dataset ORDER BY place WITH collect(dataset) AS datasets
      CALL (datasets) {
        ${eachRow("$columns", ["place", "owner", "key", "name"], ["datasets"])}
        WITH place, key, name, datasets[toInteger(owner)] AS dataset ${mergeColumn(cypher, "key", "name")}
        WITH column ORDER BY toInteger(place) RETURN collect(column) AS columns
      }`;
  }

  parameters(): Record<string, unknown> {
    return { datasets: [...this.datasets.keys()], columns: asText(this.columns) };
  }

  private entryOf(key: Key): { place: number; columns: Map<string, number> } {
    const entry = this.datasets.get(key) ?? { place: this.datasets.size, columns: new Map() };
    this.datasets.set(key, entry);
    return entry;
  }
}

export interface SchemaChange {
  dataset: Key;
  columns: readonly Column[];
  hadColumns: boolean;
}

/** Marks the columns of each dataset's present schema. Any other stays only while some lineage names it. */
export async function setSchemas(cypher: Cypher, changes: readonly SchemaChange[]): Promise<void> {
  const { dataset, column } = cypher.labels;
  const replaced = changes.flatMap((change) => (change.hadColumns ? change.dataset : []));
  const itsColumns = `MATCH (:${dataset} {key: item})-[:HAS_COLUMN]->(x:${column})`;
  const schemas = changes
    .filter(({ columns }) => columns.length > 0)
    .map(({ dataset: owner, columns }) => ({
      owner,
      columns: asText(columns.map(({ name, type = "" }) => [keyOf(owner, name), name, type])),
    }));
  await Promise.all([
    cypher.each(replaced, `${itsColumns} SET x.inSchema = false`),
    cypher.each(
      schemas,
      `MATCH (dataset:${dataset} {key: item.owner})
         ${eachRow("item.columns", ["key", "name", "type"], ["dataset"])} ${mergeColumn(cypher, "key", "name")}
         SET column.type = nullIf(type, ''), column.inSchema = true`,
    ),
    cypher.each(
      replaced,
      `${itsColumns} WHERE NOT x.inSchema AND NOT EXISTS { (x)-[:FEEDS|DECIDES_ROWS_OF|FED]-(:${column}|${dataset}) } ${eraseNode(cypher.labels)}`,
    ),
  ]);
}
