// Times the page in Chromium: from choosing the file to the finished report, findings included.
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

async function fillForm(page, options) {
  if (options.event) await page.getByLabel("Joint with an event").check();
  await page.getByText("More options").click();
  for (const [name, value] of Object.entries(options)) {
    const label = new RegExp(`^${name.replace(/[A-Z]/g, " $&")}$`, "i");
    const control = page
      .locator("#model")
      .getByLabel(name === "family" && options.event ? /^family/ : label)
      .first();
    if (await control.evaluate((node) => node.tagName === "SELECT")) await control.selectOption(value);
    else await control.fill([value].flat().join(name === "formula" ? "\n" : ","));
  }
}

async function seconds(action) {
  const start = performance.now();
  await action();
  return (performance.now() - start) / 1000;
}

/** Undefined without Chromium on the PATH. */
export async function openPage() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  if (!executablePath) return undefined;
  const browser = await chromium.launch({ executablePath });
  return {
    close: () => browser.close(),
    async time(file, options) {
      const page = await browser.newPage();
      page.setDefaultTimeout(600_000);
      await page.goto(pathToFileURL(resolve("dist/mixlens.html")).href);
      const until = (test) => page.waitForFunction(test, undefined, { polling: 10 });
      const reading = await seconds(async () => {
        await page.locator("#file").setInputFiles(file);
        await until(() => document.querySelector("#file-name").textContent.includes(".csv"));
      });
      await fillForm(page, options);
      const fitting = await seconds(async () => {
        await page.getByRole("button", { name: "Fit the model" }).click();
        await until(() => document.querySelector("#busy").hidden);
      });
      await page.locator(".specification").waitFor({ timeout: 1000 });
      await page.close();
      return reading + fitting;
    },
  };
}
