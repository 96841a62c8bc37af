import { limits } from "../../limits.js";
import type { NodeRule } from "../../numeric/grid.js";
import { MOST_SAMPLED, sampledRule } from "../../numeric/sobol.js";
import { extent, sum } from "../../numeric/summary.js";
import type { Integrand } from "./integrand.js";
import type { Refinement, RuleChoice } from "./node-choice.js";

/** The points of a cluster while the search is far from the maximum, and the fewest once it is near. */
const ROUGH_POINTS = 128;
const FINE_POINTS = 1024;
/** An error in a cluster's log integral past this moves the estimates by over about 0.03 standard errors. */
const LARGEST_ERROR = 0.012;
/** The data's share of a posterior has heavier tails than a normal, so the points spread further by this much of it. */
const WIDENING = 0.2;

/** The fewest effects, and the fewest rows times nodes in a pass, at which a tensor grid takes over about a second. */
const MANY_EFFECTS = 5;
const MANY_ROW_NODES = 8e6;

/** Whether quasi-Monte Carlo rules should replace tensor grids, whose axes have between four and five nodes on average. */
export const prefersSampling = (effects: number, rows: number): boolean =>
  effects >= MANY_EFFECTS && (rows * 4.5 ** effects > MANY_ROW_NODES || 4.5 ** effects > limits.nodesPerCluster / 4);

/**
 * Quasi-Monte Carlo rules around each mode, whose cost does not grow with the number of effects. Each history has its
 * own fixed scrambling, so their errors are independent and a fit gives the same result every time.
 */
export class SampledChoice implements RuleChoice {
  private readonly counts: Uint16Array;
  private axes = 0;

  constructor({ histories }: Pick<Integrand, "histories">) {
    this.counts = new Uint16Array(histories).fill(ROUGH_POINTS);
  }

  rule({ grid }: Integrand, history: number, seed = 2 * history): NodeRule {
    const { active, dimension, root, shares } = grid;
    this.axes = Math.max(this.axes, active);
    // An axis may come out reversed from one pass to the next. Its points are reversed with it, and so stay put.
    const scales = shares.slice(0, active).map((share, a) => {
      const sign = sum(root.subarray(a * dimension, (a + 1) * dimension)) < 0 ? -1 : 1;
      return sign * (1 + WIDENING * Math.min(Math.abs(share), 1));
    });
    return sampledRule(scales, this.counts[history], seed);
  }

  /** Compares two scramblings. Their difference over √2 estimates the standard error of either. */
  refine(integrand: Integrand, history: number): Refinement {
    const { counts } = this;
    const before = counts[history];
    for (counts[history] = Math.max(before, FINE_POINTS); ; counts[history] *= 2) {
      const [own, other] = [0, 1].map((k) => integrand.integrate(this.rule(integrand, history, 2 * history + k)));
      const error = Math.abs(other - own) / Math.SQRT2;
      if (error < LARGEST_ERROR || counts[history] >= MOST_SAMPLED)
        return { error, correction: 0, moved: counts[history] > before ? Number.POSITIVE_INFINITY : 0 };
    }
  }

  range() {
    const [fewest, most] = extent(this.counts);
    return { axes: this.axes, fewest, most };
  }
}
