import { columnsOf, spreadOf } from "../../numeric/columns.js";
import { dot, dotAt, type Matrix, take, takeRows, withRoom } from "../../numeric/matrix.js";
import { sum } from "../../numeric/summary.js";
import { MOST_CORRELATED_ROWS, type ScoreCombination, unskewed } from "./evidence.js";
import type { PosteriorGrid } from "./posterior-grid.js";
import type { WorkingModel } from "./working-model.js";

/** A row's contrast at each node of its cluster, with its variance and third moment given that node's effects. */
export interface NodeValues {
  values: Float64Array;
  variances: Float64Array;
  thirds: Float64Array;
}

/**
 * A function of a row's response that has mean zero given the effects, such as its score in the dispersion. It fills in
 * the values of a row of the cluster that the grid is on, and returns false if the row takes no part.
 */
export type RowContrast = (row: number, out: NodeValues) => boolean;

/** A score as a normal deviate, and one scoring step from zero for the parameter that it tests. */
export interface Deviate {
  z: number;
  estimate: number;
  combination?: ScoreCombination;
}

/** Where effects act on the contrast's own predictor, at least this share of its information is taken to be left. */
const LEAST_LEFT = 0.1;
/** A sum that is more skewed than this comes from a few rare events, and moves in lumps. */
const LUMPY = 0.5;

/** The normal deviate of a skewed score. Half a lump is allowed for, as a correction for continuity. */
function deviateOf(score: number, sd: number, skewness: number): number {
  const lump = Math.max(0, Math.abs(skewness) - LUMPY) / 2;
  return unskewed(Math.sign(score) * Math.max(0, Math.abs(score) / sd - lump), skewness);
}

/**
 * The tests that one contrast gives. A score is the posterior mean of a sum of contrasts. By Louis's (1982) identity its
 * variance is that of the sum, less what the sum varies over the posterior. Rows are in the working model's order.
 */
export class RowScores {
  /** Each row's posterior means: of its contrast, of that contrast's variance and third moment, and of its η. */
  readonly scores: Float64Array;
  readonly variances: Float64Array;
  private readonly thirds: Float64Array;
  private readonly etas: Float64Array;
  /** The posterior variance of each row's contrast, and of each cluster's sum. */
  private readonly rowLosses: Float64Array;
  private readonly clusterLosses: Float64Array;
  /** The least share of each row's information that integrating the effects leaves. */
  private readonly leastShares: Float64Array;
  /** Σ Cov(contrast, η | y), and Σ v Var(η | y). */
  private withEta = 0;
  private etaSpread = 0;
  /** Over the clusters, the posterior mean and variance of the sum of the products of two different rows' contrasts. */
  private pairScore = 0;
  private pairLoss = 0;
  /** How much more the contrasts vary than the model says. Tests of trends and clusters allow for it, as Koenker's does. */
  private readonly tails: number;

  constructor(
    private readonly working: WorkingModel,
    grid: PosteriorGrid,
    contrast: RowContrast,
  ) {
    const column = () => new Float64Array(working.order.length);
    [this.scores, this.variances, this.thirds] = [column(), column(), column()];
    [this.etas, this.rowLosses] = [column(), column()];
    this.clusterLosses = new Float64Array(working.clusterCount);
    const isAuxiliary = grid.rows.hasAuxiliaryEffects;
    this.leastShares = working.residualVariances().map((share) => share * share * (isAuxiliary ? LEAST_LEFT : 1));
    this.integrate(grid, contrast);
    const expected = this.variances.reduce((total, variance, j) => total + this.leftOf(j, variance), 0);
    this.tails = Math.max(1, dot(this.scores, this.scores) / expected);
  }

  private leftOf(row: number, variance: number): number {
    return Math.max(variance - this.rowLosses[row], variance * this.leastShares[row]);
  }

  private integrate(grid: PosteriorGrid, contrast: RowContrast): void {
    let buffers: Float64Array[] = Array.from({ length: 5 }, () => new Float64Array(0));
    grid.sweep((cluster, from, to, count) => {
      const { posterior } = grid;
      buffers = buffers.map((buffer) => withRoom(buffer, count));
      const [values, variances, thirds, sums, squares] = buffers;
      const out = { values, variances, thirds };
      for (let k = 0; k < count; k++) sums[k] = squares[k] = 0;
      for (let j = from; j < to; j++) {
        if (!contrast(j, out)) continue;
        const score = dotAt(posterior, 0, values, 0, count);
        this.scores[j] = score;
        this.variances[j] = dotAt(posterior, 0, variances, 0, count);
        this.thirds[j] = dotAt(posterior, 0, thirds, 0, count);
        const centre = grid.etaAt(j, 0);
        let [shift, spread] = [0, 0];
        for (let k = 0; k < count; k++) {
          const apart = grid.etaAt(j, k) - centre;
          sums[k] += values[k];
          squares[k] += values[k] ** 2;
          shift += posterior[k] * apart;
          spread += posterior[k] * apart * apart;
          this.rowLosses[j] += posterior[k] * (values[k] - score) ** 2;
          this.withEta += posterior[k] * (values[k] - score) * apart;
        }
        this.etas[j] = centre + shift;
        this.etaSpread += this.variances[j] * (spread - shift * shift);
      }
      for (let k = 0; k < count; k++) squares[k] = sums[k] ** 2 - squares[k];
      const [total, pairs] = [sums, squares].map((each) => dotAt(posterior, 0, each, 0, count));
      this.pairScore += pairs;
      for (let k = 0; k < count; k++) {
        this.clusterLosses[cluster] += posterior[k] * (sums[k] - total) ** 2;
        this.pairLoss += posterior[k] * (squares[k] - pairs) ** 2;
      }
    });
  }

  /** The variance of Σ xⱼ scoreⱼ, from the parts of x between and within clusters; and its skewness. */
  private momentsOf(x: Float64Array): { variance: number; skewness: number } {
    const { variances, thirds, rowLosses, leastShares } = this;
    const { starts } = this.working;
    let [whole, lost, least, third] = [0, 0, 0, 0];
    for (let i = 0; i < starts.length - 1; i++) {
      let [weight, level] = [0, 0];
      for (let j = starts[i]; j < starts[i + 1]; j++) {
        weight += variances[j];
        level += variances[j] * x[j];
      }
      level = weight > 0 ? level / weight : 0;
      lost += level * level * this.clusterLosses[i];
      for (let j = starts[i]; j < starts[i + 1]; j++) {
        whole += x[j] * x[j] * variances[j];
        least += x[j] * x[j] * variances[j] * leastShares[j];
        lost += (x[j] - level) ** 2 * rowLosses[j];
        third += x[j] * x[j] * x[j] * thirds[j];
      }
    }
    const variance = Math.max(whole - lost, least);
    return { variance, skewness: third / (whole * Math.sqrt(variance)) };
  }

  /** The test of the contrasts' sum; and the same without some rows. Undefined if they hold no information. */
  total(): (Deviate & { without(rows: Iterable<number>): number }) | undefined {
    const { variance, skewness } = this.momentsOf(new Float64Array(this.scores.length).fill(1));
    const score = sum(this.scores);
    const deviate = (value: number) => deviateOf(value, Math.sqrt(variance), skewness);
    if (!(variance > 0 && Number.isFinite(deviate(score)))) return undefined;
    return {
      z: deviate(score),
      estimate: score / variance,
      without: (rows) => deviate([...new Set(rows)].reduce((left, row) => left - this.scores[row], score)),
    };
  }

  /** The covariance of two weighted sums of the contrasts, given the effects. */
  private readonly covariance = (first: Float64Array, second: Float64Array): number => {
    let total = 0;
    for (let j = 0; j < first.length; j++) total += first[j] * second[j] * this.variances[j];
    return total;
  };

  /**
   * Returns the test of a trend of the contrasts in a column, beyond the `terms` that their predictor has, or beyond a
   * constant. Without a column the trend is in η, with the effects in it.
   */
  trends(terms?: Matrix): (values?: Float64Array) => Deviate[] {
    const { covariance, scores, tails } = this;
    const { order } = this.working;
    const axes: Float64Array[] = [];
    /** Takes the axes out of a column, and says whether anything is left. */
    const free = (column: Float64Array): boolean => {
      const before = covariance(column, column);
      for (const axis of axes) {
        const along = covariance(axis, column) / covariance(axis, axis);
        for (let j = 0; j < column.length; j++) column[j] -= along * axis[j];
      }
      return covariance(column, column) > 1e-10 * before;
    };
    const centred = (column: Float64Array) => {
      const { mean, sd } = spreadOf(column);
      return column.map((value) => (sd ? value - mean : 1));
    };
    const own = terms ? columnsOf(takeRows(terms, order)).map(centred) : [];
    for (const column of [new Float64Array(order.length).fill(1), ...own]) if (free(column)) axes.push(column);
    return (values) => {
      const x = centred(values ? take(values, order) : this.etas);
      if (!free(x)) return [];
      const moments = this.momentsOf(x);
      // The posterior spread of η adds to the variance of the score, by up to half of what it would if η were known.
      const variance = tails * (moments.variance + (values ? 0 : this.etaSpread / 2));
      const score = dot(x, scores) + (values ? 0 : this.withEta);
      const weights = () => [Float64Array.of(1 / Math.sqrt(covariance(x, x)))];
      const combination = { source: this, covariance, scores: [x], nuisanceCount: 0, weights };
      const z = deviateOf(score, Math.sqrt(variance), moments.skewness);
      return [{ z, estimate: score / variance, ...(order.length <= MOST_CORRELATED_ROWS && { combination }) }];
    };
  }

  /**
   * The test of a random effect on the contrasts' predictor, by the products of different rows' contrasts in a cluster
   * (Lin 1997). Their sum has variance 2Σvv and third cumulant 4Σμ₃μ₃ + 8Σvvv, over different rows.
   */
  clusterTest(): Deviate | undefined {
    const { variances, thirds, leastShares } = this;
    const { starts } = this.working;
    let [whole, least, third] = [0, 0, 0];
    for (let i = 0; i < starts.length - 1; i++) {
      // Elementary symmetric sums of the rows so far.
      let [singles, pairs, triples, kept, skew] = [0, 0, 0, 0, 0];
      for (let j = starts[i]; j < starts[i + 1]; j++) {
        triples += pairs * variances[j];
        pairs += singles * variances[j];
        singles += variances[j];
        least += 4 * kept * variances[j] * leastShares[j];
        kept += variances[j] * leastShares[j];
        third += 8 * skew * thirds[j];
        skew += thirds[j];
      }
      whole += 4 * pairs;
      third += 48 * triples;
    }
    const variance = Math.max(whole - this.pairLoss, least);
    if (!(variance > 0)) return undefined;
    const z = unskewed(this.pairScore / (this.tails * Math.sqrt(variance)), third / (whole * Math.sqrt(variance)));
    return { z, estimate: (2 * this.pairScore) / variance };
  }
}
