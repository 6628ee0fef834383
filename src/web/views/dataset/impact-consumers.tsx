import type { ReactNode } from "react";
import { counted } from "../../../client/words";
import { Badge, Owners, type Tone } from "../../components/badges";
import { KindBadge } from "../../components/kinds";
import { Section } from "../../components/layout";
import { AssetLink, AssetPath, Time } from "../../components/links";
import { FoldedList } from "../../components/paging";
import type { ImpactQuery, Severity } from "../../generated/operations";
import { sentenceCase } from "../../lib/format";

export type Impact = NonNullable<ImpactQuery["impact"]>;

const TONES: Record<Severity, Tone> = { BREAKS: "bad", AFFECTED: "warn", UNKNOWN: "plain" };

export const breakingFirst = (a: { severity: Severity }, b: { severity: Severity }): number =>
  Number(b.severity === "BREAKS") - Number(a.severity === "BREAKS");

export function SeverityBadge({ severity }: { severity: Severity }): ReactNode {
  return <Badge tone={TONES[severity]}>{sentenceCase(severity)}</Badge>;
}

/** Where people would notice a change: dashboards and models, registered consumers, and their own queries. */
export function ImpactConsumers({ impact: { consumers, registeredConsumers, people } }: { impact: Impact }): ReactNode {
  return (
    <>
      <Reached id="consumers" title="Dashboards, charts and models" items={consumers}>
        {({ dataset }) => (
          <>
            <AssetLink asset={dataset} /> <KindBadge kind={dataset.kind} />
          </>
        )}
      </Reached>
      <Reached id="registered" title="Registered consumers" items={registeredConsumers}>
        {({ consumer: { name, owner }, path }) => (
          <>
            <strong>{name}</strong> <Owners owners={owner ? [owner] : []} /> {path.length > 1 && <AssetPath path={path} />}
          </>
        )}
      </Reached>
      <Reached id="people" title="People's one-off queries" note="The outcome is that of running them again." items={people}>
        {({ principal, queries, lastAt }) => (
          <>
            <strong>{principal ?? "Somebody who is not named"}</strong>
            <span className="muted">
              {counted(queries, "query", "queries")}, the last <Time value={lastAt} ago />
            </span>
          </>
        )}
      </Reached>
    </>
  );
}

interface ReachedProps<T> {
  id: string;
  title: string;
  note?: string;
  items: readonly T[];
  children: (item: T) => ReactNode;
}

function Reached<T extends { severity: Severity }>({ id, title, note, items, children }: ReachedProps<T>): ReactNode {
  if (items.length === 0) return null;
  return (
    <Section title={title} count={items.length} note={note}>
      <FoldedList id={id} items={items.toSorted(breakingFirst)}>
        {(item) => (
          <span className="row">
            <SeverityBadge severity={item.severity} /> {children(item)}
          </span>
        )}
      </FoldedList>
    </Section>
  );
}
