import type { Family } from "../families/family.js";
import { Point } from "../families/point.js";
import { drawBeyondLimit } from "../families/probability.js";
import type { Design } from "../model/design.js";
import { seededRandom } from "../numeric/random.js";
import { aim, type LinearPredictors } from "../prediction/means.js";

/** A stream of the seed that no simulation of responses uses, so that these draws are independent of theirs. */
const STREAM = -1;

/**
 * The responses, with each censored one drawn from its `conditional` distribution beyond its limit. Its residual then
 * varies as an observed one does, where the limit itself would leave a stripe in every plot.
 */
export function imputeCensored(design: Design, family: Family, conditional: LinearPredictors): Float64Array {
  const { y, weights, censoring, coding } = design;
  const random = seededRandom(coding.options.seed, STREAM);
  const point = new Point();
  return y.map((value, i) => {
    if (!censoring?.[i]) return value;
    point.y = value;
    point.censoring = censoring[i];
    if (weights) point.weight = weights[i];
    return drawBeyondLimit(family, aim(point, conditional, i), random);
  });
}
