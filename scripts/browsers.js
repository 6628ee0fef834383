import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, firefox } from "playwright-core";

export const SCREENS = { desk: { width: 1366, height: 768 }, phone: { width: 375, height: 740 } };

/** Chromium otherwise calls its maker's hosts at every start. */
const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** Each new page otherwise starts processes for a toolbar that nobody sees, and for a next page, which doubles its cost. */
const UNSEEN = [
  "SpareRendererForSitePerProcess",
  "WebUIOmniboxPopup",
  "WebUIOmniboxAimPopup",
  "PreloadTopChromeWebUI",
  "InitialWebUI",
  "WebUIReloadButton",
];

/** Our list takes the place of Playwright's, so it repeats those that ask other hosts or change how pages load. */
const INTRUSIVE = [
  "AimEnabled",
  "DialMediaRouteProvider",
  "HttpsUpgrades",
  "LensOverlay",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "PaintHolding",
  "Translate",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
];

/**
 * The channel makes Playwright speak WebDriver BiDi, and so need no Firefox of its own. Playwright is pinned, since
 * newer ones send a command that Firefox ESR does not know yet.
 */
const BROWSERS = {
  chromium: {
    type: chromium,
    programs: ["chromium", "chromium-browser"],
    options: { args: [...QUIET, `--disable-features=${[...UNSEEN, ...INTRUSIVE]}`] },
  },
  firefox: { type: firefox, programs: ["firefox-esr", "firefox"], options: { channel: "moz-firefox" } },
};

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** A function that launches the system's own browser. Nothing if it is not on PATH. */
export function launcherOf(name) {
  const { type, programs, options } = BROWSERS[name];
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath = programs.flatMap((program) => folders.map((folder) => join(folder, program))).find(isExecutable);
  return executablePath && (() => type.launch({ executablePath, ...options }));
}

/** Waits until nothing on the page is still loading. */
export async function settled(page) {
  await page.locator("h1").waitFor();
  await page.locator('.loading, [aria-busy="true"], .unframed').first().waitFor({ state: "detached" });
}
