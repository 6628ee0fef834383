import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import pg from "pg";
import { beforeAll, describe, expect, test } from "vitest";
import { environmentWithout, run } from "../../bench/harness/processes.js";
import { program } from "../../bench/systems/postgres.js";
import { hasPostgres, usePostgres } from "../postgres/postgres.js";
import { statementLog } from "../postgres/statement-log.js";
import { ONE_MODE } from "../support/adapters.js";
import { useServer } from "../support/server.js";
import { useFiles } from "./helpers.js";
import { newDatabase } from "./postgres.js";

const SHOP = `CREATE TABLE customers (id int PRIMARY KEY, email text, tier text); CREATE TABLE letters (a text, b text, c text, d text);
  INSERT INTO customers VALUES (1, 'a@example.com', 'gold');`;
const ROLES =
  "CREATE ROLE reader LOGIN; CREATE ROLE ann SUPERUSER LOGIN; CREATE ROLE bob SUPERUSER LOGIN; CREATE ROLE team SUPERUSER";
const MODES = {
  "as they begin": "",
  "as they end": "-c log_statement=none -c log_min_duration_statement=0",
  "both ways": "-c log_min_duration_statement=0",
};

describe.skipIf(!(await hasPostgres()))("importing PostgreSQL's statement log", () => {
  const server = useServer(ONE_MODE);
  // PostgreSQL's own list of abbreviations has IST for Israel.
  const log = statementLog({ log_timezone: "Asia/Kolkata" });
  const postgres = usePostgres("shop", log.settings);
  const fileOf = useFiles();
  beforeAll(() => postgres.sql(ROLES));

  async function shopWith(more = "") {
    const shop = await newDatabase(server, postgres, SHOP + more);
    const connect = async (user, options) => {
      const client = new pg.Client({ host: "127.0.0.1", port: postgres.port, user, database: shop.name, ssl: false, options });
      await client.connect();
      return client;
    };
    return Object.assign(shop, {
      connect,
      /** Runs each in one session, whether or not it fails. A list is a text with its parameters. */
      async as(user, statements, options) {
        const client = await connect(user, options);
        for (const one of statements) await client.query(...[one].flat()).catch(() => {});
        await client.end();
      },
      async loadLog(files = [log.csv]) {
        await log.written(postgres);
        return shop.load({ log: files });
      },
      fed: async () => (await Promise.all([..."abcd"].map((one) => shop.sources(`public.letters.${one}`)))).map(String),
    });
  }
  const runsIn = ({ events }, user) => {
    const own = events.filter(({ run }) => run?.facets.headwater_query?.principal === user).map(({ run }) => run.runId);
    return events.filter(({ run, eventType }) => eventType !== "START" && own.includes(run?.runId));
  };
  const copy = (column, source = "email") => `INSERT INTO letters (${column}) SELECT ${source} FROM customers`;
  const EMAIL = "public.customers.email";

  test("a psql query by a named role shows in report reads, and psql's own queries do not", async () => {
    const shop = await shopWith("CREATE VIEW mails AS SELECT email FROM customers;");
    const began = Date.now();
    const commands = [
      "\\d+ customers",
      "\\dt+",
      "\\df",
      "\\dp",
      "\\l",
      "\\sv mails",
      'SELECT email\n  FROM customers -- "why"',
      "TABLE mails",
    ];
    const args = [shop.url.replace("reader", "ann"), "-X", ...commands.flatMap((command) => ["-c", command])];
    await run(program("psql"), args, { env: environmentWithout(/^PG/) });
    await postgres.sql("CREATE TABLE customers (email text); SELECT email FROM customers", { user: "bob" });
    const first = await shop.loadLog();
    expect(runsIn(first, "ann")).toHaveLength(2);
    expect([...runsIn(first, "bob"), ...runsIn(first, "reader")]).toEqual([]);
    expect(await shop.readers(EMAIL)).toEqual(["ann", "ann"]);
    expect(await shop.readers("public.customers.tier")).toEqual([]);
    const { nodes, sources } = await shop.ask("reads", "nodes { at } sources { name to }", EMAIL);
    expect(Date.parse(nodes[0].at)).toBeGreaterThanOrEqual(began);
    expect(Date.parse(nodes[0].at)).toBeLessThanOrEqual(Date.now());
    const { stdout, stderr } = await server.run(["report", "reads", `${shop.name}.${EMAIL}`]);
    expect(stdout).toContain("ann");
    expect(stdout + stderr).toContain(`PostgreSQL statement log (database ${shop.name})`);
    expect(stdout + stderr).toContain(`to ${sources[0].to}`);
    expect((await shop.loadLog([log.json, log.csv])).events).toEqual([]);
  });

  test.each(Object.keys(MODES))("statements that are logged %s count once, and only those that last write", async (mode) => {
    const shop = await shopWith();
    await shop.as(
      "ann",
      [
        [{ name: "byTier", text: "SELECT id FROM customers WHERE tier = $1", values: ["classified"] }],
        ["SELECT id FROM customers WHERE id = $1", [["classified"]]],
        "PREPARE mail (text) AS SELECT email FROM customers WHERE tier = $1",
        "EXECUTE mail ('classified')",
        "SELEC email FROM customers",
        `BEGIN; ${copy("a")}; COMMIT; ${copy("b", "1 / (id - 1)")}; ${copy("c")}`,
        `${copy("b")}; SELECT 1 / 0`,
        ...["BEGIN", copy("b"), "CREATE TABLE never AS TABLE customers", "TABLE never", "ROLLBACK"],
        ...["BEGIN", copy("b"), "SELECT nothing", copy("b"), "COMMIT"],
        ...["BEGIN", "SAVEPOINT s", copy("c"), "SELECT nothing", "ROLLBACK TO s", copy("d", "tier"), "COMMIT"],
        ...["BEGIN", copy("c")],
      ],
      MODES[mode],
    );
    const result = await shop.loadLog([mode === "as they end" ? log.json : log.folder]);
    expect(await shop.fed()).toEqual([EMAIL, "", "", "public.customers.tier"]);
    expect(await shop.tables()).toEqual(["public.customers", "public.letters"]);
    expect(await shop.readers("public.customers.id")).toEqual(["ann", "ann FAILED"]);
    expect(await shop.readers(EMAIL)).toEqual(["ann", "ann"]);
    expect(JSON.stringify(result.events)).not.toContain("classified");
  });

  test("bare names follow each session's role, search path and temporary tables", async () => {
    const schemas = ["team", "own", "usual", "chosen"];
    const shop = await shopWith(schemas.map((schema) => `CREATE SCHEMA ${schema}; CREATE TABLE ${schema}.t (x int);`).join(""));
    await shop.sql(`ALTER DATABASE ${shop.name} SET search_path = "$user", usual, public; CREATE TABLE chosen.lone (x int);
      ALTER ROLE bob IN DATABASE ${shop.name} SET search_path = own, public`);
    const read = "SELECT x FROM t";
    await shop.as("bob", [read, "BEGIN", "SET LOCAL search_path TO chosen", read, "COMMIT", read]);
    await shop.as("bob", ["SELECT x FROM lone"], "-c search_path=chosen");
    await shop.as("ann", [
      read,
      "SET ROLE team",
      read,
      "RESET ROLE",
      `SET search_path = nowhere, 'chosen'; ${read}`,
      "RESET ALL",
    ]);
    await shop.as("ann", [
      "BEGIN",
      "SET search_path = own",
      "ROLLBACK",
      read,
      "SELECT set_config('search_path', 'team', false)",
      read,
    ]);
    await shop.as("ann", ["CREATE TEMP TABLE t AS SELECT email AS x FROM customers", "INSERT INTO letters (a) SELECT x FROM t"]);
    await shop.as("bob", ["CREATE TEMP TABLE t (x int)", "DISCARD ALL", read]);
    const { events } = await shop.loadLog();
    const readers = await Promise.all(schemas.map(async (schema) => `${await shop.readers(`${schema}.t.x`)}`));
    expect(readers).toEqual(["ann,ann", "bob,bob,bob", "ann,ann", "bob,ann"]);
    expect(await shop.readers("chosen.lone.x")).toEqual(["bob"]);
    expect(events.flatMap(({ run }) => run?.facets.headwater_query?.role ?? [])).toEqual(["team"]);
    expect(await shop.sources("public.letters.a")).toEqual([EMAIL]);
  });

  test("it has tables made by hand, and follows partitions, routines and materialized views", async () => {
    const shop =
      await shopWith(`CREATE TABLE visits (day int, ip text) PARTITION BY LIST (day); CREATE TABLE visits_1 PARTITION OF visits FOR VALUES IN (1);
      CREATE FUNCTION tier_of(who int) RETURNS text BEGIN ATOMIC SELECT tier FROM customers WHERE id = who; END;
      CREATE PROCEDURE post(suffix text) LANGUAGE sql AS 'INSERT INTO letters (a) SELECT email || suffix FROM customers';
      CREATE PROCEDURE unused() LANGUAGE sql AS 'INSERT INTO letters (b) SELECT email FROM customers';`);
    await shop.as("ann", [
      "CREATE TABLE mine AS SELECT email AS mail FROM customers",
      "CREATE MATERIALIZED VIEW ids AS SELECT id FROM customers",
      "CREATE VIEW shown AS SELECT mail FROM mine",
      ...["CREATE SCHEMA scratch", "CREATE VIEW scratch.lost AS SELECT mail FROM mine", "DROP SCHEMA scratch CASCADE"],
      "CREATE TABLE visits_2 PARTITION OF visits FOR VALUES IN (2)",
      "INSERT INTO visits_2 SELECT 2, mail FROM mine",
      ...["TRUNCATE visits_1", "DROP TABLE visits_2", "CALL post('x')", "CALL post('y')"],
    ]);
    await shop.as("bob", [
      "SELECT visits_1.ip FROM visits_1",
      "SELECT tier_of(1)",
      "REFRESH MATERIALIZED VIEW ids",
      "SELECT now(), inet_client_addr()",
    ]);
    await shop.as("bob", [
      "EXPLAIN SELECT mail FROM mine",
      "EXPLAIN (ANALYZE) SELECT mail FROM mine",
      "BEGIN",
      "DECLARE c CURSOR FOR SELECT mail FROM mine",
    ]);
    const result = await shop.loadLog();
    expect(runsIn(result, "bob")).toHaveLength(5);
    expect(new Set(result.events.flatMap(({ job }) => (job?.name.startsWith("call.") ? job.name : []))).size).toBe(1);
    expect(await shop.tables()).toEqual(
      ["customers", "ids", "letters", "mine", "shown", "visits"].map((name) => `public.${name}`),
    );
    expect(await shop.sources("public.visits.ip")).toEqual([EMAIL, "public.mine.mail"]);
    expect(await shop.readers("public.visits.ip")).toEqual(["bob"]);
    expect(await shop.readers("public.customers.tier")).toEqual(["bob"]);
    expect(await shop.readers("public.customers.id")).toEqual(["ann", "bob", "bob"]);
    expect(await shop.breaks("public.mine.mail")).toEqual(["view.public.shown BREAKS"]);
    expect(await shop.breaks("public.customers.id")).toEqual([
      "function.public.tier_of(integer) BREAKS",
      "view.public.ids BREAKS",
    ]);
    expect((await shop.loadLog()).events).toEqual([]);
    await shop.as("ann", ["CREATE SCHEMA scratch; CREATE TABLE scratch.lost (x int)"], "-c log_statement=none");
    await shop.loadLog();
    expect(await shop.tables()).toContain("scratch.lost");
  });

  test("a view's first import stands for earlier reads, unless the log shows that it was replaced", async () => {
    const shop = await shopWith();
    const views = "CREATE VIEW mails AS SELECT email FROM customers; CREATE VIEW other AS SELECT email AS x FROM customers";
    await shop.as("ann", [views], "-c log_statement=none");
    await shop.as("ann", ["TABLE mails"]);
    await shop.as("bob", ["TABLE other", "CREATE OR REPLACE VIEW other AS SELECT tier AS x FROM customers"]);
    await shop.loadLog();
    expect([await shop.readers(EMAIL), await shop.readers("public.customers.tier")]).toEqual([["ann"], ["bob?"]]);
  });

  test("a write to an updatable view reaches its table", async () => {
    const shop = await shopWith(`ALTER TABLE letters ADD e text UNIQUE, ADD f text, ADD g text, ADD unread text;
      CREATE VIEW post AS SELECT b AS first, a AS second, c AS third, d, e AS key, f AS sixth, g, unread, upper(a) AS loud
        FROM letters l WHERE d <> 'x';
      CREATE VIEW outbox AS SELECT third AS mail, unread FROM post;
      CREATE PROCEDURE fill() LANGUAGE sql AS 'INSERT INTO post (g) SELECT tier FROM customers';`);
    await shop.as("ann", [
      "INSERT INTO post (second) SELECT email FROM customers",
      "INSERT INTO public.post SELECT tier FROM customers",
      "UPDATE outbox SET mail = email FROM customers",
      "UPDATE post p SET d = c.tier FROM customers c WHERE p.loud = c.email",
      "INSERT INTO post (key) SELECT email FROM customers ON CONFLICT (key) DO UPDATE SET sixth = excluded.key",
    ]);
    await shop.as("bob", ["DELETE FROM outbox", "SELECT sixth FROM post"]);
    const result = await shop.loadLog();
    const TIER = "public.customers.tier";
    expect(await shop.fed()).toEqual([EMAIL, TIER, EMAIL, TIER]);
    expect([await shop.sources("public.letters.f"), await shop.sources("public.letters.g")]).toEqual([[EMAIL], [TIER]]);
    const written = [...runsIn(result, "ann"), ...runsIn(result, "bob")].flatMap(({ outputs }) => outputs);
    expect(written.map(({ name }) => name)).toEqual(Array(6).fill(`${shop.name}.public.letters`));
    expect(await shop.readers("public.letters.f")).toContain("bob");
    expect(await shop.readers("public.letters.unread")).toEqual([]);
  });

  test("a read of a parent is a read of the tables that inherit from it, while they do", async () => {
    const shop = await shopWith("CREATE VIEW tiers AS SELECT tier FROM customers;");
    const unlogged = (sql) => shop.as("ann", [sql], "-c log_statement=none");
    await unlogged("CREATE TABLE firms (vat text) INHERITS (customers); CREATE TABLE banks () INHERITS (firms)");
    await shop.as("ann", ["SELECT email FROM customers", "TABLE tiers"]);
    await shop.as("bob", ["SELECT id FROM ONLY customers", "SELECT vat FROM firms"]);
    await shop.loadLog();
    await unlogged("ALTER TABLE banks NO INHERIT firms");
    await shop.load();
    await shop.as("bob", ["SELECT email FROM customers"]);
    await shop.loadLog();
    const columns = ["firms.email", "banks.email", "banks.tier", "firms.vat", "banks.vat", "firms.id"];
    const readers = await Promise.all(columns.map(async (column) => `${await shop.readers(`public.${column}`)}`));
    expect(readers).toEqual(["ann,bob", "ann", "ann", "bob", "bob", "bob?"]);
  });

  test("no password in a statement or an error is sent", async () => {
    const shop = await shopWith(
      "CREATE TABLE logins (name text, password text); CREATE FUNCTION set_pwd(text) RETURNS void RETURN NULL;",
    );
    await shop.as("ann", [
      "CREATE ROLE carol PASSWORD 'hunter2'; SELECT email FROM customers",
      "ALTER ROLE carol PASWORD 'hunter2'",
      "DO $$ BEGIN EXECUTE format('ALTER ROLE %I PASSWORD %L', 'carol', 'hunter2'); END $$",
      "INSERT INTO logins (name, password) VALUES ('carol', 'hunter2')",
      "SELECT set_pwd('hunter2') FROM customers",
      "SELECT * FROM dblink('password=hunter2', 'SELECT 1') AS t (x int), customers",
      ["SELECT id FROM customers WHERE id = $1", [["hunter2"]]],
    ]);
    const result = await shop.loadLog();
    expect(runsIn(result, "ann").length).toBeGreaterThan(4);
    expect(JSON.stringify(result)).not.toContain("hunter2");
  });

  test("a write waits for the end of its transaction, in a log that grows", async () => {
    const shop = await shopWith();
    const [ann, bob] = await Promise.all([shop.connect("ann"), shop.connect("bob")]);
    await ann.query(`BEGIN; SELECT tier FROM customers; LOCK letters; ${copy("a")}`);
    const blocked = bob.query(copy("b", "1 / (id - 1)")).catch(() => {});
    await expect.poll(() => shop.sql("SELECT pid FROM pg_locks WHERE NOT granted"), { timeout: 20_000 }).toHaveLength(1);
    await shop.loadLog();
    expect([await shop.fed(), await shop.readers("public.customers.tier")]).toEqual([["", "", "", ""], ["ann"]]);
    await ann.query("COMMIT");
    await blocked;
    await shop.loadLog();
    expect(await shop.fed()).toEqual([EMAIL, "", "", ""]);
    await Promise.all([ann.end(), bob.end()]);
  });

  test.each(["csv", "json"])("a %s log may be rotated, zipped, damaged or cut off", async (format) => {
    const shop = await shopWith("CREATE SCHEMA other; CREATE TABLE other.customers (email text);");
    await shop.as("ann", [
      "SET search_path = other",
      "SELECT email FROM customers",
      "SELECT tier\nFROM public.customers -- last",
    ]);
    await log.written(postgres);
    const records = readFileSync(log[format], "utf8").split(/^(?=\d{4}-|\{"time)/m);
    const own = records.filter((record) => record.includes(shop.name));
    const [older, newer] = [own.slice(0, -2).join(""), own.slice(-2).join("")];

    const cut = await shop.attempt({ log: [fileOf(newer.slice(0, newer.indexOf("-- last"))), fileOf(gzipSync(older))] });
    expect(cut.error).toMatch(/is cut short.*What is before that was imported/);
    expect([await shop.readers("other.customers.email"), await shop.readers("public.customers.tier")]).toEqual([["ann"], []]);
    const damaged = await shop.attempt({ log: [fileOf(`${older}{"password": hunter2\n${newer}`)] });
    expect([damaged.code, damaged.printed]).toEqual([1, expect.stringMatching(/line \d+: it is not a whole record/)]);
    expect(damaged.printed).not.toMatch(/hunter2|is covered/);
    const foreign = Buffer.from(own.at(-1).replaceAll(shop.name, "latin").replace("last", "\xe9"), "latin1");
    await shop.load({ log: [fileOf(Buffer.concat([foreign, Buffer.from(newer)])), fileOf(older + newer), fileOf("")] });
    expect([await shop.readers("other.customers.email"), await shop.readers("public.customers.tier")]).toEqual([
      ["ann"],
      ["ann"],
    ]);
  });

  test.each(["csv", "json"])(
    "a later pass reads only what a %s log has gained, and keeps what open sessions have set",
    async (format) => {
      const shop = await shopWith("CREATE SCHEMA other; CREATE TABLE other.customers (email text);");
      const [ann, bob] = await Promise.all([shop.connect("ann"), shop.connect("bob")]);
      await Promise.all([ann, bob].map((client) => client.query("SET search_path = other")));
      await shop.as("ann", ["SELECT tier FROM customers"]);
      const [path, passes] = [fileOf(""), {}];
      const lines = async () => {
        await log.written(postgres);
        const records = readFileSync(log[format], "utf8").split(/^(?=\d{4}-|\{"time)/m);
        return records.filter((record) => record.includes(shop.name)).join("");
      };
      const pass = (text) => {
        writeFileSync(path, text);
        return shop.load({ log: [path], passes });
      };
      // A line is kept for a second, whatever its session.
      await ann.query("SELECT pg_sleep(1.1)");
      await ann.query("SELECT 1");
      const early = await lines();
      await bob.query("SELECT email FROM customers");
      await bob.end();
      await pass(early);

      // Bob's session had ended, and its last line comes late.
      await pass(await lines());
      expect(await shop.readers("other.customers.email")).toEqual(["bob"]);
      await ann.query("SELECT email FROM customers");
      const { printed } = await pass((await lines()).replace("SELECT tier", 'SELECT"tier'));
      expect(printed).toContain("1 new");
      expect(await shop.readers("other.customers.email")).toEqual(["bob", "ann"]);
      await Promise.all([ann.end(), passes.log.close()]);
    },
  );

  test("a log that cannot tell all gets a message that says what to set", async () => {
    const shop = await shopWith();
    const plain = fileOf("2026-03-01 12:00:00.000 UTC [42] ann@shop LOG:  statement: SELECT a, b FROM t\n");
    const advice = "log_destination = 'csvlog' or 'jsonlog'";
    expect(await shop.attempt({ log: [plain] })).toMatchObject({ error: expect.stringContaining(advice), events: [] });
    expect((await shop.attempt({ log: [fileOf("id,name\n1,x\n")] })).error).toContain("neither a csvlog nor a jsonlog");
    expect((await shop.load({ log: [log.csv.replace(/csv$/, "log")] })).printed).toContain(advice);
    await shop.sql(`ALTER ROLE bob IN DATABASE ${shop.name} SET log_statement = mod`);
    expect((await shop.loadLog()).printed).toContain("does not log every statement of bob,");
    expect((await shop.ask("reads", "notice", EMAIL)).notice).toContain(
      `partial PostgreSQL statement log (database ${shop.name})`,
    );
  });
});
