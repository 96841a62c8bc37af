import erfc from "@stdlib/math-base-special-erfc";
import erfcinv from "@stdlib/math-base-special-erfcinv";
import erfcx from "@stdlib/math-base-special-erfcx";
import { incompleteBeta, incompleteGamma, LOG_TWO_PI, logGamma } from "./special.js";

export const normalDensity = (x: number): number => Math.exp(-0.5 * (x * x + LOG_TWO_PI));

export const normalCdf = (x: number): number => 0.5 * erfc(-x * Math.SQRT1_2);

export const normalQuantile = (p: number): number => -Math.SQRT2 * erfcinv(2 * p);

/** log Φ(x), exact far into the lower tail. */
export const logNormalCdf = (x: number): number =>
  x > -30 ? Math.log(normalCdf(x)) : Math.log(0.5 * erfcx(-x * Math.SQRT1_2)) - 0.5 * x * x;

/** P(χ² > x). */
export const chiSquareTail = (x: number, df: number): number => incompleteGamma(df / 2, x / 2, true);

/** Past this, t and F are their limits to seven digits. */
const MANY_DF = 1e8;

/** P(F > x). */
export function fTail(x: number, numeratorDf: number, denominatorDf: number): number {
  if (denominatorDf > MANY_DF) return chiSquareTail(x * numeratorDf, numeratorDf);
  return incompleteBeta(denominatorDf / (denominatorDf + numeratorDf * x), denominatorDf / 2, numeratorDf / 2);
}

/** P(|T| > |t|). Infinite degrees of freedom give the normal. */
export const twoSidedP = (t: number, df = Number.POSITIVE_INFINITY): number =>
  df > MANY_DF ? 2 * normalCdf(-Math.abs(t)) : fTail(t * t, 1, df);

/** The t with P(|T| < t) = `level`: the half-width of an interval in standard errors. */
export function criticalValue(level: number, df = Number.POSITIVE_INFINITY): number {
  const z = -normalQuantile((1 - level) / 2);
  if (df > MANY_DF) return z;
  // Newton steps on log P against log t, which is concave, from the first term of the expansion in 1/df.
  const logScale = logGamma((df + 1) / 2) - logGamma(df / 2) - 0.5 * Math.log(df * Math.PI);
  let t = z + (z ** 3 + z) / (4 * df);
  for (let tries = 0, step = 1; Math.abs(step) > 1e-6 && tries < 50; tries++) {
    const tail = twoSidedP(t, df);
    const density = Math.exp(logScale - ((df + 1) / 2) * Math.log1p((t * t) / df));
    step = (Math.log(tail / (1 - level)) * tail) / (2 * t * density);
    t *= Math.exp(step);
  }
  return t;
}
