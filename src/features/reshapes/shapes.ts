import type { Change } from "../../graph/store/store.js";
import { flowGroup } from "../../graph/walk/effective-lineage.js";
import type { Key } from "../../model/hash.js";
import { type DatasetRecord, type Flow, NO_OUTPUT } from "../../model/records.js";

/** What one commit changes, other than by runs that go as the last did. */
export interface Reshaping {
  records: { key: Key; record: DatasetRecord | undefined }[];
  /** Those that are new, gone, or have another lineage. */
  flows: { output: Key; flow: Flow | undefined }[];
  /** Outputs whose lineage any run may change: a query may have become a schedule, or one writer have succeeded another. */
  unsettled: Key[];
}

const MOST_FLOWS = 500_000;

/** Its names, columns, owners, tags and kind. */
function shapeOfRecord({ indexed, history, members, about, writer }: DatasetRecord): string {
  const kind = (about.kind?.[0] ?? "") >= (about["facet:datasetType"]?.[0] ?? "") ? about.kind?.[1] : "none";
  return [indexed, history.length, history.at(-1)?.order, members[0], kind, about.report?.[1], writer === true].join();
}

function shapeOfFlow({ head }: Flow): string {
  return [head?.provisional, head?.statements.map(({ lineage, view }) => (view ? `view ${lineage}` : lineage))].join();
}

/** Remembers enough of each dataset and flow to tell whether a commit changes it. One that it has not seen counts as changed. */
export class Shapes {
  readonly #records = new Map<Key, string>();
  readonly #flows = new Map<string, string>();
  readonly #withSeveralWriters = new Set<Key>();

  forget(): void {
    this.#records.clear();
    this.#flows.clear();
  }

  /** Takes rows from the store, so that the first runs after a start change nothing. What a commit has said is newer. */
  learn(key: Key, record: DatasetRecord, flows: readonly Flow[]): void {
    if (!this.#records.has(key)) this.#isNewRecord(key, record);
    for (const flow of flows) if (!this.#flows.has(flowGroup(flow.job, key))) this.#isNewFlow(flow.job, key, flow);
  }

  changedBy(changes: readonly Change[]): Reshaping {
    if (this.#flows.size > MOST_FLOWS) this.forget();
    const found: Reshaping = { records: [], flows: [], unsettled: [] };
    for (const { table, group, order, value } of changes) {
      if (table === "datasets") {
        if (this.#isNewRecord(group, value)) found.records.push({ key: group, record: value });
      } else if (table === "flows" && group !== NO_OUTPUT) {
        if (this.#isNewFlow(order, group, value)) found.flows.push({ output: group, flow: value });
        else if (value?.head?.statements[0]?.observed || this.#withSeveralWriters.has(group)) found.unsettled.push(group);
      }
    }
    return found;
  }

  #isNewRecord(key: Key, record: DatasetRecord | undefined): boolean {
    if (record?.writer === true) this.#withSeveralWriters.add(key);
    return isNew(this.#records, key, record ? shapeOfRecord(record) : "");
  }

  #isNewFlow(job: Key, output: Key, flow: Flow | undefined): boolean {
    return isNew(this.#flows, flowGroup(job, output), flow ? shapeOfFlow(flow) : "");
  }
}

function isNew(known: Map<string, string>, id: string, shape: string): boolean {
  return known.get(id) !== shape && Boolean(known.set(id, shape));
}
