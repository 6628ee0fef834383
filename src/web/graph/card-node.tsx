import type { Node, NodeProps } from "@xyflow/react";
import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { isUnnamed } from "../../client/stand-ins";
import { counted } from "../../client/words";
import { Badge } from "../components/badges";
import { KIND_ICONS } from "../components/kinds";
import type { Direction } from "../generated/operations";
import { idOf } from "../lib/names";
import { CARD, type Card, type Hidden, isStacked, MOST_ROWS, whyNoRows } from "./cards";
import { useGraph } from "./context";

export type CardNodeType = Node<{ card: Card }, "card">;

export function CardNode({ data: { card } }: NodeProps<CardNodeType>): ReactNode {
  const { state, update } = useGraph();
  const { dataset, alert } = card;
  const selected = state.selection !== null && "dataset" in state.selection && idOf(state.selection.dataset) === card.id;
  const Icon = card.kind !== "DATASET" && KIND_ICONS[card.kind];
  const classes = [
    "card",
    Icon && "consumer",
    card.root && "root",
    card.dimmed && "dimmed",
    selected && "selected",
    (state.trace || state.tag) && "tracing",
  ];
  return (
    <fieldset
      className={classes.filter(Boolean).join(" ")}
      aria-label={card.label}
      style={{ width: CARD.width, height: card.height }}
    >
      <HiddenCount card={card} direction="UPSTREAM" hidden={card.upstream} />
      <button
        type="button"
        className="card-head"
        style={{ height: CARD.head }}
        title={`${dataset.name} in ${dataset.namespace}`}
        onClick={() => update({ selection: { kind: "dataset", dataset } })}
      >
        <span className="card-title">
          {Icon && <Icon size={15} />}
          <strong className="ellipsis">{card.title}</strong>
          {alert && (
            <Badge tone={alert.tone} title={alert.detail}>
              <TriangleAlert size={11} />
              {alert.label}
            </Badge>
          )}
        </span>
        <span className="spread">
          <span className="ellipsis">{card.place}</span>
          <span className="aside ellipsis">{card.builder}</span>
        </span>
      </button>
      {card.rows.length > 0 && (
        <div style={{ paddingBlock: CARD.padding }}>
          {card.rows.map(({ name, type, light }) => (
            <button
              key={name}
              type="button"
              className={`card-row spread ${light ?? ""}`}
              style={{ height: CARD.row }}
              title={name}
              aria-pressed={light === "traced"}
              onClick={() => update({ trace: light === "traced" ? null : { ...dataset, column: name }, selection: null })}
            >
              <span className="ellipsis">{name}</span> <span className="aside ellipsis">{type}</span>
            </button>
          ))}
        </div>
      )}
      <Foot card={card} />
      <HiddenCount card={card} direction="DOWNSTREAM" hidden={card.downstream} />
    </fieldset>
  );
}

function Foot({ card }: { card: Card }): ReactNode {
  const { update, toggleFold } = useGraph();
  if (card.rows.length === 0) return <span className="card-foot">{whyNoRows(card)}</span>;
  if (card.foldedRows === 0 && !card.unfolded) return null;
  const wide = card.rows.length + card.foldedRows > MOST_ROWS;
  return (
    <button
      type="button"
      className="card-foot"
      onClick={() =>
        wide && !card.unfolded ? update({ selection: { kind: "dataset", dataset: card.dataset } }) : toggleFold(card.id)
      }
    >
      {card.unfolded ? "Show fewer" : counted(card.foldedRows, "more column")}
    </button>
  );
}

function HiddenCount({
  card: { dataset, title },
  direction,
  hidden,
}: {
  card: Card;
  direction: Direction;
  hidden: Hidden;
}): ReactNode {
  const { state, update } = useGraph();
  if (hidden.count === 0 || isStacked(hidden)) return null;
  const side = direction.toLowerCase();
  const label = `+${counted(hidden.count, "dataset")} ${side} of ${title}`;
  const open = (): void => update({ expand: [...state.expand, { ...dataset, direction }] });
  return (
    <button
      type="button"
      className={`hidden-count ${side} ${hidden.traced > 0 ? "value" : ""}`}
      aria-label={label}
      title={label}
      disabled={isUnnamed(dataset)}
      onClick={open}
    >
      +{hidden.count}
    </button>
  );
}
