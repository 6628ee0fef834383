import { stronglyConnected } from "../model/components.js";
import type { Key } from "../model/hash.js";
import type { PlannedActivity } from "./activities/derive-activity.js";

/** Each wave takes its own calls to the store. Whatever lies deeper is in the last, and may be derived again. */
const MOST_WAVES = 16;

/**
 * Puts each new activity after those that write what it reads, so that its SQL is read once, with their columns known.
 * The order changes no result: it only saves work. Repeats, which bring no new columns, all go first.
 */
export function inWaves(activities: readonly PlannedActivity[]): PlannedActivity[][] {
  const waitsFor = new Map<Key, Key[]>();
  const news = activities.filter(({ isNew }) => isNew);
  for (const { key, plan } of news) {
    waitsFor.set(key, [...plan.needs]);
    for (const dataset of plan.written) if (!waitsFor.get(dataset)?.push(key)) waitsFor.set(dataset, [key]);
  }
  const isActivity = new Set(news.map(({ key }) => key));
  const wavesTaken = new Map<Key, number>();
  for (const group of stronglyConnected(waitsFor).reverse()) {
    const before = group
      .flatMap((key) => waitsFor.get(key) ?? [])
      .reduce((most, key) => Math.max(most, wavesTaken.get(key) ?? 0), 0);
    const taken = Math.min(MOST_WAVES, before + Number(group.some((key) => isActivity.has(key))));
    for (const key of group) wavesTaken.set(key, taken);
  }
  const waves = Array.from({ length: MOST_WAVES }, (): PlannedActivity[] => []);
  for (const activity of activities) waves[(wavesTaken.get(activity.key) ?? 1) - 1]?.push(activity);
  return waves.filter((wave) => wave.length > 0);
}
