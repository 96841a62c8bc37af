import type { Family } from "../../families/family.js";
import { limits } from "../../limits.js";
import type { Position } from "../../numeric/objective.js";
import type { Summand } from "../../threads/sum.js";
import type { NodeReport, Quadrature } from "./likelihood.js";

/** Central differences of this size keep about ten digits of a smooth value. */
const STEP = 1e-5;
/** Two rules whose values agree this well have the same maximum for every purpose. */
const AGREEMENT = 1e-5;

/** In more dimensions than this, a fixed count is chosen because accurate nodes cost too much. */
const FEW_EFFECTS = 3;

/**
 * The nodes on which a fixed rule's information is taken. Fewer than 3 cannot measure a score's variance, and where a
 * density is not log-concave, no fixed count reaches the tails that the variance comes from.
 */
export function finerCount(count: number, dimension: number, families: Family[]): "auto" | number {
  if (dimension <= FEW_EFFECTS && families.some(({ logConcave }) => !logConcave)) return "auto";
  const finer = Math.max(count + 1, dimension > 3 ? 3 : 5);
  return finer ** dimension <= limits.nodesPerCluster ? finer : count;
}

/**
 * The approximation that a fixed number of nodes gives, as other packages maximize it. The search begins on a `finer`
 * rule, whose information it keeps throughout. Near the maximum the value becomes that of the rule asked for. If the two
 * differ, the posterior mean of the score is not that value's gradient, and differences replace it.
 */
export class FixedNodes implements Summand<NodeReport> {
  readonly newton = true;
  noise: number;
  private isNear = false;
  private known: Float64Array = new Float64Array(0);

  constructor(
    private readonly finer: Quadrature,
    private readonly count: number,
  ) {
    this.noise = finer.noise;
  }

  async evaluate(point: Float64Array, gradient: Float64Array): Promise<number> {
    const { finer, count } = this;
    finer.expectInformation();
    const closer = finer.evaluate(point, gradient);
    if (!Number.isFinite(closer)) return closer;
    this.known = await finer.information({ point });
    if (!this.isNear) return closer;
    const value = finer.valueOn(point, count);
    for (let i = 0; Math.abs(value - closer) > AGREEMENT && i < point.length; i++) {
      const [above, below] = [STEP, -STEP].map((step) => finer.valueOn(point.with(i, point[i] + step), count));
      gradient[i] = (above - below) / (2 * STEP);
    }
    return value;
  }

  information(): Float64Array {
    return this.known;
  }

  async refine(position: Position): Promise<boolean> {
    const changed = (await this.finer.refine(position)) || !this.isNear;
    this.isNear = true;
    this.noise = AGREEMENT;
    return changed;
  }

  summary(): NodeReport {
    return this.finer.summary();
  }
}
