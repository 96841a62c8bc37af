import type { Layout } from "../../model/parameters.js";
import { unpackFactor } from "../../model/parameters.js";
import type { ResponseRows } from "../../model/rows.js";
import { NodeLadder } from "../../numeric/ladder.js";
import { affordableNodes } from "../clustered/node-limits.js";
import { Innermost } from "./innermost.js";
import type { Nesting } from "./nesting.js";
import type { NodeCounts } from "./node-counts.js";
import { OuterTier, type TierIntegrals } from "./outer-tier.js";

/** A node of an outer tier places all the grids within it again, so it costs about this many innermost ones. */
const OUTER_COST = 10;

/** The most nodes that a cluster of each tier may have. Undefined if even 7 in each dimension are too many. */
export function affordableByTier({ tiers, order }: Nesting, dimensions: number[]): number[] | undefined {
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
  /** How many variables the tiers take derivatives in: the parameters, and then the effects of the outer tiers. */
  readonly size: number;

  constructor(
    rows: ResponseRows,
    private readonly layout: Layout,
    readonly nesting: Nesting,
    readonly counts: NodeCounts[],
  ) {
    const { tiers } = nesting;
    const last = tiers.length - 1;
    const innermost = new Innermost(rows, layout, nesting, counts[last]);
    const { above } = innermost;
    this.innermost = innermost;
    this.size = layout.size + above.length;
    for (let depth = last - 1, end = above.length; depth >= 0; depth--) {
      const factor = layout.factors[tiers[depth].group];
      const first = end - factor.effects;
      const places = { size: this.size, effects: layout.size + first, factor };
      const below = this.outer[0] ?? innermost;
      this.outer.unshift(new OuterTier(tiers[depth].starts, below, above.subarray(first, end), places, counts[depth]));
      end = first;
    }
  }

  /** Takes the parameters, and returns the part of the log-likelihood that is in no integral. */
  set(point: Float64Array): number {
    const { layout, nesting } = this;
    for (const [depth, tier] of this.outer.entries())
      tier.factor = unpackFactor(layout.factors[nesting.tiers[depth].group], point).values;
    return this.innermost.integrand.set(point);
  }

  /** Raises each tier's node counts, innermost first, with the tiers above at their modes. True if any rose. */
  refine(tolerance: number): boolean {
    const { tiers } = this.nesting;
    const integrals: TierIntegrals[] = [...this.outer, this.innermost];
    let raised = false;
    for (let depth = tiers.length - 1; depth >= 0; depth--) {
      const located = tiers.map(() => -1);
      const enter = (level: number, cluster: number): boolean => {
        if (level < 0 || located[level] === cluster) return true;
        if (!(enter(level - 1, tiers[level].parents[cluster]) && integrals[level].locate(cluster))) return false;
        located[level] = cluster;
        return true;
      };
      const logIntegral = (cluster: number, count: number) =>
        enter(depth, cluster) ? integrals[depth].integrate(cluster, count) : Number.NaN;
      // A tier may use the nodes that those within it have left.
      const spare = this.counts.slice(depth + 1).reduce((product, inner) => product * inner.spare(), 1);
      const rose = this.counts[depth].refine(tolerance / tiers.length, logIntegral, Math.max(1, spare / OUTER_COST));
      raised ||= rose;
    }
    return raised;
  }
}
