import { secondDerivatives } from "../../covariance/differences.js";
import { CovarianceLayout, STRUCTURES } from "../../covariance/structures.js";
import type { StandardizedDesign } from "../../model/standardized.js";
import {
  copy,
  crossProduct,
  dot,
  type Matrix,
  multiply,
  rowsOf,
  times,
  transpose,
  zeros,
} from "../../numeric/matrix.js";
import type { Position } from "../../numeric/objective.js";
import { alone } from "../../threads/pool.js";
import { PatternGaussian } from "./by-pattern.js";
import { GaussianLikelihood } from "./likelihood.js";
import { isFittedByPattern } from "./pattern-rows.js";

/** The likelihood of `PatternGaussian`, with its exact information and the sum that Kenward and Roger's adjustment needs. */
export class PatternLikelihood extends GaussianLikelihood {
  private constructor(
    whole: StandardizedDesign,
    private readonly part: PatternGaussian,
  ) {
    super(whole, part.restricted, alone(part));
  }

  static of(whole: StandardizedDesign, restricted: boolean): PatternLikelihood | undefined {
    const shape = whole.errors.serial?.shape;
    const form = shape && STRUCTURES[shape.kind].form;
    if (!shape || !form || form.markov || !isFittedByPattern(whole.design)) return undefined;
    return new PatternLikelihood(whole, new PatternGaussian(whole, new CovarianceLayout(shape), form, restricted));
  }

  /**
   * With Nₖ = Σ [XRᵀ r]ᵀΩΣₖΩ[XRᵀ r] over the subjects, whose blocks are Pₖ and hₖ, the observed information is
   * Σ tr(ΣₖΩΣₗ(U − nΩ/2)) − hₖᵀhₗ, less ½ tr PₖPₗ under REML, and less the score of Σ times its second derivative.
   */
  override async information({ point }: Position): Promise<Float64Array> {
    const { part, solution } = this;
    const p = solution.estimates.length;
    const information = part.traces(({ score, precision, firstRows }) =>
      score.map((value, k) => 2 * value + (firstRows.length * precision[k]) / 2),
    );
    const blocks = multiply(part.jacobian, this.productsByEntry());
    const weights = new Float64Array(blocks.columns).fill(part.restricted ? 0.5 : 0, 0, p * p).fill(1, p * p);
    const absorbed = crossProduct(transpose(blocks), weights);
    // With a parameter for every entry, the entries' scores are zero at the maximum, and with them this term.
    const curvature =
      point.length < part.entryCount
        ? secondDerivatives((moved) => dot(part.entriesAt(moved), part.entryScores), point).values
        : undefined;
    for (let k = 0; k < information.length; k++) information[k] -= absorbed[k] + (curvature?.[k] ?? 0);

    const turned = transpose({ rows: p, columns: p, values: solution.root });
    const slopes = rowsOf(blocks).map((row) => ({
      estimates: times(turned, row.subarray(p * p)).map((value) => -value),
      covariance: this.unrotated(row.subarray(0, p * p)),
    }));
    this.sensitivity = { information, solution, slopes };
    return information;
  }

  /** RᵀMR. */
  private unrotated(values: Float64Array): Float64Array {
    const p = this.solution.estimates.length;
    const root = { rows: p, columns: p, values: this.solution.root };
    return multiply(multiply(transpose(root), { rows: p, columns: p, values }), root).values;
  }

  /** The condensed rows Ω[XRᵀ r]. */
  private weightedRows(): Matrix {
    const { part } = this;
    const weighted = zeros(part.vectors.rows, part.vectors.columns);
    for (const pattern of part.patterns) part.multiplyBlock(pattern, transpose(pattern.root), part.vectors, weighted);
    return weighted;
  }

  /** A row [P h] for each entry of Σ, from the cross-products of subjects whose visits are laid side by side. */
  private productsByEntry(): Matrix {
    const { patterns, layout, entryCount } = this.part;
    const { columns: width, values } = this.weightedRows();
    const p = width - 1;
    const length = layout.visitCount * width;
    const blocks = zeros(entryCount, p * p + p);
    for (let arm = 0, to = 0; arm < layout.armCount; arm++) {
      const own = patterns.filter((pattern) => pattern.arm === arm);
      const wide = zeros(
        own.reduce((total, { depth }) => total + depth, 0),
        length,
      );
      let subject = 0;
      for (const { first, depth, visits } of own) {
        for (let i = 0; i < depth; i++, subject++)
          for (let a = 0; a < visits.length; a++)
            copy(values, (first + a * depth + i) * width, width, wide.values, subject * length + visits[a] * width);
      }
      const products = crossProduct(wide);
      for (let a = 0; a < layout.visitCount; a++) {
        for (let b = 0; b <= a; b++) {
          const both = (c: number, d: number): number =>
            products[(a * width + c) * length + b * width + d] +
            (a === b ? 0 : products[(b * width + c) * length + a * width + d]);
          for (let c = 0; c < p; c++) for (let d = 0; d < p; d++) blocks.values[to++] = both(c, d);
          for (let c = 0; c < p; c++) blocks.values[to++] = both(c, p);
        }
      }
    }
    return blocks;
  }

  /**
   * Φ(Σ WₖₗQₖₗ)Φ at the point last evaluated, where Qₖₗ = XᵀΩΣₖΩΣₗΩX and W is the covariance of the parameters, of which
   * `root` is a root. The double sum is taken inside each pattern, so the rows are read once.
   */
  secondOrderSum(root: Matrix): Float64Array {
    const { part } = this;
    const { entryCount: count } = part;
    const covariance = crossProduct(multiply(root, part.jacobian));
    const weighted = this.weightedRows();
    const contracted = zeros(weighted.rows, weighted.columns);
    for (const pattern of part.patterns) {
      const { entries, precision, visits } = pattern;
      const size = visits.length;
      const middle = zeros(size, size);
      for (let a = 0; a < size; a++) {
        for (let d = 0; d <= a; d++) {
          let total = 0;
          for (let b = 0; b < size; b++)
            for (let c = 0, row = entries[a * size + b] * count; c < size; c++)
              total += covariance[row + entries[d * size + c]] * precision[b * size + c];
          middle.values[a * size + d] = middle.values[d * size + a] = total;
        }
      }
      part.multiplyBlock(pattern, middle, weighted, contracted);
    }
    const p = weighted.columns - 1;
    const products = multiply(transpose(weighted), contracted).values;
    return this.unrotated(products.filter((_, at) => at % (p + 1) < p && at < p * (p + 1)));
  }
}
