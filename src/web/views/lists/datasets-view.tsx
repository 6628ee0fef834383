import type { ReactNode } from "react";
import { usePages } from "../../api/hooks";
import { Badge, Owners } from "../../components/badges";
import { EnvironmentBadge } from "../../components/environments";
import { GroupHead } from "../../components/group-head";
import { SymptomBadges } from "../../components/incident-feed";
import { KindBadge, TierBadge } from "../../components/kinds";
import { AssetLink, Wrapped } from "../../components/links";
import { Paged } from "../../components/paging";
import { Table } from "../../components/table";
import { DatasetsDocument } from "../../generated/operations";
import { ListFilters, useListFilters } from "./list-filters";

export function DatasetsView(): ReactNode {
  const pages = usePages(DatasetsDocument, useListFilters(), ({ datasets }) => datasets);
  return (
    <>
      <GroupHead group="Catalog" title="Datasets" actions={<ListFilters having="hasDatasets" />} />
      <div className="page">
        <div className="section">
          <Paged pages={pages} empty="No dataset matches">
            {(rows) => (
              <Table
                rows={rows}
                columns={[
                  {
                    title: "Dataset",
                    cell: (dataset) => (
                      <span className="row close">
                        <AssetLink asset={dataset} />
                        <KindBadge kind={dataset.kind} />
                        <TierBadge tier={dataset.tier} />
                        <SymptomBadges symptoms={dataset.symptoms} />
                        {dataset.dropped && <Badge tone="warn">Dropped</Badge>}
                        <EnvironmentBadge of={dataset} />
                      </span>
                    ),
                  },
                  {
                    title: "Namespace",
                    cell: ({ namespace }) => (
                      <span className="muted clamped">
                        <Wrapped>{namespace}</Wrapped>
                      </span>
                    ),
                  },
                  {
                    title: "Description",
                    cell: ({ description }) => description && <span className="muted clamped">{description}</span>,
                  },
                  { title: "Owners", cell: ({ owners }) => <Owners owners={owners} /> },
                ]}
              />
            )}
          </Paged>
        </div>
      </div>
    </>
  );
}
