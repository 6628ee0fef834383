import { writeFileSync } from "node:fs";
import { loadavg } from "node:os";
import { Command, InvalidArgumentError } from "commander";
import { closeAllScopes } from "./harness/scope.js";
import { dbtCheck } from "./measures/dbt-check.js";
import { besideHeavyQuery } from "./measures/fairness.js";
import { withContracts } from "./measures/incidents.js";
import { newFromFacets, newFromSql, repeatedRuns } from "./measures/intake.js";
import { webPages } from "./measures/pages.js";
import { besidePeers, SYSTEM_NAMES } from "./measures/peers.js";
import { underSaturation, walks, wideAnswer } from "./measures/queries.js";
import { queryHistory } from "./measures/query-history.js";
import { footprint, largerGraph, longerHistory } from "./measures/scale.js";
import { threeWorkers } from "./measures/workers.js";
import { machine, markdownOf } from "./report.js";
import { MIN_DATASETS } from "./warehouse/warehouse.js";

/** Each takes the options, and gives `{ rows, figures, notes }`. */
const MEASURES = {
  repeats: repeatedRuns,
  new: newFromFacets,
  "new-sql": newFromSql,
  queries: walks,
  wide: wideAnswer,
  graph: largerGraph,
  history: longerHistory,
  saturated: underSaturation,
  fairness: besideHeavyQuery,
  footprint,
  incidents: withContracts,
  pages: webPages,
  "dbt-check": dbtCheck,
  "query-history": queryHistory,
  peers: besidePeers,
  workers: threeWorkers,
};

const whole = (least, most) => (text) => {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
};

const someOf = (known) => (text) => {
  const names = text.split(",");
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new InvalidArgumentError(`"${unknown}" is not one of ${known.join(", ")}.`);
  return [...new Set(names)];
};

const options = new Command("npm run bench --")
  .description("Measures Headwater beside a bare server and its peers, on loopback. See docs/performance.md.")
  .option("--only <measure,...>", "the measures to run", someOf(Object.keys(MEASURES)), Object.keys(MEASURES))
  .option(
    "--datasets <number>",
    "the size of the warehouse; the larger graph has ten times as many",
    whole(MIN_DATASETS, 20_000),
    2000,
  )
  .option("--peer-datasets <number>", "the size of the warehouse in `peers` and `workers`", whole(MIN_DATASETS, 20_000), 1000)
  .option("--queries <number>", "the size of the history in `query-history`", whole(1000, 10_000_000), 30_000)
  .option("--systems <system,...>", "the systems in `peers`", someOf(SYSTEM_NAMES), SYSTEM_NAMES)
  .option("--seed <number>", "chooses the warehouse and the questions", whole(0, 2 ** 31), 1)
  .option("--json <file>", "also save every figure there")
  .option("--profile <folder>", "write CPU profiles of Headwater's threads there, which slows it")
  .parse()
  .opts();

let interrupted = false;
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, async () => {
    interrupted = true;
    await closeAllScopes();
    process.exit(130);
  });
}

const report = { options, machine: machine(), results: {} };
for (const name of options.only) {
  const startedAt = performance.now();
  console.error(`Measuring ${name}...`);
  const result = await MEASURES[name](options).catch((error) => ({
    rows: [],
    notes: [`**${name} failed.** ${error.message}`],
    failed: true,
  }));
  if (interrupted) break;
  if (result.failed) process.exitCode = 1;
  report.results[name] = { ...result, seconds: (performance.now() - startedAt) / 1000 };
  for (const { measure, ours } of result.rows) console.error(`  ${measure}: ${ours ?? "not measured"}`);
  for (const note of result.notes ?? []) console.error(`  ${note}`);
}
if (!interrupted) {
  Object.assign(report, { loadAfter: loadavg()[0], seconds: process.uptime() });
  console.log(markdownOf(report));
  if (options.json) writeFileSync(options.json, `${JSON.stringify(report, null, 2)}\n`);
}
