import { type Matrix, transpose } from "../numeric/matrix.js";
import { smallProduct } from "../numeric/product.js";
import { derivativesOf } from "./differences.js";
import type { SerialRows } from "./error-design.js";
import type { ErrorProducts, RowCorrelation } from "./error-model.js";
import { correlationMatrix, type VisitForm } from "./forms.js";
import { inverseRoot, precisionOf, type VisitPattern, visitPatterns } from "./patterns.js";
import type { CovarianceLayout } from "./structures.js";

/** Standardized errors with a correlation matrix C over the visits. It is factored once for each pattern of visits. */
export class VisitCorrelation implements RowCorrelation {
  readonly reach: Uint8Array;
  readonly band: number;
  private readonly patterns: VisitPattern[];
  /** The pattern of the subject who starts at each row. */
  private readonly patternAt: Int32Array;
  private block: Float64Array = new Float64Array(0);
  private roots: Matrix[] = [];
  /** C⁻¹ of each pattern, and for each arm the derivatives of C, with a row for each entry. Made when first needed. */
  private forScores: { precisions: Matrix[]; slopes: Matrix[] } | undefined;
  private readonly scratch: Float64Array[];

  constructor(
    rows: SerialRows,
    private readonly layout: CovarianceLayout,
    private readonly form: VisitForm,
  ) {
    this.patterns = visitPatterns(rows);
    this.reach = new Uint8Array(rows.gaps.length);
    this.patternAt = new Int32Array(rows.gaps.length);
    this.patterns.forEach(({ visits, firstRows }, pattern) => {
      for (const first of firstRows) {
        this.patternAt[first] = pattern;
        for (let a = 0; a < visits.length; a++) this.reach[first + a] = a;
      }
    });
    this.band = this.patterns.reduce((most, { visits }) => Math.max(most, visits.length - 1), 0);
    this.scratch = [0, 1].map(() => new Float64Array((this.band + 1) ** 2));
  }

  private matrixAt(raw: Float64Array): Float64Array {
    const { visitCount } = this.layout;
    return correlationMatrix(this.form, this.form.reported(raw, visitCount), visitCount);
  }

  set(block: Float64Array, scales: Float64Array, carries: Float64Array): boolean {
    const { layout, band } = this;
    const matrices = Array.from({ length: layout.armCount }, (_, arm) => this.matrixAt(layout.rawOf(block, arm)));
    this.block = block.slice();
    this.forScores = undefined;
    this.roots = [];
    for (const { arm, visits, firstRows } of this.patterns) {
      const root = inverseRoot(matrices[arm], layout.visitCount, visits);
      if (!root) return false;
      this.roots.push(root);
      const { rows: size, values } = root;
      for (const first of firstRows) {
        for (let a = size - 1, j = first + a; a >= 0; a--, j--) {
          for (let lag = 1; lag <= a; lag++)
            carries[j * band + lag - 1] = -values[a * size + a - lag] * scales[j - lag];
          scales[j] *= values[a * size + a];
        }
      }
    }
    return true;
  }

  /** With M = E zzᵀ, the score of a log variance is ½((C⁻¹M)ⱼⱼ − 1), and that of C is ½(C⁻¹M − I)C⁻¹. */
  addScore(
    from: number,
    to: number,
    moments: ErrorProducts,
    byLogVariance: Float64Array,
    out: Float64Array,
    at: number,
  ): void {
    const { squares, lags, variances } = moments;
    const { layout, band } = this;
    this.forScores ??= {
      precisions: this.roots.map(precisionOf),
      slopes: Array.from({ length: layout.armCount }, (_, arm) =>
        transpose(derivativesOf((raw) => this.matrixAt(raw), layout.rawOf(this.block, arm))),
      ),
    };
    const [square, excess] = this.scratch;
    for (let first = from; first < to; ) {
      const { arm, visits } = this.patterns[this.patternAt[first]];
      const { rows: size, values: precision } = this.forScores.precisions[this.patternAt[first]];
      for (let a = 0, j = first; a < size; a++, j++) {
        square[a * size + a] = squares[j] / variances[j];
        for (let b = 0; b < a; b++) {
          const product = lags[j * band + a - b - 1] / Math.sqrt(variances[j] * variances[first + b]);
          square[a * size + b] = square[b * size + a] = product;
        }
      }
      smallProduct(size, size, size, precision, 0, size, 1, square, size, 1, excess, 0);
      for (let a = 0; a < size; a++) byLogVariance[first + a] = --excess[a * size + a] / 2;
      smallProduct(size, size, size, excess, 0, size, 1, precision, size, 1, square, 0);
      const { columns, values: slopes } = this.forScores.slopes[arm];
      const firstTerm = at + layout.firstOf(arm);
      for (let a = 1; a < size; a++) {
        for (let b = 0; b < a; b++) {
          const entry = (visits[a] * layout.visitCount + visits[b]) * columns;
          for (let k = 0; k < columns; k++) out[firstTerm + k] += square[a * size + b] * slopes[entry + k];
        }
      }
      first += size;
    }
  }
}
