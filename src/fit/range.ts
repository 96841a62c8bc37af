import type { Integration } from "../likelihood/integration.js";
import { hasRandomEffects } from "../model/effects.js";
import type { Parameters } from "../model/parameters.js";
import type { StandardizedDesign } from "../model/standardized.js";
import { normalCdf } from "../numeric/distributions.js";
import { averaged } from "../prediction/means.js";

/** With fewer clusters than this out of range, the marginal mean hardly depends on what is done with them. */
const NEGLIGIBLE_SHARE = 0.01;
/** With more, the posteriors of many clusters peak at the cap of a probability, where the curvature jumps. */
const CAPPED_SHARE = 0.15;

/** The largest share of clusters whose η, in some row, gives no possible mean. `parameters` are standardized. */
function shareOutOfRange(standard: StandardizedDesign, parameters: Parameters): number {
  const { range } = standard.family;
  if (!range) return 0;
  const { eta, spread } = averaged(standard, parameters);
  return eta.reduce((most, centre, i) => {
    const sd = Math.sqrt(spread ? spread[i] : 0);
    return Math.max(most, normalCdf((range[0] - centre) / sd) + normalCdf((centre - range[1]) / sd) || 0);
  }, 0);
}

/** Says so if the fit often takes η where the link gives no possible mean. */
export function rangeNotes(standard: StandardizedDesign, parameters: Parameters): string[] {
  const share = shareOutOfRange(standard, parameters);
  if (share < NEGLIGIBLE_SHARE) return [];
  const { link, trials } = standard.family;
  const [fault, treatment, safer] = trials
    ? ["a probability above 1", "takes it as 1", "logit"]
    : ["a mean below 0", "counts those means as they are", "log"];
  const whom = hasRandomEffects(standard.design.coding) ? `${Math.round(100 * share)}% of clusters ` : "";
  return [
    `In some rows, the ${link.name} link gives ${whom}${fault}. The marginal mean ${treatment}. The ${safer} link has no such limit.`,
  ];
}

/** Says so if that makes the approximation of the integrals fail, so that the fit cannot be relied on. */
export function capFailures(standard: StandardizedDesign, parameters: Parameters, { error }: Integration): string[] {
  const isUnchecked = error === undefined && standard.family.trials && hasRandomEffects(standard.design.coding);
  return isUnchecked && shareOutOfRange(standard, parameters) > CAPPED_SHARE
    ? ["Laplace's approximation and grids of fixed size fail where so many probabilities reach 1."]
    : [];
}
