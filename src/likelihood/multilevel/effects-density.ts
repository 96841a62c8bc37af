import type { Family } from "../../families/family.js";
import { DISPERSION, MEAN, Point, pairOf, SHAPE } from "../../families/point.js";
import { withConstant } from "../../families/row-constants.js";
import type { Parameters } from "../../model/parameters.js";
import type { ResponsePredictor } from "../../model/response-predictors.js";
import { responsePredictors } from "../../model/response-predictors.js";
import type { ResponseRows } from "../../model/rows.js";
import { uniform } from "../../model/rows.js";
import { addUp, dot, times } from "../../numeric/matrix.js";
import { addLoadedEffects, addRows, fillLoadings, sideBySide, sumByEffect } from "../sparse/loadings.js";
import { factorAndCheck } from "../sparse/precision.js";
import type { Structure } from "../sparse/structure.js";
import type { LogDensity } from "./mode-search.js";

/** Central differences of the curvatures, of this size, spare each family its third derivatives. They keep about seven digits. */
export const CURVATURE_STEP = 2e-4;

/** A predictor with its values in every row. */
export interface RowPredictor extends ResponsePredictor {
  /** Xβ and the offset; and the whole predictor where the density was last measured. */
  fixedPart: Float64Array;
  values: Float64Array;
  /** Each row's z and its loadings a = Λᵀz, for all factors side by side. Empty if no effect acts on the predictor. */
  effects: Float64Array;
  loadings: Float64Array;
}

/** h(u) = Σⱼ log p(yⱼ | ηⱼ) − ‖u‖²/2 over all the effects at once, where each predictor in ηⱼ is xⱼβ + aⱼ·u. */
export class EffectsDensity implements LogDensity {
  readonly rows: ResponseRows;
  readonly family: Family;
  readonly point = new Point();
  readonly predictors: RowPredictor[];
  /** Those on which some effect acts. The mean's is always the first. */
  readonly varying: RowPredictor[];
  /** Where last measured: the rows' weighted scores in each of those, and their curvatures in each pair. */
  readonly scores: Float64Array[];
  readonly curvatures: Float64Array[];
  /** Whether h is concave where it was last factored. */
  private isConcave = false;
  /** The predictors besides the mean's that a formula can describe. */
  private readonly auxiliary: RowPredictor[];
  private readonly scratch: Float64Array;

  constructor(
    rows: ResponseRows,
    readonly structure: Structure,
    shapeSize: number,
  ) {
    const column = () => new Float64Array(rows.y.length);
    this.rows = uniform(rows);
    this.predictors = responsePredictors(rows, shapeSize).map((predictor) => {
      const isRandom = predictor.random.length > 0;
      const effects = isRandom ? sideBySide(structure, predictor.random) : new Float64Array(0);
      const fixedPart = column();
      return { ...predictor, fixedPart, values: isRandom ? column() : fixedPart, effects, loadings: effects.slice() };
    });
    this.varying = this.predictors.filter(({ random }) => random.length > 0);
    this.auxiliary = this.predictors.filter(({ place }) => place !== MEAN && place < SHAPE);
    this.family = this.varying.some(({ place }) => place === DISPERSION) ? withConstant(rows.family) : rows.family;
    this.scores = this.varying.map(column);
    this.curvatures = Array.from({ length: pairOf(this.varying.length, 0) }, column);
    this.scratch = new Float64Array(structure.matrix.size);
  }

  set(parameters: Parameters): void {
    for (const { fixed, offset, block, fixedPart } of this.predictors)
      times(fixed, parameters[block], offset, fixedPart);
    for (const { effects, loadings } of this.varying)
      fillLoadings(this.structure, effects, parameters.factors, loadings);
    this.point.shape = parameters.shape;
  }

  /** Puts a row into `point`, as last measured. */
  select(row: number): Point {
    const { point, auxiliary } = this;
    const { y, weights, censoring } = this.rows;
    point.eta = this.varying[0].values[row];
    point.y = y[row];
    if (weights) point.weight = weights[row];
    if (censoring) point.censoring = censoring[row];
    for (let k = 0; k < auxiliary.length; k++) point.setPredictor(auxiliary[k].place, auxiliary[k].values[row]);
    return point;
  }

  /** Writes Σₖ Aₖᵀvₖ over the `varying` predictors, where Aₖ has the rows' loadings and vₖ a number for each row. */
  sumByEffect(vectors: Float64Array[], out: Float64Array): void {
    const { structure, varying, scratch } = this;
    sumByEffect(structure, varying[0].loadings, vectors[0], 1, out);
    for (let k = 1; k < varying.length; k++) {
      sumByEffect(structure, varying[k].loadings, vectors[k], 1, scratch);
      for (let i = 0; i < out.length; i++) out[i] += scratch[i];
    }
  }

  measure(effects: Float64Array, gradient: Float64Array, refactor: boolean): boolean {
    for (const { values, fixedPart, loadings } of this.varying) {
      values.set(fixedPart);
      addLoadedEffects(this.structure, loadings, effects, 1, values);
    }
    this.differentiateRows();
    this.sumByEffect(this.scores, gradient);
    for (let i = 0; i < effects.length; i++) gradient[i] -= effects[i];
    if (!refactor) return true;
    this.isConcave = this.factor(false);
    return this.isConcave || this.factor(true);
  }

  height(effects: Float64Array): number {
    const { point, family, rows } = this;
    let total = -0.5 * dot(effects, effects);
    point.needsKernel = true;
    for (let j = 0; j < rows.y.length; j++) {
      family.evaluate(this.select(j));
      total += point.weight * point.logKernel;
    }
    return total;
  }

  /** log |−h″| where last factored; NaN if h is not concave there. */
  get logDeterminant(): number {
    return this.isConcave ? this.structure.matrix.logDeterminant() : Number.NaN;
  }

  private differentiateRows(): void {
    const { scores, curvatures, point, family, varying } = this;
    const [byEta, twiceByEta] = [scores[0], curvatures[0]];
    point.needsKernel = false;
    point.needsCurvatures = varying.length > 1;
    for (let j = 0; j < byEta.length; j++) {
      family.evaluate(this.select(j));
      byEta[j] = point.weight * point.score;
      twiceByEta[j] = point.weight * point.curvature;
      for (let k = 1; k < varying.length; k++) {
        scores[k][j] = point.weight * point.scores[varying[k].place];
        for (let l = 0; l <= k; l++)
          curvatures[pairOf(k, l)][j] = point.weight * point.curvatures[pairOf(varying[k].place, varying[l].place)];
      }
    }
  }

  /**
   * Factors −h″ = I + Σ cₖₗ aₖaₗᵀ and says whether it is positive definite. With `forceConcave` the rows' negative curvatures and
   * those between two predictors are left out, so that a step still leads uphill where h is not concave.
   */
  private factor(forceConcave: boolean): boolean {
    const { structure, varying, curvatures } = this;
    structure.matrix.setIdentity();
    varying.forEach(({ loadings }, k) => {
      let own = curvatures[pairOf(k, k)];
      if (forceConcave) own = own.map((curvature) => Math.max(curvature, 0));
      for (let l = 0; !forceConcave && l < varying.length; l++) {
        if (l === k) continue;
        // abᵀ + baᵀ = (a + b)(a + b)ᵀ − aaᵀ − bbᵀ, which needs only sums of squares.
        const between = curvatures[pairOf(k, l)];
        if (l < k) addRows(structure, addUp([loadings, varying[l].loadings]), between);
        own = own.map((curvature, j) => curvature - between[j]);
      }
      addRows(structure, loadings, own);
    });
    return factorAndCheck(structure.matrix, forceConcave || (this.family.logConcave === true && varying.length === 1));
  }

  solve(vector: Float64Array, tolerance?: number): void {
    this.structure.matrix.solve(vector, 1, tolerance);
  }
}
