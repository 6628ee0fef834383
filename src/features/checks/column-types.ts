/** Each type under our name for it, with the other names that producers give it. */
const SYNONYMS: Record<string, string[]> = {
  tinyint: ["byte", "int1"],
  smallint: ["short", "int2", "int16", "smallserial"],
  int: ["integer", "int4", "int32", "serial"],
  long: ["bigint", "int8", "int64", "bigserial"],
  float: ["real", "float4", "float32"],
  double: ["double precision", "float8", "float64"],
  decimal: ["numeric", "number", "dec"],
  string: ["text", "varchar", "character varying", "varchar2", "nvarchar", "utf8"],
  char: ["character", "bpchar", "nchar"],
  boolean: ["bool"],
  bytes: ["binary", "bytea", "varbinary", "blob"],
  timestamp: ["timestamp without time zone", "timestamp_ntz", "timestamp-millis", "timestamp-micros"],
  timestamptz: ["timestamp with time zone", "timestamp_tz"],
  time: ["time without time zone", "time-millis", "time-micros"],
  timetz: ["time with time zone"],
  struct: ["record", "row"],
};

const NAMES = new Map(Object.entries(SYNONYMS).flatMap(([name, others]) => others.map((other) => [other, name] as const)));
/** Each holds every value of those before it. */
const NUMBERS = ["tinyint", "smallint", "int", "long", "float", "double"];

const SPARKS_UNBOUNDED_DECIMAL = "decimal(38,18)";

/** Sizes that say nothing: a time's usual precision, MySQL's width for display, and the longest text that there is. */
const IDLE_SIZES =
  /(?<=^(?:time|timestamp|timestamptz)) ?\(6\)|(?<=^timestamp_[nl]?tz)\(9\)|(?<=^(?:tiny|small|medium|big)?int)\(\d+\)|\((?:max|16777216)\)/;
/** PostgreSQL's catalog spells `text[]` as `_text`. */
const POSTGRES_ARRAY = /^_(\w+)$|^(.+)\[\]$/;

export function normalType(type: string): string {
  const tidy = type
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(POSTGRES_ARRAY, "array<$1$2>")
    .replace(IDLE_SIZES, "")
    .replace(/ ?([(),<>:]) ?/g, "$1")
    .trim();
  // A word before a colon names a field of a struct, and is no type.
  return tidy
    .replace(/[^(),<>:[\]]+(?![^(),<>[\]]*:)/g, (word) => NAMES.get(word) ?? word)
    .replace(/^(decimal\(\d+)\)$/, "$1,0)")
    .replace(SPARKS_UNBOUNDED_DECIMAL, "decimal");
}

/** A type that is not known differs from none. */
export function typesDiffer(a: string | null | undefined, b: string | null | undefined): boolean {
  if (!a || !b) return false;
  const [x, y] = [normalType(a), normalType(b)];
  // Snowflake's information schema gives its integers as a bare NUMBER.
  if ([a, b].some((type) => /^number$/i.test(type)) && [x, y].includes("decimal(38,0)")) return false;
  // A bare `array` or `struct` says less than `array<int>`, but nothing else.
  return x !== y && !x.startsWith(`${y}<`) && !y.startsWith(`${x}<`);
}

/** Whether every value of the type `from` is also one of `to`. */
export function widens(from: string, to: string): boolean {
  const [narrow, wide] = [normalType(from), normalType(to)];
  if (NUMBERS.includes(narrow)) return NUMBERS.indexOf(narrow) <= NUMBERS.indexOf(wide);
  const [fewer, more] = [narrow, wide].map((type) =>
    type === "string" ? Infinity : Number(/^string\((\d+)\)$/.exec(type)?.[1]),
  );
  return narrow === wide || (fewer ?? Number.NaN) <= (more ?? Number.NaN);
}
