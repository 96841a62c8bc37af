import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scoreRisks } from "../../src/prognosis/scoring.js";

const cases = JSON.parse(readFileSync("test/fixtures/risk-scores.json", "utf8"));

const scoresOf = ({ risk, stop, status, cause, horizon }) =>
  scoreRisks(
    Float64Array.from(risk),
    { stop: Float64Array.from(stop), cause: Int32Array.from(status, (value) => value - 1) },
    { cause: cause - 1, horizon, groups: 3, level: 0.95 },
  );

test.each(cases)("scores agree with riskRegression, and calibration with survfit: case %#", (expected) => {
  const { auc, brier, brierNull, calibration } = scoresOf(expected);
  expect(auc.estimate).toBeCloseTo(expected.auc[0], 10);
  expect(brier.estimate).toBeCloseTo(expected.brier[0], 10);
  expect(brierNull).toBeCloseTo(expected.brierNull, 10);
  // riskRegression divides by n − 1, and linearizes the censoring hazard in place of its product limit.
  expect(auc.se / expected.auc[1]).toBeCloseTo(1, 2);
  expect(brier.se / expected.brier[1]).toBeCloseTo(1, 2);
  expect(calibration).toHaveLength(3);
  calibration.forEach(({ observed, upper }, g) => {
    expect(observed).toBeCloseTo(expected.observed[g], 10);
    const reach = (1.959964 * expected.observedSe[g]) / (observed * (1 - observed));
    if (observed > 0) expect(upper).toBeCloseTo(1 / (1 + (1 / observed - 1) * Math.exp(-reach)), 6);
  });
});

test("a subject censored at the horizon is known to be event-free", () => {
  const scores = scoresOf({
    risk: [0.9, 0.2, 0.95, 0.1],
    stop: [2, 5, 5, 5],
    status: [1, 0, 0, 0],
    cause: 1,
    horizon: 5,
  });
  expect(scores.auc.estimate).toBeCloseTo(2 / 3, 12);
  expect(scores.overall.observed).toBe(0.25);
});

test("what the data cannot tell is NaN", () => {
  const scores = scoresOf({ risk: [0.9, 0.2, 0.1], stop: [2, 6, 7], status: [0, 0, 1], cause: 1, horizon: 5 });
  expect(scores.auc.estimate).toBeNaN();
  expect(scores.calibration.map(({ observed }) => observed)).toEqual([0, 0, Number.NaN]);
});
