import { cholesky, solve } from "../../numeric/cholesky.js";
import type { NodeRule } from "../../numeric/grid.js";
import { addUp, dot } from "../../numeric/matrix.js";
import { lineAt } from "../terms/predictor.js";
import type { DerivativeOrder, Expansion } from "../terms/term.js";
import { addRow, type Term } from "../terms/term.js";
import type { AdaptedGrid } from "./grid.js";

/** Newton decrements at which the search for a mode stops: near enough to centre a grid, and exact. */
export const ROUGH = 1e-2;
export const EXACT = 1e-16;

/** Below this decrement a Newton step is safe to take whole, and rounding may stop it from shrinking further. */
const SETTLED = 1e-8;
/** Far above a count, Newton's method lowers η by only 1 in a step, and η can be several hundred. */
const MOST_STEPS = 800;

/** The factor exp(−`sign` e²/2) for a line e(u): it puts a Gaussian observation in, or takes one out. */
export interface ExtraRow {
  line: Float64Array;
  sign: 1 | -1;
}

/** A local maximum of h. */
export interface Peak {
  u: Float64Array;
  /** The same along the grid's active axes, and the curvature there in those coordinates. */
  centre: Float64Array;
  precision: Float64Array;
  /** Of h, up to a constant that is the same for all peaks of one placing of the grid. */
  value: number;
}

/** xᵀ(A + B)y, for vectors that start at the given places. */
function bilinear(
  x: Float64Array,
  xAt: number,
  first: Float64Array,
  second: Float64Array,
  y: Float64Array,
  yAt: number,
  size: number,
): number {
  let total = 0;
  for (let a = 0, at = 0; a < size; a++)
    for (let b = 0; b < size; b++, at++) total += x[xAt + a] * (first[at] + second[at]) * y[yAt + b];
  return total;
}

/**
 * The integrands exp h(u) of some histories, one at a time: the standard normal density of u times every term.
 * A history is what one integral conditions on, which for a likelihood is all that is known of a cluster.
 */
export class Integrand {
  /** The parameters, then 1. */
  readonly theta: Float64Array;
  /** Each history's mode, kept between passes. */
  readonly modes: Float64Array;
  /** Whether h is concave whatever the data, and so has one peak. */
  readonly isConcave: boolean;

  /** The part of h that is exactly quadratic, expanded at 0, with its gradient at the mode; and the rest at the mode. */
  private readonly exact: Expansion;
  private readonly exactGradient: Float64Array;
  private readonly rest: Expansion;
  /** The Cholesky factor of the whole curvature. */
  private readonly factor: Float64Array;
  private readonly step: Float64Array;
  private exactValue = 0.5;
  /** Where `peakNear` keeps what it must put back. */
  private saved: Float64Array[] | undefined;

  constructor(
    readonly grid: AdaptedGrid,
    readonly terms: Term[],
    parameters: number,
    readonly histories: number,
  ) {
    const size = grid.dimension;
    const expansion = () => ({ gradient: new Float64Array(size), curvature: new Float64Array(size * size) });
    this.theta = new Float64Array(parameters + 1).fill(1);
    this.modes = new Float64Array(histories * size);
    this.isConcave = terms.every((term) => term.isConcave);
    this.exact = expansion();
    this.rest = expansion();
    this.exactGradient = new Float64Array(size);
    this.factor = new Float64Array(size * size);
    this.step = new Float64Array(size);
  }

  /** Returns the part of the log-likelihood that is in no integrand, which is NaN for impossible parameters. */
  set(point: Float64Array): number {
    this.theta.set(point);
    return this.terms.reduce((total, term) => total + term.set(this.theta), 0);
  }

  /** Selects a history's rows, and puts the grid's mode where that history's last was. */
  private load(history: number, extra?: ExtraRow): void {
    const { terms, modes, exact } = this;
    const { dimension: size, mode } = this.grid;
    for (let a = 0; a < size; a++) {
      mode[a] = modes[history * size + a];
      exact.gradient[a] = 0;
      for (let b = 0; b < size; b++) exact.curvature[a * size + b] = a === b ? 1 : 0;
    }
    for (let t = 0; t < terms.length; t++) terms[t].load(history, exact);
    if (extra) addRow(exact, extra.line, 1, -extra.sign * extra.line[0], extra.sign);
  }

  /** Finds a history's mode, from where it last was or else from 0. False if there is none: callers must heed that. */
  locate(history: number, tolerance: number, extra?: ExtraRow): boolean {
    const { dimension: size, mode } = this.grid;
    this.load(history, extra);
    let found = this.climb(tolerance);
    if (!found) {
      mode.fill(0);
      found = this.climb(tolerance);
    }
    for (let a = 0; a < size; a++) this.modes[history * size + a] = found ? mode[a] : 0;
    return found;
  }

  /** The same, and turns the grid to it. */
  place(history: number, tolerance: number, extra?: ExtraRow): boolean {
    if (!this.locate(history, tolerance, extra)) return false;
    this.grid.orient(this.factor, this.rest.curvature);
    this.centre(extra);
    return true;
  }

  /** Puts a history's grid exactly where it was when `AdaptedGrid.save` wrote it to `saved`. */
  placeAsBefore(history: number, saved: Float64Array): void {
    this.load(history);
    this.grid.restore(saved, history);
    this.centre();
  }

  private centre(extra?: ExtraRow): void {
    const { grid, terms } = this;
    const { dimension: size, mode } = grid;
    this.differentiateExact();
    grid.tilt(this.exactGradient);
    let value = 0;
    for (let t = 0; t < terms.length; t++) value += terms[t].centre();
    for (let a = 0; a < size; a++) value -= 0.5 * mode[a] * mode[a];
    if (extra) value -= 0.5 * extra.sign * lineAt(extra.line, 0, mode) ** 2;
    this.exactValue = value;
  }

  /**
   * Climbs from `start` to a peak of the history last placed, and leaves its grid as it was. `start` and the line of
   * `extra` are measured from the mode, to which placing has moved the origin of the terms' lines.
   */
  peakNear(start: Float64Array, extra?: ExtraRow): Peak | undefined {
    const { grid, exact, rest, exactGradient } = this;
    const { dimension: size, active, mode } = grid;
    const kept = [mode, exact.gradient, exact.curvature, exactGradient, rest.curvature];
    this.saved ??= kept.map((values) => values.slice());
    const { saved } = this;
    for (let k = 0; k < kept.length; k++) saved[k].set(kept[k]);
    exact.gradient.set(exactGradient);
    if (extra) addRow(exact, extra.line, 1, -extra.sign * extra.line[0], extra.sign);
    mode.set(start);
    let peak: Peak | undefined;
    if (this.climb(ROUGH)) {
      // The axes are orthonormal in the curvature H at the mode, so an offset v has the coordinates rₐᵀHv.
      const [centre, precision] = [new Float64Array(active), new Float64Array(active * active)];
      for (let a = 0; a < active; a++) {
        centre[a] = bilinear(grid.root, a * size, saved[2], saved[4], mode, 0, size);
        for (let b = 0; b < active; b++)
          precision[a * active + b] = bilinear(
            grid.root,
            a * size,
            exact.curvature,
            rest.curvature,
            grid.root,
            b * size,
            size,
          );
      }
      peak = { u: addUp([mode, saved[0]]), centre, precision, value: extra ? 0 : this.differentiate(false) };
    }
    for (let k = 0; k < kept.length; k++) kept[k].set(saved[k]);
    return peak;
  }

  /**
   * Newton's method. A step that overshoots is halved. Where h is concave the slope at the step's end shows that, and
   * costs no logarithm. Elsewhere the value must rise too.
   */
  private climb(tolerance: number): boolean {
    const { rest, exactGradient, factor, step, isConcave } = this;
    const { dimension: size, mode } = this.grid;
    let value = this.differentiate(false);
    for (let iteration = 0, last = Number.POSITIVE_INFINITY; iteration < MOST_STEPS; iteration++) {
      if (!this.factorCurvature()) {
        this.differentiate(true);
        if (!this.factorCurvature()) return false;
      }
      for (let a = 0; a < size; a++) step[a] = exactGradient[a] + rest.gradient[a];
      solve(factor, size, step);
      const decrement = this.slope();
      if (!(decrement < 1e300 && value > Number.NEGATIVE_INFINITY)) return false;
      const hasArrived = decrement < tolerance || (decrement < SETTLED && decrement >= last);
      // Where h is not concave a nearly flat point can have a small decrement and a long step, so a rough search goes on.
      const isShort = isConcave || decrement < SETTLED || decrement < 0.01 * tolerance || decrement < 0.1 * last;
      for (let a = 0; a < size; a++) mode[a] += step[a];
      if (hasArrived && isShort) return true;
      last = decrement;
      for (let length = 0.5, before = value; ; length /= 2) {
        value = this.differentiate(false);
        const hasRisen = isConcave || value > before - 1e-12 * Math.abs(before);
        if (decrement < SETTLED || (hasRisen && this.slope() > -0.5 * decrement)) break;
        if (length < 1e-20) return decrement < tolerance;
        for (let a = 0; a < size; a++) mode[a] -= length * step[a];
      }
    }
    return false;
  }

  private factorCurvature(): boolean {
    const { exact, rest, factor } = this;
    for (let k = 0; k < factor.length; k++) factor[k] = exact.curvature[k] + rest.curvature[k];
    return cholesky(factor, this.grid.dimension);
  }

  /** The slope of h along the step. */
  private slope(): number {
    const { step, exactGradient, rest } = this;
    let total = 0;
    for (let a = 0; a < step.length; a++) total += step[a] * (exactGradient[a] + rest.gradient[a]);
    return total;
  }

  /** Expands h at the grid's mode. Unless h is concave, it returns the value there, up to a constant. */
  private differentiate(forceConcave: boolean): number {
    const { terms, rest, isConcave } = this;
    for (let a = 0; a < rest.gradient.length; a++) rest.gradient[a] = 0;
    for (let k = 0; k < rest.curvature.length; k++) rest.curvature[k] = 0;
    this.differentiateExact();
    let value = isConcave ? 0 : this.exactRise();
    for (let t = 0; t < terms.length; t++) value += terms[t].expand(rest, forceConcave, !isConcave);
    return isConcave ? 0 : value;
  }

  private differentiateExact(): void {
    const { gradient, curvature } = this.exact;
    const { dimension: size, mode } = this.grid;
    for (let a = 0; a < size; a++) {
      let total = gradient[a];
      for (let b = 0; b < size; b++) total -= curvature[a * size + b] * mode[b];
      this.exactGradient[a] = total;
    }
  }

  /** How much the quadratic part rises from u = 0 to the mode: the distance times the mean of its slopes at both ends. */
  private exactRise(): number {
    return (dot(this.grid.mode, this.exact.gradient) + dot(this.grid.mode, this.exactGradient)) / 2;
  }

  /** The log integral of the history last placed, on a rule that has an axis for each active direction of the grid. */
  integrate(nodes: NodeRule, order: DerivativeOrder = 0): number {
    const { grid, terms } = this;
    grid.lay(nodes);
    for (let t = 0; t < terms.length; t++) terms[t].sweep(order);
    return this.exactValue + grid.normalize();
  }

  /** Writes its gradient, after `integrate` with derivatives. `score` has a last entry that means nothing. */
  writeScore(score: Float64Array): void {
    const { terms, theta } = this;
    for (let i = 0; i < score.length; i++) score[i] = 0;
    this.grid.summarize();
    for (let t = 0; t < terms.length; t++) if (terms[t].count > 0) terms[t].addScore(theta, score);
  }
}
