import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { useAnswer } from "../../../api/hooks";
import { Answer, Empty, Notice } from "../../../components/states";
import { StandingDocument } from "../../../generated/operations";
import { type AssetName, nameOf } from "../../../lib/names";
import { useParams } from "../../../lib/urls";
import { About, AboutColumn } from "./about";
import { Audience } from "./audience";
import { DatasetCost } from "./dataset-cost";
import { OverTime } from "./over-time";
import { Promises } from "./promises";
import { TrustCard } from "./trust-card";

/** Can I trust this? */
export function OverviewTab({ asset }: { asset: AssetName }): ReactNode {
  const answer = useAnswer(StandingDocument, { ...nameOf(asset), ofColumn: asset.column != null });
  return (
    <div className="page">
      {useParams()[0].has("at") && <Notice tone="info">This is how it stands now, not at the moment that you chose.</Notice>}
      <Answer to={answer}>
        {({ dataset, incidents: { completeness } }) =>
          dataset ? (
            <>
              <TrustCard dataset={dataset} column={asset.column} completeness={completeness} />
              <div className="with-side">
                <div className="stack">
                  {asset.column != null && <AboutColumn dataset={dataset} column={asset.column} />}
                  <Promises dataset={dataset} isSure={completeness.complete} />
                  <OverTime dataset={dataset} />
                  <Audience asset={asset} kind={dataset.kind} />
                </div>
                <div className="stack">
                  <About dataset={dataset} />
                  <DatasetCost dataset={nameOf(asset)} />
                </div>
              </div>
            </>
          ) : (
            <Empty icon={SearchX} title="No event has named this dataset" />
          )
        }
      </Answer>
    </div>
  );
}
