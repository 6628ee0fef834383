import { useReactFlow, type Viewport } from "@xyflow/react";
import { type FocusEvent, type RefObject, useEffectEvent, useLayoutEffect, useRef } from "react";
import { idOf } from "../lib/names";
import { CARD } from "./cards";
import type { PlacedCard, PlacedStack, Scene } from "./scene";
import type { GraphState } from "./state";

export const LEAST_ZOOM = 0.1;
/** Below this, names cannot be read. */
const READABLE_ZOOM = 0.68;
const PADDING = 12;
/** The legend lies over the bottom of the frame. */
const LEGEND = 44;

export interface Camera {
  fitAll(): void;
  /** Notes which card a person is using, and brings it into view for the keyboard. */
  onFocus(event: FocusEvent): void;
}

/** Shows all of the scene if it can be read so, and otherwise as much as it can around one card. */
function framing({ bounds }: Scene, frame: HTMLElement, leastZoom: number, focus?: PlacedCard | PlacedStack): Viewport {
  const [width, height] = [frame.clientWidth - 2 * PADDING, frame.clientHeight - PADDING - LEGEND];
  const zoom = Math.max(leastZoom, Math.min(1.1, width / bounds.width, height / bounds.height));
  const offset = (room: number, start: number, size: number, center: number): number => {
    if (size * zoom <= room + 1) return (room - size * zoom) / 2 - start * zoom;
    return Math.min(-start * zoom, Math.max(room - (start + size) * zoom, room / 2 - center * zoom));
  };
  return {
    zoom,
    x: PADDING + offset(width, bounds.x, bounds.width, focus ? focus.x + CARD.width / 2 : 0),
    y: PADDING + offset(height, bounds.y, bounds.height, focus ? focus.y + focus.height / 2 : 0),
  };
}

/** Frames each new scene, and leaves the view alone while the cards stay the same. */
export function useCamera(scene: Scene, frame: RefObject<HTMLElement | null>, ready: boolean, state: GraphState): Camera {
  const flow = useReactFlow();
  const used = useRef<string>(undefined);
  const before = useRef<Scene>(undefined);
  const sawSources = useRef(state.toSources);
  const sawTraced = useRef<string>(undefined);
  const duration = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 220;

  const reframe = useEffectEvent((next: Scene) => {
    const last = before.current;
    before.current = next;
    if (!frame.current) return;
    const find = ({ cards }: Scene, id?: string): PlacedCard | undefined => cards.find((card) => card.id === id);
    const known = new Set(last?.cards.map(({ id }) => id));
    const added = next.cards.filter(({ id }) => !known.has(id));
    const showsSources = state.toSources && !sawSources.current;
    sawSources.current = state.toSources;
    const traced = state.trace ? idOf(state.trace) : undefined;
    // A column that was chosen in the side panel may be out of sight.
    const chosen = traced !== sawTraced.current && traced !== used.current ? find(next, traced) : undefined;
    sawTraced.current = traced;
    const goal = showsSources ? next.cards.filter(({ dimmed }) => !dimmed).sort((a, b) => a.x - b.x)[0] : chosen;
    const focus =
      goal ??
      (last && added.length === 1 ? added[0] : undefined) ??
      find(next, used.current) ??
      find(next, traced) ??
      next.cards.find(({ root }) => root);
    const was = last && find(last, focus?.id);
    const { x, y, zoom } = flow.getViewport();
    // The card in use stays under the pointer while the others move.
    if (was && focus) flow.setViewport({ zoom, x: x + (was.x - focus.x) * zoom, y: y + (was.y - focus.y) * zoom });
    if (goal || added.length > 0 || next.cards.length !== known.size) {
      flow.setViewport(framing(next, frame.current, READABLE_ZOOM, focus), {
        duration: last ? duration : 0,
        interpolate: "linear",
      });
    }
  });
  useLayoutEffect(() => {
    if (ready) reframe(scene);
  }, [ready, scene]);

  return {
    fitAll() {
      if (frame.current) flow.setViewport(framing(scene, frame.current, LEAST_ZOOM), { duration });
    },
    onFocus({ target }) {
      const id = target.closest<HTMLElement>(".react-flow__node")?.dataset.id;
      const card = [...scene.cards, ...scene.stacks].find((candidate) => candidate.id === id);
      if (!card || !frame.current) return;
      used.current = id;
      const [inner, outer] = [target.getBoundingClientRect(), frame.current.getBoundingClientRect()];
      const seen =
        inner.left >= outer.left && inner.right <= outer.right && inner.top >= outer.top && inner.bottom <= outer.bottom;
      if (!seen && target.matches(":focus-visible")) flow.setViewport(framing(scene, frame.current, READABLE_ZOOM, card));
    },
  };
}
