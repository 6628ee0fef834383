import { gzipSync } from "node:zlib";
import { ask } from "../harness/http.js";
import { post } from "../harness/load.js";
import { waitUntil } from "../harness/processes.js";
import { count, figure, inMs, row, under } from "../harness/rows.js";
import { withScope } from "../harness/scope.js";
import { deliver, median, timeAfterWarmUp } from "../harness/timing.js";
import { Headwater } from "../systems/headwater.js";
import { creditsOf, dayOf, documentsOf, estateOf, lastEventsOf, today } from "../warehouse/estate.js";
import { EVENTS_PER_RUN } from "../warehouse/events.js";
import { pagesOf, webOperations } from "../warehouse/pages.js";
import { WrongAnswer } from "../warehouse/questions.js";
import { generateWarehouse } from "../warehouse/warehouse.js";

const FACTOR = 10;
const WARM_OPENINGS = 3;
const RUNS_BETWEEN_OPENINGS = 2;
const LOOKUPS = 200;
const LOOKUP = "query ($namespace: String!, $name: String!) { dataset(namespace: $namespace, name: $name) { columns { name } } }";

async function query({ port }, text, variables) {
  const { json, milliseconds } = await ask(port, "/graphql", { body: JSON.stringify({ query: text, variables }) });
  const { data, errors } = json();
  if (errors) throw new Error(`Headwater refused ${text.slice(0, 40)}: ${errors[0].message}`);
  return { answer: Object.values(data)[0], milliseconds };
}

async function load(server, estate) {
  await deliver(server, dayOf(estate, today() - 2, { sql: false }));
  await deliver(server, lastEventsOf(estate));
  const folder = { gzipped: gzipSync(JSON.stringify(documentsOf(estate))).toString("base64") };
  await query(server, "mutation ($folder: PromiseFolder!) { applyPromises(folder: $folder) { applied } }", { folder });
  for (const { table, name } of estate.personal) {
    const of = { namespace: estate.namespace, name: table.name, column: name };
    await query(server, 'mutation ($of: AssetRef!) { tag(of: $of, key: "pii", value: "email") { name } }', { of });
  }
  const firstOf = async (list) => (await query(server, `{ ${list} { nodes { id } } }`)).answer.nodes[0]?.id;
  await waitUntil("an incident is open", () => firstOf("incidents"), 250);
  return { runId: await firstOf("failures"), incidentId: await firstOf("incidents") };
}

/** As the app does, it asks on while a list is empty and has more. */
async function fetched(server, text, variables) {
  for (let after; ; ) {
    const { answer } = await query(server, text, { ...variables, after });
    if (!answer?.pageInfo?.hasNextPage || answer.nodes.length > 0) return;
    after = answer.pageInfo.endCursor;
  }
}

/** The milliseconds to a page's first answer, and to its last. The other queries go together once the first is answered. */
async function open(server, operations, { queries }) {
  const [first, ...rest] = Object.entries(queries).map(([name, variables]) => [operations.get(name), variables]);
  const startedAt = performance.now();
  await fetched(server, ...first);
  const firstMs = performance.now() - startedAt;
  await Promise.all(rest.map((one) => fetched(server, ...one)));
  return { firstMs, allMs: performance.now() - startedAt };
}

/** What was kept while the runs arrived must add up to what was sent. */
async function checkSums(server, { tables, built }, repeats) {
  const charged = repeats.flatMap((body) => JSON.parse(body).run.facets?.headwater_cost?.credits ?? []);
  const credits = [...built.map(creditsOf), ...charged].reduce((sum, one) => sum + one, 0);
  const { shared, unshared } = (await query(server, "{ dashboardCosts { shared { credits } unshared { credits } } }")).answer;
  const { all } = (await query(server, "{ scorecardTotals { all { datasets } } }")).answer;
  const read = new Set(built.flatMap(({ inputs }) => inputs));
  const datasets = tables.filter((table) => table.layer !== "raw" || read.has(table)).length;
  const { total } = (await query(server, "{ unusedCosts { total { credits } } }")).answer;
  if (Math.abs(total.credits - unshared.credits) > 0.5)
    throw new WrongAnswer(`Unused tables cost ${total.credits}, and those above no dashboard ${unshared.credits}.`);
  if (Math.abs(shared.credits + unshared.credits - credits) > 0.5 || all.datasets !== datasets)
    throw new WrongAnswer(`Expected ${credits} credits and ${datasets} datasets: ${JSON.stringify({ shared, unshared, all })}`);
}

function survey(options) {
  return withScope(async (scope) => {
    const estate = estateOf(generateWarehouse({ datasets: options.datasets * FACTOR, seed: options.seed }));
    const server = await new Headwater(scope, options, "pages").start();
    const operations = webOperations();
    const pages = pagesOf(estate, await load(server, estate));
    await server.restart();
    // A page that runs into a limit is reported, and does not end the measure.
    const attempt = (page) =>
      open(server, operations, page).catch(({ message }) => void Object.assign(page, { problem: message }));
    for (const page of pages) page.cold = await attempt(page);

    const { bodies } = dayOf(estate, today() - 1, { sql: false });
    let sent = 0;
    for (const page of pages) {
      const openings = [];
      while (openings.length < WARM_OPENINGS && !page.problem) {
        const runs = bodies.slice(sent, sent + RUNS_BETWEEN_OPENINGS * EVENTS_PER_RUN);
        sent += runs.length;
        await post(server.intake, runs);
        await server.settle();
        openings.push(await attempt(page));
      }
      if (page.problem) continue;
      page.warm = { firstMs: median(openings.map(({ firstMs }) => firstMs)), allMs: median(openings.map(({ allMs }) => allMs)) };
    }
    await checkSums(server, estate, bodies.slice(0, sent));

    const lookUp = async ({ name }) => (await query(server, LOOKUP, { namespace: estate.namespace, name })).milliseconds;
    const lookupMs = median(await timeAfterWarmUp(estate.built.slice(-LOOKUPS), lookUp));
    return { datasets: estate.tables.length, pages, lookupMs, residentBytes: await server.residentBytes() };
  });
}

export async function webPages(options) {
  const { datasets, pages, lookupMs, residentBytes } = await survey(options);
  const told = ({ firstMs, allMs }) => (allMs - firstMs < 1 ? inMs(firstMs) : `${inMs(firstMs)}, all in ${inMs(allMs)}`);
  const rows = pages.map(({ name, sums, cold, warm }) =>
    row(`Page: ${name}`, {
      target: under(sums ? 2 : 1, "s"),
      ours: warm ? told(warm) : "no answer",
      beside: cold && `cold: ${told(cold)}`,
      ratio: warm && warm.firstMs / lookupMs,
      value: (warm?.firstMs ?? Infinity) / 1000,
    }),
  );
  const memory = row("Peak resident memory, after every page", {
    target: under(600, "MB"),
    ours: `${figure(residentBytes / 1e6)} MB`,
    value: residentBytes / 1e6,
  });
  const notes = [
    `The pages are of ${count(datasets)} datasets. Their ratio is to a lookup of one dataset, in ${inMs(lookupMs)}.`,
  ];
  for (const { name, problem } of pages) if (problem) notes.push(`${name}: ${problem}`);
  return {
    rows: [...rows, memory],
    figures: { pages: pages.map(({ queries, ...page }) => page), lookupMs, residentBytes },
    notes,
  };
}
