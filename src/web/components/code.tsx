import { type ReactNode, useMemo, useState } from "react";
import { formatNumber } from "../lib/format";
import { indentJson } from "../lib/json-layout";
import { useViewer } from "../shell/session";
import { CopyButton } from "./controls";

const KEYWORDS =
  "all and as asc between by case cast create cross delete desc distinct drop else end except exists from full group having in inner insert intersect into is join lateral left like limit matched merge not null on or order outer over overwrite partition qualify replace right select set table then truncate union update using values view when where window with";
const SQL_TOKENS = new RegExp(
  String.raw`(--[^\n]*|/\*[^]*?(?:\*/|$))|('[^']*'?|\b\d+(?:\.\d+)?\b)|"[^"]*"|\b(${KEYWORDS.replaceAll(" ", "|")})\b`,
  "gi",
);
/** Longer text is shown on request, and without colour. */
const LONGEST = 50_000;
const HIDDEN_LITERAL = "<hidden";

export function coloredSql(sql: string): ReactNode[] {
  if (sql.length > LONGEST) return [sql];
  const parts: ReactNode[] = [];
  let done = 0;
  for (const { 0: text, 1: comment, 2: literal, 3: keyword, index } of sql.matchAll(SQL_TOKENS)) {
    const kind = (comment && "comment") || (literal && "literal") || (keyword && "keyword");
    if (!kind) continue;
    parts.push(
      sql.slice(done, index),
      <span key={index} className={kind}>
        {text}
      </span>,
    );
    done = index + text.length;
  }
  return [...parts, sql.slice(done)];
}

export function Code({ text, language }: { text: string; language?: "sql" | "json" }): ReactNode {
  const [whole, setWhole] = useState(false);
  const hasHidden = !useViewer().permissions.includes("LITERALS") && text.includes(HIDDEN_LITERAL);
  const shown = whole ? text : text.slice(0, LONGEST);
  const content = useMemo(() => {
    if (language === "sql") return coloredSql(shown.replace(/^\s*\n/, ""));
    return language === "json" && text.length <= LONGEST ? indentJson(text) : shown;
  }, [language, shown, text]);
  return (
    <div className="code">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <pre tabIndex={0}>{content}</pre>
      <CopyButton text={text} label="Copy" />
      {hasHidden && <p className="muted small">Values are hidden. Seeing them needs the literals permission.</p>}
      {shown.length < text.length && (
        <button type="button" className="more" onClick={() => setWhole(true)}>
          Show all {formatNumber(text.length)} characters
        </button>
      )}
    </div>
  );
}

export function Expression({ sql }: { sql: string }): ReactNode {
  return <code className="expression">{coloredSql(sql)}</code>;
}
