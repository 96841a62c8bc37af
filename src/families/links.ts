import { normalCdf, normalQuantile } from "../numeric/distributions.js";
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
