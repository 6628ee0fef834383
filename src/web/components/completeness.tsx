import { CircleCheck, CircleHelp } from "lucide-react";
import type { ReactNode } from "react";
import { counted } from "../../client/words";
import type { TrustFragment } from "../generated/operations";
import { plainly } from "../lib/format";
import { leftOutOf } from "./environments";
import { AssetLink, JobLink } from "./links";
import { Folded } from "./paging";
import { Empty, Notice } from "./states";

type Doubts = Omit<TrustFragment, "complete" | "leftOut">;

function limitsOf({ pendingEvents, truncated }: Doubts): string[] {
  return [
    ...(pendingEvents > 0 ? [`It does not yet include ${counted(pendingEvents, "accepted event")}.`] : []),
    ...(truncated ? ["The search stopped at its size limit, with more to find."] : []),
  ];
}

/** The same as plain sentences, for an export. */
export function doubtsOf(completeness: TrustFragment): string[] {
  const gaps = completeness.gaps.map(({ job, message }) => (job ? `${job.name}: ${message}` : message));
  return [...limitsOf(completeness), ...gaps, leftOutOf(completeness) ?? []].flat();
}

/** Says why an answer may lack something. Nothing is shown for a complete one. */
export function Incomplete({ completeness }: { completeness: Doubts }): ReactNode {
  const { gaps } = completeness;
  const limits = limitsOf(completeness);
  if (limits.length + gaps.length === 0) return null;
  return (
    <Notice tone="warn">
      <strong>This answer may be incomplete</strong>
      {limits.map((limit) => (
        <p key={limit}>{limit}</p>
      ))}
      <Folded id="gaps" items={gaps} first={3}>
        {(shown) =>
          shown.map(({ message, job, dataset }, index) => (
            <p key={index}>
              {job ? <JobLink job={job} /> : dataset && <AssetLink asset={dataset} />}
              {(job || dataset) && ": "}
              {plainly(message)}
            </p>
          ))
        }
      </Folded>
    </Notice>
  );
}

interface NothingFoundProps {
  title: string;
  completeness: Pick<TrustFragment, "complete" | "leftOut">;
  children?: ReactNode;
}

/** An empty answer gets its tick only if nothing is missing from it. */
export function NothingFound({ title, completeness: { complete, leftOut }, children }: NothingFoundProps): ReactNode {
  const isSure = complete && leftOut.length === 0;
  return (
    <Empty icon={isSure ? CircleCheck : CircleHelp} title={title}>
      {!isSure && <p>This is not an all-clear, since not everything could be looked at.</p>}
      {children}
    </Empty>
  );
}
