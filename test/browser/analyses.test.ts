import mammoth from "mammoth";
import { expect, it } from "vitest";
import { fitJoint, fitMixed, readTable } from "../../src/index.js";
import { cohort } from "../report/simulated.js";
import { saved } from "./browser.js";
import {
  click,
  csv,
  field,
  fitted,
  fittedToCurve,
  load,
  open,
  run,
  runFit,
  SLEEP,
  specification,
  turnTo,
} from "./steps.js";

const option = (page, name) => page.locator(".question").getByLabel(name, { exact: true });

/** Runs one analysis, and gives the text of its answer. */
async function analyse(page, title, options = {}) {
  await option(page, "Analysis").selectOption({ label: title });
  for (const [name, text] of Object.entries(options)) await option(page, name).fill(text);
  await run(page, "Compute");
  expect(await page.locator(".question .error:visible").allTextContents()).toEqual([]);
  return page.locator(".answer").first().textContent();
}

it("gives the library's means, tests, intervals and predictions, and puts them in the report and the tables", async () => {
  const page = await fitted();
  const model = await fitMixed(await readTable("data/sleepstudy.csv"), { formula: SLEEP });
  await turnTo(page, "Analyses");
  const { means } = await model.averages({ at: { Days: [0, 9] } });
  expect(await analyse(page, "Means and contrasts", { At: "Days=0, 9" })).toContain(means[1].estimate.toFixed(3));
  expect(await page.locator(".answer figure").count()).toBeGreaterThan(1);
  expect(await analyse(page, "Tests of terms")).toContain((await model.termTests())[0].statistic.toFixed(2));
  const [{ lower }] = (await model.intervals({ terms: "Days" })).parameters;
  expect(await analyse(page, "Profile or bootstrap intervals", { Terms: "Days" })).toContain(lower.toFixed(3));
  expect(await analyse(page, "Variance explained")).toContain((await model.explained()).icc.toFixed(4));

  await analyse(page, "Fitted means for new rows");
  await option(page, "Data").setInputFiles(csv("new.csv", "Days\n9\n"));
  await run(page, "Compute");
  const predicted = await readTable((await saved(page, () => click(page, "Download as CSV"))).path);
  expect([...predicted.columns.get("fitted_marginal").values]).toEqual([expect.closeTo(means[1].estimate, 6)]);
  expect((await saved(page, () => click(page, "Download report"))).text).toContain("Profile-likelihood intervals");

  await click(page, "Download tables");
  const { path } = await saved(page, () => click(page, "As Word"));
  const { value: word } = await mammoth.extractRawText({ path });
  for (const part of ["Days", "10.47", means[1].estimate.toFixed(1)]) expect(word).toContain(part);
  for (const format of ["As Excel", /^As CSV/])
    expect((await saved(page, () => click(page, format))).text).not.toBe("");
});

it("follows the fixes, and fits the last model", async () => {
  const page = await fittedToCurve();
  await turnTo(page, "Analyses");
  expect(await analyse(page, "Sensitivity to the findings", { "Time limit": "100" })).toContain("fit curve.csv");
  await run(page, "Fit the last model");
  expect(await page.locator(".comparison").textContent()).toContain("lowers AIC");
});

it("keeps earlier fits, to compare and to return to with their data", async () => {
  const page = await fitted();
  await field(page, "Formula").fill("Reaction ~ Days + (Days | Subject)");
  await runFit(page);
  await load(page, "data/pbcseq.csv");
  await turnTo(page, "Models");
  for (const number of [1, 2]) await page.getByLabel(`Compare model ${number}`).check();
  await run(page, "Compare the ticked models");
  expect(await page.locator(".compared").textContent()).toContain("model 2 against model 1: χ² = 42.8 on 2 df");
  await run(page, "Open model 1");
  expect(await specification(page)).toContain(SLEEP);
  expect(await field(page, "Formula").inputValue()).toBe(SLEEP);
  expect(await page.locator("#file-name").textContent()).toBe("sleepstudy.csv");
});

it("opens a saved model, and gives a new patient's risk and its scores on other subjects", async () => {
  const options = { formula: "y ~ year + (1 | id)", event: "Surv(stop, dead) ~ 1", time: "year", baseline: "weibull" };
  const model = await fitJoint(cohort(100), options);
  const { risk } = await model.survival({ id: [1, 1], year: [0, 1], y: [1, 2] }, { from: "last", window: 2 });
  const { page } = await open("dist/mixlens.html");
  await page.locator("#saved").setInputFiles(csv("model.json", await model.save()));
  await page.getByRole("heading", { name: "saved as model.json" }).waitFor();
  await load(page, csv("patient.csv", "id,year,y\n1,0,1\n1,1,2\n"));
  expect(await analyse(page, "Patients’ risks", { Window: "2" })).toContain(`${(100 * risk[0]).toFixed(1)}%`);

  const data = cohort(100, 2);
  const { causes } = await model.accuracy({ data, landmark: 1, horizon: 4 });
  const rows = data.id.map((_, i) => Object.values(data).map((column) => column[i]));
  await load(page, csv("others.csv", [Object.keys(data), ...rows].join("\n")));
  const scores = await analyse(page, "Validate the risks", { Landmark: "1", Horizon: "4" });
  expect(scores).toContain(causes[0].auc.estimate.toFixed(3));
});
