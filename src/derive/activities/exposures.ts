import { canonicalKey } from "../../graph/store/datasets.js";
import type { Change } from "../../graph/store/store.js";
import type { Key } from "../../model/hash.js";
import type { Lineage } from "../../model/lineage.js";
import { compareText } from "../../model/names.js";
import type { Activity, Declaration, Touch } from "../../model/records.js";
import { timeOf } from "../../model/stamp.js";
import { isOutsideProduction } from "../dbt/environments.js";
import type { Draft } from "../draft.js";
import { touchOrder } from "./activity-rows.js";
import { indexFlows } from "./flows.js";

function showing(source: Key, output: Key): Lineage {
  const message = "A dbt exposure names no columns, so which of them it shows is not known.";
  return {
    sources: [{ dataset: source, origins: ["EVENT"], edges: [], named: [] }],
    output,
    columns: [],
    gaps: [{ kind: "NO_COLUMN_LINEAGE", message, reach: "everything", sources: [] }],
  };
}

/** A dbt run tells which exposures show its datasets, but does not build them. So it declares their lineage, with no job. */
export async function exposureRows(draft: Draft, key: Key, activity: Activity): Promise<Change[]> {
  const [stamp, mentions] = activity.facts.exposures ?? [];
  if (!stamp || !mentions || (await isOutsideProduction(draft, activity))) return [];
  const time = timeOf(stamp);
  const shown = new Set<Key>();
  const declarations = await Promise.all(
    mentions.map(async ({ key: job, source: name, exposures }): Promise<Change> => {
      const value: Declaration = {};
      const declare = async ({ dataset, job: yieldsTo }: (typeof exposures)[number]): Promise<void> => {
        const [source, output] = await Promise.all([canonicalKey(draft, name), canonicalKey(draft, dataset)]);
        const lineage = draft.keep("lineages", showing(source, output));
        value[output] = { activity: key, job, lineage, stamp, startedAt: time, confirmedAt: time, declared: true, yieldsTo };
        shown.add(output);
        indexFlows(draft, job, [{ output, lineage, sources: [source] }]);
      };
      await Promise.all(exposures.map(declare));
      return {
        table: "declarations",
        group: job,
        order: stamp,
        value: Object.fromEntries(Object.entries(value).sort(([a], [b]) => compareText(a, b))),
      };
    }),
  );
  const touch: Touch = { activity: key, role: "describe" };
  const order = touchOrder(stamp, touch.role);
  return [...declarations, ...[...shown].sort().map((group): Change => ({ table: "touches", group, order, value: touch }))];
}
