import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { cohort } from "../report/simulated.js";
import { click, csv, field, fitted, load, open, runFit, SLEEP, specification, turnTo } from "./steps.js";

const sleep = readFileSync("data/sleepstudy.csv", "utf8");

it("fits what the form shows, without Enter, and nothing if that cannot be read", async () => {
  const page = await fitted(csv("coded.csv", sleep.replace("249.56", "-999")));
  expect(await specification(page)).toContain("180 rows used");
  const reading = page.locator("#reading");
  await reading.getByText("How the file is read").click();
  await reading.getByLabel("Missing", { exact: true }).fill("-999");
  await runFit(page);
  expect(await specification(page)).toContain("179 rows used");
  await reading.getByLabel("Sheet", { exact: true }).fill("2");
  await runFit(page);
  expect(await page.locator("#model-error").textContent()).toContain("coded.csv was not read");
  expect(await page.locator(".report").count()).toBe(0);
  await reading.getByLabel("Sheet", { exact: true }).fill("");
  expect(await page.locator("#model-error").textContent()).toBe("");
  expect(await specification(page)).toContain("179 rows used");
});

it("shows each error in full view, and marks its own field", async () => {
  const { page } = await open("dist/mixlens.html");
  await click(page, "Liver disease");
  const mistakes = [
    ["Family", "poisson", /poisson family takes/, "gaussian"],
    ["Time", "sex", /time column sex/, "day"],
    ["The event is", "status", /Say which is the event/, "status == 2", "Event"],
  ];
  const error = page.locator("#model-error");
  for (const [name, wrong, message, right, marked = name] of mistakes) {
    await field(page, name).selectOption(wrong);
    await expect.poll(() => error.textContent()).toMatch(message);
    expect(await field(page, marked).getAttribute("aria-invalid")).toBe("true");
    const isInView = await error.evaluate((box) => {
      const { x, top, bottom } = box.getBoundingClientRect();
      return [top + 2, bottom - 2].every((y) => box.contains(document.elementFromPoint(x + 20, y)));
    });
    expect(isInView).toBe(true);
    await field(page, name).selectOption(right);
  }
  await field(page, "Response").selectOption("bili");
  await field(page, "Family").selectOption("poisson");
  await expect.poll(() => error.textContent()).toMatch(/suit this response: gaussian.*gamma/);
});

it("loses nothing to another kind of model, a passing choice or a reloaded file, and undoes the rest", async () => {
  const { page } = await open("dist/mixlens.html");
  await click(page, "Liver disease");
  await click(page, "Add a marker");
  await field(page, "Response").last().selectOption("ascites");
  await field(page, "Family").last().selectOption("binomial");
  const texts = () => page.locator("#model :is(select, textarea)").evaluateAll((all) => all.map(({ value }) => value));
  const before = await texts();
  for (const kind of ["Mixed model", "Joint with an event"]) await turnTo(page, kind);
  expect(await texts()).toEqual(before);

  await click(page, "Remove marker 1");
  expect(await field(page, "Family").inputValue()).toBe("binomial");
  await field(page, "Formula").fill("ascites ~ day + age + (day | id)");
  for (const name of ["age", "day", "hepato"]) await field(page, "Response").selectOption(name);
  await field(page, "Time").selectOption("age");
  const lastColumn = /,[^,\n]*$/gm;
  await load(page, csv("fewer.csv", readFileSync("data/pbcseq.csv", "utf8").replace(lastColumn, "")));
  expect(await field(page, "Formula").inputValue()).toBe("hepato ~ day + age + (day | id)");

  await page.keyboard.press("Control+z");
  expect(await page.locator("#file-name").textContent()).toBe("pbcseq.csv");
  for (let step = 0; step < 6; step++) await click(page, "Undo");
  expect(await texts()).toEqual(before);
});

it("makes a wide file long by a few clicks", async () => {
  const { page } = await open("dist/mixlens.html");
  await load(page, csv("wide.csv", "id,arm,score_0,score_8\n1,a,3,4\n2,b,5,7\n3,a,2,1"));
  await page.getByText("Make the file long").click();
  for (const name of ["score_0", "score_8"]) await page.locator(".reshape").getByLabel(name).check();
  await click(page, "Make it long");
  await expect.poll(() => page.locator("#file-facts").textContent()).toContain("6 rows");
  expect(await field(page, "Response").locator("option").allTextContents()).toContain("score");
});

it("keeps a fit running when Escape closes a dialog, and closes a dialog when a fit ends", async () => {
  const page = await fitted();
  const next = SLEEP.replace("1 |", "Days |");
  await field(page, "Formula").fill(next);
  // All in one task, so that the fit cannot end before the dialog opens.
  await page.evaluate(async () => {
    document.querySelector("#fit").click();
    for (let turn = 0; turn < 20; turn++) await undefined;
    [...document.querySelectorAll("#tools button")].find(({ textContent }) => textContent === "Code").click();
    dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
  });
  await expect.poll(() => specification(page)).toContain(next);
  expect(await page.locator("dialog").isVisible()).toBe(false);
});

it("names each of two markers and two causes in its plots, their files and its tables", async () => {
  const { id, year, y, stop, dead } = cohort(120);
  const rows = id.map((each, i) => {
    const status = dead[i] * (1 + (each % 2));
    return [each, year[i], y[i], 2 * Math.sin(5 * each) + Math.sin(i * i), stop[i], status].join();
  });
  const { page } = await open("dist/mixlens.html");
  await load(page, csv("two.csv", ["id,year,bilirubin,albumin,stop,status", ...rows].join("\n")));
  await turnTo(page, "Joint with an event");
  await field(page, "Formula").fill("bilirubin ~ year + (1 | id)");
  await click(page, "Add a marker");
  await field(page, "Response").last().selectOption("albumin");
  await field(page, "Time").selectOption("year");
  await field(page, "Event").fill("Surv(stop, status) ~ 1");
  await page.getByText("More options").click();
  await field(page, "Censored").fill("0");
  await runFit(page);
  const files = await page
    .locator(".report figure:visible > button")
    .evaluateAll((all) => all.map(({ dataset }) => dataset.file));
  expect(files.length).toBeGreaterThan(20);
  expect(new Set(files).size).toBe(files.length);
  for (const status of [1, 2]) {
    const ratios = await page.locator("figure", { hasText: `Hazard ratios for status ${status}` }).textContent();
    for (const marker of ["bilirubin", "albumin"]) expect(ratios).toContain(`value of ${marker}`);
  }
  const table = await page.getByRole("group", { name: "Hazard ratios, for one unit more" }).textContent();
  expect(table).toContain("status 2value of albumin");
});
