import { describe, expect, test } from "vitest";
import { fitMixed, fromParameters, loadModel, readTable, toTable } from "../../src/index.js";
import { clustered } from "../support/clustered.js";
import { dataFile } from "../support/data.js";

const wine = await readTable(dataFile("wine"));
const options = { formula: "rating ~ temp + contact + (1 | judge)", family: "ordinal" };
const model = await fitMixed(wine, options);
const estimatesOf = (fitted, component) =>
  fitted
    .parameters()
    .filter((row) => row.component === component)
    .map(({ estimate }) => estimate);
const logistic = (x) => 1 / (1 + Math.exp(-x));

test("the wine ratings give the estimates of clmm with 25 nodes", () => {
  expect(model.statistics().logLik).toBeCloseTo(-81.53246, 3);
  const threshold = model.parameters().find(({ term }) => term === "2|3");
  expect(threshold).toMatchObject({ component: "threshold" });
  expect(threshold.estimate).toBeCloseTo(1.51279, 2);
  expect(threshold.se).toBeCloseTo(0.60444, 2);
});

describe.each(["conditional", "marginal", "zero"])("under the target %s", (target) => {
  test("the probabilities sum to 1, give the expected level, and are those of predict", async () => {
    const rows = await model.observations();
    const saved = await loadModel(await model.save({ effects: true }));
    const { estimate, lower, upper, probabilities } = await saved.predict(wine, { target });
    expect(probabilities.map(({ level }) => level)).toEqual(["1", "2", "3", "4", "5"]);
    for (const i of [0, 17, 71]) {
      const own = probabilities.map(({ level }) => rows[`probability_${target}_${level}`][i]);
      expect(own.reduce((total, share) => total + share)).toBeCloseTo(1, 9);
      expect(own.reduce((total, share, k) => total + (k + 1) * share, 0)).toBeCloseTo(estimate[i], 9);
      expect(1 < lower[i] && lower[i] < estimate[i] && estimate[i] < upper[i] && upper[i] < 5).toBe(true);
      probabilities.forEach((level, k) => {
        expect(level.estimate[i]).toBeCloseTo(own[k], 9);
        expect(0 < level.lower[i] && level.lower[i] < own[k] && own[k] < level.upper[i] && level.upper[i] < 1).toBe(
          true,
        );
      });
    }
  });
});

test("a marginal probability is the integral over the effect, and a zero-effect one has its threshold's error", async () => {
  const first = model.parameters().find(({ term }) => term === "1|2");
  const sd = Math.sqrt(estimatesOf(model, "random")[0]);
  let exact = 0;
  for (let z = -8; z < 8; z += 0.01)
    exact += (logistic(first.estimate - sd * z) * Math.exp((-z * z) / 2) * 0.01) / Math.sqrt(2 * Math.PI);
  const at = async (target) => (await model.predict([{ temp: "cold", contact: "no" }], { target })).probabilities[0];
  expect((await at("marginal")).estimate[0]).toBeCloseTo(exact, 8);
  expect((await at("zero")).lower[0]).toBeCloseTo(logistic(first.lower), 5);
});

test("estimates from elsewhere need not have all their levels in the data", async () => {
  const rows = [{ rating: 4, temp: "warm", contact: "yes", judge: 1 }];
  const reference = { temp: "cold", contact: "no" };
  const given = await fromParameters(rows, { ...options, reference, parameters: model.parameters() });
  const { observed, fitted_marginal } = await given.observations();
  expect(observed[0]).toBe(4);
  expect(fitted_marginal[0]).toBeCloseTo((await model.predict(rows, { target: "marginal" })).estimate[0], 8);
});

describe("on simulated rows", () => {
  const words = ["none", "mild", "moderate", "severe"];
  const rows = clustered({ family: "ordinal" }).map((row) => ({ ...row, word: words[row.y - 1], year: 2000 + row.t }));
  const fitWith = (formula, more) => fitMixed(rows, { formula: `${formula} + (1 | id)`, family: "ordinal", ...more });

  test("text needs its order stated", async () => {
    await expect(fitWith("word ~ t")).rejects.toThrow(/levels of word are text in no stated order/);
    await expect(fitWith("ordered(word) ~ t")).rejects.toThrow(/no stated order/);
    const stated = await fitWith('factor(word, levels = c("none", "mild", "moderate", "severe")) ~ t');
    expect(stated.parameters().map(({ term }) => term)).toContain("mild|moderate");
    expect(stated.statistics().logLik).toBeCloseTo((await fitWith("y ~ t")).statistics().logLik, 8);
  });

  test("an order that the file declares is a stated one", async () => {
    const table = toTable(rows);
    const codes = Int32Array.from(rows, ({ y }) => y - 1);
    table.columns.set("word", { kind: "text", name: "word", levels: words, codes, declared: true });
    const declared = await fitMixed(table, { formula: "word ~ t + (1 | id)", family: "ordinal" });
    expect(declared.parameters().at(-1).term).toBe("moderate|severe");
  });

  test("the origin of a covariate moves only the thresholds, and leaving out the intercept changes nothing", async () => {
    const [near, far] = [await fitWith("y ~ t + arm"), await fitWith("y ~ 0 + year + arm")];
    const [slope] = estimatesOf(near, "fixed");
    expect(estimatesOf(far, "fixed")).toHaveLength(2);
    expect(estimatesOf(far, "fixed")[0]).toBeCloseTo(slope, 6);
    expect(estimatesOf(far, "threshold")[1]).toBeCloseTo(estimatesOf(near, "threshold")[1] + 2000 * slope, 3);
  });

  test.each(["logit", "probit"])("two levels are a binomial response under the %s link", async (link) => {
    const [two, binary] = [
      await fitWith("I(y > 2) ~ t", { link }),
      await fitWith("I(y > 2) ~ t", { link, family: "binomial" }),
    ];
    expect(two.statistics().logLik).toBeCloseTo(binary.statistics().logLik, 3);
    expect(estimatesOf(two, "threshold")[0]).toBeCloseTo(-estimatesOf(binary, "fixed")[0], 2);
  });
});

test("the report pictures each threshold", async () => {
  const html = await model.report({ threads: 1 });
  for (const title of ["Share of each level", "Share above each level, by temp", "Above 4"])
    expect(html).toContain(title);
});
