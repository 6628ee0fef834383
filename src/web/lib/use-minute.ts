import { useSyncExternalStore } from "react";

const MINUTE = 60_000;

function subscribe(look: () => void): () => void {
  const timer = setInterval(look, MINUTE / 6);
  return () => clearInterval(timer);
}

/** Draws its component again each minute, or a page that is left open would go on saying "just now". */
export function useMinute(): void {
  useSyncExternalStore(subscribe, () => Math.floor(Date.now() / MINUTE));
}
