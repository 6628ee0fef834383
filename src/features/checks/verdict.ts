import { assetOf, type Dataset } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { sourceIn } from "../../graph/walk/column-steps.js";
import { type Completeness, completenessOf, type Gap } from "../../graph/walk/completeness.js";
import type { Graph } from "../../graph/walk/graph-at.js";
import { ROWS } from "../../graph/walk/row-counts.js";
import { columnsOverlap } from "../../model/columns.js";
import type { Key } from "../../model/hash.js";
import type { GapKind } from "../../model/lineage.js";
import { type Name, sortedUnique } from "../../model/names.js";
import { once } from "../../model/once.js";
import type { Micros } from "../../model/time.js";
import type { SqlFinding } from "../../sql-lineage/types.js";
import type { RegisteredConsumer } from "../contracts/consumers.js";
import type { ProposedTable } from "../contracts/edited-tables.js";
import { promiseAlterations } from "../contracts/merge-gate.js";
import type { PromiseFolder } from "../generated/types.js";
import { type ChangeKind, type Impact, impactOf } from "../impact/impact.js";
import type { Break } from "../impact/refusals.js";
import { currentOwnersOf } from "../promises/contract-labels.js";
import { changeImpact, MOST_NODES_CHECKED } from "./change-impact.js";
import { misfitReaders, withBreaks } from "./refused-readers.js";

/** One way in which a proposal differs from today. */
export interface Alteration {
  dataset: Dataset;
  /** Left out when it concerns the dataset's rows. */
  column?: string;
  /** Left out for an added column, and with `sql`, `rule` or `doubt`. */
  change?: ChangeKind;
  /** Something for which the database would refuse the proposed SQL. */
  sql?: SqlFinding;
  /** Where it is known to give the column another type. */
  types?: { from: string; to: string };
  /** Old rows have no value for the added column. */
  lacksValue?: boolean;
  /** The promise, or the rule of dbt's, that it breaks. With `warns`, that does not fail. */
  rule?: "CONTRACT" | "DEPRECATED" | "SCHEMA_CHANGE" | "MISSING_TABLE" | "SETTING";
  warns?: boolean;
  /** The id of the contract in force that it is about, and those who rely on it. */
  contract?: string;
  registered?: RegisteredConsumer[];
  /** Why the proposal could not be seen into. */
  doubt?: GapKind;
  message: string;
  violatesMode?: boolean;
  /** The id of the dbt node that it is in, and the label of the statement if it is not in the node's own SQL. */
  node?: string;
  part?: string;
  /** The line of the SQL that `sql` points at. */
  excerpt?: string;
}

export interface Finding extends Alteration {
  kind: string;
  subject: string;
  impact?: Impact;
  fails: boolean;
  /** The reason for which it was accepted. */
  accepted?: string;
}

/** A break that is meant. */
export interface Acceptance {
  kind: string;
  subject: string;
  reason: string;
}

export interface Check {
  verdict: "PASS" | "FAIL" | "UNKNOWN";
  findings: Finding[];
  completeness: Completeness;
  newDatasets: Name[];
  sentBy: string[];
  owners(): Promise<string[]>;
}

/** What every kind of check takes. */
export interface Terms {
  activeSince?: Micros;
  accepted: readonly Acceptance[];
  /** As they will be after the merge. */
  contracts?: PromiseFolder;
}

export interface Proposed {
  alterations: readonly Alteration[];
  /** The gaps in what is known of the proposal itself. */
  doubts: readonly Gap[];
  tables: readonly ProposedTable[];
}

/** Follows each alteration through `graph`. */
export async function judge(
  reading: Reading,
  graph: Graph,
  { alterations, doubts, tables }: Proposed,
  terms: Terms,
): Promise<Check> {
  const misfits = new Map<Key, Promise<Break[]>>();
  const breaksBy = async ({ dataset: { key }, column, change, rule, sql }: Alteration): Promise<Break[]> => {
    if (column === undefined || rule || sql || (change && change !== "DROP")) return [];
    const all = await once(misfits, key, () => misfitReaders(reading, graph, key, tables));
    return all.filter(({ finding }) => finding.kind === "COLUMN_COUNT" || columnsOverlap(finding.name, column));
  };
  const findings = await Promise.all(
    alterations.map(async (alteration) => {
      const { dataset, column, change } = alteration;
      const [asset, breaks] = [assetOf(dataset, column), await breaksBy(alteration)];
      const impact = change && (await changeImpact(reading, graph, asset, change, "exposures"));
      return findingOf(alteration, breaks.length > 0 ? await withBreaks(reading, asset, impact, breaks) : impact, terms.accepted);
    }),
  );
  const promised = await promiseAlterations(reading, graph, findings, tables, terms);
  return verdictOf(reading, [...findings, ...promised.map((one) => findingOf(one, undefined, terms.accepted))], doubts);
}

export function findingOf(alteration: Alteration, impact: Impact | undefined, acceptances: readonly Acceptance[]): Finding {
  const { dataset, column, change, sql, rule, warns, doubt, violatesMode, node } = alteration;
  const consumers = impact?.registered?.flatMap(({ consumer, severity }) => (severity === "BREAKS" ? consumer : [])) ?? [];
  const jobless = [...(impact?.brokenWithoutJob ?? []), ...consumers].map(({ name }) => name);
  const message = alteration.message + (jobless.length > 0 ? ` That breaks ${jobless.join(", ")}.` : "");
  const breaks = jobless.length > 0 || (impact?.jobs.some(({ severity }) => severity === "BREAKS") ?? false);
  const fails = breaks || Boolean(violatesMode || sql || (rule && !warns));
  const kind = sql?.kind ?? rule ?? change ?? (doubt ? "UNKNOWN" : "ADD");
  // A test or an operation has no table, and goes by its own name.
  const owner = /^(?:test|operation|unit_test)\./.test(node ?? "") ? (node?.split(".", 3).join(".") ?? "") : dataset.name;
  const ending = (column ?? sql?.name) ? `.${column ?? sql?.name}` : "";
  const subject = owner.slice(owner.lastIndexOf(".") + 1) + ending;
  const endsWith = (whole: string, end: string): boolean => `.${whole}`.toLowerCase().endsWith(`.${end}`.toLowerCase());
  const isMeant = (line: Acceptance): boolean =>
    line.kind.toUpperCase() === kind && endsWith(owner + ending, line.subject) && endsWith(line.subject, subject);
  const blocks = fails || warns || doubt !== undefined || impact?.completeness.complete === false;
  const accepted = blocks ? acceptances.find(isMeant)?.reason : undefined;
  return { ...alteration, kind, subject, message, impact, fails: fails && accepted === undefined, accepted };
}

export function verdictOf(reading: Reading, findings: Finding[], doubts: readonly Gap[]): Check {
  const open = findings.filter(({ accepted }) => accepted === undefined);
  const answers = open.flatMap(({ impact }) => impact?.completeness ?? []);
  const own = open.flatMap(({ doubt: kind, message, dataset }): Gap[] =>
    kind ? [{ kind, message, datasetKey: dataset.record.exists ? dataset.key : undefined }] : [],
  );
  const completeness = completenessOf(
    reading,
    answers.some(({ truncated }) => truncated),
    [...doubts, ...own, ...answers.flatMap(({ gaps }) => gaps)],
  );
  const verdict = findings.some(({ fails }) => fails) ? "FAIL" : completeness.complete ? "PASS" : "UNKNOWN";
  const owners = async (): Promise<string[]> =>
    sortedUnique([
      ...(await Promise.all(findings.map(({ impact }) => impact?.owners() ?? []))).flat(),
      ...(
        await Promise.all(findings.map(({ contract, dataset }) => (contract ? currentOwnersOf(reading, dataset.key) : [])))
      ).flat(),
      ...registeredIn(findings).flatMap(({ owner }) => owner ?? []),
    ]);
  return { verdict, findings, completeness, newDatasets: [], sentBy: [], owners };
}

export function registeredIn(findings: readonly Finding[]): RegisteredConsumer[] {
  const all = findings.flatMap(({ registered = [], impact }) => [
    ...registered,
    ...(impact?.registered ?? []).map(({ consumer }) => consumer),
  ]);
  return [...new Set(all)];
}

/** Where a dataset's list may lack columns, the others that its readers use. */
export async function columnsOnlyRead(graph: Graph, dataset: Dataset): Promise<string[]> {
  if (dataset.state?.complete) return [];
  const used = (await graph.outOf(dataset.key)).flatMap(({ lineage }) => {
    const source = sourceIn(lineage, dataset.key);
    const doubtful = lineage.gaps.flatMap(({ sources, sourceColumn }) =>
      sources.includes(dataset.key) ? (sourceColumn ?? []) : [],
    );
    return [...(source?.named ?? []), ...(source?.edges.map(({ from }) => from) ?? []), ...doubtful];
  });
  const distinct = new Map(used.sort().map((name) => [name.toLowerCase(), name]));
  return [...distinct.values()].filter((name) => !dataset.columns.some((column) => columnsOverlap(column.name, name)));
}

/** A full list of columns drops any that nobody has told us of. These gaps may hide a reader of one. */
export async function gapsOverUnlisted(reading: Reading, graph: Graph, dataset: Dataset): Promise<Gap[]> {
  if (dataset.state?.complete) return [];
  return (await impactOf(reading, graph, assetOf(dataset, ROWS), "DROP", MOST_NODES_CHECKED)).completeness.gaps;
}
