import { Coefficients, type Term } from "../../likelihood/clustered/coefficients.js";
import type { JointCoding } from "./design.js";
import { featureColumns } from "./hazard-rows.js";
import type { JointLayout } from "./parameters.js";

/** One hazard: the rows of `Exposure` that it reads, and what multiplies their features in each stratum. */
export interface HazardCoefficients {
  /** A place in the list of exposures. */
  process: number;
  /** What `Exposure.events` holds at this hazard's events. */
  cause: number;
  byStratum: Coefficients[];
}

/** The terms of α × (offset + Xβ + ZΛu), whose features start at `at`. */
function linkTerms(layout: JointLayout, marker: number, at: number, alpha: number): Term[] {
  const { fixed, effects } = layout.markers[marker];
  const { factor } = layout;
  const terms: Term[] = [[at, 0, layout.size, alpha]];
  for (let c = 0; c < fixed.size; c++) terms.push([at + 1 + c, 0, fixed.at + c, alpha]);
  factor.rows.forEach((row, e) => {
    const effect = row - effects.at;
    if (effect < 0 || effect >= effects.size) return;
    terms.push([at + 1 + fixed.size + effect, 1 + factor.columns[e], factor.at + e, alpha]);
  });
  return terms;
}

function coefficientsOf(coding: JointCoding, layout: JointLayout, cause: number, stratum: number): Coefficients {
  const columns = featureColumns(coding);
  const { baseline, covariates, associations } = layout.causes[cause];
  const one = layout.size;
  const size = columns.covariates - columns.baseline;
  const terms: Term[] = [[0, 0, one, one]];
  for (let k = 0; k < size; k++) terms.push([columns.baseline + k, 0, baseline.at + stratum * size + k, one]);
  for (let c = 0; c < covariates.size; c++) terms.push([columns.covariates + c, 0, covariates.at + c, one]);
  for (const [link, { marker, at }] of columns.links.entries()) {
    terms.push(...linkTerms(layout, marker, at, associations.at + link));
  }
  return new Coefficients(terms, columns.width, 1 + layout.factor.effects);
}

/** Every hazard of a model, in the order of `layout.causes`. */
export function hazardCoefficients(coding: JointCoding, layout: JointLayout): HazardCoefficients[] {
  return coding.causes.map((_, cause) => ({
    process: 0,
    cause,
    byStratum: coding.strata.labels.map((_, stratum) => coefficientsOf(coding, layout, cause, stratum)),
  }));
}
