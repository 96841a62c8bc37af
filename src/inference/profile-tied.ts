// What a profile needs to keep the structure of tied terms.
import type { Control } from "../control.js";
import { highestTiedMaximum, TiedLikelihood } from "../fit/tied.js";
import { leastCorrelation, tiedTermAt } from "../model/tied-terms.js";
import { times, zeros } from "../numeric/matrix.js";
import type { Objective } from "../numeric/objective.js";
import { maximize, type Optimum } from "../numeric/optimizer.js";
import type { Fit } from "./fits.js";
import { type Quantity, standardErrorOf } from "./profile-search.js";
import type { ProfiledLikelihood } from "./profiled-likelihood.js";
import type { Label } from "./reported.js";

/** A likelihood and a quantity as functions of the parameters that a search may move. */
interface FreeProfile extends Pick<ProfiledLikelihood, "likelihood" | "start" | "linkSd"> {
  quantity: Quantity;
  search: typeof maximize;
  /** About the quantity's standard error. `isOfEffects` says that it is a variance, covariance or correlation in D. */
  scaleAt(optimum: Optimum, isOfEffects: boolean): number;
}

export function overFreeParameters(
  { likelihood, start, linkSd, tied }: ProfiledLikelihood,
  ofPoint: Quantity,
): FreeProfile {
  if (!tied) {
    const scaleAt = (optimum: Optimum) => standardErrorOf(ofPoint, optimum);
    return { likelihood, start, linkSd, quantity: ofPoint, search: maximize, scaleAt };
  }
  const own = new Float64Array(start.length);
  const quantity: Quantity = (free, gradient) => {
    const value = ofPoint(tied.toPoint(free), own);
    gradient.set(times(tied.slopes(free), own));
    return value;
  };
  const narrowed = new TiedLikelihood(likelihood, tied);
  return {
    likelihood: narrowed,
    start: tied.near(start),
    linkSd: (free) => linkSd(tied.toPoint(free)),
    quantity,
    search: (objective: Objective, guess: Float64Array, control?: Control) =>
      highestTiedMaximum(objective, tied, guess, control),
    scaleAt(optimum, isOfEffects) {
      const information = narrowed.wholeInformation;
      if (!isOfEffects || !information) return standardErrorOf(quantity, optimum);
      // A variance is the fourth power of its parameter, whose curvature at zero says nothing of how large it may be.
      // The curvature in each entry of Λ does.
      const size = start.length;
      const root = zeros(size, size);
      for (let at = 0; at < size * size; at += size + 1)
        root.values[at] = Math.max(1, Math.abs(information[at])) ** -0.5;
      return standardErrorOf(ofPoint, { point: tied.toPoint(optimum.point), root });
    },
  };
}

/** The least correlation that the effect with this variance can have: −1, unless all the pairs of its term share one. */
export function leastCorrelationOf(fit: Fit, { group, term }: Label): number {
  const coding = fit.kind === "mixed" ? fit.design.coding.groups.find(({ name }) => name === group) : undefined;
  if (!coding) return -1;
  const effect = coding.names.findIndex((name) => term === `var(${name})`);
  const tied = tiedTermAt(coding, effect);
  return tied ? leastCorrelation(tied.size) : -1;
}
