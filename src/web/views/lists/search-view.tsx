import type { ReactNode } from "react";
import { Link } from "wouter";
import { counted } from "../../../client/words";
import { usePages } from "../../api/hooks";
import { Incomplete } from "../../components/completeness";
import { Choice, Filter } from "../../components/controls";
import { LeftOut } from "../../components/environments";
import { PageHead } from "../../components/layout";
import { Paged } from "../../components/paging";
import { hitUrl, SearchHit, TermHit } from "../../components/search-hit";
import { Empty } from "../../components/states";
import { useTagKeys } from "../../components/tags/tag-badges";
import { SearchDocument, type SearchQueryVariables } from "../../generated/operations";
import { sentenceCase } from "../../lib/format";
import { oneOf, termUrl, useParams } from "../../lib/urls";
import { useDebounced } from "../../lib/use-debounced";
import { useSlashKey } from "../../lib/use-slash-key";

const FILTERS = {
  DATASET: { kinds: ["DATASET"] },
  COLUMN: { kinds: ["COLUMN"] },
  DASHBOARD: { kinds: ["DATASET"], datasetKinds: ["DASHBOARD", "CHART", "REPORT"] },
  MODEL: { kinds: ["DATASET"], datasetKinds: ["MODEL"] },
  JOB: { kinds: ["JOB"] },
  RUN: { kinds: ["RUN"] },
} satisfies Record<string, Partial<SearchQueryVariables>>;
const KINDS = Object.keys(FILTERS) as (keyof typeof FILTERS)[];
const OPTIONS = [["ALL", "All"] as const, ...KINDS.map((kind) => [kind, `${sentenceCase(kind)}s`] as const)];

export function SearchView(): ReactNode {
  const [params, setParams] = useParams();
  const typed = params.get("text") ?? "";
  const text = useDebounced(typed.trim(), 200);
  const kind = oneOf(params.get("kind"), KINDS);
  const tag = params.get("tag");
  const input = useSlashKey();
  const keys = useTagKeys(tag);
  return (
    <>
      <PageHead title="Search" />
      <div className="page">
        <div className="row">
          <div className="grow roomy">
            <Filter
              ref={input}
              label="Names, descriptions, owners, tags, terms or a run's id"
              value={typed}
              onChange={(next) => setParams({ text: next }, { replace: true })}
            />
          </div>
          <Choice
            label="Kind"
            value={kind ?? "ALL"}
            options={OPTIONS}
            onChange={(next) => setParams({ kind: oneOf(next, KINDS) })}
          />
          <select aria-label="Tag" value={tag ?? ""} onChange={(event) => setParams({ tag: event.target.value || null })}>
            <option value="">With or without a tag</option>
            {keys.map((key) => (
              <option key={key} value={key}>
                {key}
              </option>
            ))}
          </select>
        </div>
        {text || tag ? (
          <Hits text={text} {...(kind && FILTERS[kind])} tag={tag} first={30} environment={params.get("environment")} />
        ) : (
          <Empty title="Type a word, or choose a tag" />
        )}
      </div>
    </>
  );
}

function Hits(question: SearchQueryVariables): ReactNode {
  const pages = usePages(SearchDocument, question, ({ search }) => search);
  const terms = (!question.kinds && pages.data?.terms) || [];
  return (
    <>
      {pages.data && <Incomplete completeness={pages.data.completeness} />}
      {pages.data && <LeftOut completeness={pages.data.completeness} />}
      {terms.length > 0 && (
        <div className="section feed">
          {terms.map(({ name, definition }) => (
            <Link key={name} href={termUrl(name)}>
              <TermHit name={name} />
              <span className="muted clamped indented">{definition}</span>
            </Link>
          ))}
        </div>
      )}
      <div className="section">
        <Paged pages={pages} empty={terms.length > 0 ? "Nothing else matches" : "Nothing matches"}>
          {(hits) => (
            <div className="feed">
              {hits.map((hit) => (
                <Link key={hitUrl(hit)} href={hitUrl(hit)}>
                  <SearchHit hit={hit} />
                  {hit.term && <span className="muted clamped indented">It has the term {hit.term.name}.</span>}
                  {hit.description && <span className="muted clamped indented">{hit.description}</span>}
                </Link>
              ))}
            </div>
          )}
        </Paged>
      </div>
      {!!pages.data?.total && (
        <p className="muted">
          {pages.data.completeness.truncated && "At least "}
          {counted(pages.data.total, "result")}
        </p>
      )}
    </>
  );
}
