import { ArrowLeft } from "lucide-react";
import type { ReactNode } from "react";
import { counted } from "../../../client/words";
import { Badge } from "../../components/badges";
import { Code, Expression } from "../../components/code";
import { Disclosure } from "../../components/disclosure";
import { AssetLink, JobLink, RunLink } from "../../components/links";
import { Folded } from "../../components/paging";
import { useNamesakes } from "../../components/together";
import type { ProvenanceQuery } from "../../generated/operations";
import { isStandIn } from "../../lib/format";
import { listed } from "../../lib/names";

type Step = NonNullable<ProvenanceQuery["provenance"]>["steps"][number];

const MOST_NAMED = 6;

export function ProvenanceStep({ step, asOf }: { step: Step; asOf: string | null }): ReactNode {
  const { datasets } = useNamesakes();
  const named = (sources: Step["decidedBy"]): string => listed(sources, (source) => datasets.label(source), MOST_NAMED);
  const { job, run, output, sql, decidedBy, earlierWrites, overlapping } = step;
  return (
    <li className="section padded stack close">
      <div className="spread">
        <h2>
          <AssetLink asset={output} params={{ at: asOf }} />
        </h2>
        <span className="tight">
          {run ? <RunLink run={run} /> : <Badge title="A view or a report, which has lineage but no runs.">Declared</Badge>}
        </span>
      </div>
      <div className="row muted">
        <span>
          {run ? "Written" : "Declared"} by <JobLink job={job} />
          {run?.principal && `, run as ${run.principal}`}
        </span>
        {overlapping && (
          <Badge tone="warn" title="It ended while its reader ran, so the reader may or may not have seen it.">
            May not have been read
          </Badge>
        )}
        {earlierWrites > 0 && <Badge tone="info">{counted(earlierWrites, "earlier run")} may have left rows</Badge>}
      </div>
      <Folded id="columns" items={[...Map.groupBy(step.edges, ({ to }) => to.column)]} first={5}>
        {(targets) =>
          targets.map(([column, edges]) => {
            const computed = edges.find(({ expression, subtypes }) => expression && !subtypes.includes("IDENTITY"))?.expression;
            return (
              <div key={column} className="row">
                <span>
                  <strong>{column === null ? "Rows" : isStandIn(column) ? "A column" : column}</strong>{" "}
                  <ArrowLeft size={12} aria-label="from" /> {named(edges.map(({ from }) => from))}
                </span>
                {computed && <Expression sql={computed} />}
              </div>
            );
          })
        }
      </Folded>
      {decidedBy.length > 0 && <p className="muted small">Filtered, joined or grouped by {named(decidedBy)}</p>}
      {sql && (
        <Disclosure id={run?.id ?? job.name} summary={run ? "The SQL of this run" : "Its SQL"}>
          <Code text={sql} language="sql" />
        </Disclosure>
      )}
    </li>
  );
}
