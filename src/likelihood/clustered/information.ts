import { mirror, withRoom } from "../../numeric/matrix.js";
import { smallProduct } from "../../numeric/product.js";
import type { Coefficients } from "./coefficients.js";
import { GaussianPart } from "./gaussian-part.js";
import type { JointIntegrand } from "./integrand.js";
import type { Part } from "./part.js";
import { FullNodes } from "./score-nodes.js";

/** For one set of coefficients: Σⱼ E cⱼ dⱼdⱼᵀ and Σⱼ E sⱼdⱼ, where dⱼ holds each term's feature times its entry of ū. */
interface TermSums {
  curvature: Float64Array;
  score: Float64Array;
}

/**
 * The observed information E(−S′) − Var S, with S the score given u and moments over its posterior (Louis 1982).
 * Of the error models and dispersions it covers only log σ² of a constant variance: the others' entries are left at zero.
 */
export class LouisInformation {
  private readonly size: number;
  private readonly nodes: FullNodes;
  private readonly variance: Float64Array;
  private readonly sums = new Map<Coefficients, TermSums>();
  /** The place of ūₐū_b among the monomials. */
  private readonly pairs: Int32Array;
  private readonly pairCount: number;
  /** The markers with one error variance, and for each log σ² its E(−S′). */
  private readonly scaled: GaussianPart[];
  private readonly scaleCurvatures: Float64Array;
  private readonly values: Float64Array;
  private readonly tile: Float64Array;
  private scores: Float64Array = new Float64Array(0);
  private weighted: Float64Array = this.scores;
  private features: Float64Array = this.scores;
  private scratch: Float64Array = this.scores;
  private monomials: Float64Array = this.scores;
  private rowMoments: Float64Array = this.scores;

  constructor(private readonly integrand: JointIntegrand) {
    const { theta, grid, markers, hazards } = integrand;
    const width = grid.dimension + 1;
    this.size = theta.length - 1;
    this.scaled = markers.filter((part): part is GaussianPart => part instanceof GaussianPart && part.scale >= 0);
    this.scaleCurvatures = new Float64Array(this.size);
    this.nodes = new FullNodes(grid);
    this.variance = new Float64Array(this.size ** 2);
    this.tile = new Float64Array(2 * theta.length);
    this.pairCount = (width * (width + 1)) / 2;
    this.pairs = new Int32Array(width * width).map((_, at) => {
      const [a, b] = [Math.floor(at / width), at % width];
      return (Math.max(a, b) * (Math.max(a, b) + 1)) / 2 + Math.min(a, b);
    });
    const all = [...markers.map((part) => part.coefficients), ...hazards.flatMap((part) => part.byStratum)];
    for (const each of all) {
      const { length } = each.features;
      this.sums.set(each, { curvature: new Float64Array(length ** 2), score: new Float64Array(length) });
    }
    this.values = new Float64Array(Math.max(...all.map(({ features }) => features.length)));
  }

  /** Whether a parameter of an error model is covered. */
  covers(parameter: number): boolean {
    return this.scaled.some(({ scale }) => scale === parameter);
  }

  /** Adds the history whose score was just written, with a sign. */
  add(sign: number): void {
    const { nodes, size } = this;
    const { parts } = this.integrand;
    nodes.update();
    this.scores = withRoom(this.scores, (size + 1) * nodes.count).fill(0, 0, (size + 1) * nodes.count);
    this.writeMonomials(sign);
    for (const part of parts) {
      if (part.count === 0) continue;
      this.addNodeScores(part);
      this.addCurvature(part, sign);
    }
    for (const part of this.scaled) if (part.count > 0) this.addScale(part);
    this.addVariance(sign);
  }

  /** The posterior weights times each ūₐū_b, with what the directions without nodes add. */
  private writeMonomials(sign: number): void {
    const { count, dimension, posterior, points, mode, spread } = this.integrand.grid;
    this.monomials = withRoom(this.monomials, this.pairCount * count);
    const { monomials } = this;
    for (let a = 0, to = 0; a <= dimension; a++) {
      for (let b = 0; b <= a; b++, to += count) {
        const [first, second] = [a ? mode[a - 1] : 0, b ? mode[b - 1] : 0];
        const extra = spread[a * (dimension + 1) + b];
        for (let k = 0; k < count; k++) {
          const product = (first + points[a * count + k]) * (second + points[b * count + k]);
          monomials[to + k] = sign * posterior[k] * (product + extra);
        }
      }
    }
  }

  private addNodeScores(part: Part): void {
    const { nodes, scores, size } = this;
    const { count, points } = nodes;
    const { theta, grid } = this.integrand;
    const { width, features, latents, firsts, seconds } = part.coefficients;
    this.features = withRoom(this.features, width * count);
    this.scratch = withRoom(this.scratch, (width + grid.dimension) * (grid.count + grid.dimension));
    const totals = this.features;
    part.featureScores(nodes, totals, this.scratch);
    for (let t = 0; t < features.length; t++) {
      const from = features[t] * count;
      const latent = latents[t] * count;
      const origin = latents[t] ? grid.mode[latents[t] - 1] : 0;
      for (let side = 0; side < 2; side++) {
        const own = side ? seconds[t] : firsts[t];
        if (own === size) continue;
        const other = theta[side ? firsts[t] : seconds[t]];
        for (let k = 0, to = own * count; k < count; k++) {
          scores[to + k] += other * totals[from + k] * (origin + points[latent + k]);
        }
      }
    }
  }

  /** The score of log σ² is ½ Σ ηⱼ² less a constant, and so is minus its derivative. */
  private addScale({ lines, count: rows, scale }: GaussianPart): void {
    const { scores, scratch: gram } = this;
    const { count, points, weights } = this.nodes;
    const width = this.integrand.grid.dimension + 1;
    smallProduct(width, width, rows, lines, 0, 1, width, lines, width, 1, gram, 0);
    const to = scale * count;
    for (let a = 0; a < width; a++) {
      for (let b = 0; b <= a; b++) {
        const entry = gram[a * width + b] * (a === b ? 0.5 : 1);
        for (let k = 0; k < count; k++) scores[to + k] += entry * points[a * count + k] * points[b * count + k];
      }
    }
    for (let k = 0; k < count; k++) this.scaleCurvatures[scale] += weights[k] * scores[to + k];
  }

  private addVariance(sign: number): void {
    const { size, scores, variance, tile } = this;
    const { count, weights } = this.nodes;
    this.weighted = withRoom(this.weighted, size * count);
    const { weighted } = this;
    for (let at = 0; at < size * count; at += count) {
      let mean = 0;
      for (let k = 0; k < count; k++) mean += weights[k] * scores[at + k];
      for (let k = 0; k < count; k++) {
        scores[at + k] -= mean;
        weighted[at + k] = weights[k] * scores[at + k];
      }
    }
    for (let i = 0; i < size; i += 2) {
      const rows = Math.min(2, size - i);
      const columns = i + rows;
      smallProduct(rows, columns, count, weighted, i * count, count, 1, scores, 1, count, tile, 0);
      for (let r = 0; r < rows; r++) {
        for (let j = 0; j < columns; j++) variance[(i + r) * size + j] += sign * tile[r * columns + j];
      }
    }
  }

  private addCurvature(part: Part, sign: number): void {
    const { pairs, pairCount, values } = this;
    const { width, features, latents } = part.coefficients;
    const { curvature, score } = this.sums.get(part.coefficients) as TermSums;
    const lineWidth = this.integrand.grid.dimension + 1;
    const terms = features.length;
    this.rowMoments = withRoom(this.rowMoments, part.count * pairCount);
    const { rowMoments } = this;
    part.curvatureMoments(this.monomials, pairCount, rowMoments);
    for (let t = 0; t < terms; t++) score[t] += sign * part.totals[features[t] * lineWidth + latents[t]];
    const rows = part.features;
    for (let j = 0; j < part.count; j++) {
      const row = (part.from + j) * width;
      const moments = j * pairCount;
      // The first term is the offset, which has no parameter.
      for (let t = 1; t < terms; t++) {
        const value = rows[row + features[t]];
        values[t] = value;
        if (value === 0) continue;
        for (let s = 1, to = t * terms, pair = latents[t] * lineWidth; s <= t; s++) {
          curvature[to + s] += value * values[s] * rowMoments[moments + pairs[pair + latents[s]]];
        }
      }
    }
  }

  /** The sum over the histories added, by the chain rule from the terms to the parameters. */
  total(): Float64Array {
    const { size, variance } = this;
    const { theta } = this.integrand;
    const information = mirror(variance, size).map((value) => -value);
    const add = (i: number, j: number, value: number): void => {
      if (i < size && j < size) information[i * size + j] += value;
    };
    for (const [{ firsts, seconds }, { curvature, score }] of this.sums) {
      const terms = firsts.length;
      mirror(curvature, terms);
      for (let t = 0; t < terms; t++) {
        add(firsts[t], seconds[t], -score[t]);
        add(seconds[t], firsts[t], -score[t]);
        for (let s = 0; s < terms; s++) {
          const [byFirst, bySecond] = [
            curvature[t * terms + s] * theta[seconds[t]],
            curvature[t * terms + s] * theta[firsts[t]],
          ];
          add(firsts[t], firsts[s], byFirst * theta[seconds[s]]);
          add(firsts[t], seconds[s], byFirst * theta[firsts[s]]);
          add(seconds[t], firsts[s], bySecond * theta[seconds[s]]);
          add(seconds[t], seconds[s], bySecond * theta[firsts[s]]);
        }
      }
    }
    // Every other score of a marker is proportional to 1/σ².
    for (const { scale, coefficients } of this.scaled) {
      add(scale, scale, this.scaleCurvatures[scale]);
      (this.sums.get(coefficients) as TermSums).score.forEach((score, t) => {
        add(scale, coefficients.firsts[t], score);
        add(coefficients.firsts[t], scale, score);
      });
    }
    return information;
  }
}
