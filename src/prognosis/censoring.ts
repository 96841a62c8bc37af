import { dot } from "../numeric/matrix.js";
import { sum } from "../numeric/summary.js";

/** How follow-up ended for subjects who were all at risk at the landmark. A `cause` of −1 is censoring. */
export interface LandmarkOutcomes {
  stop: Float64Array;
  cause: Int32Array;
}

/** Weights that let the subjects whose state at the horizon is known stand for those censored before it. */
export interface CensoringWeights {
  /** 1/G(min(T, horizon)−), where G is the Kaplan–Meier estimate of staying uncensored; 0 if the state is unknown. */
  weights: Float64Array;
  /** False if follow-up ends in censoring before the horizon, so that nobody stands for the last subjects. */
  reachesHorizon: boolean;
  /** The infinitesimal jackknife, G's own error included. `shares` are the estimate's slopes in each log weight. */
  standardError(shares: Float64Array): number;
}

/** Subjects who left at one time before the horizon: places `from` to `to` − 1 in order of time. */
interface Step {
  from: number;
  to: number;
  censored: number;
  /** Those still uncensored afterwards. Events come first at a tie, so they were not at risk of censoring. */
  remaining: number;
}

export function censoringWeights({ stop, cause }: LandmarkOutcomes, horizon: number): CensoringWeights {
  const count = stop.length;
  const order = Int32Array.from(stop.keys()).sort((a, b) => stop[a] - stop[b]);
  const weights = new Float64Array(count);
  const steps: Step[] = [];
  let [to, weight] = [0, 1];
  while (to < count && stop[order[to]] < horizon) {
    const from = to;
    let censored = 0;
    for (; to < count && stop[order[to]] === stop[order[from]]; to++) {
      if (cause[order[to]] < 0) censored++;
      else weights[order[to]] = weight;
    }
    const remaining = count - to;
    steps.push({ from, to, censored, remaining });
    weight *= (remaining + censored) / remaining;
  }
  const lasting = order.subarray(to);
  for (const i of lasting) weights[i] = weight;

  function standardError(shares: Float64Array): number {
    const total = sum(shares);
    const influences = shares.map((share) => share - total / count);
    // The shares whose weights a step raises, and what a subject has taken off them by outlasting the steps so far.
    let [later, relief] = [total, 0];
    for (const { from, to, censored, remaining } of steps) {
      const leaving = order.subarray(from, to);
      for (const i of leaving) later -= shares[i];
      const raise = remaining && later / (remaining + censored);
      for (const i of leaving) influences[i] += (cause[i] < 0 ? raise : 0) - relief;
      if (remaining) relief += (raise * censored) / remaining;
    }
    for (const i of lasting) influences[i] -= relief;
    return Math.sqrt(dot(influences, influences));
  }
  return { weights, reachesHorizon: lasting.length > 0 || !steps.at(-1)?.censored, standardError };
}
