import type { Layout, Parameters } from "../../model/parameters.js";
import { chooseRows, choosing, type ResponseRows } from "../../model/rows.js";
import { hermiteGrid } from "../../numeric/grid.js";
import { zeros } from "../../numeric/matrix.js";
import { Integrand, ROUGH } from "../quadrature/integrand.js";
import { PosteriorScores } from "../quadrature/scores.js";
import type { Nesting } from "./nesting.js";
import type { NodeCounts } from "./node-counts.js";

/** A log integral's gradient and information, both triangles. */
export interface Derivatives {
  gradient: Float64Array;
  information: Float64Array;
}

const STEP = 1e-6;

/**
 * The innermost tier of a hierarchy. Given the effects of the tiers above, it is a one-factor model in which those
 * effects are further coefficients, placed after β.
 */
export class Innermost {
  readonly integrand: Integrand;
  readonly layout: Layout;
  /** The effects b of the tiers above, outermost first. */
  readonly above: Float64Array;
  private readonly scores: PosteriorScores;
  private readonly fixedPart: Float64Array;
  private readonly moved: Float64Array;

  constructor(
    rows: ResponseRows,
    layout: Layout,
    { tiers, order }: Nesting,
    private readonly counts: NodeCounts,
  ) {
    const { group, starts } = tiers[tiers.length - 1];
    const parts = [rows.fixed, ...tiers.slice(0, -1).map((tier) => rows.random[tier.group])];
    const fixed = zeros(
      order.length,
      parts.reduce((total, { columns }) => total + columns, 0),
    );
    for (let j = 0, to = 0; j < order.length; j++)
      for (const { columns, values } of parts)
        for (let c = 0; c < columns; c++) fixed.values[to++] = values[order[j] * columns + c];
    const own = chooseRows({ ...rows, fixed: zeros(order.length, 0), random: [rows.random[group]] }, choosing(order));
    this.integrand = new Integrand({ ...own, fixed, starts });
    const factor = { ...layout.factors[group], at: fixed.columns + layout.zero.size };
    const dispersion = { ...layout.dispersion, at: factor.at + factor.size };
    this.layout = {
      ...layout,
      size: dispersion.at + dispersion.size,
      fixed: { at: 0, size: fixed.columns },
      zero: { ...layout.zero, at: fixed.columns },
      factors: [factor],
      dispersion,
    };
    this.above = new Float64Array(fixed.columns - rows.fixed.columns);
    this.scores = new PosteriorScores(this.integrand, this.layout);
    this.fixedPart = new Float64Array(order.length);
    this.moved = new Float64Array(this.layout.size);
  }

  /** `parameters` has this tier's Λ alone. */
  set(parameters: Parameters): void {
    const fixed = new Float64Array(this.layout.fixed.size);
    fixed.set(parameters.fixed);
    this.integrand.set({ ...parameters, fixed });
    this.fixedPart.set(this.integrand.predictor);
  }

  /** Places a cluster's nodes, given `above`. */
  locate(cluster: number): boolean {
    const { integrand, above, fixedPart } = this;
    const { starts, fixed } = integrand.rows;
    for (let j = starts[cluster]; j < starts[cluster + 1]; j++) {
      let eta = fixedPart[j];
      for (let a = 0, at = (j + 1) * fixed.columns - above.length; a < above.length; a++)
        eta += fixed.values[at + a] * above[a];
      integrand.predictor[j] = eta;
    }
    return integrand.locate(cluster, ROUGH);
  }

  /** The log integral of a cluster just located. */
  integrate(cluster: number, count = this.counts.count(cluster), derivatives = false): number {
    return this.integrand.integrate(cluster, hermiteGrid(this.integrand.dimension, count), derivatives);
  }

  /**
   * The sum of the log integrals of clusters `from` to `to`, with its derivatives added to the first places of `out`.
   * Unless `complete`, the information is left wrong for the zero part and the dispersion.
   */
  sum(from: number, to: number, out?: Derivatives, complete = true): number {
    const { scores, counts } = this;
    let total = 0;
    scores.clear();
    for (let cluster = from; cluster < to; cluster++) {
      if (!this.locate(cluster)) return Number.NaN;
      total += this.integrate(cluster, counts.count(cluster), out !== undefined);
      if (out) scores.addBoth(cluster, out.gradient);
    }
    if (!out) return total;
    const { starts } = this.integrand.rows;
    const { size, zero, dispersion } = this.layout;
    const width = out.gradient.length;
    const information = scores.information(starts[from], starts[to]);
    for (let i = 0; i < size; i++)
      for (let k = 0; k < size; k++) out.information[i * width + k] = information[i * size + k];
    for (let c = 0; complete && c < zero.size + dispersion.size; c++)
      this.difference(from, to, c < zero.size ? zero.at + c : dispersion.at, out);
    return total;
  }

  /** A row of the information from a difference, which spares each family its second derivatives in these parameters. */
  private difference(from: number, to: number, index: number, { gradient, information }: Derivatives): void {
    const { moved, counts } = this;
    const { point } = this.integrand;
    const { dispersion } = point;
    const ofDispersion = index === this.layout.dispersion.at;
    if (ofDispersion) point.dispersion *= Math.exp(STEP);
    else this.shiftZero(from, to, index, STEP);
    moved.fill(0);
    for (let cluster = from; cluster < to; cluster++) {
      this.integrate(cluster, counts.count(cluster), true);
      this.scores.addGradient(cluster, moved);
    }
    if (ofDispersion) point.dispersion = dispersion;
    else this.shiftZero(from, to, index, -STEP);
    for (let i = 0, width = gradient.length; i < moved.length; i++)
      information[index * width + i] = information[i * width + index] = (gradient[i] - moved[i]) / STEP;
  }

  private shiftZero(from: number, to: number, index: number, step: number): void {
    const { zeroLogits, rows } = this.integrand;
    const { starts, zero } = rows;
    for (let j = starts[from]; zero && zeroLogits && j < starts[to]; j++)
      zeroLogits[j] += step * zero.fixed.values[j * zero.fixed.columns + index - this.layout.zero.at];
  }
}
