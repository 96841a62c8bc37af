import type { Family } from "./family.js";
import { predictorsOf } from "./family.js";
import { MEAN, Point, pairsAmong, ZERO } from "./point.js";

/** The constants of counts below this are computed once for all the rows that share them. */
const REMEMBERED_COUNTS = 256;

/** The family with its constant inside its kernel, as it must be when the dispersion differs from node to node. */
export const withConstant = (family: Family): Family => ({
  ...family,
  sweep: undefined,
  evaluate(point) {
    family.evaluate(point);
    family.addConstant(point);
  },
  addConstant() {},
});

/** The part of each row's log density that is free of η. */
export class RowConstants {
  /** Whether it depends on parameters. If not, `total` is its sum over the rows. */
  readonly varies: boolean;
  readonly total: number = 0;
  /** The predictors that it depends on, and their pairs, by their places in a `Point`. */
  readonly predictors: number[];
  readonly pairs: number[];
  /** The length of a row's record: its value, its score in each of the `predictors`, and its curvature in each pair. */
  readonly size: number;
  private readonly point = new Point();
  private readonly records: Float64Array;

  /** The rows are `alike` if they all have the same dispersion. */
  constructor(
    private readonly family: Family,
    { y, weights, censoring }: { y: Float64Array; weights?: Float64Array; censoring?: Float64Array },
    alike: boolean,
  ) {
    const { point } = this;
    this.predictors = predictorsOf(family).filter((k) => k !== MEAN && k !== ZERO);
    this.pairs = pairsAmong(this.predictors);
    this.varies = this.predictors.length > 0;
    this.size = 1 + this.predictors.length + this.pairs.length;
    this.records = new Float64Array(family.discrete && alike && !weights ? REMEMBERED_COUNTS * this.size : 0);
    point.needsCurvatures = true;
    for (let j = 0; !this.varies && j < y.length; j++) {
      point.y = y[j];
      point.logKernel = 0;
      if (weights) point.weight = weights[j];
      if (censoring) point.censoring = censoring[j];
      family.addConstant(point);
      this.total += point.weight * point.logKernel;
    }
  }

  /** Forgets the remembered counts, for when the parameters have changed. */
  reset(): void {
    this.records.fill(Number.NaN);
  }

  /** Writes the record of the row that `row` points at, with its weight, from `at`. */
  write(row: Point, out: Float64Array, at: number): void {
    const { point, predictors, pairs, records, size } = this;
    const kept = Number.isInteger(row.y) && row.y >= 0 && row.y * size < records.length ? row.y * size : -1;
    if (kept >= 0 && !Number.isNaN(records[kept])) {
      for (let i = 0; i < size; i++) out[at + i] = records[kept + i];
      return;
    }
    point.copy(row).clear();
    this.family.addConstant(point);
    let to = at;
    out[to++] = point.weight * point.logKernel;
    for (let i = 0; i < predictors.length; i++) out[to++] = point.weight * point.scores[predictors[i]];
    for (let i = 0; i < pairs.length; i++) out[to++] = point.weight * point.curvatures[pairs[i]];
    for (let i = 0; kept >= 0 && i < size; i++) records[kept + i] = out[at + i];
  }
}
