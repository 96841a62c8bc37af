import type { JointCoding } from "../../model/joint/design.js";
import { hazardCoefficients } from "../../model/joint/hazard-coefficients.js";
import type { JointLayout } from "../../model/joint/parameters.js";
import type { AxisLadder } from "../../numeric/axis-ladder.js";
import { cholesky, solve } from "../../numeric/cholesky.js";
import { markerCoefficients } from "./coefficients.js";
import { FamilyPart } from "./family-part.js";
import { GaussianPart } from "./gaussian-part.js";
import { AdaptedGrid } from "./grid.js";
import { HazardPart } from "./hazard-part.js";
import type { Histories, MarkerRows } from "./histories.js";
import { addRow, type Expansion, lineAt, type Part } from "./part.js";

/** Newton decrements at which the search for a mode stops: near enough to centre a grid, and exact. */
export const ROUGH = 2e-2;
export const EXACT = 1e-16;

/** The factor exp(−`sign` e²/2) for a line e(u): it puts a Gaussian observation in, or takes one out. */
export interface ExtraRow {
  line: Float64Array;
  sign: 1 | -1;
}

/**
 * The integrands of some histories: the standard normal density of u, times the markers' densities, times the
 * probability of being event-free and the hazard of an event. The markers' constants are left out.
 */
export class JointIntegrand {
  readonly grid: AdaptedGrid;
  readonly markers: (GaussianPart | FamilyPart)[];
  readonly hazards: HazardPart[];
  readonly parts: Part[];
  /** The parameters, then 1. */
  readonly theta: Float64Array;
  /** Each history's mode, kept between passes. */
  readonly modes: Float64Array;

  private readonly exact: Expansion;
  private readonly rest: Expansion;
  private readonly exactGradient: Float64Array;
  private readonly factor: Float64Array;
  private readonly step: Float64Array;
  private exactValue = 0;

  constructor(coding: JointCoding, layout: JointLayout, markers: MarkerRows[], { visits, exposures }: Histories) {
    const size = layout.factor.effects;
    const grid = new AdaptedGrid(size);
    this.grid = grid;
    this.markers = markers.map((rows, m) => {
      const Marker = rows.family.name === "gaussian" ? GaussianPart : FamilyPart;
      return new Marker(rows, visits[m], layout.markers[m], markerCoefficients(layout, m), grid);
    });
    this.hazards = hazardCoefficients(coding, layout).map(
      ({ process, cause, byStratum }) => new HazardPart(exposures[process], cause, byStratum, grid),
    );
    this.parts = [...this.markers, ...this.hazards];
    this.theta = new Float64Array(layout.size + 1).fill(1);
    this.modes = new Float64Array(exposures[0].strata.length * size);
    const expansion = () => ({ gradient: new Float64Array(size), curvature: new Float64Array(size * size) });
    this.exact = expansion();
    this.rest = expansion();
    this.exactGradient = new Float64Array(size);
    this.factor = new Float64Array(size * size);
    this.step = new Float64Array(size);
  }

  /** Returns the sum of the markers' constants over all their rows, which is NaN for impossible parameters. */
  set(point: Float64Array): number {
    const { theta, markers, hazards } = this;
    theta.set(point);
    for (const { byStratum } of hazards) for (const coefficients of byStratum) coefficients.set(theta);
    for (const { coefficients } of markers) coefficients.set(theta);
    return markers.reduce((total, marker) => total + marker.set(theta), 0);
  }

  /** Finds a history's mode, from where it last was. False if there is none. */
  locate(history: number, tolerance: number, extra?: ExtraRow): boolean {
    const { grid, parts, modes, exact } = this;
    const { dimension: size, mode } = grid;
    for (let a = 0; a < size; a++) {
      mode[a] = modes[history * size + a];
      exact.gradient[a] = 0;
      for (let b = 0; b < size; b++) exact.curvature[a * size + b] = a === b ? 1 : 0;
    }
    for (let p = 0; p < parts.length; p++) parts[p].load(history, exact);
    if (extra) addRow(exact, extra.line, 1, -extra.sign * extra.line[0], extra.sign);
    const found = this.climb(tolerance);
    for (let a = 0; a < size; a++) modes[history * size + a] = found ? mode[a] : 0;
    return found;
  }

  /** The same, and turns the grid to it. */
  place(history: number, tolerance: number, extra?: ExtraRow): boolean {
    if (!this.locate(history, tolerance, extra)) return false;
    const { grid, parts } = this;
    const { dimension: size, mode } = grid;
    this.differentiateExact();
    grid.orient(this.factor, this.rest.curvature, this.exactGradient);
    let value = 0;
    for (let p = 0; p < parts.length; p++) value += parts[p].centre();
    for (let a = 0; a < size; a++) value -= 0.5 * mode[a] * mode[a];
    if (extra) value -= 0.5 * extra.sign * lineAt(extra.line, 0, mode) ** 2;
    this.exactValue = value;
    return true;
  }

  /** Newton's method. A step that overshoots, judged by the slope at its end, is halved. */
  private climb(tolerance: number): boolean {
    const { exact, rest, exactGradient, factor, step } = this;
    const { dimension: size, mode } = this.grid;
    this.differentiate();
    for (let iteration = 0, last = Number.POSITIVE_INFINITY; iteration < 300; iteration++) {
      for (let k = 0; k < size * size; k++) factor[k] = exact.curvature[k] + rest.curvature[k];
      if (!cholesky(factor, size)) return false;
      for (let a = 0; a < size; a++) step[a] = exactGradient[a] + rest.gradient[a];
      solve(factor, size, step);
      const decrement = this.slope();
      if (!(decrement < 1e300)) return false;
      for (let a = 0; a < size; a++) mode[a] += step[a];
      // Once rounding stops the descent, the mode is as exact as it can be.
      if (decrement < tolerance || (decrement < 1e-8 && decrement >= last)) return true;
      last = decrement;
      for (let length = 0.5; length > 1e-20; length /= 2) {
        this.differentiate();
        if (decrement < 1e-8 || this.slope() > -0.5 * decrement) break;
        for (let a = 0; a < size; a++) mode[a] -= length * step[a];
      }
    }
    return false;
  }

  private slope(): number {
    const { step, exactGradient, rest } = this;
    let total = 0;
    for (let a = 0; a < step.length; a++) total += step[a] * (exactGradient[a] + rest.gradient[a]);
    return total;
  }

  private differentiate(): void {
    const { parts, rest } = this;
    for (let a = 0; a < rest.gradient.length; a++) rest.gradient[a] = 0;
    for (let k = 0; k < rest.curvature.length; k++) rest.curvature[k] = 0;
    for (let p = 0; p < parts.length; p++) parts[p].expand(rest);
    this.differentiateExact();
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

  /** The log integral of the history last placed, with `counts`[`at` + a] nodes on axis a. */
  integrate(counts: Uint16Array, at: number, derivatives = false): number {
    const { grid, parts } = this;
    grid.lay(counts, at);
    for (let p = 0; p < parts.length; p++) parts[p].sweep(derivatives);
    return this.exactValue + grid.normalize();
  }

  /** Raises its `counts`, until one more rung on each axis would change the log integral by under `tolerance` in all. */
  refine(ladder: AxisLadder, counts: Uint16Array, at: number, tolerance: number): void {
    const { active } = this.grid;
    ladder.refine({
      counts,
      at,
      axes: active,
      logIntegral: () => this.integrate(counts, at),
      prepare(climb, axis) {
        climb.coarsest = climb.fewest = counts[at + axis];
        climb.decay = 1;
        climb.slack = 0;
        climb.tolerance = tolerance / active;
      },
    });
  }

  /** Writes its gradient, after `integrate` with derivatives. `score` has a last entry that means nothing. */
  writeScore(score: Float64Array): void {
    const { parts, theta } = this;
    for (let i = 0; i < score.length; i++) score[i] = 0;
    this.grid.summarize();
    for (let p = 0; p < parts.length; p++) if (parts[p].count > 0) parts[p].addScore(theta, score);
  }
}
