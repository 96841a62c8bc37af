import { type Exposure, endOfPoints } from "../../model/joint/exposure.js";
import { exp } from "../../numeric/exp.js";
import { SAFE_EXPONENT } from "../../numeric/grid.js";
import { withRoom } from "../../numeric/matrix.js";
import { smallProduct } from "../../numeric/product.js";
import type { Coefficients } from "./coefficients.js";
import type { AdaptedGrid } from "./grid.js";
import { addRow, type Expansion, lineAt, Part } from "./part.js";

/** One cause: δ η(T) − Σⱼ exp ηⱼ, where ηⱼ is the log hazard at a point of the rule in time plus its log weight. */
export class HazardPart extends Part {
  /** The rows of the rule. Events of this cause come after them. */
  private points = 0;

  constructor(
    private readonly exposure: Exposure,
    private readonly cause: number,
    readonly byStratum: Coefficients[],
    grid: AdaptedGrid,
  ) {
    super(exposure.features.values, byStratum[0], grid);
  }

  load(history: number, exact: Expansion): void {
    const { starts, events, strata } = this.exposure;
    const [from, to] = [starts[history], starts[history + 1]];
    this.coefficients = this.byStratum[strata[history]];
    this.points = endOfPoints(this.exposure, history) - from;
    this.select(from, events[to - 1] === this.cause ? to - from : this.points);
    for (let j = this.points; j < this.count; j++) addRow(exact, this.lines, j * this.lineWidth + 1, 1, 0);
  }

  expand(rest: Expansion): void {
    const { lines, lineWidth, points } = this;
    for (let at = 0; at < points * lineWidth; at += lineWidth) {
      const hazard = exp(lineAt(lines, at, this.grid.mode));
      addRow(rest, lines, at + 1, -hazard, hazard);
    }
  }

  override centre(): number {
    super.centre();
    let total = 0;
    for (let j = this.points; j < this.count; j++) total += this.lines[j * this.lineWidth];
    return total;
  }

  sweep(): void {
    const { grid, lines, lineWidth, points } = this;
    const { count: nodes, logs } = grid;
    this.scores = withRoom(this.scores, this.count * nodes);
    const { scores } = this;
    for (let j = 0, at = 0; j < points; j++, at += nodes) {
      const eta = lines[j * lineWidth];
      const slopes = grid.project(lines, j * lineWidth);
      if (grid.nodes.reach(slopes) + Math.max(eta, 0) < SAFE_EXPONENT) {
        scores[at] = -exp(eta);
        grid.nodes.spreadExponential(slopes, scores, at);
      } else {
        scores[at] = eta;
        grid.nodes.spreadLinear(slopes, scores, at);
        for (let k = at; k < at + nodes; k++) scores[k] = -Math.exp(Math.min(scores[k], SAFE_EXPONENT));
      }
      for (let k = 0; k < nodes; k++) logs[k] += scores[at + k];
    }
    for (let k = points * nodes; k < this.count * nodes; k++) scores[k] = 1;
  }

  curvatureMoments(monomials: Float64Array, size: number, out: Float64Array): void {
    const { count: nodes } = this.grid;
    const { points } = this;
    smallProduct(points, size, nodes, this.scores, 0, nodes, 1, monomials, 1, nodes, out, 0);
    for (let k = 0; k < this.count * size; k++) out[k] = k < points * size ? -out[k] : 0;
  }
}
