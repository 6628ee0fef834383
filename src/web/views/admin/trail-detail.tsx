import type { ReactNode } from "react";
import { Code } from "../../components/code";
import { Disclosure } from "../../components/disclosure";

const LONGEST_INLINE = 200;

interface LetterNote {
  id: string;
  reason: string;
  job?: string;
  dataset?: string;
  run?: string;
  begins?: string;
}

/** A refusal's detail is no JSON, and a long one is cut off. */
function lettersIn(detail: string): LetterNote[] | undefined {
  try {
    return JSON.parse(detail).letters?.filter(({ reason }: Partial<LetterNote>) => reason);
  } catch {
    return undefined;
  }
}

export function TrailDetail({ detail }: { detail: string }): ReactNode {
  const letters = lettersIn(detail);
  return (
    <>
      {letters?.length ? (
        letters.map(({ id, reason, job, dataset, run, begins }) => (
          <p key={id}>
            <code>{[job, dataset, run && `run ${run}`, begins].filter(Boolean).join(", ") || id}</code>{" "}
            <span className="muted">{reason}</span>
          </p>
        ))
      ) : (
        <code className={detail.length > LONGEST_INLINE ? "muted clamped" : "muted"}>{detail}</code>
      )}
      {detail.length > LONGEST_INLINE && (
        <Disclosure key={detail} summary="The whole entry">
          <Code text={detail} language={detail.startsWith("{") ? "json" : undefined} />
        </Disclosure>
      )}
    </>
  );
}
