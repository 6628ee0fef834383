import { FileClock } from "lucide-react";
import type { ReactNode } from "react";
import { useAnswer } from "../../api/hooks";
import { Incomplete } from "../../components/completeness";
import { DownloadButton } from "../../components/download-button";
import { MomentPicker } from "../../components/moment-picker";
import { NameList } from "../../components/name-list";
import { Folded } from "../../components/paging";
import { Answer, Empty } from "../../components/states";
import { Together } from "../../components/together";
import { ProvenanceDocument } from "../../generated/operations";
import { type AssetName, shortLabel } from "../../lib/names";
import { useParams } from "../../lib/urls";
import { ProvenanceStep } from "./provenance-step";

export function ProvenanceTab({ asset }: { asset: AssetName }): ReactNode {
  const [params, setParams] = useParams();
  const asOf = params.get("at");
  const answer = useAnswer(ProvenanceDocument, { of: asset, asOf });
  return (
    <div className="page">
      <div className="row">
        <MomentPicker label="As of" value={asOf} onChange={(at) => setParams({ at })} />
        <p className="muted grow roomy clamped">The runs behind {shortLabel(asset)}, nearest first.</p>
        <DownloadButton
          path="/api/v1/audit/bundle"
          body={{ ...asset, asOf }}
          fileName="audit.zip"
          label="Download audit bundle"
          title="A signed report with the events behind it. An auditor checks it with headwater verify."
        />
      </div>
      <Answer to={answer}>
        {({ provenance }) =>
          provenance && (
            <Together
              datasets={provenance.steps.flatMap(({ output, decidedBy, edges }) => [
                output,
                ...decidedBy,
                ...edges.map(({ from }) => from),
              ])}
              jobs={provenance.steps.map(({ job }) => job)}
            >
              <Incomplete completeness={provenance.completeness} />
              {provenance.steps.length === 0 ? (
                <Empty icon={FileClock} title="No run is known to have written it">
                  <p>Its values start here, or it was first written after this time.</p>
                </Empty>
              ) : (
                <div className="with-side">
                  <div>
                    <Folded id="steps" items={provenance.steps}>
                      {(steps) => (
                        <ol className="chain" aria-label="Runs">
                          {steps.map((step, index) => (
                            <ProvenanceStep key={index} step={step} asOf={asOf} />
                          ))}
                        </ol>
                      )}
                    </Folded>
                  </div>
                  <NameList title="Its values start at" names={provenance.sources} kind="dataset" />
                </div>
              )}
            </Together>
          )
        }
      </Answer>
    </div>
  );
}
