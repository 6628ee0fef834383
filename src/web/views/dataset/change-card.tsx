import type { ReactNode } from "react";
import { Link } from "wouter";
import { Badge, Owners } from "../../components/badges";
import { ChangeBadge } from "../../components/change-badge";
import { Disclosure } from "../../components/disclosure";
import { Facts } from "../../components/layout";
import { AssetPath, JobLink, Time } from "../../components/links";
import { SqlDiff } from "../../components/sql-diff";
import type { ChangesQuery } from "../../generated/operations";
import { isStandIn, plainly } from "../../lib/format";
import type { AssetName } from "../../lib/names";
import { assetUrl, runUrl } from "../../lib/urls";

type Change = NonNullable<ChangesQuery["changes"]>["changes"][number];

const LOGIC: readonly Change["kind"][] = ["ROWS_CHANGED", "EXPRESSION_CHANGED", "SOURCE_ADDED", "SOURCE_REMOVED"];

export function ChangeCard({ change, subject }: { change: Change; subject: AssetName }): ReactNode {
  const { kind, at, job, run, path, before, after, sqlBefore, sqlAfter } = change;
  const logic = LOGIC.includes(kind);
  // A source that was added or removed is given by its name.
  const plain = (side: string | null): string => (side && isStandIn(side) ? plainly(side) : (side ?? ""));
  const graphAt = (side: "before" | "after"): string =>
    assetUrl(subject, "lineage", { at: new Date(Date.parse(at) + (side === "before" ? -1 : 1)).toISOString(), side });
  return (
    <article className="section">
      <header className="spread">
        <div className="row">
          <ChangeBadge kind={kind} />
          <h2>{plainly(change.summary)}</h2>
          {!change.certain && (
            <Badge tone="warn" title="It lies above a job whose columns are not known.">
              May be unrelated
            </Badge>
          )}
        </div>
        <span className="muted tight">
          <Time value={at} />
        </span>
      </header>
      <div className="padded stack">
        {logic && <SqlDiff before={plain(before)} after={plain(after)} />}
        {logic && sqlBefore && sqlAfter && sqlBefore !== sqlAfter && (
          <Disclosure id={`${kind}.${at}`} summary="The whole SQL, side by side">
            <SqlDiff before={sqlBefore} after={sqlAfter} />
          </Disclosure>
        )}
        <Facts
          facts={[
            ["Error", run?.error?.message],
            ["Path", path.length > 1 && <AssetPath path={path} />],
            [
              "Job",
              job && (
                <span className="row">
                  <JobLink job={job} />
                  <Owners owners={job.owners} />
                </span>
              ),
            ],
          ]}
        />
        <div className="row close">
          {run && !isStandIn(run.id) && (
            <Link className="button" href={runUrl(run.id)}>
              Open the run
            </Link>
          )}
          {(logic || kind === "SCHEMA_CHANGED") && (
            <>
              <Link className="button" href={graphAt("before")}>
                Graph before
              </Link>
              <Link className="button" href={graphAt("after")}>
                Graph after
              </Link>
            </>
          )}
        </div>
      </div>
    </article>
  );
}
