import type { ReactNode } from "react";
import { Link } from "wouter";
import { useAnswer, usePages } from "../../api/hooks";
import { Badge } from "../../components/badges";
import { Incomplete } from "../../components/completeness";
import { Section } from "../../components/layout";
import { JobLink, RunLink, Time } from "../../components/links";
import { Folded, Paged } from "../../components/paging";
import { type Period, PeriodFilter } from "../../components/period-filter";
import { Answer, Empty, Notice } from "../../components/states";
import { Table, type TableColumn } from "../../components/table";
import { Together } from "../../components/together";
import { type CountFragment, ReadsDocument, UsageDocument, type UsageQuery } from "../../generated/operations";
import { daysAgo, formatNumber, plainly } from "../../lib/format";
import type { AssetName } from "../../lib/names";
import { assetUrl, useParams, usePinned } from "../../lib/urls";

type Usage = NonNullable<UsageQuery["usage"]>;

const COUNTS: TableColumn<{ reads: CountFragment }>[] = [
  {
    title: "Reads",
    kind: "number",
    cell: ({ reads }) =>
      `${formatNumber(reads.certain)}${reads.uncertain > 0 ? ` to ${formatNumber(reads.certain + reads.uncertain)}` : ""}`,
  },
  { title: "Last read", kind: "tight", cell: ({ reads }) => reads.lastAt && <Time value={reads.lastAt} ago /> },
];

const NOBODY = <span className="muted">Not stated</span>;

export function UsageTab({ asset }: { asset: AssetName }): ReactNode {
  const [params] = useParams();
  const from = params.get("from") ?? daysAgo(90);
  const period = { from, to: params.get("to") };
  usePinned({ from });
  const answer = useAnswer(UsageDocument, { of: asset, ...period });
  return (
    <div className="page">
      <div className="row">
        <PeriodFilter defaultFrom={from} />
        <p className="muted grow roomy">{plainly(answer.data?.usage?.notice)}</p>
      </div>
      <Answer to={answer}>
        {({ usage }) =>
          usage && (
            <>
              <Incomplete completeness={usage.completeness} />
              <UnusualReads reads={usage.unusualReads} />
              <div className="halves">
                <div className="stack">
                  <ByPrincipal principals={usage.principals} />
                  <ByColumn usage={usage} asset={asset} period={period} />
                </div>
                <Reads asset={asset} period={period} />
              </div>
            </>
          )
        }
      </Answer>
    </div>
  );
}

function UnusualReads({ reads }: { reads: Usage["unusualReads"] }): ReactNode {
  if (reads.nodes.length === 0) return null;
  return (
    <Notice tone="warn">
      <strong>{reads.pageInfo.hasNextPage ? "The latest unusually large reads" : "Unusually large reads"}</strong>
      {reads.nodes.map(({ read: { run, rowCount }, usualRowCount }) => (
        <p key={run.id}>
          <JobLink job={run.job} /> read {formatNumber(rowCount ?? 0)} rows at <RunLink run={run} />. It usually reads{" "}
          {formatNumber(usualRowCount)}.
        </p>
      ))}
    </Notice>
  );
}

function ByPrincipal({ principals }: Pick<Usage, "principals">): ReactNode {
  return (
    <Section
      title="By person or service"
      note={principals.pageInfo.hasNextPage ? "Only those with the most reads are listed." : undefined}
    >
      {principals.nodes.length === 0 ? (
        <Empty title="No read was seen in this period" />
      ) : (
        <Folded id="principals" items={principals.nodes} first={10}>
          {(rows) => (
            <Table rows={rows} columns={[{ title: "Run by", cell: ({ principal }) => principal ?? NOBODY }, ...COUNTS]} />
          )}
        </Folded>
      )}
    </Section>
  );
}

function ByColumn({ usage, asset, period }: { usage: Usage; asset: AssetName; period: Period }): ReactNode {
  if (asset.column != null || usage.columns.length === 0) return null;
  const unread = new Set(usage.unreadColumns);
  const name = ({ column }: { column: string }): ReactNode => (
    <span className="row">
      <Link className="name" href={assetUrl({ ...asset, column }, "usage", { ...period })}>
        {column}
      </Link>
      {unread.has(column) && <Badge tone="warn">Not read</Badge>}
    </span>
  );
  return (
    <Section title="By column">
      <Folded id="columns" items={usage.columns}>
        {(rows) => <Table rows={rows} columns={[{ title: "Column", cell: name }, ...COUNTS]} />}
      </Folded>
    </Section>
  );
}

function Reads({ asset, period }: { asset: AssetName; period: Period }): ReactNode {
  const pages = usePages(ReadsDocument, { of: asset, ...period }, ({ reads }) => reads);
  return (
    <Section title="Runs that read it">
      <Paged pages={pages} empty="No read was seen in this period">
        {(rows) => (
          <Together jobs={rows.map(({ run }) => run.job)}>
            <Table
              rows={rows}
              columns={[
                { title: "Started", kind: "tight", cell: ({ run }) => <RunLink run={run} /> },
                {
                  title: "Job",
                  cell: ({ run, certain }) => (
                    <>
                      <JobLink job={run.job} />{" "}
                      {!certain && <Badge title="It read the dataset, but its columns are not known.">Perhaps</Badge>}
                    </>
                  ),
                },
                { title: "Run by", cell: ({ run }) => run.principal ?? NOBODY },
              ]}
            />
          </Together>
        )}
      </Paged>
    </Section>
  );
}
