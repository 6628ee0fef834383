import type { Dialect } from "../dialects.js";
import { MAX_DEPTH } from "../limits.js";
import { Scanner, type TokenKind, unicodeText } from "../scanner.js";
import { isSeparatorLine } from "../template.js";

export interface Token {
  /** A group is a pair of brackets with all that is between them. */
  kind: "word" | "quoted" | "string" | "number" | "symbol" | "template" | "group";
  /** Without quotes. */
  text: string;
  /** What grammar compares: a word in upper case, a symbol, a group's opening bracket; otherwise empty. */
  key: string;
  /** Offsets into `Tokenized.text`. */
  start: number;
  end: number;
  line: number;
  column: number;
  children: Token[];
  /** The grammar has accounted for it. */
  isRead: boolean;
}

/** What lies between two semicolons. */
export interface Sentence {
  tokens: Token[];
  fault?: string;
  /** It had template tags such as `{% if %}`, which are left out of `tokens`. */
  tagged?: boolean;
  /** `GO` or `/` follows it. */
  endsBatch?: boolean;
}

export interface Tokenized {
  /** The SQL without comments, with single spaces. */
  text: string;
  sentences: Sentence[];
}

export interface Position {
  line: number;
  column: number;
}

const NO_CHILDREN: Token[] = [];
const CLOSERS = new Map([
  ["(", ")"],
  ["[", "]"],
  ["{", "}"],
]);
const ESCAPES = new Map([
  ["n", "\n"],
  ["t", "\t"],
  ["r", "\r"],
]);

function unquoted(raw: string, dialect: Dialect): string {
  if (raw[0] === "$") {
    const tag = raw.indexOf("$", 1) + 1;
    return raw.slice(tag, -tag);
  }
  const opening = raw.search(/['"]/);
  const prefix = raw.slice(0, opening).toLowerCase();
  const quote = raw.charAt(opening);
  if (prefix.endsWith("q")) return raw.slice(opening + 2, -2);
  const width = dialect.tripleQuotedStrings && raw.startsWith(quote.repeat(3), opening) ? 3 : 1;
  const content = raw.slice(opening + width, -width).replaceAll(quote + quote, quote);
  if (prefix !== "e" && (!dialect.backslashEscapes || prefix.includes("r"))) return content;
  return content.replace(/\\([ntr'"\\])/g, (_, escaped: string) => ESCAPES.get(escaped) ?? escaped);
}

function tokenOf(
  kind: Exclude<TokenKind, "space" | "comment" | "unclosed">,
  raw: string,
  start: number,
  { line, column }: Position,
  dialect: Dialect,
): Token {
  const token: Token = {
    kind,
    text: raw,
    key: "",
    start,
    end: start + raw.length,
    line,
    column,
    children: NO_CHILDREN,
    isRead: false,
  };
  if (kind === "word") token.key = raw.toUpperCase();
  else if (kind === "symbol") token.key = raw;
  else if (kind === "string") token.text = unicodeText(raw) ?? unquoted(raw, dialect);
  else if (kind === "quoted") {
    const closer = raw.slice(-1);
    token.text = unicodeText(raw) ?? raw.slice(1, -1).replaceAll(closer + closer, closer);
    if (isTemplateText(token.text)) token.kind = "template";
  }
  return token;
}

export function isTemplateText(text: string): boolean {
  return /\{\{|\$[{(]|\{%/.test(text);
}

/** `sales_{{ ds }}` is one piece of template text. */
function joinsTemplate(previous: Token, token: Token): boolean {
  if (previous.end !== token.start || (previous.kind !== "template" && token.kind !== "template")) return false;
  return [previous, token].every(({ kind }) => kind === "template" || kind === "word" || kind === "number");
}

/** Cuts SQL into sentences of nested tokens. A semicolon ends a sentence even inside brackets, so a fault stays in its own. */
export function tokenize(sql: string, dialect: Dialect, first: Position): Tokenized {
  const scanner = new Scanner(sql, dialect);
  const pieces: string[] = [];
  const sentences: Sentence[] = [];
  let sentence: Sentence = { tokens: [] };
  let open: Token[] = [];
  let length = 0;
  let spaced = false;
  /** What MySQL's DELIMITER has chosen to end a procedure. */
  let delimiter: string | undefined;
  let { line } = first;
  /** The offset just before the line's first character. */
  let lineStart = -first.column;
  /** Inside the brackets of a Teradata macro, which hold whole statements. */
  let isInMacro = false;
  let nextBreak = sql.indexOf("\n");

  const endSentence = (): void => {
    if (open[0]) sentence.fault ??= `the ${open[0].key} on line ${open[0].line} is never closed`;
    if (sentence.tokens.length > 0 || sentence.fault) sentences.push(sentence);
    sentence = { tokens: [] };
    open = [];
  };

  for (let kind = scanner.next(); kind; kind = scanner.next()) {
    if (kind === "space" || kind === "comment") {
      spaced = true;
      continue;
    }
    for (; nextBreak >= 0 && nextBreak < scanner.start; line++) {
      lineStart = nextBreak;
      nextBreak = sql.indexOf("\n", nextBreak + 1);
    }
    let raw = sql.slice(scanner.start, scanner.end);
    if (
      open.length === 0 &&
      (isInMacro ? raw === ")" : raw === "(" && dialect.name === "teradata" && endsMacroHead(sentence.tokens))
    ) {
      raw = isInMacro ? "END" : "BEGIN";
      kind = "word";
      isInMacro = !isInMacro;
      spaced = true;
    }
    if (kind === "unclosed") {
      sentence.fault ??= `the quote or comment that opens on line ${line} is never closed`;
      break;
    }
    if (kind === "word" && sentence.tokens.length === 0 && raw.toUpperCase() === "DELIMITER") {
      const [passed = "", chosen] = /^\s+(\S+)/.exec(sql.slice(scanner.end, scanner.end + 20)) ?? [];
      delimiter = chosen === ";" ? undefined : chosen;
      scanner.end += passed.length;
      continue;
    }
    if (delimiter && (sql.startsWith(delimiter, scanner.start) || (kind === "word" && raw.endsWith(delimiter)))) {
      scanner.end = Math.max(scanner.end, scanner.start + delimiter.length);
      endSentence();
      continue;
    }
    if (raw === ";" || (open.length === 0 && endsBatch(sql, scanner, dialect))) {
      endSentence();
      const last = sentences.at(-1);
      if (last && raw !== ";") last.endsBatch = true;
      continue;
    }
    if (kind === "template" && raw.startsWith("{%")) {
      sentence.tagged = spaced = true;
      continue;
    }
    if (spaced) length += 1;
    pieces.push(spaced ? ` ${raw}` : raw);
    spaced = false;
    const token = tokenOf(kind, raw, length, { line, column: scanner.start - lineStart }, dialect);
    length = token.end;
    const siblings = open.at(-1)?.children ?? sentence.tokens;
    const previous = siblings.at(-1);
    if (token.key === ")" || token.key === "]" || token.key === "}") {
      const group = open.pop();
      if (group && CLOSERS.get(group.key) === raw) group.end = token.end;
      else sentence.fault ??= `the ${raw} on line ${line} closes nothing`;
    } else if (previous && joinsTemplate(previous, token)) {
      Object.assign(previous, { kind: "template", key: "", text: previous.text + token.text, end: token.end });
    } else {
      siblings.push(token);
      if (kind !== "symbol" || !CLOSERS.has(raw)) continue;
      token.kind = "group";
      token.children = [];
      if (open.push(token) > MAX_DEPTH) sentence.fault ??= `it is nested deeper than the limit of ${MAX_DEPTH}`;
    }
  }
  endSentence();
  return { text: pieces.join(""), sentences };
}

function endsMacroHead(tokens: Token[]): boolean {
  return tokens[1]?.key === "MACRO" && tokens.at(-1)?.key === "AS";
}

function endsBatch(sql: string, { start, end }: Scanner, dialect: Dialect): boolean {
  if (end - start > 2 || !isSeparatorLine(sql, start, end)) return false;
  if (sql[start] !== "/") return dialect.name === "tsql" || dialect.name === "generic";
  // A slash on its own line may also divide.
  return /^\s*(?:$|(?:create|begin|declare|insert|update|delete|merge|drop|alter|commit|select|with)\s)/i.test(
    sql.slice(end, end + 200),
  );
}
