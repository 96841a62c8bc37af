import { cholesky, invertLower, logDeterminant } from "../../numeric/cholesky.js";
import { gridOf } from "../../numeric/grid.js";
import type { Matrix } from "../../numeric/matrix.js";
import { dot, identity, matrixOf, multiply, rowsOf, times, transpose } from "../../numeric/matrix.js";
import type { Placing } from "../../numeric/point-rule.js";
import { type PointRule, unionRule } from "../../numeric/point-rule.js";
import { normalRule } from "../../numeric/quadrature.js";
import { moveBy } from "../../numeric/steps.js";
import type { Integrand } from "./integrand.js";

/** The dispersion is held at a layer's value by an observation with this share of its posterior SD as noise. */
const SHARPNESS = 1e-3;

/**
 * The rule for a posterior in which an effect ω scales the dispersion. That is a funnel: where ω is low, the data fix the
 * other effects far more closely than where it is high, and no single grid fits both. So the first axis runs along ω,
 * and at each of its nodes a layer of the other axes is placed by the mode and curvature given that ω.
 */
export class Layers {
  /** In the coordinates of the integrand's grid: the unit vector along ω, and a basis of the rest as rows. */
  private readonly along: Float64Array;
  private readonly across: Matrix;
  /** ω's gradient in u over its posterior SD, and the offset from the mode that raises that by 1. */
  private readonly slopes: Float64Array;
  private readonly offset: Float64Array;
  private readonly placings = new Map<number, Placing[]>();

  /** For the history that the integrand has just placed. `gradient` is that of ω in u. */
  constructor(
    private readonly integrand: Integrand,
    gradient: Float64Array,
  ) {
    const { active, dimension, root } = integrand.grid;
    const axes = { rows: active, columns: dimension, values: root };
    const projected = times(axes, gradient);
    const sd = Math.sqrt(dot(projected, projected));
    this.along = projected.map((value) => value / sd);
    this.slopes = gradient.map((value) => value / sd);
    this.offset = times(transpose(axes), this.along);
    // A reflection that takes the nearest axis to ω's direction leaves the other axes close to what they were.
    const nearest = this.along.reduce((best, value, a) => (Math.abs(value) > Math.abs(this.along[best]) ? a : best), 0);
    const normal = this.along.with(nearest, this.along[nearest] + (this.along[nearest] < 0 ? -1 : 1));
    const reflected = rowsOf(identity(active)).map((axis, a) =>
      moveBy(axis, normal, (-2 * normal[a]) / dot(normal, normal)),
    );
    this.across = matrixOf(reflected.toSpliced(nearest, 1), active);
  }

  /** With `counts`[`at`] layers, and the counts that follow on the other axes. */
  rule(counts: Uint16Array, at: number): PointRule {
    const placings = this.placings.get(counts[at]) ?? this.place(counts[at]);
    this.placings.set(counts[at], placings);
    return unionRule(gridOf(counts, at + 1, this.across.rows), placings);
  }

  private place(count: number): Placing[] {
    const { integrand, along, across, slopes, offset } = this;
    const { nodes, weights } = normalRule(count);
    const size = across.rows;
    const back = transpose(across);
    const line = Float64Array.of(0, ...slopes.map((slope) => slope / SHARPNESS));
    return Array.from(nodes, (node, k) => {
      line[0] = -node / SHARPNESS;
      const peak = integrand.peakNear(
        offset.map((value) => node * value),
        { line, sign: 1 },
      );
      // Any placing gives a valid rule, so a layer with no peak of its own keeps the grid's.
      const precision =
        peak && multiply(multiply(across, { rows: size + 1, columns: size + 1, values: peak.precision }), back);
      const isPlaced = precision !== undefined && cholesky(precision.values, size);
      const factor = isPlaced ? precision.values : identity(size).values;
      const inside = isPlaced && peak ? times(back, times(across, peak.centre)) : new Float64Array(size + 1);
      return {
        centre: moveBy(inside, along, node),
        axes: multiply({ rows: size, columns: size, values: invertLower(factor, size) }, across),
        logVolume: Math.log(weights[k]) + (node * node - logDeterminant(factor, size)) / 2,
      };
    });
  }
}
