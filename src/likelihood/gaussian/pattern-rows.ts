import { type VisitPattern, visitPatterns } from "../../covariance/patterns.js";
import { CovarianceLayout } from "../../covariance/structures.js";
import { entryIndex } from "../../covariance/visit-covariance.js";
import type { Design } from "../../model/design.js";
import { hasRandomEffects } from "../../model/effects.js";
import type { Shard } from "../../model/shard.js";
import { semidefiniteFactor } from "../../numeric/cholesky.js";
import { crossProduct, dotAt, type Matrix, matrixOf, multiply, transpose, zeros } from "../../numeric/matrix.js";

/** What is left of a subject's values counts as rounding below this share of their sum of squares. */
const ROUNDING = 1e-22;

/** The exact information needs matrices that are square in the entries of Σ, and in the visits times the columns. */
const LARGEST_SQUARE = 2500;

/** Whether subjects with the same visits share one covariance matrix, and the model is small enough to make use of it. */
export function isFittedByPattern({ coding }: Design): boolean {
  if (!coding.serial || coding.variance || hasRandomEffects(coding)) return false;
  const { form, armCount, visitCount } = new CovarianceLayout(coding.serial);
  const largest = Math.max(armCount * entryIndex(visitCount, 0), visitCount * (coding.fixed.names.length + 1));
  return !form.markov && largest <= LARGEST_SQUARE;
}

/** A pattern's part of the condensed rows: from row `first`, `depth` rows for its first visit, then for the next. */
export interface CondensedPattern extends VisitPattern {
  first: number;
  depth: number;
}

/**
 * The weighted rows [X y], with each pattern's subjects replaced by a few artificial ones that have the same sums of
 * squares and products, over all pairs of visits and columns. The likelihood depends on nothing else. A pattern needs about
 * one for each visit and each baseline covariate, however many subjects it has.
 */
export function condenseByPattern({ errors, fixed, y }: Shard): { patterns: CondensedPattern[]; data: Matrix } {
  const p = fixed.columns;
  const width = p + 1;
  const parts: Matrix[] = [];
  let rows = 0;
  const patterns = (errors.serial ? visitPatterns(errors.serial) : []).map((pattern): CondensedPattern => {
    const { visits, firstRows } = pattern;
    const read = (subject: number, out: Float64Array): void => {
      for (let j = firstRows[subject], at = 0; at < out.length; j++) {
        const scale = errors.weights ? Math.sqrt(errors.weights[j]) : 1;
        for (let c = 0; c < p; c++) out[at++] = scale * fixed.values[j * p + c];
        out[at++] = scale * y[j];
      }
    };
    const part = condense(firstRows.length, visits.length * width, visits.length, read);
    const first = rows;
    parts.push(part);
    rows += part.rows * visits.length;
    return { ...pattern, first, depth: part.rows };
  });

  const data = zeros(rows, width);
  patterns.forEach(({ first, depth, visits }, k) => {
    const { columns, values } = parts[k];
    for (let a = 0, to = first * width; a < visits.length; a++)
      for (let i = 0; i < depth; i++)
        for (let c = 0; c < width; c++) data.values[to++] = values[i * columns + a * width + c];
  });
  return { patterns, data };
}

/** Rows with the cross-products of `count` rows, and only as many as their rank. Up to `fewest` are kept as they are. */
function condense(count: number, length: number, fewest: number, read: (row: number, out: Float64Array) => void) {
  if (count <= 2 * fewest) {
    const rows = zeros(count, length);
    for (let i = 0; i < count; i++) read(i, rows.values.subarray(i * length, (i + 1) * length));
    return rows;
  }
  // Gram–Schmidt finds an orthonormal basis of the rows, and each row's coordinates in it.
  const basis: Float64Array[] = [];
  const coordinates: number[][] = [];
  const rest = new Float64Array(length);
  const project = (own: number[]): number => {
    for (let k = 0; k < basis.length; k++) {
      const axis = basis[k];
      const along = dotAt(axis, 0, rest, 0, length);
      own[k] += along;
      for (let c = 0; c < length; c++) rest[c] -= along * axis[c];
    }
    return dotAt(rest, 0, rest, 0, length);
  };
  for (let i = 0; i < count; i++) {
    read(i, rest);
    const negligible = ROUNDING * dotAt(rest, 0, rest, 0, length);
    const own = basis.map(() => 0);
    // A new axis is projected twice, which makes it orthogonal to the others in spite of rounding.
    const left = project(own) > negligible ? project(own) : 0;
    if (left > negligible) {
      own.push(Math.sqrt(left));
      for (let c = 0, scale = 1 / Math.sqrt(left); c < length; c++) rest[c] *= scale;
      basis.push(rest.slice());
    }
    coordinates.push(own);
  }
  const rank = basis.length;
  const products = crossProduct(matrixOf(coordinates, rank));
  const values = semidefiniteFactor(products, rank, Number.POSITIVE_INFINITY) ?? products;
  return multiply(transpose({ rows: rank, columns: rank, values }), matrixOf(basis, length));
}
