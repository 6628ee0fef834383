import type { ReactNode } from "react";
import { counted } from "../../client/words";
import type { TrustFragment } from "../generated/operations";
import { useParams } from "../lib/urls";
import { Badge } from "./badges";
import { Notice } from "./states";

/** Production needs no mark. */
export function EnvironmentBadge({ of }: { of: { environment: string } | null | undefined }): ReactNode {
  return of && of.environment !== "production" ? <Badge title="Environment">{of.environment}</Badge> : null;
}

export function leftOutOf({ leftOut }: Pick<TrustFragment, "leftOut">): string | undefined {
  const parts = leftOut.flatMap(({ environment, jobs, datasets }) => [
    ...(datasets > 0 ? [`${counted(datasets, "dataset")} in ${environment}`] : []),
    ...(jobs > 0 ? [`${counted(jobs, "job")} in ${environment}`] : []),
  ]);
  return leftOut.length > 0 ? `Left out: ${parts.join(", ")}.` : undefined;
}

/** For a view whose question takes the URL's `environment`. */
export function LeftOut({ completeness }: { completeness: Pick<TrustFragment, "leftOut"> }): ReactNode {
  const [, setParams] = useParams();
  const sentence = leftOutOf(completeness);
  if (!sentence) return null;
  return (
    <Notice tone="info">
      <p>{sentence}</p>
      <button type="button" className="more" onClick={() => setParams({ environment: "all" })}>
        Show all environments
      </button>
    </Notice>
  );
}
