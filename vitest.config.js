import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** Vitest starts the largest files first. These are small, but take longest. */
const LONGEST =
  /test\/(?:merge-gate\/verdicts|log\/guard|acceptance|faults|investigate\/rules|graph\/(?:public|repeats)|producers\/shop|graph\/any-order|limits\/intake)/;

/** `now()` never goes back, so each of these needs the source to itself. */
const SET_THE_DATE = ["test/incidents/any-change.test.js", "test/channels/outbox.test.js", "test/sign-in/rules.test.js"];

class LongestFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).sort((a, b) => LONGEST.test(b.moduleId) - LONGEST.test(a.moduleId));
  }
}

export default defineConfig({
  // Without the alias graphql loads twice, and our own errors reach clients as "Unexpected error".
  resolve: { alias: [{ find: /^graphql$/, replacement: "graphql/index.js" }] },
  test: {
    globalSetup: ["test/support/label-prefixes.js"],
    sequence: { sequencer: LongestFirst },
    projects: [
      // Loading the source and the drivers anew for each file would take a twentieth of the time.
      { extends: true, test: { name: "all", include: ["test/**/*.test.js"], exclude: SET_THE_DATE, isolate: false } },
      { extends: true, test: { name: "own clock", include: SET_THE_DATE } },
    ],
    setupFiles: ["test/support/each-file.js"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Most suites wait on a server, so even two cores keep three busy.
    maxWorkers: Math.max(3, availableParallelism() - 1),
  },
});
