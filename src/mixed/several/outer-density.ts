import { smallProduct } from "../../numeric/product.js";
import { hermiteGrid } from "../../numeric/quadrature.js";
import { largestCluster } from "../clusters.js";
import type { Parameters } from "../parameters.js";
import { Integrand, ROUGH } from "../quadrature/integrand.js";
import type { Standard } from "../standard.js";
import { addEffects, addOuterRows, fillLoadings, sideBySide, sumByEffect } from "./loadings.js";
import type { Surface } from "./mode-search.js";
import type { NodeCounts } from "./node-counts.js";
import type { Structure } from "./structure.js";

/** A cluster's nodes are placed again once its rows have moved this far, in squared posterior SDs. */
const DRIFT = 0.01;

/**
 * g(v) = Σᵢ log Iᵢ(v) − ‖v‖²/2 over the outer effects v, where Iᵢ is cluster i's integral over its inner ones, by
 * quadrature. With s and c the rows' scores and curvatures, log Iᵢ has slope E s and curvature diag(E c) − Var s in η.
 * Vectors of effects have places for the inner ones, which stay zero.
 */
export class OuterDensity implements Surface {
  readonly integrand: Integrand;
  /** Each row's zⱼ and aⱼ. */
  readonly random: Float64Array;
  readonly loadings: Float64Array;
  /** Where last measured: Σᵢ log Iᵢ, and each row's E s and E c. */
  logIntegrals = Number.NaN;
  readonly scores: Float64Array;
  readonly curvatures: Float64Array;
  /** log |−g″| where last factored; NaN if g is not concave there. */
  logDeterminant = Number.NaN;
  /** What `spread` leaves: √pₖ Σⱼ aⱼ(sⱼₖ − E sⱼ), with a row for each slot of the cluster and a column for each node. */
  deviations: Float64Array = new Float64Array(0);
  /** √pₖ, for the posterior weights pₖ of the nodes. */
  rootWeights: Float64Array = this.deviations;
  /** If true, no node moves, so that nearby points are evaluated by one smooth function. */
  held = false;
  private readonly fixedPart: Float64Array;
  /** Each row's η when its cluster's nodes were placed. */
  private readonly placedAt: Float64Array;
  private readonly mostSlots: number;
  /** Room for one cluster's slots, squared. */
  readonly block: Float64Array;

  constructor(
    standard: Standard,
    readonly structure: Structure,
    private readonly counts: NodeCounts,
  ) {
    const count = standard.y.length;
    const { effects, slots } = structure;
    this.integrand = new Integrand(standard, standard.primary);
    this.random = sideBySide(structure, standard.random);
    this.loadings = new Float64Array(effects.length);
    this.scores = new Float64Array(count);
    this.curvatures = new Float64Array(count);
    this.fixedPart = new Float64Array(count);
    this.placedAt = new Float64Array(count);
    this.mostSlots = largestCluster(slots.starts);
    this.block = new Float64Array(this.mostSlots ** 2);
  }

  set(parameters: Parameters): void {
    this.integrand.set(parameters);
    this.fixedPart.set(this.integrand.predictor);
    fillLoadings(this.structure, this.random, parameters.factors, this.loadings);
    if (!this.held) this.placedAt.fill(Number.NaN);
  }

  /** Sets the outer effects. */
  move(effects: Float64Array): void {
    this.integrand.predictor.set(this.fixedPart);
    addEffects(this.structure, this.loadings, effects, 1, this.integrand.predictor);
  }

  measure(effects: Float64Array, gradient: Float64Array, refactor: boolean): boolean {
    const { structure, loadings } = this;
    const { starts, slots, matrix } = structure;
    this.move(effects);
    if (refactor) matrix.setIdentity();
    let total = 0;
    for (let cluster = 0; cluster < starts.length - 1; cluster++) {
      if (!this.held && !this.place(cluster)) return false;
      total += this.integrate(cluster);
      this.average(cluster);
      if (!refactor) continue;
      this.spread(cluster);
      const from = slots.starts[cluster];
      const { count } = this.integrand.sums;
      const size = slots.starts[cluster + 1] - from;
      const { deviations, block } = this;
      // The lower triangle alone, in strips that each end on the diagonal.
      for (let a = 0; a < size; a += 4) {
        const end = Math.min(a + 4, size);
        smallProduct(end - a, end, count, deviations, a * count, count, 1, deviations, 1, count, block, 0);
        for (let i = a; i < end; i++) matrix.subtractRow(slots.members, from, i, block, (i - a) * end);
      }
    }
    this.logIntegrals = total;
    sumByEffect(structure, loadings, this.scores, 1, gradient).fill(0, matrix.size);
    for (let i = 0; i < matrix.size; i++) gradient[i] -= effects[i];
    if (!refactor || !Number.isFinite(total)) return Number.isFinite(total);
    addOuterRows(structure, loadings, this.curvatures);
    this.logDeterminant = matrix.factor();
    if (Number.isFinite(this.logDeterminant)) return true;
    matrix.setIdentity();
    addOuterRows(structure, loadings, this.curvatures.map(Math.abs));
    return Number.isFinite(matrix.factor());
  }

  solve(vector: Float64Array): void {
    this.structure.matrix.solve(vector, 1);
  }

  private place(cluster: number): boolean {
    const { placedAt, curvatures, integrand } = this;
    const { predictor } = integrand;
    const { starts } = this.structure;
    let drift = 0;
    for (let j = starts[cluster]; j < starts[cluster + 1]; j++)
      drift += (0.1 + Math.abs(curvatures[j])) * (predictor[j] - placedAt[j]) ** 2;
    if (drift < DRIFT) return true;
    for (let j = starts[cluster]; j < starts[cluster + 1]; j++) placedAt[j] = predictor[j];
    return integrand.locate(cluster, ROUGH);
  }

  /** log Iᵢ, leaving the rows' derivatives at the nodes in `integrand`. */
  integrate(cluster: number): number {
    return this.integrand.integrate(cluster, hermiteGrid(this.structure.inner, this.counts.count(cluster)), true);
  }

  private average(cluster: number): void {
    const { posterior, sums } = this.integrand;
    const { count, scores, curvatures } = sums;
    const { starts } = this.structure;
    for (let j = starts[cluster], at = 0; j < starts[cluster + 1]; j++) {
      let score = 0;
      let curvature = 0;
      for (let k = 0; k < count; k++, at++) {
        score += posterior[k] * scores[at];
        curvature += posterior[k] * curvatures[at];
      }
      this.scores[j] = score;
      this.curvatures[j] = curvature;
    }
  }

  /** For the cluster just integrated where last measured. */
  spread(cluster: number): void {
    const { posterior, sums } = this.integrand;
    const { count, scores } = sums;
    const { starts, inner, outer, slots, rowSlots } = this.structure;
    if (this.rootWeights.length < count) {
      this.rootWeights = new Float64Array(count);
      this.deviations = new Float64Array(count * this.mostSlots);
    }
    const { deviations, rootWeights, loadings } = this;
    const first = slots.starts[cluster];
    for (let k = 0; k < count; k++) rootWeights[k] = Math.sqrt(posterior[k]);
    deviations.fill(0, 0, (slots.starts[cluster + 1] - first) * count);
    for (let j = starts[cluster], at = 0; j < starts[cluster + 1]; j++, at += count) {
      const mean = this.scores[j];
      for (let a = 0; a < outer; a++) {
        const loading = loadings[j * (inner + outer) + inner + a];
        const to = (rowSlots[j * outer + a] - first) * count;
        for (let k = 0; k < count; k++) deviations[to + k] += loading * rootWeights[k] * (scores[at + k] - mean);
      }
    }
  }
}
