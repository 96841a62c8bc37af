import { expect, test } from "vitest";
import { fitMixed, loadModel } from "../../src/index.js";
import { clustered } from "../support/clustered.js";

test("simulate refuses a target or an option that it does not have, and would otherwise pass over", async () => {
  const model = await fitMixed(clustered({}), { formula: "y ~ t + (1 | id)" });
  await expect(model.simulate({ target: "conditonal" })).rejects.toThrow(/Did you mean "conditional"/);
  await expect(model.simulate({ target: "zero" })).rejects.toThrow(/"marginal" or "conditional"/);
  await expect(model.simulate({ count: 100 })).rejects.toThrow(/no option "count"/);
});

test("dateUnit rescales a slope in dates, and is refused where the dates were saved as day numbers", async () => {
  const rows = clustered({}).map((row) => ({ ...row, serial: 43_831 + row.visit }));
  const dated = rows.map((row) => ({ ...row, date: new Date(Date.UTC(2020, 0, 1 + row.visit)) }));
  const slope = async (data, time, dateUnit) =>
    (await fitMixed(data, { formula: `y ~ ${time} + (1 | id)`, dateUnit })).parameters()[1].estimate;
  expect(await slope(dated, "date", "weeks")).toBeCloseTo(7 * (await slope(rows, "serial")), 6);
  await expect(slope(rows, "serial", "weeks")).rejects.toThrow(/dateUnit is for dates/);
});

test("a misspelt level is refused, where it would give 95% intervals", async () => {
  const rows = clustered({});
  const fitted = await fitMixed(rows, { formula: "y ~ t + (1 | id)" });
  for (const model of [fitted, loadModel(await fitted.save())]) {
    expect(() => model.parameters({ levels: 0.9 })).toThrow(/Did you mean level/);
    expect(() => model.parameters(0.9)).toThrow(/must be an object/);
    await expect(model.predict(rows, { target: "marginal", levels: 0.9 })).rejects.toThrow(/Did you mean level/);
  }
});
