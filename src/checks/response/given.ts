import type { MixedFit } from "../../fit/result.js";
import { parameterRowsOf } from "../../inference/fits.js";
import type { Parameter } from "../../model/parameter-table.js";
import { chiSquareTail, twoSidedP } from "../../numeric/distributions.js";
import { evidenceOf } from "../score-tests/evidence.js";
import type { TestResult } from "../test-result.js";
import { rounded } from "../wording.js";

/** A given value beside its estimate from these data, with the distance between them in standard errors. */
interface Discrepancy {
  row: Parameter;
  given: number;
  distance: number;
}

/** A value within this many standard errors of its estimate is taken to match it. */
const MATCHES = 3;

/** On the log scale for a parameter that must be positive, where its estimate is closer to normal. */
function distanceOf({ estimate, se, statistic, lower = 0, term }: Parameter, value: number): number {
  if (!se) return 0;
  const isScale = statistic === undefined && lower > 0 && value > 0 && !term.startsWith("cov(") && term !== "phi";
  return Math.abs(isScale ? (Math.log(value / estimate) * estimate) / se : (value - estimate) / se);
}

/** How other programs report a scale parameter, each with the way back to ours. */
const OTHER_FORMS: [form: string, back: (given: number) => number][] = [
  ["one over its square root, as glmmTMB's sigma is for a gamma shape", (given) => given ** -2],
  ["its reciprocal", (given) => 1 / given],
  ["its square root, such as an SD in place of a variance", (given) => given ** 2],
  ["its square, such as a variance in place of an SD", Math.sqrt],
  ["its logarithm", Math.exp],
];

function likelyCause({ design }: MixedFit, all: Discrepancy[], { row, given }: Discrepancy): string {
  if (row.statistic === undefined) {
    const distance = ([, back]: (typeof OTHER_FORMS)[number]) => distanceOf(row, back(given));
    const [closest] = OTHER_FORMS.filter((form) => distance(form) < MATCHES).sort((a, b) => distance(a) - distance(b));
    if (closest) return `The value given for ${row.term} looks like ${closest[0]}.`;
  }
  const coefficients = all.filter((each) => each.row.component === "fixed");
  if (row.component === "fixed" && coefficients.every((each) => distanceOf(each.row, -each.given) < MATCHES))
    return "All the signs look reversed, as when the other level of the response counts as the success.";
  const { terms, inputs, names } = design.coding.fixed;
  const ofFactors = terms.filter((term) => term.inputs.some((input) => inputs[input].levels));
  const isOfFactor = (name: string) => ofFactors.some(({ columns }) => columns.includes(names.indexOf(name)));
  if (coefficients.some((each) => each.distance > MATCHES && isOfFactor(each.row.term)))
    return "The factors may have been coded in another way: see the options contrasts and reference.";
  return "They may come from other data, or from a fit with other units, centring or link.";
}

/**
 * Are parameters that came from elsewhere near these data's optimum? The test is the likelihood ratio. Where the given
 * model has no likelihood, it is the largest distance of a value from its estimate.
 */
export function givenParameters(given: MixedFit, fitted: MixedFit, fittedLogLik: number): TestResult {
  const values = parameterRowsOf(given);
  const all = parameterRowsOf(fitted).flatMap((row): Discrepancy[] => {
    const twin = values.find(
      ({ component, term, group }) => component === row.component && term === row.term && group === row.group,
    );
    return twin ? [{ row, given: twin.estimate, distance: distanceOf(row, twin.estimate) }] : [];
  });
  const furthest = all.reduce((most, each) => (each.distance > most.distance ? each : most));
  const { row, distance } = furthest;
  const ratio = 2 * Math.max(0, fittedLogLik - given.logLik);
  const shown = (value: number) => Number(value.toPrecision(3));
  return {
    check: "given-parameters",
    target: "marginal",
    ...(Number.isFinite(ratio)
      ? evidenceOf(chiSquareTail(ratio, fitted.parameterCount), ratio)
      : evidenceOf(all.length * twoSidedP(distance), distance ** 2)),
    fundamental: true,
    claim: "the given values are far from these data's optimum",
    explain: () => ({
      message: `The given values are far from these data's optimum: ${row.term} is given as ${shown(furthest.given)} and estimated as ${shown(row.estimate)}, ${rounded(distance)} standard errors away. ${likelyCause(fitted, all, furthest)} Fitted values and residuals share the error.`,
      effect: {
        value: distance,
        measure: `standard errors between the given ${row.term} and its estimate`,
        negligible: false,
      },
    }),
    remedies: () => [{ change: {} }],
  };
}
