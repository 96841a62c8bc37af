import { batches } from "../joint/batches.js";
import type { JointDesign } from "../joint/design.js";
import { featureColumns, hazardRows, logHazards } from "../joint/hazard-rows.js";
import { type JointParameters, jointLayout } from "../joint/parameters.js";
import { type Moments, timeRule } from "../joint/time-rule.js";
import type { Effects } from "../mixed/effects.js";
import { crossProduct, type Matrix, take, zeros } from "../numeric/matrix.js";
import type { Association } from "../options/model.js";

/** A term that might be added to the log hazard: the value, slope or area of a marker, or its square about `centre`. */
export interface LinkTerm {
  marker: number;
  association: Association;
  centre?: number;
}

/** Or columns that are free of the random effects. `covariates` are the model's own, at the same moments. */
export type PlainTerm = (moments: Moments, covariates: (column: number) => Float64Array) => Float64Array[];

/** The scores and information of one cause: the model's own coefficients, then each plain term's, then each link's. */
export interface HazardScores {
  scores: Float64Array;
  /** The lower triangle. */
  information: Float64Array;
  own: number;
  /** The places of each term's columns. */
  plain: number[][];
  links: number[];
}

/**
 * For a term f of the log hazard, a subject's score is E(δ f(T) − ∫ f h dt) over the posterior of b, from entry on, and
 * its information E ∫ f fᵀ h dt less the posterior variance of what is inside (Louis 1982). The posterior is taken as
 * normal with its exact mean m and covariance V. Then with log h = c + a·b, a mean weighted by h is a plain mean at m + Va.
 */
export function hazardScores(
  design: JointDesign,
  parameters: JointParameters,
  posterior: Effects,
  cause: number,
  plainTerms: PlainTerm[],
  linkTerms: LinkTerm[],
  knots: number[],
): HazardScores {
  const { coding } = design;
  const kinds = (["value", "slope", "area"] as const).filter(
    (kind) => coding.associations.includes(kind) || linkTerms.some(({ association }) => association === kind),
  );
  const wide = { ...design, coding: { ...coding, associations: kinds } };
  const cuts = [...coding.baseline.knots, ...knots].sort((a, b) => a - b);
  const finer = { ...design, coding: { ...coding, baseline: { ...coding.baseline, knots: cuts } } };
  const columns = featureColumns(wide.coding);
  const estimates = parameters.causes[cause];
  const strengths = columns.links.map(({ marker, association }) => {
    const place = coding.associations.indexOf(association);
    return place < 0 ? 0 : estimates.associations[marker * coding.associations.length + place];
  });
  const widened = { ...parameters, causes: [{ ...estimates, associations: Float64Array.from(strengths) }] };
  const ownLinks: LinkTerm[] = columns.links.filter(({ association }) => coding.associations.includes(association));
  const links = [...ownLinks, ...linkTerms];
  const basis = columns.covariates - columns.baseline;
  const fixedCount = basis * coding.strata.labels.length + coding.covariates.names.length;
  let result: HazardScores | undefined;

  for (const subjects of batches(design.ids.length)) {
    const to = take(design.stop, subjects);
    const rule = timeRule(finer, { subjects, from: design.entry && take(design.entry, subjects), to });
    const { moments, exposures, starts } = withEvents(design, subjects, rule, cause);
    const rows = hazardRows(wide, moments);
    const { features } = rows;
    const feature = (at: number) => moments.times.map((_, j) => features.values[j * features.columns + at]);
    const added = plainTerms.map((term) => term(moments, (column) => feature(columns.covariates + column)));
    const own = fixedCount + ownLinks.length;
    let size = own;
    const plain = added.map((term) => term.map(() => size++));
    const places = links.map((_, l) => (l < ownLinks.length ? fixedCount + l : size++));
    result ??= {
      scores: new Float64Array(size),
      information: new Float64Array(size * size),
      own,
      plain,
      links: places.slice(ownLinks.length),
    };

    const terms = zeros(exposures.length, size);
    const flat = added.flat();
    for (let j = 0; j < exposures.length; j++) {
      const [from, at] = [j * features.columns, j * size];
      for (let k = 0; k < basis; k++)
        terms.values[at + rows.strata[j] * basis + k] = features.values[from + columns.baseline + k];
      for (let k = basis * coding.strata.labels.length, c = columns.covariates; k < fixedCount; k++, c++)
        terms.values[at + k] = features.values[from + c];
      for (let k = 0; k < flat.length; k++) terms.values[at + own + k] = flat[k][j];
    }
    const spans = jointLayout(coding).markers;
    const paths = links.map(({ marker, association, centre }, l) => {
      const { at = 0 } = columns.links.find((link) => link.marker === marker && link.association === association) ?? {};
      return { at, centre, place: places[l], fixed: parameters.markers[marker].fixed, effects: spans[marker].effects };
    });
    accumulate(
      { subjects, starts, exposures, features, lines: logHazards(rows, widened, 0), terms },
      paths,
      posterior,
      result,
    );
  }
  return result as HazardScores;
}

/** Each subject's quadrature points, then its event if it is of this cause, which has the exposure NaN. */
function withEvents(design: JointDesign, subjects: Int32Array, rule: ReturnType<typeof timeRule>, cause: number) {
  const count = rule.times.length + subjects.filter((subject) => design.cause[subject] === cause).length;
  const moments = { subjects: new Int32Array(count), times: new Float64Array(count) };
  const exposures = new Float64Array(count).fill(Number.NaN);
  const starts = new Int32Array(subjects.length + 1);
  subjects.forEach((subject, i) => {
    let at = starts[i];
    for (let j = rule.starts[i]; j < rule.starts[i + 1]; j++, at++) {
      moments.times[at] = rule.times[j];
      exposures[at] = rule.weights[j];
    }
    if (design.cause[subject] === cause) moments.times[at++] = design.stop[subject];
    moments.subjects.fill(subject, starts[i], at);
    starts[i + 1] = at;
  });
  return { moments, exposures, starts };
}

interface Batch {
  subjects: Int32Array;
  starts: Int32Array;
  exposures: Float64Array;
  features: Matrix;
  lines: Matrix;
  /** f at each moment; the links' columns are still to be filled. */
  terms: Matrix;
}

interface Path {
  at: number;
  centre?: number;
  place: number;
  fixed: Float64Array;
  effects: { at: number; size: number };
}

function accumulate(batch: Batch, paths: Path[], posterior: Effects, { scores, information }: HazardScores): void {
  const { subjects, starts, exposures, features, lines, terms } = batch;
  const size = terms.columns;
  const q = lines.columns - 1;
  const [means, covariances] = [posterior.estimates[0].values, posterior.covariances[0].values];
  const expected = new Float64Array(exposures.length);
  const centre = new Float64Array(q);
  /** ∂f/∂b of each link at one moment, and ∂(δf − ∫ f h)/∂b of every term for one subject. */
  const slopes = new Float64Array(paths.length * q);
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
      for (let l = 0; l < paths.length; l++) {
        const { at, place, fixed, effects, centre: middle } = paths[l];
        const from = j * features.columns + at;
        let value = features.values[from];
        for (let c = 0; c < fixed.length; c++) value += features.values[from + 1 + c] * fixed[c];
        for (let e = 0; e < effects.size; e++) {
          slopes[l * q + effects.at + e] = features.values[from + 1 + fixed.length + e];
          value += slopes[l * q + effects.at + e] * centre[effects.at + e];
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
        for (let k = 0; k <= l; k++) information[place * size + paths[k].place] += expected[j] * along(slopes, k * q);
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
