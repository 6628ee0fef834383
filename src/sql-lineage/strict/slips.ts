// The reader takes every dialect's syntax. These are the texts that the database at hand would not.
import type { Script } from "../syntax/script.js";
import { type Token, tokenize } from "../syntax/tokens.js";
import { words } from "../text.js";
import type { SqlFinding } from "../types.js";

const NEVER_AFTER_COMMA = words("FROM WHERE SELECT HAVING GROUP ORDER LIMIT UNION");
const NEED_AS = words("YEAR MONTH DAY HOUR MINUTE SECOND");

/** In the order in which a SELECT has them. */
const CLAUSES = ["WHERE", "GROUP", "HAVING", "UNION", "ORDER", "LIMIT"];

/** The first clause that comes twice, or too late. */
function misplacedClause(tokens: Token[]): Token | undefined {
  let last: number | undefined;
  return tokens.find(({ key }, index) => {
    if (key === "SELECT" || key === "CONFLICT") last = key === "SELECT" ? -1 : undefined;
    const rank = CLAUSES.indexOf(key);
    const isName = /^(?:AS|\.)$/.test(tokens[index - 1]?.key ?? "") || (key === "GROUP" && tokens[index + 1]?.key !== "BY");
    if (last === undefined || rank < 0 || isName) return false;
    const isLate = rank <= last;
    last = key === "UNION" ? -1 : rank;
    return isLate;
  });
}

/** What is wrong in PostgreSQL with the token at this index. */
function slipAt(tokens: Token[], index: number, sql: string): string | undefined {
  const key = (ahead: number): string => tokens[index + ahead]?.key ?? "";
  const token = tokens[index] as Token;
  if (key(0) === "," && (index === tokens.length - 1 || NEVER_AFTER_COMMA.has(key(1)))) return "Nothing follows this comma.";
  if (key(0) === "==") return "PostgreSQL compares with =, and has no ==.";
  if (token.kind === "quoted" && sql[token.start] === "`") return "PostgreSQL does not quote names with backticks.";
  if (key(0) === "QUALIFY" && key(-1) !== "AS" && (key(2) === "(" || key(2) === "=") && key(1) !== ",")
    return "PostgreSQL has no QUALIFY.";
  const next = tokens[index + 1];
  if (key(0) === "*" && /^(?:EXCLUDE|EXCEPT)$/.test(key(1)) && key(2) === "(") return `PostgreSQL has no ${key(1)} after a *.`;
  if (key(0) === "GROUP" && key(2) === "ALL" && (index + 3 === tokens.length || CLAUSES.includes(key(3))))
    return "PostgreSQL has no GROUP BY ALL.";
  if (key(-1) === "SELECT" && key(0) === "TOP" && next?.kind === "number") return "PostgreSQL has LIMIT, and no TOP.";
  if (key(0) === "MINUS" && key(1) === "SELECT") return "PostgreSQL has EXCEPT, and no MINUS.";
  if (key(0) === "LIMIT" && next?.kind === "number" && key(2) === ",") return "PostgreSQL has OFFSET, and no comma in LIMIT.";
  if (/^(?:IGNORE|RESPECT)$/.test(key(0)) && key(1) === "NULLS" && !/^(?:FIRST|LAST)$/.test(key(2)))
    return `PostgreSQL has no ${key(0)} NULLS.`;
  if (key(0) === "AS" && next?.kind === "string" && /^(?:SELECT|WITH)$/.test(tokens[0]?.key ?? ""))
    return "An alias needs double quotes, not single ones.";
  if (key(0) === "IN" && key(1) === "(" && next?.children.length === 0) return "The list after IN is empty.";
  const isList = key(1) === "(" && next?.children[0]?.kind === "string" && next.children[1]?.key === ",";
  if (key(0) === "ANY" && isList) return "ANY takes an array, and no list.";
  const endsValue = (key(-1) === "(" && !/^(?:ON|INTERVAL)$/.test(key(-2))) || (key(-2) === "::" && key(-1) !== "INTERVAL");
  const isAlias = NEED_AS.has(key(0)) && endsValue && (key(1) === "," || key(1) === "FROM");
  return isAlias ? `In PostgreSQL the alias ${token.text} needs AS before it.` : undefined;
}

export function slipsIn(sql: string, { dialect, statements }: Script): SqlFinding[] {
  const isPostgres = dialect.name === "postgres";
  const { text, sentences } = tokenize(sql, dialect, { line: 1, column: 1 });
  const finding = (message: string, line: number, column = 1): SqlFinding => ({
    kind: "SYNTAX",
    name: "",
    message,
    line,
    column,
  });
  // Other statements, and other dialects, have more syntax than the reader knows.
  const isQuery = sentences.length === 1 && /^(?:SELECT|WITH|\()$/.test(sentences[0]?.tokens[0]?.key ?? "");
  const unread = statements.flatMap((statement) => {
    const why = statement.kind === "unreadable" ? statement.why : "";
    const isSure = /is never closed|closes nothing/.test(why) || (isPostgres && isQuery && why.startsWith("expected "));
    const line = Number(/on line (\d+)/.exec(why)?.[1] ?? statement.line);
    return isSure ? [finding(`The SQL is malformed: ${why.replace(/ on line \d+/, "")}.`, line)] : [];
  });
  if (unread.length > 0 || !isPostgres) return unread;
  const lists = sentences.map(({ tokens }) => tokens);
  const slips: SqlFinding[] = [];
  for (const tokens of lists) {
    const late = misplacedClause(tokens);
    if (late) slips.push(finding(`${late.key} cannot stand after the clause before it.`, late.line, late.column));
    for (const [index, { children, line, column }] of tokens.entries()) {
      if (children.length > 0) lists.push(children);
      const message = slipAt(tokens, index, text);
      if (message) slips.push(finding(message, line, column));
    }
  }
  return slips;
}
