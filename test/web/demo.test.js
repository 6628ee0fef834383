import { unzipSync } from "fflate";
import { beforeAll, expect, test } from "vitest";
import { demoEvents } from "../../src/cli/demo/company.js";
import { useServer } from "../support/server.js";
import {
  assetUrl,
  card,
  column,
  describeInBrowser,
  downloadFrom,
  expectAccessible,
  expectKeyboardReach,
  expectUsable,
  goTo,
  litColumns,
  send,
  settled,
  shows,
} from "./browser.js";

const WAREHOUSE = "postgres://warehouse:5432";
const REVENUE = { namespace: "dashboards", name: "revenue_dashboard", column: "revenue" };
const table = (name, more) => ({ namespace: WAREHOUSE, name: `shop.${name}`, ...more });

describeInBrowser("the web app on the demo", (visit) => {
  const server = useServer();
  beforeAll(() => send(server, demoEvents(Date.now())));

  test("leads from a search to the source column, the changed filter and the impact of a drop", async () => {
    const page = await visit(server.url);
    await shows(page.getByRole("region", { name: "Changes this week" }), "stg_orders");
    await shows(page.getByRole("region", { name: "Recent failures" }), "ran out of memory");
    await page.keyboard.press("/");
    await page.keyboard.type("revenue");
    const hit = page.getByRole("option", { name: "revenue_dashboard.revenue Column" });
    await hit.waitFor();
    await expectAccessible(page);
    await hit.click();

    await card(page, "shop.raw.orders").waitFor();
    expect(await litColumns(page)).toEqual([
      "payments/refunds refund_cents",
      "revenue_dashboard revenue",
      "shop.marts.fct_revenue revenue",
      "shop.raw.orders amount_cents",
      "shop.staging.stg_orders amount_cents",
      "shop.staging.stg_refunds refunded_cents",
    ]);
    await expectAccessible(page);

    await page.getByRole("navigation", { name: "Questions" }).getByRole("link", { name: "What changed" }).click();
    const change = page.getByRole("article").first();
    await shows(change, "nightly.stage_orders");
    // The filter's date moves with the run, so its digits differ too.
    expect((await change.locator("del").allTextContents()).join("")).toMatch(/^, 'pending'[\d-]+$/);
    await change.getByText("The whole SQL").click();
    await shows(change, "FROM raw.orders");
    await expectAccessible(page);

    await page.goBack();
    await page.getByRole("complementary").getByRole("button", { name: "shop.raw.orders.amount_cents" }).click();
    await page.getByRole("complementary").getByRole("heading", { name: "amount_cents" }).waitFor();
    await page.getByRole("complementary").getByRole("link", { name: "Impact" }).click();
    await shows(page.getByRole("row", { name: /^Breaks/ }), "nightly.stage_orders");
    await shows(page.getByRole("region", { name: "Whom to tell" }), "cfo-office");
    await expectAccessible(page);
    const { content } = await downloadFrom(page, "Export CSV");
    expect(content.toString()).toContain("job,BREAKS,airflow,nightly.stage_orders,,data-platform,");

    await page.getByRole("button", { name: "Retyped" }).click();
    await shows(page.locator(".figures"), "0 jobs break");
  });

  test("an edge shows its SQL as it was at the chosen moment, and the URL keeps it all", async () => {
    const page = await visit(assetUrl(server, "lineage", table("staging.stg_orders", { column: "amount_cents" })));
    const panel = page.getByRole("complementary");
    await panel.getByRole("button", { name: /by orders\.(created_at, orders\.)?status/ }).click();
    await shows(panel, "status IN ('paid')\n");
    await page.getByRole("button", { name: /^As of/ }).click();
    await page.getByRole("button", { name: "A week ago" }).click();
    await shows(panel, "status IN ('paid', 'pending')");

    await page.reload();
    await shows(panel, "status IN ('paid', 'pending')");
    await page.goBack();
    await shows(panel, "status IN ('paid')\n");
  });

  test("the graph expands, hides indirect edges, takes clicks on its lines and draws gaps", async () => {
    const page = await visit(assetUrl(server, "lineage", REVENUE));
    await page.locator(".wires .dashed").first().waitFor({ state: "attached" });
    await page.getByLabel("Indirect edges").uncheck();
    await page.locator(".wires .dashed").first().waitFor({ state: "detached" });
    expect(await card(page, "shop.raw.customers").getAttribute("class")).toContain("dimmed");

    const point = await page
      .locator(".wires .value .reach")
      .first()
      .evaluate((path) => {
        const { x, y } = path.getPointAtLength(path.getTotalLength() / 2).matrixTransform(path.getScreenCTM());
        return { x, y };
      });
    await page.mouse.click(point.x, point.y);
    await shows(page.getByRole("complementary", { name: "Edge" }), "FROM shop.marts.fct_revenue");

    await page.getByRole("button", { name: "+1 dataset downstream of stg_orders" }).click();
    await column(page, "shop.marts.dim_customers", "email").press("Enter");
    await expect.poll(() => litColumns(page), { timeout: 30_000 }).toContain("shop.raw.customers email");

    await page.goto(assetUrl(server, "lineage", table("staging.stg_visits", { column: "pages" })));
    await shows(card(page, "models/churn_scores"), "Gap");
    await shows(page.getByRole("complementary"), "This answer may be incomplete");
  });

  test("exports the graph, and the audit bundle of its provenance", async () => {
    const page = await visit(assetUrl(server, "lineage", REVENUE));
    await settled(page);
    expect((await downloadFrom(page, "Export SVG")).content.toString()).toMatch(/^<svg .*>refunded_cents</s);
    const png = await downloadFrom(page, "Export PNG");
    expect([png.name, png.content.toString("latin1", 1, 4)]).toEqual(["revenue_dashboard.revenue-lineage.png", "PNG"]);

    await page.getByRole("complementary").getByRole("link", { name: "Provenance" }).click();
    await shows(page.getByRole("list", { name: "Runs" }), "run as svc-payments");
    const bundle = await downloadFrom(page, "Download audit bundle");
    expect(Object.keys(unzipSync(bundle.content))).toContain("report.html");
  });

  test("a steward sets and stops tags", async () => {
    const page = await visit(assetUrl(server, "details", table("marts.dim_customers")));
    await shows(page.getByRole("row", { name: /^email_hash/ }), "pii: email (masked)");
    await page.getByRole("button", { name: "Edit the tags of full_name" }).click();
    const dialog = page.getByRole("dialog");
    const add = async (key, value) => {
      await dialog.getByLabel("Key").fill(key);
      await dialog.getByLabel("Value").fill(value);
      await dialog.getByRole("button", { name: "Add tag" }).click();
    };
    await add("sensitivity", "very");
    await shows(dialog.getByRole("alert"), "public, internal");
    await add("retention", "30 days");
    await shows(dialog, "retention: 30 days");
    await expectAccessible(page);
    await expectKeyboardReach(page, "dialog");
    await dialog.getByRole("button", { name: "Stop here" }).first().click();
    await page.keyboard.type("Only initials are kept.\n");
    await dialog.getByRole("button", { name: "Resume" }).waitFor();
    await page.keyboard.press("Escape");
    await dialog.waitFor({ state: "detached" });
    await shows(page.getByRole("row", { name: /^full_name/ }), "pii stopped");
  });

  test("every view has a URL, has no axe finding, works by keyboard, and fits a phone", async () => {
    const runOf = async (filter) => (await server.client.ask(`{ ${filter} { nodes { id } } }`)).nodes[0].id;
    const { runs } = await server.client.ask(
      '{ job(namespace: "airflow", name: "nightly.stage_orders") { runs { nodes { id } } } }',
    );
    const views = [
      [assetUrl(server, "lineage", table("staging.stg_visits", { column: "last_seen_at" })), "Source columns"],
      [assetUrl(server, "changes", { namespace: "dashboards", name: "growth_dashboard" }), "Failed test"],

      [assetUrl(server, "impact", table("raw.orders", { column: "status" })), "Whom to tell"],
      [assetUrl(server, "provenance", REVENUE), "Its values start at"],
      [assetUrl(server, "usage", table("staging.stg_customers")), "shop.marts.fct_revenue"],
      [assetUrl(server, "details", table("marts.dim_customers")), "unique on email"],
      [assetUrl(server, "lineage", table("raw.order")), 'Did you mean "shop.raw.orders"'],
      [
        `${server.url}/governance/erasure?${new URLSearchParams(table("raw.customers", { column: "id" }))}`,
        "may find more datasets than this plan",
      ],
      ...[
        ["/search?text=email", "stg_customers.email_hash"],
        ["/datasets?contains=stg_r", "stg_refunds"],
        ["/jobs?namespace=dbt", "Completed, test failed"],
        ["/runs?state=FAILED", "ran out of memory"],
        ["/job?namespace=spark&name=visits.stg_visits", "Rows written"],
        [`/run?id=${await runOf("runs(state: FAILED)")}`, "ran out of memory"],
        [`/run?id=${runs.nodes[0].id}&tab=impact`, "shop.marts.fct_revenue"],
        ["/governance/exposure", "Labelled internal, inherits restricted"],
        ["/governance/coverage", "churn_scores"],
        ["/governance/suggestions", "customers.phone"],
        ["/admin/trail", "Who changed"],
        ["/console", "Variables"],
      ].map(([path, text]) => [server.url + path, text]),
    ];
    const page = await visit(`${server.url}/admin/dead-letters`);
    await shows(page.getByRole("main"), "There are no dead letters");
    await expectKeyboardReach(page, "#app");
    for (const [url, text] of views) {
      // The server answers at the URL, and the app moves there as it does on Back.
      expect((await fetch(url)).status).toBe(200);
      await goTo(page, url);
      await shows(page.getByRole("main"), text);
      await expectUsable(page);
    }
  }, 400_000);

  test("an erasure plan says that there may be more, follows joins only on a click, and keeps them through Back and a reload", async () => {
    const page = await visit(`${server.url}/jobs`);
    const asked = [];
    page.on("request", (request) => request.url().endsWith("/erasures/map") && asked.push(request));
    await goTo(page, `${server.url}/governance/erasure?${new URLSearchParams(table("raw.customers", { column: "id" }))}`);
    await shows(page.getByRole("main"), "may find more datasets than this plan");
    await settled(page);
    expect(asked).toHaveLength(0);
    const held = new Promise((hold) => page.route("**/erasures/map", hold, { times: 1 }));
    await page.getByRole("button", { name: "Follow joins" }).click();
    await shows(page.getByRole("status", { name: "Loading" }), "Following joins");
    expect(String((await downloadFrom(page, "Export CSV")).content)).toContain("may find more datasets than this plan");
    const route = await held;
    await route.fulfill({ json: { ...(await (await route.fetch()).json()), warnings: ["3 events are still pending."] } });
    const further = page.getByRole("region", { name: "Also searched by" });
    await shows(further, "shop.raw.orders postgres://warehouse:5432customer_id");
    await shows(page.getByRole("main"), "3 events are still pending.");
    expect(String((await downloadFrom(page, "Export CSV")).content)).toContain("3 events are still pending.");
    await expectUsable(page);
    await further.getByRole("link", { name: "shop.raw.orders" }).click();
    await page.goBack();
    await shows(further, "shop.raw.orders");
    expect(asked).toHaveLength(1);
    await page.reload();
    await shows(further, "shop.raw.orders");
  });

  test("marks another environment, and follows its readers on request", async () => {
    await server.client.ask('mutation { setEnvironment(pattern: "growth_dashboard", environment: "dev") { id } }');
    await server.client.drained();
    const page = await visit(assetUrl(server, "impact", table("marts.campaign_audience")));
    await shows(page.getByRole("main"), "Left out: 1 job in dev.");
    expect(String((await downloadFrom(page, "Export CSV")).content)).toContain("Left out: 1 job in dev.");
    await page.getByRole("button", { name: "Show all environments" }).click();
    await page.getByRole("region", { name: "Jobs" }).getByRole("link", { name: "growth_dashboard" }).click();
    await shows(page.getByTitle("Environment"), "dev");
    await page.goto(`${server.url}/search?text=growth_dashboard&kind=DATASET`);
    await shows(page.getByRole("main"), "Left out: 1 dataset in dev.");
    await page.getByRole("button", { name: "Show all environments" }).click();
    await page.getByRole("link", { name: /growth_dashboard/ }).waitFor();
  });
});
