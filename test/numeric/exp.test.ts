import { expect, test } from "vitest";
import { exp } from "../../src/numeric/exp.js";
import { logOnePlus } from "../../src/numeric/log.js";

test("exp is Math.exp to within rounding, at its ends too", () => {
  let worst = 0;
  for (let x = -705; x < 705; x += 0.0137) worst = Math.max(worst, Math.abs(exp(x) / Math.exp(x) - 1));
  expect(worst).toBeLessThan(2.1 * Number.EPSILON);
  for (const x of [0, -800, 800, Infinity, -Infinity, Number.NaN]) expect(exp(x)).toBe(Math.exp(x));
});

test("the inlined logarithm keeps the digits of Math.log1p, from the smallest arguments to the largest", () => {
  expect([0, Infinity, Number.NaN].map(logOnePlus)).toEqual([0, Infinity, Number.NaN]);
  for (let power = -700; power < 700; power += 0.0137)
    expect(Math.abs(logOnePlus(Math.exp(power)) / Math.log1p(Math.exp(power)) - 1)).toBeLessThan(2e-15);
});
