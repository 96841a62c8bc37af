import { crossProduct, type Matrix } from "../../numeric/matrix.js";
import type { Effects } from "../../posterior/effects.js";

/** Some subjects' moments: those of subject i run from `starts`[i]. */
interface Batch {
  subjects: Int32Array;
  starts: Int32Array;
  /** The weight of each moment in ∫ dt; NaN for an event. */
  exposures: Float64Array;
  features: Matrix;
  /** log h = c + a·b at each moment, as c and then a. */
  lines: Matrix;
  /** f at each moment; the links' columns are still to be filled. */
  terms: Matrix;
}

/** A link to a marker. Its offset, X and Z start `at` a column of the features, and it is the term at `place`. */
export interface MarkerLink {
  at: number;
  /** The term is the square of the link about `centre`, or its product with each subject's `modifier`. */
  centre?: number;
  modifier?: Float64Array;
  place: number;
  fixed: Float64Array;
  effects: { at: number; size: number };
}

/** The scores of some terms of the log hazard, and the lower triangle of their information. */
export interface HazardSums {
  scores: Float64Array;
  information: Float64Array;
}

/**
 * For a term f of the log hazard, a subject's score is E(δ f(T) − ∫ f h dt) over the posterior of b, from entry on, and
 * its information E ∫ f fᵀ h dt less the posterior variance of what is inside (Louis 1982). The posterior is taken as
 * normal with its exact mean m and covariance V. Then with log h = c + a·b, a mean weighted by h is a plain mean at m + Va.
 */
export function accumulate(
  batch: Batch,
  links: MarkerLink[],
  posterior: Effects,
  { scores, information }: HazardSums,
): void {
  const { subjects, starts, exposures, features, lines, terms } = batch;
  const size = terms.columns;
  const q = lines.columns - 1;
  const [means, covariances] = [posterior.estimates[0].values, posterior.covariances[0].values];
  const expected = new Float64Array(exposures.length);
  const centre = new Float64Array(q);
  /** ∂f/∂b of each link at one moment, and ∂(δf − ∫ f h)/∂b of every term for one subject. */
  const slopes = new Float64Array(links.length * q);
  const gradients = new Float64Array(size * q);
  const spread = new Float64Array(q);
  const timesCovariance = (subject: number, vector: Float64Array, at: number): void => {
    for (let a = 0; a < q; a++) {
      spread[a] = 0;
      for (let b = 0; b < q; b++) spread[a] += covariances[(subject * q + a) * q + b] * vector[at + b];
    }
  };
  const along = (vector: Float64Array, at: number): number => {
    let total = 0;
    for (let a = 0; a < q; a++) total += vector[at + a] * spread[a];
    return total;
  };

  for (let i = 0; i < subjects.length; i++) {
    const subject = subjects[i];
    gradients.fill(0);
    for (let j = starts[i]; j < starts[i + 1]; j++) {
      const isEvent = Number.isNaN(exposures[j]);
      const line = j * (q + 1) + 1;
      timesCovariance(subject, lines.values, line);
      let logHazard = lines.values[line - 1];
      for (let a = 0; a < q; a++) {
        logHazard += lines.values[line + a] * (means[subject * q + a] + spread[a] / 2);
        centre[a] = means[subject * q + a] + (isEvent ? 0 : spread[a]);
      }
      const weight = isEvent ? 0 : exposures[j] * Math.exp(logHazard);
      const residual = isEvent ? 1 : -weight;
      // (O − E)² over (O + 2E)/3 is close to a deviance, and so holds its level with few events.
      expected[j] = isEvent ? 1 / 3 : (2 * weight) / 3;
      for (let l = 0; l < links.length; l++) {
        const { at, place, fixed, effects, centre: middle, modifier } = links[l];
        const from = j * features.columns + at;
        let value = features.values[from];
        for (let c = 0; c < fixed.length; c++) value += features.values[from + 1 + c] * fixed[c];
        for (let e = 0; e < effects.size; e++) {
          slopes[l * q + effects.at + e] = features.values[from + 1 + fixed.length + e];
          value += slopes[l * q + effects.at + e] * centre[effects.at + e];
        }
        if (modifier) {
          value *= modifier[subject];
          for (let a = 0; a < q; a++) slopes[l * q + a] *= modifier[subject];
        }
        timesCovariance(subject, slopes, l * q);
        if (middle !== undefined) {
          const slope = 2 * (value - middle);
          value = (value - middle) ** 2 + along(slopes, l * q);
          for (let a = 0; a < q; a++) {
            slopes[l * q + a] *= slope;
            spread[a] *= slope;
          }
        }
        terms.values[j * size + place] = value;
        for (let a = 0; a < q; a++) gradients[place * q + a] += residual * slopes[l * q + a];
        for (let k = 0; k <= l; k++) information[place * size + links[k].place] += expected[j] * along(slopes, k * q);
      }
      for (let c = 0; c < size; c++) {
        const value = terms.values[j * size + c];
        scores[c] += residual * value;
        for (let a = 0; a < q; a++) gradients[c * q + a] -= weight * value * lines.values[line + a];
      }
    }
    for (let c = 0; c < size; c++) {
      timesCovariance(subject, gradients, c * q);
      for (let k = 0; k <= c; k++) information[c * size + k] -= along(gradients, k * q);
    }
  }
  const products = crossProduct(terms, expected);
  for (let k = 0; k < products.length; k++) information[k] += products[k];
}
