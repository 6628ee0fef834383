import type { Reading } from "../../graph/read/reading.js";
import type { Key } from "../../model/hash.js";
import type { Tally } from "../../model/scorecard.js";
import { jobsAmong, touchesWithTests } from "../catalog/current-tests.js";
import { resultsAmong, TOUCHES_SEARCHED } from "../catalog/test-results.js";
import { Shelf } from "../kept/shelf.js";

const UNTESTED: Tally = { met: 0, total: 0 };

/** How many of its tests pass. `restsOn` is given the jobs that were looked at for that. */
export async function testsOf(reading: Reading, key: Key, searched: number, restsOn?: (jobs: Key[]) => void): Promise<Tally> {
  const touches = await touchesWithTests(reading, key, searched);
  const results = await resultsAmong(reading, touches);
  restsOn?.(jobsAmong(touches));
  return results.length > 0
    ? { met: results.filter(({ assertion }) => assertion.success).length, total: results.length }
    : UNTESTED;
}

export const RECENT_TESTS = new Shelf({
  work: (reading, key: Key, restsOn) => testsOf(reading, key, TOUCHES_SEARCHED.forMany, restsOn),
  basis: "dataset",
});
