import type { ReactNode } from "react";
import { Link } from "wouter";
import { HEAVY, useAnswer } from "../../../api/hooks";
import { Meter } from "../../../components/charts";
import { Incomplete } from "../../../components/completeness";
import { Disclosure } from "../../../components/disclosure";
import { Facts, Section } from "../../../components/layout";
import { AssetLink } from "../../../components/links";
import { Answer } from "../../../components/states";
import { Together } from "../../../components/together";
import { DatasetSpendingDocument, type DatasetSpendingQuery } from "../../../generated/operations";
import { measureOf, storedPrices } from "../../../lib/cost";
import { daysAgo, plainly } from "../../../lib/format";
import { idOf, type Name } from "../../../lib/names";
import { PriceGaps } from "../../cost/prices";

export function DatasetCost({ dataset }: { dataset: Name }): ReactNode {
  const question = { ...dataset, from: daysAgo(30), prices: storedPrices() };
  const answer = useAnswer(DatasetSpendingDocument, question, HEAVY);
  return (
    <Section title="Cost in the last 30 days" actions={<Link href="/cost/spending">All costs</Link>} padded>
      <Answer to={answer}>{({ dataset: found }) => found && <Breakdown cost={found.cost} />}</Answer>
    </Section>
  );
}

function Breakdown({ cost }: Pick<NonNullable<DatasetSpendingQuery["dataset"]>, "cost">): ReactNode {
  const { building, reading, upstream, share, parts, notice, completeness } = cost;
  const { figure, of, inWords } = measureOf([upstream, reading]);
  if (!figure) return <p className="muted">No run of it, or upstream of it, reported a cost.</p>;
  const hasUpstream = upstream.runs > building.runs;
  return (
    <>
      <Facts
        facts={[
          ["Its share", share && <strong>{inWords(share)}</strong>],
          ["Building it", building.runs > 0 && inWords(building)],
          ["Reading it", reading.runs > 0 && inWords(reading)],
          ["With all upstream", hasUpstream && inWords(upstream)],
        ]}
      />
      {hasUpstream && (
        <Together datasets={parts.nodes.map(({ dataset }) => dataset)}>
          <div className="stack close">
            <h3 className="eyebrow">{parts.pageInfo.hasNextPage ? "The largest parts" : "Its parts"}</h3>
            {parts.nodes.map((part) => (
              <div key={idOf(part.dataset)}>
                <p>
                  <AssetLink asset={part.dataset} short />
                </p>
                <Meter share={of(part.share ?? part.building) / of(share ?? upstream)}>
                  {inWords(part.share ?? part.building)}
                </Meter>
              </div>
            ))}
          </div>
        </Together>
      )}
      <PriceGaps totals={[upstream, reading]} />
      <Incomplete completeness={completeness} />
      <Disclosure summary="What this counts">
        <p className="muted small">{plainly(notice)}</p>
      </Disclosure>
    </>
  );
}
