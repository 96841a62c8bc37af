import { InputError } from "../errors.js";
import { fitDesign } from "../fit/mixed.js";
import { withResponses } from "../model/censoring.js";
import type { Design } from "../model/design.js";
import type { Parameters } from "../model/parameters.js";
import { seededRandom } from "../numeric/random.js";
import { valueAtRank } from "../numeric/summary.js";
import { drawResponses } from "../residuals/simulate.js";
import type { Task } from "../threads/queue.js";

interface Truth {
  design: Design;
  parameters: Parameters;
  seed?: number;
}

/** Each job draws new effects and responses from the fit, and gives the estimates from them, or nothing if there are none. */
export const bootstrapTask: Task<Truth, Float64Array | undefined> = {
  name: "bootstrap",
  start:
    ({ design, parameters, seed }, signal) =>
    async (replicate) => {
      const y = drawResponses(design, parameters, seededRandom(seed, replicate));
      // Only the estimates are wanted, so no time goes to adjusting their standard errors.
      const coding = { ...design.coding, options: { ...design.coding.options, df: undefined, se: undefined } };
      try {
        const { converged, estimates } = await fitDesign(
          { ...withResponses(design, y), coding },
          {
            start: parameters,
            signal,
            threads: 1,
          },
        );
        return converged ? estimates.values : undefined;
      } catch (error) {
        if (error instanceof InputError) return undefined;
        throw error;
      }
    },
};

/** The equal-tailed interval, from the order statistics at (n + 1)p. Undefined values are left out. */
export function percentileInterval(draws: Float64Array, level: number): number[] {
  const sorted = draws.filter((value) => !Number.isNaN(value)).sort();
  const rankOf = (p: number) => Math.min(sorted.length - 1, Math.max(0, (sorted.length + 1) * p - 1));
  return [(1 - level) / 2, (1 + level) / 2].map((p) => valueAtRank(sorted, rankOf(p)));
}
