// Fitted means of y where the model is for log(y), sqrt(y) or the like. Transforming xβ back gives a median and not the
// mean, in the same way as setting the random effects to zero does, so the errors too must be integrated over.

import { type ErrorDesign, errorVariances } from "../covariance/error-design.js";
import { CovarianceLayout } from "../covariance/structures.js";
import { InputError } from "../errors.js";
import { applyCoding } from "../formula/apply.js";
import type { Coding } from "../formula/coding.js";
import { namesRead } from "../formula/evaluate.js";
import { type Frame, readNumbers, rowCount } from "../formula/frame.js";
import { levelPlaces } from "../model/coding/visits.js";
import type { MixedCoding, Predictors } from "../model/design.js";
import { hasAuxiliaryEffects } from "../model/effects.js";
import type { Parameters, ResponseModel } from "../model/parameters.js";
import { asColumn } from "../numeric/columns.js";
import { type Matrix, times, zeros } from "../numeric/matrix.js";
import { extent } from "../numeric/summary.js";
import type { OptionSpec } from "../options/spec.js";
import { requireColumn } from "../table/lookup.js";
import { covarianceSlopeTerm, type MeanSlopes, meanSlopes, overMixture, type SlopeTerm } from "./mean-slopes.js";
import type { LinearPredictors } from "./means.js";
import { linearPredictors, placedPredictors, type Treatment } from "./means.js";
import { type Transformation, transformationOf } from "./transformation.js";

/** The scale of the formula's left side; that of the column inside it; or, for a logarithm, geometric means. */
export const SCALES = ["formula", "original", "geometric"] as const;
export type ResponseScale = (typeof SCALES)[number];

export const SCALE: OptionSpec = {
  name: "scale",
  type: "choice",
  choices: SCALES,
  default: "formula",
  help: "for a response such as log(y), the mean of log(y), the mean of y, or its geometric mean",
};

/** How to take this model's means to the given scale, or an error that says why there are none. */
export function requireTransformation({ coding, family }: ResponseModel, scale: ResponseScale): Transformation {
  const { label } = coding.response;
  const transformation = transformationOf(coding);
  if (!transformation) {
    throw new InputError(
      `The scale "${scale}" needs a response that is one column under a logarithm, a root, a positive power or a logit, which ${label} is not.`,
    );
  }
  if (scale === "geometric") {
    if (transformation.toLogRatio) return transformation;
    throw new InputError(`Geometric means need the logarithm of one column as the response, which ${label} is not.`);
  }
  // Only normal errors have a `variance`, whether or not some responses are censored.
  if (family.dispersion?.option === "variance" && !hasAuxiliaryEffects(coding)) return transformation;
  throw new InputError(
    `The mean of ${transformation.column} follows from a model of ${label} only if its errors are normal, with no random effects in their variance. With heavier tails it can be infinite.`,
  );
}

/** The columns that a row's error variance depends on. */
export function errorVariables({ variance, serial, options }: MixedCoding): Coding["variables"] {
  const layout = serial && new CovarianceLayout(serial);
  const factors = [layout && layout.cellsInArm > 1 ? serial.position : [], serial?.arm ?? []].flat();
  return [
    ...(variance?.variables ?? []),
    ...namesRead(factors).map((name) => ({ name })),
    ...(options.weights === undefined ? [] : [{ name: options.weights }]),
  ];
}

function errorDesignOn({ variance, serial, options }: MixedCoding, frame: Frame): ErrorDesign {
  const design: ErrorDesign = { count: rowCount(frame), link: options.varianceLink ?? "log" };
  if (variance) design.variance = applyCoding(variance, frame).matrix;
  if (options.weights !== undefined) design.weights = readNumbers(frame, requireColumn(frame.table, options.weights));
  const layout = serial && new CovarianceLayout(serial);
  if (serial && layout?.ratioCount) {
    const arms = serial.arm && levelPlaces(serial.arm, frame);
    const visits =
      layout.cellsInArm > 1 ? levelPlaces({ ...serial.position, levels: serial.visits }, frame) : undefined;
    design.cells = Float64Array.from({ length: design.count }, (_, i) =>
      layout.cellOf(arms?.[i] ?? 0, visits?.[i] ?? 0),
    );
  }
  return design;
}

/** How the error variances move with their parameters. `rates` are each mean's slope in the logarithm of its own. */
function errorSlopeTerms(
  { count, variance, link, cells }: ErrorDesign,
  parameters: Parameters,
  rates: Float64Array,
): SlopeTerm[] {
  const predicted = variance && link === "identity" ? times(variance, parameters.variance) : undefined;
  const terms: SlopeTerm[] = [
    {
      matrix: variance ?? asColumn(new Float64Array(count).fill(1)),
      rates: predicted ? rates.map((rate, i) => rate / predicted[i]) : rates,
      change: (direction) => direction.variance,
    },
  ];
  if (!cells) return terms;
  // Each cell but the first has the logarithm of its SD over that of the first.
  const matrix = zeros(count, Math.max(0, extent(cells)[1]));
  for (let i = 0; i < count; i++) if (cells[i] > 0) matrix.values[i * matrix.columns + cells[i] - 1] = 2;
  return [...terms, { matrix, rates, change: (direction) => direction.correlation }];
}

/**
 * What `meanSlopes` gives, for the means of y. The response of row i is normal around its fitted mean, with the variance
 * σᵢ² + Σ zᵢDzᵢᵀ over the grouping factors that are averaged over, and y is a function of it.
 */
export function originalMeanSlopes(
  model: ResponseModel,
  transformation: Transformation,
  frame: Frame,
  predictors: Predictors,
  treatments: Treatment[],
): MeanSlopes {
  return overMixture(model.parameters, linearPredictors(predictors, model.parameters, treatments), (normal) =>
    normalMeanSlopes(model, transformation, frame, predictors, treatments, normal),
  );
}

/** The same for one normal distribution of the effects. */
function normalMeanSlopes(
  model: ResponseModel,
  { normalMean }: Transformation,
  frame: Frame,
  predictors: Predictors,
  treatments: Treatment[],
  { eta, spread }: LinearPredictors,
): MeanSlopes {
  const { coding, parameters } = model;
  const transformed = meanSlopes(model, predictors, treatments);
  const errors = errorDesignOn(coding, frame);
  const ownVariances = errorVariances(errors, parameters);
  const [means, byEta, byVariance] = [ownVariances.slice(), ownVariances.slice(), ownVariances.slice()];
  for (let i = 0; i < means.length; i++) {
    const variance = ownVariances[i] > 0 ? ownVariances[i] + (spread?.[i] ?? 0) : Number.NaN;
    const result = normalMean(eta[i], variance);
    means[i] = result.mean;
    byEta[i] = result.byCentre;
    byVariance[i] = result.byVariance;
  }
  const partials = { means, first: [byEta], second: [byVariance.map((slope) => 2 * slope)], byShape: [] };
  const ofMean = placedPredictors(predictors).slice(0, 1);
  const terms = [
    { ...transformed.terms[0], rates: byEta },
    ...errorSlopeTerms(
      errors,
      parameters,
      byVariance.map((slope, i) => slope * ownVariances[i]),
    ),
    ...treatments.flatMap((treatment, g) =>
      treatment === "average" ? covarianceSlopeTerm(ofMean, partials, parameters.factors[g], g) : [],
    ),
  ];
  const byEffects = (group: number): Matrix => {
    const slopes = transformed.byEffects(group);
    return { ...slopes, values: slopes.values.map((slope, at) => slope * byEta[Math.floor(at / slopes.columns)]) };
  };
  return { means, terms, byEffects };
}

/** An interval for a mean of y that is symmetric on the formula's scale, and so stays within the range of y. */
export function transformedInterval(
  { apply, inverse }: Transformation,
  mean: number,
  halfWidth: number,
): [number, number] {
  const step = 1e-4 * Math.min(halfWidth, Math.abs(mean) || halfWidth);
  const reach = (halfWidth * (apply(mean + step) - apply(mean - step))) / (2 * step);
  return [inverse(apply(mean) - reach), inverse(apply(mean) + reach)];
}

/** A mean of a logarithm, with its standard error and interval, as a geometric mean. */
export function asGeometric(
  { inverse, toLogRatio = 1 }: Transformation,
  { estimate, se, lower, upper }: Record<"estimate" | "se" | "lower" | "upper", number>,
) {
  const [mean, ...ends] = [estimate, lower, upper].map(inverse);
  return { estimate: mean, se: Math.abs(toLogRatio * mean) * se, lower: Math.min(...ends), upper: Math.max(...ends) };
}
