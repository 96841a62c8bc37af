import { type Matrix, matrixOf, multiply, transpose } from "../numeric/matrix.js";
import { mean, sum } from "../numeric/summary.js";
import { indexesOf, unpackFactor } from "./parameters.js";
import type { StandardizedDesign } from "./standardized.js";
import { angleOf, equicorrelationFactor, sdCount, type TiedTerm, tiedTermsOf } from "./tied-terms.js";

/** A tied term, with its places in both vectors. */
export interface PlacedTerm extends TiedTerm {
  group: number;
  /** Its entries of Λ: the place in the point, and the row and column within the term. */
  entries: { place: number; row: number; column: number }[];
  /** What a common SD is multiplied by in each standardized effect, so that it is common in the user's units. */
  scales: number[];
  /** Among the free parameters: the places of its SDs, and that of the angle of its correlation if it has one. */
  sds: number[];
  angle?: number;
}

/** For central differences of the map, which is smooth and cheap. They are good to about ten digits. */
const STEP = 1e-5;
/** An SD of zero and either end of the correlation are stationary points, so a start keeps this far from them. */
const MARGIN = 0.03;

/**
 * The free parameters of a model with tied terms, and the map from them to the point that its likelihood takes. They are
 * the point's other parameters in their order, and then each term's SDs and the angle of its correlation.
 *
 * An SD that is an effect's own is the square of its parameter, since a negative one would reverse the sign of that
 * effect's correlations. A common SD is the parameter itself.
 */
export class TiedParameters {
  readonly size: number;
  readonly terms: PlacedTerm[];
  /** The places in the point that belong to no tied term. */
  private readonly untied: number[];

  constructor(private readonly standard: Pick<StandardizedDesign, "design" | "layout" | "scaling">) {
    const { design, layout, scaling } = standard;
    const terms = design.coding.groups.flatMap((coding, group) =>
      tiedTermsOf(coding).map((term) => {
        const { at, rows, columns, effects } = layout.factors[group];
        const entries = rows
          .map((row, e) => ({ place: at + e, row: row - term.at, column: columns[e] - term.at }))
          .filter(({ row }) => row >= 0 && row < term.size);
        const units = indexesOf(term).map((effect) => scaling.random[group].values[effect * (effects + 1)]);
        return { ...term, group, entries, scales: units.map((unit) => Math.min(...units) / unit) };
      }),
    );
    const tied = new Set(terms.flatMap(({ entries }) => entries.map(({ place }) => place)));
    this.untied = indexesOf({ at: 0, size: layout.size }).filter((place) => !tied.has(place));
    let next = this.untied.length;
    this.terms = terms.map((term) => ({
      ...term,
      sds: Array.from({ length: sdCount(term) }, () => next++),
      angle: term.isCorrelated ? next++ : undefined,
    }));
    this.size = next;
  }

  toPoint(free: Float64Array): Float64Array {
    const point = new Float64Array(this.standard.layout.size);
    for (const [i, place] of this.untied.entries()) point[place] = free[i];
    for (const { size, hasOneSd, entries, scales, sds, angle } of this.terms) {
      const correlations = angle === undefined ? undefined : equicorrelationFactor(size, free[angle]).values;
      for (const { place, row, column } of entries) {
        const sd = hasOneSd ? free[sds[0]] * scales[row] : free[sds[row]] ** 2;
        point[place] = sd * (correlations?.[row * size + column] ?? 1);
      }
    }
    return point;
  }

  /** A start for a search: parameters whose D is near that of any point, and equal to it if it has the structure. */
  near(point: Float64Array): Float64Array {
    const free = new Float64Array(this.size);
    for (const [i, place] of this.untied.entries()) free[i] = point[place];
    for (const { group, at, size, hasOneSd, entries, scales, sds, angle } of this.terms) {
      const factor = unpackFactor(this.standard.layout.factors[group], point);
      const { values, columns } = multiply(factor, transpose(factor));
      const covariance = (a: number, b: number) => values[(at + a) * columns + at + b];
      const variances = scales.map((_, a) => covariance(a, a));
      const own = hasOneSd
        ? [Math.sqrt(sum(variances) / sum(scales.map((scale) => scale ** 2)))]
        : variances.map((variance) => variance ** 0.25);
      for (const [k, place] of sds.entries()) free[place] = Math.max(own[k], MARGIN);
      if (angle === undefined) continue;
      const correlations = entries
        .filter(({ row, column }) => row !== column)
        .map(({ row, column }) => covariance(row, column) / Math.sqrt(variances[row] * variances[column]) || 0);
      free[angle] = Math.max(MARGIN, Math.min(Math.PI / 2 - MARGIN, angleOf(size, mean(correlations))));
    }
    return free;
  }

  /** Jᵀ: a row for each free parameter, with the slope of the point in it. */
  slopes(free: Float64Array): Matrix {
    const { size } = this.standard.layout;
    const rows = Array.from(free, (value, i) => {
      if (i < this.untied.length) return new Float64Array(size).fill(1, this.untied[i], this.untied[i] + 1);
      const lower = this.toPoint(free.with(i, value - STEP));
      return this.toPoint(free.with(i, value + STEP)).map((upper, k) => (upper - lower[k]) / (2 * STEP));
    });
    return matrixOf(rows, size);
  }

  /** Σₖ gₖ∇²pointₖ: what the bending of the map adds to the Hessian of a function whose gradient in the point is g. */
  bending(free: Float64Array, gradient: Float64Array): Float64Array {
    const { size } = this;
    const step = 10 * STEP;
    const bending = new Float64Array(size * size);
    for (const { entries, sds, angle } of this.terms) {
      const own = angle === undefined ? sds : [...sds, angle];
      for (const i of own) {
        for (const j of own) {
          const corner = (first: number, second: number) => {
            const moved = free.with(i, free[i] + first * step);
            moved[j] += second * step;
            const point = this.toPoint(moved);
            return sum(entries.map(({ place }) => gradient[place] * point[place]));
          };
          bending[i * size + j] = (corner(1, 1) - corner(1, -1) - corner(-1, 1) + corner(-1, -1)) / (4 * step ** 2);
        }
      }
    }
    return bending;
  }

  /** A place in the point that a free parameter moves, by which to name it. */
  placeOf(index: number): number {
    const term = this.terms.find(({ sds, angle }) => sds.includes(index) || angle === index);
    if (!term) return this.untied[index];
    return (term.entries.find(({ row }) => term.sds[row] === index) ?? term.entries[0]).place;
  }

  /**
   * The ways in which a factor's D can change: its slope in each of its free parameters. The SDs at which they are taken
   * all differ, so that the slopes are dependent only if they are so everywhere.
   */
  covarianceChanges(group: number): Matrix[] {
    const layout = this.standard.layout.factors[group];
    const { at, size, effects, rows, columns } = layout;
    const free = new Float64Array(this.size).map((_, i) => 0.5 + ((i * Math.SQRT2) % 1) / 2);
    const factor = unpackFactor(layout, this.toPoint(free));
    const { values: slopes, columns: width } = this.slopes(free);
    return Array.from(free).flatMap((_, i) => {
      const entry = this.placeOf(i) - at;
      if (entry < 0 || entry >= size) return [];
      const half =
        i < this.untied.length
          ? { ...factor, values: factor.values.map((_, k) => +(k === rows[entry] * effects + columns[entry])) }
          : multiply(unpackFactor(layout, slopes.subarray(i * width)), transpose(factor));
      const turned = transpose(half).values;
      return [{ ...half, values: half.values.map((value, k) => value + turned[k]) }];
    });
  }
}
