// Times the page in Chromium, from choosing the file to the last thing asked of it. Filling in the form is not counted.
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

async function fillForm(page, options) {
  if (options.event) await page.getByLabel("Joint with an event").check();
  await page.getByText("More options").click();
  const markers = [options.formula].flat().length;
  for (let added = 1; added < markers; added++) await page.getByRole("button", { name: "Add a marker" }).click();
  for (const [name, value] of Object.entries(options)) {
    const label = new RegExp(`^${name.replace(/[A-Z]/g, " $&")}( of marker \\d+)?$`, "i");
    // Each marker has its own formula, family and link.
    // A column may have an option's name, and its checkbox then has that label too.
    const controls = await page.locator("#model").getByLabel(label).and(page.locator(":not([type=checkbox])")).all();
    if (controls.length === 0) throw new Error(`The page has no control for ${name}.`);
    for (const [marker, control] of controls.entries()) {
      const own = controls.length > 1 && Array.isArray(value) ? value[marker] : value;
      if (await control.evaluate((node) => node.tagName === "SELECT")) {
        // A default is the menu's first entry, and has no value.
        await control.selectOption({ label: own });
      } else await control.fill([own].flat().join(", "));
    }
  }
}

/** Runs in the page, whose own clock leaves out the time that driving a browser takes. */
function installClock() {
  for (const type of ["change", "click"])
    addEventListener(type, () => Object.assign(window, { actedAt: Date.now() }), true);
  const painted = (then) => requestAnimationFrame(() => setTimeout(() => then(Date.now() - window.actedAt)));
  window.watch = () => {
    const busy = document.querySelector("#busy");
    window.elapsed = new Promise((done) => {
      new MutationObserver(() => busy.hidden && painted(done)).observe(busy, { attributeFilter: ["hidden"] });
    });
  };
}

/** Milliseconds from an action until the page has done the work and painted `result`. */
async function timeWork(page, act, result) {
  await page.evaluate(() => window.watch());
  await act();
  const elapsed = await page.evaluate(() => window.elapsed);
  if (await page.locator(result).count()) return elapsed;
  throw new Error(`The page says: ${(await page.locator(".error").allTextContents()).join("")}`);
}

async function timeDownload(page, name) {
  const started = page.waitForEvent("download", { timeout: 0 }).then(() => Date.now());
  await page.getByRole("button", { name }).click();
  return (await started) - (await page.evaluate(() => window.actedAt));
}

/** The peak memory of the tab's process, which holds its workers too. Only Linux tells it. */
async function peakMegabytes(browser) {
  if (process.platform !== "linux") return undefined;
  const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  const tabs = processInfo.filter(({ type }) => type === "renderer");
  return Math.max(...tabs.map(({ id }) => /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, "utf8"))[1] / 1024));
}

async function timePage(browser, { options, page: button }, file) {
  const page = await browser.newPage();
  const watchdog = setTimeout(() => page.close(), 600_000);
  try {
    await page.addInitScript(installClock);
    await page.goto(pathToFileURL(resolve("dist/mixlens.html")).href);
    let total = await timeWork(page, () => page.locator("#file").setInputFiles(file), "#data-view table");
    if (options) {
      await fillForm(page, options);
      total += await timeWork(page, () => page.locator("#fit").click({ timeout: 0 }), ".specification");
    }
    if (button) total += await timeDownload(page, button);
    return { seconds: total / 1000, megabytes: await peakMegabytes(browser) };
  } finally {
    clearTimeout(watchdog);
    await page.close();
  }
}

/** Nothing without Chromium on the PATH. */
export async function openBrowser() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  if (!executablePath) return undefined;
  const browser = await chromium.launch({ executablePath });
  return { close: () => browser.close(), time: (each, file) => timePage(browser, each, file) };
}
