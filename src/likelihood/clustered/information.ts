import { pairOf } from "../../families/point.js";
import type { Coefficients } from "../../model/coefficients.js";
import { dotAt, mirror, withRoom } from "../../numeric/matrix.js";
import { smallProduct } from "../../numeric/product.js";
import { weightedProducts } from "../../numeric/simd-product.js";
import type { LinearPredictor } from "../terms/predictor.js";
import type { Term } from "../terms/term.js";
import { ScoreCentring } from "./centring.js";
import { CurvatureSum } from "./curvature-sum.js";
import type { Integrand } from "./integrand.js";
import { ScoreNodes } from "./score-nodes.js";

/** Scores are centred where the data are this many times as precise as the prior. Below it, nothing cancels badly. */
const SHARP = 30;

/**
 * The observed information E(−S′) − Var S of some integrals, where S is the score given u and the moments are over
 * the posterior of u (Louis 1982). The rows and columns of a term's `uncovered` parameters are left at zero.
 */
export class LouisInformation {
  private readonly size: number;
  private readonly nodes: ScoreNodes;
  private readonly centring: ScoreCentring;
  /** The lower triangle of all but the curvature sums. */
  private readonly rest: Float64Array;
  /** For the coefficients of a term's predictor k, the sums with each predictor up to k. */
  private readonly curvatures = new Map<Coefficients, CurvatureSum[]>();
  /** The place of ūₐū_b among the monomials, which are 1, each uₐ, and each uₐu_b with b ≤ a. */
  private readonly places: Int32Array;
  private monomials: Float64Array = new Float64Array(0);
  /** S for parameter i at node m is at i × count + m. A row of ones follows. */
  private scores: Float64Array = this.monomials;
  private totals: Float64Array = this.monomials;
  private scratch: Float64Array = this.monomials;

  /** Centring also removes most of the noise that a sampled rule leaves in the score, so then it is done always. */
  constructor(
    private readonly integrand: Integrand,
    private readonly isSampled = false,
  ) {
    const { theta, grid } = integrand;
    const width = grid.dimension + 1;
    this.size = theta.length - 1;
    this.nodes = new ScoreNodes(grid);
    this.centring = new ScoreCentring(integrand, this.nodes);
    this.rest = new Float64Array(this.size ** 2);
    this.places = new Int32Array(width * width).map((_, at) => {
      const [a, b] = [Math.floor(at / width), at % width];
      return a && b ? width + pairOf(a - 1, b - 1) : a + b;
    });
  }

  clear(): void {
    this.rest.fill(0);
    for (const sums of this.curvatures.values()) for (const sum of sums) sum.clear();
  }

  /** Adds `weight` times the information of the history just integrated to second order, and writes its `score`, E S. */
  add(weight: number, score: Float64Array): void {
    const { nodes, size, centring } = this;
    const { terms, grid } = this.integrand;
    const isSharp = grid.precision > SHARP || this.isSampled;
    grid.findPoints();
    nodes.update();
    const { count } = nodes;
    const rows = size + 1 + (isSharp ? grid.dimension : 0);
    this.scores = withRoom(this.scores, rows * count);
    const { scores } = this;
    for (let at = 0; at < size * count; at++) scores[at] = 0;
    for (let at = size * count; at < (size + 1) * count; at++) scores[at] = 1;
    this.writeMonomials();
    if (isSharp) centring.begin(scores);
    for (let t = 0; t < terms.length; t++) {
      const term = terms[t];
      for (let k = 0; term.count > 0 && k < term.predictors.length; k++) {
        this.addScores(term, k, weight);
        if (isSharp) centring.addScores(term.predictors[k], this.totals, term.scale);
        this.addCurvatures(term, k, weight, isSharp);
      }
      if (term.scale >= 0 && term.count > 0) this.addScale(term, weight);
    }
    const moments = weightedProducts(scores, rows, scores, rows, nodes.weights, count);
    if (isSharp) centring.apply(moments, this.rest, weight);
    this.subtractVariance(moments, rows, weight, score);
  }

  /** Their values at the grid's nodes, averaged over the directions that have none. */
  private writeMonomials(): void {
    const { count, dimension, points, mode, spread } = this.integrand.grid;
    const width = dimension + 1;
    this.monomials = withRoom(this.monomials, pairOf(width, 0) * count);
    const { monomials } = this;
    for (let m = 0; m < count; m++) monomials[m] = 1;
    for (let a = 1, to = width * count; a < width; a++) {
      for (let m = a * count; m < (a + 1) * count; m++) monomials[m] = mode[a - 1] + points[m];
      for (let b = 1; b <= a; b++, to += count) {
        const extra = spread[a * width + b];
        for (let m = 0; m < count; m++) monomials[to + m] = monomials[a * count + m] * monomials[b * count + m] + extra;
      }
    }
  }

  /** Adds what predictor k of a term gives to S at each node. It leaves the term's `featureScores` in `totals`. */
  private addScores(term: Term, k: number, weight: number): void {
    const { nodes, scores, size, rest } = this;
    const { count, points, weights } = nodes;
    const { theta, grid } = this.integrand;
    const { width, features, latents, firsts, seconds } = term.predictors[k].coefficients;
    this.totals = withRoom(this.totals, width * count);
    this.scratch = withRoom(this.scratch, (width + grid.dimension + 1) * (grid.count + grid.dimension + 1));
    const { totals } = this;
    term.featureScores(k, nodes, totals, this.scratch);
    for (let t = 0; t < features.length; t++) {
      const first = firsts[t];
      const second = seconds[t];
      const from = features[t] * count;
      const latent = latents[t] * count;
      const origin = latent ? grid.mode[latents[t] - 1] : 0;
      if (second === size && term.scale < 0) {
        for (let m = 0, to = first * count; first < size && m < count; m++)
          scores[to + m] += totals[from + m] * (origin + points[latent + m]);
        continue;
      }
      let mean = 0;
      for (let m = 0; m < count; m++) {
        const total = totals[from + m] * (origin + points[latent + m]);
        if (first < size) scores[first * count + m] += theta[second] * total;
        if (second < size) scores[second * count + m] += theta[first] * total;
        mean += weights[m] * total;
      }
      // A product of two parameters has a second derivative in them. A score that 1/σ² multiplies has one in log σ².
      const other = second < size ? second : term.scale;
      if (first < size)
        rest[Math.max(first, other) * size + Math.min(first, other)] += (second < size ? -weight : weight) * mean;
    }
  }

  private addCurvatures(term: Term, k: number, weight: number, isSharp: boolean): void {
    const { predictors } = term;
    const own = predictors[k];
    const sums = this.curvatures.get(own.coefficients) ?? this.startSums(predictors, k);
    for (let l = 0; l <= k; l++) {
      const other = predictors[l];
      const { lineWidth } = own;
      const size =
        own.isRandom && other.isRandom ? pairOf(lineWidth, 0) : own.isRandom || other.isRandom ? lineWidth : 1;
      const moments = this.momentsOf(term.curvaturesOf(k, l), own.count, size);
      sums[l].add(own, other, moments, weight);
      if (isSharp && other.isRandom) this.centring.addCurvature(own, other, moments);
      if (isSharp && own.isRandom && l < k) this.centring.addCurvature(other, own, moments);
    }
  }

  private startSums(predictors: LinearPredictor[], k: number): CurvatureSum[] {
    const sums = predictors.slice(0, k + 1).map((other) => new CurvatureSum(predictors[k], other, this.places));
    this.curvatures.set(predictors[k].coefficients, sums);
    return sums;
  }

  /** The posterior mean of each row's curvature times each of the first `size` monomials, at m × `rows` + j. */
  private momentsOf(curvatures: Float64Array | undefined, rows: number, size: number): Float64Array {
    const { monomials } = this;
    const { count, posterior } = this.integrand.grid;
    if (curvatures && size > 1) return weightedProducts(monomials, size, curvatures, rows, posterior, count);
    this.scratch = withRoom(this.scratch, size * rows);
    const { scratch } = this;
    for (let m = 0; m < size; m++) {
      const common = dotAt(posterior, 0, monomials, m * count, count);
      for (let j = 0; j < rows; j++)
        scratch[m * rows + j] = curvatures ? dotAt(posterior, 0, curvatures, j * count, count) : common;
    }
    return scratch;
  }

  /** A Gaussian term is −½ Σ ηⱼ² − ½ n log σ², so its score in log σ² is ½ Σ ηⱼ² − ½ n and its curvature ½ Σ ηⱼ². */
  private addScale({ predictors, scale }: Term, weight: number): void {
    const { scores, scratch: gram, size } = this;
    const { count, points, weights } = this.nodes;
    const { lines, lineWidth: width, count: rows } = predictors[0];
    smallProduct(width, width, rows, lines, 0, 1, width, lines, width, 1, gram, 0);
    const to = scale * count;
    for (let a = 0; a < width; a++) {
      for (let b = 0; b <= a; b++) {
        const entry = gram[a * width + b] * (a === b ? 0.5 : 1);
        for (let m = 0; m < count; m++) scores[to + m] += entry * points[a * count + m] * points[b * count + m];
      }
    }
    this.rest[scale * size + scale] += weight * dotAt(weights, 0, scores, to, count);
    for (let m = 0; m < count; m++) scores[to + m] -= rows / 2;
  }

  /** From the lower triangle of the moments of (S, 1, …), which is `width` wide. */
  private subtractVariance(moments: Float64Array, width: number, weight: number, score: Float64Array): void {
    const { size, rest } = this;
    for (let i = 0, means = size * width; i < size; i++) {
      const mean = moments[means + i];
      score[i] = mean;
      for (let j = 0; j <= i; j++) rest[i * size + j] -= weight * (moments[i * width + j] - mean * moments[means + j]);
    }
  }

  /** Of the histories added since `clear`, both triangles. */
  total(): Float64Array {
    const information = mirror(this.rest.slice(), this.size);
    for (const sums of this.curvatures.values()) for (const sum of sums) sum.addTo(information, this.integrand.theta);
    return information;
  }
}
