import axe from "axe-core";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { launcherOf, SCREENS, settled } from "../../scripts/browsers.js";

export { SCREENS, settled };

export const EVENTUALLY = { timeout: 30_000 };

/**
 * A suite in a real browser. `define` gets `visit(url, options)`, which opens a fresh page.
 * A test fails if its page logged an error, broke the security policy or asked another host for anything.
 */
export function describeInBrowser(title, define, name = "chromium") {
  const launch = launcherOf(name);
  if (!launch && process.env.CI === "true") {
    it(title, () => expect.fail(`There is no ${name} on PATH.`));
    return;
  }
  describe.skipIf(!launch)(launch ? title : `${title} (needs ${name} on PATH)`, () => {
    let browser;
    beforeAll(async () => {
      browser = await launch();
    });
    afterAll(() => browser?.close());
    define(async (url, options) => {
      const page = await browser.newPage({ viewport: SCREENS.desk, reducedMotion: "reduce", ...options });
      const problems = [];
      page.setDefaultTimeout(30_000);
      page.on("console", (message) => ["error", "warning"].includes(message.type()) && problems.push(message.text()));
      page.on("pageerror", (error) => problems.push(error.message));
      page.on("dialog", (dialog) => problems.push(`A dialog opened: ${dialog.message()}`));
      page.on("request", (request) => new URL(request.url()).origin !== new URL(url).origin && problems.push(request.url()));
      onTestFinished(async () => {
        const seen = [...problems];
        await page.close();
        expect(seen).toEqual([]);
      });
      await page.goto(url);
      return Object.assign(page, { problems });
    });
  });
}

/** No axe finding. Only colours differ in the dark theme, so only they are checked again. */
export async function expectAccessible(page) {
  await settled(page);
  if (new URL(page.url()).pathname === "/console") await editorsLoaded(page);
  if (await page.evaluate(() => !window.axe)) await page.evaluate(axe.source);
  for (const [colorScheme, runOnly] of [
    ["dark", ["color-contrast", "link-in-text-block"]],
    ["light", undefined],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
    const { violations } = await page.evaluate((options) => window.axe.run(options), { resultTypes: ["violations"], runOnly });
    const findings = violations.map(({ id, nodes: [first] }) => `${id}: ${first.html} ${first.failureSummary}`);
    expect.soft(findings, `${page.url()} in the ${colorScheme} theme`).toEqual([]);
  }
}

/** At a phone's width, nothing sticks out or has to be scrolled to sideways, but for code and the graph. */
export async function expectFitsPhone(page) {
  const size = page.viewportSize();
  await page.setViewportSize(SCREENS.phone);
  await settled(page);
  const outside = await page.evaluate(() =>
    [...document.querySelectorAll("#app *")]
      .filter((element) => !element.closest(".react-flow, .CodeMirror, pre, thead, .ellipsis"))
      .filter((element) => element.checkVisibility() && element.getBoundingClientRect().right > innerWidth + 1)
      .map((element) => element.outerHTML.slice(0, 120)),
  );
  expect.soft(outside.slice(0, 3), `${page.url()} on a phone`).toEqual([]);
  await page.setViewportSize(size);
}

/**
 * Tab reaches each control and shows where it is, and nothing else asks to be clicked.
 * A graph's lines and a plot's bars are left out, since a list beside them has the same links.
 */
export async function expectKeyboardReach(page, scope = "main") {
  const watch = await page.locator(scope).evaluateHandle((root) => {
    const CONTROL = 'a[href], button, input, select, textarea, summary, [tabindex="0"]';
    const all = [...root.querySelectorAll("*")].filter(
      (one) => one.checkVisibility({ visibilityProperty: true }) && !one.closest(".wires, .bars, :disabled"),
    );
    const left = new Set(
      all.filter(
        (one) => one.matches(CONTROL) || (!one.closest(`${CONTROL}, label`) && getComputedStyle(one).cursor === "pointer"),
      ),
    );
    const isMarked = (one) =>
      getComputedStyle(one).outlineStyle !== "none" ||
      one.closest(".CodeMirror") ||
      (one.closest(".field") && getComputedStyle(one.closest(".field")).boxShadow !== "none");
    const unmarked = [];
    const note = ({ target }) => left.delete(target) && !isMarked(target) && unmarked.push(target);
    const brief = (list) => [...list].filter((one) => one.isConnected).map((one) => one.outerHTML.slice(0, 120));
    root.focus();
    root.addEventListener("focusin", note);
    return { left, report: () => ({ unreached: brief(left), unmarked: brief(unmarked) }) };
  });
  // Some controls, such as a date, take several presses. Those of one round are sent together, so few frames are drawn.
  for (let round = 0; round < 8; round++) {
    const length = await watch.evaluate(({ left }) => left.size);
    if (length === 0) break;
    await Promise.all(Array.from({ length }, () => page.keyboard.down("Tab")));
  }
  await page.keyboard.up("Tab");
  expect
    .soft(await watch.evaluate(({ report }) => report()), `${page.url()} by keyboard`)
    .toEqual({ unreached: [], unmarked: [] });
}

/** What every page must be. */
export async function expectUsable(page) {
  await expectAccessible(page);
  await expectKeyboardReach(page);
  await expectFitsPhone(page);
}

/** Presses Tab until the element has the focus. */
export async function tabTo(page, locator) {
  const target = await locator.elementHandle();
  for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
    expect(presses, `Tab does not reach ${locator}`).toBeLessThan(100);
    await page.keyboard.press("Tab");
  }
}

export async function pressByKeyboard(page, locator) {
  await tabTo(page, locator);
  await page.keyboard.press("Enter");
}

/** Moves within the app, which costs less than loading it again. */
export function goTo(page, url) {
  return page.evaluate((next) => history.pushState(null, "", next), url);
}

export async function downloadFrom(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: button }).click()]);
  return { name: download.suggestedFilename(), content: Buffer.concat(await (await download.createReadStream()).toArray()) };
}

/** The console's editors come after its page. Until then they have no names, and its button does nothing. */
async function editorsLoaded(page) {
  for (const name of ["Query", "Variables", "Answer"])
    await page.locator(`textarea[aria-label="${name}"]`).waitFor({ state: "attached" });
}

export async function executeQuery(page) {
  await editorsLoaded(page);
  await page.getByRole("button", { name: /^Execute query/ }).click();
}

/** Waits until the element's text has this in it. */
export function shows(locator, text) {
  return expect.poll(() => locator.textContent(), EVENTUALLY).toContain(text);
}

export async function send(server, events) {
  const { code, stderr } = await server.run(["ingest", "-"], { input: events.map((event) => JSON.stringify(event)).join("\n") });
  expect(code, stderr).toBe(0);
  await server.client.drained();
}

/** The options with which `visit` opens a page that has this key. */
export const withKey = (server, value) => ({
  storageState: { cookies: [], origins: [{ origin: server.url, localStorage: [{ name: "headwater.key", value }] }] },
});

export const region = (page, name) => page.getByRole("region", { name });

export const assetUrl = (server, tab, asset) => `${server.url}/dataset/${tab}?${new URLSearchParams(asset)}`;

export const card = (page, name) => page.getByRole("group", { name, exact: true });

export const column = (page, dataset, name) => card(page, dataset).getByTitle(name, { exact: true });

/** The columns that carry the traced value, each as its dataset and its name. */
export function litColumns(page) {
  return page
    .locator(".card-row.value, .card-row.traced")
    .evaluateAll((rows) => rows.map((row) => `${row.closest(".card").ariaLabel} ${row.title}`).sort());
}
