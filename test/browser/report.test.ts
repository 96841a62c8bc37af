import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { fitMixed } from "../../src/index.js";
import { renderReport } from "../../src/report/index.js";
import { visits } from "../report/simulated.js";
import { isFirefox, overflows, pointOf, useBrowser } from "./browser.js";

const open = useBrowser();
const folder = mkdtempSync(join(tmpdir(), "mixlens-"));
const path = join(folder, "report.html");

beforeAll(async () => {
  const data = visits({ clusters: 40, fault: (time) => 0.3 * time ** 2 });
  data.id = data.id.map((id) => `<b>${id}</b>`);
  data.y[20] += 6;
  writeFileSync(
    path,
    await renderReport((await fitMixed(data, { formula: "y ~ time + (1 | id)", time: "time" })).fit, {
      timeLimit: 100,
    }),
  );
});
afterAll(() => rmSync(folder, { recursive: true }));

it("names the cluster and row under the pointer, as text", async () => {
  const { page } = await open(path);
  const point = await pointOf(page, "#y-conditional-trend-fitted", 21);
  await expect
    .poll(async () => {
      await page.mouse.move(...point);
      return page.locator(".tip").allTextContents();
    })
    .toEqual(["id <b>4</b>, row 21"]);
});

it("picks the point that it names, between whole pixels too", async () => {
  const { page } = await open(path, { deviceScaleFactor: 2 });
  const [x, y] = await pointOf(page, "#y-conditional-trend-fitted", 100);
  await page.evaluate(() => {
    const named = () => document.querySelector(".tip")?.textContent;
    window.pairs = [];
    addEventListener("pointerup", () => pairs.push([named()]));
    addEventListener("pick", ({ detail }) => pairs.at(-1).push(`id ${detail.id}, row ${detail.row}`));
  });
  for (let step = 0; step < 30; step++) await page.mouse.click(Math.floor(x) + step - 14.5, Math.floor(y) + 0.5);
  const pairs = await page.evaluate(() => window.pairs.filter(([named]) => named));
  expect(pairs.length).toBeGreaterThan(20);
  expect(pairs.filter(([named, picked]) => named !== picked)).toEqual([]);
});

it("switches scale by keyboard, and back when a finding's link is followed", async () => {
  const { page } = await open(path);
  const shown = () => page.locator(".choice:visible figure").first().getAttribute("id");
  await page.getByRole("radio", { name: "Conditional" }).focus();
  for (const scale of ["predictive", "loo", "sequential"]) {
    await page.keyboard.press("ArrowRight");
    expect(await shown()).toBe(`y-${scale}-trend-fitted`);
  }
  await page.locator(".flag .actions a").first().click();
  expect(await page.locator(":target").getAttribute("id")).toBe("y-conditional-trend-by-time");
  const { y } = await page.locator(":target").boundingBox();
  expect(y >= 0 && y < 800).toBe(true);
});

it("fits a phone", async () => {
  expect(await overflows((await open(path, { width: 360 })).page)).toBe(false);
});

// Firefox cannot be told to show a page as it prints.
it.skipIf(isFirefox)("prints one scale with no controls", async () => {
  const { page } = await open(path);
  await page.emulateMedia({ media: "print" });
  expect(await page.locator("nav:visible, fieldset:visible").count()).toBe(0);
  expect(await page.locator(".choice:visible").count()).toBe(1);
});

it("runs no script but its own", async () => {
  const { page, faults } = await open(path);
  const title = await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement("script"), { text: "document.title = 'ran'" }));
    return document.title;
  });
  expect(title).not.toBe("ran");
  await expect.poll(() => faults.join()).toMatch(/script-src/);
  faults.length = 0;
});
