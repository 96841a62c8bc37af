import type { Diagnosis } from "../../checks/diagnosis.js";
import { counted, listed } from "../../checks/wording.js";
import { chooseFamily } from "../../families/index.js";
import type { Statistics } from "../../fit/statistics.js";
import { designsOf, type Fit } from "../../inference/fits.js";
import type { MixedCoding } from "../../model/design.js";
import { associations } from "../../model/joint/associations.js";
import type { JointDesign } from "../../model/joint/design.js";
import { REPLICATES } from "../../residuals/replicates/response.js";
import { brief, percent } from "../terminal/numbers.js";
import { subsetFact } from "../terminal/overview.js";

const BASELINES = { spline: "a cubic B-spline on the log scale", weibull: "Weibull", piecewise: "piecewise constant" };

const listedInFull = (items: string[]): string => listed(items, items.length);

function responseModel({ options, response }: MixedCoding): string {
  const { name, title, link } = chooseFamily(options);
  const kind = name === "gaussian" ? "linear mixed model" : `${title} mixed model with a ${link.name} link`;
  const extras = [
    options.weights && `${name === "binomial" ? "numbers of trials" : "prior weights"} given by ${options.weights}`,
    options.variance && `an error variance linear on the ${options.varianceLink ?? "log"} scale (${options.variance})`,
    options.correlation && `first-order autoregressive errors (${options.correlation})`,
    options.zero && `${options.zeroModel === "hurdle" ? "a hurdle at zero" : "zero inflation"} (${options.zero})`,
  ].filter((extra) => typeof extra === "string");
  return `The response ${response.label} was modelled by a ${kind} (${options.formula})${extras.length > 0 ? `, with ${listedInFull(extras)}` : ""}.`;
}

function eventModel({ coding, cause, entry }: JointDesign): string[] {
  const { baseline, causes, markers, options } = coding;
  const knots = baseline.knots.map(brief);
  const hazards =
    causes.length > 1 ? `cause-specific hazards of ${causes.length} competing events` : "hazard of the event";
  const ties = listedInFull([...new Set(coding.associations.map(({ kind }) => associations[kind].phrase))]);
  return [
    `The ${hazards} (${options.event}) ${causes.length > 1 ? "were" : "was"} modelled jointly with ${markers.length > 1 ? "the markers" : "it"}, through the ${ties} of ${markers.length > 1 ? "each" : "the"} marker’s linear predictor.`,
    `The baseline hazard was ${BASELINES[baseline.kind]}${knots.length > 0 ? `, with ${knots.length > 1 ? "knots" : "a knot"} at ${listedInFull(knots)}` : ""}.`,
    `There were ${counted(cause.filter((own) => own >= 0).length, "event")}${entry ? ", and the likelihood allowed for delayed entry" : ""}.`,
  ];
}

function estimation(fit: Fit, { method, integration, singular }: Statistics): string[] {
  if (method === "given") return ["The parameters were estimated elsewhere, and held at those values."];
  const how = method === "REML" ? "restricted maximum likelihood" : "maximum likelihood";
  const isLinear = fit.kind === "mixed" && chooseFamily(fit.design.coding.options).name === "gaussian";
  return [
    `Parameters were estimated by ${how} in mixlens${integration === "exact" ? "" : ` (integration over the random effects: ${integration})`}.`,
    isLinear
      ? "Tests and intervals for the fixed effects use Satterthwaite’s degrees of freedom."
      : "Standard errors come from the observed information, and intervals are Wald intervals.",
    ...(singular ? ["The estimated covariance of the random effects was singular."] : []),
  ];
}

function checking({ findings, level }: Diagnosis, effects: string, isSampled: boolean): string[] {
  const flagged = [
    ...new Set(findings.filter((finding) => finding.flagged).map(({ check }) => check.replace("-", " "))),
  ];
  return [
    `Conditional residuals (random effects: ${effects}) were divided by the fitted standard deviation of each observation, and compared with pointwise 95% envelopes from ${REPLICATES} data sets simulated from the fitted model${isSampled ? ", on a random sample of the clusters" : ""}.`,
    ...(findings.length > 0
      ? [
          `The model was checked by ${counted(findings.length, "targeted test")} at an overall level of ${percent(level)}, which ${flagged.length > 0 ? `flagged ${listedInFull(flagged)}` : "flagged nothing"}.`,
        ]
      : []),
  ];
}

/** A paragraph for a paper. `effects` says what b̂ is. */
export function methodsParagraph(
  fit: Fit,
  statistics: Statistics,
  diagnosis: Diagnosis,
  effects: string,
  isSampled: boolean,
): string {
  const { n, dropped, groups } = statistics;
  const clusters = listedInFull(groups.map(({ name, levels }) => `${counted(levels, "level")} of ${name}`));
  const left = dropped > 0 ? `, after leaving out ${counted(dropped, "row")} with missing values or no weight` : "";
  const subset = subsetFact(fit, statistics);
  return [
    ...(subset ? [`The data were restricted to ${subset}.`] : []),
    `The analysis used ${counted(n, "observation")} on ${clusters}${left}.`,
    ...designsOf(fit).map(({ coding }) => responseModel(coding)),
    ...(fit.kind === "joint" ? eventModel(fit.design) : []),
    "Random effects were taken to be normal.",
    ...estimation(fit, statistics),
    ...checking(diagnosis, effects, isSampled),
  ].join(" ");
}
