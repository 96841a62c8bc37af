import { Point } from "../../families/point.js";
import type { Parameters } from "../../model/parameters.js";
import { type ResponseRows, uniform } from "../../model/rows.js";
import { times } from "../../numeric/matrix.js";
import { addEffects, assemble, fillLoadings, sideBySide, sumByEffect } from "../sparse/loadings.js";
import type { Structure } from "../sparse/structure.js";
import type { Surface } from "./mode-search.js";

/** h(u) = Σⱼ log p(yⱼ | xⱼβ + aⱼ·u) − ‖u‖²/2, over all the effects at once. */
export class JointDensity implements Surface {
  readonly rows: ResponseRows;
  readonly point = new Point();
  /** Each row's zⱼ, xⱼβ and aⱼ. */
  readonly random: Float64Array;
  readonly fixedPart: Float64Array;
  readonly loadings: Float64Array;
  /** Where last measured: each row's η, and its weighted score and curvature. */
  readonly predictor: Float64Array;
  readonly scores: Float64Array;
  readonly curvatures: Float64Array;
  /** log |−h″| where last factored; NaN if h is not concave there. */
  logDeterminant = Number.NaN;
  private readonly zeroLogits: Float64Array | undefined;

  constructor(
    rows: ResponseRows,
    readonly structure: Structure,
  ) {
    const count = rows.y.length;
    this.rows = uniform(rows);
    this.random = sideBySide(structure, rows.random);
    this.fixedPart = new Float64Array(count);
    this.loadings = new Float64Array(structure.effects.length);
    this.predictor = new Float64Array(count);
    this.scores = new Float64Array(count);
    this.curvatures = new Float64Array(count);
    this.zeroLogits = rows.zero && new Float64Array(count);
  }

  set({ fixed, zero, factors, dispersion: [logDispersion = 0] }: Parameters): void {
    const { rows } = this;
    times(rows.fixed, fixed, rows.offset, this.fixedPart);
    fillLoadings(this.structure, this.random, factors, this.loadings);
    if (rows.zero) times(rows.zero.fixed, zero, undefined, this.zeroLogits);
    this.point.dispersion = Math.exp(logDispersion);
  }

  /** Puts a row into `point`, as last measured. */
  select(row: number): Point {
    const { point, zeroLogits } = this;
    const { y, weights } = this.rows;
    point.eta = this.predictor[row];
    point.y = y[row];
    if (weights) point.weight = weights[row];
    if (zeroLogits) point.zeroLogit = zeroLogits[row];
    return point;
  }

  measure(effects: Float64Array, gradient: Float64Array, refactor: boolean): boolean {
    const { structure, loadings, predictor, scores, curvatures, point } = this;
    predictor.set(this.fixedPart);
    addEffects(structure, loadings, effects, 1, predictor);
    point.needsKernel = this.zeroLogits !== undefined;
    this.differentiateRows();
    point.needsKernel = true;
    sumByEffect(structure, loadings, scores, 1, gradient);
    for (let i = 0; i < effects.length; i++) gradient[i] -= effects[i];
    if (!refactor) return true;
    this.logDeterminant = assemble(structure, loadings, curvatures).factor();
    if (Number.isFinite(this.logDeterminant)) return true;
    // Without the negative curvature that a mixture can have, a step still leads uphill.
    const concave = curvatures.map((curvature) => Math.max(curvature, 0));
    return Number.isFinite(assemble(structure, loadings, concave).factor());
  }

  private differentiateRows(): void {
    const { scores, curvatures, point } = this;
    const { family } = this.rows;
    for (let j = 0; j < scores.length; j++) {
      family.evaluate(this.select(j));
      scores[j] = point.weight * point.score;
      curvatures[j] = point.weight * point.curvature;
    }
  }

  solve(vector: Float64Array): void {
    this.structure.matrix.solve(vector);
  }
}
