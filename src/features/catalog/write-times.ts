import type { Reading } from "../../graph/read/reading.js";
import { flowGroup } from "../../graph/walk/effective-lineage.js";
import { flowsInto } from "../../graph/walk/flows.js";
import { GraphAt } from "../../graph/walk/graph-at.js";
import type { Key } from "../../model/hash.js";
import { endOf, startOf, timeOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";

const WRITES = ["statements", "bareWrites", "purgedWrites"] as const;

export interface WriteTimes {
  /** In any order, with the last before the period. */
  times: Micros[];
  /** When a job has more than `limit` writes in the period: from when the list is whole. */
  wholeFrom?: Micros;
}

/** When runs completed their writes of a dataset. Nothing for a view or a stream, which has no writes to be late with. */
export async function writeTimes(
  reading: Reading,
  key: Key,
  { from, to, limit }: { from?: Micros; to?: Micros; limit: number },
): Promise<WriteTimes | undefined> {
  const [flows, links] = await Promise.all([flowsInto(reading, key), new GraphAt(reading, { withoutColumns: true }).into(key)]);
  if (links.some(({ statement }) => statement.view || statement.streaming)) return undefined;
  const start = from === undefined ? undefined : startOf(from);
  const lists = await Promise.all(
    flows.flatMap(({ job }) =>
      WRITES.map(async (table) => {
        const group = flowGroup(job, key);
        const [within, before] = await Promise.all([
          reading.scan(table, { group, from: start, to: endOf(to), descending: true, limit }),
          start === undefined ? undefined : reading.newest(table, group, start),
        ]);
        const times = [...within, ...(before ? [before] : [])].map(({ order }) => timeOf(order));
        return { times, wholeFrom: within.length === limit ? times[limit - 1] : undefined };
      }),
    ),
  );
  const cuts = lists.flatMap(({ wholeFrom }) => wholeFrom ?? []);
  return { times: lists.flatMap(({ times }) => times), wholeFrom: cuts.length > 0 ? Math.max(...cuts) : undefined };
}
