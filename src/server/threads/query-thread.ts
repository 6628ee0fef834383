import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { SqlReader } from "../../derive/sql/sql-reader.js";
import { type Papers, Pass, type Registers } from "../../features/access/pass.js";
import { appliedDocuments, wholePromises } from "../../features/promises/in-force.js";
import { GraphService } from "../../features/service.js";
import { createContentCache } from "../../graph/store/records.js";
import { createEndpoint, type GraphqlReply, type GraphqlRequest } from "../../graphql/endpoint.js";
import { openBuffer, openStore } from "../adapters.js";
import { type Config, isCluster } from "../config.js";
import { createLogger } from "../logger.js";
import { answerMap } from "./map-answer.js";
import { connectThreads } from "./thread-calls.js";

export interface QueryAnswer extends Omit<GraphqlReply, "text"> {
  bytes: Uint8Array;
  /** The asker was refused something. */
  refused: boolean;
}

export interface QueryThread {
  ready(): Promise<void>;
  answer(request: GraphqlRequest, papers: Papers, requestId: string): Promise<QueryAnswer>;
  erasureMap(body: Uint8Array, papers: Papers): Promise<{ bytes: Uint8Array }>;
  close(): Promise<void>;
}

/** What the main thread offers in return. */
export interface RegisterCalls {
  callRegister(name: keyof Registers, method: string, args: unknown[]): Promise<unknown>;
}

/** With columns, at about 120 bytes each. What is not cached is quick to read from SQLite, and slow to read from Neo4j. */
const CACHED_EDGES = { embedded: 160_000, cluster: 400_000 };

const config = workerData as Config;
const logger = createLogger(config);
const [store, buffer] = await Promise.all([openStore(config), openBuffer(config, logger)]);
const sql = new SqlReader(config.sqlSeconds);
const content = createContentCache(CACHED_EDGES[isCluster(config) ? "cluster" : "embedded"]);
const service = new GraphService(store, buffer, sql, config, content);
const endpoint = createEndpoint(service, config);

const host: RegisterCalls = connectThreads<RegisterCalls, QueryThread>(parentPort as MessagePort, {
  async ready() {},
  async answer(request, papers, requestId) {
    const pass = passOf(papers);
    const report = (error: unknown): void => logger.error({ err: error, requestId }, "A query failed.");
    const { text, ...reply } = await endpoint(request, pass, report);
    return { ...reply, bytes: bytesOf(text), refused: pass.refused };
  },
  async erasureMap(body, papers) {
    return { bytes: bytesOf(await answerMap(service, config, body, passOf(papers))) };
  },
  async close() {
    await Promise.all([buffer.close(), sql.close()]);
    await store.close();
  },
});

function passOf({ identity, action, address }: Papers): Pass {
  return new Pass(identity, registers, action, address);
}

/** They are handed over, so they must not be part of Buffer's pool. This takes half the time of a TextEncoder. */
function bytesOf(text: string): Uint8Array {
  const bytes = Buffer.allocUnsafeSlow(Buffer.byteLength(text));
  bytes.write(text);
  return bytes;
}

function remoteRegister<Name extends keyof Registers>(name: Name): Registers[Name] {
  return new Proxy({} as Registers[Name], {
    get:
      (_target, method: string) =>
      (...args: unknown[]) =>
        host.callRegister(name, method, args),
  });
}

// Keys and the audit trail stay with the gate, so that a revoked key is refused at once.
const registers: Registers = { keys: remoteRegister("keys"), trail: remoteRegister("trail") };

/** It takes seconds in a large warehouse, which the first page would have to wait for. */
async function matchPromises(): Promise<void> {
  const reading = await service.read();
  if ((await appliedDocuments(reading)).length > 0) await wholePromises(reading);
}

// If it fails, the first question that needs them tries again.
matchPromises().catch(() => undefined);

// Work that a limit or an earlier error has abandoned must not end the other queries.
process.on("unhandledRejection", (error) => logger.warn({ err: error }, "Abandoned work of a query failed."));
