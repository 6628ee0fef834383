import type { Database } from "../../postgres/connect.js";
import { POLICY_FINGERPRINT, type Sealed, VIEW_FINGERPRINT } from "./seals.js";

/** What PostgreSQL's catalog says of who may read what. Any role can read all of it. */

export interface Privilege {
  /** Null for PUBLIC. */
  grantee: string | null;
  grantor: string;
  privilege: string;
  grantable: boolean;
  /** Null for the whole object. */
  column: string | null;
}

export interface Owned {
  owner: string;
  /** Without the owner's. */
  privileges: Privilege[];
}

export interface Role {
  name: string;
  canLogIn: boolean;
  /** Those of SUPERUSER, BYPASSRLS, CREATEROLE and REPLICATION that it has. */
  powers: string[];
  /** The cluster's first role, or the owner of a database or of something in another. */
  runsDatabases: boolean;
  /** Without `isUsable`, it may only administer the group. */
  groups: { name: string; grantor: string; isUsable: boolean }[];
  /** As set for it in this database, and as it would be otherwise. */
  searchPath: string | null;
  inheritedPath: string | null;
}

export interface Schema extends Owned {
  name: string;
  comment: string | null;
}

export interface RowPolicy extends Sealed {
  name: string;
  isPermissive: boolean;
}

export interface Relation extends Owned, Sealed {
  oid: string;
  schema: string;
  name: string;
  /** A table, a partitioned one, a view, a materialized one, or a foreign table. */
  kind: "r" | "p" | "v" | "m" | "f";
  /** `type` is SQL. */
  columns: { name: string; type: string }[];
  parents: string[];
  hasRowSecurity: boolean;
  forcesRowSecurity: boolean;
  policies: RowPolicy[];
  /** Those of INSERT, UPDATE and DELETE on which a rule reads rows, which it does as the relation's owner. */
  readingRules: string[];
  /** Of a view. */
  definition: string | null;
  uses: string[];
  runsAsReader: boolean;
}

/** One that runs as its owner, or reads the server's files. */
export interface Routine extends Owned {
  schema: string;
  name: string;
  /** SQL. */
  signature: string;
}

/** A function or procedure that somebody has written. */
export interface Body {
  schema: string;
  name: string;
  /** Null in a language other than SQL and PL/pgSQL. */
  code: string | null;
  isImmutable: boolean;
}

export interface DefaultPrivileges extends Owned {
  /** Null for every schema. */
  schema: string | null;
  on: "TABLES" | "SCHEMAS";
}

/** An event trigger of ours, with its function. */
export interface Guard {
  name: string;
  isOn: boolean;
  source: string;
  settings: string[];
}

export interface Catalog {
  database: string;
  user: string;
  version: number;
  roles: Role[];
  schemas: Schema[];
  relations: Relation[];
  routines: Routine[];
  bodies: Body[];
  defaults: DefaultPrivileges[];
  guards: Guard[];
}

/** Names are then spelled in full, and nobody's function can stand in for PostgreSQL's own. */
export const OWN_SEARCH_PATH = "SET LOCAL search_path = pg_catalog, pg_temp";

const OLDEST_VERSION = 130_000;
const FIRST_ROLE = 10;

const list = (select: string): string => `(SELECT coalesce(json_agg(item), '[]') FROM (${select}) item)`;

const entries = (acl: string, owner: string, column = "NULL::name", from = ""): string => `
  SELECT pg_get_userbyid(nullif(e.grantee, 0)) AS grantee, pg_get_userbyid(e.grantor) AS grantor, e.privilege_type AS privilege,
    e.is_grantable AS grantable, ${column} AS "column"
  FROM ${from} aclexplode(${acl}) e WHERE e.grantee <> ${owner}`;

const isOwnSchema = "n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'";

const isNoExtensions = (table: string, oid: string): string =>
  `NOT EXISTS (SELECT FROM pg_depend WHERE classid = '${table}'::regclass AND objid = ${oid} AND deptype = 'e')`;

const pathSetting = (condition: string): string => `(
  SELECT substr(setting, length('search_path=') + 1) FROM pg_db_role_setting, unnest(setconfig) setting
  WHERE starts_with(setting, 'search_path=') AND ${condition} ORDER BY setrole DESC, setdatabase DESC LIMIT 1)`;

const ROLES = `
  SELECT r.rolname AS name, r.rolcanlogin AS "canLogIn",
    array_remove(ARRAY[CASE WHEN r.rolsuper THEN 'SUPERUSER' END, CASE WHEN r.rolbypassrls THEN 'BYPASSRLS' END,
      CASE WHEN r.rolcreaterole THEN 'CREATEROLE' END, CASE WHEN r.rolreplication THEN 'REPLICATION' END], NULL) AS powers,
    r.oid = ${FIRST_ROLE} OR EXISTS (SELECT FROM pg_shdepend WHERE refobjid = r.oid AND deptype = 'o' AND dbid <> d.oid) AS "runsDatabases",
    ${list(`SELECT pg_get_userbyid(m.roleid) AS name, pg_get_userbyid(m.grantor) AS grantor,
        NOT to_jsonb(m) @> '{"inherit_option": false, "set_option": false}' AS "isUsable"
      FROM pg_auth_members m WHERE m.member = r.oid ORDER BY 1, 2`)} AS groups,
    ${pathSetting("setrole = r.oid AND setdatabase = d.oid")} AS "searchPath",
    ${pathSetting("(setrole, setdatabase) IN ((r.oid, 0), (0, d.oid), (0, 0))")} AS "inheritedPath"
  FROM pg_roles r, pg_database d WHERE d.datname = current_database() ORDER BY 1`;

const SCHEMAS = `
  SELECT n.nspname AS name, pg_get_userbyid(n.nspowner) AS owner, obj_description(n.oid, 'pg_namespace') AS comment,
    ${list(entries("n.nspacl", "n.nspowner"))} AS privileges
  FROM pg_namespace n ORDER BY 1`;

/** The planner's statistics hold values of every column. */
const RELATIONS = `
  SELECT c.oid::text, n.nspname AS schema, c.relname AS name, c.relkind AS kind, pg_get_userbyid(c.relowner) AS owner,
    ${list(`SELECT a.attname AS name,
        CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod) ELSE format_type(t.oid, a.atttypmod) END AS type
      FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
      WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`)} AS columns,
    ${list(`${entries("c.relacl", "c.relowner")} UNION ALL
      ${entries("a.attacl", "c.relowner", "a.attname", "pg_attribute a,")} AND a.attrelid = c.oid AND NOT a.attisdropped`)} AS privileges,
    ARRAY(SELECT inhparent::text FROM pg_inherits WHERE inhrelid = c.oid) AS parents,
    c.relrowsecurity AS "hasRowSecurity", c.relforcerowsecurity AS "forcesRowSecurity",
    ${list(`SELECT p.polname AS name, p.polpermissive AS "isPermissive", obj_description(p.oid, 'pg_policy') AS comment,
        ${POLICY_FINGERPRINT} AS fingerprint
      FROM pg_policy p WHERE p.polrelid = c.oid ORDER BY 1`)} AS policies,
    ARRAY(SELECT CASE w.ev_type WHEN '2' THEN 'UPDATE' WHEN '3' THEN 'INSERT' ELSE 'DELETE' END FROM pg_rewrite w
      WHERE w.ev_class = c.oid AND w.ev_type <> '1' AND pg_get_ruledef(w.oid) ~ '[[:<:]](SELECT|RETURNING)[[:>:]]') AS "readingRules",
    obj_description(c.oid, 'pg_class') AS comment, ${VIEW_FINGERPRINT} AS fingerprint,
    CASE WHEN r.oid IS NOT NULL THEN pg_get_viewdef(c.oid) END AS definition,
    ARRAY(SELECT DISTINCT refobjid::text FROM pg_depend
      WHERE classid = 'pg_rewrite'::regclass AND objid = r.oid AND refclassid = 'pg_class'::regclass AND refobjid <> c.oid) AS uses,
    coalesce((SELECT option_value::boolean FROM pg_options_to_table(c.reloptions) WHERE option_name = 'security_invoker'), false)
      AS "runsAsReader"
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    LEFT JOIN pg_rewrite r ON r.ev_class = c.oid AND r.rulename = '_RETURN'
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND ${isNoExtensions("pg_class", "c.oid")}
    AND (${isOwnSchema} OR c.oid IN ('pg_statistic'::regclass, 'pg_statistic_ext_data'::regclass))
  ORDER BY 2, 3`;

/** An aggregate calls its functions with its owner's leave, and not its caller's. */
const ROUTINES = `
  SELECT n.nspname AS schema, p.proname AS name, p.oid::regprocedure::text AS signature, pg_get_userbyid(p.proowner) AS owner,
    ${list(entries("coalesce(p.proacl, acldefault('f', p.proowner))", "p.proowner"))} AS privileges
  FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
  WHERE (p.prosecdef OR p.oid IN (SELECT aggfnoid FROM pg_aggregate JOIN pg_proc part
        ON part.oid IN (aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn, aggmfinalfn) WHERE part.prosecdef))
      AND p.prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
      AND ${isOwnSchema} AND ${isNoExtensions("pg_proc", "p.oid")}
    OR n.nspname = 'pg_catalog' AND p.proname IN ('pg_read_file', 'pg_read_binary_file', 'lo_import')
  ORDER BY 3`;

const BODIES = `
  SELECT n.nspname AS schema, p.proname AS name, p.provolatile = 'i' AS "isImmutable",
    CASE WHEN l.lanname IN ('sql', 'plpgsql') THEN coalesce(nullif(p.prosrc, ''), pg_get_functiondef(p.oid)) END AS code
  FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace JOIN pg_language l ON l.oid = p.prolang
  WHERE p.prorettype <> 'event_trigger'::regtype AND ${isOwnSchema} AND ${isNoExtensions("pg_proc", "p.oid")} ORDER BY 1, 2`;

const DEFAULTS = `
  SELECT pg_get_userbyid(d.defaclrole) AS owner, n.nspname AS schema,
    CASE d.defaclobjtype WHEN 'r' THEN 'TABLES' ELSE 'SCHEMAS' END AS "on", ${list(entries("d.defaclacl", "d.defaclrole"))} AS privileges
  FROM pg_default_acl d LEFT JOIN pg_namespace n ON n.oid = d.defaclnamespace WHERE d.defaclobjtype IN ('r', 'n') ORDER BY 1, 2, 3`;

const GUARDS = `
  SELECT t.evtname AS name, t.evtenabled IN ('O', 'A') AS "isOn", p.prosrc AS source, coalesce(p.proconfig, '{}') AS settings
  FROM pg_event_trigger t JOIN pg_proc p ON p.oid = t.evtfoid WHERE starts_with(t.evtname, 'headwater_')`;

/** Call it within a transaction. */
export async function readCatalog({ name: database, query, execute }: Database): Promise<Catalog> {
  // Compiling these queries would take longer than running them.
  await execute(`${OWN_SEARCH_PATH}; SET LOCAL jit = off`);
  const [session] = await query<Pick<Catalog, "user" | "version">>(
    `SELECT current_user AS "user", current_setting('server_version_num')::int AS version`,
  );
  if (!session || session.version < OLDEST_VERSION) throw new Error("The policy needs PostgreSQL 13 or newer.");
  return {
    database,
    ...session,
    roles: await query<Role>(ROLES),
    schemas: await query<Schema>(SCHEMAS),
    relations: await query<Relation>(RELATIONS),
    routines: await query<Routine>(ROUTINES),
    bodies: await query<Body>(BODIES),
    defaults: await query<DefaultPrivileges>(DEFAULTS),
    guards: await query<Guard>(GUARDS),
  };
}
