import type { Coefficients } from "../../model/coefficients.js";
import type { Exposure } from "../../model/joint/exposure.js";
import { endOfPoints } from "../../model/joint/exposure.js";
import { exp } from "../../numeric/exp.js";
import { SAFE_EXPONENT } from "../../numeric/grid.js";
import { withRoom } from "../../numeric/matrix.js";
import type { AdaptedGrid } from "../clustered/grid.js";
import { LinearPredictor, lineAt } from "./predictor.js";
import type { DerivativeOrder, Expansion } from "./term.js";
import { addRow, SweptTerm } from "./term.js";

/** A hazard that is below exp(`SAFE_EXPONENT`) cannot overflow when it is multiplied by the exponential of this. */
const SAFE_RISE = 50;

/** Whether two lines have the same gradient in u. */
function areParallel(lines: Float64Array, first: number, second: number, width: number): boolean {
  for (let a = 1; a < width; a++) if (lines[first + a] !== lines[second + a]) return false;
  return true;
}

/** One cause: Σ η over its events − Σⱼ exp ηⱼ, where ηⱼ is the log hazard at a point in time plus its log weight. */
export class HazardTerm extends SweptTerm {
  /** How many of the rows are points of the rule in time. The events of this cause come after them. */
  private points = 0;
  private scores: Float64Array = new Float64Array(0);
  private curvatures: Float64Array = this.scores;

  constructor(
    private readonly exposure: Exposure,
    private readonly cause: number,
    private readonly byStratum: Coefficients[],
    grid: AdaptedGrid,
  ) {
    super([new LinearPredictor([exposure.features], undefined, byStratum[0], grid.dimension + 1)], grid);
  }

  override set(theta: Float64Array): number {
    for (const coefficients of this.byStratum) coefficients.set(theta);
    return 0;
  }

  load(history: number, exact: Expansion): void {
    const { starts, events, strata } = this.exposure;
    const predictor = this.predictors[0];
    const from = starts[history];
    const to = starts[history + 1];
    predictor.coefficients = this.byStratum[strata[history]];
    this.points = endOfPoints(this.exposure, history) - from;
    predictor.select(from, to > from && events[to - 1] === this.cause ? to - from : this.points);
    const { lines, lineWidth, count } = predictor;
    for (let j = this.points; j < count; j++) addRow(exact, lines, j * lineWidth + 1, 1, 0);
  }

  expand(rest: Expansion): number {
    const { lines, lineWidth } = this.predictors[0];
    let total = 0;
    for (let at = 0; at < this.points * lineWidth; at += lineWidth) {
      const hazard = exp(lineAt(lines, at, this.grid.mode));
      addRow(rest, lines, at + 1, -hazard, hazard);
      total -= hazard;
    }
    return total;
  }

  override centre(): number {
    super.centre();
    const { lines, lineWidth, count } = this.predictors[0];
    let total = 0;
    for (let j = this.points; j < count; j++) total += lines[j * lineWidth];
    return total;
  }

  sweep(order: DerivativeOrder): void {
    const { grid, points } = this;
    const { lines, lineWidth, count } = this.predictors[0];
    const { count: nodes, logs } = grid;
    this.scores = withRoom(this.scores, count * nodes);
    const { scores } = this;
    // Where the effects act alike at all times, each point's hazards are a multiple of those of the point `shared`.
    for (let j = 0, at = 0, shared = -1; j < points; j++, at += nodes) {
      const eta = lines[j * lineWidth];
      const rise = shared < 0 ? Number.NaN : eta - lines[shared * lineWidth];
      if (Math.abs(rise) < SAFE_RISE && areParallel(lines, j * lineWidth, shared * lineWidth, lineWidth)) {
        const ratio = exp(rise);
        for (let k = 0, from = shared * nodes; k < nodes; k++) logs[k] += scores[at + k] = ratio * scores[from + k];
        continue;
      }
      const slopes = grid.project(lines, j * lineWidth);
      shared = -1;
      if (grid.nodes.reach(slopes) + Math.max(eta, 0) < SAFE_EXPONENT) {
        shared = j;
        scores[at] = -exp(eta);
        grid.nodes.spreadExponential(slopes, scores, at);
      } else {
        scores[at] = eta;
        grid.nodes.spreadLinear(slopes, scores, at);
        for (let k = at; k < at + nodes; k++) scores[k] = -Math.exp(Math.min(scores[k], SAFE_EXPONENT));
      }
      for (let k = 0; k < nodes; k++) logs[k] += scores[at + k];
    }
    for (let k = points * nodes; k < count * nodes; k++) scores[k] = 1;
    if (order < 2) return;
    this.curvatures = withRoom(this.curvatures, count * nodes);
    const { curvatures } = this;
    for (let k = 0; k < count * nodes; k++) curvatures[k] = k < points * nodes ? -scores[k] : 0;
  }

  scoresOf(): Float64Array {
    return this.scores;
  }

  curvaturesOf(): Float64Array {
    return this.curvatures;
  }
}
