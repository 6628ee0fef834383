import type { Micros } from "../../../model/time.js";
import type { Database } from "../../postgres/connect.js";
import type { CatalogColumn } from "../catalog.js";

/** What `pg_catalog` says at one moment. Any role that may connect can read all of it. An `id` is an OID. */

export interface Named {
  schema: string;
  name: string;
}

export interface Table extends Named {
  id: string;
  /** A table, a partitioned table, a view, a materialized view or a foreign table. */
  kind: "r" | "p" | "v" | "m" | "f";
  owner: string;
  comment?: string;
  isPartition: boolean;
  parents: string[];
  /** Such as `RANGE (day)`, and for a partition `FOR VALUES IN (1)`. */
  partitionKey?: string;
  bound?: string;
  /** `options` are a foreign table's, each as `name=value`. A generated column has a `formula`. */
  columns?: (CatalogColumn & { options?: string[]; formula?: string })[];
  /** Every table in it has its schema. */
  definition?: string;
  uniqueKeys?: { columns: string[]; isPrimary: boolean }[];
  foreignKeys?: { columns: string[]; table: string; references: string[] }[];
  remote?: { server: string; wrapper: string; options: string[] };
}

/** A view's own rule is called `_RETURN`. */
export interface Rule {
  table: string;
  name: string;
  /** By `pg_depend`. */
  uses: { table: string; column?: string }[];
  calls: string[];
}

export interface Routine extends Named {
  id: string;
  kind: "function" | "procedure";
  /** Such as `integer, text`. */
  argumentTypes: string;
  fewestArguments: number;
  mostArguments: number;
  language: string;
  isImmutable: boolean;
  isTrigger: boolean;
  owner: string;
  comment?: string;
  /** Each as `name=value`. */
  settings?: string[];
  body: string;
  /** Left out if it was dropped during the reading. */
  definition?: string;
}

export interface Trigger {
  table: string;
  name: string;
  routine: string;
  routineName: string;
  transitionTables: string[];
}

/** What ALTER ROLE and ALTER DATABASE have set. */
export interface Override {
  role?: string;
  settings: string[];
}

export interface Snapshot {
  database: string;
  /** By the server's clock. */
  time: Micros;
  schemas: string[];
  tables: Table[];
  /** The tables and views of extensions, each as `schema.name`. */
  extensionTables: string[];
  rules: Rule[];
  routines: Routine[];
  triggers: Trigger[];
  /** The tables that were renamed or dropped during the reading. PostgreSQL prints definitions as they are by then. */
  moved: string[];
  /** The roles that can log in, but for the importer's own. */
  logins: string[];
  /** The strongest first. */
  overrides: Override[];
  /** The server's own settings, as far as the importer's session shows them. */
  settings: Record<string, string>;
  port: string;
  /** The transactions under way, each as its process id and its virtual id: `4242 3/17`. */
  running: string[];
  /** The process ids of all sessions. */
  processes: string[];
  /** The seconds by which each abbreviation of a time zone is ahead of UTC. */
  zones: Record<string, number>;
}

const OLDEST_VERSION = 12;

/** With this path PostgreSQL prints every name with its schema. The zone and styles keep its constants the same for every reader. */
const SETUP = `SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL lock_timeout = '30s'; SET LOCAL jit = off;
  SET LOCAL timezone = 'UTC'; SET LOCAL datestyle = 'ISO'; SET LOCAL intervalstyle = 'postgres'; SET LOCAL standard_conforming_strings = on`;

const isUsers = (catalog: string, id: string): string => `n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
  AND NOT EXISTS (SELECT FROM pg_depend e WHERE e.classid = '${catalog}'::regclass AND e.objid = ${id} AND e.deptype = 'e')`;

const USER_TABLES = `pg_catalog.pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND ${isUsers("pg_class", "c.oid")}`;

const columnNames = (table: string, numbers: string): string => `ARRAY(
  SELECT a.attname FROM unnest(${numbers}) WITH ORDINALITY u(number, place)
  JOIN pg_attribute a ON a.attrelid = ${table} AND a.attnum = u.number ORDER BY u.place)`;

const TABLES = `SELECT c.oid AS id, n.nspname AS schema, c.relname AS name, c.relkind AS kind, pg_get_userbyid(c.relowner) AS owner,
  obj_description(c.oid, 'pg_class') AS comment, c.relispartition AS "isPartition",
  ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid ORDER BY inhseqno) AS parents,
  pg_get_partkeydef(c.oid) AS "partitionKey", pg_get_expr(c.relpartbound, 0) AS bound,
  (SELECT json_agg(json_build_object('name', attname, 'type', format_type(atttypid, atttypmod),
      'comment', col_description(c.oid, attnum), 'options', attfdwoptions,
      'formula', (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = c.oid AND adnum = attnum AND attgenerated <> '')
    ) ORDER BY attnum)
    FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND NOT c.relispartition) AS columns,
  CASE WHEN c.relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid) END AS definition,
  (SELECT json_agg(json_build_object('isPrimary', indisprimary,
      'columns', ${columnNames("c.oid", "(indkey::int2[])[0:indnkeyatts - 1]")}) ORDER BY indkey::text)
    FROM pg_index WHERE indrelid = c.oid AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL) AS "uniqueKeys",
  (SELECT json_agg(json_build_object('table', confrelid, 'columns', ${columnNames("c.oid", "conkey")},
      'references', ${columnNames("confrelid", "confkey")}) ORDER BY conname)
    FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND conparentid = 0) AS "foreignKeys",
  (SELECT json_build_object('server', srvname, 'wrapper', fdwname, 'options', coalesce(ftoptions || srvoptions, '{}'))
    FROM pg_foreign_table JOIN pg_foreign_server s ON s.oid = ftserver JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw
    WHERE ftrelid = c.oid) AS remote
  FROM ${USER_TABLES} ORDER BY 2, 3`;

const DEPENDS = "d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND d.refclassid";

const RULES = `SELECT r.ev_class AS table, r.rulename AS name,
  ARRAY(SELECT json_build_object('table', d.refobjid, 'column', a.attname)
    FROM pg_depend d LEFT JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid AND a.attnum > 0
    WHERE ${DEPENDS} = 'pg_class'::regclass ORDER BY d.refobjid, d.refobjsubid) AS uses,
  ARRAY(SELECT d.refobjid FROM pg_depend d WHERE ${DEPENDS} = 'pg_proc'::regclass) AS calls
  FROM pg_rewrite r WHERE r.ev_enabled <> 'D' AND r.ev_class IN (SELECT c.oid FROM ${USER_TABLES})`;

const ROUTINES = `SELECT p.oid AS id, n.nspname AS schema, p.proname AS name,
  CASE p.prokind WHEN 'p' THEN 'procedure' ELSE 'function' END AS kind, oidvectortypes(p.proargtypes) AS "argumentTypes",
  p.pronargs - p.pronargdefaults AS "fewestArguments",
  CASE WHEN p.provariadic <> 0 THEN 100 WHEN p.prokind = 'p' THEN coalesce(cardinality(p.proallargtypes), p.pronargs)
    ELSE p.pronargs END AS "mostArguments",
  l.lanname AS language, p.provolatile = 'i' AS "isImmutable", p.prorettype = 'trigger'::regtype AS "isTrigger",
  pg_get_userbyid(p.proowner) AS owner, obj_description(p.oid, 'pg_proc') AS comment, p.proconfig AS settings,
  p.prosrc AS body, pg_get_functiondef(p.oid) AS definition
  FROM pg_catalog.pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace JOIN pg_language l ON l.oid = p.prolang
  WHERE p.prokind IN ('f', 'p') AND ${isUsers("pg_proc", "p.oid")} ORDER BY 2, 3, 5`;

/** A partition has a copy of each of its parent's triggers. PostgreSQL 12 marks those as internal. */
const TRIGGERS = `SELECT tgrelid AS table, tgname AS name, tgfoid AS routine, p.proname AS "routineName",
  array_remove(ARRAY[tgoldtable, tgnewtable], NULL) AS "transitionTables"
  FROM pg_catalog.pg_trigger t JOIN pg_proc p ON p.oid = tgfoid
  WHERE NOT tgisinternal AND tgenabled <> 'D' AND coalesce(to_json(t) ->> 'tgparentid', '0') = '0'`;

const SERVER = `SELECT current_database() AS database, floor(extract(epoch FROM now()) * 1e6) AS time, current_setting('port') AS port,
  ARRAY(SELECT nspname FROM pg_catalog.pg_namespace) AS schemas,
  ARRAY(SELECT nspname || '.' || relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e') AS "extensionTables",
  ARRAY(SELECT c.oid FROM ${USER_TABLES} AND c.oid::regclass::text <> format('%I.%I', n.nspname, c.relname)) AS moved,
  ARRAY(SELECT rolname FROM pg_roles WHERE rolcanlogin AND rolname <> session_user ORDER BY 1) AS logins,
  ARRAY(SELECT json_build_object('role', rolname, 'settings', setconfig)
    FROM pg_db_role_setting LEFT JOIN pg_roles r ON r.oid = setrole
    WHERE setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
    ORDER BY setrole = 0, setdatabase = 0) AS overrides,
  ARRAY(SELECT pid || ' ' || virtualxid FROM pg_locks WHERE locktype = 'virtualxid' AND mode = 'ExclusiveLock') AS running,
  ARRAY(SELECT pg_stat_get_backend_pid(id)::text FROM pg_stat_get_backend_idset() id) AS processes`;

const SETTINGS = `SELECT name, setting FROM pg_catalog.pg_settings
  WHERE name IN ('search_path', 'log_statement', 'log_min_duration_statement') AND source !~ 'user|client|session|global|database'`;

/** IST and CST each stand for several zones, so what the log's own zone has called so in the last year comes last, and holds. */
const ZONES = `SELECT json_object_agg(name, seconds) AS zones FROM (
  SELECT abbrev AS name, extract(epoch FROM utc_offset) AS seconds FROM pg_catalog.pg_timezone_abbrevs UNION ALL
  SELECT to_char(t, 'TZ'), extract(timezone FROM t) FROM generate_series(now() - interval '1 year', now(), '1 month') t) z`;

export function readSnapshot(database: Database): Promise<Snapshot> {
  const rows = async <Row>(sql: string): Promise<Row[]> =>
    (await database.query<{ row: Row }>(`SELECT json_strip_nulls(to_json(listed)) AS row FROM (${sql}) listed`)).map(
      ({ row }) => row,
    );

  async function read(): Promise<Snapshot> {
    const [version] = await database.query<{ server_version: string }>("SHOW server_version");
    if (Number.parseInt(version?.server_version ?? "", 10) < OLDEST_VERSION)
      throw new Error(`it is version ${version?.server_version}, and ${OLDEST_VERSION} is the oldest that can be read`);
    const settings = await database.query<{ name: string; setting: string }>(SETTINGS);
    await database.execute(SETUP);
    const objects = {
      tables: await rows<Table>(TABLES),
      rules: await rows<Rule>(RULES),
      routines: await rows<Routine>(ROUTINES),
      triggers: await rows<Trigger>(TRIGGERS),
    };
    const [server] = await rows<Snapshot>(SERVER);
    await database.execute("SELECT pg_catalog.set_config('timezone', current_setting('log_timezone'), true)");
    const [zones] = await rows<Pick<Snapshot, "zones">>(ZONES);
    return {
      ...(server as Snapshot),
      ...objects,
      ...zones,
      settings: Object.fromEntries(settings.map((one) => [one.name, one.setting])),
    };
  }

  return database.transaction(read, "ISOLATION LEVEL REPEATABLE READ READ ONLY").catch(({ message, code }) => {
    const cause = code === "55P03" ? "another session holds a lock on a table that a view reads" : message;
    throw new Error(`The catalog of ${database.name} could not be read: ${cause}. Nothing was sent, and nothing dropped.`);
  });
}

/** The value in the first `name=value` of this name. */
export function optionIn(options: readonly string[] | undefined, name: string): string | undefined {
  return options?.find((option) => option.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** What a role's sessions start with. */
export function settingFor(
  { overrides, settings }: Pick<Snapshot, "overrides" | "settings">,
  role: string,
  name: string,
): string | undefined {
  const own = overrides.filter((override) => (override.role ?? role) === role).flatMap((override) => override.settings);
  return optionIn(own, name) ?? settings[name];
}
