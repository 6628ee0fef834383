import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { usePages } from "../../../api/hooks";
import { Badge } from "../../../components/badges";
import { ACCESS } from "../../../components/column-access";
import { Section } from "../../../components/layout";
import { AssetLabel, AssetLink } from "../../../components/links";
import { NamespaceFilter } from "../../../components/namespace-filter";
import { Folded, Paged } from "../../../components/paging";
import { SearchPicker } from "../../../components/search-picker";
import { Notice } from "../../../components/states";
import { Table } from "../../../components/table";
import { type Access, PoliciesDocument, type PoliciesQuery } from "../../../generated/operations";
import { formatNumber, someOf } from "../../../lib/format";
import { paramsOfAsset, urlOf, useParams } from "../../../lib/urls";
import { useIsLimited } from "../../../shell/session";
import { ClearSight } from "./clear-sight";
import { PolicyOf, Unavailable } from "./policy-of";

type Role = PoliciesQuery["policy"]["datasets"]["nodes"][number]["roles"][number];

export function Policy(): ReactNode {
  const [params, setParams] = useParams();
  const isLimited = useIsLimited();
  const asset = { namespace: params.get("namespace") ?? "", name: params.get("name") ?? "", column: params.get("column") };
  const isChosen = params.has("name");
  return (
    <>
      <div className="row">
        <SearchPicker
          className="wide"
          label="Find a dataset or column"
          kinds={["DATASET", "COLUMN"]}
          onChoose={(hit) => setParams(paramsOfAsset(hit.asset))}
        />
        {!isChosen && <NamespaceFilter having="hasDatasets" />}
        {isChosen && (
          <>
            <span className="spread close">
              <AssetLink asset={asset} tab="overview" placed />
              <Link className="icon-button" aria-label="All datasets" title="All datasets" href="/governance/policy">
                <X size={14} />
              </Link>
            </span>
            <span className="grow" />
            <Link className="button" href={urlOf("/requests/new", asset)}>
              Ask for access
            </Link>
          </>
        )}
      </div>
      {isChosen ? <PolicyOf asset={asset} /> : <AllPolicies />}
      {isChosen && asset.column !== null && !isLimited && <ClearSight asset={asset} />}
      <p className="muted small">
        This is the policy of governance.yaml, in git, with the grants. <code>headwater policy plan</code> compares it with what a
        database enforces.
      </p>
    </>
  );
}

function AllPolicies(): ReactNode {
  const isLimited = useIsLimited();
  const namespace = useParams()[0].get("namespace");
  const pages = usePages(PoliciesDocument, { namespace }, ({ policy: { datasets, ...rest } }) => ({ ...datasets, ...rest }));
  const { unavailable, notices = [], roles } = pages.data ?? {};
  if (roles?.length === 0 && !isLimited && !unavailable)
    return (
      <Notice tone="info">No role is defined, so there is no policy yet. Roles and masks are listed in governance.yaml.</Notice>
    );
  return (
    <>
      <Unavailable reason={unavailable} />
      {notices.length > 0 && (
        <Notice tone="warn">
          <strong>Some rules may not do what was meant</strong>
          <Folded id="notices" items={notices} first={3}>
            {(shown) => shown.map((notice) => <p key={notice}>{notice}</p>)}
          </Folded>
        </Notice>
      )}
      <Section
        title="Who sees what"
        note={
          roles?.length
            ? `Of the roles ${someOf(
                roles.map(({ name }) => name),
                10,
              )}. Choose a dataset to see why.`
            : undefined
        }
      >
        <Paged pages={pages} empty="No dataset is known">
          {(rows) => (
            <Table
              rows={rows}
              columns={[
                {
                  title: "Dataset",
                  cell: ({ dataset }) => (
                    <>
                      <Link className="name" href={urlOf("/governance/policy", dataset)}>
                        <AssetLabel asset={dataset} />
                      </Link>
                      <span className="namespace own-line">{dataset.namespace}</span>
                    </>
                  ),
                },
                {
                  title: "Columns seen",
                  cell: (row) =>
                    row.roles.length === 0 ? (
                      <span className="muted">No role of the policy reads it</span>
                    ) : (
                      <div className="stack close">
                        {row.roles.map((role) => (
                          <RoleSummary key={role.role} {...role} />
                        ))}
                      </div>
                    ),
                },
              ]}
            />
          )}
        </Paged>
      </Section>
    </>
  );
}

function RoleSummary({ role, rows, columns }: Role): ReactNode {
  const byAccess = Object.groupBy(columns, ({ access }) => access);
  return (
    <span className="row close">
      <strong>{role}</strong>
      {Object.entries(ACCESS).map(([access, { label, tone }]) => {
        const count = byAccess[access as Access]?.length;
        return count && <Badge key={access} tone={tone}>{`${formatNumber(count)} ${label.toLowerCase()}`}</Badge>;
      })}
      {rows.length > 0 && <Badge>Some rows only</Badge>}
    </span>
  );
}
