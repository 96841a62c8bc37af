import type { Layout, Parameters } from "../../model/parameters.js";
import type { ResponseRows } from "../../model/rows.js";
import { NodeLadder } from "../../numeric/ladder.js";
import { affordableNodes } from "../quadrature/nodes.js";
import { Innermost } from "./innermost.js";
import type { Nesting } from "./nesting.js";
import type { NodeCounts } from "./node-counts.js";
import { OuterTier, type TierIntegrals } from "./outer-tier.js";

/** The most nodes that a cluster of each tier may have. Undefined if even 7 in each dimension are too many. */
export function affordableByTier({ tiers, order }: Nesting, dimensions: number[]): number[] | undefined {
  // A node of an outer tier places all the grids within it again, so it costs some ten times an innermost one.
  const most = Math.min(affordableNodes(tiers[tiers.length - 1].starts), Math.max(400, 3e7 / order.length), 15_000);
  const perDimension = most ** (1 / dimensions.reduce((total, dimension) => total + dimension));
  if (perDimension < 7) return undefined;
  // The innermost clusters know the least and so need the most nodes, which are also the cheapest.
  return tiers.map(({ group }, depth) => (depth === tiers.length - 1 ? 4 : 1) * perDimension ** dimensions[group]);
}

/** Node counts that refine themselves, for each tier. */
export const laddersOf = ({ tiers }: Nesting, dimensions: number[], mostNodes: number[]): NodeCounts[] =>
  tiers.map(({ group, levels }, depth) => new NodeLadder(levels.length, dimensions[group], 5, mostNodes[depth]));

/** Nested adaptive quadrature: given a cluster's effects, the clusters within it are independent. */
export class Hierarchy {
  readonly innermost: Innermost;
  /** Outermost first. */
  readonly outer: OuterTier[] = [];
  /** How many variables the tiers take derivatives in, and where each parameter of the layout is among them. */
  readonly size: number;
  readonly places: number[];

  constructor(
    rows: ResponseRows,
    layout: Layout,
    readonly nesting: Nesting,
    readonly counts: NodeCounts[],
  ) {
    const { tiers } = nesting;
    const last = tiers.length - 1;
    const innermost = new Innermost(rows, layout, nesting, counts[last]);
    const { above, layout: own } = innermost;
    this.innermost = innermost;
    this.size = layout.size + above.length;
    this.places = Array.from({ length: layout.size }, (_, i) => i);
    const put = (span: { at: number; size: number }, at: number): void => {
      for (let e = 0; e < span.size; e++) this.places[span.at + e] = at + e;
    };
    put(layout.zero, own.zero.at);
    put(layout.dispersion, own.dispersion.at);
    put(layout.factors[tiers[last].group], own.factors[0].at);
    for (let depth = last - 1, at = own.size, end = above.length; depth >= 0; depth--) {
      const factor = layout.factors[tiers[depth].group];
      const first = end - factor.effects;
      const places = { size: this.size, effects: rows.fixed.columns + first, factor: { ...factor, at } };
      const below = this.outer[0] ?? innermost;
      this.outer.unshift(new OuterTier(tiers[depth].starts, below, above.subarray(first, end), places, counts[depth]));
      put(factor, at);
      [at, end] = [at + factor.size, first];
    }
  }

  set(parameters: Parameters): void {
    const factors = this.nesting.tiers.map(({ group }) => parameters.factors[group]);
    this.innermost.set({ ...parameters, factors: factors.slice(-1) });
    for (const [depth, tier] of this.outer.entries()) tier.factor = factors[depth].values;
  }

  /** Raises each tier's node counts, innermost first, with the tiers above at their modes. True if any rose. */
  refine(tolerance: number): boolean {
    const { tiers } = this.nesting;
    const integrals: TierIntegrals[] = [...this.outer, this.innermost];
    let raised = false;
    for (let depth = tiers.length - 1; depth >= 0; depth--) {
      const located = tiers.map(() => -1);
      const enter = (level: number, cluster: number): void => {
        if (level < 0 || located[level] === cluster) return;
        enter(level - 1, tiers[level].parents[cluster]);
        integrals[level].locate(cluster);
        located[level] = cluster;
      };
      const rose = this.counts[depth].refine(tolerance / tiers.length, (cluster, count) => {
        enter(depth, cluster);
        return integrals[depth].integrate(cluster, count);
      });
      raised ||= rose;
    }
    return raised;
  }
}
