import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import neo4j from "neo4j-driver";
import { describe } from "vitest";
import { openNeo4jStore } from "../../src/graph/neo4j/neo4j-store.js";
import { openSqliteStore } from "../../src/graph/sqlite/sqlite-store.js";
import { Client } from "../../src/ingest/buffer/kafka/client.js";
import { openKafkaBuffer } from "../../src/ingest/buffer/kafka-buffer.js";
import { openSqliteBuffer } from "../../src/ingest/buffer/sqlite-buffer.js";
import { borrowPrefix, dropSchema, everyLabel, NEO4J_URL, uniqueName } from "./label-prefixes.js";

export { NEO4J_URL, uniqueName };

/** Suites on Kafka and Neo4j run only when asked for. Once asked for, a missing server fails them. */
export const CLUSTER = ["1", "all"].includes(process.env.HEADWATER_TEST_CLUSTER);
export const ALL_ON_CLUSTER = process.env.HEADWATER_TEST_CLUSTER === "all";
export const KAFKA_BROKERS = (process.env.HEADWATER_TEST_KAFKA_BROKERS ?? "127.0.0.1:9092").split(",");
export const MAX_EVENT_BYTES = 32 * 2 ** 20;

export const EMBEDDED = { name: "embedded", store: sqliteStorePlace, buffer: sqliteBufferPlace };
const CLUSTERED = { name: "cluster", store: neo4jPlace, buffer: kafkaPlace };
/** For a suite that is too costly to run twice. */
export const ONE_MODE = ALL_ON_CLUSTER ? CLUSTERED : EMBEDDED;

export const describeCluster = describe.skipIf(!CLUSTER);

/**
 * Calls `define(mode)` in a suite for each mode. `mode.store()` and `mode.buffer()` each give an empty place of its own:
 * `open()` opens an adapter on it, as often as needed, and `dispose()` closes them all and removes the data.
 * In cluster mode, a place's `options` are what a server needs to reach it.
 */
export function describeEachMode(title, define) {
  describe(`${title}, embedded`, () => define(EMBEDDED));
  describeCluster(`${title}, cluster`, () => define(CLUSTERED));
}

/** The same for rules that lie above the ports. They take long on a cluster, so only `npm run test:all` has them there. */
export function describeRules(title, define) {
  if (ALL_ON_CLUSTER) describeEachMode(title, define);
  else describe(`${title}, embedded`, () => define(EMBEDDED));
}

function place(details, open, remove) {
  const opened = [];
  return {
    ...details,
    async open(overrides = {}) {
      const adapter = await open(overrides);
      opened.push(adapter);
      return adapter;
    },
    async dispose() {
      await Promise.all(opened.splice(0).map((adapter) => adapter.close()));
      await remove();
    },
  };
}

function folderPlace(open) {
  const folder = mkdtempSync(join(tmpdir(), "headwater-test-"));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  return place({ folder }, (overrides) => open(folder, overrides), remove);
}

export function sqliteStorePlace() {
  return folderPlace(openSqliteStore);
}

export function sqliteBufferPlace() {
  return folderPlace((folder, overrides) => openSqliteBuffer(folder, { maxPendingBytes: 2 ** 30, ...overrides }));
}

/**
 * Its `cypher(text, parameters)` gives plain objects, and reads `:Dataset` and the like as this place's labels.
 * Only a `fresh` one is sure to have no constraints yet.
 */
export function neo4jPlace({ fresh = false } = {}) {
  const borrowed = fresh ? undefined : borrowPrefix();
  const options = { url: NEO4J_URL, labelPrefix: borrowed?.prefix ?? uniqueName() };
  const driver = neo4j.driver(NEO4J_URL, undefined, { disableLosslessIntegers: true });
  const cypher = async (text, parameters) => {
    const prefixed = text.replace(/(?<=[:|])(Dataset|Column|Job|Run|Headwater\w+)\b/g, `${options.labelPrefix}$1`);
    const session = driver.session();
    const { records } = await session.run(prefixed, parameters).finally(() => session.close());
    return records.map((record) => record.toObject());
  };
  const remove = async () => {
    const labels = everyLabel(options.labelPrefix);
    await cypher(`MATCH (n:${labels.join("|")}) CALL (n) { DETACH DELETE n } IN TRANSACTIONS`);
    if (borrowed) borrowed.release();
    else await dropSchema(driver, options.labelPrefix);
    await driver.close();
  };
  return place({ options, cypher, driver }, (overrides) => openNeo4jStore({ ...options, ...overrides }), remove);
}

/** It has one topic for producers to write to directly, `options.extraTopics[0]`. */
export function kafkaPlace() {
  const name = uniqueName();
  const options = {
    brokers: KAFKA_BROKERS,
    topic: name,
    group: name,
    extraTopics: [`${name}-direct`],
    maxEventBytes: MAX_EVENT_BYTES,
    partitions: 3,
  };
  const remove = () =>
    withKafka(options, async (kafka) => {
      const admin = kafka.admin();
      await admin.connect();
      await admin.deleteTopics({ topics: (await admin.listTopics()).filter((topic) => topic.startsWith(name)) });
    });
  return place({ options }, (overrides) => openKafkaBuffer({ ...options, ...overrides }), remove);
}

/** Lends a kafkajs client, and drops its connections afterwards. */
export async function withKafka(options, work) {
  const client = new Client(options);
  try {
    return await work(client.kafka);
  } finally {
    client.discard();
  }
}
