import { words } from "../text.js";
import { type Cursor, isName } from "./cursor.js";
import { call, type Expression } from "./tree.js";

/** How tightly an operator binds. */
export const Level = { OR: 1, XOR: 2, AND: 3, COMPARISON: 4, OTHER: 5, SUM: 6, PRODUCT: 7, ZONE: 8 } as const;

export interface Operator {
  name: string;
  level: number;
  /** How many operands follow it. */
  operands: 0 | 1 | 2;
}

const LEVELS = new Map<string, number>(
  (
    [
      ["OR", Level.OR],
      ["XOR", Level.XOR],
      ["AND", Level.AND],
      ["= <> < > <= >= <=>", Level.COMPARISON],
      ["+ -", Level.SUM],
      ["* / % DIV MOD", Level.PRODUCT],
    ] as const
  ).flatMap(([names, level]) => [...words(names)].map((name) => [name, level] as const)),
).set("AT TIME ZONE", Level.ZONE);
const SYNONYMS = new Map([
  ["!=", "<>"],
  ["^=", "<>"],
  ["==", "="],
  ["! =", "<>"],
  ["< >", "<>"],
  ["< =", "<="],
  ["> =", ">="],
  ["ISNULL", "IS NULL"],
  ["NOTNULL", "IS NOT NULL"],
]);
const SYMBOLS = words(
  "+ - * / % = == <> != ^= < > <= >= || <=> ->> #>> !~~* !~~ ~~* ~~ !~* !~ ~* ~ -> #> @> <@ && & | ^ ? # @ ! :=",
);
const VENDOR_WORDS = words("LIKE ILIKE RLIKE REGEXP IREGEXP GLOB MATCH DIV MOD XOR OVERLAPS ESCAPE LIKEC LIKE2 LIKE4");
const VENDOR_PHRASES = [
  "SIMILAR TO",
  "SOUNDS LIKE",
  "MEMBER OF",
  "AT TIME ZONE",
  "IS DISTINCT FROM",
  "IS NOT DISTINCT FROM",
  "OPERATOR (",
].map((phrase) => phrase.split(" "));
const PHRASE_STARTS = new Set(VENDOR_PHRASES.map(([first]) => first));
const SECOND_SYMBOLS = words("* / < > | & @ -> = ||");
const TESTS = words("NULL TRUE FALSE UNKNOWN NAN JSON INFINITE MISSING EMPTY NORMALIZED DOCUMENT");

/** Words that end an expression, and so never begin one. */
export const RESERVED = words("SELECT FROM WHERE AND OR AS ON THEN ELSE WHEN UNION INTERSECT JOIN HAVING INTO IS IN");

export function startsOperand(cursor: Cursor, ahead: number): boolean {
  const token = cursor.peek(ahead);
  return token !== undefined && token.key !== "," && token.key !== "." && !RESERVED.has(token.key);
}

/** Passes an operator that follows an operand. */
export function takeOperator(cursor: Cursor): Operator | undefined {
  const from = cursor.at;
  const isSymbol = takeSymbols(cursor);
  const operands = isSymbol ? 1 : takeWords(cursor);
  if (operands === undefined) {
    cursor.at = from;
    return undefined;
  }
  const spelled = cursor.at === from + 1 ? cursor.key(-1) : cursor.spellingFrom(from);
  const name = SYNONYMS.get(spelled) ?? spelled;
  return { name, level: LEVELS.get(name) ?? (isSymbol ? Level.OTHER : Level.COMPARISON), operands };
}

function continuesOperator(cursor: Cursor, first: string): boolean {
  const key = cursor.key();
  if (!cursor.touches()) return false;
  if (key === "-") return first === "-" && cursor.key(-1) === "|";
  if (SECOND_SYMBOLS.has(key)) return key !== "@" || first === "@" || first === "^";
  // PostgreSQL's extensions spell their operators freely. `%s` is a placeholder.
  return cursor.speaks("postgres") && (/^(?:<=|>=|<@|@>|&&|#>|\^|#)$/.test(key) || (key === "%" && !cursor.touches(1)));
}

function takeSymbols(cursor: Cursor): boolean {
  const key = cursor.key();
  if (!SYMBOLS.has(key) || (key === "?" && cursor.speaks("clickhouse"))) return false;
  cursor.at++;
  // PostgreSQL's `@?`. After any other symbol, `?` is a placeholder.
  if (key === "@" && cursor.touches()) cursor.take("?");
  // Oracle and SQL Server allow a space inside `>=`.
  if (cursor.peek()?.kind === "symbol" && SYNONYMS.has(`${key} ${cursor.key()}`)) cursor.at++;
  while (continuesOperator(cursor, key)) cursor.at++;
  return true;
}

/** Passes an operator made of words, and returns how many operands follow it. */
function takeWords(cursor: Cursor): Operator["operands"] | undefined {
  if (cursor.peek()?.kind !== "word") return undefined;
  if (cursor.takeAny("AND", "OR")) return 1;
  if (cursor.takeAny("ISNULL", "NOTNULL")) return 0;
  if (cursor.key() === "IS" && TESTS.has(cursor.key(cursor.key(1) === "NOT" ? 2 : 1))) {
    cursor.at += cursor.key(1) === "NOT" ? 3 : 2;
    if (cursor.key(-1) === "JSON") cursor.takeAny("OBJECT", "ARRAY", "SCALAR", "VALUE");
    return 0;
  }
  const form = cursor.key() === "IS" ? [2, 3].find((ahead) => cursor.key(ahead) === "NORMALIZED") : undefined;
  if (form) {
    cursor.at += form + 1;
    return 0;
  }
  if (cursor.speaks("duckdb", "sqlite") && cursor.take("NOT", "NULL")) return 0;
  if (cursor.speaks("teradata") && cursor.takeAny("EQ", "NE", "LT", "LE", "GT", "GE")) return 1;
  if (cursor.speaks("clickhouse")) cursor.take("GLOBAL");
  cursor.take("NOT");
  if (!cursor.take("BETWEEN")) return cursor.take("IN") || takeVendorWords(cursor) ? 1 : undefined;
  cursor.takeAny("SYMMETRIC", "ASYMMETRIC");
  return 2;
}

function takeVendorWords(cursor: Cursor): boolean {
  const key = cursor.key();
  if (PHRASE_STARTS.has(key) && VENDOR_PHRASES.some((phrase) => cursor.take(...phrase))) return true;
  if (key !== "IS" && !(VENDOR_WORDS.has(key) && startsOperand(cursor, 1))) return false;
  cursor.at++;
  if (key === "IS") cursor.take("NOT");
  return true;
}

export const TIME_UNIT = /^(?:(?:YEAR|QUARTER|MONTH|WEEK|DAY|HOUR|MINUTE|(?:MILLI|MICRO|NANO)?SECOND)S?_?){1,2}$/;

/** Passes the units of an interval, such as `DAY (3) TO SECOND`. */
export function skipTimeUnits(cursor: Cursor): void {
  if (cursor.sees("YEAR", "TO") || TIME_UNIT.test(cursor.key())) {
    cursor.at++;
    cursor.take("(");
    if (cursor.key() === "TO" && TIME_UNIT.test(cursor.key(1))) {
      cursor.at += 2;
      cursor.take("(");
    }
  }
}

/** Passes `<...>` after ARRAY, STRUCT or MAP. */
export function skipTypeArguments(cursor: Cursor): void {
  if (cursor.key() !== "<") return;
  let depth = 0;
  do {
    const { key } = cursor.next();
    depth += key === "<" ? 1 : key === ">" ? -1 : 0;
  } while (depth > 0);
}

/** Passes a type, and returns its spelling. */
export function readType(cursor: Cursor): string {
  const from = cursor.at;
  if (cursor.peek()?.kind === "template") cursor.at++;
  else cursor.dottedName();
  const name = cursor.key(-1);
  if (name === "ARRAY" || name === "STRUCT" || name === "MAP") skipTypeArguments(cursor);
  if (name === "INTERVAL") skipTimeUnits(cursor);
  if (name === "DOUBLE") cursor.take("PRECISION");
  if (name === "NATIONAL" || name === "LONG") cursor.takeAny("CHARACTER", "CHAR", "VARCHAR");
  cursor.take("VARYING");
  cursor.take("(");
  if (cursor.take("WITH", "LOCAL", "TIME") || cursor.take("WITH", "TIME") || cursor.take("WITHOUT", "TIME"))
    cursor.expect("ZONE");
  if (cursor.speaks("postgres")) cursor.take("ARRAY");
  while (cursor.key() === "[" && cursor.peek()?.children.length === 0) cursor.at++;
  return cursor.spellingFrom(from);
}

/** Applies any cast, collation or JSON path that follows an operand. */
export function takeSuffix(cursor: Cursor, operand: Expression, pathsAllowed: boolean): Expression | undefined {
  const from = cursor.at;
  if (cursor.take("::") || cursor.take("?", "::")) return call("CAST", [operand], readType(cursor));
  if (cursor.take("COLLATE")) cursor.dottedName();
  // Oracle's `(a - b) DAY TO SECOND`.
  else if (
    cursor.speaks("oracle", "teradata") &&
    TIME_UNIT.test(cursor.key()) &&
    (cursor.key(1) === "TO" || cursor.key(1) === "(")
  )
    skipTimeUnits(cursor);
  else if (
    pathsAllowed &&
    cursor.key() === ":" &&
    (cursor.touches(1) || cursor.speaks("snowflake", "databricks")) &&
    (isName(cursor.peek(1)) || cursor.peek(1)?.kind === "string")
  ) {
    cursor.at++;
    const path = cursor.dottedName().map(({ text }) => text);
    return call("PATH", [operand], path.join("."));
  } else if (cursor.key() === "(" && cursor.peek()?.children.length === 1 && cursor.peek()?.children[0]?.key === "+") cursor.at++;
  else if (!cursor.take("AT", "LOCAL") && !(pathsAllowed && cursor.take(":", "["))) return undefined;
  return call("SUFFIX", [operand], cursor.spellingFrom(from));
}
