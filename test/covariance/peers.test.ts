import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fitMixed, readTable } from "../../src/index.js";
import { responsesOf } from "../../src/inference/fits.js";
import { errorCovariancePanels } from "../../src/report/panels/error-covariance.js";
import { dataFile } from "../support/data.js";

const fromR = JSON.parse(readFileSync("test/fixtures/repeated.json", "utf8"));

test.each(fromR.map((known) => [`${known.data} ${Object.values(known.options).join(", ")}`, known]))(
  "matches mmrm, nlme or pbkrtest: %s",
  async (_, { data, options, logLik, fixed, test: tested, sds }) => {
    const model = await fitMixed(await readTable(dataFile(data)), options);
    expect(model.statistics().converged).toBe(true);
    expect(Math.abs(model.statistics().logLik - logLik)).toBeLessThan(1e-4);
    const rows = model.parameters();
    const expectRatio = (ours, theirs, label) => expect(Math.abs(ours / theirs - 1), label).toBeLessThan(2e-3);
    for (const { term, estimate, se, df } of fixed) {
      const row = rows.find((own) => own.term === term);
      expect(Math.abs(row.estimate - estimate) / se, term).toBeLessThan(2e-3);
      expectRatio(row.se, se, `SE of ${term}`);
      if (df) expectRatio(row.df, df, `df of ${term}`);
    }
    const ownSds = rows.filter(({ component }) => component === "dispersion");
    for (const [a, sd] of sds?.entries() ?? []) expectRatio((ownSds[a] ?? ownSds[0]).estimate, sd, `SD ${a}`);
    if (!tested) return;
    const own = (await model.termTests()).find(({ term }) => term === tested.term);
    expectRatio(own.statistic, tested.statistic, "F");
    expectRatio(own.denominatorDf, tested.denominatorDf, "denominator df");
  },
);

test("the report draws the SDs and correlations that the table of parameters lists", async () => {
  const options = { formula: "FEV1 ~ ARMCD * AVISIT", correlation: "us(AVISIT | ARMCD / USUBJID)" };
  const model = await fitMixed(await readTable(dataFile("fev")), options);
  const [sds, , treated] = errorCovariancePanels("y", responsesOf(model.fit)[0]);
  const listed = (start) =>
    model
      .parameters()
      .flatMap(({ term, group, estimate }) =>
        group === "ARMCD = TRT" && term.startsWith(start) ? expect.closeTo(estimate, 10) : [],
      );
  expect(sds.charts[0].layers.find(({ label }) => label === "ARMCD = TRT").y).toEqual(listed("sd("));
  expect(treated.charts[0].layers.find(({ label }) => label === "With VIS2").y).toEqual(listed("cor(VIS2,"));
});
