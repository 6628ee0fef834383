import { counted, plain } from "../../../client/terminal.js";
import { FIGURES, type Figures, isNothing, minus, unitsOfRun } from "../../../model/costs.js";
import { mapInBatches } from "../../../model/groups.js";
import type { Name } from "../../../model/names.js";
import type { Period } from "../../../model/observed.js";
import { parseTime } from "../../../model/time.js";
import type { Client } from "../../client.js";
import { sendEvents, waitUntilVisible } from "../../event-sender.js";
import type { JsonRecord } from "../../files/json-records.js";
import { unlessForbidden } from "../items.js";
import { KnownTables } from "../known-tables.js";
import { isWholeName, type Place } from "../places.js";
import { KnownViews } from "./known-views.js";
import type { Query } from "./query.js";
import { QueryEvents } from "./query-events.js";
import { type QueryRun, QueryRuns } from "./query-runs.js";

export interface History {
  /** What answers about reads call it, such as `Snowflake query history`. */
  source: string;
  namespace: string;
  jobNamespace?: string;
  dialect?: string;
  /** For queries that do not say where they ran. */
  defaults: Place;
  /** In the order in which they started, at least within each session. If it throws, those before are still sent. */
  queries: AsyncIterable<Query>;
  /** Asked once all are read. False if some were left out, so that their period does not count as covered. */
  isWhole?(): boolean;
  fraction?(): number | undefined;
  /** What it covers, if not all from its first query to its last. */
  periods?: readonly Period[];
  /** Told of each run, whether or not the server has it. */
  onRun?(run: QueryRun): void;
}

interface RecordedCost {
  id: string;
  job: Name;
  lastEventAt: string;
  cost: Figures;
}

const RECORDED_COSTS = `query ($ids: [ID!]!) {
  recordedCosts(ids: $ids) { id job { namespace name } lastEventAt cost { ${FIGURES.join(" ")} } } }`;
const RUNS_AT_ONCE = 2000;
/** Away from a terminal, progress is a line for so many queries. */
const QUERIES_PER_LINE = 50_000;
const NAMES_SHOWN = 5;
const LOOKUPS_AT_ONCE = 16;

/** Sends the queries that the server lacks, in bounded memory, and prints what it did. */
export async function importQueries(client: Client, history: History): Promise<void> {
  await waitUntilVisible(client);
  const load = new Load(client, history, await KnownTables.onServer(client, history.namespace));
  await sendEvents(client, { name: history.source, records: load.records(), fraction: () => history.fraction?.() });
  for (const period of history.periods ?? [load.period]) await load.sendCoverage(period);
  await waitUntilVisible(client);
  load.report();
}

class Load {
  readonly period: Period = [Infinity, -Infinity];
  readonly #client: Client;
  readonly #history: History;
  readonly #runs: QueryRuns;
  readonly #views: KnownViews;
  readonly #events: QueryEvents;
  readonly #counts = { read: 0, sent: 0, known: 0, partial: 0, late: 0 };
  readonly #unplaced = new Set<string>();
  #mayRead = true;

  constructor(client: Client, history: History, known: KnownTables) {
    const { namespace, jobNamespace = namespace, dialect, defaults } = history;
    this.#client = client;
    this.#history = history;
    this.#runs = new QueryRuns(dialect, defaults, known);
    this.#views = new KnownViews(namespace, dialect, known, (query, variables) => this.#ask(query, variables));
    this.#events = new QueryEvents(namespace, jobNamespace, dialect);
  }

  async *records(): AsyncGenerator<JsonRecord> {
    const { period } = this;
    const batch: QueryRun[] = [];
    try {
      for await (const query of this.#history.queries) {
        period[0] = Math.min(period[0], query.start);
        period[1] = Math.max(period[1], query.start, query.end);
        batch.push(...this.#runs.of(query));
        if (batch.length >= RUNS_AT_ONCE) yield* this.#recordsOf(batch.splice(0));
        if (++this.#counts.read % QUERIES_PER_LINE === 0 && !process.stderr.isTTY)
          console.error(`${this.#counts.read.toLocaleString("en-US")} queries so far`);
      }
      batch.push(...this.#runs.end());
    } finally {
      yield* this.#recordsOf(batch);
    }
  }

  async sendCoverage([from, to]: Period): Promise<void> {
    const { source, namespace, isWhole } = this.#history;
    if (from > to || isWhole?.() === false) return;
    const known = await this.#ask<{ readSources: { name: string; periods: { from: string; to: string }[] }[] }>(
      "query ($namespace: String!) { readSources(namespace: $namespace) { name periods { from to } } }",
      { namespace },
    );
    const periods = known?.readSources.find(({ name }) => name === source)?.periods ?? [];
    if (periods.some((period) => (parseTime(period.from) ?? Infinity) <= from && (parseTime(period.to) ?? 0) >= to)) return;
    const [refusal] = (await this.#client.sendEvents([JSON.stringify(this.#events.ofCoverage(source, [from, to]))]))
      .failed_events;
    if (refusal) throw new Error(`The period of the history was not recorded: ${refusal.reason}`);
  }

  report(): void {
    const { read, sent, known, partial, late } = this.#counts;
    const queries = (count: number): string => `${count.toLocaleString("en-US")} ${count === 1 ? "query" : "queries"}`;
    const [fresh, old, idle] = [sent, known, read - sent - known].map((count) => count.toLocaleString("en-US"));
    console.log(`Read ${queries(read)}: ${fresh} new, ${old} already known, ${idle} that touch no table.`);
    if (late > 0) console.log(`Added the late cost of ${queries(late)}.`);
    if (partial > 0) console.error(`The lineage of ${queries(partial)} is incomplete, since not all of their SQL could be read.`);
    if (this.#unplaced.size > 0) {
      const names = [...this.#unplaced].join(", ");
      console.error(
        plain(
          `The history does not say where some tables are, such as ${names}. Import the catalog first, or give --database and --schema.`,
        ),
      );
    }
    if (!this.#mayRead) console.error(`The key may not read, so ${counted(sent, "run")} went again. The server keeps each once.`);
  }

  async *#recordsOf(runs: readonly QueryRun[]): AsyncGenerator<JsonRecord> {
    for (let start = 0; start < runs.length; start += RUNS_AT_ONCE) {
      const part = runs.slice(start, start + RUNS_AT_ONCE).map((run) => ({ run, id: this.#events.runId(run.query) }));
      const ids = part.map(({ id }) => id);
      const answer = await this.#ask<{ endedRuns: string[] }>("query ($ids: [ID!]!) { endedRuns(ids: $ids) }", { ids });
      const ended = new Set(answer?.endedRuns);
      for (const { run, id } of part) {
        this.#counts[ended.has(id) ? "known" : "sent"]++;
        const isNew = !ended.has(id);
        // Its parts go first, so that the server has them all once it has the run.
        const all = [...(run.parts ?? []), run];
        for (const one of all) this.#history.onRun?.(one);
        const told = isNew && all.some(({ work }) => work.move) ? await this.#withViews(all) : all;
        if (!isNew) continue;
        for (const { work } of told) this.#views.learn(work);
        this.#noteDoubts(told);
        for (const one of told) {
          const events = this.#events.ofRun(one, one.query === run.query ? id : this.#events.runId(one.query));
          for (const event of events) yield { where: `query ${run.query.id}`, text: JSON.stringify(event) };
        }
      }
      yield* this.#lateCosts(new Map(part.flatMap(({ run, id }) => (ended.has(id) ? [[id, run.query]] : []))));
    }
  }

  #withViews(runs: readonly QueryRun[]): Promise<QueryRun[]> {
    return mapInBatches(runs, (run) => this.#views.defining(run), LOOKUPS_AT_ONCE);
  }

  /** Snowflake gives a query its credits hours after it ended. Figures only grow, so an older export takes none back. */
  async *#lateCosts(known: ReadonlyMap<string, Query>): AsyncGenerator<JsonRecord> {
    const ids = [...known].flatMap(([id, { cost }]) => (cost?.credits || cost?.bytesBilled || cost?.slotMs ? id : []));
    const answer = ids.length > 0 ? await this.#ask<{ recordedCosts: RecordedCost[] }>(RECORDED_COSTS, { ids }) : undefined;
    for (const { id, job, lastEventAt, cost } of answer?.recordedCosts ?? []) {
      const query = known.get(id);
      if (!query?.cost || isNothing(minus(unitsOfRun(query.cost), unitsOfRun(cost)))) continue;
      this.#counts.late++;
      const event = this.#events.ofLateCost(query, id, job, (parseTime(lastEventAt) ?? query.end) + 1);
      yield { where: `query ${query.id}`, text: JSON.stringify(event) };
    }
  }

  #noteDoubts(runs: readonly QueryRun[]): void {
    if (runs.some(({ work }) => work.isPartial || work.shortfall)) this.#counts.partial++;
    for (const name of runs.flatMap(({ work }) => [...work.inputs, ...work.outputs.map((output) => output.name)]))
      if (this.#unplaced.size < NAMES_SHOWN && !isWholeName(name, this.#history.dialect)) this.#unplaced.add(name);
  }

  async #ask<Data>(query: string, variables: object): Promise<Data | undefined> {
    const answer = this.#mayRead ? await unlessForbidden(() => this.#client.query<Data>(query, variables)) : undefined;
    this.#mayRead = answer !== undefined;
    return answer;
  }
}
