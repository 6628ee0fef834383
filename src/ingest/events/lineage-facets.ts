import { z } from "zod";
import type { Key } from "../../model/hash.js";
import { compareText, type Name } from "../../model/names.js";
import { type Identity, jobKey, runKey } from "../../model/naming.js";
import type { JobInputs, JobReference, StatedEdge, StatedLineage, StatedSource } from "../../model/stated-lineage.js";
import type { Facets } from "./event.js";
import { facetReader, optionalText } from "./facets.js";
import { isObject } from "./json-text.js";
import { listOf } from "./list-of.js";

export type Identify = (name: Name) => Identity;

/** What reading a facet needs to know of its event. */
export interface FacetContext {
  identify: Identify;
  /** The event's own job. */
  job?: Name;
  /** Gathers the other jobs that are named as sources. */
  sourceJobs?: Set<Key>;
}

/** These decide rows, even where a producer repeats them under every column. */
const ROW_SUBTYPES = new Set(["JOIN", "FILTER", "GROUP_BY", "SORT"]);

const transformation = z.object({
  type: optionalText,
  subtype: optionalText,
  description: optionalText,
  masking: z.boolean().optional().catch(undefined),
});

const input = z.object({
  namespace: z.string().nullish(),
  name: z.string().nullish(),
  type: optionalText,
  runId: optionalText,
  field: optionalText,
  transformations: listOf(transformation).nullish(),
});

type Input = z.infer<typeof input>;

/** An object as a list of pairs, so that a column called `__proto__` is kept. */
function pairsOf<T>(value: z.ZodType<T>): z.ZodType<[string, T][]> {
  return z.preprocess(
    (fields) => (isObject(fields) ? Object.entries(fields) : (fields ?? [])),
    listOf(z.tuple([z.string(), value])),
  );
}

const readColumnLineageFacet = facetReader(
  "columnLineage",
  z.object({
    fields: pairsOf(
      z.object({
        inputFields: listOf(input).nullish(),
        transformationType: optionalText,
        transformationDescription: optionalText,
      }),
    ).optional(),
    dataset: listOf(input).nullish(),
  }),
);

const target = z.object({ inputs: listOf(input).nullish(), fields: pairsOf(z.object({ inputs: listOf(input) })).optional() });
const readDatasetLineageFacet = facetReader("lineage", target);
const readJobLineageFacet = facetReader(
  "lineage",
  z.object({
    entries: listOf(target.extend({ namespace: optionalText, name: optionalText, type: optionalText, runId: optionalText })),
  }),
);

const isJob = ({ type }: Pick<Input, "type">): boolean => type?.toUpperCase() === "JOB";

/** The event's own job may be named, or left unnamed. */
function jobReference({ namespace, name, runId }: Input, own: Name | undefined): JobReference {
  const other = name && (name !== own?.name || (namespace ?? own.namespace) !== own.namespace);
  const job = other ? { key: jobKey({ namespace: namespace ?? own?.namespace ?? "", name }), name } : undefined;
  return { job, run: job && runId ? runKey(runId) : undefined };
}

class StatedLineageBuilder {
  readonly #context: FacetContext;
  readonly #sources = new Map<Key, StatedSource>();
  readonly #seen = new Set<string>();
  readonly #jobs: NonNullable<StatedLineage["jobs"]> = [];
  readonly #nameless = new Set<string | null>();
  readonly #vague: NonNullable<StatedLineage["vague"]> = [];

  constructor(context: FacetContext) {
    this.#context = context;
  }

  add(given: Input, to: string | null, deprecated: Partial<StatedEdge> = {}): void {
    const { namespace, name } = given;
    if (isJob(given)) {
      const reference = jobReference(given, this.#context.job);
      if (reference.job) this.#context.sourceJobs?.add(reference.job.key);
      this.#jobs.push([to, reference]);
    } else if (!name || typeof namespace !== "string") this.#nameless.add(to);
    else this.#addDataset(this.#context.identify({ namespace, name }), given, to, deprecated);
  }

  #addDataset(identity: Identity, { field, transformations }: Input, to: string | null, deprecated: Partial<StatedEdge>): void {
    const source = this.#sources.get(identity.key) ?? {
      key: identity.key,
      namespace: identity.namespace,
      name: identity.name,
      edges: [],
    };
    this.#sources.set(identity.key, source);
    if (!field || field === "*") {
      if (to !== null) this.#vague.push([to, identity.key]);
      return;
    }
    const edges = transformations?.length
      ? transformations.map((step) => edgeOf(field, to, step))
      : [{ from: field, to, ...deprecated }];
    for (const edge of edges) {
      const signature = `${identity.key}${edge.kind} ${field.length} ${edge.to?.length} ${field}${edge.to}${edge.subtype ?? ""}`;
      if (!this.#seen.has(signature)) source.edges.push(edge);
      this.#seen.add(signature);
    }
  }

  build(columns: string[]): StatedLineage {
    return {
      sources: [...this.#sources.values()].sort((a, b) => compareText(a.key, b.key)),
      columns,
      jobs: this.#jobs.length > 0 ? this.#jobs : undefined,
      nameless: this.#nameless.size > 0 ? [...this.#nameless] : undefined,
      vague: this.#vague.length > 0 ? this.#vague : undefined,
    };
  }
}

function edgeOf(from: string, to: string | null, step: z.infer<typeof transformation>): StatedEdge {
  const type = step.type?.toUpperCase();
  const subtype = step.subtype?.toUpperCase();
  const kind = type === "DIRECT" || type === "INDIRECT" ? type : undefined;
  const decidesRows = to === null || (kind === "INDIRECT" && ROW_SUBTYPES.has(subtype ?? ""));
  return {
    from,
    to: decidesRows ? null : to,
    kind: decidesRows && kind ? "INDIRECT" : kind,
    // Spark calls the filter of a JDBC read IDENTITY, which says nothing of how it decides rows.
    subtype: decidesRows && kind === "DIRECT" ? undefined : subtype,
    expression: step.description,
    masking: step.masking || undefined,
  };
}

const isColumn = (name: string): boolean => name !== "" && name !== "*";

export function readColumnLineage(facets: Facets, identify: Identify): StatedLineage | null | undefined {
  const facet = readColumnLineageFacet(facets);
  if (!facet) return facet;
  const builder = new StatedLineageBuilder({ identify });
  const fields = (facet.fields ?? []).filter(([column]) => isColumn(column));
  for (const [column, { inputFields, transformationType, transformationDescription }] of fields) {
    const type = transformationType?.toUpperCase();
    const deprecated: Partial<StatedEdge> = {
      subtype: type === "IDENTITY" ? type : type === "MASKED" ? "TRANSFORMATION" : undefined,
      expression: transformationDescription,
      masking: type === "MASKED" || undefined,
    };
    for (const source of inputFields ?? []) builder.add(source, column, deprecated);
  }
  // An entry for `*` ties no column to another, but still names sources.
  const starred = (facet.fields ?? []).flatMap(([column, { inputFields }]) => (isColumn(column) ? [] : (inputFields ?? [])));
  for (const source of starred) builder.add({ ...source, field: undefined }, null);
  for (const source of facet.dataset ?? []) builder.add(source, null);
  return builder.build(fields.map(([column]) => column));
}

function statedBy(targets: readonly z.infer<typeof target>[], context: FacetContext): StatedLineage {
  const builder = new StatedLineageBuilder(context);
  const fields = targets.flatMap((entry) => entry.fields ?? []);
  for (const source of targets.flatMap((entry) => entry.inputs ?? [])) builder.add(source, null);
  for (const [column, { inputs }] of fields) for (const source of inputs) builder.add(source, column);
  const stated = builder.build([...new Set(fields.map(([column]) => column))]);
  // A generator names itself under a field, to say how it makes the value.
  const isOwnJob = (source: Input): boolean => isJob(source) && !jobReference(source, context.job).job;
  const none = targets.every((entry) => entry.inputs?.length === 0) && fields.every(([, { inputs }]) => inputs.every(isOwnJob));
  return none ? { ...stated, jobs: undefined, none } : stated;
}

export function readDatasetLineage(facets: Facets, context: FacetContext): StatedLineage | null | undefined {
  const facet = readDatasetLineageFacet(facets);
  return facet && statedBy([facet], context);
}

export interface JobLineage {
  outputs: [Identity, StatedLineage][];
  jobs: JobInputs[];
  /** Some entry, or some source of a job, has no name. */
  nameless: boolean;
}

export function readJobLineage(facets: Facets, context: FacetContext): JobLineage | null | undefined {
  const facet = readJobLineageFacet(facets);
  if (!facet) return facet;
  const outputs = new Map<string, [Identity, z.infer<typeof target>[]]>();
  const jobs = new Map<string, [JobReference, z.infer<typeof target>[]]>();
  const gather = <T>(byId: Map<string, [T, unknown[]]>, id: string, what: T, entry: unknown): void => {
    if (!byId.get(id)?.[1].push(entry)) byId.set(id, [what, [entry]]);
  };
  let nameless = false;
  for (const entry of facet.entries) {
    if (isJob(entry)) {
      const reference = jobReference(entry, context.job);
      if (entry.inputs) gather(jobs, `${reference.job?.key} ${reference.run}`, reference, entry);
    } else if (entry.name && entry.namespace !== undefined) {
      const identity = context.identify({ namespace: entry.namespace, name: entry.name });
      gather(outputs, identity.key, identity, entry);
    } else nameless = true;
  }
  const feeds = [...jobs.values()].map(([reference, entries]) => ({ reference, stated: statedBy(entries, context) }));
  return {
    outputs: [...outputs.values()].map(([identity, entries]) => [identity, statedBy(entries, context)]),
    jobs: feeds.map(({ reference, stated }) => ({
      ...reference,
      datasets: stated.sources.map(({ key }) => key),
      jobs: stated.jobs?.map(([, from]) => from) ?? [],
    })),
    nameless: nameless || feeds.some(({ stated }) => stated.nameless),
  };
}
