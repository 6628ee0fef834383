import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { entryOfMessage } from "../../src/derive/arrivals.js";
import { PROMISE } from "../../src/features/promises/documents.js";
import { appliedDocuments } from "../../src/features/promises/in-force.js";
import { expiredActivities } from "../../src/features/retention/expired.js";
import { DEFAULT_ADMISSION } from "../../src/ingest/events/admit.js";
import { deedText, readDeed } from "../../src/model/deeds.js";
import { makeKeys, useFiles } from "../audit/keys.js";
import { useShop, WITH_KEYS } from "../contracts/helpers.js";
import { as, createKey, EVENTUALLY } from "../govern/helpers.js";
import { EMBEDDED } from "../support/adapters.js";
import { SteppedGraph } from "../support/graph.js";
import { describeServerRules } from "../support/server.js";
import { applyDocuments, contract, useFolders } from "./helpers.js";

const folderOf = useFolders();
const hasGit = spawnSync("git", ["--version"]).status === 0;
const change = { kind: "CONTRACT", name: "a", source: "default", path: "a.yaml", change: "ADDED", content: contract("a", "a") };
const DEED = deedText(PROMISE.deed("contract a", change), 1e6);

test("no message on a topic becomes a deed", () => {
  expect(readDeed(DEED)).toBeDefined();
  expect(() => entryOfMessage(DEED, "lineage", DEFAULT_ADMISSION)).toThrow("needs a job or a dataset");
  const disguised = JSON.stringify({ ...JSON.parse(DEED), dataset: { namespace: "db", name: "a" } });
  expect(readDeed(entryOfMessage(disguised, "lineage", DEFAULT_ADMISSION))).toBeUndefined();
});

test("a promise does not expire with the events of its time", async ({ onTestFinished }) => {
  const site = EMBEDDED.store();
  onTestFinished(() => site.dispose());
  const graph = new SteppedGraph(await site.open());
  await graph.load([DEED]);
  const reading = await graph.read();
  expect(await appliedDocuments(reading)).toMatchObject([{ name: "a" }]);
  expect(await expiredActivities(() => reading, Date.now() * 1000)).toEqual([]);
});

describeServerRules(
  "the promises in force",
  (server) => {
    const shop = useShop(server, (s) => {
      s.describe(s.table("orders", "id"));
      s.run("copy", { sql: "select 1 as id", outputs: [s.table("copy", "id")] });
    });
    const orders = (name, more) => ({ "a.odcs.yaml": contract("orders", "orders", ["id"], { team: { name }, ...more }) });
    const owners = async () => (await shop.client.reply("{ contracts { nodes { owners } } }")).data?.contracts.nodes[0]?.owners;

    test("name a channel that no server has", async () => {
      const { notices } = await applyDocuments(shop.client, { "governance.yaml": { alerts: { channel: "finanse" } } });
      expect(notices).toEqual([{ kind: "UNMATCHED", message: expect.stringContaining('the channel "finanse"') }]);
    });

    test("are replaced from their own folder or an edited copy, and not from another folder", async () => {
      const files = (...terms) => ({
        "governance.yaml": { glossary: terms.map((term) => ({ term, definition: term })), alerts: [{ channel: "team" }] },
      });
      const apply = (folder, ...flags) => shop.command(["apply", folder, ...flags]);
      const own = folderOf(files("Order"));
      await apply(own, "--withdraw-all");
      expect(await apply(folderOf(files("Lead")))).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(/from another folder.*--source/),
      });
      writeFileSync(join(own, "governance.yaml"), JSON.stringify(files("Refund")["governance.yaml"]));
      expect((await apply(own)).stdout).toContain("1 changed");
      expect((await apply(folderOf(files("Refund", "Order")))).stdout).toContain("1 changed");
    });

    describe.skipIf(!hasGit)("of a repository (needs git)", () => {
      const cloneOf = (origin, term) => {
        const cwd = folderOf({ "governance.yaml": { glossary: { term, definition: term } } });
        execFileSync("git", ["init", "--quiet"], { cwd });
        execFileSync("git", ["remote", "add", "origin", origin], { cwd });
        return cwd;
      };

      test("are replaced from any of its clones, and not from another repository", async () => {
        const apply = (origin, term) => shop.command(["apply", cloneOf(origin, term)]);
        expect((await apply("git@example.com:data/Shop.git", "Order")).code).toBe(0);
        expect(await apply("https://example.com/data/crm", "Lead")).toMatchObject({
          code: 2,
          stderr: expect.stringMatching(/from the repository shop.*--source/),
        });
        expect((await apply("https://token@example.com/fork/shop/", "Refund")).stdout).toContain("1 changed");
      });
    });

    test("end a dataset at its end of life, though its contract is still active", async () => {
      const verdictWith = async (value) => {
        await applyDocuments(shop.client, orders("crm", { slaProperties: [{ property: "endOfLife", value }] }), {
          withdrawAll: true,
        });
        return (await shop.checkSql("copy", "select id from shop.public.orders")).verdict;
      };
      expect([await verdictWith("2999-01-01"), await verdictWith("2020-01-01")]).toEqual(["PASS", "FAIL"]);
    });

    test("go back to what they were when a key is withdrawn", async () => {
      await applyDocuments(shop.client, orders("ada@example.com"), { withdrawAll: true });
      await applyDocuments(as(server, await createKey(shop.client, "leaked", ["STEWARD"])), orders("intruder"));
      expect(await owners()).toEqual(["intruder"]);
      expect((await shop.command(["withdraw", "leaked", "--reason", "It was found"])).code).toBe(0);
      await expect.poll(owners, EVENTUALLY).toEqual(["ada@example.com"]);
    });

    test("lose an erased value, but not one without which they cannot be read", async () => {
      expect(await shop.command(["erase-value", "apiVers"])).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("cannot do without"),
      });
      expect((await shop.command(["erase-value", "ada@example.com"])).code).toBe(0);
      await expect.poll(owners, EVENTUALLY).toEqual(["_erased_"]);
      expect(JSON.stringify(await shop.client.ask("{ promiseHistory { nodes { json differences } } }"))).not.toContain("ada@");
    });
  },
  { ...WITH_KEYS, signingKeyFile: makeKeys(useFiles()).privateFile },
);
