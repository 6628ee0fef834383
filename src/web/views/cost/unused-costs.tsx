import type { ReactNode } from "react";
import { usePages } from "../../api/hooks";
import { Badge } from "../../components/badges";
import { Meter } from "../../components/charts";
import { Incomplete } from "../../components/completeness";
import { Figure, Section } from "../../components/layout";
import { AssetLink } from "../../components/links";
import { Paged } from "../../components/paging";
import { Notice } from "../../components/states";
import { Table } from "../../components/table";
import { NeedlessSpendingDocument, type NeedlessSpendingQuery } from "../../generated/operations";
import { measureOf } from "../../lib/cost";
import { plainly, someOf } from "../../lib/format";
import { PriceGaps } from "./prices";
import type { CostQuestion } from "./question";

const MOST_COLUMNS = 12;

export function UnusedCosts(question: CostQuestion): ReactNode {
  const pages = usePages(NeedlessSpendingDocument, question, ({ unusedCosts }) => unusedCosts, { isHeavy: true });
  const report = pages.data;
  const costs = report?.nodes.map(({ building }) => building) ?? [];
  const { figure, of, inWords } = measureOf(costs);
  const top = Math.max(...costs.map(of));
  return (
    <>
      {report && figure && (
        <div className="figures">
          <Figure value={inWords(report.total)} label="to build whole tables that no known read depends on" />
        </div>
      )}
      <PriceGaps totals={costs} />
      {report && <Notice tone="info">{plainly(report.notice)}</Notice>}
      {report && <Incomplete completeness={report.completeness} />}
      <Section title="Built, and never needed" note="A cost is that of the whole table. No warehouse says what one column costs.">
        <Paged
          pages={pages}
          slow="Following the lineage of every dataset that has a cost."
          empty="None was found among the tables that were built at a known cost"
        >
          {(rows) => (
            <Table
              rows={rows}
              columns={[
                { title: "Dataset", cell: ({ dataset }) => <AssetLink asset={dataset} placed /> },
                { title: "Not needed", cell: (row) => <Needless {...row} /> },
                { title: "Building it", cell: ({ building }) => <Meter share={of(building) / top}>{inWords(building)}</Meter> },
              ]}
            />
          )}
        </Paged>
      </Section>
    </>
  );
}

function Needless({ need, unusedColumns, unknownColumns }: NeedlessSpendingQuery["unusedCosts"]["nodes"][number]): ReactNode {
  if (need !== "NEEDED") return need === "UNUSED" ? <Badge tone="warn">The whole table</Badge> : <Badge>Not known</Badge>;
  return (
    <>
      <p>{someOf(unusedColumns, MOST_COLUMNS)}</p>
      {unknownColumns.length > 0 && <p className="muted">Not known: {someOf(unknownColumns, MOST_COLUMNS)}</p>}
    </>
  );
}
