import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { hasPostgres, usePostgres } from "../postgres/postgres.js";
import { deliver } from "../producers/captured.js";
import { applyDocuments } from "../promises/helpers.js";
import { useServer } from "../support/server.js";
import { contents, datasetEvent, dump, retained, runEvent, useErase, without } from "./helpers.js";

const ANN = "ann@example.com";

/** Ann is customer 7. Customer 8 shares her phone and her first name, and Di and Ed share an address. */
const SOURCES = `
  CREATE TABLE customers (id int PRIMARY KEY, email text NOT NULL, phone text, first_name text NOT NULL, referred_by int);
  INSERT INTO customers VALUES (7, 'Ann@example.com', '555-0100', 'Ann', 9), (8, 'jo.ann@example.com', '5550100', 'Ann', 7),
    (9, 'di@example.com', '555-0199', 'Di', NULL), (10, 'di@example.com', NULL, 'Ed', NULL);
  CREATE TABLE products (id int PRIMARY KEY, name text);
  INSERT INTO products VALUES (7, 'Only Ann bought this'), (8, 'Tea');
  CREATE TABLE suppliers (id int PRIMARY KEY, name text);
  INSERT INTO suppliers VALUES (7, 'Acme');
  CREATE TABLE orders (id int PRIMARY KEY, buyer int NOT NULL REFERENCES customers ON DELETE CASCADE, product_id int REFERENCES products,
    ship_to_street varchar(12) NOT NULL, total numeric);
  INSERT INTO orders VALUES (1, 7, 7, '1 Ann Way', 12345678901234567890.5), (7, 8, 8, '2 Bo Way', 3);
  CREATE TABLE "Order ""lines""; --" ("of $1" int REFERENCES orders, n int, PRIMARY KEY ("of $1", n));
  INSERT INTO "Order ""lines""; --" VALUES (1, 1), (7, 1);
  CREATE TABLE visits (visitor int REFERENCES customers, day date) PARTITION BY RANGE (day);
  CREATE TABLE visits_2023 PARTITION OF visits FOR VALUES FROM ('2023-01-01') TO ('2024-01-01');
  CREATE TABLE visits_2024 PARTITION OF visits FOR VALUES FROM ('2024-01-01') TO ('2025-01-01');
  INSERT INTO visits VALUES (7, '2023-05-05'), (8, '2023-05-05'), (8, '2024-05-05'), (7, '2024-05-05');
  CREATE TABLE leads (email text, phone text);
  INSERT INTO leads VALUES (' ANN@example.com', NULL), (NULL, '5550100'), ('o''ann@example.com', NULL), ('ann@example.com.au', NULL),
    ('housemate@example.com', '555 0199'), (NULL, '(555) 0199'), ('di@example.com', NULL);
  CREATE TABLE documents (body jsonb);
  INSERT INTO documents VALUES ('{"user": {"email": "ann@example.com"}, "note": "=1+1"}'), ('{"email": "jo.ann@example.com"}');
  CREATE TABLE uploads AS SELECT sha256('ann@example.com') AS digest UNION ALL SELECT sha256('jo.ann@example.com');
  CREATE TABLE badges AS SELECT first_name FROM customers;
  CREATE SCHEMA other_app;
  CREATE TABLE other_app.customers (id int, email text, first_name text);
  INSERT INTO other_app.customers VALUES (7, 'zed@example.com', 'Zed'), (8, 'yan@example.com', 'Yan');`;

const MODELS = {
  salted: [
    "customers",
    "SELECT encode(sha256(('pepper' || id::text)::bytea), 'hex') AS who, 'c-' || lpad(id::text, 4, '0') AS code FROM customers",
  ],
  cards: ["customers", "SELECT jsonb_build_object('holder', id, 'level', 1) AS card FROM customers"],
  domains: ["customers", "SELECT split_part(email, '@', 2) AS domain FROM customers GROUP BY 1"],
  parties: ["customers suppliers", "SELECT id, 'customer' AS side FROM customers UNION ALL SELECT id, 'supplier' FROM suppliers"],
  mailing: ["customers", "SELECT string_agg(email, ',' ORDER BY id) AS everyone, count(*) AS n FROM customers"],
  best_sellers: ["orders products", "SELECT p.id, count(*) AS n FROM orders o JOIN products p ON p.id = o.product_id GROUP BY 1"],
};

describe.skipIf(!(await hasPostgres()))("other people's rows", () => {
  const server = useServer();
  const shop = usePostgres();
  const erase = useErase(server);
  const table = (name) => ({ namespace: shop.namespace, name: `shop.public.${name}` });
  const eraseAnn = (...more) => erase("public.customers.id", "7", "--target", shop.url, "--execute", ...more);
  const govern = async (rules) =>
    expect(await applyDocuments(server.client, { "governance.yaml": rules })).toMatchObject({ mistakes: [] });

  beforeAll(async () => {
    await shop.sql([SOURCES, ...Object.entries(MODELS).map(([name, [, sql]]) => `CREATE TABLE ${name} AS ${sql};`)].join(""));
    await shop.sql("CREATE DATABASE built TEMPLATE shop", { database: "postgres" });
    const runs = Object.entries(MODELS).map(([name, [inputs, sql]]) =>
      runEvent(name, inputs.split(" ").map(table), [table(name)], { sql: `CREATE TABLE ${name} AS ${sql}` }),
    );
    await deliver(server, [[datasetEvent(table("customers"), "id email phone first_name referred_by"), ...runs]]);
  });
  beforeEach(async () => {
    await shop.sql("DROP DATABASE shop WITH (FORCE)", { database: "postgres" });
    await shop.sql("CREATE DATABASE shop TEMPLATE built", { database: "postgres" });
  });

  test("are left as they are, while the person goes from keys, forms, partitions, documents and lists", async () => {
    const before = await contents(shop);
    const sampled = () => shop.sql(`SELECT tablename FROM pg_stats WHERE histogram_bounds::text ~* '[{,]${ANN}[,}]'`);
    await shop.sql("ANALYZE customers");
    expect(await sampled()).toHaveLength(1);
    const { tasks, notes } = await eraseAnn();
    expect(await sampled()).toEqual([]);
    const after = await contents(shop);
    expect(without(before, after)).toEqual({
      customers: [expect.objectContaining({ id: 7 })],
      orders: [expect.objectContaining({ id: 1 })],
      '"Order ""lines""; --"': [{ "of $1": 1, n: 1 }],
      visits_2023: [{ visitor: 7, day: "2023-05-05" }],
      visits_2024: [{ visitor: 7, day: "2024-05-05" }],
      leads: [{ email: " ANN@example.com", phone: null }],
      documents: [before.documents[0]],
      uploads: [before.uploads[0]],
      salted: [expect.objectContaining({ code: "c-0007" })],
      cards: [{ card: { holder: 7, level: 1 } }],
      mailing: before.mailing,
    });
    expect(without(after, before)).toEqual({
      mailing: [{ everyone: expect.stringMatching(/^erased-\w+,jo\.ann@example.com,di@example.com,di@example.com$/), n: 4 }],
    });
    expect(tasks).toEqual({
      "public.parties": "SHARED_ROWS",
      "public.mailing": "SHARED_ROWS",
      "public.domains": "NOT_FINDABLE",
      "public.badges": "NOT_FINDABLE",
    });
    expect(notes).toContainEqual(expect.stringMatching(/Somebody else has 1 of the person's values of phone/));
  });

  test("an address is found in a file's name, escaped and in base64, and a phone number in any text is a task", async () => {
    await shop.sql(String.raw`INSERT INTO customers VALUES (11, 'jörg+a@example.com', '+49 30 5550111', 'Jörg');
      CREATE TABLE files AS SELECT unnest('{out/jörg+a@example.com.csv,out/jörg+a@example.com.au}'::text[]) AS path;
      CREATE TABLE hooks AS SELECT '{"email": "j\u00f6rg\u002Ba@example.com"}'::json AS body;
      CREATE TABLE audience AS SELECT encode(sha256(convert_to('jörg+a@example.com', 'UTF8')), 'base64') AS digest;
      CREATE TABLE calls AS SELECT 'rang 0049 (30) 555-0111 twice' AS note;
      CREATE TABLE parcels AS SELECT 'A49305550111 and 493055501112' AS note`);
    const { tasks } = await erase("public.customers.id", "11", "--target", shop.url, "--execute");
    expect(await contents(shop)).toMatchObject({
      files: [{ path: "out/jörg+a@example.com.au" }, { path: expect.stringMatching(/^out\/erased-\w+\.csv$/) }],
      hooks: [],
      audience: [],
      calls: [{ note: "rang 0049 (30) 555-0111 twice" }],
    });
    expect([tasks["public.calls"], tasks["public.parcels"]]).toEqual(["SHARED_ROWS", undefined]);
  });

  test("ids in lists and with decimals, numbers in numeric columns and an address in a longer word are not passed over", async () => {
    await shop.sql(`INSERT INTO customers VALUES (12, 'bo@example.com', '+49 30 5550112', 'Bo'), (13, 'jo_bo@example.com', NULL, 'Jo');
      CREATE TABLE segments AS SELECT ARRAY[8, 12] AS customer_ids;
      CREATE TABLE batches AS SELECT '[12, 9]'::jsonb AS "vipCustomerIds";
      CREATE TABLE baskets AS SELECT ARRAY[12] AS product_ids, ARRAY[112, 8] AS customer_ids;
      CREATE TABLE exports AS SELECT 'out/invoice_bo@example.com' AS path;
      CREATE TABLE mentions AS SELECT 'ask jo_bo@example.com, jimbo@example.com or bo@example.com.au' AS note;
      CREATE TABLE statements AS SELECT $$WHERE a = N'bo@example.com'$$ AS text;
      CREATE TABLE dials AS SELECT 49305550112 AS dialled;
      CREATE TABLE texted AS SELECT unnest('{49305550112,49305550113}'::int8[]) AS phone;
      CREATE TABLE decimals AS SELECT id::numeric(10, 2)::text AS who FROM customers WHERE id > 10`);
    const sql = "CREATE TABLE decimals AS SELECT id::numeric(10, 2)::text AS who FROM customers";
    await deliver(server, [[runEvent("decimals", [table("customers")], [table("decimals")], { sql })]]);
    const before = await contents(shop);
    const { tasks } = await erase("public.customers.id", "12", "--target", shop.url, "--execute");
    const after = await contents(shop);
    expect(without(before, after)).toEqual({
      customers: [expect.objectContaining({ id: 12 })],
      statements: before.statements,
      texted: [before.texted[0]],
      decimals: [{ who: "12.00" }],
    });
    expect(after.statements).toEqual([{ text: expect.stringMatching(/N'erased-\w+'$/) }]);
    for (const name of ["segments", "batches", "exports", "dials"]) expect(tasks[`public.${name}`], name).toBe("SHARED_ROWS");
    expect([tasks["public.baskets"], tasks["public.mentions"]]).toEqual([undefined, undefined]);
  });

  test("a shared address finds no row, and a phone none that has a housemate's address", async () => {
    const before = await contents(shop);
    await erase("public.customers.id", "9", "--target", shop.url, "--execute");
    const { customers, leads } = without(before, await contents(shop));
    expect(customers).toMatchObject([{ id: 9 }]);
    expect(leads).toEqual([{ email: null, phone: "(555) 0199" }]);
  });

  test("a value that identifies nobody is refused, and is not repeated", async () => {
    const before = await dump(shop);
    for (const [column, value, cause] of [
      ["email", "di@example.com", /shared by 2 rows/],
      ["first_name", "Annabel", /identifies nobody/],
      ["id", "7' OR 1=1 --", /whole numbers/],
    ]) {
      const { code, stderr } = await erase.try([`public.customers.${column}`, value, "--target", shop.url, "--execute"]);
      expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(cause) });
      expect(stderr).not.toContain(value);
    }
    expect(await dump(shop)).toBe(before);
  });

  test("a cascade never reaches them: the row that they refer to is anonymized", async () => {
    await shop.sql(`ALTER TABLE customers ADD FOREIGN KEY (referred_by) REFERENCES customers ON DELETE CASCADE;
      CREATE TABLE messages (sender_id int REFERENCES customers ON DELETE CASCADE, recipient_id int REFERENCES customers);
      INSERT INTO messages VALUES (7, 8), (7, NULL)`);
    const before = await contents(shop);
    const { rows, tasks } = await eraseAnn();
    expect(rows).toMatchObject({ "public.customers": "ANONYMIZED 1", "public.messages": "DELETED 1" });
    expect(tasks).toMatchObject({ "public.customers": "SHARED_ROWS", "public.messages": "SHARED_ROWS" });
    const after = await contents(shop);
    expect(after.messages).toEqual([{ sender_id: 7, recipient_id: 8 }]);
    expect(without(before, after).customers).toHaveLength(1);
    expect(without(after, before).customers).toMatchObject([
      {
        id: 7,
        email: expect.stringMatching(/^erased-\w+@erased.invalid$/),
        phone: null,
        first_name: expect.stringMatching(/^erased-/),
      },
    ]);
    expect((await eraseAnn()).rows).toEqual({});
  });

  test("a key of several columns is followed whole, and a value inside a document is found at its source", async () => {
    await shop.sql(`CREATE TABLE users (tenant int, id int, email text, PRIMARY KEY (tenant, id));
      CREATE TABLE logins (tenant int, who int, FOREIGN KEY (tenant, who) REFERENCES users);
      INSERT INTO users VALUES (1, 1, '${ANN}'), (2, 1, 'zed@example.com'); INSERT INTO logins VALUES (1, 1), (2, 1);
      CREATE TABLE feed (payload jsonb); INSERT INTO feed VALUES ('{"by": {"ref": 7}}'), ('{"by": {"ref": 8}, "ref": 7}');
      CREATE TABLE clicks AS SELECT (payload #>> '{by,ref}')::int AS clicker FROM feed`);
    await deliver(server, [
      [
        runEvent("clicks", [table("feed")], [table("clicks")], {
          sql: "CREATE TABLE clicks AS SELECT (payload #>> '{by,ref}')::int AS clicker FROM feed",
        }),
        runEvent("active", [table("clicks"), table("customers")], [], {
          sql: "SELECT count(*) FROM customers c WHERE c.id IN (SELECT clicker FROM clicks)",
        }),
      ],
    ]);
    await eraseAnn();
    expect(await contents(shop)).toMatchObject({
      users: [{ tenant: 2 }],
      logins: [{ tenant: 2 }],
      clicks: [{ clicker: 8 }],
      feed: [{ payload: { ref: 7 } }],
    });
  });

  test("a failure in one target leaves both unchanged, and its message has no value", async ({ onTestFinished }) => {
    await shop.sql("CREATE DATABASE crm", { database: "postgres" });
    onTestFinished(() => shop.sql("DROP DATABASE crm WITH (FORCE)", { database: "postgres" }));
    const crm = { url: shop.url.replace(/shop$/, "crm") };
    await shop.sql(`CREATE TABLE sends (email text); INSERT INTO sends VALUES ('${ANN}')`, { database: "crm" });
    await shop.sql(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'not %', OLD.email; END $$;
      CREATE CONSTRAINT TRIGGER guard AFTER DELETE ON leads INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION refuse()`);
    const before = await Promise.all([shop, crm].map(dump));
    const failed = await erase.try(["public.customers.id", "7", "--target", shop.url, "--target", crm.url, "--execute"]);
    expect(failed).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(/nothing was changed: not +\*\*\* \(P0001\)/) });
    expect(await Promise.all([shop, crm].map(dump))).toEqual(before);

    await shop.sql("DROP TRIGGER guard ON leads");
    expect((await eraseAnn("--target", crm.url, "--target", shop.url)).rows).toMatchObject({ "public.sends": "DELETED 1" });
  });

  test("the second look finds what a trigger copied, and what one kept", async () => {
    await shop.sql(`CREATE TABLE changes (old jsonb);
      CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO changes VALUES (to_jsonb(OLD)); RETURN OLD; END $$;
      CREATE TRIGGER audit AFTER DELETE ON customers FOR EACH ROW EXECUTE FUNCTION note();
      CREATE RULE keep AS ON DELETE TO leads DO INSTEAD NOTHING`);
    const { code, stdout } = await erase.try(["public.customers.id", "7", "--target", shop.url, "--execute"]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/shop\.public\.leads +\w+ +1 +1 /);
    expect(stdout).toContain("it still has 1 row of the person");
    expect((await contents(shop)).changes).toEqual([]);
  });

  test("a table whose rows the role cannot all see is a task", async () => {
    await shop.sql(`CREATE ROLE clerk LOGIN; GRANT ALL ON ALL TABLES IN SCHEMA public TO clerk;
      ALTER TABLE leads ENABLE ROW LEVEL SECURITY`);
    const { tasks } = await erase("public.customers.id", "7", "--target", shop.url.replace("postgres@", "clerk@"));
    expect(tasks).toMatchObject({ "public.leads": "NOT_REACHED", "other_app.customers": "NOT_REACHED" });
  });

  test("holds and retention are obeyed, in tables that the graph lacks too, and an export has those rows as they are", async () => {
    const retention = [retained(["orders"], "delete", { atLeast: "7y", because: "tax law" })];
    await govern({
      retention,
      holds: [
        { datasets: ["visits_2023", "public.doc*"], because: "Doe v. Shop" },
        { datasets: ["leads"], because: "over", until: "2020-01-01" },
      ],
    });
    const file = join(erase.folder, "ann.json");
    expect(
      await server.run(["subject", "export", "public.customers.email", ANN, "--target", shop.url, "-o", file]),
    ).toMatchObject({ code: 0 });
    expect(readFileSync(file, "utf8")).toMatch(
      /"note": "=1\+1".*"total":12345678901234567890\.5|"total":12345678901234567890\.5.*"note": "=1\+1"/s,
    );

    const before = await contents(shop);
    const { datasets, case: held } = await eraseAnn();
    const after = await contents(shop);
    expect(datasets.filter(({ outcome }) => outcome === "HELD")).toMatchObject([
      { name: "shop.public.documents", because: "Doe v. Shop", remaining: 1 },
      { name: "shop.public.visits", because: "Doe v. Shop", remaining: 1 },
    ]);
    expect([after.documents, after.visits_2023]).toEqual([before.documents, before.visits_2023]);
    expect([after.visits_2024.length, after.leads.length]).toEqual([1, before.leads.length - 1]);
    expect(without(after, before).orders).toEqual([
      { ...before.orders[0], ship_to_street: expect.stringMatching(/^erased-\w{5}$/) },
    ]);
    const released = (tasks) =>
      tasks.filter(({ reason, status }) => reason === "HOLD_ENDED" && status === "OPEN").map(({ name }) => name);
    expect(released(held.tasks)).toEqual([]);

    await govern({ retention });
    const { tasks } = await server.client.ask("query($id: ID!) { erasureCase(id: $id) { tasks { name reason status } } }", held);
    expect(released(tasks).sort()).toEqual(["shop.public.documents", "shop.public.visits"]);
    expect(released((await eraseAnn()).case.tasks)).toEqual([]);
    expect(await dump(shop)).not.toMatch(/[\t"]ann@example\.com[\t"]/i);
  });
});
