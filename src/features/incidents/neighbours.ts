import type { Reading } from "../../graph/read/reading.js";
import { GraphAt, type Link } from "../../graph/walk/graph-at.js";
import { oneOffsAmong } from "../../graph/walk/observed-lineage.js";
import type { Key } from "../../model/hash.js";
import { NO_OUTPUT } from "../../model/records.js";

/** The way that trouble spreads: by today's lineage, less what somebody ran once. */

export function graphOf(reading: Reading, withoutColumns = true): Promise<GraphAt> {
  const id = `graph of incidents|${withoutColumns}`;
  return reading.once(id, async () => new GraphAt(reading, { withoutOneOffs: true, withoutColumns }));
}

export async function sourcesOf(reading: Reading, key: Key): Promise<Key[]> {
  const links = await (await graphOf(reading)).into(key);
  const oneOffs = await oneOffsAmong(reading, links);
  const sources = links.flatMap(({ job, lineage }) => (oneOffs.has(job) ? [] : lineage.sources.map(({ dataset }) => dataset)));
  return [...new Set(sources)].filter((source) => source !== key);
}

export function outputsOf(links: readonly Link[], source: Key): Key[] {
  return [...new Set(links.map(({ output }) => output))].filter((output) => output !== NO_OUTPUT && output !== source);
}
