import { type ReactNode, useState } from "react";
import { isUnnamed } from "../../../client/stand-ins";
import { useAnswer } from "../../api/hooks";
import { Code } from "../../components/code";
import { Dialog } from "../../components/dialog";
import { Facts } from "../../components/layout";
import { AssetLink, JobLink, RunLink } from "../../components/links";
import { Answer } from "../../components/states";
import { useNamesakes } from "../../components/together";
import { BuiltByDocument, type FlowFragment } from "../../generated/operations";
import { idOf, nameOf, OUTSIDE_ACCESS } from "../../lib/names";
import { useGraph } from "../context";
import { edgeIdOf, type Wire } from "../scene";
import { EdgeBadges, Panel, Part, Steps } from "./parts";

const ORIGINS = { EVENT: "the event", SQL: "its SQL" };

export function WirePanel({ wire }: { wire: Wire }): ReactNode {
  const { state, update } = useGraph();
  const { datasets } = useNamesakes();
  const id = state.selection?.kind === "wire" ? state.selection.id : wire.id;
  // One for each job that makes it.
  const chosen = wire.edges.filter((edge) => edgeIdOf(edge) === id);
  const [first] = chosen;
  if (!first) return null;
  return (
    <Panel
      kind={first.kind === "INDIRECT" ? "Indirect edge" : "Edge"}
      title={`${datasets.label(first.from)} → ${datasets.label(first.to)}`}
      about={first.kind === "INDIRECT" ? "It decides which rows or values are taken, and is not copied itself." : undefined}
      onClose={() => update({ selection: null })}
    >
      {chosen.map((edge, index) => (
        <EdgeDetails key={index} edge={edge} asOf={state.asOf} />
      ))}
      <Steps id="line" title="Also on this line" edges={wire.edges.filter((edge) => edgeIdOf(edge) !== id)} />
    </Panel>
  );
}

function EdgeDetails({ edge, asOf }: { edge: FlowFragment; asOf: string | null }): ReactNode {
  const isOutside = [edge.from, edge.to, edge.job].some((part) => part && isUnnamed(part));
  const answer = useAnswer(BuiltByDocument, { of: nameOf(edge.to), asOf }, { enabled: !isOutside });
  const jobOf = ({ job }: { job: { namespace: string; name: string } | null }): string | null => job && idOf(job);
  const stated = answer.data?.upstream?.edges.find(
    (other) => idOf(other.from) === idOf(edge.from) && jobOf(other) === jobOf(edge),
  );
  return (
    <>
      <EdgeBadges edge={edge} />
      {edge.expression && (
        <Part title="Expression">
          <Code text={edge.expression} language="sql" />
        </Part>
      )}
      <Facts
        facts={[
          ["From", <AssetLink key="from" short asset={edge.from} params={{ at: asOf }} />],
          ["To", <AssetLink key="to" short asset={edge.to} params={{ at: asOf }} />],
          ["Job", edge.job && <JobLink job={edge.job} />],
          ["Run", stated?.run && <RunLink run={stated.run} />],
          ["Sent by", stated?.sentBy.join(", ")],
          ["Known from", edge.origins.map((origin) => ORIGINS[origin]).join(" and ")],
        ]}
      />
      <Part title="SQL">
        {isOutside ? (
          <p className="muted">{OUTSIDE_ACCESS}.</p>
        ) : (
          <Answer to={answer}>
            {() =>
              stated?.sql ? (
                <JobSql sql={stated.sql} title={edge.job?.name ?? "SQL"} />
              ) : (
                <p className="muted">The job sent no SQL.</p>
              )
            }
          </Answer>
        )}
      </Part>
    </>
  );
}

/** The panel is too narrow to read much SQL in. */
function JobSql({ sql, title }: { sql: string; title: string }): ReactNode {
  const [enlarged, setEnlarged] = useState(false);
  return (
    <>
      <div className="unwrapped">
        <Code text={sql} language="sql" />
      </div>
      <button type="button" className="more" onClick={() => setEnlarged(true)}>
        Enlarge the SQL
      </button>
      {enlarged && (
        <Dialog title={title} onClose={() => setEnlarged(false)}>
          <Code text={sql} language="sql" />
        </Dialog>
      )}
    </>
  );
}
