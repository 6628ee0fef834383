import { counted, plain } from "../../client/terminal.js";
import { COLUMN_IDS_FACET } from "../../model/column-ids.js";
import type { Name } from "../../model/names.js";
import type { Column } from "../../model/records.js";
import { analyzeSql } from "../../sql-lineage/analyze.js";
import type { Client } from "../client.js";
import { waitUntilVisible } from "../event-sender.js";
import { allNodes, PAGE_FIELDS } from "../pages.js";
import { EventWriter, SPEC, type StandardFacet } from "./events.js";
import { type Item, sendItems, unlessForbidden } from "./items.js";

/** A column of another dataset that feeds this one. Without `field`, it is not known which. */
export interface Feed extends Name {
  field?: string;
  /** One of `columns`. Left out when it only chooses rows. */
  to?: string;
  /** Stands for `to` for good, where that is made from a title. */
  toId?: string;
  how: "IDENTITY" | "TRANSFORMATION" | "FILTER";
}

/** A chart, a model or the like: a dataset, and a job with no runs that says where it comes from. */
export interface Declaration extends Name {
  /** Such as `chart 12`. It lasts when the name changes. */
  id: string;
  /** A second job that gives the dataset more columns. The first has the dataset's own name. */
  job?: string;
  type: { datasetType: string; subType?: string };
  url?: string;
  description?: string;
  owners: string[];
  /** Left out when they are not known. */
  columns?: Column[];
  inputs: Name[];
  sql?: string;
  dialect?: string;
  feeds?: Feed[];
  /** What could not be read, in sentences. They become a gap. */
  problems: string[];
  /** Something that it depends on is out of sight, so it must not replace what was known. */
  isPartial?: boolean;
}

/** One reading of a tool. */
export interface ToolReading {
  tool: string;
  namespace: string;
  declarations: readonly Declaration[];
  /** Those of the ids that were imported before and are missing now, which have surely been deleted. */
  deletedAmong(ids: readonly string[]): Promise<string[]>;
}

const KNOWN = `query ($source: String!, $after: String) {
  page: importedItems(source: $source, first: 2000, after: $after) { nodes { id digest } ${PAGE_FIELDS} } }`;
const LINES_SHOWN = 20;

export async function sendDeclarations(
  client: Client,
  { tool, namespace, declarations, deletedAmong }: ToolReading,
): Promise<void> {
  const writer = new EventWriter(`urn:headwater:${tool.toLowerCase()}`);
  await waitUntilVisible(client);
  const listed = await unlessForbidden(() =>
    allNodes<{ id: string; digest: string | null }>(client, KNOWN, { source: namespace }),
  );
  const known = new Set(listed?.nodes.flatMap(({ id, digest }) => (digest ? id : [])));
  const sent = declarations.filter(({ id, isPartial }) => !isPartial || (listed && !known.has(id)));
  const read = new Set(declarations.map(({ id }) => id));
  const deleted = new Set(await deletedAmong([...known].filter((id) => !read.has(id))));
  const items = sent.map((declaration) => itemOf(writer, tool, declaration));
  await sendItems(client, { source: namespace, writer, items, wouldList: (id) => deleted.has(id) });
  const settled = new Set([...sent.map(({ id }) => id), ...deleted]);
  const kept = [...new Set([...known, ...read])].filter((id) => !settled.has(id));
  warn(`Kept ${counted(kept.length, "item")} unchanged that could not be read in full, nor taken for deleted:`, kept);
  const gaps = sent.flatMap((one) =>
    unreadOf(one)
      .slice(0, 1)
      .map((problem) => `${one.job ?? one.name}: ${problem}`),
  );
  warn(`${counted(gaps.length, "item")} could not be read in full, and answers that depend on that will say so:`, gaps);
}

function warn(title: string, lines: readonly string[]): void {
  const more = lines.length > LINES_SHOWN ? [`and ${lines.length - LINES_SHOWN} more`] : [];
  if (lines.length > 0) console.error(plain([title, ...lines.slice(0, LINES_SHOWN), ...more].join("\n  ")));
}

function unreadOf({ problems, sql, dialect }: Declaration): string[] {
  const gaps = sql === undefined ? [] : analyzeSql(sql, { dialect }).gaps;
  return [...problems, ...gaps.flatMap(({ kind, message }) => (kind === "SQL_NOT_PARSED" ? message : []))];
}

function itemOf(writer: EventWriter, tool: string, declaration: Declaration): Item {
  const { id, namespace, name, job, type, url, description, owners, columns, sql, dialect, feeds = [], problems } = declaration;
  /** A facet lasts until it is replaced, so one that is no longer given is deleted. */
  const lasting = (kind: StandardFacet, content: object | undefined | false): object =>
    writer.facet(kind, content || { _deleted: true });
  const ownership = { owners: owners.map((owner) => ({ name: owner })) };
  const inputs = new Map(
    [...declaration.inputs, ...feeds].map((one) => [
      `${one.namespace} ${one.name}`,
      { namespace: one.namespace, name: one.name },
    ]),
  );
  // An event that names no source would leave the last one's in force.
  const hasNoSource = inputs.size === 0 && unreadOf(declaration).length === 0;
  const shape = {
    schema: columns && writer.facet("SchemaDatasetFacet", { fields: columns }),
    lineage: hasNoSource
      ? writer.ownFacet({ _schemaURL: `${SPEC}/facets/1-0-0/LineageFacet.json#/$defs/LineageDatasetFacet`, inputs: [] })
      : undefined,
  };
  const ids = new Map(feeds.flatMap(({ to, toId }) => (to && toId ? [[to, { name: to, id: toId }] as const] : [])));
  const own = {
    [COLUMN_IDS_FACET]: ids.size > 0 ? writer.ownFacet({ columns: [...ids.values()] }) : undefined,
    datasetType: writer.facet("DatasetTypeDatasetFacet", type),
    dataSource: url && writer.facet("DatasourceDatasetFacet", { name: tool, uri: url }),
    documentation: lasting("DocumentationDatasetFacet", description !== undefined && { description }),
    ownership: writer.facet("OwnershipDatasetFacet", ownership),
    columnLineage: lasting("ColumnLineageDatasetFacet", feeds.length > 0 && columnLineageOf(feeds, columns)),
  };
  const facets = {
    jobType: writer.facet("JobTypeJobFacet", {
      processingType: "BATCH",
      integration: tool.toUpperCase(),
      jobType: type.datasetType,
    }),
    ownership: writer.facet("OwnershipJobFacet", ownership),
    sql: lasting("SQLJobFacet", sql !== undefined && { query: sql, dialect }),
    extractionError:
      problems.length > 0 ? writer.shortfall([...new Set(problems)].join(" ")) : lasting("ExtractionErrorRunFacet", false),
  };
  return {
    id,
    owns: job ? [] : [{ namespace, name }],
    keepsIdentity: true,
    job: { namespace, name: job ?? name, facets },
    inputs: [...inputs.values()],
    outputs: [{ namespace, name, facets: job ? shape : { ...shape, ...own } }],
  };
}

/** It lists every column, so that one which another job gives is not taken for a part of this job's `*`. */
function columnLineageOf(feeds: readonly Feed[], columns: readonly Column[] = []): object {
  const fields = new Map(columns.map(({ name }) => [name, { inputFields: [] as object[] }]));
  const dataset: object[] = [];
  for (const { namespace, name, field = "*", to, how } of feeds) {
    const input = { namespace, name, field, transformations: [{ type: how === "FILTER" ? "INDIRECT" : "DIRECT", subtype: how }] };
    if (to === undefined) dataset.push(input);
    else fields.get(to)?.inputFields.push(input);
  }
  return { fields: Object.fromEntries(fields), dataset };
}
