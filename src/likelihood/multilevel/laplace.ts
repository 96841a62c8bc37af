import { pairOf } from "../../families/point.js";
import { RowConstants } from "../../families/row-constants.js";
import { unpack } from "../../model/parameters.js";
import type { Shard } from "../../model/shard.js";
import { differenceInformation } from "../../numeric/information.js";
import { addTransposed, dot, dotAt } from "../../numeric/matrix.js";
import type { Position } from "../../numeric/objective.js";
import type { WorkerPool } from "../../threads/pool.js";
import type { Summand } from "../../threads/sum.js";
import { Sum, SumMember } from "../../threads/sum.js";
import type { IntegratedLikelihood, Integration } from "../integration.js";
import { shardTask, teamOver } from "../shards.js";
import { addFactorGradient, addLoadedEffects, multiplyRows } from "../sparse/loadings.js";
import { describeSolver, ESTIMATED } from "../sparse/precision.js";
import type { MatrixUse } from "../sparse/solver-choice.js";
import { structureOf } from "../sparse/structure.js";
import { CURVATURE_STEP, EffectsDensity } from "./effects-density.js";
import { ModeSearch } from "./mode-search.js";
import { steerVariances, workingInformation } from "./working-information.js";

/**
 * Laplace's approximation h(û) − ½ log|H| with H = −h″(û), and its exact gradient. For one row, let aₖ be the loadings
 * of predictor k, cₖₗ its curvatures and tₖₗ = aₖᵀH⁻¹aₗ. The determinant then moves by −½ Σ tₖₗ dcₖₗ − Σ cₖₗ (H⁻¹aₗ)·daₖ,
 * and the mode by H⁻¹ dh′.
 */
export class Laplace implements Summand<number | undefined> {
  readonly noise: number;
  readonly density: EffectsDensity;
  readonly search: ModeSearch;
  private readonly constants: RowConstants;
  /** For each predictor: its rows' scores, and the slopes of the likelihood in its rows. */
  private readonly scores: Float64Array[];
  private readonly slopes: Float64Array[];
  /** For each predictor that effects act on: H⁻¹a of each row, and the rows' curvatures with every predictor. */
  private readonly responses: Float64Array[];
  private readonly curvatures: Float64Array[][];
  /** H⁻¹ times the slope of the likelihood in the mode. */
  private readonly motion: Float64Array;
  private readonly shifts: Float64Array;
  private readonly byLoading: Float64Array;
  private last!: { point: Float64Array; gradient: Float64Array };

  constructor(
    private readonly shard: Shard,
    use: MatrixUse = "laplace",
  ) {
    const structure = structureOf(withFactors(shard), use);
    this.noise = structure.matrix.isEstimated ? ESTIMATED.noise : 1e-6;
    const column = () => new Float64Array(shard.y.length);
    this.density = new EffectsDensity(shard, structure, shard.layout.shape.size);
    const { predictors, varying, family } = this.density;
    this.search = new ModeSearch(this.density, structure.matrix.size);
    this.constants = new RowConstants(family, shard, !shard.dispersion && !shard.variance);
    this.scores = predictors.map(column);
    this.slopes = predictors.map(column);
    this.responses = varying.map(({ loadings }) => loadings.slice());
    this.curvatures = varying.map(() => predictors.map(column));
    this.motion = new Float64Array(structure.matrix.size);
    this.shifts = column();
    this.byLoading = new Float64Array(structure.effects.length);
  }

  evaluate(point: Float64Array, gradient: Float64Array, tolerance?: number): number {
    const { density, search } = this;
    const { layout } = this.shard;
    density.set(unpack(layout, point));
    if (
      !search.find(density.structure.matrix.isEstimated ? ESTIMATED.mode : tolerance) ||
      !Number.isFinite(density.logDeterminant)
    )
      return Number.NaN;
    density.structure.matrix.invert();
    const logDensity = this.differentiateRows();
    for (const k of density.varying.keys()) this.differentiateDeterminant(k);
    this.followMode();

    gradient.fill(0);
    for (const [m, { fixed, block }] of density.predictors.entries())
      addTransposed(fixed, this.slopes[m], gradient.subarray(layout[block].at));
    for (const [k, { effects }] of density.varying.entries())
      addFactorGradient(layout, density.structure, effects, this.slopesInLoadings(k), gradient);
    this.last = { point: point.slice(), gradient: gradient.slice() };
    // What is left of the search would still move the determinant.
    const unfinished = dot(this.motion, search.gradient);
    return logDensity + unfinished - 0.5 * (dot(search.mode, search.mode) + density.logDeterminant);
  }

  /** Returns the rows' log density at the mode, and keeps their scores and curvatures there. */
  private differentiateRows(): number {
    const { density, constants, scores, curvatures } = this;
    const { structure, family, predictors, varying, point } = density;
    const record = new Float64Array(constants.size);
    const recorded = predictors.map(({ place }) => 1 + constants.predictors.indexOf(place));
    let total = constants.total;
    for (const [k, { loadings }] of varying.entries()) multiplyRows(structure, loadings, this.responses[k]);
    for (const slopes of this.slopes) slopes.fill(0);
    constants.reset();
    point.needsKernel = point.needsCurvatures = true;
    for (let j = 0; j < scores[0].length; j++) {
      family.evaluate(density.select(j));
      const { weight } = point;
      if (constants.varies) constants.write(point, record, 0);
      total += weight * point.logKernel + record[0];
      for (let m = 0; m < predictors.length; m++) {
        const { place } = predictors[m];
        scores[m][j] = weight * point.scores[place] + (recorded[m] ? record[recorded[m]] : 0);
        for (let k = 0; k < varying.length; k++)
          curvatures[k][m][j] = weight * point.curvatures[pairOf(varying[k].place, place)];
      }
    }
    return total;
  }

  /** Adds −½ Σₖ tₖₗ ∂cₖₘ/∂ηₗ to the slope in each predictor m. Third derivatives are symmetric, so that is ∂cₖₗ/∂ηₘ. */
  private differentiateDeterminant(l: number): void {
    const { density, slopes } = this;
    const { family, predictors, varying, point } = density;
    const { width } = density.structure;
    const { place: moved, values } = varying[l];
    const responses = this.responses[l];
    point.needsKernel = false;
    for (let j = 0; j < values.length; j++) {
      density.select(j);
      for (let sign = -1; sign <= 1; sign += 2) {
        point.setPredictor(moved, values[j] + sign * CURVATURE_STEP);
        family.evaluate(point);
        for (let k = 0; k < varying.length; k++) {
          const { loadings, place } = varying[k];
          const scale =
            (-sign * point.weight * dotAt(loadings, j * width, responses, j * width, width)) / (4 * CURVATURE_STEP);
          for (let m = 0; m < predictors.length; m++)
            slopes[m][j] += scale * point.curvatures[pairOf(place, predictors[m].place)];
        }
      }
    }
  }

  /** Completes the rows' slopes, which hold the determinant's part, with their scores and the motion of the mode. */
  private followMode(): void {
    const { density, slopes, scores, motion, shifts } = this;
    const { structure, predictors, varying } = density;
    density.sumByEffect(
      varying.map((predictor) => slopes[predictors.indexOf(predictor)]),
      motion,
    );
    for (let i = 0; i < motion.length; i++) motion[i] += this.search.gradient[i];
    density.solve(motion);
    for (let k = 0; k < varying.length; k++) {
      addLoadedEffects(structure, varying[k].loadings, motion, 1, shifts.fill(0));
      for (let m = 0; m < predictors.length; m++) {
        const [own, score, curvature] = [slopes[m], scores[m], this.curvatures[k][m]];
        for (let j = 0; j < shifts.length; j++) own[j] += (k ? 0 : score[j]) - curvature[j] * shifts[j];
      }
    }
  }

  /** The slopes of the likelihood in the rows' loadings on the k-th of the predictors that effects act on. */
  private slopesInLoadings(k: number): Float64Array {
    const { density, byLoading, motion } = this;
    const { mode } = this.search;
    const { effects, width } = density.structure;
    const m = density.predictors.indexOf(density.varying[k]);
    const [slopes, scores] = [this.slopes[m], this.scores[m]];
    for (let l = 0; l < density.varying.length; l++) {
      const [responses, curvatures] = [this.responses[l], this.curvatures[l][m]];
      for (let j = 0, at = 0; j < slopes.length; j++) {
        for (const end = at + width; at < end; at++) {
          const before = l ? byLoading[at] : slopes[j] * mode[effects[at]] + scores[j] * motion[effects[at]];
          byLoading[at] = before - curvatures[j] * responses[at];
        }
      }
    }
    return byLoading;
  }

  /** Differences of the gradient need a closer mode still. */
  information({ point, guess, gradient: given }: Position): Promise<Float64Array> {
    if (this.density.structure.matrix.isEstimated)
      return differenceInformation(this.evaluate.bind(this), {
        point,
        gradient: given,
        guess,
        length: ESTIMATED.difference,
      });
    const evaluate = (at: Float64Array, out: Float64Array) => this.evaluate(at, out, 1e-17 * this.search.mode.length);
    const gradient = new Float64Array(point.length);
    evaluate(point, gradient);
    return differenceInformation(evaluate, { point, gradient, guess });
  }

  /** Undefined if effects act on other predictors than the mean's, which the working linear model does not have. */
  approximateInformation(): Float64Array | undefined {
    const { shard, density, search, last, scores } = this;
    if (density.varying.length > 1) return undefined;
    return steerVariances(shard.layout, last, workingInformation(shard, density, search.mode, scores));
  }

  summary(): number | undefined {
    return this.density.structure.matrix.determinantError;
  }
}

/** A shard with one grouping factor lists no levels, since its clusters say all. The sparse structure needs them. */
function withFactors(shard: Shard): Shard {
  const { starts, groups, y } = shard;
  if (groups.length > 0) return shard;
  const index = new Int32Array(y.length);
  for (let cluster = 0; cluster < starts.length - 1; cluster++)
    index.fill(cluster, starts[cluster], starts[cluster + 1]);
  return { ...shard, groups: [{ name: "the clusters", levels: { length: starts.length - 1 }, index }] };
}

export const laplaceTask = shardTask("laplace", (shard) => new SumMember(new Laplace(shard)));

export class LaplaceLikelihood extends Sum<number | undefined> implements IntegratedLikelihood {
  /** `reason` says why no finer method is used, unless the user chose this one. */
  constructor(
    whole: Shard,
    pool?: WorkerPool,
    private readonly reason?: string,
  ) {
    super(teamOver(laplaceTask, whole, undefined, pool));
  }

  arrived(decrement: number): true | undefined {
    return (this.noise === ESTIMATED.noise && decrement < ESTIMATED.decrement) || undefined;
  }

  async integration(): Promise<Integration> {
    const notes = this.reason
      ? [`Laplace’s approximation was used, since ${this.reason}. Its error is not known.`]
      : [];
    return describeSolver({ description: "Laplace approximation", notes }, await this.summaries());
  }
}
