import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { answerMap } from "../../src/server/threads/map-answer.js";
import { channelsFile, startReceiver } from "../channels/receivers.js";
import { ADMIN_KEY, as, createKey, EVENTUALLY } from "../govern/helpers.js";
import { applyDocuments } from "../promises/helpers.js";
import { EMBEDDED, startServer } from "../support/server.js";
import { datasetEvent, runEvent, useErase } from "./helpers.js";

const ANN = "ann.lee@example.com";
const app = (table) => ({ namespace: "mysql://app:3306", name: `app.${table}` });
const lake = (name, facets) => ({ namespace: "s3://lake", name, facets });
const ICEBERG = { namespace: "hive://metastore", name: "gold.people" };
const owned = (name) => ({ ownership: { owners: [{ name }] } });
const refersTo = (column, table) => ({
  headwater_keys: {
    primaryKey: ["id"],
    foreignKeys: [{ columns: [column], references: { name: `app.${table}`, columns: ["id"] } }],
  },
});
const copied = (source, columns) => ({
  columnLineage: {
    fields: Object.fromEntries(Object.entries(columns).map(([to, field]) => [to, { inputFields: [{ ...source, field }] }])),
  },
});
const loadPeople = (at) =>
  runEvent(
    "people",
    [app("customers")],
    [{ ...ICEBERG, facets: { storage: { storageLayer: "iceberg" }, catalog: { name: "main" } } }],
    {
      sql: "INSERT INTO gold.people (email_hash) SELECT md5(lower(email)) FROM app.customers",
      at,
    },
  );
const loadOrders = (at, name = "orders") =>
  runEvent(
    name,
    [app("orders")],
    [lake(name, { storage: { storageLayer: "delta" }, ...copied(app("orders"), { customer: "customer_id" }) })],
    { at },
  );

describe("an erasure case with no database at hand", () => {
  const server = {};
  const erase = useErase(server);
  let [admin, receiver, channels, opened] = [];
  const send = async (...events) => {
    await admin.send(events);
    await vi.waitUntil(async () => (await admin.ask("{ status { pendingEvents } }")).pendingEvents === 0, EVENTUALLY);
  };
  const current = () =>
    admin.ask("query($id: ID!) { erasureCase(id: $id) { status closedAt tasks { id name reason status doneBy } } }", opened);
  const openTasks = async () =>
    Object.fromEntries(
      (await current()).tasks.flatMap(({ name, reason, status }) => (status === "OPEN" ? [[name, reason]] : [])),
    );
  const DONE = "mutation($id: ID!) { completeErasureTask(id: $id) { status doneBy } }";
  const finish = async (...names) => {
    for (const name of names)
      await admin.ask(
        DONE,
        (await current()).tasks.find((task) => task.name === name),
      );
  };

  beforeAll(async () => {
    receiver = await startReceiver();
    channels = channelsFile({ crm: receiver.webhook("/crm") });
    const started = await startServer(EMBEDDED, { adminKey: ADMIN_KEY, channels: channels.path, logLevel: "debug" });
    Object.assign(server, started, {
      run: (args, options) => started.run(args, { env: { HEADWATER_API_KEY: ADMIN_KEY }, ...options }),
    });
    admin = as(server, ADMIN_KEY);
    await send(
      datasetEvent(app("customers"), "id email", owned("team:crm")),
      datasetEvent(app("products"), "id name"),
      datasetEvent(app("orders"), "id customer_id product_id", refersTo("customer_id", "customers")),
      datasetEvent(app("orders"), "id customer_id product_id", refersTo("product_id", "products"), { producer: "urn:another" }),
      datasetEvent(app("order"), "id order_id", refersTo("order_id", "orders")),
      loadPeople(),
      loadOrders(),
    );
    await applyDocuments(admin, { "governance.yaml": { alerts: [{ channel: "crm", owners: ["crm"], kinds: ["ERASURE"] }] } });
  });
  afterAll(async () => {
    await server.dispose();
    await receiver.close();
    channels.remove();
  });

  test("declared keys reach the erasure plan, from parent to child only", async () => {
    const { targets } = await admin.ask(
      "query($of: AssetRef!) { erasurePlan(of: $of) { targets { dataset { name } findBy { column through { name column } } } } }",
      {
        of: { ...app("customers"), column: "id" },
      },
    );
    expect(
      targets.map(({ dataset, findBy: [{ column, through }] }) => `${dataset.name}.${column} ${through?.name}`).sort(),
    ).toEqual([
      "app.customers.id undefined",
      "app.order.order_id app.orders",
      "app.orders.customer_id app.customers",
      "orders.customer app.customers",
    ]);
  });

  const askForMap = (body, headers) =>
    fetch(`${server.url}/api/v1/erasures/map`, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body,
    });
  const mapOf = (column) => JSON.stringify({ of: { ...app("customers"), column }, tables: [] });

  test("the map is for stewards who see all, is in the trail, and says what is wrong with a request", async () => {
    const reply = async (body, { headers } = admin) => {
      const response = await askForMap(body, headers);
      expect(response.headers.get("content-type")).toBe("application/json; charset=utf-8");
      return [response.status, await response.json()];
    };
    const [status, { places }] = await reply(mapOf("id"));
    expect([status, places.map(({ name }) => name).sort()]).toEqual([
      200,
      ["app.customers", "app.order", "app.orders", "gold.people", "orders"],
    ]);
    const limited = as(server, await createKey(admin, "limited", ["STEWARD"], { datasets: ["mysql://app:3306/app.*"] }));
    expect(await reply(mapOf("id"), limited)).toEqual([403, { error: expect.stringContaining("is limited to some") }]);
    expect(await reply(mapOf("nothing"))).toEqual([404, { error: expect.stringContaining("nothing") }]);
    expect(await reply(mapOf(7))).toEqual([400, { error: "The request's column is missing or wrong." }]);
    expect(await reply("{")).toEqual([400, { error: "The request's body is not valid JSON." }]);
    const { nodes } = await admin.ask("{ auditTrail { nodes { kind action detail } } }");
    expect(nodes.filter(({ action }) => action === "erasureMap")).toMatchObject([{ kind: "READ" }]);
  });

  test("a map that runs out of time is an error, and never a smaller map", async () => {
    const service = { readSettled: () => new Promise(() => undefined) };
    const asked = answerMap(service, { querySeconds: 0.001, maxQueryCost: 1 }, Buffer.from(mapOf("id")), { caller: "ann" });
    await expect(asked).rejects.toMatchObject({ code: "LIMIT_EXCEEDED", message: expect.stringContaining("--query-seconds") });
  });

  test("a plan opens it and gives nobody a task; executed, each dataset is a task with its statements", async () => {
    const planned = await erase("customers.email", ANN, "--due", "2020-02-03");
    expect(planned.case).toMatchObject({ status: "OPEN", overdue: true, due: "2020-02-03T00:00:00.000Z", tasks: [] });
    const done = await erase.try(["customers.email", "-", "--execute", "-f", "json"], { input: ` ${ANN.toUpperCase()}\r\n` });
    opened = JSON.parse(done.stdout).case;
    expect(opened).toMatchObject({ id: planned.case.id, due: planned.case.due, status: "OPEN" });
    expect(Object.fromEntries(opened.tasks.map(({ name, statements }) => [name, statements]))).toEqual({
      "app.customers": [
        "SELECT DISTINCT id FROM app.customers WHERE LOWER(email) = LOWER(:value);",
        "DELETE FROM app.customers WHERE id = :id;",
      ],
      "app.orders": [
        "SELECT DISTINCT id FROM app.orders WHERE customer_id = :customer_id;",
        "DELETE FROM app.orders WHERE customer_id = :customer_id;",
      ],
      "app.order": ["DELETE FROM app.`order` WHERE order_id = :order_id;"],
      orders: [
        "DELETE FROM delta.`s3://lake/orders` WHERE customer = :customer;",
        "REORG TABLE delta.`s3://lake/orders` APPLY (PURGE);",
        "VACUUM delta.`s3://lake/orders`;",
      ],
      "gold.people": [
        "DELETE FROM main.gold.people WHERE email_hash = md5(lower(:value));",
        expect.stringMatching(/^CALL main\.system\.rewrite_data_files\(table => 'gold\.people', options/),
        "CALL main.system.expire_snapshots(table => 'gold.people', older_than => :now, retain_last => 1);",
        "CALL main.system.remove_orphan_files(table => 'gold.people');",
      ],
    });
  });

  test("owners hear of their tasks, see them, and may finish only those", async () => {
    await expect
      .poll(() => receiver.taken("/crm"), EVENTUALLY)
      .toMatchObject([{ type: "erasure.task", title: expect.stringContaining("app.customers") }]);
    const crm = as(server, await createKey(admin, "crm", ["READER"], { datasets: ["mysql://app:3306/app.customers"] }));
    const other = as(server, await createKey(admin, "other", ["READER"]));
    const MINE = "{ erasureTasks(mine: true, status: OPEN) { nodes { id name } } }";
    const { nodes } = await crm.ask(MINE);
    expect(nodes).toMatchObject([{ name: "app.customers" }]);
    expect(await crm.ask("{ erasureTasks { nodes { id name } } }")).toEqual({ nodes });
    expect(await crm.ask("{ erasureCases { nodes { id } } }")).toEqual({ nodes: [] });
    expect(await other.ask(MINE)).toEqual({ nodes: [] });
    expect((await other.reply(DONE, nodes[0])).errors).toMatchObject([{ extensions: { code: "FORBIDDEN" } }]);
    expect(await crm.ask(DONE, nodes[0])).toEqual({ status: "DONE", doneBy: "key:crm" });
  });

  test("it closes with its last task, and opens again when a late event shows a copy filled from an unerased source", async () => {
    await finish("gold.people", "orders", "app.order");
    const between = new Date(Date.now() + 1).toISOString();
    expect(await current()).toMatchObject({ status: "OPEN", closedAt: null });
    const last = (await current()).tasks.find(({ status }) => status === "OPEN");
    expect((await server.run(["tasks", "done", last.id])).stdout).toContain(`Case ${opened.id} is closed.`);

    await send(loadPeople(between), loadOrders(new Date().toISOString()));
    expect((await current()).status).toBe("CLOSED");
    await send(loadOrders(between), loadOrders(between, "backup"));
    expect(await openTasks()).toEqual({ orders: "REFILLED", backup: "REFILLED" });
    expect((await server.run(["tasks", "list"])).stdout).toMatch(/filled from app\.orders.*DELETE FROM delta/s);
    expect((await server.run(["cases", "list"])).stdout).toMatch(new RegExp(`${opened.id} +overdue .* 2 `));

    const old = lake("old_customers");
    const at = new Date().toISOString();
    await send(runEvent("restore", [old], [{ ...app("customers"), facets: copied(old, { id: "id" }) }], { at }));
    expect(await openTasks()).toMatchObject({ "app.customers": "REFILLED" });
    await expect.poll(() => receiver.taken("/crm"), EVENTUALLY).toMatchObject([{}, { type: "erasure.reopened" }]);

    await erase("customers.email", ANN, "--execute");
    await finish("orders", "backup", "old_customers", "app.customers");
    expect(await openTasks()).toEqual({});
  });

  test("the receipt verifies, fails once changed, and like the log and the trail holds only a keyed hash", async () => {
    const [file, key] = ["receipt.json", "key.pem"].map((name) => join(erase.folder, name));
    await server.run(["cases", "receipt", opened.id, "-o", file]);
    writeFileSync(key, await (await fetch(`${server.url}/api/v1/audit/public-key`, admin)).text());
    const receipt = readFileSync(file, "utf8");
    expect(await server.run(["verify", file, "--key", key])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/VERIFIED.*was closed/s),
    });
    const forged = receipt.replace('"erased": 0', '"erased": 9');
    expect(await server.run(["verify", "-", "--key", key], { input: forged })).toMatchObject({ code: 1 });

    const backup = await (await fetch(`${server.url}/api/v1/log`, admin)).text();
    expect(backup).toContain(JSON.parse(receipt).subjectHash);
    for (const text of [receipt, backup, server.output(), JSON.stringify(receiver.taken("/crm"))])
      for (const trace of ["ann.lee", hash("sha256", ANN), hash("sha256", JSON.stringify(["email", ANN]))])
        expect(text.toLowerCase()).not.toContain(trace);

    const before = await current();
    await admin.ask("mutation { rebuild { __typename } }");
    await expect.poll(current, EVENTUALLY).toEqual(before);
  });
});
