import type { ReactNode } from "react";
import { Badge } from "../../../components/badges";
import { TallyMeter } from "../../../components/charts";
import { Facts, Section } from "../../../components/layout";
import { Lacks, RestsOn } from "../../../components/score";
import type { PromiseOrigin, ScoreFragment } from "../../../generated/operations";
import { formatShare } from "../../../lib/format";
import { type Pledge, pledgesOf } from "./pledges";
import type { Standing } from "./standing";

const ORIGINS: Record<PromiseOrigin, string> = { CONTRACT: "the contract", DBT: "dbt's", GOVERNANCE: "the file" };

/** `isSure`: no event is missing from what the incidents go by. */
export function Promises({ dataset, isSure }: { dataset: Standing; isSure: boolean }): ReactNode {
  const pledges = pledgesOf(dataset);
  const isScored = dataset.kind === "DATASET" || dataset.tier !== null;
  if (!isScored && pledges.length === 0) return null;
  return (
    <Section title="Promises">
      <ul className="list">
        {pledges.map((pledge, index) => (
          <PledgeItem key={index} pledge={isSure ? pledge : { ...pledge, doubt: "Not known yet" }} dataset={dataset} />
        ))}
        {pledges.length === 0 && (
          <li className="muted">Nothing is promised of it. A data contract, or dbt's freshness, would say when it is late.</li>
        )}
        {isScored && dataset.score && <ScoreItem score={dataset.score} />}
      </ul>
    </Section>
  );
}

function PledgeItem({ pledge, dataset }: { pledge: Pledge; dataset: Standing }): ReactNode {
  const { text, origin, promisedIn, brokenBy } = pledge;
  const breach = dataset.symptoms.find(({ kind }) => kind === brokenBy);
  const doubt = dataset.environment === "production" ? pledge.doubt : "Not watched";
  const path = dataset.contracts.find(({ id }) => id === promisedIn)?.document.path;
  return (
    <li className="spread">
      <div>
        <strong>{text}</strong>
        <p className="muted small">
          By {ORIGINS[origin]} {promisedIn}
          {path && `, in ${path}`}
        </p>
        {breach && <p className="small">{breach.summary}</p>}
      </div>
      {brokenBy && (breach ? <Badge tone="bad">Broken</Badge> : doubt ? <Badge>{doubt}</Badge> : <Badge tone="good">Kept</Badge>)}
    </li>
  );
}

function ScoreItem({ score }: { score: ScoreFragment }): ReactNode {
  const { nullShare, duplicateShare } = score.quality ?? {};
  return (
    <li>
      <Facts
        facts={[
          [
            "Deadlines met",
            score.deadlines && (
              <span className="row close">
                <TallyMeter tally={score.deadlines} none="None fell due" />{" "}
                <span className="muted">by its own writes, in 30 days</span>
              </span>
            ),
          ],
          ["Most nulls", nullShare != null && formatShare(nullShare)],
          ["Duplicates", duplicateShare != null && formatShare(duplicateShare)],
          ["It lacks", <Lacks key="lacks" score={score} />],
          ["It rests on", score.restsOnTotal > 0 && <RestsOn score={score} />],
        ]}
      />
    </li>
  );
}
