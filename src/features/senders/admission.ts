import type { LineageEvent } from "../../ingest/events/event.js";
import { repaired } from "../../ingest/producers/index.js";
import { maySendJob } from "../../model/access.js";
import { identifyDataset, type NamingRules } from "../../model/naming.js";
import { coversDataset, limitsOf, type Sender } from "../../model/sender.js";
import { formatTime, now } from "../../model/time.js";
import type { Pass } from "../access/pass.js";

/** dbt sends each statement of a node as a job of its own. */
const STEP = /\.sql\.\d+$/;

/** Nothing on a server without keys. */
export function senderOf({ identity }: Pass): Sender | undefined {
  if (!identity.asker || !identity.keyRequired) return undefined;
  const { asker } = identity;
  const isLimitedReader = asker.datasets && asker.roles.includes("READER");
  return { by: asker.name, key: asker.keyId, at: formatTime(now()), ...limitsOf(asker), ...(isLimitedReader && { reads: true }) };
}

/**
 * Refuses an event whose job, or whose listed outputs, are outside the asker's limits. What only the graph can tell is left
 * to the deriver, and so are the outputs while the rules for names are not known.
 */
export function requireWithinLimits(pass: Pass, sent: LineageEvent, naming: NamingRules | undefined): void {
  const limits = limitsOf(pass.require("PRODUCER"));
  if (!limits) return;
  const event = (limits.jobs ?? limits.datasets) ? repaired(sent) : sent;
  if (sent.job && event.job) {
    const shown = { ...event.job, name: event.step ? event.job.name.replace(STEP, "") : event.job.name };
    if (!maySendJob(limits, shown)) pass.requireJob(sent.job);
  } else if (!limits.datasets) {
    if (limits.jobs)
      throw pass.refuse(
        "A DatasetEvent has no job, so a sender that is limited to jobs needs a limit on datasets that allows it.",
      );
    pass.requireNamespace(sent.dataset?.namespace ?? "");
  }
  if (!limits.datasets || !naming) return;
  for (const output of (event.dataset ? [event.dataset] : event.outputs).filter(({ name }) => name !== "")) {
    const dataset = identifyDataset(output, naming);
    if (!coversDataset(limits, dataset, output.namespace)) pass.requireDataset(dataset);
  }
}
