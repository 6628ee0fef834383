import { eventsOf } from "../warehouse/events.js";
import { generateWarehouse } from "../warehouse/warehouse.js";
import { post } from "./load.js";
import { cpuMsOf } from "./processes.js";

/** By nearest rank. */
export function percentile(values, percent) {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil((percent / 100) * values.length) - 1)];
}

export const median = (values) => percentile(values, 50);

const cpuOf = ({ processes = {} }) => Object.entries(processes).map(([name, pid]) => [name, cpuMsOf(pid)]);

/** Sends events and waits until queries see them all. Both rates are in events a second, from the first request. */
export async function deliver(system, events) {
  const cpuBefore = cpuOf(system);
  const { startedAt, milliseconds, senderCores } = await post(system.intake, events.bodies);
  const stillMs = (await system.settle(events)) ?? 0;
  const total = performance.now() - stillMs - startedAt;
  const count = events.bodies.length;
  const cpuMsPerEvent = Object.fromEntries(cpuOf(system).map(([name, ms], at) => [name, (ms - cpuBefore[at][1]) / count]));
  await system.verify(events);
  const bytes = events.bodies.reduce((sum, body) => sum + body.length, 0);
  return {
    events: count,
    meanBytes: bytes / count,
    acknowledged: (count / milliseconds) * 1000,
    queryable: (count / total) * 1000,
    cpuMsPerEvent,
    senderCores,
  };
}

const WARM_UP_DATASETS = 1000;
/** Neo4j's JVM is still compiling in the third round, and spends as long on that as on the work. */
export const ROUNDS_TO_WARM_A_JVM = 4;

/** Lets every JIT compile the way of a new and of a repeated run, on warehouses that share nothing with the measured one. */
export async function warmUp(system, { datasets, seed }, rounds = 1) {
  const figures = [];
  for (let round = 1; round <= rounds; round++) {
    const size = Math.min(WARM_UP_DATASETS, datasets);
    const warehouse = generateWarehouse({ datasets: size, seed: seed + round, database: `warmup${round}` });
    figures.push({
      new: await deliver(system, eventsOf(warehouse, { from: 0 })),
      repeats: await deliver(system, eventsOf(warehouse, { from: 1, count: 2 })),
    });
  }
  return figures;
}

/** Asks each question once, one at a time, and gives their times. */
export async function timeEach(questions, answer) {
  const times = [];
  for (const question of questions) times.push(await answer(question));
  return times;
}

/** The first `share` of the questions warm the server up, and the others are timed. */
export async function timeAfterWarmUp(questions, answer, share = 0.5) {
  return (await timeEach(questions, answer)).slice(Math.floor(questions.length * share));
}
