import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { availableParallelism } from "node:os";
import { describe, expect, it } from "vitest";
import { fitMixed, loadModel, readTable } from "../../src/index.js";
import { cohort, visits } from "../report/simulated.js";
import { isFirefox, overflows, pointOf, saved } from "./browser.js";
import { click, csv, field, fitted, fittedToCurve, LINE, load, open, runFit, SLEEP, specification } from "./steps.js";

describe("data", () => {
  it("shows columns, types, what is missing and the trajectories", async () => {
    const { page } = await open("dist/mixlens.html");
    await load(page, "data/pbcseq.csv");
    const row = (name) =>
      page
        .locator("#data-view tr", { has: page.getByText(name, { exact: true }) })
        .locator("td")
        .allTextContents();
    expect(await row("chol")).toEqual(["chol", "number", "821 (42%)", "55 to 1775"]);
    expect(await row("sex")).toEqual(["sex", "text", "0", "f, m"]);
    expect(await page.locator("#preview figcaption").textContent()).toContain("312 levels of id");
  });

  it("takes a dropped file, and other formats", async () => {
    const { page } = await open("dist/mixlens.html");
    await page.evaluate(() => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File(["id;<i>y</i>\n1;2,5\n2;3,5\n"], "dropped.csv"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer }));
    });
    await page.getByRole("cell", { name: "2.5, 3.5" }).waitFor();
    expect(await page.locator("i").count()).toBe(0);
    for (const name of ["one-table.xlsx", "zstd.parquet", "lz4.feather"])
      await load(page, `test/fixtures/table/${name}`);
  });

  it("names what is wrong with a bad file, keeps the last result, and reads it again with an option", async () => {
    const page = await fitted();
    const error = () => page.locator(".refusal .error").textContent();
    await page.locator("#file").setInputFiles(csv("short.csv", "id,x,y\n1,2,3\n2,3\n3,4,5\n"));
    await expect.poll(error).toMatch(/short\.csv was not read.*line 3/i);
    expect(await specification(page)).toContain(SLEEP);
    await page
      .locator("#file")
      .setInputFiles({ ...csv("latin.csv", ""), buffer: Buffer.from("id,größe\n1,2\n", "latin1") });
    await expect.poll(error).toMatch(/encoding/);
    expect(await page.locator("#reading .reading-options").getByLabel("Encoding").inputValue()).toBe("");
    await page.locator(".refusal").getByLabel("Encoding").fill("windows-1252");
    await page.keyboard.press("Enter");
    await page.getByRole("cell", { name: "größe" }).waitFor();
  });
});

describe("the form", () => {
  it("writes the formula from chosen columns, and keeps what was typed", async () => {
    const { page } = await open("dist/mixlens.html");
    await load(page, "data/sleepstudy.csv");
    await field(page, "Response").selectOption("Reaction");
    await field(page, "Cluster or subject").selectOption("Subject");
    await field(page, "Time").selectOption("Days");
    await page.getByLabel("own slope").check();
    expect(await field(page, "Formula").inputValue()).toBe("Reaction ~ Days + (Days | Subject)");
    await field(page, "Formula").fill("log(Reaction) ~ ns(Days, 2) + (Days | Subject)");
    await page.getByLabel("own slope").uncheck();
    expect(await field(page, "Formula").inputValue()).toBe("log(Reaction) ~ ns(Days, 2) + (1 | Subject)");
  });

  it("builds a joint model from chosen columns, and shows a subject's risk", async () => {
    const { page } = await open("dist/mixlens.html");
    await load(page, "data/pbcseq.csv");
    await page.getByLabel("Joint with an event").check();
    const choices = {
      Response: "albumin",
      "Cluster or subject": "id",
      Time: "day",
      "End of follow-up": "futime",
      "The event is": "status == 2",
    };
    for (const [name, value] of Object.entries(choices)) await field(page, name).selectOption(value);
    await page.getByRole("group", { name: "Predictors of the event" }).getByLabel("age", { exact: true }).check();
    await runFit(page);
    expect(await specification(page)).toContain("Surv(futime, status == 2) ~ age");
    await page.getByLabel("Id to look at").fill("2");
    await page.keyboard.press("Enter");
    await page.locator("dialog").getByRole("heading", { name: "Risk of id 2, visit by visit" }).waitFor();
    await page.getByLabel("Risk within (in").fill("365");
    await page.keyboard.press("Enter");
    const risks = page.getByRole("group", { name: "Risk within 365 of each visit" });
    expect(await risks.locator("tbody tr").first().textContent()).toMatch(/^20365\d+\.\d%/);
  });

  it("takes a table of events and two markers, and keeps them through a fix", async () => {
    const { id, year, y, stop, dead } = cohort(150);
    const visitRows = id.map((each, i) => [each, year[i], y[i], 2 * Math.sin(5 * each) + Math.sin(i * i)].join());
    const eventRows = new Set(id.map((each, i) => [each, stop[i], dead[i]].join()));
    const { page } = await open("dist/mixlens.html");
    await load(page, csv("visits.csv", ["id,year,y,z", ...visitRows].join("\n")));
    await page.getByLabel("Joint with an event").check();
    await field(page, "Formula").fill("y ~ year + (1 | id)");
    await click(page, "Add a marker");
    await field(page, "Formula").last().fill("z ~ year + (1 | id)");
    await field(page, "Time").selectOption("year");
    await field(page, "Event").fill("Surv(stop, dead) ~ 1");
    await page.getByText("More options").click();
    await field(page, "Events").setInputFiles(csv("events.csv", ["id,stop,dead", ...eventRows].join("\n")));
    await runFit(page);
    expect(await specification(page)).toContain("from events.csv");
    expect(await field(page, "End of follow-up").locator("option").allTextContents()).toContain("stop");
    await click(page, "Apply the fix and compare");
    await page.locator(".comparison").waitFor();
    await click(page, "Code");
    expect(await page.locator("dialog .command").first().textContent()).toMatch(
      /--formula .* --formula .* --events events\.csv/,
    );
    await page.keyboard.press("Escape");
    await load(page, csv("others.csv", ["id,year,y,z", ...visitRows.slice(1)].join("\n")));
    expect(await page.locator(".attached:visible").count()).toBe(0);
  });

  it("checks estimates from another program, and fits their fix", async () => {
    const estimates = [
      "component,group,term,estimate",
      "fixed,,(Intercept),251.4",
      "fixed,,Days,10.5",
      "random,Subject,var((Intercept)),1378",
      "dispersion,,sigma,31",
    ];
    const { page } = await open("dist/mixlens.html");
    await load(page, "data/sleepstudy.csv");
    await field(page, "Formula").fill("Reaction ~ Days + (1 | Subject)");
    await page.getByText("More options").click();
    await field(page, "Parameters").setInputFiles(csv("estimates.csv", estimates.join("\n")));
    await runFit(page);
    expect(await specification(page)).toContain("from estimates.csv");
    expect(await page.locator("#report-view").textContent()).not.toContain("--parameters");
    await click(page, "Code");
    expect(await page.locator("dialog .command").first().textContent()).toContain("--parameters estimates.csv");
    await page.keyboard.press("Escape");
    await page.getByRole("button", { name: "Apply the fix and compare" }).first().click();
    await page.locator(".comparison").waitFor();
    expect(await specification(page)).toContain("restricted log-likelihood -871.81");
    expect(await page.locator(".attached:visible").count()).toBe(0);
  });

  it("marks the field at fault, until it is mended", async () => {
    const { page } = await open("dist/mixlens.html");
    await load(page, "data/sleepstudy.csv");
    const error = () => page.locator("#model-error:visible").allTextContents();
    await field(page, "Formula").fill("Reaction ~ Dayz + (1 | Subject)");
    await expect.poll(error).toEqual([expect.stringMatching(/Days[\s\S]*\n {11}\^{4}$/)]);
    await field(page, "Formula").fill(SLEEP);
    await page.getByText("More options").click();
    await field(page, "Nodes").fill("many");
    await expect.poll(() => field(page, "Nodes").getAttribute("aria-invalid")).toBe("true");
    await field(page, "Nodes").fill("");
    expect(await error()).toEqual([]);
  });
});

describe("a fit", () => {
  it("is mended by a finding's button, beside the model before", async () => {
    const page = await fittedToCurve();
    await click(page, "Apply the fix and compare");
    const comparison = await page.locator(".comparison").textContent();
    const mended = await field(page, "Formula").inputValue();
    expect(mended).not.toBe(LINE);
    for (const part of [LINE, mended, "lowers AIC", "Likelihood-ratio test"]) expect(comparison).toContain(part);
    expect((await saved(page, () => click(page, "Download report"))).text).toContain("lowers AIC");
    await click(page, "Go back");
    await expect.poll(() => specification(page)).toContain(LINE);
  });

  it("shows a subject when its point is clicked", async () => {
    const page = await fitted();
    await page.mouse.click(...(await pointOf(page, "#y-conditional-trend-fitted", 57)));
    expect(await page.locator("dialog h2").textContent()).toBe("Subject 332");
    await expect.poll(() => page.locator("dialog tbody tr").count()).toBe(10);
  });

  it("runs with crossed factors, which need WebAssembly", async () => {
    expect(
      await specification(await fitted("data/penicillin.csv", "diameter ~ 1 + (1 | plate) + (1 | sample)")),
    ).toContain("-165.43");
  });

  it("can be cancelled while the page stays alive, and the last result still works", async () => {
    const { id, time, y } = visits({ clusters: 4000 });
    const rows = id.map((each, i) => [each, time[i], y[i].toFixed(3), +(y[i] > 3)].join());
    const page = await fitted(csv("long.csv", ["id,time,y,high", ...rows].join("\n")), "y ~ time + (1 | id)");
    await field(page, "Formula").fill("high ~ time + (time | id)");
    await field(page, "Family").selectOption("binomial");
    await page.getByText("More options").click();
    await field(page, "Nodes").fill("61");
    // One worker holds the data, one the last result, and one waits for the next fit, which then starts helpers.
    await expect.poll(() => page.workers().length).toBe(3);
    const next = page.workers()[2];
    await click(page, "Fit the model");
    if (availableParallelism() > 1)
      await expect.poll(() => page.workers().length, { timeout: 20_000 }).toBeGreaterThan(3);
    await click(page, "Cancel");
    await expect
      .poll(() => [page.workers().length, page.workers().includes(next)], { timeout: 20_000 })
      .toEqual([3, false]);
    expect(await page.locator("#busy").isHidden()).toBe(true);
    expect((await saved(page, () => click(page, "Download rows"))).text.split("\n").length).toBe(24_002);
  });

  it("gives its report, rows, model, plots and code", async () => {
    const page = await fitted();
    const data = await readTable("data/sleepstudy.csv");
    const model = await fitMixed(data, { formula: SLEEP });
    const { fitted_conditional, fitted_marginal } = await model.observations();

    const [header, first] = (await saved(page, () => click(page, "Download rows"))).text
      .split("\n")
      .map((line) => line.split(","));
    expect(Number(first[header.indexOf("fitted_conditional")])).toBeCloseTo(fitted_conditional[0], 6);
    await click(page, "Save model");
    const file = await saved(page, () => click(page, "Download the model"));
    expect((await (await loadModel(file.text)).predict(data, { target: "marginal" })).estimate[0]).toBeCloseTo(
      fitted_marginal[0],
      6,
    );

    const plot = await saved(page, () => click(page, "Download as SVG: Residuals against fitted values"));
    expect(plot.text).toContain("Target: conditional");
    expect(plot.text).not.toContain("data-");
    expect(await (await open(plot.path)).page.locator("svg path").count()).toBeGreaterThan(5);

    const report = await saved(page, () => click(page, "Download report"));
    expect(report.name).toBe("sleepstudy-report.html");
    expect(await (await open(report.path)).page.locator("figure").count()).toBe(
      await page.locator("#report-view figure").count(),
    );

    await page.bringToFront();
    await click(page, "Code");
    const copied = async (name) => {
      await click(page, name);
      return page.evaluate(isFirefox ? () => String(getSelection()) : () => navigator.clipboard.readText());
    };
    expect(await copied("Copy the command")).toBe(
      `npx mixlens fit sleepstudy.csv --formula '${SLEEP}' --report report.html`,
    );
    expect(await copied("Copy the TypeScript")).toContain(`await fitMixed(data, {\n  formula: "${SLEEP}",\n});`);
  });
});

describe("the page", () => {
  it("works by keyboard alone", async () => {
    const { page } = await open("dist/mixlens.html");
    const press = async (name) => {
      const isThere = () =>
        page.evaluate(
          (text) => document.activeElement.matches("button") && document.activeElement.textContent.startsWith(text),
          name,
        );
      for (let tabs = 0; !(await isThere()); tabs++) {
        expect(tabs).toBeLessThan(60);
        await page.keyboard.press("Tab");
      }
      await page.keyboard.press("Enter");
      await page.locator("#busy").waitFor({ state: "hidden" });
    };
    for (const name of ["Toenail trial", "Fit the model", "Apply the fix"]) await press(name);
    expect(await page.locator(".comparison").isVisible()).toBe(true);
  });

  // Firefox cannot be told to show a page as it prints.
  it.skipIf(isFirefox)("prints an open dialog once, and alone", async () => {
    const page = await fitted();
    await click(page, "Code");
    await page.emulateMedia({ media: "print" });
    expect(await page.locator(".report").isVisible()).toBe(false);
    expect(await page.locator("dialog").evaluate((dialog) => getComputedStyle(dialog).position)).toBe("absolute");
  });

  it("fits a phone", async () => {
    const page = await fitted(undefined, undefined, { width: 360 });
    expect(await overflows(page)).toBe(false);
    for (const name of ["Data", "Analyses", "Models"]) {
      await page.getByRole("radio", { name }).check();
      expect(await overflows(page)).toBe(false);
    }
  });

  it("works from a static host, and its policy keeps it and its workers from calling even that", async () => {
    const asked = [];
    const server = createServer(({ url }, response) => {
      asked.push(url);
      response.writeHead(200, { "content-type": "text/html" }).end(readFileSync("dist/mixlens.html"));
    });
    await new Promise((ready) => server.listen(0, "127.0.0.1", ready));
    const address = `http://127.0.0.1:${server.address().port}/`;
    try {
      const { page, faults } = await open(address);
      await click(page, "Liver disease");
      await runFit(page);
      await page.locator("#dropout").waitFor();
      expect(faults).toEqual([]);
      const call = (to) =>
        fetch(to).then(
          () => "sent",
          () => "refused",
        );
      // Playwright cannot run code in Firefox's workers.
      for (const thread of [page, ...(isFirefox ? [] : page.workers())])
        expect(await thread.evaluate(call, `${address}call`)).toBe("refused");
      expect(asked).toEqual(["/"]);
      await page.close();
      faults.length = 0;
    } finally {
      server.close();
    }
  });
});
