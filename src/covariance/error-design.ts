import { type Clusters, gapsOf } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import type { Parameters } from "../model/parameters.js";
import { type Choice, chooseEntries, choosing } from "../model/rows.js";
import { type Matrix, times } from "../numeric/matrix.js";
import { CovarianceLayout, type CovarianceShape, logRatioOf } from "./structures.js";

export type ErrorParameters = Pick<Parameters, "variance" | "correlation">;

/** Rows whose errors correlate, sorted by subject and position. */
export interface SerialRows {
  shape: CovarianceShape;
  /** Each row's distance from the one before it; infinite for the first of a subject. */
  gaps: Float64Array;
  /** Each row's place among the shape's visits and arms, where it has any. */
  visits?: Float64Array;
  arms?: Float64Array;
}

/** What the Gaussian errors of some rows depend on. */
export interface ErrorDesign {
  count: number;
  weights?: Float64Array;
  variance?: Matrix;
  link: "log" | "identity";
  /** Each row's cell, if the structure has several SDs. See `CovarianceLayout`. */
  cells?: Float64Array;
  serial?: SerialRows;
}

/** The error design of the rows in the order of `clusters`; without that, in the data's order and uncorrelated. */
export function errorDesign({ coding, y, weights, variance, serial }: Design, clusters?: Clusters): ErrorDesign {
  const link = coding.options.varianceLink ?? "log";
  const plain: ErrorDesign = { count: y.length, weights, variance: variance?.fixed, link };
  const layout = coding.serial && new CovarianceLayout(coding.serial);
  if (serial && layout?.ratioCount)
    plain.cells = y.map((_, j) => layout.cellOf(serial.arms?.[j] ?? 0, serial.visits?.[j] ?? 0));
  if (!clusters) return plain;
  const choose = choosing(clusters.order);
  const sorted = chooseErrors(plain, y.length, choose);
  if (!serial || !coding.serial) return sorted;
  const { kind, visits, arms } = coding.serial;
  sorted.serial = {
    shape: { kind, visits, arms },
    gaps: gapsOf(serial.positions, clusters),
    visits: serial.visits && chooseEntries(choose, serial.visits),
    arms: serial.arms && chooseEntries(choose, serial.arms),
  };
  return sorted;
}

/** The error design of `count` chosen rows. With correlation they must be whole subjects. */
export function chooseErrors(
  { link, weights, variance, cells, serial }: ErrorDesign,
  count: number,
  choose: Choice,
): ErrorDesign {
  const entries = (values?: Float64Array) => values && chooseEntries(choose, values);
  return {
    count,
    link,
    weights: entries(weights),
    variance: variance && choose(variance),
    cells: entries(cells),
    serial: serial && {
      shape: serial.shape,
      gaps: chooseEntries(choose, serial.gaps),
      visits: entries(serial.visits),
      arms: entries(serial.arms),
    },
  };
}

/** Each row's error variance: σ²ⱼ/wⱼ, times the squared SD ratio of its cell. On the identity scale it may be negative. */
export function errorVariances(
  { count, weights, variance, link, cells }: ErrorDesign,
  parameters: ErrorParameters,
  out: Float64Array = new Float64Array(count),
): Float64Array {
  if (variance) times(variance, parameters.variance, undefined, out);
  else out.fill(Math.exp(parameters.variance[0]));
  if (variance && link === "log") for (let j = 0; j < count; j++) out[j] = Math.exp(out[j]);
  if (weights) for (let j = 0; j < count; j++) out[j] /= weights[j];
  if (cells) for (let j = 0; j < count; j++) out[j] *= Math.exp(2 * logRatioOf(parameters.correlation, cells[j]));
  return out;
}

/** The geometric mean distance between successive rows of a subject. */
export function typicalInterval(gaps: Float64Array): number {
  const finite = gaps.filter(Number.isFinite);
  return finite.length ? Math.exp(finite.reduce((total, gap) => total + Math.log(gap), 0) / finite.length) : 1;
}
