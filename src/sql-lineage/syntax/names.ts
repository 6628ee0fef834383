import { clipped, words } from "../text.js";
import { type Cursor, isName, nameOf } from "./cursor.js";
import { RESERVED } from "./operators.js";
import { isTemplateText } from "./tokens.js";
import type { Alias, Name, TableName } from "./tree.js";
import { readKnownText } from "./variables.js";

const NEVER_ALIASES = words(
  "EXCEPT MINUS USING WITH SET RETURNING FOR LATERAL NATURAL STRAIGHT_JOIN VALUES CREATE INSERT NOT TABLE",
);
const JOIN_WORDS = words(
  "JOIN OUTER INNER SEMI ANTI APPLY LEFT RIGHT FULL ASOF ANY ALL ARRAY HASH LOOP MERGE REMOTE UNION DIRECTED",
);
const JOIN_STARTS = words("INNER LEFT RIGHT FULL CROSS OUTER SEMI ANTI ASOF POSITIONAL PASTE GLOBAL ANY ALL ARRAY");
const CLAUSES_WITH_OPERAND = words("LIMIT OFFSET QUALIFY PREWHERE SETTINGS FETCH WINDOW OUTPUT");
const CLAUSES_WITH_BRACKETS = words(
  "PIVOT UNPIVOT TABLESAMPLE SAMPLE MATCH_RECOGNIZE MATCH_CONDITION EXCLUDE OPTION PARTITION AT BEFORE CHANGES RESAMPLE",
);

/** SQL Server needs no semicolons, so there these words begin the next statement. */
export const STATEMENT_STARTS =
  words(`SELECT INSERT UPDATE DELETE MERGE CREATE DROP ALTER TRUNCATE DECLARE SET IF ELSE WHILE BEGIN END
  COMMIT ROLLBACK EXEC EXECUTE PRINT RETURN GRANT USE RAISERROR THROW OPEN CLOSE DEALLOCATE BREAK CONTINUE GOTO WAITFOR DBCC BULK`);

/** Whether the next word begins a clause. Most such words may also be aliases, so what follows decides. */
export function startsClause(cursor: Cursor): boolean {
  const key = cursor.key();
  const after = cursor.peek(1);
  if (RESERVED.has(key) || NEVER_ALIASES.has(key) || (STATEMENT_STARTS.has(key) && cursor.speaks("tsql"))) return true;
  if (cursor.speaks("clickhouse") && (key === "FINAL" || (key === "FORMAT" && isName(after)))) return true;
  if (!after) return false;
  if ((key === "SAMPLE" && after.kind === "number") || (after.key === ":" && cursor.speaks("tsql"))) return true;
  if (after.key === "BY" || (key === "START" && after.key === "WITH")) return true;
  if (JOIN_STARTS.has(key)) return JOIN_WORDS.has(after.key);
  if (CLAUSES_WITH_BRACKETS.has(key) && (after.key === "(" || after.key === "INCLUDE" || after.key === "EXCLUDE")) return true;
  if (
    key === "TABLESAMPLE" ||
    (key === "LOG" && after.key === "ERRORS") ||
    (key === "LOCK" && after.key === "IN") ||
    (key === "BULK" && after.key === "COLLECT")
  )
    return true;
  return CLAUSES_WITH_OPERAND.has(key) && after.key !== "," && !RESERVED.has(after.key);
}

/** An alias, with or without AS. */
export function takeAliasName(cursor: Cursor): Name | undefined {
  if (cursor.key() === "AS" && cursor.key(1) !== "(") {
    cursor.at++;
    if (RESERVED.has(cursor.key()) && cursor.key(1) !== "," && cursor.key(1) !== "FROM" && cursor.peek(1))
      cursor.fail("an alias");
    return cursor.name();
  }
  return isName(cursor.peek()) && !startsClause(cursor) ? cursor.name() : undefined;
}

/** The first word of each item of a list in brackets: column names without their types and options. */
export function readColumnList(cursor: Cursor): Name[] {
  return cursor.bracketed((inner) => {
    const parts = inner.dottedName();
    for (let depth = 0; !inner.done && (depth > 0 || inner.key() !== ","); ) {
      const { key } = inner.next();
      if (key === "<" && /^(?:STRUCT|ARRAY|MAP|RANGE)$/.test(inner.key(-2))) depth++;
      else if (key === ">" && depth > 0) depth--;
    }
    // In PostgreSQL `box.kg` is a field, and elsewhere a table's column.
    return parts.at(cursor.speaks("postgres") ? 0 : -1) as Name;
  });
}

export function readAlias(cursor: Cursor): Alias {
  const name = takeAliasName(cursor);
  if (!name) cursor.take("AS");
  const hasColumns = cursor.key() === "(" && !cursor.seesQuery() && (name !== undefined || cursor.key(-1) === "AS");
  return { name, columns: hasColumns && !seesTableHint(cursor) ? readColumnList(cursor) : [] };
}

export function seesTableHint(cursor: Cursor): boolean {
  return (
    cursor.key() === "(" &&
    /^(?:NOLOCK|READUNCOMMITTED|TABLOCKX?|ROWLOCK|UPDLOCK|HOLDLOCK)$/.test(cursor.peek()?.children[0]?.key ?? "")
  );
}

/** A table's name may also hold the blanks of Python's formats, or a shell's variable. */
function isUnfilled(text: string): boolean {
  return isTemplateText(text) || /\{\w*\}|%\(\w+\)s|(?:^|\.)\$[a-z]/i.test(text);
}

/** One part of a table's name. Unquoted, it may still hold `#`, `-` or `*`, and begin with a digit. */
function readPart(cursor: Cursor): { name: Name; templated: boolean } {
  const { start } = cursor;
  const first = cursor.peek();
  if (first && (first.kind === "quoted" || first.kind === "string")) {
    return { name: nameOf(cursor.next()), templated: isUnfilled(first.text) };
  }
  let templated = false;
  for (let joined = true; joined; ) {
    const token = cursor.peek();
    if (!token || token.key === "(" || token.key === "[" || (token.kind === "symbol" && !"#@$%:&?".includes(token.key)))
      cursor.fail("a table's name");
    cursor.next();
    templated ||= token.kind === "template" || token.key === "{" || (token.kind === "symbol" && !"#@".includes(token.key));
    if (token.key === "%") cursor.take("(");
    const dashed = cursor.key() === "-" && cursor.touches() && cursor.touches(1);
    if (dashed) cursor.at++;
    const continues = token.kind === "symbol" || token.key === "{" || cursor.key() === "{" || cursor.peek()?.kind === "word";
    joined = dashed || (continues && cursor.touches() && !/^[.,(]$/.test(cursor.key()));
  }
  if (cursor.key() === "*" && cursor.touches()) cursor.at++;
  return { name: { text: cursor.textFrom(start), quoted: false }, templated };
}

export function readTableName(cursor: Cursor): TableName {
  const { line, start } = cursor;
  if (RESERVED.has(cursor.key()) && cursor.key(1) !== ".") cursor.fail("a table's name");
  if (cursor.sees("IDENTIFIER", "(")) {
    cursor.at++;
    return nameInString(cursor);
  }
  const { self, isRemote } = cursor.reading;
  if (self && cursor.take("SELF")) return self;
  const column = cursor.peek()?.column;
  const parts: Name[] = [];
  let templated = false;
  let isOnePath = false;
  do {
    // `db..table` leaves the schema to its default, which in SQL Server depends on the user.
    if (parts.length > 0 && cursor.take(".")) parts.push({ text: cursor.speaks("snowflake") ? "PUBLIC" : "", quoted: false });
    const part = readPart(cursor);
    templated ||= part.templated;
    const holdsPath = part.name.quoted && cursor.speaks("bigquery", "generic") && !part.name.text.includes("/");
    isOnePath = holdsPath && part.name.text.includes(".");
    for (const text of holdsPath ? part.name.text.split(".") : [part.name.text]) parts.push({ text, quoted: part.name.quoted });
    // MySQL's `DELETE t.* FROM`.
    cursor.take(".", "*");
  } while (cursor.take(".") || (cursor.speaks("bigquery") && cursor.touches(1) && cursor.take(":")));
  // Oracle's database link.
  if (cursor.key() === "@" && cursor.touches() && cursor.take("@")) {
    const link = cursor.dottedName().map(({ text }) => text);
    const last = parts.pop();
    parts.push({ text: /^v?\d+$/i.test(link.join("")) ? (last?.text ?? "") : `${last?.text}@${link.join(".")}`, quoted: false });
  }
  const spelled = cursor.textFrom(start);
  // Only SQL Server has table variables, and they have no schema: `@schema.t` is waiting to be filled in.
  templated ||= spelled.startsWith("@") && (parts.length > 1 || !cursor.speaks("tsql"));
  if (!templated && parts.every(({ text, quoted }) => text !== "" || !quoted))
    return { parts, isOnePath, isWhole: isRemote || parts.some(({ text }) => text.includes("/")), line, column };
  return unknownTable(spelled, templated ? "is unrendered template text" : "is no table's name", line);
}

export function unknownTable(spelled: string, why: string, line: number): TableName {
  return { parts: [{ text: spelled, quoted: true }], unknown: `${clipped(spelled, 80)} ${why}`, line };
}

/** A table's name that is written in a string. */
export function tableNameIn(text: string, line: number): TableName {
  const parts = (text.match(/(?:"[^"]*"|`[^`]*`|\[[^\]]*\]|[^.])+/g) ?? []).map(
    (part): Name => ({ text: part.trim().replace(/["`[\]]/g, ""), quoted: part.startsWith('"') }),
  );
  if (parts.length > 0 && !isUnfilled(text)) return { parts, line };
  return unknownTable(text, parts.length > 0 ? "is unrendered template text" : "is no table's name", line);
}

/** The brackets of `IDENTIFIER('db.t')` or `TABLE($name)`. */
export function nameInString(cursor: Cursor): TableName {
  const { start, line } = cursor;
  const text = cursor.inside(readKnownText);
  return text === undefined
    ? unknownTable(cursor.textFrom(start), "names a table only when it runs", line)
    : tableNameIn(text, line);
}
