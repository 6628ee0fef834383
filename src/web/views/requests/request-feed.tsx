import type { ReactNode } from "react";
import { Link } from "wouter";
import { Badge, type Tone } from "../../components/badges";
import { Time } from "../../components/links";
import type { AccessRequestState, RequestHeadFragment } from "../../generated/operations";
import { sentenceCase } from "../../lib/format";
import { Namesakes } from "../../lib/namesakes";
import { urlOf } from "../../lib/urls";

const TONES: Partial<Record<AccessRequestState, Tone>> = { PENDING: "warn", GRANTED: "good", REFUSED: "bad" };

export function RequestBadge({ state }: { state: AccessRequestState }): ReactNode {
  return <Badge tone={TONES[state]}>{sentenceCase(state)}</Badge>;
}

export function RequestFeed({ requests }: { requests: readonly RequestHeadFragment[] }): ReactNode {
  const namesakes = new Namesakes(requests);
  return (
    <div className="feed">
      {requests.map(({ id, state, by, at, role, columns, purpose, ...dataset }) => (
        <Link key={id} href={urlOf("/requests", { id })}>
          <span className="spread">
            <span className="row close">
              <strong>{namesakes.label(dataset)}</strong> <RequestBadge state={state} />
            </span>
            <Time value={at} ago />
          </span>
          <span className="clamped">
            {by} asked for {columns.join(", ")}, as {role}
          </span>
          <span className="muted clamped">{purpose}</span>
        </Link>
      ))}
    </div>
  );
}
