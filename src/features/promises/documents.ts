import { z } from "zod";
import type { Records } from "../../graph/store/records.js";
import { DEED_GROUPS, type Deed, type DeedRow } from "../../model/deeds.js";
import { toggled } from "../../model/digests.js";
import type { Key } from "../../model/hash.js";
import { compareText } from "../../model/names.js";
import { DeedKind } from "../deeds/deeds.js";
import type { Contract } from "./contracts/contract.js";
import { readContract } from "./contracts/odcs.js";
import { type Governance, readGovernance } from "./governance/governance.js";
import type { Problem } from "./reading-documents.js";

const body = z.object({
  kind: z.enum(["CONTRACT", "GOVERNANCE"]),
  /** A contract's id, or the path of a governance file. */
  name: z.string(),
  /** Who applies it, such as a repository. */
  source: z.string(),
  /** The git repository that it came from, where that was known. */
  repository: z.string().optional(),
  /** What tells its folder from others, where that was known. */
  place: z.string().optional(),
  path: z.string(),
  change: z.enum(["ADDED", "CHANGED", "WITHDRAWN"]),
  /** As it was written, so that a later release can read more of it. */
  content: z.unknown().optional(),
});

export type DocumentChange = z.infer<typeof body>;

/** A contract or a governance file was added, changed or withdrawn. */
export const PROMISE = new DeedKind("promise", body);

/** A contract or a governance file. It has `problems` in place of its meaning if it cannot be read. */
export interface PromiseDocument extends Omit<DocumentChange, "change"> {
  contract?: Contract;
  governance?: Governance;
  problems?: Problem[];
  /** Left out until it is applied. */
  applied?: Pick<Deed, "id" | "at" | "by">;
}

export function subjectOf({ kind, name, source }: Pick<DocumentChange, "kind" | "name" | "source">): string {
  return kind === "CONTRACT" ? `contract ${name}` : `governance ${source} ${name}`;
}

export function readDocument({ kind, source, path, content }: Omit<DocumentChange, "change" | "name">): PromiseDocument {
  if (kind === "GOVERNANCE") {
    const { value: governance, problems } = readGovernance(content);
    return { kind, name: path, source, path, content, governance, problems };
  }
  const { value: contract, problems } = readContract(content);
  return { kind, name: contract?.id ?? "", source, path, content, contract, problems };
}

/** Whether the body of a deed still withdraws a document, or gives one that has an effect. */
export function isReadable(given: unknown): boolean {
  const { data } = body.safeParse(given);
  return data !== undefined && (data.change === "WITHDRAWN" || !readDocument(data).problems);
}

/** The order in which the rules of several files count. */
export function compareDocuments(a: PromiseDocument, b: PromiseDocument): number {
  return compareText(a.source, b.source) || compareText(a.path, b.path) || compareText(a.name, b.name);
}

/** The documents in force. */
export class AppliedDocuments {
  readonly all: PromiseDocument[];
  /** Of what was read, as in `Digests`. */
  readonly digest: Key | undefined;
  /** By the id of each subject's newest deed. One that withdraws has no document. */
  readonly #byDeed: ReadonlyMap<string, PromiseDocument | undefined>;

  constructor(byDeed: ReadonlyMap<string, PromiseDocument | undefined> = new Map()) {
    this.#byDeed = byDeed;
    this.all = [...byDeed.values()].filter((document) => document !== undefined).sort(compareDocuments);
    this.digest = toggled(undefined, [...byDeed.keys()]);
  }

  /** As they are now. Only those that have changed are read. */
  async updated(records: Records, digest: Key | undefined): Promise<AppliedDocuments> {
    if (digest === this.digest) return this;
    const rows = await records.scan("deeds", { group: DEED_GROUPS.newest(PROMISE.name) });
    return this.of(
      records,
      rows.map(({ value }) => value),
    );
  }

  /** By one deed for each subject. */
  async of(records: Records, rows: readonly DeedRow[]): Promise<AppliedDocuments> {
    const read = rows.map(async (row): Promise<[string, PromiseDocument | undefined]> => {
      if (this.#byDeed.has(row.id)) return [row.id, this.#byDeed.get(row.id)];
      const deed = await PROMISE.whole(records, row);
      if (!deed || deed.body.change === "WITHDRAWN") return [row.id, undefined];
      const {
        id,
        at,
        by,
        body: { name, repository, place },
      } = deed;
      return [row.id, { ...readDocument(deed.body), name, repository, place, applied: { id, at, by } }];
    });
    return new AppliedDocuments(new Map(await Promise.all(read)));
  }
}
