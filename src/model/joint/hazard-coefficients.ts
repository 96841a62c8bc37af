import { type Matrix, zeros } from "../../numeric/matrix.js";
import { Coefficients, type CoefficientTerm } from "../coefficients.js";
import type { JointCoding } from "./design.js";
import type { HazardRows } from "./hazard-rows.js";
import { featureColumns } from "./links.js";
import { type JointLayout, type JointParameters, jointLayout, packJoint } from "./parameters.js";
import { eventCoding, type Hazard, hazardsOf, RECURRENT } from "./processes.js";

/** One hazard, with what multiplies the features of its process in each stratum. */
export interface HazardCoefficients extends Hazard {
  byStratum: Coefficients[];
}

/** One random effect as a sum of latent variables, each times a parameter. */
type EffectTerms = (effect: number) => { latent: number; parameter: number }[];

/** b = Λu, for the likelihood, whose latent variables are the standard normal u. A mixture adds its component's mean. */
const throughFactor =
  ({ factor, markers: [{ mixture, effects }] }: JointLayout): EffectTerms =>
  (effect) => [
    ...factor.rows.flatMap((row, e) =>
      row === effect ? { latent: 1 + factor.columns[e], parameter: factor.at + e } : [],
    ),
    ...(mixture.size > 0 && effect < effects.size ? [{ latent: 0, parameter: mixture.at + effect }] : []),
  ];

/**
 * The one definition of a log hazard: an offset, the baseline, the covariates, α × (offset + Xβ + Zb) for each link, and
 * the frailty. Where a term has one of the hazard's own parameters, that is its second factor.
 */
export function logHazardTerms(
  coding: JointCoding,
  layout: JointLayout,
  h: number,
  stratum: number,
  effectTerms = throughFactor(layout),
): CoefficientTerm[] {
  const { process } = hazardsOf(coding)[h];
  const columns = featureColumns(coding, process);
  const { baseline, covariates, associations, frailty } = layout.causes[h];
  const one = layout.size;
  const size = columns.covariates - columns.baseline;
  const terms: CoefficientTerm[] = [[0, 0, one, one]];
  const addEffect = (feature: number, effect: number, multiplier: number): void => {
    for (const { latent, parameter } of effectTerms(effect)) terms.push([feature, latent, parameter, multiplier]);
  };
  for (let k = 0; k < size; k++) terms.push([columns.baseline + k, 0, one, baseline.at + stratum * size + k]);
  for (let c = 0; c < covariates.size; c++) terms.push([columns.covariates + c, 0, one, covariates.at + c]);
  for (const [link, { marker, at }] of columns.links.entries()) {
    const { fixed, effects } = layout.markers[marker];
    const alpha = associations.at + link;
    terms.push([at, 0, one, alpha]);
    for (let c = 0; c < fixed.size; c++) terms.push([at + 1 + c, 0, fixed.at + c, alpha]);
    for (let e = 0; e < effects.size; e++) addEffect(at + 1 + fixed.size + e, effects.at + e, alpha);
  }
  if (columns.frailty === undefined) return terms;
  if (process === RECURRENT) addEffect(columns.frailty, layout.factor.effects - 1, one);
  else terms.push([columns.frailty, layout.factor.effects, one, frailty.at]);
  return terms;
}

function coefficientsOf(
  coding: JointCoding,
  layout: JointLayout,
  h: number,
  effectTerms?: EffectTerms,
): Coefficients[] {
  const { process } = hazardsOf(coding)[h];
  const { width } = featureColumns(coding, process);
  return eventCoding(coding, process).strata.labels.map(
    (_, stratum) =>
      new Coefficients(logHazardTerms(coding, layout, h, stratum, effectTerms), width, 1 + layout.factor.effects),
  );
}

/** Every hazard of a model, in the order of `layout.causes`. */
export const coefficientsByHazard = (coding: JointCoding, layout: JointLayout): HazardCoefficients[] =>
  hazardsOf(coding).map((hazard, h) => ({ ...hazard, byStratum: coefficientsOf(coding, layout, h) }));

/**
 * Each row's log hazard as a line in the random effects: log h(t | b) = line₀ + line₁…·b. `h` is a place in
 * `hazardsOf`, and the rows are those of its process.
 */
export function logHazards({ coding, features, strata }: HazardRows, parameters: JointParameters, h: number): Matrix {
  const layout = jointLayout(coding);
  const theta = Float64Array.of(...packJoint(layout, parameters), 1);
  // The latent variables are now b itself, so the frailty's coefficient is γ and not γσ.
  const { frailty } = layout.causes[h];
  if (frailty.size) theta[frailty.at] = parameters.frailty ? theta[frailty.at] / parameters.frailty : 0;
  const byStratum = coefficientsOf(coding, layout, h, (effect) => [{ latent: 1 + effect, parameter: layout.size }]);
  for (const coefficients of byStratum) coefficients.set(theta);
  const lines = zeros(features.rows, 1 + layout.factor.effects);
  const { rows, columns: width, values } = features;
  for (let j = 0; j < rows; j++) {
    const { features: read, latents, matrix } = byStratum[strata[j]];
    for (let t = 0; t < read.length; t++) {
      lines.values[j * lines.columns + latents[t]] +=
        values[j * width + read[t]] * matrix[read[t] * lines.columns + latents[t]];
    }
  }
  return lines;
}
