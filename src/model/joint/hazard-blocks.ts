import { baselineTerms } from "../../hazards/baseline.js";
import type { JointCoding } from "./design.js";
import { associationLinks } from "./links.js";
import { eventCoding, type Hazard, TERMINAL } from "./processes.js";

/** One hazard: log h(t) = B(t)·`baseline` + w(t)·`covariates` + m(t)·`associations` + `frailty` × v/σ. */
export interface HazardParameters {
  /** Stratum by stratum. A Weibull's basis is 1 and log t, so its coefficients are c + log k and k − 1. */
  baseline: Float64Array;
  covariates: Float64Array;
  /** In the order of `associationLinks`. */
  associations: Float64Array;
  /**
   * For a terminal event beside a recurrent one: γσ, the log hazard ratio for one SD of the frailty v. Unlike γ, it stays
   * finite as σ passes through 0. The recurrent hazard has v itself, and so has no parameter here.
   */
  frailty: Float64Array;
}

export type HazardBlock = keyof HazardParameters;

/** In the order in which a flat vector holds them. */
export const HAZARD_BLOCKS: HazardBlock[] = ["baseline", "covariates", "associations", "frailty"];

export const eachBlock = <Value>(make: (block: HazardBlock) => Value): Record<HazardBlock, Value> =>
  Object.fromEntries(HAZARD_BLOCKS.map((block) => [block, make(block)])) as Record<HazardBlock, Value>;

/** The name of each of a hazard's parameters, with the 0-based marker of an association. */
export function hazardTerms(
  coding: JointCoding,
  { process }: Hazard,
): Record<HazardBlock, { term: string; marker?: number }[]> {
  const event = eventCoding(coding, process);
  return {
    baseline: baselineTerms(event).map((term) => ({ term })),
    covariates: event.covariates.names.map((term) => ({ term })),
    associations: associationLinks(coding),
    frailty: coding.recurrent && process === TERMINAL ? [{ term: "frailty" }] : [],
  };
}
