import { InputError } from "../../errors.js";
import type { Family } from "../../families/family.js";
import type { Design } from "../design.js";
import { hasNormalErrors } from "../effects.js";

function isConstant(values: Float64Array): boolean {
  for (let i = 1; i < values.length; i++) if (values[i] !== values[0]) return false;
  return true;
}

/** What a family's dispersion or zero part needs of the response. */
function checkInformative({ y, coding, weights }: Design, family: Family): void {
  const { label } = coding.response;
  if (family.trials && !weights && (family.dispersion || family.zeroModel)) {
    const part = family.dispersion ? `the ${family.name} family` : "the option zero";
    throw new InputError(
      `Each row of ${label} is a single trial, which cannot vary more than a binomial one. So ${part} needs several trials in a row, as in cbind(successes, failures).`,
    );
  }
  if (family.truncated && y.every((count) => count <= 1)) {
    throw new InputError(
      `The response ${label} is never above 1, so the mean of its positive counts has no finite estimate.`,
    );
  }
}

function checkResponse({ y, coding, fixed, censoring }: Design, family: Family): void {
  const { label, levels } = coding.response;
  if (censoring?.every((side) => side !== 0)) {
    throw new InputError(
      `The response ${label} is censored in every row used, so its spread cannot be estimated. Check the limits, which are on the scale of ${label}.`,
    );
  }
  // Without a dispersion to estimate, a constant inside the range is just a mean.
  const isEdge = y[0] === 0 || (family.trials && y[0] === 1);
  if (isConstant(y) && (isEdge || family.dispersion || family.shape)) {
    throw new InputError(
      `The response ${label} is ${levels?.[y[0]] ?? y[0]} in every row used, so there is nothing to model.`,
    );
  }
  if (coding.zero && !y.includes(0)) {
    throw new InputError(
      `The response ${label} has no zeros, so the zero part cannot be estimated. Leave out the option zero.`,
    );
  }
  if (y.length <= fixed.columns) {
    throw new InputError(
      `The formula has ${fixed.columns} fixed effects, which ${y.length} rows are too few to estimate.`,
    );
  }
}

function checkGroups({ groups, coding, y, weights, serial }: Design, family: Family): void {
  groups.forEach(({ levels, index }, g) => {
    const { name, names } = coding.groups[g];
    if (levels.length < 2 && names.length > 0) {
      throw new InputError(
        `The grouping factor ${name} has one level, ${levels[0]}, in the rows used. A variance needs at least two.`,
      );
    }
    if (levels.length === y.length) {
      // Unequal weights tell the two variances apart, and counts or trials leave room for extra variation.
      const likeError = hasNormalErrors(coding) && (!weights || isConstant(weights));
      if (names.includes("(Intercept)") && (likeError || ((family.trials || family.categorical) && !weights))) {
        throw new InputError(
          `Each level of ${name} has one row, so its variance cannot be told apart from the variation between rows.`,
        );
      }
      if (serial?.group === g)
        throw new InputError(`Each level of ${name} has one row, so correlation cannot be estimated.`);
    }
    for (let h = 0; h < g; h++) {
      const other = coding.groups[h];
      const shared = names.find((effect) => other.names.includes(effect));
      if (!shared || groups[h].levels.length !== levels.length) continue;
      if (groups[h].index.some((level, i) => level !== index[i])) continue;
      throw new InputError(
        `${other.name} and ${name} group the rows in the same way, so their variances of ${shared} cannot be told apart. Keep one.`,
      );
    }
  });
}

/** Refuses data that cannot determine the model, where that shows without fitting it. */
export function checkEstimable(design: Design, family: Family): void {
  checkGroups(design, family);
  checkResponse(design, family);
  checkInformative(design, family);
}
