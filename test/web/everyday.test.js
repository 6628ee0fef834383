import { beforeAll, describe, expect, test } from "vitest";
import { deliver, tags } from "../govern/helpers.js";
import { useServer } from "../support/server.js";
import {
  assetUrl,
  card,
  describeInBrowser,
  EVENTUALLY,
  expectAccessible,
  expectFitsPhone,
  goTo,
  region,
  SCREENS,
  settled,
  shows,
  tabTo,
} from "./browser.js";

const hoursAgo = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();
const LONG_NAME = `load_${"a_very_long_name_".repeat(12)}end`;

describeInBrowser("the web app, day to day", (visit) => {
  const server = useServer();
  const runs = {};
  let s;
  let twin;
  const url = (tab, of, more) => {
    const { column, ...name } = s.ref(of);
    return assetUrl(server, tab, { ...name, ...(column && { column }), ...more });
  };
  const tab = (page, name) => page.getByRole("navigation", { name: "Questions" }).getByRole("link", { name });
  const build = (name, sql, inputs, at = hoursAgo(20)) => s.run(`make_${name}`, { sql, inputs, outputs: [name], at });
  const check = (table, assertion, success, at) => {
    const inputFacets = { dataQualityAssertions: { assertions: [{ assertion, success }] } };
    s.run(`test_${assertion}`, { inputs: [{ ...s.table(table), inputFacets }], at });
  };

  beforeAll(async () => {
    s = server.stage();
    s.describe(s.table("orders", "id amount status"), hoursAgo(300));
    build("paid", "SELECT id, amount FROM orders WHERE status = 'new'", ["orders"], hoursAgo(50));
    build("paid", "SELECT id, amount FROM orders WHERE status = 'paid'", ["orders"]);
    const sums = "SELECT sum(amount) AS total, count(*) AS n, 1 AS one FROM paid";
    build("board", sums, ["paid"]);
    build("flags", "SELECT CASE WHEN status = 'paid' THEN 1 ELSE 0 END AS is_paid FROM orders", ["orders"]);
    build("tally", "SELECT count(*) AS n FROM paid", ["paid"]);
    build("share", "SELECT sum(CASE WHEN status = 'paid' THEN 1 ELSE 0 END) AS paid FROM orders", ["orders"]);
    build("tally_view", "CREATE VIEW tally_view AS SELECT n FROM tally", ["tally"], hoursAgo(2));
    build("over_view", "CREATE VIEW over_view AS SELECT n FROM tally_view", ["tally_view"], hoursAgo(2));
    build("ping", "SELECT x FROM pong", ["pong"]);
    build("pong", "SELECT x FROM ping", ["ping"]);
    for (let hop = 1; hop <= 30; hop++) build(`hop${hop}`, `SELECT v FROM hop${hop - 1}`, [`hop${hop - 1}`]);
    const parts = Array.from({ length: 25 }, (_, index) => `part${index}`);
    build("whole", parts.map((part) => `SELECT v FROM ${part}`).join(" UNION ALL "), parts);
    for (let day = 1; day <= 35; day++) s.run("fill", { outputs: ["daily"], at: hoursAgo(24 * day) });
    for (const [index, name] of ["unique", "a", "b", "c", "d", "e"].entries())
      check("paid", name, index > 0, hoursAgo(10 - index));

    runs.slow = s.run(LONG_NAME, { at: hoursAgo(100), minutes: 97 * 60, end: "FAIL" });
    runs.quick = s.run("quick", { at: hoursAgo(40), end: "FAIL" });

    twin = s.dataset("postgres://eu:5432", "shop.public.people", "email", tags("email:pii=email", "email:pii=contact"));
    s.describe(s.table("people", "email phone", tags("email:pii=email")));
    s.run("merge", { inputs: [twin, "people"], outputs: ["everyone"], at: hoursAgo(5) });
    s.describe(s.table("Cafés_顧客注文", "id"));
    await deliver(s);
  });

  describe("gives no false all-clear", () => {
    test("each tab is about what is selected on the graph, and says so", async () => {
      const page = await visit(url("lineage", "board.total"));
      await page.getByRole("complementary").getByRole("button", { name: "shop.public.orders.amount" }).click();
      await shows(page.locator(".page-name"), "shop.public.orders.amountColumn in");
      await shows(page.locator(".page-name"), "selected on the graph of board");
      await tab(page, "Impact").click();
      await shows(page.getByRole("row", { name: /^Breaks/ }), "make_paid");

      await page.goBack();
      await card(page, "shop.public.paid").locator(".card-head").click();
      await tab(page, "Details").click();
      await shows(region(page, "Tests"), "1 of 6 failed when last run");
      expect(await region(page, "Tests").locator(".badge").first().getAttribute("class")).toContain("bad");
      await page.getByRole("link", { name: "1 failing test" }).waitFor();
    });

    test("an empty answer that may lack something has no tick", async () => {
      const page = await visit(url("impact", "board"));
      await shows(page.getByRole("main"), "Nothing known depends on board");
      expect(await page.getByRole("main").textContent()).not.toContain("not an all-clear");
      s.run("dev_only", { inputs: ["flags"], outputs: ["scratch"], at: hoursAgo(2) });
      await deliver(s);
      await server.client.ask('mutation { setEnvironment(pattern: "*scratch", environment: "dev") { id } }');
      await goTo(page, url("impact", "flags"));
      await shows(page.getByRole("main"), "This is not an all-clear");
    });

    test("an open home page learns of a source's new schema, a failed test and an aborted run", async () => {
      const page = await visit(server.url);
      await shows(region(page, "Recent failures"), "quick");
      s.describe(s.table("quiet", "id price:int"), hoursAgo(400));
      s.describe(s.table("quiet", "id"), hoursAgo(0.5));
      const runFacets = { test: { tests: [{ name: "fresh", type: "freshness", status: "fail" }] } };
      s.run("audit", { inputs: ["ledger"], runFacets, at: hoursAgo(0.5) });
      runs.aborted = s.run("stopped", { end: "ABORT", at: hoursAgo(1) });
      await deliver(s);
      await shows(region(page, "Changes this week"), "quiet.price was removed");
      await shows(region(page, "Changes this week"), "ledger failed the test");
      await shows(region(page, "Recent failures"), "stoppedAborted");
      await shows(region(page, "Open incidents"), "stopped Failed run");
    });

    test("a trace says what feeds a cycle, a CASE, a count and a wide union, and why nothing does", async () => {
      const page = await visit(url("lineage", "ping.x"));
      const panel = page.getByRole("complementary");
      await shows(panel, "Built in a cycle");
      await panel.getByRole("button", { name: "shop.public.pong.x" }).waitFor();
      for (const [address, text] of [
        [url("lineage", "flags.is_paid"), "Source columnsshop.public.orders.status"],
        [url("lineage", "board.n"), "Source columnsThe rows of shop.public.orders"],
        [url("lineage", "board.one"), "as for a constant"],
        [url("lineage", "orders.id"), "No job is known to build it"],
        [url("lineage", "whole.v"), "and 22 more"],
        [url("lineage", "paid.amount", { at: hoursAgo(30) }), "Source columnsshop.public.orders.amount"],
        [url("lineage", "board.total", { at: hoursAgo(30) }), "It may have had one"],
      ]) {
        await goTo(page, address);
        await shows(panel, text);
      }
      await panel.getByRole("button", { name: "Trace it as it is now" }).click();
      await shows(panel, "shop.public.orders.amount");

      await goTo(page, url("impact", "orders.status", { change: "VALUES" }));
      await shows(page.getByRole("row", { name: /make_paid/ }), "Chooses the rows of shop.public.paid");
      await shows(
        page.getByRole("row", { name: /make_tally Counts/ }),
        "Counts the rows of shop.public.paid in shop.public.tally.n",
      );
      await shows(
        page.getByRole("row", { name: /make_share/ }),
        "Computes shop.public.share.paid from shop.public.orders.status",
      );
    });

    test("a view is as fresh as its sources, and a warehouse with no policy is not said to be closed", async () => {
      const page = await visit(url("overview", "over_view"));
      await expect
        .poll(() => region(page, "Freshness of its sources").locator("li").allTextContents(), EVENTUALLY)
        .toEqual([expect.stringMatching(/^shop.public.tally.*Written (?:19|20) hours ago$/)]);
      await goTo(page, url("overview", "tally_view"));
      await shows(region(page, "Freshness of its sources"), "It is a view");
      expect(await region(page, "Can I trust this?").textContent()).not.toContain("Last written");
      await goTo(page, `${server.url}/governance/policy?${new URLSearchParams(s.ref("people.email"))}`);
      await shows(page.getByRole("main"), "The database's own grants decide");
    });

    test("a dropped source shows on the home page, and in the verdict and the changes of what is built from it", async () => {
      s.describe(s.table("rates", "rate"), hoursAgo(300));
      build("priced", "SELECT rate FROM rates", ["rates"]);
      s.describe(s.table("rates", undefined, { lifecycleStateChange: { lifecycleStateChange: "DROP" } }), hoursAgo(1));
      await deliver(s);
      const page = await visit(`${server.url}/?show.changes=25&show.incidents=25`);
      await shows(region(page, "Changes this week"), "shop.public.rates was dropped.");
      await shows(region(page, "Open incidents"), "shop.public.rates was dropped, and is still read.");
      await goTo(page, url("overview", "priced"));
      await shows(region(page, "Can I trust this?"), "There is trouble upstream");
      await goTo(page, url("changes", "priced.rate"));
      await shows(page.getByRole("article"), "shop.public.rates was dropped.");
    });

    test("a page that is left open does not go on saying that a table is fresh", async () => {
      const page = await visit(`${server.url}/jobs`);
      await page.clock.install();
      await goTo(page, url("overview", "tally"));
      await shows(region(page, "Can I trust this?"), "hours ago");
      await page.clock.fastForward(72 * 3_600_000);
      await shows(region(page, "Can I trust this?"), "Last written3 days ago");
      await shows(region(page, "Freshness and rows"), "Now 3.8 days");
    });

    test("a dashboard that no job builds is among a table's readers", async () => {
      const exposures = [{ name: "cfo_board", type: "dashboard", unique_id: "exposure.shop.cfo_board" }];
      s.run("make_summary", { outputs: [s.table("summary", "id", { dbt_exposures: { exposures } })], at: hoursAgo(3) });
      await deliver(s);
      const page = await visit(url("overview", "summary"));
      await shows(region(page, "Readers"), "It feedsexposure.shop.cfo_board");
    });

    test("showing more only adds rows", async () => {
      const page = await visit(url("details", "daily"));
      const writes = region(page, "Runs that wrote it");
      await writes.getByText("Show more").click();
      await expect.poll(() => writes.locator("tbody tr").count(), EVENTUALLY).toBe(35);
    });
  });

  describe("acts on the right thing", () => {
    test("datasets of one name show their namespaces, and Exposure counts places", async () => {
      const page = await visit(url("lineage", "everyone"));
      await shows(card(page, `shop.public.people in ${twin.namespace}`), twin.namespace);
      await shows(card(page, `shop.public.people in ${s.namespace}`), s.namespace);
      await shows(page.getByRole("complementary"), `people in ${twin.namespace}`);
      await goTo(page, `${server.url}/governance`);
      await shows(page.locator(".figures"), "2 places in the clear");
      expect((await page.locator("tbody td:first-child").allTextContents()).sort()).toEqual(
        [s.namespace, twin.namespace].map((namespace) => `shop.public.people.email ${namespace}`),
      );
    });

    test("Enter waits for the suggestions of what was typed last", async () => {
      const page = await visit(`${server.url}/governance/erasure`);
      const box = page.getByRole("combobox", { name: /identifies a person/ });
      await box.fill("email");
      await shows(page.getByRole("listbox"), twin.namespace);
      await box.fill("phone");
      await box.press("Enter");
      await shows(region(page, "Erase from"), `shop.public.people ${s.namespace}phone`);
    });

    test("a tag is replaced only after a warning", async () => {
      const page = await visit(url("details", "people"));
      await page.getByRole("button", { name: "Edit the tags of email" }).click();
      const dialog = page.getByRole("dialog");
      await dialog.getByLabel("Key").fill("PII");
      await dialog.getByLabel("Value").fill("login");
      await page.keyboard.press("Enter");
      await shows(dialog.getByRole("alert"), "It already has pii: email");
      expect((await s.look("people", "columns { tags { value } }")).columns[0].tags).toEqual([{ value: "email" }]);
      await dialog.getByRole("button", { name: "Replace" }).click();
      await shows(dialog, ": login");
    });

    test("a double click decides one suggestion, and a dialog stays with its row when new events move that", async () => {
      const own = server.stage();
      own.describe(own.table("leads", "home_phone work_phone"));
      await deliver(own);
      const page = await visit(`${server.url}/governance/suggestions`);
      const row = (name) => page.getByRole("row", { name });
      await row("leads.home_phone").getByRole("button", { name: "Accept" }).click();
      await row("leads.home_phone").waitFor({ state: "detached" });
      await row("leads.work_phone").getByRole("button", { name: "Accept" }).dispatchEvent("click", { detail: 2 });
      await row("leads.work_phone").getByRole("button", { name: "Dismiss" }).click();
      await page.getByRole("dialog").getByRole("textbox").fill("A switchboard");
      own.describe(own.table("agents", "phone"));
      await deliver(own);
      await shows(page.locator("tbody"), "agents.phone");
      expect(await page.getByRole("dialog").getByRole("textbox").inputValue()).toBe("A switchboard");
      await shows(page.getByRole("dialog"), "leads.work_phone");
    });

    test("a dismissed suggestion does not hide the tag that arrives later", async () => {
      s.describe(s.table("users", "id phone mobile_phone"));
      await deliver(s);
      const page = await visit(`${server.url}/governance/suggestions`);
      const row = page.getByRole("row", { name: /users\.mobile_phone/ });
      await row.getByRole("button", { name: "Dismiss" }).click();
      await page.keyboard.type("Yes or no.\n");
      await row.waitFor({ state: "detached" });
      await goTo(page, url("details", "users"));
      await shows(page.getByRole("row", { name: /^mobile_phone/ }), "pii suggestion dismissed");
      await page.getByRole("button", { name: "Edit the tags of phone" }).click();
      await page.getByRole("dialog").getByRole("button", { name: "Dismiss", exact: true }).click();
      await page.keyboard.type("A model of phone.\n");
      await shows(page.getByRole("dialog"), "pii suggestion dismissed");
      s.describe(s.table("users", undefined, tags("phone:pii=number")));
      await deliver(s);
      await page.reload();
      await shows(page.getByRole("row", { name: /^phone/ }), "pii: number");
    });
  });

  describe("helps to find things", () => {
    test("search finds a part of a word, a name without its accents, a Japanese name and a run", async () => {
      const page = await visit(`${server.url}/jobs`);
      const box = page.getByRole("combobox", { name: /^Search/ });
      for (const [text, hit] of [
        ["eryon", "everyone"],
        ["cafes", "Cafés_顧客注文"],
        ["ubli lag", "flags"],
        ["注文", "Cafés_顧客注文"],
        [runs.quick, "quick Run in"],
      ]) {
        await box.fill(text);
        await shows(page.getByRole("listbox"), hit);
      }
      await box.press("Enter");
      await shows(page.locator(".page-name"), `Run ${runs.quick}`);
    });

    test("a link to what changed has its period, tells of later changes, and its graphs say which is which", async () => {
      const page = await visit(url("changes", "board.total"));
      await page.getByRole("link", { name: "Graph before" }).waitFor();
      const { searchParams } = new URL(page.url());
      expect([searchParams.has("from"), searchParams.has("to")]).toEqual([true, true]);
      await goTo(page, url("changes", "board.total", { from: hoursAgo(60), to: hoursAgo(30) }));
      await page.getByRole("button", { name: "Extend it to now" }).click();
      const labels = [];
      for (const side of ["before", "after"]) {
        await page.getByRole("link", { name: `Graph ${side}` }).click();
        await shows(page.locator(".toolbar"), `Just ${side} the change`);
        labels.push(await page.getByRole("button", { name: /^As of/ }).textContent());
        await page.goBack();
      }
      expect(labels[0]).not.toBe(labels[1]);
    });

    test("failures come by their ends, for a period and a job, and reads have an end date", async () => {
      const page = await visit(`${server.url}/runs?state=FAILED`);
      const expectJobs = (names) =>
        expect.poll(() => page.locator('td[data-title="Job"] a').allTextContents(), EVENTUALLY).toEqual(names);
      const endADayAgo = async () => {
        await page.getByRole("button", { name: /^To now/ }).click();
        await page.getByRole("button", { name: "A day ago" }).click();
      };
      await expectJobs([LONG_NAME, "quick"]);
      await endADayAgo();
      await expectJobs(["quick"]);
      await page.goBack();
      await page.getByRole("combobox", { name: "Filter by job" }).fill("very long");
      await page.keyboard.press("Enter");
      await expectJobs([LONG_NAME]);

      await goTo(page, url("usage", "orders"));
      await shows(region(page, "Runs that read it"), "make_flags");
      await endADayAgo();
      await expectJobs(["make_paid"]);
    });

    test("a long job name leaves its state in sight, on a phone too", async () => {
      const page = await visit(`${server.url}/run?id=${runs.slow}`, { viewport: SCREENS.phone });
      const state = page.locator(".page-head").getByText("Failed");
      await state.waitFor();
      const isOnTop = (badge) => {
        const { x, y, width, height } = badge.getBoundingClientRect();
        return document.elementFromPoint(x + width - 2, y + height / 2) === badge;
      };
      expect(await state.evaluate(isOnTop)).toBe(true);
      for (const path of [`/run?id=${runs.slow}`, "/runs?state=FAILED", "/jobs?contains=long", "/"]) {
        await goTo(page, server.url + path);
        await shows(page.getByRole("main"), LONG_NAME);
        await expectFitsPhone(page);
      }
    });

    test("one step leads to the source of a chain of 30 hops, by keyboard alone", async () => {
      const page = await visit(url("lineage", "hop30"));
      await settled(page);
      await tabTo(page, page.getByRole("button", { name: "To the sources" }));
      await page.keyboard.press("Enter");
      const source = card(page, "shop.public.hop0");
      await expect.poll(async () => (await source.boundingBox()).x, EVENTUALLY).toBeGreaterThan(0);
      await tabTo(page, source.locator(".card-head"));
      await page.keyboard.press("Enter");
      await shows(page.getByRole("heading", { level: 1 }), "hop0");

      await goTo(page, url("lineage", "hop30.v"));
      await page.getByRole("button", { name: "To the sources" }).click();
      await source.locator(".card-row.value").waitFor();

      // All of this path is drawn at once, but its start is out of sight.
      for (const name of ["To the sources", "shop.public.hop0.v"]) {
        await goTo(page, `${server.url}/jobs`);
        await goTo(page, url("lineage", "hop10.v"));
        await expect.poll(async () => (await source.boundingBox()).x, EVENTUALLY).toBeLessThan(0);
        await page.getByRole("button", { name, exact: true }).click();
        await expect.poll(async () => (await source.boundingBox()).x, EVENTUALLY).toBeGreaterThan(0);
      }
    });

    test("a bare or mistyped path loads the app", async () => {
      const page = await visit(`${server.url}/admin`);
      await shows(page.getByRole("main"), "There are no dead letters");
      await page.goto(`${server.url}/nowhere`);
      await shows(page.getByRole("main"), "There is no such page");
      expect(page.problems.splice(0).filter((problem) => !problem.includes("status of 404"))).toEqual([]);
    });

    test("the console is fetched only when opened, and has variables, hints and docs within the security policy", async () => {
      const page = await visit(`${server.url}/jobs`);
      await settled(page);
      const fetched = () =>
        page.evaluate(() => performance.getEntriesByType("resource").some(({ name }) => /console/.test(name)));
      expect(await fetched()).toBe(false);
      const query = "query ($id: ID!) { run(id: $id) { job { name } } }";
      await goTo(page, `${server.url}/console?${new URLSearchParams({ query })}`);
      await page.getByRole("textbox", { name: "Query" }).focus();
      await tabTo(page, page.getByRole("textbox", { name: "Variables" }));
      await page.keyboard.insertText(JSON.stringify({ id: runs.quick }));
      await page.keyboard.press("Control+Enter");
      await shows(region(page, "Result Window"), '"name": "quick"');
      await expect.poll(() => page.url(), EVENTUALLY).toContain(runs.quick);
      expect(await fetched()).toBe(true);

      await page.getByRole("button", { name: "Show Documentation Explorer" }).click();
      await page.getByRole("link", { name: "Query", exact: true }).first().click();
      await shows(page.locator(".graphiql-doc-explorer"), "Where does this come from?");
      await expectAccessible(page);
      await page.getByRole("textbox", { name: "Query" }).focus();
      await page.keyboard.press("Control+A");
      await page.keyboard.insertText("{ upstrea");
      await page.keyboard.type("m");
      await shows(page.locator(".CodeMirror-hints"), "upstream");
      await page.getByRole("button", { name: "Open short keys dialog" }).click();
      await shows(page.getByRole("dialog"), "Execute query");
    });
  });
});
