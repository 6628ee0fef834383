import { nameText } from "../../client/stand-ins.js";
import { counted } from "../../client/terminal.js";
import type { AssetName } from "../asset-name.js";
import type { Client } from "../client.js";
import { COMPLETENESS_FIELDS, type Completeness } from "../output/completeness.js";
import { runText } from "../output/impact.js";
import type { Cell } from "../output/table.js";
import { allNodes, PAGE_FIELDS } from "../pages.js";
import type { Report } from "./report.js";

export interface ReadsRequest {
  of: AssetName;
  from?: string;
  to?: string;
}

interface Read {
  at: string;
  certain: boolean;
  rowCount: number | null;
  view: AssetName | null;
  run: { id: string; state: string; principal: string | null; job: { namespace: string; name: string } };
}

interface ReadCount {
  certain: number;
  uncertain: number;
  lastAt: string | null;
}

interface Usage {
  total: ReadCount;
  principals: { nodes: { principal: string | null; reads: ReadCount }[]; pageInfo: { hasNextPage: boolean } };
  columns: { column: string; reads: ReadCount }[];
  unreadColumns: string[];
  unusualReads: { nodes: { read: Read; usualRowCount: number }[]; pageInfo: { hasNextPage: boolean } };
  notice: string;
  completeness: Completeness;
}

const READ_FIELDS = "{ at certain rowCount view { namespace name } run { id state principal job { namespace name } } }";
const SOURCE_FIELDS = "sources { name namespace from to periods { from to } }";
const COUNT_FIELDS = "{ certain uncertain lastAt }";

export async function readsReport(client: Client, request: ReadsRequest): Promise<Report> {
  const answer = await allNodes<Read, { notice: string }>(
    client,
    `query($of: AssetRef!, $from: DateTime, $to: DateTime, $after: String) {
      page: reads(of: $of, from: $from, to: $to, first: 2000, after: $after) {
        nodes ${READ_FIELDS} notice ${SOURCE_FIELDS} ${PAGE_FIELDS} ${COMPLETENESS_FIELDS} } }`,
    request,
  );
  return {
    answer,
    header: ["at", "principal", "job", "state", "certain", "rows", "run", "view"],
    rows: answer.nodes.map(({ at, certain, rowCount, run, view }) => [
      at,
      run.principal,
      nameText(run.job),
      run.state.toLowerCase(),
      certain ? "yes" : "no",
      rowCount,
      runText(run),
      view && nameText(view),
    ]),
    notes: [`${counted(answer.nodes.length, "read")}.`, answer.notice],
  };
}

export async function usageReport(client: Client, request: ReadsRequest): Promise<Report> {
  const { usage } = await client.query<{ usage: Usage }>(
    `query($of: AssetRef!, $from: DateTime, $to: DateTime) { usage(of: $of, from: $from, to: $to) {
      total ${COUNT_FIELDS}
      principals(first: 10000) { nodes { principal reads ${COUNT_FIELDS} } pageInfo { hasNextPage } }
      columns { column reads ${COUNT_FIELDS} } unreadColumns
      unusualReads(first: 10000) { nodes { read ${READ_FIELDS} usualRowCount } pageInfo { hasNextPage } }
      notice ${SOURCE_FIELDS} ${COMPLETENESS_FIELDS} } }`,
    request,
  );
  const { total, principals, columns, unreadColumns, unusualReads, notice, completeness } = usage;
  const cutOff = principals.pageInfo.hasNextPage || unusualReads.pageInfo.hasNextPage;
  const cells = ({ certain, uncertain, lastAt }: ReadCount): Cell[] => [certain, uncertain, lastAt];
  return {
    answer: { ...usage, completeness: cutOff ? { ...completeness, complete: false, truncated: true } : completeness },
    header: ["kind", "name", "reads", "possible_reads", "last_read", "note"],
    rows: [
      ...principals.nodes.map(({ principal, reads }) => [
        "principal",
        principal,
        ...cells(reads),
        principal === null ? "the runs name nobody" : "",
      ]),
      ...columns.map(({ column, reads }) => ["column", column, ...cells(reads), unreadColumns.includes(column) ? "unread" : ""]),
      ...unusualReads.nodes.map(({ read: { run, at, rowCount, certain }, usualRowCount }) => [
        "unusual read",
        nameText(run.job),
        Number(certain),
        Number(!certain),
        at,
        `${rowCount} rows against a usual ${usualRowCount}, in run ${runText(run)}${run.principal === null ? "" : ` by ${run.principal}`}`,
      ]),
    ],
    notes: [`${counted(total.certain + total.uncertain, "read")}.`, notice],
  };
}
