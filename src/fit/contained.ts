// A likelihood with a model for the errors can have several maxima. One that is below the fit without that model is
// certainly not the highest, so the search is then repeated from that simpler fit.
import { independentErrors } from "../covariance/start.js";
import { layoutOf, pack, unpack } from "../model/parameters.js";
import { constantCoefficients, type StandardizedDesign } from "../model/standardized.js";
import type { Optimum } from "../numeric/optimizer.js";

/** A search ends about this close to its maximum, so a smaller shortfall is none. */
const SHORTFALL = 1e-6;

type ErrorOption = "serial" | "variance";

/** The same rows, with independent errors or with a constant variance. */
function without(standard: StandardizedDesign, option: ErrorOption): StandardizedDesign {
  const { design, errors } = standard;
  const coding = { ...design.coding, [option]: undefined };
  return {
    ...standard,
    ...(option === "variance" && { variance: undefined }),
    design: { ...design, coding, [option]: undefined },
    layout: layoutOf(coding, true),
    errors: { ...errors, [option]: undefined, cells: option === "serial" ? undefined : errors.cells },
  };
}

/** A point of the simpler model as one of the full model. */
function embed({ layout, errors }: StandardizedDesign, simpler: StandardizedDesign, point: Float64Array): Float64Array {
  const parameters = unpack(simpler.layout, point);
  if (errors.serial && !simpler.errors.serial) parameters.correlation = independentErrors(errors.serial);
  if (errors.variance && !simpler.errors.variance) {
    const [logVariance] = parameters.variance;
    const level = errors.link === "identity" ? Math.exp(logVariance) : logVariance;
    parameters.variance = constantCoefficients(errors.variance).map((one) => one * level);
  }
  return pack(layout, parameters);
}

/** Searches a model's likelihood, from its usual start if none is given. */
type Search<Found> = (model: StandardizedDesign, start: Float64Array | undefined) => Promise<Found | undefined>;

/** The result of `search`, or a higher one if that is below the model without `correlation` or without `variance`. */
export async function aboveContainedModels<Found extends Optimum>(
  standard: StandardizedDesign,
  search: Search<Found>,
): Promise<Found | undefined> {
  let best = await search(standard, undefined);
  for (const option of ["serial", "variance"] as const) {
    if (!best || !standard.errors[option]) continue;
    const simpler = without(standard, option);
    const contained = await aboveContainedModels(simpler, search);
    if (!contained || !(contained.value > best.value + SHORTFALL)) continue;
    const again = await search(standard, embed(standard, simpler, contained.point));
    if (again && again.value > best.value) best = again;
  }
  return best;
}
