import type { ReactNode } from "react";
import { HEAVY, usePages } from "../../api/hooks";
import { Badge, Owners } from "../../components/badges";
import { TallyMeter } from "../../components/charts";
import { Incomplete } from "../../components/completeness";
import { Choice, Filter } from "../../components/controls";
import { LeftOut } from "../../components/environments";
import { GroupHead } from "../../components/group-head";
import { TierBadge } from "../../components/kinds";
import { Section } from "../../components/layout";
import { AssetLink } from "../../components/links";
import { Paged } from "../../components/paging";
import { Lacks, RestsOn } from "../../components/score";
import { Table } from "../../components/table";
import { ScoresDocument } from "../../generated/operations";
import { sentenceCase } from "../../lib/format";
import { oneOf, useParams } from "../../lib/urls";
import { useDebounced } from "../../lib/use-debounced";
import { qualityOf, ScoreTotals } from "./score-totals";

const TIERS = ["gold", "silver", "bronze"] as const;
const OPTIONS = ["all", ...TIERS].map((tier) => [tier, sentenceCase(tier)] as const);

export default function ScorecardView(): ReactNode {
  const [params, setParams] = useParams();
  const filter = {
    tier: oneOf(params.get("tier"), TIERS),
    owner: useDebounced(params.get("owner"), 500),
    environment: params.get("environment"),
  };
  const pages = usePages(ScoresDocument, filter, ({ scorecard }) => scorecard, filter.tier || filter.owner ? HEAVY : {});
  return (
    <>
      <GroupHead
        group="Catalog"
        title="Scorecard"
        about="Deadlines of the last 30 days by each dataset's own writes, and all else as it is today"
      />
      <div className="page">
        <div className="row">
          <Choice
            label="Tier"
            value={filter.tier ?? "all"}
            options={OPTIONS}
            onChange={(tier) => setParams({ tier: oneOf(tier, TIERS) })}
          />
          <Filter
            label="Owner, by exact name"
            value={params.get("owner") ?? ""}
            onChange={(text) => setParams({ owner: text || null }, { replace: true })}
          />
        </div>
        {pages.data && <LeftOut completeness={pages.data.completeness} />}
        <ScoreTotals filter={filter} />
        <Section title="By dataset">
          {pages.data && <Incomplete completeness={pages.data.completeness} />}
          <Paged pages={pages} empty="No dataset matches">
            {(rows) => (
              <Table
                rows={rows}
                columns={[
                  { title: "Dataset", cell: ({ dataset }) => <AssetLink asset={dataset} placed /> },
                  rows.some(({ tier }) => tier) && {
                    title: "Tier",
                    kind: "tight",
                    cell: ({ tier }) => <TierBadge tier={tier} />,
                  },
                  { title: "Owners", cell: ({ owners }) => <Owners owners={owners} /> },
                  {
                    title: "Deadlines met",
                    kind: "tight",
                    cell: ({ deadlines, late }) => (
                      <span className="row close">
                        <TallyMeter tally={deadlines} none="No deadline" />
                        {late && <Badge tone="bad">Late now</Badge>}
                      </span>
                    ),
                  },
                  { title: "Tests passed", kind: "tight", cell: ({ tests }) => <TallyMeter tally={tests} none="No test" /> },
                  rows.some(({ quality }) => quality) && {
                    title: "Quality",
                    cell: ({ quality }) => quality && qualityOf(quality),
                  },
                  {
                    title: "It lacks",
                    cell: (score) => (
                      <div className="stack close">
                        <Lacks score={score} />
                        {score.restsOnTotal > 0 && (
                          <p className="small">
                            It rests on <RestsOn score={score} />
                          </p>
                        )}
                      </div>
                    ),
                  },
                ]}
              />
            )}
          </Paged>
        </Section>
      </div>
    </>
  );
}
