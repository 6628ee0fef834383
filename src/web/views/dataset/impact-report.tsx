import type { ReactNode } from "react";
import { Link } from "wouter";
import { isUnnamed } from "../../../client/stand-ins";
import { counted } from "../../../client/words";
import { Badge, Owners } from "../../components/badges";
import { Incomplete, NothingFound } from "../../components/completeness";
import { CopyButton } from "../../components/controls";
import { Figure, Section } from "../../components/layout";
import { AssetLink, AssetPath, JobLink } from "../../components/links";
import { Folded } from "../../components/paging";
import { Empty } from "../../components/states";
import { Table } from "../../components/table";
import { Together } from "../../components/together";
import type { Severity } from "../../generated/operations";
import { formatNumber, plainly } from "../../lib/format";
import { type AssetName, idOf, nameOf, shortLabel } from "../../lib/names";
import { assetUrl } from "../../lib/urls";
import { breakingFirst, type Impact, ImpactConsumers, SeverityBadge } from "./impact-consumers";

const MOST_COLUMNS = 8;

export function ImpactReport({ asset: subject, impact }: { asset: AssetName; impact: Impact }): ReactNode {
  const { jobs, assets, owners, people, registeredConsumers, notice, completeness } = impact;
  const count = (wanted: Severity): number => jobs.filter(({ severity }) => severity === wanted).length;
  const datasets = [...Map.groupBy(assets, ({ asset }) => idOf(asset)).values()];
  if (jobs.length + assets.length + people.length + registeredConsumers.length === 0) {
    return (
      <>
        <Incomplete completeness={completeness} />
        <NothingFound title={`Nothing known depends on ${shortLabel(subject)}`} completeness={completeness}>
          <p>{plainly(notice)}</p>
        </NothingFound>
      </>
    );
  }
  return (
    <Together datasets={[subject, ...assets.map(({ asset }) => asset)]} jobs={jobs.map(({ job }) => job)}>
      <div className="figures">
        <Figure label={count("BREAKS") === 1 ? "job breaks" : "jobs break"} value={count("BREAKS")} tone="bad" />
        <Figure label={count("AFFECTED") === 1 ? "job is affected" : "jobs are affected"} value={count("AFFECTED")} tone="warn" />
        <Figure label={count("UNKNOWN") === 1 ? "job cannot be judged" : "jobs cannot be judged"} value={count("UNKNOWN")} />
        <Figure label={datasets.length === 1 ? "dataset downstream" : "datasets downstream"} value={datasets.length} />
      </div>
      <Incomplete completeness={completeness} />
      <div className="with-side">
        <div className="stack">
          <ImpactConsumers impact={impact} />
          {jobs.length > 0 && <Jobs jobs={jobs} />}
          <Datasets datasets={datasets} consumers={impact.consumers} />
          <p className="muted small">{plainly(notice)}</p>
        </div>
        <Section
          title="Whom to tell"
          count={owners.length}
          actions={owners.length > 0 && <CopyButton text={owners.join("\n")} label="Copy the owners" />}
        >
          <WhomToTell impact={impact} />
        </Section>
      </div>
    </Together>
  );
}

/** Those that break come first. Each keeps its place in the order of rerunning. */
function Jobs({ jobs }: Pick<Impact, "jobs">): ReactNode {
  const rows = jobs.map((row, index) => ({ ...row, rerun: index + 1 })).sort(breakingFirst);
  return (
    <Section title="Jobs" count={jobs.length}>
      <Folded id="jobs" items={rows}>
        {(shown) => (
          <Table
            rows={shown}
            columns={[
              { title: "Outcome", kind: "tight", cell: ({ severity }) => <SeverityBadge severity={severity} /> },
              {
                title: "Job",
                cell: ({ job, reason, path }) => (
                  <>
                    <JobLink job={job} />
                    <p className="muted">{plainly(reason)}</p>
                    {path.length > 1 && <AssetPath path={path} />}
                  </>
                ),
              },
              { title: "Owners", cell: ({ job }) => <Owners owners={job.owners} /> },
              { title: "Rerun order", kind: "number", cell: ({ rerun }) => rerun },
            ]}
          />
        )}
      </Folded>
    </Section>
  );
}

function Datasets({ datasets, consumers }: { datasets: Impact["assets"][] } & Pick<Impact, "consumers">): ReactNode {
  if (datasets.length === 0) return null;
  // A table is at worst affected, but a chart or a dashboard can break.
  const outcomes = new Map(consumers.map(({ dataset, severity }) => [idOf(dataset), severity]));
  const rows = datasets.flatMap((group) =>
    group[0]
      ? {
          ...group[0],
          severity: outcomes.get(idOf(group[0].asset)) ?? group[0].severity,
          columns: group.flatMap(({ asset }) => asset.column ?? []),
          isWhole: group.some(({ asset }) => asset.column === null),
        }
      : [],
  );
  return (
    <Section title="Datasets and columns" count={rows.length}>
      <Folded id="datasets" items={rows.sort(breakingFirst)}>
        {(shown) => (
          <Table
            rows={shown}
            columns={[
              { title: "Outcome", kind: "tight", cell: ({ severity }) => <SeverityBadge severity={severity} /> },
              { title: "Dataset", cell: ({ asset }) => <AssetLink asset={nameOf(asset)} /> },
              {
                title: "Columns",
                cell: ({ asset, columns, isWhole }) =>
                  !isUnnamed(asset) && (
                    <span className="row close">
                      {columns.slice(0, MOST_COLUMNS).map((column) => (
                        <Link key={column} className="badge plain" href={assetUrl({ ...asset, column })}>
                          {column}
                        </Link>
                      ))}
                      <span className="muted">
                        {columns.length > MOST_COLUMNS && `and ${formatNumber(columns.length - MOST_COLUMNS)} more `}
                        {isWhole && (columns.length === 0 ? "The whole dataset" : "and perhaps any other")}
                      </span>
                    </span>
                  ),
              },
            ]}
          />
        )}
      </Folded>
    </Section>
  );
}

function WhomToTell({ impact: { owners, jobs } }: { impact: Impact }): ReactNode {
  if (owners.length === 0) return <Empty title="None of them has an owner" />;
  const broken = Map.groupBy(
    jobs.flatMap(({ job, severity }) => (severity === "BREAKS" ? job.owners : [])),
    (owner) => owner,
  );
  const countOf = (owner: string): number => broken.get(owner)?.length ?? 0;
  return (
    <Folded id="owners" items={owners.toSorted((a, b) => countOf(b) - countOf(a))} first={12}>
      {(shown) => (
        <ul className="list">
          {shown.map((owner) => (
            <li key={owner} className="spread">
              {owner}
              {countOf(owner) > 0 && <Badge tone="bad">{counted(countOf(owner), "job breaks", "jobs break")}</Badge>}
            </li>
          ))}
        </ul>
      )}
    </Folded>
  );
}
