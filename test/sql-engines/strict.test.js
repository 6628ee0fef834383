import { describe, expect, test } from "vitest";
import { withScope } from "../../bench/harness/scope.js";
import { analyzeSql } from "../../src/sql-lineage/analyze.js";
import { typeRulesOf } from "../../src/sql-lineage/strict/any-rules.js";
import { isInstalled, startEngine } from "./engines.js";

const TYPES = {
  i: "integer",
  b: "bigint",
  n: "numeric",
  f: "double precision",
  s: "text",
  v: "varchar(9)",
  d: "date",
  t: "timestamp",
  z: "timestamptz",
  p: "interval",
  o: "boolean",
  j: "jsonb",
  a: "text[]",
};
const VALUES = [...Object.keys(TYPES), "1", "1.5", "'x'", "null"];
const SCHEMAS = [{ table: "t", columns: Object.keys(TYPES), types: Object.values(TYPES), keyless: true }];
const functions = (names, args) => names.split(" ").map((name) => `${name}(${args})`);

const OF_ONE = [
  ...functions("sum avg max count array_agg round abs lower length md5 trim age date to_jsonb unnest bool_or", "#"),
  ...[
    "-#",
    "not #",
    "#::int",
    "#::date",
    "#::text",
    "extract(year from #)",
    "date_trunc('day', #)",
    "# ->> 'k'",
    "# at time zone 'UTC'",
  ],
  ...[
    "string_agg(#, ',' order by i)",
    "lag(#) over (order by i)",
    "count(*) filter (where #)",
    "substring(# from 2 for 1)",
    "# = any(a)",
  ],
];
const OF_TWO = [
  ...["+", "-", "*", "/", "=", "||", "like"].map((operator) => `# ${operator} @`),
  ...functions("coalesce nullif round greatest", "#, @"),
  ...["case when o then # else @ end", "# in (@, @)", "(select # union all select @ limit 1)"],
];
const QUERIES = [
  ...["select i, s from t group by i", "select i + b + 1, count(*) from t group by i + b", "select i from t having true"],
  ...[
    "select lower(s) as k, max(n) from t group by k order by k",
    "select i from t group by i order by s",
    "select t.i, sum(n) over () from t group by 1",
  ],
  ...[
    "select i, sum(sum(n)) over (order by i) from t group by rollup (i)",
    "select sum(sum(n)) from t",
    "select i from t where sum(n) > 0",
  ],
  ...[
    "select i, count(*) from t join t u using (i) group by t.i",
    "select d::text from t group by cast(d as text)",
    "select i from t group by 2",
  ],
  ...["select (select max(u.i) + t.b from t u) from t", "select rank() from t", "select i from t where s", "select 1 from t, t"],
  ...[
    "select i, from t",
    "select i from t join t u",
    "select i from t union select i, b from t",
    "select t::date day from t",
    "select (i from t",
  ],
  ...[
    "select 1 from t join (select s as i from t) u using (i)",
    'select "I" from t',
    "select i b c from t",
    "select interval '1' day, d from t",
  ],
  ...[
    "select percentile_cont(0.5) within group (order by n) from t",
    "select count(distinct (i, b)), count(t.*) from t",
    "select nvl(i, 1) from t",
  ],
  ...`select (select i, b from t)
    select i from t where i in (select i, b from t)
    select i from t where (i, b) in (select i, b from t) and (i, b) = any (select i, b from t) and exists (select * from t)
    select distinct i from t order by b
    select distinct t.i as k, lower(s) from t order by i, k, lower(s)
    select distinct on (i) b from t order by d
    select distinct on (k, b) i as k from t order by i, b, d
    select count(distinct i) over () from t
    select percentile_cont(0.5) within group (order by n) over () from t
    select case when o then unnest(a) end from t
    select i from t where unnest(a) = s
    select 1 from t user
    with order as (select 1) select 1
    select 1 from t cross join t u on true
    select i from t where o where o
    select i from t order by i union select 1
    select i as order, t.i as limit, count(*) filter (where o) from t where o group by i having true union select 1, 2, 3 order by 1 limit 1
    select top 5 i from t
    select i from t limit 1, 2
    select i from t minus select 1
    select lag(i) ignore nulls over (order by b) from t
    select i as 'k' from t
    select i from t where s ilike any ('a%', 'b%')
    select i from t where s rlike 'x'
    select j:k from t
    select current_date()
    select t + interval '1 dayz' from t
    select t - '7 days' from t
    select t - interval '7 days', z + '1 mon', date_trunc('Months', t), extract(isodow from d), a[i:b] from t
    select int4range(1, 2) -|- int4range(2, 3)`.split(/\n\s*/),
];

test.each(["date_trunc('mnth', t)", "extract(dayofweek from t)"])("%s has no unit that PostgreSQL knows", (expression) => {
  const { findings } = analyzeSql(`select ${expression} from t`, { dialect: "postgres", schemas: SCHEMAS, strict: true });
  expect(findings).toMatchObject([{ kind: "SYNTAX", message: expect.stringContaining("no unit of time") }]);
});

test.each([
  ["redshift", "insert into o select * from t", ["COLUMN_COUNT"]],
  ["tsql", "insert into o (x, y) select i from t", ["COLUMN_COUNT"]],
  ["tsql", "insert into o select i from t", []],
  ["snowflake", "insert into o select i from t", ["COLUMN_COUNT"]],
  ["databricks", "insert into o select * from t", []],
])("the width of an INSERT in %s: %s", (dialect, sql, kinds) => {
  const { findings } = analyzeSql(sql, { dialect, schemas: [...SCHEMAS, { table: "o", columns: ["x", "y"] }], strict: true });
  expect(findings.map(({ kind }) => kind)).toEqual(kinds);
});

describe.skipIf(!(await isInstalled("postgres")))("strict analysis, against PostgreSQL", () => {
  test("it refuses what PostgreSQL does, and gives the same types", () =>
    withScope(async (scope) => {
      const engine = await startEngine(scope, "postgres");
      await engine.execute(`CREATE TABLE t (${Object.entries(TYPES).map((column) => column.join(" "))})`);
      const filled = (forms, mark) => forms.flatMap((form) => VALUES.map((value) => form.replaceAll(mark, value)));
      const expressions = filled([...OF_ONE, ...filled(OF_TWO, "@")], "#");
      const all = [...expressions.map((expression) => `select ${expression} as x from t`), ...QUERIES];
      const typeOfX = "SELECT format_type(atttypid, null) FROM pg_attribute WHERE attrelid = 'v'::regclass AND attname = 'x'";
      const trials = all.map((sql) => [
        `CREATE TEMP VIEW v AS ${QUERIES.includes(sql) ? `SELECT 1 FROM (${sql}) q` : sql}`,
        typeOfX,
      ]);
      const { named } = typeRulesOf("postgres");
      const differences = (await engine.attempt(trials)).flatMap(({ error, rows }, index) => {
        const { findings, result } = analyzeSql(all[index], { dialect: "postgres", schemas: SCHEMAS, strict: true });
        const [ours, theirs] = [result?.[0]?.type, rows?.[0]?.[0]].map((type) => named(type)?.name);
        // Two bare literals often leave PostgreSQL undecided, and 'x' is not read as JSON or an array.
        const isLeft = error && /is not unique|polymorphic|malformed array|type json/.test(error.message);
        const agrees = error ? findings.length > 0 || isLeft : findings.length === 0 && (!ours || !theirs || ours === theirs);
        return agrees
          ? []
          : `${all[index]}: ${error?.message.split("\n")[0] ?? theirs}, and we say ${findings[0]?.message ?? ours}`;
      });
      expect(differences.slice(0, 60)).toEqual([]);
    }));
});

test("a row of no named type is a record, until it is cast or taken apart", () => {
  const sql = `with r as (select i, row(i, s) as pair from t)
    select pair, array_agg((i, i)), to_jsonb(pair), pair::text, pair::span, (pair).f1, (i), pair is null from r group by i, pair`;
  const { result } = analyzeSql(sql, { dialect: "postgres", schemas: SCHEMAS, strict: true });
  expect(result.map(({ type }) => type === "record")).toEqual([true, true, false, false, false, false, false, false]);
});
