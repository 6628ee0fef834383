import { words } from "../text.js";
import type { Cursor } from "./cursor.js";
import { readExpression } from "./expression.js";
import { seesTableHint } from "./names.js";
import type { RowChoice } from "./tree.js";

const HINTS = words("( WITH USE FORCE IGNORE INDEXED");

/** Passes hints, samples and time travel, which choose no columns. Gives those that choose rows. */
export function skipTableOptions(cursor: Cursor): RowChoice[] {
  const choices: RowChoice[] = [];
  for (;;) {
    const [{ at, start }, isHint] = [cursor, HINTS.has(cursor.key())];
    if (!skipTableOption(cursor)) return choices;
    if (!isHint) choices.push({ text: cursor.textFrom(start), spelling: cursor.spellingFrom(at) });
  }
}

function skipTableOption(cursor: Cursor): boolean {
  const key = cursor.key();
  if (seesTableHint(cursor)) cursor.at++;
  else if (cursor.key() === "TABLESAMPLE" && cursor.peek(1)?.kind === "number") cursor.at += cursor.key(2) === "%" ? 3 : 2;
  else if (cursor.peek()?.kind !== "word") return false;
  else if (/^(?:WITH|(?:SUB)?PARTITION|AT|BEFORE|CHANGES|END|REPEATABLE|SEED)$/.test(key) && cursor.key(1) === "(")
    cursor.at += 2;
  else if (/^(?:SUB)?PARTITION$/.test(key) && cursor.sees(key, "FOR", "(")) cursor.at += 3;
  else if ((key === "TABLESAMPLE" || key === "SAMPLE") && (cursor.key(1) === "(" || cursor.key(2) === "("))
    cursor.at += cursor.key(1) === "(" ? 2 : 3;
  else if (/^(?:USE|FORCE|IGNORE)$/.test(key) && /^(?:INDEX|KEY)$/.test(cursor.key(1))) {
    cursor.skipTo(words("("));
    cursor.next();
  } else if (key === "FINAL" && cursor.speaks("clickhouse")) cursor.at++;
  else if (key === "SAMPLE" && cursor.peek(1)?.kind === "number") {
    do cursor.at += 2;
    while ((cursor.key() === "/" || cursor.key() === "OFFSET") && cursor.speaks("clickhouse"));
  } else if (cursor.take("INDEXED", "BY")) cursor.name();
  else return skipTimeTravel(cursor);
  return true;
}

function skipTimeTravel(cursor: Cursor): boolean {
  const ahead = cursor.key() === "FOR" ? 1 : 0;
  if (cursor.take("FOR", "SYSTEM_TIME", "ALL")) return true;
  if (cursor.key(ahead + 1) === "AS" && cursor.key(ahead + 2) === "OF") cursor.at += ahead + 3;
  else if (!cursor.take("FOR", "SYSTEM_TIME", "BETWEEN") && !cursor.take("FOR", "SYSTEM_TIME", "FROM")) {
    if (!cursor.take("AS", "OF", "SCN") && !cursor.take("AS", "OF", "TIMESTAMP")) return false;
  }
  // The moment can only be a variable or a constant. Tables that a subquery in it reads stay to be accounted for.
  const { names } = cursor.reading;
  const [from, mentioned] = [cursor.at, names.length];
  do readExpression(cursor);
  while (cursor.take("TO"));
  if (!cursor.spellingFrom(from).includes("SELECT")) names.length = mentioned;
  return true;
}
