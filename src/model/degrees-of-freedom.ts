// The degrees of freedom of t and F tests of a Gaussian model's coefficients, by whichever method the fit was asked for.
// The matching covariance needs no such door: the estimates' directions are a root of it.
import { cholesky, invertLower } from "../numeric/cholesky.js";
import { symmetricEigen } from "../numeric/eigen.js";
import { dot, type Matrix, multiply, rowsOf, times, transpose } from "../numeric/matrix.js";
import { sum } from "../numeric/summary.js";
import { type Leverages, robustDf } from "./leverages.js";

/** What the degrees of freedom are computed from. Plain data, in the user's units. */
export type DfBasis = SlopeBasis | ClusterBasis;

interface SlopeBasis {
  method: "satterthwaite" | "kenward-roger";
  /** Φ = (XᵀV⁻¹X)⁻¹, with no adjustment. */
  covariance: Float64Array;
  /** The slopes of Φ along a root of the covariance of the variance parameters. */
  slopes: Float64Array[];
}

interface ClusterBasis {
  method: "cr2";
  covariance: Float64Array;
  coefficientDf: Float64Array;
  /** They describe single clusters, so a saved model does not have them. */
  leverages?: Leverages;
}

/** cᵀMc, for the c that starts at `at`. */
function quadratic(matrix: Float64Array, size: number, contrast: Float64Array, at: number): number {
  let total = 0;
  for (let i = 0; i < size; i++) {
    const weight = contrast[at + i];
    for (let j = 0; weight !== 0 && j < size; j++) total += weight * matrix[i * size + j] * contrast[at + j];
  }
  return total;
}

/**
 * The degrees of freedom of cᵀβ̂, where c starts at `at`: Satterthwaite's 2v²/Var(v̂) for its variance v. For one contrast
 * Kenward and Roger's are the same. Without its leverages, CR2 gives the fewest of those of the coefficients in c.
 */
export function contrastDf(basis: DfBasis, contrast: Float64Array, at = 0): number {
  const size = Math.round(Math.sqrt(basis.covariance.length));
  if (basis.method === "cr2") {
    if (basis.leverages) return robustDf(basis.leverages, contrast.subarray(at, at + size));
    return Math.min(...basis.coefficientDf.filter((_, j) => contrast[at + j] !== 0));
  }
  const variance = quadratic(basis.covariance, size, contrast, at);
  let spread = 0;
  for (const slope of basis.slopes) spread += (quadratic(slope, size, contrast, at) / variance) ** 2;
  return spread > 0 ? 2 / spread : Number.POSITIVE_INFINITY;
}

/** Past this, a 95% interval is within about a thousandth of its length under the normal distribution. */
const AMPLE_DF = 1000;

/** For very many contrasts. CR2 takes a pass over the clusters for each, which is spared where it would change nothing. */
export function forManyContrasts(basis: DfBasis): DfBasis {
  const isAmple = basis.method === "cr2" && basis.coefficientDf.every((df) => df > AMPLE_DF);
  return isAmple ? { ...basis, leverages: undefined } : basis;
}

/** `scale` times Wald's statistic over q is compared with F(q, `denominatorDf`). */
export interface FReference {
  denominatorDf: number;
  scale: number;
}

/** For the test that q contrasts, the rows of L, are all zero. `covariance` is theirs, as the fit reports it. */
export function fReference(basis: DfBasis, contrasts: Matrix, covariance: Float64Array): FReference {
  if (contrasts.rows === 1) return { denominatorDf: contrastDf(basis, contrasts.values), scale: 1 };
  const adjusted = basis.method === "kenward-roger" ? kenwardRoger(basis, contrasts) : undefined;
  return adjusted ?? { denominatorDf: faiCornelius(basis, contrasts, covariance), scale: 1 };
}

/**
 * Fai and Cornelius (1996): with νₘ the degrees of freedom of the q principal contrasts, the F whose mean is that of
 * Σ tₘ²/q has 2E/(E − q), where E = Σ νₘ/(νₘ − 2).
 */
function faiCornelius(basis: DfBasis, contrasts: Matrix, covariance: Float64Array): number {
  const q = contrasts.rows;
  const axes = rowsOf({ rows: q, columns: q, values: symmetricEigen(covariance, q).vectors });
  const turned = transpose(contrasts);
  const dfs = axes.map((axis) => contrastDf(basis, times(turned, axis)));
  if (dfs.some((df) => df <= 2)) return Math.min(...dfs);
  return 2 + q / sum(dfs.map((df) => 1 / (df - 2)));
}

/**
 * Kenward and Roger (1997), section 4, in their symbols: the scaled F that has the statistic's approximate mean and
 * variance. Undefined where there is no such F, as happens with four degrees of freedom or fewer in unbalanced data.
 */
function kenwardRoger({ covariance, slopes }: SlopeBasis, contrasts: Matrix): FReference | undefined {
  const { rows: q, columns: size } = contrasts;
  const between = (rows: Matrix, values: Float64Array) =>
    multiply(multiply(rows, { rows: size, columns: size, values }), transpose(rows)).values;
  const factor = between(contrasts, covariance);
  if (!cholesky(factor, q)) return undefined;
  const standardized = multiply({ rows: q, columns: q, values: invertLower(factor, q) }, contrasts);
  const changes = slopes.map((slope) => between(standardized, slope));
  const a1 = sum(changes.map((change) => sum(change.filter((_, at) => at % (q + 1) === 0)) ** 2));
  const a2 = sum(changes.map((change) => dot(change, change)));
  // Here the covariance is known up to one factor, so the F test is exact. The general formula would be 0/0 at 2 or 4 df.
  if (a1 >= q * a2 * (1 - 1e-6)) return { denominatorDf: (2 * q) / a2, scale: 1 };

  const b = (a1 + 6 * a2) / (2 * q);
  const g = ((q + 1) * a1 - (q + 4) * a2) / ((q + 2) * a2);
  const [c1, c2, c3] = [g, q - g, q + 2 - g].map((value) => value / (3 * q + 2 * (1 - g)));
  const mean = 1 / (1 - a2 / q);
  const variance = ((2 / q) * (1 + c1 * b)) / ((1 - c2 * b) ** 2 * (1 - c3 * b));
  const denominatorDf = 4 + (q + 2) / ((q * variance) / (2 * mean * mean) - 1);
  const scale = denominatorDf / (mean * (denominatorDf - 2));
  return denominatorDf > 0 && scale > 0 && Number.isFinite(scale) ? { denominatorDf, scale } : undefined;
}
