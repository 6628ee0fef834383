import type { Reading } from "../../graph/read/reading.js";
import type { Key } from "../../model/hash.js";
import type { Tally } from "../../model/scorecard.js";
import { jobsAmong, touchesWithTests } from "../catalog/current-tests.js";
import { resultsAmong, TOUCHES_SEARCHED } from "../catalog/test-results.js";
import { Shelf, trimmed } from "../kept/shelf.js";

/** How many of its tests pass, and the jobs that were looked at for that. */
export async function testsOf(reading: Reading, key: Key, searched: number): Promise<Tally & { jobs: readonly Key[] }> {
  const touches = await touchesWithTests(reading, key, searched);
  const results = await resultsAmong(reading, touches);
  return {
    met: results.filter(({ assertion }) => assertion.success).length,
    total: results.length,
    jobs: trimmed(jobsAmong(touches)),
  };
}

export const RECENT_TESTS = new Shelf({
  work: (reading, key: Key) => testsOf(reading, key, TOUCHES_SEARCHED.forMany),
  basis: "dataset",
  jobsOf: ({ jobs }) => jobs,
});
