import { dotAt, withRoom } from "../../numeric/matrix.js";
import type { PosteriorGrid } from "../score-tests/posterior-grid.js";
import type { WorkingModel } from "../score-tests/working-model.js";
import { CountContrasts, LAW } from "./count-contrasts.js";

/** HazardSums over the rows, each a posterior mean. */
export interface CountSums {
  /** The scores of the two contrasts, and what the outlying rows give to each. */
  scores: Float64Array;
  outlying: Float64Array;
  /** The rows' moments, as in `LAW`. */
  law: Float64Array;
  /** The variances times the squared share that a residual keeps: about what integrating the effects leaves. */
  kept: Float64Array;
  /** The posterior covariances of a cluster's sums: the information lost to its effects, as in `LAW`. */
  lost: Float64Array;
  pearson: number;
  rows: number;
  expectedZeros: number;
}

/** `outliers` are sorted rows. */
export function countSums(working: WorkingModel, grid: PosteriorGrid, outliers: Set<number>): CountSums {
  const { integrand } = grid;
  const { y, weights, zero: zeroModel } = integrand.rows;
  const contrasts = new CountContrasts(working);
  const shares = working.residualVariances();
  const [scores, outlying, kept] = [new Float64Array(2), new Float64Array(2), new Float64Array(2)];
  const [law, lost] = [new Float64Array(LAW.size), new Float64Array(LAW.size)];
  const sums: CountSums = { scores, outlying, law, kept, lost, pearson: 0, rows: 0, expectedZeros: 0 };
  const unit = contrasts.lawsFor(1);
  let spreads: Float64Array = new Float64Array(0);
  let zeros = spreads;
  grid.sweep((_, from, to, count) => {
    const { posterior } = integrand;
    spreads = withRoom(spreads, count);
    zeros = withRoom(zeros, count);
    for (let k = 0; k < count; k++) spreads[k] = zeros[k] = 0;
    for (let j = from; j < to; j++) {
      const trials = weights ? weights[j] : 1;
      if ((zeroModel && y[j] === 0) || (weights && trials < 1.5)) continue;
      const { table, trials: near } = weights ? contrasts.lawsFor(trials) : unit;
      const etas = grid.predictorAt(j, count);
      const events = Math.round(y[j] * trials);
      const isOutlier = outliers.has(j);
      sums.rows++;
      for (let k = 0; k < count; k++) {
        const weight = posterior[k];
        if (weight < 1e-9) continue;
        const at = contrasts.lawAt(table, near, etas[k]);
        for (let c = 0; c < LAW.size; c++) law[c] += weight * table[at + c];
        kept[0] += weight * table[at + LAW.spread] * shares[j] * shares[j];
        kept[1] += weight * table[at + LAW.zero] * shares[j] * shares[j];
        contrasts.evaluate(events, trials, etas[k]);
        spreads[k] += contrasts.spread;
        zeros[k] += contrasts.zero;
        sums.expectedZeros += weight * contrasts.zeroChance;
        if (contrasts.variance > 1e-9) sums.pearson += (weight * (events - contrasts.mean) ** 2) / contrasts.variance;
        if (!isOutlier) continue;
        outlying[0] += weight * contrasts.spread;
        outlying[1] += weight * contrasts.zero;
      }
    }
    const thetas = integrand.sums.dispersionScores;
    const spread = dotAt(posterior, 0, spreads, 0, count);
    const zero = dotAt(posterior, 0, zeros, 0, count);
    const theta = dotAt(posterior, 0, thetas, 0, count);
    scores[0] += spread;
    scores[1] += zero;
    for (let k = 0; k < count; k++) {
      if (posterior[k] < 1e-9) continue;
      lost[LAW.spread] += posterior[k] * (spreads[k] - spread) ** 2;
      lost[LAW.zero] += posterior[k] * (zeros[k] - zero) ** 2;
      lost[LAW.zeroTheta] += posterior[k] * (zeros[k] - zero) * (thetas[k] - theta);
      lost[LAW.theta] += posterior[k] * (thetas[k] - theta) ** 2;
    }
  }, working.family.dispersion !== undefined);
  return sums;
}
