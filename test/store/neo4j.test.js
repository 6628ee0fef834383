import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { privateNeo4j } from "../../scripts/services/index.js";
import { inOneMap } from "../../src/graph/neo4j/connection.js";
import { Cypher } from "../../src/graph/neo4j/cypher.js";
import { openNeo4jStore } from "../../src/graph/neo4j/neo4j-store.js";
import { Rows } from "../../src/graph/neo4j/rows.js";
import { labelsOf } from "../../src/graph/neo4j/schema.js";
import { STORAGE_FORMAT, StoreError, StoreRefusal } from "../../src/graph/store/store.js";
import { describeCluster, neo4jPlace } from "../support/adapters.js";
import { loopbackCertificate } from "../support/certificate.js";

const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 200 });

test.each([
  [{ url: "127.0.0.1:1" }, /not a Neo4j URL/],
  [{ url: "bolt://neo4j:secret@127.0.0.1:1" }, /^The Neo4j URL must not hold credentials[^:]*$/],
  [{ url: "bolt://127.0.0.1:1", labelPrefix: "a b" }, /label prefix/],
  [{ url: "bolt://127.0.0.1:1", caFile: "package.json" }, /no PEM certificate/],
])("refuses the options %j", async (options, message) => {
  await expect(openNeo4jStore(options)).rejects.toThrow(message);
});

describeCluster("the Neo4j store", () => {
  function freshPlace() {
    const place = neo4jPlace({ fresh: true });
    onTestFinished(() => place.dispose());
    return place;
  }

  test("sets itself up from several processes at once, and refuses a newer format", async () => {
    const place = freshPlace();
    const stores = await Promise.all([place.open(), place.open(), place.open()]);
    expect(await Promise.all(stores.map((store) => store.counter("c")))).toEqual([0, 0, 0]);
    expect(await place.cypher("MATCH (f:HeadwaterFormat) RETURN f.version AS version")).toEqual([{ version: STORAGE_FORMAT }]);
    await place.cypher("MATCH (f:HeadwaterFormat) SET f.version = f.version + 1");
    await expect(place.open()).rejects.toThrow(/Neo4j at .* has storage format \d+.*Upgrade Headwater/);
  });

  test("reads a few rows of a long group in one query, from the index and without sorting", async () => {
    const place = freshPlace();
    const store = await place.open();
    await store.commit(
      Array.from({ length: 5000 }, (_, index) => ({ table: "listings", group: "g", order: `${index}`, value: "" })),
    );
    const plans = [];
    const profile = async (cypher, parameters) => {
      const { records, summary } = await place.driver.executeQuery(...inOneMap(`PROFILE ${cypher}`, parameters));
      plans.push(summary.profile);
      return records.map((record) => record.get(0));
    };
    const rows = new Rows(new Cypher(profile, labelsOf(place.options.labelPrefix)));
    const ranges = [
      { group: "g", from: "2", limit: 3 },
      { group: "g", to: "7", descending: true, limit: 1 },
    ];
    await rows.scan("listings", ranges);
    await rows.count("listings", ranges);
    await rows.get("listings", [
      { group: "g", order: "7" },
      { group: "g", order: "8" },
    ]);

    const stepsOf = (plan) => [plan, ...plan.children.flatMap(stepsOf)];
    expect(plans).toHaveLength(3);
    for (const steps of plans.map(stepsOf)) {
      expect(steps.map(({ operatorType }) => operatorType).join()).not.toMatch(/Scan|Sort|Top/);
      expect(steps.reduce((sum, { dbHits }) => sum + dbHits, 0)).toBeLessThan(30);
    }
  });
});

describeCluster("the Neo4j store, on a server of its own with TLS and a password", () => {
  const password = "correct horse";
  const row = { table: "logIndex", group: "g", order: "", value: 1 };
  let certificate;
  let server;
  let options;
  let store;
  beforeAll(async () => {
    certificate = loopbackCertificate();
    server = await privateNeo4j({ password, tls: certificate, heapMegabytes: 400, pageCacheMegabytes: 32 });
    options = { url: server.url, user: "neo4j", password, caFile: certificate.certFile };
    store = await openNeo4jStore(options);
  });
  afterAll(async () => {
    await store.close();
    await server.destroy();
    certificate.remove();
  });

  test("opens before the server is up, says so, and works once it is", async () => {
    await expect(store.counter("c")).rejects.toThrow(/cannot be reached.*ECONNREFUSED/);
    await server.start();
    expect(await eventually(() => store.counter("c"))).toBe(0);
    expect(await store.commit([row], { counter: "c", expected: 0 })).toBe(true);
  }, 300_000);

  test.each([
    ["a wrong password", { password: "wrong" }, /refused access/],
    ["no password", { password: undefined }, /refused access/],
    ["an unknown authority", { caFile: undefined }, /certificate/i],
    ["an unknown database", { database: "absent" }, /absent/],
  ])("names the cause with %s", async (_, overrides, message) => {
    const refused = await openNeo4jStore({ ...options, ...overrides });
    onTestFinished(() => refused.close());
    await expect(refused.counter("c")).rejects.toThrow(message);
  });

  test("tells a commit that it has no memory for from an outage", async () => {
    const sources = Array.from({ length: 1000 }, (_, index) => ({ dataset: `${index}`, edges: [] }));
    const job = { table: "jobs", group: "j", order: "", value: { namespace: "etl", name: "n".repeat(2 ** 21) } };
    const flow = { table: "flows", group: "out", order: "j", value: { head: { statements: [{ lineage: "l" }] } } };
    // Each of the relationships gets the job's name.
    const lineage = { table: "lineages", group: "l", order: "", value: { output: "out", sources } };
    await expect(store.commit([job, lineage, flow])).rejects.toThrow(StoreRefusal);
    expect(await store.get("jobs", [job])).toEqual([undefined]);
  });

  test("gives up on a frozen server, and carries on when it thaws", async () => {
    expect(await store.counter("c")).toBe(1);
    server.pause();
    onTestFinished(() => server.resume());
    const abandoned = store.commit([{ ...row, value: 2 }], { counter: "c", expected: 1 });
    await expect(abandoned).rejects.toThrow(/has not answered/);
    server.resume();
    expect(await eventually(() => store.get("logIndex", [row]))).toEqual([1]);
    expect(await store.commit([], { counter: "c", expected: 1 })).toBe(true);
  });

  test("keeps its commits through a crash of the server", async () => {
    await server.kill();
    await expect(store.get("logIndex", [row])).rejects.toThrow(StoreError);
    await server.start();
    expect([await eventually(() => store.get("logIndex", [row])), await store.counter("c")]).toEqual([[1], 2]);
  }, 300_000);
});
