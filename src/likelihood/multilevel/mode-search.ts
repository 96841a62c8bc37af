import { dot } from "../../numeric/matrix.js";
import { largestMove } from "../../numeric/steps.js";

/** A log density over the effects. */
export interface LogDensity {
  /** Writes the gradient at `effects`; with `refactor`, also factors the curvature there. False if either fails. */
  measure(effects: Float64Array, gradient: Float64Array, refactor: boolean): boolean;
  /** Overwrites a vector with its product by the inverse of the curvature last factored. */
  solve(vector: Float64Array, tolerance?: number): void;
  /** The log density at the effects last measured, up to a constant. */
  height?(effects: Float64Array): number;
}

/** A Newton decrement that leaves no trace in the likelihood or its gradient. */
const EXACT = 1e-13;
/** An old factor is kept for as long as each step leaves at most this share of the decrement. */
const SLOW = 0.02;
/** No effect moves by more prior SDs in a step: far below a large count, Newton's step is too long by its size. */
const LONGEST = 3;
/** The relative error that an iterative solver may leave in a step, which the next step mends. */
const STEP_ERROR = 1e-3;

/** Newton's method for the mode, from where it last was. A factorization is dear, so old ones serve while they can. */
export class ModeSearch {
  readonly mode: Float64Array;
  /** What remains of the gradient at `mode`. */
  readonly gradient: Float64Array;
  private readonly step: Float64Array;
  private readonly lastFound: Float64Array;
  private factored = false;

  constructor(
    private readonly density: LogDensity,
    size: number,
  ) {
    this.mode = new Float64Array(size);
    this.gradient = new Float64Array(size);
    this.step = new Float64Array(size);
    this.lastFound = new Float64Array(size);
  }

  /** To within a Newton decrement. If true, the density was last measured and factored at the mode. */
  find(tolerance = EXACT): boolean {
    const { mode, lastFound } = this;
    this.factored = this.climb(tolerance, false);
    if (!this.factored && this.density.height) {
      mode.set(lastFound);
      this.factored = this.climb(tolerance, true);
    }
    if (this.factored) lastFound.set(mode);
    else mode.set(lastFound);
    return this.factored;
  }

  /** For when the density's factor has been overwritten. */
  forget(): void {
    this.factored = false;
  }

  /**
   * Where the density is not concave, a step can jump over a peak and still end on a gentle slope, so that the search
   * circles. With `mustRise` each step is also judged by the density itself.
   */
  private climb(tolerance: number, mustRise: boolean): boolean {
    const { density, mode, gradient, step } = this;
    let fresh = !this.factored;
    if (!density.measure(mode, gradient, fresh)) return false;
    for (let iteration = 0, last = Number.POSITIVE_INFINITY; iteration < 500; iteration++) {
      step.set(gradient);
      density.solve(step, STEP_ERROR);
      const decrement = dot(step, gradient);
      if (!(decrement < 1e300)) return false;
      const rate = decrement / last;
      // Rounding sets a floor that grows with the data's information.
      if (fresh && (decrement < tolerance || (decrement < 1e-7 && rate > 0.25))) return true;
      // Newton's error is of the order of the largest change in any one effect, however many there are.
      const largest = Math.min(decrement, step[largestMove(step)] ** 2);
      const expected: number = decrement * (fresh || iteration === 0 ? largest : rate);
      fresh = expected < tolerance || rate > SLOW;
      last = decrement;
      const before = mustRise ? density.height?.(mode) : undefined;
      const share = advance(mode, step);
      // Halves a step that overshoots, judged by the slope at its end, which costs no logarithm.
      for (let length = 0.5; ; length /= 2) {
        const measured = density.measure(mode, gradient, fresh);
        const hasRisen = before === undefined || (density.height?.(mode) ?? before) >= before;
        if (measured && (decrement < 1e-7 || (hasRisen && dot(step, gradient) > -0.5 * share * decrement))) break;
        if (length < 1e-15) return false;
        for (let i = 0; i < mode.length; i++) mode[i] -= length * step[i];
      }
    }
    return false;
  }
}

/** Takes a step, shortened in place if need be. Returns the share of it that is left. */
function advance(mode: Float64Array, step: Float64Array): number {
  const share = LONGEST / step.reduce((most, change) => Math.max(most, Math.abs(change)), LONGEST);
  for (let i = 0; i < mode.length; i++) {
    step[i] *= share;
    mode[i] += step[i];
  }
  return share;
}
