import { Database, Workflow } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { counted } from "../../../client/words";
import { useAnswer } from "../../api/hooks";
import { StateBadge } from "../../components/badges";
import { GroupHead } from "../../components/group-head";
import { Section, Title } from "../../components/layout";
import { Time, Wrapped } from "../../components/links";
import { Answer, Empty } from "../../components/states";
import { OverviewDocument, type OverviewQuery } from "../../generated/operations";
import { Namesakes } from "../../lib/namesakes";
import { runUrl, urlOf } from "../../lib/urls";
import { useStatus } from "../../shell/live-refresh";
import { useViewer } from "../../shell/session";
import { FirstEvent } from "./first-event";
import { MyWork } from "./my-work";
import { OpenIncidents } from "./open-incidents";
import { RecentChanges } from "./recent-changes";

export function HomeView(): ReactNode {
  const answer = useAnswer(OverviewDocument, {});
  if (answer.data?.namespaces.nodes.length === 0) {
    return (
      <div className="page">
        <Title>Home</Title>
        <FirstEvent />
      </div>
    );
  }
  return (
    <>
      <GroupHead
        group="Home"
        title="Home"
        heading="What needs you"
        about={<Intake latestStart={answer.data?.latest.nodes[0]?.startedAt} />}
      />
      <div className="page">
        <div className="with-side">
          <OpenIncidents />
          <MyWork />
        </div>
        <Answer to={answer}>{(overview) => <Overview {...overview} />}</Answer>
      </div>
    </>
  );
}

function Overview({ namespaces, failures }: OverviewQuery): ReactNode {
  const jobs = new Namesakes(failures.nodes.map(({ job }) => job));
  return (
    <>
      <div className="halves">
        <RecentChanges />
        <Section
          title="Recent failures"
          actions={<Link href={urlOf("/runs", { state: "FAILED_OR_ABORTED" })}>All failures</Link>}
        >
          {failures.nodes.length === 0 && <Empty title="No run is known to have failed or been aborted" />}
          <div className="feed">
            {failures.nodes.map(({ id, job, state, error, endedAt }) => (
              <Link key={id} href={runUrl(id)}>
                <span className="spread">
                  <span className="row close">
                    <strong className="clamped">
                      <Wrapped>{job.name}</Wrapped>
                    </strong>
                    <StateBadge state={state} />
                  </span>
                  {endedAt && <Time value={endedAt} ago />}
                </span>
                {jobs.needsNamespace(job) && <span className="namespace">{job.namespace}</span>}
                <span className="muted clamped">{error?.message ?? "It sent no error message."}</span>
              </Link>
            ))}
          </div>
          {failures.pageInfo.hasNextPage && <p className="footnote">These are only the latest.</p>}
        </Section>
      </div>
      <Section title="Namespaces" padded actions={namespaces.pageInfo.hasNextPage && <Link href="/datasets">All datasets</Link>}>
        <div className="row">
          {namespaces.nodes.map(({ name, hasDatasets }) => (
            <Link key={name} className="button" href={urlOf(hasDatasets ? "/datasets" : "/jobs", { namespace: name })}>
              {hasDatasets ? <Database size={14} /> : <Workflow size={14} />}
              <span className="ellipsis">{name}</span>
            </Link>
          ))}
        </div>
      </Section>
    </>
  );
}

function Intake({ latestStart }: { latestStart?: string | null }): ReactNode {
  const status = useStatus().data?.status;
  const admin = useViewer().roles.includes("ADMIN");
  const unread = `${counted(status?.deadLetters ?? 0, "event")} could not be read`;
  return (
    <p className="muted">
      {status &&
        (status.pendingEvents > 0 ? `Intake is ${counted(status.pendingEvents, "event")} behind. ` : "Intake is up to date. ")}
      {latestStart && (
        <>
          The latest run started <Time value={latestStart} ago />.
        </>
      )}
      {!!status?.deadLetters && <> {admin ? <Link href="/admin/dead-letters">{unread}</Link> : unread}.</>}
    </p>
  );
}
