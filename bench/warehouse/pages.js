import { readdirSync, readFileSync } from "node:fs";
import { parse, print, separateOperations } from "graphql";
import { jobNameOf } from "./events.js";
import { measuresOf } from "./warehouse.js";

const OPERATIONS = new URL("../../src/web/api/operations/", import.meta.url);
const DAY_MS = 86_400_000;

/** The web app's own queries, by name. */
export function webOperations() {
  const text = readdirSync(OPERATIONS).map((file) => readFileSync(new URL(file, OPERATIONS), "utf8"));
  return new Map(Object.entries(separateOperations(parse(text.join("\n")))).map(([name, document]) => [name, print(document)]));
}

/**
 * What each page asks as it opens, by operation. The first gives its first content. A page that `sums` reads the whole warehouse,
 * or all that a tag reaches. The table is a gold one at the far end, with most lineage above it.
 */
export function pagesOf({ namespace, gold, hubs, dashboards, personal }, { runId, incidentId }) {
  const daysAgo = (days) => new Date((Math.floor(Date.now() / DAY_MS) - days) * DAY_MS).toISOString();
  const table = { namespace, name: gold.at(-1).name };
  const column = { ...table, column: measuresOf(gold.at(-1))[0].name };
  const hub = { namespace, name: hubs[0].name };
  const dashboard = { namespace: "bi", name: dashboards.at(-1).name };
  const tagged = { namespace, name: personal[0].table.name, column: personal[0].name };
  const job = { namespace: "bench", name: jobNameOf(gold.at(-1)) };
  const month = { from: daysAgo(30) };
  const picture = { expand: [], include: [], indirect: false, toSources: false, isNow: true, withTags: false };
  const overview = (dataset) => ({
    Standing: { ...dataset, ofColumn: false },
    DatasetSummary: dataset,
    DatasetTags: dataset,
    Audience: { ...dataset, ...month },
    DatasetSpending: { ...dataset, ...month },
  });
  const page = (name, queries, sums = false) => ({ name, queries, sums });
  return [
    page("Home", {
      Overview: {},
      Incidents: { state: "OPEN" },
      RecentChanges: { from: daysAgo(1) },
      Requests: { first: 5 },
      Tasks: { status: "OPEN", first: 5 },
    }),
    page("An incident", { Incident: { id: incidentId } }),
    page("Search", { Search: { text: "orders amount", first: 30 }, TagKeys: {} }),
    page("Datasets", { Datasets: {}, Namespaces: {} }),
    page("Datasets, filtered", { Datasets: { contains: table.name } }),
    page("Jobs", { Jobs: {} }),
    page("Runs", { Runs: {}, Failures: {} }),
    page("A job", { Job: job, JobRuns: job }),
    page("A run", { Run: { id: runId }, RunImpact: { id: runId, appended: false } }),
    page("A table's overview", overview(table)),
    page("A hub's overview", overview(hub)),
    page("A dashboard's overview", overview(dashboard)),
    page("A table's graph", { Picture: { ...picture, of: table } }),
    page("A hub's graph", { Picture: { ...picture, of: hub } }),
    page("A column's trace", { Picture: { ...picture, of: table, trace: column } }),
    page("A graph that follows a tag", { Picture: { ...picture, of: table, withTags: true } }),
    page("Details and history", { DatasetDetails: table, DatasetWrites: table, DatasetTests: table, SchemaHistory: table }),
    page("What changed", { Changes: { of: table, from: daysAgo(7) } }),
    page("Provenance", { Provenance: { of: column } }),
    page("A hub's impact", { Impact: { of: hub, change: "DROP" } }),
    page("A hub's usage", { Usage: { of: hub, ...month }, Reads: { of: hub, ...month } }),
    page("Glossary", { Terms: {} }),
    page("Scorecard", { Scores: {} }),
    page("Scorecard of gold", { Scores: { tier: "gold" }, ScoreTotals: { tier: "gold" } }),
    page("Scorecard of an owner", { Scores: { owner: "team_3" } }),
    page("Scorecard's totals", { ScoreTotals: {} }, true),
    page("Spending", { Spending: { by: "PRINCIPAL", sort: "COST", ...month }, DailySpending: month }),
    page("Spending by job", { Spending: { by: "JOB", sort: "COST", ...month } }, true),
    page("Spending by dataset", { Spending: { by: "DATASET", sort: "COST", ...month } }, true),
    page("Dashboards' costs", { DashboardSpending: month }, true),
    page("Never needed", { NeedlessSpending: month }, true),
    page("Coverage", { Coverage: {} }),
    page("Failing tests", { Coverage: { kinds: ["FAILING_TESTS"] } }, true),
    page("Tag suggestions", { Suggestions: {} }),
    page("Exposure", { Exposure: { key: "pii" } }, true),
    page("Erasure plan", { ErasurePlan: { of: tagged } }),
    page("Policy", { Policies: {} }),
    page("A table's policy", { PolicyOf: { of: table } }),
    page("Who sees a column", { ClearSight: { of: tagged } }),
  ];
}
