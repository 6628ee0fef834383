import type { ReactNode } from "react";
import type { RunRowFragment } from "../generated/operations";
import { durationOf, formatDuration, formatNumber } from "../lib/format";
import { OutcomeBadge } from "./badges";
import { JobLink, RunLink, Time } from "./links";
import { Table, type TableColumn } from "./table";
import { Together } from "./together";

interface Row {
  run: RunRowFragment;
  rowCount?: number | null;
}

interface RunTableProps {
  rows: readonly Row[];
  withoutJob?: boolean;
  /** They are in the order of their ends. */
  byEnd?: boolean;
}

export function RunTable({ rows, withoutJob, byEnd = false }: RunTableProps): ReactNode {
  const columns: (TableColumn<Row> | false)[] = [
    byEnd && { title: "Ended", kind: "tight", cell: ({ run }) => run.endedAt && <Time value={run.endedAt} /> },
    { title: "Started", kind: "tight", cell: ({ run }) => <RunLink run={run} /> },
    !withoutJob && { title: "Job", cell: ({ run }) => <JobLink job={run.job} /> },
    {
      title: "State",
      cell: ({ run }) => (
        <>
          <OutcomeBadge run={run} />
          {run.error && <p className="muted small clamped">{run.error.message}</p>}
        </>
      ),
    },
    rows.some(({ rowCount }) => rowCount != null) && {
      title: "Rows",
      kind: "number",
      cell: ({ rowCount }) => rowCount != null && formatNumber(rowCount),
    },
    {
      title: "Duration",
      kind: "number",
      cell: ({ run }) => {
        const span = durationOf(run);
        return span !== undefined && formatDuration(span);
      },
    },
  ];
  return (
    <Together jobs={rows.map(({ run }) => run.job)}>
      <Table rows={rows} columns={columns} />
    </Together>
  );
}
