import type { ReactNode } from "react";
import { Link } from "wouter";
import { counted } from "../../../../client/words";
import { useAnswer } from "../../../api/hooks";
import { Incomplete } from "../../../components/completeness";
import { Facts, Section } from "../../../components/layout";
import { AssetLink, JobLink, Time } from "../../../components/links";
import { Folded } from "../../../components/paging";
import { Answer } from "../../../components/states";
import { Together } from "../../../components/together";
import { AudienceDocument, type AudienceQuery, type DatasetKind } from "../../../generated/operations";
import { daysAgo, plainly } from "../../../lib/format";
import { type AssetName, idOf } from "../../../lib/names";
import { assetUrl } from "../../../lib/urls";

const DAYS = 30;
const NONE = <span className="muted">None is known</span>;

export function Audience({ asset, kind }: { asset: AssetName; kind: DatasetKind }): ReactNode {
  const from = daysAgo(DAYS);
  const answer = useAnswer(AudienceDocument, { ...asset, from });
  const none = kind === "DATASET" || kind === "MODEL" ? "No read was seen" : "Only its own tool knows who opened it";
  const ofTable = asset.column == null ? "" : " of the dataset";
  return (
    <Section title="Readers" actions={<Link href={assetUrl(asset, "usage", { from })}>All reads</Link>} padded>
      <Answer to={answer}>
        {({ dataset, downstream, usage }) =>
          dataset &&
          usage && (
            <Together jobs={dataset.readers}>
              <Facts
                facts={[
                  [`Last ${DAYS} days`, <People key="people" principals={usage.principals} none={none} />],
                  [
                    `Jobs${ofTable}`,
                    dataset.readers.length === 0 ? (
                      NONE
                    ) : (
                      <Folded id="readers" items={dataset.readers} first={5}>
                        {(jobs) =>
                          jobs.map((job) => (
                            <p key={idOf(job)}>
                              <JobLink job={job} />
                            </p>
                          ))
                        }
                      </Folded>
                    ),
                  ],
                  [
                    asset.column == null ? "It feeds" : "The dataset feeds",
                    !!downstream?.nodes.length && <Fed {...downstream} />,
                  ],
                  [
                    "Registered",
                    dataset.registeredConsumers.length > 0 &&
                      dataset.registeredConsumers.map(({ name, owner }) => (
                        <p key={name}>
                          {name} {owner && <span className="muted">of {owner}</span>}
                        </p>
                      )),
                  ],
                ]}
              />
              <Incomplete completeness={usage.completeness} />
              <p className="muted small">{plainly(usage.notice)}</p>
            </Together>
          )
        }
      </Answer>
    </Section>
  );
}

/** With those that no job builds, such as a dbt exposure. */
function Fed({ nodes, completeness }: NonNullable<AudienceQuery["downstream"]>): ReactNode {
  const datasets = nodes.map(({ asset }) => asset);
  return (
    <Together datasets={datasets}>
      <Folded id="fed" items={datasets} first={5}>
        {(shown) =>
          shown.map((dataset) => (
            <p key={idOf(dataset)}>
              <AssetLink asset={dataset} />
            </p>
          ))
        }
      </Folded>
      {completeness.truncated && <p className="muted">and others, which Impact lists</p>}
    </Together>
  );
}

function People({ principals, none }: Pick<NonNullable<AudienceQuery["usage"]>, "principals"> & { none: string }): ReactNode {
  if (principals.nodes.length === 0) return <span className="muted">{none}</span>;
  return (
    <>
      {principals.nodes.map(({ principal, reads: { certain, uncertain, lastAt } }) => (
        <p key={principal}>
          {principal ?? "Runs with no stated user"}{" "}
          <span className="muted">
            {uncertain > 0 && "up to "}
            {counted(certain + uncertain, "read")}, the last {lastAt && <Time value={lastAt} ago />}
          </span>
        </p>
      ))}
      {principals.pageInfo.hasNextPage && <p className="muted">and others, with fewer reads</p>}
    </>
  );
}
