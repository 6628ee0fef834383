import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { beforeAll, expect, test } from "vitest";
import { revenueDashboard, revenueDay } from "../acceptance/revenue.mjs";
import { time } from "../acceptance/stage.mjs";
import { makeKeys, useFiles } from "../audit/keys.js";
import { describeRules } from "../support/adapters.js";
import { EMBEDDED, headwater, useServer } from "../support/server.js";
import { todaysAnswers } from "./answers.js";
import { entryOf } from "./tampering.js";

const file = useFiles();
const keys = makeKeys(file);
const source = useServer(EMBEDDED, { signingKeyFile: keys.privateFile });
const backup = file("backup.jsonl.gz");
const textsOf = (lines) => lines.slice(1, -1).map((line) => JSON.parse(line).text);
let lines;
let checkpoint;
let expected;

beforeAll(async () => {
  const s = source.stage();
  for (const day of [1, 2]) revenueDay(s, day);
  revenueDashboard(s);
  await s.deliver();
  const odd = JSON.stringify(s.describe(s.table("ödd\u2028", "a", { big: { n: 1 } }), time(2)));
  await source.client.send(odd.replace('"n":1', '"n": 12345678901234567890.10'));
  await source.client.ask('mutation($of: AssetRef!) { tag(of: $of, key: "pii", value: "yes") { name } }', {
    of: s.ref("orders.coupon"),
  });
  await source.client.ask('mutation($n: String!) { retireJob(namespace: $n, name: "stage_refunds") { name } }', { n: s.jobs });
  expected = await todaysAnswers(source);
  checkpoint = file("checkpoint.json", (await source.run(["checkpoint"])).stdout);
  expect(await source.run(["export", "-o", backup])).toMatchObject({ code: 0, stdout: "" });
  lines = gunzipSync(readFileSync(backup)).toString().trimEnd().split("\n");
});

test("an export is verified offline, and an edit to it is named", async () => {
  const verify = (path) => headwater(["verify", "--log", path, "--key", keys.publicFile, "--checkpoint", checkpoint]);
  const [whole, edited, cut] = await Promise.all([
    verify(backup),
    verify(file("edited.jsonl", lines.with(3, lines[3].replace("2026", "2025")).toSpliced(6, 1).join("\n"))),
    verify(file("cut.jsonl", lines.slice(0, 5).join("\n"))),
  ]);
  expect(whole.code).toBe(0);
  expect(edited).toMatchObject({ code: 1, stdout: expect.stringMatching(/Entry 3 was altered.*\n.*Entry 6 was removed/) });
  expect(cut).toMatchObject({ code: 1, stdout: expect.stringContaining("cut short") });
});

test("a file that is no export is refused, with the command that fits", async () => {
  const result = await source.run(["import", "log", "-"], { input: textsOf(lines).join("\n") });
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('use "headwater ingest"') });
});

describeRules("importing an export", (mode) => {
  const target = useServer(mode);

  test("it stops at damage, and a sound copy goes on from there to the same answers, ids and hash chain", async () => {
    const importing = (input) => target.run(["import", "log", "-"], { input });
    const damaged = await importing(lines.with(5, lines[5].replace("2026", "2025")).join("\n"));
    expect(damaged).toMatchObject({
      code: 1,
      stdout: "Imported 4 entries.\n",
      stderr: expect.stringContaining("line 6: the text of entry 5"),
    });
    const gappy = await importing(lines.toSpliced(7, 1).join("\n"));
    expect(gappy).toMatchObject({ code: 1, stderr: expect.stringContaining("line 8: entry 7 should be here") });
    const cut = await importing(`\uFEFF${lines.slice(0, 9).join("\r\n\r\n")}`);
    expect(cut).toMatchObject({ code: 1, stderr: expect.stringContaining("cut short") });

    const whole = await target.run(["import", "log", backup]);
    expect(whole).toMatchObject({ code: 0, stderr: "", stdout: expect.stringMatching(/the other 8\.\n.*same hash chain/) });
    expect(await todaysAnswers(target)).toEqual(expected);
    expect(JSON.stringify(expected)).toMatch(/"pii"/);
    const verified = await target.run(["verify", "--log", "--key", keys.publicFile, "--checkpoint", checkpoint]);
    expect(verified.code).toBe(0);
    const again = await target.run(["export"]);
    expect(textsOf(again.stdout.trimEnd().split("\n"))).toEqual(textsOf(lines));
  });

  test("with --skip-damaged the rest are loaded, and the command still fails", async () => {
    const extra = { number: 3, ...entryOf(JSON.stringify({ eventTime: time(3), dataset: { namespace: "db", name: "late" } })) };
    const input = [lines[0], lines[1], "{oops", JSON.stringify(extra), '{"end":{"size":3,"chain":""}}'].join("\n");
    const { code, stderr } = await target.run(["import", "log", "-", "--skip-damaged"], { input });
    expect([code, stderr]).toEqual([1, "standard input: line 3: it is not a line of an export.\n"]);
    expect(await target.client.ask('{ dataset(namespace: "db", name: "late") { name } }')).toEqual({ name: "late" });
  });

  test("only an admin may export, import, rebuild or see dead letters, and a producer cannot send a correction", async () => {
    const create = 'k%: createApiKey(name: "%", roles: [%]) { secret }';
    const { data } = await target.client.reply(
      `mutation { ${["ADMIN", "STEWARD", "PRODUCER"].map((role) => create.replaceAll("%", role)).join(" ")} }`,
    );
    const as = (role) => ({ authorization: `Bearer ${data[`k${role}`].secret}` });
    const correction = textsOf(lines).find((text) => text.includes('"correction"'));
    const graphql = async (role, query) => (await target.client.post("/graphql", { query }, as(role))).json();
    for (const role of ["STEWARD", "PRODUCER"]) {
      expect((await fetch(`${target.url}/api/v1/log`, { headers: as(role) })).status).toBe(403);
      expect((await target.client.post("/api/v1/log", { entries: [entryOf(correction)] }, as(role))).status).toBe(403);
    }
    const operations = ["{ deadLetters { nodes { id } } }", "mutation { rebuild { pendingEvents } }"];
    for (const query of [
      ...operations,
      "mutation { retryDeadLetters(ids: []) { id } }",
      "mutation { discardDeadLetters(ids: []) }",
    ])
      expect((await graphql("STEWARD", query)).errors[0].extensions.code).toBe("FORBIDDEN");
    expect((await target.client.post("/api/v1/lineage", correction, as("PRODUCER"))).status).toBe(400);

    const forged = await target.client.post("/api/v1/log", { entries: [{ ...entryOf("{}"), text: correction }] }, as("ADMIN"));
    expect(forged.status).toBe(400);
    const { auditTrail } = (await graphql("ADMIN", "{ auditTrail { nodes { action } } }")).data;
    expect(auditTrail.nodes.map(({ action }) => action)).toEqual(expect.arrayContaining(["importLog", "exportLog"]));
  });
});
