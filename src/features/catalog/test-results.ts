import type { Dataset } from "../../graph/read/assets.js";
import type { Reading } from "../../graph/read/reading.js";
import type { Key } from "../../model/hash.js";
import type { Assertion } from "../../model/records.js";
import { endOf, LAST, timeOf } from "../../model/stamp.js";
import type { Micros } from "../../model/time.js";
import { type OrderedTouch, testersAmong, touchesWithTests } from "./current-tests.js";

export interface TestResult {
  assertion: Assertion;
  at: Micros;
  activity: Key;
}

/** How many of a dataset's newest reads and writes are searched, beside the last runs of its writers and testers. */
export const TOUCHES_SEARCHED = { forOne: 5000, forMany: 20 };

/** dbt reports a singular test in three ways: as `x`, as `test.shop.x`, and under that name with the type `singular`. */
function testId({ name, assertion, column }: Assertion, job: Key): string {
  const type = name !== undefined && (assertion === name || assertion === "singular") ? undefined : assertion;
  return JSON.stringify([name?.replace(/^test\.[^.]+\./, "") ?? [job], type, column]);
}

/**
 * The newest result of each test, from runs and from DatasetEvents. A test with no name is told from its like by its job.
 * A test job whose last run gave no assertions counts as one test, under its own name.
 */
export async function testResultsOf(
  reading: Reading,
  { key, asOf }: Pick<Dataset, "key" | "asOf">,
  searched = TOUCHES_SEARCHED.forOne,
): Promise<TestResult[]> {
  const to = endOf(asOf);
  return resultsAmong(reading, await touchesWithTests(reading, key, searched, to), to);
}

export async function resultsAmong(reading: Reading, touches: readonly OrderedTouch[], to = LAST): Promise<TestResult[]> {
  const testerOf = await testersAmong(reading, touches);
  const results = new Map<string, TestResult>();
  const asserting = new Set<Key>();
  for (const { order, value } of touches) {
    const { job: jobKey = "", activity, state, assertions = [] } = value;
    const { testName, retiredAt } = testerOf(jobKey);
    if (results.has(jobKey) || (retiredAt !== undefined && retiredAt < to)) continue;
    const resultOf = (assertion: Assertion): TestResult => ({ assertion, at: timeOf(order), activity });
    if (assertions.length > 0) asserting.add(jobKey);
    if (testName !== undefined && !asserting.has(jobKey) && (state === "COMPLETED" || state === "FAILED"))
      results.set(jobKey, resultOf({ assertion: testName, success: state === "COMPLETED" }));
    for (const assertion of assertions) {
      const id = testId(assertion, jobKey);
      const known = results.get(id);
      if (!known || (known.activity === activity && !assertion.success)) results.set(id, resultOf(assertion));
    }
  }
  return [...results.values()].sort((a, b) => +a.assertion.success - +b.assertion.success);
}
