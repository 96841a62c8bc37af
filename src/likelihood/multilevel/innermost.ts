import type { Layout } from "../../model/parameters.js";
import { spans } from "../../model/parameters.js";
import type { ResponseRows } from "../../model/rows.js";
import { chooseRows, choosing } from "../../model/rows.js";
import { hermiteGrid } from "../../numeric/grid.js";
import { familyIntegrand, wholeClusters } from "../clustered/histories.js";
import { LouisInformation } from "../clustered/information.js";
import { type Integrand, ROUGH } from "../clustered/integrand.js";
import { mixedPlaces } from "../terms/response-coefficients.js";
import type { DerivativeOrder } from "../terms/term.js";
import type { Nesting } from "./nesting.js";
import type { NodeCounts } from "./node-counts.js";

/** A log integral's gradient and information, both triangles. */
export interface Derivatives {
  gradient: Float64Array;
  information: Float64Array;
}

/**
 * The innermost tier of a hierarchy. Given the effects of the tiers above, it is a one-factor model in which those
 * effects are further coefficients, placed after all the parameters.
 */
export class Innermost {
  readonly integrand: Integrand;
  /** The effects b of the tiers above, outermost first. */
  readonly above: Float64Array;
  private readonly louis: LouisInformation;
  private readonly score: Float64Array;

  constructor(
    rows: ResponseRows,
    layout: Layout,
    { tiers, order }: Nesting,
    private readonly counts: NodeCounts,
  ) {
    const { group, starts } = tiers[tiers.length - 1];
    const span = spans();
    span(layout.size);
    const given = tiers
      .slice(0, -1)
      .map((tier) => ({ group: tier.group, at: span(layout.factors[tier.group].effects).at }));
    const places = { ...mixedPlaces(layout, group), given, size: span(0).at };
    this.integrand = familyIntegrand(chooseRows(rows, choosing(order)), places, wholeClusters(starts));
    this.above = this.integrand.theta.subarray(layout.size, places.size);
    this.louis = new LouisInformation(this.integrand);
    this.score = new Float64Array(places.size);
  }

  /** Places a cluster's nodes, given `above`. */
  locate(cluster: number): boolean {
    const { integrand } = this;
    for (const { coefficients } of integrand.terms[0].predictors) coefficients.set(integrand.theta);
    return integrand.place(cluster, ROUGH);
  }

  /** The log integral of a cluster just located. */
  integrate(cluster: number, count = this.counts.count(cluster), order: DerivativeOrder = 0): number {
    const { integrand } = this;
    return integrand.integrate(hermiteGrid(integrand.grid.active, count), order);
  }

  /** The sum of the log integrals of clusters `from` to `to`, with its derivatives written to `out`, which comes zeroed. */
  sum(from: number, to: number, out?: Derivatives): number {
    const { integrand, louis, counts, score } = this;
    let total = 0;
    if (out) louis.clear();
    for (let cluster = from; cluster < to; cluster++) {
      if (!(cluster === from ? this.locate(cluster) : integrand.place(cluster, ROUGH))) return Number.NaN;
      total += this.integrate(cluster, counts.count(cluster), out ? 2 : 0);
      if (!out) continue;
      louis.add(1, score);
      for (let i = 0; i < score.length; i++) out.gradient[i] += score[i];
    }
    out?.information.set(louis.total());
    return total;
  }
}
