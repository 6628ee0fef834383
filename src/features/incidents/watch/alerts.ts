import type { Reading } from "../../../graph/read/reading.js";
import type { Incident } from "../../../model/incidents.js";
import { channelKey } from "../../../model/messages.js";
import type { Micros } from "../../../model/time.js";
import type { Post } from "../../channels/outbox.js";
import type { Promises } from "../../promises/resolve.js";
import { messageOf } from "../messages.js";
import { muteOf } from "../notes.js";
import { ownersReached, reachOf } from "../reach.js";
import { channelsFor } from "../routes.js";

export interface Telling {
  /** With the channels that know of it now. */
  incident: Incident;
  posts: Post[];
  /** When its mute runs out. */
  mutedUntil?: Micros;
}

/** Each channel hears once that an incident has opened, even one that it reaches only later, and once that it is resolved. */
export async function tell(reading: Reading, promises: Promises | undefined, incident: Incident, now: Micros): Promise<Telling> {
  const { id, told, resolvedAt, isPast } = incident;
  const isWanted = resolvedAt === undefined ? !isPast && promises?.governance.alerts.length : told.length;
  if (!isWanted) return { incident, posts: [] };
  const mute = await muteOf(reading, incident, now);
  if (mute) return { incident, posts: [], mutedUntil: mute.body.until };
  if (resolvedAt !== undefined) {
    const message = await messageOf(reading, incident, now);
    return { incident, posts: told.map((first) => ({ ...message, ...first, id: `${first.id}/resolved`, follows: first.id })) };
  }
  const known = new Set(told.flatMap(({ channels }) => channels.map(channelKey)));
  const unheard = promises?.governance.alerts.filter(({ channel }) => !known.has(channelKey(channel))) ?? [];
  if (unheard.length === 0) return { incident, posts: [] };
  const { symptoms, datasets } = await reachOf(reading, incident);
  const owners = unheard.some((rule) => rule.owners.length > 0) ? await ownersReached(reading, incident) : [];
  const concern = { kinds: symptoms.map(({ kind }) => kind), datasets: [...datasets], owners };
  const channels = (promises ? channelsFor(promises, concern) : []).filter((channel) => !known.has(channelKey(channel)));
  if (channels.length === 0) return { incident, posts: [] };
  const opened = { id: `incident/${id}/opened/${told.length}`, channels };
  return {
    incident: { ...incident, told: [...told, opened] },
    posts: [{ ...(await messageOf(reading, incident, now)), ...opened }],
  };
}
