import { expect, test } from "vitest";
import { ORDERS, Stage } from "../acceptance/stage.mjs";
import { channelsFile, EVENTUALLY, startReceiver } from "../channels/receivers.js";
import { applyDocuments, contract } from "../promises/helpers.js";
import { describeEachMode, describeRules } from "../support/adapters.js";
import { siteFor } from "../support/server.js";
import { ago, daily, dashboard, latency, TO_TEAM } from "./helpers.js";

const PATIENTLY = { ...EVENTUALLY, timeout: 120_000 };

async function withReceiver(onTestFinished) {
  const receiver = await startReceiver();
  const file = channelsFile({ team: receiver.webhook("/team") });
  onTestFinished(async () => {
    await receiver.close();
    file.remove();
  });
  const told = () => receiver.taken("/team").map(({ type, data }) => `${type} ${data.job.name}`);
  return { receiver, told, settings: { channels: file.path } };
}

async function send({ client }, stage) {
  expect((await (await client.post("/api/v1/lineage/batch", stage.take())).json()).failed_events).toEqual([]);
  await client.drained();
}

/** A new failure is told after all that was due before it, so its alert shows that no other is on its way. */
async function fence(server, stage, told, name) {
  stage.run(name, { at: new Date().toISOString(), minutes: 0, outputs: [name], end: "FAIL" });
  await send(server, stage);
  await expect.poll(told, PATIENTLY).toContain(`incident.opened ${name}`);
}

describeEachMode("a stopped loader above forty tables and three dashboards", (mode) => {
  test("gives one alert, and one more when it runs again, through an outage, a kill and a rebuild", async ({
    onTestFinished,
  }) => {
    const { receiver, told, settings } = await withReceiver(onTestFinished);
    const site = siteFor(mode, onTestFinished);
    const leader = await site.start(settings);
    await leader.ready();
    const others = mode.name === "cluster" ? await Promise.all([site.start(settings), site.start({ role: "worker" })]) : [];
    const stage = new Stage(leader.client, ORDERS["in order"]);
    const tables = Array.from({ length: 40 }, (_, index) => `table_${index}`);
    const promised = tables.slice(20).map((table) => [`${table}.odcs.json`, contract(table, table, [], latency(26))]);
    await applyDocuments(leader.client, { ...TO_TEAM, ...Object.fromEntries(promised) });

    receiver.answer = () => 500;
    for (const hour of daily(51)) stage.run("loader", { at: ago(hour), outputs: ["raw"] });
    for (const [index, table] of tables.entries()) {
      const inputs = [index < 4 ? "raw" : tables[index - 4]];
      for (const hour of daily(2.5 - index / 50, 2))
        stage.run(`build_${table}`, { at: ago(hour), minutes: 1, inputs, outputs: [table] });
    }
    for (const index of [0, 1, 2]) dashboard(stage, `board_${index}`, [tables[39 - index]], "finance");
    await send(leader, stage);
    await expect.poll(() => receiver.requests.length, PATIENTLY).toBeGreaterThan(0);

    await leader.stop("SIGKILL");
    receiver.answer = () => 200;
    const server = others[0] ?? (await site.start(settings));
    await expect.poll(told, PATIENTLY).toEqual(["incident.opened loader"]);
    const [opened] = receiver.taken("/team");
    expect(opened.title).toMatch(/^LATE: loader has not written shop\.public\.raw since /);
    expect(opened.lines).toContain("Dashboards reached: board_0, board_1, board_2.");
    expect(opened.data).toMatchObject({ kind: "LATE", symptoms: 21, datasets: 44, owners: ["finance"] });

    await server.client.ask("mutation { rebuild { deadLetters } }");
    await server.client.drained();
    await fence(server, stage, told, "fence");
    stage.run("loader", { at: ago(0.2), outputs: ["raw"] });
    await send(server, stage);
    await expect.poll(told, PATIENTLY).toEqual(["incident.opened loader", "incident.opened fence", "incident.resolved loader"]);
    expect(receiver.taken("/team")[2]).toMatchObject({ follows: opened.id, data: { incident: opened.data.incident } });
  }, 400_000);
});

describeRules("the past", (mode) => {
  test("is told to nobody, in an import or in a restore, which keeps incidents, their acknowledgements and their mutes", async ({
    onTestFinished,
  }) => {
    const { told, settings } = await withReceiver(onTestFinished);
    const [first, second] = await Promise.all([0, 1].map(() => siteFor(mode, onTestFinished).start(settings)));
    const stage = first.stage();
    await first.ready();
    await applyDocuments(first.client, { ...TO_TEAM, "raw.odcs.json": contract("raw", "raw", [], latency(26)) });
    for (const hour of daily(100)) stage.run("loader", { at: ago(hour), outputs: ["raw"] });
    stage.run("given_up", { at: ago(200), outputs: ["old"], end: "FAIL" });
    stage.run("loader", { at: ago(20), outputs: ["raw"], end: "FAIL" });
    stage.run("loader", { at: ago(2), outputs: ["raw"] });
    await send(first, stage);
    await fence(first, stage, told, "live");
    const listed = async ({ client }) =>
      (
        await client.ask(
          "{ incidents(state: ALL) { nodes { id state openedAt channels acknowledgement { reason } mute { reason } } } }",
        )
      ).nodes;
    await expect.poll(() => listed(first), PATIENTLY).toHaveLength(2);
    // An earlier failure that comes late would give a server that finds the incident anew another id.
    stage.run("live", { at: ago(0.1), minutes: 0, outputs: ["live"], end: "FAIL" });
    stage.run("given_up", { at: ago(0.1), minutes: 0, outputs: ["old"] });
    await send(first, stage);
    await fence(first, stage, told, "noisy");
    const [noisy, live] = await listed(first);
    await first.client.ask(`mutation { acknowledgeIncident(id: "${live.id}", reason: "Mine") { id } }`);
    await first.client.ask(`mutation { muteIncident(id: "${noisy.id}", reason: "Known") { id } }`);

    const { stdout: input } = await first.run(["export"]);
    await second.ready();
    const restore = () => second.run(["import", "log", "-"], { input });
    expect(await restore()).toMatchObject({ code: 0, stdout: expect.stringContaining("Restored 3 incidents.") });
    expect(await listed(second)).toEqual(await listed(first));
    expect((await second.client.post("/api/v1/log", { entries: [], incidents: ['{"id":"1"}'] })).status).toBe(400);
    stage.run("noisy", { at: new Date().toISOString(), minutes: 0, outputs: ["noisy"] });
    stage.run("live", { at: new Date().toISOString(), minutes: 0, outputs: ["live"] });
    await send(second, stage);
    await expect.poll(told, PATIENTLY).toEqual(["incident.opened live", "incident.opened noisy", "incident.resolved live"]);
    expect((await restore()).stdout).not.toContain("incident");
    expect((await listed(second)).map(({ state }) => state)).toEqual(["RESOLVED", "RESOLVED", "RESOLVED"]);
  }, 400_000);
});
