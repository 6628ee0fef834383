import neo4j from "neo4j-driver";
import { groupedBy } from "../../model/groups.js";
import type { Key } from "../../model/hash.js";
import type { Outlined } from "../../model/lineage.js";
import type { Column } from "../../model/records.js";
import type { Address, Change, Guard, Range, Row, Store } from "../store/store.js";
import type { TableName, Tables } from "../store/tables.js";
import { brokeConstraint, Connection, type Neo4jOptions, type Run } from "./connection.js";
import { Cypher, LOCK } from "./cypher.js";
import { claimOldNodes } from "./erasing.js";
import { Lineages } from "./lineages.js";
import { putActivities, putDatasets, putFlows, putJobs } from "./nodes.js";
import { Rows } from "./rows.js";
import { type Labels, labelsOf } from "./schema.js";
import { findWords, putSearchTexts } from "./words.js";

export type { Neo4jOptions };

/** Opens even while the server is down. It fails only for bad options, or a graph of a newer format. */
export async function openNeo4jStore(options: Neo4jOptions): Promise<Store> {
  const labels = labelsOf(options.labelPrefix ?? "");
  return new Neo4jStore(await Connection.open(options, labels), labels);
}

/**
 * Neo4j shows a commit to readers piece by piece while it applies it. Counters and these tables tell readers how far the
 * store has come, so they are written last and read under their lock: whoever sees them sees the rest of their commit.
 */
const WRITTEN_LAST: ReadonlySet<TableName> = new Set<TableName>(["progress", "logHead"]);

class Neo4jStore implements Store {
  private readonly cypher: Cypher;
  private readonly rows: Rows;

  constructor(
    private readonly connection: Connection,
    private readonly labels: Labels,
  ) {
    this.cypher = new Cypher(connection.run, labels);
    this.rows = new Rows(this.cypher);
  }

  async get<T extends TableName>(table: T, addresses: readonly Address[]): Promise<(Tables[T] | undefined)[]> {
    return this.whole(table, addresses, await this.rows.get(table, addresses, WRITTEN_LAST.has(table)));
  }

  outlines(addresses: readonly Address[]): Promise<(Outlined | undefined)[]> {
    return this.rows.get("lineages", addresses);
  }

  async scan<T extends TableName>(table: T, ranges: readonly Range[]): Promise<Row<T>[][]> {
    return Promise.all((await this.rows.scan(table, ranges)).map((rows) => this.wholeRows(table, rows)));
  }

  async page<T extends TableName>(table: T, after: Address | undefined, limit: number): Promise<Row<T>[]> {
    return this.wholeRows(table, await this.rows.page(table, after, limit));
  }

  count(table: TableName, ranges: readonly Range[]): Promise<number[]> {
    return this.rows.count(table, ranges);
  }

  async commit(changes: readonly Change[], guard?: Guard): Promise<boolean> {
    try {
      return await this.commitOnce(changes, guard);
    } catch (error) {
      if (!brokeConstraint(error) || !changes.some(({ isNew }) => isNew)) throw error;
      return this.commitOnce(
        changes.map((change) => ({ ...change, isNew: false })),
        guard,
      );
    }
  }

  private commitOnce(changes: readonly Change[], guard?: Guard): Promise<boolean> {
    const { counter } = this.labels;
    return this.connection.transact(async (run) => {
      if (guard && !guard.shared && (await this.takeTurn(run, guard.counter)) !== guard.expected) return false;
      await write(new Cypher(run, this.labels, this.connection.constrained), changes);
      if (!guard) return true;
      // A shared guard is checked last, so that its lock keeps others waiting only for the commit itself.
      const [value] = await run<number>(
        `MERGE (n:${counter} {key: $key}) SET n.value = coalesce(n.value, 0) + $step RETURN n.value - $step`,
        { key: `value ${guard.counter}`, step: neo4j.int(guard.shared ? 0 : 1) },
      );
      return value === guard.expected;
    });
  }

  async counter(name: string): Promise<number> {
    const cypher = `MATCH (n:${this.labels.counter} {key: $key}) ${LOCK} RETURN n.value`;
    return (await this.connection.run<number>(cypher, { key: `value ${name}` }))[0] ?? 0;
  }

  async findWords(words: readonly string[], limit: number): Promise<string[]> {
    const wanted = words.filter(Boolean);
    if (wanted.length > 0) return findWords(this.cypher, wanted, limit);
    return (await this.rows.page("searchTexts", undefined, limit)).map(({ group }) => group);
  }

  async clear(tables: readonly TableName[]): Promise<void> {
    await claimOldNodes(this.cypher);
    for (const table of tables) await this.rows.clear(table);
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  /** A lineage's node lacks its edges. */
  private async whole<Value>(table: TableName, addresses: readonly Address[], values: Value[]): Promise<Value[]> {
    if (table !== "lineages") return values;
    const keys = addresses.map(({ group }) => group);
    return (await new Lineages(this.cypher).withEdges(keys, values as Tables["lineages"][])) as Value[];
  }

  private async wholeRows<T extends TableName>(table: T, rows: Row<T>[]): Promise<Row<T>[]> {
    if (table !== "lineages") return rows;
    const values = await this.whole(
      table,
      rows,
      rows.map(({ value }) => value),
    );
    return rows.map((row, index) => ({ ...row, value: values[index] ?? row.value }));
  }

  /** Writers queue on a node of its own, so that readers of the counter do not wait for a whole commit. */
  private async takeTurn(run: Run, name: string): Promise<number> {
    const { counter } = this.labels;
    const [value] = await run<number>(
      `MERGE (turn:${counter} {key: $turn}) SET turn.value = coalesce(turn.value, 0) + 1
       WITH turn OPTIONAL MATCH (n:${counter} {key: $key}) RETURN coalesce(n.value, 0)`,
      { turn: `turn ${name}`, key: `value ${name}` },
    );
    return value ?? 0;
  }
}

/**
 * In phases, each a few statements for all its records. Those that need no answer of another are sent together, and run in that
 * order, so Neo4j has work while this thread is busy. Every node is there before a relationship leads to it.
 */
async function write(cypher: Cypher, changes: readonly Change[]): Promise<void> {
  const [rows, lineages] = [new Rows(cypher), new Lineages(cypher)];
  const removals = changes.filter(({ value }) => value === undefined);
  const written = changes.filter(({ value }) => value !== undefined);
  const puts = groupedBy(written, ({ table }) => table);
  const take = <T extends TableName>(table: T): (Row<T> & Change)[] => (puts.get(table)?.splice(0) ?? []) as (Row<T> & Change)[];

  const [last, added, jobs, datasets] = [[...WRITTEN_LAST].flatMap(take), take("lineages"), take("jobs"), take("datasets")];
  const [activities, flows, searchTexts] = [take("activities"), take("flows"), take("searchTexts")];
  const listsOf = (keys: Key[]): Promise<(Column[] | undefined)[]> =>
    rows.get(
      "columnLists",
      keys.map((group) => ({ group, order: "" })),
    );

  await Promise.all([
    rows.put([...puts.values()].flat()),
    lineages.add(added),
    putJobs(cypher, jobs),
    putDatasets(cypher, datasets, listsOf),
    putActivities(cypher, activities),
    putSearchTexts(cypher, searchTexts),
  ]);
  await putFlows(cypher, flows);
  await Promise.all([
    lineages.removeEdges(removals.flatMap(({ table, group }) => (table === "lineages" ? group : []))),
    rows.delete(removals),
  ]);
  if (flows.length > 0 || last.some(({ table }) => table === "progress")) await lineages.settle();
  await rows.put(last);
}
