import type { Reading } from "../../graph/read/reading.js";
import { sourceIn } from "../../graph/walk/column-steps.js";
import { flowsOfJob } from "../../graph/walk/flows.js";
import type { Key } from "../../model/hash.js";
import { NO_OUTPUT } from "../../model/records.js";
import { trimmed } from "../../model/shared-values.js";
import type { Micros } from "../../model/time.js";
import { type Builder, buildersOf, type Sketch, sketchesOf } from "../catalog/sketches.js";
import { sourcesIn } from "../imports/read-sources.js";
import { Shelf } from "../kept/shelf.js";
import { endReads } from "./end-reads.js";
import type { Use } from "./ways.js";

const HIDDEN = "Something that is hidden from you is built from it.";
const EXPORTED = "It is copied to another system, for which no query history has been imported.";

/** Of all that has ever read a dataset: the outputs, the jobs that may have only read, and those of which any output may have. */
interface Readers {
  outputs: readonly Key[];
  readOnlyJobs: readonly Key[];
  wideJobs: readonly Key[];
}

const READERS = new Shelf({
  basis: "dataset",
  async work(reading, key: Key): Promise<Readers> {
    const readers = (await reading.scan("readers", { group: key })).map(({ value }) => value);
    const distinct = (keys: Key[]): readonly Key[] => trimmed([...new Set(keys)]);
    return {
      outputs: distinct(readers.flatMap(({ output }) => (output && output !== NO_OUTPUT ? output : []))),
      readOnlyJobs: distinct(readers.flatMap(({ job, output }) => (output && output !== NO_OUTPUT ? [] : job))),
      wideJobs: distinct(readers.flatMap(({ job, output }) => (output ? [] : job))),
    };
  },
});

/** Every use of these datasets, today or by a read since a time. All are read together. */
export async function usesOf(reading: Reading, sources: readonly Sketch[], since: Micros | undefined): Promise<Use[]> {
  const known = await READERS.getAll(
    reading,
    sources.map(({ key }) => key),
  );
  const readers = await Promise.all(
    known.map(async ({ outputs, readOnlyJobs, wideJobs }, index) => {
      const source = sources[index] as Sketch;
      if (readOnlyJobs.length === 0) return { source, outputs, reads: [] };
      const [reads, ofWideJobs] = await Promise.all([
        endReads(reading, source.key, readOnlyJobs, since),
        Promise.all(wideJobs.map((job) => flowsOfJob(reading, job))),
      ]);
      const others = ofWideJobs.flat().flatMap(({ output }) => (output === NO_OUTPUT ? [] : output));
      return { source, outputs: [...new Set([...outputs, ...others])], reads };
    }),
  );
  const keys = [...new Set(readers.flatMap(({ outputs }) => outputs))];
  const builders = new Map((await buildersOf(reading, keys)).map((all, index) => [keys[index], all]));
  const built = keys.filter((key) => builders.get(key)?.length);
  const sketches = new Map((await sketchesOf(reading, built)).map((sketch) => [sketch.key, sketch]));
  const uses: Use[] = [];
  const doubted: Promise<unknown>[] = [];
  for (const { source, outputs, reads } of readers) {
    for (const read of reads) uses.push({ source, read });
    for (const key of outputs) {
      const [output, all = []] = [sketches.get(key), builders.get(key)];
      for (const build of all) {
        if (!output || !sourceIn(build.lineage, source.key)) continue;
        const use = { source, build, output, unseen: output.isHidden ? HIDDEN : undefined };
        uses.push(use);
        if (!output.isHidden && output.namespace !== source.namespace)
          doubted.push(isUnwatched(reading, output, all).then((is) => Object.assign(use, is && { unseen: EXPORTED })));
      }
    }
  }
  await Promise.all(doubted);
  return uses;
}

/** Whether its readers cannot be known. The models of a BI tool lead on to its charts, and are no such case. */
async function isUnwatched(reading: Reading, { liveKind, namespaces }: Sketch, builders: readonly Builder[]): Promise<boolean> {
  if (liveKind !== "DATASET" || builders.every(({ isDeclaredView }) => isDeclaredView)) return false;
  return (await reading.once(`sources in|${JSON.stringify(namespaces)}`, () => sourcesIn(reading, namespaces))).length === 0;
}
