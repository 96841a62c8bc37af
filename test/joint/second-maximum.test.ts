import { expect, test } from "vitest";
import { fitJoint } from "../../src/index.js";
import { drawTrial } from "../../study/campaign/trial.mjs";

test("a weakly determined association is fitted at the higher of two maxima, above a model that it contains", async () => {
  const { rows, options } = drawTrial(733);
  const full = (await fitJoint(rows, options)).statistics();
  const contained = (await fitJoint(rows, { ...options, formula: "y ~ t + arm + (1 | g)" })).statistics();
  expect(full.logLik).toBeGreaterThan(contained.logLik - 0.002);
  expect(full.notes.join()).toMatch(/more than one maximum/);
});
