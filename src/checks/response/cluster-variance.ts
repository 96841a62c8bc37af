import { logGamma } from "../../numeric/special.js";
import { withTerms } from "../fixes/edits.js";
import { chiSquareSkewness, oneSided, unskewed } from "../score-tests/evidence.js";
import type { WorkingModel } from "../score-tests/working-model.js";
import type { TestResult } from "../test-result.js";
import { ratioText } from "../wording.js";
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
function unequalSquares(working: WorkingModel): { z: number; variance: number } | undefined {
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
  return { z: unskewed(excess / Math.sqrt(variance), chiSquareSkewness([weights])), variance: excess / slope };
}

/** For each grouping factor of a Gaussian response: do its clusters differ in the variance of their errors? */
export function clusterVariance(response: CheckedResponse): TestResult[] {
  return response.repeated.flatMap((group): TestResult[] => {
    const working = response.workingModel(group);
    const subject = { check: "cluster-variance", group: working.name } as const;
    const test = unequalSquares(working);
    if (!test) return response.skip(subject, "its clusters have too few rows to show a variance each");
    const value = Math.exp(Math.sqrt(Math.max(test.variance, 0)) / 2);
    const variance = withTerms(response.design.coding.options.variance, `(1 | ${response.spellGroup(group)})`);
    return [
      {
        ...subject,
        target: "conditional",
        ...oneSided(test.z),
        claim: `the error variance differs between levels of ${working.name}`,
        explain: () => ({
          message: `The error variance differs between levels of ${working.name}: one's own SD is typically off the common one by a factor of ${ratioText(value)}.`,
          effect: {
            value,
            measure: "typical factor between a cluster's error SD and the common one",
            negligible: value < 1.1,
          },
          advice: "Prediction intervals are too wide for some clusters and too narrow for others.",
        }),
        remedies: () => [{ change: { variance, varianceLink: undefined, method: undefined, df: undefined } }],
      },
    ];
  });
}
