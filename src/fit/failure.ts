import { BLOCK_NAMES, blocksOf } from "../model/blocks.js";
import type { Span } from "../model/parameters.js";
import type { StandardizedDesign } from "../model/standardized.js";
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
    case "integrals":
      return `The search reached variances so large that the clusters' responses are all but perfectly predicted, and the finest quadrature is too coarse there. A finite estimate may not exist. ${simplify}`;
    case "iterations":
      return `The likelihood was still rising after the last step allowed, mostly through ${name}, which the data may not determine. ${simplify}`;
  }
}

/** What users call the parameter at a place in a mixed model's point. */
export function nameAt({ layout, design: { coding } }: StandardizedDesign, place: number): string {
  const holds = ({ at, size }: Span) => place >= at && place < at + size;
  const group = layout.factors.findIndex(holds);
  if (group >= 0) {
    const { at, rows } = layout.factors[group];
    return `the variance of ${coding.groups[group].names[rows[place - at]]} in ${coding.groups[group].name}`;
  }
  const name = BLOCK_NAMES.find((block) => holds(layout[block])) ?? "fixed";
  const { component, terms } = blocksOf(coding)[name];
  return `${terms[place - layout[name].at] ?? "a parameter"} (${component})`;
}
