import { constantTerm } from "../../families/constant.js";
import { NodeSums } from "../../families/node-sums.js";
import { DISPERSION, Point } from "../../families/point.js";
import type { MarkerLayout } from "../../model/joint/parameters.js";
import { smallProduct } from "../../numeric/product.js";
import type { Coefficients } from "./coefficients.js";
import type { AdaptedGrid } from "./grid.js";
import type { Histories, MarkerRows } from "./histories.js";
import { addRow, type Expansion, lineAt, Part } from "./part.js";

/** A marker that is not Gaussian: the sum of its family's log kernels. */
export class FamilyPart extends Part {
  private readonly point = new Point();
  private readonly constant: ReturnType<typeof constantTerm>;
  private readonly sums: NodeSums;

  constructor(
    private readonly rows: MarkerRows,
    private readonly visits: Histories["visits"][number],
    private readonly layout: MarkerLayout,
    coefficients: Coefficients,
    grid: AdaptedGrid,
  ) {
    super(rows.features.values, coefficients, grid);
    this.constant = constantTerm(rows.family, rows.y, rows.errors.weights);
    this.sums = new NodeSums(rows.family, grid.dimension);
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
    const { grid, lines, lineWidth, sums } = this;
    const { count: nodes, logs } = grid;
    sums.begin(grid.nodes, logs, this.count, derivatives);
    this.scores = sums.scores[0];
    this.point.needsKernel = true;
    for (let j = 0, at = 0; j < this.count; j++, at += lineWidth) {
      const point = this.pointAt(j);
      point.eta = lines[at];
      sums.add(point, grid.project(lines, at));
    }
    const common = sums.end();
    sums.takeDivisors();
    for (let k = 0; k < nodes; k++) logs[k] += common;
  }

  override addScore(theta: Float64Array, score: Float64Array): void {
    super.addScore(theta, score);
    const { family } = this.rows;
    if (!family.dispersion) return;
    const { count: nodes, posterior } = this.grid;
    let total = 0;
    const { dispersionScores } = this.sums;
    for (let k = 0; k < nodes; k++) total += posterior[k] * dispersionScores[k];
    for (let j = 0; j < this.count; j++) {
      const point = this.pointAt(j);
      point.clear();
      family.addConstant(point);
      total += point.weight * point.scores[DISPERSION];
    }
    score[this.layout.dispersion.at] += total;
  }

  curvatureMoments(monomials: Float64Array, size: number, out: Float64Array): void {
    const { count: nodes } = this.grid;
    smallProduct(this.count, size, nodes, this.sums.curvatures[0], 0, nodes, 1, monomials, 1, nodes, out, 0);
  }
}
