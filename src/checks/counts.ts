import { addTerm } from "../formula/edit.js";
import { printName } from "../formula/print.js";
import { weightedSum } from "../residuals/nodes.js";
import { CountContrasts, LAW } from "./count-contrasts.js";
import { twoSided, unskewed } from "./evidence.js";
import type { PosteriorGrid } from "./grid.js";
import { clusterAt, SMALL_CLUSTER } from "./outliers.js";
import type { Panel } from "./panel.js";
import type { Probe, Remedy } from "./probe.js";
import type { Response } from "./response.js";
import { tiedShare } from "./time.js";
import { ratioText, rounded } from "./wording.js";

/** Sums over the rows, each a posterior mean. */
interface CountSums {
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

function countSums(panel: Panel, grid: PosteriorGrid, outliers: Set<number>): CountSums {
  const { integrand } = grid;
  const { y, weights, zero: zeroModel } = integrand.rows;
  const contrasts = new CountContrasts(panel);
  const shares = panel.residualVariances();
  const [scores, outlying, kept] = [new Float64Array(2), new Float64Array(2), new Float64Array(2)];
  const [law, lost] = [new Float64Array(LAW.size), new Float64Array(LAW.size)];
  const sums: CountSums = { scores, outlying, law, kept, lost, pearson: 0, rows: 0, expectedZeros: 0 };
  const unit = contrasts.lawsFor(1);
  let spreads = new Float64Array(0);
  let zeros = spreads;
  grid.sweep((_, from, to, count) => {
    const { posterior } = integrand;
    if (spreads.length < count) [spreads, zeros] = [new Float64Array(count), new Float64Array(count)];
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
    const spread = weightedSum(posterior, spreads, 0, count);
    const zero = weightedSum(posterior, zeros, 0, count);
    const theta = weightedSum(posterior, thetas, 0, count);
    scores[0] += spread;
    scores[1] += zero;
    for (let k = 0; k < count; k++) {
      if (posterior[k] < 1e-9) continue;
      lost[LAW.spread] += posterior[k] * (spreads[k] - spread) ** 2;
      lost[LAW.zero] += posterior[k] * (zeros[k] - zero) ** 2;
      lost[LAW.zeroTheta] += posterior[k] * (zeros[k] - zero) * (thetas[k] - theta);
      lost[LAW.theta] += posterior[k] * (thetas[k] - theta) ** 2;
    }
  }, panel.family.dispersion !== undefined);
  return sums;
}

/** Past this θ, a negative binomial is a Poisson, and θ is not free to move. */
const POISSON_LIKE = 1e4;

/** Do the counts vary more or less than the family allows, and are there too many or too few zeros? */
export function countProbes(response: Response, outliers: number[]): { probe: Probe; withoutOutliers: number }[] {
  const { design, family, parameters } = response;
  const panel = response.panel();
  const binomial = family.name === "binomial";
  if (!panel.grid || (binomial && !design.weights)) return [];
  const { starts } = panel;
  // A wild count moves its cluster's effect, and with it the other rows of a small cluster.
  const moved = outliers.flatMap((row) => {
    const [from, to] = [starts[clusterAt(starts, row)], starts[clusterAt(starts, row) + 1]];
    return to - from > SMALL_CLUSTER ? [row] : Array.from({ length: to - from }, (_, k) => from + k);
  });
  const sums = countSums(panel, panel.grid, new Set(moved));
  const { scores, outlying, law, kept, lost } = sums;
  const left = law.map((moment, c) => moment - lost[c]);
  const found: { probe: Probe; withoutOutliers: number }[] = [];
  const add = (contrast: 0 | 1, explained: number, make: (z: number) => Omit<Probe, "p" | "strength">): void => {
    const at = contrast ? LAW.zero : LAW.spread;
    const sd = Math.sqrt(Math.max(left[at], kept[contrast]) * (1 - explained));
    const skewness = law[at + 1] / (law[at] ** 1.5 * Math.sqrt(kept[contrast] / law[at]));
    // Where rare events make the sum skewed, it is also lumpy: half a lump is allowed for.
    const deviate = (score: number) =>
      unskewed(
        Math.sign(score) * Math.max(0, Math.abs(score) / sd - Math.max(0, Math.abs(skewness) - 0.5) / 2),
        skewness,
      );
    const z = deviate(scores[contrast]);
    if (!(sd > 0 && Number.isFinite(z))) return;
    const rest = deviate(scores[contrast] - outlying[contrast]);
    found.push({ probe: { ...make(z), ...twoSided(z) }, withoutOutliers: rest * z > 0 ? twoSided(rest).p : 1 });
  };
  if (panel.clusterCount < design.y.length) add(0, 0, (z) => dispersionProbe(response, sums, z));
  if (binomial || design.zero) return found;
  const isFree = family.dispersion && parameters.logDispersion < Math.log(POISSON_LIKE);
  const explained = isFree ? left[LAW.zeroTheta] ** 2 / (left[LAW.theta] * left[LAW.zero]) : 0;
  add(1, explained > 0 ? Math.min(explained, 0.9) : 0, (z) => zerosProbe(response, sums, z));
  return found;
}

function dispersionProbe(response: Response, sums: CountSums, z: number): Omit<Probe, "p" | "strength"> {
  const { family, design, variables, time, primary, formula } = response;
  const rowEffect = (): Remedy[] => {
    const apart = [time ?? [], ...variables]
      .flat()
      .find(({ name, values }) => design.table.columns.has(name) && tiedShare(values, design.groups[primary]) === 0);
    const columns = [...design.coding.groups[primary].columns, apart?.name ?? ""].map(printName);
    return apart ? [{ change: { formula: addTerm(formula, `(1 | ${columns.join(":")})`) } }] : [];
  };
  // Shrinkage pulls the posterior mean of the Pearson statistic towards 1.
  const value = Math.max(0, 1 + ((sums.pearson / sums.rows - 1) * sums.law[LAW.spread] ** 0.5) / sums.kept[0] ** 0.5);
  return {
    check: "dispersion",
    target: "conditional",
    claim: `the counts vary more or less than the ${family.name} family allows`,
    explain: () => ({
      message: `The counts vary ${z > 0 ? "more" : "less"} than the ${family.name} family allows: within a cluster their variance is about ${ratioText(value)} times the model's.`,
      effect: {
        value,
        measure: "variance within clusters, observed over expected",
        negligible: Math.abs(value - 1) < 0.05,
      },
      advice:
        z > 0
          ? "Standard errors are too small: add a random effect with a level for each row."
          : "Standard errors of effects within clusters are too large, which errs on the safe side.",
    }),
    remedies: () =>
      z < 0 ? [] : [...(family.name === "poisson" ? [{ change: { family: "negbin" as const } }] : []), ...rowEffect()],
  };
}

function zerosProbe({ design }: Response, { expectedZeros }: CountSums, z: number): Omit<Probe, "p" | "strength"> {
  const observed = design.y.reduce((total, y) => total + +(y === 0), 0);
  const value = observed / expectedZeros;
  return {
    check: "zeros",
    target: "conditional",
    claim: "there are too many or too few zeros",
    explain: () => ({
      message: `There are too ${z > 0 ? "many" : "few"} zeros: ${observed}, where the model expects ${rounded(expectedZeros)}.`,
      effect: {
        value,
        measure: "zeros, observed over expected",
        negligible: Math.abs(observed - expectedZeros) < Math.min(0.005 * design.y.length, 0.1 * expectedZeros),
      },
      advice: "If a zero cannot be recorded, or arises in a way of its own, the family does not describe these counts.",
    }),
    remedies: () => [...(z > 0 ? [{ change: { zero: "~ 1" } }] : []), { change: { zero: "~ 1", zeroModel: "hurdle" } }],
  };
}
