import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { MINUTELY, useAnswer } from "../../api/hooks";
import { Badge, Owners } from "../../components/badges";
import { Incomplete } from "../../components/completeness";
import { GroupHead } from "../../components/group-head";
import { IncidentBadge, IncidentBadges, subjectOfSymptom } from "../../components/incident-feed";
import { KindBadge } from "../../components/kinds";
import { Facts, Section } from "../../components/layout";
import { AssetLink, AssetPath, JobLink, RunLink, Time } from "../../components/links";
import { NameList } from "../../components/name-list";
import { FoldedList } from "../../components/paging";
import { Answer, Empty } from "../../components/states";
import { Together } from "../../components/together";
import { IncidentDocument, type IncidentQuery } from "../../generated/operations";
import { DAY, formatDuration } from "../../lib/format";
import { assetUrl, urlOf } from "../../lib/urls";
import { useIsLimited } from "../../shell/session";
import { IncidentActions, IncidentNotes } from "./incident-actions";

type Incident = NonNullable<IncidentQuery["incident"]>;

export function IncidentView({ id }: { id: string }): ReactNode {
  const answer = useAnswer(IncidentDocument, { id }, MINUTELY);
  const found = answer.data?.incident;
  const isLimited = useIsLimited();
  return (
    <>
      <GroupHead
        group="Home"
        title={found ? subjectOfSymptom(found.cause) : "Incident"}
        about={`Incident ${id}`}
        badges={found && <IncidentBadges incident={found} />}
      />
      <Answer to={answer}>
        {({ incident }) =>
          incident ? (
            <Together datasets={incident.datasets} jobs={incident.symptoms.flatMap(({ job }) => job ?? [])}>
              <div className="page with-side">
                <div className="stack">
                  <Cause incident={incident} />
                  <Incomplete completeness={incident.completeness} />
                  <Deadlines incident={incident} />
                  <Consumers incident={incident} />
                  <Symptoms symptoms={incident.symptoms.slice(1)} />
                </div>
                <div className="stack">
                  <Section title="Whom it concerns" padded>
                    <Facts
                      facts={[
                        ["Owners", <Owners key="owners" owners={incident.owners} />],
                        ["Alerts went to", !isLimited && (incident.channels.join(", ") || "No channel")],
                      ]}
                    />
                  </Section>
                  <NameList title="Datasets reached" names={incident.datasets} kind="dataset" />
                </div>
              </div>
            </Together>
          ) : (
            <Empty icon={SearchX} title="No incident that you may see has this id">
              <Link href="/incidents">See the open incidents</Link>
            </Empty>
          )
        }
      </Answer>
    </>
  );
}

function Cause({ incident }: { incident: Incident }): ReactNode {
  const { symptoms, openedAt, resolvedAt, mendBy } = incident;
  const [cause] = symptoms;
  if (!cause) return null;
  const { summary, dataset, columns, job, run, path, since, endedAt, principal } = cause;
  return (
    <Section title="Cause" padded>
      <p className="lead">{summary}</p>
      <IncidentNotes incident={incident} />
      <IncidentActions incident={incident} />
      <Facts
        facts={[
          ["Dataset", dataset && <AssetLink asset={dataset} placed />],
          ["Columns", columns.join(", ")],
          ["Job", job && <JobLink job={job} placed />],
          ["Run", run && <RunLink run={run} />],
          ["Error", run?.error && <p className="clamped">{run.error.message}</p>],
          ["Path", path.length > 1 && <AssetPath path={path} />],
          ["Began", <Time key="since" value={since} />],
          ["Found", <Time key="found" value={openedAt} />],
          ["Mend it by", mendBy && <Time value={mendBy} />],
          ["Ended", endedAt && <Time value={endedAt} />],
          ["Resolved", resolvedAt && <Time value={resolvedAt} />],
        ]}
      />
      <p className="row">
        {dataset && <Link href={assetUrl(dataset, "lineage")}>See it on the graph</Link>}
        {dataset && (
          <Link href={assetUrl(dataset, "changes", { from: new Date(Date.parse(since) - 7 * DAY).toISOString() })}>
            What changed upstream
          </Link>
        )}
        {principal && <Link href={urlOf("/cost/spending", { principal, by: "JOB" })}>What {principal} ran, and its cost</Link>}
      </p>
    </Section>
  );
}

function Deadlines({ incident: { deadlinesAtRisk } }: { incident: Incident }): ReactNode {
  if (deadlinesAtRisk.length === 0) return null;
  return (
    <Section
      title="Deadlines at risk"
      count={deadlinesAtRisk.length}
      note="These would be missed even if the cause were mended now."
    >
      <FoldedList id="deadlines" items={deadlinesAtRisk}>
        {({ dataset, promise, due, usualSeconds }) => (
          <>
            <AssetLink asset={dataset} />
            <p className="muted">
              It promises {promise}, and is due at <Time value={due} />. The jobs up to it usually take{" "}
              {formatDuration(1000 * usualSeconds)}.
            </p>
          </>
        )}
      </FoldedList>
    </Section>
  );
}

function Consumers({ incident: { dashboards, consumers } }: { incident: Incident }): ReactNode {
  const all = [...dashboards, ...consumers];
  if (all.length === 0) return null;
  return (
    <Section title="Dashboards and consumers reached" count={all.length}>
      <FoldedList id="consumers" items={all}>
        {(one) => (
          <span className="spread">
            {typeof one === "string" ? <strong>{one}</strong> : <AssetLink asset={one} />}
            {typeof one === "string" ? <Badge>Registered consumer</Badge> : <KindBadge kind={one.kind} />}
          </span>
        )}
      </FoldedList>
    </Section>
  );
}

function Symptoms({ symptoms }: Pick<Incident, "symptoms">): ReactNode {
  if (symptoms.length === 0) return null;
  return (
    <Section title="What followed from it" count={symptoms.length}>
      <FoldedList id="symptoms" items={symptoms}>
        {({ kind, summary, dataset, job, path, since, endedAt }) => (
          <>
            <span className="row close">
              {dataset ? <AssetLink asset={dataset} /> : job && <JobLink job={job} />}
              <IncidentBadge kind={kind} isOver={endedAt !== null} />
              <span className="muted small">
                {endedAt ? "ended" : "began"} <Time value={endedAt ?? since} ago />
              </span>
            </span>
            <p className="muted">{summary}</p>
            {path.length > 1 && <AssetPath path={path} />}
          </>
        )}
      </FoldedList>
    </Section>
  );
}
