import { type Dialect, dialectOf, GENERIC } from "../../../sql-lineage/dialects.js";
import { Scanner } from "../../../sql-lineage/scanner.js";

/** Finds the literals in SQL and in prose. Where a text can be read in several ways, whatever any of them takes for a literal is one. */

type Span = [start: number, end: number];

/** What stands for a literal, given its text without quotes. */
export type Mark = (value: string) => string;

export const HIDDEN = "<hidden>";
const plainMark: Mark = () => HIDDEN;

/** Shorter numbers are amounts and limits far more often than they are anybody's id. */
export const LONG_DIGITS = 6;

const MAY_HAVE_LITERAL = /['"`$@‘“„«»]|\d\d|\)=\(|(?:contains|value is) \(|#\d|: \S/;
const SAYS_NOTHING = /^(?:[^\p{L}\p{N}]*|<(?:date|time|uuid|hidden)>)$/u;
const PERIOD = /^(?:\d{1,3} )?(?:second|minute|hour|day|week|month|quarter|year)s?$/i;
const QUOTED = /^([\w&]*?('''|"""|['"])|\$\w*\$)(.*?)(?:\2|\1)?$/s;
const EMAIL = /(?<![\p{L}\p{N}._%+-])[\p{L}\p{N}._%+-]+(?:@|%40)[\p{L}\p{N}-]+(?:\.[\p{L}\p{N}-]+)+/gu;
/** Spark prints a string without quotes beside a numbered column: `(name#12 = Ada)`. */
const SPARK_VALUE = /(?<=\w#\d{1,12}L?\)? (?:=|<=>|IN|LIKE) \(?)(?![\w(]{1,200}#\d)\p{L}[^()\n]*/gu;

const READINGS = ["postgres", "bigquery", "snowflake", "tsql"].map(dialectOf);
const DEPENDS_ON_DIALECT = /[\\#[]|\/[/*]|'''|"""/;
const NAME = /^"[\p{L}_][\p{L}\p{N}_$ -]*"$/u;
const BEFORE_TABLE = /(?:\.|\b(?:(?<!distinct\s+)from|join|into|table|view|update)\s+)$/i;
const BEFORE_ALIAS = /\bas\s+$/i;
const AFTER_COLUMN = /^(?:::|\s+is\b|\s*(?:[<>=!]+|(?:not\s+)?(?:in\s*\(|i?like|between))\s*['\d])/i;
const AROUND = 24;

/** A quote opens a value unless it is an apostrophe, and closes one only where a value can end: errors nest them freely. */
const OPENER = /"|‘|“(?<!„[^„“\n]{0,500}“)|(?<![\p{L}\p{N}`)])'|'(?!(?:s|t|d|m|ll|re|ve)\b|[\s.,;:)]|$)/gu;
const CLOSERS = new Map([
  ["'", /\\.|''|(?<![\s(=,])'(?=$|[\s,.;:)\]}"|?!])/gs],
  ['"', /\\.|""|(?<![\s(=,])"(?=$|[\s,.;:)\]}'|?!])/gs],
  ["‘", /’(?!\p{L})/gu],
  ["“", /”/g],
]);
const BEFORE_NAME = /\b(?:relation|column|table|constraint|schema|database|index|view|function|File) $/;
/** How databases quote a row that they refuse. */
const ROW_VALUES = /(?<=\)=\(|row contains \(|value is \()[^\n]*?(?=\)[^)\n]*$|$)/gm;
/** How loaders and BigQuery end a line with the record or the value that they could not read. */
const UNREAD_VALUES =
  /(?<=\b(?:Bad \w{1,12} value|Invalid (?:date|time|datetime|timestamp|\w{1,12} value)|Malformed \w{1,8} record|record parsing|(?:Original|Raw) line|JSON data, line \d{1,9}): )[^'"\s].*/gi;
/** As databases quote in other languages, and as word processors do. */
const TYPESET = /«[^«»\n]*»|»[^«»\n]*«|„[^„“\n]*“|‘[^‘’\n]*’/g;
/** Backticks mostly hold names and code, so it takes the words beside them to tell a value. */
const TICKED_VALUES =
  /(?<=\b(?:values?|variant|string|literal|input|entry|text|got|(?<!not )found|received|parse|parsing|convert):? |\w ?= ?)`[^`\n]{1,500}`(?!\.`)|`[^`\n]{1,500}`(?= is not an? (?:valid (?!identifier|column|table|name)|number|integer|date))/gi;
/** As a gateway's page or a URL has quotes and other signs. */
const ESCAPED_SIGN = /&(?:amp;)?(?:#(\d{2,4}|x[\da-f]{2,4})|(apos|[lr]squo)|quot|[lr]dquo|[lr]aquo);|%(2[27])/gi;
const IBAN = /\b[A-Z]{2}\d\d[A-Z]{0,4}\d{10}[A-Z\d]{0,16}\b/g;
/** Also in groups, as phone and card numbers are, but not as part of a name, a version or a timestamp. */
const NUMBER =
  /(?<![\p{L}\p{N}_]|\d[.:-])\d+(?:\.\d+|(?:(?:[ -]|\) ?)\d+){1,8}|(?:[./]\d{2,4}){2,3})?(?![\p{L}\p{N}_]|[-.:]\d)/gu;

const isLong = (number: string): boolean => number.replace(/\D/g, "").length >= LONG_DIGITS;

function matchesOf(pattern: RegExp, text: string, counts: (match: string) => boolean = () => true): Span[] {
  return [...text.matchAll(pattern)].flatMap(({ 0: match, index }): Span[] =>
    counts(match) ? [[index, index + match.length]] : [],
  );
}

const shifted = (spans: readonly Span[], by: number): Span[] => spans.map(([start, end]) => [start + by, end + by]);

function endOfQuoted(text: string, start: number, opener: string): number {
  const closer = CLOSERS.get(opener);
  const short = /^(['"])[\s,(=]?\1(?![\p{L}\p{N}'"])/u.exec(text.slice(start, start + 4));
  if (short || !closer) return start + (short?.[0].length ?? 1);
  closer.lastIndex = start + 1;
  for (let found = closer.exec(text); found; found = closer.exec(text)) if (found[0].length === 1) return closer.lastIndex;
  return text.length;
}

function spansInProse(text: string): Span[] {
  const spans = [
    ...matchesOf(EMAIL, text),
    ...matchesOf(NUMBER, text, isLong),
    ...matchesOf(IBAN, text),
    ...matchesOf(ROW_VALUES, text),
    ...matchesOf(UNREAD_VALUES, text),
    ...matchesOf(TYPESET, text),
    ...matchesOf(TICKED_VALUES, text),
    ...matchesOf(SPARK_VALUE, text),
  ];
  OPENER.lastIndex = 0;
  for (let found = OPENER.exec(text); found; found = OPENER.exec(text)) {
    const { 0: opener, index: start } = found;
    const end = endOfQuoted(text, start, opener);
    const isName =
      /^"[\w./<>-]+"$/.test(text.slice(start, end)) && BEFORE_NAME.test(text.slice(Math.max(0, start - AROUND), start));
    if (!isName) spans.push([start, end]);
    OPENER.lastIndex = end;
  }
  return spans;
}

/** Double quotes hold names in some dialects, and strings in others. `quotesNames` is true where the dialect is known to be the first. */
function readSql(sql: string, dialect: Dialect, quotesNames: boolean): { spans: Span[]; closes: boolean } {
  const scanner = new Scanner(sql, dialect);
  const spans: Span[] = [];
  const doubtful: Span[] = [];
  let hasQuotedTable = false;
  let closes = true;
  for (let kind = scanner.next(); kind; kind = scanner.next()) {
    if (kind === "space" || kind === "symbol") continue;
    const { start, end } = scanner;
    const token = sql.slice(start, end);
    closes &&= kind !== "unclosed";
    if (kind === "comment" || kind === "template") for (const span of shifted(spansInProse(token), start)) spans.push(span);
    else if (token.startsWith('"') && kind !== "unclosed") {
      const [before, after] = [sql.slice(Math.max(0, start - AROUND), start), sql.slice(end, end + AROUND)];
      if (BEFORE_TABLE.test(before) || after.startsWith(".")) hasQuotedTable = true;
      else if (!NAME.test(token)) spans.push([start, end]);
      else if (!BEFORE_ALIAS.test(before) && !AFTER_COLUMN.test(after)) doubtful.push([start, end]);
    } else if (kind === "string" || kind === "unclosed") spans.push([start, end]);
    else if ((kind === "number" || /^\d+[a-z]?$/i.test(token)) && (isLong(token) || /^0x\w{6}/i.test(token)))
      spans.push([start, end]);
  }
  const areNames = quotesNames || (hasQuotedTable && !sql.includes("`"));
  return { spans: areNames ? spans : [...spans, ...doubtful], closes };
}

function spansInSql(sql: string, dialect: string | undefined): Span[] {
  const known = dialectOf(dialect);
  const quotesNames = known !== GENERIC && known.name !== "sqlite" && !known.doubleQuotedStrings;
  const all = [GENERIC, ...(DEPENDS_ON_DIALECT.test(sql) ? READINGS : [])].map((reading) => readSql(sql, reading, quotesNames));
  const sound = all.filter(({ closes }) => closes);
  return [
    ...(sound.length > 0 ? sound : all).flatMap(({ spans }) => spans),
    ...matchesOf(EMAIL, sql),
    ...matchesOf(TYPESET, sql),
    ...matchesOf(SPARK_VALUE, sql),
  ];
}

function replaced(text: string, spans: readonly Span[], mark: Mark): string {
  const merged: Span[] = [];
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  const parts = merged.map(([start, end], index) => {
    const literal = text.slice(start, end);
    const [, opener, , value = literal] = QUOTED.exec(literal) ?? [];
    const shown = SAYS_NOTHING.test(value) || PERIOD.test(value) ? literal : opener ? `'${mark(value)}'` : mark(value);
    return text.slice(merged[index - 1]?.[1] ?? 0, start) + shown;
  });
  return parts.join("") + text.slice(merged.at(-1)?.[1] ?? 0);
}

function hideInPlainProse(text: string): string {
  return MAY_HAVE_LITERAL.test(text) ? replaced(text, spansInProse(text), plainMark) : text;
}

function signOf(_escaped: string, code?: string, single?: string, hex?: string): string {
  if (code ?? hex) return String.fromCharCode(Number(code ? `0${code}` : `0x${hex}`));
  return single ? "'" : '"';
}

/** For an error, a comment, or any other text for people. Its escapes are undone where they conceal a value. */
export function hideInProse(text: string): string {
  const shown = hideInPlainProse(text);
  const plain = shown.replace(ESCAPED_SIGN, signOf);
  const hidden = plain === shown ? plain : hideInPlainProse(plain);
  return hidden === plain ? shown : hidden;
}

export function hideInSql(sql: string, dialect?: string, mark = plainMark): string {
  return MAY_HAVE_LITERAL.test(sql) ? replaced(sql, spansInSql(sql, dialect), mark) : sql;
}

/** For expressions, which may have been cut short with `…` inside a literal, and have others after them. */
export function hideInPieces(pieces: string, dialect?: string, mark = plainMark): string {
  if (!pieces.includes("…")) return hideInSql(pieces, dialect, mark);
  // A line that starts with `…` leads up to one literal, from anywhere before it.
  const text = pieces.replace(/^….*?((?:\s[^'"\n]*)?(?:'[^'\n]*'|\b\d+))$/gm, "…$1");
  const cut = [...text.matchAll(/[^…]+…?/g)].flatMap(({ 0: piece, index }) => shifted(spansInSql(piece, dialect), index));
  return replaced(text, [...cut, ...(readSql(text, GENERIC, false).closes ? spansInSql(text, dialect) : [])], mark);
}

/** Numbers the values in the order in which it meets them, so that two texts can be compared. */
export function numberingMark(): Mark {
  const numbers = new Map<string, number>();
  return (value) => {
    if (!numbers.has(value)) numbers.set(value, numbers.size + 1);
    return `<hidden ${numbers.get(value)}>`;
  };
}
