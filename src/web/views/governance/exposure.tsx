import { Tag } from "lucide-react";
import type { ReactNode } from "react";
import { useAnswer, usePages } from "../../api/hooks";
import { Badge } from "../../components/badges";
import { Incomplete } from "../../components/completeness";
import { Choice } from "../../components/controls";
import { Figure } from "../../components/layout";
import { AssetLink } from "../../components/links";
import { Paged } from "../../components/paging";
import { Answer, Empty } from "../../components/states";
import { Table } from "../../components/table";
import { Together } from "../../components/together";
import { ExposureDocument, type ExposureQuery, TagKeysDocument } from "../../generated/operations";
import { assetIdOf } from "../../lib/names";
import { oneOf, useParams } from "../../lib/urls";

const KINDS = ["CLEAR", "MASKED", "UNDER_LABELLED"] as const;
const OPTIONS = [
  ["ALL", "All"],
  ["CLEAR", "In the clear"],
  ["MASKED", "Masked"],
  ["UNDER_LABELLED", "Labelled too low"],
] as const;

export function Exposure(): ReactNode {
  const [params] = useParams();
  const answer = useAnswer(TagKeysDocument, {});
  return (
    <Answer to={answer}>
      {({ tagKeys: { nodes: keys } }) => {
        const key = params.get("key") ?? keys.find((known) => known === "pii") ?? keys[0];
        if (key !== undefined) return <Report tagKey={key} keys={[...new Set([...keys, key])]} />;
        return (
          <Empty icon={Tag} title="Nothing is tagged yet">
            <p>Tag a column on its dataset's page, or accept a suggested tag, to see everywhere that its values go.</p>
          </Empty>
        );
      }}
    </Answer>
  );
}

function Report({ tagKey, keys }: { tagKey: string; keys: readonly string[] }): ReactNode {
  const [params, setParams] = useParams();
  const only = oneOf(params.get("only"), KINDS);
  const pages = usePages(ExposureDocument, { key: tagKey, only }, ({ exposure }) => exposure);
  return (
    <>
      <div className="row spread">
        <label className="row">
          Every place that carries the tag
          <select value={tagKey} onChange={(event) => setParams({ key: event.target.value })}>
            {keys.map((key) => (
              <option key={key} value={key}>
                {key}
              </option>
            ))}
          </select>
        </label>
        <Choice
          label="Show"
          value={only ?? "ALL"}
          options={OPTIONS}
          onChange={(kind) => setParams({ only: oneOf(kind, KINDS) })}
        />
      </div>
      {pages.data && (
        <>
          <div className="figures">
            <Figure label={`${pages.data.clear === 1 ? "place" : "places"} in the clear`} value={pages.data.clear} tone="warn" />
            <Figure label="masked" value={pages.data.masked} />
            <Figure label="labelled lower than they inherit" value={pages.data.underLabelled} tone="bad" />
          </div>
          <Incomplete completeness={pages.data.completeness} />
        </>
      )}
      <div className="section">
        <Paged pages={pages} empty="No such place is known">
          {(rows) => <Places rows={rows} />}
        </Paged>
      </div>
    </>
  );
}

/** The server lists a place once for each of its values. Here it has one row, as it counts once. */
function Places({ rows }: { rows: ExposureQuery["exposure"]["nodes"] }): ReactNode {
  const places = [...Map.groupBy(rows, ({ asset }) => assetIdOf(asset)).values()].flatMap((group) =>
    group[0] ? { ...group[0], tags: group.map(({ tag }) => tag) } : [],
  );
  return (
    <Together datasets={rows.flatMap(({ asset, tag }) => [asset, tag.inheritedFrom ?? asset])}>
      <Table
        rows={places}
        columns={[
          { title: "Place", cell: ({ asset }) => <AssetLink asset={asset} placed /> },
          {
            title: "Values",
            cell: ({ tags }) =>
              tags.map(({ value, masked, inheritedFrom }) => (
                <p key={value}>
                  {masked ? <Badge tone="good">Masked</Badge> : <Badge tone="warn">In the clear</Badge>} {value}{" "}
                  <span className="muted">{inheritedFrom ? "from" : "set here"}</span>{" "}
                  {inheritedFrom && <AssetLink asset={inheritedFrom} short />}
                </p>
              )),
          },
          places.some(({ underLabelled }) => underLabelled) && {
            title: "Sensitivity",
            cell: ({ underLabelled: low }) =>
              low && (
                <Badge tone="bad">
                  Labelled {low.labelled}, inherits {low.inherits.value}
                </Badge>
              ),
          },
        ]}
      />
    </Together>
  );
}
