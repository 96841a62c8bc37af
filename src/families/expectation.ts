import { normalCdf, normalDensity } from "../numeric/distributions.js";

// Means over a normal linear predictor, by the trapezoid rule. For a function analytic within d of the real line its
// error is about exp(−2πd/h) at any variance, where a Gauss–Hermite rule needs ever more nodes.

/** The step in η: the complementary log-log link is analytic within π/2, which makes the error 1e-12. */
const STEP = 0.35;
const REACH = 7;

/** E f(η + s z) for a standard normal z, where f grows at most as exp(`growth` × η). */
export function expectation(f: (eta: number) => number, eta: number, sd: number, growth: number): number {
  if (sd === 0) return f(eta);
  // Only a function that grows comes here with so large an SD, and exp(sd²/2) overflows.
  if (!(sd < 40)) return sd * Number.POSITIVE_INFINITY;
  const step = Math.min(0.6, STEP / sd);
  let total = 0;
  for (let k = -Math.ceil(REACH / step); k * step < REACH + growth * sd; k++) {
    total += f(eta + sd * k * step) * normalDensity(k * step);
  }
  return total * step;
}

/** The same for an f that rises from 0 to 1. At a large variance, only its difference from Φ is integrated. */
export function boundedExpectation(f: (eta: number) => number, eta: number, sd: number): number {
  if (sd < 10) return expectation(f, eta, sd, eta < -5 ? 1 : 0);
  let total = 0;
  for (let t = -40; t < 40; t += STEP) total += (f(t) - normalCdf(t)) * normalDensity((t - eta) / sd);
  return normalCdf(eta / Math.hypot(1, sd)) + (total * STEP) / sd;
}

/** E 1/(1 + e^−(η + s z)) for s up to 10. Both e^η and the normal weights advance by multiplication. */
export function logisticExpectation(eta: number, sd: number): number {
  const step = Math.min(0.6, 0.75 / sd);
  const growth = Math.exp(sd * step);
  const shrinkage = 1 / growth;
  let ratio = Math.exp((-step * step) / 2);
  const decay = ratio * ratio;
  let above = Math.exp(-eta);
  let below = above;
  let total = 1 / (1 + above);
  // A tiny mean has its mass far out, so the sum runs until the weights are small beside it.
  for (let weight = ratio; weight > 1e-11 * total && weight > 1e-200; weight *= ratio) {
    above *= shrinkage;
    below *= growth;
    total += weight * (1 / (1 + above) + 1 / (1 + below));
    ratio *= decay;
  }
  return (total * step) / Math.sqrt(2 * Math.PI);
}
