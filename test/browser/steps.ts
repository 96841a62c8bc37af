// What a user does in the page, step by step.

import { visits } from "../report/simulated.js";
import { useBrowser } from "./browser.js";

export const open = useBrowser();
export const SLEEP = "Reaction ~ Days + (1 | Subject)";

export const click = (page, name) => page.getByRole("button", { name }).first().click();
export const field = (page, name) => page.locator("#model").getByLabel(name, { exact: true });
export const csv = (name, text) => ({ name, mimeType: "text/csv", buffer: Buffer.from(text) });
export const specification = (page) => page.locator(".specification").textContent();
export const turnTo = (page, name) => page.getByRole("radio", { name, exact: true }).check();

export async function load(page, file) {
  await page.locator("#file").setInputFiles(file);
  await page.locator("#file-name", { hasText: file.name ?? file.split("/").at(-1) }).waitFor();
}

/** Clicks a button that starts some work, and waits for the work to end. */
export async function run(page, name) {
  await click(page, name);
  await page.locator("#busy").waitFor({ state: "hidden" });
}

export const runFit = (page) => run(page, "Fit the model");

export const LINE = "y ~ time + (1 | id)";

/** A straight line fitted to a curve, so that there is one clear finding with a fix. */
export function fittedToCurve() {
  const { id, time, y } = visits({ clusters: 30, fault: (at) => 0.4 * at ** 2 });
  return fitted(csv("curve.csv", ["id,time,y", ...id.map((each, i) => [each, time[i], y[i]])].join("\n")), LINE);
}

export async function fitted(file = "data/sleepstudy.csv", formula = SLEEP, screen?) {
  const { page } = await open("dist/mixlens.html", screen);
  await load(page, file);
  await field(page, "Formula").fill(formula);
  await runFit(page);
  return page;
}
