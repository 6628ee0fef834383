import type { Dialect } from "./dialects.js";

/** `template` is unrendered text such as `{{ x }}`; `unclosed` is a string, name or comment that never ends. */
export type TokenKind = "space" | "comment" | "word" | "quoted" | "string" | "number" | "symbol" | "template" | "unclosed";

const DOLLAR_TAG = /\$(?:[A-Za-z_]\w{0,62})?\$/y;
const NUMBER = /0[xX][\da-fA-F]*|(?:\d+(?:_\d{3})*(?:\.(?!\.)\d*)?|\.\d+)(?:[eE][+-]?\d+)?/y;
const STRING_PREFIX = /^(?:[bemnrux]|rb|br|n?q|_utf8(?:mb4)?|_binary|_latin1)$/i;
const OPERATOR = /<=>|->>|#>>|!~~\*?|~~\*?|!~\*?|~\*|\|\||::|:=|=>|->|#>|<>|!=|\^=|<=|>=|==|@>|<@|&&|\|>/y;
const CODE_COMMENT = /\/\*M?!\d*/y;
const UESCAPE = /\s*uescape\s*'[^']'/iy;
const UNICODE_TEXT = /^u&(['"])(.*?)\1(?:\s*uescape\s*'([^'])')?$/is;
const ORACLE_CLOSERS: Record<string, string> = { "[": "]", "(": ")", "{": "}", "<": ">" };

function isSpace(code: number): boolean {
  return code <= 32 || code === 0xa0 || code === 0xfeff || code === 0x3000 || (code >= 0x2000 && code <= 0x200b);
}

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

function isLetter(code: number): boolean {
  return (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || code === 95 || (code > 127 && !isSpace(code));
}

/** What `U&"d\0061ta"` or `U&'d!0061ta' UESCAPE '!'` stands for. Undefined for any other quoted name or string. */
export function unicodeText(token: string): string | undefined {
  const [, quote, content = "", mark = "\\"] = (token[1] === "&" && UNICODE_TEXT.exec(token)) || [];
  if (!quote) return undefined;
  const escapes = new RegExp(
    `\\u{${mark.charCodeAt(0).toString(16)}}(?:([\\da-f]{4})|\\+((?:0[\\da-f]|10)[\\da-f]{4})|.)`,
    "giu",
  );
  return content.replaceAll(quote + quote, quote).replace(escapes, (_, short?: string, long?: string) => {
    const digits = short ?? long;
    return digits ? String.fromCodePoint(Number.parseInt(digits, 16)) : mark;
  });
}

/** Cuts SQL into tokens in one pass, by a dialect's rules of quoting and comments. It allocates nothing for a token. */
export class Scanner {
  start = 0;
  end = 0;
  private isInCodeComment = false;
  private readonly sql: string;
  private readonly dialect: Dialect;

  constructor(sql: string, dialect: Dialect) {
    this.sql = sql;
    this.dialect = dialect;
  }

  /** Moves `start` and `end` to the next token. */
  next(): TokenKind | undefined {
    const { sql } = this;
    this.start = this.end;
    if (this.start >= sql.length) return undefined;
    const code = sql.charCodeAt(this.start);
    if (isLetter(code)) return this.word();
    if (isDigit(code)) return this.number();
    if (!isSpace(code)) return this.other();
    do this.end++;
    while (this.end < sql.length && isSpace(sql.charCodeAt(this.end)));
    return "space";
  }

  private word(): TokenKind {
    const { sql, start } = this;
    const takesHash = this.dialect.name === "oracle" || this.dialect.name === "tsql" || this.dialect.name === "teradata";
    let end = start + 1;
    let code = sql.charCodeAt(end);
    while (isLetter(code) || isDigit(code) || (code === 36 && !this.dollarEndsWord(end)) || (code === 35 && takesHash)) {
      code = sql.charCodeAt(++end);
    }
    this.end = end;
    if (code === 38 && end === start + 1 && /u/i.test(sql.charAt(start))) {
      if (sql[end + 1] === "'") return this.withEscapeMark(this.string(end + 1, false));
      if (sql[end + 1] === '"' && /^(?:postgres|generic)$/.test(this.dialect.name))
        return this.withEscapeMark(this.quote(end + 1, false, "quoted"));
    }
    const quoteFollows = code === 39 || (code === 34 && this.dialect.doubleQuotedStrings);
    if (!quoteFollows || !STRING_PREFIX.test(sql.slice(start, end))) return "word";
    const prefix = sql.slice(start, end).toLowerCase();
    if (prefix.endsWith("q")) {
      const opener = sql.charAt(end + 1);
      return this.through(`${ORACLE_CLOSERS[opener] ?? opener}'`, end + 2, "string");
    }
    if (prefix.includes("r") && !this.dialect.tripleQuotedStrings) return this.quote(end, false, "string");
    return this.string(end, prefix === "e");
  }

  private withEscapeMark(kind: TokenKind): TokenKind {
    UESCAPE.lastIndex = this.end;
    if (UESCAPE.test(this.sql)) this.end = UESCAPE.lastIndex;
    return kind;
  }

  /** MySQL reads `a--b` as a subtraction. Doris and StarRocks do not, so it is one only after an operand on the same line. */
  private subtracts(): boolean {
    const { sql, start } = this;
    if (isDigit(sql.charCodeAt(start + 2))) return true;
    return sql.charCodeAt(start + 2) > 32 && /[\w`)] ?$/.test(sql.slice(Math.max(0, start - 2), start));
  }

  private dollarEndsWord(at: number): boolean {
    const next = this.sql[at + 1];
    return next === "{" || (next === "$" && this.dialect.dollarQuotedStrings === true);
  }

  private number(): TokenKind {
    this.match(NUMBER);
    if (!isLetter(this.sql.charCodeAt(this.end))) return "number";
    // `10L` and `1.5BD` are typed numbers, but `2024_sales` is a name. In `p-1.sales` the number ends before the dot.
    const numberEnd = this.end;
    while (isLetter(this.sql.charCodeAt(this.end)) || isDigit(this.sql.charCodeAt(this.end))) this.end++;
    const rest = this.sql.slice(numberEnd, this.end);
    if (/^(?:[lsydf]|bd)$/i.test(rest)) return "number";
    const dot = this.sql.slice(this.start, numberEnd).indexOf(".");
    if (dot < 0 && !/^(?:as|and|or|then|else|end|from|when|union)$/i.test(rest)) return "word";
    this.end = dot >= 0 && this.start + dot === numberEnd - 1 ? numberEnd - 1 : numberEnd;
    return "number";
  }

  private other(): TokenKind {
    const { sql, start, dialect } = this;
    const next = sql[start + 1];
    switch (sql[start]) {
      case ",":
      case "(":
      case ")":
        this.end++;
        return "symbol";
      case ".":
        // `.5` is a number, but `db.2020_sales` is a name.
        if (isDigit(sql.charCodeAt(start + 1)) && !/[\w"`\])}$]/.test(sql.charAt(start - 1)) && this.match(NUMBER))
          return "number";
        break;
      case "'":
        return this.string(start, false);
      case '"':
        return dialect.doubleQuotedStrings ? this.string(start, false) : this.quote(start, false, "quoted");
      case "`":
        return this.quote(start, false, "quoted");
      case "[":
        if (dialect.bracketedNames) return this.quote(start, false, "quoted", "]");
        break;
      case "-":
        if (next === "-" && !(dialect.name === "mysql" && this.subtracts())) return this.lineComment();
        break;
      case "#":
        if (dialect.hashComments) return this.lineComment();
        break;
      case "*":
        if (next !== "/" || !this.isInCodeComment) break;
        this.isInCodeComment = false;
        this.end += 2;
        return "comment";
      case "/":
        // MySQL runs what is inside `/*!50001 ... */`, so only its two ends are comments.
        if (dialect.name === "mysql" && this.match(CODE_COMMENT)) {
          this.isInCodeComment = true;
          return "comment";
        }
        if (next === "*") return this.blockComment();
        if (next === "/" && dialect.slashComments) return this.lineComment();
        break;
      case "{":
        if (next === "{") return this.through("}}", start + 2, "template");
        if (next === "%") return this.through("%}", start + 2, "template");
        if (next === "#") return this.through("#}", start + 2, "comment");
        break;
      case "$":
        if (next === "{") return this.through("}", start + 2, "template");
        if (dialect.dollarQuotedStrings && this.match(DOLLAR_TAG))
          return this.through(sql.slice(start, this.end), this.end, "string");
        break;
    }
    if (!this.match(OPERATOR)) this.end++;
    return "symbol";
  }

  private match(pattern: RegExp): boolean {
    pattern.lastIndex = this.start;
    if (!pattern.test(this.sql)) return false;
    this.end = pattern.lastIndex;
    return true;
  }

  private through(closer: string, from: number, kind: TokenKind): TokenKind {
    const at = this.sql.indexOf(closer, from);
    this.end = at < 0 ? this.sql.length : at + closer.length;
    return at < 0 ? "unclosed" : kind;
  }

  private string(at: number, alwaysEscapes: boolean): TokenKind {
    const triple = this.dialect.tripleQuotedStrings && this.sql.charAt(at).repeat(3);
    if (!triple || !this.sql.startsWith(triple, at)) {
      return this.quote(at, alwaysEscapes || this.dialect.backslashEscapes === true, "string");
    }
    let end = at + 3;
    while (end < this.sql.length && !this.sql.startsWith(triple, end)) end += this.sql[end] === "\\" ? 2 : 1;
    return this.through(triple, end, "string");
  }

  private quote(at: number, escapes: boolean, kind: TokenKind, closer: string = this.sql.charAt(at)): TokenKind {
    const { sql } = this;
    const closing = closer.charCodeAt(0);
    for (let index = at + 1; index < sql.length; index++) {
      const code = sql.charCodeAt(index);
      if (escapes && code === 92) index++;
      else if (code === closing && sql.charCodeAt(++index) !== closing) {
        this.end = index;
        return kind;
      }
    }
    this.end = sql.length;
    return "unclosed";
  }

  private lineComment(): TokenKind {
    const { sql } = this;
    while (this.end < sql.length && sql.charCodeAt(this.end) !== 10 && sql.charCodeAt(this.end) !== 13) this.end++;
    return "comment";
  }

  private blockComment(): TokenKind {
    const { sql } = this;
    if (!this.dialect.nestedComments) return this.through("*/", this.start + 2, "comment");
    let depth = 1;
    let at = this.start + 2;
    while (depth > 0 && at < sql.length) {
      const step = sql[at] === "*" && sql[at + 1] === "/" ? -1 : sql[at] === "/" && sql[at + 1] === "*" ? 1 : 0;
      depth += step;
      at += step === 0 ? 1 : 2;
    }
    this.end = at;
    return depth === 0 ? "comment" : "unclosed";
  }
}
