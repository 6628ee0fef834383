import { Radar, SearchX, Table2 } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useAnswer } from "../../api/hooks";
import { Assertions } from "../../components/assertions";
import { OutcomeBadge } from "../../components/badges";
import { Code } from "../../components/code";
import { Disclosure } from "../../components/disclosure";
import { Facets } from "../../components/facets";
import { Facts, PageHead, Section, Tabs } from "../../components/layout";
import { JobLink, Time } from "../../components/links";
import { Answer, Empty, Notice } from "../../components/states";
import { RunDocument, type RunQuery } from "../../generated/operations";
import { durationOf, formatDuration } from "../../lib/format";
import { runUrl, urlOf, useParams } from "../../lib/urls";
import { RunImpact } from "./run-impact";
import { RunChildren, RunDatasets, RunEvents } from "./run-parts";

export function RunView(): ReactNode {
  const [params] = useParams();
  const id = params.get("id") ?? "";
  const answer = useAnswer(RunDocument, { id });
  const found = answer.data?.run;
  const impact = params.get("tab") === "impact";
  return (
    <>
      <PageHead title={found?.job.name ?? "Run"} about={`Run ${id}`} badges={found && <OutcomeBadge run={found} />}>
        <Tabs
          label="Questions"
          tabs={[
            { label: "Details", icon: Table2, href: runUrl(id), current: !impact },
            { label: "Impact", icon: Radar, href: urlOf("/run", { id, tab: "impact" }), current: impact },
          ]}
        />
      </PageHead>
      <Answer to={answer}>
        {({ run }) =>
          run ? (
            impact ? (
              <RunImpact id={id} />
            ) : (
              <RunDetails run={run} />
            )
          ) : (
            <Empty icon={SearchX} title="No event has named this run" />
          )
        }
      </Answer>
    </>
  );
}

function RunDetails({ run }: { run: NonNullable<RunQuery["run"]> }): ReactNode {
  const duration = durationOf(run);
  return (
    <div className="page with-side">
      <div className="stack">
        {run.error && (
          <Notice tone="bad">
            <strong>Error</strong>
            <p className="lines">{run.error.message}</p>
            {run.error.stackTrace && (
              <Disclosure id="stack" summary="Stack trace">
                <Code text={run.error.stackTrace} />
              </Disclosure>
            )}
          </Notice>
        )}
        {run.tests.length > 0 && (
          <Section title="Tests" padded>
            <Assertions assertions={run.tests} />
          </Section>
        )}
        {run.sql && (
          <Section title="SQL" padded>
            <Code text={run.sql} language="sql" />
          </Section>
        )}
        <RunDatasets title="Inputs" uses={run.inputDetails} />
        <RunDatasets title="Outputs" uses={run.outputDetails} />
        <RunChildren id={run.id} />
        <Section title="Events" padded>
          <Disclosure id="events" summary="The events as they are stored">
            <RunEvents id={run.id} />
          </Disclosure>
        </Section>
      </div>
      <div className="stack">
        <Section title="About" padded>
          <Facts
            facts={[
              ["Job", <JobLink key="job" job={run.job} placed />],
              ["Started", run.startedAt && <Time value={run.startedAt} />],
              ["Ended", run.endedAt && <Time value={run.endedAt} />],
              ["Duration", duration !== undefined && formatDuration(duration)],
              ["Scheduled for", run.nominalStart && <Time value={run.nominalStart} />],
              ["Run by", run.principal],
              ["Sent by", run.sentBy.join(", ")],
              [
                "Part of",
                run.parent && (
                  <Link className="name" href={runUrl(run.parent.id)}>
                    {run.parent.job.name}
                  </Link>
                ),
              ],
            ]}
          />
        </Section>
        <Facets facets={run.facets} />
      </div>
    </div>
  );
}
