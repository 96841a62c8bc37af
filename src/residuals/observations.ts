import { errorDesign, errorVariances } from "../covariance/error-design.js";
import { chooseFamily } from "../families/index.js";
import type { Design } from "../model/design.js";
import { hasNormalErrors } from "../model/effects.js";
import type { Parameters } from "../model/parameters.js";
import { columnOf } from "../numeric/columns.js";
import { addUp, take, zeros } from "../numeric/matrix.js";
import type { Effects } from "../posterior/effects.js";
import { averaged, marginalMeans, meansOf, pluggedIn, variancesOf, zeroEffect } from "../prediction/means.js";
import { imputeCensored } from "./imputed.js";
import { lazyColumns } from "./lazy-columns.js";
import { posteriorSpread } from "./posterior-spread.js";
import { type ProbabilityColumn, probabilityMakers } from "./probabilities.js";

/** One entry for each row used. Binomial responses are on the proportion scale, and ordinal ones are levels counted from 1. */
export interface Observations {
  /** Ordinal: the probability of each level, under each target. */
  [column: ProbabilityColumn]: Float64Array;
  /** With `effectsMixture`: the probability that the row's cluster belongs to each component, counted from 1. */
  [column: `membership_${number}`]: Float64Array;
  /** The 1-based row of the data. */
  row: Int32Array;
  /** Of a censored row, its limit. */
  observed: Float64Array;
  /** With `censor()`: −1 where the response is known only to be at most `observed`, 1 where at least, else 0. */
  censored?: Float64Array;
  /** With `censor()`: `observed`, but drawn from beyond the limit in a censored row. The residuals are those of this. */
  imputed?: Float64Array;
  /** g⁻¹(xβ̂ + z b̂): the mean for this cluster. */
  fitted_conditional: Float64Array;
  /** ∫ g⁻¹(xβ̂ + z b) φ(b; 0, D̂) db: the mean over all clusters. */
  fitted_marginal: Float64Array;
  /** g⁻¹(xβ̂): the mean for a cluster whose effects are zero. */
  fitted_zero: Float64Array;
  resid_conditional: Float64Array;
  resid_marginal: Float64Array;
  /**
   * `resid_conditional` over the row's fitted conditional SD. With random effects in the variance or dispersion,
   * that is the cluster's own SD. Shrunk, since b̂ has seen the row.
   */
  std_conditional: Float64Array;
  /** Gaussian: `resid_conditional` / √(σ̂² + z V̂ zᵀ). */
  std_predictive?: Float64Array;
  /** `resid_marginal` over the marginal SD of y. */
  std_marginal: Float64Array;
  /** Gaussian, without random effects in the variance: y less its mean given all other data, over its SD. */
  std_loo?: Float64Array;
  /** One grouping factor: Φ⁻¹ P(Y ≤ y | the cluster's earlier rows). */
  std_sequential?: Float64Array;
}

/** How to compute the columns that do not depend on the reported b̂. */
export interface Extras {
  /** `std_loo`, which only a response with plainly normal errors has. */
  leftOut(): Float64Array;
  sequential?: () => Float64Array;
}

function difference(left: Float64Array, right: Float64Array): Float64Array {
  const result = new Float64Array(left.length);
  for (let i = 0; i < left.length; i++) result[i] = left[i] - right[i];
  return result;
}

/** Overwrites `variances` with residual / SD. A fitted probability that rounds to the response has residual 0. */
function overSd(residuals: Float64Array, variances: Float64Array): Float64Array {
  for (let i = 0; i < residuals.length; i++) variances[i] = residuals[i] && residuals[i] / Math.sqrt(variances[i]);
  return variances;
}

function membershipMakers(
  { groups }: Design,
  { memberships = zeros(0, 0) }: Effects,
): Record<string, () => Float64Array> {
  const makers = Array.from({ length: memberships.columns }, (_, k) => [
    `membership_${k + 1}`,
    () => take(columnOf(memberships, k), groups[0].index),
  ]);
  return Object.fromEntries(makers);
}

/** The fitted means and residuals of one response, for a mixed model or a marker of a joint one. */
export function observe(
  design: Design,
  parameters: Parameters,
  effects: Effects,
  { leftOut, sequential }: Extras,
): Observations {
  const { y, weights, censoring } = design;
  const family = chooseFamily(design.coding.options);
  const hasErrorModel = hasNormalErrors(design.coding);
  const conditional = () => pluggedIn(design, parameters, effects.estimates);
  const errors = () => errorVariances(errorDesign(design), parameters);
  const conditionalVariances = () => (hasErrorModel ? errors() : variancesOf(family, conditional(), weights));
  const marginalVariances = (): Float64Array => {
    // A single trial's variance follows from its mean, which spares integrating again.
    if (family.trials && !weights) return columns.fitted_marginal.map((mean) => mean * (1 - mean));
    const linear = averaged(design, parameters);
    if (!hasErrorModel) return variancesOf(family, linear, weights);
    return linear.spread ? addUp([errors(), linear.spread]) : errors();
  };
  const predictiveVariances = (): Float64Array => {
    const spread = posteriorSpread(design, effects);
    const variances = conditionalVariances();
    for (let i = 0; i < variances.length; i++) variances[i] += spread(i, i);
    return variances;
  };
  const columns: Observations = lazyColumns<Observations>({
    row: () => design.rows.map((row) => row + 1),
    observed: () => y.slice(),
    censored: censoring && (() => censoring.slice()),
    imputed: censoring && (() => imputeCensored(design, family, conditional())),
    fitted_conditional: () => meansOf(family, conditional()),
    fitted_marginal: () => marginalMeans(family, design, parameters),
    fitted_zero: () => meansOf(family, zeroEffect(design, parameters)),
    resid_conditional: () => difference(columns.imputed ?? y, columns.fitted_conditional),
    resid_marginal: () => difference(columns.imputed ?? y, columns.fitted_marginal),
    std_conditional: () => overSd(columns.resid_conditional, conditionalVariances()),
    std_predictive: family.normal ? () => overSd(columns.resid_conditional, predictiveVariances()) : undefined,
    std_marginal: () => overSd(columns.resid_marginal, marginalVariances()),
    std_loo: hasErrorModel ? leftOut : undefined,
    std_sequential: sequential,
    ...membershipMakers(design, effects),
    ...probabilityMakers(design, family, {
      conditional,
      marginal: () => averaged(design, parameters),
      zero: () => zeroEffect(design, parameters),
    }),
  });
  return columns;
}
