import type { Diagnosis } from "../../checks/diagnosis.js";
import { counted } from "../../checks/wording.js";
import type { Statistics } from "../../fit/statistics.js";
import { designsOf, type Fit } from "../../inference/fits.js";
import type { Averages } from "../../inference/index.js";
import { hasRandomEffects } from "../../model/effects.js";
import { REPLICATES } from "../../residuals/replicates/response.js";
import type { Results } from "../manuscript/options.js";
import { describeAdjustment, describeAveraging } from "../terminal/averages.js";
import { percent } from "../terminal/numbers.js";
import { clusterCounts, subsetFact } from "../terminal/overview.js";
import { eventSentences, listedInFull, responseSentences } from "./model-sentences.js";

type Sentence = string | false | undefined;

const paragraph = (sentences: Sentence[]): string => sentences.filter(Boolean).join(" ");

const hasEffects = (fit: Fit): boolean => designsOf(fit).some(({ coding }) => hasRandomEffects(coding));

function dataSentences(fit: Fit, statistics: Statistics): Sentence[] {
  const { n, dropped } = statistics;
  const clusters = clusterCounts(fit, statistics);
  const left = dropped > 0 ? `, after leaving out ${counted(dropped, "row")} with missing values or no weight` : "";
  const subset = subsetFact(fit, statistics);
  return [
    subset && `The data were restricted to ${subset}.`,
    `The analysis used ${counted(n, "observation")}${clusters.length > 0 ? ` on ${listedInFull(clusters)}` : ""}${left}.`,
  ];
}

function uncertaintySentence(fit: Fit): string {
  const isRobust = fit.design.coding.options.se === "robust";
  const method = fit.kind === "mixed" ? fit.dfBasis?.method : undefined;
  if (method === "kenward-roger")
    return "Standard errors and degrees of freedom of the fixed effects follow Kenward and Roger’s method, in its linear form.";
  if (method === "cr2")
    return "Standard errors of the fixed effects are cluster-robust, with the CR2 correction and Satterthwaite’s degrees of freedom.";
  if (method) return "Tests and intervals for the fixed effects use Satterthwaite’s degrees of freedom.";
  const source = isRobust ? "are cluster-robust (sandwich) estimates" : "come from the observed information";
  return `Standard errors ${source}, and intervals are Wald intervals.`;
}

function modelSentences(fit: Fit, statistics: Statistics): Sentence[] {
  const { method, integration, singular } = statistics;
  const { effectsMixture } = fit.design.coding.options;
  const distribution = effectsMixture
    ? `a mixture of ${effectsMixture} normal distributions with one covariance matrix`
    : "normal";
  const model = [
    ...dataSentences(fit, statistics),
    ...designsOf(fit).flatMap(responseSentences),
    ...(fit.kind === "joint" ? eventSentences(fit.design) : []),
    hasEffects(fit) && `Random effects were taken to be ${distribution}.`,
  ];
  if (method === "given") return [...model, "The parameters were estimated elsewhere, and held at those values."];
  const how = method === "REML" ? "restricted maximum likelihood" : "maximum likelihood";
  const integrated =
    integration !== "exact" && hasEffects(fit) ? ` (integration over the random effects: ${integration})` : "";
  return [
    ...model,
    `Parameters were estimated by ${how} in mixlens${integrated}.`,
    uncertaintySentence(fit),
    singular && "The estimated covariance of the random effects was singular.",
  ];
}

function checksSentence({ findings, level }: Diagnosis): Sentence {
  const flagged = [
    ...new Set(findings.filter((finding) => finding.flagged).map(({ check }) => check.replace("-", " "))),
  ];
  const outcome = flagged.length > 0 ? listedInFull(flagged) : "nothing";
  return (
    findings.length > 0 &&
    `The model was checked by ${counted(findings.length, "targeted test")} at an overall level of ${percent(level)}, which flagged ${outcome}.`
  );
}

const averagesSentences = (averages: Averages): Sentence[] => [
  `Marginal ${averages.slope ? "slopes" : "means"} were averaged ${describeAveraging(averages)}.`,
  describeAdjustment(averages),
];

/** The report's paragraph for a paper. `effects` says what b̂ is. */
export function methodsParagraph(
  fit: Fit,
  statistics: Statistics,
  diagnosis: Diagnosis,
  effects: string,
  isSampled: boolean,
): string {
  const residuals = hasEffects(fit) ? `Conditional residuals (random effects: ${effects})` : "Residuals";
  return paragraph([
    ...modelSentences(fit, statistics),
    `${residuals} were divided by the fitted standard deviation of each observation, and compared with pointwise 95% envelopes from ${REPLICATES} data sets simulated from the fitted model${isSampled ? ", on a random sample of the clusters" : ""}.`,
    checksSentence(diagnosis),
  ]);
}

/** The paragraph that goes with a file of tables, with a sentence for each result in it. */
export function manuscriptMethods(fit: Fit, statistics: Statistics, results: Results): string {
  const { means, tests = [], intervals, marginalCoefficients, survival, diagnosis } = results;
  const bootstrap = `a parametric bootstrap with ${counted(intervals?.replicates ?? 0, "refit")}`;
  return paragraph([
    ...modelSentences(fit, statistics),
    marginalCoefficients &&
      "Population-averaged coefficients were obtained by fitting the same terms and link to the model’s marginal means.",
    ...(means ? averagesSentences(means) : []),
    survival && "Survival was averaged over the random effects and over the subjects’ covariates.",
    tests.length > 0 && `Terms were tested by type ${tests[0].type} Wald tests.`,
    intervals &&
      `Further intervals came from ${intervals.method === "profile" ? "the profile likelihood" : bootstrap}.`,
    diagnosis && checksSentence(diagnosis),
  ]);
}
