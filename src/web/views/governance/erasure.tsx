import type { UseQueryResult } from "@tanstack/react-query";
import { Download, Eraser } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useAnswer } from "../../api/hooks";
import { Badge, Owners } from "../../components/badges";
import { Expression } from "../../components/code";
import { doubtsOf, Incomplete } from "../../components/completeness";
import { Section } from "../../components/layout";
import { AssetLink, Time } from "../../components/links";
import { Folded } from "../../components/paging";
import { SearchPicker } from "../../components/search-picker";
import { Answer, Empty, Failure, Loading, Notice } from "../../components/states";
import { Table } from "../../components/table";
import { type ErasureDoubtReason, ErasurePlanDocument, type ErasurePlanQuery } from "../../generated/operations";
import { downloadCsv } from "../../lib/download";
import { sentenceCase } from "../../lib/format";
import { type AssetName, assetIdOf, fullLabel, idOf, nameOf } from "../../lib/names";
import { assetUrl, paramsOfAsset, useParams, useViewState } from "../../lib/urls";
import { useIsLimited, useViewer } from "../../shell/session";
import { type ErasureMap, type MappedPlace, useErasureMap } from "./erasure-map";

type Plan = NonNullable<ErasurePlanQuery["erasurePlan"]>;

const DOUBTS: Record<ErasureDoubtReason, string> = {
  UNKNOWN_LINEAGE: "It lies behind a gap in column lineage.",
  NO_IDENTIFIER: "Values from the person's rows arrive, without the identifier.",
  AGGREGATED: "The values arrive only grouped or aggregated.",
  ROWS_ONLY: "The values only choose its rows, as in a join or a filter.",
};

const FURTHER = "The plan knows no column of them, but a join in some SQL or another of the person's identifiers leads there.";

const NOT_FOLLOWED =
  "headwater erase also follows joins and the person's other identifiers, and may find more datasets than this plan.";

/** Also those that the plan lists without a column, if the map has one. */
function beyond({ targets, unknown }: Plan, map: ErasureMap | undefined): MappedPlace[] {
  const [keyed, doubted] = [targets, unknown].map((list) => new Set(list.map(({ dataset }) => idOf(dataset))));
  return (map?.places ?? []).filter((place) => !keyed?.has(idOf(place)) && (!doubted?.has(idOf(place)) || columnsOf(place)));
}

/** A hash or a mask of the identifier finds nobody. */
const columnsOf = ({ columns }: MappedPlace): string =>
  [...new Set(columns.flatMap(({ column, use }) => (use === "HIDDEN" ? [] : column)))].join(", ");

function exportCsv(asset: AssetName, plan: Plan, map: ErasureMap | undefined): void {
  const { targets, unknown, upstream, completeness } = plan;
  downloadCsv(
    `${fullLabel(asset)}-erasure-plan`,
    ["action", "namespace", "name", "column", "owners", "note"],
    [
      ...targets.flatMap(({ dataset, findBy, owners }) =>
        findBy.map(({ column, form, expressions }) => [
          "erase",
          dataset.namespace,
          dataset.name,
          column,
          owners.join("; "),
          [form, ...expressions].join("; "),
        ]),
      ),
      ...unknown.map(({ dataset, reason, owners }) => [
        "check",
        dataset.namespace,
        dataset.name,
        "",
        owners.join("; "),
        DOUBTS[reason],
      ]),
      ...beyond(plan, map).map((place) => [
        "check",
        place.namespace,
        place.name,
        columnsOf(place),
        place.owners.join("; "),
        FURTHER,
      ]),
      ...upstream.map(({ namespace, name, column }) => [
        "plan",
        namespace,
        name,
        column,
        "",
        "The identifier was copied from here.",
      ]),
      ...[...doubtsOf(completeness), ...(map?.warnings ?? [NOT_FOLLOWED])].map((doubt) => ["incomplete", "", "", "", "", doubt]),
    ],
  );
}

export function Erasure(): ReactNode {
  const [params, setParams] = useParams();

  const of = { namespace: params.get("namespace") ?? "", name: params.get("name") ?? "", column: params.get("column") };
  const answer = useAnswer(ErasurePlanDocument, { of }, { enabled: of.column !== null });
  const plan = answer.data?.erasurePlan;
  const isSteward = useViewer().roles.includes("STEWARD");
  const lacks = useIsLimited() ? "access to all" : !isSteward && "a steward";
  const [joins, setJoins] = useViewState("joins");
  const map = useErasureMap(of, joins !== null && !lacks && of.column !== null);
  return (
    <>
      <div className="row">
        <SearchPicker
          className="wide"
          label="Find the column that identifies a person"
          kinds={["COLUMN"]}
          onChoose={({ asset }) => setParams({ ...paramsOfAsset(asset), joins: null })}
        />
        <span className="grow roomy">{of.column !== null && <AssetLink asset={of} placed />}</span>
        {plan && (
          <button type="button" className="button" onClick={() => exportCsv(of, plan, map.data)}>
            <Download size={14} />
            Export CSV
          </button>
        )}
      </div>
      {of.column === null ? (
        <Empty icon={Eraser} title="Choose an identifying column, such as a customer's id or email">
          <p>
            The plan lists the datasets that the person's data is known to have reached, the column to find them by, and its
            owner.
          </p>
        </Empty>
      ) : (
        <Answer to={answer}>
          {() =>
            plan && (
              <PlanReport plan={plan}>
                <Joins
                  plan={plan}
                  map={map}
                  lacks={lacks}
                  follow={() => {
                    setJoins("yes");
                    map.refetch({ cancelRefetch: false });
                  }}
                />
              </PlanReport>
            )
          }
        </Answer>
      )}
    </>
  );
}

function FindBy({ target: { dataset, findBy } }: { target: Plan["targets"][number] }): ReactNode {
  return (
    <div className="stack close">
      {findBy.map(({ column, form, expressions }) => (
        <span key={column} className="row close">
          <Link className="name" href={assetUrl({ ...dataset, column })}>
            {column}
          </Link>
          {form !== "EXACT" && <Badge>{sentenceCase(form)}</Badge>}
          {expressions.map((sql, index) => (
            <Expression key={index} sql={sql} />
          ))}
        </span>
      ))}
    </div>
  );
}

interface JoinsProps {
  plan: Plan;
  map: UseQueryResult<ErasureMap>;
  /** Who the viewer would have to be. */
  lacks: string | false;
  follow: () => void;
}

function Joins({ plan, map, lacks, follow }: JoinsProps): ReactNode {
  if (lacks) return <Notice tone="info">{`${NOT_FOLLOWED} Following them needs ${lacks}.`}</Notice>;
  if (map.isFetching) return <Loading slow="Following joins and the person's other identifiers." />;
  const { data, error } = map;
  return (
    <>
      <Notice tone={data?.warnings.length === 0 ? "info" : "warn"}>
        {data ? (
          <p>
            Joins were followed <Time value={data.askedAt} ago />. {data.warnings.join(" ")}
          </p>
        ) : (
          <p>{NOT_FOLLOWED}</p>
        )}
        <div>
          <button type="button" className="button" onClick={follow}>
            {data ? "Follow them again" : "Follow joins"}
          </button>
        </div>
      </Notice>
      {error && <Failure error={error} />}
      {data && <Further places={beyond(plan, data)} />}
    </>
  );
}

function Further({ places }: { places: readonly MappedPlace[] }): ReactNode {
  if (places.length === 0)
    return (
      <Notice tone="info">
        The known joins and other identifiers lead to no more datasets. headwater erase also searches the databases themselves,
        and may find more there.
      </Notice>
    );
  return (
    <Section title="Also searched by headwater erase" count={places.length} note={FURTHER}>
      <Folded id="further" items={places}>
        {(rows) => (
          <Table
            rows={rows}
            columns={[
              { title: "Dataset", cell: (place) => <AssetLink asset={nameOf(place)} placed /> },
              { title: "Find them by", cell: (place) => columnsOf(place) || <span className="muted">No column is known</span> },
              { title: "Owners", cell: ({ owners }) => <Owners owners={owners} /> },
            ]}
          />
        )}
      </Folded>
    </Section>
  );
}

function PlanReport({
  plan: { targets, unknown, upstream, completeness },
  children,
}: {
  plan: Plan;
  children: ReactNode;
}): ReactNode {
  return (
    <>
      <Incomplete completeness={completeness} />
      {upstream.length > 0 && (
        <Notice tone="warn">
          <strong>The identifier was copied from these columns. Plan from them too, or the data will come back.</strong>
          <Folded id="upstream" items={upstream} first={5}>
            {(shown) => shown.map((asset) => <AssetLink key={assetIdOf(asset)} asset={asset} placed />)}
          </Folded>
        </Notice>
      )}
      <Section title="Erase from" count={targets.length}>
        <Folded id="targets" items={targets}>
          {(rows) => (
            <Table
              rows={rows}
              columns={[
                { title: "Dataset", cell: ({ dataset }) => <AssetLink asset={dataset} placed /> },
                { title: "Find them by", cell: (target) => <FindBy target={target} /> },
                { title: "Owners", cell: ({ owners }) => <Owners owners={owners} /> },
              ]}
            />
          )}
        </Folded>
      </Section>
      {children}
      {unknown.length > 0 && (
        <Section
          title="Check by hand"
          count={unknown.length}
          note="These may hold the person's data, but no column is known to find it by."
        >
          <Folded id="unknown" items={unknown}>
            {(rows) => (
              <Table
                rows={rows}
                columns={[
                  { title: "Dataset", cell: ({ dataset }) => <AssetLink asset={dataset} placed /> },
                  { title: "Why", cell: ({ reason }) => DOUBTS[reason] },
                  { title: "Owners", cell: ({ owners }) => <Owners owners={owners} /> },
                ]}
              />
            )}
          </Folded>
        </Section>
      )}
    </>
  );
}
