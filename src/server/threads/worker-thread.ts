import { parentPort, workerData } from "node:worker_threads";
import { Worker } from "../../derive/worker.js";
import { CommitFeed } from "../../features/incidents/watch/commit-feed.js";
import { Watcher } from "../../features/incidents/watch/watcher.js";
import { Log } from "../../graph/log.js";
import { openBuffer, openStore } from "../adapters.js";
import { isCluster, namingOf } from "../config.js";
import { dutiesOf } from "../duties.js";
import { createLogger } from "../logger.js";
import { signingKeyOf } from "../signing-key.js";
import { MeasuredSqlReader } from "../sql-measures.js";
import { TrialHost } from "./trial-host.js";
import type { WorkerReport, WorkerStart } from "./worker-host.js";

const REPORT_MILLISECONDS = 250;

const { config, seat, lastFailure } = workerData as WorkerStart;
const tell = (report: WorkerReport): void => parentPort?.postMessage(report);
const logger = createLogger(config);
const [opened, buffer] = await Promise.all([openStore(config), openBuffer(config, logger)]);
const sql = new MeasuredSqlReader(config.sqlSeconds);
const feed = new CommitFeed(opened);
const { store } = feed;
const incidents = new Watcher({ feed, buffer, sql, isDemo: config.demo }, (error) =>
  logger.error({ err: error }, "Incidents could not be evaluated."),
);
const scrub = async (): Promise<void> => {
  tell({ scrubbing: true });
  await Promise.resolve(store.scrub?.())
    .then(() => buffer.scrub?.())
    .finally(() => tell({ scrubbing: false }));
};
const worker = new Worker({
  store,
  buffer,
  sql,
  naming: namingOf(config),
  limits: config,
  seat: isCluster(config) ? seat : undefined,
  trials: new TrialHost(config),
  lastFailure,
  watch: (step) => tell({ step }),
  warn: (message) => logger.error(message),
  duties: dutiesOf(config, { store, log: new Log(store), scrub, sql, signingKey: signingKeyOf(config) }, incidents, logger),
  report: (error) => logger.error({ err: error }, "The worker cannot derive the graph. It keeps trying."),
});
await worker.start();

const report = (): void => tell({ problem: worker.problem() });
const reporting = setInterval(report, REPORT_MILLISECONDS);
report();

parentPort?.once("message", async () => {
  clearInterval(reporting);
  await worker.stop();
  await Promise.all([buffer.close(), sql.close()]);
  await store.close();
  process.exit(0);
});
