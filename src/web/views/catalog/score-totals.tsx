import type { ReactNode } from "react";
import { counted } from "../../../client/words";
import { HEAVY, useAnswer } from "../../api/hooks";
import { Badge } from "../../components/badges";
import { Meter, TallyMeter } from "../../components/charts";
import { Incomplete } from "../../components/completeness";
import { Choice } from "../../components/controls";
import { Facts, Figure, Section } from "../../components/layout";
import { Folded } from "../../components/paging";
import { Answer } from "../../components/states";
import { Table } from "../../components/table";
import {
  type GroupScoreFragment,
  ScoreTotalsDocument,
  type ScoreTotalsQuery,
  type ScoreTotalsQueryVariables,
} from "../../generated/operations";
import { formatNumber, formatShare, formatTime, sentenceCase } from "../../lib/format";
import { useParams, useViewState } from "../../lib/urls";

export function qualityOf({ nullShare, duplicateShare }: Pick<GroupScoreFragment, "nullShare" | "duplicateShare">): string {
  const shares = Object.entries({ nulls: nullShare, duplicates: duplicateShare });
  return shares.flatMap(([name, share]) => (share === null ? [] : `${formatShare(share)} ${name}`)).join(", ");
}

export function ScoreTotals({ filter }: { filter: ScoreTotalsQueryVariables }): ReactNode {
  return (
    <Answer to={useAnswer(ScoreTotalsDocument, filter, HEAVY)} slow="Adding up the datasets.">
      {({ scorecardTotals }) => <Totals {...scorecardTotals} />}
    </Answer>
  );
}

function Share({ tally: { met, total }, of, that }: { tally: GroupScoreFragment["tests"]; of: string; that: string }): ReactNode {
  if (total === 0) return <Figure value="–" label={`no ${of} to go by`} />;
  return (
    <Figure value={formatShare(met / total)} label={`of ${counted(total, of)} ${that}`} tone={met < total ? "warn" : undefined} />
  );
}

function Totals({ to, all, byTier, byOwner, completeness }: ScoreTotalsQuery["scorecardTotals"]): ReactNode {
  const [, setParams] = useParams();
  const [by, setBy] = useViewState("by");
  const grouping = by === "owner" ? "owner" : "tier";
  const groups = grouping === "owner" ? byOwner : byTier;
  const hasTiers = byTier.some(({ name }) => name !== null);
  if (all.datasets === 0) return null;
  return (
    <>
      <Incomplete completeness={completeness} />
      <div className="figures">
        <Figure value={all.late} label="late now" tone="bad" />
        <Share tally={all.deadlines} of="deadline" that="met" />
        <Share tally={all.tests} of="test" that="passed" />
        {hasTiers && <Figure value={all.belowTier} label="below their tier" tone="bad" />}
        {hasTiers && <Figure value={all.onWeakGround} label="gold, on untested or deprecated data" tone="warn" />}
      </div>
      <div className="with-side">
        <Section
          title={`By ${grouping}`}
          note={`As of ${formatTime(to)}.`}
          actions={
            <Choice
              label="Add up by"
              value={grouping}
              options={[
                ["tier", "Tier"],
                ["owner", "Owner"],
              ]}
              onChange={setBy}
            />
          }
        >
          <Folded id="groups" items={groups} first={8}>
            {(rows) => (
              <Table
                rows={rows}
                columns={[
                  {
                    title: sentenceCase(grouping),
                    cell: ({ name }) =>
                      name === null ? (
                        <span className="muted">No {grouping}</span>
                      ) : (
                        <button type="button" className="link" onClick={() => setParams({ [grouping]: name })}>
                          {grouping === "tier" ? sentenceCase(name) : name}
                        </button>
                      ),
                  },
                  { title: "Datasets", kind: "number", cell: ({ datasets }) => formatNumber(datasets) },
                  {
                    title: "Late now",
                    kind: "number",
                    cell: ({ late }) => (late > 0 ? <Badge tone="bad">{formatNumber(late)}</Badge> : 0),
                  },
                  { title: "Deadlines met", cell: ({ deadlines }) => <TallyMeter tally={deadlines} none="No deadline" /> },
                  { title: "Tests passed", cell: ({ tests }) => <TallyMeter tally={tests} none="No test" /> },
                  groups.some(qualityOf) && { title: "Quality", cell: qualityOf },
                  hasTiers && { title: "Below tier", kind: "number", cell: ({ belowTier }) => formatNumber(belowTier) },
                ]}
              />
            )}
          </Folded>
        </Section>
        <Section title="Checklist" note={`How many of ${counted(all.datasets, "dataset")} have each.`} padded>
          <Facts
            facts={all.checklist.map(({ item, met }) => [
              sentenceCase(item),
              <Meter key={item} share={met / all.datasets}>
                {formatNumber(met)}
              </Meter>,
            ])}
          />
        </Section>
      </div>
    </>
  );
}
