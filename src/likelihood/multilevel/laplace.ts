import { constantTerm } from "../../families/constant.js";
import { HigherDerivatives } from "../../families/higher-derivatives.js";
import { DISPERSION, ZERO } from "../../families/point.js";
import { unpack } from "../../model/parameters.js";
import type { Shard } from "../../model/shard.js";
import { differenceInformation } from "../../numeric/information.js";
import { addTransposed, dot } from "../../numeric/matrix.js";
import type { Position } from "../../numeric/objective.js";
import type { WorkerPool } from "../../threads/pool.js";
import { Sum, type Summand, Term } from "../../threads/sum.js";
import type { IntegratedLikelihood, Integration } from "../integration.js";
import { shardTask, teamOver } from "../shards.js";
import { addEffects, addFactorGradient, multiplyRows, sumByEffect } from "../sparse/loadings.js";
import { structureOf } from "../sparse/structure.js";
import { JointDensity } from "./joint-density.js";
import { ModeSearch } from "./mode-search.js";
import { steerVariances, workingInformation } from "./working-information.js";

/**
 * Laplace's approximation h(û) − ½ log|H| with H = −h″(û), and its exact gradient. With tⱼ = aⱼᵀH⁻¹aⱼ and cⱼ a row's
 * curvature, the determinant moves by −½ tⱼ dcⱼ − cⱼ (H⁻¹aⱼ)·daⱼ, and the mode by H⁻¹ dh′.
 */
export class Laplace implements Summand<void> {
  readonly noise = 1e-6;
  readonly density: JointDensity;
  readonly search: ModeSearch;
  private readonly constant: ReturnType<typeof constantTerm>;
  private readonly higher = new HigherDerivatives();
  /** Slopes of the likelihood in each row's loadings, η and zero logit, and in the log dispersion. */
  private readonly byLoading: Float64Array;
  private readonly byEta: Float64Array;
  private readonly byZero: Float64Array;
  private byDispersion = 0;
  /** Slopes of each row's score in the log dispersion and the zero logit. */
  private readonly scoreSlopes: Float64Array;
  /** H⁻¹ times the slope of the likelihood in the mode, and what that adds to each row's η. */
  private readonly response: Float64Array;
  private readonly shifts: Float64Array;
  private last!: { point: Float64Array; gradient: Float64Array };

  constructor(private readonly shard: Shard) {
    const structure = structureOf(shard, "quadrature");
    const count = shard.y.length;
    this.density = new JointDensity(shard, structure);
    this.search = new ModeSearch(this.density, structure.matrix.size);
    this.constant = constantTerm(shard.family, shard.y, shard.weights);
    this.byLoading = new Float64Array(structure.effects.length);
    this.byEta = new Float64Array(count);
    this.byZero = new Float64Array(count);
    this.scoreSlopes = new Float64Array(2 * count);
    this.response = new Float64Array(structure.matrix.size);
    this.shifts = new Float64Array(count);
  }

  evaluate(point: Float64Array, gradient: Float64Array, tolerance?: number): number {
    const { shard, density, search } = this;
    const { layout, fixed, zero } = shard;
    density.set(unpack(layout, point));
    if (!search.find(tolerance) || !Number.isFinite(density.logDeterminant)) return Number.NaN;
    const constant = this.constant(density.point.dispersion);
    density.structure.matrix.invert();
    const kernel = this.differentiateAtMode();
    this.followMode();

    gradient.fill(0);
    addTransposed(fixed, this.byEta, gradient);
    if (zero) addTransposed(zero.fixed, this.byZero, gradient.subarray(layout.zero.at));
    addFactorGradient(layout, density.structure, density.random, this.byLoading, gradient);
    if (layout.dispersion.size) gradient[layout.dispersion.at] = constant.score + this.byDispersion;
    this.last = { point: point.slice(), gradient: gradient.slice() };
    // What is left of the search would still move the determinant.
    const unfinished = dot(this.response, search.gradient);
    return constant.value + kernel + unfinished - 0.5 * (dot(search.mode, search.mode) + density.logDeterminant);
  }

  /** Returns Σ log kernel, and finds the slopes with the mode held still. Leaves H⁻¹aⱼ in `byLoading`, and the determinant's part alone in `byEta`. */
  private differentiateAtMode(): number {
    const { density, higher, byLoading, byEta, byZero, scoreSlopes } = this;
    const { structure, loadings } = density;
    const { family, layout } = this.shard;
    const needsKernel = layout.zero.size + layout.dispersion.size > 0;
    const { width } = structure;
    multiplyRows(structure, loadings, byLoading);
    let kernel = 0;
    this.byDispersion = 0;
    for (let j = 0, at = 0; j < byEta.length; j++) {
      let leverage = 0;
      for (const end = at + width; at < end; at++) leverage += loadings[at] * byLoading[at];
      const point = density.select(j);
      point.needsKernel = needsKernel;
      higher.evaluate(family, point);
      point.needsKernel = true;
      if (!needsKernel) family.evaluate(point);
      const { weight } = point;
      kernel += weight * point.logKernel;
      byEta[j] = -0.5 * weight * leverage * higher.curvatureByEta;
      byZero[j] = weight * (point.scores[ZERO] - 0.5 * leverage * higher.curvatureByZero);
      this.byDispersion += weight * (point.scores[DISPERSION] - 0.5 * leverage * higher.curvatureByDispersion);
      scoreSlopes[2 * j] = weight * higher.scoreByDispersion;
      scoreSlopes[2 * j + 1] = weight * higher.scoreByZero;
    }
    return kernel;
  }

  /** Completes the rows' slopes with the motion of the mode. */
  private followMode(): void {
    const { density, byLoading, byEta, byZero, scoreSlopes, response, shifts } = this;
    const { structure, loadings, scores, curvatures } = density;
    const { mode, gradient } = this.search;
    const { effects, width } = structure;
    sumByEffect(structure, loadings, byEta, 1, response);
    for (let i = 0; i < response.length; i++) response[i] += gradient[i];
    density.solve(response);
    addEffects(structure, loadings, response, 1, shifts.fill(0));
    for (let j = 0, at = 0; j < byEta.length; j++) {
      byEta[j] += scores[j] - curvatures[j] * shifts[j];
      this.byDispersion += shifts[j] * scoreSlopes[2 * j];
      byZero[j] += shifts[j] * scoreSlopes[2 * j + 1];
      for (const end = at + width; at < end; at++)
        byLoading[at] =
          byEta[j] * mode[effects[at]] + scores[j] * response[effects[at]] - curvatures[j] * byLoading[at];
    }
  }

  /** Differences of the gradient need a closer mode still. */
  information({ point, guess }: Position): Promise<Float64Array> {
    const evaluate = (at: Float64Array, out: Float64Array) => this.evaluate(at, out, 1e-17 * this.search.mode.length);
    const gradient = new Float64Array(point.length);
    evaluate(point, gradient);
    return differenceInformation(evaluate, { point, gradient, guess });
  }

  approximateInformation(): Float64Array {
    const { shard, density, search, last } = this;
    return steerVariances(shard.layout, last, workingInformation(shard, density, search.mode));
  }

  summary(): void {}
}

export const laplaceTask = shardTask("laplace", (shard) => new Term(new Laplace(shard)));

export class LaplaceLikelihood extends Sum<void> implements IntegratedLikelihood {
  constructor(whole: Shard, pool?: WorkerPool) {
    super(teamOver(laplaceTask, whole, undefined, pool));
  }

  integration(): Integration {
    return { description: "Laplace approximation" };
  }
}
