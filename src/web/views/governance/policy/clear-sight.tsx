import type { ReactNode } from "react";
import { useAnswer } from "../../../api/hooks";
import { Badge } from "../../../components/badges";
import { Incomplete } from "../../../components/completeness";
import { Section } from "../../../components/layout";
import { AssetLink, Time } from "../../../components/links";
import { NameList } from "../../../components/name-list";
import { Folded, FoldedList } from "../../../components/paging";
import { Answer, Empty } from "../../../components/states";
import { Together } from "../../../components/together";
import { ClearSightDocument, type ClearSightQuery } from "../../../generated/operations";
import { formatDay, formatTime, plainly } from "../../../lib/format";
import { type AssetName, assetIdOf } from "../../../lib/names";

type Report = NonNullable<ClearSightQuery["accessReport"]>;

/** Who can see a column's values in the clear, through any copy, and who has. */
export function ClearSight({ asset }: { asset: AssetName }): ReactNode {
  const answer = useAnswer(ClearSightDocument, { of: asset });
  return (
    <Answer to={answer}>
      {({ accessReport: report }) =>
        report && (
          <Together datasets={report.copies}>
            <Incomplete completeness={report.completeness} />
            <div className="with-side">
              <div className="stack">
                <Holders {...report} />
                <Section title="Who has read a copy" count={report.readers.length} note={`Since ${formatDay(report.from)}.`}>
                  <FoldedList id="readers" items={report.readers}>
                    {({ principal, lastReadAt }) => (
                      <span className="spread">
                        {principal ?? <span className="muted">Runs with no stated user</span>} <Time value={lastReadAt} ago />
                      </span>
                    )}
                  </FoldedList>
                  <p className="footnote">{plainly(report.notice)}</p>
                </Section>
              </div>
              <NameList title="Copies in the clear" names={report.copies} kind="dataset" />
            </div>
          </Together>
        )
      }
    </Answer>
  );
}

function Holders({ holders, from }: Report): ReactNode {
  return (
    <Section
      title="Roles that can see its values in the clear"
      note="Through this column or any copy of it. Only the policy's roles are looked at, not a table's owner or a superuser."
    >
      {holders.length === 0 && <Empty title="No role of the policy, through any known copy" />}
      <FoldedList id="holders" items={holders}>
        {({ role, lastReadAt, copies }) => (
          <>
            <span className="row spread">
              <strong>{role}</strong>
              {lastReadAt ? (
                <span className="muted">
                  Last read <Time value={lastReadAt} ago />
                </span>
              ) : (
                <Badge tone="warn">No read seen since {formatDay(from)}</Badge>
              )}
            </span>
            <Folded id="copies" items={copies} first={5}>
              {(shown) =>
                shown.map(({ asset, rowsFiltered, grantedUntil }) => (
                  <p key={assetIdOf(asset)} className="row close">
                    <AssetLink asset={asset} />
                    {rowsFiltered && <Badge>Some rows only</Badge>}
                    {grantedUntil && <Badge tone="info">Granted until {formatTime(grantedUntil)}</Badge>}
                  </p>
                ))
              }
            </Folded>
          </>
        )}
      </FoldedList>
    </Section>
  );
}
