import type { Asset } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import type { Tables } from "../../graph/store/tables.js";
import type { Link } from "../../graph/walk/graph-at.js";
import type { Key } from "../../model/hash.js";
import { hideInPieces, hideInSql } from "../access/literals/text.js";
import { sqlExpression } from "../changes/logic-diff.js";
import { heldGraphOf } from "../held-rows/graph.js";

const CALL = /(?<![\p{L}\w$])([\p{L}\w$]+)"?\s*\(|"([^"\n]+)"\s*\(/gu;
const DEFINITION = /\bcreate\s+(?:or\s+replace\s+)?function\s[^(]{1,300}\(/gi;

function callsIn(sql: string): string[] {
  return [...sql.matchAll(CALL)].map(([, bare, quoted]) => (bare ?? quoted ?? "").toLowerCase());
}

/** A link's SQL, if it has a call of one of these functions. */
async function sqlCalling(
  reading: Reading,
  { statement }: Link,
  functions: ReadonlySet<string>,
): Promise<Tables["sqlTexts"] | undefined> {
  const key = functions.size > 0 ? (await reading.get("activities", statement.activity))?.facts.sql?.[1] : undefined;
  const text = key ? await reading.content("sqlTexts", key) : undefined;
  return text && callsIn(text.template).some((name) => functions.has(name)) ? text : undefined;
}

export async function isBuiltWith(reading: Reading, dataset: Key, functions: ReadonlySet<string>): Promise<boolean> {
  const links = await (await heldGraphOf(reading)).into(dataset);
  return (await Promise.all(links.map((link) => sqlCalling(reading, link, functions)))).some(Boolean);
}

/** The columns that a link's SQL makes with one of these functions. One that the SQL defines is in the lineage already. */
export async function madeWith(
  reading: Reading,
  link: Link,
  columns: readonly Asset[],
  functions: ReadonlySet<string>,
): Promise<Asset[]> {
  const { statement, lineage } = link;
  const text = await sqlCalling(reading, link, functions);
  if (!text) return [];
  const defined = callsIn(text.template.match(DEFINITION)?.join(" ") ?? "");
  const callsOne = (sql: string): boolean => callsIn(sql).some((name) => functions.has(name) && !defined.includes(name));
  // Without literals, so that a function's name is no way to guess at one.
  const isCalled = callsOne(hideInSql(text.template, text.dialect));
  const logic = statement.logic === undefined ? undefined : await reading.content("logics", statement.logic);
  if (!logic) return isCalled ? [...columns] : [];
  return columns.filter((column) =>
    sqlExpression(column)({ lineage, logic })?.some(
      ({ text: piece = "" }) => callsOne(hideInPieces(piece)) || (isCalled && piece.includes("…")),
    ),
  );
}
