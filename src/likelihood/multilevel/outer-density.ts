import { largestCluster } from "../../model/clusters.js";
import { unpack } from "../../model/parameters.js";
import type { StandardizedDesign } from "../../model/standardized.js";
import { Grid, hermiteGrid } from "../../numeric/grid.js";
import { times, zeros } from "../../numeric/matrix.js";
import { smallProduct } from "../../numeric/product.js";
import { familyIntegrand, wholeClusters } from "../clustered/histories.js";
import { EXACT, type Integrand, ROUGH } from "../clustered/integrand.js";
import { addLoadedEffects, addRows, assemble, fillLoadings, sideBySide, sumByEffect } from "../sparse/loadings.js";
import { factorAndCheck } from "../sparse/precision.js";
import type { Structure } from "../sparse/structure.js";
import type { ResponseTerm } from "../terms/response.js";
import { mixedPlaces } from "../terms/response-coefficients.js";
import type { DerivativeOrder } from "../terms/term.js";
import type { LogDensity } from "./mode-search.js";
import type { NodeCounts } from "./node-counts.js";

/** A cluster's nodes are placed again once its rows have moved this far, in squared posterior SDs. */
const DRIFT = 0.01;
/** Rows of a symmetric product that are found at a time. */
const STRIP = 24;
/** 100 MB of them. */
const MOST_KEPT_PLACES = 2.5e7;
/**
 * An axis along which no η moves by more than this in one posterior SD needs only so many nodes: their error is of
 * the order of that reach to twice their number. Near a singular D most axes are such.
 */
const SHORT_AXES = [
  { reach: 0.02, nodes: 2 },
  { reach: 0.2, nodes: 3 },
];

/**
 * g(v) = Σᵢ log Iᵢ(v) − ‖v‖²/2 over the outer effects v, where Iᵢ is cluster i's integral over its inner ones, by
 * quadrature. With s and c the rows' scores and curvatures, log Iᵢ has slope E s and curvature diag(E c) − Var s in η.
 * The inner effects have loadings of zero here, so that they stay at zero and leave the matrix alone.
 */
export class OuterDensity implements LogDensity {
  readonly integrand: Integrand;
  readonly term: ResponseTerm;
  /** The part of the log-likelihood that is in no integral. */
  constant = Number.NaN;
  /** Each row's zⱼ and aⱼ. */
  readonly random: Float64Array;
  readonly loadings: Float64Array;
  /** Where last measured: Σᵢ log Iᵢ, and each row's E s and E c. */
  logIntegrals = Number.NaN;
  readonly scores: Float64Array;
  readonly curvatures: Float64Array;
  /** What `spread` leaves: √pₖ Σⱼ aⱼ(sⱼₖ − E sⱼ), with a row for each slot of the cluster and a column for each node. */
  deviations: Float64Array = new Float64Array(0);
  /** √pₖ, for the posterior weights pₖ of the nodes. */
  rootWeights: Float64Array = this.deviations;
  /** Each of its outer effects' slot. */
  readonly slotOf: Int32Array;
  /** Whether nodes are placed at the exact modes. Their error depends on where they are, which a short difference shows. */
  isSmooth = false;
  /** A cap on the nodes of each axis, below the clusters' own counts. */
  mostNodes = Number.POSITIVE_INFINITY;
  private readonly fixedPart: Float64Array;
  /** xⱼβ + aⱼ·v, which the clusters' integrands take as an offset. */
  private readonly predictor: Float64Array;
  /** The orientation of each cluster's grid. */
  private readonly grids: Float64Array;
  /** Each row's η when its cluster's nodes were placed. */
  private readonly placedAt: Float64Array;
  private readonly mostSlots: number;
  /** Whether g is concave where it was last factored. */
  private isConcave = false;
  /** What `pairPlaces` has found, unless that would be too much to keep. */
  private readonly places: Int32Array[] | undefined;
  /** The longest slope of η along each axis of each cluster's grid, or the root of the axis's share if that is more. */
  private readonly reaches: Float64Array;
  /** Room for one cluster's slots, squared. */
  readonly block: Float64Array;

  constructor(
    private readonly standard: StandardizedDesign,
    readonly structure: Structure,
    private readonly counts: NodeCounts,
  ) {
    const count = standard.y.length;
    const { effects, slots } = structure;
    this.predictor = new Float64Array(count);
    this.integrand = familyIntegrand(
      { ...standard, fixed: zeros(count, 0), offset: this.predictor },
      mixedPlaces(standard.layout, standard.primary),
      wholeClusters(standard.starts),
    );
    this.term = this.integrand.terms[0] as ResponseTerm;
    this.grids = this.integrand.grid.storage(this.integrand.histories);
    this.random = sideBySide(structure, standard.random);
    this.loadings = new Float64Array(effects.length);
    this.scores = new Float64Array(count);
    this.curvatures = new Float64Array(count);
    this.fixedPart = new Float64Array(count);
    this.slotOf = new Int32Array(structure.matrix.size);
    this.placedAt = new Float64Array(count);
    this.mostSlots = largestCluster(slots.starts);
    this.block = new Float64Array(this.mostSlots ** 2);
    const pairs = slots.starts.reduce((total, end, k) => total + (end - slots.starts[Math.max(k - 1, 0)]) ** 2 / 2, 0);
    this.places = pairs < MOST_KEPT_PLACES ? [] : undefined;
    this.reaches = new Float64Array(this.integrand.modes.length);
  }

  set(point: Float64Array): void {
    const { primary, layout, fixed, offset } = this.standard;
    const parameters = unpack(layout, point);
    this.constant = this.integrand.set(point);
    times(fixed, parameters.fixed, offset, this.fixedPart);
    fillLoadings(
      this.structure,
      this.random,
      parameters.factors.map((factor, group) => (group === primary ? zeros(factor.rows, factor.columns) : factor)),
      this.loadings,
    );
    this.placedAt.fill(Number.NaN);
  }

  /** Sets the outer effects. */
  move(effects: Float64Array): void {
    this.predictor.set(this.fixedPart);
    addLoadedEffects(this.structure, this.loadings, effects, 1, this.predictor);
  }

  measure(effects: Float64Array, gradient: Float64Array, refactor: boolean): boolean {
    const { structure, loadings } = this;
    const { starts, matrix } = structure;
    this.move(effects);
    if (refactor) matrix.setIdentity();
    let total = 0;
    for (let cluster = 0; cluster < starts.length - 1; cluster++) {
      if (!this.place(cluster)) return false;
      total += this.integrand.integrate(this.rule(cluster), 1);
      this.average(cluster);
      if (refactor) this.subtractVariance(cluster);
    }
    this.logIntegrals = total;
    sumByEffect(structure, loadings, this.scores, 1, gradient);
    for (let i = 0; i < matrix.size; i++) gradient[i] -= effects[i];
    if (!refactor || !Number.isFinite(total)) return Number.isFinite(total);
    // An integral of a log-concave function is log-concave (Prékopa).
    this.isConcave = factorAndCheck(addRows(structure, loadings, this.curvatures), this.integrand.isConcave);
    // Without the variances, and the negative curvature that a mixture can have, a step still leads uphill.
    return this.isConcave || assemble(structure, loadings, this.curvatures.map(Math.abs)).factorForSolves();
  }

  /** log |−g″| where last factored; NaN if g is not concave there. */
  get logDeterminant(): number {
    return this.isConcave ? this.structure.matrix.logDeterminant() : Number.NaN;
  }

  /** Where each pair of a cluster's slots is in the matrix: a lower triangle, row by row. */
  pairPlaces(cluster: number): Int32Array {
    const kept = this.places?.[cluster];
    if (kept) return kept;
    const { slots, matrix } = this.structure;
    const [from, end] = [slots.starts[cluster], slots.starts[cluster + 1]];
    const places = new Int32Array(((end - from) * (end - from + 1)) / 2);
    for (let a = from, at = 0; a < end; a++)
      for (let b = from; b <= a; b++) places[at++] = matrix.placeOf(slots.members[b], slots.members[a]);
    if (this.places) this.places[cluster] = places;
    return places;
  }

  private subtractVariance(cluster: number): void {
    this.spread(cluster);
    const { deviations, block } = this;
    const { slots, matrix } = this.structure;
    const { count } = this.integrand.grid;
    const size = slots.starts[cluster + 1] - slots.starts[cluster];
    const places = this.pairPlaces(cluster);
    const { values } = matrix;
    // The lower triangle alone, in strips that each end on the diagonal.
    for (let first = 0, at = 0; first < size; first += STRIP) {
      const end = Math.min(first + STRIP, size);
      smallProduct(end - first, end, count, deviations, first * count, count, 1, deviations, 1, count, block, 0);
      for (let a = first; a < end; a++)
        for (let b = 0, row = (a - first) * end; b <= a; b++) values[places[at++]] -= block[row + b];
    }
  }

  solve(vector: Float64Array, tolerance?: number): void {
    this.structure.matrix.solve(vector, 1, tolerance);
  }

  private place(cluster: number): boolean {
    const { placedAt, curvatures, integrand, predictor } = this;
    const { starts } = this.structure;
    let drift = 0;
    for (let j = starts[cluster]; j < starts[cluster + 1]; j++)
      drift += (0.1 + Math.abs(curvatures[j])) * (predictor[j] - placedAt[j]) ** 2;
    if (drift < DRIFT) {
      integrand.placeAsBefore(cluster, this.grids);
      return true;
    }
    if (!integrand.place(cluster, this.isSmooth ? EXACT : ROUGH)) return false;
    for (let j = starts[cluster]; j < starts[cluster + 1]; j++) placedAt[j] = predictor[j];
    integrand.grid.save(this.grids, cluster);
    if (integrand.grid.dimension > 1) this.findReaches(cluster);
    return true;
  }

  private findReaches(cluster: number): void {
    const { reaches } = this;
    const { grid } = this.integrand;
    const { lines, lineWidth, count } = this.term.predictors[0];
    const at = cluster * grid.dimension;
    for (let a = 0; a < grid.active; a++) reaches[at + a] = Math.sqrt(Math.abs(grid.shares[a]));
    for (let j = 0; j < count; j++) {
      const slopes = grid.project(lines, j * lineWidth);
      for (let a = 0; a < grid.active; a++) reaches[at + a] = Math.max(reaches[at + a], Math.abs(slopes[a]));
    }
  }

  private rule(cluster: number, count = Math.min(this.mostNodes, this.counts.count(cluster))): Grid {
    const { active, dimension } = this.integrand.grid;
    if (dimension === 1 || this.counts.isFixed) return hermiteGrid(active, count);
    let rule = Grid.point;
    for (let a = 0; a < active; a++) {
      const own = this.reaches[cluster * dimension + a];
      rule = rule.with(Math.min(count, SHORT_AXES.find(({ reach }) => own < reach)?.nodes ?? count));
    }
    return rule;
  }

  /** log Iᵢ with the nodes where they last were, which leaves the rows' derivatives at them in `term`. */
  integrate(cluster: number, order: DerivativeOrder, count?: number): number {
    this.integrand.placeAsBefore(cluster, this.grids);
    return this.integrand.integrate(this.rule(cluster, count), order);
  }

  private average(cluster: number): void {
    const { posterior, count } = this.integrand.grid;
    const [scores, curvatures] = [this.term.scoresOf(0), this.term.curvaturesOf(0, 0)];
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
    const { posterior, count } = this.integrand.grid;
    const scores = this.term.scoresOf(0);
    const { starts, inner, width, effects, slots } = this.structure;
    if (this.rootWeights.length < count) {
      this.rootWeights = new Float64Array(count);
      this.deviations = new Float64Array(count * this.mostSlots);
    }
    const { deviations, rootWeights, loadings, slotOf } = this;
    const first = slots.starts[cluster];
    for (let at = first; at < slots.starts[cluster + 1]; at++) slotOf[slots.members[at]] = at - first;
    for (let k = 0; k < count; k++) rootWeights[k] = Math.sqrt(posterior[k]);
    deviations.fill(0, 0, (slots.starts[cluster + 1] - first) * count);
    for (let j = starts[cluster], at = 0; j < starts[cluster + 1]; j++, at += count) {
      const mean = this.scores[j];
      for (let own = j * width + inner; own < (j + 1) * width; own++) {
        const loading = loadings[own];
        const to = slotOf[effects[own]] * count;
        for (let k = 0; k < count; k++) deviations[to + k] += loading * rootWeights[k] * (scores[at + k] - mean);
      }
    }
  }
}
