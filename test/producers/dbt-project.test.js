import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { requestRebuild } from "../../src/graph/progress.js";
import { describeServerRules } from "../support/server.js";
import { acmeOn, writtenAt } from "./acme.js";
import { deliver } from "./captured.js";

const scratch = mkdtempSync(join(tmpdir(), "headwater-acme-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const COPIES_BY_HOOKS = {
  "analytics.audience_export_log.email": "raw.customers.email",
  "analytics.contact_archive.email": "raw.stripe_charges_v2.billing_email",
  "analytics.names.first_name": "raw.customers.first_name",
  "analytics.seen_ips.ip": "raw.web_events.ip",
  "analytics.phones.phone": "raw.customers.phone",
};

async function expectHooksTraced(acme) {
  for (const [copy, source] of Object.entries(COPIES_BY_HOOKS))
    expect(await acme.walk("upstream", copy), copy).toMatchObject({ assets: expect.arrayContaining([source]), gaps: [] });
}

/** Takes a model, an exposure, an owner, a description and some tags out of a project, and gives a source another owner. */
function pruned({ name }, time) {
  return (artifacts) => {
    const { nodes, sources, exposures } = artifacts.manifest;
    writtenAt(artifacts, time);
    delete nodes[`model.${name}.legacy_coupons`];
    delete nodes[`test.${name}.no_negative_revenue`];
    delete exposures[`exposure.${name}.crm_sync`];
    exposures[`exposure.${name}.exec_kpis`].owner = { name: "someone else" };
    const revenue = nodes[`model.${name}.revenue_daily`];
    Object.assign(revenue, { description: "", meta: {}, config: { ...revenue.config, meta: {} } });
    Object.assign(sources[`source.${name}.app.customers`], { columns: {}, config: { meta: { owner: "new-team" } } });
  };
}

async function productionAnswers(acme) {
  const about = "owners description dropped environment tags { key value } columns { name tags { key value } } readers { name }";
  const { leftOut: _leftOut, ...reach } = await acme.walk("downstream", "raw.orders");
  return {
    reach,
    impacts: await Promise.all(["raw.customers.email", "raw.orders.coupon", "analytics.stg_orders.status"].map(acme.impact)),
    datasets: await Promise.all(
      ["raw.customers", "analytics.revenue_daily", "analytics.legacy_coupons", "exposure.exec_kpis", "exposure.crm_sync"].map(
        (path) => acme.look(path, about),
      ),
    ),
  };
}

/** The tables in which a customer's address can be found. */
async function erasureTargets(acme) {
  const { targets } = await acme.ask("query ($of: AssetRef!) { erasurePlan(of: $of) { targets { dataset { name } } } }", {
    of: acme.ref("raw.customers.email"),
  });
  return targets.map(({ dataset }) => dataset.name.replace("acme.analytics.", ""));
}

describeServerRules("a whole dbt project", (server) => {
  const project = (edit) => acmeOn(server, scratch, edit);

  describe("from events alone", () => {
    test("hooks give edges, in whatever order their events come", async () => {
      const acme = project();
      const events = acme.captured["prod-structured"];
      const isStatement = ({ job }) => job.name.includes(".sql.");
      await deliver(server, [events.filter(isStatement).reverse(), events.filter((event) => !isStatement(event))]);
      await expectHooksTraced(acme);
      const tables = await acme.tables();
      expect(tables["analytics.audience_export_log"]).toEqual(["email", "at"]);
      expect(Object.keys(tables).filter((name) => /__dbt|raw\.payments/.test(name))).toEqual([]);
    });

    test.each(["prod-plain", "prod-structured"])("after %s, a check fails a snapshot that is dated by a text", async (run) => {
      const acme = project();
      await acme.send(run);
      const datedBy = (column) => {
        const folder = acme.folder("prod", ({ manifest: { nodes } }) => {
          nodes[`snapshot.${acme.name}.customers_snapshot`].config.updated_at = column;
        });
        return acme.run("check", folder);
      };
      const refusal = "The updated_at of acme.analytics.customers_snapshot";
      expect((await datedBy("created_at")).stdout).not.toContain(refusal);
      expect(await datedBy("tier")).toMatchObject({ code: 1, stdout: expect.stringContaining(refusal) });
    });

    test("a hook that calls a procedure is a gap", async () => {
      const acme = project((text) =>
        text.replaceAll("insert into analytics.audience_export_log select email, now() from", "call export_audience(); --"),
      );
      await acme.send("prod-structured");
      expect((await acme.walk("downstream", "analytics.marketing_audience.phone")).gaps).toContain(
        "SQL_NOT_PARSED model.acme.marketing_audience.hook",
      );
    });

    test("plain dbt-ol gives no column and no table that the warehouse lacks", async () => {
      const acme = project((text) => text.replaceAll('"name":"net_usd","description"', '"name":"documented_only","description"'));
      await acme.send("prod-plain");
      const tables = await acme.tables();
      expect(tables["analytics.all_contacts"]).toEqual(["email", "origin"]);
      expect(tables["analytics.fct_orders"]).not.toContain("documented_only");
      expect(tables).not.toHaveProperty(["raw.payments"]);
      expect((await acme.walk("upstream", "analytics.stg_events.utm_source")).assets).toEqual(["raw.web_events.payload"]);
      expect((await acme.walk("upstream", "analytics.customer_json.doc")).assets).not.toContain("analytics.dim_customers.c");
      expect((await acme.walk("upstream", "analytics.stg_payments")).assets).toEqual(["raw.stripe_charges_v2"]);
    });
  });

  describe("from an import alone", () => {
    test("every column is traced, through hooks too, and importing again changes nothing", async () => {
      const acme = project();
      expect(await acme.import("prod")).toMatchObject({ code: 0, stderr: "" });
      await expectHooksTraced(acme);
      const tables = await acme.tables();
      const columns = Object.entries(tables).flatMap(([table, names]) => names.map((name) => `${table}.${name}`));
      const walks = await Promise.all(columns.map((column) => acme.walk("upstream", column)));
      expect([columns.length > 150, walks.flatMap(({ gaps }) => gaps)]).toEqual([true, []]);
      expect((await acme.walk("upstream", "analytics.revenue_monthly.net_revenue")).assets).toEqual(
        expect.arrayContaining(["analytics.fx_rates.usd_rate", "raw.order_items.unit_price_cents", "raw.refunds.amount_cents"]),
      );
      expect((await acme.walk("upstream", "analytics.tier_history.valid_from")).assets).toContain("raw.customers.updated_at");
      expect((await acme.import("prod")).stdout).not.toContain("Retired");
      expect(await acme.tables()).toEqual(tables);
    });

    test("an on-run-end that names no table is a gap below every table, and is not said to break", async () => {
      const acme = project();
      await acme.import("prod", ({ manifest: { nodes } }) => {
        const hook = nodes[`operation.${acme.name}.${acme.name}-on-run-end-0`];
        Object.assign(hook, { raw_code: "call export_all()", compiled_code: "call export_all()" });
      });
      const job = "operation.acme.acme-on-run-end-0.hook";
      for (const column of ["raw.customers.email", "analytics.churn_features.ips"])
        expect((await acme.walk("downstream", column)).gaps).toContain(`SQL_NOT_PARSED ${job}`);
      expect((await acme.impact("analytics.legacy_coupons")).jobs[job]).toMatch(/^(?:AFFECTED|UNKNOWN)$/);
    });

    test("the profile gives the namespace, and a macro that only dbt can run is a gap", async () => {
      const acme = project();
      const folder = acme.folder("prod", (artifacts, path) => {
        artifacts.catalog = undefined;
        artifacts.manifest.macros[`macro.${acme.name}.archive`].macro_sql =
          "{% macro archive(col) %}{% for t in var('copies') %}insert into {{ t }} select {{ col }} from {{ this }};{% endfor %}{% endmacro %}";
        writeFileSync(join(path, "dbt_project.yml"), "profile: main\n");
        const output = `{type: postgres, host: ${acme.name}, port: "{{ env_var('NO_SUCH_PORT', '5432') | int }}", schema: analytics}`;
        writeFileSync(join(path, "profiles.yml"), `main: {target: dev, outputs: {dev: ${output}}}\n`);
      });
      const { code, stderr } = await acme.run("import", "dbt", folder);
      expect([code, stderr]).toEqual([0, expect.stringMatching(/"dbt docs generate".*\n.*hooks.*all_contacts/)]);
      const { gaps } = await acme.walk("downstream", "analytics.all_contacts.email");
      expect(gaps).toContain("EXTRACTION_ERROR model.acme.all_contacts.hook");
      expect(await acme.look("analytics.all_contacts", "environment")).toEqual({ environment: "production" });
    });
  });

  test("an import leaves the runs in force, and retires what the project no longer has until it has it again", async () => {
    const acme = project();
    await acme.send("prod-plain", "prod-structured");
    expect((await acme.import("prod")).stdout).not.toContain("Retired");
    const of = acme.ref("analytics.revenue_daily.net_revenue");
    const { edges } = await acme.ask("query ($of: AssetRef!) { upstream(of: $of) { edges { run { id } job { name } } } }", {
      of,
    });
    expect(edges.filter(({ run }) => !run)).toEqual([]);
    await expectHooksTraced(acme);
    const { steps } = await acme.ask("query ($of: AssetRef!) { provenance(of: $of) { steps { run { id } } } }", { of });
    expect([steps.length > 5, steps.filter(({ run }) => !run)]).toEqual([true, []]);
    const before = await productionAnswers(acme);

    const { stdout } = await acme.import("prod", pruned(acme, "2025-01-01T00:00:00Z"));
    expect(stdout).toContain("Retired 1 table, 1 exposure and 3 jobs");
    const { reach, impacts, datasets } = await productionAnswers(acme);
    expect(before.reach.assets.filter((name) => !reach.assets.includes(name))).toEqual([
      "analytics.legacy_coupons",
      "exposure.acme.crm_sync",
    ]);
    expect(Object.keys(impacts[1].jobs)).toEqual(["acme.analytics.acme.stg_orders"]);
    expect(datasets).toMatchObject([
      { owners: ["new-team"], columns: expect.arrayContaining([{ name: "email", tags: [] }]) },
      { owners: [], description: null, tags: [] },
      { dropped: true },
      { owners: ["someone else"] },
      { dropped: true },
    ]);

    await acme.import("prod", (artifacts) => writtenAt(artifacts, "2025-02-01T00:00:00Z"));
    const restored = await productionAnswers(acme);
    expect([restored.reach, restored.datasets[2], restored.datasets[4]]).toEqual([
      before.reach,
      before.datasets[2],
      before.datasets[4],
    ]);
  });

  test("a check reads a seed where dbt did, when the target folder lies elsewhere", async () => {
    const acme = project();
    await acme.import("prod");
    const root = mkdtempSync(join(scratch, "project-"));
    writeFileSync(join(root, "fx_rates.csv"), "currency,rate\nUSD,1.0\n");
    const folder = acme.folder("prod", ({ manifest: { nodes } }) => {
      Object.assign(nodes[`seed.${acme.name}.fx_rates`], { root_path: root, original_file_path: "fx_rates.csv" });
    });
    const { code, stdout } = await acme.run("check", folder);
    expect([code, stdout]).toEqual([1, expect.stringContaining("fx_rates.usd_rate")]);
  });

  test("a check fails when a seed is deleted that a report reads", async () => {
    const acme = project();
    const [id, copy] = [`seed.${acme.name}.regions`, `seed.${acme.name}.countries`];
    await acme.import("prod", ({ manifest: { nodes } }) => {
      nodes[id] = { ...nodes[copy], name: "regions", alias: "regions" };
    });
    const declared = await acme.run("declare", `${acme.name}_map`, "--source", `${acme.name}.analytics.regions`);
    expect(declared).toMatchObject({ code: 0 });
    await server.client.drained();
    const { code, stdout } = await acme.run("check", acme.folder("prod"));
    expect([code, stdout]).toEqual([1, expect.stringContaining("acme.analytics.regions is no longer built")]);
  });

  test("a check reports a model that reads no table only when it is edited", async () => {
    const acme = project();
    const withCalendar = (day) => (artifacts) => {
      const { nodes } = artifacts.manifest;
      const copy = nodes[`model.${acme.name}.legacy_coupons`];
      nodes[`model.${acme.name}.calendar`] = {
        ...JSON.parse(JSON.stringify(copy).replaceAll("legacy_coupons", "calendar")),
        compiled_code: `select 1 as n, cast('${day}' as date) as first_day`,
        depends_on: { nodes: [] },
      };
    };
    await acme.import("prod", withCalendar("2020-01-01"));
    const same = await acme.run("check", acme.folder("prod", withCalendar("2020-01-01")));
    expect([same.code, same.stdout]).toEqual([0, expect.not.stringContaining("calendar")]);
    const edited = await acme.run("check", acme.folder("prod", withCalendar("2021-01-01")));
    expect([edited.code, edited.stdout]).toEqual([0, expect.stringContaining("acme.analytics.calendar may change")]);
  });

  test("a check fails a materialization that dbt does not have", async () => {
    const acme = project();
    await acme.import("prod");
    const folder = acme.folder("prod", ({ manifest: { nodes, macros } }) => {
      for (const kind of ["view", "table", "incremental", "materialized_view"])
        macros[`macro.dbt.materialization_${kind}_default`] = { macro_sql: "" };
      nodes[`model.${acme.name}.legacy_coupons`].config.materialized = "tabel";
    });
    const { code, stdout } = await acme.run("check", folder);
    expect([code, stdout.match(/\w+ has materialized: \w+/g)]).toEqual([1, ["legacy_coupons has materialized: tabel"]]);
  });

  test("a check fails a misspelt function, and doubts one that the database may have", async () => {
    const acme = project();
    await acme.import("prod");
    const check = (name, ...flags) => {
      const folder = acme.folder("prod", ({ manifest: { nodes } }) => {
        const model = nodes[`model.${acme.name}.legacy_coupons`];
        model.compiled_code = model.compiled_code.replace(" as uses", ` as uses, ${name}(coupon) as tidy`);
      });
      return acme.run("check", folder, ...flags);
    };
    expect(await check("lowre")).toMatchObject({ code: 1 });
    const { code, stdout } = await check("tidy_code");
    expect([code, stdout]).toEqual([3, expect.stringContaining("UNKNOWN legacy_coupons: REASON")]);
    expect(await check("public.tidy_code")).toMatchObject({ code: 0 });
    const accepted = join(scratch, `${acme.name}.txt`);
    writeFileSync(accepted, "UNKNOWN legacy_coupons: the database has tidy_code\n");
    expect(await check("tidy_code", "--accept", accepted)).toMatchObject({ code: 0 });
  });

  test("a check lets a hook that only dbt can run move with its model", async () => {
    const acme = project();
    const hidden = ({ manifest: { macros } }) => {
      macros[`macro.${acme.name}.archive`].macro_sql =
        "{% macro archive(col) %}{% for t in var('copies') %}insert into {{ t }} select {{ col }} from {{ this }};{% endfor %}{% endmacro %}";
    };
    await acme.import("prod", hidden);
    const moved = acme.folder("prod", (artifacts) => {
      hidden(artifacts);
      const model = artifacts.manifest.nodes[`model.${acme.name}.all_contacts`];
      Object.assign(model, { alias: "contacts", relation_name: model.relation_name.replace("all_contacts", "contacts") });
      model.config.alias = "contacts";
    });
    const { code, stdout } = await acme.run("check", moved);
    expect([code, stdout]).toEqual([0, expect.stringContaining("moves to acme.analytics.contacts")]);
  });

  describe("a check of a model that dbt did not compile", () => {
    const acme = project();
    /** `edit` is given a way to find a model, and the manifest. */
    const check = (of, uncompiled, edit = () => {}) =>
      of.run(
        "check",
        of.folder("prod", ({ manifest }) => {
          const model = (name) => manifest.nodes[`model.${of.name}.${name}`];
          model(uncompiled).compiled_code = undefined;
          edit(model, manifest);
        }),
      );
    beforeAll(() => acme.import("prod"));

    test("passes when it is as it was imported", async () => {
      expect(await check(acme, "fct_orders")).toMatchObject({ code: 0 });
    });

    test.each([
      ["its file", "legacy_coupons", "legacy_coupons"],
      ["an ephemeral model in it", "fct_orders", "int_order_totals"],
    ])("is UNKNOWN when %s is edited", async (_title, uncompiled, edited) => {
      const { code, stdout } = await check(acme, uncompiled, (model) => {
        model(edited).checksum.checksum = "other";
      });
      expect([code, stdout]).toEqual([3, expect.stringContaining(`${uncompiled} is edited, and dbt did not compile it`)]);
    });

    test("in Python is UNKNOWN only when it is edited", async () => {
      const inPython = (edit) =>
        check(acme, "legacy_coupons", (model) => Object.assign(model("legacy_coupons"), { language: "python", ...edit }));
      expect(await inPython()).toMatchObject({ code: 0 });
      const { code, stdout } = await inPython({ checksum: { checksum: "other" } });
      expect([code, stdout]).toEqual([3, expect.stringContaining("legacy_coupons is edited, and is no SQL")]);
    });

    test("is UNKNOWN when a macro in it is edited", async () => {
      const { code, stdout } = await check(acme, "stg_refunds", (_model, { macros }) => {
        macros[`macro.${acme.name}.dollars`].macro_sql = "{% macro dollars(c) %}{{ c }}{% endmacro %}";
      });
      expect([code, stdout]).toEqual([3, expect.stringContaining("stg_refunds is edited")]);
    });

    test("is UNKNOWN when no import has told its checksum", async () => {
      const other = project();
      await other.send("prod-plain");
      const { code, stdout } = await check(other, "legacy_coupons");
      expect([code, stdout]).toEqual([3, expect.stringContaining("legacy_coupons may be new or edited")]);
    });

    test("binds it against its parent's new columns", async () => {
      const { code, stdout } = await check(acme, "legacy_coupons", (model) => {
        model("stg_orders").compiled_code = model("stg_orders").compiled_code.replace(" coupon,", "");
      });
      expect([code, stdout]).toEqual([1, expect.stringContaining("The SQL of acme.analytics.legacy_coupons")]);
    });

    test("lets it follow a parent that moves", async () => {
      const { code, stdout } = await check(acme, "fct_sessions", (model) => {
        const parent = model("stg_events");
        Object.assign(parent, { alias: "events", relation_name: parent.relation_name.replace("stg_events", "events") });
        parent.config.alias = "events";
      });
      expect([code, stdout]).toEqual([0, expect.stringContaining("moves to acme.analytics.events")]);
    });
  });

  test.each([
    ["imports alone", []],
    ["runs and imports", ["prod-structured"]],
  ])("by %s, the tables of a deleted model and its hook hold personal data until they are dropped", async (_title, runs) => {
    const acme = project();
    if (runs.length > 0) await acme.send(...runs);
    await acme.import("prod");
    await acme.import("prod", (artifacts) => {
      writtenAt(artifacts, "2025-01-01T00:00:00Z");
      delete artifacts.manifest.nodes[`model.${acme.name}.marketing_audience`];
      delete artifacts.manifest.exposures[`exposure.${acme.name}.crm_sync`];
    });
    const table = acme.ref("analytics.marketing_audience");
    const exposed = async () => (await server.run(["report", "exposure", "pii", "email", "--format", "csv"])).stdout;
    expect(await acme.tables()).not.toHaveProperty(["analytics.marketing_audience"]);
    expect((await acme.walk("downstream", "analytics.dim_customers")).assets).not.toContain("analytics.marketing_audience");
    expect(await erasureTargets(acme)).toEqual(expect.arrayContaining(["marketing_audience", "audience_export_log"]));
    expect(await exposed()).toContain(table.name);

    expect(await acme.run("retire", table.name, "-n", table.namespace)).toMatchObject({ code: 0 });
    await server.client.drained();
    const targets = await erasureTargets(acme);
    expect([targets.includes("marketing_audience"), targets.includes("audience_export_log")]).toEqual([false, true]);
  });

  test("what a run wrote stays when an import changes the model's SQL", async () => {
    const acme = project();
    await acme.send("prod-structured");
    await acme.import("prod");
    await acme.import("prod", (artifacts) => {
      writtenAt(artifacts, "2025-01-01T00:00:00Z");
      const model = artifacts.manifest.nodes[`model.${acme.name}.all_contacts`];
      model.compiled_code = model.compiled_code.replace("select email", "select 'none' as email");
    });
    expect((await acme.walk("upstream", "analytics.all_contacts.email")).assets).not.toContain("raw.customers.email");
    expect(await erasureTargets(acme)).toContain("all_contacts");
  });

  describe("environments", () => {
    test("a developer's runs and imports change nothing in production's answers, which say what they left out", async () => {
      const acme = project();
      await acme.send("prod-plain", "prod-structured");
      await acme.import("prod");
      const before = await productionAnswers(acme);
      await acme.send("dev-plain");
      expect(await productionAnswers(acme)).toEqual(before);
      await acme.send("dev-structured");
      const { stdout } = await acme.import("dev", pruned(acme, "2025-01-01T00:00:00Z"));
      expect(stdout).toContain("the environment dev");
      expect(await productionAnswers(acme)).toEqual(before);

      const step = (path, environment) => acme.walk("downstream", path, { depth: 1, environment });
      expect(await step("raw.products")).toMatchObject({ assets: ["analytics.stg_products"], leftOut: ["dev"] });
      expect(await step("raw.products", "dev")).toMatchObject({ assets: ["dbt_dev.stg_products"], leftOut: ["production"] });
      expect(await step("raw.products", "all")).toMatchObject({
        assets: ["analytics.stg_products", "dbt_dev.stg_products"],
        leftOut: [],
      });
      expect((await step("dbt_dev.revenue_daily")).assets).toEqual(["dbt_dev.revenue_monthly"]);
      await expect(step("raw.products", "dve")).rejects.toThrow(/No environment is named/);

      const job = await acme.ask(`{ job(namespace: "dbt", name: "model.${acme.name}.stg_orders") { name } }`);
      expect(job.name).toBe("acme.analytics.acme.stg_orders");
      const found = await acme.ask(`{ search(text: "${acme.name} fx_rates", kinds: [DATASET]) {
        nodes { asset { name } } completeness { leftOut { environment datasets } } } }`);
      expect(found).toEqual({
        nodes: [{ asset: { name: "acme.analytics.fx_rates" } }],
        completeness: { leftOut: [{ environment: "dev", datasets: 1 }] },
      });
      const { stdout: coverage } = await acme.run("report", "coverage", "-n", acme.namespace);
      expect([coverage.includes("dbt_dev"), coverage]).toEqual([false, expect.stringMatching(/Left out: \d+ datasets in dev/)]);

      const impact = await acme.run("impact", "products.sku", "-n", acme.namespace);
      expect(impact.stderr).toMatch(/analytics.products.sku.*\n.*raw.products.sku[^\n]*\n$/);
      expect((await acme.run("impact", "raw.orders.coupon", "-n", acme.namespace)).stdout).toMatch(/Left out: 1 job in dev/);
      const { stdout: places } = await server.run(["report", "exposure", "pii", "email", "--format", "csv"]);
      for (const schema of ["analytics", "dbt_dev"]) expect(places).toContain(`${acme.name}.${schema}.audience_export_log`);
    });

    test("a developer who came first gives way once production is there, as after a rebuild", async () => {
      const [acme, clean] = [project((text) => text.replaceAll("dbt_dev", "alice")), project()];
      await acme.send("dev-structured");
      await acme.import("dev", pruned(acme, "2025-01-01T00:00:00Z"));
      expect(await acme.walk("downstream", "raw.products", { depth: 1 })).toMatchObject({
        assets: ["alice.stg_products"],
        leftOut: [],
      });
      expect((await acme.walk("downstream", "alice.revenue_daily")).assets).toContain("exposure.acme.exec_kpis");
      for (const one of [acme, clean]) {
        await one.send("prod-structured");
        await one.import("prod");
      }
      const expected = await productionAnswers(clean);
      expect(await productionAnswers(acme)).toEqual(expected);
      await requestRebuild(await server.site.store.open());
      await server.client.drained();
      expect(await productionAnswers(acme)).toEqual(expected);
    });

    test("a developer's run of a snapshot that all targets share leaves production's lineage", async () => {
      const acme = project((text) =>
        text.replace(/(?:analytics|dbt_dev)(?=(?:\.acme\.|\.|\\"\.\\")customers_snapshot)/g, "snapshots"),
      );
      await acme.send("prod-plain", "dev-plain");
      const step = (direction, path) => acme.walk(direction, path, { depth: 1 });
      expect((await step("upstream", "snapshots.customers_snapshot")).assets).toEqual(["analytics.stg_customers"]);
      expect(await step("downstream", "snapshots.customers_snapshot")).toMatchObject({
        assets: ["analytics.tier_history"],
        leftOut: ["dev"],
      });
    });

    test("a rule places what dbt's events do not, until it is undone", async () => {
      const acme = project((text) => text.replaceAll("dbt_dev", "alice"));
      await acme.send("prod-plain", "dev-plain");
      const readers = async () => (await acme.walk("downstream", "raw.products", { depth: 1 })).assets;
      expect(await readers()).toEqual(["alice.stg_products", "analytics.stg_products"]);
      const { stdout } = await acme.run("environments", "set", "Laptop", `${acme.name}.alice.*`);
      expect(await readers()).toEqual(["analytics.stg_products"]);
      expect(await acme.look("alice.stg_products", "environment writers { environment }")).toEqual({
        environment: "laptop",
        writers: [{ environment: "laptop" }],
      });
      expect((await acme.walk("upstream", "exposure.exec_kpis", { depth: 1 })).assets).toEqual(["analytics.revenue_daily"]);
      expect((await acme.run("environments", "list")).stdout).toMatch(/laptop +rule +acme.alice.\*/);
      await acme.run("corrections", "undo", /undo (\w{12})/.exec(stdout)[1]);
      expect(await readers()).toHaveLength(2);
    });
  });
});
