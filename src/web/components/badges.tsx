import { Users } from "lucide-react";
import type { ReactNode } from "react";
import type { OutcomeFragment, RunState } from "../generated/operations";
import { sentenceCase } from "../lib/format";

export type Tone = "plain" | "good" | "info" | "warn" | "bad" | "consumer";

export function Badge({ tone = "plain", title, children }: { tone?: Tone; title?: string; children: ReactNode }): ReactNode {
  return (
    <span className={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

const STATE_TONES: Record<RunState, Tone> = {
  COMPLETED: "good",
  RUNNING: "info",
  FAILED: "bad",
  ABORTED: "warn",
  UNKNOWN: "plain",
};

export function StateBadge({ state }: { state: RunState }): ReactNode {
  return <Badge tone={STATE_TONES[state]}>{sentenceCase(state)}</Badge>;
}

/** A run of tests completes whether or not they pass. */
export function OutcomeBadge({ run: { state, tests, inputDetails, outputDetails } }: { run: OutcomeFragment }): ReactNode {
  const results = [...tests, ...[...inputDetails, ...outputDetails].flatMap(({ assertions }) => assertions)];
  const hasFailedTest = state === "COMPLETED" && results.some(({ success }) => !success);
  return hasFailedTest ? <Badge tone="bad">Completed, test failed</Badge> : <StateBadge state={state} />;
}

export function Owners({ owners }: { owners: readonly string[] }): ReactNode {
  if (owners.length === 0) return <span className="muted">No owner</span>;
  return (
    <span className="row close">
      {owners.map((owner) => (
        <Badge key={owner}>
          <Users size={11} />
          {owner}
        </Badge>
      ))}
    </span>
  );
}
