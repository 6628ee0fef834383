import type { ReactNode } from "react";
import { Link } from "wouter";
import { type Point, TimeChart } from "../../../components/charts";
import { Section } from "../../../components/layout";
import { Notice } from "../../../components/states";
import { formatAge, formatCompact, formatNumber } from "../../../lib/format";
import { nameOf } from "../../../lib/names";
import { assetUrl } from "../../../lib/urls";
import { useMinute } from "../../../lib/use-minute";
import { Sources } from "./sources";
import { completedWrites, type Standing } from "./standing";

/** The age climbs from each write to the next, and from the last one to now. */
function agesOf(times: readonly number[], now: number): Point[] {
  return times.flatMap((at, index) => {
    const next = times[index + 1] ?? now;
    return [
      { at, value: 0 },
      { at: next, value: next - at },
    ];
  });
}

function promisedAge({ promises }: Standing): { value: number; label: string } | undefined {
  const spans = (promises?.serviceLevels ?? []).flatMap(({ kind, seconds, value }) =>
    seconds && (kind === "LATENCY" || kind === "FREQUENCY") ? { value: 1000 * seconds, label: `Promised: ${value}` } : [],
  );
  return spans.sort((a, b) => a.value - b.value)[0];
}

export function OverTime({ dataset }: { dataset: Standing }): ReactNode {
  useMinute();
  const writes = completedWrites(dataset)
    .map(({ endedAt, rowCount }) => ({ at: Date.parse(endedAt), rowCount }))
    .reverse();
  if (writes.length === 0) return <Sources of={nameOf(dataset)} isView={dataset.view} />;
  // A producer's clock may be ahead of this one.
  const to = Math.max(Date.now(), writes.at(-1)?.at ?? 0);
  const span = { from: writes[0]?.at ?? to, to };
  const ages = agesOf(
    writes.map(({ at }) => at),
    to,
  );
  const rows = writes.flatMap(({ at, rowCount }) => (rowCount === null ? [] : { at, value: rowCount }));
  return (
    <Section
      title="Freshness and rows"
      note={dataset.writes.pageInfo.hasNextPage ? `By its last ${dataset.writes.nodes.length} runs.` : undefined}
      actions={<Link href={assetUrl(nameOf(dataset), "details")}>The runs, as a table</Link>}
    >
      {dataset.trouble.upstream && (
        <Notice tone="warn">This shows only its own writes. With trouble upstream, a new write may hold old rows.</Notice>
      )}
      <div className="charts">
        <TimeChart
          title="Time since the last write"
          summary={`Now ${formatAge(ages.at(-1)?.value ?? 0)}`}
          shape="area"
          points={ages}
          format={formatAge}
          limit={promisedAge(dataset)}
          {...span}
        />
        {rows.length > 0 && (
          <TimeChart
            title="Rows written"
            summary={`${formatNumber(rows.at(-1)?.value ?? 0)} at the last count`}
            shape="line"
            points={rows}
            format={formatCompact}
            {...span}
          />
        )}
      </div>
      {rows.length === 0 && <p className="footnote">Its runs report no row counts.</p>}
    </Section>
  );
}
