import { addTerm, replaceInput } from "../../formula/edit.js";
import { printName } from "../../formula/print.js";
import { quantile } from "../../numeric/columns.js";
import { take } from "../../numeric/matrix.js";
import { contrastCount, productsOfContrasts } from "../response/covariates.js";
import { curvesFor, splineColumns } from "../response/nonlinearity.js";
import { ratioText, rounded } from "../wording.js";
import { type CheckedHazard, type HazardAlternative, whyTooThin } from "./alternatives.js";

/** Each covariate times t/(t + the median event time), which no late event can dominate. */
export function proportionality({
  design: { coding },
  event,
  eventTimes,
  name: hazard,
  withFormula,
}: CheckedHazard): HazardAlternative[] {
  const { coding: right, columns } = event.covariates;
  const time = printName(coding.time);
  const median = quantile(eventTimes, 0.5);
  const progress = (at: number) => at / (at + median);
  const varying = right.terms
    .filter(({ variables }) => variables.includes(coding.time))
    .flatMap(({ inputs }) => inputs);
  return right.terms
    .filter(({ inputs, columns: own }) => inputs.length === 1 && !varying.includes(inputs[0]) && own.length > 0)
    .map(({ label, variables, columns: own }) => {
      const term = variables.length === 1 ? variables[0] : label;
      const [early, late] = [quantile(eventTimes, 0.25), quantile(eventTimes, 0.75)];
      return {
        check: "proportional-hazards",
        term,
        claim: `the effect of ${term} on ${hazard} changes over time`,
        fault: `The effect of ${term} on ${hazard} changes over time`,
        advice: `Put ${term} in strata(), or let its effect change at a chosen time.`,
        columns: ({ times: at }, covariates) =>
          own.map((c) => covariates(columns.indexOf(c)).map((x, j) => x * progress(at[j]))),
        size(estimates) {
          if (estimates.length > 1) return undefined;
          const value = Math.exp(estimates[0] * (progress(late) - progress(early)));
          const when = `${coding.time} ${rounded(late)} as at ${rounded(early)}`;
          return {
            value,
            measure: `hazard ratio at ${coding.time} ${rounded(late)} over that at ${rounded(early)}`,
            text: `its hazard ratio is about ${ratioText(value)} times as large at ${when}`,
          };
        },
        remedies: () =>
          [time, `log(${time})`].map((shape) => withFormula((formula) => addTerm(formula, `${label}:${shape}`))),
        rivals: true,
      };
    });
}

const CHANGES = "the covariate changes over time";

export function interactions(checked: CheckedHazard): HazardAlternative[] {
  const { event, covariates, carried, name: hazard, withFormula } = checked;
  const pairs = covariates.flatMap((second, k) => covariates.slice(0, k).map((first) => [first, second]));
  return pairs.flatMap(([first, second]): HazardAlternative[] => {
    const names = [first.name, second.name];
    if (event.covariates.coding.terms.some(({ variables }) => names.every((name) => variables.includes(name))))
      return [];
    const obstacle = names.some((name) => carried.includes(name))
      ? CHANGES
      : whyTooThin(checked, contrastCount(first) * contrastCount(second));
    const columns = obstacle ? [] : productsOfContrasts(first, second);
    return [
      {
        check: "interaction",
        term: names.join(":"),
        claim: `the effect of ${first.name} on ${hazard} depends on ${second.name}`,
        fault: `The effect of ${first.name} on ${hazard} depends on ${second.name}`,
        advice: `Fit the model apart for groups of ${second.name}.`,
        obstacle,
        mayBeHeld: true,
        columns: (moments) => columns.map((column) => take(column, moments.subjects)),
        remedies: () => [withFormula((formula) => addTerm(formula, `${first.spelling}:${second.spelling}`))],
      },
    ];
  });
}

/** For each numeric covariate: a natural spline with two more degrees of freedom. */
export function curves({ covariates, carried, name: hazard, withFormula }: CheckedHazard): HazardAlternative[] {
  return covariates.flatMap((covariate): HazardAlternative[] => {
    const { name, input = name, width, values, levels } = covariate;
    if (levels) return [];
    const { columns, distinct } = splineColumns(values, width + 2);
    return [
      {
        check: "nonlinearity",
        term: name,
        claim: `the log of ${hazard} bends in ${name}`,
        fault: `The log of ${hazard} bends in ${name}`,
        advice: `Plot the martingale residuals against ${name}.`,
        obstacle: carried.includes(name) && distinct > 2 ? CHANGES : undefined,
        mayBeHeld: true,
        columns: (moments) => columns.map((column) => take(column, moments.subjects)),
        remedies: () =>
          curvesFor(covariate, distinct).map((term) => withFormula((formula) => replaceInput(formula, input, term))),
      },
    ];
  });
}
