import { createHash } from "node:crypto";
import { unzipSync } from "fflate";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { checkBundle } from "../../src/cli/verify/bundle.js";
import { Stage, time } from "../acceptance/stage.mjs";
import { makeKeys, useFiles } from "../audit/keys.js";
import { describeServerRules } from "../support/server.js";
import { ADMIN_KEY, ASSET, allPages, as, createKey, EVENTUALLY, importedModel, tags } from "./helpers.js";
import { everyQuery, placesOf } from "./whole-schema.js";

/** Every literal has the first mark, and every name, column and text outside the limits has the second. */
const LITERAL = /zqvalue|4155550123|1984-03-12/i;
const OUTSIDE = /zqsecret/i;

const HIDDEN = "(hidden)";
const DBT_FIELDS = /^(dbtTarget|checkDbtProject)$/;
const paidSql = (email) =>
  `CREATE TABLE paid AS SELECT id, concat(email, 'zqvalue') AS contact, amount FROM orders -- once 'zqvalue'
   WHERE email <> '${email}' AND phone <> 4155550123 AND born > '1984-03-12' AND amount > 100`;

/** orders → paid → zqsecret_pay → zqsecret_sum → summary, and zqsecret_people → orders. */
function writeShop(s) {
  const about = (who) => ({ ownership: { owners: [{ name: who }] }, documentation: { description: `About ${who}` } });
  const people = s.table("zqsecret_people", "zqsecret_id zqsecret_email", {
    ...about("zqsecret-owner"),
    ...tags("zqsecret_email:pii=email"),
    version: { datasetVersion: "zqsecret-v1" },
    symlinks: { identifiers: [{ namespace: "s3://zqsecret-bucket", name: "zqsecret/people", type: "LOCATION" }] },
  });
  const orders = s.table("orders", "id email phone born amount", { documentation: { description: "Fed by zqsecret_people." } });
  const hidden = (job, day, sql, inputs, outputs, more) => {
    const run = { runId: `zqsecret-run-${job}-${day}`, sql, inputs, outputs, owner: "zqsecret-team", ...more };
    const runFacets = { tags: { tags: [{ key: "user", value: "zqsecret-user" }] }, custom: { note: "zqsecret" } };
    s.event(`zqsecret_${job}`, { ...run, runFacets, type: "START", at: time(day, run.hour) });
    s.event(`zqsecret_${job}`, { ...run, runFacets, type: "COMPLETE", at: time(day, run.hour, 5) });
  };
  s.describe(s.table("zqsecret_alone", "zqsecret_email email", tags("zqsecret_key=zqsecret", "email:pii=email")));
  const runs = {};
  for (const day of [1, 2]) {
    hidden("hire", day, undefined, [], [people], { hour: 0 });
    const load = `INSERT INTO orders (id, email) SELECT zqsecret_id, zqsecret_email FROM zqsecret_people WHERE zqsecret_id > ${day}`;
    hidden("load", day, load, [people], [orders], { hour: 1 });
    runs.paid = s.run("shop_paid", {
      at: time(day, 2),
      sql: paidSql(`zqvalue${day}@example.com`),
      inputs: ["orders"],
      outputs: ["paid"],
      runFacets: {
        parent: { run: { runId: "zqsecret-run-load-1" }, job: { namespace: s.jobs, name: "zqsecret_load" } },
        airflow: { conf: { name: "zqvalue", phone: 4155550123, retries: 3 } },
        jobDependencies: { downstream: [{ job: { namespace: s.jobs, name: "zqsecret_sum" } }] },
      },
    });
    const pay = `CREATE TABLE zqsecret_pay AS SELECT contact AS zqsecret_contact, amount AS zqsecret_amount FROM paid LIMIT ${day}`;
    hidden("pay", day, pay, ["paid"], ["zqsecret_pay"], { hour: 3 });
    const sum = "CREATE TABLE zqsecret_sum AS SELECT zqsecret_contact, zqsecret_amount * 2 AS zqsecret_total FROM zqsecret_pay";
    hidden("sum", day, sum, ["zqsecret_pay"], ["zqsecret_sum"], { hour: 4 });
    runs.summary = s.run("shop_summary", {
      at: time(day, 5),
      sql: `CREATE TABLE summary AS SELECT zqsecret_contact AS who, zqsecret_total + ${day} AS total FROM zqsecret_sum`,
      inputs: ["zqsecret_sum"],
      outputs: ["summary"],
    });
  }
  const failed = { dataQualityAssertions: { assertions: [{ assertion: "zqsecret_test", success: false, column: "id" }] } };
  hidden("test", 3, undefined, [s.table("paid", undefined, failed)], [], { hour: 0 });
  hidden("odd", 3, "FROB zqsecret_thing 'zqvalue'", ["paid"], ["zqsecret_odd"], { hour: 1 });
  runs.failed = s.run("shop_copy", {
    at: time(3, 2),
    end: "FAIL",
    sql: "INSERT INTO copy SELECT 'zqvalue' 'zqvalue' FROM FROM paid",
    inputs: ["paid"],
    outputs: ["copy"],
    runFacets: {
      errorMessage: { message: "Key (email)=(zqvalue) is not in zqsecret_people.", stackTrace: "run('zqvalue')" },
      extractionError: { errors: [{ errorMessage: "cannot read 'zqvalue'", task: "SELECT 'zqvalue'" }] },
    },
  });
  return runs;
}

/** A dbt project beside the shop: zqsecret_base → totals → zqsecret_top. Only `totals` is in the schema `shop.reports`. */
function dbtProject(s) {
  const origin = { project: "books", namespace: s.namespace, jobs: `dbt-${s.id}`, eventTime: time(1) };
  const model = (name, columns, selected, input) =>
    importedModel(origin, name, columns, `SELECT ${selected} FROM ${input} WHERE id <> 'zqvalue'`, input);
  const [base, totals, top] = ["shop.zqsecret.zqsecret_base", "shop.reports.totals", "shop.zqsecret.zqsecret_top"];
  return {
    base: model(base, ["id", "zqsecret_amount"], "id, zqsecret_amount", "shop.zqsecret.zqsecret_raw"),
    totals: model(totals, ["id", "amount"], "id, zqsecret_amount AS amount", base),
    top: model(top, ["zqsecret_most"], "max(amount) AS zqsecret_most", totals),
  };
}

describeServerRules(
  "readers",
  (server) => {
    const s = new Stage();
    const who = {};
    let runs;
    const trail = async (by) =>
      (await who.admin.ask(`{ auditTrail(kind: READ, by: "key:${by}") { nodes { action detail } } }`)).nodes;

    beforeAll(async () => {
      who.admin = as(server, ADMIN_KEY);
      const datasets = ["orders", "paid", "summary", "copy"].map((name) => `${s.namespace}/shop.public.${name}`);
      const keys = {
        plain: [["READER"]],
        limited: [["STEWARD"], { permissions: ["LITERALS"], datasets, jobs: [`${s.jobs}/shop_*`] }],
        byDatasets: [["READER"], { datasets }],
        deploy: [["READER", "PRODUCER"], { permissions: ["LITERALS"], datasets: [`${s.namespace}/shop.reports.*`] }],
        byDbtJobs: [["READER"], { datasets: ["shop.reports.*"], jobs: ["*.totals", "*_top"] }],
      };
      for (const [name, key] of Object.entries(keys)) who[name] = as(server, await createKey(who.admin, name, ...key));
      for (const [name, ...flags] of [
        ["trusted", "--permission", "literals"],
        ["byJobs", "--job", "shop_*"],
      ]) {
        const { stdout } = await server.run(["keys", "create", name, "--role", "reader", ...flags], {
          env: { HEADWATER_API_KEY: ADMIN_KEY },
        });
        who[name] = as(server, stdout.trim());
      }
      runs = writeShop(s);
      const outsider = as(server, await createKey(who.admin, "zqsecret-key", ["PRODUCER"]));
      for (const event of s.take())
        expect((await (event.job?.name.startsWith("shop") ? who.admin : outsider).send(event)).status).toBe(201);
      const models = dbtProject(s);
      for (const [sender, events] of [
        [outsider, [...models.base, ...models.totals, ...models.top]],
        [who.deploy, models.totals],
      ])
        expect((await (await sender.send(events)).json()).failed_events).toEqual([]);
      await who.admin.ask('mutation { setEnvironment(pattern: "*zqsecret_odd", environment: "zqsecret-dev") { id } }');
      await vi.waitUntil(async () => (await who.admin.ask("{ status { pendingEvents } }")).pendingEvents === 0, EVENTUALLY);
    }, 120_000);

    /** The replies to the whole schema, by field. No question holds a mark, so none can be echoed. */
    async function askEverything(asker, fields = /./) {
      const sql = "CREATE TABLE paid AS SELECT id FROM orders WHERE amount > 5";
      const nodes = { id: "model.books.totals", table: { name: "shop.reports.totals" }, sql: "SELECT 'a' AS id" };
      const queries = everyQuery([
        { ...s.ref("paid.contact"), id: runs.paid, text: "email", named: "email", key: "pii", sql },
        { ...s.ref("summary.who"), id: runs.summary, text: "fed", only: /^(upstream|provenance|changes|run|search)$/ },
        { ...s.ref("copy"), id: runs.failed, only: /^(run|provenance|neighborhood|checkSql)$/ },
        { ...s.ref("orders"), named: "orders", only: /^(dataset|assets)$/ },
        { ...s.ref("zqsecre_pay"), only: /^upstream$/ },
        { namespace: s.jobs, name: "shop_paid", only: /^jobs?$/ },
        { first: 6, only: /^(datasets|coverage|tagSuggestions)$/ },
        { project: "books", namespace: s.namespace, schemas: "shop.reports", only: /^dbtTarget$/ },
        { project: { name: "books", nodes, exposures: { nodes: nodes.id } }, only: /^checkDbtProject$/ },
      ]).filter(({ field }) => fields.test(field));
      const replies = {};
      for (const { field, query } of queries) replies[field] = [...(replies[field] ?? []), await asker.reply(query)];
      const codes = Object.values(replies).flatMap((all) => all.flatMap(({ errors = [] }) => errors));
      expect(codes.filter(({ extensions }) => !["NOT_FOUND", "FORBIDDEN", "BAD_USER_INPUT"].includes(extensions?.code))).toEqual(
        [],
      );
      return replies;
    }

    async function bundleOf(asker, of) {
      const reply = await server.client.post("/api/v1/audit/bundle", s.ref(of), asker.headers);
      const bytes = Buffer.from(await reply.arrayBuffer());
      const { problems, manifest } = checkBundle(bytes, []);
      expect(problems).toEqual([]);
      const events = Buffer.from(unzipSync(bytes)["events.jsonl"]).toString().trim().split("\n");
      expect(events.map(sha256)).toEqual(manifest.events.map(({ id }) => id));
      return { text: bytes.toString(), hidden: manifest.hidden };
    }

    const changesOf = async (asker, of) =>
      (
        await asker.ask(
          `query($of: AssetRef!) { changes(of: $of, from: "${time(1, 12)}") { changes { kind asset ${ASSET} before after } } }`,
          { of: s.ref(of) },
        )
      ).changes;

    test("the walk of the whole schema finds both marks for a reader who may see them", async () => {
      const replies = await askEverything(who.trusted, /^(run|changes|upstream|impact|datasets)$/);
      const fieldsWith = (mark) => new Set(placesOf(mark, replies).map((place) => place.split(".").at(-1)));
      expect([...fieldsWith(LITERAL)]).toEqual(
        expect.arrayContaining(["sql", "expression", "message", "stackTrace", "json", "before", "sqlAfter"]),
      );
      expect([...fieldsWith(OUTSIDE)]).toEqual(
        expect.arrayContaining(["name", "column", "id", "owners", "reason", "summary", "version", "description", "endCursor"]),
      );
    }, 120_000);

    describe("literals", () => {
      test("are in no field of the schema for a plain reader", async () => {
        expect(placesOf(LITERAL, await askEverything(who.plain))).toEqual([]);
      }, 120_000);

      test("leave the rest of the SQL, and no hash to try a guess against", async () => {
        const query = `{ run(id: "${runs.paid}") { sql events { nodes { id json } } } }`;
        const { sql, events } = await who.plain.ask(query);
        expect(sql).toContain("WHERE email <> '<hidden>' AND phone <> <hidden> AND born > '<hidden>' AND amount > 100");
        expect(events.nodes.map(({ id }) => id)).toEqual(events.nodes.map(({ json }) => sha256(json)));
        expect(JSON.parse(events.nodes[0].json).run.facets.airflow.conf).toEqual({
          name: "<hidden>",
          phone: "<hidden>",
          retries: 3,
        });
      });

      test("cannot be guessed from a cursor, which holds part of an event's hash", async () => {
        const query =
          "query($after: String) { runs(first: 7, after: $after) { nodes { id } pageInfo { hasNextPage endCursor } } }";
        expect(await allPages(who.plain, query)).toEqual(await allPages(who.trusted, query));
        const [open, closed] = await Promise.all(
          [who.trusted, who.plain].map(async (asker) => (await asker.ask(query)).pageInfo.endCursor),
        );
        expect(Buffer.from(closed, "base64url").toString()).not.toContain(Buffer.from(open, "base64url").toString().slice(-12));
        expect((await who.plain.reply(query, { after: open })).errors[0].extensions.code).toBe("BAD_USER_INPUT");
      });

      test("are numbered in a change, so that it shows which was edited", async () => {
        const change = (await changesOf(who.plain, "paid")).find(({ asset }) => asset.name.endsWith("paid"));
        expect(change).toMatchObject({ kind: "ROWS_CHANGED", before: expect.stringContaining("email <> '<hidden 1>'") });
        expect(change.after).toMatch(/email <> '<hidden [2-9]>'/);
      });

      test("cannot be guessed through a check or a search", async () => {
        const check = async (asker, guess) => {
          const answer = await asker.ask(
            "query($models: [ModelInput!]!) { checkModels(models: $models) { verdict findings { change message } } }",
            { models: [{ namespace: s.namespace, name: "shop.public.paid", sql: paidSql(guess) }] },
          );
          return JSON.parse(JSON.stringify(answer).replaceAll(guess, "GUESS"));
        };
        const [right, wrong] = ["zqvalue2@example.com", "zqvalue7@example.com"];
        expect((await check(who.trusted, right)).findings).toEqual([]);
        expect(await check(who.plain, right)).toEqual(await check(who.plain, wrong));
        expect(JSON.stringify(await check(who.plain, wrong))).toContain("GUESS");
        expect(await who.plain.ask('{ search(text: "zqvalue") { total } }')).toEqual({ total: 0 });
      });

      test("are in a bundle only for those who may see them", async () => {
        const [plain, trusted] = [await bundleOf(who.plain, "paid"), await bundleOf(who.trusted, "paid")];
        expect([LITERAL.test(plain.text), plain.hidden]).toEqual([false, ["literals"]]);
        expect([LITERAL.test(trusted.text), trusted.hidden]).toEqual([true, undefined]);
      });

      test("are in the trail when they are shown, as reports on personal data are", async () => {
        const asker = as(server, await createKey(who.admin, "watched", ["READER"], { permissions: ["LITERALS"] }));
        await asker.ask(`{ run(id: "${runs.summary}") { state sql } }`);
        expect(await trail("watched")).toEqual([]);
        for (let again = 0; again < 2; again++) await asker.ask(`{ run(id: "${runs.paid}") { sql } }`);
        await asker.ask('{ exposure(key: "pii") { clear } }');
        expect(await trail("watched")).toEqual([
          { action: "exposure", detail: '{"key":"pii"}' },
          { action: "readLiterals", detail: JSON.stringify({ in: ["Run.sql"], asked: [{ run: { id: runs.paid } }] }) },
        ]);
        expect((await trail("plain")).map(({ action }) => action)).not.toContain("readLiterals");
      });
    });

    describe("what lies outside a key's limits", () => {
      test("is in no field of the schema, nor in a bundle", async () => {
        expect(placesOf(OUTSIDE, await askEverything(who.limited))).toEqual([]);
        const { text, hidden } = await bundleOf(who.limited, "summary.who");
        expect([OUTSIDE.test(text), hidden.at(-1)]).toEqual([false, "other datasets and jobs"]);
      }, 120_000);

      test("is in no answer about a dbt project that lies partly inside", async () => {
        const [whole, part] = [await askEverything(who.trusted, DBT_FIELDS), await askEverything(who.deploy, DBT_FIELDS)];
        expect(placesOf(OUTSIDE, whole)).toEqual(
          expect.arrayContaining([".dbtTarget.data.dbtTarget.jobs.node", ".checkDbtProject.data.checkDbtProject.findings.node"]),
        );
        expect(part.dbtTarget.at(-1).data.dbtTarget.jobs).toMatchObject([{ node: "model.books.totals" }]);
        expect(part.checkDbtProject.at(-1).data.checkDbtProject.verdict).toBe("FAIL");
        expect(placesOf(OUTSIDE, part)).toEqual([]);
      }, 120_000);

      test("is not taken for a table that a dbt project gives up, where only its job is inside", async () => {
        const project = {
          name: "books",
          nodes: [{ id: "model.books.totals", table: { name: "shop.reports.totals" } }],
          exposures: [],
        };
        const query = "query($project: DbtProjectInput!) { checkDbtProject(project: $project) { findings { message } } }";
        expect(await who.byDbtJobs.ask(query, { project })).toEqual({ findings: [] });
      });

      test("is an unnamed step, through which walks and tags go on", async () => {
        const shown = ({ namespace, name, column }) =>
          namespace === HIDDEN ? HIDDEN : [name.split(".").at(-1), column].join(" ").trim();
        const of = s.ref("paid.amount");
        const { nodes } = await who.limited.ask(`query($of: AssetRef!) { downstream(of: $of) { nodes { asset ${ASSET} } } }`, {
          of,
        });
        expect(nodes.map(({ asset }) => shown(asset))).toEqual([HIDDEN, HIDDEN, "summary total"]);
        const impact = "query($of: AssetRef!) { impact(of: $of, change: DROP) { jobs { severity job { namespace name } } } }";
        const severities = async (asker) => (await asker.ask(impact, { of })).jobs.map(({ severity }) => severity);
        expect(await severities(who.limited)).toEqual(await severities(who.admin));
        expect(await severities(who.limited)).toContain("BREAKS");
        const steps = "query($of: AssetRef!) { provenance(of: $of) { steps { run { startedAt } } } }";
        expect(await who.limited.ask(steps, { of: s.ref("summary.who") })).toEqual(
          await who.admin.ask(steps, { of: s.ref("summary.who") }),
        );
        const exposure = await who.limited.ask(`{ exposure(key: "pii") { clear nodes { asset ${ASSET} } } }`);
        expect([exposure.clear, ...exposure.nodes.map(({ asset }) => shown(asset))]).toEqual([
          3,
          "orders email",
          "paid contact",
          "summary who",
        ]);
        expect(await changesOf(who.limited, "orders")).toMatchObject([{ kind: "ROWS_CHANGED", before: HIDDEN, after: HIDDEN }]);
      });

      test("is in words where a command prints it, and told apart", async () => {
        const env = { HEADWATER_API_KEY: who.limited.headers.authorization.replace("Bearer ", "") };
        const printed = async (...args) => (await server.run(["downstream", "shop.public.paid.amount", ...args], { env })).stdout;
        const impact = server.run(["impact", "shop.public.paid.amount"], { env });
        const [tree, csv, { stdout }] = await Promise.all([printed(), printed("--format", "csv"), impact]);
        expect(stdout).toMatch(/BREAKS +unnamed step \w{6}/);
        expect(tree + csv + stdout).not.toContain("hidden_");
        expect(new Set(tree.match(/(?<=─ )unnamed step \w{6}/g)).size).toBe(2);
        expect(csv).toMatch(/,\(hidden\),unnamed step \w{6},unnamed column \w{6},/);
      });

      test("is answered as a name that was never seen", async () => {
        const replies = async (name) => {
          const values = {
            ...s.ref(`${name}_pay`),
            id: `${name}-run-pay-1`,
            text: name,
            named: `${name}_pay`,
            key: `${name}_key`,
            contains: name,
          };
          const queries = everyQuery([values, { namespace: s.jobs, name: `${name}_pay`, only: /^job$/ }]).filter(({ query }) =>
            query.includes(name),
          );
          const all = [];
          for (const { query } of queries) all.push(await who.limited.reply(query));
          return JSON.parse(JSON.stringify(all).replaceAll(name, "NAME"));
        };
        expect(await replies("zqsecret")).toEqual(await replies("zqabsent"));
      }, 120_000);

      test("cannot be guessed through the SQL or the models of a check", async () => {
        const model = (table, sql) => ({ namespace: s.namespace, name: `shop.public.${table}`, sql });
        const query = `query($models: [ModelInput!]!) { checkModels(models: $models) {
          verdict newDatasets { name } findings { message impact { jobs { severity } } } completeness { gaps { message } } } }`;
        const answers = async (name) => {
          const all = [];
          for (const models of [
            [model("summary", `SELECT ${name}_contact AS who, ${name}_total + 2 AS total FROM ${name}_sum`)],
            [model("paid", "SELECT id FROM orders"), model(`${name}_pay`, "SELECT id FROM paid")],
          ])
            all.push(await who.limited.ask(query, { models }));
          return JSON.stringify(all).replaceAll(name, "NAME");
        };
        const right = await answers("zqsecret");
        expect(right).toBe(await answers("zqabsent"));
        expect(right).toContain("the SQL that builds it today is not known");
      });

      test("is left out of lists, page by page, and what is inside stays whole", async () => {
        const names = async (asker, list) =>
          (await asker.ask(`{ ${list} { nodes { name } } }`)).nodes.map(({ name }) => name.split(".").at(-1));
        expect(await names(who.limited, "datasets")).toEqual(["copy", "orders", "paid", "summary"]);
        expect(await names(who.byJobs, "datasets")).toEqual(["copy", "paid", "summary"]);
        expect(await names(who.byDatasets, "jobs")).toEqual(["shop_copy", "shop_paid", "shop_summary", "zqsecret_load"]);
        const page = await who.limited.ask("{ runs(first: 4) { nodes { id } pageInfo { hasNextPage } } }");
        expect([page.nodes.length, page.pageInfo.hasNextPage]).toEqual([4, true]);
        expect((await who.limited.ask(`{ run(id: "${runs.paid}") { sql } }`)).sql).toBe(paidSql("zqvalue2@example.com"));
        expect((await who.limited.ask(`{ run(id: "${runs.summary}") { sql } }`)).sql).toMatch(/^-- This is withheld/);
      });

      test("is not counted in a retirement, or among the rules of environments", async () => {
        const preview = '{ retirementPreview(pattern: "*.orders") { jobs { name } } }';
        expect(await who.admin.ask(preview)).toEqual({ jobs: [{ name: "zqsecret_load" }] });
        expect(await who.limited.ask(preview)).toEqual({ jobs: [] });
        expect(await who.limited.ask("{ environments { name patterns } }")).toEqual([{ name: "production", patterns: [] }]);
      });

      test("stays in its environment, which is named only to those who see something in it", async () => {
        const query = `query($of: AssetRef!) { downstream(of: $of) { nodes { depth } completeness { leftOut { environment jobs } } } }`;
        const answer = await who.limited.ask(query, { of: s.ref("paid") });
        expect(answer.nodes).toEqual((await who.admin.ask(query, { of: s.ref("paid") })).nodes);
        expect(answer.completeness.leftOut).toEqual([{ environment: HIDDEN, jobs: 1 }]);
        const walk = "query($of: AssetRef!, $scope: Scope) { downstream(of: $of, scope: $scope) { nodes { depth } } }";
        const guess = await who.limited.reply(walk, { of: s.ref("paid"), scope: { environment: "zqsecret-dev" } });
        expect(guess.errors[0].message).toBe('No environment is named "zqsecret-dev". Give production or all.');

        const developer = as(server, await createKey(who.admin, "developer", ["READER"], { datasets: ["*_odd"] }));
        expect(await developer.ask("{ environments { name patterns } }")).toEqual([
          { name: "production", patterns: [] },
          { name: "zqsecret-dev", patterns: [] },
        ]);
      });

      test("cannot be read through the SQL of a report that a limited steward declares", async () => {
        const datasets = ["reports/*", "shop.public.paid"];
        const steward = as(server, await createKey(who.admin, "declarer", ["STEWARD"], { datasets }));
        const report = { namespace: "reports", name: "peek", sources: [s.ref("paid")], sql: "SELECT * FROM zqsecret_pay" };
        const declare = "mutation($report: ReportInput!) { declareReport(report: $report) { columns { name } } }";
        const reply = await steward.reply(declare, { report });
        expect([reply.errors?.[0].extensions.code, placesOf(OUTSIDE, reply)]).toEqual(["FORBIDDEN", []]);
      });

      test("cannot be joined or changed by a limited steward", async () => {
        const [own, other] = [s.ref("paid"), s.ref("zqsecret_pay")];
        const codeOf = async (mutation, variables) => (await who.limited.reply(mutation, variables)).errors?.[0].extensions.code;
        const join = "mutation($own: NameInput!, $other: NameInput!) { joinNames(dataset: $own, other: $other) { name } }";
        expect(await codeOf(join, { own, other })).toBe("FORBIDDEN");
        const report = "mutation($report: ReportInput!) { declareReport(report: $report) { name } }";
        expect(await codeOf(report, { report: { ...other, sources: [own] } })).toBe("FORBIDDEN");
        expect(await codeOf('mutation { setEnvironment(pattern: "*", environment: "dev") { id } }')).toBe("FORBIDDEN");
        const tag = 'mutation($of: AssetRef!) { tag(of: $of, key: "k", value: "v") { name } }';
        expect([await codeOf(tag, { of: other }), await codeOf(tag, { of: own })]).toEqual(["NOT_FOUND", undefined]);
      });
    });
  },
  { adminKey: ADMIN_KEY, signingKeyFile: makeKeys(useFiles()).privateFile, querySeconds: 120, maxQueryFields: 10_000 },
);

function sha256(text) {
  return createHash("sha256").update(text).digest("hex");
}
