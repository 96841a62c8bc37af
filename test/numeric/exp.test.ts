import { expect, test } from "vitest";
import { exp } from "../../src/numeric/exp.js";

test("exp is Math.exp to within rounding, at its ends too", () => {
  let worst = 0;
  for (let x = -705; x < 705; x += 0.0137) worst = Math.max(worst, Math.abs(exp(x) / Math.exp(x) - 1));
  expect(worst).toBeLessThan(2.1 * Number.EPSILON);
  for (const x of [0, -800, 800, Infinity, -Infinity, Number.NaN]) expect(exp(x)).toBe(Math.exp(x));
});
