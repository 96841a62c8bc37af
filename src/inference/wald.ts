import { InputError } from "../errors.js";
import { type DfBasis, fReference } from "../model/degrees-of-freedom.js";
import { covarianceRoot } from "../numeric/cholesky.js";
import { chiSquareTail, fTail } from "../numeric/distributions.js";
import { crossProduct, dot, matrixOf, transpose } from "../numeric/matrix.js";

/** Coefficients with a root of their covariance. A `dfBasis` makes tests F tests. */
export interface TestedCoefficients {
  estimates: Float64Array;
  directions: Float64Array[];
  dfBasis?: DfBasis;
  /** The places of those that have no finite estimate, as under separation. */
  unbounded?: number[];
}

export interface WaldTest {
  test: "F" | "chi-square";
  statistic: number;
  df: number;
  denominatorDf?: number;
  p: number;
}

/** A contrast with less than this share of its variance left by the others has none: a sandwich has the rank of its clusters. */
const SINGULAR = 1e-14;

/** A linear function cᵀβ, with its slope along each direction: the inner product of two slopes is a covariance. */
interface Linear {
  contrast: Float64Array;
  slopes: Float64Array;
}

/** The residual of a function after regression on some uncorrelated ones. Gram–Schmidt is done twice, to keep its accuracy. */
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

/** Tests that the contrasts are all zero, in the model where those in `ignored` are zero. */
export function waldTest(
  coefficients: TestedCoefficients,
  contrasts: Float64Array[],
  ignored: Float64Array[],
): WaldTest {
  const { estimates, directions, dfBasis } = coefficients;
  const along =
    (root: Float64Array[]) =>
    (contrast: Float64Array): Linear => ({
      contrast,
      slopes: Float64Array.from(root, (direction) => dot(contrast, direction)),
    });
  // The model's own covariance says what is tested, so the options `df` and `se` change only how.
  const inModel = along(dfBasis ? covarianceRoot(dfBasis.covariance, estimates.length) : directions);
  const others = decorrelate(ignored.map(inModel));
  const tested = contrasts.map((contrast) => along(directions)(adjust(inModel(contrast), others).contrast));
  const df = tested.length;
  let squares = 0;
  decorrelate(tested).forEach(({ contrast, slopes }, k) => {
    if (dot(slopes, slopes) < SINGULAR * dot(tested[k].slopes, tested[k].slopes))
      throw new InputError(`The clusters are too few for a robust test of ${df} coefficients at once. Use se "model".`);
    squares += dot(contrast, estimates) ** 2 / dot(slopes, slopes);
  });
  if (!dfBasis) return { test: "chi-square", statistic: squares, df, p: chiSquareTail(squares, df) };
  const covariance = crossProduct(
    transpose(
      matrixOf(
        tested.map(({ slopes }) => slopes),
        directions.length,
      ),
    ),
  );
  const rows = matrixOf(
    tested.map(({ contrast }) => contrast),
    estimates.length,
  );
  const { denominatorDf, scale } = fReference(dfBasis, rows, covariance);
  const statistic = (scale * squares) / df;
  return { test: "F", statistic, df, denominatorDf, p: fTail(statistic, df, denominatorDf) };
}
