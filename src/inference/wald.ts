import { satterthwaite } from "../model/satterthwaite.js";
import { chiSquareTail, fTail } from "../numeric/distributions.js";
import { symmetricEigen } from "../numeric/eigen.js";
import { dot } from "../numeric/matrix.js";

/** Coefficients with a root of their covariance. `covarianceSlopes` make tests F tests. */
export interface Coefficients {
  estimates: Float64Array;
  directions: Float64Array[];
  covarianceSlopes?: Float64Array[];
}

export interface WaldTest {
  test: "F" | "chi-square";
  statistic: number;
  df: number;
  denominatorDf?: number;
  p: number;
}

/** A linear function cᵀβ, with its slope along each direction: the inner product of two slopes is a covariance. */
interface Linear {
  contrast: Float64Array;
  slopes: Float64Array;
}

/** What is left of a function once its regression on some uncorrelated ones is taken off. Twice, for accuracy. */
function adjust(linear: Linear, others: Linear[]): Linear {
  const [contrast, slopes] = [linear.contrast.slice(), linear.slopes.slice()];
  for (const other of [...others, ...others]) {
    const along = dot(slopes, other.slopes) / dot(other.slopes, other.slopes);
    for (let k = 0; k < slopes.length; k++) slopes[k] -= along * other.slopes[k];
    for (let j = 0; j < contrast.length; j++) contrast[j] -= along * other.contrast[j];
  }
  return { contrast, slopes };
}

function decorrelate(functions: Linear[]): Linear[] {
  const done: Linear[] = [];
  for (const linear of functions) done.push(adjust(linear, done));
  return done;
}

/**
 * Fai and Cornelius: with νₘ the degrees of freedom of the q principal contrasts, the F whose mean is that of Σ tₘ²/q
 * has 2E/(E − q), where E = Σ νₘ/(νₘ − 2).
 */
function denominatorDf(tested: Linear[], covarianceSlopes: Float64Array[]): number {
  const q = tested.length;
  const covariance = Float64Array.from({ length: q * q }, (_, at) =>
    dot(tested[at % q].slopes, tested[Math.floor(at / q)].slopes),
  );
  const { vectors } = symmetricEigen(covariance, q);
  const dfs = tested.map((_, m) => {
    const mix = (part: keyof Linear) =>
      tested[0][part].map((_, j) =>
        tested.reduce((total, linear, k) => total + vectors[m * q + k] * linear[part][j], 0),
      );
    const slopes = mix("slopes");
    return satterthwaite(covarianceSlopes, dot(slopes, slopes), mix("contrast"));
  });
  if (dfs.some((df) => df <= 2)) return Math.min(...dfs);
  return 2 + q / dfs.reduce((total, df) => total + 1 / (df - 2), 0);
}

/** Tests that the contrasts are all zero, in the model where those in `ignored` are zero. */
export function waldTest(coefficients: Coefficients, contrasts: Float64Array[], ignored: Float64Array[]): WaldTest {
  const { estimates, directions, covarianceSlopes } = coefficients;
  const linearOf = (contrast: Float64Array): Linear => ({
    contrast,
    slopes: Float64Array.from(directions, (direction) => dot(contrast, direction)),
  });
  const others = decorrelate(ignored.map(linearOf));
  const tested = contrasts.map((contrast) => adjust(linearOf(contrast), others));
  const df = tested.length;
  const squares = decorrelate(tested).reduce(
    (total, { contrast, slopes }) => total + dot(contrast, estimates) ** 2 / dot(slopes, slopes),
    0,
  );
  if (!covarianceSlopes) return { test: "chi-square", statistic: squares, df, p: chiSquareTail(squares, df) };
  const below = denominatorDf(tested, covarianceSlopes);
  return { test: "F", statistic: squares / df, df, denominatorDf: below, p: fTail(squares / df, df, below) };
}
