import { traitsOf } from "../../model/platforms.js";
import { normalType } from "../checks/column-types.js";
import type { PromisedColumn } from "../promises/contracts/contract.js";

/** Whether a column has the type that a contract promises, though each producer spells types in its own way. */

const FAMILIES = {
  integer: /^(?:u?(?:tiny|small|medium|big|huge)?int(?:eger|\d+)?|long|byteint)$/,
  decimal: /^(?:decimal\d*|bignumeric|bigdecimal)$/,
  float: /^(?:float|double|binary_float|binary_double)$/,
  string: /^(?:string|char|nvarchar2|ntext|n?clob|citext|(?:tiny|medium|long)text|fixedstring|uuid|uniqueidentifier)$/,
  boolean: /^boolean$/,
  date: /^date(?:32)?$/,
  timestamp: /^(?:(?:local-)?timestamp.*|(?:small)?datetime.*)$/,
  time: /^time(?:tz| with(?:out)? time zone)?$/,
  bytes: /^bytes$/,
  array: /^(?:array|list)$/,
  object: /^(?:struct|object|map)$/,
};

type Family = keyof typeof FAMILIES;

/** The standard's word for each family. It has none for bytes. */
const LOGICAL: Record<Family, string | undefined> = {
  integer: "integer",
  decimal: "number",
  float: "number",
  string: "string",
  boolean: "boolean",
  date: "date",
  timestamp: "timestamp",
  time: "time",
  bytes: undefined,
  array: "array",
  object: "object",
};

/** Before v3.1, `date` was the standard's only type for times. */
const HELD_BY = new Map<string, Family[]>([
  ["integer", ["integer"]],
  ["number", ["integer", "decimal", "float"]],
  ["string", ["string", "bytes", "time"]],
  ["boolean", ["boolean"]],
  ["date", ["date", "timestamp", "time"]],
  ["timestamp", ["timestamp"]],
  ["time", ["time"]],
  ["array", ["array", "bytes"]],
  ["object", ["object"]],
  ["map", ["object"]],
]);

/** Every integer is a NUMBER there, which producers often give without its scale. */
const INTEGERS_ARE_DECIMALS = ["snowflake", "oracle"];
/** There `int` and `bigint` are one type, or `int8` is a byte. */
const WITHOUT_WIDTHS = [...INTEGERS_ARE_DECIMALS, "bigquery", "clickhouse", "sqlite"];
const WITHOUT_BOOLEANS = ["mysql", "oracle", "sqlite", "teradata"];
const TIMES: Family[] = ["date", "timestamp", "time"];

interface Type {
  family: Family;
  name: string;
  /** What is in its brackets, as in `10,2`. */
  size?: string;
  /** It may hold whole numbers only. */
  isWhole: boolean;
}

/** Nothing for one that may hold anything, such as `variant`, or that we do not know. */
function typeOf(spelling: string | null | undefined, platform: string): Type | undefined {
  const written = (spelling ?? "").toLowerCase().replace(/^(?:(?:nullable|lowcardinality)\()+| (?:not null|unsigned)\b/g, "");
  const [, name = "", size] = /^([^()<]*)(?:\(([\d,]+)\))?/.exec(normalType(written)) ?? [];
  const family = (Object.keys(FAMILIES) as Family[]).find((one) => FAMILIES[one].test(name));
  const mayLackScale = size === undefined && (written === "number" || INTEGERS_ARE_DECIMALS.includes(platform));
  const isWhole = family === "integer" || (family === "decimal" && (mayLackScale || /,0$/.test(size ?? "")));
  return family && { family, name, size, isWhole };
}

/** A platform that lacks a type keeps its values in another, and so do Avro, JSON and CSV. */
function standsIn(found: Type, wanted: Family, platform: string): boolean {
  if (wanted === "integer") return found.isWhole;
  if (wanted === "boolean") return found.isWhole && WITHOUT_BOOLEANS.includes(platform);
  if (platform === "oracle") return [wanted, found.family].every((family) => family === "date" || family === "timestamp");
  // A repeated field is listed with the type of its items.
  if (platform === "bigquery" && wanted === "array") return true;
  if (!traitsOf(platform).holds) return false;
  return TIMES.includes(wanted) ? ["string", "integer"].includes(found.family) : wanted === "decimal" && found.family === "bytes";
}

function isSame(promised: Type, found: Type, platform: string): boolean {
  if (promised.family !== found.family)
    return standsIn(found, promised.family, platform) || standsIn(promised, found.family, platform);
  // Drivers give the small integers as `int`.
  if (found.family === "integer")
    return WITHOUT_WIDTHS.includes(platform) || (promised.name === "long") === (found.name === "long");
  const hasSizes = ["string", "decimal"].includes(found.family) && promised.size && found.size;
  return !hasSizes || promised.size === found.size;
}

/**
 * The type that is promised, if `type` surely is not that. A physical type that we know counts before the logical one, since a
 * date may be kept as text. `{ logicalType: "number" }` and `varchar` give `number`.
 */
export function unkeptType(
  { logicalType = "", physicalType }: Pick<PromisedColumn, "logicalType" | "physicalType">,
  type: string | null | undefined,
  platform: string,
): string | undefined {
  const found = typeOf(type, platform);
  if (!found) return undefined;
  const physical = typeOf(physicalType, platform);
  if (physical) return isSame(physical, found, platform) ? undefined : physicalType;
  const holds = (family: Family): boolean => family === found.family || standsIn(found, family, platform);
  const isSpelledSo = normalType(physicalType ?? "") === normalType(type ?? "");
  return isSpelledSo || (HELD_BY.get(logicalType)?.some(holds) ?? true) ? undefined : logicalType;
}

/** The standard's `logicalType` for a column's type, where one is sure. */
export function logicalTypeOf(type: string | undefined, platform: string): string | undefined {
  const found = typeOf(type, platform);
  return found && (found.isWhole && found.size ? "integer" : LOGICAL[found.family]);
}
