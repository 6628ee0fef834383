import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { Deriver } from "../../src/derive/deriver.js";
import { SqlReader } from "../../src/derive/sql/sql-reader.js";
import { GraphService } from "../../src/features/service.js";
import { Log } from "../../src/graph/log.js";
import { STORAGE_FORMAT } from "../../src/graph/store/store.js";
import { isDerived } from "../../src/graph/store/tables.js";
import { jobKey } from "../../src/model/naming.js";
import { describeEachMode } from "../support/adapters.js";
import { siteFor, siteIn, spawnServer } from "../support/server.js";
import { restoreGraph } from "./neo4j-dump.js";
import { answersOf, clientWith } from "./questions.js";

const FORMATS = readdirSync(new URL("../fixtures", import.meta.url)).flatMap((name) => /^format-(\d+)$/.exec(name)?.[1] ?? []);

/** Before format 4, derived tables were under this label too. */
async function tablesOfRows({ store }) {
  const { records } = await store.driver.executeQuery(
    `MATCH (n:${store.options.labelPrefix}HeadwaterRow) RETURN DISTINCT split(n.key, ' ')[0]`,
  );
  return records.map((record) => record.get(0));
}

describeEachMode("what was stored in each format opens whole", (mode) => {
  async function restore(site, format) {
    const read = (file) => readFileSync(new URL(`../fixtures/format-${format}/${file}`, import.meta.url));
    if (mode.name === "cluster")
      await restoreGraph(site.store.driver, site.store.options.labelPrefix, JSON.parse(gunzipSync(read("neo4j.json.gz"))));
    else
      for (const file of ["store.db", "buffer.db"]) writeFileSync(join(site.settings.data, file), gunzipSync(read(`${file}.gz`)));
    return read;
  }

  test("an upgrade shows no row of the old graph, and goes on from wherever it is broken off", async ({ onTestFinished }) => {
    const site = siteFor(mode, onTestFinished);
    const { key, answers } = JSON.parse((await restore(site, 1))(`${mode.name}.json`));
    const store = await site.store.open();
    const sql = new SqlReader();
    onTestFinished(() => sql.close());
    const service = new GraphService(store, { pending: async () => 0 }, sql);
    const job = { group: jobKey({ namespace: "jobs-fixture", name: "stage_orders" }), order: "" };
    const seen = async () => {
      const reading = await service.read();
      return {
        job: await reading.get("jobs", job.group),
        listed: await reading.scan("listings", { group: "jobs" }),
        found: await reading.store.findWords(["orders"], 1),
        rebuilding: reading.rebuilding,
      };
    };
    const hidden = { job: undefined, listed: [], found: [], rebuilding: true };
    if (mode.name === "cluster") expect(await tablesOfRows(site)).toContain("listings");
    else expect(await store.count("listings", [{ group: "jobs" }])).not.toEqual([0]);
    expect(await seen()).toEqual(hidden);

    const clear = vi.spyOn(store, "clear").mockImplementationOnce(async (tables) => {
      clear.mockRestore();
      await store.clear(tables.slice(0, tables.indexOf("jobs")));
      throw new Error("Killed.");
    });
    const step = () => new Deriver(store, new Log(store), sql).step();
    await expect(step()).rejects.toThrow("Killed.");
    expect(await seen()).toEqual(hidden);
    // A process of format 1 that is still running finds no agenda here, and fails.
    expect(await store.get("progress", [{ group: "graph", order: "" }])).toEqual([{ format: STORAGE_FORMAT }]);
    await step();
    expect(await seen()).toEqual(hidden);

    const server = await site.start();
    const client = clientWith(server.client, key);
    await server.ready();
    await client.drained();
    expect(await answersOf(client)).toEqual(answers);
  });

  test("an upgrade drops format 1's letters of entries, and keeps those of refused messages", async ({ onTestFinished }) => {
    const site = siteFor(mode, onTestFinished);
    await restore(site, 1);
    const store = await site.store.open();
    const letter = (digit, value) => ({ table: "deadLetters", group: "all", order: digit.repeat(20), value });
    const letters = [letter("a", { entry: 1, reason: "Unread.", at: 0 }), letter("b", { text: "{", reason: "No JSON.", at: 0 })];
    await store.commit(letters);
    await new Deriver(store, new Log(store), new SqlReader()).step();
    expect(await store.get("deadLetters", letters)).toEqual([undefined, letters[1].value]);
  });

  test.for(FORMATS)("format %s", async (format, { onTestFinished }) => {
    const site = siteIn(mode);
    const read = await restore(site, format);
    const server = await spawnServer(site.settings);
    onTestFinished(() => server.stop().then(site.dispose));
    const { key, answers } = JSON.parse(read(`${mode.name}.json`));
    const client = clientWith(server.client, key);
    await server.ready();
    await client.drained();
    expect(await answersOf(client)).toEqual(answers);
    if (mode.name === "embedded")
      expect(await client.ask('{ dataset(namespace: "waiting", name: "in the buffer") { dropped } }')).toEqual({
        dropped: false,
      });
    else expect((await tablesOfRows(site)).filter(isDerived)).toEqual([]);

    expect((await server.run(["rebuild"], { env: { HEADWATER_API_KEY: key } })).code).toBe(0);
    await client.drained();
    expect(await answersOf(client)).toMatchObject({ ...answers, trail: expect.anything() });
  });
});
