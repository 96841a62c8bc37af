import { type JointFit, jointDirectionsOf, jointParametersOf } from "../fit/joint/result.js";
import type { Coding } from "../formula/coding.js";
import { AUXILIARY_NAMES } from "../model/design.js";
import { associationLabels, associationLinks } from "../model/joint/links.js";
import { eventCoding, hazardsOf } from "../model/joint/processes.js";
import type { Parameter } from "../model/parameter-table.js";
import { checkAgainst } from "../options/spec.js";
import { type Fit, requireMaximum, responsesOf } from "./fits.js";
import { hypothesisOf, unitVector } from "./hypotheses.js";
import { TERM_TEST_OPTIONS, type TermTestOptions } from "./options.js";
import { type TestedCoefficients, type WaldTest, waldTest } from "./wald.js";

export type TermTest = Pick<Parameter, "component" | "term" | "marker" | "cause"> &
  WaldTest & { type: 2 | 3; note?: string };

/** `estimated` are the coding's columns that have a coefficient. */
function testCoding(
  coding: Coding,
  coefficients: TestedCoefficients,
  type: 2 | 3,
  estimated = [...coding.names.keys()],
) {
  const onEstimated = (functions: Float64Array[]) =>
    functions
      .map((weights) => Float64Array.from(estimated, (column) => weights[column]))
      .filter((weights) => weights.some((weight) => weight !== 0));
  return coding.terms.flatMap((term) => {
    const own = term.columns.filter((column) => estimated.includes(column));
    if (term.inputs.length === 0 || own.length === 0) return [];
    const { tested, assumedZero } = hypothesisOf(coding, term, type);
    // A term that has lost columns to the baseline's strata is tested in those that are left.
    const left =
      own.length < term.columns.length ? own.map((column) => unitVector(coding.names.length, column)) : tested;
    const test = { term: term.label, type, ...waldTest(coefficients, onEstimated(left), onEstimated(assumedZero)) };
    const involves = (column: number) =>
      type === 2 ? own.includes(column) : tested.some((weights) => weights[column] !== 0);
    if (!coefficients.unbounded?.some(involves)) return [test];
    const note = `${term.label} has no Wald test, as a coefficient has no finite estimate. Compare fits with and without it.`;
    return [{ ...test, statistic: Number.NaN, p: Number.NaN, note }];
  });
}

function eventTests(fit: JointFit, type: 2 | 3): TermTest[] {
  const { coding } = fit.design;
  const { markers } = coding;
  const links = associationLinks(coding);
  const directions = jointDirectionsOf(fit.design.coding, fit.estimates);
  return jointParametersOf(fit).causes.flatMap((parameters, c) => {
    const part = (name: "covariates" | "associations"): TestedCoefficients => ({
      estimates: parameters[name],
      directions: directions.map((direction) => direction.causes[c][name]),
    });
    const { process, label } = hazardsOf(coding)[c];
    const { covariates } = eventCoding(coding, process);
    const cause = label === undefined ? {} : { cause: label };
    const ties = markers.flatMap((_, m): TermTest | [] => {
      const contrasts = links.flatMap(({ marker }, l) => (marker === m ? [unitVector(links.length, l)] : []));
      if (contrasts.length === 0) return [];
      const marker = markers.length > 1 ? { marker: m + 1 } : {};
      return {
        component: "association",
        term: associationLabels(coding, m).join(" + "),
        type,
        ...marker,
        ...cause,
        ...waldTest(part("associations"), contrasts, []),
      };
    });
    const tests = testCoding(covariates.coding, part("covariates"), type, covariates.columns);
    return [...tests.map((test): TermTest => ({ component: "event", ...cause, ...test })), ...ties];
  });
}

/** One test for all the columns of each term: F for the fixed effects of a Gaussian mixed model, else Wald's χ². */
export function testTerms(fit: Fit, options: TermTestOptions = {}): TermTest[] {
  checkAgainst(TERM_TEST_OPTIONS, options);
  requireMaximum(fit, "Tests of terms");
  const { type = 2 } = options;
  const responses = responsesOf(fit);
  const tests = responses.flatMap(({ coding, parameters, directions, dfBasis, unbounded }, m) =>
    (["fixed", ...AUXILIARY_NAMES] as const).flatMap((component) => {
      const part = coding[component];
      const coefficients: TestedCoefficients = {
        estimates: parameters[component],
        directions: directions.map((direction) => direction[component]),
        dfBasis: component === "fixed" ? dfBasis : undefined,
        unbounded: unbounded?.filter(({ block }) => block === component).map(({ index }) => index),
      };
      const marker = responses.length > 1 ? { marker: m + 1 } : {};
      return part
        ? testCoding(part, coefficients, type).map((test): TermTest => ({ component, ...marker, ...test }))
        : [];
    }),
  );
  return fit.kind === "joint" ? [...tests, ...eventTests(fit, type)] : tests;
}
