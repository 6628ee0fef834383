import { setTimeout as sleep } from "node:timers/promises";
import type { Key } from "../../model/hash.js";
import type { ColumnEdge, Lineage } from "../../model/lineage.js";
import { sortedUnique } from "../../model/names.js";
import { mannerIn } from "../../model/packed-lineage.js";
import { type Row, StoreError } from "../store/store.js";
import { ColumnNodes } from "./columns.js";
import { asText, type Cypher, eachRow, LOCK } from "./cypher.js";
import { type EdgeRead, type LineageNode, MANNER, mannerOf, nodeOf, wholeLineage, withOwnOrigins } from "./lineage-parts.js";

/** Its ends and its manner are places in lists. A mark before an expression tells an empty one from none. */
type EdgeFields = [from: number, to: number, at: number, lineage: Key, manner: number, expression: string];

/**
 * A lineage is a node, and its edges are relationships that carry its key and their place in it. They are stored nowhere
 * else. While some job states the lineage they are FEEDS and DECIDES_ROWS_OF, and otherwise FED.
 */

const HOLDING = "FEEDS|DECIDES_ROWS_OF";
/** The pause before each reading. A commit that changes the type of relationships shows piece by piece. */
const READING_PAUSES_MS = [0, 10, 50, 250, 1000];

export class Lineages {
  constructor(private readonly cypher: Cypher) {}

  /** Adds those that are not there yet. Any number of workers may do so at once. */
  async add(rows: readonly Row<"lineages">[]): Promise<void> {
    if (rows.length === 0) return;
    const { labels, run } = this.cypher;
    const endsOf = ({ value }: Row<"lineages">): Key[] =>
      [...value.sources.map(({ dataset }) => dataset), value.output ?? []].flat();
    // A dataset's lock covers its columns. Taking them all first, in one order, keeps workers from deadlock.
    const [added = []] = await run<Key[]>(
      `UNWIND $datasets AS key MERGE (n:${labels.dataset} {key: key}) ON CREATE SET n:${this.cypher.labelled("dataset")}
       ${LOCK} WITH count(*) AS locked
       UNWIND $lineages AS item MERGE (lineage:${labels.lineage} {key: item[0]}) WITH lineage, item WHERE lineage.value IS NULL
       SET lineage:${labels.unsettled}, lineage.value = item[1], lineage.output = item[2], lineage.holds = true RETURN collect(item[0])`,
      {
        datasets: sortedUnique(rows.flatMap(endsOf)),
        lineages: rows.map(({ group, value }) => [group, JSON.stringify(nodeOf(value)), value.output ?? null]),
      },
    );
    const isNew = new Set(added);
    await this.addEdges(rows.filter(({ group }) => isNew.has(group)));
  }

  /** Puts their edges back into lineages as their nodes hold them. */
  async withEdges(keys: readonly Key[], nodes: readonly (LineageNode | undefined)[]): Promise<(Lineage | undefined)[]> {
    const lineages = nodes.map((node) => node && wholeLineage(node, []));
    const lacking = (): Key[] => sortedUnique(keys.filter((_, index) => nodes[index] && !lineages[index]));
    for (const pause of READING_PAUSES_MS) {
      if (lacking().length === 0) break;
      if (pause > 0) await sleep(pause);
      const read = new Map(await this.edgesOf(lacking()));
      for (const [index, node] of nodes.entries())
        lineages[index] ??= node && wholeLineage(node, read.get(keys[index] ?? "") ?? []);
    }
    if (lacking().length === 0) return lineages;
    throw new StoreError("A lineage in Neo4j lacks some of its relationships. Ask again, or rebuild the graph.");
  }

  /** Gives each lineage that is new, or that a job has taken up or given up, the type of relationships that it now calls for. */
  async settle(): Promise<void> {
    const { labels, run } = this.cypher;
    const settled = await run<[key: Key, holds: boolean, held: boolean]>(
      `MATCH (lineage:${labels.unsettled}) WHERE lineage.key IS NOT NULL REMOVE lineage:${labels.unsettled}
       WITH lineage, lineage.holds AS held, EXISTS { (lineage)<-[:STATES]-(:${labels.job}) } AS holds
       SET lineage.holds = holds RETURN [lineage.key, holds, held]`,
    );
    const those = (holds: boolean, held?: boolean): Key[] =>
      settled.flatMap((lineage) => (lineage[1] === holds && lineage[2] === (held ?? lineage[2]) ? lineage[0] : []));
    const retyped = (type: string): string => `CREATE (source)-[next:${type}]->(target) SET next = properties(edge) DELETE edge`;
    const decidesRows = `source:${labels.column} AND target:${labels.dataset}`;
    await Promise.all([
      this.withEach(those(false, true), HOLDING, retyped("FED")),
      this.withEach(those(true, false), "FED", `AND ${decidesRows} ${retyped("DECIDES_ROWS_OF")}`),
      this.withEach(those(true, false), "FED", retyped("FEEDS")),
      this.cypher.each(
        those(true),
        `MATCH (lineage:${labels.lineage} {key: item})<-[:STATES]-(job:${labels.job}) WITH lineage, min([job.name, job.namespace]) AS job
       MATCH (:${labels.dataset} {key: lineage.output})<-[edge:${HOLDING}]-() WHERE edge.lineage = lineage.key
       SET edge.job = job[0], edge.jobNamespace = job[1]`,
      ),
    ]);
  }

  async removeEdges(keys: readonly Key[]): Promise<void> {
    await this.withEach(keys, `${HOLDING}|FED`, "DELETE edge");
  }

  private async addEdges(rows: readonly Row<"lineages">[]): Promise<void> {
    const { labels, run } = this.cypher;
    const nodes = new ColumnNodes();
    const ends = { sources: [] as unknown[], values: [] as EdgeFields[], rows: [] as EdgeFields[] };
    const manners: ColumnEdge[] = [];
    for (const { group: key, value: lineage } of rows) {
      const { output, sources } = lineage;
      const feed = { key, output: output ?? null, sources: sources.map(({ dataset }) => dataset) };
      if (sources.length > 0) ends.sources.push(feed);
      if (!output) continue;
      const edges = sources.flatMap((source) => source.edges.map((edge) => ({ source, edge })));
      for (const [at, { source, edge }] of edges.entries()) {
        const target = edge.to === null ? nodes.dataset(output) : nodes.column(output, edge.to);
        const place = mannerIn(manners, withOwnOrigins(edge, source));
        const expression = edge.expression === undefined ? "" : `=${edge.expression}`;
        (edge.to === null ? ends.rows : ends.values).push([
          nodes.column(source.dataset, edge.from),
          target,
          at,
          key,
          place,
          expression,
        ]);
      }
    }
    const ofManner = MANNER.map((name, index) => `${name}: manner[${index}]`).join(", ");
    const create = (list: string, type: string, targets: string): string => `CALL (datasets, columns) {
      ${eachRow(list, ["from", "to", "at", "key", "place", "expression"], ["datasets", "columns"])}
      WITH columns[toInteger(from)] AS source, ${targets}[toInteger(to)] AS target, $manners[toInteger(place)] AS manner, at, key, expression
      CREATE (source)-[:${type} {at: toInteger(at), lineage: key, ${ofManner},
        expression: CASE WHEN expression <> '' THEN substring(expression, 1) END}]->(target) }`;
    const ofColumns =
      ends.values.length + ends.rows.length > 0 &&
      run(
        `${nodes.merging(this.cypher)} ${create("$values", "FEEDS", "columns")} ${create("$rows", "DECIDES_ROWS_OF", "datasets")}`,
        {
          ...nodes.parameters(),
          values: asText(ends.values),
          rows: asText(ends.rows),
          manners: manners.map(mannerOf),
        },
      );
    const ofDatasets = this.cypher.each(
      ends.sources,
      `MATCH (lineage:${labels.lineage} {key: item.key}) OPTIONAL MATCH (output:${labels.dataset} {key: item.output})
       WITH item, coalesce(output, lineage) AS target UNWIND item.sources AS key MATCH (source:${labels.dataset} {key: key})
       CREATE (source)-[:FEEDS {lineage: item.key}]->(target)`,
    );
    await Promise.all([ofColumns, ofDatasets]);
  }

  private edgesOf(keys: readonly Key[]): Promise<[Key, EdgeRead[]][]> {
    const properties = [...MANNER, "expression"].map((name) => `edge.${name}`).join(", ");
    return this.withEach(
      keys,
      `${HOLDING}|FED`,
      `AND edge.at IS NOT NULL
       WITH edge.lineage AS key, collect([source.name, CASE WHEN target <> end THEN target.name END, ${properties}, edge.at]) AS edges
       RETURN [key, edges]`,
    );
  }

  /** Binds each `edge` of these lineages, from `source` to `target`. All lineages of one output are found in one pass. */
  private async withEach<Field>(keys: readonly Key[], types: string, rest: string): Promise<Field[]> {
    const { lineage, dataset, column } = this.cypher.labels;
    return this.cypher.each<Field>(
      keys,
      `MATCH (lineage:${lineage} {key: item}) OPTIONAL MATCH (output:${dataset} {key: lineage.output})
       WITH coalesce(output, lineage) AS end, collect(item) AS keys
       UNWIND [end] + [(end)-[:HAS_COLUMN]->(column:${column}) | column] AS target
       MATCH (source)-[edge:${types}]->(target) WHERE edge.lineage IN keys ${rest}`,
    );
  }
}
