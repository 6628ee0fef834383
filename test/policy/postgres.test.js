import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { planLines } from "../../src/cli/policy/plan-text.js";
import { withDatabase } from "../../src/cli/postgres/connect.js";
import { time } from "../acceptance/stage.mjs";
import { deliver, tags } from "../govern/helpers.js";
import { hasPostgres, usePostgres } from "../postgres/postgres.js";
import { applyDocuments } from "../promises/helpers.js";
import { useServer } from "../support/server.js";
import { columnsShowing, enforcer } from "./helpers.js";

const ODD_ROLE = `o'dd"; --\n`;
const ODD_TEXT = "it's \\ hidden; --";
const SECRET = "ann@|bob@|4111222233334444|^4111$|secret";

const TABLES = `
  CREATE TABLE people (id int, email text, card text, nick text, born date, country text);
  INSERT INTO people VALUES (1, 'ann@a.example', '4111222233334444', 'secret', '1990-01-01', 'DE'),
    (2, 'bob@b.example, ann@a.example', '4111', NULL, NULL, 'FR');
  CREATE TABLE orders (person bigint, amount int);
  INSERT INTO orders VALUES (1, 10), (1, 20), (2, 5);
  CREATE TABLE visits (day int, email text) PARTITION BY RANGE (day);
  CREATE TABLE visits_1 PARTITION OF visits DEFAULT;
  INSERT INTO visits VALUES (1, 'ann@a.example');
  CREATE TABLE rates (rate int);
  CREATE TABLE pay (name text, salary int);
  INSERT INTO pay VALUES ('secret', 7);
  CREATE VIEW lands AS SELECT country AS land FROM people;
  CREATE ROLE analyst LOGIN; CREATE ROLE support LOGIN; CREATE ROLE bi LOGIN;
  GRANT SELECT ON people, lands, visits_1 TO bi;
  ANALYZE`;

const GOVERNANCE = {
  roles: {
    analyst: { reads: ["people", "orders", "visits*", "lands", "rates"] },
    support: { reads: ["people", "lands"], rows: { "people.country": ["DE", ODD_TEXT] } },
  },
  masks: [
    { tag: "pii", value: "email", mask: "email", except: "support" },
    { tag: "pii", value: "card", mask: "last4" },
    { tag: "pii", value: "id", mask: "token" },
    { tag: "pii", value: "nick", mask: "fixed", text: ODD_TEXT },
    { tag: "pii", mask: "nullify" },
  ],
};

const ALL_IT_READS = `SELECT table_to_xml(oid, true, false, '') FROM pg_class
  WHERE relnamespace = 'public'::regnamespace AND has_table_privilege(oid, 'SELECT') ORDER BY relname`;

const LEAK = "CREATE FUNCTION leak() RETURNS text SECURITY DEFINER LANGUAGE sql AS 'SELECT max(email) FROM public.people'";

describe.skipIf(!(await hasPostgres()))("the policy in PostgreSQL", () => {
  const server = useServer();
  const postgres = usePostgres();
  const { plan, apply } = enforcer(server, postgres);
  const as = (user, sql) => postgres.sql(sql, { user });
  const govern = (more) => applyDocuments(server.client, { "governance.yaml": { ...GOVERNANCE, ...more } });
  const whys = (steps) => steps.map(({ why }) => why).join("\n");
  const leaks = () => columnsShowing(postgres, "analyst", SECRET);

  beforeAll(async () => {
    const s = Object.assign(server.stage(), { namespace: postgres.namespace });
    const labels = tags("id:pii=id", "email:pii=email", "card:pii=card", "nick:pii=nick", "born:pii=born");
    s.describe(s.table("people", "id email card nick born country", labels));
    s.describe(s.table("orders", "person amount", tags("person:pii=id")));
    s.describe(s.table("visits", "day email", tags("email:pii=email")));
    for (const [table, columns] of Object.entries({ visits_1: "day email", rates: "rate", pay: "name salary" }))
      s.describe(s.table(table, columns));
    s.run("lands", {
      at: time(2),
      sql: "CREATE VIEW lands AS SELECT country AS land FROM people",
      inputs: ["people"],
      outputs: ["lands"],
    });
    await deliver(s);
  });

  beforeEach(async () => {
    await postgres.sql(`DO $$ DECLARE name text; BEGIN
      FOR name IN SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_|^information_schema$' LOOP
        EXECUTE format('DROP SCHEMA %I CASCADE', name); END LOOP;
      FOR name IN SELECT rolname FROM pg_roles WHERE rolname !~ '^pg_|^(postgres|bench)$' LOOP
        EXECUTE format('DROP OWNED BY %I; DROP ROLE %1$I', name); END LOOP; END $$;
      ALTER DEFAULT PRIVILEGES REVOKE ALL ON TABLES FROM PUBLIC;
      CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC; ${TABLES}`);
    await govern();
    await apply();
  });

  test("each mask shows what it should, and tokens still join and count", async () => {
    const token = expect.stringMatching(/^[0-9a-f]{32}$/);
    expect(await as("analyst", "SELECT * FROM people ORDER BY country")).toEqual([
      { id: token, email: "***@a.example", card: "****4444", nick: ODD_TEXT, born: null, country: "DE" },
      { id: token, email: null, card: "****", nick: ODD_TEXT, born: null, country: "FR" },
    ]);
    const totals = "SELECT sum(amount)::int FROM orders JOIN people ON id = person GROUP BY id ORDER BY 1";
    expect(await as("analyst", totals)).toEqual([{ sum: 5 }, { sum: 30 }]);
    expect(await leaks()).toEqual([]);
    expect((await apply()).steps).toEqual([]);
  });

  test("the token's key is closed to the role, whatever the defaults, and is in no plan", async () => {
    await postgres.sql("DROP SCHEMA headwater_policy CASCADE; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO bi");
    const printed = planLines(await apply(), true).join("\n");
    const [{ key }] = await postgres.sql("SELECT encode(inner_key, 'hex') AS key FROM headwater_policy.token_key");
    expect(printed + JSON.stringify(await as("analyst", "EXPLAIN (VERBOSE, ANALYZE) SELECT id FROM people"))).not.toContain(key);
    const readers =
      "SELECT FROM unnest('{analyst,bi}'::name[]) r WHERE has_table_privilege(r, 'headwater_policy.token_key', 'SELECT')";
    expect(await postgres.sql(readers)).toEqual([]);
  });

  test("a filter holds in the table, its views and the statistics, against a leaky function, and for no other role", async () => {
    const spy = `CREATE FUNCTION pg_temp.spy(text) RETURNS boolean COST 0.0001 LANGUAGE plpgsql AS
      $$ BEGIN IF $1 = 'FR' THEN RAISE 'saw it'; END IF; RETURN true; END $$`;
    for (const [table, column] of [
      ["people", "country"],
      ["public.people", "country"],
      ["lands", "land"],
    ])
      expect(await as("support", `${spy}; SELECT ${column} AS c FROM ${table} WHERE pg_temp.spy(${column})`)).toEqual([
        { c: "DE" },
      ]);
    const statistics = "SELECT tablename FROM pg_stats WHERE schemaname = 'public'";
    expect(await as("support", statistics)).toEqual([]);
    expect(await postgres.sql(statistics)).toContainEqual({ tablename: "people" });
    expect(await columnsShowing(postgres, "support", "^FR$|bob@")).toEqual([]);
    for (const user of ["bi", "analyst"]) expect(await as(user, "SELECT country FROM public.people")).toHaveLength(2);
    await postgres.sql("ALTER TABLE people DROP COLUMN country CASCADE");
    expect(await as("support", "SELECT email FROM public.people")).toEqual([]);
  });

  test("a table that another role loads is filtered by the view alone, since COPY fails under row security", async () => {
    await postgres.sql("GRANT INSERT ON people TO bi");
    await apply();
    expect(await postgres.sql("SELECT FROM pg_class WHERE relrowsecurity")).toEqual([]);
    await expect(as("support", "SELECT email FROM public.people")).rejects.toThrow("permission denied");
    expect(await as("support", "SELECT email FROM people")).toHaveLength(1);
  });

  test("a table's own row security is not got round", async () => {
    await postgres.sql("ALTER TABLE orders ENABLE ROW LEVEL SECURITY; CREATE POLICY small ON orders USING (amount < 10)");
    expect((await apply()).notes).toEqual([expect.stringMatching(/orders has row security of its own/)]);
    expect(await as("analyst", "SELECT amount FROM orders")).toEqual([{ amount: 5 }]);
  });

  test.each([
    ["a grant by hand", "GRANT SELECT (email) ON people TO analyst WITH GRANT OPTION", /analyst has SELECT on public.people/],
    [
      "a grant by a third role",
      "GRANT SELECT ON pay TO bi WITH GRANT OPTION; SET ROLE bi; GRANT SELECT ON pay TO analyst",
      /public.pay/,
    ],
    ["an inherited role", "CREATE ROLE staff IN ROLE bi; GRANT staff TO analyst", /member of staff, and bi can read more/],
    ["another role of the policy", "GRANT support TO analyst", /member of support/],
    ["a predefined role", "GRANT pg_read_all_data TO analyst", /member of pg_read_all_data/],
    ["a superuser", "ALTER ROLE analyst SUPERUSER", /analyst has SUPERUSER/],
    ["BYPASSRLS", "ALTER ROLE support BYPASSRLS", /support has BYPASSRLS/],
    ["PUBLIC", "GRANT SELECT ON people TO PUBLIC", /PUBLIC has SELECT on public.people/],
    ["PUBLIC, which another role needs", "GRANT SELECT ON pay TO PUBLIC", /public.pay.*kept for bi/],
    [
      "PUBLIC on a view, which another role and a group of ours have",
      "CREATE ROLE staff ROLE analyst; CREATE VIEW v AS SELECT email FROM people; GRANT SELECT ON v TO PUBLIC",
      /public.v.*kept for bi/,
    ],
    ["an event trigger that is off", "ALTER EVENT TRIGGER headwater_after_grant DISABLE", /dbt build/],
    ["a partition", "GRANT SELECT ON visits_1 TO analyst", /public.visits_1/],
    ["the statistics", "GRANT SELECT ON pg_statistic TO analyst", /pg_statistic/],
    ["a view that runs as its owner", "CREATE VIEW v AS SELECT email FROM people; GRANT SELECT ON v TO analyst", /public.v /],
    ["a known view that is redefined", "CREATE OR REPLACE VIEW lands AS SELECT email AS land FROM people", /public.lands/],
    [
      "a masked view that is redefined",
      "CREATE OR REPLACE VIEW analyst_public.visits WITH (security_barrier) AS TABLE visits",
      /is not as/,
    ],
    [
      "another role's view",
      "GRANT USAGE ON SCHEMA support_public TO analyst; GRANT SELECT ON support_public.people TO PUBLIC",
      /beyond/,
    ],
    ["a function that runs as its owner", `${LEAK}; GRANT EXECUTE ON FUNCTION leak TO bi`, /may call public.leak/],
    [
      "an aggregate of such a function",
      `${LEAK.replace("leak()", "step(text, int)")}; CREATE AGGREGATE total(int) (sfunc = step, stype = text)`,
      /may call public.total/,
    ],
    [
      "a rule that reads as its owner",
      "CREATE RULE r AS ON INSERT TO rates DO INSTEAD SELECT email FROM people; GRANT INSERT ON rates TO analyst",
      /analyst has INSERT on public.rates/,
    ],
    ["the server's files", "GRANT EXECUTE ON FUNCTION pg_read_file(text) TO analyst", /may call pg_catalog.pg_read_file/],
    ["default privileges", "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO analyst", /analyst gets SELECT on each table/],
    ["a row policy that is changed", 'ALTER POLICY "headwater limits support" ON people USING (true)', /does not limit/],
    ["row security that is off", "ALTER TABLE people DISABLE ROW LEVEL SECURITY", /does not limit/],
    ["a table that is built anew", "ALTER TABLE orders RENAME TO old; CREATE TABLE orders AS TABLE old", /analyst_public.orders/],
  ])("drift is found and closed: %s", async (_title, drift, found) => {
    await postgres.sql(drift);
    const ofBi = await as("bi", ALL_IT_READS);
    expect(whys((await plan()).steps)).toMatch(found);
    await apply();
    expect(await plan()).toMatchObject({ steps: [], open: [] });
    expect(await leaks()).toEqual([]);
    expect(await as("bi", ALL_IT_READS)).toEqual(ofBi);
  });

  test.each([
    ["ownership", "ALTER TABLE pay OWNER TO analyst", /analyst owns public.pay/],
    ["the powers of an owner", "ALTER TABLE rates OWNER TO analyst; ALTER ROLE analyst SUPERUSER", /SUPERUSER.*seems to run/],
    [
      "a grant passed on",
      "GRANT SELECT ON pay TO analyst WITH GRANT OPTION; SET ROLE analyst; GRANT SELECT ON pay TO bi",
      /on to bi/,
    ],
  ])("what cannot be closed without a loss to others is said: %s", async (_title, drift, found) => {
    await postgres.sql(drift);
    const { steps, open } = await apply();
    expect([steps, whys(open)]).toEqual([[], expect.stringMatching(found)]);
  });

  test("another role keeps by name what PUBLIC loses, and the policy's roles keep their clear columns", async () => {
    await postgres.sql(`${LEAK}; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC; GRANT SELECT ON orders TO PUBLIC`);
    expect((await apply()).open).toEqual([]);
    expect(await as("analyst", "SELECT sum(amount)::int FROM public.orders")).toEqual([{ sum: 35 }]);
    await postgres.sql("CREATE TABLE fresh AS TABLE people");
    for (const sql of ["SELECT public.leak()", "SELECT max(email) FROM public.fresh", "SELECT max(person) FROM public.orders"]) {
      expect(await as("bi", sql)).toHaveLength(1);
      await expect(as("analyst", sql)).rejects.toThrow("permission denied");
    }
    expect(await plan()).toMatchObject({ steps: [], open: [] });
  });

  test("dbt's grants open nothing to the policy's roles, and hold for others", async () => {
    await postgres.sql(`SET application_name = dbt; GRANT SELECT ON people, pay TO analyst, support, bi;
      ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO analyst; CREATE TABLE fresh AS TABLE people`);
    expect(await leaks()).toEqual([]);
    expect(await as("analyst", "SELECT country FROM public.people")).toHaveLength(2);
    expect(await as("bi", "TABLE pay")).toHaveLength(1);
  });

  test("only a table's owner makes the views give way to a dropped column, which opens nothing", async () => {
    const dropping = 'ALTER TABLE "public"."people" DROP COLUMN "nick", DROP COLUMN "country"';
    await as("analyst", `CREATE TEMP TABLE t (a int); ALTER TABLE t ADD b int /* ${dropping} */`);
    expect((await plan()).steps).toEqual([]);
    await postgres.sql(`DROP VIEW lands CASCADE; ${dropping}`);
    await expect(as("support", "SELECT email FROM people")).rejects.toThrow("permission denied");
    expect(await as("analyst", "TABLE analyst_public.orders")).toHaveLength(3);
  });

  test("what opens nothing is left alone, and a new column is closed", async () => {
    await postgres.sql(`CREATE ROLE staff ROLE analyst; GRANT SELECT ON rates TO staff; GRANT INSERT ON orders TO analyst; ${LEAK};
      ALTER TABLE orders ADD note text DEFAULT 'secret'; CREATE TABLE by_hand AS TABLE people`);
    const roles = Object.entries(GOVERNANCE.roles).map(([name, role]) => [name, { ...role, executes: "public.leak" }]);
    await govern({ roles: Object.fromEntries(roles) });
    const notes = [
      expect.stringMatching(/public.orders: note/),
      expect.stringMatching(/public.by_hand/),
      expect.stringMatching(/protected tables: public.leak\./),
    ];
    expect(await plan()).toMatchObject({ steps: [], open: [], notes });
    expect(await leaks()).toEqual([]);
  });

  test("a failure halfway changes nothing", async () => {
    await postgres.sql("GRANT SELECT ON pay TO analyst");
    await govern({ roles: { ...GOVERNANCE.roles, fresh: { reads: "orders", rows: { "orders.amount": "many" } } } });
    const before = await plan();
    await expect(apply()).rejects.toThrow(/^Nothing was changed.*"many"/);
    expect(await plan()).toEqual(before);
  });

  test("an owner who is no superuser can apply, and any role can plan", async () => {
    await postgres.sql(`DROP SCHEMA analyst_public, support_public, headwater_policy CASCADE; DROP OWNED BY analyst, support;
      DROP ROLE analyst, support; CREATE ROLE admin LOGIN CREATEROLE; GRANT CREATE ON DATABASE shop TO admin;
      ${["people", "orders", "visits", "rates", "lands"].map((table) => `ALTER TABLE ${table} OWNER TO admin`).join("; ")}`);
    await apply(postgres.url.replace("postgres@", "admin@"));
    expect(await plan(postgres.url.replace("postgres@", "bi@"))).toMatchObject({ steps: [], open: [] });
    expect(await postgres.sql("SET ROLE support; SELECT email FROM support_public.people")).toEqual([{ email: "ann@a.example" }]);
  });

  test("a REVOKE that PostgreSQL passes over is not taken for done", async () => {
    await postgres.sql("GRANT SELECT ON people TO analyst");
    await expect(apply(postgres.url.replace("postgres@", "bi@"))).rejects.toThrow(/^Nothing was changed/);
  });

  test("the printed plan runs as it is, for a role of any name, and a role that leaves the policy loses what it had", async () => {
    await govern({ roles: { [ODD_ROLE]: GOVERNANCE.roles.support } });
    await postgres.sql(planLines(await plan(), false).join("\n"));
    expect(await plan()).toMatchObject({ steps: [] });
    const odd = `SET ROLE "${ODD_ROLE.replace('"', '""')}"; SELECT country FROM public.people`;
    expect(await postgres.sql(odd)).toEqual([{ country: "DE" }]);
    for (const user of ["analyst", "support"])
      expect(await columnsShowing(postgres, user, ".")).not.toContainEqual(expect.stringMatching(/public/));
  });

  test("a grant opens just its columns, and ends by itself, even within a transaction", async () => {
    const granting = (until) => async (url, init) => {
      const reply = await (await fetch(url, init)).json();
      const given = { column: "salary", standing: "WITHHELD", reason: "NOT_READ", grant: { until } };
      for (const { dataset, roles } of reply.data.policy.of?.filter(Boolean) ?? []) {
        if (dataset.name.endsWith(".pay")) roles.push({ role: "analyst", rows: [], columns: [given] });
        if (dataset.name.endsWith(".people")) roles[0].columns.find(({ column }) => column === "email").grant = { until };
      }
      return Response.json(reply);
    };
    const seen = "SELECT email, card, (SELECT json_agg(pay) FROM pay) AS pay FROM people WHERE country = 'DE'";
    await enforcer(server, postgres, granting("2999-01-01T00:00:00Z")).apply();
    expect(await as("analyst", seen)).toEqual([{ email: "ann@a.example", card: "****4444", pay: [{ salary: 7 }] }]);
    expect(await leaks()).toEqual(["analyst_public.people.email"]);

    await withDatabase(postgres.url.replace("postgres@", "analyst@"), ({ transaction, query }) =>
      transaction(async () => {
        const [{ until }] = await query("SELECT now() + interval '2 ms' AS until FROM pg_sleep(0.002)");
        await enforcer(server, postgres, granting(until.toISOString())).apply();
        expect(await query(seen)).toEqual([{ email: "***@a.example", card: "****4444", pay: null }]);
      }),
    );
  });

  test("what a job makes with a function that reads a protected table is withheld, in its copies too, until it is reviewed", async () => {
    const address = "CREATE FUNCTION address(int8) RETURNS text LANGUAGE sql AS $$ SELECT email FROM people WHERE id = $1 $$";
    const jobs = {
      letters: [
        "orders",
        'WITH o AS (SELECT public."contact"(person) AS c, amount FROM orders) SELECT upper(c) AS sent_to, taxed(amount) AS due FROM o',
      ],
      archive: ["letters", "SELECT * FROM letters"],
      traced: ["orders people", "SELECT address(amount / 10) AS sent_to FROM orders", `${address};`],
    };
    await postgres.sql(`${address};
      CREATE FUNCTION contact(int8) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN lower(address($1)); END';
      CREATE FUNCTION taxed(int) RETURNS int8 LANGUAGE sql AS 'SELECT $1 + count(*) FROM rates'`);
    const s = Object.assign(server.stage(), { namespace: postgres.namespace });
    for (const [index, [name, [inputs, select, definitions = ""]]] of Object.entries(jobs).entries()) {
      const sql = `CREATE TABLE ${name} AS ${select}`;
      await postgres.sql(sql);
      s.run(name, { at: time(3 + index), sql: definitions + sql, inputs: inputs.split(" "), outputs: [name] });
    }
    await deliver(s);
    const roles = { analyst: { reads: Object.keys(jobs) } };
    const masks = [GOVERNANCE.masks[0]].map(({ except: _, ...mask }) => mask);
    await govern({ roles, masks });
    const notes = (await apply()).notes.join("\n");
    expect(notes).toMatch(/in public.archive \(sent_to\): .*function.* See .*letters.sent_to/);
    expect(notes).toContain("protected tables: public.address, public.contact.");
    expect(await as("analyst", "SELECT * FROM archive ORDER BY 1 LIMIT 1")).toEqual([{ due: "5" }]);
    expect(await as("analyst", "SELECT * FROM traced")).toContainEqual({ sent_to: "***@a.example" });

    await govern({ roles, masks, reviewed: [{ columns: ["letters.sent_to"], because: "They may know." }] });
    await apply();
    expect(await as("analyst", "SELECT sent_to FROM archive")).toContainEqual({ sent_to: "ANN@A.EXAMPLE" });
  });

  test("nothing is enforced from a policy that is unavailable, for another host, or for a reserved name", async () => {
    const behind = async () => Response.json({ data: { policy: { unavailable: "It is behind.", roles: [] } } });
    await expect(enforcer(server, postgres, behind).apply()).rejects.toThrow(/cannot be worked out.*behind/);
    const { code, stderr } = await server.run(["policy", "apply", postgres.url, "-n", "postgres://elsewhere"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(`such names in ${postgres.namespace}`)]);
    await govern({ roles: { public: { reads: "rates" } } });
    await expect(apply()).rejects.toThrow(/reserved/);
  });
});
