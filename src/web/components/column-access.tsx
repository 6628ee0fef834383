import type { ReactNode } from "react";
import type { Access, SightFragment } from "../generated/operations";
import { formatTime } from "../lib/format";
import { Badge, type Tone } from "./badges";
import { Folded } from "./paging";
import { Table } from "./table";

export const ACCESS: Record<Access, { label: string; tone: Tone }> = {
  CLEAR: { label: "In the clear", tone: "plain" },
  MASKED: { label: "Masked", tone: "info" },
  WITHHELD: { label: "Withheld", tone: "warn" },
};

export function AccessBadge({ access }: { access: Access }): ReactNode {
  return <Badge tone={ACCESS[access].tone}>{ACCESS[access].label}</Badge>;
}

export function reasonOf({ grant, explanation }: SightFragment): string {
  return grant ? `${explanation} The grant ends at ${formatTime(grant.until)}.` : explanation;
}

/** What one role gets of each column, and why. */
export function AccessTable({ columns }: { columns: readonly SightFragment[] }): ReactNode {
  return (
    <Folded id="access" items={columns} first={12}>
      {(rows) => (
        <Table
          rows={rows}
          columns={[
            { title: "Column", cell: ({ column }) => <strong>{column}</strong> },
            { title: "Access", kind: "tight", cell: ({ access }) => <AccessBadge access={access} /> },
            { title: "Why", cell: (sight) => <span className="muted">{reasonOf(sight)}</span> },
          ]}
        />
      )}
    </Folded>
  );
}
