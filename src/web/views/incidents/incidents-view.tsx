import { X } from "lucide-react";
import type { ReactNode } from "react";
import { MINUTELY, usePages } from "../../api/hooks";
import { Incomplete } from "../../components/completeness";
import { Choice, Filter } from "../../components/controls";
import { GroupHead } from "../../components/group-head";
import { IncidentFeed } from "../../components/incident-feed";
import { AssetLink } from "../../components/links";
import { Paged } from "../../components/paging";
import { type IncidentKind, IncidentsDocument } from "../../generated/operations";
import { sentenceCase } from "../../lib/format";
import { INCIDENT_KINDS } from "../../lib/incidents";
import { oneOf, useParams } from "../../lib/urls";
import { useDebounced } from "../../lib/use-debounced";
import { IncidentView } from "./incident-view";

const STATES = ["OPEN", "RESOLVED", "ALL"] as const;
const KINDS = Object.keys(INCIDENT_KINDS) as IncidentKind[];

export default function IncidentsView(): ReactNode {
  const id = useParams()[0].get("id");
  return id === null ? <IncidentList /> : <IncidentView id={id} />;
}

function IncidentList(): ReactNode {
  const [params, setParams] = useParams();
  const state = oneOf(params.get("state"), STATES) ?? "OPEN";
  const kind = oneOf(params.get("kind"), KINDS);
  const owner = useDebounced(params.get("owner"), 300);
  const dataset = params.has("name") ? { namespace: params.get("namespace") ?? "", name: params.get("name") ?? "" } : undefined;
  const pages = usePages(IncidentsDocument, { state, kind, owner, dataset }, ({ incidents }) => incidents, MINUTELY);
  return (
    <>
      <GroupHead group="Home" title="Incidents" about="One for each cause, the last found first" />
      <div className="page">
        <div className="row">
          <Choice
            label="State"
            value={state}
            options={STATES.map((one) => [one, sentenceCase(one)])}
            onChange={(chosen) => setParams({ state: chosen })}
          />
          <select aria-label="Kind" value={kind ?? ""} onChange={(event) => setParams({ kind: event.target.value || null })}>
            <option value="">Any kind</option>
            {KINDS.map((one) => (
              <option key={one} value={one}>
                {INCIDENT_KINDS[one].label}
              </option>
            ))}
          </select>
          <Filter
            label="Owner, by exact name"
            value={params.get("owner") ?? ""}
            onChange={(text) => setParams({ owner: text || null }, { replace: true })}
          />
          {dataset && (
            <span className="spread close">
              <AssetLink asset={dataset} placed />
              <button
                type="button"
                className="icon-button"
                aria-label="Of any dataset"
                title="Of any dataset"
                onClick={() => setParams({ namespace: null, name: null })}
              >
                <X size={14} />
              </button>
            </span>
          )}
        </div>
        {pages.data && <Incomplete completeness={pages.data.completeness} />}
        <div className="section">
          <Paged
            pages={pages}
            empty={
              kind || owner || dataset
                ? "No incident matches"
                : `No ${state === "ALL" ? "" : `${state.toLowerCase()} `}incident is known`
            }
          >
            {(incidents) => <IncidentFeed incidents={incidents} />}
          </Paged>
        </div>
      </div>
    </>
  );
}
