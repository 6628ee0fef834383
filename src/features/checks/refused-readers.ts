import type { Asset } from "../../graph/read/assets.js";
import { jobByKey } from "../../graph/read/find.js";
import type { Reading } from "../../graph/read/reading.js";
import { completenessOf } from "../../graph/walk/completeness.js";
import type { Graph } from "../../graph/walk/graph-at.js";
import type { Key } from "../../model/hash.js";
import { sortedUnique } from "../../model/names.js";
import { NO_OUTPUT } from "../../model/records.js";
import type { ProposedTable } from "../contracts/edited-tables.js";
import { type Impact, type ImpactedJob, ownersOf } from "../impact/impact.js";
import { type Break, type ColumnsOf, columnsIn, mayMisfit, newRefusals } from "../impact/refusals.js";

/** A table's readers in which a name becomes ambiguous, or a `*` no longer fits, once `tables` have their new columns. */
export async function misfitReaders(
  reading: Reading,
  graph: Graph,
  key: Key,
  tables: readonly ProposedTable[],
): Promise<Break[]> {
  const today = columnsIn(reading, graph);
  const proposed: ColumnsOf = async (one) => {
    const after = tables.find(({ dataset }) => dataset.key === one)?.after;
    return after ? { ...after, columns: after.columns.map(({ name }) => ({ name })) } : today(one);
  };
  // Against a list that may lack columns, any would seem new.
  const links = (await today(key))?.complete ? (await graph.outOf(key)).filter((link) => mayMisfit(link, key)) : [];
  const findings = await Promise.all(links.map(({ statement }) => newRefusals(reading, statement, today, [proposed])));
  return links.flatMap((link, index) =>
    (findings[index] ?? []).flatMap((finding) =>
      /^(?:AMBIGUOUS_COLUMN|COLUMN_COUNT)$/.test(finding.kind) ? { link, finding } : [],
    ),
  );
}

/** The impact of a change of `asset`, in which these readers break too. */
export async function withBreaks(
  reading: Reading,
  asset: Asset,
  impact: Impact | undefined,
  breaks: readonly Break[],
): Promise<Impact | undefined> {
  const broken = new Map(breaks.map(({ link, finding }) => [link.job, finding]));
  const listed = new Set(impact?.jobs.flatMap(({ job, severity }) => (severity === "BREAKS" ? job.key : [])));
  const found = await Promise.all([...broken.keys()].filter((key) => !listed.has(key)).map((key) => jobByKey(reading, key)));
  const jobs = found.filter((job) => job !== undefined);
  if (jobs.length === 0) return impact && withoutDoubtsOver(reading, impact, listed);
  const refused = jobs.map(
    (job): ImpactedJob => ({
      job,
      severity: "BREAKS",
      reason: broken.get(job.key)?.message ?? "",
      path: () => [asset],
      stops: breaks.flatMap(({ link }) => (link.job === job.key && link.output !== NO_OUTPUT ? link.output : [])),
    }),
  );
  const rest = impact ?? {
    jobs: [],
    assets: [],
    brokenWithoutJob: [],
    owners: async () => [],
    completeness: completenessOf(reading, false, []),
  };
  const outputs = breaks.map(({ link }) => link.output);
  return {
    ...rest,
    jobs: [...refused, ...rest.jobs.filter(({ job }) => listed.has(job.key) || !broken.has(job.key))],
    owners: async () => sortedUnique([...(await rest.owners()), ...(await ownersOf(reading, jobs, outputs))]),
  };
}

/** Of a job that surely breaks, nothing is in doubt. */
function withoutDoubtsOver(reading: Reading, impact: Impact, broken: ReadonlySet<Key>): Impact {
  const { gaps, truncated } = impact.completeness;
  const kept = gaps.filter(({ jobKey }) => jobKey === undefined || !broken.has(jobKey));
  return { ...impact, completeness: { ...impact.completeness, ...completenessOf(reading, truncated, kept) } };
}
