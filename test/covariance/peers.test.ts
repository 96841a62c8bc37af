import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fitMixed, readTable } from "../../src/index.js";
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
