/** One product F[feature] × θ[first] × θ[second] × ū[latent]. See `Coefficients`. */
export type CoefficientTerm = [feature: number, latent: number, first: number, second: number];

/**
 * How a row of features F makes a linear predictor: η = Σₜ F[featureₜ] θ[firstₜ] θ[secondₜ] ū[latentₜ], where
 * ū = (1, u) and θ has a last entry of 1. Every submodel has this form: Xβ + ZΛu has one parameter in each term, and
 * a hazard has a second, the association that multiplies a marker's terms.
 */
export class Coefficients {
  /** The terms, of which the first `plainCount` are free of u. */
  readonly features: Int32Array;
  readonly latents: Int32Array;
  readonly firsts: Int32Array;
  readonly seconds: Int32Array;
  readonly plainCount: number;
  /** The features that some random effect multiplies. */
  readonly randomFeatures: Int32Array;
  /** The coefficient of each feature times each entry of ū, `width` × `lineWidth`. */
  readonly matrix: Float64Array;

  constructor(
    terms: CoefficientTerm[],
    readonly width: number,
    private readonly lineWidth: number,
  ) {
    const [plain, random] = [terms.filter((term) => term[1] === 0), terms.filter((term) => term[1] > 0)];
    const column = (place: number) => Int32Array.from([...plain, ...random], (term) => term[place]);
    [this.features, this.latents, this.firsts, this.seconds] = [column(0), column(1), column(2), column(3)];
    this.plainCount = plain.length;
    this.randomFeatures = Int32Array.from(new Set(random.map(([feature]) => feature)));
    this.matrix = new Float64Array(width * lineWidth);
  }

  set(theta: Float64Array): void {
    const { features, latents, firsts, seconds, matrix, lineWidth } = this;
    matrix.fill(0);
    for (let t = 0; t < features.length; t++) {
      matrix[features[t] * lineWidth + latents[t]] += theta[firsts[t]] * theta[seconds[t]];
    }
  }
}
