import { STAND_INS } from "../../client/stand-ins";

export { isStandIn } from "../../client/stand-ins";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const whole = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const share = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat("en");
const day = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

export const formatNumber = (value: number): string => whole.format(value);
export const formatCompact = (value: number): string => compact.format(value);
/** Only none is 0%, and only all is 100%. */
export const formatShare = (value: number): string =>
  share.format(value % 1 === 0 ? value : Math.min(0.999, Math.max(0.001, value)));
export const formatDay = (time: string): string => day.format(new Date(time));

/** Such as `a, b, c and 2 more`. */
export function someOf(texts: readonly string[], most: number): string {
  return texts.slice(0, most).join(", ") + (texts.length > most ? ` and ${formatNumber(texts.length - most)} more` : "");
}

/** Always UTC, so that people who share a link read the same times. */
export function formatTime(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;
}

/** A sentence from the server, with its times and its unnamed steps written as a page writes them. */
export function plainly(sentence = ""): string {
  return sentence
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, formatTime)
    .replace(STAND_INS, (_, _digits, at) => (at === 0 ? "An unnamed step" : "an unnamed step"));
}

/** As exact as it needs to be, so that two moments never read alike. */
export function formatMoment(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 23).replace(/(?::00)?\.000$/, "")} UTC`;
}

export function formatAgo(time: string): string {
  const span = Date.parse(time) - Date.now();
  const units = [["day", DAY] as const, ["hour", HOUR] as const, ["minute", MINUTE] as const];
  const unit = units.find(([, size]) => Math.abs(span) >= size);
  return unit ? relative.format(Math.trunc(span / unit[1]), unit[0]) : "just now";
}

export function formatDuration(span: number): string {
  if (span < SECOND) return `${Math.round(span)} ms`;
  if (span < MINUTE) return `${Number((span / SECOND).toFixed(1))} s`;
  const [large, small, largeUnit, smallUnit] = span < HOUR ? [MINUTE, SECOND, "min", "s"] : [HOUR, MINUTE, "h", "min"];
  const rest = Math.floor((span % large) / small);
  return `${Math.floor(span / large)} ${largeUnit}${rest > 0 ? ` ${rest} ${smallUnit}` : ""}`;
}

/** In one unit, for spans in which seconds do not matter. */
export function formatAge(span: number): string {
  if (span >= 3 * DAY) return `${formatCompact(span / DAY)} days`;
  return span >= HOUR ? `${formatCompact(span / HOUR)} h` : `${Math.round(span / MINUTE)} min`;
}

export function durationOf({ startedAt, endedAt }: { startedAt: string | null; endedAt: string | null }): number | undefined {
  return startedAt && endedAt ? Math.max(0, Date.parse(endedAt) - Date.parse(startedAt)) : undefined;
}

/** `GROUP_BY` becomes `Group by`. */
export function sentenceCase(constant: string): string {
  return constant.charAt(0).toUpperCase() + constant.slice(1).toLowerCase().replaceAll("_", " ");
}

export function integrationName(integration: string): string {
  if (integration.toUpperCase() === "DBT") return "dbt";
  return integration.length <= 3 ? integration : sentenceCase(integration);
}

/** The start of that day, which keeps a default period the same from one render to the next. */
export function daysAgo(days: number): string {
  return new Date((Math.floor(Date.now() / DAY) - days) * DAY).toISOString();
}

export function monthsAgo(months: number): string {
  const now = new Date();
  return new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - months)).toISOString();
}

/** As a date field has it. */
export function dateIn(days: number): string {
  return daysAgo(-days).slice(0, 10);
}

export function nextSecond(milliseconds = Date.now()): string {
  return new Date((Math.floor(milliseconds / SECOND) + 1) * SECOND).toISOString();
}

/** Such as `dbt model` or `Airflow task`. */
export function jobKind({ integration, type }: { integration: string | null; type: string | null }): string {
  const noun = type
    ?.toLowerCase()
    .replaceAll("_", " ")
    .replace(/\b(sql|dag)\b/g, (word) => word.toUpperCase());
  return [integration && integrationName(integration), noun].filter(Boolean).join(" ");
}
