// The options `df` and `se` of a linear model: the covariance of β̂ that is reported, and its degrees of freedom.
import { clusterRobust } from "../likelihood/gaussian/cluster-robust.js";
import { kenwardRogerCovariance } from "../likelihood/gaussian/kenward-roger.js";
import type { GaussianLikelihood } from "../likelihood/gaussian/likelihood.js";
import { type GaussianOptimum, userCovariance } from "../likelihood/gaussian/solve.js";
import { factorsOf } from "../model/clusters.js";
import type { DfBasis } from "../model/degrees-of-freedom.js";
import { robustDf } from "../model/leverages.js";
import type { StandardizedDesign } from "../model/standardized.js";
import { crossProduct, identity, multiply, rowsOf, transpose } from "../numeric/matrix.js";
import { independentGroup } from "./robust.js";

export interface SmallSample {
  /** Of the standardized β̂, if it is not the model's own. */
  covariance?: Float64Array;
  dfBasis: DfBasis;
  notes: string[];
}

export async function smallSampleInference(
  standard: StandardizedDesign,
  likelihood: GaussianLikelihood,
  optimum: GaussianOptimum,
): Promise<SmallSample> {
  const { df: method = "satterthwaite", se } = standard.options;
  const { fixedRoot, covarianceSlopes } = optimum;
  const covariance = userCovariance(standard, { ...fixedRoot, values: crossProduct(fixedRoot) });
  // Both corrections hold only at the maximum. Without one, the verdict already says that nothing can be relied on.
  if (se === "robust" && optimum.converged) return robustInference(standard, optimum, covariance);
  const slopes = covarianceSlopes.map((slope) => userCovariance(standard, slope));
  const isAdjusted = method === "kenward-roger" && optimum.converged;
  return {
    covariance: isAdjusted ? await kenwardRogerCovariance(standard, likelihood, optimum) : undefined,
    dfBasis: { method, covariance, slopes },
    notes: [],
  };
}

function robustInference(standard: StandardizedDesign, optimum: GaussianOptimum, model: Float64Array): SmallSample {
  const { design, order, scaling, fixed } = standard;
  const group = independentGroup(design);
  const clusters = factorsOf(design, order)[group];
  const { covariance, leverages: own, alone } = clusterRobust(standard, optimum, clusters);
  const leverages = { ...own, root: multiply(own.root, transpose(scaling.fixed.transform)) };
  const coefficientDf = Float64Array.from(rowsOf(identity(fixed.columns)), (contrast) => robustDf(leverages, contrast));
  const dfBasis: DfBasis = { method: "cr2", covariance: model, coefficientDf, leverages };
  if (alone.length === 0) return { covariance, dfBasis, notes: [] };
  const which = `${clusters.name} ${design.groups[group].levels[alone[0]]}${alone.length > 1 ? ` and ${alone.length - 1} more` : ""}`;
  const note = `Some coefficients rest on a single cluster (${which}), which leaves no residual to judge them by. That part of their standard errors is the model's, and is not robust.`;
  return { covariance, dfBasis, notes: [note] };
}
