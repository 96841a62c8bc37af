import { expect, test } from "vitest";
import { highestMaximum } from "../../src/fit/joint/modes.js";
import { jointParametersOf } from "../../src/fit/joint/result.js";
import { fitJoint, InputError } from "../../src/index.js";
import { jointLikelihood } from "../../src/likelihood/clustered/joint-objective.js";
import { fromUserJoint, standardizeJoint } from "../../src/model/joint/standardized.js";
import { maximize } from "../../src/numeric/optimizer.js";
import { drawTrial } from "../../study/campaign/trial.mjs";
import { CORRECT } from "../../study/correct.mjs";
import { drawsFor } from "../../study/draws.mjs";

test("a weakly determined association is fitted at the higher of two maxima, above a model that it contains", async () => {
  const { rows, options } = drawTrial(733);
  const full = (await fitJoint(rows, options)).statistics();
  const contained = (await fitJoint(rows, { ...options, formula: "y ~ t + arm + (1 | g)" })).statistics();
  expect(full.logLik).toBeGreaterThan(contained.logLik - 0.002);
  expect(full.notes.join()).toMatch(/more than one maximum/);
});

test("a further search that runs away leaves a note", async () => {
  const { rows, options } = drawTrial(733);
  const { fit } = await fitJoint(rows, options);
  const parameters = jointParametersOf(fit);
  const standard = standardizeJoint(fit.design, parameters.markers);
  const first = { optimum: await maximize(jointLikelihood(standard), fromUserJoint(standard, parameters)) };
  const { best, notes } = await highestMaximum(standard, first, () => Promise.reject(new InputError("runs away")));
  expect(best).toBe(first);
  expect(notes).toEqual([expect.stringMatching(/found no maximum/)]);
});

test("an association that runs away is refused in three dimensions too, where no axis can have many nodes", async () => {
  const { name, make, options } = CORRECT.find((cell) => cell.name === "joint, two markers and two causes");
  const rows = make(drawsFor(`published${name} 20`, 8), 20);
  await expect(fitJoint(rows, options)).rejects.toThrow(
    /cannot identify the association with the value of y for cause 2/,
  );
});
