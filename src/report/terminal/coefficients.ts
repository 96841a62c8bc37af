// The tables of coefficients that a fit has, and what their exponentials mean. The terminal and the files share them.
import { listed } from "../../checks/wording.js";
import { chooseFamily } from "../../families/index.js";
import type { Coding } from "../../formula/coding.js";
import { designsOf, type Fit } from "../../inference/fits.js";
import type { Design, MixedCoding, PredictorName } from "../../model/design.js";
import { effectsOn } from "../../model/effects.js";
import type { Parameter } from "../../model/parameter-table.js";
import { transformationOf } from "../../prediction/transformation.js";
import { columnTitle } from "../../table/lookup.js";
import { hazardTerm, WIDEST_LOG_RATIO } from "../names.js";

/** What exp(`factor` × a coefficient) is called. */
export interface Ratio {
  name: string;
  factor: number;
}

export interface CoefficientSection {
  title: string;
  rows: Parameter[];
  /** The coding of the rows' terms, and its table, whose columns may have labels. */
  coding: Coding;
  design: Design;
  ratio?: Ratio;
}

/** The response as a heading names it: by its variable label, and with the level that counts as a success. */
export function responseTitle({ coding, table }: Design): string {
  const { label, levels } = coding.response;
  const success = chooseFamily(coding.options).trials && levels?.[1] !== "TRUE" && levels?.[1];
  return columnTitle(table, label) + (success ? ` = ${success}` : "");
}

/** The ratio that a coefficient of the mean stands for, if any. */
export function ratioOf(coding: MixedCoding): Ratio | undefined {
  const { link, trials, discrete, categorical } = chooseFamily(coding.options);
  if (link.name === "identity") {
    const factor = transformationOf(coding)?.toLogRatio;
    return factor ? { name: "ratio of geometric means", factor } : undefined;
  }
  const names = {
    logit: (trials || categorical) && "odds ratio",
    probit: false,
    cloglog: trials && "hazard ratio",
    log: trials ? "risk ratio" : discrete ? "rate ratio" : "ratio of means",
  } as const;
  const name = names[link.name];
  return name ? { name, factor: 1 } : undefined;
}

/** Under a curved link, a coefficient is the effect within a cluster, which is not the population's. */
function scaleOf(scale: string, { groups }: MixedCoding, predictor: PredictorName): string {
  const clusters = groups.filter((group) => effectsOn(group, predictor).size > 0).map(({ name }) => name);
  return ` (${scale} scale${clusters.length > 0 ? `, conditional on ${listed(clusters, clusters.length)}` : ""})`;
}

function responseSections(design: Design, rows: Parameter[]): CoefficientSection[] {
  const { coding } = design;
  const { link, zeroModel, dispersion } = chooseFamily(coding.options);
  const response = responseTitle(design);
  const section = (name: PredictorName, title: string, ratio?: Ratio): CoefficientSection[] => {
    const own = coding[name];
    const ownRows = rows.filter(({ component, term }) => component === name && own?.names.includes(term));
    return own && ownRows.length > 0 ? [{ title, rows: ownRows, coding: own, design, ratio }] : [];
  };
  const meanScale = link.name === "identity" ? "" : scaleOf(link.name, coding, "fixed");
  const zero = `Probability of a ${zeroModel === "hurdle" ? "" : "structural "}zero${scaleOf("logit", coding, "zero")}`;
  return [
    ...section("fixed", `Fixed effects on ${response}${meanScale}`, ratioOf(coding)),
    ...section("zero", zero, { name: "odds ratio", factor: 1 }),
    ...section("dispersion", `Dispersion of ${response}: ${dispersion?.term}${scaleOf("log", coding, "dispersion")}`),
    ...section(
      "variance",
      `Error variance of ${response}${scaleOf(coding.options.varianceLink ?? "log", coding, "variance")}`,
    ),
  ];
}

/** The coefficients of each response's predictors. */
export const coefficientSections = (fit: Fit, parameters: Parameter[]): CoefficientSection[] =>
  designsOf(fit).flatMap((design, at) =>
    responseSections(
      design,
      parameters.filter(({ marker = 1 }) => marker === at + 1),
    ),
  );

/** The coefficients of a joint model's hazards. An association is named with its marker: `value of log(bili)`. */
export function hazardCoefficients(fit: Fit, parameters: Parameter[]): Parameter[] {
  const markers = designsOf(fit).map(({ coding }) => coding.response.label);
  return parameters
    .filter(({ component }) => component === "event" || component === "association")
    .map((row) => ({ ...row, term: hazardTerm(row, markers), marker: undefined }));
}

export const RATIO_LEFT_OUT =
  "A ratio is left out where one unit gives one too far from 1 to read. For a change of d units, it is exp(d × estimate).";

/** A coefficient and its interval as a ratio. An intercept is no comparison, so it has none. */
export function asRatio(
  { term, estimate, lower, upper }: Parameter,
  factor = 1,
): Pick<Parameter, "estimate" | "lower" | "upper"> {
  if (term === "(Intercept)" || (Number.isFinite(estimate) && Math.abs(factor * estimate) > WIDEST_LOG_RATIO))
    return { estimate: Number.NaN };
  const ends = [lower, upper].map((end) => Math.exp(factor * (end ?? Number.NaN)));
  return { estimate: Math.exp(factor * estimate), lower: Math.min(...ends), upper: Math.max(...ends) };
}
