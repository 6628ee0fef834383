import { groupedBy } from "../../../model/groups.js";
import { isName, tokensOf, valuesOf } from "../../import/postgres/tokens.js";
import type { Body, Relation } from "./catalog.js";
import type { KnownRelations } from "./known-relations.js";
import type { Site } from "./site.js";
import { isFiltered, unvouchedColumns } from "./unvouched.js";

const READS = /^(?:from|table|returning)$/;
const RUNS_A_TEXT = /^(?:execute|dblink|(?:query|table|schema|database)_to_xml)$/;

/** Those that may hand on protected values. It goes by the names in their code, so it finds too many rather than too few. */
export function readingFunctions(site: Site, known: KnownRelations): Body[] {
  const unvouchedIn = unvouchedColumns(site, known);
  const isProtected = (relation: Relation): boolean => {
    const policy = known.get(relation.oid);
    if (!policy || isFiltered(policy) || policy.columns.some((column) => column.protected)) return true;
    return unvouchedIn(relation, policy).size > 0 || site.ancestorsOf(relation).some(isProtected);
  };
  const all = site.catalog.bodies.map((body) => ({ body, names: new Set(valuesOf(tokensOf(body.code ?? "").filter(isName))) }));
  const mentions = groupedBy(
    all.flatMap((one) => [...one.names].map((name) => ({ name, one }))),
    ({ name }) => name,
  );
  const tables = new Set(site.relations.flatMap((table) => (mentions.has(table.name) && isProtected(table) ? table.name : [])));
  const found = new Set(
    all.filter(({ body, names: [...names] }) => {
      // An immutable function promises to read nothing but its arguments.
      if (body.code === null) return !body.isImmutable;
      const readsTable = names.some((name) => READS.test(name)) && names.some((name) => tables.has(name));
      return readsTable || names.some((name) => RUNS_A_TEXT.test(name));
    }),
  );
  for (const { body } of found) for (const { one: caller } of mentions.get(body.name) ?? []) found.add(caller);
  return [...found].map(({ body }) => body);
}
