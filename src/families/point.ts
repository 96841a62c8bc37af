import { exp } from "../numeric/exp.js";

/**
 * The places of a distribution's linear predictors: η for the mean, the logarithm of the dispersion, the logit of the
 * probability of a structural zero, and up to two shape parameters from `SHAPE` on.
 */
export const MEAN = 0;
export const DISPERSION = 1;
export const ZERO = 2;
export const SHAPE = 3;
export const MOST_PREDICTORS = 5;

/** The place of the second derivative in predictors k and l among a point's `curvatures`. */
export const pairOf = (k: number, l: number): number => (k > l ? ((k * (k + 1)) >> 1) + l : ((l * (l + 1)) >> 1) + k);

export const MOST_PAIRS = pairOf(MOST_PREDICTORS, 0);

/**
 * One response at one value of its predictors: what a family reads, and what it writes.
 * Numbers travel in a reused object because a call that is not inlined would box them.
 */
export class Point {
  y = 0.5;
  /** −1 if the response is known only to be at most `y`, 1 if at least `y`, and 0 if it was observed. */
  censoring = 0;
  /** The prior weight or number of trials. A family's results are per unit of weight. */
  weight = 1;
  eta = 0.5;
  /** The logit of the probability of a structural zero. */
  zeroLogit = 0.5;
  /** The family's shape parameters, such as its thresholds, on scales where any value is allowed. */
  shape: Float64Array = new Float64Array(0);
  /** A search for the mode needs derivatives alone, and may spare the logarithm. */
  needsKernel = true;
  /** Whether all of `curvatures` are wanted. Otherwise only the one in η is. */
  needsCurvatures = false;

  /** The part of log p(y) that depends on η. */
  logKernel = 0.5;
  /** Its derivative in each predictor, and minus its second derivative in each pair of them. */
  readonly scores = new Float64Array(MOST_PREDICTORS);
  readonly curvatures = new Float64Array(MOST_PAIRS);

  /** Of y, written by `moments`. */
  mean = 0.5;
  variance = 0.5;

  private knownDispersion = 1.5;
  private knownLogDispersion = Math.log(1.5);

  constructor() {
    this.logDispersion = 0;
  }

  /** σ², θ, the shape or the precision. */
  get dispersion(): number {
    return this.knownDispersion;
  }

  set dispersion(value: number) {
    if (value === this.knownDispersion) return;
    this.knownDispersion = value;
    this.knownLogDispersion = Math.log(value);
  }

  get logDispersion(): number {
    return this.knownLogDispersion;
  }

  set logDispersion(value: number) {
    if (value === this.knownLogDispersion) return;
    this.knownLogDispersion = value;
    this.knownDispersion = exp(value);
  }

  /** The derivative of the log kernel in η. */
  get score(): number {
    return this.scores[MEAN];
  }

  set score(value: number) {
    this.scores[MEAN] = value;
  }

  /** Minus its second derivative in η. */
  get curvature(): number {
    return this.curvatures[0];
  }

  set curvature(value: number) {
    this.curvatures[0] = value;
  }

  /** The value of `MEAN`, `DISPERSION` or `ZERO`: the predictors that a formula can describe. */
  predictor(k: number): number {
    return k === MEAN ? this.eta : k === DISPERSION ? this.logDispersion : this.zeroLogit;
  }

  setPredictor(k: number, value: number): void {
    if (k === MEAN) this.eta = value;
    else if (k === DISPERSION) this.logDispersion = value;
    else this.zeroLogit = value;
  }

  /** Sets the log kernel and all its derivatives to zero. */
  clear(): void {
    this.logKernel = 0;
    for (let k = 0; k < MOST_PREDICTORS; k++) this.scores[k] = 0;
    for (let pair = 0; pair < MOST_PAIRS; pair++) this.curvatures[pair] = 0;
  }

  /** Takes what a family reads from another point. */
  copy(other: Point): this {
    this.y = other.y;
    this.censoring = other.censoring;
    this.weight = other.weight;
    this.eta = other.eta;
    this.zeroLogit = other.zeroLogit;
    this.shape = other.shape;
    this.knownDispersion = other.knownDispersion;
    this.knownLogDispersion = other.knownLogDispersion;
    return this;
  }
}

/** The places of all the pairs of some predictors, each with itself included. */
export const pairsAmong = (predictors: number[]): number[] =>
  predictors.flatMap((k) => predictors.filter((l) => l <= k).map((l) => pairOf(k, l)));
