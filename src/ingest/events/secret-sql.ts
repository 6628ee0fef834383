import { Edits, REDACTED } from "./edits.js";
import { startsWithProgram } from "./secret-commands.js";
import {
  isSecretArgument,
  SECRET_CALL,
  type SecretArguments,
  secretArgumentsOf,
  secretArgumentsOfTable,
  secretArgumentsWithin,
} from "./secret-functions.js";
import { mayHoldSecret } from "./secret-hints.js";
import { isLikelySecret, isSecretName, saysNothing } from "./secret-names.js";
import { redactSettings, redactText, redactUnmistakable } from "./secret-text.js";
import { isPlainWord } from "./secret-words.js";
import { type SqlToken, sqlTokens } from "./sql-tokens.js";

const STARTS_LIKE_SQL =
  /^[\s(]{0,40}(?:select\s|with\s+\S{1,200}\s+(?:as\b|\()|insert\s+(?:into|overwrite)\s|merge\s+into\s|update\s+\S{1,200}\s+set\s|unload\s*\(|(?:create|alter)\s+(?:or|table|view|temp\w*|materialized|external|user|role|login|stage|server|secret)\s)/i;

/** From one of these on, names are columns, until its brackets close. */
const STARTS_DATA = new Set(["SELECT", "UPDATE", "MERGE", "DELETE", "WHERE", "VALUES", "CHECK"]);
const OPENS_OPTIONS = /^(?:OPTIONS|\w*PROPERTIES|CREDENTIALS?|ENCRYPTION)$/;
/** What is created or altered in a statement whose secrets may lack quotes. */
const ACCOUNT_OBJECTS = new Set(["USER", "ROLE", "LOGIN", "STAGE", "INTEGRATION"]);
const ASSIGNS = new Set(["=", "=>", ":="]);
const LITERAL_PREFIX = /^[NERB]$/i;
const REST_OF_SETTING = /[^;\n]*[^;\s]/y;
const REST_OF_WORD = /[^\s;,)]+/y;
const DEEPEST_SQL_IN_SQL = 3;
const DEEPEST_BRACKETS = 1000;

export function startsLikeSql(text: string): boolean {
  return STARTS_LIKE_SQL.test(text);
}

/** Hides credentials in SQL. It changes only literals, comments and settings, so the lineage stays as it is. */
export function redactSql(sql: string): string {
  return redactWithin(startsWithProgram(sql) ? redactText(sql) : sql, "statements", 0);
}

/** For a part of a query, such as a join's condition. */
export function redactSqlExpression(expression: string): string {
  return redactWithin(expression, "expression", 0);
}

/** For an error or source code, which may quote a part of a query. */
export function redactSqlCalls(text: string): string {
  return text.includes("(") ? text.replace(SECRET_CALL, redactSqlExpression) : text;
}

function redactWithin(sql: string, form: "statements" | "expression", depth: number): string {
  return mayHoldSecret(sql) ? new SqlRedaction(redactUnmistakable(sql), form === "expression", depth).run() : sql;
}

/** What holds inside one pair of brackets, or outside all of them. */
interface Level {
  inData: boolean;
  inOptions: boolean;
  /** Of a function that takes a secret. */
  secrets?: SecretArguments | undefined;
  /** Which argument is in hand. Brackets inside a secret argument, as in `unhex('…')`, stay at its place. */
  argument: number;
  isPartOfArgument?: boolean;
  /** No query has begun in these brackets, so a FROM is that of `extract` or `substring`. */
  inCall?: boolean;
}

class SqlRedaction {
  readonly #sql: string;
  readonly #depth: number;
  readonly #edits: Edits;
  #level: Level;
  #outer: Level[] = [];
  #recent: SqlToken[] = [];
  #firstWords: string[] = [];
  #openCases = 0;
  #identified = false;
  #hiddenTo = 0;

  constructor(sql: string, inData: boolean, depth: number) {
    this.#sql = sql;
    this.#depth = depth;
    this.#edits = new Edits(sql);
    this.#level = { inData, inOptions: false, argument: 0 };
  }

  run(): string {
    for (const token of sqlTokens(this.#sql)) {
      if (token.start < this.#hiddenTo) continue;
      if (token.kind === "comment") this.#replaceBody(token, redactText(token.body));
      else if (token.kind !== "word" || !LITERAL_PREFIX.test(token.body) || this.#sql[token.end] !== "'") this.#take(token);
    }
    return this.#edits.result();
  }

  #take(token: SqlToken): void {
    const { secrets, argument } = this.#level;
    const isNamed = ASSIGNS.has(this.#recent[0]?.body ?? "");
    if (secrets && isSecretArgument(secrets, argument, token, this.#sql, isNamed)) this.#hideArgument(token);
    else if (token.kind === "literal" || token.kind === "quoted") {
      this.#replaceBody(token, token.body !== "" && this.#isSecret(token) ? REDACTED : this.#redactInside(token));
    } else if (token.body !== "(" && token.body !== ";" && this.#isSecret(token)) this.#hideBare(token);
    else if (token.kind === "word") this.#noteWord(token.body.toUpperCase());
    else this.#noteSymbol(token);
    this.#recent = [token, ...this.#recent.slice(0, 2)];
  }

  #noteWord(word: string): void {
    if (this.#firstWords.length < 4) this.#firstWords.push(word);
    if (word === "SELECT") Object.assign(this.#level, { secrets: undefined, inCall: false });
    if (STARTS_DATA.has(word)) this.#level.inData = true;
    else if (word === "CASE") this.#openCases++;
    else if (word === "END" && this.#openCases > 0) this.#openCases--;
    else if (word === "IDENTIFIED") this.#identified = true;
  }

  #noteSymbol({ body: symbol, end }: SqlToken): void {
    if (symbol === ",") this.#level.argument += this.#level.isPartOfArgument ? 0 : 1;
    else if (symbol === ")") this.#level = this.#outer.pop() ?? this.#level;
    else if (symbol === "(" && this.#outer.length < DEEPEST_BRACKETS) {
      const word = this.#wordBefore(ASSIGNS.has(this.#recent[0]?.body ?? "") ? 1 : 0);
      const { inData, inOptions, secrets, argument } = this.#level;
      const called = this.#wordBefore(0);
      const own = secretArgumentsOf(called) ?? (this.#callsTable() ? secretArgumentsOfTable(called, this.#sql, end) : undefined);
      this.#outer.push(this.#level);
      this.#level = {
        inData,
        inOptions: inOptions || OPENS_OPTIONS.test(word),
        secrets: own ?? secretArgumentsWithin(secrets, called),
        argument: own ? 0 : argument,
        isPartOfArgument: !own,
        inCall: true,
      };
    } else if (symbol === ";") {
      this.#level = { inData: false, inOptions: false, argument: 0 };
      this.#outer = [];
      this.#firstWords = [];
      this.#openCases = 0;
      this.#identified = false;
    }
  }

  /** At the bracket in `FROM f(`, `JOIN f(`, `INTO FUNCTION f(`, `TABLE(f(` and `ENGINE = f(`. */
  #callsTable(): boolean {
    const [name, first, second] = this.#recent.map(({ body }) => body.toUpperCase());
    if (this.#recent[0]?.kind !== "word" || STARTS_DATA.has(name ?? "")) return false;
    if (first === "FROM") return second !== "DISTINCT" && !this.#level.inCall;
    return first === "JOIN" || /^(?:(?:INTO|TABLE) FUNCTION|TABLE \(|ENGINE =)$/.test(`${second} ${first}`);
  }

  #wordBefore(distance: number): string {
    const token = this.#recent[distance];
    return token?.kind === "word" ? token.body.toUpperCase() : "";
  }

  #isSecret(value: SqlToken): boolean {
    const isLiteral = value.kind === "literal";
    if (this.#followsIdentified(value) || (isLiteral && (this.#isCipherKey() || this.#followsItsName(value)))) return true;
    const assigned = this.#recent[0]?.kind === "symbol" && ASSIGNS.has(this.#recent[0].body);
    if (assigned && isLiteral && this.#firstWords[0] === "SET" && this.#firstWords[1] === "PASSWORD") return true;
    if (!assigned && (value.kind === "word" || value.kind === "symbol")) return false;
    const name = this.#recent[assigned ? 1 : 0];
    if (!name || name.kind === "symbol" || this.#openCases > 0 || !isSecretName(name.body)) return false;
    if (this.#level.inData && !this.#level.inOptions) {
      // With no sign between them, the literal is the column's alias.
      return isLiteral && (assigned || name.body.toUpperCase() === "CREDENTIALS") && isLikelySecret(name.body, value.body);
    }
    if (isLiteral) return !saysNothing(value.body);
    const isSetting = this.#level.inOptions || this.#isAboutAnAccount() || this.#firstWords[0] === "SET";
    if (value.kind === "quoted") return (isSetting || assigned) && this.#sql[value.end] !== ".";
    return isSetting && !(value.kind === "word" && saysNothing(value.body));
  }

  /** `set_config('app.secret', 'x')` and `json_build_object('apikey', 'x')`. A list of words is no such pair. */
  #followsItsName({ body }: SqlToken): boolean {
    const [comma, name] = this.#recent;
    return comma?.body === "," && name?.kind === "literal" && isSecretName(name.body) && !/\s/.test(body) && !isPlainWord(body);
  }

  /** `PRAGMA key = 'x'`, `ATTACH … KEY 'x'` and `KEY_SOURCE = 'x'`. Elsewhere a key is a column. */
  #isCipherKey(): boolean {
    const name = this.#wordBefore(0) || this.#wordBefore(1);
    if (this.#level.inData) return false;
    return name === "KEY_SOURCE" || (/^(?:RE|HEX)?KEY$/.test(name) && /^(?:PRAGMA|ATTACH)$/.test(this.#firstWords[0] ?? ""));
  }

  /** `IDENTIFIED BY x`, `IDENTIFIED WITH plugin AS 'x'`, and the old password in `REPLACE 'x'`. */
  #followsIdentified({ kind, body }: SqlToken): boolean {
    if (!this.#identified || this.#level.inData) return false;
    const before = this.#wordBefore(0);
    if (before === "BY") return kind !== "word" || !/^(?:PASSWORD|VALUES|RANDOM)$/i.test(body);
    return kind === "literal" && /^(?:AS|USING|VALUES|REPLACE)$/.test(before);
  }

  #isAboutAnAccount(): boolean {
    const [verb, ...rest] = this.#firstWords;
    const object = rest.find((word) => !/^(?:OR|REPLACE|TEMP|TEMPORARY)$/.test(word));
    return /^(?:CREATE|ALTER|MODIFY)$/.test(verb ?? "") && ACCOUNT_OBJECTS.has(object ?? "");
  }

  /** `0xAB` and `X'AB'` become plain literals, as stars are no hex digits. */
  #hideArgument(token: SqlToken): void {
    const before = this.#recent[0];
    const start = before?.end === token.start && /^x$/i.test(before.body) ? before.start : token.start;
    if (token.kind === "word" || start < token.start) this.#edits.replace(start, token.end, `'${REDACTED}'`);
    else this.#replaceBody(token, REDACTED);
  }

  /** Hive and Spark take the rest of the line as a setting's value. */
  #hideBare({ start }: SqlToken): void {
    const isSet = this.#firstWords[0] === "SET";
    const pattern = isSet ? REST_OF_SETTING : REST_OF_WORD;
    pattern.lastIndex = start;
    if (!pattern.test(this.#sql)) return;
    this.#hiddenTo = pattern.lastIndex;
    this.#edits.replace(start, this.#hiddenTo, isSet ? REDACTED : `"${REDACTED}"`);
  }

  /** A literal may hold a URL, a connection string or more SQL. In a query, double quotes hold a name. */
  #redactInside({ kind, body, start, bodyStart }: SqlToken): string {
    if ((kind === "quoted" && !this.#level.inOptions) || !mayHoldSecret(body)) return body;
    const quote = this.#sql.slice(start, bodyStart);
    const escapedQuote = quote.length > 1 ? quote : body.includes(`\\${quote}`) ? `\\${quote}` : quote + quote;
    const text = body.split(escapedQuote).join(quote);
    const isSql = this.#depth < DEEPEST_SQL_IN_SQL && (quote.startsWith("$") || startsLikeSql(text));
    const redacted = isSql ? redactWithin(text, "statements", this.#depth + 1) : redactSettings(text);
    return redacted === text ? body : redacted.split(quote).join(escapedQuote);
  }

  #replaceBody({ body, bodyStart }: SqlToken, replacement: string): void {
    this.#edits.replace(bodyStart, bodyStart + body.length, replacement);
  }
}
