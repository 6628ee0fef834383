import { sortedUnique } from "../../model/names.js";
import { sqlEffects } from "../../sql-lineage/effects.js";
import type { KnownTables } from "./known-tables.js";

/** Where a statement's names are looked for, spelled as the database stores them. */
export interface Place {
  database?: string;
  /** The search path. */
  schemas: readonly string[];
}

/** These name a table by its schema and its own name alone. */
const WITHOUT_DATABASES = new Set(["mysql", "hive", "clickhouse", "teradata"]);
const SYSTEM_SCHEMA = /(?:^|\.)(?:information_schema|pg_catalog|pg_internal|pg_toast)\./i;
const SYSTEM_TABLES: Record<string, RegExp> = {
  postgres: /^pg_\w+$/,
  redshift: /^(?:pg|st[lv]|sv[lv]|svcs|sys)_\w+$/,
  snowflake: /^(?:dual$|snowflake\.\w+\.)/i,
  databricks: /^system\.\w+\./,
  trino: /^system\.\w+\./,
  duckdb: /^(?:system|temp)\.\w+\./,
  mysql: /^(?:mysql|sys|performance_schema)\./,
  bigquery: /\.__TABLES(?:_SUMMARY)?__$/,
};

const CREATED_NAME =
  /^(\s*create\s[\w\s]{0,60}?\b(?:view|(?:dynamic|streaming)\s+table)\s+(?:if\s+not\s+exists\s+)?)(?:identifier\s*\([^)]*\)|(?:"[^"]*"|`[^`]*`|[\w$.-])+)/i;

export function tableName(parts: readonly (string | undefined)[]): string {
  return parts.filter(Boolean).join(".");
}

/** A database's own tables, and stages and files, are no datasets of its namespace. */
export function isUserTable(name: string, dialect = ""): boolean {
  return !SYSTEM_SCHEMA.test(name) && !SYSTEM_TABLES[dialect]?.test(name) && !/^@|\//.test(name);
}

export function hasDatabases(dialect = ""): boolean {
  return !WITHOUT_DATABASES.has(dialect);
}

export function isWholeName(name: string, dialect = ""): boolean {
  return name.split(".").length >= (hasDatabases(dialect) ? 3 : 2);
}

/** A name with the parts that it lacks, as far as they can be told. A table that is being made goes in the first schema. */
export function wholeName(name: string, dialect: string | undefined, place: Place, known: KnownTables, isNew = false): string {
  if (isWholeName(name, dialect)) return name;
  const { database, schemas } = place;
  const choices = name.includes(".")
    ? [tableName([database, name])]
    : schemas.map((schema) => tableName([database, schema, name]));
  const chosen = (isNew ? undefined : choices.find((choice) => known.has(choice))) ?? choices[0] ?? name;
  return isWholeName(chosen, dialect) ? chosen : (known.only(database ? `${database}.` : "", choices[0] ?? name) ?? chosen);
}

export function quotedName(parts: readonly (string | undefined)[], dialect: string | undefined): string {
  const quote = /^(?:bigquery|databricks|spark|hive|mysql)$/.test(dialect ?? "") ? "`" : '"';
  return tableName(parts.map((part) => part && quote + part.replaceAll(quote, quote + quote) + quote));
}

/** A stored CREATE statement keeps the name that the view had before it was renamed or cloned. */
export function underName(definition: string, parts: readonly (string | undefined)[], dialect: string | undefined): string {
  return definition.replace(CREATED_NAME, (_, start: string) => start + quotedName(parts, dialect));
}

/** The statement that has the SQL after it read in this schema. */
export function useOf(database: string | undefined, schema: string, dialect: string | undefined): string {
  return `USE SCHEMA ${quotedName([database, schema], dialect)};\n`;
}

/**
 * The server matches a name in SQL to the event's dataset that ends with it. Where two do, as with `orders` beside
 * `archive.orders`, this gives the statement that tells them apart.
 */
export function preludeFor(wholeNames: ReadonlyMap<string, string>, dialect: string | undefined): string {
  const all = [...new Set(wholeNames.values())];
  const [, whole] = [...wholeNames].find(([name]) => all.filter((one) => one.endsWith(`.${name}`)).length > 1) ?? [];
  const [schema, database] = whole?.split(".").slice(0, -1).reverse() ?? [];
  return schema ? useOf(database, schema, dialect) : "";
}

/** The tables that SQL reads in a place, and the SQL to send with them. */
export function placedSql(
  sql: string,
  dialect: string | undefined,
  place: Place,
  known: KnownTables,
): { sql: string; reads: string[] } {
  const names = sqlEffects(sql, dialect).reads.filter((name) => isUserTable(name, dialect));
  const whole = new Map(names.map((name) => [name, wholeName(name, dialect, place, known)]));
  return { sql: preludeFor(whole, dialect) + sql, reads: sortedUnique(whole.values()) };
}
