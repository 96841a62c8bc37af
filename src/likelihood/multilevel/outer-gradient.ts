import type { StandardizedDesign } from "../../model/standardized.js";
import { addTransposed, dot } from "../../numeric/matrix.js";
import { smallProduct } from "../../numeric/product.js";
import { addFactorGradient, multiplyRows, sumByEffect } from "../sparse/loadings.js";
import type { ModeSearch } from "./mode-search.js";
import type { OuterDensity } from "./outer-density.js";

/** Central differences of this size spare each family its third derivatives. */
const STEP = 1e-4;
/** The length, in posterior SDs, of the difference taken along the motion of the mode. */
const NUDGE = 1e-5;

/**
 * The gradient of g(v̂) − ½ log|H| with H = −g″(v̂), for nodes held still. With M a cluster's rows' aᵀH⁻¹a, its part of
 * d log|H| is the change in E t, where t = Σⱼ Mⱼⱼcⱼ − (s − E s)ᵀM(s − E s). That is
 * Cov(t, d log p) + E Σⱼ (Mⱼⱼ dcⱼ − 2rⱼ dsⱼ), with r = M(s − E s).
 */
export class OuterGradient {
  /** Slopes in each row's loadings, η and zero logit, and in the log dispersion. */
  private readonly byLoading: Float64Array;
  private readonly byEta: Float64Array;
  private readonly byZero: Float64Array;
  private byDispersion = 0;
  /** Each row's H⁻¹aⱼ and Mⱼⱼ. */
  private readonly responses: Float64Array;
  private readonly leverages: Float64Array;
  private readonly moved: Float64Array;
  /** For one cluster: H⁻¹ times its deviations, then −½(tₖ − E t) and pₖ. */
  private products: Float64Array = new Float64Array(0);
  private tilts: Float64Array = this.products;
  private weights: Float64Array = this.products;
  /** For its rows and nodes: r, and a slope of the determinant. */
  private pulls: Float64Array = this.products;
  private slopes: Float64Array = this.products;

  constructor(
    private readonly standard: StandardizedDesign,
    private readonly density: OuterDensity,
  ) {
    const count = standard.y.length;
    this.byLoading = new Float64Array(density.loadings.length);
    this.responses = new Float64Array(density.loadings.length);
    this.byEta = new Float64Array(count);
    this.byZero = new Float64Array(count);
    this.leverages = new Float64Array(count);
    this.moved = new Float64Array(density.structure.matrix.size);
  }

  /** Writes the gradient at the mode just found. Returns what the rest of the search would add to the value. */
  write({ mode, gradient: remainder }: ModeSearch, gradient: Float64Array): number {
    const { density, moved, byEta, byLoading } = this;
    const { structure, loadings } = density;
    const { starts, matrix } = structure;
    const [own, determinant] = [gradient.slice().fill(0), gradient.slice().fill(0)];
    const sum = (effects: Float64Array, out: Float64Array, visit: (cluster: number) => void): void => {
      this.byDispersion = 0;
      byLoading.fill(0);
      for (let cluster = 0; cluster < starts.length - 1; cluster++) {
        density.integrate(cluster);
        visit(cluster);
      }
      this.collect(effects, out);
    };
    const plain = (cluster: number) => this.addPlain(cluster);
    sum(mode, own, plain);
    matrix.invert();
    multiplyRows(structure, loadings, this.responses);
    sum(mode, determinant, (cluster) => this.addDeterminant(cluster));

    // The mode's motion adds the slope of g's own gradient along H⁻¹ times the likelihood's slope in v.
    sumByEffect(structure, loadings, byEta, 1, moved);
    for (let i = 0; i < matrix.size; i++) moved[i] += remainder[i];
    const slope = moved.slice();
    density.solve(moved);
    const step = NUDGE / Math.sqrt(dot(moved, slope) + NUDGE ** 2);
    const unfinished = dot(moved, remainder);
    for (let i = 0; i < matrix.size; i++) moved[i] = mode[i] + step * moved[i];
    density.move(moved);
    sum(moved, gradient.fill(0), plain);
    density.move(mode);
    for (let i = 0; i < own.length; i++) gradient[i] = own[i] + determinant[i] + (gradient[i] - own[i]) / step;
    return unfinished;
  }

  private collect(effects: Float64Array, out: Float64Array): void {
    const { standard, byEta, byLoading } = this;
    const { layout, fixed, zero } = standard;
    const { structure } = this.density;
    const { inner, width } = structure;
    for (let j = 0; j < byEta.length; j++)
      for (let at = j * width + inner; at < (j + 1) * width; at++)
        byLoading[at] += byEta[j] * effects[structure.effects[at]];
    addTransposed(fixed, byEta, out);
    if (zero) addTransposed(zero.fixed, this.byZero, out.subarray(layout.zero.at));
    addFactorGradient(layout, structure, this.density.random, byLoading, out);
    if (layout.dispersion.size) out[layout.dispersion.at] += this.byDispersion;
  }

  /** The slopes of log Iᵢ. */
  private addPlain(cluster: number): void {
    const { posterior, sums } = this.density.integrand;
    this.weighOthers(cluster, posterior);
    this.sumNodes(cluster, sums.scores[0], posterior);
  }

  /** Sets the slopes in the dispersion and the zero logits to sums of the nodes' scores. */
  private weighOthers(cluster: number, weights: Float64Array): void {
    const { sums } = this.density.integrand;
    const { zeroScores } = sums;
    const { count, dispersionScores } = sums;
    const { starts, zero } = this.standard;
    for (let k = 0; k < count; k++) this.byDispersion += weights[k] * dispersionScores[k];
    for (let j = starts[cluster], at = 0; zero && j < starts[cluster + 1]; j++) {
      this.byZero[j] = 0;
      for (let k = 0; k < count; k++) this.byZero[j] += weights[k] * zeroScores[at++];
    }
  }

  /** From the slopes in each row's η at each node, to those in its η and its inner loadings. */
  private sumNodes(cluster: number, slopes: Float64Array, weights: Float64Array): void {
    const { nodes, sums } = this.density.integrand;
    const { count } = sums;
    const { starts, inner, width } = this.density.structure;
    for (let j = starts[cluster], at = 0; j < starts[cluster + 1]; j++, at += count) {
      for (let a = 0; a < inner; a++) {
        let total = 0;
        let moment = 0;
        for (let k = 0; k < count; k++) {
          const slope = weights[k] * slopes[at + k];
          total += slope;
          moment += slope * nodes[a * count + k];
        }
        this.byEta[j] = total;
        this.byLoading[j * width + a] = moment;
      }
    }
  }

  /** The slopes of the cluster's part of −½ log|H|. */
  private addDeterminant(cluster: number): void {
    const { point, predictor, zeroLogits, sums } = this.density.integrand;
    const { count } = sums;
    const from = this.standard.starts[cluster];
    const to = this.standard.starts[cluster + 1];
    this.tilt(cluster);
    const { tilts, weights, slopes } = this;
    const cells = (to - from) * count;
    for (let row = 0; row < cells; row += count)
      for (let k = 0; k < count; k++) slopes[row + k] = tilts[k] * sums.scores[0][row + k];
    for (let k = 0; k < count; k++) tilts[k] *= weights[k];
    this.weighOthers(cluster, tilts);
    this.addChanges(cluster, predictor);
    this.sumNodes(cluster, slopes, weights);
    if (zeroLogits) {
      slopes.fill(0, 0, cells);
      this.addChanges(cluster, zeroLogits);
      for (let at = 0; at < cells; at++) this.byZero[from + Math.floor(at / count)] += weights[at % count] * slopes[at];
    }
    if (!this.standard.layout.dispersion.size) return;
    const { dispersion } = point;
    slopes.fill(0, 0, cells);
    for (const step of [STEP, -STEP]) {
      point.dispersion = dispersion * Math.exp(step);
      this.addChange(cluster, step);
    }
    point.dispersion = dispersion;
    for (let at = 0; at < cells; at++) this.byDispersion += weights[at % count] * slopes[at];
  }

  /** Adds the slope of rⱼsⱼ − ½ Mⱼⱼcⱼ in each row's entry of `values` to `slopes`, with r held still. */
  private addChanges(cluster: number, values: Float64Array): void {
    const from = this.standard.starts[cluster];
    const to = this.standard.starts[cluster + 1];
    for (let j = from; j < to; j++) values[j] += STEP;
    this.addChange(cluster, STEP);
    for (let j = from; j < to; j++) values[j] -= 2 * STEP;
    this.addChange(cluster, -STEP);
    for (let j = from; j < to; j++) values[j] += STEP;
  }

  /** One side of that central difference. */
  private addChange(cluster: number, step: number): void {
    const { density, pulls, slopes, leverages } = this;
    const { starts } = this.standard;
    density.integrate(cluster);
    const {
      count,
      scores: [scores],
      curvatures: [curvatures],
    } = density.integrand.sums;
    for (let j = starts[cluster], at = 0, scale = 0.5 / step; j < starts[cluster + 1]; j++)
      for (let k = 0, half = leverages[j] / 2; k < count; k++, at++)
        slopes[at] += scale * (pulls[at] * scores[at] - half * curvatures[at]);
  }

  /** Finds r and −½(t − E t), and sets the slopes of −½ log|H| in the outer loadings themselves. */
  private tilt(cluster: number): void {
    const { density, responses, byLoading } = this;
    const { loadings, integrand } = density;
    const { starts, inner, width, effects, slots, matrix } = density.structure;
    const { posterior, sums } = integrand;
    const {
      count,
      scores: [scores],
      curvatures: [curvatures],
    } = sums;
    density.spread(cluster);
    this.reserve();
    const { products, tilts, weights, pulls } = this;
    const first = slots.starts[cluster];
    const size = slots.starts[cluster + 1] - first;
    const { deviations, rootWeights, block, slotOf } = density;
    for (let a = 0; a < size; a++)
      for (let b = 0; b <= a; b++)
        block[a * size + b] = block[b * size + a] =
          matrix.values[matrix.placeOf(slots.members[first + b], slots.members[first + a])];
    smallProduct(size, count, size, block, 0, size, 1, deviations, count, 1, products, 0);
    for (let k = 0; k < count; k++) {
      const inverse = rootWeights[k] && 1 / rootWeights[k];
      for (let at = k; at < size * count; at += count) products[at] *= inverse;
      weights[k] = posterior[k];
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
          covariance += weights[k] * (scores[at + k] - mean) * products[slot + k];
        }
        leverage += loadings[own] * responses[own];
        byLoading[own] = covariance - density.curvatures[j] * responses[own];
      }
      this.leverages[j] = leverage;
      for (let k = 0; k < count; k++) {
        tilts[k] += 0.5 * ((scores[at + k] - mean) * pulls[at + k] - leverage * curvatures[at + k]);
      }
    }
    let mean = 0;
    for (let k = 0; k < count; k++) mean += weights[k] * tilts[k];
    for (let k = 0; k < count; k++) tilts[k] -= mean;
  }

  private reserve(): void {
    const { deviations, rootWeights, integrand } = this.density;
    if (this.tilts.length < rootWeights.length)
      [this.products, this.tilts, this.weights] = [deviations.slice(), rootWeights.slice(), rootWeights.slice()];
    const {
      scores: [scores],
    } = integrand.sums;
    if (this.pulls.length < scores.length) [this.pulls, this.slopes] = [scores.slice(), scores.slice()];
  }
}
