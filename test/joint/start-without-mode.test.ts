import { expect, test } from "vitest";
import { jointParametersOf } from "../../src/fit/joint/result.js";
import { startEvents } from "../../src/fit/joint/start.js";
import { fitJoint } from "../../src/index.js";
import { fromUserJoint, standardizeJoint } from "../../src/model/joint/standardized.js";
import { drawTrial } from "../../study/campaign/trial.mjs";

test("a start names the subject whose effects have no mode", async () => {
  const { rows, options } = drawTrial(823);
  const { fit } = await fitJoint(rows, options);
  const parameters = jointParametersOf(fit);
  const standard = standardizeJoint(fit.design, parameters.markers);
  const overflowing = fromUserJoint(standard, parameters).with(0, 1e200);
  await expect(startEvents(standard, overflowing)).rejects.toThrow(/effects of g g0 have no mode/);
});
