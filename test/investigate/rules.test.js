import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { time } from "../acceptance/stage.mjs";
import { ordersIn } from "../support/orders.js";
import { describeServerRules } from "../support/server.js";
import changes from "./cases/changes.js";
import checkSchema from "./cases/check-schema.js";
import checkSql from "./cases/check-sql.js";
import impact from "./cases/impact.js";
import incrementalModels from "./cases/incremental-models.js";
import literalChanges from "./cases/literal-changes.js";
import provenance from "./cases/provenance.js";
import runImpact from "./cases/run-impact.js";
import shortNames from "./cases/short-names.js";
import stoppedJobs from "./cases/stopped-jobs.js";

// A case writes its events and returns its questions, so that the events of all cases are delivered at once.
const TOPICS = {
  impact,
  checkSchema,
  checkSql,
  provenance,
  runImpact,
  changes,
  literalChanges,
  stoppedJobs,
  shortNames,
  incrementalModels,
};

describeServerRules("the four questions", (server, mode) => {
  describe.each(ordersIn(mode))("%s", (order) => {
    const questions = new Map();
    beforeAll(async () => {
      const rounds = [];
      for (const arrange of Object.values(TOPICS).flatMap(Object.values)) {
        const stage = server.stage(order);
        questions.set(arrange, arrange(stage));
        for (const [index, events] of stage.order(stage.take()).entries()) rounds[index] = [...(rounds[index] ?? []), ...events];
      }
      for (const events of rounds) {
        const reply = await fetch(`${server.url}/api/v1/lineage/batch`, {
          method: "POST",
          headers: { "content-type": "application/json" },
          body: JSON.stringify(events),
        });
        const { summary, failed_events: refused } = await reply.json();
        if (summary.successful !== events.length) throw new Error(`Events were refused: ${JSON.stringify(refused)}`);
        while ((await server.client.ask("{ status { pendingEvents } }")).pendingEvents > 0) await sleep(50);
      }
    }, 300_000);

    describe.each(Object.entries(TOPICS))("%s", (_topic, cases) => {
      test.each(Object.entries(cases))("%s", (_name, arrange) => questions.get(arrange)());
    });
  });

  test("a column that comes or goes fails where a reader's name becomes ambiguous, or its * no longer fits", async () => {
    const s = server.stage();
    const tables = ["joined", "poured", "stacked", "copied"];
    for (const table of tables) s.describe(s.table(table, "k a"));
    s.describe(s.table("other", "k b"));
    const run = (name, sql, ...inputs) => s.run(name, { at: time(2), sql, inputs, outputs: [name] });
    run("j", "CREATE TABLE j AS SELECT a, b FROM joined JOIN other USING (k)", "joined", "other");
    run("p", "INSERT INTO p (x, y) SELECT * FROM poured", "poured");
    run("s", "CREATE TABLE s AS SELECT * FROM stacked UNION ALL SELECT k, b FROM other", "stacked", "other");
    run("c", "CREATE TABLE c AS SELECT * FROM copied", "copied");
    await s.deliver();
    const verdicts = async (table) => {
      const checks = ["k a b", "k a c", "k"].map((names) =>
        s.checkSchema(
          table,
          names.split(" ").map((name) => ({ name })),
        ),
      );
      return (await Promise.all(checks)).map(({ verdict }) => verdict).join(" ");
    };
    expect(await Promise.all(tables.map(verdicts))).toEqual([
      "FAIL PASS FAIL",
      "FAIL FAIL FAIL",
      "FAIL FAIL FAIL",
      "PASS PASS PASS",
    ]);
    run("twice", "CREATE TABLE twice AS SELECT * FROM copied UNION ALL SELECT * FROM c", "copied", "c");
    run(
      "unused",
      "CREATE TABLE unused AS SELECT k FROM (SELECT * FROM other UNION ALL SELECT * FROM stacked) u",
      "other",
      "stacked",
    );
    run("below", "CREATE TABLE below AS SELECT y FROM p", "p");
    await s.deliver();
    const jobs = async (table, change = "DROP") => (await s.impact(`${table}.a`, change)).jobs;
    expect(await Promise.all([...tables.map((table) => jobs(table)), jobs("poured", "VALUES")])).toEqual([
      { j: "BREAKS" },
      { p: "BREAKS", below: "AFFECTED" },
      { s: "BREAKS", unused: "BREAKS" },
      { c: "AFFECTED", twice: "AFFECTED" },
      { p: "AFFECTED", below: "AFFECTED" },
    ]);
    expect((await s.checkSql("joined", "SELECT 1 AS k, 2 AS a, 3 AS b")).verdict).toBe("FAIL");
  });

  test.each([
    ["INSERT INTO p (x, y) TABLE raw", "BREAKS"],
    ["INSERT INTO p (x) SELECT k FROM (SELECT r.* FROM raw r UNION SELECT k, b FROM other) u", "BREAKS"],
    ["INSERT INTO p (x) SELECT k FROM (SELECT DISTINCT ON (k) * FROM raw UNION SELECT k, b FROM other) u", "BREAKS"],
    ["INSERT INTO p (x, y) SELECT k * b, count(*) FROM raw JOIN other USING (k) GROUP BY 1", undefined],
  ])("a dropped column that %s does not name: %s", async (sql, severity) => {
    const s = server.stage();
    s.describe(s.table("raw", "k a"));
    s.describe(s.table("other", "k b"));
    s.run("p", { at: time(2), sql, inputs: sql.includes("other") ? ["raw", "other"] : ["raw"], outputs: ["p"] });
    await s.deliver();
    expect((await s.impact("raw.a", "DROP")).jobs.p).toBe(severity);
  });
});
