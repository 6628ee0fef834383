import { describedByDbt } from "../../derive/dbt/projects.js";
import { FacetMemory } from "../../derive/facts/facet-memory.js";
import { type Facts, factsOf } from "../../derive/facts/facts.js";
import { heard } from "../../derive/layers/fold-in-layers.js";
import { environmentsOf } from "../../graph/environments.js";
import type { Dataset } from "../../graph/read/assets.js";
import type { Job } from "../../graph/read/find.js";
import type { Reading } from "../../graph/read/reading.js";
import { namesOf } from "../../graph/store/datasets.js";
import { isBelievedAbout } from "../../model/claims.js";
import { COMMON_LAYER, type Layer } from "../../model/layers.js";
import { identifyDataset } from "../../model/naming.js";
import type { Described } from "../../model/records.js";
import { endOf } from "../../model/stamp.js";
import type { Labelled } from "../../model/tags.js";
import { datasetSubject, jobSubject, lastSaid, type Subject } from "../catalog/lasting-facets.js";

/** The tags of an earlier time. A correction has a layer of its own, so only a list that was sent again is sought in the log. */

/** An import ends the lists that it does not give again. */
const BEARS_ON_TAGS = /^(?:tags?:|stop:|imported$)/;

interface Past {
  subject: Subject;
  environment: string;
  /** What an event said of the record. */
  aboutIn(facts: Facts): object | undefined;
}

/** Each of its names, with the tags that it had. `whole` must hide nothing. */
export async function namesThen(whole: Reading, dataset: Dataset): Promise<Labelled[]> {
  const [names, subject, environments] = await Promise.all([
    namesOf(whole, dataset.key),
    datasetSubject(whole, dataset),
    environmentsOf(whole),
  ]);
  return Promise.all(
    names.map((record) => {
      const { key } = identifyDataset(record, whole.naming);
      const aboutIn = (facts: Facts): object | undefined => {
        const own = isBelievedAbout(facts.sender, names) ? describedByDbt(facts).datasets.filter((one) => one.key === key) : [];
        return Object.assign({}, ...own.map(({ about }) => about));
      };
      return recordThen(whole, record, { subject, environment: environments.ofDataset(record), aboutIn });
    }),
  );
}

export async function jobThen(whole: Reading, job: Job): Promise<Labelled> {
  const aboutIn = (facts: Facts): object | undefined => describedByDbt(facts).job?.about;
  const environment = (await environmentsOf(whole)).ofJob(job.record);
  return recordThen(whole, job.record, { subject: jobSubject(whole, job), environment, aboutIn });
}

async function recordThen(
  whole: Reading,
  record: Described & Labelled,
  { subject, environment, aboutIn }: Past,
): Promise<Labelled> {
  const bound = endOf(subject.asOf);
  const layers = Object.entries(record.layers ?? { [COMMON_LAYER]: { about: record.about } });
  const fieldsOf = ({ about }: Layer): [string, [string, unknown]][] =>
    (Object.entries(about) as [string, [string, unknown]][]).filter(([field]) => BEARS_ON_TAGS.test(field));
  const idOf = (voice: string | null | undefined, field: string): string => `${voice ?? ""} ${field}`;
  const replaced = layers.flatMap(([, layer]: [string, Layer]) =>
    fieldsOf(layer).flatMap(([field, [stamp]]) =>
      stamp >= bound && (record.facetsSince?.[field] ?? bound) < bound ? idOf(layer.voice, field) : [],
    ),
  );
  const earlier = await lastSaid(whole, subject, replaced, async ({ group, value }) => {
    const [entry, activity, memory] = await Promise.all([
      whole.entry(value),
      whole.get("activities", group),
      whole.once("facet memory", async () => new FacetMemory(whole.naming)),
    ]);
    const about = Object.entries((entry?.text && aboutIn(factsOf(entry, memory, () => ""))) || {});
    return Object.fromEntries(about.map(([field, said]) => [idOf(activity?.facts.voice?.[1], field), said]));
  });
  const then = layers.map(([id, layer]: [string, Layer]) => {
    const fields = fieldsOf(layer).map(([field, said]) => [
      field,
      said[0] < bound ? said : earlier.get(idOf(layer.voice, field)),
    ]);
    return [id, { ...layer, about: Object.fromEntries(fields.filter(([, said]) => said)) }];
  });
  const { about } = heard({ layers: Object.fromEntries(then) }, environment, await environmentsOf(whole));
  return { about, firstTagged: record.firstTagged };
}
