import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { ask } from "../harness/http.js";
import { post } from "../harness/load.js";
import { cpuMsOf, waitUntil } from "../harness/processes.js";
import { atLeast, count, figure, inMs, perSecond, row, under } from "../harness/rows.js";
import { withScope } from "../harness/scope.js";
import { deliver, warmUp } from "../harness/timing.js";
import { Headwater } from "../systems/headwater.js";
import { eventsOf, startOfDay } from "../warehouse/events.js";
import { WrongAnswer } from "../warehouse/questions.js";
import { generateWarehouse } from "../warehouse/warehouse.js";

const DATASETS_PER_CONTRACT = 10;
/** With and without the contracts. In this order, the growth of the history weighs on both alike. */
const STRETCHES = [false, true, true, false];
const DAY_MS = 86_400_000;
const MS_PER_TABLE = 4;
const EVENT_TIME = '"eventTime":"';

async function query({ port }, text, variables) {
  const { data, errors } = (await ask(port, "/graphql", { body: JSON.stringify({ query: text, variables }) })).json();
  if (errors) throw new Error(`Headwater refused a query: ${errors[0].message}`);
  return Object.values(data)[0];
}

/** For the tables furthest downstream, so that most of the graph lies above a promise. No tables withdraw all. */
async function applyContracts(server, tables) {
  const documents = tables.map(({ name, columns }) => {
    const properties = columns.map((column) => ({ name: column.name }));
    const contract = { apiVersion: "v3.1.0", kind: "DataContract", id: name, version: "1", status: "active" };
    const slaProperties = [{ property: "latency", value: 26, unit: "h" }];
    return { path: `${name}.odcs.json`, json: JSON.stringify({ ...contract, schema: [{ name, properties }], slaProperties }) };
  });
  const folder = { withdrawAll: true, gzipped: gzipSync(JSON.stringify(documents)).toString("base64") };
  const plan = await query(server, "mutation ($folder: PromiseFolder!) { applyPromises(folder: $folder) { applied } }", {
    folder,
  });
  if (!plan.applied) throw new WrongAnswer("The contracts were not applied.");
}

/** Fails a new job that reads the last table, and gives the milliseconds until its incident is open. */
async function timeToIncident(server, { namespace, built }, name) {
  const table = built.at(-1);
  const job = { namespace: "bench", name: `copy.${name}` };
  const run = { eventType: "FAIL", eventTime: new Date().toISOString(), producer: "bench", run: { runId: randomUUID() }, job };
  const startedAt = performance.now();
  await ask(server.port, server.intake.path, {
    body: JSON.stringify({
      ...run,
      inputs: [{ namespace, name: table.name }],
      outputs: [{ namespace, name: `dw.copies.${name}` }],
    }),
  });
  const isOpen = async () => {
    const { nodes } = await query(server, "{ incidents(kind: RUN_FAILED) { nodes { symptoms { job { name } } } } }");
    return nodes.some(({ symptoms }) => symptoms.some((symptom) => symptom.job?.name === job.name));
  };
  await waitUntil("the incident is open", isOpen, 200);
  return performance.now() - startedAt;
}

/**
 * Gives a function that makes the next day's events. Incidents are about the present, and old events would be taken for an import.
 * So each day is squeezed into a short time, which ends about now.
 */
function liveDays(warehouse) {
  const length = MS_PER_TABLE * warehouse.tables.length;
  let [day, start] = [-1, -Infinity];
  return () => {
    const events = eventsOf(warehouse, { from: ++day, sql: false });
    const midnight = Date.parse(startOfDay(day));
    start = Math.max(start + length, Date.now() - length);
    for (const body of events.bodies) {
      const at = body.indexOf(EVENT_TIME) + EVENT_TIME.length;
      const time = Date.parse(body.latin1Slice(at, body.indexOf('"', at)));
      body.write(new Date(start + ((time - midnight) / DAY_MS) * length).toISOString(), at);
    }
    return events;
  };
}

/** One job fails early in the day, and one after it. The clock runs until that has its incident, so all before it is evaluated. */
async function timedDay(server, warehouse, events, name) {
  const [cpuBefore, startedAt] = [cpuMsOf(server.processes.headwater), performance.now()];
  const [openMs] = await Promise.all([
    sleep(500).then(() => timeToIncident(server, warehouse, `during_${name}`)),
    post(server.intake, events.bodies).then(() => server.settle()),
  ]);
  await timeToIncident(server, warehouse, `after_${name}`);
  const [ms, cpuMs] = [performance.now() - startedAt, cpuMsOf(server.processes.headwater) - cpuBefore];
  await server.verify(events);
  return { events: events.bodies.length, ms, cpuMs, openMs };
}

function survey(options, contracts) {
  return withScope(async (scope) => {
    const server = await new Headwater(scope, options, "incidents").start();
    await warmUp(server, options);
    const warehouse = generateWarehouse({ datasets: options.datasets, seed: options.seed });
    const nextDay = liveDays(warehouse);
    await deliver(server, nextDay());
    // The first repeat costs more than later ones, which would flatter the contracts.
    await deliver(server, nextDay());
    const days = [];
    for (const [index, isPromised] of STRETCHES.entries()) {
      const cpuBefore = cpuMsOf(server.processes.headwater);
      if (index > 0 && isPromised !== STRETCHES[index - 1])
        await applyContracts(server, isPromised ? warehouse.built.slice(-contracts) : []);
      await timeToIncident(server, warehouse, `before_${index}`);
      const setUpCpuMs = cpuMsOf(server.processes.headwater) - cpuBefore;
      days.push({ isPromised, setUpCpuMs, ...(await timedDay(server, warehouse, nextDay(), index)) });
    }
    return days;
  });
}

function totalOf(days) {
  const sum = (field) => days.reduce((total, day) => total + day[field], 0);
  const openMs = Math.max(...days.map((day) => day.openMs));
  return { evaluated: (sum("events") / sum("ms")) * 1000, cpuMsPerEvent: sum("cpuMs") / sum("events"), openMs };
}

export async function withContracts(options) {
  const contracts = Math.ceil(options.datasets / DATASETS_PER_CONTRACT);
  const days = await survey(options, contracts);
  const [promised, without] = [true, false].map((wanted) => totalOf(days.filter(({ isPromised }) => isPromised === wanted)));
  const rows = [
    row(
      `Repeated runs made queryable and evaluated, with ${count(options.datasets)} datasets and ${count(contracts)} contracts`,
      {
        target: atLeast(0.9, "of the rate with none"),
        ours: perSecond(promised.evaluated),
        beside: `none: ${perSecond(without.evaluated)}`,
        ratio: promised.evaluated / without.evaluated,
      },
    ),
    row("Processor time for each of those events", {
      ours: inMs(promised.cpuMsPerEvent),
      beside: `none: ${inMs(without.cpuMsPerEvent)}`,
      ratio: promised.cpuMsPerEvent / without.cpuMsPerEvent,
    }),
    row("Processor time to apply those contracts, and evaluate them for the first time", {
      ours: `${figure(days.find(({ isPromised }) => isPromised).setUpCpuMs / 1000)} s`,
    }),
    row("From a failed run to its incident, during a day's events", {
      target: under(60, "s"),
      ours: `${figure(promised.openMs / 1000)} s`,
      value: promised.openMs / 1000,
    }),
  ];
  return { rows, figures: { promised, without, days } };
}
