import { CircleAlert, CircleCheck, CircleHelp, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Owners } from "../../../components/badges";
import { TallyMeter } from "../../../components/charts";
import { Incomplete } from "../../../components/completeness";
import { IncidentFeed } from "../../../components/incident-feed";
import { TierBadge } from "../../../components/kinds";
import { Time } from "../../../components/links";
import { Folded } from "../../../components/paging";
import { Notice } from "../../../components/states";
import type { TrustFragment } from "../../../generated/operations";
import { formatTime } from "../../../lib/format";
import { nameOf, shortLabel } from "../../../lib/names";
import { urlOf } from "../../../lib/urls";
import { completedWrites, type Standing } from "./standing";
import { verdictOn } from "./verdict";

interface TrustCardProps {
  dataset: Standing;
  column: string | null | undefined;
  completeness: TrustFragment;
}

export function TrustCard({ dataset, column, completeness }: TrustCardProps): ReactNode {
  const { trouble, score, owners, tier, deprecations } = dataset;
  const { tone, title, reasons } = verdictOn(dataset, completeness, column);
  const Icon = tone === "good" ? CircleCheck : tone === "bad" ? CircleAlert : tone === "warn" ? TriangleAlert : CircleHelp;
  const [latest] = completedWrites(dataset);
  const isTable = dataset.kind === "DATASET";
  const vitals = {
    Owners: <Owners owners={owners} />,
    Tier: tier ? <TierBadge tier={tier} /> : <span className="muted">None</span>,
    "Last written": latest ? (
      <Time value={latest.endedAt} ago />
    ) : (
      isTable && !dataset.view && <span className="muted">Not known</span>
    ),
    "Tests passed": (isTable || !!score?.tests.total) && <TallyMeter tally={score?.tests ?? null} none="No test" />,
  };
  return (
    <section className="section" aria-label="Can I trust this?">
      <div className={`verdict ${tone}`}>
        <Icon size={24} />
        <div>
          <h2>{title}</h2>
          <p>
            {reasons.join(" ")} {column != null && `This goes by all of ${shortLabel(nameOf(dataset))}.`}
          </p>
        </div>
        <dl>
          {Object.entries(vitals)
            .filter(([, value]) => value)
            .map(([label, value]) => (
              <div key={label}>
                <dt>{label}</dt>
                <dd>{value}</dd>
              </div>
            ))}
        </dl>
      </div>
      <Incomplete completeness={completeness} />
      <Folded id="deprecations" items={deprecations} first={3}>
        {(shown) => shown.map((deprecation, index) => <Deprecation key={index} {...deprecation} />)}
      </Folded>
      <Folded id="incidents" items={trouble.incidents} first={3}>
        {(shown) => <IncidentFeed incidents={shown} />}
      </Folded>
      {trouble.upstream && trouble.incidents.length === 0 && <p className="footnote">The cause lies outside what you may see.</p>}
      {trouble.incidents.length > 0 && (
        <p className="footnote">
          <Link href={urlOf("/incidents", { ...nameOf(dataset), state: "ALL" })}>All incidents that have reached it</Link>
        </p>
      )}
    </section>
  );
}

function Deprecation({ asset, endOfLife, ended, successor, reason }: Standing["deprecations"][number]): ReactNode {
  return (
    <Notice tone="warn">
      <p>
        <strong>
          {asset.column === null ? "This dataset" : `The column ${asset.column}`} is deprecated
          {endOfLife && `, and its life ${ended ? "ended" : "ends"} at ${formatTime(endOfLife)}`}.
        </strong>{" "}
        {successor && (
          <>
            Use <Link href={urlOf("/search", { text: successor })}>{successor}</Link> instead.
          </>
        )}
      </p>
      {reason && <p>{reason}</p>}
    </Notice>
  );
}
