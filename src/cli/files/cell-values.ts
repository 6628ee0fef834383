import { type Micros, parseTime } from "../../model/time.js";
import { offsetAt } from "../../model/time-zones.js";

/** Times and numbers as warehouses' tools and spreadsheets write them. */

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const EPOCH = /^(?:\d{9,19}(?:\.\d+)?|\d\.\d+e\+?\d+)$/i;
const TIME_OF_DAY = /^(.+?)(?:T|,? +)(\d{1,2})(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([ap]m\b)? ?(\S*)$/i;
const GROUPED = /^\d{1,3}(?:([,.'’\s])\d{3})(?:\1\d{3})*$/;

/** In UTC unless it names a zone. Nothing for `01/02/2026`, which may be in either month. */
export function timeIn(text: string): Micros | undefined {
  if (EPOCH.test(text)) return sinceEpoch(Number(text));
  const iso = parseTime(text);
  if (iso !== undefined) return iso;
  const [, date = "", hour = "", rest = "", half, zone = ""] = TIME_OF_DAY.exec(text) ?? [];
  const hours = half ? (Number(hour) % 12) + (/^p/i.test(half) ? 12 : 0) : Number(hour);
  const local = `${isoDate(date)}T${String(hours).padStart(2, "0")}${rest}`;
  return zone.includes("/") ? inZone(parseTime(local), zone) : parseTime(local + zone.replace(/^(?:UTC|GMT)/i, ""));
}

/** Seconds, or their thousandths, millionths or billionths. */
function sinceEpoch(count: number): Micros {
  return Math.round(count * ([1e6, 1e3, 1].find((factor) => count * factor < 1e16) ?? 1e-3));
}

function isoDate(date: string): string {
  const parts = date.replace(/^[a-z]+day,? |^(?:mon|tue|wed|thu|fri|sat|sun),? /i, "").split(/[-/., ]+/);
  const named = parts.findIndex((part) => MONTHS.includes(part.slice(0, 3).toLowerCase()));
  const [a = "", b = "", c = ""] = parts.map((part, index) =>
    index === named ? String(MONTHS.indexOf(part.slice(0, 3).toLowerCase()) + 1) : part,
  );
  const isDayFirst = named === 1 || date.includes(".") || Number(a) > 12;
  const isMonthFirst = named === 0 || Number(b) > 12 || Number(a) === Number(b);
  const ordered = a.length === 4 ? [a, b, c] : named !== 0 && isDayFirst ? [c, b, a] : isMonthFirst ? [c, a, b] : [];
  return ordered.map((part) => part.padStart(2, "0")).join("-");
}

/** The time at which a zone's clocks show `local`. */
function inZone(local: Micros | undefined, timeZone: string): Micros | undefined {
  if (local === undefined) return undefined;
  try {
    return local - offsetAt(timeZone, local - offsetAt(timeZone, local));
  } catch {
    return undefined;
  }
}

/** A number that is always whole, so `1,234` and `1.234` are the same. */
export function countIn(text: string): number | undefined {
  return GROUPED.test(text) && !text.startsWith("0") ? Number(text.replace(/\D/g, "")) : amountIn(text);
}

/** With a decimal point or a decimal comma. */
export function amountIn(text: string): number | undefined {
  return /^(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?$/i.test(text) ? Number(text.replace(",", ".")) : undefined;
}
