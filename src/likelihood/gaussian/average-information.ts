import type { Shard } from "../../model/shard.js";
import { crossProduct, mirror, times, zeros } from "../../numeric/matrix.js";
import { addLoadedEffects, sumByEffect } from "../sparse/loadings.js";
import { bilinear, type LinearSystem } from "./linear-system.js";

/**
 * The average of the observed and the expected information, ½ fᵢᵀPfⱼ with fᵢ = (∂V/∂θᵢ)Py (Gilmour, Thompson and
 * Cullis 1995), for the system just solved with Λ/σ, where β̂ has `covariance` × σ². Entry (r, c) of Λ has f = z_r û_c + a_c (ZᵀPy)_r, and a variance
 * coefficient has Py times the slope of log σ²ⱼ. `variances` are the rows'.
 */
export function averageInformation(
  { layout, errors }: Shard,
  system: LinearSystem,
  { sigma, covariance }: { sigma: number; covariance: Float64Array },
  variances: Float64Array,
) {
  const { structure, random, loadings, modes, residuals, contrast } = system;
  const { size } = layout;
  const { effects, width } = structure;
  const p = contrast.length - 1;
  const sums = times(system.sums, contrast);
  const variates = zeros(residuals.length, size);
  const { values } = variates;
  // fᵀV⁻¹X. That of the error variance is too small beside its information to matter.
  const withFixed = new Float64Array(size * p);
  for (const [group, { at, rows, columns }] of layout.factors.entries()) {
    const { column, firsts } = structure.factors[group];
    for (const [e, row] of rows.entries()) {
      const unit = 1 / sigma ** 2;
      for (let to = at + e, r = column + row, gap = columns[e] - row; to < values.length; to += size, r += width)
        values[to] = unit * (random[r] * modes[effects[r + gap]] + loadings[r + gap] * sums[effects[r]]);
      for (const first of firsts) {
        const [r, c] = [first + row, first + columns[e]];
        for (let d = 0; d < p; d++)
          withFixed[(at + e) * p + d] +=
            unit * (system.sums.values[r * (p + 1) + d] * modes[c] + system.effects.values[c * (p + 1) + d] * sums[r]);
      }
    }
  }
  const { variance, link, weights } = errors;
  const { at, size: count } = layout.variance;
  for (let j = 0; j < residuals.length; j++) {
    const scaled = residuals[j] / (variance && link === "identity" ? variances[j] * (weights?.[j] ?? 1) : sigma);
    for (let c = 0; c < count; c++)
      values[j * size + at + c] = variance ? scaled * variance.values[j * count + c] : scaled;
  }

  const absorbed = zeros(structure.matrix.size, size);
  structure.matrix.solve(sumByEffect(structure, loadings, values, size, absorbed.values), size);
  addLoadedEffects(structure, loadings, absorbed.values, size, values, -1);
  const penalties = crossProduct(absorbed);
  const information = crossProduct(variates).map((value, place) => {
    const [i, j] = [Math.floor(place / size), place % size];
    return (value + penalties[place] - bilinear(covariance, p, withFixed, i * p, withFixed, j * p)) / 2;
  });
  return mirror(information, size);
}
