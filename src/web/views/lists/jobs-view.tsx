import type { ReactNode } from "react";
import { usePages } from "../../api/hooks";
import { OutcomeBadge, Owners } from "../../components/badges";
import { PageHead } from "../../components/layout";
import { JobLink, Time, Wrapped } from "../../components/links";
import { Paged } from "../../components/paging";
import { Table } from "../../components/table";
import { JobsDocument } from "../../generated/operations";
import { jobKind } from "../../lib/format";
import { ListFilters, useListFilters } from "./list-filters";

export function JobsView(): ReactNode {
  const pages = usePages(JobsDocument, useListFilters(), ({ jobs }) => jobs);
  return (
    <>
      <PageHead title="Jobs" actions={<ListFilters having="hasJobs" />} />
      <div className="page">
        <div className="section">
          <Paged pages={pages} empty="No job matches">
            {(rows) => (
              <Table
                rows={rows}
                columns={[
                  { title: "Job", cell: (job) => <JobLink job={job} /> },
                  {
                    title: "Namespace",
                    cell: ({ namespace }) => (
                      <span className="muted clamped">
                        <Wrapped>{namespace}</Wrapped>
                      </span>
                    ),
                  },
                  { title: "Kind", cell: (job) => jobKind(job) && <span className="muted">{jobKind(job)}</span> },
                  { title: "Owners", cell: ({ owners }) => <Owners owners={owners} /> },
                  {
                    title: "Latest run",
                    kind: "tight",
                    cell: ({ runs }) => {
                      const [run] = runs.nodes;
                      const at = run?.endedAt ?? run?.startedAt;
                      return (
                        run && (
                          <span className="muted">
                            <OutcomeBadge run={run} /> {at && <Time value={at} ago />}
                          </span>
                        )
                      );
                    },
                  },
                ]}
              />
            )}
          </Paged>
        </div>
      </div>
    </>
  );
}
