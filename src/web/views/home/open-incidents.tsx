import type { ReactNode } from "react";
import { Link } from "wouter";
import { MINUTELY, useAnswer } from "../../api/hooks";
import { Incomplete, NothingFound } from "../../components/completeness";
import { IncidentFeed } from "../../components/incident-feed";
import { Section } from "../../components/layout";
import { Folded } from "../../components/paging";
import { Answer } from "../../components/states";
import { IncidentsDocument, type IncidentsQuery } from "../../generated/operations";
import { useIsLimited } from "../../shell/session";

type Incident = IncidentsQuery["incidents"]["nodes"][number];

const isTaken = ({ acknowledgement, mute }: Incident): number => Number(Boolean(acknowledgement ?? mute));
const hurt = ({ dashboards, consumers, deadlinesAtRisk }: Incident): number =>
  dashboards.length + consumers.length + deadlinesAtRisk.length;
const byUrgency = (a: Incident, b: Incident): number =>
  isTaken(a) - isTaken(b) ||
  hurt(b) - hurt(a) ||
  b.datasetCount - a.datasetCount ||
  Date.parse(b.cause.since) - Date.parse(a.cause.since);

export function OpenIncidents(): ReactNode {
  const answer = useAnswer(IncidentsDocument, { state: "OPEN", orderBy: "REACH" }, MINUTELY);
  const page = answer.data?.incidents;
  const isLimited = useIsLimited();
  return (
    <Section
      title="Open incidents"
      count={page?.pageInfo.hasNextPage ? undefined : page?.nodes.length}
      note={
        page?.nodes.length
          ? "One for each cause. The widest reach comes first, and those that somebody has taken up last."
          : undefined
      }
      actions={<Link href="/incidents">All incidents</Link>}
    >
      <Answer to={answer}>
        {({ incidents: { nodes, pageInfo, completeness } }) => (
          <>
            <Incomplete completeness={completeness} />
            {nodes.length === 0 && (
              <NothingFound
                title={`No incident is open${isLimited ? " on the datasets that you may see" : ""}`}
                completeness={completeness}
              >
                <p>Only production is watched, and a dataset is late only by a promise or a regular schedule.</p>
              </NothingFound>
            )}
            <Folded id="incidents" items={nodes.toSorted(byUrgency)} first={6}>
              {(shown) => <IncidentFeed incidents={shown} />}
            </Folded>
            {pageInfo.hasNextPage && (
              <p className="footnote">
                These are the {nodes.length} that reach furthest. <Link href="/incidents">More are open.</Link>
              </p>
            )}
          </>
        )}
      </Answer>
    </Section>
  );
}
