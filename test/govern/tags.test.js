import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { suggestedTag } from "../../src/model/tag-suggestions.js";
import { label, time } from "../acceptance/stage.mjs";
import { describeServerRules } from "../support/server.js";
import { ASSET, allPages, change, deliver, tags } from "./helpers.js";

const TAG = `{ key value masked source inheritedFrom ${ASSET} path ${ASSET} }`;

describeServerRules("tags", (server) => {
  const tagged = (s, key, value) =>
    s.client.ask(
      `query($key: String!, $value: String) { tagged(key: $key, value: $value, first: 1000) {
        nodes { asset ${ASSET} tag ${TAG} } completeness { complete gaps { kind job { name } } } } }`,
      { key, value },
    );
  const columnTags = async (s, table) =>
    Object.fromEntries((await s.look(table, `columns { name tags ${TAG} }`)).columns.map(({ name, tags }) => [name, tags]));

  describe("passing down", () => {
    let s;
    let key;
    beforeAll(async () => {
      s = server.stage();
      key = `pii-${s.id}`;
      const person = s.table(
        "person",
        "id email phone plan",
        tags(
          `email:${key}=email`,
          `phone:${key}=phone`,
          `whole-${s.id}=yes`,
          "email:sensitivity=Restricted",
          "plan:sensitivity=internal",
        ),
      );
      const build = (table, sql, inputs, more) => s.run(table, { sql, inputs, outputs: [table], ...more });
      build("staging", "SELECT id, email, plan FROM person", [person]);
      build("hashed", "SELECT id, md5(email) AS token FROM staging", ["staging"]);
      build("sealed", "SELECT pgp_sym_encrypt(phone, :key) AS secret FROM person", ["person"]);
      build("opened", "SELECT pgp_sym_decrypt(secret, :key) AS clear, md5(decrypt(secret)) AS hash FROM sealed", ["sealed"]);
      build("far", "SELECT id, upper(email) AS shout FROM staging", ["staging"]);
      build("farther", "SELECT id, shout FROM far", ["far"]);
      build("two_ways", "SELECT h.token || f.shout AS mixed FROM hashed h JOIN farther f ON h.id = f.id", ["hashed", "farther"]);
      build("counts", "SELECT plan, count(email) AS n FROM person GROUP BY plan", ["person"]);
      build("flags", "SELECT CASE WHEN email IS NULL THEN 0 ELSE 1 END AS known, rank() OVER (ORDER BY phone) AS r FROM person", [
        "person",
      ]);
      build("contact", "SELECT coalesce(email, phone) AS reach, plan || email AS blend FROM person", ["person"]);
      build("once", "SELECT email AS x FROM person", ["person"]);
      build("once", "CREATE OR REPLACE TABLE once AS SELECT id AS x FROM person", ["person"], { at: time(2) });
      s.run("loop", { sql: "INSERT INTO far (shout) SELECT shout FROM farther", inputs: ["farther"], outputs: ["far"] });
      s.run("drop", {
        at: time(3),
        outputs: [s.table("staging", undefined, { lifecycleStateChange: { lifecycleStateChange: "DROP" } })],
      });
      await deliver(s);
    });

    test("they follow values, conditions and window keys, through a dropped table and round a cycle", async () => {
      expect(await s.tagged(key)).toEqual({
        "person.email": false,
        "person.phone": false,
        "hashed.token": true,
        "sealed.secret": true,
        "opened.clear": false,
        "opened.hash": true,
        "far.shout": false,
        "farther.shout": false,
        "two_ways.mixed": false,
        "counts.n": true,
        "flags.known": true,
        "flags.r": true,
        "contact.reach": false,
        "contact.blend": false,
      });
    });

    test("the path is the one in the clear, though a masked one is shorter", async () => {
      const [tag] = (await columnTags(s, "two_ways")).mixed;
      expect(tag.path.map(label)).toEqual(["person.email", "staging.email", "far.shout", "farther.shout", "two_ways.mixed"]);
      expect(label(tag.inheritedFrom)).toBe("person.email");
    });

    test("a column's tags are the ones that `tagged` gives it", async () => {
      const { nodes, completeness } = await tagged(s, key);
      expect(completeness.complete).toBe(true);
      for (const table of ["person", "hashed", "far", "two_ways", "counts", "flags", "contact", "once"]) {
        for (const [column, own] of Object.entries(await columnTags(s, table))) {
          const listed = nodes.filter(({ asset }) => label(asset) === `${table}.${column}`).map(({ tag }) => tag);
          expect(own.filter((tag) => tag.key === key)).toEqual(listed);
        }
      }
    });

    test("each value arrives, and can be asked for", async () => {
      expect((await tagged(s, key, "phone")).nodes.map(({ asset }) => label(asset))).toEqual([
        "contact.reach",
        "flags.r",
        "opened.clear",
        "opened.hash",
        "person.phone",
        "sealed.secret",
      ]);
    });

    test("the highest sensitivity wins", async () => {
      const levels = (await columnTags(s, "contact")).blend.filter((tag) => tag.key === "sensitivity");
      expect(levels.map(({ value }) => value)).toEqual(["restricted"]);
      const internal = (await tagged(s, "sensitivity", "INTERNAL")).nodes.filter(({ asset }) => asset.namespace === s.namespace);
      expect(internal.map(({ asset }) => label(asset))).toEqual(["counts.plan", "person.plan"]);
    });

    test("a dataset's tag stays on the dataset", async () => {
      expect(await s.tagged(`whole-${s.id}`)).toEqual({ person: false });
      expect((await s.look("person", "tags { key inheritedFrom { name } }")).tags).toEqual([
        { key: `whole-${s.id}`, inheritedFrom: null },
      ]);
    });

    test("pages add up to the whole", async () => {
      const pageInfo = "pageInfo { hasNextPage endCursor }";
      const query = `query($key: String!, $after: String) { tagged(key: $key, first: 3, after: $after) { nodes { asset ${ASSET} tag ${TAG} } ${pageInfo} } }`;
      expect(await allPages(s.client, query, { key })).toEqual((await tagged(s, key)).nodes);
      const keys = await allPages(s.client, `query($after: String) { tagKeys(first: 1, after: $after) { nodes ${pageInfo} } }`);
      expect(keys).toEqual([key, "sensitivity", `whole-${s.id}`]);
    });
  });

  test("a column that had no tag above it gets each one that comes later, however it comes", async () => {
    const s = server.stage();
    const key = `pii-${s.id}`;
    const append = (table, source, column, day) =>
      s.run(table, {
        at: time(day),
        sql: `INSERT INTO ${table} (x) SELECT ${column} FROM ${source}`,
        inputs: [source],
        outputs: [table],
      });
    const origins = async () => (await columnTags(s, "far")).x.map(({ inheritedFrom }) => label(inheritedFrom)).sort();
    s.describe(s.table("raw", "a b"));
    for (const name of ["old", "new"]) s.describe(s.table(name, "a", tags(`a:${key}=${name}`)));
    append("near", "raw", "a", 3);
    append("middle", "near", "x", 4);
    append("far", "middle", "x", 5);
    await deliver(s);
    expect(await origins()).toEqual([]);

    await change(s, "tag", "raw.b", { key, value: "raw" });
    expect(await origins()).toEqual([]);
    await change(s, "tag", "raw.a", { key, value: "raw" });
    expect(await origins()).toEqual(["raw.a"]);
    await change(s, "untag", "raw.a", { key });
    expect(await origins()).toEqual([]);

    // A late event leaves today's lineage as it is, and its rows are still there.
    append("near", "old", "a", 2);
    await deliver(s);
    expect(await origins()).toEqual(["old.a"]);
    append("near", "new", "a", 6);
    await deliver(s);
    expect(await origins()).toEqual(["new.a", "old.a"]);
  });

  test("a stop ends a tag and the gaps beyond it, a later tag stands, and resuming brings it back", async () => {
    const s = server.stage();
    const key = `k-${s.id}`;
    s.run("b", { sql: "SELECT x FROM a", inputs: [s.table("a", "x", tags(`x:${key}=high`))], outputs: ["b"] });
    s.run("c", { sql: "SELECT x FROM b", inputs: ["b"], outputs: ["c"] });
    s.run("opaque", { inputs: ["c"], outputs: ["d"] });
    s.run("only_reads", { inputs: ["a"] });
    await deliver(s);
    const values = async () => (await tagged(s, key)).nodes.map(({ asset, tag }) => `${label(asset)}=${tag.value}`);
    expect((await tagged(s, key)).completeness.gaps).toEqual([{ kind: "NO_COLUMN_LINEAGE", job: { name: "opaque" } }]);
    expect((await change(s, "untag", "b.x", { key })).errors[0].message).toMatch(/is inherited.*stopTag/);
    expect((await change(s, "stopTag", "b.x", { key, reason: " " })).errors[0].extensions.code).toBe("BAD_USER_INPUT");

    expect((await change(s, "stopTag", "b.X", { key, reason: "Only the domain." })).data.done.tags).toEqual([]);
    expect(await values()).toEqual(["a.x=high"]);
    expect((await tagged(s, key)).completeness.complete).toBe(true);
    expect((await s.look("b", "columns { stoppedTags { key reason } }")).columns[0].stoppedTags).toEqual([
      { key, reason: "Only the domain." },
    ]);
    await change(s, "tag", "b.x", { key, value: "low" });
    expect(await values()).toEqual(["a.x=high", "b.x=low", "c.x=low"]);
    await change(s, "resumeTag", "b.x", { key });
    expect(await values()).toEqual(["a.x=high", "b.x=high", "b.x=low", "c.x=high", "c.x=low"]);
    expect((await change(s, "tag", "b.x", { key: "sensitivity", value: "secret" })).errors[0].message).toMatch(
      /public, internal/,
    );
    expect((await change(s, "tag", "b.nope", { key, value: "" })).errors[0].extensions.code).toBe("NOT_FOUND");
  });

  test("a producer's newer list replaces its older one, under any name of the dataset", async () => {
    const s = server.stage();
    const [old, kept] = [`old-${s.id}`, "__proto__"];
    const path = (more) => s.dataset(`s3://lake-${s.id}`, "people", "ssn gone", more);
    s.describe(path(tags(`SSN:${old}=1`)));
    s.run("copy", { sql: "SELECT ssn FROM people", inputs: ["people"], outputs: ["copy"], jobFacets: tags("env=prod") });
    await deliver(s);
    const symlinks = { identifiers: [{ ...s.ref("people"), type: "TABLE" }] };
    s.describe(path({ symlinks, ...tags(`SSN:${kept}=1`, `gone:${kept}=1`) }), time(2));
    s.describe(s.table("people", "ssn"), time(3));
    await deliver(s);
    expect(await s.tagged(old)).toEqual({});
    expect(await s.tagged(kept)).toEqual({ "people.ssn": false, "copy.ssn": false });
    expect((await s.look("copy", "writers { tags { key value } }")).writers[0].tags).toEqual([{ key: "env", value: "prod" }]);
  });

  test("dbt's tags and meta land on the model's table", async () => {
    const lines = readFileSync(new URL("../fixtures/producers/dbt-run.jsonl", import.meta.url), "utf8")
      .trim()
      .split("\n");
    await server.client.post("/api/v1/lineage/batch", `[${lines}]`);
    await server.client.drained();
    const names = async (key) =>
      (await tagged(server.stage(), key)).nodes.map(({ asset, tag }) => `${asset.name.split(".").at(-1)}=${tag.value}`);
    expect(await names("tier")).toEqual(["customer_value=gold"]);
    expect(await names("finance")).toEqual(["customer_value=true", "order_facts=true"]);
    expect([...(await names("owner")), ...(await names("openlineage_client_version"))]).toEqual([]);
  });

  test("a suggestion counts only once it is accepted", async () => {
    const s = server.stage();
    s.run("copy", { sql: "SELECT email FROM users", inputs: [s.table("users", "id email homePhone ssn")], outputs: ["copy"] });
    await deliver(s);
    const query = `query($namespace: String, $after: String) { tagSuggestions(namespace: $namespace, first: 1, after: $after) {
      nodes { asset ${ASSET} value } pageInfo { hasNextPage endCursor } } }`;
    const suggested = async () =>
      (await allPages(s.client, query, { namespace: s.namespace })).map(({ asset, value }) => `${label(asset)}=${value}`);
    expect(await suggested()).toEqual(["copy.email=email", "users.email=email", "users.homephone=phone", "users.ssn=ssn"]);
    expect(await s.tagged("pii")).toEqual({});
    await change(s, "acceptTagSuggestion", "users.email");
    await change(s, "stopTag", "users.ssn", { key: "pii", reason: "A serial number." });
    expect(await s.tagged("pii")).toEqual({ "users.email": false, "copy.email": false });
    expect(await suggested()).toEqual(["users.homephone=phone"]);
    expect((await change(s, "acceptTagSuggestion", "users.id")).errors[0].message).toMatch(/No tag is suggested/);
  });
});

test.each([
  ["EMAIL_ADDRESS", "email"],
  ["contact.eMail", "email"],
  ["phone2", "phone"],
  ["customerSSN", "ssn"],
  ["date_of_birth", "birth_date"],
  ["iphone_model", undefined],
  ["email_verified", undefined],
  ["has_phone", undefined],
  ["classname", undefined],
  ["table_name", undefined],
])("the column %s suggests %s", (name, value) => {
  expect(suggestedTag({ name })?.value).toBe(value);
});
