import type { ReactNode } from "react";
import { Link } from "wouter";
import { counted } from "../../client/words";
import type { IncidentHeadFragment, IncidentKind, IncidentReachFragment, SignFragment } from "../generated/operations";
import { INCIDENT_KINDS } from "../lib/incidents";
import { jobLabel, listed, shortLabel } from "../lib/names";
import { Namesakes } from "../lib/namesakes";
import { urlOf } from "../lib/urls";
import { Badge } from "./badges";
import { KIND_ICONS } from "./kinds";
import { Time } from "./links";

const MOST_NAMED = 3;

export function IncidentBadge({ kind, isOver }: { kind: IncidentKind; isOver?: boolean }): ReactNode {
  const { label, tone } = INCIDENT_KINDS[kind];
  return <Badge tone={isOver ? "plain" : tone}>{label}</Badge>;
}

export function SymptomBadges({ symptoms }: { symptoms: readonly { kind: IncidentKind }[] }): ReactNode {
  return [...new Set(symptoms.map(({ kind }) => kind))].map((kind) => <IncidentBadge key={kind} kind={kind} />);
}

export function IncidentBadges({
  incident: { cause, state, acknowledgement, mute },
}: {
  incident: IncidentHeadFragment;
}): ReactNode {
  return (
    <>
      <IncidentBadge kind={cause.kind} isOver={state === "RESOLVED"} />
      {state === "RESOLVED" && <Badge tone="good">Resolved</Badge>}
      {acknowledgement && <Badge tone="info">Acknowledged</Badge>}
      {mute && <Badge>Muted</Badge>}
    </>
  );
}

export function subjectOfSymptom({ dataset, principal, job }: SignFragment, namesakes = new Namesakes([])): string {
  return dataset ? namesakes.label(dataset) : (principal ?? (job ? jobLabel(job) : "Unknown dataset"));
}

/** One line for each cause, with its reach where that was asked for. */
export function IncidentFeed({
  incidents,
}: {
  incidents: readonly (IncidentHeadFragment | (IncidentHeadFragment & IncidentReachFragment))[];
}): ReactNode {
  const namesakes = new Namesakes(incidents.flatMap(({ cause }) => cause.dataset ?? []));
  return (
    <div className="feed">
      {incidents.map((incident) => (
        <Link key={incident.id} href={urlOf("/incidents", { id: incident.id })}>
          <span className="spread">
            <span className="row close">
              <strong>{subjectOfSymptom(incident.cause, namesakes)}</strong> <IncidentBadges incident={incident} />
            </span>
            <span className="muted small tight">
              {incident.resolvedAt ? "resolved" : "began"} <Time value={incident.resolvedAt ?? incident.cause.since} ago />
            </span>
          </span>
          <span className="muted clamped">{incident.cause.summary}</span>
          {"datasetCount" in incident && <Reach {...incident} />}
        </Link>
      ))}
    </div>
  );
}

function Reach({ datasetCount, dashboards, consumers, deadlinesAtRisk, completeness }: IncidentReachFragment): ReactNode {
  if (datasetCount <= 1 && dashboards.length + consumers.length + deadlinesAtRisk.length === 0) return null;
  const Icon = KIND_ICONS[dashboards[0]?.kind ?? "DASHBOARD"];
  return (
    <span className="row close small reach">
      Reaches {completeness.truncated && "over "}
      {counted(datasetCount, "dataset")}
      {consumers.length > 0 && ` and ${counted(consumers.length, "registered consumer")}`}
      {dashboards.length > 0 && (
        <Badge tone="consumer">
          <Icon size={11} />
          {listed(dashboards, shortLabel, MOST_NAMED)}
        </Badge>
      )}
      {deadlinesAtRisk.length > 0 && <Badge tone="warn">{counted(deadlinesAtRisk.length, "deadline")} at risk</Badge>}
    </span>
  );
}
