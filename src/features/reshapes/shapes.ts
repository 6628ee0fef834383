import type { Change } from "../../graph/store/store.js";
import { flowGroup, flowOfGroup } from "../../graph/walk/effective-lineage.js";
import { type Key, keyOf } from "../../model/hash.js";
import { once } from "../../model/once.js";
import { type DatasetRecord, type Flow, type JobRecord, NO_OUTPUT, type Statement } from "../../model/records.js";

/** What one commit changes, other than by runs that go as the last did. */
export interface Reshaping {
  records: { key: Key; record: DatasetRecord | undefined }[];
  /** Those that are new, gone, or have another lineage. */
  flows: { output: Key; flow: Flow | undefined }[];
  /** Writes by another lineage than today's, as of a run that is told late, or that a later one follows in the same commit. */
  strays: { output: Key; lineage: Key }[];
  /**
   * Outputs whose lineage may have changed though no flow says so: a query may have become a schedule, one writer have succeeded
   * another, or a job have become production's.
   */
  unsettled: Key[];
}

const MOST_SHAPES = 500_000;
const TAG_FIELD = /^(?:tags?|stop):/;

/** Its names, columns, owners, tags and kind. `indexed` does not tell which column has a tag, or where one is stopped. */
function shapeOfRecord({ indexed, history, members, about, writer }: DatasetRecord): string {
  const [typedAt = "", type] = about["facet:datasetType"] ?? [];
  const kind = (about.kind?.[0] ?? "") >= typedAt ? about.kind?.[1] : "none";
  const fields = Object.keys(about).filter((field) => TAG_FIELD.test(field));
  const tags = fields.length > 0 && keyOf(fields.sort().map((field) => about[field as `tags:${string}`]?.[1]));
  const isReport = about.report?.[1] && !type;
  return [indexed, history.length, history.at(-1)?.order, members[0], kind, isReport, writer === true, tags].join();
}

function shapeOfFlow({ head }: Flow): string {
  const shapeOf = ({ lineage, view, declared, streaming }: Statement): string =>
    lineage + (view ? "v" : "") + (declared ? "d" : "") + (streaming ? "s" : "");
  return [head?.provisional, head?.statements.map(shapeOf)].join();
}

/** The dbt targets that have named it, which decide its environment. */
function speakersOf({ layers = {} }: JobRecord): string {
  return Object.keys(layers)
    .filter((id) => layers[id]?.seenAt)
    .join();
}

/** Remembers enough of each dataset and flow to tell whether a commit changes it. One that it has not seen counts as changed. */
export class Shapes {
  readonly #records = new Map<Key, string>();
  readonly #flows = new Map<string, string>();
  readonly #speakers = new Map<Key, string>();
  readonly #outputsByJob = new Map<Key, Set<Key>>();
  readonly #withSeveralWriters = new Set<Key>();

  forget(): void {
    for (const shapes of [this.#records, this.#flows, this.#speakers]) shapes.clear();
  }

  /** Takes rows from the store, so that the first runs after a start change nothing. What a commit has said is newer. */
  learn(key: Key, record: DatasetRecord, flows: readonly Flow[]): void {
    if (!this.#records.has(key)) this.#isNewRecord(key, record);
    for (const flow of flows) if (!this.#flows.has(flowGroup(flow.job, key))) this.#isNewFlow(flow.job, key, flow);
  }

  changedBy(changes: readonly Change[]): Reshaping {
    if (this.#flows.size + this.#records.size > MOST_SHAPES) this.forget();
    const found: Reshaping = { records: [], flows: [], strays: [], unsettled: [] };
    const writes: [flow: string, lineage: Key][] = [];
    const isContested = (output: Key): boolean => this.#withSeveralWriters.has(output);
    for (const { table, group, order, value } of changes) {
      if (table === "datasets") {
        if (this.#isNewRecord(group, value)) found.records.push({ key: group, record: value });
      } else if (table === "flows" && group !== NO_OUTPUT) {
        if (this.#isNewFlow(order, group, value)) found.flows.push({ output: group, flow: value });
        else if (value?.head?.statements[0]?.observed || isContested(group)) found.unsettled.push(group);
      } else if (table === "statements" || table === "partialWrites") {
        if (value) writes.push([group, value.lineage]);
      } else if (table === "jobs") {
        if (value?.layers && isNew(this.#speakers, group, speakersOf(value)))
          for (const output of this.#outputsByJob.get(group) ?? []) found.unsettled.push(output);
      } else if (table === "jobRuns" && this.#withSeveralWriters.size > 0) {
        // A job that still tries has not been succeeded, even if it fails before it names its outputs.
        for (const output of this.#outputsByJob.get(group) ?? []) if (isContested(output)) found.unsettled.push(output);
      }
    }
    for (const [flow, lineage] of writes) {
      const output = this.#flows.get(flow)?.includes(lineage) ? NO_OUTPUT : flowOfGroup(flow)[1];
      if (output !== NO_OUTPUT) found.strays.push({ output, lineage });
    }
    return found;
  }

  #isNewRecord(key: Key, record: DatasetRecord | undefined): boolean {
    if (record?.writer === true) this.#withSeveralWriters.add(key);
    return isNew(this.#records, key, record ? shapeOfRecord(record) : "");
  }

  #isNewFlow(job: Key, output: Key, flow: Flow | undefined): boolean {
    const id = flowGroup(job, output);
    if (!this.#flows.has(id)) once(this.#outputsByJob, job, () => new Set()).add(output);
    return isNew(this.#flows, id, flow ? shapeOfFlow(flow) : "");
  }
}

function isNew(known: Map<string, string>, id: string, shape: string): boolean {
  return known.get(id) !== shape && Boolean(known.set(id, shape));
}
