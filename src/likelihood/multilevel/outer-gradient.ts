import type { StandardizedDesign } from "../../model/standardized.js";
import { addTransposed, copy, dot, dotAt, withRoom } from "../../numeric/matrix.js";
import { smallProduct } from "../../numeric/product.js";
import { addFactorGradient, multiplyRows, sumByEffect } from "../sparse/loadings.js";
import { CURVATURE_STEP } from "./effects-density.js";
import type { ModeSearch } from "./mode-search.js";
import type { OuterDensity } from "./outer-density.js";

/** The length, in posterior SDs, of the difference taken along the motion of the mode. */
const NUDGE = 1e-5;
/** The relative error that an iterative solver may leave in that motion, which is a small part of the gradient. */
const MOTION_ERROR = 1e-4;

/** The slopes of a sum over clusters, in each row's η and in the parameters. */
interface Slopes {
  byEta: Float64Array;
  gradient: Float64Array;
}

/**
 * The gradient of g(v̂) − ½ log|H| with H = −g″(v̂), for nodes held still. With M a cluster's rows' aᵀH⁻¹a, its part of
 * d log|H| is the change in E t, where t = Σⱼ Mⱼⱼcⱼ − (s − E s)ᵀM(s − E s). That is
 * Cov(t, d log p) + E Σⱼ (Mⱼⱼ dcⱼ − 2rⱼ dsⱼ), with r = M(s − E s).
 */
export class OuterGradient {
  /** Of Σ log Iᵢ, and of −½ log|H|. */
  private readonly ofIntegrals: Slopes;
  private readonly ofDeterminant: Slopes;
  /** Slopes in each row's outer loadings. */
  private readonly byLoading: Float64Array;
  /** Each row's H⁻¹aⱼ and Mⱼⱼ. */
  private readonly responses: Float64Array;
  private readonly leverages: Float64Array;
  private readonly moved: Float64Array;
  private readonly score: Float64Array;
  /** For one cluster: H⁻¹ times its deviations, then −½(tₖ − E t) at each node. */
  private products: Float64Array = new Float64Array(0);
  private tilts: Float64Array = this.products;
  /** For its rows and nodes: r, and the slope of the determinant in each predictor. */
  private pulls: Float64Array = this.products;
  private readonly slopes: Float64Array[];

  constructor(
    private readonly standard: StandardizedDesign,
    private readonly density: OuterDensity,
  ) {
    const count = standard.y.length;
    this.byLoading = new Float64Array(density.loadings.length);
    this.responses = new Float64Array(density.loadings.length);
    const slopes = () => ({ byEta: new Float64Array(count), gradient: new Float64Array(standard.layout.size) });
    [this.ofIntegrals, this.ofDeterminant] = [slopes(), slopes()];
    this.leverages = new Float64Array(count);
    this.moved = new Float64Array(density.structure.matrix.size);
    this.score = new Float64Array(standard.layout.size + 1);
    this.slopes = density.term.predictors.map(() => this.products);
  }

  /** Writes the gradient at the mode just found. Returns what the rest of the search would add to the value. */
  write({ mode, gradient: remainder }: ModeSearch, gradient: Float64Array): number {
    const { density, moved, ofIntegrals, ofDeterminant } = this;
    const { structure, loadings } = density;
    const { matrix, starts } = structure;
    matrix.invert();
    multiplyRows(structure, loadings, this.responses);
    for (const { gradient: sums } of [ofIntegrals, ofDeterminant]) sums.fill(0);
    for (let cluster = 0; cluster < starts.length - 1; cluster++) {
      density.integrate(cluster, 2);
      this.addCluster(ofIntegrals);
      this.replaceScores(cluster);
      this.addCluster(ofDeterminant);
    }
    const determinant = this.complete(ofDeterminant, mode);
    const own = this.complete(ofIntegrals, mode).slice();

    // The mode's motion adds the slope of g's own gradient along H⁻¹ times the likelihood's slope in v.
    sumByEffect(structure, loadings, ofDeterminant.byEta, 1, moved);
    for (let i = 0; i < matrix.size; i++) moved[i] += remainder[i];
    const slope = moved.slice();
    density.solve(moved, MOTION_ERROR);
    const step = NUDGE / Math.sqrt(dot(moved, slope) + NUDGE ** 2);
    const unfinished = dot(moved, remainder);
    for (let i = 0; i < matrix.size; i++) moved[i] = mode[i] + step * moved[i];
    density.move(moved);
    ofIntegrals.gradient.fill(0);
    for (let cluster = 0; cluster < starts.length - 1; cluster++) {
      density.integrate(cluster, 1);
      this.addCluster(ofIntegrals);
    }
    const nudged = this.complete(ofIntegrals, moved);
    density.move(mode);
    for (let i = 0; i < own.length; i++) gradient[i] = own[i] + determinant[i] + (nudged[i] - own[i]) / step;
    return unfinished;
  }

  /** Adds the scores of the cluster just integrated to some slopes. */
  private addCluster({ byEta, gradient }: Slopes): void {
    const { density, score } = this;
    density.integrand.writeScore(score);
    for (let i = 0; i < gradient.length; i++) gradient[i] += score[i];
    const { expected, lineWidth, from, count } = density.term.predictors[0];
    for (let j = 0; j < count; j++) byEta[from + j] = expected[j * lineWidth];
  }

  /** Takes the slopes in η on to β and the outer Λ at the outer `effects`, together with what `byLoading` holds. */
  private complete({ byEta, gradient }: Slopes, effects: Float64Array): Float64Array {
    const { byLoading, density } = this;
    const { layout, fixed } = this.standard;
    const { structure } = density;
    const { inner, width } = structure;
    for (let j = 0; j < byEta.length; j++)
      for (let at = j * width + inner; at < (j + 1) * width; at++)
        byLoading[at] += byEta[j] * effects[structure.effects[at]];
    addTransposed(fixed, byEta, gradient);
    addFactorGradient(layout, structure, density.random, byLoading, gradient);
    byLoading.fill(0);
    return gradient;
  }

  /**
   * Puts the slopes of the cluster's part of −½ log|H| where its rows' scores were, so that the same chain rule takes
   * them to the parameters. In predictor k that slope is −½(t − E t) sₖ − r c₀ₖ − ½ Mⱼⱼ ∂c₀ₖ/∂η.
   */
  private replaceScores(cluster: number): void {
    const { slopes, leverages } = this;
    const { term, integrand } = this.density;
    const { count } = integrand.grid;
    const { lines, lineWidth, from, count: rows } = term.predictors[0];
    this.tilt(cluster);
    const { tilts, pulls } = this;
    for (let k = 0; k < slopes.length; k++) {
      slopes[k] = withRoom(slopes[k], rows * count);
      const [own, scores, curvatures] = [slopes[k], term.scoresOf(k), term.curvaturesOf(k, 0)];
      for (let at = 0; at < rows * count; )
        for (let m = 0; m < count; m++, at++) own[at] = tilts[m] * scores[at] - pulls[at] * curvatures[at];
    }
    for (let sign = 1, shift = CURVATURE_STEP; sign >= -1; sign -= 2, shift = -2 * CURVATURE_STEP) {
      for (let j = 0; j < rows; j++) lines[j * lineWidth] += shift;
      integrand.grid.lay(integrand.grid.nodes);
      term.sweep(2);
      for (let k = 0; k < slopes.length; k++) {
        const [own, curvatures] = [slopes[k], term.curvaturesOf(k, 0)];
        for (let j = 0, at = 0; j < rows; j++) {
          const scale = (sign * leverages[from + j]) / (4 * CURVATURE_STEP);
          for (let m = 0; m < count; m++, at++) own[at] -= scale * curvatures[at];
        }
      }
    }
    for (let k = 0; k < slopes.length; k++) copy(slopes[k], 0, rows * count, term.scoresOf(k), 0);
  }

  /** Finds r and −½(t − E t), and sets the slopes of −½ log|H| in the outer loadings themselves. */
  private tilt(cluster: number): void {
    const { density, responses, byLoading } = this;
    const { loadings, term } = density;
    const { starts, inner, width, effects, slots, matrix } = density.structure;
    const { posterior, count } = density.integrand.grid;
    const [scores, curvatures] = [term.scoresOf(0), term.curvaturesOf(0, 0)];
    const first = slots.starts[cluster];
    const size = slots.starts[cluster + 1] - first;
    density.spread(cluster);
    this.products = withRoom(this.products, size * count);
    this.tilts = withRoom(this.tilts, count);
    this.pulls = withRoom(this.pulls, term.count * count);
    const { products, tilts, pulls } = this;
    const { deviations, rootWeights, block, slotOf } = density;
    const places = density.pairPlaces(cluster);
    const { values } = matrix;
    for (let a = 0, at = 0; a < size; a++)
      for (let b = 0; b <= a; b++) block[a * size + b] = block[b * size + a] = values[places[at++]];
    smallProduct(size, count, size, block, 0, size, 1, deviations, count, 1, products, 0);
    for (let k = 0; k < count; k++) {
      const inverse = rootWeights[k] && 1 / rootWeights[k];
      for (let at = k; at < size * count; at += count) products[at] *= inverse;
      tilts[k] = 0;
    }
    for (let j = starts[cluster], at = 0; j < starts[cluster + 1]; j++, at += count) {
      const mean = density.scores[j];
      let leverage = 0;
      for (let k = 0; k < count; k++) pulls[at + k] = 0;
      for (let own = j * width + inner; own < (j + 1) * width; own++) {
        let covariance = 0;
        for (let k = 0, slot = slotOf[effects[own]] * count; k < count; k++) {
          pulls[at + k] += loadings[own] * products[slot + k];
          covariance += posterior[k] * (scores[at + k] - mean) * products[slot + k];
        }
        leverage += loadings[own] * responses[own];
        byLoading[own] = covariance - density.curvatures[j] * responses[own];
      }
      this.leverages[j] = leverage;
      for (let k = 0; k < count; k++) {
        tilts[k] += 0.5 * ((scores[at + k] - mean) * pulls[at + k] - leverage * curvatures[at + k]);
      }
    }
    const mean = dotAt(posterior, 0, tilts, 0, count);
    for (let k = 0; k < count; k++) tilts[k] -= mean;
  }
}
