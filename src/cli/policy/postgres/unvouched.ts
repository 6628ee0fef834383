import { columnsOverlap } from "../../../model/columns.js";
import { groupedBy } from "../../../model/groups.js";
import type { AssetName } from "../../asset-name.js";
import type { Relation } from "./catalog.js";
import type { Known, KnownRelations } from "./known-relations.js";
import { labelOf, type Site } from "./site.js";
import { viewSources } from "./view-sources.js";

export const isFiltered = ({ roles }: Known): boolean => roles.some(({ rows }) => rows.length > 0);

/** Gives, for a relation that the graph knows, the columns of which PostgreSQL knows better, each with the cause. */
export function unvouchedColumns(site: Site, known: KnownRelations): (relation: Relation, policy: Known) => Map<string, string> {
  const lineOf = site.relations.flatMap((child) => site.ancestorsOf(child).map(({ oid }) => ({ oid, child })));
  const descendants = groupedBy(lineOf, ({ oid }) => oid);

  return (relation, policy) => {
    const causes = new Map<string, string>();
    for (const { name } of relation.columns) if (!policy.matched.has(name)) causes.set(name, "the graph does not know them");

    for (const { child } of descendants.get(relation.oid) ?? [])
      for (const [name, column] of known.get(child.oid)?.matched ?? [])
        if (column.protected && policy.matched.get(name)?.protected === false)
          causes.set(name, `they are protected in its part ${labelOf(child)}, and not here. Tag them here too`);

    for (const { column, from, fromColumn, form } of viewSources(site, relation)) {
      const [own, source] = [policy.matched.get(column), known.get(from.oid)];
      const isThere = ({ namespace, name }: AssetName): boolean =>
        namespace === source?.dataset.namespace && name === source.dataset.name;
      const isExpected =
        form === "unread"
          ? policy.columns.some(({ sources }) => sources.some(isThere))
          : own?.sources.some((one) => isThere(one) && columnsOverlap(one.column ?? "", fromColumn));
      const isHarmless = source?.matched.get(fromColumn)?.protected === false && !isFiltered(source);
      if (own && !own.reviewed && !isExpected && !isHarmless)
        causes.set(
          column,
          `the view takes them from ${labelOf(from)}, unknown to the graph. Send its lineage, or list it under "reviewed"`,
        );
    }
    return causes;
  };
}
