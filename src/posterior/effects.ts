import { chooseFamily } from "../families/index.js";
import { integratedEffects } from "../likelihood/quadrature/effects.js";
import type { Design } from "../model/design.js";
import type { Parameters } from "../model/parameters.js";
import type { Matrix } from "../numeric/matrix.js";
import { filterGaussian } from "./gaussian-filter.js";

/** The random effects given the data, in the user's units, with the parameters held at their estimates. */
export interface Effects {
  /** For each grouping factor, b̂ with a row for each level. */
  estimates: Matrix[];
  /** For each grouping factor, V̂ with a row of q × q entries for each level. */
  covariances: Matrix[];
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
  const gaussian = chooseFamily(design.coding.options).name === "gaussian";
  return gaussian ? filterGaussian(design, parameters).effects : integratedEffects(design, parameters, kind);
}
