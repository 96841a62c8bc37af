import type { JointLayout } from "../../model/joint/parameters.js";

export type Term = [feature: number, latent: number, first: number, second: number];

/**
 * How a row of features F makes a linear predictor: η = Σₜ F[featureₜ] θ[firstₜ] θ[secondₜ] ū[latentₜ], where
 * ū = (1, u) and θ has a last entry of 1. Every submodel has this form, since a hazard's terms are α times a marker's.
 */
export class Coefficients {
  readonly features: Int32Array;
  readonly latents: Int32Array;
  readonly firsts: Int32Array;
  readonly seconds: Int32Array;
  /** The coefficient of each feature times each entry of ū, `width` × `lineWidth`. */
  readonly matrix: Float64Array;

  constructor(
    terms: Term[],
    readonly width: number,
    private readonly lineWidth: number,
  ) {
    const column = (place: number) => Int32Array.from(terms, (term) => term[place]);
    [this.features, this.latents, this.firsts, this.seconds] = [column(0), column(1), column(2), column(3)];
    this.matrix = new Float64Array(width * lineWidth);
  }

  set(theta: Float64Array): void {
    const { features, latents, firsts, seconds, matrix, lineWidth } = this;
    for (let t = 0; t < features.length; t++) {
      matrix[features[t] * lineWidth + latents[t]] = theta[firsts[t]] * theta[seconds[t]];
    }
  }
}

/** The terms of `multiplier` × (offset + Xβ + ZΛu), whose features start at `at`. */
function trajectoryTerms(layout: JointLayout, marker: number, at: number, multiplier: number): Term[] {
  const { fixed, effects } = layout.markers[marker];
  const { factor } = layout;
  const terms: Term[] = [[at, 0, layout.size, multiplier]];
  for (let c = 0; c < fixed.size; c++) terms.push([at + 1 + c, 0, fixed.at + c, multiplier]);
  factor.rows.forEach((row, e) => {
    const effect = row - effects.at;
    if (effect < 0 || effect >= effects.size) return;
    terms.push([at + 1 + fixed.size + effect, 1 + factor.columns[e], factor.at + e, multiplier]);
  });
  return terms;
}

export function markerCoefficients(layout: JointLayout, marker: number): Coefficients {
  const { fixed, effects } = layout.markers[marker];
  const terms = trajectoryTerms(layout, marker, 0, layout.size);
  return new Coefficients(terms, 1 + fixed.size + effects.size, 1 + layout.factor.effects);
}
