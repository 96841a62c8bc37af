import { designsOf, type Fit, responsesOf } from "../../inference/fits.js";
import { columnsOf, spreadOf } from "../../numeric/columns.js";
import { mean } from "../../numeric/summary.js";
import { averaged } from "../../prediction/means.js";
import { coefficientsOf } from "./compared-terms.js";

/**
 * On the scale of a logit or a logarithm, an SD of 8 puts two typical clusters a factor of 8,000 apart. Effects that
 * large, or a coefficient that uncertain, come from data that the model separates, and describe nothing.
 */
const ABSURD_SD = 8;
/** The user's own model may be extreme already. A fix is not blamed for that unless it is half as extreme again. */
const MORE_EXTREME = 1.5;

/** The largest SD that the random effects, or the uncertainty of a coefficient, give a typical row's linear predictor. */
function largestSd(fit: Fit): number {
  const designs = designsOf(fit);
  const sds = responsesOf(fit).flatMap(({ family, parameters, directions }, m) => {
    if (family.link.name === "identity") return [];
    const { spread = [0] } = averaged(designs[m], parameters);
    const errors = columnsOf(designs[m].fixed).map(
      (column, c) => spreadOf(column).sd * Math.hypot(...directions.map(({ fixed }) => fixed[c])),
    );
    return [Math.sqrt(mean(spread)), ...errors];
  });
  return Math.max(0, ...sds);
}

/** Whether a fix has estimates that an analyst could report. */
export function isPlausible(fix: Fit, primary: Fit): boolean {
  const isEstimated = (fit: Fit) =>
    coefficientsOf(fit).every(({ estimate, se }) => Number.isFinite(estimate + (se ?? NaN)));
  if (!isEstimated(fix) && isEstimated(primary)) return false;
  const sd = largestSd(fix);
  return sd < ABSURD_SD || sd < MORE_EXTREME * largestSd(primary);
}
