import type { ReactNode } from "react";
import { Link } from "wouter";
import { useAnswer } from "../../../api/hooks";
import { SymptomBadges } from "../../../components/incident-feed";
import { Section } from "../../../components/layout";
import { AssetLink, Time } from "../../../components/links";
import { FoldedList } from "../../../components/paging";
import { Answer, Empty } from "../../../components/states";
import { Together } from "../../../components/together";
import { SourcesDocument, type SourcesQuery } from "../../../generated/operations";
import { idOf, type Name, nameOf } from "../../../lib/names";
import { assetUrl } from "../../../lib/urls";

type Upstream = NonNullable<SourcesQuery["upstream"]>;
type Source = Upstream["nodes"][number]["asset"]["dataset"];

const MOST_SOURCES = 100;

/** It looks through charts and views, up to the datasets that runs write or that have no known source. */
function nearestWritten(root: Name, { nodes, edges }: Upstream): Source[] {
  const datasets = new Map(nodes.map(({ asset: { dataset } }) => [idOf(dataset), dataset]));
  const into = Map.groupBy(edges, ({ to }) => idOf(to));
  const reached = new Set([idOf(root)]);
  const found: Source[] = [];
  for (const id of reached) {
    const dataset = datasets.get(id);
    if (dataset && ((!dataset.view && dataset.writes.nodes.length > 0) || !into.has(id))) found.push(dataset);
    else for (const { from } of into.get(id) ?? []) reached.add(idOf(from));
  }
  return found;
}

/** A view or a dashboard has no writes, and is as fresh as what it shows. */
export function Sources({ of, isView }: { of: Name; isView: boolean }): ReactNode {
  const answer = useAnswer(SourcesDocument, { of, most: MOST_SOURCES });
  return (
    <Section
      title="Freshness of its sources"
      note={isView ? "It is a view, and so as fresh as they are." : "No completed write of its own is known."}
      actions={<Link href={assetUrl(of, "lineage")}>The graph</Link>}
    >
      <Answer to={answer}>
        {({ upstream }) => {
          const sources = upstream ? nearestWritten(of, upstream) : [];
          if (sources.length === 0) return <Empty title="No source is known either, as when a loader sends no events" />;
          return (
            <Together datasets={sources}>
              <FoldedList id="sources" items={sources}>
                {(source) => <SourceLine source={source} />}
              </FoldedList>
              {upstream?.nodes.length === MOST_SOURCES && <p className="footnote">There may be more.</p>}
            </Together>
          );
        }}
      </Answer>
    </Section>
  );
}

function SourceLine({ source }: { source: Source }): ReactNode {
  const writtenAt = source.writes.nodes.find(({ run }) => run.state === "COMPLETED")?.run.endedAt;
  return (
    <span className="row spread">
      <span className="row close">
        <AssetLink asset={nameOf(source)} />
        <SymptomBadges symptoms={source.symptoms} />
      </span>
      <span className="muted">
        {writtenAt && !source.view ? (
          <>
            Written <Time value={writtenAt} ago />
          </>
        ) : (
          "No recent write is known"
        )}
      </span>
    </span>
  );
}
