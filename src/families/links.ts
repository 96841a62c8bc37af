import { logNormalCdf, normalCdf, normalQuantile } from "../numeric/distributions.js";
import { logistic } from "../numeric/special.js";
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

/** E min(e^(η + b), 1) for a normal b. */
function cappedMean(eta: number, spread: number): number {
  if (spread === 0) return Math.exp(Math.min(eta, 0));
  const sd = Math.sqrt(spread);
  return Math.exp(eta + spread / 2 + logNormalCdf(-eta / sd - sd)) + normalCdf(eta / sd);
}

/** The log link of a probability, which stays at 1 where e^η would pass it. */
export const cappedLog: Link = {
  name: "log",
  apply: Math.log,
  inverse: (eta) => cappedMean(eta, 0),
  marginalMean: cappedMean,
  marginalVariance: (eta, spread) => Math.max(0, cappedMean(2 * eta, 4 * spread) - cappedMean(eta, spread) ** 2),
};
