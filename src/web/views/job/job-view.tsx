import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useAnswer, usePages } from "../../api/hooks";
import { Badge, OutcomeBadge, Owners } from "../../components/badges";
import { Code } from "../../components/code";
import { EnvironmentBadge } from "../../components/environments";
import { Facets } from "../../components/facets";
import { Facts, PageHead, Section } from "../../components/layout";
import { NameList } from "../../components/name-list";
import { Paged } from "../../components/paging";
import { RunPlots } from "../../components/run-plot";
import { RunTable } from "../../components/run-table";
import { Answer, Empty } from "../../components/states";
import { JobDocument, JobRunsDocument } from "../../generated/operations";
import { jobKind } from "../../lib/format";
import { type Name, shortLabel } from "../../lib/names";
import { assetUrl, urlOf, useParams } from "../../lib/urls";

export function JobView(): ReactNode {
  const [params] = useParams();
  const name = { namespace: params.get("namespace") ?? "", name: params.get("name") ?? "" };
  const answer = useAnswer(JobDocument, name);
  const latest = answer.data?.job?.runs.nodes[0];
  // The latest run of a job that has stopped is a completed one.
  const troubled = answer.data?.job?.outputs.find(({ symptoms }) => symptoms.length > 0);
  return (
    <>
      <PageHead
        title={name.name}
        about={`Job in ${name.namespace}`}
        badges={
          <>
            {latest && <OutcomeBadge run={latest} />}
            {troubled && (
              <Link className="badge bad" href={assetUrl(troubled)}>
                Incident on {shortLabel(troubled)}
              </Link>
            )}
            {answer.data?.job?.retired && <Badge tone="warn">Retired</Badge>}
            <EnvironmentBadge of={answer.data?.job} />
          </>
        }
      />
      <Answer to={answer}>
        {({ job }) =>
          job ? (
            <div className="page with-side">
              <div className="stack">
                {job.sql && (
                  <Section title="Latest SQL" padded>
                    <Code text={job.sql} language="sql" />
                  </Section>
                )}
                <JobRuns job={name} />
              </div>
              <div className="stack">
                <Section title="About" padded>
                  {job.description && <p>{job.description}</p>}
                  <Facts
                    facts={[
                      ["Kind", jobKind(job)],
                      ["Owners", <Owners key="owners" owners={job.owners} />],
                    ]}
                  />
                </Section>
                <NameList title="Reads" names={job.inputs} kind="dataset" />
                <NameList title="Writes" names={job.outputs} kind="dataset" />
                <Facets facets={job.facets} />
              </div>
            </div>
          ) : (
            <Empty icon={SearchX} title="No event has named this job" />
          )
        }
      </Answer>
    </>
  );
}

function totalRows(outputs: readonly { rowCount: number | null }[]): number | null {
  const counts = outputs.flatMap(({ rowCount }) => rowCount ?? []);
  return counts.length > 0 ? counts.reduce((sum, count) => sum + count) : null;
}

function JobRuns({ job }: { job: Name }): ReactNode {
  const pages = usePages(JobRunsDocument, job, (answer) => answer.job?.runs);
  return (
    <Section
      title="Runs"
      actions={<Link href={urlOf("/runs", { namespace: job.namespace, job: job.name })}>Filter by state or date</Link>}
    >
      <Paged pages={pages} empty="It has no runs">
        {(runs) => {
          const rows = runs.map((run) => ({ run, rowCount: totalRows(run.outputDetails) }));
          return (
            <>
              <RunPlots runs={rows} />
              <RunTable rows={rows} withoutJob />
            </>
          );
        }}
      </Paged>
    </Section>
  );
}
