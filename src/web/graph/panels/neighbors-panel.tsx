import { Check, Plus } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { isUnnamed } from "../../../client/stand-ins";
import { counted, hasPart } from "../../../client/words";
import { useAnswer } from "../../api/hooks";
import { Filter } from "../../components/controls";
import { AssetLabel } from "../../components/links";
import { Folded } from "../../components/paging";
import { Answer } from "../../components/states";
import { type Direction, NeighborsDocument } from "../../generated/operations";
import { idOf, type Name, splitName } from "../../lib/names";
import { Namesakes } from "../../lib/namesakes";
import { useParams, useViewState } from "../../lib/urls";
import type { Picture } from "../cards";
import { useGraph } from "../context";
import { Panel } from "./parts";

const MOST_LISTED = 100_000;
const byName = new Intl.Collator("en", { numeric: true }).compare;

/** A hub's neighbors are too many to draw, so a person picks the ones that matter. */
export function NeighborsPanel({
  picture,
  dataset,
  direction,
}: {
  picture: Picture;
  dataset: Name;
  direction: Direction;
}): ReactNode {
  const { state, update } = useGraph();
  const [text, setText] = useViewState(`filter.${direction.toLowerCase()}.${dataset.name}`);
  const upstream = direction === "UPSTREAM";
  const answer = useAnswer(NeighborsDocument, {
    environment: useParams()[0].get("environment"),
    of: dataset,
    asOf: state.asOf,
    upstream,
    most: MOST_LISTED,
  });
  const nodes = (answer.data?.upstream ?? answer.data?.downstream)?.nodes;
  const all = useMemo(() => nodes?.map(({ asset }) => asset).sort((a, b) => byName(a.name, b.name)) ?? [], [nodes]);
  const found = all.filter(({ name }) => hasPart(name, text?.trim() ?? ""));
  const namesakes = useMemo(() => new Namesakes(all), [all]);
  const drawn = new Set(picture.nodes.map((node) => idOf(node.dataset)));
  return (
    <Panel
      kind={upstream ? "Sources" : "Readers"}
      title={splitName(dataset.name).short}
      about={
        nodes &&
        `${upstream ? "It is built from" : "It feeds"} ${all.length < MOST_LISTED ? "" : "over "}${counted(all.length, "dataset")}. Choose which to draw.`
      }
      onClose={() => update({ selection: null })}
    >
      <Filter label="Filter by name" value={text ?? ""} onChange={setText} />
      <Answer to={answer}>
        {() => (
          <div>
            {found.length === 0 && <p className="muted">No name has that in it.</p>}
            <Folded id="neighbors" items={found} first={50}>
              {(shown) =>
                shown.map((neighbor) => (
                  <button
                    key={idOf(neighbor)}
                    type="button"
                    className="pick spread"
                    title={`${neighbor.name} in ${neighbor.namespace}`}
                    disabled={isUnnamed(neighbor)}
                    aria-disabled={drawn.has(idOf(neighbor))}
                    onClick={() => drawn.has(idOf(neighbor)) || update({ include: [...state.include, neighbor] })}
                  >
                    <span>
                      <AssetLabel asset={neighbor} />
                      {namesakes.needsNamespace(neighbor) && <span className="namespace own-line"> {neighbor.namespace}</span>}
                    </span>
                    {drawn.has(idOf(neighbor)) ? <Check size={14} /> : <Plus size={14} />}
                  </button>
                ))
              }
            </Folded>
          </div>
        )}
      </Answer>
    </Panel>
  );
}
