import type { ReactNode } from "react";
import { Link } from "wouter";
import type { RunState } from "../generated/operations";
import { durationOf, formatCompact, formatDay, formatDuration, formatNumber, formatTime, sentenceCase } from "../lib/format";
import { runUrl } from "../lib/urls";

export interface PlottedRun {
  run: { id: string; state: RunState; startedAt: string | null; endedAt: string | null };
  rowCount: number | null;
}

const MOST_BARS = 60;

/** Rows and duration by run. `runs` come newest first, and are drawn oldest first. */
export function RunPlots({ runs }: { runs: readonly PlottedRun[] }): ReactNode {
  const plotted = runs.slice(0, MOST_BARS).reverse();
  return (
    <div className="plots">
      <Plot
        title="Rows written"
        runs={plotted}
        measure={({ rowCount }) => rowCount ?? undefined}
        exact={formatNumber}
        brief={formatCompact}
      />
      <Plot
        title="Duration"
        runs={plotted}
        measure={({ run }) => durationOf(run)}
        exact={formatDuration}
        brief={formatDuration}
      />
    </div>
  );
}

interface PlotProps {
  title: string;
  runs: readonly PlottedRun[];
  measure: (run: PlottedRun) => number | undefined;
  exact: (value: number) => string;
  brief: (value: number) => string;
}

function Plot({ title, runs, measure, exact, brief }: PlotProps): ReactNode {
  const values = runs.map(measure);
  if (values.every((value) => value === undefined)) return null;
  const top = Math.max(...values.map((value) => value ?? 0));
  const [first, last] = [runs[0]?.run.startedAt, runs.at(-1)?.run.startedAt];
  return (
    <figure className="plot">
      <figcaption className="spread">
        {title}{" "}
        <span className="muted">
          up to {brief(top)}
          {values.includes(undefined) && ", where reported"}
        </span>
      </figcaption>
      <div className="bars">
        {runs.map(({ run }, index) => {
          const value = values[index];
          const label = [
            run.startedAt && formatTime(run.startedAt),
            value === undefined ? "not reported" : exact(value),
            sentenceCase(run.state),
          ]
            .filter(Boolean)
            .join(", ");
          return (
            // The table below has the same links for the keyboard.
            <Link key={run.id} href={runUrl(run.id)} title={label} aria-label={label} tabIndex={-1} data-state={run.state}>
              {value !== undefined && <span style={{ height: `${(100 * value) / (top || 1)}%` }} />}
            </Link>
          );
        })}
      </div>
      <div className="spread muted small">
        <span>{first && formatDay(first)}</span>
        <span>{runs.length > 1 && last && formatDay(last)}</span>
      </div>
    </figure>
  );
}
