// The forms that the correlation of one subject's errors can take. Each has parameters on two scales: the `raw` ones,
// which may take any value, and the correlations that are reported.
import { cholesky } from "../numeric/cholesky.js";

interface Form {
  /** The names of the reported correlations. */
  terms(visits: string[]): string[];
  termCount(visitCount: number): number;
  reported(raw: Float64Array, visitCount: number): Float64Array;
}

/** A correlation φ^distance. An error then depends on the earlier ones only through the last, so no matrix is needed. */
export interface MarkovForm extends Form {
  markov: true;
  /** Whether distances may be fractions, which keeps φ positive. */
  continuous: boolean;
  at(raw: number, distance: number): number;
  /** The derivative of log |φ| in the raw parameter. */
  logSlope(raw: number): number;
}

/** A correlation matrix over a list of visits. */
export interface VisitForm extends Form {
  markov: false;
  /** The inverse of `reported`. Some value is not finite if the correlations are impossible together. */
  raw(reported: Float64Array, visitCount: number): Float64Array;
  /** The place of the term that is the correlation of visits a > b; −1 if it is no single term. */
  termOf(a: number, b: number): number;
  /** The correlation of such a pair. */
  derived?(reported: Float64Array, a: number, b: number): number;
}

export type CorrelationForm = MarkovForm | VisitForm;

/** At exactly zero the derivative of log |φ| would be infinite. */
const nonzeroTanh = (raw: number): number => Math.tanh(raw) || 1e-100;
const pairTerm = (visits: string[], a: number, b: number): string => `cor(${visits[b]},${visits[a]})`;
/** The place of the pair a > b, when pairs are listed row by row. */
const pairIndex = (a: number, b: number): number => (a * (a - 1)) / 2 + b;

/** φ = tanh(raw). */
export const autoregressive: MarkovForm = {
  markov: true,
  continuous: false,
  terms: () => ["phi"],
  termCount: () => 1,
  reported: (raw) => raw.map(Math.tanh),
  at: (raw, distance) => nonzeroTanh(raw) ** distance,
  logSlope: (raw) => 1 / nonzeroTanh(raw) - nonzeroTanh(raw),
};

/** φ = exp(−exp(raw)). */
export const continuousAutoregressive: MarkovForm = {
  markov: true,
  continuous: true,
  terms: () => ["phi"],
  termCount: () => 1,
  reported: (raw) => raw.map((value) => Math.exp(-Math.exp(value))),
  at: (raw, distance) => Math.exp(-Math.exp(raw) * distance),
  logSlope: (raw) => -Math.exp(raw),
};

/** One correlation ρ, above −1/(m − 1) for m visits. The raw parameter is the log ratio of the two eigenvalues. */
export const exchangeable: VisitForm = {
  markov: false,
  terms: () => ["rho"],
  termCount: () => 1,
  reported: (raw, count) => raw.map((value) => Math.expm1(value) / (Math.expm1(value) + count)),
  raw: (reported, count) => reported.map((rho) => Math.log((1 + (count - 1) * rho) / (1 - rho))),
  termOf: () => 0,
};

/** A correlation for each pair of successive visits. That of any other pair is the product of those between them. */
export const antedependence: VisitForm = {
  markov: false,
  terms: (visits) => visits.slice(1).map((_, b) => pairTerm(visits, b + 1, b)),
  termCount: (count) => count - 1,
  reported: (raw) => raw.map(Math.tanh),
  raw: (reported) => reported.map(Math.atanh),
  termOf: (a, b) => (a === b + 1 ? b : -1),
  derived: (reported, a, b) => reported.subarray(b, a).reduce((product, rho) => product * rho, 1),
};

/**
 * The Durbin–Levinson recursion, which links autocorrelations to partial ones. At each lag, `step` is given what the
 * shorter lags predict of the autocorrelation and the share of variance that they leave, and returns the partial one.
 */
function durbinLevinson(lags: number, step: (k: number, predicted: number, left: number) => number) {
  const [correlations, partials] = [new Float64Array(lags), new Float64Array(lags)];
  let weights: number[] = [];
  for (let k = 0, left = 1; k < lags; k++) {
    const predicted = weights.reduce((total, weight, i) => total + weight * correlations[k - 1 - i], 0);
    const partial = step(k, predicted, left);
    partials[k] = partial;
    correlations[k] = predicted + partial * left;
    weights = [...weights.map((weight, i) => weight - partial * weights[k - 1 - i]), partial];
    left *= 1 - partial * partial;
  }
  return { correlations, partials };
}

/** A correlation for each lag. The raw parameters are atanh of the partial autocorrelations. */
export const toeplitz: VisitForm = {
  markov: false,
  terms: (visits) => visits.slice(1).map((_, k) => `lag${k + 1}`),
  termCount: (count) => count - 1,
  reported: (raw) => durbinLevinson(raw.length, (k) => Math.tanh(raw[k])).correlations,
  raw: (reported) =>
    durbinLevinson(reported.length, (k, predicted, left) => (reported[k] - predicted) / left).partials.map(Math.atanh),
  termOf: (a, b) => a - b - 1,
};

/**
 * A correlation for each pair. The raw parameter of a > b is atanh of their partial correlation given the visits before
 * b: the entry (a, b) of the Cholesky factor, over the length that is left of its row.
 */
export const unstructured: VisitForm = {
  markov: false,
  terms: (visits) => visits.flatMap((_, a) => visits.slice(0, a).map((_, b) => pairTerm(visits, a, b))),
  termCount: (count) => pairIndex(count, 0),
  reported(raw, count) {
    const factor = new Float64Array(count * count);
    const correlations = new Float64Array(raw.length);
    for (let a = 0, pair = 0; a < count; a++) {
      let left = 1;
      for (let b = 0; b < a; b++, pair++) {
        factor[a * count + b] = left * Math.tanh(raw[pair]);
        left /= Math.cosh(raw[pair]);
        for (let c = 0; c <= b; c++) correlations[pair] += factor[a * count + c] * factor[b * count + c];
      }
      factor[a * count + a] = left;
    }
    return correlations;
  },
  raw(reported, count) {
    const factor = correlationMatrix(unstructured, reported, count);
    const raw = new Float64Array(reported.length);
    if (!cholesky(factor, count)) return raw.fill(Number.NaN);
    for (let a = 0; a < count; a++) {
      for (let b = a - 1, left = factor[a * count + a]; b >= 0; b--) {
        raw[pairIndex(a, b)] = Math.asinh(factor[a * count + b] / left);
        left = Math.hypot(left, factor[a * count + b]);
      }
    }
    return raw;
  },
  termOf: pairIndex,
};

/** The correlations of all the visits, both triangles, from the reported ones. */
export function correlationMatrix(form: VisitForm, reported: Float64Array, count: number): Float64Array {
  const matrix = new Float64Array(count * count);
  for (let a = 0; a < count; a++) {
    matrix[a * count + a] = 1;
    for (let b = 0; b < a; b++) {
      const term = form.termOf(a, b);
      matrix[a * count + b] = matrix[b * count + a] = term < 0 ? (form.derived?.(reported, a, b) ?? 0) : reported[term];
    }
  }
  return matrix;
}
