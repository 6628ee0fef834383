import { Coins, X } from "lucide-react";
import type { ReactNode } from "react";
import { COST_FIGURES, figureInWords, givenFigures } from "../../../client/cost-figures";
import { counted } from "../../../client/words";
import { HEAVY, useAnswer, usePages } from "../../api/hooks";
import { Meter, TimeChart } from "../../components/charts";
import { Incomplete } from "../../components/completeness";
import { Choice } from "../../components/controls";
import { Figure, Section } from "../../components/layout";
import { AssetLink, JobLink } from "../../components/links";
import { normalized } from "../../components/moment-picker";
import { Paged } from "../../components/paging";
import { Answer, Empty } from "../../components/states";
import { Table } from "../../components/table";
import { type CostGrouping, DailySpendingDocument, SpendingDocument, type SpendingQuery } from "../../generated/operations";
import { type Measure, measureOf } from "../../lib/cost";
import { DAY, formatDay, formatNumber, plainly, sentenceCase } from "../../lib/format";
import { oneOf, useParams } from "../../lib/urls";
import { PriceGaps } from "./prices";
import type { CostQuestion } from "./question";

type Report = SpendingQuery["cost"];

const GROUPINGS = ["PRINCIPAL", "JOB", "DATASET", "DAY"] as const;

export function Spending(question: CostQuestion): ReactNode {
  const [params, setParams] = useParams();
  const by = oneOf(params.get("by"), GROUPINGS) ?? "PRINCIPAL";
  const sort = params.get("sort") === "RISE" ? "RISE" : "COST";
  const principal = params.get("principal");
  const pages = usePages(SpendingDocument, { ...question, by, sort, principal }, ({ cost }) => cost, HEAVY);
  // The totals are the same in any grouping, so they stay while another is fetched.
  const summary = useAnswer(SpendingDocument, { ...question, by: "PRINCIPAL", sort: "COST", principal }, HEAVY);
  return (
    <>
      {principal !== null && (
        <div className="row">
          <button type="button" className="button active" onClick={() => setParams({ principal: null, by: null })}>
            <span className="ellipsis">Only {principal}</span>
            <X size={14} />
          </button>
        </div>
      )}
      <Answer to={summary}>
        {({ cost: report }) => {
          const measure = measureOf([report.total, report.previous?.total ?? report.total]);
          return (
            <>
              <Incomplete completeness={report.completeness} />
              {measure.figure ? (
                <>
                  <Totals report={report} measure={measure} />
                  <PriceGaps totals={[report.total]} />
                  <Daily question={{ ...question, principal }} measure={measure} />
                  <Section
                    title="Where it went"
                    actions={
                      <>
                        <Choice
                          label="By"
                          value={by}
                          options={GROUPINGS.map((one) => [one, sentenceCase(one)])}
                          onChange={(chosen) => setParams({ by: chosen })}
                        />
                        {by !== "DAY" && (
                          <Choice
                            label="Order"
                            value={sort}
                            options={[
                              ["COST", "Highest"],
                              ["RISE", "Biggest rise"],
                            ]}
                            onChange={(chosen) => setParams({ sort: chosen })}
                          />
                        )}
                      </>
                    }
                  >
                    <Paged pages={pages} empty="No run reported a cost in this period">
                      {(rows) => <Rows rows={rows} by={by} measure={measure} hasBefore={!!report.previous?.total.runs} />}
                    </Paged>
                  </Section>
                </>
              ) : (
                <Empty icon={Coins} title="No run reported a cost in this period">
                  <p>
                    <code>headwater import queries</code> brings costs from a warehouse's query history.
                  </p>
                </Empty>
              )}
              <p className="muted small">{plainly(report.notice)}</p>
            </>
          );
        }}
      </Answer>
    </>
  );
}

const signed = (rise: number, { inWords }: Measure): string => (rise < 0 ? "−" : "+") + inWords(Math.abs(rise));

function Totals({ report: { total, previous }, measure }: { report: Report; measure: Measure }): ReactNode {
  const others = givenFigures([total]).filter((figure) => figure !== measure.figure);
  const before = measure.of(previous?.total ?? null);
  return (
    <div className="figures">
      <Figure
        value={measure.inWords(total)}
        label={[
          `in ${counted(Math.round(total.runs), "run")}`,
          ...others.map((figure) => figureInWords(figure, total[figure] ?? 0)),
        ].join(" · ")}
      />
      {previous && (
        <Figure
          value={previous.total.runs > 0 ? measure.inWords(before) : "No cost reported"}
          label={`before, from ${formatDay(previous.from)} to ${formatDay(previous.to)}`}
        />
      )}
      {before > 0 && <Figure value={signed(measure.of(total) - before, measure)} label="change" />}
    </div>
  );
}

function Daily({ question, measure }: { question: CostQuestion & { principal: string | null }; measure: Measure }): ReactNode {
  const answer = useAnswer(DailySpendingDocument, question, HEAVY);
  const [start = 0, end = 0] = [question.from, question.to ?? new Date().toISOString()].map(
    (time) => Date.parse(normalized(time) ?? "") / DAY,
  );
  return (
    <div className="section charts">
      <Answer to={answer}>
        {({ cost: { nodes, pageInfo } }) => {
          const points = nodes.map(({ day, cost }) => ({ at: Date.parse(day ?? ""), value: measure.of(cost) }));
          const [dearest] = points.toSorted((a, b) => b.value - a.value);
          const most = dearest
            ? `The most was ${measure.inWords(dearest.value)}, on ${formatDay(new Date(dearest.at).toISOString())}`
            : "Nothing";
          return (
            <TimeChart
              title={pageInfo.hasNextPage ? `By day, for the first ${formatNumber(points.length)} days only` : "By day"}
              summary={most}
              shape="days"
              points={points}
              from={Math.floor(start) * DAY}
              to={Math.max(Math.ceil(end) * DAY, (points.at(-1)?.at ?? 0) + DAY)}
              format={COST_FIGURES[measure.figure ?? "amount"].format}
            />
          );
        }}
      </Answer>
    </div>
  );
}

interface RowsProps {
  rows: Report["nodes"];
  by: CostGrouping;
  measure: Measure;
  /** Without any cost in the period before, all would seem to be a rise. */
  hasBefore: boolean;
}

function Rows({ rows, by, measure, hasBefore }: RowsProps): ReactNode {
  const [, setParams] = useParams();
  const top = Math.max(...rows.map(({ cost }) => measure.of(cost)));
  const subject = ({ principal, job, dataset, day }: Report["nodes"][number]): ReactNode => {
    if (job) return <JobLink job={job} placed />;
    if (dataset) return <AssetLink asset={dataset} placed />;
    if (principal === null) return day?.slice(0, 10) ?? <span className="muted">Runs with no {by.toLowerCase()}</span>;
    return (
      <button type="button" className="link" title="Show its jobs" onClick={() => setParams({ principal, by: "JOB" })}>
        {principal}
      </button>
    );
  };
  return (
    <Table
      rows={rows}
      columns={[
        { title: sentenceCase(by), cell: subject },
        { title: "Cost", cell: ({ cost }) => <Meter share={measure.of(cost) / top}>{measure.inWords(cost)}</Meter> },
        by !== "DAY" &&
          hasBefore && {
            title: "Change",
            kind: "number",
            cell: ({ cost, previous }) => previous && signed(measure.of(cost) - measure.of(previous), measure),
          },
        { title: "Runs", kind: "number", cell: ({ cost }) => formatNumber(Math.round(10 * cost.runs) / 10) },
      ]}
    />
  );
}
