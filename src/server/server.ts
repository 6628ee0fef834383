import type { AddressInfo } from "node:net";
import { Server as TlsServer } from "node:tls";
import { SqlReader } from "../derive/sql/sql-reader.js";
import { GraphService } from "../features/service.js";
import { GRAPH_REVISION } from "../graph/progress.js";
import type { Channel } from "../model/messages.js";
import { acceptSessionCookies } from "./access/cookies.js";
import { openGate } from "./access/gate.js";
import { guardRoutes } from "./access/guard.js";
import { claimData, openBuffer, openStore } from "./adapters.js";
import { createApp } from "./app.js";
import { type Config, MEGABYTE } from "./config.js";
import { inProcess, type Send } from "./in-process.js";
import { createLogger } from "./logger.js";
import { Metrics, serveMetrics } from "./metrics.js";
import { checkNaming } from "./naming-check.js";
import { RequestBodies } from "./request-body.js";
import { auditRoutes } from "./routes/audit.js";
import { erasureRoutes } from "./routes/erasures.js";
import { graphqlRoute } from "./routes/graphql.js";
import { type Checks, healthRoutes, problemOf } from "./routes/health.js";
import { intakeRoutes } from "./routes/intake.js";
import { logRoutes } from "./routes/log.js";
import { type McpEndpoint, mcpRoutes } from "./routes/mcp.js";
import { signInRoutes } from "./routes/sign-in.js";
import { webAppRoutes } from "./routes/web-app.js";
import { signingKeyOf } from "./signing-key.js";
import { CourierHost } from "./threads/courier-host.js";
import { QueryHost } from "./threads/query-host.js";
import { WorkerHost } from "./threads/worker-host.js";
import { followRenewals, readCertificate } from "./tls.js";

export interface RunningServer {
  url: string;
  /** Reaches it from this process, whatever names its certificate is for. */
  send: Send;
  /** Why it must not go on, where that shows only once the store answers. */
  lateRefusal: Promise<Error | undefined>;
  /** Finishes the requests and the work in hand, then closes everything. */
  stop(): Promise<void>;
}

/** The one place where the parts are wired together. */
export async function startServer(config: Config, mcp: McpEndpoint, channels: readonly Channel[]): Promise<RunningServer> {
  const closers: (() => unknown)[] = [];
  const stop = async (): Promise<void> => {
    for (const close of closers.splice(0).reverse()) await close();
  };
  try {
    const logger = createLogger(config);
    const certificate = readCertificate(config);
    closers.push(await claimData(config));
    const signingKey = signingKeyOf(config);
    const store = await openStore(config);
    closers.push(() => store.close());
    const stopping = new AbortController();
    closers.push(() => stopping.abort());
    const { lateRefusal } = await checkNaming(store, config, stopping.signal);
    const buffer = await openBuffer(config, logger);
    closers.push(() => buffer.close());
    const checks: Checks = { store: () => problemOf(store.counter(GRAPH_REVISION)), buffer: () => problemOf(buffer.checkRoom()) };

    if (config.role !== "api") {
      const worker = new WorkerHost(config, logger);
      closers.push(() => worker.stop());
      checks.worker = () => worker.problem();
    }

    const gate = await openGate(config, store, logger);
    closers.push(() => gate.close());
    checks.keys = () => gate.problem();
    const app = createApp(config, logger, certificate);
    if (app.server instanceof TlsServer) closers.push(followRenewals(app.server, config, logger));
    const bodies = new RequestBodies(config.maxInFlightMb * MEGABYTE);
    const metrics = new Metrics(store, buffer, bodies);
    closers.push(async () => metrics.close());
    if (config.oidcClientId) acceptSessionCookies(app, config, gate.registers.trail);
    guardRoutes(app, gate);
    serveMetrics(app, metrics);
    app.register(healthRoutes, { checks });
    if (config.role !== "worker") {
      const sql = new SqlReader(config.sqlSeconds);
      closers.push(() => sql.close());
      app.register(webAppRoutes);
      app.register(intakeRoutes, { config, store, buffer, bodies, metrics });
      app.register(signInRoutes, { config, store });
      app.register(mcpRoutes, { config, bodies, mcp });
      const service = new GraphService(store, buffer, sql, config);
      const queries = new QueryHost(config, gate.registers, logger);
      closers.push(() => queries.stop());
      checks.queries = () => queries.problem();
      app.register(graphqlRoute, { queries, bodies, metrics });
      app.register(auditRoutes, { service, signingKey });
      app.register(erasureRoutes, { service, queries, signingKey });
      app.register(logRoutes, { config, service });
    }
    closers.push(() => app.close());
    await app.listen({ host: config.host, port: config.port });
    const { address, port } = app.server.address() as AddressInfo;
    const host = config.host.includes(":") ? `[${config.host}]` : config.host;
    const url = `${certificate ? "https" : "http"}://${host}:${port}`;
    if (channels.length > 0) {
      const servesPages = config.role !== "worker" && address !== "0.0.0.0" && address !== "::";
      const origin = config.publicUrl?.replace(/\/$/, "") ?? (servesPages ? url : undefined);
      if (!origin) logger.warn("Alerts will have no links, since --public-url is not set.");
      const courier = new CourierHost({ config, channels, origin }, logger);
      closers.push(() => courier.stop());
      checks.channels = () => courier.problem();
    }
    return { url, send: inProcess(app), lateRefusal, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
