import type { Parameters } from "../model/parameters.js";
import type { StandardizedDesign } from "../model/standardized.js";
import { normalCdf } from "../numeric/distributions.js";
import { averaged } from "../prediction/means.js";

/** With fewer clusters than this out of range, the marginal mean hardly depends on what is done with them. */
const NEGLIGIBLE_SHARE = 0.01;

/** Says so if the fitted effects often take η where the link gives no possible mean. `parameters` are standardized. */
export function rangeNotes(standard: StandardizedDesign, parameters: Parameters): string[] {
  const { range, link, trials } = standard.family;
  if (!range) return [];
  const { eta, spread } = averaged(standard, parameters);
  const share = eta.reduce((most, centre, i) => {
    const sd = Math.sqrt(spread ? spread[i] : 0);
    return Math.max(most, normalCdf((range[0] - centre) / sd) + normalCdf((centre - range[1]) / sd) || 0);
  }, 0);
  if (share < NEGLIGIBLE_SHARE) return [];
  const [fault, treatment, safer] = trials
    ? ["a probability above 1", "takes it as 1", "logit"]
    : ["a mean below 0", "counts those means as they are", "log"];
  return [
    `In some rows, the ${link.name} link gives ${Math.round(100 * share)}% of clusters ${fault}. The marginal mean ${treatment}. The ${safer} link has no such limit.`,
  ];
}
