import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { isUnnamed } from "../../../client/stand-ins";
import { Badge } from "../../components/badges";
import { Expression } from "../../components/code";
import { Folded } from "../../components/paging";
import { useNamesakes } from "../../components/together";
import type { FlowFragment } from "../../generated/operations";
import { sentenceCase } from "../../lib/format";
import { type AssetName, jobLabel, listed, nameOf } from "../../lib/names";
import { assetUrl, useParams } from "../../lib/urls";
import { useGraph } from "../context";
import { edgeIdOf } from "../scene";

interface PanelProps {
  kind: string;
  title: string;
  about?: string;
  onClose?: () => void;
  children: ReactNode;
}

export function Panel({ kind, title, about, onClose, children }: PanelProps): ReactNode {
  return (
    <aside className="panel" aria-label={kind}>
      <header>
        <div className="spread">
          <span className="eyebrow">{kind}</span>
          {onClose && (
            <button type="button" className="icon-button" aria-label="Close" title="Close" onClick={onClose}>
              <X size={15} />
            </button>
          )}
        </div>
        <h2 className="clamped">{title}</h2>
        {about && <p className="muted small clamped">{about}</p>}
      </header>
      {children}
    </aside>
  );
}

export function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="stack close">
      <h3 className="eyebrow">{title}</h3>
      {children}
    </div>
  );
}

export function Questions({ asset }: { asset: AssetName }): ReactNode {
  const { asOf } = useGraph().state;
  const environment = useParams()[0].get("environment");
  return (
    <div className="row close">
      <Link className="button" href={assetUrl(asset, "changes", { from: asOf })}>
        {asOf ? "Changes since" : "What changed"}
      </Link>
      <Link className="button" href={assetUrl(asset, "impact", { at: asOf, environment })}>
        Impact
      </Link>
      <Link className="button" href={assetUrl(asset, "provenance", { at: asOf })}>
        Provenance
      </Link>
    </div>
  );
}

export function EdgeBadges({ edge }: { edge: FlowFragment }): ReactNode {
  return (
    <span className="row close">
      {edge.subtypes.map((subtype) => (
        <Badge key={subtype}>{sentenceCase(subtype)}</Badge>
      ))}
      {edge.masking && <Badge tone="good">Masked</Badge>}
      {edge.provisional && <Badge tone="warn">No completed run yet</Badge>}
    </span>
  );
}

/** The edges into one target by one job and expression are one step. */
function stepsOf(edges: readonly FlowFragment[]): { edge: FlowFragment; sources: AssetName[] }[] {
  const steps = new Map<string, { edge: FlowFragment; sources: AssetName[] }>();
  for (const edge of edges) {
    const key = JSON.stringify([edge.to, edge.job, edge.expression, edge.subtypes]);
    const step = steps.get(key) ?? { edge, sources: [] };
    steps.set(key, step);
    step.sources.push(edge.from);
  }
  return [...steps.values()];
}

interface StepsProps {
  id: string;
  title: string;
  edges: readonly FlowFragment[];
  /** Those of `edges` whose sources are not drawn. */
  undrawn?: readonly FlowFragment[];
}

export function Steps({ id, title, edges, undrawn = [] }: StepsProps): ReactNode {
  const { state, update } = useGraph();
  const { datasets } = useNamesakes();
  const open = (edge: FlowFragment): void =>
    update({
      selection: { kind: "wire", id: edgeIdOf(edge) },
      include: undrawn.includes(edge) && !isUnnamed(edge.from) ? [...state.include, nameOf(edge.from)] : state.include,
    });
  if (edges.length === 0) return null;
  return (
    <Part title={title}>
      <Folded id={id} items={stepsOf(edges)} first={6}>
        {(steps) =>
          steps.map(({ edge, sources }, index) => (
            <button key={index} type="button" className="step" onClick={() => open(edge)}>
              <strong className="clamped">{datasets.label(edge.to)}</strong>
              <span className="muted">
                {edge.kind === "DIRECT" ? "from" : edge.from.column === null ? "counts the rows of" : "by"}{" "}
                {listed(sources, (source) => datasets.label(source), 3)}
              </span>
              {edge.expression && !edge.subtypes.includes("IDENTITY") ? (
                <Expression sql={edge.expression} />
              ) : (
                <span className="muted small clamped">
                  {[...edge.subtypes.map(sentenceCase), edge.job && jobLabel(edge.job)].filter(Boolean).join(" · ")}
                </span>
              )}
            </button>
          ))
        }
      </Folded>
    </Part>
  );
}
