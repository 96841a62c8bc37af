import type { Design } from "../../model/design.js";
import type { Parameters } from "../../model/parameters.js";
import { cholesky, invert, invertLower, semidefiniteFactor, solve } from "../../numeric/cholesky.js";
import { identity, type Matrix, multiply, times, transpose, zeros } from "../../numeric/matrix.js";
import { type Effects, estimateEffects } from "../../posterior/effects.js";
import type { ClusterPriors } from "./linear-predictor.js";

/**
 * More data should add precision. Where a posterior is far from normal, the difference of two can say that they take
 * away more than this share of the prior's. It is then ignored, and only the shift of the mean is kept.
 */
const MOST_LOST = 0.25;

/**
 * The distribution of a marker's effects given all else that is known of a subject: the event time and the other
 * markers. It is the normal that turns the posterior given this marker alone into the posterior given everything.
 * With b = Λu, and P and h the precision and P times the mean of u, it has P_all − P_own + I and h_all − h_own.
 * Also returns the marker's own square Λ, and the number of subjects whose posteriors have no precision. Those keep the
 * prior N(0, D).
 */
export async function cavityOf(
  design: Design,
  parameters: Parameters,
  all: Effects,
): Promise<{ factor: Matrix; prior: ClusterPriors; failures: number }> {
  const [wide] = parameters.factors;
  const size = wide.rows;
  const square = (values: Float64Array): Matrix => ({ rows: size, columns: size, values });
  const factor = square(
    semidefiniteFactor(multiply(wide, transpose(wide)).values, size, Infinity) ?? identity(size).values,
  );
  const alone = { ...parameters, factors: [factor] };
  const own = await estimateEffects(design, alone, "mean");

  // A coordinate that a singular Λ does not use keeps its prior.
  const isUsed = (a: number) =>
    factor.values[a * size + a] > 1e-6 * Math.hypot(...factor.values.subarray(a * size, (a + 1) * size));
  const used = Array.from({ length: size }, (_, a) => isUsed(a));
  const padded = factor.values.map((value, at) => (at % (size + 1) === 0 && !used[at % size] ? 1 : value));
  const inverse = square(invertLower(padded, size).map((value, at) => (used[Math.floor(at / size)] ? value : 0)));
  const back = transpose(inverse);

  const subjects = all.estimates[0].rows;
  const prior = { means: zeros(subjects, size), roots: zeros(subjects, size * size) };
  const [half, covariance, root] = [zeros(size, size), zeros(size, size), zeros(size, size)];
  const [mean, shift, part] = [new Float64Array(size), new Float64Array(size), new Float64Array(size * size)];
  const precision = new Float64Array(size * size);
  const unit = identity(size).values;
  const include = ({ estimates, covariances }: Effects, i: number, sign: number): boolean => {
    multiply(inverse, square(covariances[0].values.subarray(i * size * size)), half);
    const { values } = multiply(half, back, covariance);
    for (let a = 0; a < size; a++) if (!used[a]) values[a * size + a] = 1;
    if (!cholesky(values, size)) return false;
    invert(values, size, part);
    solve(values, size, times(inverse, estimates[0].values.subarray(i * size), undefined, mean));
    for (let a = 0; a < size; a++) shift[a] += sign * mean[a];
    for (let k = 0; k < part.length; k++) precision[k] += sign * part[k];
    return true;
  };
  let failures = 0;
  for (let i = 0; i < subjects; i++) {
    precision.set(unit);
    shift.fill(0);
    const isKnown = include(all, i, 1) && include(own, i, -1);
    if (
      !isKnown ||
      !cholesky(
        precision.map((value, k) => value - (1 - MOST_LOST) * unit[k]),
        size,
      )
    ) {
      const moved = mean.map((_, a) => all.estimates[0].values[i * size + a] - own.estimates[0].values[i * size + a]);
      // `part` holds the precision given this marker alone.
      shift.set(isKnown ? times(square(part), times(inverse, moved)) : moved.fill(0));
      precision.set(unit);
      failures += isKnown ? 0 : 1;
    }
    cholesky(precision, size);
    solve(precision, size, shift);
    prior.means.values.set(times(factor, shift, undefined, mean), i * size);
    prior.roots.values.set(
      multiply(factor, transpose(square(invertLower(precision, size, part))), root).values,
      i * size * size,
    );
  }
  return { factor, prior, failures };
}
