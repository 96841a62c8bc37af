import { InputError } from "../errors.js";
import type { Family } from "../families/family.js";
import { chooseFamily } from "../families/index.js";
import { Point } from "../families/point.js";
import type { Design } from "../model/design.js";
import { coefficientRow, lengthOf, type Parameter, responseRows } from "../model/parameter-table.js";
import type { ResponseModel } from "../model/parameters.js";
import { cholesky, solve } from "../numeric/cholesky.js";
import { addTransposed, addUp, crossProduct, dot, type Matrix, project, times } from "../numeric/matrix.js";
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

/** Fits the regression to the marginal means by Newton's method. `columns` are orthonormal. */
function regressMeans(family: Family, columns: Matrix, means: Float64Array, { offset, weights }: Design) {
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

function projectedRows(model: ResponseModel, design: Design, level: number): Parameter[] {
  const { means, terms } = meanSlopes(
    model,
    design,
    design.random.map(() => "average"),
  );
  const columns = { ...design.fixed, values: design.fixed.values.slice() };
  const toUser = orthogonalize(columns);
  const { coefficients, movedBy } = regressMeans(workingFamily(model.family), columns, means, design);
  const estimates = times(toUser, coefficients);
  const slopes = model.directions.map((direction) => {
    const changes = terms.map(({ matrix, rates, change }) =>
      times(matrix, change(direction)).map((value, i) => value * (rates?.[i] ?? 1)),
    );
    return times(toUser, movedBy(addUp(changes)));
  });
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
  if (family.categorical) {
    throw new InputError(
      `Population-averaged coefficients are not given for the ${family.name} family. Use averages().`,
    );
  }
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
