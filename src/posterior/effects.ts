import type { Design, MixedCoding } from "../model/design.js";
import { isLinear } from "../model/effects.js";
import { componentCount } from "../model/mixture.js";
import type { Parameters } from "../model/parameters.js";
import type { Matrix } from "../numeric/matrix.js";
import { zeros } from "../numeric/matrix.js";
import { filterGaussian } from "./gaussian-filter.js";
import { clusterPosteriors } from "./mixed.js";

/** The random effects given the data, in the user's units, with the parameters held at their estimates. */
export interface Effects {
  /** For each grouping factor, b̂ with a row for each level. */
  estimates: Matrix[];
  /** For each grouping factor, V̂ with a row of q × q entries for each level. */
  covariances: Matrix[];
  /** With a mixture: the probability of each component, with a row for each level. */
  memberships?: Matrix;
  /**
   * Several factors: the posterior covariance of two effects, numbered factor by factor, then level by level.
   * It must be exact for any two that act on one row, or on rows whose errors correlate.
   */
  covariance?(first: number, second: number): number;
}

/** The posterior mode with the inverse curvature there, or the posterior mean with the posterior covariance. */
export async function estimateEffects(design: Design, parameters: Parameters, kind: "mode" | "mean"): Promise<Effects> {
  if (design.groups.length > 1)
    return (await import("../likelihood/multilevel/index.js")).severalEffects(design, parameters, kind);
  return oneFactorEffects(design, parameters, kind);
}

/** The same for a model with one grouping factor. */
export function oneFactorEffects(design: Design, parameters: Parameters, kind: "mode" | "mean"): Effects {
  if (isLinear(design.coding)) return filterGaussian(design, parameters).effects;
  const effects = blankEffects(design.groups[0].levels.length, parameters.factors[0].rows);
  return clusterPosteriors(design, parameters).writeEffects(kind, effects);
}

/** Room for the effects of one grouping factor. */
export const blankEffects = (levels: number, size: number): Effects => ({
  estimates: [zeros(levels, size)],
  covariances: [zeros(levels, size * size)],
});

/** What b̂ is in a mixed model. A mixture's posterior can have several peaks, so its default is the mean. */
export const effectsKind = (coding: MixedCoding): "mode" | "mean" =>
  coding.options.effects ?? (componentCount(coding) > 1 ? "mean" : "mode");
