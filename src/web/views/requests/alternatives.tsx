import type { ReactNode } from "react";
import { Badge } from "../../components/badges";
import { Section } from "../../components/layout";
import { AssetLink } from "../../components/links";
import { FoldedList } from "../../components/paging";
import { Empty } from "../../components/states";
import type { AlternativeFragment, AlternativeKind } from "../../generated/operations";

const KINDS: Record<AlternativeKind, string> = { CLEAR: "In the clear", MASKED: "Masked", AGGREGATED: "Counts or totals" };

export function Alternatives({ alternatives }: { alternatives: readonly AlternativeFragment[] }): ReactNode {
  return (
    <Section title="Alternatives" note="The role may read these without a grant.">
      {alternatives.length === 0 ? (
        <Empty title="No masked or aggregated dataset is known" />
      ) : (
        <FoldedList id="alternatives" items={alternatives}>
          {({ dataset, kind, columns }) => (
            <>
              <span className="spread">
                <AssetLink asset={dataset} placed />
                <Badge tone="info">{KINDS[kind]}</Badge>
              </span>
              <p className="clamped">
                {columns.map(({ column, mask }) => (mask ? `${column} (${mask.toLowerCase()} mask)` : column)).join(", ")}
              </p>
            </>
          )}
        </FoldedList>
      )}
    </Section>
  );
}
