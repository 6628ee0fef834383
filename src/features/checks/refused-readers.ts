import { loadedEventOf } from "../../derive/activities/merged-event.js";
import { bindNames } from "../../derive/lineage/binding.js";
import type { Asset } from "../../graph/read/assets.js";
import { jobByKey } from "../../graph/read/find.js";
import type { Reading } from "../../graph/read/reading.js";
import { sourceIn } from "../../graph/walk/column-steps.js";
import { completenessOf } from "../../graph/walk/completeness.js";
import type { Graph, Link } from "../../graph/walk/graph-at.js";
import type { Key } from "../../model/hash.js";
import { sortedUnique } from "../../model/names.js";
import { NO_OUTPUT, type Statement } from "../../model/records.js";
import type { SqlFinding, TableSchema, TypedColumn } from "../../sql-lineage/types.js";
import { sqlOf, textOfRun } from "../changes/literals/texts.js";
import type { ProposedTable } from "../contracts/edited-tables.js";
import { type Impact, type ImpactedJob, ownersOf } from "../impact/impact.js";

/** Lineage shows who names a column. Only a reader's SQL shows whether it still runs beside a new one, or with a `*` of another width. */

/** A reader whose SQL would be refused. */
export interface Break {
  link: Link;
  finding: SqlFinding;
}

/** The columns that a dataset has at some time. */
export type ColumnsOf = (key: Key) => Promise<{ columns: readonly TypedColumn[]; complete: boolean } | undefined>;

/** Why the database would refuse a statement's SQL at any of the times `afterwards`, and not today. */
export async function newRefusals(
  reading: Reading,
  statement: Statement,
  today: ColumnsOf,
  afterwards: readonly ColumnsOf[],
): Promise<SqlFinding[]> {
  const activity = await reading.get("activities", statement.activity);
  const text = activity && (await textOfRun(reading, statement));
  if (!activity || !text) return [];
  const { reads, writes, dialect } = await bindNames(reading, await loadedEventOf(reading, activity));
  const named = [...[...reads].map(([name, [key]]) => [name, key] as const), ...writes];
  const findingsWith = async (columnsOf: ColumnsOf): Promise<SqlFinding[]> => {
    const schemas: TableSchema[] = [];
    for (const [table, key] of named) {
      const { columns = [], complete = false } = (key && (await columnsOf(key))) || {};
      schemas.push({
        table,
        columns: columns.map(({ name }) => name),
        types: columns.map(({ type }) => type),
        partial: !complete,
      });
    }
    return (await reading.sql.analyze(sqlOf(text), { dialect, schemas, strict: true })).findings;
  };
  const old = new Set((await findingsWith(today)).map(({ message }) => message));
  const found: SqlFinding[] = [];
  for (const columnsOf of afterwards) found.push(...(await findingsWith(columnsOf)).filter(({ message }) => !old.has(message)));
  return found;
}

/** A table's readers in which a name becomes ambiguous, or a `*` no longer fits, once `tables` have their new columns. */
export async function misfitReaders(
  reading: Reading,
  graph: Graph,
  key: Key,
  tables: readonly ProposedTable[],
): Promise<Break[]> {
  const today: ColumnsOf = async (one) => {
    const dataset = (await reading.get("datasets", one)) && (await graph.dataset(one));
    return dataset && { columns: dataset.columns.map(({ name }) => ({ name })), complete: dataset.state?.complete ?? false };
  };
  const proposed: ColumnsOf = async (one) => {
    const after = tables.find(({ dataset }) => dataset.key === one)?.after;
    return after ? { ...after, columns: after.columns.map(({ name }) => ({ name })) } : today(one);
  };
  const mayMisfit = ({ lineage, statement }: Link): boolean =>
    statement.activity !== "" && (lineage.sources.length > 1 || !!sourceIn(lineage, key)?.edges.some(({ byStar }) => byStar));
  // Against a list that may lack columns, any would seem new.
  const links = (await today(key))?.complete ? (await graph.outOf(key)).filter(mayMisfit) : [];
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
