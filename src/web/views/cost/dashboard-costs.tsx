import type { ReactNode } from "react";
import { HEAVY, usePages } from "../../api/hooks";
import { Meter } from "../../components/charts";
import { Incomplete } from "../../components/completeness";
import { KindBadge } from "../../components/kinds";
import { Figure, Section } from "../../components/layout";
import { AssetLink } from "../../components/links";
import { Paged } from "../../components/paging";
import { Empty } from "../../components/states";
import { Table } from "../../components/table";
import { DashboardSpendingDocument } from "../../generated/operations";
import { measureOf } from "../../lib/cost";
import { plainly } from "../../lib/format";
import { PriceGaps } from "./prices";
import type { CostQuestion } from "./question";

const NO_COST = "None has a known cost upstream in this period";

export function DashboardCosts(question: CostQuestion): ReactNode {
  const pages = usePages(DashboardSpendingDocument, question, ({ dashboardCosts }) => dashboardCosts, HEAVY);
  const report = pages.data;
  const totals = report ? [report.shared, report.unshared] : [];
  const { figure, of, inWords } = measureOf(totals);
  return (
    <>
      {report && figure && (
        <div className="figures">
          <Figure value={inWords(report.shared)} label="to build what dashboards, reports and models need" />
          <Figure value={inWords(report.unshared)} label="to build what leads to none of them" />
        </div>
      )}
      <PriceGaps totals={totals} />
      {report && <Incomplete completeness={report.completeness} />}
      <Section title="What each one costs" note="The cost of building a table is split evenly among those that depend on it.">
        <Paged pages={pages} empty={NO_COST}>
          {(rows) =>
            !figure ? (
              <Empty title={NO_COST} />
            ) : (
              <Table
                rows={rows}
                columns={[
                  { title: "Name", cell: ({ dataset }) => <AssetLink asset={dataset} placed /> },
                  { title: "Kind", kind: "tight", cell: ({ dataset }) => <KindBadge kind={dataset.kind} /> },
                  {
                    title: "Its share",
                    cell: ({ share }) => <Meter share={of(share) / of(rows[0]?.share ?? null)}>{inWords(share)}</Meter>,
                  },
                  { title: "All upstream", kind: "number", cell: ({ upstream }) => inWords(upstream) },
                ]}
              />
            )
          }
        </Paged>
      </Section>
      <p className="muted small">{plainly(report?.notice)}</p>
    </>
  );
}
