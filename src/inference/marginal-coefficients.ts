import { InputError } from "../errors.js";
import type { Family } from "../families/family.js";
import { chooseFamily } from "../families/index.js";
import { levelIndicator } from "../families/levels.js";
import { Point } from "../families/point.js";
import type { Design } from "../model/design.js";
import { coefficientRow, lengthOf, type Parameter, responseRows } from "../model/parameter-table.js";
import type { Parameters, ResponseModel } from "../model/parameters.js";
import { cholesky, solve } from "../numeric/cholesky.js";
import {
  addTransposed,
  addUp,
  crossProduct,
  dot,
  type Matrix,
  project,
  rowsOf,
  times,
  zeros,
} from "../numeric/matrix.js";
import { orthogonalize } from "../numeric/standardize.js";
import { checkAgainst } from "../options/spec.js";
import { meanSlopes } from "../prediction/mean-slopes.js";
import { checkLevel } from "../prediction/predict.js";
import { chosenResponse, type Fit } from "./fits.js";
import { MARGINAL_COEFFICIENT_OPTIONS, type MarginalCoefficientOptions } from "./options.js";

/** The coefficients of the mean, for the population and for a cluster. */
export interface MarginalCoefficients {
  response: string;
  /** The marker of a joint model, counted from 1. It is 1 for a mixed model. */
  marker: number;
  link: string;
  level: number;
  /** On the scale of the link: how the mean over all clusters changes with each term. */
  marginal: Parameter[];
  /** The model's own, in the same order: how one cluster's mean changes. */
  conditional: Parameter[];
  notes: string[];
}

const MOST_STEPS = 100;
/** The coefficients are those of orthonormal columns, so this is a change in a typical linear predictor. */
const TOLERANCE = 1e-9;

/** The family whose variance function a GEE for this response takes: μ(1 − μ), μ or μ². */
function workingFamily({ link, discrete, trials }: Family): Family {
  if (trials || link.inverse(Number.POSITIVE_INFINITY) === 1)
    return chooseFamily({ family: "binomial", link: link.name });
  return chooseFamily({ family: discrete ? "poisson" : "gamma", link: link.name });
}

/** Each row's weighted term of the estimating equations, its curvature in η, and its slope in the row's mean. */
function estimatingTerms(family: Family, eta: Float64Array, means: Float64Array, weights?: Float64Array) {
  const [scores, curvatures, byMean] = [eta.slice(), eta.slice(), eta.slice()];
  const point = new Point();
  for (let i = 0; i < eta.length; i++) {
    const weight = weights ? weights[i] : 1;
    point.eta = eta[i];
    point.y = means[i];
    family.evaluate(point);
    scores[i] = weight * point.score;
    curvatures[i] = weight * point.curvature;
    // The score is linear in the response.
    point.y = 0;
    family.evaluate(point);
    byMean[i] = means[i] > 0 ? (scores[i] - weight * point.score) / means[i] : 0;
  }
  return { scores, curvatures, byMean };
}

/** Fits the regression to the marginal means by Newton's method. Its columns must be orthonormal. */
function regressMeans({ family, columns, means, offset, weights }: MeanRegression) {
  const size = columns.columns;
  // A mean that rounds to 0 or 1 has no finite link, and takes no part in the start.
  const linked = means.map((mean, i) => family.link.apply(mean) - (offset?.[i] ?? 0));
  const coefficients = project(
    columns,
    linked.map((value) => (Number.isFinite(value) ? value : 0)),
  );
  for (let tries = 0; tries < MOST_STEPS; tries++) {
    const { scores, curvatures, byMean } = estimatingTerms(
      family,
      times(columns, coefficients, offset),
      means,
      weights,
    );
    const information = crossProduct(columns, curvatures);
    if (!cholesky(information, size)) break;
    const stepFor = (terms: Float64Array) => {
      const step = addTransposed(columns, terms, new Float64Array(size));
      solve(information, size, step);
      return step;
    };
    const step = stepFor(scores);
    const length = Math.sqrt(dot(step, step));
    for (let j = 0; j < size; j++) coefficients[j] += step[j] / Math.max(1, length);
    const movedBy = (meanChanges: Float64Array) => stepFor(meanChanges.map((change, i) => byMean[i] * change));
    if (length < TOLERANCE) return { coefficients, movedBy };
  }
  throw new InputError(
    "Some marginal means are at the end of their range, so a population-averaged coefficient is infinite.",
  );
}

/** A regression that is fitted to marginal means. The model's own terms are its first columns. */
interface MeanRegression extends Pick<Design, "offset" | "weights"> {
  family: Family;
  columns: Matrix;
  means: Float64Array;
  /** How the means change along a direction of the estimates. */
  changes(direction: Parameters): Float64Array;
}

function regressionOf(model: ResponseModel, design: Design): MeanRegression {
  const { means, terms } = meanSlopes(
    model,
    design,
    design.random.map(() => "average"),
  );
  const changes = (direction: Parameters) =>
    addUp(
      terms.map(({ matrix, rates, change }) =>
        times(matrix, change(direction)).map((value, i) => value * (rates?.[i] ?? 1)),
      ),
    );
  const columns = { ...design.fixed, values: design.fixed.values.slice() };
  return {
    family: workingFamily(model.family),
    columns,
    means,
    changes,
    offset: design.offset,
    weights: design.weights,
  };
}

/** An ordinal model is a binary one for each threshold k, with g(P(y ≤ k)) = θₖ − xβ. Their rows are stacked. */
function cumulativeRegressionOf(model: ResponseModel, design: Design): MeanRegression {
  const { rows, columns: size, values } = design.fixed;
  const thresholds = model.parameters.shape.length;
  const levels = Array.from({ length: thresholds }, (_, k) =>
    regressionOf({ ...model, family: levelIndicator(model.family, k + 1) }, design),
  );
  const stack = (block: (k: number) => Float64Array): Float64Array => {
    const all = new Float64Array(rows * thresholds);
    for (let k = 0; k < thresholds; k++) all.set(block(k), k * rows);
    return all;
  };
  const cumulate = (byLevel: Float64Array[]) => stack((k) => addUp(byLevel.slice(0, k + 1)));
  const columns = zeros(rows * thresholds, size + thresholds);
  for (const [at, row] of rowsOf(columns).entries()) {
    for (let j = 0; j < size; j++) row[j] = -values[(at % rows) * size + j];
    row[size + Math.floor(at / rows)] = 1;
  }
  const { offset, weights } = design;
  return {
    family: workingFamily(model.family),
    columns,
    means: cumulate(levels.map(({ means }) => means)).map((probability) => Math.min(1, probability)),
    changes: (direction) => cumulate(levels.map(({ changes }) => changes(direction))),
    offset: offset && stack(() => offset.map((value) => -value)),
    weights: weights && stack(() => weights),
  };
}

function projectedRows(model: ResponseModel, design: Design, level: number): Parameter[] {
  const regression = (model.family.categorical ? cumulativeRegressionOf : regressionOf)(model, design);
  const toUser = orthogonalize(regression.columns);
  const { coefficients, movedBy } = regressMeans(regression);
  const estimates = times(toUser, coefficients);
  const slopes = model.directions.map((direction) => times(toUser, movedBy(regression.changes(direction))));
  return design.coding.fixed.names.map((term, j) =>
    coefficientRow({ component: "fixed", term }, estimates[j], lengthOf(slopes.map((slope) => slope[j])), level),
  );
}

/**
 * Population-averaged coefficients. With mᵢ the marginal mean of row i, they solve Σ xᵢ (μᵢ′/V(μᵢ)) (mᵢ − μᵢ) = 0 for
 * μᵢ = g⁻¹(xᵢβ): the equations of a GEE with independent rows, with each response replaced by its expectation.
 * Standard errors are by the delta method over all parameters, D included.
 */
export function marginalCoefficients(fit: Fit, options: MarginalCoefficientOptions = {}): MarginalCoefficients {
  checkAgainst(MARGINAL_COEFFICIENT_OPTIONS, options);
  const { marker = 1 } = options;
  const level = checkLevel(options.level);
  const { model, design } = chosenResponse(fit, marker);
  const { family, coding } = model;
  const conditional = responseRows(model, level).filter(({ component }) => component === "fixed");
  const isSame = family.link.name === "identity" && !family.zeroModel;
  const remarks: [unknown, string][] = [
    [!fit.converged, "The fit did not converge, so these coefficients cannot be relied on."],
    [isSame, "Under the identity link the two kinds are the same."],
    [
      family.zeroModel,
      "The population-averaged ones describe the whole mean, with its zeros; the conditional ones do not.",
    ],
    [fit.kind === "joint", "They are those of a cohort in which nobody dies or drops out."],
  ];
  return {
    response: coding.response.label,
    marker,
    link: family.link.name,
    level,
    marginal: isSame ? structuredClone(conditional) : projectedRows(model, design, level),
    conditional,
    notes: remarks.filter(([applies]) => applies).map(([, note]) => note),
  };
}
