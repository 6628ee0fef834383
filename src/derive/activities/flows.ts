import type { Agenda } from "../../graph/store/tables.js";
import { effectiveLineageBefore, flowGroup } from "../../graph/walk/effective-lineage.js";
import { ALL_MENTIONS, isMentions } from "../../model/exposures.js";
import type { Key } from "../../model/hash.js";
import type { Draft } from "../draft.js";
import type { Outcome } from "../lineage/outcomes.js";

/** Brings up to date what holds today for each flow on the agenda, and for every flow of each job on it. */
export async function settleFlows(draft: Draft, flows: Agenda["flows"], jobs: Agenda["jobs"]): Promise<void> {
  const ofJobs = await Promise.all(
    jobs.map(async (job) => (await draft.scan("jobFlows", { group: job })).map(({ order }): [Key, Key] => [job, order])),
  );
  const yielding = await Promise.all(ofJobs.flat().map(([job, output]) => (isMentions(job) ? [] : mentionsOf(draft, output))));
  const all = new Map(
    [...flows, ...ofJobs.flat(), ...yielding.flat()].map(([job, output]) => [flowGroup(job, output), [job, output] as const]),
  );
  await Promise.all(
    [...all.values()].map(async ([job, output]) => {
      const { effective, since } = await effectiveLineageBefore(draft, job, output);
      draft.put("flows", output, job, { job, output, head: effective, settledAt: since });
    }),
  );
}

/** What dbt's runs have said of an exposure depends on what its own job declares. */
async function mentionsOf(draft: Draft, output: Key): Promise<[Key, Key][]> {
  return (await draft.scan("flows", { group: output, ...ALL_MENTIONS })).map(({ order }) => [order, output]);
}

/** Makes flows findable from their job and their sources. These rows are never removed: a walk checks what holds. */
export function indexFlows(draft: Draft, job: Key, outcomes: readonly Pick<Outcome, "output" | "lineage" | "sources">[]): void {
  const sharing = new Map<Key, number>();
  for (const { lineage } of outcomes) sharing.set(lineage, (sharing.get(lineage) ?? 0) + 1);
  for (const { output, lineage, sources } of outcomes) {
    if (!draft.isFirst(`indexed|${flowGroup(job, output)}|${lineage}`)) continue;
    draft.put("jobFlows", job, output, true);
    // The sources of a lineage that many outputs share lead to the job as a whole.
    const reader = (sharing.get(lineage) ?? 1) > 1 ? { job } : { job, output };
    const order = flowGroup(job, reader.output ?? "");
    if (reader.output || draft.isFirst(`indexed|${order}|${lineage}`))
      for (const source of sources) draft.put("readers", source, order, reader);
  }
}
