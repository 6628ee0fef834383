import { useMutation } from "@tanstack/react-query";
import { ChevronsLeft, Download, RotateCcw } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "../components/badges";
import { MomentPicker } from "../components/moment-picker";
import { useTagKeys } from "../components/tags/tag-badges";
import { fullLabel, idOf } from "../lib/names";
import { CARD } from "./cards";
import { useGraph } from "./context";
import { exportScene } from "./export";
import type { Scene } from "./scene";
import type { GraphState } from "./state";

/** About the width of a frame. */
const FAR = 5 * CARD.width;

/** Some of what lies upstream is not drawn, or is drawn too far away to be in sight. */
function hasFarSources({ cards }: Scene, { root, trace }: GraphState): boolean {
  const from = cards.find(({ id }) => id === idOf(trace ?? root))?.x ?? 0;
  return cards.some(({ x, upstream }) => x <= from && ((trace ? upstream.traced : upstream.count) > 0 || from - x > FAR));
}

export function Toolbar({ scene }: { scene?: Scene }): ReactNode {
  const { state, update } = useGraph();
  const subject = fullLabel(state.trace ?? state.root);
  const tag = state.trace ? null : state.tag;
  const keys = useTagKeys(tag);

  const save = useMutation({
    async mutationFn(format: "svg" | "png") {
      const caption = `Lineage of ${subject}${tag ? `, following the tag ${tag},` : ""} as of ${state.asOf ?? new Date().toISOString()}${state.side ? `, just ${state.side} a change` : ""}`;
      if (scene) await exportScene(scene, format, `${subject}-lineage`, caption);
    },
  });
  return (
    <div className="toolbar spread">
      <div className="row">
        <MomentPicker label="As of" value={state.asOf} onChange={(asOf) => update({ asOf, side: null })} />
        {state.side && <Badge tone="warn">Just {state.side} the change</Badge>}
        {state.trace && (
          <label className="check">
            <input type="checkbox" checked={state.indirect} onChange={(event) => update({ indirect: event.target.checked })} />
            Indirect edges
          </label>
        )}
        {keys.length > 0 && (
          <select
            aria-label="Follow a tag"
            value={tag ?? ""}
            onChange={(event) => update({ tag: event.target.value || null, trace: null, selection: null })}
          >
            <option value="">{tag ? "Follow no tag" : "Follow a tag"}</option>
            {keys.map((key) => (
              <option key={key} value={key}>
                {key}
              </option>
            ))}
          </select>
        )}
        {scene && hasFarSources(scene, state) && !state.toSources && (
          <button type="button" className="button" onClick={() => update({ toSources: true })}>
            <ChevronsLeft size={14} />
            To the sources
          </button>
        )}
        {(state.toSources || state.expand.length + state.include.length > 0) && (
          <button
            type="button"
            className="button quiet"
            onClick={() => update({ expand: [], include: [], toSources: false, selection: null })}
          >
            <RotateCcw size={14} />
            Collapse
          </button>
        )}
      </div>
      <div className="row close">
        {save.error && <Badge tone="bad">The export failed: {save.error.message}</Badge>}
        {(["svg", "png"] as const).map((format) => (
          <button
            key={format}
            type="button"
            className="button quiet"
            aria-label={`Export ${format.toUpperCase()}`}
            disabled={!scene}
            onClick={() => save.mutate(format)}
          >
            <Download size={14} />
            {format.toUpperCase()}
          </button>
        ))}
      </div>
    </div>
  );
}
