import { atLeast, figure, perSecond, row, under } from "../harness/rows.js";
import { withScope } from "../harness/scope.js";
import { deliver, ROUNDS_TO_WARM_A_JVM, warmUp } from "../harness/timing.js";
import { startServices } from "../systems/cluster.js";
import { Headwater } from "../systems/headwater.js";
import { eventsOf } from "../warehouse/events.js";
import { generateWarehouse } from "../warehouse/warehouse.js";

const WORKERS = ["worker1", "worker2", "worker3"];
const REPEATED_DAYS = 3;

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** All work that can be shared is shared evenly, so what the busiest worker uses beyond the others is what only it can do. */
function serialCost({ cpuMsPerEvent }) {
  const [busiest, ...others] = WORKERS.map((name) => cpuMsPerEvent[name]).sort((a, b) => b - a);
  const ms = busiest - sum(others) / others.length;
  return { ms, percent: (100 * ms) / (cpuMsPerEvent.headwater + busiest + sum(others)) };
}

/** One `api` process and three workers. */
export async function threeWorkers(options) {
  const { peerDatasets: datasets, seed } = options;
  const figures = await withScope(async (scope) => {
    const { flags, processes } = await startServices(scope);
    const start = (label, role) => new Headwater(scope, options, label, [...flags, "--role", role]).start();
    const api = await start("api", "api");
    const workers = await Promise.all(WORKERS.map((name) => start(name, "worker")));
    for (const [at, name] of WORKERS.entries()) processes[name] = workers[at].processes.headwater;
    Object.assign(api.processes, processes);
    await warmUp(api, { datasets, seed }, ROUNDS_TO_WARM_A_JVM);

    const warehouse = generateWarehouse({ datasets, seed });
    const textsRead = () => Promise.all(workers.map((worker) => worker.sqlTextsRead()));
    const before = await textsRead();
    const first = await deliver(api, eventsOf(warehouse, { from: 0 }));
    const sqlTexts = (await textsRead()).map((count, at) => count - before[at]);
    const repeats = await deliver(api, eventsOf(warehouse, { from: 1, count: REPEATED_DAYS }));
    return { new: { ...first, serial: serialCost(first) }, repeats: { ...repeats, serial: serialCost(repeats) }, sqlTexts };
  });
  const share = (measure, value, target) => row(measure, { target, ours: `${figure(value)}%`, value });
  const rows = [
    ...Object.entries({ new: "new lineage", repeats: "repeated runs" }).flatMap(([kind, title]) => [
      row(`With three workers, ${title} made queryable`, { ours: perSecond(figures[kind].queryable) }),
      share(
        `Headwater's processor time that only one process can do, ${title}`,
        figures[kind].serial.percent,
        under(15, "percent"),
      ),
    ]),
    share(
      "With three workers, the least share of SQL that one reads",
      (100 * Math.min(...figures.sqlTexts)) / sum(figures.sqlTexts),
      atLeast(20, "percent"),
    ),
  ];
  return { rows, figures };
}
