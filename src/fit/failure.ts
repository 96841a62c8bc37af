import type { SearchFailure } from "../numeric/optimizer.js";

/** Why a search did not converge, and what to try. `name` is what users call the failure's parameter. */
export function describeFailure({ cause }: SearchFailure, name: string): string {
  const simplify = "Try fewer random effects or fewer terms, and look for extreme values in the data.";
  switch (cause) {
    case "start":
      return "The likelihood overflows at the starting values. Check the response, the weights and any offset.";
    case "curvature":
      return `The likelihood overflows next to the best point found, so its curvature is unknown. ${simplify}`;
    case "stalled":
      return `The search stalled: the likelihood slopes upward in ${name}, but no step raises it, as happens when it is not smooth or its integrals are too coarse. ${simplify}`;
    case "iterations":
      return `The likelihood was still rising after the last step allowed, mostly through ${name}, which the data may not determine. ${simplify}`;
  }
}
