import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { Pass } from "../../src/features/access/pass.js";
import { Trail } from "../../src/features/access/trail.js";
import { askerOf } from "../../src/model/access.js";
import { sha256Hex } from "../../src/model/hash.js";
import { makeKeys, useFiles } from "../audit/keys.js";
import { ADMIN_KEY, as, EVENTUALLY, importedModel } from "../govern/helpers.js";
import { withKafka } from "../support/adapters.js";
import { describeServerRules, startServer } from "../support/server.js";
import { placesHolding } from "./stored.js";

const file = useFiles();
const signing = makeKeys(file);
const env = { HEADWATER_API_KEY: ADMIN_KEY };
const ref = (name) => ({ namespace: "postgres://db", name: `shop.public.${name}` });

function runEvent(name, more = {}) {
  return {
    eventTime: "2026-03-01T00:00:00Z",
    eventType: "COMPLETE",
    run: { runId: name },
    job: { namespace: "etl", name },
    inputs: [ref("raw")],
    outputs: [{ ...ref(name), facets: { tags: { tags: [{ key: "tier", value: "gold" }] } } }],
    ...more,
  };
}

describeServerRules(
  "senders, withdrawals, erasures and backups",
  (server, mode) => {
    let admin;
    const run = (...args) => server.run(args, { env });
    const drained = () => expect.poll(() => admin.ask("{ status { pendingEvents } }"), EVENTUALLY).toEqual({ pendingEvents: 0 });
    const lookAt = (id, fields = "sentBy") => admin.ask(`query($id: ID!) { run(id: $id) { ${fields} } }`, { id });
    const exported = async () => (await (await fetch(`${server.url}/api/v1/log`, admin)).text()).trimEnd().split("\n");
    const entries = async () => (await exported()).flatMap((line) => JSON.parse(line).text || []);
    const trail = async (kind) => JSON.stringify(await admin.ask(`{ auditTrail(kind: ${kind}) { nodes { by action detail } } }`));

    async function keyFor(name, grant = "roles: [PRODUCER]") {
      const { secret } = await admin.ask(`mutation { createApiKey(name: "${name}", ${grant}) { secret } }`);
      return { ...as(server, secret), secret };
    }

    async function send(who, event) {
      expect((await who.send(event)).status).toBe(201);
      await drained();
    }

    function publish(topic, messages) {
      return withKafka(server.site.buffer.options, async (kafka) => {
        const producer = kafka.producer();
        await producer.connect();
        await producer.send({ topic, messages });
      });
    }

    beforeAll(() => {
      admin = as(server, ADMIN_KEY);
    });

    test("the log, a run, an edge and a tag show the key, and a repeat counts once", async () => {
      const [etl, second] = [await keyFor("etl"), await keyFor("second")];
      await send(etl, runEvent("first"));
      await send(etl, runEvent("first"));
      const [entry, ...others] = await entries();
      expect([JSON.parse(entry), others]).toEqual([
        { ...runEvent("first"), _sender: expect.objectContaining({ by: "key:etl" }) },
        [],
      ]);
      const shown = await admin.ask("query($of: AssetRef!) { upstream(of: $of) { edges { sentBy } root { tags { sentBy } } } }", {
        of: ref("first"),
      });
      expect(shown).toEqual({ edges: [{ sentBy: ["key:etl"] }], root: { tags: [{ sentBy: "key:etl" }] } });

      await send(second, entry);
      const { sentBy, events } = await lookAt("first", "sentBy events { nodes { id json } }");
      expect([sentBy, events.nodes.length]).toEqual([["key:etl", "key:second"], 1]);
      expect(sha256Hex(events.nodes[0].json)).toBe(events.nodes[0].id);
    });

    test("a producer cannot name a sender, or send a withdrawal", async () => {
      const forger = await keyFor("forger");
      const _sender = { by: "key:etl" };
      const withdrawal = { sender: "key:etl", to: "2100-01-01" };
      await send(forger, { _sender, ...runEvent("lead") });
      await send(forger, JSON.stringify(runEvent("escaped", { _sender })).replace("_sender", "\\u005fsender"));
      await send(forger, { withdrawal, ...runEvent("dressed") });
      expect((await forger.send({ withdrawal, eventTime: "2026-03-01" })).status).toBe(400);
      await send(forger, {
        eventTime: "2026-03-01",
        producer: "headwater",
        by: "key:root",
        job: { namespace: "bi", name: "posing" },
      });
      expect(await admin.ask("{ corrections { nodes { id } } }")).toEqual({ nodes: [] });
      for (const id of ["lead", "escaped", "dressed"]) expect(await lookAt(id)).toEqual({ sentBy: ["key:forger"] });
      expect((await entries()).slice(-4).map((text) => JSON.parse(text)._sender.by)).toEqual(Array(4).fill("key:forger"));
      expect((await lookAt("first")).sentBy).toContain("key:etl");
    });

    if (mode.name === "cluster")
      test("a topic is recorded, and intake's header does not make a message intake's", async () => {
        const { topic, extraTopics } = server.site.buffer.options;
        const eventTime = "2026-03-01";
        const forgeries = [
          { _sender: { by: "key:etl" }, ...runEvent("own-topic") },
          { withdrawal: { sender: "key:etl", to: "2100-01-01" }, eventTime },
          { eventTime, correction: { action: "retireDataset", dataset: ref("first") } },
        ];
        await publish(extraTopics[0], Array(2).fill({ value: JSON.stringify(runEvent("direct")) }));
        await publish(
          topic,
          forgeries.map((one) => ({ value: JSON.stringify(one), headers: { "headwater-admitted": "1" } })),
        );
        await drained();
        expect(await lookAt("direct")).toEqual({ sentBy: [`topic:${extraTopics[0]}`] });
        expect(await lookAt("own-topic")).toEqual({ sentBy: [`topic:${topic}`] });
        expect((await entries()).filter((text) => /"direct"|retireDataset/.test(text))).toHaveLength(1);
        const { nodes } = await admin.ask("{ deadLetters { nodes { id } } }");
        const ids = nodes.map(({ id }) => id);
        expect(await admin.ask("mutation($ids: [ID!]!) { discardDeadLetters(ids: $ids) }", { ids })).toBe(2);
      });

    test("what is outside a key's jobs or datasets is refused with the cause, and the rest is in the trail too", async () => {
      const narrow = await keyFor(
        "narrow",
        'roles: [PRODUCER], jobs: ["etl/mine*"], datasets: ["postgres://db/shop.public.mine*"]',
      );
      const events = [
        runEvent("mine", { inputs: runEvent("first").outputs }),
        runEvent("other", { outputs: [] }),
        runEvent("mine2", { outputs: [ref("first")] }),
        { eventTime: "2026-03-01", dataset: ref("first") },
        { eventTime: "2026-03-01", dataset: ref("mine") },
      ];
      const { failed_events } = await (await narrow.send(events)).json();
      expect(failed_events.map(({ index, reason }) => [index, /outside the (\w+)/.exec(reason)[1]])).toEqual([
        [1, "jobs"],
        [2, "datasets"],
        [3, "datasets"],
      ]);
      await drained();
      expect(await trail("REFUSAL")).toMatch(/outside the datasets to which key:narrow/);
      expect(await trail("REFUSAL")).toMatch(/not believed: the tags.* of shop.public.first/);
    });

    test("a key that could list any dataset as an output, and then read it, is not made", async () => {
      const { errors } = await admin.reply(
        'mutation { createApiKey(name: "both", roles: [PRODUCER, READER], jobs: ["a"]) { secret } }',
      );
      expect(errors[0].message).toContain("needs a limit on datasets");
      const asker = askerOf("user:both", [{ roles: ["PRODUCER"] }, { roles: ["STEWARD"], jobs: ["a"] }]);
      const pass = new Pass({ asker, keyRequired: true }, { trail: { refused() {} } }, "event");
      expect(() => pass.require("PRODUCER")).toThrow("needs a limit on datasets");
      expect(pass.require("READER")).toBe(asker);
    });

    test("a limited key finds the dbt project that it imported, and no other of that name", async () => {
      const place = { namespace: "postgres://db", schema: "shop.marts" };
      const imported = (eventTime) => ({
        eventTime,
        producer: "urn:headwater:import",
        dataset: {
          namespace: place.namespace,
          name: "shop.marts.totals",
          facets: { dbt_import: { project: "shop", id: eventTime, ...place, node: "model.shop.totals" } },
        },
      });
      const importedAt = async (who) =>
        (await who.ask('{ dbtTarget(project: "shop", namespace: "postgres://db", schemas: ["shop.marts"]) { importedAt } }'))
          .importedAt;
      const deploy = await keyFor("deploy", 'roles: [PRODUCER, READER], datasets: ["shop.marts.*"]');
      const outsider = await keyFor("outsider", 'roles: [READER], datasets: ["other.*"]');
      await send(admin, imported("2026-02-01T00:00:00Z"));
      await send(deploy, imported("2026-02-02T00:00:00Z"));
      expect(await Promise.all([admin, deploy, outsider].map(importedAt))).toEqual([
        expect.stringMatching(/^2026-02-01/),
        expect.stringMatching(/^2026-02-02/),
        null,
      ]);
    });

    test("a check finds the dbt project of a limited key, names the key, and takes no stranger's for it", async () => {
      const namespace = "postgres://dw:5432";
      async function importAs(who, jobs, day, tables) {
        const origin = { project: "depot", namespace, jobs, eventTime: `2026-02-0${day}T00:00:00Z` };
        const events = tables.flatMap((name) => importedModel(origin, name, ["id"], "SELECT id FROM dw.raw.t", "dw.raw.t"));
        expect((await (await who.send(events)).json()).failed_events).toEqual([]);
        await drained();
      }
      const ci = await keyFor("ci", "roles: [READER]");
      const query = "query($project: DbtProjectInput!) { checkDbtProject(project: $project) { sentBy findings { kind node } } }";
      const project = { name: "depot", nodes: [{ id: "model.depot.stock", table: { name: "dw.marts.stock" } }], exposures: [] };
      const expected = { sentBy: ["key:nightly"], findings: [{ kind: "DROP", node: "model.depot.old" }] };
      const tables = ["dw.marts.stock", "dw.marts.old"];

      await importAs(await keyFor("nightly", `roles: [PRODUCER], namespaces: ["dbt", "${namespace}"]`), "dbt", 2, tables);
      expect(await ci.ask(query, { project })).toEqual(expected);

      const stranger = await keyFor("team", `roles: [PRODUCER], namespaces: ["team", "${namespace}"]`);
      await importAs(stranger, "team", 3, ["dw.team.stock"]);
      expect((await ci.reply(query, { project })).errors[0].message).toContain("sent by key:nightly and key:team");

      // An import from before the key was limited tells whose project it is, and is itself out of date.
      await importAs(admin, "dbt", 1, [...tables, "dw.marts.stale"]);
      expect(await ci.ask(query, { project })).toEqual(expected);
    });

    test("an admin withdraws what a key said in a period, corrections too", async () => {
      const leaked = await keyFor("leaked", "roles: [PRODUCER, STEWARD]");
      await send(leaked, runEvent("before"));
      const from = new Date().toISOString();
      await send(leaked, runEvent("during", { eventTime: "2020-01-01" }));
      await leaked.ask('mutation($of: AssetRef!) { tag(of: $of, key: "planted", value: "") { name } }', { of: ref("before") });
      await leaked.ask(
        'mutation($of: NameInput!) { declareReport(report: { namespace: "bi", name: "planted", sources: [$of] }) { name } }',
        {
          of: ref("before"),
        },
      );
      const to = new Date().toISOString();
      await send(leaked, runEvent("after"));

      const result = await run("withdraw", "leaked", "--from", from, "--to", to, "--reason", "found in a repository");
      expect(result).toMatchObject({
        code: 0,
        stdout: expect.stringContaining("rebuilt"),
        stderr: expect.stringContaining("still works"),
      });
      const runs = await Promise.all(["before", "during", "after"].map((id) => lookAt(id, "id")));
      expect(runs).toEqual([{ id: "before" }, null, { id: "after" }]);
      expect(JSON.stringify(await admin.ask("{ datasets { nodes { name tags { key } } } }"))).not.toMatch(/planted|during/);
      expect(await trail("CHANGE")).toMatch(/withdraw.*found in a repository/);
      const causeOf = async (args) => (await admin.reply(`mutation { withdraw(${args}) { id } }`)).errors[0].message;
      expect(await causeOf('key: "nobody"')).toMatch(/No key has/);
      expect(await causeOf('key: "leaked", to: "2020-01-02"')).toMatch(/not their eventTime/);
    });

    test("an erased value leaves the store for good, and the log still verifies", async () => {
      const sender = await keyFor("crm");
      const query = "INSERT INTO people SELECT id, email = 'zoe.quill@x.io' AS is_her FROM raw";
      const event = JSON.stringify(runEvent("people", { job: { namespace: "etl", name: "people", facets: { sql: { query } } } }));
      await send(sender, event);
      await send(sender, JSON.stringify(runEvent("ZOE.QUILL@x.io", { inputs: [] })).replaceAll("@", "\\u0040"));
      await admin.ask('mutation($of: AssetRef!) { tag(of: $of, key: "asked", value: "zoe.quill@x.io") { name } }', {
        of: ref("people"),
      });
      const { nodes: made } = await admin.ask("{ corrections { nodes { id } } }");
      await admin.ask("mutation($id: ID!) { undoCorrection(id: $id) { id } }", made[0]);
      const unreadable = () => publish(server.site.buffer.options.extraTopics[0], [{ value: '{"to": "zoe.quill@x.io' }]);
      if (mode.name === "cluster") await unreadable().then(drained);
      const checkpoint = file(`${mode.name}.json`, await (await fetch(`${server.url}/api/v1/audit/checkpoint`, admin)).text());
      const erasing = (body) => server.client.post("/api/v1/log/erasures", body, admin.headers);
      expect(await (await erasing({ value: "zoe.quill@x.io", dryRun: true })).json()).toMatchObject({ entries: 4 });
      expect(await (await erasing({ value: "2026-03" })).json()).toEqual({
        error: expect.stringContaining("nothing was erased"),
      });
      expect(await placesHolding(server.site, "quill")).toEqual(expect.arrayContaining(["logBlocks", "sqlTexts", "trail"]));

      const erased = await server.run(["erase-value", "-"], { env, input: "\uFEFFzoe.quill@x.io\r\n" });
      expect(erased).toMatchObject({ code: 0, stderr: expect.stringContaining("Erased the value from 4 stored events") });
      expect(await placesHolding(server.site, "quill")).toEqual([]);
      const edges = await admin.ask(
        "query($of: AssetRef!) { upstream(of: $of) { edges { expression sentBy } root { dataset { tags { key } } } } }",
        {
          of: { ...ref("people"), column: "is_her" },
        },
      );
      expect(edges).toEqual({
        edges: [{ expression: "email = '_erased_'", sentBy: ["key:crm"] }],
        root: { dataset: { tags: [{ key: "tier" }] } },
      });

      await send(sender, event);
      await send(admin, event);
      if (mode.name === "cluster") await unreadable();
      await admin.ask("mutation { rebuild { pendingEvents } }");
      await drained();
      expect((await placesHolding(server.site, "quill")).filter((place) => !place.startsWith("buffer.db"))).toEqual([]);
      const verdicts = await Promise.all([
        run("verify", "--log", "--key", signing.publicFile, "--checkpoint", checkpoint),
        run("verify", file("receipt.json", erased.stdout), "--key", signing.publicFile),
        run(
          "verify",
          file("edited.json", erased.stdout.replace('"trailEntries":', '"trailEntries":9')),
          "--key",
          signing.publicFile,
        ),
      ]);
      expect(verdicts.map(({ code }) => code)).toEqual([0, 0, 1]);
      expect(verdicts[0].stdout).toContain("An erasure has replaced 4");
      const { nodes } = await admin.ask("{ deadLetters { nodes { id } } }");
      await admin.ask("mutation($ids: [ID!]!) { discardDeadLetters(ids: $ids) }", { ids: nodes.map(({ id }) => id) });
    }, 120_000);

    test("a backup restores the keys, the trail, the senders and what was withdrawn", async ({ onTestFinished }) => {
      const [root, gone] = [await keyFor("root", "roles: [ADMIN]"), await keyFor("gone")];
      await send(root, runEvent("last"));
      await admin.ask('mutation { revokeApiKey(key: "gone") { id } }');
      const register = new Trail(await server.site.store.open());
      await Promise.all(
        Array.from({ length: 501 }, (_, index) => register.record({ kind: "EXPORT", action: "old", detail: `${index}` })),
      );
      const backup = file(`${mode.name}.jsonl`);
      expect((await run("export", "-o", backup)).code).toBe(0);
      const lines = readFileSync(backup, "utf8").trimEnd().split("\n");
      const damaged = [lines.toSpliced(-2, 1), lines.with(-1, lines.at(-1).replace('"PRODUCER"', '"ADMIN"'))];
      for (const copy of damaged) expect((await server.run(["verify", "--log", "-"], { input: copy.join("\n") })).code).toBe(1);

      const target = await startServer();
      onTestFinished(target.dispose);
      expect(await target.run(["import", "log", backup])).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/Restored \d+ keys/),
      });
      const restored = as(target, root.secret);
      expect([(await as(target).send(runEvent("x"))).status, (await as(target, gone.secret).send(runEvent("x"))).status]).toEqual(
        [401, 401],
      );
      for (const question of [
        "{ apiKeys { nodes { id name roles jobs datasets state createdAt } } }",
        "{ auditTrail(kind: KEY) { nodes { at by action detail } } }",
        "{ auditTrail(kind: EXPORT, first: 1000) { nodes { at by action detail } } }",
        "{ runs { nodes { id sentBy } } }",
      ]) {
        expect(await restored.ask(question)).toEqual(await admin.ask(question));
      }
      await restored.send(runEvent("last"));
      const again = await target.run(["import", "log", backup], { env: { HEADWATER_API_KEY: root.secret } });
      expect(again).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Imported 0 entries.*\n.*same hash chain.*\n$/) });
    }, 120_000);
  },
  { adminKey: ADMIN_KEY, signingKeyFile: signing.privateFile },
);
