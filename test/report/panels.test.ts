import { describe, expect, it } from "vitest";
import { fitJoint, fitMixed, readTable } from "../../src/index.js";
import { composeReport } from "../../src/report/compose.js";
import { panelsOf } from "../../src/report/content.js";
import { subjectBlocks } from "../../src/report/subject.js";
import { dataFile } from "../support/data.js";
import { cohort, NO_CHECKS, visits } from "./simulated.js";

const formula = "y ~ time + (1 | id)";

async function panelsFor(model, options = { diagnosis: NO_CHECKS }) {
  const report = await composeReport(model.fit, options);
  return { report, panels: new Map(report.sections.flatMap(panelsOf).map((panel) => [panel.id, panel])) };
}

const layer = ({ charts }, wanted) => charts[0].layers.find(({ kind, label }) => kind === wanted || label === wanted);
const mean = (values) => values.reduce((total, value) => total + value, 0) / values.length;

function shareOutside(panel) {
  const [{ lower, upper }, { y }] = [layer(panel, "band"), layer(panel, "line")];
  return mean(y.map((value, k) => +(value < lower[k] || value > upper[k])));
}

describe("bands", () => {
  it("hold a correct model's curves at least 95% of the time, on every scale", async () => {
    const shares = { conditional: [], predictive: [], loo: [], sequential: [] };
    for (let seed = 1; seed <= 15; seed++) {
      const { panels } = await panelsFor(
        await fitMixed(visits({ seed, clusters: 50 }), { formula, time: "time", seed }),
      );
      for (const [scale, own] of Object.entries(shares)) {
        for (const name of ["trend-fitted", "trend-by-time", "spread-by-time", "variogram"])
          own.push(shareOutside(panels.get(`y-${scale}-${name}`)));
      }
    }
    for (const own of Object.values(shares)) expect(mean(own)).toBeLessThan(0.06);
  });

  it("are left by a missing curve, and by a growing variance", async () => {
    const picture = async (settings) =>
      (await panelsFor(await fitMixed(visits(settings), { formula, time: "time" }))).panels;
    expect(
      shareOutside((await picture({ fault: (time) => 0.2 * time ** 2 })).get("y-conditional-trend-by-time")),
    ).toBeGreaterThan(0.5);
    expect(
      shareOutside((await picture({ spread: (time) => 1 + time })).get("y-conditional-spread-by-time")),
    ).toBeGreaterThan(0.5);
  });

  it("are shrunk on the conditional scale, and not on the leave-one-out scale", async () => {
    const { panels } = await panelsFor(await fitMixed(visits({ clusters: 600, each: 2 }), { formula }));
    const middle = (scale) => {
      const { lower, upper } = layer(panels.get(`y-${scale}-spread-fitted`), "band");
      return (mean(lower) + mean(upper)) / 2;
    };
    // E √|Z| is 0.822. With two rows and a variance ratio of 2.25, a conditional residual has an SD of 0.77.
    expect(middle("loo")).toBeCloseTo(0.822, 1.5);
    expect(middle("conditional")).toBeCloseTo(0.822 * Math.sqrt(0.77), 1.5);
  });
});

describe("points", () => {
  it("are the model's own residuals, with their cluster and their row in the data", async () => {
    const data = visits({ clusters: 10 });
    data.y[3] = Number.NaN;
    const model = await fitMixed(data, { formula });
    const { x, y, owners } = layer((await panelsFor(model)).panels.get("y-conditional-trend-fitted"), "points");
    const columns = await model.observations();
    expect([x, y, owners.rows]).toEqual([columns.fitted_conditional, columns.std_conditional, [...columns.row]]);
    expect(owners.rows).not.toContain(4);
    expect(owners.clusters).toEqual(owners.rows.map((row) => String(data.id[row - 1])));
  });

  it("come from whole clusters of large data, while the largest residuals come from every row", async () => {
    const data = visits({ clusters: 10_000 });
    data.y[43_210] += 30;
    const model = await fitMixed(data, { formula });
    const { report, panels } = await panelsFor(model);
    const { y, owners } = layer(panels.get("y-conditional-trend-fitted"), "points");
    const { std_conditional } = await model.observations();
    expect(y.length).toBeLessThanOrEqual(2000);
    for (const [k, row] of owners.rows.entries()) expect(y[k]).toBeCloseTo(std_conditional[row - 1], 9);
    const blocks = report.sections.flatMap((section) => section.blocks);
    expect(blocks.find(({ kind }) => kind === "note").text).toMatch(/sample.*10,002 rows of 60,000/);
    expect(blocks.findLast(({ kind }) => kind === "tables").tables[0].columns[1].cells[0]).toBe("43211");
  });
});

describe("real data", () => {
  it("toenail: the marginal mean is near the observed 37% at the first visit, and the zero-effect mean is not", async () => {
    const options = { formula: "outcome ~ treatment * time + (1 | patientID)", family: "binomial", time: "time" };
    const { report, panels } = await panelsFor(await fitMixed(await readTable("data/toenail.csv"), options), {});
    const first = (label) => layer(panels.get("y-means-time-all"), label).y[0];
    expect(first("Observed")).toBeCloseTo(109 / 294, 9);
    expect(first("Marginal")).toBeCloseTo(0.35, 2);
    expect(first("Zero-effect")).toBeCloseTo(0.155, 2);
    expect(report.flags.length).toBeGreaterThan(0);
    for (const { picture } of report.flags) expect(panels.has(picture)).toBe(true);
  });

  it("salamanders: the rootogram counts every row, and shows more zeros than a Poisson model expects", async () => {
    const model = await fitMixed(await readTable(dataFile("salamanders")), {
      formula: "count ~ mined + (1 | site)",
      family: "poisson",
    });
    const panel = (await panelsFor(model)).panels.get("y-rootogram");
    const { y } = layer(panel, "bars");
    expect([y[0], y.reduce((total, count) => total + count)]).toEqual([387, 644]);
    expect(layer(panel, "Expected").y[0]).toBeLessThan(340);
  });
});

describe("a correct joint model with heavy dropout", async () => {
  const model = await fitJoint(cohort(800), {
    formula: "y ~ year + (year | id)",
    event: "Surv(stop, dead) ~ 1",
    time: "year",
    baseline: "weibull",
  });
  const { panels } = await panelsFor(model);

  it("has marginal residuals that drift, inside a band that drifts with them", () => {
    const panel = panels.get("y-marginal-trend-by-year");
    expect(layer(panel, "band").upper.at(-1)).toBeLessThan(-0.4);
    // The band is pointwise, so one of the eight years may fall outside by chance.
    expect(shareOutside(panel)).toBeLessThanOrEqual(1 / 8);
  });

  it("has a survival curve within the interval of Kaplan–Meier", () => {
    const panel = panels.get("survival-0");
    const [curve, band] = [layer(panel, "Model"), layer(panel, "band")];
    for (let k = 3; k < curve.x.length; k++) {
      const step = band.x.findLastIndex((time) => time <= curve.x[k]);
      expect((curve.y[k] - band.lower[step]) * (curve.y[k] - band.upper[step])).toBeLessThan(0);
    }
  });

  it("plots the martingale residuals of subjects()", async () => {
    const { y } = layer(
      [...panels.values()].find(({ id }) => id.startsWith("martingale")),
      "points",
    );
    const { martingale } = await model.subjects();
    expect([...y]).toEqual([...martingale].map((value) => expect.closeTo(value, 3)));
  });

  it("shows one subject's visits and risk, and refuses an id that it does not have", async () => {
    const [, pictures] = await subjectBlocks(model.fit, "id", "3");
    expect(pictures.panels.map(({ id }) => id)).toEqual(["subject-y", "risk-history", "outlook"]);
    await expect(subjectBlocks(model.fit, "id", "003")).rejects.toThrow(/003/);
  });
});
