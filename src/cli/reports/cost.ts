import type { Prices } from "../../client/cost-figures.js";
import { nameText } from "../../client/stand-ins.js";
import { counted } from "../../client/terminal.js";
import type { Name } from "../../model/names.js";
import type { Client } from "../client.js";
import { COMPLETENESS_FIELDS, type Completeness } from "../output/completeness.js";
import { minuteOf } from "../output/text.js";
import { allNodes, PAGE_FIELDS } from "../pages.js";
import { COST_FIELDS, type Cost, CostColumns, priceNotes } from "./cost-columns.js";
import { inWords, type Report } from "./report.js";

export interface CostRequest {
  from?: string;
  to?: string;
  prices: Prices;
  format: string;
}

export const GROUPINGS = ["principal", "job", "dataset", "day"] as const;

export interface GroupedRequest extends CostRequest {
  by: (typeof GROUPINGS)[number];
  principal?: string;
  sort: string;
}

interface CostRow {
  principal?: string | null;
  job?: Name | null;
  dataset?: Name | null;
  day?: string;
  cost: Cost;
  previous: Cost | null;
}

interface Totals {
  total: Cost;
  previous: { from: string; to: string; total: Cost } | null;
  notice: string;
}

const VARIABLES = "$from: DateTime, $to: DateTime, $prices: Prices, $after: String";
const PERIOD = "from: $from, to: $to, prices: $prices";
const PAGE = "first: 2000, after: $after";
const ENDING = `notice ${COMPLETENESS_FIELDS}`;
const SOURCES = "sources { name namespace from to periods { from to } }";

function periodText(from: string | null | undefined, to: string | undefined): string {
  return [from && `from ${minuteOf(from)}`, to && `up to ${minuteOf(to)}`].filter(Boolean).join(" ") || "in all recorded time";
}

export async function costReport(client: Client, request: GroupedRequest): Promise<Report> {
  const { by, from, to, prices, principal, sort, format } = request;
  const isNamed = by === "job" || by === "dataset";
  const answer = await allNodes<CostRow, Totals>(
    client,
    `query($by: CostGrouping!, $principal: String, $sort: CostSort!, ${VARIABLES}) {
      page: cost(by: $by, principal: $principal, sort: $sort, ${PERIOD}, ${PAGE}) {
        nodes { ${by} ${isNamed ? "{ namespace name }" : ""} cost ${COST_FIELDS} previous ${COST_FIELDS} }
        total ${COST_FIELDS} previous { from to total ${COST_FIELDS} } ${SOURCES} ${PAGE_FIELDS} ${ENDING} } }`,
    { by: by.toUpperCase(), sort: sort.toUpperCase(), principal, from, to, prices },
  );
  const { nodes, total, previous, notice } = answer;
  const columns = new CostColumns([total, previous?.total ?? total], format);
  const nameOf = (row: CostRow): string | undefined => row.principal ?? (row.job ?? row.dataset)?.name ?? row.day?.slice(0, 10);
  const riseOf = (row: CostRow): number => (row.previous ? columns.rise(row.cost, row.previous) : 0);
  const risen = nodes.reduce<CostRow | undefined>(
    (most, row) => (riseOf(row) > (most ? riseOf(most) : 0) ? row : most),
    undefined,
  );
  const compared = previous && by !== "day" ? [`previous_${columns.name()}`, "change"] : [];
  const nobody = `(no ${by})`;
  return {
    answer,
    header: [by, ...columns.header(), "runs", ...compared, ...(isNamed ? ["namespace"] : [])],
    rows: nodes.map((row) => [
      nameOf(row) ?? (format === "text" ? nobody : null),
      ...columns.cells(row.cost),
      columns.runs(row.cost),
      ...(row.previous ? [columns.cell(row.previous), columns.riseCell(row.cost, row.previous)] : []),
      ...(isNamed ? [(row.job ?? row.dataset)?.namespace] : []),
    ]),
    notes: [
      `Total ${periodText(from, to)}: ${columns.inWords(total)}, in ${counted(Math.round(total.runs), "run")}.`,
      previous
        ? `Before that, ${periodText(previous.from, previous.to)}: ${columns.inWords(previous.total)}.`
        : "To compare with the period before, give --month or --from.",
      ...(risen ? [`The largest rise is that of ${nameOf(risen) ?? nobody}: ${columns.inWords(riseOf(risen))}.`] : []),
      ...priceNotes(total, prices),
      notice,
    ],
  };
}

export async function dashboardCostReport(client: Client, { format, ...request }: CostRequest): Promise<Report> {
  const answer = await allNodes<
    { dataset: Name & { kind: string }; share: Cost; upstream: Cost },
    { shared: Cost; unshared: Cost; notice: string }
  >(
    client,
    `query(${VARIABLES}) { page: dashboardCosts(${PERIOD}, ${PAGE}) {
      nodes { dataset { namespace name kind } share ${COST_FIELDS} upstream ${COST_FIELDS} }
      shared ${COST_FIELDS} unshared ${COST_FIELDS} ${PAGE_FIELDS} ${ENDING} } }`,
    request,
  );
  const { nodes, shared, unshared, notice } = answer;
  const columns = new CostColumns([shared, unshared], format);
  return {
    answer,
    header: ["dashboard", "kind", ...columns.header(), `upstream_${columns.name()}`, "namespace"],
    rows: nodes.map(({ dataset, share, upstream }) => [
      dataset.name,
      inWords(dataset.kind),
      ...columns.cells(share),
      columns.cell(upstream),
      dataset.namespace,
    ]),
    notes: [
      `Their shares ${periodText(request.from, request.to)}: ${columns.inWords(shared)}.`,
      `Building what leads to none of them: ${columns.inWords(unshared)}.`,
      ...priceNotes(shared, request.prices),
      notice,
    ],
  };
}

interface DatasetCost extends Record<"building" | "reading" | "upstream", Cost> {
  share: Cost | null;
  parts: { nodes: { dataset: Name; building: Cost; sharedBy: number; share: Cost | null }[]; pageInfo: { hasNextPage: boolean } };
  notice: string;
  completeness: Completeness;
}

export async function datasetCostReport(client: Client, of: Name, { format, ...request }: CostRequest): Promise<Report> {
  const { dataset } = await client.query<{ dataset: { cost: DatasetCost } | null }>(
    `query($namespace: String!, $name: String!, $from: DateTime, $to: DateTime, $prices: Prices) {
      dataset(namespace: $namespace, name: $name) { cost(${PERIOD}) {
        building ${COST_FIELDS} reading ${COST_FIELDS} upstream ${COST_FIELDS} share ${COST_FIELDS} ${ENDING}
        parts(first: 10000) {
          nodes { dataset { namespace name } building ${COST_FIELDS} sharedBy share ${COST_FIELDS} } pageInfo { hasNextPage } } } } }`,
    { namespace: of.namespace, name: of.name, ...request },
  );
  if (!dataset) throw new Error(`No dataset is named "${of.name}".`);
  const { building, reading, upstream, share, parts, notice, completeness } = dataset.cost;
  const columns = new CostColumns([upstream, reading], format);
  const truncated = parts.pageInfo.hasNextPage;
  return {
    answer: { ...dataset.cost, completeness: truncated ? { ...completeness, complete: false, truncated } : completeness },
    header: ["dataset", ...columns.header(), "shared_by", ...(share ? [`share_of_${columns.name()}`] : []), "namespace"],
    rows: parts.nodes.map((part) => [
      nameText(part.dataset),
      ...columns.cells(part.building),
      part.sharedBy,
      ...(part.share ? [columns.cell(part.share)] : []),
      part.dataset.namespace,
    ]),
    notes: [
      `Building ${of.name} ${periodText(request.from, request.to)}: ${columns.inWords(building)}. Reading it: ${columns.inWords(reading)}.`,
      `Building it and all that is upstream: ${columns.inWords(upstream)}.${share ? ` Its share: ${columns.inWords(share)}.` : ""}`,
      ...priceNotes(upstream, request.prices),
      notice,
    ],
  };
}

export async function unusedReport(client: Client, { format, ...request }: CostRequest): Promise<Report> {
  const answer = await allNodes<
    { dataset: Name; need: string; building: Cost; unusedColumns: string[]; unknownColumns: string[] },
    { total: Cost; from: string | null; notice: string }
  >(
    client,
    `query(${VARIABLES}) { page: unusedCosts(${PERIOD}, ${PAGE}) {
      nodes { dataset { namespace name } need building ${COST_FIELDS} unusedColumns unknownColumns }
      total ${COST_FIELDS} from ${SOURCES} ${PAGE_FIELDS} ${ENDING} } }`,
    request,
  );
  const { nodes, total, from, notice } = answer;
  const columns = new CostColumns([total, ...nodes.map(({ building }) => building)], format);
  const unused = nodes.filter(({ need }) => need === "UNUSED").length;
  return {
    answer,
    header: ["dataset", "table", ...columns.header(), "unused_columns", "columns_not_known", "namespace"],
    rows: nodes.map(({ dataset, need, building, unusedColumns, unknownColumns }) => [
      dataset.name,
      need === "UNKNOWN" ? "not known" : inWords(need),
      ...columns.cells(building),
      unusedColumns.join(", "),
      unknownColumns.join(", "),
      dataset.namespace,
    ]),
    notes: [
      `Building ${counted(unused, "unused table")} ${periodText(from, request.to)}: ${columns.inWords(total)}.`,
      ...priceNotes(total, request.prices),
      notice,
    ],
  };
}
