import { afterAll, beforeAll, expect, test } from "vitest";
import { deadLetterChange } from "../../src/graph/dead-letters.js";
import { Log } from "../../src/graph/log.js";
import { GRAPH_REVISION, progressChanges, readProgress } from "../../src/graph/progress.js";
import { revenueDashboard, revenueDay } from "../acceptance/revenue.mjs";
import { time } from "../acceptance/stage.mjs";
import { describeRules } from "../support/adapters.js";
import { siteIn, spawnServer } from "../support/server.js";
import { todaysAnswers } from "./answers.js";

const described = (name) => JSON.stringify({ eventTime: time(1), dataset: { namespace: "db", name } });

describeRules("dead letters and rebuilds", (mode) => {
  let site;
  let server;
  let store;
  const start = async () => {
    server = await spawnServer(site.settings);
  };
  const letters = async () => (await server.client.ask("{ deadLetters { nodes { id entry reason text } } }")).nodes;
  const knows = async (name) => (await server.client.ask(`{ dataset(namespace: "db", name: "${name}") { name } }`)) !== null;

  /** An entry that the worker passed over with a dead letter, as an earlier release with a fault might have. */
  async function passOver(text) {
    await server.client.drained();
    await server.stop();
    const entry = await new Log(store).append([text]);
    const progress = progressChanges({ ...(await readProgress(store)), cursor: entry });
    const guard = { counter: GRAPH_REVISION, expected: await store.counter(GRAPH_REVISION) };
    await store.commit([...progress, deadLetterChange({ entry, reason: "A fault since mended." })], guard);
    await start();
    await server.ready();
  }

  beforeAll(async () => {
    site = siteIn(mode);
    await start();
    await server.ready();
    store = await site.store.open();
  });
  afterAll(async () => {
    await server.stop();
    await site.dispose();
  });

  test("a retry removes the letters that recover, and says why the others do not", async () => {
    await passOver(described("passed over"));
    const refused = [described("once too deep"), "\u001B[2Jnot JSON"].map((text) =>
      deadLetterChange({ text, reason: "Refused." }),
    );
    await store.commit(refused);
    await new Log(store).append(['{"neither":"event nor correction"}']);
    await server.client.drained();
    const listed = await server.run(["dead-letters", "list"]);
    expect(listed.stdout).toMatch(/A fault since mended\..*"dataset"/);
    expect(listed.stdout).toContain("\\u001b[2Jnot JSON");

    const { code, stdout } = await server.run(["dead-letters", "retry", "--all"]);
    expect(code).toBe(1);
    expect(stdout).toContain(`${refused[1].order} failed again: not valid JSON`);
    expect(stdout).toContain("2 dead letters recovered, 2 failed again.");
    expect([await knows("passed over"), await knows("once too deep")]).toEqual([true, true]);
    expect((await letters()).map(({ text }) => text).sort()).toEqual(["\u001B[2Jnot JSON", '{"neither":"event nor correction"}']);

    expect(await server.run(["dead-letters", "retry", "nope"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('"nope"'),
    });
    expect((await server.run(["dead-letters", "discard", refused[1].order])).stdout).toBe("1 dead letter discarded.\n");
    expect(await letters()).toHaveLength(1);
    const { nodes } = await server.client.ask("{ auditTrail(kind: CHANGE) { nodes { action } } }");
    expect(nodes.map(({ action }) => action)).toEqual(["discardDeadLetters", "retryDeadLetters"]);
  });

  test("a rebuild says that answers are incomplete, outlives a crash, and removes the letters of entries that it reads well", async () => {
    const s = server.stage();
    for (const day of [1, 2]) revenueDay(s, day);
    const number = revenueDashboard(s);
    // A step of the worker reads 1,000 entries, so these make the rebuild last for several.
    for (let beat = 0; beat < 3500; beat++) s.event("stream", { at: time(3, 0, beat), type: "RUNNING", runId: s.id });
    await new Log(store).append(s.take().map((event) => JSON.stringify(event)));
    await new Log(store).append([described("mended")]);
    const expected = await todaysAnswers(server);
    await store.commit([deadLetterChange({ entry: (await new Log(store).head()).size, reason: "A fault since mended." })]);

    const { rebuild } = await server.client.ask("mutation { rebuild { rebuild { entries } } }");
    expect(rebuild.entries).toBeGreaterThan(3500);
    const question = `query($of: AssetRef!) { status { rebuild { entriesRead } } dataset(namespace: "db", name: "mended") { name }
      upstream(of: $of) { completeness { complete gaps { kind } } } }`;
    for (let entriesRead = 0; entriesRead === 0; ) {
      const { data, errors, extensions } = await server.client.reply(question, { of: s.ref(number) });
      expect(extensions.incomplete).toContain("being rebuilt");
      if (errors)
        expect(errors[0]).toMatchObject({
          message: expect.stringContaining("being rebuilt"),
          extensions: { code: "UNAVAILABLE" },
        });
      else
        expect(data.upstream.completeness).toEqual({ complete: false, gaps: expect.arrayContaining([{ kind: "REBUILDING" }]) });
      entriesRead = data?.status.rebuild.entriesRead ?? 0;
    }
    await server.stop("SIGKILL");
    const { cursor, rebuildTo } = await readProgress(store);
    expect(cursor).toBeGreaterThan(0);
    expect(rebuildTo).toBe(rebuild.entries);

    await start();
    const followed = await server.run(["rebuild"]);
    expect(followed).toMatchObject({ code: 0, stdout: expect.stringContaining("The graph is rebuilt.") });
    expect(await todaysAnswers(server)).toEqual(expected);
    expect((await letters()).map(({ text }) => text)).toEqual(['{"neither":"event nor correction"}']);
    expect(await server.client.ask("{ policy { unavailable } }")).toEqual({ unavailable: expect.stringContaining("missing") });
    await server.run(["dead-letters", "discard", "--all"]);
    expect((await server.client.reply("{ datasets { nodes { name } } }")).extensions).toBeUndefined();
    expect(await server.client.ask("{ policy { unavailable } }")).toEqual({ unavailable: null });
  });
});
