import { HOUR, MINUTE } from "./durations.js";
import { once } from "./once.js";
import type { Micros } from "./time.js";

const clocks = new Map<string, Intl.DateTimeFormat>();

/** How far a zone's clocks are ahead of UTC. It is a name or an offset, such as `+05:30`. An unknown name throws. */
export function offsetAt(timeZone: string, time: Micros): Micros {
  const clock = (): Intl.DateTimeFormat => new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  const text = /^(?:[+-]|UTC$)/.test(timeZone) ? timeZone : once(clocks, timeZone, clock).format(time / 1000);
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):(\d\d)/.exec(text) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}
