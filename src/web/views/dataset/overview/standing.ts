import type { StandingQuery } from "../../../generated/operations";

export type Standing = NonNullable<StandingQuery["dataset"]>;

/** Newest first. A run that defines a view makes no row of it any fresher. */
export function completedWrites({ writes, view }: Standing): { endedAt: string; rowCount: number | null }[] {
  if (view) return [];
  return writes.nodes
    .flatMap(({ run: { state, endedAt }, rowCount }) => (state === "COMPLETED" && endedAt ? { endedAt, rowCount } : []))
    .sort((a, b) => Date.parse(b.endedAt) - Date.parse(a.endedAt));
}
