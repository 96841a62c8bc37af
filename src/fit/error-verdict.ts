// What can go wrong with the options `correlation` and `variance`, and what the user should do then.

import { ErrorModel } from "../covariance/error-model.js";
import { checkVisits, firstConfounded } from "../covariance/estimable.js";
import { CovarianceLayout, isContinuous } from "../covariance/structures.js";
import { InputError } from "../errors.js";
import { isFittedByPattern } from "../likelihood/gaussian/pattern-rows.js";
import { hasRandomEffects } from "../model/effects.js";
import { insteadOfEffects } from "../model/identifiable.js";
import { unpack } from "../model/parameters.js";
import type { StandardizedDesign } from "../model/standardized.js";
import type { Optimum } from "../numeric/optimizer.js";
import { extent } from "../numeric/summary.js";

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
const VANISHING = 0.01;
/** On the boundary, a log SD or a raw correlation has a standard error above this. One that is merely extreme does not. */
const VAGUE = 2;

/**
 * What to say if the errors' covariance matrix has become singular. Beside random effects that is a maximum on the boundary.
 * Without them the likelihood rises for ever.
 */
export function singularErrorNotes(
  standard: StandardizedDesign,
  { point, root }: Optimum,
  converged: boolean,
): string[] {
  const { errors, design, order, layout } = standard;
  const { serial, response, groups } = design.coding;
  const isVague = root.values.some((value, at) => at % layout.size >= layout.variance.at && Math.abs(value) > VAGUE);
  if (!serial || (converged && !(isVague && hasRandomEffects(design.coding)))) return [];
  const model = new ErrorModel({ ...errors, weights: undefined });
  const isPossible = model.set(unpack(layout, point));
  const { variances, scales } = model;
  const [least, most] = extent(variances);
  if (least < VANISHING ** 2 * most && new CovarianceLayout(serial).cellsInArm > 1) {
    const visit = serial.visits[design.serial?.visits?.[order[variances.indexOf(least)]] ?? 0];
    const advice = converged
      ? "The random effects account for all the variation there, so a simpler model may do."
      : "The model fits every row there exactly. Leave that visit out if it is the baseline, or use a structure with one variance.";
    return [`The error SD of ${response.label} falls to zero at ${serial.position.label} = ${visit}. ${advice}`];
  }
  if (
    isContinuous(serial) ||
    (isPossible && scales.every((scale, j) => VANISHING * scale * Math.sqrt(variances[j]) < 1))
  )
    return [];
  const cause = converged
    ? "the random effects leave too little for it to describe, and the intervals of its correlations mean little"
    : `too few levels of ${groups[serial.group].name} have some of the visits, or one visit repeats others`;
  return [
    `The covariance matrix of the errors becomes singular: ${cause}. Use a structure with fewer parameters, in the order toeph, ar1h, csh, ar1, cs.`,
  ];
}
