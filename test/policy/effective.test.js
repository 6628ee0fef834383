import { expect, test } from "vitest";
import { columnAccess } from "../../src/features/policy/column-access.js";
import { whyUnavailable } from "../../src/features/policy/policy.js";
import { label, time } from "../acceptance/stage.mjs";
import { ADMIN_KEY, ASSET, as, createKey, deliver, EVENTUALLY, tags } from "../govern/helpers.js";
import { applyDocuments } from "../promises/helpers.js";
import { describeServerRules } from "../support/server.js";

const POLICY = `query($datasets: [NameInput!]!) { policy { unavailable notices of(datasets: $datasets) { roles { role reads
  rows { column values origin ${ASSET} }
  columns { column access mask text rule reason explanation origin ${ASSET} tag { key value inheritedFrom ${ASSET} } } } } } }`;

const MASKS = [
  { tag: "pii", value: "email", mask: "email", except: ["support"] },
  { tag: "pii", value: "card", mask: "last4" },
  { tag: "pii", value: "id", mask: "token" },
  { tag: "pii", mask: "nullify" },
];

const nameOf = (s, table) => ({ namespace: s.namespace, name: s.ref(table).name });
const everything = (s) => `${s.namespace}/*`;

function people(s) {
  const labels = tags("email:pii=email", "phone:pii=phone", "card:pii=card", "id:pii=id");
  s.describe(s.table("people", "id email phone card country", labels));
}

function build(s, table, sql, inputs = ["people"], at = time(2)) {
  s.run(table, { at, sql: `CREATE TABLE shop.public.${table} AS ${sql}`, dialect: "postgres", inputs, outputs: [table] });
}

describeServerRules("the effective policy", (server) => {
  async function govern(s, governance) {
    await deliver(s);
    const plan = await applyDocuments(server.client, { "governance.yaml": { masks: MASKS, ...governance } });
    expect(plan.mistakes).toEqual([]);
  }
  async function accessOf(s, role, table) {
    const { of } = await server.client.ask(POLICY, { datasets: [nameOf(s, table)] });
    return of[0].roles.find((one) => one.role === role);
  }
  /** `{ column: its mask, the reason why it is withheld, or CLEAR }` */
  async function seenBy(s, role, table) {
    const { columns } = await accessOf(s, role, table);
    return Object.fromEntries(columns.map(({ column, mask, reason, access }) => [column, mask ?? reason ?? access]));
  }

  test("a column that a facet leaves out is withheld far below it, and those that it lists are not", async () => {
    const s = server.stage();
    people(s);
    const columnLineage = s.columnLineage({ listed: ["people.country"] });
    s.run("facet", { at: time(2), inputs: ["people"], outputs: [s.table("facet", "listed other", { columnLineage })] });
    build(s, "near", "SELECT listed AS a, other AS b FROM facet", ["facet"], time(3));
    build(s, "far", "SELECT a, b FROM near", ["near"], time(4));
    await govern(s, { roles: { analyst: { reads: everything(s) } } });
    expect(await seenBy(s, "analyst", "far")).toEqual({ a: "CLEAR", b: "BEHIND_GAP" });
  });

  test("a mask follows its tag, and shows a part only of a value that is still itself", async () => {
    const s = server.stage();
    people(s);
    const columns = `id, md5(id) AS id_hash, lower(email) AS email, md5(email) AS hash, to_jsonb(p) AS doc, country,
      coalesce(trim(card), '') AS card, left(card, 6) AS issuer, email || phone AS contact`;
    build(s, "copy", `SELECT ${columns} FROM people p`);
    build(s, "lists", "SELECT string_agg(email, ',') AS emails, max(card) AS card FROM copy", ["copy"], time(3));
    await govern(s, { roles: { analyst: { reads: everything(s) }, support: { reads: everything(s) } } });
    const analyst = { id: "TOKEN", id_hash: "TOKEN", email: "EMAIL", hash: "NULLIFY", doc: "NULLIFY", country: "CLEAR" };
    Object.assign(analyst, { card: "LAST4", issuer: "NULLIFY", contact: "NULLIFY" });
    expect(await seenBy(s, "analyst", "copy")).toEqual(analyst);
    expect(await seenBy(s, "support", "copy")).toEqual({ ...analyst, email: "CLEAR", hash: "CLEAR" });
    expect(await seenBy(s, "analyst", "lists")).toEqual({ emails: "NULLIFY", card: "LAST4" });
    expect((await accessOf(s, "analyst", "copy")).columns.find(({ column }) => column === "email")).toMatchObject({
      access: "MASKED",
      rule: 1,
      tag: { key: "pii", value: "email", inheritedFrom: s.ref("people.email") },
    });
  });

  test("the last four are shown only if every way into a column keeps the value whole", async () => {
    const s = server.stage();
    people(s);
    const of = (value) => `SELECT ${value} AS card FROM people`;
    const cases = {
      whole: [`${of("lower(card)")} UNION ${of("trim(card)")}`, "LAST4"],
      second: [`${of("lower(card)")} UNION ${of("left(card, 6)")}`, "NULLIFY"],
      inner: [`SELECT trim(card) AS card FROM (${of("card")} UNION ${of("left(card, 6)")}) both_ways`, "NULLIFY"],
      picked: [`${of("left(card, 6)")} UNION ${of("max(card)")}`, "NULLIFY"],
      later: [`${of("lower(card)")}; INSERT INTO shop.public.later ${of("left(card, 6)")}`, "NULLIFY"],
    };
    for (const [table, [sql]] of Object.entries(cases)) build(s, table, sql);
    await govern(s, { roles: { analyst: { reads: everything(s) } }, masks: [...MASKS, { tag: "pi", mask: "nullify" }] });
    for (const [table, [, card]] of Object.entries(cases)) expect(await seenBy(s, "analyst", table), table).toEqual({ card });
    const { notices } = await server.client.ask(POLICY, { datasets: [] });
    expect(notices.filter((notice) => notice.includes("tagged"))).toEqual([expect.stringMatching(/^Nothing is tagged "pi"/)]);
  });

  test("the first rule that fits a column holds, and a nested field's tag masks the column that holds it", async () => {
    const s = server.stage();
    const fields = [{ name: "email" }, { name: "profile", fields: [{ name: "email" }] }];
    s.describe(
      s.table("users", undefined, {
        schema: { fields },
        ...tags("email:pii=true", "email:pii=email", "profile.email:pii=email"),
      }),
    );
    build(s, "copy", "SELECT email, profile FROM users", ["users"]);
    await govern(s, { roles: { analyst: { reads: everything(s) } } });
    for (const table of ["users", "copy"])
      expect(await seenBy(s, "analyst", table)).toEqual({ email: "EMAIL", profile: "NULLIFY" });
  });

  test("roles read by name, tier, sensitivity or clearance, and no column above their clearance", async () => {
    const s = server.stage();
    s.describe(s.table("pay", "team salary odd", tags("salary:sensitivity=confidential", "odd:sensitivity=secret")));
    s.describe(s.table("wiki", "page", tags("sensitivity=internal")));
    build(s, "totals", "SELECT team, sum(salary) AS cost FROM pay GROUP BY 1", ["pay"]);
    const roles = {
      board: { tiers: "gold", clearance: "confidential" },
      staff: { reads: [`${s.namespace}/shop.public.pay`], tiers: "gold" },
      writer: { sensitivity: "internal" },
      guest: { clearance: "public" },
      member: { clearance: "internal" },
    };
    await govern(s, { roles, tiers: { gold: { datasets: `${s.namespace}/shop.public.totals` } } });
    expect(await seenBy(s, "board", "totals")).toEqual({ team: "CLEAR", cost: "CLEAR" });
    expect(await seenBy(s, "staff", "totals")).toEqual({ team: "CLEAR", cost: "CLEARANCE" });
    expect(await seenBy(s, "staff", "pay")).toEqual({ team: "CLEAR", salary: "CLEARANCE", odd: "CLEARANCE" });
    const pages = await Promise.all(Object.keys(roles).map(async (role) => (await seenBy(s, role, "wiki")).page));
    expect(pages).toEqual(["NOT_READ", "NOT_READ", "CLEAR", "NOT_READ", "CLEAR"]);
    expect((await seenBy(s, "member", "pay")).team).toBe("NOT_READ");
  });

  test("what lineage cannot vouch for is withheld, downstream too, until it is reviewed", async () => {
    const s = server.stage();
    people(s);
    s.run("script", { at: time(2), inputs: ["people"], outputs: [s.table("export", "a b")] });
    s.describe(s.table("vague", "c", tags("pii=true")));
    const listed = s.describe(s.table("listed", "d", { headwater_item: { source: "catalog", id: "listed", digest: "1" } }));
    listed.producer = "urn:headwater:catalog";
    const all = "SELECT a, b, c, country FROM export, vague, people";
    build(s, "mixed", all, ["export", "vague", "people"], time(3));
    const roles = { analyst: { reads: everything(s) } };
    await govern(s, { roles });
    const doubted = { a: "BEHIND_GAP", b: "BEHIND_GAP", c: "TAGGED_AS_A_WHOLE", country: "CLEAR" };
    expect(await seenBy(s, "analyst", "mixed")).toEqual(doubted);
    expect(await seenBy(s, "analyst", "listed")).toEqual({ d: "UNKNOWN_ORIGIN" });
    expect(label((await accessOf(s, "analyst", "mixed")).columns[0].origin)).toBe("export.a");
    expect((await server.client.ask(POLICY, { datasets: [nameOf(s, "never_seen")] })).of).toEqual([null]);

    await govern(s, { roles, reviewed: { columns: "export.a", datasets: ["vague", "listed"], because: "looked at" } });
    expect(await seenBy(s, "analyst", "mixed")).toEqual({ ...doubted, a: "CLEAR", c: "CLEAR" });
    expect(await seenBy(s, "analyst", "listed")).toEqual({ d: "CLEAR" });
  });

  test("each doubt and filter holds far downstream, where no column on the way has a tag", async () => {
    const s = server.stage();
    s.describe(s.table("plain", "p"));
    s.run("script", { at: time(2), inputs: ["plain"], outputs: [s.table("export", "a")] });
    s.describe(s.table("vague", "b", tags("pii=true")));
    s.describe(s.table("secret", "c", tags("sensitivity=restricted")));
    s.describe(s.table("regional", "e country"));
    const listed = s.describe(s.table("listed", "d", { headwater_item: { source: "catalog", id: "listed", digest: "1" } }));
    const sql = "CREATE VIEW shop.public.seen AS SELECT d FROM shop.public.listed";
    const view = s.event("seen", { at: time(2), sql, dialect: "postgres", inputs: ["listed"], outputs: ["seen"] });
    for (const event of [listed, view]) event.producer = "urn:headwater:catalog";
    const sources = ["export", "vague", "secret", "seen", "regional", "plain"];
    build(s, "near", `SELECT a, b, c, d, e, p FROM ${sources}`, sources, time(3));
    build(s, "middle", "SELECT * FROM near", ["near"], time(4));
    build(s, "far", "SELECT * FROM middle", ["middle"], time(5));
    await govern(s, { roles: { analyst: { reads: everything(s), rows: { "regional.country": "DE" } } } });
    expect(await seenBy(s, "analyst", "far")).toEqual({
      a: "BEHIND_GAP",
      b: "TAGGED_AS_A_WHOLE",
      c: "CLEARANCE",
      d: "UNKNOWN_ORIGIN",
      e: "ROW_FILTER",
      p: "CLEAR",
    });
  });

  test("a row filter follows its column into copies, and a copy without that column is withheld", async () => {
    const s = server.stage();
    s.describe(s.table("signups", "name country"));
    s.describe(s.table("items", "sku"));
    build(s, "clients", "SELECT name, country FROM signups", ["signups"]);
    build(s, "renamed", "SELECT name, country AS land FROM clients", ["clients"], time(3));
    build(s, "stripped", "SELECT name, sku, upper(land) AS land FROM renamed, items", ["renamed", "items"], time(4));
    const support = { reads: everything(s), rows: { "clients.country": ["DE", "AT"] } };
    await govern(s, { roles: { support, lost: { reads: everything(s), rows: { "clients.nowhere": "DE" } } } });
    expect((await accessOf(s, "support", "renamed")).rows).toEqual([
      { column: "land", values: ["DE", "AT"], origin: s.ref("clients.country") },
    ]);
    expect(await seenBy(s, "support", "stripped")).toEqual({ name: "ROW_FILTER", land: "ROW_FILTER", sku: "CLEAR" });
    expect(await seenBy(s, "lost", "items")).toEqual({ sku: "UNMATCHED_FILTER" });
    expect((await server.client.ask(POLICY, { datasets: [] })).notices).toEqual([
      expect.stringMatching(/clients.nowhere" matches nothing/),
      expect.stringMatching(/support sees every row .*: shop.public.signups\.$/),
    ]);

    await govern(s, { roles: { support: { ...support, unfiltered: "stripped" } } });
    expect((await seenBy(s, "support", "stripped")).name).toBe("CLEAR");
  });

  test("everything is withheld while the graph may lack a tag", async () => {
    for (const lack of [{ rebuilding: true }, { setAside: 1 }]) expect(await whyUnavailable(lack)).toMatch(/missing/);
    const withNotices = (notices, pendingEvents) => ({ pendingEvents, once: async () => ({ notices }) });
    expect(await whyUnavailable(withNotices([], 1))).toMatch(/yet to take in/);
    expect(await whyUnavailable(withNotices([{ kind: "UNREADABLE", path: "a.yaml" }], 0))).toMatch(/a.yaml cannot be read/);
    expect(await whyUnavailable(withNotices([{ kind: "UNMATCHED" }], 0))).toBeUndefined();
  });

  test("the access report finds every clear copy, who holds it, and who has not read it", async () => {
    const s = server.stage();
    people(s);
    build(s, "crm", "SELECT lower(email) AS address, md5(email) AS hash FROM people");
    build(s, "sibling", "SELECT email FROM people");
    for (const [user, day] of [
      ["support", 20],
      ["sales", 5],
    ])
      s.run(`read-${user}`, {
        at: time(day),
        sql: "SELECT email FROM sibling",
        inputs: ["sibling"],
        runFacets: { headwater_query: { principal: user } },
      });
    const roles = { analyst: { reads: everything(s) }, support: { reads: "crm" }, sales: { reads: "sibling" } };
    await govern(s, { roles, masks: [{ tag: "pii", mask: "token", except: ["support", "sales"] }] });
    const report = await server.client.ask(
      `query($of: AssetRef!, $from: DateTime) { accessReport(of: $of, from: $from) {
        copies ${ASSET} holders { role unused copies { asset ${ASSET} } } notice } }`,
      { of: s.ref("crm.address"), from: time(10) },
    );
    expect(report.copies.map(label)).toEqual(["crm.address", "people.email", "sibling.email"]);
    expect(report.holders.map(({ role, unused, copies }) => [role, unused, ...copies.map(({ asset }) => label(asset))])).toEqual([
      ["sales", true, "sibling.email"],
      ["support", false, "crm.address"],
    ]);
    expect(report.notice).toMatch(/only reads that emitted/);
  });
});

describeServerRules(
  "the policy, for a limited reader",
  (server) => {
    test("is the true one, without a hidden name or a literal", async () => {
      const [s, admin] = [server.stage(), as(server, ADMIN_KEY)];
      s.describe(s.table("zq_people", "email country", tags("email:pii=email")));
      s.run("script", { inputs: ["zq_people"], outputs: [s.table("zq_export", "a")] });
      build(s, "shown", "SELECT email, country, a FROM zq_people, zq_export", ["zq_people", "zq_export"]);
      await admin.send(s.take());
      await expect.poll(() => admin.ask("{ status { pendingEvents } }"), EVENTUALLY).toEqual({ pendingEvents: 0 });
      const roles = { analyst: { reads: "*", rows: { "zq_people.country": "zq_land" } }, zq_role: { reads: "zq_people" } };
      await applyDocuments(admin, { "governance.yaml": { roles, masks: MASKS } });
      const limited = as(server, await createKey(admin, "limited", ["READER"], { datasets: ["shop.public.shown"] }));
      const { of } = await limited.ask(POLICY, { datasets: [nameOf(s, "shown"), nameOf(s, "zq_people")] });
      expect(of).toMatchObject([
        { roles: [{ rows: [{ values: null }], columns: [{ mask: "EMAIL" }, { access: "CLEAR" }, { reason: "BEHIND_GAP" }] }] },
        null,
      ]);
      expect(JSON.stringify(of)).not.toContain("zq_");
    });
  },
  { adminKey: ADMIN_KEY },
);

test("a grant opens a masked or unread column until the last one ends, but gets past no barrier", () => {
  const role = { name: "analyst", sensitivity: [] };
  const facts = { name: "email", tags: [], doubts: [], needs: [{ mask: "email", rule: { mask: "email", except: [] } }] };
  const grants = [{ until: 5 }, { until: 9 }];
  expect(columnAccess(role, facts, { reads: true, grants })).toMatchObject({
    access: "CLEAR",
    mask: "email",
    grant: { until: 9 },
  });
  expect(columnAccess(role, facts, { reads: false, grants })).toMatchObject({ access: "CLEAR", standing: "WITHHELD" });
  expect(columnAccess(role, facts, { reads: true, grants, barrier: { reason: "UNAVAILABLE" } }).access).toBe("WITHHELD");
});
