import type { ReactNode } from "react";
import { isUnnamed } from "../../../client/stand-ins";
import { counted } from "../../../client/words";
import { Incomplete } from "../../components/completeness";
import { LeftOut } from "../../components/environments";
import { AssetLabel } from "../../components/links";
import { Folded } from "../../components/paging";
import { Notice } from "../../components/states";
import { TagBadges } from "../../components/tags/tag-badges";
import { useNamesakes } from "../../components/together";
import type { FlowFragment } from "../../generated/operations";
import { assetIdOf, idOf, type Name } from "../../lib/names";
import type { Picture } from "../cards";
import { useGraph } from "../context";
import { Panel, Part, Questions, Steps } from "./parts";

type Trace = NonNullable<Picture["trace"]>;

/** The same column, or a struct and one of its fields. */
const nested = (a: string, b: string): boolean => `${a}.`.startsWith(`${b}.`) || `${b}.`.startsWith(`${a}.`);

/** The edges that lead up to the traced column. The server lists them first, nearest first. */
function edgesAbove({ root, values }: Trace): Set<FlowFragment> {
  const reached = new Map([[idOf(root), new Set([root.column ?? ""])]]);
  const above = new Set<FlowFragment>();
  for (const edge of values) {
    const { from, to } = edge;
    if (![...(reached.get(idOf(to)) ?? [])].some((column) => nested(column, to.column ?? ""))) continue;
    reached.set(idOf(from), (reached.get(idOf(from)) ?? new Set<string>()).add(from.column ?? ""));
    above.add(edge);
  }
  return above;
}

export function TracePanel({ trace, picture }: { trace: Trace; picture: Picture }): ReactNode {
  const { update } = useGraph();
  const { root, sources, cycle, values, influences, enteringValues, enteringInfluences, hiddenDatasets } = trace;
  const above = edgesAbove(trace);
  return (
    <Panel
      kind="Column"
      title={root.column ?? root.name}
      about={`${root.name} · ${root.namespace}`}
      onClose={() => update({ trace: null, selection: null })}
    >
      {root.tags.length > 0 && <TagBadges tags={root.tags} />}
      <Questions asset={root} />
      <Incomplete completeness={picture.completeness} />
      <LeftOut completeness={picture.completeness} />
      {hiddenDatasets > 0 && (
        <Notice tone="info">
          Its path goes on to {counted(hiddenDatasets, "more dataset")}. Open a blue count to follow it.
        </Notice>
      )}
      {sources.length + cycle.length === 0 && <NoSource picture={picture} dataset={root} />}
      <Origins id="sources" title="Source columns" assets={sources} />
      <Origins id="cycle" title="Built in a cycle" assets={cycle}>
        <p className="muted">Each of these is built from its own earlier values.</p>
      </Origins>
      <Steps id="above" title="How it is computed" edges={[...above, ...enteringValues]} undrawn={enteringValues} />
      <Steps id="below" title="Where it goes" edges={values.filter((edge) => !above.has(edge))} />
      <Steps
        id="influences"
        title="Filters, joins and groups"
        edges={[...influences, ...enteringInfluences].filter(({ kind }) => kind === "INDIRECT")}
        undrawn={enteringInfluences}
      />
    </Panel>
  );
}

interface OriginsProps {
  id: string;
  title: string;
  assets: Trace["sources"];
  children?: ReactNode;
}

function Origins({ id, title, assets, children }: OriginsProps): ReactNode {
  const { update } = useGraph();
  const { datasets } = useNamesakes();
  if (assets.length === 0) return null;
  // A count's source is a whole table.
  const open = ({ column, ...dataset }: Trace["sources"][number]): void =>
    update(
      column === null || isUnnamed(dataset)
        ? { selection: { kind: "dataset", dataset } }
        : { trace: { ...dataset, column }, selection: null },
    );
  return (
    <Part title={title}>
      {children}
      <Folded id={id} items={assets} first={6}>
        {(shown) =>
          shown.map((asset) => (
            <button key={assetIdOf(asset)} type="button" className="link name" onClick={() => open(asset)}>
              {asset.column === null && "The rows of "}
              <AssetLabel asset={asset} />
              {datasets.needsNamespace(asset) && <span className="namespace"> in {asset.namespace}</span>}
            </button>
          ))
        }
      </Folded>
    </Part>
  );
}

/** Only one of the reasons for an empty list means that the values start here. */
function NoSource({ picture, dataset }: { picture: Picture; dataset: Name }): ReactNode {
  const { state, update } = useGraph();
  const { gaps, pendingEvents } = picture.completeness;
  const isOwn = (name: Name): boolean => idOf(name) === idOf(dataset);
  const isBuilt =
    picture.edges.some(({ to }) => isOwn(to)) || picture.nodes.some((node) => isOwn(node.dataset) && node.upstream.count > 0);
  const reason =
    pendingEvents > 0 || gaps.some((gap) => !gap.dataset || isOwn(gap.dataset))
      ? "What feeds it is not known."
      : state.asOf
        ? "No source had been recorded for it by that time. It may have had one."
        : isBuilt
          ? "Its job names no source for it, as for a constant or a generated value."
          : "No job is known to build it from another dataset.";
  return (
    <Part title="Source columns">
      <p className="muted">{reason}</p>
      {state.asOf && (
        <button type="button" className="more" onClick={() => update({ asOf: null, side: null })}>
          Trace it as it is now
        </button>
      )}
    </Part>
  );
}
