import { constantTerm } from "../../families/constant.js";
import { type NodeSums, Point } from "../../families/family.js";
import { smallProduct } from "../../numeric/product.js";
import type { MarkerLayout } from "../parameters.js";
import type { Coefficients } from "./coefficients.js";
import { type AdaptedGrid, SAFE_EXPONENT, withRoom } from "./grid.js";
import type { Histories, MarkerRows } from "./histories.js";
import { addRow, type Expansion, lineAt, Part } from "./part.js";

/** A marker that is not Gaussian: the sum of its family's log kernels. */
export class FamilyPart extends Part {
  private readonly point = new Point();
  private readonly constant: ReturnType<typeof constantTerm>;
  /** Σ w y η over the rows whose family sweeps leave it out, as a line. */
  private readonly linear: Float64Array;
  private readonly sums: NodeSums = {
    count: 0,
    at: 0,
    derivatives: false,
    exponentials: this.lines,
    logs: this.lines,
    divisors: this.lines,
    scores: this.lines,
    curvatures: this.lines,
    dispersionScores: this.lines,
  };

  constructor(
    private readonly rows: MarkerRows,
    private readonly visits: Histories["visits"][number],
    private readonly layout: MarkerLayout,
    coefficients: Coefficients,
    grid: AdaptedGrid,
  ) {
    super(rows.features.values, coefficients, grid);
    this.constant = constantTerm(rows.family, rows.y, rows.errors.weights);
    this.linear = new Float64Array(this.lineWidth);
  }

  /** Returns the constant of the log-likelihood of all the marker's rows. */
  set(theta: Float64Array): number {
    const { dispersion } = this.layout;
    if (dispersion.size) this.point.dispersion = Math.exp(theta[dispersion.at]);
    return this.constant(this.point.dispersion).value;
  }

  load(history: number): void {
    const { from, to } = this.visits;
    this.select(from[history], to[history] - from[history]);
  }

  private pointAt(j: number): Point {
    const { point, from } = this;
    const { y, errors } = this.rows;
    point.y = y[from + j];
    if (errors.weights) point.weight = errors.weights[from + j];
    return point;
  }

  expand(rest: Expansion): void {
    const { lines, lineWidth, count } = this;
    for (let j = 0; j < count; j++) {
      const point = this.pointAt(j);
      point.eta = lineAt(lines, j * lineWidth, this.grid.mode);
      point.needsKernel = false;
      this.rows.family.evaluate(point);
      // The beta family can bend the wrong way. Its size still shows that the direction needs nodes.
      addRow(rest, lines, j * lineWidth + 1, point.weight * point.score, point.weight * Math.abs(point.curvature));
    }
  }

  sweep(derivatives: boolean): void {
    if (this.count === 0) return;
    const { grid, lines, lineWidth, linear, sums } = this;
    const { family } = this.rows;
    const { count: nodes, logs } = grid;
    this.prepare(derivatives);
    const { exponentials } = sums;
    for (let j = 0, at = 0, exponent = 0; j < this.count; j++, at += lineWidth) {
      const point = this.pointAt(j);
      const reach = grid.project(lines, at) + Math.abs(lines[at]) + 1;
      sums.at = j * nodes;
      if (!family.sweep || reach > SAFE_EXPONENT) {
        exponentials[0] = lines[at];
        grid.spreadLinear(exponentials, 0);
        this.sweepByPoint(exponentials);
        continue;
      }
      exponent += reach;
      if (exponent > 2 * SAFE_EXPONENT) {
        this.takeDivisors();
        exponent = reach;
      }
      exponentials[0] = Math.exp(lines[at]);
      grid.spreadExponential(exponentials, 0);
      family.sweep(point, sums);
      for (let a = 0; a < lineWidth; a++) linear[a] += point.weight * point.y * lines[at + a];
    }
    this.takeDivisors();
    grid.project(linear, 0);
    exponentials[0] = linear[0];
    grid.spreadLinear(exponentials, 0);
    for (let k = 0; k < nodes; k++) logs[k] += exponentials[k];
  }

  private prepare(derivatives: boolean): void {
    const { sums } = this;
    const { count: nodes, logs } = this.grid;
    sums.count = nodes;
    sums.logs = logs;
    sums.derivatives = derivatives;
    sums.exponentials = withRoom(sums.exponentials, nodes);
    sums.divisors = withRoom(sums.divisors, nodes).fill(1, 0, nodes);
    sums.dispersionScores = withRoom(sums.dispersionScores, nodes).fill(0, 0, nodes);
    if (derivatives) {
      this.scores = sums.scores = withRoom(sums.scores, this.count * nodes);
      sums.curvatures = withRoom(sums.curvatures, this.count * nodes);
    }
    this.linear.fill(0);
    this.point.needsKernel = true;
  }

  private takeDivisors(): void {
    const { count, logs, divisors } = this.sums;
    for (let k = 0; k < count; k++) {
      if (divisors[k] !== 1) logs[k] -= Math.log(divisors[k]);
      divisors[k] = 1;
    }
  }

  private sweepByPoint(etas: Float64Array): void {
    const { point } = this;
    const { count, logs, derivatives, at, scores, curvatures, dispersionScores } = this.sums;
    const { family } = this.rows;
    for (let k = 0; k < count; k++) {
      point.eta = etas[k];
      family.evaluate(point);
      logs[k] += point.weight * point.logKernel;
      if (!derivatives) continue;
      // A node with no weight must not bring infinities into the sums.
      const kept = point.logKernel > -1e100;
      scores[at + k] = kept ? point.weight * point.score : 0;
      curvatures[at + k] = kept ? point.weight * point.curvature : 0;
      if (kept) dispersionScores[k] += point.weight * point.dispersionScore;
    }
  }

  override addScore(theta: Float64Array, score: Float64Array): void {
    super.addScore(theta, score);
    const { family } = this.rows;
    if (!family.constantScore) return;
    const { count: nodes, posterior } = this.grid;
    let total = 0;
    for (let k = 0; k < nodes; k++) total += posterior[k] * this.sums.dispersionScores[k];
    for (let j = 0; j < this.count; j++) {
      const { y, weight, dispersion } = this.pointAt(j);
      total += family.constantScore(y, weight, dispersion);
    }
    score[this.layout.dispersion.at] += total;
  }

  curvatureMoments(monomials: Float64Array, size: number, out: Float64Array): void {
    const { count: nodes } = this.grid;
    smallProduct(this.count, size, nodes, this.sums.curvatures, 0, nodes, 1, monomials, 1, nodes, out, 0);
  }
}
