import { EnvironmentScope, requireEnvironment } from "../../graph/environments.js";
import { QueryError } from "../../graph/read/errors.js";
import type { Page, PageRequest } from "../../graph/read/paging.js";
import type { Reading } from "../../graph/read/reading.js";
import { type Completeness, completenessOf } from "../../graph/walk/completeness.js";
import type { Key } from "../../model/hash.js";
import type { Micros } from "../../model/time.js";
import { listingRange } from "../catalog/catalog.js";
import { pageOfFindingsByKey } from "../catalog/dataset-pages.js";
import { ownersOf, SKETCHES, type Sketch } from "../catalog/sketches.js";
import { isSameOwner } from "../incidents/listing.js";
import { TIERS } from "../promises/governance/tiers.js";
import { type DatasetScore, type Period, Scorer } from "./scorer.js";

export interface ScorecardRequest extends Period {
  namespace?: string | null;
  owner?: string | null;
  tier?: string | null;
  environment?: string | null;
}

interface Scored {
  from: Micros;
  to: Micros;
  completeness: Completeness;
}

/** One short of a whole batch of datasets, since a page looks at one more than it gives. */
const SCORES_AT_ONCE = 1999;

/** A dashboard, a chart or a model is scored only if it has a tier. */
export async function scorecard(
  reading: Reading,
  request: ScorecardRequest,
  page: PageRequest,
): Promise<Page<DatasetScore> & Scored> {
  const { pageAt, scored } = await scoring(reading, request);
  return { ...(await pageAt(page)), ...scored() };
}

/** The scores of all pages, or of as many as there is time for. */
export async function wholeScorecard(
  reading: Reading,
  request: ScorecardRequest,
  hasTime: () => boolean,
): Promise<{ scores: DatasetScore[] } & Scored> {
  const { pageAt, scored } = await scoring(reading, request);
  const scores: DatasetScore[] = [];
  let pageInfo: Page<DatasetScore>["pageInfo"] | undefined;
  do {
    const page = await pageAt({ first: SCORES_AT_ONCE, after: pageInfo?.endCursor });
    scores.push(...page.nodes);
    pageInfo = page.pageInfo;
  } while (pageInfo.hasNextPage && hasTime());
  return { scores, ...scored(pageInfo.hasNextPage) };
}

async function scoring(
  reading: Reading,
  { namespace, owner, tier, environment, ...period }: ScorecardRequest,
): Promise<{ pageAt(page: PageRequest): Promise<Page<DatasetScore>>; scored(isCutOff?: boolean): Scored }> {
  const wantedTier = TIERS.find((one) => one === tier?.toLowerCase());
  if (tier && !wantedTier) throw new QueryError("BAD_USER_INPUT", `No tier is named "${tier}". Give ${TIERS.join(" or ")}.`);
  const scope = new EnvironmentScope(reading, await requireEnvironment(reading, environment));
  const scorer = await Scorer.of(reading, period, true);
  const ifWanted = async (key: Key): Promise<Sketch[]> => {
    const own = scorer.promises.datasets.get(key)?.tier;
    const sketch = wantedTier && own !== wantedTier ? undefined : await SKETCHES.get(reading, key);
    if (!sketch || (!own && sketch.kind !== "DATASET")) return [];
    if (owner && !(await ownersOf(reading, sketch)).some((one) => isSameOwner(one, owner))) return [];
    return scope.lists("datasets", key, sketch.environment) ? [sketch] : [];
  };
  const range = listingRange(reading, "datasets", namespace);
  return {
    // Datasets are looked at a hundred at a time, and only those that the page keeps are scored.
    async pageAt(page) {
      const { nodes, pageInfo } = await pageOfFindingsByKey(reading, "listings", range, page, ifWanted);
      return { nodes: await scorer.scores(nodes), pageInfo };
    },
    scored: (isCutOff = false) => ({
      from: scorer.from,
      to: scorer.to,
      completeness: { ...completenessOf(reading, isCutOff || scorer.truncated, []), leftOut: scope.leftOut() },
    }),
  };
}
