import { type Dataset, datasetAt } from "../../graph/read/assets.js";
import { requireBetween } from "../../graph/read/errors.js";
import { cursorOf, LARGEST_PAGE, type Page, type PageRequest, positionOf } from "../../graph/read/paging.js";
import type { Reading } from "../../graph/read/reading.js";
import type { Range } from "../../graph/store/store.js";
import type { Key } from "../../model/hash.js";

const DATASETS_AT_ONCE = 100;
const DATASETS_PER_PAGE = 2000;

/**
 * A page of what `examine` finds in each dataset of a list. A finding keeps its index when others go, and may be left
 * undefined. One page examines a bounded number of datasets, so it can be short, or empty, and still have a next.
 */
export function pageOfFindings<Node>(
  reading: Reading,
  table: "listings" | "tagIndex",
  range: Range,
  page: PageRequest,
  examine: (dataset: Dataset) => Promise<(Node | undefined)[]>,
): Promise<Page<Node>> {
  return pageOfFindingsByKey(reading, table, range, page, async (key) => examine(await datasetAt(reading, key)));
}

/** The same, for an `examine` that need not read every dataset. */
export async function pageOfFindingsByKey<Node>(
  reading: Reading,
  table: "listings" | "tagIndex",
  range: Range,
  { first, after }: PageRequest,
  examine: (dataset: Key) => Promise<(Node | undefined)[]>,
): Promise<Page<Node>> {
  requireBetween("first", first, 0, LARGEST_PAGE);
  const resumed = after ? positionOf(after) : "";
  const found: [position: string, node: Node][] = [];
  let from: string | undefined = [range.from ?? "", resumed.split("/")[0] ?? ""].sort()[1];
  for (
    let examined = 0;
    from !== undefined && found.length <= first && examined < DATASETS_PER_PAGE;
    examined += DATASETS_AT_ONCE
  ) {
    const rows: { order: string; value: Key | { dataset: Key } }[] = await reading.scan(table, {
      ...range,
      from,
      limit: DATASETS_AT_ONCE + 1,
    });
    const findings = await Promise.all(
      rows.slice(0, DATASETS_AT_ONCE).map(async ({ order, value }) => {
        const nodes = await examine(typeof value === "string" ? value : value.dataset);
        return nodes.map((node, index) => [`${order}/${String(index).padStart(7, "0")}`, node] as const);
      }),
    );
    for (const [position, node] of findings.flat()) if (node !== undefined && position > resumed) found.push([position, node]);
    from = rows[DATASETS_AT_ONCE]?.order;
  }
  const shown = found.slice(0, first);
  const end = found.length > first ? shown.at(-1)?.[0] : (from ?? shown.at(-1)?.[0]);
  return {
    nodes: shown.map(([, node]) => node),
    pageInfo: { hasNextPage: found.length > first || from !== undefined, endCursor: end === undefined ? null : cursorOf(end) },
  };
}
