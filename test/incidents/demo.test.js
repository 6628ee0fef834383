import { beforeAll, expect, test } from "vitest";
import { INCIDENT_KINDS } from "../../src/model/incidents.js";
import { ADMIN_KEY, as, createKey } from "../govern/helpers.js";
import { everyQuery, placesOf } from "../govern/whole-schema.js";
import { EMBEDDED, useServer } from "../support/server.js";

const server = useServer(EMBEDDED, { demo: true, adminKey: ADMIN_KEY, maxQueryDepth: 50, maxQueryFields: 20_000 });
const run = (args) => server.run(["incidents", ...args], { env: { HEADWATER_API_KEY: ADMIN_KEY } });
const TROUBLE = `query ($namespace: String!, $name: String!) {
  dataset(namespace: $namespace, name: $name) { trouble { own upstream incidents { kind } } } }`;
const BOARD = { namespace: "dashboards", name: "delivery_dashboard" };

let admin;
let byKind;
beforeAll(async () => {
  admin = as(server, ADMIN_KEY);
  const { incidents } = JSON.parse((await run(["-f", "json"])).stdout);
  byKind = Object.fromEntries(incidents.map((incident) => [incident.kind, incident]));
  expect(incidents.map(({ kind }) => kind).sort()).toEqual(INCIDENT_KINDS.toSorted());
});

test("the demo has each kind once, with its cause and what it reaches, and every promise matches", async () => {
  expect(byKind.LATE).toMatchObject({
    cause: { job: { name: "deliveries.load_shipments" } },
    dashboards: [{ name: "delivery_dashboard", kind: "DASHBOARD" }],
    consumers: ["Carrier invoices"],
    owners: ["accounts-payable", "customer-care", "logistics"],
  });
  expect(byKind.RUN_FAILED).toMatchObject({
    dashboards: [{ kind: "MODEL" }],
    deadlinesAtRisk: [{ dataset: { name: "shop.stock.restock_plan" }, usualSeconds: 130 * 60 }],
  });
  expect(byKind.RESIDENCY.cause.path.map(({ column }) => column)).toEqual(["sender", "address"]);
  expect(byKind.UNUSUAL_USE.cause).toMatchObject({ principal: "notebook-pricing", dataset: null });
  expect((await admin.ask("{ promiseNotices { nodes { message } } }")).nodes).toEqual([]);
});

test("a dataset says whether it or anything upstream is in trouble", async () => {
  const troubleOf = async (name, namespace = "postgres://warehouse:5432") =>
    (await admin.ask(TROUBLE, { namespace, name })).trouble;
  expect(await troubleOf(BOARD.name, BOARD.namespace)).toEqual({ own: false, upstream: true, incidents: [{ kind: "LATE" }] });
  expect(await troubleOf("shop.stock.levels")).toEqual({ own: true, upstream: false, incidents: [{ kind: "RUN_FAILED" }] });
  expect(await troubleOf("shop.marts.fct_revenue")).toEqual({ own: false, upstream: false, incidents: [] });
});

test("the list is filtered, and paged across open and resolved ones", async () => {
  const kinds = async (filter) => (await admin.ask(`{ incidents(${filter}) { nodes { kind } } }`)).nodes.map(({ kind }) => kind);
  expect(await kinds('owner: "Accounts-Payable"')).toEqual(["LATE"]);
  expect(await kinds("state: RESOLVED")).toEqual([]);
  const first = await admin.ask("{ incidents(state: ALL, first: 7) { pageInfo { hasNextPage endCursor } } }");
  expect(await kinds(`state: ALL, after: "${first.pageInfo.endCursor}"`)).toEqual((await kinds("state: ALL")).slice(7));
  expect((await run(["--kind", "late", "--dataset", "delivery_dashboard", "-f", "csv"])).stdout).toMatch(
    /^id,kind,state,since,.*\r?\n[\da-f]{10},LATE,open,.*,delivery_dashboard,.*\r?\n$/,
  );
});

test("open incidents can be ordered by their reach, as the reader sees it, and paged in that order", async () => {
  const page = (asker, after) =>
    asker.ask(
      `query ($after: String) { incidents(orderBy: REACH, first: 6, after: $after) {
        nodes { kind datasetCount dashboards { name } consumers } pageInfo { endCursor } } }`,
      { after },
    );
  const first = await page(admin);
  const all = [...first.nodes, ...(await page(admin, first.pageInfo.endCursor)).nodes];
  expect(all.map(({ kind }) => kind).sort()).toEqual(INCIDENT_KINDS.toSorted());
  const widths = all.map(
    ({ datasetCount, dashboards, consumers }) => 100 * (dashboards.length + consumers.length) + datasetCount,
  );
  expect([all[0].kind, widths]).toEqual(["LATE", widths.toSorted((a, b) => b - a)]);
  const limited = as(server, await createKey(admin, "stock", ["READER"], { datasets: ["*shipments", "*stock.*"] }));
  const { nodes } = await page(limited);
  expect(nodes[0]).toMatchObject({ kind: "CONTRACT_BROKEN", consumers: ["Web shop"] });
  expect(nodes.find(({ kind }) => kind === "LATE")).toMatchObject({ datasetCount: 1, dashboards: [] });
});

test("a limited reader gets the symptoms of its own datasets, and no name outside", async () => {
  const key = await createKey(admin, "scores", ["READER", "STEWARD"], { datasets: ["*carrier_scores", "*RECIPIENTS"] });
  const limited = as(server, key);
  const { nodes } = await limited.ask("{ incidents(kind: LATE) { nodes { id summary symptoms { dataset { name } } } } }");
  expect(nodes).toMatchObject([{ id: byKind.LATE.id, symptoms: [{ dataset: { name: "shop.delivery.carrier_scores" } }] }]);
  expect(nodes[0].summary).toContain("its source (hidden) has not been written");
  expect(await limited.ask("query ($id: ID!) { incident(id: $id) { id } }", { id: byKind.VOLUME.id })).toBeNull();
  const [{ query }] = everyQuery([{ only: /^incidents$/ }]);
  const { data } = await limited.reply(query);
  expect(data.incidents.nodes.length).toBeGreaterThan(1);
  expect(placesOf(/shipments|tickets|delivery_dashboard|notebook|"?sender"?$/, data)).toEqual([]);
  const mute = await limited.reply('mutation ($id: ID!) { muteIncident(id: $id, reason: "x") { id } }', { id: byKind.LATE.id });
  expect(mute.errors[0].extensions.code).toBe("FORBIDDEN");
});

test("people acknowledge and mute with a reason, which the trail keeps", async () => {
  const { id } = byKind.RUN_FAILED;
  expect((await run(["acknowledge", id, "--reason", "Calling the vendor"])).stdout).toBe(`The incident ${id} is acknowledged.\n`);
  expect(await run(["mute", id, "--reason", "Known", "--until", "2d"])).toMatchObject({ code: 0 });
  expect((await run(["show", id])).stdout).toMatch(
    /, muted\n.*Acknowledged: Calling the vendor .*Muted: Known .*Deadlines at risk/s,
  );
  const change = (name, given, reason) =>
    admin.reply(`mutation { it: ${name}(id: "${given}", reason: "${reason}") { mute { reason } } }`);
  expect((await change("unmuteIncident", id, "Back")).data.it.mute).toBeNull();
  expect((await change("muteIncident", id, " ")).errors[0].extensions.code).toBe("BAD_USER_INPUT");
  expect((await change("acknowledgeIncident", "no such", "x")).errors[0].extensions.code).toBe("NOT_FOUND");
  const trail = await admin.ask("{ auditTrail(kind: CHANGE, first: 3) { nodes { action } } }");
  expect(trail.nodes.map(({ action }) => action)).toEqual(["muteIncident", "muteIncident", "acknowledgeIncident"]);
});

test("an erased value leaves the incidents too", async () => {
  expect((await server.run(["erase-value", "notebook-pricing"], { env: { HEADWATER_API_KEY: ADMIN_KEY } })).code).toBe(0);
  const { nodes } = await admin.ask("{ incidents(state: ALL, kind: UNUSUAL_USE) { nodes { id summary cause { principal } } } }");
  expect(nodes).toMatchObject([{ id: byKind.UNUSUAL_USE.id }]);
  expect(JSON.stringify(nodes)).not.toContain("notebook");
});
