import type { ReactNode } from "react";
import { Link } from "wouter";
import { hasPart } from "../../../client/words";
import { Badge } from "../../components/badges";
import { Filter } from "../../components/controls";
import { Section } from "../../components/layout";
import { Folded } from "../../components/paging";
import { Empty } from "../../components/states";
import { Table } from "../../components/table";
import { useTagging } from "../../components/tags/tag-badges";
import { Tags } from "../../components/tags/tags";
import type { DatasetDetailsQuery } from "../../generated/operations";
import { assetUrl, useViewState } from "../../lib/urls";

type Dataset = NonNullable<DatasetDetailsQuery["dataset"]>;

const FIRST_SHOWN = 20;

export function Columns({ dataset, chosen }: { dataset: Dataset; chosen?: string | null }): ReactNode {
  const tagging = useTagging(dataset);
  const long = dataset.columns.length > FIRST_SHOWN;
  const [typed, setText] = useViewState("columns");
  const text = long ? (typed ?? chosen ?? "") : "";
  const found = dataset.columns.filter(({ name }) => hasPart(name, text.trim()));
  return (
    <Section
      title="Columns"
      count={dataset.columns.length}
      note={dataset.columnsComplete ? undefined : "No event gave a full schema, so there may be more."}
      actions={long && <Filter label="Filter the columns" value={text} onChange={setText} />}
    >
      {found.length === 0 ? (
        <Empty title={text ? "No column matches" : "No column is known"} />
      ) : (
        <Folded id="columns" items={found} first={FIRST_SHOWN}>
          {(shown) => (
            <Table
              rows={shown}
              idOf={({ name }) => name}
              columns={[
                {
                  title: "Column",
                  cell: ({ name, description }) => (
                    <>
                      <Link className="name" href={assetUrl({ ...dataset, column: name })}>
                        {name}
                      </Link>{" "}
                      {name === chosen && <Badge tone="info">Selected</Badge>}
                      {description && <p className="muted clamped">{description}</p>}
                    </>
                  ),
                },
                dataset.columns.some(({ type }) => type) && {
                  title: "Type",
                  cell: ({ type }) => <code className="muted clamped">{type}</code>,
                },
                {
                  title: "Tags",
                  cell: ({ name }) => <Tags asset={{ ...dataset, column: name }} tagging={tagging.of(name)} />,
                },
              ]}
            />
          )}
        </Folded>
      )}
    </Section>
  );
}
