import type { ReactNode } from "react";
import { DAY, formatDay, formatNumber, formatTime } from "../lib/format";

export interface Point {
  /** In milliseconds. */
  at: number;
  value: number;
}

interface TimeChartProps {
  title: string;
  /** What it shows, in a few words. */
  summary: string;
  /** `days` draws a bar for the day that starts at each point. */
  shape: "area" | "line" | "days";
  /** Oldest first. */
  points: readonly Point[];
  from: number;
  to: number;
  format: (value: number) => string;
  limit?: { value: number; label: string };
}

const percent = (share: number): string => `${100 * share}%`;
const timeOf = (at: number): string => new Date(at).toISOString();

/** Its marks are placed in percent, so it takes any width without being measured. The scale starts at 0. */
export function TimeChart({ title, summary, shape, points, from, to, format, limit }: TimeChartProps): ReactNode {
  const top = Math.max(limit?.value ?? 0, ...points.map(({ value }) => value));
  const span = Math.max(1, to - from);
  const x = (at: number): number => (at - from) / span;
  const y = (value: number): number => 1 - value / (top || 1);
  const line = points.map(({ at, value }) => `${x(at)},${y(value)}`).join(" ");
  const moment = (at: number): string => (shape === "days" || span > 2 * DAY ? formatDay : formatTime)(timeOf(at));
  const ends = [moment(from), moment(shape === "days" ? to - 1 : to)];
  return (
    <figure className="chart">
      <figcaption className="row spread close">
        <strong>{title}</strong> <span className="muted">{summary}</span>
      </figcaption>
      <div className="scale" aria-hidden="true">
        <span>{format(top)}</span>
        <span>0</span>
      </div>
      <svg
        role="img"
        aria-label={`${title}, from ${ends.join(" to ")}: at most ${format(Math.max(0, ...points.map(({ value }) => value)))}. ${summary}`}
      >
        {[0, 0.5, 1].map((share) => (
          <line key={share} className="grid" x2="100%" y1={percent(share)} y2={percent(share)} />
        ))}
        {shape !== "days" && (
          <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
            {shape === "area" && <polygon points={`${x(points[0]?.at ?? from)},1 ${line} ${x(points.at(-1)?.at ?? to)},1`} />}
            <polyline points={line} />
          </svg>
        )}
        {shape !== "area" &&
          points.map(({ at, value }, index) => {
            const hint = <title>{`${(shape === "days" ? formatDay : formatTime)(timeOf(at))}: ${format(value)}`}</title>;
            return shape === "line" ? (
              <circle key={index} cx={percent(x(at))} cy={percent(y(value))} r="3">
                {hint}
              </circle>
            ) : (
              <rect
                key={index}
                x={percent(x(at + 0.1 * DAY))}
                width={percent((0.8 * DAY) / span)}
                y={percent(y(value))}
                height={percent(1 - y(value))}
              >
                {hint}
              </rect>
            );
          })}
        {limit && (
          <g className="limit">
            <line x2="100%" y1={percent(y(limit.value))} y2={percent(y(limit.value))} />
            <text x="4" y={percent(y(limit.value))} dy="-4">
              {limit.label}
            </text>
          </g>
        )}
      </svg>
      <div className="ends spread" aria-hidden="true">
        <span>{ends[0]}</span>
        <span>{ends[1]}</span>
      </div>
    </figure>
  );
}

/** A bar beside a figure, which says the same in words. */
export function Meter({
  share,
  tone = "info",
  children,
}: {
  share: number;
  tone?: "info" | "good" | "bad";
  children: ReactNode;
}): ReactNode {
  return (
    <span className={`meter ${tone}`}>
      <svg aria-hidden="true">
        <rect width={percent(Math.min(1, Math.max(0, share || 0)))} height="100%" />
      </svg>
      <span>{children}</span>
    </span>
  );
}

/** None of none is no success, so it gets no bar. */
export function TallyMeter({ tally, none }: { tally: { met: number; total: number } | null; none: string }): ReactNode {
  if (!tally?.total) return <span className="muted">{none}</span>;
  return (
    <Meter share={tally.met / tally.total} tone={tally.met === tally.total ? "good" : "bad"}>
      {formatNumber(tally.met)} of {formatNumber(tally.total)}
    </Meter>
  );
}
