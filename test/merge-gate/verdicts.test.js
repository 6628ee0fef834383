import { appendFileSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { withScope } from "../../bench/harness/scope.js";
import { runCheck } from "../../src/cli/check/run-check.js";
import { describeServerRules } from "../support/server.js";
import { listedEdits, seededEdit } from "./edits.js";
import { hasDbt, PROJECT, startWarehouse } from "./warehouse.js";

const SEED = Number(process.env.HEADWATER_TEST_SEED ?? 1);
const EDITS = Number(process.env.HEADWATER_TEST_RUNS ?? 6);
const listOf = (which) => fileURLToPath(new URL(`${which}-pull-requests.tsv`, import.meta.url));
/** dbt takes seconds to judge each, so the rarer ones wait for a longer search. */
const LISTS = [join(PROJECT, "pull-requests.tsv"), listOf("more"), ...(process.env.HEADWATER_TEST_RUNS ? [listOf("rarer")] : [])];
const ON_DEV = /no change|job outside dbt reads|readers fixed|folder moved/;

describe.skipIf(!(await hasDbt()))("dbt and PostgreSQL judge the check", () => {
  const home = mkdtempSync(join(tmpdir(), "headwater-gate-"));
  const judged = [];
  beforeAll(
    () =>
      withScope(async (scope) => {
        const listed = LISTS.flatMap((file) => listedEdits(file, scope));
        const onDev = listed.filter(({ title }) => ON_DEV.test(title)).map((edit) => ({ ...edit, target: "dev" }));
        const seeded = Array.from({ length: EDITS }, (_, index) => seededEdit(SEED, index));
        const warehouse = await startWarehouse(scope, home);
        for (const [index, edit] of [...listed, ...onDev, ...seeded].entries()) {
          const folder = join(home, String(index));
          judged.push({ ...edit, folder, ...(await warehouse.judge(edit, folder)) });
        }
      }),
    1_500_000,
  );
  afterAll(() => rmSync(home, { recursive: true, force: true }));

  describeServerRules("with production imported", (server, mode) => {
    const check = (folder, options) => runCheck([folder], { url: server.url, ...options });
    const folderOf = (words) => judged.find(({ title }) => title.includes(words)).folder;
    const copyOf = (words) => {
      const folder = mkdtempSync(join(home, "copy-"));
      cpSync(folderOf(words), folder, { recursive: true });
      return folder;
    };

    beforeAll(async () => {
      await server.run(["ingest", join(home, "events.jsonl")]);
      await server.run(["import", "dbt", join(home, "production")]);
      await server.client.drained();
    });

    test("each listed pull request gets its verdict, which dbt bears out", async () => {
      for (const { title, target, verdict, fault, folder } of judged.filter((edit) => edit.verdict)) {
        expect.soft(Boolean(fault), `dbt on ${title}: ${fault}`).toBe(verdict === "FAIL");
        expect.soft((await check(folder)).verdict, `${title}, for ${target ?? "prod"}`).toBe(verdict);
      }
    });

    // What the store has no part in is judged once.
    if (mode.name === "embedded") {
      test("seeded edits get no false PASS, no false FAIL, and few UNKNOWN", async () => {
        const seeded = judged.filter(({ verdict }) => !verdict);
        const answers = [];
        for (const { title, fault, folder, compiles } of seeded) {
          const { verdict, findings } = compiles ? await check(folder) : { verdict: "not compiled", findings: [] };
          answers.push({ title, verdict, fault, said: findings.find(({ fails }) => fails)?.message });
        }
        const unknown = answers.filter(({ verdict }) => verdict === "UNKNOWN");
        console.log(
          `Of ${EDITS} edits, dbt refused ${answers.filter(({ fault }) => fault).length}, and ${unknown.length} were UNKNOWN.`,
        );
        expect(answers.filter(({ verdict, fault }) => verdict !== "UNKNOWN" && verdict !== (fault ? "FAIL" : "PASS"))).toEqual(
          [],
        );
        expect(unknown.length).toBeLessThan(Math.max(EDITS * 0.05, 2));
      }, 600_000);
    }

    test("a pull request that changes nothing has no finding, for either target", async () => {
      for (const { folder } of judged.filter(({ title }) => title === "no change"))
        expect(await check(folder)).toMatchObject({ findings: [], newDatasets: [] });
    });

    test("changed values affect the exposures, and name their owners", async () => {
      const { findings, owners } = await check(folderOf("a refactoring"));
      const exposures = findings[0].impact.jobs.filter(({ job }) => job.name.startsWith("exposure."));
      expect(exposures.map(({ severity }) => severity)).toEqual(["AFFECTED", "AFFECTED"]);
      expect(owners).toEqual(expect.arrayContaining(["cfo@example.com", "g@example.com"]));
    });

    test.each([
      ["a rename whose reader", "models/marts/fct_orders.sql", 2],
      ["ambiguous", "models/intermediate/int_order_payments.sql", 2],
      ["updated_at names", "snapshots/s.sql", 2],
    ])("%s is found in %s", async (words, file, line) => {
      const { findings } = await check(folderOf(words));
      expect(findings.find(({ sql }) => sql)).toMatchObject({ file: join(folderOf(words), file), line });
    });

    test.each([
      ["renamed that a job outside", "DROP churn_features", "train_churn"],
      ["dropped under an exposure", "DROP marketing_audience.phone", "g@example.com"],
    ])("a model %s passes once it is accepted, and is still shown", async (words, line, shown) => {
      const folder = copyOf(words);
      expect((await server.run(["check", folder])).stdout).toContain(`${line}: REASON`);
      writeFileSync(
        join(folder, "headwater-accept.txt"),
        `# Agreed\r\n${line}: they have moved\r\nDROP old.column: long ago\r\n`,
      );
      const { code, stdout } = await server.run(["check", folder]);
      expect(code).toBe(0);
      for (const text of ["ACCEPTED  they have moved", shown, "txt: DROP old.column."]) expect(stdout).toContain(text);
    });

    test("a change that only a kept table refuses passes with --full-refresh", async () => {
      expect((await check(folderOf("on_schema_change: fail"), { fullRefresh: true })).verdict).toBe("PASS");
    });

    test("an edited seed changes values", async () => {
      const folder = copyOf("no change");
      const path = join(folder, "target/manifest.json");
      const manifest = JSON.parse(readFileSync(path, "utf8"));
      manifest.nodes["seed.acme.fx_rates"].checksum.checksum = "other";
      writeFileSync(path, JSON.stringify(manifest));
      expect(await check(folder)).toMatchObject({ verdict: "PASS", findings: [{ kind: "VALUES", subject: "fx_rates" }] });
    });

    test("a manifest that is older than a model is refused", async () => {
      const folder = copyOf("no change");
      appendFileSync(join(folder, "models/marts/dim_products.sql"), "where oops\n");
      await expect(check(folder)).rejects.toThrow(/dim_products.sql has changed since dbt wrote the manifest/);
    });
  });
});
