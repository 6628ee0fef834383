import { beforeAll, expect, test } from "vitest";
import { label } from "../acceptance/stage.mjs";
import { EVENTUALLY, tags } from "../govern/helpers.js";
import { applyDocuments, contract } from "../promises/helpers.js";
import { describeServerRules } from "../support/server.js";
import { checks, hoursAgo, useShop, WITH_KEYS } from "./helpers.js";

const at = (day, hour = 0) => new Date(Date.UTC(2020, 2, day, hour)).toISOString();
const PERIOD = `from: "${at(1, 12)}", to: "${at(6, 12)}"`;
const SCORE = `{ tier owners deadlines { met total } tests { met total } quality { nullShare duplicateShare }
  checklist { item met required } restsOn { kind asset { name column } } }`;
const owned = (name) => ({ ownership: { owners: [{ name }] } });

describeServerRules(
  "the scorecard",
  (server) => {
    const shop = useShop(server, (s) => {
      s.describe(s.table("raw", "id email old unused", tags("email:pii=true")), at(1));
      s.run("stage", { at: at(1), sql: "select id, email, old from raw", outputs: [s.table("staged", undefined, owned("eng"))] });
      s.run("test_staged", { at: at(1, 1), inputs: [s.table("staged", undefined, checks(["unique", "id"]))] });
      // Readers crowd the test out of the newest touches.
      for (let hour = 2; hour < 24; hour++) s.run("peek", { at: at(1, hour), inputs: ["staged"] });
      const gold = s.table("gold", undefined, { ...owned("finance"), documentation: { description: "Customers." } });
      for (const day of [1, 2, 3, 5, 6]) s.run("build", { at: at(day, 2), sql: "select id, email from staged", outputs: [gold] });
      const dataQualityMetrics = {
        rowCount: 100,
        columnMetrics: { id: { nullCount: 0, distinctCount: 95 }, email: { nullCount: 80, distinctCount: 20 }, odd: { min: 1 } },
      };
      s.run("test_gold", {
        at: at(2, 3),
        inputs: [s.table("gold", undefined, checks(["unique", "id"], ["not_null", "id", false]))],
      });
      const tested = s.table("gold", undefined, checks(["unique", "id", false], ["not_null", "id"], ["row_count"]));
      s.run("test_gold", { at: at(6, 3), inputs: [{ ...tested, inputFacets: { dataQualityMetrics } }] });
      s.run("export", { at: at(6, 4), inputs: ["gold"], outputs: [s.table("blind", "x", owned("finance"))] });
    });
    beforeAll(() =>
      applyDocuments(shop.client, {
        "governance.yaml": {
          tiers: { bronze: { datasets: ["raw"] }, gold: { datasets: ["gold"], requires: ["owner", "retention", "tests"] } },
          retention: [{ datasets: ["raw"], atMost: "1y" }],
          deprecations: [{ columns: ["raw.old", "raw.unused"] }],
        },
        "gold.odcs.yaml": contract("gold", "gold", ["id"], { slaProperties: [{ property: "latency", value: 26, unit: "h" }] }),
      }),
    );
    const lacks = ({ checklist }) =>
      checklist.filter(({ met }) => !met).map(({ item, required }) => item + (required ? "!" : ""));

    test("a gold table has its deadlines, tests, shares and checklist, and says what it rests on", async () => {
      const { score } = await shop.look("gold", `score(${PERIOD}) ${SCORE}`);
      expect(score).toMatchObject({
        tier: "gold",
        owners: ["finance"],
        deadlines: { met: 3, total: 4 },
        tests: { met: 2, total: 3 },
        quality: { nullShare: 0.8, duplicateShare: 0.05 },
      });
      expect(lacks(score)).toEqual(["RETENTION!"]);
      expect(score.restsOn.map(({ kind, asset }) => `${kind} ${label(asset)}`)).toEqual(["DEPRECATED raw.old", "UNTESTED raw"]);
      const { nodes } = await shop.client.ask(`{ scorecard(${PERIOD}) { nodes ${SCORE} } }`);
      expect(nodes[1]).toEqual(score);
      expect(nodes.map(lacks).toSpliced(1, 1)).toEqual([
        ["DESCRIPTION", "CLASSIFICATION", "COLUMN_LINEAGE", "RETENTION", "CONTRACT", "TESTS"],
        ["OWNER", "DESCRIPTION", "CONTRACT", "TESTS"],
        ["DESCRIPTION", "RETENTION", "CONTRACT"],
      ]);
    });

    test("the API and the command add up alike, by owner and by tier", async () => {
      const group = "{ name datasets tests { met total } belowTier onWeakGround }";
      const totals = await shop.client.ask(`{ scorecardTotals(${PERIOD}) { byOwner ${group} byTier ${group} } }`);
      expect(totals.byOwner.map(({ name, datasets }) => `${name} ${datasets}`)).toEqual(["eng 1", "finance 2", "null 1"]);
      expect(totals.byTier[0]).toEqual({ name: "gold", datasets: 1, tests: { met: 2, total: 3 }, belowTier: 1, onWeakGround: 1 });
      const run = async (...args) =>
        (await shop.command(["report", "scorecard", "--from", at(1, 12), "--to", at(6, 12), ...args])).stdout;
      expect(JSON.parse(await run("--json")).byTier[0]).toMatchObject(totals.byTier[0]);
      expect(await run("--owner", "Finance")).toMatch(
        /gold +gold +finance +3\/4 +2\/3 +80% +5% +retention +deprecated shop.public.raw.old, untested shop.public.raw\n\nOWNER.*\nfinance +2 [\s\S]*\nTIER/,
      );
    });

    test("a limited reader scores only its own datasets", async () => {
      const reader = await shop.readerOf("gold");
      expect((await reader.ask(`{ scorecard { nodes ${SCORE} } }`)).nodes).toMatchObject([{ tier: "gold", restsOn: [] }]);
      expect(await reader.ask("{ scorecardTotals { byOwner { name } } }")).toEqual({ byOwner: [{ name: "finance" }] });
    });

    test("scores that were kept follow new results, corrections and retirements, and a limited reader shares none", async () => {
      const totals = (client = shop.client) =>
        client.ask("{ scorecardTotals { all { datasets tests { met total } } byOwner { name } } }");
      const failing = async () =>
        (await shop.client.ask("{ coverage(kinds: [FAILING_TESTS]) { nodes { dataset { name } } } }")).nodes.map(({ dataset }) =>
          label(dataset),
        );
      expect([(await totals()).all, await failing()]).toEqual([{ datasets: 4, tests: { met: 3, total: 4 } }, ["gold"]]);

      shop.run("test_staged", { at: at(7), inputs: [shop.table("staged", undefined, checks(["unique", "id", false]))] });
      await shop.deliver();
      expect([(await totals()).all.tests, await failing()]).toEqual([{ met: 2, total: 4 }, ["gold", "staged"]]);

      const tester = await shop.client.ask('{ jobs(contains: "test_gold") { nodes { namespace name } } }');
      await shop.client.ask(
        `mutation { retireJob(namespace: "${tester.nodes[0].namespace}", name: "${tester.nodes[0].name}") { name } }`,
      );
      expect([(await totals()).all.tests, await failing()]).toEqual([{ met: 0, total: 1 }, ["staged"]]);

      const raw = `{ namespace: "${shop.namespace}", name: "shop.public.raw" }`;
      await shop.client.ask(`mutation { setOwners(of: ${raw}, owners: ["crm"]) { id } }`);
      expect((await totals()).byOwner.map(({ name }) => name)).toEqual(["crm", "eng", "finance"]);
      expect((await totals(await shop.readerOf("blind"))).all).toEqual({ datasets: 1, tests: { met: 0, total: 0 } });

      await shop.client.ask('mutation { setEnvironment(pattern: "*/shop.public.blind", environment: "dev") { id } }');
      expect((await totals()).all.datasets).toBe(3);
    });
  },
  WITH_KEYS,
);

describeServerRules(
  "the scorecard beside incidents and test results",
  (server) => {
    const shop = useShop(server, (s) => {
      s.run("load", { at: hoursAgo(30), outputs: [s.table("source", "id")] });
      for (const hours of [29, 15, 1]) s.run("build", { at: hoursAgo(hours), sql: "select id from source", outputs: ["mart"] });
      const asserting = (...assertions) => [s.table("mart", undefined, { dataQualityAssertions: { assertions } })];
      const notNull = { assertion: "not_null", name: "not_null_id", column: "id", success: true };
      const singular = { assertion: "no_orphans", name: "no_orphans", success: true };
      const jobFacets = { jobType: { jobType: "TEST" } };
      const reporting = (type) => ({ test: { tests: [{ name: "test.shop.no_orphans", status: "pass", type }] } });
      s.run("test.shop.not_null_id", { at: hoursAgo(14), jobFacets, inputs: asserting({ ...notNull, success: false }) });
      s.run("typed", { at: hoursAgo(14), jobFacets, inputs: ["mart"], runFacets: reporting("singular") });
      s.run("mart.test", { at: hoursAgo(13), jobFacets, inputs: asserting(notNull, singular) });
      s.run("test.shop.no_orphans", { at: hoursAgo(13), jobFacets, inputs: ["mart"], runFacets: reporting() });
      s.run("bare", { at: hoursAgo(12), jobFacets, inputs: ["mart"], end: "FAIL" });
    });

    test("a test that several jobs report counts once, in the score as in the results", async () => {
      const { score, testResults } = await shop.look(
        "mart",
        "score { tests { met total } } testResults { assertion { success } }",
      );
      expect(testResults.map(({ assertion }) => assertion.success)).toEqual([false, true, true]);
      expect(score.tests).toEqual({ met: 2, total: 3 });
      expect((await shop.client.ask("{ scorecardTotals { all { tests { met total } } } }")).all.tests).toEqual(score.tests);
    });

    test("a table that is rebuilt on time from a stopped source meets its deadlines, and is said to be late", async () => {
      const slaProperties = [{ property: "latency", value: 24, unit: "h" }];
      await applyDocuments(shop.client, { "mart.odcs.yaml": contract("mart", "mart", ["id"], { slaProperties }) });
      const score = async () => (await shop.look("mart", "score { late deadlines { met total } }")).score;
      await expect.poll(score, EVENTUALLY).toEqual({ late: true, deadlines: { met: 2, total: 2 } });
      expect((await shop.command(["report", "scorecard"])).stdout).toMatch(/Late now, by an open incident: shop.public.mart\b/);
    });
  },
  WITH_KEYS,
);
