// What the methods paragraph says of the model itself.
import { counted, listed } from "../../checks/wording.js";
import { describeCorrelation } from "../../covariance/fitted.js";
import { chooseFamily } from "../../families/index.js";
import type { Design } from "../../model/design.js";
import { hasRandomEffects } from "../../model/effects.js";
import { associations } from "../../model/joint/associations.js";
import type { AssociationCoding, BaselineCoding, JointCoding, JointDesign } from "../../model/joint/design.js";
import { sum } from "../../numeric/summary.js";
import { responseTitle } from "../terminal/coefficients.js";
import { brief } from "../terminal/numbers.js";

const BASELINES = { spline: "a cubic B-spline on the log scale", weibull: "Weibull", piecewise: "piecewise constant" };

export const listedInFull = (items: string[]): string => listed(items, items.length);

function kindOfModel({ coding }: Design): string {
  const { title, link, normal } = chooseFamily(coding.options);
  const isMixed = hasRandomEffects(coding);
  if (normal && !isMixed) return coding.serial ? "a mixed model for repeated measures" : "a linear regression";
  if (normal) return "a linear mixed model";
  const withArticle = (word: string) => `${/^[aeiou]/i.test(word) ? "an" : "a"} ${word}`;
  return `${withArticle(title)} ${isMixed ? "mixed model" : "regression"} with ${withArticle(link.name)} link`;
}

export function responseSentences(design: Design): string[] {
  const { coding, censoring } = design;
  const { options } = coding;
  const { trials, zeroModel, dispersion } = chooseFamily(options);
  const extras = [
    options.weights && `${trials ? "numbers of trials" : "prior weights"} given by ${options.weights}`,
    options.variance && `an error variance linear on the ${options.varianceLink ?? "log"} scale (${options.variance})`,
    options.dispersion && `the logarithm of its parameter ${dispersion?.term} given by ${options.dispersion}`,
    describeCorrelation(coding),
    options.zero && `${zeroModel === "hurdle" ? "a hurdle at zero" : "zero inflation"} (${options.zero})`,
  ].filter((extra) => typeof extra === "string");
  const withExtras = extras.length > 0 ? `, with ${listedInFull(extras)}` : "";
  const censored = censoring ? sum(censoring.map(Math.abs)) : 0;
  return [
    `The response ${responseTitle(design)} was modelled by ${kindOfModel(design)} (${options.formula})${withExtras}.`,
    ...(censored > 0 ? [`The likelihood took ${counted(censored, "value")} at or beyond a limit as censored.`] : []),
  ];
}

function describeAssociation({ kind, marker, lag, modifiers }: AssociationCoding, { markers }: JointCoding): string {
  const differsBy = modifiers?.variables.map(({ name }) => name) ?? [];
  const details = [
    lag ? `lagged by ${brief(lag)}` : [],
    differsBy.length > 0 ? `differing by ${listedInFull(differsBy)}` : [],
  ].flat();
  return `the ${associations[kind].phrase} of ${markers[marker].response.label}${details.length > 0 ? ` (${details.join(", ")})` : ""}`;
}

function describeBaseline({ kind, knots }: BaselineCoding): string {
  const where =
    knots.length > 0 ? `, with ${knots.length > 1 ? "knots" : "a knot"} at ${listedInFull(knots.map(brief))}` : "";
  return BASELINES[kind] + where;
}

export function eventSentences({ coding, cause, entry, episodes, periods }: JointDesign): string[] {
  const { baseline, causes, markers, recurrent, options } = coding;
  const terminal =
    causes.length > 1 ? `the cause-specific hazards of ${causes.length} competing events` : "the hazard of the event";
  const hazards = [
    causes.length > 0 ? `${terminal} (${options.event})` : [],
    recurrent ? `that of a recurrent event (${options.recurrent})` : [],
  ].flat();
  const ties = listedInFull(coding.associations.map((association) => describeAssociation(association, coding)));
  const isCurved = markers.some((marker) => chooseFamily(marker.options).link.name !== "identity");
  const events = [
    causes.length > 0 ? counted(cause.filter((own) => own >= 0).length, "event") : [],
    episodes ? counted(sum(episodes.recurs), "recurrence") : [],
  ].flat();
  const sentences = [
    `A joint model tied ${listedInFull(hazards).replace(/^that of/, "the hazard of")} to ${ties}${isCurved ? ", on the scale of the link" : ""}.`,
    causes.length > 0 && `The baseline hazard was ${describeBaseline(baseline)}.`,
    recurrent &&
      `The recurrent event had a normal frailty${causes.length > 0 ? ", which also entered the other hazard," : ""} and a baseline hazard that was ${describeBaseline(recurrent.baseline)}.`,
    periods.carried.length > 0 && `The hazard followed the changing values of ${listedInFull(periods.carried)}.`,
    `The data held ${listedInFull(events)}${entry ? ", and the likelihood allowed for delayed entry" : ""}.`,
  ];
  return sentences.filter((sentence) => typeof sentence === "string");
}
