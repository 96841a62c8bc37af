import { type SerialRows, typicalInterval } from "./error-design.js";
import type { VisitForm } from "./forms.js";
import { visitPatterns } from "./patterns.js";
import { CovarianceLayout } from "./structures.js";

/** A search for a Markov correlation starts with this one between rows that are a typical distance apart. */
const TYPICAL_CORRELATION = 0.3;
/** At this raw value, exp(−exp(raw) × distance) is below 1e-9 for every distance of 1 or more. */
const UNCORRELATED = Math.log(21);

/** The block `correlation` of errors with equal SDs and no correlation. */
export function independentErrors({ shape, gaps }: SerialRows): Float64Array {
  const { form, size, ratioCount } = new CovarianceLayout(shape);
  const block = new Float64Array(size);
  if (!form.markov || !form.continuous) return block;
  const shortest = gaps.reduce((least, gap) => Math.min(least, gap));
  return block.fill(UNCORRELATED - Math.log(shortest), ratioCount);
}

/**
 * Where the search for the block `correlation` starts. `residuals` are those of least squares, weighted, and are given if
 * the model has no random effects to share them with. `logVariance` is then that of the first cell.
 */
export function startingErrors(rows: SerialRows, cells?: Float64Array, residuals?: Float64Array) {
  const layout = new CovarianceLayout(rows.shape);
  const { form, ratioCount } = layout;
  const block = new Float64Array(layout.size);
  if (form.markov) {
    // The gaps of a continuous form are standardized, so its raw value 0 gives a typical correlation already.
    if (!form.continuous) block.fill(Math.atanh(TYPICAL_CORRELATION ** (1 / typicalInterval(rows.gaps))), ratioCount);
  }
  if (!residuals || (form.markov && !cells)) return { block };

  const [squares, counts] = [0, 1].map(() => new Float64Array(ratioCount + 1));
  for (let j = 0; j < residuals.length; j++) {
    squares[cells ? cells[j] : 0] += residuals[j] ** 2;
    counts[cells ? cells[j] : 0]++;
  }
  // One more residual of the overall size, which is 1, keeps a small cell's SD away from zero.
  const sds = squares.map((total, cell) => Math.sqrt((total + 1) / (counts[cell] + 1)));
  for (let cell = 1; cell <= ratioCount; cell++) block[cell - 1] = Math.log(sds[cell] / sds[0]);
  const standardized = residuals.map((residual, j) => residual / sds[cells ? cells[j] : 0]);
  if (!form.markov) writeCorrelations(rows, layout, form, standardized, block);
  return { block, logVariance: 2 * Math.log(sds[0]) };
}

/** Past this raw value, a correlation of about 0.995, a moment estimate is too near singular to start from. */
const FARTHEST_START = 3;

/** Each term's correlation among the pairs of residuals that it describes, shrunk until they are possible together. */
function writeCorrelations(
  rows: SerialRows,
  layout: CovarianceLayout,
  form: VisitForm,
  z: Float64Array,
  block: Float64Array,
) {
  const [products, squares] = [0, 1].map(() => new Float64Array(layout.size));
  for (const { arm, visits, firstRows } of visitPatterns(rows)) {
    for (let a = 1; a < visits.length; a++) {
      for (let b = 0; b < a; b++) {
        const term = form.termOf(visits[a], visits[b]);
        for (let i = 0, at = layout.firstOf(arm) + term; term >= 0 && i < firstRows.length; i++) {
          const later = z[firstRows[i] + a];
          const earlier = z[firstRows[i] + b];
          products[at] += later * earlier;
          squares[at] += (later * later + earlier * earlier) / 2;
        }
      }
    }
  }
  const correlations = products.map((product, k) => product / (squares[k] + 1));
  for (let arm = 0; arm < layout.armCount; arm++) {
    for (let share = 1; share > 0.05; share *= 0.9) {
      const raw = form.raw(
        layout.rawOf(correlations, arm).map((value) => share * value),
        layout.visitCount,
      );
      if (!raw.every((value) => Math.abs(value) < FARTHEST_START + Math.log(layout.visitCount))) continue;
      layout.rawOf(block, arm).set(raw);
      break;
    }
  }
}
