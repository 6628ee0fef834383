import type { ReactNode } from "react";
import { Link } from "wouter";
import { useAnswer } from "../../api/hooks";
import { ChangeBadge } from "../../components/change-badge";
import { Incomplete, NothingFound } from "../../components/completeness";
import { Section } from "../../components/layout";
import { Time } from "../../components/links";
import { Folded } from "../../components/paging";
import { Answer } from "../../components/states";
import { RecentChangesDocument } from "../../generated/operations";
import { daysAgo, plainly } from "../../lib/format";
import { Namesakes } from "../../lib/namesakes";
import { assetUrl } from "../../lib/urls";

export function RecentChanges(): ReactNode {
  const from = daysAgo(7);
  const answer = useAnswer(RecentChangesDocument, { from });
  const datasets = new Namesakes(answer.data?.recentChanges.changes.map(({ asset }) => asset) ?? []);
  return (
    <Section title="Changes this week">
      <Answer to={answer}>
        {({ recentChanges: { changes, completeness } }) => (
          <>
            {changes.length === 0 && <NothingFound title="No change was found" completeness={completeness} />}
            <Folded id="changes" items={changes} first={5}>
              {(shown) => (
                <div className="feed">
                  {shown.map(({ kind, asset, at, summary }, index) => (
                    <Link key={index} href={assetUrl(asset, "changes", { from })}>
                      <span className="spread">
                        <span className="row close">
                          <strong className="clamped">{datasets.briefName(asset)}</strong>
                          <ChangeBadge kind={kind} />
                        </span>
                        <Time value={at} ago />
                      </span>
                      {datasets.needsNamespace(asset) && <span className="namespace">{asset.namespace}</span>}
                      <span className="muted clamped">{plainly(summary)}</span>
                    </Link>
                  ))}
                </div>
              )}
            </Folded>
            <Incomplete completeness={{ ...completeness, truncated: false }} />
            {completeness.truncated && <p className="footnote">Only the most recently used datasets were looked at.</p>}
          </>
        )}
      </Answer>
    </Section>
  );
}
