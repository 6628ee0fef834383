import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Info, Lock, type LucideIcon, SearchX, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "../api/client";

/** `slow` says what is being done, where that can take seconds. */
export function Loading({ slow }: { slow?: string }): ReactNode {
  return (
    <div className="loading" role="status" aria-label="Loading">
      {slow && <p className="muted">{slow} In a large warehouse this can take a while.</p>}
      <span />
      <span />
      <span />
    </div>
  );
}

export function Empty({ icon: Icon, title, children }: { icon?: LucideIcon; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      {Icon && <Icon size={22} />}
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry?: () => void }): ReactNode {
  const code = error instanceof ApiError ? error.code : undefined;
  const [icon, title] =
    code === "NOT_FOUND"
      ? [SearchX, "Not found"]
      : code === "FORBIDDEN"
        ? [Lock, "Not allowed"]
        : [CircleAlert, "This could not be loaded"];
  return (
    <div role="alert">
      <Empty icon={icon} title={title}>
        <p>{error.message}</p>
        {retry && (
          <button type="button" className="button" onClick={() => retry()}>
            Try again
          </button>
        )}
      </Empty>
    </div>
  );
}

/** An earlier answer is still shown. */
export function NotCurrent({ error }: { error: Error }): ReactNode {
  return <Notice tone="bad">This may be out of date. {error.message}</Notice>;
}

interface AnswerProps<T> {
  to: UseQueryResult<T>;
  slow?: string;
  children: (data: T) => ReactNode;
}

/** Shows a query's loading and error states, and hands on its answer. */
export function Answer<T>({ to, slow, children }: AnswerProps<T>): ReactNode {
  if (to.data !== undefined) {
    return (
      <>
        {to.error && <NotCurrent error={to.error} />}
        {children(to.data)}
      </>
    );
  }
  return to.error ? <Failure error={to.error} retry={to.refetch} /> : <Loading slow={slow} />;
}

export function Notice({ tone, children }: { tone: "info" | "warn" | "bad"; children: ReactNode }): ReactNode {
  const Icon = { info: Info, warn: TriangleAlert, bad: CircleAlert }[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon size={16} />
      <div>{children}</div>
    </div>
  );
}
