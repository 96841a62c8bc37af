import { InputError } from "../errors.js";
import { liesWithin } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import { isLinear } from "../model/effects.js";
import { RUNAWAY_ERROR } from "../numeric/boundary.js";
import { covarianceRoot } from "../numeric/cholesky.js";
import { crossProduct, type Matrix, matrixOf, multiply, rowsOf, transpose } from "../numeric/matrix.js";

/** The place of the grouping factor whose clusters are independent: the one within which all the others lie. */
export function independentGroup({ groups, coding }: Design): number {
  const top = groups.findIndex((outer) => groups.every((inner) => inner === outer || liesWithin(inner, outer)));
  if (top >= 0 && groups[top].levels.length > 1) return top;
  const names = coding.groups.map(({ name }) => name).join(", ");
  throw new InputError(
    `se "robust" needs independent clusters, and ${top < 0 ? `the factors ${names} are crossed` : `there is only one ${names}`}.`,
  );
}

/** Refuses a `df` or an `se` that the model cannot have, before the time to fit it is spent. */
export function checkInferenceOptions(design: Design): void {
  const { df, se, method } = design.coding.options;
  if (se === "robust") independentGroup(design);
  if (df !== "kenward-roger") return;
  if (!isLinear(design.coding))
    throw new InputError('df "kenward-roger" is for linear Gaussian models. Other models have Wald tests, with no df.');
  if (method === "ML") throw new InputError('df "kenward-roger" is derived for REML. Leave out method "ML".');
  if (se === "robust")
    throw new InputError(
      'df "kenward-roger" adjusts the model\'s standard errors, and se "robust" replaces them. Choose one.',
    );
}

/**
 * Rounding can leave a parameter at infinity a standardized standard error as small as the first of these. It is then
 * known by its scores, whose variance is less than the second share of its information.
 */
const VAGUE = 5;
const VANISHING_SCORES = 0.01;

/**
 * A root of the sandwich H⁻¹(Σ sᵢsᵢᵀ)H⁻¹ × G/(G − 1), from a root of the inverse information H⁻¹ and a row of `scores` for
 * each of G independent clusters.
 */
export function sandwichRoot(root: Matrix, scores: Matrix): Float64Array[] {
  const correction = scores.rows / (scores.rows - 1);
  const meat = crossProduct(multiply(scores, transpose(root))).map((value) => value * correction);
  // Towards a parameter at infinity the scores and the information vanish together. Their ratio would be a modest standard
  // error around an arbitrary estimate, so that direction keeps the model's, which is all but infinite.
  rowsOf(root).forEach((direction, k) => {
    const longest = meat[k * root.rows + k] < VANISHING_SCORES ? VAGUE : RUNAWAY_ERROR;
    if (direction.every((value) => Math.abs(value) < longest)) return;
    for (let l = 0; l < root.rows; l++) meat[k * root.rows + l] = meat[l * root.rows + k] = +(k === l);
  });
  return rowsOf(multiply(matrixOf(covarianceRoot(meat, root.rows), root.rows), root));
}

/** With fewer clusters than this, the sandwich is known to be too small, and normal intervals too short. */
const FEW_CLUSTERS = 30;

export const sandwichNotes = (clusters: number): string[] =>
  clusters < FEW_CLUSTERS ? [`Robust standard errors tend to be too small with only ${clusters} clusters.`] : [];
