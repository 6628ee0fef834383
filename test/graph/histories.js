import fc from "fast-check";

/** Seeded histories over a handful of datasets, so that changes, failures, aliases, cycles and late schemas all collide. */

const DB = "postgres://db:5432";
const TABLES = ["a", "b", "c", "d", "e"];
const COLUMNS = ["id", "x", "y", "z"];

export const tableName = (table) => ({ namespace: DB, name: `shop.public.${table}` });
const pathName = (table) => ({ namespace: "s3://lake", name: `data/${table}` });
export const ALL_NAMES = TABLES.flatMap((table) => [tableName(table), pathName(table)]);
export const JOBS = ["load", "clean", "join", "report"];
export const hourOf = (hour) => new Date(Date.UTC(2026, 2, 1, hour)).toISOString();

const table = fc.constantFrom(...TABLES);
const column = fc.constantFrom(...COLUMNS);
const columns = fc.shuffledSubarray(COLUMNS, { minLength: 1 });
const maybe = (value, oneIn = 2) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, { arbitrary: value, weight: 1 });
const hour = fc.integer({ min: 0, max: 12 });

const dataset = fc.record({
  table,
  spelling: fc.constantFrom("table", "table", "table", "table", "other scheme", "path", "partition"),
  schema: maybe(columns, 3),
  symlinkTo: maybe(fc.oneof(fc.constant("own"), fc.constant("own"), table), 8),
  owner: maybe(fc.constantFrom("finance", "growth"), 6),
  version: maybe(fc.constantFrom("1", "2"), 6),
});

const runParts = {
  kind: fc.constantFrom("run", "run", "run", "run", "job"),
  job: fc.constantFrom(...JOBS),
  start: hour,
  hours: fc.integer({ min: 0, max: 3 }),
  end: fc.constantFrom("COMPLETE", "COMPLETE", "COMPLETE", "COMPLETE", "FAIL", undefined),
  startTells: fc.constantFrom("all", "all", "inputs", "sql", "no start"),
  producer: fc.constantFrom("", "", "", "DBT", "SPARK"),
  streaming: maybe(fc.constant(true), 10),
  parent: maybe(fc.nat({ max: 3 }), 3),
  inputs: fc.array(dataset, { maxLength: 2 }),
  outputs: fc.array(dataset, { maxLength: 2 }),
  lifecycle: maybe(fc.constantFrom("OVERWRITE", "DROP", "RENAME"), 4),
  sql: maybe(fc.constantFrom("star", "star", "columns", "join", "insert", "unreadable"), 2),
  facet: maybe(fc.tuple(column, column), 4),
  named: fc.tuple(table, column, column),
};
const run = fc.record(runParts);

const description = fc.record({ kind: fc.constant("dataset"), at: hour, dataset });
const correction = fc.record({
  kind: fc.constantFrom("join", "part", "retireJob"),
  at: hour,
  table,
  other: table,
  job: fc.constantFrom(...JOBS),
});

const textsOf = (steps) => steps.flatMap(eventsOf).map((event) => JSON.stringify(event));
const historyOf = (...steps) => fc.array(fc.oneof(...steps), { minLength: 3, maxLength: 16, size: "max" }).map(textsOf);

export const history = historyOf(
  { arbitrary: run, weight: 8 },
  { arbitrary: description, weight: 3 },
  { arbitrary: correction, weight: 1 },
);

const MORE_STARS = ["union", "namedFirst", "unionByName", "append", "widen", "narrow", "create", "script", "selfFiltered"];
const AMENDING = ["alter", "unlessThere", "prune"];
const tangledTable = fc.constantFrom(...TABLES.slice(0, 3));
const tangledColumn = fc.constantFrom(...COLUMNS, "X");
const tangledDataset = (schemaOneIn) =>
  fc.record({
    table: tangledTable,
    spelling: fc.constantFrom("table", "table", "other scheme"),
    schema: maybe(fc.oneof(columns, fc.constantFrom(["ID", "X"], ["id", "z", "z.inner"])), schemaOneIn),
  });
const tangledRun = fc.record({
  ...runParts,
  parent: maybe(fc.nat({ max: 3 })),
  inputs: fc.array(tangledDataset(10), { minLength: 1, maxLength: 2 }),
  outputs: fc.array(tangledDataset(6), { minLength: 1, maxLength: 1 }),
  sql: maybe(fc.constantFrom("star", "star", "star", "columns", "join", "insert", ...MORE_STARS, ...AMENDING), 1),
  named: fc.tuple(fc.oneof(tangledTable, table), tangledColumn, tangledColumn),
});

/** Three tables that copy each other with few schemas, under runs that often name each other as parents. */
export const tangledHistory = historyOf(
  { arbitrary: tangledRun, weight: 8 },
  { arbitrary: fc.record({ kind: fc.constant("dataset"), at: hour, dataset: tangledDataset(1) }), weight: 1 },
);

const jobName = fc.constantFrom(...JOBS);
const lineageSource = fc.oneof(
  fc.record({ table, field: maybe(column) }),
  fc.record({ job: maybe(jobName, 1), run: maybe(fc.nat({ max: 3 }), 4) }),
);
const lineageEntry = fc.record({
  target: fc.oneof(fc.record({ table }), fc.record({ table }), fc.record({ job: maybe(jobName) })),
  sources: fc.array(lineageSource, { maxLength: 2 }),
  column: maybe(column, 3),
});
const reusingRun = fc.record({
  ...runParts,
  id: maybe(fc.nat({ max: 3 })),
  end: fc.constantFrom("COMPLETE", "COMPLETE", "COMPLETE", "FAIL", "FAIL, COMPLETE", undefined),
  entries: maybe(fc.array(lineageEntry, { minLength: 1, maxLength: 3 }), 3),
  trouble: maybe(fc.constantFrom("extractionError", "malformed", "test", "jobDependencies"), 4),
  rows: maybe(fc.nat({ max: 9 })),
  description: maybe(fc.constantFrom("one", "two"), 3),
});

/** A job that stops, while another goes on replacing its table. */
const takeover = fc.tuple(jobName, jobName, table, table, fc.integer({ min: 1, max: 12 })).map(([old, next, from, to, later]) =>
  [
    [old, -6],
    [old, -4],
    [old, -2],
    [next, later],
  ].map(([job, start]) => ({
    kind: "run",
    job,
    start,
    hours: 0,
    end: "COMPLETE",
    startTells: "all",
    producer: "",
    lifecycle: "OVERWRITE",
    inputs: [{ table: from }],
    outputs: [{ table: to }],
    named: [from],
  })),
);

/** Run ids that are used again and by other jobs, lineage through jobs, failed writes, take-overs and facets that cannot be read. */
export const reusedIdHistory = fc
  .tuple(
    fc.array(fc.oneof({ arbitrary: reusingRun, weight: 6 }, { arbitrary: description, weight: 1 }), {
      minLength: 3,
      maxLength: 12,
      size: "max",
    }),
    maybe(takeover),
  )
  .map(([steps, more = []]) => textsOf([...steps, ...more]));

function entryOf({ target, sources, column: to }) {
  const end = (one) =>
    one.table
      ? { type: "DATASET", ...tableName(one.table), field: one.field }
      : {
          type: "JOB",
          ...(one.job && { namespace: "jobs", name: one.job }),
          runId: one.run === undefined ? undefined : `run-${one.run}`,
        };
  const inputs = sources.map(end);
  return { ...end(target), ...(to && target.table ? { fields: { [to]: { inputs } } } : { inputs }) };
}

function troubleOf({ trouble, job }) {
  return {
    extractionError: { extractionError: { failedTasks: 1, errors: [{ errorMessage: "lost" }] } },
    malformed: { lineage: { entries: 7 } },
    test: { test: { tests: [{ name: "t", status: "fail" }] } },
    jobDependencies: { jobDependencies: { upstream: [{ job: { namespace: "jobs", name: JOBS.at(JOBS.indexOf(job) - 1) } }] } },
  }[trouble];
}

function nameOf({ table, spelling }) {
  if (spelling === "other scheme") return { ...tableName(table), namespace: "postgresql://DB" };
  if (spelling === "partition") return { namespace: "s3a://lake", name: `/data/${table}/day=1` };
  return spelling === "path" ? pathName(table) : tableName(table);
}

function datasetOf(spec, more = {}) {
  const { schema, symlinkTo, owner, version } = spec;
  const linked = symlinkTo && tableName(symlinkTo === "own" ? spec.table : symlinkTo);
  const facets = {
    schema: schema && { fields: schema.map((name) => ({ name, type: schema.length > 2 ? "text" : "int" })) },
    symlinks: linked && { identifiers: [{ ...linked, type: "TABLE" }] },
    ownership: owner && { owners: [{ name: owner }] },
    version: version && { datasetVersion: version },
  };
  return { ...nameOf(spec), facets: { ...facets, ...more } };
}

function sqlOf({ sql, inputs, outputs, named: [other, first, second] }) {
  const [from = other, joined = other] = inputs.map((input) => input.table);
  const to = outputs[0]?.table ?? other;
  return {
    star: `SELECT * FROM ${from}`,
    columns: `SELECT ${first} AS x, upper(${second}) AS y FROM ${from} WHERE z > 0`,
    join: `SELECT l.*, ${first} AS w FROM ${from} l JOIN ${joined} r ON l.id = r.id`,
    insert: `INSERT INTO ${to} SELECT ${first}, ${second} FROM ${from}`,
    union: `SELECT * FROM ${from} UNION ALL SELECT * FROM ${joined}`,
    namedFirst: `SELECT id, z FROM ${joined} UNION ALL SELECT * FROM ${from}`,
    unionByName: `SELECT ${first} FROM ${from} UNION ALL BY NAME SELECT * FROM ${joined}`,
    append: `INSERT INTO ${to} SELECT * FROM ${from}`,
    widen: `SELECT *, 1 AS w FROM ${from}`,
    narrow: `SELECT * EXCEPT (${first}) FROM ${from}`,
    create: `CREATE TABLE ${to} AS SELECT ${first}, l.* FROM ${from} l`,
    script: `CREATE TABLE ${other} AS SELECT * FROM ${from}; CREATE TABLE ${to} AS SELECT * FROM ${other}`,
    selfFiltered: `CREATE TABLE ${to} AS SELECT * FROM ${from} WHERE id NOT IN (SELECT ${first} FROM ${to})`,
    alter: `ALTER TABLE ${to} RENAME COLUMN ${first} TO ${second}; ALTER TABLE ${to} ADD COLUMN v int`,
    unlessThere: `CREATE TABLE IF NOT EXISTS ${to} AS SELECT * FROM ${from}`,
    prune: `DELETE FROM ${to} WHERE id IN (SELECT ${first} FROM ${from})`,
    unreadable: "FROBNICATE )(",
  }[sql];
}

function eventsOf(step, index) {
  if (step.kind === "dataset") return [{ eventTime: hourOf(step.at), dataset: datasetOf(step.dataset) }];
  if (step.kind === "retireJob")
    return [{ eventTime: hourOf(step.at), correction: { action: step.kind, job: { namespace: "jobs", name: step.job } } }];
  if (step.kind === "join" || step.kind === "part") {
    return [
      {
        eventTime: hourOf(step.at),
        correction: { action: step.kind, dataset: tableName(step.table), other: pathName(step.other) },
      },
    ];
  }
  const [source] = step.inputs;
  const outputFacets = {
    lifecycleStateChange: step.lifecycle && {
      lifecycleStateChange: step.lifecycle,
      previousIdentifier: tableName(step.named[0]),
    },
    columnLineage: step.facet &&
      source && { fields: { [step.facet[0]]: { inputFields: [{ ...nameOf(source), field: step.facet[1] }] } } },
    outputStatistics: step.rows === undefined ? undefined : { rowCount: step.rows },
    documentation: step.description && { description: step.description },
  };
  const jobType = { integration: step.producer, processingType: step.streaming ? "STREAMING" : "BATCH" };
  const job = (withSql) => ({
    namespace: "jobs",
    name: step.job,
    facets: {
      jobType,
      sql: withSql && step.sql ? { query: sqlOf(step) } : undefined,
      lineage: step.entries && { entries: step.entries.map(entryOf) },
    },
  });
  const inputs = step.inputs.map((input) => datasetOf(input));
  const whole = { job: job(true), inputs, outputs: step.outputs.map((output) => datasetOf(output, outputFacets)) };
  if (step.kind === "job") return [{ eventTime: hourOf(step.start), ...whole }];

  const run = {
    runId: `run-${step.id ?? index}`,
    facets: { parent: step.parent === undefined ? undefined : { run: { runId: `run-${step.parent}` } }, ...troubleOf(step) },
  };
  const told = { all: whole, inputs: { job: job(false), inputs }, sql: { job: job(true) } }[step.startTells];
  return [
    ...(told ? [{ eventTime: hourOf(step.start), eventType: "START", run, ...told }] : []),
    ...(step.end?.split(", ") ?? []).map((eventType) => ({
      eventTime: hourOf(step.start + step.hours),
      eventType,
      run,
      ...whole,
    })),
  ];
}

/** The same texts shuffled, some of them twice, and cut into batches. */
export function deliveryOf(texts) {
  return fc.tuple(fc.subarray(texts), fc.infiniteStream(fc.integer({ min: 1, max: 6 }))).chain(([repeats, sizes]) => {
    const all = [...texts, ...repeats];
    return fc.shuffledSubarray(all, { minLength: all.length }).map((shuffled) => {
      const batches = [];
      for (const rest = [...shuffled]; rest.length > 0; ) batches.push(rest.splice(0, sizes.next().value));
      return batches;
    });
  });
}
