import { randomUUID } from "node:crypto";
import { eventsOf, jobNameOf, startOfDay } from "./events.js";
import { measuresOf } from "./warehouse.js";

const DATASETS_PER = { dashboard: 50, contract: 100, gold: 100, term: 400, tag: 2000, failure: 2000 };
const TABLES_PER_DASHBOARD = 2;
const TABLES_PER_TEST = 3;
const OWNERS = 20;
const FACET = { _producer: "https://example.com/bench", _schemaURL: "https://example.com/bench/facet.json" };

/** Incidents and costs are about the present, so the days sent are the last before this one. */
export const today = () => Math.floor((Date.now() - Date.parse(startOfDay(0))) / 86_400_000);

const spread = (items, count) => Array.from({ length: count }, (_, at) => items[Math.floor((at * items.length) / count)]);

/** What a company adds to its warehouse, in proportion to its size, so that every page of the web app has work to do. */
export function estateOf(warehouse) {
  const { tables, built } = warehouse;
  const countOf = (kind) => Math.ceil(tables.length / DATASETS_PER[kind]);
  const layer = (name) => tables.filter((table) => table.layer === name);
  const shown = spread(layer("reports"), countOf("dashboard") * TABLES_PER_DASHBOARD);
  return {
    ...warehouse,
    dashboards: Array.from({ length: countOf("dashboard") }, (_, at) => ({
      name: `dashboard_${at}`,
      inputs: shown.slice(at * TABLES_PER_DASHBOARD, (at + 1) * TABLES_PER_DASHBOARD),
    })),
    gold: tables.slice(-countOf("gold")),
    contracted: tables.slice(-countOf("contract")),
    termed: spread(layer("core"), countOf("term")).map((table) => measuresOf(table)[0]),
    personal: spread(layer("raw"), countOf("tag")).map((table) => measuresOf(table)[0]),
    failing: spread(built, countOf("failure")),
  };
}

export const creditsOf = ({ index }) => 1 + (index % 7);

/** A day's runs, in which each build gives its cost and its table's owner, and some their tests. */
export function dayOf(estate, day, { sql } = {}) {
  const events = eventsOf(estate, { from: day, sql });
  const tables = new Map(estate.built.map((table) => [table.name, table]));
  const bodies = events.bodies.map((body) => {
    const event = JSON.parse(body);
    const [output] = event.outputs;
    if (event.eventType !== "COMPLETE" || !output) return body;
    const table = tables.get(output.name);
    event.run.facets.headwater_cost = { ...FACET, credits: creditsOf(table) };
    output.facets.ownership = { ...FACET, owners: [{ name: `team_${table.index % OWNERS}` }] };
    if (table.index % TABLES_PER_TEST === 0)
      output.facets.dataQualityAssertions = { ...FACET, assertions: [{ assertion: "unique", column: "id", success: true }] };
    return Buffer.from(JSON.stringify(event));
  });
  return { ...events, bodies };
}

/** The dashboards, and a failed run of each failing table's job. */
export function lastEventsOf({ namespace, dashboards, failing }) {
  const named = ({ name }) => ({ namespace, name });
  const runOf = (eventType, job, inputs, output) => ({
    eventType,
    eventTime: new Date().toISOString(),
    producer: FACET._producer,
    run: { runId: randomUUID() },
    job,
    inputs: inputs.map(named),
    outputs: [output],
  });
  const shown = dashboards.map(({ name, inputs }) => {
    const inputFields = inputs.map((table) => ({ ...named(table), field: measuresOf(table)[0].name }));
    const facets = {
      datasetType: { ...FACET, datasetType: "DASHBOARD" },
      columnLineage: { ...FACET, fields: { total: { inputFields } } },
    };
    return runOf("COMPLETE", { namespace: "bi", name }, inputs, { namespace: "bi", name, facets });
  });
  const failed = failing.map((table) =>
    runOf("FAIL", { namespace: "bench", name: jobNameOf(table) }, table.inputs, named(table)),
  );
  const events = [...shown, ...failed].flatMap((end) => [{ ...end, eventType: "START" }, end]);
  return { bodies: events.map((event) => Buffer.from(JSON.stringify(event))), lastRunIds: [shown[0].run.runId] };
}

function contractOf({ name, columns }, latencyDays) {
  const properties = columns.map((column) => ({ name: column.name }));
  const contract = { apiVersion: "v3.1.0", kind: "DataContract", id: name, version: "1", status: "active" };
  const slaProperties = [{ property: "latency", value: latencyDays, unit: "d" }];
  return { path: `${name}.odcs.json`, json: JSON.stringify({ ...contract, schema: [{ name, properties }], slaProperties }) };
}

export function documentsOf({ database, gold, contracted, termed }) {
  const governance = {
    tiers: {
      bronze: { datasets: [`${database}.raw.*`] },
      silver: { datasets: [`${database}.core.*`], requires: ["owner"] },
      gold: { datasets: gold.map(({ name }) => name), requires: ["owner", "description", "contract", "tests"] },
    },
    glossary: termed.map(({ name, label }, at) => ({ term: `Term ${at}`, definition: `The agreed ${name}.`, columns: [label] })),
    roles: { analyst: { reads: [`${database}.marts.*`, `${database}.reports.*`] }, support: { reads: [`${database}.core.*`] } },
    masks: [{ tag: "pii", mask: "nullify", except: ["support"] }],
  };
  return [{ path: "governance.yaml", json: JSON.stringify(governance) }, ...contracted.map((table) => contractOf(table, 4))];
}
