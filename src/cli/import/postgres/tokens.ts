import { REDACTED } from "../../../ingest/events/edits.js";
import { dialectOf } from "../../../sql-lineage/dialects.js";
import { Scanner, type TokenKind, unicodeText } from "../../../sql-lineage/scanner.js";

export const DIALECT = "postgres";

export interface Token {
  kind: TokenKind;
  start: number;
  end: number;
  /** A word in lower case, or a symbol. Otherwise empty. */
  key: string;
  /** A name as PostgreSQL stores it, or what a string holds. */
  value: string;
}

export interface Edit {
  start: number;
  end: number;
  text: string;
}

export interface Statement {
  /** Where it ends in the whole text. */
  end: number;
  sql: string;
  tokens: Token[];
}

const MENTIONS_SECRET = /passw|passphrase|pwd|\bprogram\s+e?['$]/i;

function unquoted(kind: TokenKind, text: string): string {
  if (kind === "word") return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  if (kind === "quoted") return unicodeText(text) ?? text.slice(1, -1).replaceAll('""', '"');
  if (kind !== "string") return text;
  const tag = text.indexOf("$", 1) + 1;
  return text.startsWith("$")
    ? text.slice(tag, -tag)
    : (unicodeText(text) ?? text.slice(text.indexOf("'") + 1, -1).replaceAll("''", "'"));
}

/** Without blanks and comments. `offset` is added to their places. */
export function tokensOf(sql: string, offset = 0): Token[] {
  const scanner = new Scanner(sql, dialectOf(DIALECT));
  const tokens: Token[] = [];
  for (let kind = scanner.next(); kind; kind = scanner.next()) {
    if (kind === "space" || kind === "comment") continue;
    const value = unquoted(kind, sql.slice(scanner.start, scanner.end));
    const key = kind === "word" || kind === "symbol" ? value : "";
    tokens.push({ kind, start: offset + scanner.start, end: offset + scanner.end, key, value });
  }
  return tokens;
}

/** The same, but the body of a DO or a routine is SQL, and no string. */
export function codeOf(sql: string): Token[] {
  const tokens = tokensOf(sql);
  if (!/^(?:do|create or replace (?:function|procedure)) /.test(headOf(tokens))) return tokens;
  return tokens.flatMap((token) =>
    token.kind === "string" && sql[token.start] === "$" ? tokensOf(token.value, sql.indexOf("$", token.start + 1) + 1) : token,
  );
}

/** A statement's first words, each with a blank after it, and `?` for a quoted name or a value: `set role ? `. */
export function headOf(tokens: readonly Token[]): string {
  return tokens.slice(0, 12).reduce((head, { key }) => `${head}${key || "?"} `, "");
}

export function isName(token: Token | undefined): token is Token {
  return token?.kind === "word" || token?.kind === "quoted";
}

/** The parts of the dotted name that begins at this token. */
export function dottedName(tokens: readonly Token[], at: number): Token[] {
  const token = tokens[at];
  if (!isName(token) || tokens[at - 1]?.key === ".") return [];
  const parts = [token];
  for (let next = at + 1; tokens[next]?.key === "." && isName(tokens[next + 1]); next += 2) parts.push(tokens[next + 1] as Token);
  return parts;
}

export function valuesOf(tokens: readonly Token[]): string[] {
  return tokens.map(({ value }) => value);
}

/** The edits must not overlap. */
export function edited(sql: string, edits: readonly Edit[]): string {
  const sorted = edits.toSorted((a, b) => a.start - b.start);
  return (
    sorted.map(({ start, text }, index) => sql.slice(sorted[index - 1]?.end ?? 0, start) + text).join("") +
    sql.slice(sorted.at(-1)?.end ?? 0)
  );
}

/** Each has the comments before it. A semicolon in brackets, or in the body that BEGIN ATOMIC opens, ends none. */
export function statementsOf(sql: string): Statement[] {
  const statements: Statement[] = [];
  let [start, depth, previous] = [0, 0, ""];
  const close = (end: number): void => {
    const own = sql.slice(start, end).trim();
    const tokens = tokensOf(own);
    if (tokens.length > 0) statements.push({ end, sql: own, tokens });
    start = end + 1;
  };
  for (const { key, start: at } of sql.includes(";") ? tokensOf(sql) : []) {
    const isKeyword = previous !== "." && previous !== "as";
    if (key === "(" || (key === "atomic" && previous === "begin") || (key === "case" && depth > 0 && isKeyword)) depth++;
    else if (depth > 0 && (key === ")" || (key === "end" && isKeyword))) depth--;
    else if (key === ";" && depth === 0) close(at);
    previous = key;
  }
  close(sql.length);
  return statements;
}

/** The names in a setting such as `"$user", public`. */
export function namesInSetting(setting: string): string[] {
  return (setting.match(/"(?:[^"]|"")*"|[^\s,]+/g) ?? []).map((name) => unquoted(name.startsWith('"') ? "quoted" : "word", name));
}

/** In `SELECT set_password('ann', 'x')` nothing shows which string is the secret, so all of them go. */
export function withoutPasswords(sql: string): string {
  if (!MENTIONS_SECRET.test(sql)) return sql;
  const strings = codeOf(sql).filter(({ kind }) => kind === "string" || kind === "unclosed");
  return edited(
    sql,
    strings.map(({ start, end }) => ({ start, end, text: `'${REDACTED}'` })),
  );
}
