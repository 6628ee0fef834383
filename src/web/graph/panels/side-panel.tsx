import type { ReactNode } from "react";
import { isUnnamed } from "../../../client/stand-ins";
import { assetIdOf, idOf, OUTSIDE_ACCESS, UNNAMED_STEP } from "../../lib/names";
import type { Picture } from "../cards";
import { useGraph } from "../context";
import type { Wire } from "../scene";
import { DatasetPanel } from "./dataset-panel";
import { NeighborsPanel } from "./neighbors-panel";
import { Panel } from "./parts";
import { TagPanel } from "./tag-panel";
import { TracePanel } from "./trace-panel";
import { WirePanel } from "./wire-panel";

/** It is always there, so that the graph keeps its size and place. */
export function SidePanel({ picture, wire }: { picture: Picture; wire?: Wire }): ReactNode {
  const {
    state: { selection, tag },
    update,
  } = useGraph();
  if (wire) return <WirePanel key={wire.id} wire={wire} />;
  if (selection && "dataset" in selection && isUnnamed(selection.dataset)) {
    return (
      <Panel kind="Dataset" title={UNNAMED_STEP} about={OUTSIDE_ACCESS} onClose={() => update({ selection: null })}>
        <p className="muted">Data passes through it, so it is drawn. An admin can widen your access.</p>
      </Panel>
    );
  }
  if (selection?.kind === "neighbors") return <NeighborsPanel key={JSON.stringify(selection)} picture={picture} {...selection} />;
  if (picture.trace && selection?.kind !== "dataset") {
    return <TracePanel key={assetIdOf(picture.trace.root)} trace={picture.trace} picture={picture} />;
  }
  if (tag !== null && selection?.kind !== "dataset") return <TagPanel picture={picture} tagKey={tag} />;
  const dataset = selection?.kind === "dataset" ? selection.dataset : picture.root;
  return <DatasetPanel key={idOf(dataset)} picture={picture} dataset={dataset} />;
}
