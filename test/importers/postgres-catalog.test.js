import pg from "pg";
import { beforeAll, describe, expect, test } from "vitest";
import { hasPostgres, usePostgres } from "../postgres/postgres.js";
import { ONE_MODE } from "../support/adapters.js";
import { useServer } from "../support/server.js";
import { newDatabase } from "./postgres.js";

const SHOP = `CREATE SCHEMA raw; CREATE SCHEMA mart;
  CREATE TABLE raw.customers (id int PRIMARY KEY, email varchar(80) UNIQUE, tier text);
  CREATE TABLE raw.orders (id int PRIMARY KEY, buyer int REFERENCES raw.customers, amount numeric(9, 2), note text);`;

describe.skipIf(!(await hasPostgres()))("importing a PostgreSQL database", () => {
  const server = useServer(ONE_MODE);
  const postgres = usePostgres();
  const shopWith = (more = "") => newDatabase(server, postgres, SHOP + more);
  beforeAll(() => postgres.sql("CREATE ROLE reader LOGIN; CREATE ROLE loader; CREATE ROLE guarded LOGIN PASSWORD 'open-sesame'"));

  test("it describes tables, sends only what has changed, and drops what has gone", async () => {
    const shop = await shopWith(`ALTER TABLE raw.orders OWNER TO loader;
      COMMENT ON TABLE raw.orders IS 'All orders'; COMMENT ON COLUMN raw.orders.amount IS 'In euros';
      CREATE VIEW mart.big AS SELECT amount FROM raw.orders;
      CREATE PROCEDURE mart.tidy() LANGUAGE sql AS 'DELETE FROM raw.orders WHERE amount = 0'`);
    const { events } = await shop.load();
    expect(await shop.look("raw.orders", "owners description columns { name type description }")).toEqual({
      owners: ["loader"],
      description: "All orders",
      columns: [
        { name: "id", type: "integer", description: null },
        { name: "buyer", type: "integer", description: null },
        { name: "amount", type: "numeric(9,2)", description: "In euros" },
        { name: "note", type: "text", description: null },
      ],
    });
    const keysOf = (table) => events.find(({ dataset }) => dataset?.name.endsWith(table)).dataset.facets.headwater_keys;
    expect(keysOf("customers")).toMatchObject({ primaryKey: ["id"], uniqueKeys: [["email"]], foreignKeys: [] });
    expect(keysOf("orders").foreignKeys).toEqual([
      { columns: ["buyer"], references: { name: `${shop.name}.raw.customers`, columns: ["id"] } },
    ]);
    expect(await shop.breaks("raw.orders.amount")).toEqual(["procedure.mart.tidy() BREAKS", "view.mart.big BREAKS"]);
    expect((await shop.load()).events).toEqual([]);

    await shop.sql(
      "DROP VIEW mart.big; DROP PROCEDURE mart.tidy; ALTER TABLE raw.orders DROP note; COMMENT ON TABLE raw.orders IS NULL",
    );
    await shop.load();
    expect(await shop.tables()).toEqual(["raw.customers", "raw.orders"]);
    expect(await shop.breaks("raw.orders.amount")).toEqual([]);
    const orders = await shop.look("raw.orders", "description columns { name }");
    expect([orders.description, orders.columns.length]).toEqual([null, 3]);
  });

  test("a foreign key leads the erasure plan to a customer's orders, until it is dropped", async () => {
    const shop = await shopWith();
    await shop.load();
    const { stdout } = await server.run(["report", "erasure", `${shop.name}.raw.customers.email`]);
    expect(stdout).toMatch(/raw\.orders.*buyer/s);
    await shop.sql("ALTER TABLE raw.orders DROP CONSTRAINT orders_buyer_fkey");
    await shop.load();
    const { targets } = await shop.ask("erasurePlan", "targets { dataset { name } }", "raw.customers.email");
    expect(targets).toEqual([{ dataset: { name: `${shop.name}.raw.customers` } }]);
  });

  test("views have the columns that pg_depend lists, under any name", async () => {
    const shop = await shopWith(`CREATE SCHEMA "Sales EU"; CREATE TABLE mart.orders (id int, amount int);
      CREATE TABLE "Sales EU"."Orders" ("Amount" int, amount int); CREATE TABLE "Sales EU".orders ("Amount" int); CREATE TABLE raw."a.b" (x int);
      CREATE VIEW mart.cased AS SELECT big."Amount" AS "Big", small."Amount" + x AS small FROM "Sales EU"."Orders" big, "Sales EU".orders small, raw."a.b";
      CREATE VIEW mart.joined (who, total) AS SELECT c.email, sum(o.amount) FILTER (WHERE note ~ 'x')
        FROM raw.customers c LEFT JOIN raw.orders o ON o.buyer = c.id JOIN (SELECT id FROM mart.orders) m ON m.id = o.id GROUP BY c.id;
      CREATE MATERIALIZED VIEW mart.ranked AS SELECT who, rank() OVER (ORDER BY total) FROM mart.joined WITH NO DATA;
      CREATE RECURSIVE VIEW mart.chain (n) AS SELECT id FROM raw.orders NATURAL JOIN mart.orders UNION ALL SELECT n + 1 FROM chain WHERE n < 3;
      CREATE VIEW mart.whole AS SELECT to_jsonb(c) AS doc, l.* FROM raw.customers c,
        LATERAL (SELECT DISTINCT ON (buyer) amount FROM raw.orders WHERE buyer = c.id AND note = ANY (ARRAY['a'])) l;
      CREATE VIEW mart.sized AS SELECT pg_relation_size('raw.orders') AS bytes`);
    const { printed } = await shop.load();
    expect(printed.split("is incomplete:\n")[1]).toMatch(
      /^ {2}view \w+\.mart\.sized: PostgreSQL says that it uses orders[^\n]*$/,
    );
    expect(await shop.sources("mart.cased.Big")).toEqual(["Sales EU.Orders.Amount"]);
    expect(await shop.sources("mart.cased.small")).toEqual(["Sales EU.orders.Amount", "raw.a.b.x"]);
    expect(await shop.sources("mart.ranked.who")).toEqual(["mart.joined.who", "raw.customers.email"]);
    const dependencies = await shop.sql(`SELECT ARRAY[n.nspname, t.relname, a.attname]::text[] AS used, v.relname AS view
      FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid AND d.classid = 'pg_rewrite'::regclass
      JOIN pg_class v ON v.oid = r.ev_class AND v.relnamespace = 'mart'::regnamespace JOIN pg_class t ON t.oid = d.refobjid
      JOIN pg_namespace n ON n.oid = t.relnamespace JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = d.refobjsubid`);
    expect(dependencies.length).toBeGreaterThan(15);
    for (const { used, view } of dependencies) expect(await shop.breaks(used), `${used}`).toContain(`view.mart.${view} BREAKS`);
    expect(await shop.breaks(["Sales EU", "Orders", "amount"])).toEqual([]);
  });

  test("a partition's rows are its parent's, a child's show in its parent, and a foreign table leads to its source", async () => {
    const shop = await shopWith(`CREATE EXTENSION postgres_fdw; CREATE EXTENSION file_fdw; CREATE EXTENSION dblink;
      CREATE TABLE raw.visits (day date, ip text, who int) PARTITION BY RANGE (day);
      CREATE TABLE raw.visits_old PARTITION OF raw.visits DEFAULT PARTITION BY LIST (ip);
      CREATE TABLE raw.visits_rest PARTITION OF raw.visits_old DEFAULT;
      ALTER TABLE raw.visits_rest ADD FOREIGN KEY (who) REFERENCES raw.customers;
      CREATE VIEW mart.ips AS SELECT ip FROM raw.visits_rest;
      CREATE PROCEDURE mart.refill() LANGUAGE sql AS 'TRUNCATE raw.visits_rest; INSERT INTO raw.visits_rest (ip) SELECT note FROM raw.orders';
      CREATE TABLE raw.firms (vat text, code text GENERATED ALWAYS AS (upper(vat)) STORED) INHERITS (raw.customers);
      CREATE SERVER crm FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host 'crm.invalid', dbname 'crm');
      CREATE USER MAPPING FOR PUBLIC SERVER crm OPTIONS (password 'hunter2');
      CREATE FOREIGN TABLE raw.leads (mail text OPTIONS (column_name 'email')) SERVER crm OPTIONS (schema_name 'sales', table_name 'lead');
      CREATE VIEW raw.far AS SELECT x FROM dblink('host=crm.invalid password=hunter2', 'SELECT 1') AS t (x int);
      CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
      CREATE FOREIGN TABLE raw.rates (rate int) SERVER files OPTIONS (filename '/rates.csv')`);
    const { events } = await shop.load();
    expect(await shop.tables()).toEqual([
      "mart.ips",
      ...["customers", "far", "firms", "leads", "orders", "rates", "visits"].map((name) => `raw.${name}`),
    ]);
    expect(await shop.sources("mart.ips.ip")).toEqual(["raw.orders.note", "raw.visits.ip"]);
    expect(events.find(({ dataset }) => dataset?.name.endsWith("visits")).dataset.facets.headwater_keys.foreignKeys).toHaveLength(
      1,
    );
    expect(await shop.sources("raw.customers.email")).toEqual(["raw.firms.email"]);
    expect(await shop.sources("raw.leads.mail")).toEqual(["crm.sales.lead.email"]);
    expect(await shop.sources("raw.rates.rate")).toEqual([expect.stringContaining("through file_fdw")]);
    expect(JSON.stringify(events)).not.toContain("hunter2");
    expect(await shop.sources("raw.firms.code")).toEqual(["raw.firms.vat"]);

    const stage = server.stage();
    const [partition, source] = ["visits_rest", "customers"].map((name) => ({
      namespace: postgres.namespace,
      name: `${shop.name}.raw.${name}`,
    }));
    stage.run("load", {
      sql: "INSERT INTO raw.visits_rest (ip) SELECT tier FROM raw.customers",
      inputs: [source],
      outputs: [partition],
    });
    await stage.deliver();
    await shop.load();
    expect(await shop.sources("mart.ips.ip")).toContain("raw.customers.tier");
    expect((await shop.load()).events).toEqual([]);
  });

  test("routines are followed through their search paths, their callees and their triggers", async () => {
    const shop = await shopWith(`CREATE TABLE mart.orders (amount int);
      CREATE TABLE mart.totals (plain numeric, atomic numeric, looped text, nested text); CREATE TABLE mart.audit (op text, before text, after text);
      CREATE TABLE mart.batch (amount numeric);
      CREATE FUNCTION mart.plain() RETURNS void LANGUAGE sql SET search_path = raw, mart AS $$ INSERT INTO totals (plain) SELECT sum(amount) FROM orders $$;
      CREATE PROCEDURE mart.atomic(low int) BEGIN ATOMIC
        INSERT INTO mart.totals (atomic) SELECT CASE WHEN true THEN amount END FROM mart.orders WHERE amount > low; END;
      CREATE FUNCTION mart.tier_of(who int) RETURNS text LANGUAGE sql STABLE RETURN (SELECT tier FROM raw.customers WHERE id = who);
      CREATE FUNCTION mart.mails() RETURNS TABLE (mail text) LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY SELECT email::text FROM customers; END $$;
      CREATE PROCEDURE mart.put(value text) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO totals (nested) VALUES (value); END $$;
      CREATE PROCEDURE mart.looped() LANGUAGE plpgsql SET search_path = raw AS $$
        #variable_conflict use_column
        DECLARE r record; BEGIN
        CREATE TEMP TABLE picked AS SELECT note, buyer FROM orders;
        FOR r IN SELECT * FROM picked LOOP INSERT INTO mart.totals (looped) VALUES (r.note); CALL mart.put(mart.tier_of(r.buyer)); END LOOP; END $$;
      CREATE VIEW mart.tiers AS SELECT mart.tier_of(buyer) AS tier, mail FROM raw.orders, mart.mails();
      CREATE FUNCTION mart.note_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO audit VALUES (TG_OP, OLD.email, NEW.tier); RETURN NEW; END $$;
      CREATE TRIGGER noted AFTER UPDATE ON raw.customers FOR EACH ROW EXECUTE FUNCTION mart.note_change();
      CREATE TABLE mart.letters (who int, address text);
      CREATE FUNCTION mart.address() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        SELECT email INTO NEW.address FROM raw.customers WHERE id = NEW.who; RETURN NEW; END; $$;
      CREATE TRIGGER addressed BEFORE INSERT ON mart.letters FOR EACH ROW EXECUTE FUNCTION mart.address();
      CREATE FUNCTION mart.batched() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO batch SELECT amount FROM added; RETURN NULL; END $$;
      CREATE TRIGGER batched AFTER INSERT ON raw.orders REFERENCING NEW TABLE AS added EXECUTE FUNCTION mart.batched()`);
    expect((await shop.load()).printed).not.toContain("incomplete");
    const columns = ["totals.plain", "totals.atomic", "totals.looped", "totals.nested", "tiers.tier", "tiers.mail"];
    const triggered = ["audit.before", "audit.after", "letters.address", "batch.amount"];
    expect(await Promise.all([...columns, ...triggered].map(async (one) => `${await shop.sources(`mart.${one}`)}`))).toEqual([
      "raw.orders.amount",
      "mart.orders.amount",
      "raw.orders.note",
      "raw.customers.tier",
      "raw.customers.tier",
      "raw.customers.email",
      "raw.customers.email",
      "raw.customers.tier",
      "raw.customers.email",
      "raw.orders.amount",
    ]);
    expect(await shop.breaks("raw.customers.email")).toEqual([
      "function.mart.mails() BREAKS",
      "trigger.mart.letters.addressed BREAKS",
      "trigger.raw.customers.noted BREAKS",
      "view.mart.tiers BREAKS",
    ]);
    expect((await shop.tables()).filter((name) => /picked|added/.test(name))).toEqual([]);
  });

  test("dynamic SQL, other languages and rules are gaps", async () => {
    const shop = await shopWith(`CREATE TABLE mart.archive (value text); CREATE TABLE mart.ruled (id int);
      CREATE PROCEDURE mart.keep(col text) LANGUAGE plpgsql AS $$ BEGIN
        EXECUTE format('INSERT INTO mart.archive SELECT %I FROM raw.orders', col); END $$;
      CREATE PROCEDURE mart.rotate() LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('ALTER ROLE %I PASSWORD %L', current_user, 'hunter2'); END $$;
      CREATE FUNCTION mart.opaque(int) RETURNS int LANGUAGE internal AS 'int4abs';
      CREATE VIEW mart.hidden AS SELECT mart.opaque(id) AS id FROM raw.customers;
      CREATE RULE copied AS ON INSERT TO mart.ruled DO ALSO NOTIFY ruled`);
    const { printed, events } = await shop.load();
    expect(printed).toContain("The lineage of 5 items is incomplete");
    expect(`${await shop.sources("mart.archive.value")}`).toContain("put together at run time");
    expect(`${await shop.sources("mart.hidden.id")}`).toContain("mart.opaque is written in internal");
    expect(await shop.breaks("raw.orders.note")).toEqual(["procedure.mart.keep(text) UNKNOWN"]);
    expect(await shop.breaks("mart.ruled.id")).toEqual(["rule.mart.ruled.copied UNKNOWN"]);
    expect(JSON.stringify(events)).not.toContain("hunter2");
  });

  test("a routine that chooses its tables at run time is a gap for its whole database, while it does", async () => {
    const routine = (name, body) =>
      `CREATE OR REPLACE PROCEDURE mart.${name}(t text) LANGUAGE plpgsql AS $$ BEGIN ${body}; END $$;`;
    const shop = await shopWith(
      routine("run", "EXECUTE t") +
        routine("copy", "EXECUTE 'INSERT INTO raw.orders SELECT * FROM ' || t") +
        routine("share", "EXECUTE format('GRANT SELECT ON %I TO loader', t)"),
    );
    const other = await shopWith();
    await shop.load();
    await other.load();
    const doubts = async (database) => {
      const fields = "completeness { gaps { job { name } } }";
      const { completeness } = await database.ask("impact", fields, "raw.customers.tier", ", change: DROP");
      return completeness.gaps.map(({ job }) => job.name.split(".").at(-1)).sort();
    };
    expect([await doubts(shop), await doubts(other)]).toEqual([["copy(text)", "run(text)"], []]);
    await shop.sql(`DROP PROCEDURE mart.run; ${routine("copy", "DELETE FROM raw.orders")}`);
    await shop.load();
    expect(await doubts(shop)).toEqual([]);
  });

  test("a reading that is cut off sends nothing, and a view that changes under it stays as it was", async () => {
    const shop = await shopWith("CREATE VIEW mart.big AS SELECT amount FROM raw.orders");
    await shop.load();
    const blocker = new pg.Client({ host: "127.0.0.1", port: postgres.port, user: "postgres", database: shop.name, ssl: false });
    await blocker.connect();
    const whileBlocked = async (act) => {
      await blocker.query("BEGIN; LOCK raw.orders");
      const attempt = shop.attempt();
      await expect.poll(() => shop.sql("SELECT pid FROM pg_locks WHERE NOT granted"), { timeout: 20_000 }).toHaveLength(1);
      await blocker.query(`${act}; COMMIT`);
      return attempt;
    };
    const cut = await whileBlocked("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted");
    expect(cut).toMatchObject({ error: expect.stringMatching(/could not be read.*nothing dropped/), events: [] });
    const changed = await whileBlocked("ALTER TABLE raw.orders RENAME TO sales");
    await blocker.end();
    expect(changed).toMatchObject({ printed: expect.stringContaining("left for the next import"), events: [] });
    await shop.load();
    expect(await shop.sources("mart.big.amount")).toEqual(["raw.sales.amount"]);
  });

  test("the command takes the name by which pipelines know the server, and shows no password", async () => {
    const shop = await shopWith();
    const url = shop.url.replace("reader", "guarded:open-sesame");
    const named = await server.run(["import", "postgres", url, "--namespace", "postgres://db.example.com"]);
    expect([named.code, JSON.stringify(named).includes("sesame")]).toEqual([0, false]);
    const orders = { namespace: "postgresql://db.example.com:5432", name: `${shop.name}.raw.orders` };
    expect((await server.stage().look(orders, "columns { name }")).columns).toHaveLength(4);

    const local = await shop.load({}, url.replace("127.0.0.1", "localhost"));
    expect(local.printed).toContain(`knows this server as ${postgres.namespace}`);
    expect(await shop.tables()).toEqual(["raw.customers", "raw.orders"]);
    expect(JSON.stringify(local.events)).not.toContain("sesame");
  });
});
