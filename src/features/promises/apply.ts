import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { QueryError } from "../../graph/read/errors.js";
import type { Reading } from "../../graph/read/reading.js";
import { REBUILDING } from "../../graph/walk/completeness.js";
import type { Deed } from "../../model/deeds.js";
import { channelKey } from "../../model/messages.js";
import { sortedUnique } from "../../model/names.js";
import { channelStatuses } from "../channels/status.js";
import type { Actor } from "../deeds/actor.js";
import { DeedKind } from "../deeds/deeds.js";
import type { PromiseFolder } from "../generated/types.js";
import { compareDocuments, type DocumentChange, PROMISE, type PromiseDocument, subjectOf } from "./documents.js";
import { readFolder } from "./folder.js";
import { mergedGovernance, uniqueNamesIn } from "./governance/governance.js";
import { appliedDocuments, nameResolverOf } from "./in-force.js";
import { patternsIn } from "./name-pattern.js";
import { type Problem, quoted } from "./reading-documents.js";
import { type Notice, resolvePromises } from "./resolve.js";
import { identityOf, withOwnNames } from "./shared-ids.js";

/** It ends each application. All have one subject, since a contract's id must be one source's alone. */
const APPLY = new DeedKind("applyPromises", z.object({ source: z.string() }));
const SUBJECT = "promises";

export interface Mistake extends Problem {
  path: string;
  /** The document's place in the request. */
  document: number;
}

/** A change, with the document as it was. It has a `deed` once it is in the log. */
export interface PromiseChange extends DocumentChange {
  before?: Pick<DocumentChange, "path" | "content">;
  deed?: Deed;
}

export interface Plan {
  mistakes: Mistake[];
  /** Why it would not be applied, though it has no mistake. */
  refusal?: string;
  changes: PromiseChange[];
  unchanged: number;
  notices: Notice[];
  applied: boolean;
  /** It is in the log, but questions do not see it yet. */
  pending: boolean;
}

export async function planPromises(reading: Reading, folder: PromiseFolder): Promise<Plan> {
  if (reading.rebuilding) throw new QueryError("UNAVAILABLE", REBUILDING);
  const read = await readFolder(folder);
  const inForce = await appliedDocuments(reading);
  const own = inForce.filter(({ source }) => source === folder.source);
  const others = inForce.filter(({ source }) => source !== folder.source);
  const offered = withOwnNames(read, own, others);
  const plan: Plan = {
    mistakes: mistakesIn(offered, others),
    changes: [],
    unchanged: 0,
    notices: [],
    applied: false,
    pending: false,
  };
  if (plan.mistakes.length > 0) return plan;

  const changes = changesBetween(own, offered);
  const { notices } = await resolvePromises(offered.toSorted(compareDocuments), await nameResolverOf(reading));
  return {
    ...plan,
    refusal: folder.withdrawAll ? undefined : refusalOf(own, offered, folder),
    changes,
    unchanged: offered.length - changes.filter(({ change }) => change !== "WITHDRAWN").length,
    notices: [...notices, ...(await unknownChannels(reading, offered))],
  };
}

/** A slip in a channel's name would otherwise show only when an alert fails to arrive. */
async function unknownChannels({ store }: Reading, documents: readonly PromiseDocument[]): Promise<Notice[]> {
  const defined = new Set((await channelStatuses(store)).flatMap(({ key, kind }) => (kind ? key : [])));
  return documents.flatMap(({ source, path, governance }) =>
    sortedUnique(governance?.alerts.map(({ channel }) => channel) ?? [])
      .filter((channel) => !defined.has(channelKey(channel)))
      .map((channel): Notice => {
        const message = `No running server has the channel ${quoted(channel)} in its --channels file, so its alerts will wait.`;
        return { kind: "UNMATCHED", source, path, message };
      }),
  );
}

export async function applyPromises(actor: Actor, folder: PromiseFolder): Promise<Plan> {
  const reading = await actor.read();
  // It is read before the documents, so any application that they lack is a conflict.
  const newest = await APPLY.newestOf(reading, SUBJECT);
  const plan = await planPromises(reading, folder);
  if (plan.mistakes.length > 0 || plan.refusal) return plan;
  const source = folder.source ?? "";
  const from = { repository: folder.repository ?? undefined, place: folder.place ?? undefined };
  const deeds = plan.changes.map(({ before: _before, ...change }) => PROMISE.deed(subjectOf(change), { ...change, ...from }));
  const count = (wanted: string): number => plan.changes.filter(({ change }) => change === wanted).length;
  const made = await actor.record<unknown>(deeds.length > 0 ? [...deeds, APPLY.deed(SUBJECT, { source })] : [], {
    unlessChanged: { kind: APPLY.name, subject: SUBJECT, newest },
    detail: { source, added: count("ADDED"), changed: count("CHANGED"), withdrawn: count("WITHDRAWN") },
  });
  const shown = await APPLY.newestOf(await actor.read(), SUBJECT);
  return {
    ...plan,
    changes: plan.changes.map((change, index) => ({ ...change, deed: made[index] })),
    applied: true,
    pending: (shown?.at ?? 0) < (made.at(-1)?.at ?? 0),
  };
}

function mistakesIn(offered: readonly PromiseDocument[], others: readonly PromiseDocument[]): Mistake[] {
  const uniqueIn = ({ contract, governance, source, path }: PromiseDocument): { label: string; at: Problem["at"] }[] => [
    ...(contract ? [{ label: `The id "${contract.id}"`, at: ["id"] }] : []),
    ...(governance ? [{ label: `The file ${path} of ${source}`, at: [] }, ...uniqueNamesIn(governance)] : []),
  ];
  const holders = new Map<string, string>();
  for (const other of others)
    for (const { label } of uniqueIn(other))
      holders.set(
        label + identityOf(other),
        `${other.path} of the source "${other.source}". Remove it there first, or apply this folder as that source`,
      );
  return offered.flatMap((one, document) => {
    const repeats = uniqueIn(one).flatMap(({ label, at }) => {
      const holder = holders.get(label + identityOf(one));
      if (!holder) holders.set(label + identityOf(one), one.path);
      return holder ? [{ at, message: `${label} is already given in ${holder}.` }] : [];
    });
    return [...(one.problems ?? []), ...repeats].map((problem) => ({ ...problem, path: one.path, document }));
  });
}

function changesBetween(own: readonly PromiseDocument[], offered: readonly PromiseDocument[]): PromiseChange[] {
  const left = new Map(own.map((document) => [subjectOf(document), document]));
  const changes = offered.flatMap(({ kind, name, source, path, content }): PromiseChange[] => {
    const subject = subjectOf({ kind, name, source });
    const before = left.get(subject);
    left.delete(subject);
    if (before?.path === path && isDeepStrictEqual(before.content, content)) return [];
    return [{ kind, name, source, path, content, change: before ? "CHANGED" : "ADDED", before }];
  });
  const gone = [...left.values()].map(
    ({ kind, name, source, path }): PromiseChange => ({ kind, name, source, path, change: "WITHDRAWN" }),
  );
  return [...changes, ...gone];
}

/** An empty folder, a wrong one and another repository's all look alike: they keep nothing of what the source has. */
function refusalOf(
  own: readonly PromiseDocument[],
  offered: readonly PromiseDocument[],
  { repository, place }: PromiseFolder,
): string | undefined {
  const contractsIn = (documents: readonly PromiseDocument[]): string[] =>
    documents.flatMap(({ kind, name, contract }) => (kind === "CONTRACT" ? (contract?.id ?? name) : []));
  const [had, has] = [contractsIn(own), new Set(contractsIn(offered))];
  const contents = offered.filter(({ governance }) => governance).map(({ content }) => content);
  const governing = own.filter(({ kind }) => kind === "GOVERNANCE");
  const known = own.flatMap((document) => document.repository ?? []);
  const other = repository && !known.includes(repository) ? known[0] : undefined;
  const isElsewhere = Boolean(place) && own.some((one) => one.place) && !own.some((one) => one.place === place);
  // Any folder may have a governance.yaml, so one that differs, among other contracts, is no sign of the same folder.
  const mayBeEdited = other === undefined && (had.length === 0 || has.size === 0) && governing.length > 0 && contents.length > 0;
  const keepsGovernance =
    (mayBeEdited && (!isElsewhere || haveNameInCommon(own, offered))) ||
    governing.some(({ content }) => contents.some((other) => isDeepStrictEqual(other, content)));
  if (own.length === 0 || keepsGovernance || had.some((id) => has.has(id))) return undefined;
  const from = other ? ` from the repository ${other}` : isElsewhere ? " from another folder" : "";
  return `The folder keeps nothing of what the source "${own[0]?.source}" has applied${from}, so all of that would be withdrawn.`;
}

/** An edited copy still speaks of some dataset, term, role or consumer. Any team may use a channel, so that counts only alone. */
function haveNameInCommon(own: readonly PromiseDocument[], offered: readonly PromiseDocument[]): boolean {
  const namesIn = (documents: readonly PromiseDocument[]): { names: string[]; channels: string[] } => {
    const governance = mergedGovernance(documents.flatMap((document) => document.governance ?? []));
    const names = [...patternsIn(governance).map(({ text }) => text), ...uniqueNamesIn(governance).map(({ label }) => label)];
    return { names, channels: governance.alerts.map(({ channel }) => channel) };
  };
  const [had, has] = [namesIn(own), namesIn(offered)];
  const kept = new Set([...has.names, ...has.channels]);
  return (had.names.length > 0 ? had.names : had.channels).some((name) => kept.has(name));
}
