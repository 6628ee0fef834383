import neo4j from "neo4j-driver";
import { groupedBy } from "../../model/groups.js";
import { compareText } from "../../model/names.js";
import { AFTER_ALL_ORDERS } from "../store/adapter-support.js";
import type { Address, Change, Range, Row } from "../store/store.js";
import { isDerived, type TableName, type Tables } from "../store/tables.js";
import { asText, byVerb, type Cypher, eachRow, LOCK } from "./cypher.js";
import { eraseAll, eraseNode } from "./erasing.js";
import type { Labels } from "./schema.js";

/** The tables whose records are nodes of the graph, under their own keys. All others share two labels. */
const HOMES: Partial<Record<TableName, keyof Labels>> = {
  datasets: "dataset",
  jobs: "job",
  activities: "run",
  lineages: "lineage",
  searchTexts: "word",
};

const SHARED_LABELS: (keyof Labels)[] = ["row", "derived"];

function labelOf(table: TableName): keyof Labels {
  return HOMES[table] ?? (isDerived(table) ? "derived" : "row");
}

/** A space sorts before every character of a group, so the keys of a group are neighbours, in order. */
export function rowKey(table: TableName, group: string, order: string): string {
  return HOMES[table] ? `${group} ${order}`.trimEnd() : `${table} ${group} ${order}`;
}

const NO_LIMIT = 2 ** 31;
const MOST_BRANCHES = 8;

/** Finds the record of any table in the `value` of a node, by the index of its `key`. */
export class Rows {
  constructor(private readonly cypher: Cypher) {}

  /** With `settled`, it waits for a commit that is writing one of these rows to be visible as a whole. */
  async get<T extends TableName>(table: T, addresses: readonly Address[], settled = false): Promise<(Tables[T] | undefined)[]> {
    const [found = []] = await this.cypher.eachOf<[number, string | null][]>(
      addresses.map(({ group, order }) => [rowKey(table, group, order)]),
      ["key"],
      `MATCH ${this.byKey(table)} WHERE n.key = key ${settled ? LOCK : ""} RETURN collect([row, n.value])`,
    );
    const values = addresses.map((): Tables[T] | undefined => undefined);
    for (const [index, json] of found) if (json !== null) values[index] = JSON.parse(json);
    return values;
  }

  async scan<T extends TableName>(table: T, ranges: readonly Range[]): Promise<Row<T>[][]> {
    const found = await this.forRanges<[string | null, string | null][]>(table, ranges, "collect([n.key, n.value])");
    return ranges.map(({ group, limit }, index) => {
      const start = rowKey(table, group, "!").length - 1;
      // A row that is deleted while it is read comes back empty.
      return (found[index] ?? [])
        .flatMap(([key, json]) =>
          key === null || json === null ? [] : { group, order: key.slice(start), value: JSON.parse(json) },
        )
        .slice(0, limit);
    });
  }

  async page<T extends TableName>(table: T, after: Address | undefined, limit: number): Promise<Row<T>[]> {
    const prefix = HOMES[table] ? "" : `${table} `;
    const [found = []] = await this.cypher.run<[string | null, string | null][]>(
      `MATCH ${this.byKey(table)} WHERE n.key > $from AND n.key < $to AND n.value IS NOT NULL
       WITH n ORDER BY n.key LIMIT $limit RETURN collect([n.key, n.value])`,
      {
        from: after ? rowKey(table, after.group, after.order) : prefix,
        to: prefix + AFTER_ALL_ORDERS,
        limit: neo4j.int(Math.min(limit, NO_LIMIT)),
      },
    );
    return found.flatMap(([key, json]) => {
      const [group = "", order = ""] = key?.slice(prefix.length).split(" ") ?? [];
      return key === null || json === null ? [] : { group, order, value: JSON.parse(json) };
    });
  }

  async count(table: TableName, ranges: readonly Range[]): Promise<number[]> {
    const found = await this.forRanges<number>(table, ranges, "count(n)");
    return ranges.map(({ limit = NO_LIMIT }, index) => Math.min(found[index] ?? 0, limit));
  }

  /** For tables with no home of their own. It writes in key order, so that concurrent commits seldom deadlock. */
  async put(changes: readonly Change[]): Promise<void> {
    const byLabel = groupedBy(changes, ({ table }) => this.cypher.labels[labelOf(table)]);
    await Promise.all([...byLabel].map(([label, some]) => this.putUnder(label, some)));
  }

  async delete(changes: readonly Change[]): Promise<void> {
    const { labels } = this.cypher;
    const sent = [...groupedBy(changes, ({ table }) => labelOf(table))].map(([label, some]) => {
      const keys = some.map(({ table, group, order }) => rowKey(table, group, order));
      const remove = SHARED_LABELS.includes(label) ? "DELETE n" : `WITH n AS x ${eraseNode(labels)}`;
      return this.cypher.each(keys.sort(), `MATCH (n:${labels[label]} {key: item}) ${LOCK} ${remove}`);
    });
    await Promise.all(sent);
  }

  async clear(table: TableName): Promise<void> {
    const { labels } = this.cypher;
    const home = HOMES[table];
    // Earlier formats kept every table under the label of rows.
    for (const label of labelOf(table) === "derived" ? [labels.row, labels.derived] : [labels.row]) {
      const pattern = `(x:${label}) USING INDEX SEEK x:${label}(key) WHERE x.key STARTS WITH $prefix`;
      await this.cypher.deleteAll(pattern, { prefix: `${table} ` });
    }
    if (home === "dataset") await eraseAll(this.cypher, labels.column);
    if (home) await eraseAll(this.cypher, labels[home]);
  }

  private async putUnder(label: string, changes: readonly Change[]): Promise<void> {
    const sent = [...byVerb(changes)].map(([verb, some]) => {
      const rows = some.map(
        ({ table, group, order, value, json }) => [rowKey(table, group, order), json ?? JSON.stringify(value)] as const,
      );
      const store =
        verb === "CREATE" ? `CREATE (:${label} {key: key, value: value})` : `MERGE (n:${label} {key: key}) SET n.value = value`;
      return this.cypher.eachOf(
        rows.sort(([a], [b]) => compareText(a, b)),
        ["key", "value"],
        store,
      );
    });
    await Promise.all(sent);
  }

  private byKey(table: TableName): string {
    const label = this.cypher.labels[labelOf(table)];
    return `(n:${label}) USING INDEX SEEK n:${label}(key)`;
  }

  /** Cypher takes neither a limit nor a direction from a row, so each pair of them is a branch of one query. */
  private async forRanges<Result>(
    table: TableName,
    ranges: readonly Range[],
    aggregate: string,
  ): Promise<(Result | undefined)[]> {
    if (ranges.length === 0) return [];
    const parameters: Record<string, unknown> = {};
    const branches = branchesOf(table, ranges).map(({ limit, descending, bounds }, index) => {
      parameters[`bounds${index}`] = asText(bounds);
      parameters[`limit${index}`] = neo4j.int(limit);
      return `${eachRow(`$bounds${index}`, ["place", "from", "to"])} CALL (from, to) {
          MATCH ${this.byKey(table)} WHERE n.key >= from AND n.key < to
          WITH n ORDER BY n.key ${descending ? "DESC" : ""} LIMIT $limit${index} RETURN ${aggregate} AS found, count(n) AS rows
        } WITH place, found WHERE rows > 0 RETURN collect([toInteger(place), found]) AS results`;
    });
    const results: Result[] = new Array(ranges.length);
    for (const branch of await this.cypher.run<[number, Result][]>(branches.join(" UNION ALL "), parameters)) {
      for (const [index, result] of branch) results[index] = result;
    }
    return results;
  }
}

interface Branch {
  limit: number;
  descending: boolean;
  bounds: [index: number, from: string, to: string][];
}

function branchesOf(table: TableName, ranges: readonly Range[]): Branch[] {
  // Many different limits are rounded up, to keep the query short. The caller cuts each list to size.
  const rounded = new Set(ranges.map(({ limit }) => limit)).size > MOST_BRANCHES;
  const branches = new Map<string, Branch>();
  for (const [index, range] of ranges.entries()) {
    const { group, from = "", to = AFTER_ALL_ORDERS, descending = false } = range;
    const exact = Math.min(range.limit ?? NO_LIMIT, NO_LIMIT);
    const limit = rounded ? 2 ** Math.ceil(Math.log2(exact)) : exact;
    const branch = branches.get(`${descending} ${limit}`) ?? { limit, descending, bounds: [] };
    branches.set(`${descending} ${limit}`, branch);
    branch.bounds.push([index, rowKey(table, group, from), rowKey(table, group, to)]);
  }
  return [...branches.values()].sort((a, b) => Number(a.descending) - Number(b.descending));
}
