import { logNormalCdf, normalCdf, normalQuantile } from "../numeric/distributions.js";
import { logistic, softplus } from "../numeric/special.js";
import type { LinkName } from "../options/model.js";
import { boundedExpectation, logisticExpectation } from "./expectation.js";

/** A link g, with the mean and variance of g⁻¹(η + b) when b is normal with variance `spread`. */
export interface Link {
  name: LinkName;
  apply(mean: number): number;
  inverse(eta: number): number;
  marginalMean(eta: number, spread: number): number;
  marginalVariance(eta: number, spread: number): number;
}

function bounded(name: LinkName, apply: Link["apply"], inverse: Link["inverse"], exact?: Link["marginalMean"]): Link {
  const marginalMean = exact ?? ((eta, spread) => boundedExpectation(inverse, eta, Math.sqrt(spread)));
  const square = (eta: number) => inverse(eta) ** 2;
  const marginalVariance = (eta: number, spread: number) =>
    Math.max(0, boundedExpectation(square, eta, Math.sqrt(spread)) - marginalMean(eta, spread) ** 2);
  return { name, apply, inverse, marginalMean, marginalVariance };
}

export const links: Record<LinkName, Link> = {
  identity: {
    name: "identity",
    apply: (mean) => mean,
    inverse: (eta) => eta,
    marginalMean: (eta) => eta,
    marginalVariance: (_, spread) => spread,
  },
  log: {
    name: "log",
    apply: Math.log,
    inverse: Math.exp,
    marginalMean: (eta, spread) => Math.exp(eta + spread / 2),
    marginalVariance: (eta, spread) => Math.exp(2 * eta + spread) * Math.expm1(spread),
  },
  logit: bounded(
    "logit",
    (mean) => Math.log(mean / (1 - mean)),
    logistic,
    (eta, spread) =>
      spread < 100 ? logisticExpectation(eta, Math.sqrt(spread)) : boundedExpectation(logistic, eta, Math.sqrt(spread)),
  ),
  probit: bounded("probit", normalQuantile, normalCdf, (eta, spread) => normalCdf(eta / Math.sqrt(1 + spread))),
  cloglog: bounded(
    "cloglog",
    (mean) => Math.log(-Math.log1p(-mean)),
    (eta) => -Math.expm1(-Math.exp(eta)),
  ),
};

/** The larger this is, the closer to 1 a probability follows e^η. At 0.9 it is then lower by 3e-7, and at 0.95 by 6e-5. */
export const CAP_SHARPNESS = 100;

/** e^η, bent smoothly so that it stays below 1. A corner there would stop every search that met it. */
const capped = (eta: number): number => Math.exp(-softplus(-CAP_SHARPNESS * eta) / CAP_SHARPNESS);

/** E min(e^(η + b), 1) for a normal b, which has a closed form and differs from E `capped` only through that bend. */
function cappedMean(eta: number, spread: number): number {
  if (spread === 0) return capped(eta);
  const sd = Math.sqrt(spread);
  return Math.exp(eta + spread / 2 + logNormalCdf(-eta / sd - sd)) + normalCdf(eta / sd);
}

/** The log link of a probability, which stays below 1 where e^η would pass it. */
export const cappedLog: Link = {
  name: "log",
  apply: Math.log,
  inverse: capped,
  marginalMean: cappedMean,
  marginalVariance: (eta, spread) => Math.max(0, cappedMean(2 * eta, 4 * spread) - cappedMean(eta, spread) ** 2),
};
