import { withRoom } from "../../numeric/matrix.js";
import { smallProduct } from "../../numeric/product.js";
import type { Coefficients } from "./coefficients.js";
import type { AdaptedGrid } from "./grid.js";

/** A log density of u to second order: its gradient, and minus its Hessian (both triangles). */
export interface Expansion {
  gradient: Float64Array;
  curvature: Float64Array;
}

/**
 * One factor of a subject's integrand: a marker's visits, or one cause's hazard. It is a sum of log densities over
 * rows, each a function of a linear predictor ηⱼ, with derivative sⱼ and second derivative −cⱼ.
 */
export abstract class Part {
  /** The subject's rows of `features`. */
  from = 0;
  count = 0;
  /** For each row, ηⱼ at u = 0 and its gradient in u. After `centre`, the first is ηⱼ at the mode. */
  lines: Float64Array = new Float64Array(0);
  /** sⱼ at node k, at j × nodes + k. */
  protected scores: Float64Array = this.lines;
  /** E sⱼ (1, v) for each row. */
  protected expected: Float64Array = this.lines;
  /** After `addScore`: E Σⱼ sⱼFⱼ (1, u), with a row for each feature. */
  readonly totals: Float64Array;
  protected readonly lineWidth: number;

  constructor(
    public features: Float64Array,
    public coefficients: Coefficients,
    protected readonly grid: AdaptedGrid,
  ) {
    this.lineWidth = grid.dimension + 1;
    this.totals = new Float64Array(coefficients.matrix.length);
  }

  protected select(from: number, count: number): void {
    const { lineWidth, features } = this;
    const { width, matrix } = this.coefficients;
    this.from = from;
    this.count = count;
    if (this.lines.length < count * lineWidth) {
      this.lines = withRoom(this.lines, count * lineWidth);
      this.expected = this.lines.slice();
    }
    smallProduct(count, lineWidth, width, features, from * width, width, 1, matrix, lineWidth, 1, this.lines, 0);
  }

  /** Selects the rows of one integral, and adds what is exactly quadratic in u, expanded at 0. */
  abstract load(history: number, exact: Expansion): void;

  /** Adds the rest, expanded at the grid's mode. */
  abstract expand(rest: Expansion): void;

  /** Moves the lines' origin to the mode, and returns the value there of what is exactly quadratic. */
  centre(): number {
    const { lines, lineWidth, count } = this;
    for (let at = 0; at < count * lineWidth; at += lineWidth) lines[at] = lineAt(lines, at, this.grid.mode);
    return 0;
  }

  /** Adds the rest to the grid's `logs`. With `derivatives`, keeps what the score and the information need. */
  abstract sweep(derivatives: boolean): void;

  /** Any row's η at u = 0, and its gradient in u. */
  lineOf(row: number): Float64Array {
    const { lineWidth, features } = this;
    const { width, matrix } = this.coefficients;
    const line = new Float64Array(lineWidth);
    smallProduct(1, lineWidth, width, features, row * width, width, 1, matrix, lineWidth, 1, line, 0);
    return line;
  }

  protected expect(): void {
    const { count: nodes, weighted } = this.grid;
    smallProduct(this.count, this.lineWidth, nodes, this.scores, 0, nodes, 1, weighted, 1, nodes, this.expected, 0);
  }

  /** Adds the posterior mean of the score to `score`. */
  addScore(theta: Float64Array, score: Float64Array): void {
    const { lineWidth, totals, count } = this;
    const { width, features, latents, firsts, seconds } = this.coefficients;
    const { mode } = this.grid;
    this.expect();
    smallProduct(
      width,
      lineWidth,
      count,
      this.features,
      this.from * width,
      1,
      width,
      this.expected,
      lineWidth,
      1,
      totals,
      0,
    );
    for (let t = 0; t < features.length; t++) {
      const at = features[t] * lineWidth;
      const latent = latents[t];
      if (latent > 0) totals[at + latent] += mode[latent - 1] * totals[at];
      score[firsts[t]] += totals[at + latent] * theta[seconds[t]];
      score[seconds[t]] += totals[at + latent] * theta[firsts[t]];
    }
  }

  /** Writes Σⱼ sⱼFⱼ at each of the `nodes`, with a row for each feature. */
  featureScores({ count, isGrid, sources }: ScoreNodes, out: Float64Array, scratch: Float64Array): void {
    const { width } = this.coefficients;
    const { count: own } = this.grid;
    const target = isGrid ? out : scratch;
    smallProduct(width, own, this.count, this.features, this.from * width, 1, width, this.scores, own, 1, target, 0);
    for (let f = 0; !isGrid && f < width; f++) {
      for (let k = 0; k < count; k++) out[f * count + k] = scratch[f * own + sources[k]];
    }
  }

  /** Writes Σₖ cⱼₖ `monomials`ₘₖ over the grid's nodes, with `size` entries for each row j. */
  abstract curvatureMoments(monomials: Float64Array, size: number, out: Float64Array): void;
}

/** Nodes that cover every direction. Each repeats a node of the grid in the active ones. */
export interface ScoreNodes {
  count: number;
  /** True if they are the grid's own, and `sources` is not needed. */
  isGrid: boolean;
  sources: Int32Array;
  /** (1, v), entry a of node k at a × count + k. */
  points: Float64Array;
}

/** Adds a row with derivative `score` and curvature `curvature` in η, whose gradient in u starts at `at`. */
export function addRow(expansion: Expansion, lines: Float64Array, at: number, score: number, curvature: number): void {
  const { gradient, curvature: matrix } = expansion;
  const size = gradient.length;
  for (let a = 0; a < size; a++) {
    gradient[a] += score * lines[at + a];
    const scaled = curvature * lines[at + a];
    for (let b = 0; b < size; b++) matrix[a * size + b] += scaled * lines[at + b];
  }
}

/** The value at u of the line that starts at `at`. */
export function lineAt(lines: Float64Array, at: number, u: Float64Array): number {
  let eta = lines[at];
  for (let a = 0; a < u.length; a++) eta += lines[at + 1 + a] * u[a];
  return eta;
}
