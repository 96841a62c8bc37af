import { existsSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium, firefox } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";

/** Set by the project in vitest.config.ts. */
export const isFirefox = process.env.TEST_BROWSER === "firefox";

function findProgram(...names) {
  const places = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const found = places.find((place) => existsSync(place));
  if (!found) throw new Error(`The browser tests need ${names.join(" or ")} on the PATH.`);
  return found;
}

const downloadsPath = mkdtempSync(join(tmpdir(), "mixlens-"));

/**
 * The channel moz-firefox drives an ordinary Firefox, by WebDriver BiDi. playwright-core is held at 1.64, since later
 * releases need a command that Firefox ESR lacks.
 */
const launch = () =>
  isFirefox
    ? firefox.launch({ channel: "moz-firefox", executablePath: findProgram("firefox-esr", "firefox"), downloadsPath })
    : chromium.launch({ executablePath: findProgram("chromium") });

/** The file that an action downloads. Playwright raises no event for a download in Firefox, so its folder is watched. */
export async function saved(page, action) {
  const folder = mkdtempSync(join(downloadsPath, "kept-"));
  if (isFirefox) {
    await action();
    const files = () => readdirSync(downloadsPath).filter((name) => !name.startsWith("kept-"));
    const isWhole = (name) => !name.endsWith(".part") && statSync(join(downloadsPath, name)).size > 0;
    await expect.poll(() => files().map(isWhole)).toEqual([true]);
    const [name] = files();
    renameSync(join(downloadsPath, name), join(folder, name));
  } else {
    const [download] = await Promise.all([page.waitForEvent("download"), action()]);
    await download.saveAs(join(folder, download.suggestedFilename()));
  }
  const [name] = readdirSync(folder);
  return { name, path: join(folder, name), text: readFileSync(join(folder, name), "utf8") };
}

/** Gives a way to open a file, or a test's own server. After each test, no page may have failed or asked the network for anything. */
export function useBrowser() {
  let browser: Browser;
  let opened = [];
  beforeAll(async () => {
    browser = await launch();
  });
  afterEach(async () => {
    const pages = opened;
    opened = [];
    for (const { context } of pages) await context.close();
    expect(pages.flatMap(({ faults }) => faults)).toEqual([]);
  });
  afterAll(async () => {
    await browser?.close();
    rmSync(downloadsPath, { recursive: true, force: true });
  });
  return async (path, { width = 1280, deviceScaleFactor = 1 } = {}) => {
    const context = await browser.newContext({
      viewport: { width, height: 800 },
      deviceScaleFactor,
      permissions: isFirefox ? [] : ["clipboard-read", "clipboard-write"],
    });
    context.setDefaultTimeout(60_000);
    const address = path.startsWith("http:") ? path : pathToFileURL(path).href;
    const faults = [];
    opened.push({ context, faults });
    context.on(
      "request",
      (request) => request.url() === address || /^(blob|data):/.test(request.url()) || faults.push(request.url()),
    );
    const page = await context.newPage();
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    await page.goto(address);
    return { page, faults };
  };
}

export const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

/** Where on the screen a panel draws the point of one row. */
export async function pointOf(page, panel, row) {
  await page.locator(panel).scrollIntoViewIfNeeded();
  return page.locator(`${panel} [data-owners]`).evaluate((cloud, wanted) => {
    const dots = [...cloud.children].flatMap((path) => path.getAttribute("d").split("M").slice(1));
    const [x, y] = dots[cloud.dataset.rows.split(" ").indexOf(String(wanted))].split(" ").map(Number.parseFloat);
    const point = new DOMPoint(x, y).matrixTransform(cloud.getScreenCTM());
    return [point.x, point.y];
  }, row);
}
