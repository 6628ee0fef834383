import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { channelsFile, startReceiver } from "../channels/receivers.js";
import { ADMIN_KEY, as, createKey } from "../govern/helpers.js";
import { applyDocuments, contract } from "../promises/helpers.js";
import { deliverAs, settled as drained } from "../requests/helpers.js";
import { EMBEDDED, startServer } from "../support/server.js";
import {
  card,
  describeInBrowser,
  downloadFrom,
  EVENTUALLY,
  expectAccessible,
  expectUsable,
  goTo,
  litColumns,
  pressByKeyboard,
  region,
  SCREENS,
  settled,
  shows,
  withKey,
} from "./browser.js";

const table = (name, more) => new URLSearchParams({ namespace: "postgres://warehouse:5432", name: `shop.${name}`, ...more });
const button = (scope, name) => scope.getByRole("button", { name, exact: true });
const link = (scope, name) => scope.getByRole("link", { name });
const verdict = (page) => region(page, "Can I trust this?");

describeInBrowser("the start of the day, on the demo", (visit) => {
  let server;
  let receiver;
  let channels;
  let admin;
  const keys = { admin: ADMIN_KEY };
  const open = (who, path, options) => visit(server.url + path, { ...withKey(server, keys[who]), ...options });
  const incidentPath = async (kind) =>
    `/incidents?id=${(await admin.ask(`{ incidents(kind: ${kind}) { nodes { id } } }`)).nodes[0].id}`;
  const casePath = async () => `/erasures?case=${(await admin.ask("{ erasureCases { nodes { id } } }")).nodes[0].id}`;

  beforeAll(async () => {
    receiver = await startReceiver();
    channels = channelsFile({ team: receiver.webhook("/team") });
    server = await startServer(EMBEDDED, { demo: true, adminKey: ADMIN_KEY, channels: channels.path });
    admin = as(server, ADMIN_KEY);
    for (const name of ["ann", "finance-data"]) keys[name] = await createKey(admin, name, ["READER"]);
    keys.limited = await createKey(admin, "limited", ["READER"], {
      datasets: ["*carrier_scores", "*dim_customers", "*_dashboard"],
    });
  });
  afterAll(async () => {
    await server.dispose();
    await receiver.close();
    channels.remove();
  });

  test("every page has a URL, has no axe finding, works by keyboard, and fits a phone", async () => {
    const [pending] = (await admin.ask("{ accessRequests(state: PENDING) { nodes { id } } }")).nodes;
    const page = await open("admin", "/jobs");
    for (const [path, text] of [
      ["/", "Reaches 4 datasets and 1 registered consumer"],
      ["/incidents?kind=RESIDENCY", "which is bound to eu"],
      [await incidentPath("RUN_FAILED"), "The warehouse system refused the connection."],
      ["/requests", "To match refund claims"],
      [`/requests?id=${pending.id}`, "Alternatives"],
      [`/requests/new?${table("marts.dim_customers", { column: "email", role: "analyst" })}`, "What analyst gets today"],
      ["/erasures", "One person, by shop.raw.customers.id"],
      [await casePath(), "What the command did"],
      [`/dataset/overview?${table("marts.dim_customers", { column: "email" })}`, "1 test failed when last run"],
      [`/dataset/lineage?${table("marts.dim_customers", { tag: "pii" })}`, "Carries the tag"],
      [`/dataset/impact?${table("delivery.carrier_scores")}`, "Carrier invoices"],
      ["/glossary", "Computed in 2 ways"],
      ["/scorecard?tier=gold", "1 late now"],
      ["/cost/spending", "The most was"],
      ["/cost/dashboards", "revenue_dashboard"],
      ["/cost/unused", "preferred_suppliers postgres://warehouse:5432The whole table"],
      ["/governance/policy", "Some rows only"],
      [`/governance/policy?${table("marts.dim_customers", { column: "email" })}`, "Copies in the clear"],
      ["/admin/channels", "Send a test"],
    ]) {
      expect((await fetch(server.url + path)).status, path).toBe(200);
      await goTo(page, server.url + path);
      await shows(page.getByRole("main"), text);
      await expectUsable(page);
    }
  }, 400_000);

  test("a limited reader gets every page without an error or a hidden name", async () => {
    const page = await open("limited", "/jobs");
    for (const [path, text] of [
      ["/", "its source (hidden) has not been written"],
      [await incidentPath("LATE"), "A steward can acknowledge or mute it."],
      [await incidentPath("VOLUME"), "No incident that you may see has this id"],
      [`/dataset/overview?${table("delivery.carrier_scores")}`, "Carrier invoices"],
      ["/dataset/overview?namespace=dashboards&name=growth_dashboard", "There is trouble upstream"],
      [`/dataset/lineage?${table("marts.dim_customers", { tag: "pii" })}`, "dim_customers.email"],
      [`/dataset/impact?${table("marts.dim_customers")}`, "Reads an unnamed step."],
      [`/dataset/impact?${table("marts.dim_customers", { column: "country" })}`, "from an unnamed step."],
      [`/dataset/provenance?${table("marts.dim_customers", { column: "email" })}`, "Its values start at"],
      [`/dataset/changes?${table("marts.dim_customers")}`, "Failed test"],
      [`/dataset/usage?${table("marts.dim_customers")}`, "Unnamed job"],
      [`/governance/erasure?${table("marts.dim_customers", { column: "email" })}`, "Following them needs access to all"],
      [`/requests/new?${table("marts.dim_customers", { column: "email", role: "analyst" })}`, "What analyst gets today"],
      ["/erasures", "dim_customers"],
      [await casePath(), "DELETE FROM shop.marts.dim_customers"],
      ["/glossary", "Late parcels"],
      ["/scorecard", "Checklist"],
      ["/cost/spending", "This counts"],
      ["/cost/dashboards", "What each one costs"],
      ["/cost/unused", "Built, and never needed"],
      ["/governance/policy", "analyst"],
      [`/governance/policy?${table("marts.dim_customers", { column: "email" })}`, "one of some hidden values"],
    ]) {
      await goTo(page, server.url + path);
      await shows(page.getByRole("main"), text);
      await settled(page);
      expect(await page.getByRole("alert").allTextContents(), path).toEqual([]);
      expect(
        (await page.getByRole("main").textContent()).match(/.{0,40}(?:shipments|stg_|tickets|campaign_|hidden_)/g),
        path,
      ).toBeNull();
    }
  }, 400_000);

  describe("incidents", () => {
    test("Home ranks them by reach, and a steward acknowledges and mutes one on a phone, by keyboard", async () => {
      const page = await open("admin", "/", { viewport: SCREENS.phone });
      const first = region(page, "Open incidents").locator(".feed a").first();
      await shows(first, "deliveries.load_shipments");
      await shows(first, "delivery_dashboard");
      await pressByKeyboard(page, first);
      await shows(region(page, "Dashboards and consumers reached"), "Carrier invoices");
      await shows(region(page, "What followed from it"), "carrier_scores is late");
      for (const [action, reason] of [
        ["Acknowledge", "Asking the carrier"],
        ["Mute", "Known"],
      ]) {
        await pressByKeyboard(page, button(page, action));
        await page.getByRole("dialog").waitFor();
        if (action === "Mute") await page.getByLabel("For how long?").selectOption("7 days");
        if (action === "Mute") await expectAccessible(page);
        await page.keyboard.type(`${reason}\n`);
        await page.getByRole("dialog").waitFor({ state: "detached" });
      }
      await shows(region(page, "Cause"), "Asking the carrier");
      const { nodes } = await admin.ask("{ incidents(kind: LATE) { nodes { mute { reason until } } } }");
      expect([nodes[0].mute.reason, Math.round((Date.parse(nodes[0].mute.until) - Date.now()) / 86_400_000)]).toEqual([
        "Known",
        7,
      ]);
      await link(page, "Today").click();
      await shows(first, "stock.load_levels");
    });

    test("an open page learns of an incident that no event brought", async () => {
      const s = server.stage();
      s.run("load", { outputs: [s.table("rates", "id")], at: new Date(Date.now() - 120_000).toISOString(), minutes: 1 });
      await deliverAs(admin, s);
      const page = await open(
        "ann",
        `/dataset/overview?${new URLSearchParams({ namespace: s.namespace, name: s.ref("rates").name })}`,
      );
      await shows(verdict(page), "it has no promise and no test of its own");
      const kept = [{ property: "retention", value: 3, unit: "y" }];
      await applyDocuments(admin, { "rates.odcs.yaml": contract("rates", "rates", [], { slaProperties: kept }) });
      await page.reload();
      await shows(verdict(page), "it has no promise that can be checked");
      const before = await admin.ask("{ status { incidentRevision } }");
      const slaProperties = [{ property: "latency", value: 30, unit: "s" }];
      await applyDocuments(admin, { "rates.odcs.yaml": contract("rates", "rates", ["id"], { slaProperties }) });
      await shows(verdict(page), "It is in trouble now");
      await shows(region(page, "Promises"), "Broken");
      expect(await admin.ask("{ status { incidentRevision } }")).not.toEqual(before);
    });

    test("no open incident is no all-clear while events wait, or when the server does not answer", async () => {
      const page = await open("ann", "/jobs");
      const behind = { complete: false, pendingEvents: 12, truncated: false, leftOut: [], gaps: [] };
      await page.route("**/graphql", async (route) => {
        if (route.request().postData().includes("query Tasks"))
          return route.fulfill({ json: { errors: [{ message: "The store is down." }] } });
        const json = await (await route.fetch()).json();
        if (json.data.incidents) Object.assign(json.data.incidents, { nodes: [], completeness: behind });
        return route.fulfill({ json });
      });
      await goTo(page, server.url);
      await shows(region(page, "Open incidents"), "This is not an all-clear");
      await shows(region(page, "Your erasure tasks"), "The store is down.");
      await goTo(page, `${server.url}/dataset/overview?${table("marts.fct_revenue")}`);
      await shows(verdict(page), "No trouble is known so far");
      await shows(region(page, "Promises").getByRole("listitem").first(), "Not known yet");
      await page.unrouteAll({ behavior: "ignoreErrors" });
    });
  });

  describe("a dataset", () => {
    test("says first whether it can be trusted, with its promises, plots, readers and cost", async () => {
      const page = await open("ann", `/dataset?${table("marts.fct_revenue")}`);
      const go = (query) => goTo(page, `${server.url}/dataset/overview?${query}`);
      await shows(verdict(page), "No incident is open on it or upstream of it");
      await shows(region(page, "Promises").getByRole("listitem").first(), "fct_revenue.odcs.yamlKept");
      await shows(region(page, "About"), "Net revenue");
      await shows(region(page, "Cost in the last 30 days"), "Building it3.64 credits");
      await page.getByRole("img", { name: /^Time since the last write.*at most 2[\d.]+ h/ }).waitFor();
      expect(
        await page
          .getByRole("img", { name: /^Rows written/ })
          .locator("circle")
          .count(),
      ).toBe(14);
      expect(await page.getByRole("button", { name: /^Edit/ }).count()).toBe(0);

      await go(table("delivery.carrier_scores"));
      await shows(region(page, "Promises").getByRole("listitem").first(), "Broken");
      for (const text of ["svc-reporting 9 reads", "Carrier invoices", "the query history of"])
        await shows(region(page, "Readers"), text);
      await go("namespace=dashboards&name=delivery_dashboard");
      await shows(verdict(page), "There is trouble upstream");
      await shows(verdict(page), "deliveries.load_shipments");
      await shows(region(page, "Freshness of its sources"), "carrier_scoresLate");
      await go("namespace=dashboards&name=revenue_dashboard");
      await shows(region(page, "Cost in the last 30 days"), "Its share3.64 credits");
      await go(table("staging.stg_orders", { column: "coupon" }));
      await shows(verdict(page), "This column is deprecated");
      await go(table("marts.dim_customers"));
      await shows(region(page, "About"), "In columnspii, sensitivity");
      await goTo(page, `${server.url}/datasets`);
      await shows(page.getByRole("row", { name: /carrier_scores/ }), "Late");
      await goTo(page, `${server.url}/job?namespace=airflow&name=deliveries.load_shipments`);
      await link(page, "Incident on shipments").waitFor();
    });

    test("a steward edits it in place by keyboard and can undo that, and a contract's owner stays", async () => {
      const page = await open("admin", `/dataset/overview?${table("delivery.carrier_scores")}`);
      const about = region(page, "About");
      await shows(about, "logistics is an owner by carrier_scores.odcs.yaml");
      const edit = async (what, text) => {
        await pressByKeyboard(page, button(about, `Edit the ${what}`));
        await page.keyboard.press("Control+A");
        await page.keyboard.type(text);
      };
      await edit("description", "No");
      await page.keyboard.press("Escape");
      expect(await page.locator(":focus").getAttribute("aria-label")).toBe("Edit the description");
      await edit("description", "Slow <b>carriers</b>");
      await pressByKeyboard(page, button(about, "Save"));
      await shows(about.locator(".lines"), "Slow <b>carriers</b>");
      await pressByKeyboard(page, button(about, "Undo"));
      await shows(about, "Parcels that took over three days");

      await edit("owners", "Doe, Jane\n\nnight-shift");
      await pressByKeyboard(page, button(about, "Save"));
      await expect
        .poll(() => verdict(page).locator("dd").first().locator(".badge").allTextContents(), EVENTUALLY)
        .toEqual(["Doe, Jane", "night-shift", "logistics"]);
    });

    test("its graph marks kinds and trouble, and follows a tag", async () => {
      const page = await open("ann", `/dataset/lineage?${table("delivery.late_parcels")}`);
      await shows(card(page, "shop.delivery.shipments").locator(".badge"), "Late");
      await shows(card(page, "delivery_dashboard"), "Dashboard");
      await link(page.locator(".page-name"), "Trouble upstream").waitFor();
      await page.getByRole("button", { name: /^As of/ }).click();
      await button(page, "A week ago").click();
      await page.locator(".card .badge").first().waitFor({ state: "detached" });

      await goTo(page, `${server.url}/dataset/lineage?${table("staging.stg_customers")}`);
      await page.getByLabel("Follow a tag").selectOption("pii");
      await shows(card(page, "shop.marts.dim_customers").locator(".masked"), "email_hash");
      expect((await litColumns(page)).filter((one) => one.endsWith(" email"))).toEqual(
        ["marts.campaign_audience", "marts.dim_customers", "raw.customers", "staging.stg_customers"].map(
          (name) => `shop.${name} email`,
        ),
      );
      expect(await card(page, "shop.marts.fct_revenue").getAttribute("class")).toContain("dimmed");
      await shows(page.getByRole("complementary"), "Only what is drawn is lit. It is in 2 more places.");
      await button(page, "Draw tickets, RECIPIENTS").click();
      await card(page, "SURVEYS.INBOX.RECIPIENTS").locator(".card-row.value").waitFor({ state: "attached" });
      await shows(page.getByRole("complementary"), "Every place that is known to carry it is drawn.");
    });

    test("impact names dashboards, registered consumers and people, and search finds kinds and terms", async () => {
      const page = await open("ann", `/dataset/impact?${table("delivery.late_parcels")}`);
      await shows(region(page, "Dashboards, charts and models"), "delivery_dashboard");
      await shows(region(page, "Registered consumers"), "Carrier invoices");
      await shows(region(page, "People's one-off queries"), "Breaks analyst");
      const csv = (await downloadFrom(page, "Export CSV")).content.toString();
      for (const line of [",,Carrier invoices,,accounts-payable,", "person,BREAKS,,analyst,"]) expect(csv).toContain(line);

      await goTo(page, `${server.url}/search?text=revenue&kind=DASHBOARD`);
      await expect
        .poll(() => page.locator(".hit").allTextContents(), EVENTUALLY)
        .toEqual(["revenue_dashboard Dashboard in dashboards"]);
      await button(page, "All").click();
      await link(page, /^Net revenue Term/).click();
      await shows(region(page, "Net revenue"), "What customers paid");
    });
  });

  test("a reader sees alternatives and asks, and an owner who is a mere reader grants less, refuses and revokes", async () => {
    const asker = await open("ann", `/dataset/overview?${table("marts.dim_customers")}`);
    await link(asker, "Ask for access").click();
    await asker.getByRole("checkbox", { name: "email Protected" }).check();
    await asker.getByRole("checkbox", { name: "full_name" }).check();
    await asker.getByLabel("The database role").selectOption("analyst");
    await shows(region(asker, "Alternatives"), "email (email mask)");
    await asker.getByLabel("What do you need them for?").fill("A fraud case");
    await asker.keyboard.press("Enter");
    await shows(region(asker, "Request"), "It waits for an owner or a steward");
    expect(await region(asker, "Request").getByRole("button").allTextContents()).toEqual(["Withdraw"]);

    const owner = await open("finance-data", "/");
    const waiting = region(owner, "Requests waiting for you");
    await link(waiting, /A fraud case/).click();
    await button(owner, "Grant").click();
    await owner.getByRole("checkbox", { name: "full_name" }).uncheck();
    await button(owner, "Grant it").click();
    await shows(region(owner, "Request"), "Grantedemail until");
    await link(asker, "Today").click();
    await shows(region(asker, "Your access requests"), "dim_customers Granted");
    await button(owner, "Revoke").click();
    await button(owner, "Revoke it").click();
    await shows(region(owner, "History"), "Revoked by key:finance-data");

    await link(owner, "Today").click();
    await link(waiting, /stopped ordering/).click();
    await button(owner, "Refuse").click();
    await owner.keyboard.type("Use the hash.\n");
    await shows(region(owner, "History"), "Use the hash.");
    await link(owner, "Today").click();
    await shows(waiting, "None waits for your decision");
  });

  test("an owner finishes their own erasure task, and the receipt says so", async () => {
    const page = await open("finance-data", "/");
    await link(region(page, "Your erasure tasks"), /^dim_customers/).click();
    const task = region(page, "Tasks").getByRole("listitem").first();
    await shows(task, "SelectedYours");
    await button(page, "Mark as done").click();
    await button(page, "Yes, it is gone").click();
    await shows(task, "Done by key:finance-data");
    await drained(admin);
    const { tasks, signature } = JSON.parse((await downloadFrom(page, "Download the receipt")).content);
    expect(tasks.find(({ name }) => name.endsWith("dim_customers"))).toMatchObject({
      status: "DONE",
      doneBy: "key:finance-data",
    });
    expect(signature).toEqual(expect.any(String));
  });

  test("cost takes prices, which the browser keeps, and leads from a principal to its jobs", async () => {
    const page = await open("ann", "/cost");
    await shows(page.locator(".figures"), "No cost reported before");
    await page.getByText("Give prices").click();
    await page.getByLabel("Per TiB billed").fill("5");
    await page.keyboard.press("Enter");
    await shows(page.getByRole("main"), "The amounts leave out credits");
    await page.getByLabel("Per credit").fill("2");
    await page.keyboard.press("Enter");
    await page.reload();
    await shows(page.getByRole("row", { name: /notebook-pricing/ }), "90.40");
    await button(page, "notebook-pricing").click();
    await expect.poll(() => page.locator("tbody a").allTextContents(), EVENTUALLY).toEqual(["select.shop.stock.levels"]);
  });

  test("a reader cannot follow joins; the scorecard lists datasets while it adds them up, and leads from an owner to them; the policy is listed by namespace", async () => {
    const page = await open("ann", `/governance/erasure?${table("raw.customers", { column: "id" })}&joins=yes`);
    await shows(page.getByRole("main"), "Following them needs a steward.");
    const totals = new Promise((hold) =>
      page.route("**/graphql", (route) => (route.request().postData().includes("ScoreTotals") ? hold(route) : route.continue())),
    );
    await goTo(page, `${server.url}/scorecard`);
    await shows(region(page, "By dataset"), "Tests (required)");
    await shows(page.getByRole("status", { name: "Loading" }), "Adding up the datasets.");
    await (await totals).continue();
    await page.unroute("**/graphql");
    await button(region(page, "By tier"), "Owner").click();
    await button(region(page, "By owner"), "finance-data").click();
    await expect.poll(() => region(page, "By dataset").locator("tbody tr").count(), EVENTUALLY).toBe(2);
    await goTo(page, `${server.url}/governance/policy`);
    await page.getByLabel("Namespace").selectOption("s3://shop-lake");
    await expect.poll(() => page.locator("tbody tr").count(), EVENTUALLY).toBe(4);
  });

  test("an admin tests a channel, sees what it did not take, and discards that", async () => {
    const page = await open("admin", "/admin/channels");
    await button(page, "Send a test").click();
    await shows(region(page, "Where alerts go"), "The test message was delivered.");
    receiver.answer = () => 500;
    await button(page, "Send a test").click();
    await shows(region(page, "Undelivered messages"), "To team");
    await button(page, "Discard").click();
    await button(page, "Discard it").click();
    await shows(region(page, "Undelivered messages"), "No message is waiting");
  });
});
