import type { ReactNode } from "react";
import { Link } from "wouter";
import { counted } from "../../../client/words";
import { useAnswer } from "../../api/hooks";
import { Incomplete } from "../../components/completeness";
import { Folded } from "../../components/paging";
import { Answer, Notice } from "../../components/states";
import { originOf, TagBadges } from "../../components/tags/tag-badges";
import { useNamesakes } from "../../components/together";
import { TagReachDocument } from "../../generated/operations";
import { assetIdOf, idOf, listed, nameOf, shortLabel } from "../../lib/names";
import { urlOf } from "../../lib/urls";
import type { Picture } from "../cards";
import { useGraph } from "../context";
import { type TagPlace, tagPlacesIn } from "../tag-places";
import { Panel, Part } from "./parts";

const MOST_ADDED = 20;

export function TagPanel({ picture, tagKey }: { picture: Picture; tagKey: string }): ReactNode {
  const { state, update } = useGraph();
  const places = tagPlacesIn(picture, tagKey);
  const { completeness } = picture;
  return (
    <Panel kind="Tag" title={tagKey} about={state.asOf ? "By today's tags" : undefined} onClose={() => update({ tag: null })}>
      <Undrawn picture={picture} tagKey={tagKey} lit={places.length} />
      <Link href={urlOf("/governance/exposure", { key: tagKey })}>Every place that carries it</Link>
      <Incomplete completeness={{ ...completeness, truncated: false }} />
      {places.length === 0 && <p className="muted">Nothing that is drawn is known to carry it.</p>}
      <Places id="clear" title="In the clear" places={places.filter(({ masked }) => !masked)} />
      <Places id="masked" title="Masked" places={places.filter(({ masked }) => masked)} />
    </Panel>
  );
}

/** The graph lights only what it draws. */
function Undrawn({ picture, tagKey, lit }: { picture: Picture; tagKey: string; lit: number }): ReactNode {
  const { state, update } = useGraph();
  const answer = useAnswer(TagReachDocument, { key: tagKey });
  if (state.asOf) return <Notice tone="info">Only what is drawn is lit.</Notice>;
  const drawn = new Set(picture.nodes.map(({ dataset }) => idOf(dataset)));
  return (
    <Answer to={answer}>
      {({ exposure: { clear, masked, nodes, pageInfo } }) => {
        const rest = clear + masked - lit;
        if (rest <= 0) return <p className="muted">Every place that is known to carry it is drawn.</p>;
        const datasets = new Map(nodes.map(({ asset }) => [idOf(asset), nameOf(asset)]));
        const next = [...datasets.values()].filter((dataset) => !drawn.has(idOf(dataset)));
        return (
          <Notice tone="info">
            <p>Only what is drawn is lit. It is in {counted(rest, "more place")}.</p>
            {pageInfo.hasNextPage || next.length > MOST_ADDED ? (
              <p>Open a count on a lit card to follow it.</p>
            ) : (
              next.length > 0 && (
                <button type="button" className="more" onClick={() => update({ include: [...state.include, ...next] })}>
                  Draw {listed(next, shortLabel, 3)}
                </button>
              )
            )}
          </Notice>
        );
      }}
    </Answer>
  );
}

function Places({ id, title, places }: { id: string; title: string; places: readonly TagPlace[] }): ReactNode {
  const { update } = useGraph();
  const { datasets } = useNamesakes();
  if (places.length === 0) return null;
  const open = ({ asset }: TagPlace): void =>
    update(
      asset.column == null
        ? { selection: { kind: "dataset", dataset: nameOf(asset) } }
        : { trace: { ...asset, column: asset.column } },
    );
  return (
    <Part title={title}>
      <Folded id={id} items={places} first={8}>
        {(shown) =>
          shown.map((place) => (
            <button key={assetIdOf(place.asset)} type="button" className="step" onClick={() => open(place)}>
              <strong className="clamped">{datasets.label(place.asset)}</strong>
              <TagBadges tags={place.tags} />
              <span className="muted small clamped">{[...new Set(place.tags.map(originOf))].join(". ")}</span>
            </button>
          ))
        }
      </Folded>
    </Part>
  );
}
