import { createHash } from "node:crypto";
import { parseHTML } from "linkedom";
import { describe, expect, it } from "vitest";
import { fitJoint, fitMixed, fromParameters, readTable } from "../../src/index.js";
import { renderReport } from "../../src/report/index.js";
import { PATIENT } from "../checks/support.js";
import { dataFile } from "../support/data.js";
import { NO_CHECKS, visits } from "./simulated.js";

const formula = "y ~ time + (1 | id)";
const texts = (within, selector) => [...within.querySelectorAll(selector)].map(({ textContent }) => textContent);

/** What holds of every report. */
function parseSound(text) {
  const { document } = parseHTML(text);
  expect(document.querySelector("main").innerHTML).not.toMatch(/NaN|undefined|Infinity|\[object/);
  const ids = [...document.querySelectorAll("[id]")].map(({ id }) => id);
  expect(new Set(ids).size).toBe(ids.length);
  for (const link of document.querySelectorAll("a")) expect(ids).toContain(link.getAttribute("href").slice(1));
  for (const figure of document.querySelectorAll("figure"))
    expect(texts(figure, "dt")).toEqual(["Target", "Denominator", "b̂"]);
  expect(text).not.toMatch(/https?:|\bsrc=|url\(/);
  return document;
}

const YEARS = "I(day/365.25)";
const MODELS = [
  [
    "sleepstudy",
    { formula: "Reaction ~ Days + (Days | Subject)" },
    ["Residuals against Days", "Individual trajectories", "Variogram"],
  ],
  ["ovary", { formula: "follicles ~ sine + (1 | Mare)", correlation: "ar1(visit)" }, ["Residuals against visit"]],
  ["dyestuff2", { formula: "Yield ~ 1 + (1 | Batch)" }, ["Normal Q–Q plot"]],
  [
    "penicillin",
    { formula: "diameter ~ 1 + (1 | plate) + (1 | sample)" },
    ["Random intercepts, by plate", "Influence of each sample"],
  ],
  [
    "cbpp",
    { formula: "cbind(incidence, size - incidence) ~ factor(period) + (1 | herd)", family: "binomial" },
    ["Calibration of the marginal mean"],
  ],
  [
    "salamanders",
    { formula: "count ~ mined + (1 | site)", family: "negbin", zero: "~ mined", zeroModel: "hurdle" },
    ["Rootogram"],
  ],
  ["gasoline", { formula: "yield ~ endpoint + (1 | Sample)", family: "beta" }, ["Residuals against endpoint"]],
  [
    "pbcseq",
    { formula: `log(bili) ~ ${YEARS} + (${YEARS} | id)`, event: "Surv(futime, status == 2) ~ age", time: "day" },
    [
      "Survival: Kaplan–Meier and the model",
      "Cox–Snell residuals",
      "Hazard ratios",
      "Risk, visit by visit",
      "Calibration of the risk",
    ],
  ],
  [
    "pbcseq",
    {
      formula: [`log(bili) ~ ${YEARS} + (1 | id)`, `hepato ~ ${YEARS} + (1 | id)`],
      family: ["gaussian", "binomial"],
      event: "Surv(futime, status) ~ sex",
      censored: 0,
      time: "day",
    },
    ["Incidence of status 1 by sex", "Martingale residuals against hepato (status 2)"],
  ],
];

describe("the report", () => {
  it.each(MODELS)(
    "of %s has the panels that suit it, findings first and methods last",
    async (name, options, titles) => {
      const model = await (options.event ? fitJoint : fitMixed)(await readTable(dataFile(name)), options);
      const document = parseSound(await model.report(options.censored === undefined ? {} : { diagnosis: NO_CHECKS }));
      expect(texts(document, "figure h3").map((title) => title.replace(/ flagged$/, ""))).toEqual(
        expect.arrayContaining(titles),
      );
      const sections = [...document.querySelectorAll("section")].map(({ id }) => id);
      expect([sections[0], sections.at(-1)]).toEqual(["findings", "methods"]);
      expect(document.querySelector("blockquote").textContent).toContain([options.formula].flat()[0]);
    },
  );

  it("allows its own script and nothing else, and is the same on every run", async () => {
    const make = async () => renderReport((await fitMixed(visits({ clusters: 15 }), { formula })).fit, PATIENT);
    const text = await make();
    const document = parseSound(text);
    const [script, ...others] = texts(document, "script");
    const policy = document.querySelector("[http-equiv]").getAttribute("content");
    expect(others).toEqual([]);
    expect(policy).toMatch(/^default-src 'none';/);
    expect(/script-src '(.*?)';/.exec(policy)[1]).toBe(
      `sha256-${createHash("sha256").update(script).digest("base64")}`,
    );
    expect(await make()).toBe(text);
  });

  it("keeps the user's text as text", async () => {
    const odd = `</script></title><img x="'&amp;>`;
    const { id, time, y } = visits({ clusters: 30, fault: (at) => 0.4 * at ** 2 });
    const data = {
      [`id${odd}`]: id.map((each) => (each === 1 ? "__proto__" : odd + each)),
      [odd]: time,
      y,
      arm: id.map((each) => odd + (each % 2)),
    };
    const model = await fitMixed(data, { formula: `y ~ arm + \`${odd}\` + (1 | \`id${odd}\`)`, time: odd });
    const document = parseSound(await renderReport(model.fit, { title: odd, credit: odd, file: odd, ...PATIENT }));
    expect(document.querySelectorAll("img, script").length).toBe(1);
    expect(document.querySelector("h1").textContent).toBe(odd);
    const names = JSON.parse(document.querySelector("[data-names]").getAttribute("data-names"));
    expect(names).toEqual(
      expect.arrayContaining([
        [`id${odd}`, "__proto__"],
        [`id${odd}`, `${odd}2`],
      ]),
    );
  });

  it("plots averaged means along a number, and as a list otherwise", async () => {
    const options = { formula: "outcome ~ treatment * time + (1 | patientID)", family: "binomial" };
    const model = await fitMixed(await readTable("data/toenail.csv"), options);
    const diagnosis = NO_CHECKS;
    const section = async (at) =>
      parseSound(
        await renderReport(model.fit, { diagnosis, means: await model.averages({ at, compare: "treatment" }) }),
      ).querySelector("#averages");
    const curves = await section({ time: [0, 6, 12] });
    expect(texts(curves, "figure h3")).toEqual([
      "Population-averaged outcome",
      "Difference by treatment",
      "Ratio by treatment",
      "Odds ratio by treatment",
    ]);
    expect(texts(curves, "text")).toContain("time");
    expect(texts(await section({ time: 6 }), "text").join()).toContain("terbinafine vs itraconazole");
  });

  it("can be made from given parameters and one row", async () => {
    const parameters = [
      { component: "fixed", term: "(Intercept)", estimate: 1 },
      { component: "fixed", term: "time", estimate: 0.5 },
      { component: "random", group: "id", term: "var((Intercept))", estimate: 2 },
      { component: "dispersion", term: "sigma", estimate: 1 },
    ];
    const model = await fromParameters([{ id: 1, time: 2, y: 3 }], { formula, parameters, time: "time" });
    expect(parseSound(await renderReport(model.fit)).querySelector("blockquote").textContent).toContain(
      "estimated elsewhere",
    );
  });

  it("draws nothing for a fit that did not converge, and says so first", async () => {
    const { fit } = await fitMixed(visits({ clusters: 15 }), { formula });
    const document = parseSound(await renderReport({ ...fit, converged: false }));
    expect(document.querySelector("h2").textContent).toBe("The fit did not converge");
    expect(texts(document, "figure")).toEqual([]);
  });

  it("stays small when there are many rows with long ids", async () => {
    const data = visits({ clusters: 40_000, each: 4 });
    data.id = data.id.map((id) => `participant-${id}-`.padEnd(36, "x"));
    const text = await renderReport((await fitMixed(data, { formula, time: "time" })).fit);
    expect(Buffer.byteLength(text)).toBeLessThan(2.5e6);
  });

  it("names the file in its title and commands, but not the folders that hold it", async () => {
    const model = await fitMixed(visits({ clusters: 30, fault: (time) => 0.4 * time ** 2 }), { formula });
    const file = "patients/Jones/visits.csv";
    const text = await model.report({ file, diagnosis: await model.diagnose({ file, ...PATIENT }) });
    expect(text).toContain("mixlens fit visits.csv");
    expect(text).not.toContain("Jones");
  });

  it("labels dates as dates", async () => {
    const data = visits({ clusters: 15 });
    const seen = data.time.map((month) => new Date(Date.UTC(2020, month, 1)));
    const model = await fitMixed({ ...data, seen }, { formula: "y ~ seen + (1 | id)", time: "seen" });
    const labels = texts(parseSound(await model.report()), "#y-conditional-trend-by-seen text");
    expect(labels.filter((label) => /^2020-\d\d-\d\d$/.test(label)).length).toBeGreaterThan(1);
  });

  it("refuses options that it cannot use", async () => {
    const model = await fitMixed(visits({ clusters: 15 }), { formula });
    await expect(model.report({ titel: "A" })).rejects.toThrow(/Did you mean title/);
    await expect(model.report({ means: { at: { time: 1 } } })).rejects.toThrow(/model.averages/);
    await expect(model.report("report.html")).rejects.toThrow(/writes no file/);
  });

  it("stops when its signal is aborted", async () => {
    const { fit } = await fitMixed(visits({ clusters: 15 }), { formula });
    await expect(renderReport(fit, { signal: AbortSignal.abort() })).rejects.toThrow(/abort/i);
  });
});
