import { describe, expect, test } from "vitest";
import { fitMixed, loadModel, readTable } from "../../src/index.js";
import { averageMeans, marginalCoefficients } from "../../src/inference/index.js";
import { dataFile } from "../support/data.js";

const [sleep, fev, toenail, seizures] = await Promise.all(
  ["sleepstudy", "fev", "toenail", "seizures"].map((name) => readTable(dataFile(name))),
);
const estimateOf = (model, term) => model.parameters().find((row) => row.term === term).estimate;

/** The delta method's standard errors of some results, from moving the estimates along each of their directions. */
async function byMoving(fit, results) {
  const { values, directions } = fit.estimates;
  const at = (k, step) => {
    const moved = values.map((value, i) => value + step * directions.values[k * values.length + i]);
    return results({ ...fit, estimates: { values: moved, directions } });
  };
  const variances = [];
  for (let k = 0; k < directions.rows; k++) {
    const [above, below] = [await at(k, 1e-3), await at(k, -1e-3)];
    for (const j of above.keys())
      variances[j] = (variances[j] ?? 0) + ((above[j].estimate - below[j].estimate) / 2e-3) ** 2;
  }
  return variances.map(Math.sqrt);
}

describe("a transformed response", () => {
  const row = { Days: [4], Subject: ["308"] };

  test.each([
    ["log(Reaction)", (m, v) => Math.exp(m + v / 2)],
    ["log10(Reaction / 1000)", (m, v) => 1000 * 10 ** m * Math.exp((v * Math.LN10 ** 2) / 2)],
    ["I(-log(Reaction - 150))", (m, v) => 150 + Math.exp(-m + v / 2)],
    ["sqrt(Reaction)", (m, v) => m * m + v],
    ["I(Reaction^(1/3))", (m, v) => m ** 3 + 3 * m * v],
    ["asin(sqrt(Reaction / 500))", (m, v) => 250 * (1 - Math.cos(2 * m) * Math.exp(-2 * v))],
  ])("%s has the three means of y that the normal distribution gives", async (response, meanOf) => {
    const model = await fitMixed(sleep, { formula: `${response} ~ Days + (1 | Subject)` });
    for (const target of ["conditional", "marginal", "zero"] as const) {
      const variance =
        estimateOf(model, "sigma") ** 2 + (target === "marginal" ? estimateOf(model, "var((Intercept))") : 0);
      const { estimate, lower, upper } = await model.predict(row, { target, scale: "original" });
      expect(estimate[0]).toBeCloseTo(meanOf((await model.predict(row, { target })).estimate[0], variance), 6);
      expect([lower[0] < estimate[0], estimate[0] < upper[0]]).toEqual([true, true]);
    }
  });

  test.each([
    { formula: "log(FEV1) ~ ARMCD * AVISIT", correlation: "us(AVISIT | ARMCD / USUBJID)" },
    { formula: "sqrt(FEV1) ~ ARMCD + FEV1_BL + (1 | USUBJID)", variance: "~ AVISIT", varianceLink: "identity" },
    { formula: "qlogis(FEV1 / 100) ~ ARMCD + (1 | USUBJID)", variance: "~ ARMCD", weights: "FEV1_BL" },
  ])("has standard errors that follow every parameter: $formula", async (options) => {
    const { fit } = await fitMixed(fev, options);
    const results = async (own) => {
      const { means, contrasts } = (await averageMeans(own, { by: "ARMCD" })).original;
      return [...means, ...contrasts];
    };
    const expected = await byMoving(fit, results);
    for (const [k, { se }] of (await results(fit)).entries()) expect(se / expected[k]).toBeCloseTo(1, 4);
  });

  test("under a logarithm has geometric means, whose ratio is the exponential of the difference", async () => {
    const model = await fitMixed(sleep, { formula: "log2(Reaction) ~ Days + (Days | Subject)" });
    const { means, contrasts, geometric, original } = await model.averages({ at: { Days: [0, 9] } });
    for (const name of ["estimate", "lower", "upper"]) {
      expect(geometric.means[1][name]).toBeCloseTo(2 ** means[1][name], 8);
      expect(geometric.contrasts[0][name]).toBeCloseTo(2 ** contrasts[0][name], 8);
    }
    const saved = await loadModel(await model.save());
    for (const [scale, { estimate, se }] of [
      ["geometric", geometric.means[1]],
      ["original", original.means[1]],
    ] as const) {
      const predicted = await saved.predict({ Days: [9] }, { target: "marginal", scale });
      expect([predicted.estimate[0], predicted.se[0]]).toEqual([expect.closeTo(estimate, 8), expect.closeTo(se, 8)]);
    }
  });

  test("with an SD for each visit says why a visit between them has no mean of y", async () => {
    const model = await fitMixed(sleep, { formula: "log(Reaction) ~ Days", correlation: "csh(Days | Subject)" });
    const { original, geometric, notes } = await model.averages({ at: { Days: 4.5 } });
    expect([original, geometric.means.length, notes.join()]).toEqual([
      undefined,
      1,
      expect.stringMatching(/no means on the original/),
    ]);
  });

  test.each([
    ["I(1 / Reaction)", "original", /one column under/],
    ["Reaction", "original", /one column under/],
    ["sqrt(Reaction)", "geometric", /need the logarithm/],
  ] as const)("%s has no %s means", async (response, scale, message) => {
    const model = await fitMixed(sleep, { formula: `${response} ~ Days + (1 | Subject)` });
    await expect(model.predict(row, { target: "marginal", scale })).rejects.toThrow(message);
  });
});

describe("population-averaged coefficients", () => {
  const formula = "outcome ~ treatment * time + (1 | patientID)";

  test("of a probit model are the conditional ones over √(1 + the intercepts' variance)", async () => {
    const model = await fitMixed(toenail, { formula, family: "binomial", link: "probit" });
    const { marginal, conditional } = await model.marginalCoefficients();
    const shrinkage = Math.sqrt(1 + estimateOf(model, "var((Intercept))"));
    for (const [k, { estimate }] of marginal.entries())
      expect(estimate).toBeCloseTo(conditional[k].estimate / shrinkage, 7);
  });

  test("of an ordinal probit model shrink in the same way, with the standard errors that moving the parameters gives", async () => {
    const options = { formula: "rating ~ temp + contact + (1 | judge)", family: "ordinal", link: "probit" } as const;
    const model = await fitMixed(await readTable(dataFile("wine")), options);
    const { marginal, conditional } = await model.marginalCoefficients();
    const shrinkage = Math.sqrt(1 + estimateOf(model, "var((Intercept))"));
    const expected = await byMoving(model.fit, (fit) => marginalCoefficients(fit).marginal);
    for (const [k, { estimate, se }] of marginal.entries()) {
      expect(estimate).toBeCloseTo(conditional[k].estimate / shrinkage, 7);
      expect(se / expected[k]).toBeCloseTo(1, 4);
    }
  });

  test("under the log link differ only in the intercept, by half that variance", async () => {
    const model = await fitMixed(seizures, {
      formula: "y ~ trt + age + offset(log(weeks)) + (1 | subject)",
      family: "negbin",
    });
    const { marginal, conditional } = await model.marginalCoefficients();
    expect(marginal[0].estimate - conditional[0].estimate).toBeCloseTo(estimateOf(model, "var((Intercept))") / 2, 7);
    expect(marginal[1].se).toBeCloseTo(conditional[1].se, 6);
  });

  test("solve a GEE's equations at the marginal means, with the standard errors that moving the parameters gives", async () => {
    const model = await fitMixed(toenail, { formula, family: "binomial" });
    const { marginal } = await model.marginalCoefficients();
    const { fitted_marginal: means } = await model.observations();
    const { values } = model.fit.design.fixed;
    const sums = [0, 0, 0, 0];
    for (const [i, mean] of means.entries()) {
      const eta = marginal.reduce((total, { estimate }, j) => total + estimate * values[4 * i + j], 0);
      for (const j of sums.keys()) sums[j] += values[4 * i + j] * (mean - 1 / (1 + Math.exp(-eta)));
    }
    for (const total of sums) expect(total).toBeCloseTo(0, 5);
    const expected = await byMoving(model.fit, (fit) => marginalCoefficients(fit).marginal);
    for (const [k, { se }] of marginal.entries()) expect(se / expected[k]).toBeCloseTo(1, 4);
  });
});
