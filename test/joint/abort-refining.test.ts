import { expect, test } from "vitest";
import { jointParametersOf } from "../../src/fit/joint/result.js";
import { fitJoint } from "../../src/index.js";
import { jointLikelihood } from "../../src/likelihood/clustered/joint-objective.js";
import { fromUserJoint, standardizeJoint } from "../../src/model/joint/standardized.js";
import { watchSignal } from "../../src/numeric/abort.js";
import { drawTrial } from "../../study/campaign/trial.mjs";

test("choosing the nodes heeds the search's signal", async () => {
  const { rows, options } = drawTrial(733);
  const { fit } = await fitJoint(rows, options);
  const parameters = jointParametersOf(fit);
  const standard = standardizeJoint(fit.design, parameters.markers);
  const likelihood = jointLikelihood(standard);
  const point = fromUserJoint(standard, parameters);
  const gradient = new Float64Array(point.length);
  const value = await likelihood.evaluate(point, gradient);
  watchSignal(point, AbortSignal.abort(new Error("stopped")));
  await expect(likelihood.refine({ point, gradient, value })).rejects.toThrow("stopped");
});
