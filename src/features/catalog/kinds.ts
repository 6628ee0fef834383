import { z } from "zod";
import type { Dataset } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import { namesOf } from "../../graph/store/datasets.js";
import { GraphAt } from "../../graph/walk/graph-at.js";
import type { Facets } from "../../ingest/events/event.js";
import { facetReader, optionalText, textAt } from "../../ingest/events/facets.js";
import { listOf } from "../../ingest/events/list-of.js";
import { consumerKindOf, type DatasetKind, linkIn } from "../../model/dataset-kinds.js";
import { isExposure } from "../../model/exposures.js";
import type { Description } from "../../model/records.js";
import { endOf, newestOf, type Stamped } from "../../model/stamp.js";
import { datasetSubject, lastingFacets } from "./lasting-facets.js";

/** Enough of a dataset to tell its kind. */
export type DatasetHead = Omit<Dataset, "columns" | "state">;

const mention = z.object({ unique_id: z.string(), type: optionalText, url: optionalText });
const readMentions = facetReader("dbt_exposures", z.object({ exposures: listOf(mention) }));

export async function kindOf(reading: Reading, dataset: DatasetHead): Promise<DatasetKind> {
  const about = await aboutOf(reading, dataset);
  const then = (about.kind || about.report) && (await replacedFacet(reading, dataset, about, "datasetType"));
  const told = then ? consumerKindOf(textAt(then, "datasetType", "datasetType")) : fromNewest(about, "kind", "datasetType");
  if (told) return told;
  if (isExposure(dataset)) return consumerKindOf((await mentionOf(reading, dataset))?.type) ?? "REPORT";
  return about.report && !(then ? then.datasetType : about["facet:datasetType"]?.[1]) ? "REPORT" : "DATASET";
}

export async function urlOf(reading: Reading, dataset: Dataset): Promise<string | undefined> {
  const about = await aboutOf(reading, dataset);
  const then = about.url && (await replacedFacet(reading, dataset, about, "dataSource"));
  const told = then ? linkIn(textAt(then, "dataSource", "uri")) : fromNewest(about, "url", "dataSource");
  return told ?? (isExposure(dataset) ? linkIn((await mentionOf(reading, dataset))?.url) : undefined);
}

/** Whether it is a model that is neither served nor trained again, so that no change can break it. */
export async function isArchived(reading: Reading, dataset: DatasetHead): Promise<boolean> {
  return fromNewest(await aboutOf(reading, dataset), "archived", "datasetType") === true;
}

async function aboutOf(reading: Reading, { key, record }: DatasetHead): Promise<Stamped<Description>> {
  return record.members.length > 1 ? newestOf((await namesOf(reading, key)).map(({ about }) => about)) : record.about;
}

/** Most facets give no value to store, so a stored one holds only while its facet is the newest. */
function fromNewest<Field extends "kind" | "url" | "archived">(
  about: Stamped<Description>,
  field: Field,
  facet: string,
): Description[Field] | undefined {
  const [stamp = "", value] = about[field] ?? [];
  return stamp >= (about[`facet:${facet}`]?.[0] ?? "") ? (value ?? undefined) : undefined;
}

/** The facet as it was at the dataset's time, if a later one has replaced it. */
async function replacedFacet(
  reading: Reading,
  dataset: DatasetHead,
  about: Stamped<Description>,
  facet: string,
): Promise<Facets | undefined> {
  const isReplaced = (about[`facet:${facet}`]?.[0] ?? "") >= endOf(dataset.asOf);
  return isReplaced ? lastingFacets(reading, await datasetSubject(reading, dataset), [facet]) : undefined;
}

/** Until its project is imported, an exposure is described only in a facet of the tables that it shows. */
async function mentionOf(reading: Reading, { key, name, asOf }: DatasetHead): Promise<z.infer<typeof mention> | undefined> {
  const graph = new GraphAt(reading, { asOf });
  const source = (await graph.into(key))[0]?.lineage.sources[0];
  if (!source) return undefined;
  const facets = await lastingFacets(reading, await datasetSubject(reading, await graph.dataset(source.dataset)), [
    "dbt_exposures",
  ]);
  return readMentions(facets)?.exposures.find(({ unique_id: id }) => id === name);
}

export async function isView(reading: Reading, { key, asOf }: Dataset): Promise<boolean> {
  const links = await new GraphAt(reading, { asOf, withoutColumns: true }).into(key);
  return links.some(({ statement }) => statement.view);
}
