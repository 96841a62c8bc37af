import { expect, test } from "vitest";
import { fitMixed } from "../../src/index.js";
import { averageMeans } from "../../src/inference/index.js";
import { clustered, MODELS } from "../support/clustered.js";

const curved = MODELS.filter(({ family, weights }) => family && !weights);

test.each(curved)(
  "a table of means gives the average of the rows' own integrals, with its slopes: %o",
  async (options) => {
    const rows = clustered(options, { clusters: 150 });
    const model = await fitMixed(rows, { formula: "y ~ t + x + (t | id)", nodes: 3, ...options });
    const at = { t: 0.5 };
    const [{ estimate, se }] = (await averageMeans(model.fit, { at, over: "rows" })).means;
    const each = await model.predict(
      rows.map((row) => ({ ...row, ...at })),
      { target: "marginal" },
    );
    expect(estimate).toBeCloseTo(each.estimate.reduce((total, mean) => total + mean) / rows.length, 9);

    const { values, directions } = model.fit.estimates;
    const moved = async (k, step) => {
      const there = values.map((value, i) => value + step * directions.values[k * values.length + i]);
      return (await averageMeans({ ...model.fit, estimates: { values: there, directions } }, { at, over: "rows" }))
        .means[0].estimate;
    };
    let variance = 0;
    for (let k = 0; k < directions.rows; k++)
      variance += (((await moved(k, 1e-3)) - (await moved(k, -1e-3))) / 2e-3) ** 2;
    expect(se / Math.sqrt(variance)).toBeCloseTo(1, 4);
  },
);
