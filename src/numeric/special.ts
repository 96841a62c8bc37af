import incompleteBeta from "@stdlib/math-base-special-betainc";
import digamma from "@stdlib/math-base-special-digamma";
import logGamma from "@stdlib/math-base-special-gammaln";
import trigamma from "@stdlib/math-base-special-trigamma";

export { digamma, incompleteBeta, logGamma, trigamma };

export const LOG_TWO_PI = Math.log(2 * Math.PI);

export const logistic = (x: number): number => 1 / (1 + Math.exp(-x));

/** log(1 + eˣ), without overflow. */
export const softplus = (x: number): number => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));

const smallLogFactorials = [0];
for (let k = 1; k < 256; k++) smallLogFactorials.push(smallLogFactorials[k - 1] + Math.log(k));

/** log k!, for any k from 0 up. */
export const logFactorial = (k: number): number =>
  k < 256 && Number.isInteger(k) ? smallLogFactorials[k] : logGamma(k + 1);

/** The smaller tail of a gamma distribution, over xᵃ e⁻ˣ / Γ(a): a series below a + 1, else Lentz's fraction. */
function scaledGammaTail(shape: number, x: number): number {
  if (x < shape + 1) {
    let total = 1 / shape;
    for (let k = 1, term = total; term > 1e-16 * total; k++) {
      term *= x / (shape + k);
      total += term;
    }
    return total;
  }
  let denominator = 1 / (x + 1 - shape);
  let fraction = denominator;
  for (let k = 1, numerator = 1e300, ratio = 0; Math.abs(ratio - 1) > 1e-15; k++) {
    const partial = k * (shape - k);
    const base = x + 2 * k + 1 - shape;
    denominator = 1 / (base + partial * denominator);
    numerator = base + partial / numerator;
    ratio = numerator * denominator;
    fraction *= ratio;
  }
  return fraction;
}

/** The regularized incomplete gamma function P(a, x), or Q = 1 − P. */
export function incompleteGamma(shape: number, x: number, upper = false): number {
  if (x <= 0 || x === Number.POSITIVE_INFINITY) return upper === x <= 0 ? 1 : 0;
  const front = Math.exp(shape * Math.log(x) - x - logGamma(shape));
  const tail = front > 0 ? front * scaledGammaTail(shape, x) : front;
  return upper === x < shape + 1 ? 1 - tail : tail;
}

/** Its logarithm, exact far into either tail. */
export function logIncompleteGamma(shape: number, x: number, upper = false): number {
  if (x <= 0 || x === Number.POSITIVE_INFINITY) return Math.log(incompleteGamma(shape, x, upper));
  const logTail = shape * Math.log(x) - x - logGamma(shape) + Math.log(scaledGammaTail(shape, x));
  return upper === x < shape + 1 ? Math.log1p(-Math.exp(logTail)) : logTail;
}

/** log Σ eˣ, without overflow. */
export function logSumExp(logs: number[]): number {
  const largest = Math.max(...logs);
  return largest + Math.log(logs.reduce((total, log) => total + Math.exp(log - largest), 0));
}

/** Shares that sum to 1, in the proportions that have these logarithms. */
export function sharesOf(logs: number[]): number[] {
  const logTotal = logSumExp(logs);
  return logs.map((log) => Math.exp(log - logTotal));
}
