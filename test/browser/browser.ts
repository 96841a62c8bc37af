import { existsSync } from "node:fs";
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

/** The channel moz-firefox drives an ordinary Firefox, by WebDriver BiDi. */
const launch = () =>
  isFirefox
    ? firefox.launch({ channel: "moz-firefox", executablePath: findProgram("firefox-esr", "firefox") })
    : chromium.launch({ executablePath: findProgram("chromium") });

/** Gives a way to open files from disk. After each test, no page may have failed or asked the network for anything. */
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
  afterAll(() => browser?.close());
  return async (path, { width = 1280, deviceScaleFactor = 1 } = {}) => {
    const context = await browser.newContext({
      viewport: { width, height: 800 },
      deviceScaleFactor,
      permissions: isFirefox ? [] : ["clipboard-read", "clipboard-write"],
    });
    context.setDefaultTimeout(90_000);
    const address = pathToFileURL(path).href;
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
