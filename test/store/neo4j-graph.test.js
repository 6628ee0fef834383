import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { REBUILT_TABLES } from "../../src/graph/store/tables.js";
import { NO_JOB_PREFIX, NO_OUTPUT } from "../../src/model/records.js";
import { stampOf } from "../../src/model/stamp.js";
import { parseTime } from "../../src/model/time.js";
import { describeCluster, neo4jPlace } from "../support/adapters.js";

const put = (table, group, value, order = "") => ({ table, group, order, value });
const stamp = (time) => stampOf(parseTime(time), false, "0".repeat(12));
const dataset = (key, { columns, members = [key], name = key } = {}) =>
  put("datasets", key, { namespace: "db", name, members, history: columns ? [{ columns }] : [] });
const job = (key) => put("jobs", key, { namespace: "etl", name: `${key} job` });
const edge = (from, to, more) => ({
  from,
  to,
  kind: to ? "DIRECT" : "INDIRECT",
  subtypes: [to ? "IDENTITY" : "FILTER"],
  origins: ["SQL"],
  ...more,
});
const lineage = (key, source, edges, output = "mart") =>
  put("lineages", key, { output, sources: [{ dataset: source, origins: ["SQL"], edges }] });
const flow = (output, job, lineages, settledAt = "1") =>
  put(
    "flows",
    output,
    { job, output, head: lineages && { statements: lineages.map((key) => ({ lineage: key })) }, settledAt },
    job,
  );
const run = (key, more) =>
  put("activities", key, {
    kind: "run",
    runId: `${key}-id`,
    first: stamp("2026-01-02"),
    facts: { job: ["", "load"] },
    derived: [],
    ...more,
  });

const WAREHOUSE = [
  dataset("raw", { columns: "rawColumns" }),
  dataset("mart"),
  put("columnLists", "rawColumns", [{ name: "amount", type: "int" }, { name: "unused" }]),
  job("load"),
  job("fix"),
  lineage("sum", "raw", [
    edge("amount", "total", { subtypes: ["AGGREGATION"], expression: "sum(amount)" }),
    edge("status", null),
  ]),
  lineage("copy", "raw", [edge("amount", "total")]),
];

describeCluster("the graph in Neo4j", () => {
  let place;
  let store;
  beforeAll(async () => {
    place = neo4jPlace();
    store = await place.open();
  });
  afterEach(async () => {
    await store.clear(REBUILT_TABLES);
    expect(
      await place.cypher("MATCH (n:HeadwaterDataset|HeadwaterColumn|HeadwaterJob|HeadwaterRun|HeadwaterLineage) RETURN n"),
    ).toEqual([]);
  });
  afterAll(() => place.dispose());

  async function lines(types, suffix = "''") {
    const rows = await place.cypher(`MATCH (a:Dataset|Column|Job|Run)-[r:${types}]->(b:Dataset|Column|Job)
      RETURN coalesce(a.name, a.id) + ' ' + type(r) + ' ' + b.name + coalesce(${suffix}, '') AS line`);
    return rows.map(({ line }) => line).sort();
  }
  const edges = () => lines("FEEDS|DECIDES_ROWS_OF|BUILDS|USES", "' by ' + r.job");

  test("holds datasets, columns and edges", async () => {
    await store.commit([...WAREHOUSE, flow("mart", "load", ["sum"])]);
    expect(await edges()).toEqual([
      "amount FEEDS total",
      "load job BUILDS mart",
      "raw FEEDS mart by load job",
      "status DECIDES_ROWS_OF mart by load job",
    ]);
    const found = await place.cypher(`MATCH (:Dataset {namespace: 'db', name: 'raw'})-[:HAS_COLUMN]->(c)-[r:FEEDS]->()
      RETURN c.type AS type, r.kind AS kind, r.subtypes AS subtypes, r.expression AS expression`);
    expect(found).toEqual([{ type: "int", kind: "DIRECT", subtypes: ["AGGREGATION"], expression: "sum(amount)" }]);
  });

  test("leaves the edges alone when a run repeats", async () => {
    const marked = "MATCH (:Column)-[r:FEEDS]->() RETURN r.marked AS marked";
    await store.commit([...WAREHOUSE, flow("mart", "load", ["sum"])]);
    await place.cypher("MATCH (:Column)-[r:FEEDS]->() SET r.marked = true");
    await store.commit([...WAREHOUSE, flow("mart", "load", ["sum", "sum"], "2")]);
    expect(await place.cypher(marked)).toEqual([{ marked: true }]);
  });

  test("answers from the relationships that a person sees, and keeps no second copy of them", async () => {
    const edges = [
      edge("b", "y", { origins: ["EVENT", "SQL"], masking: true, byStar: true, picks: true, expression: "\0 é\n😀" }),
      edge("a", null, { subtypes: [] }),
      edge("a", "y", { kind: "INDIRECT", expression: "" }),
      edge("y", "y"),
      edge("\x1f", "z", { expression: "a\x1fb" }),
    ];
    const sources = [
      { dataset: "empty", origins: ["EVENT"], edges: [] },
      { dataset: "mart", origins: ["EVENT", "SQL"], edges },
      { dataset: "raw", origins: ["SQL"], edges: edges.toReversed() },
    ];
    const all = [
      put("lineages", "odd", { output: "mart", sources }),
      lineage("broken", "raw", [edge("\ud800", "z")]),
      ...WAREHOUSE.slice(-2),
    ];
    await store.commit(all);
    await store.commit(all);
    expect(await store.get("lineages", all)).toEqual(all.map(({ value }) => value));

    await place.cypher("MATCH ()-[r:FEEDS {expression: 'sum(amount)'}]->(:Column) SET r.expression = 'edited'");
    expect((await store.get("lineages", [{ group: "sum", order: "" }]))[0].sources[0].edges[0].expression).toBe("edited");
    await place.cypher("MATCH ()-[r:FEEDS {expression: 'edited'}]->(:Column) DELETE r");
    await expect(store.get("lineages", [{ group: "sum", order: "" }])).rejects.toThrow("lacks some of its relationships");
  });

  test("takes the same lineages from several workers at once, each once, and none once the graph was emptied", async () => {
    const workers = [store, await place.open(), await place.open()];
    const many = Array.from({ length: 40 }, (_, at) => lineage(`l${at}`, `t${at % 7}`, [edge("a", "a")], `t${at % 5}`));
    const guard = { counter: "generation", expected: 0, shared: true };
    const kept = await Promise.all(workers.map((worker, at) => worker.commit(at % 2 ? many : many.toReversed(), guard)));
    await store.commit([], { counter: "generation", expected: 0 });
    expect([kept, await store.commit([lineage("late", "t1", [edge("a", "b")])], guard)]).toEqual([[true, true, true], false]);
    expect(await place.cypher("MATCH (c:Column) RETURN count(c) AS columns, sum(COUNT { (c)-[:FEEDS]->() }) AS edges")).toEqual([
      { columns: 7, edges: 40 },
    ]);
  });

  test("shows only the lineage that some job states today as FEEDS, and still answers for the rest", async () => {
    const stored = () => store.get("lineages", WAREHOUSE.slice(-2));
    const summed = [
      "amount FEEDS total",
      "load job BUILDS mart",
      "raw FEEDS mart by load job",
      "status DECIDES_ROWS_OF mart by load job",
    ];
    await store.commit([...WAREHOUSE, flow("mart", "load", ["sum"]), flow("mart", "fix", ["copy"])]);
    await store.commit([flow("mart", "load", ["copy"])]);
    expect(await edges()).toEqual([
      "amount FEEDS total",
      "fix job BUILDS mart",
      "load job BUILDS mart",
      "raw FEEDS mart by fix job",
    ]);
    expect(await lines("FED")).toEqual(["amount FED total", "raw FED mart", "status FED mart"]);
    expect(await stored()).toEqual(WAREHOUSE.slice(-2).map(({ value }) => value));

    await store.commit([flow("mart", "load", ["sum"]), flow("mart", "fix", null)]);
    expect(await edges()).toEqual(summed);
    await store.commit([put("lineages", "copy", undefined)]);
    expect([await edges(), await lines("FED"), await stored()]).toEqual([summed, [], [WAREHOUSE.at(-2).value, undefined]]);
  });

  test("holds a job that only reads, lineage without a job, and a table that feeds itself", async () => {
    const lineages = [
      put("lineages", "reads", { sources: [{ dataset: "raw", edges: [] }] }),
      lineage("self", "raw", [edge("amount", "total")], "raw"),
    ];
    await store.commit([
      ...WAREHOUSE,
      ...lineages,
      flow(NO_OUTPUT, "fix", ["reads"]),
      flow("raw", `${NO_JOB_PREFIX}raw`, ["self"]),
    ]);
    expect(await edges()).toEqual(["amount FEEDS total", "fix job USES raw", "raw FEEDS raw"]);
    await store.commit([flow(NO_OUTPUT, "fix", null), flow("raw", `${NO_JOB_PREFIX}raw`, null)]);
    expect(await edges()).toEqual([]);
  });

  test("follows schemas and aliases, with names of any length", async () => {
    const name = "n".repeat(40_000);
    await store.commit([...WAREHOUSE.slice(0, 3), dataset("path", { members: ["raw", "path"] })]);
    expect(await lines("ALIAS_OF")).toEqual(["path ALIAS_OF raw"]);
    await store.commit([
      dataset("path", { name }),
      dataset("raw", { columns: "later" }),
      put("columnLists", "later", [{ name }]),
    ]);
    expect(await lines("ALIAS_OF|HAS_COLUMN")).toEqual([`raw HAS_COLUMN ${name}`]);
  });

  test("follows a run from its start to its end", async () => {
    const start = stamp("2026-01-02T03:04:05.000006Z");
    const runs = () =>
      place.cypher("MATCH (r:Run) RETURN r.state AS state, toString(r.startedAt) AS start, toString(r.endedAt) AS end");
    await store.commit([
      ...WAREHOUSE,
      run("r", { start, derived: ["touches|raw|1r", "touches|mart|1w", "touches|job:load|1r"] }),
      run("declared", { kind: "job", derived: ["touches|mart|0w"] }),
    ]);
    expect(await runs()).toEqual([{ state: "RUNNING", start: "2026-01-02T03:04:05.000006Z", end: null }]);

    await store.commit([
      run("r", {
        start,
        end: [stamp("9999-12-31"), "FAILED"],
        facts: { job: ["", "fix"] },
        derived: ["touches|raw|1r", "touches|mart|2w"],
      }),
    ]);
    expect(await runs()).toMatchObject([{ state: "FAILED", end: "9999-12-31T00:00:00Z" }]);
    expect(await lines("READ|WROTE|RUN_OF")).toEqual(["r-id READ raw", "r-id RUN_OF fix job", "r-id WROTE mart"]);
    await store.commit([put("activities", "r", undefined)]);
    expect(await runs()).toEqual([]);
  });

  test("joins each of many sources to each of many outputs with as many relationships as there are of both", async () => {
    const many = (prefix) => Array.from({ length: 200 }, (_, index) => `${prefix}${index}`);
    const wide = put("lineages", "wide", { sources: many("in").map((key) => ({ dataset: key, edges: [] })) });
    const datasets = [...many("in"), ...many("out")].map((key) => dataset(key));
    const counts = () =>
      place.cypher(`MATCH (:Dataset {name: 'in7'})-[:FEEDS*1..20]->(output:Dataset)
        RETURN count(DISTINCT output) AS reached, COUNT { (:HeadwaterLineage)-[:FEEDS]-(:Dataset) } AS relationships`);
    await store.commit([job("load"), ...datasets, wide, ...many("out").map((key) => flow(key, "load", ["wide"]))]);
    expect(await counts()).toEqual([{ reached: 200, relationships: 400 }]);
    await store.commit([flow("out1", "load", null)]);
    expect(await counts()).toEqual([{ reached: 199, relationships: 399 }]);
  });

  test("holds nothing when the guard fails", async () => {
    expect(await store.commit([...WAREHOUSE, flow("mart", "load", ["sum"])], { counter: "graph", expected: 5 })).toBe(false);
    expect(await place.cypher("MATCH (n:Dataset) RETURN n")).toEqual([]);
  });
});
