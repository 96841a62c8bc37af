// What can go wrong with the options `correlation` and `variance`, and what the user should do then.
import { errorVariances } from "../covariance/error-design.js";
import { ErrorModel } from "../covariance/error-model.js";
import { checkVisits, firstConfounded } from "../covariance/estimable.js";
import { CovarianceLayout } from "../covariance/structures.js";
import { InputError } from "../errors.js";
import { isFittedByPattern } from "../likelihood/gaussian/pattern-rows.js";
import { insteadOfEffects } from "../model/identifiable.js";
import type { Parameters } from "../model/parameters.js";
import type { StandardizedDesign } from "../model/standardized.js";

/** Refuses a model for the errors that the design cannot determine, whatever the responses. */
export function checkErrorModel(standard: StandardizedDesign): void {
  const { design, errors } = standard;
  if (!errors.serial && !errors.variance) return;
  checkVisits(standard);
  const confounded = isFittedByPattern(design) ? undefined : firstConfounded(standard);
  if (confounded === undefined) return;
  const { correlation, variance } = design.coding.options;
  const options = [correlation && `correlation ${correlation}`, variance && `variance ${variance}`]
    .filter(Boolean)
    .join(" and ");
  if (confounded === "errors") {
    throw new InputError(
      `The data cannot identify all the parameters of ${options}: different values fit equally well. ${variance && correlation ? "Leave out of the variance formula what the structure has an SD for already." : "Use a simpler structure."}`,
    );
  }
  const group = design.coding.groups[confounded];
  const advice = correlation
    ? `That structure describes the same covariance, so take the random term out, and name ${group.name} after the bar in correlation.`
    : insteadOfEffects(group);
  throw new InputError(
    `The data cannot identify the random effects ${group.names.join(", ")} of ${group.name} apart from the errors, with ${options}. ${advice}`,
  );
}

/** An SD this small, beside that of the least-squares residuals or the row's own, is on its way to zero. */
const VANISHING = 1e-3;

/** Why a fit with correlated errors has no maximum, if its covariance matrix has become singular on the way. */
export function singularErrorNotes(standard: StandardizedDesign, parameters: Parameters, converged: boolean): string[] {
  const { errors, design, order } = standard;
  const { serial, response, groups } = design.coding;
  if (converged || !serial) return [];
  const variances = errorVariances({ ...errors, weights: undefined }, parameters);
  const row = variances.findIndex((variance) => variance < VANISHING ** 2);
  if (row >= 0 && new CovarianceLayout(serial).cellsInArm > 1) {
    const visit = serial.visits[design.serial?.visits?.[order[row]] ?? 0];
    return [
      `The error SD of ${response.label} falls to zero at ${serial.position.label} = ${visit}, where the model fits every row exactly. Leave that visit out if it is the baseline, or use a structure with one variance.`,
    ];
  }
  const model = new ErrorModel(errors);
  const isSingular =
    !model.set(parameters) || model.scales.some((scale, j) => scale * Math.sqrt(model.variances[j]) * VANISHING > 1);
  if (!isSingular) return [];
  return [
    `The covariance matrix of the errors becomes singular: too few levels of ${groups[serial.group].name} have some of the visits, or one visit repeats others. Use a structure with fewer parameters, in the order toeph, ar1h, csh, ar1, cs.`,
  ];
}
