import { logGamma } from "../../numeric/special.js";
import { chiSquareSkewness, unskewed } from "../score-tests/evidence.js";
import type { Deviate } from "../score-tests/row-scores.js";
import type { WorkingModel } from "../score-tests/working-model.js";
import type { TestResult } from "../test-result.js";
import { ratioText } from "../wording.js";
import { clusterResults } from "./auxiliary-trends.js";
import type { CheckedResponse } from "./checked-response.js";

/** A cluster's weight grows with its degrees of freedom up to this many, so that one huge cluster does not decide. */
const FULL_WEIGHT = 20;
const FEWEST_CLUSTERS = 3;

/** Each cluster's sum of squared residuals about its own effects, fitted as if fixed, and its degrees of freedom. */
function withinSquares({ basis, residuals, starts, dimension }: WorkingModel): { squares: number[]; dfs: number[] } {
  const [squares, dfs]: number[][] = [[], []];
  const axes = basis.values.slice();
  const left = residuals.slice();
  for (let i = 0; i < starts.length - 1; i++) {
    const [from, to] = [starts[i], starts[i + 1]];
    let df = to - from;
    // Gram–Schmidt on the effects' columns, each of which is taken out of the later ones and of the residuals.
    for (let a = 0; a < dimension; a++) {
      let [length, original, along] = [0, 0, 0];
      for (let j = from; j < to; j++) {
        length += axes[j * dimension + a] ** 2;
        original += basis.values[j * dimension + a] ** 2;
        along += axes[j * dimension + a] * left[j];
      }
      if (!(length > 1e-10 * original)) continue;
      df--;
      for (let j = from; j < to; j++) left[j] -= (along / length) * axes[j * dimension + a];
      for (let b = a + 1; b < dimension; b++) {
        let overlap = 0;
        for (let j = from; j < to; j++) overlap += axes[j * dimension + a] * axes[j * dimension + b];
        for (let j = from; j < to; j++) axes[j * dimension + b] -= (overlap / length) * axes[j * dimension + a];
      }
    }
    if (df < 2) continue;
    let total = 0;
    for (let j = from; j < to; j++) total += left[j] ** 2;
    squares.push(total);
    dfs.push(df);
  }
  return { squares, dfs };
}

/** The mean and SD of the cube root of χ²/df, which is close to normal (Wilson and Hilferty 1931). */
function cubeRootMoments(df: number): { mean: number; sd: number } {
  const moment = (k: number) => Math.exp(logGamma(df / 2 + k / 3) - logGamma(df / 2) - (k / 3) * Math.log(df / 2));
  return df > 1000
    ? { mean: 1 - 2 / (9 * df), sd: Math.sqrt(2 / (9 * df)) }
    : { mean: moment(1), sd: Math.sqrt(moment(2) - moment(1) ** 2) };
}

/**
 * A test like Bartlett's. Each cluster's variance, over the pooled one, becomes a normal deviate tᵢ, and Σ wᵢ(tᵢ² − 1) is
 * large if they differ. A variance τ² of the log variances makes E tᵢ² about 1 + τ² dfᵢ/2.
 */
function unequalSquares(working: WorkingModel): Deviate | undefined {
  const { squares, dfs } = withinSquares(working);
  if (dfs.length < FEWEST_CLUSTERS) return undefined;
  const total = dfs.reduce((sum, df) => sum + df);
  const pooled = squares.reduce((sum, square) => sum + square) / total;
  const moments = new Map([...new Set(dfs)].map((df) => [df, cubeRootMoments(df)]));
  const weights = Float64Array.from(dfs, (df) => Math.min(df, FULL_WEIGHT) * (1 - df / total));
  let [excess, variance, slope] = [0, 0, 0];
  dfs.forEach((df, i) => {
    const { mean = 1, sd = 1 } = moments.get(df) ?? {};
    const deviate = (Math.cbrt(squares[i] / (df * pooled)) - mean) / sd;
    // Pooling takes the share df/total from a deviate's variance.
    excess += weights[i] * (deviate ** 2 / (1 - df / total) - 1);
    variance += (2 * weights[i] ** 2) / (1 - df / total);
    slope += (weights[i] * df) / 2;
  });
  return { z: unskewed(excess / Math.sqrt(variance), chiSquareSkewness([weights])), estimate: excess / slope };
}

/** For each grouping factor of a continuous response: do its clusters differ in the variance of their errors? */
export function clusterVariance(response: CheckedResponse): TestResult[] {
  if (response.family.categorical)
    return response.skip({ check: "cluster-variance" }, "mixlens has no test of the spread of an ordinal response");
  return clusterResults(response, {
    check: "cluster-variance",
    option: response.spreadOption,
    what: "the error variance",
    test: (group) =>
      response.isLinear
        ? unequalSquares(response.workingModel(group))
        : response.rowMoments(group).spread?.clusterTest(),
    explain(sd) {
      const value = Math.exp(sd / 2);
      return {
        size: `one's own SD is typically off the common one by a factor of ${ratioText(value)}`,
        effect: {
          value,
          measure: "typical factor between a cluster's error SD and the common one",
          negligible: value < 1.1,
        },
        advice: "Prediction intervals are too wide for some clusters and too narrow for others.",
      };
    },
  });
}
