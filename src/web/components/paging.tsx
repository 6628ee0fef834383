import type { ReactNode } from "react";
import type { Page, Pages } from "../api/hooks";
import { formatNumber } from "../lib/format";
import { useViewState } from "../lib/urls";
import { Empty, Failure, Loading, NotCurrent } from "./states";

interface PagedProps<P extends Page> {
  pages: Pages<P>;
  empty: string;
  slow?: string;
  children: (nodes: P["nodes"]) => ReactNode;
}

/** A list that the server gives a page at a time. */
export function Paged<P extends Page>({ pages, empty, slow, children }: PagedProps<P>): ReactNode {
  const { data, error, isPending, hasMore, isLoadingMore, showMore, retry } = pages;
  if (isPending) return <Loading slow={slow} />;
  if (error && !data) return <Failure error={error} retry={retry} />;
  return (
    <>
      {data?.nodes.length ? children(data.nodes) : <Empty title={empty} />}
      {error && <NotCurrent error={error} />}
      {hasMore && (
        <button type="button" className="more" aria-busy={isLoadingMore} onClick={() => isLoadingMore || showMore()}>
          {isLoadingMore ? "Loading…" : "Show more"}
        </button>
      )}
    </>
  );
}

interface FoldedProps<T> {
  /** Its name in the URL, which holds how far it is unfolded. Lists of one name unfold together. */
  id: string;
  items: readonly T[];
  first?: number;
  children: (shown: T[]) => ReactNode;
}

/** A list that is all here, but may be too long to draw at once. */
export function Folded<T>({ id, items, first = 25, children }: FoldedProps<T>): ReactNode {
  const [asked, setAsked] = useViewState(`show.${id}`);
  const limit = Math.max(first, Math.trunc(Number(asked)) || 0);
  return (
    <>
      {children(items.slice(0, limit))}
      {items.length > limit && (
        <button type="button" className="more" onClick={() => setAsked(String(limit * 4))}>
          Show more ({formatNumber(items.length - limit)} left)
        </button>
      )}
    </>
  );
}

/** The same, as the lines of a section. */
export function FoldedList<T>({
  first = 8,
  children,
  ...list
}: Omit<FoldedProps<T>, "children"> & { children: (item: T) => ReactNode }): ReactNode {
  return (
    <Folded first={first} {...list}>
      {(shown) => (
        <ul className="list">
          {shown.map((item, index) => (
            <li key={index}>{children(item)}</li>
          ))}
        </ul>
      )}
    </Folded>
  );
}
