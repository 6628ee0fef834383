import { atLeast, count, inMs, perSecond, row } from "../harness/rows.js";
import { withScope } from "../harness/scope.js";
import { deliver, median, percentile, ROUNDS_TO_WARM_A_JVM, timeAfterWarmUp, warmUp } from "../harness/timing.js";
import { startCluster } from "../systems/cluster.js";
import { DataRentgen, MAX_DEPTH } from "../systems/data-rentgen.js";
import { installDataRentgen, VERSION } from "../systems/data-rentgen-install.js";
import { Headwater } from "../systems/headwater.js";
import { postgresVersion } from "../systems/postgres.js";
import { eventsOf } from "../warehouse/events.js";
import { questionsOf } from "../warehouse/questions.js";
import { generateWarehouse } from "../warehouse/warehouse.js";
import { QUESTIONS } from "./queries.js";

const REPEATED_DAYS = 3;
/** One round of either system can be a fifth faster or slower than the next. */
const ROUNDS = 3;
const QUESTIONS_ASKED = 80;
const WARM_UP_SHARE = 0.25;
const NO_MARQUEZ =
  "Marquez is not measured: its server, `io.github.marquezproject:marquez-api`, could not be fetched with Maven.";

const medianRound = (rounds) => rounds.toSorted((a, b) => a.queryable - b.queryable)[rounds.length >> 1];

/** What every system goes through, alone on the machine: the same events, then the same questions. */
function trial({ peerDatasets: datasets, seed }, start) {
  return withScope(async (scope) => {
    const system = await start(scope);
    const figures = { warmUp: await warmUp(system, { datasets, seed }, ROUNDS_TO_WARM_A_JVM), rounds: [] };
    const warehouses = Array.from({ length: ROUNDS }, (_, at) =>
      generateWarehouse({ datasets, seed: seed + ROUNDS_TO_WARM_A_JVM + 1 + at, database: `dw${at}` }),
    );
    for (const warehouse of warehouses)
      figures.rounds.push({
        new: await deliver(system, eventsOf(warehouse, { from: 0 })),
        repeats: await deliver(system, eventsOf(warehouse, { from: 1, count: REPEATED_DAYS })),
      });
    for (const kind of ["new", "repeats"]) figures[kind] = medianRound(figures.rounds.map((round) => round[kind]));
    for (const [kind, shape] of Object.entries(QUESTIONS)) {
      const questions = questionsOf(warehouses.at(-1), {
        ...shape,
        deepest: MAX_DEPTH,
        count: Math.min(QUESTIONS_ASKED, datasets),
      });
      const times = await timeAfterWarmUp(questions, (question) => system[kind](question), WARM_UP_SHARE);
      figures[kind] = { questions: times.length, p50: median(times), p95: percentile(times, 95) };
    }
    return { ...figures, lostRuns: system.lostRuns };
  });
}

const SYSTEMS = {
  embedded: (options) => trial(options, (scope) => new Headwater(scope, options, "peers-embedded").start()),
  cluster: (options) => trial(options, (scope) => startCluster(scope, options)),
  async "data-rentgen"(options) {
    const [python, postgres] = [await installDataRentgen(), await postgresVersion()];
    return { postgres, ...(await trial(options, (scope) => new DataRentgen().start(scope, python))) };
  },
};
export const SYSTEM_NAMES = Object.keys(SYSTEMS);

export async function besidePeers(options) {
  const figures = {};
  const notes = [NO_MARQUEZ];
  let failed = false;
  for (const name of options.systems) {
    console.error(`  ${name}...`);
    try {
      figures[name] = await SYSTEMS[name](options);
    } catch (error) {
      notes.push(`**${name} is not measured.** ${error.message}`);
      failed ||= name !== "data-rentgen";
    }
  }
  const { embedded, cluster, "data-rentgen": peer } = figures;
  if (peer) notes.push(`The peer is Data.Rentgen ${VERSION}, on Kafka and PostgreSQL ${peer.postgres}.`);
  if (peer?.lostRuns) notes.push(`It did not store the lineage of ${peer.lostRuns} runs, which count as stored here.`);

  const size = `${count(options.peerDatasets)} datasets`;
  const compare = (measure, ours, theirs, { show, ratioOf, target }) =>
    row(`${measure} (${size})`, {
      target,
      ours: ours && show(ours),
      beside: theirs && `Data.Rentgen: ${show(theirs)}`,
      ratio: ours && theirs && ratioOf(ours, theirs),
    });
  const rate = (measure, system, kind, target) =>
    compare(measure, system?.[kind].queryable, peer?.[kind].queryable, { show: perSecond, ratioOf: (a, b) => a / b, target });
  const time = (measure, system, kind, target) =>
    compare(measure, system?.[kind].p95, peer?.[kind].p95, { show: inMs, ratioOf: (a, b) => b / a, target });
  const rows = [
    row(`Repeated runs made queryable, embedded, beside Marquez (${size})`, {
      target: atLeast(20, "times Marquez"),
      ours: embedded && perSecond(embedded.repeats.queryable),
    }),
    rate("Repeated runs made queryable, embedded", embedded, "repeats"),
    rate("New lineage made queryable, embedded", embedded, "new"),
    rate("Repeated runs made queryable on Kafka and Neo4j", cluster, "repeats", atLeast(3, "times the peer")),
    rate("New lineage made queryable on Kafka and Neo4j", cluster, "new", atLeast(1.2, "times the peer")),
    ...Object.entries(QUESTIONS).flatMap(([kind, { title }]) => [
      time(`${title}, p95, embedded`, embedded, kind, atLeast(10, "times as fast as the peer")),
      time(`${title}, p95, on Neo4j`, cluster, kind, { ...atLeast(1), text: "no slower than the peer" }),
    ]),
  ];
  return { rows, figures, notes, failed };
}
