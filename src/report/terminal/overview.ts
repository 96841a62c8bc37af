import { counted } from "../../checks/wording.js";
import { chooseFamily } from "../../families/index.js";
import type { Statistics } from "../../fit/statistics.js";
import { designsOf, type Fit } from "../../inference/fits.js";
import type { Design, MixedCoding } from "../../model/design.js";
import { hasRandomEffects } from "../../model/effects.js";
import type { JointDesign } from "../../model/joint/design.js";
import { associationLabels } from "../../model/joint/links.js";
import { sum } from "../../numeric/summary.js";
import { brief } from "./numbers.js";

type Fact = [label: string, text: string | undefined | false];

function responseFacts({ coding: { options }, censoring }: Design): Fact[] {
  const beyond = (side: number) => counted(censoring?.filter((own) => own === side).length ?? 0, "row");
  const { name, link, zeroModel } = chooseFamily(options);
  return [
    ["Formula", options.formula],
    ["Family", `${name}, ${link.name} link`],
    ["Censored", censoring && `${beyond(-1)} at a lower limit, ${beyond(1)} at an upper one`],
    ["Weights", options.weights],
    ["Variance", options.variance],
    ["Dispersion", options.dispersion],
    ["Correlation", options.correlation],
    ["Effects", (options.effectsMixture ?? 1) > 1 && `a mixture of ${options.effectsMixture} normals`],
    ["Zeros", options.zero && `${zeroModel}, ${options.zero}`],
  ];
}

function eventFacts({ coding, cause, droppedSubjects, states, periods, episodes }: JointDesign): Fact[] {
  const { baseline, causes } = coding;
  const associations = associationLabels(coding);
  const knots = baseline.knots.map(brief).join(", ");
  const events = causes.map((status, at) => {
    const count = cause.reduce((total, own) => total + (own === at ? 1 : 0), 0);
    return counted(count, "event") + (causes.length > 1 ? ` with status ${status}` : "");
  });
  if (episodes) events.push(counted(sum(episodes.recurs), "recurrence"));
  const dropped = droppedSubjects > 0 ? `; ${counted(droppedSubjects, "subject")} dropped for missing values` : "";
  return [
    ["Event", coding.options.event],
    ["Recurrent", coding.options.recurrent],
    [
      "Hazard",
      `${baseline.kind} baseline${knots && ` with knots at ${knots}`}; tied to the marker's ${associations.join(" and ")}`,
    ],
    ["Subjects", `${counted(cause.length, "subject")}, ${events.join(", ")}${dropped}`],
    ["Carried", states.carried.length > 0 && `${states.carried.join(", ")}: the last value holds until the next visit`],
    [
      "Changing",
      periods.carried.length > 0 && `${periods.carried.join(", ")}: the hazard follows their values over time`,
    ],
  ];
}

function dateFact(codings: MixedCoding[]): Fact {
  const dated = codings.flatMap(({ fixed }) => fixed.variables.filter(({ days }) => days).map(({ name }) => name));
  const unit = codings[0].options.dateUnit ?? "days";
  return ["Dates", dated.length > 0 && `${[...new Set(dated)].join(", ")} in ${unit} since 1970-01-01`];
}

function verdict({ converged, singular, singularTerms, method }: Statistics, hasEffects: boolean): string {
  const terms = singularTerms.map(({ group, term }) => `${term} in ${group}`).join(", ");
  const boundary = singular
    ? `; singular: no variance of its own is left for ${terms}`
    : hasEffects
      ? "; not singular"
      : "";
  if (method === "given") return `not fitted${boundary}`;
  return converged ? `converged${boundary}` : "DID NOT CONVERGE: do not rely on the numbers below";
}

function kindOf(fit: Fit): string {
  if (fit.kind === "joint") return "Joint model";
  const { coding } = fit.design;
  return hasRandomEffects(coding) ? "Mixed model" : coding.serial ? "Repeated-measures model" : "Regression";
}

/** Such as "Mixed model, fitted by REML". */
export const describeFit = (fit: Fit): string =>
  `${kindOf(fit)}, ${fit.method === "given" ? "with given parameters" : `fitted by ${fit.method}`}`;

/** Such as "18 levels of Subject". The single rows of an ordinary regression are not listed as clusters. */
export function clusterCounts(fit: Fit, { groups }: Statistics): string[] {
  const isRegression = designsOf(fit)[0].coding.groups.every(({ columns }) => columns.length === 0);
  return isRegression ? [] : groups.map(({ name, levels }) => `${counted(levels, "level")} of ${name}`);
}

/** The options `df` and `se`, where they are not the default. */
function inferenceFact(fit: Fit): string | false {
  const method = fit.kind === "mixed" ? fit.dfBasis?.method : undefined;
  if (method === "kenward-roger") return "Kenward–Roger standard errors and df";
  return (
    fit.design.coding.options.se === "robust" &&
    `cluster-robust standard errors${method ? " (CR2), with Satterthwaite’s df" : ""}`
  );
}

/** The condition of the option `subset` and what it left out, if there is one. */
export function subsetFact(fit: Fit, { excluded = 0 }: Statistics): string | false {
  const { subset } = fit.design.coding.options;
  const subjects = fit.kind === "joint" ? ` and ${counted(fit.design.excluded?.subjects ?? 0, "subject")}` : "";
  return subset !== undefined && `${subset}, which left out ${counted(excluded, "row")}${subjects}`;
}

/** What was fitted, to what, how, and with what outcome. */
export function overviewFacts(fit: Fit, statistics: Statistics): [label: string, text: string][] {
  const { n, dropped, logLik, aic, bic, method, integration, aliased } = statistics;
  const codings = designsOf(fit).map(({ coding }) => coding);
  const hasEffects = codings.some(hasRandomEffects);
  const reason =
    fit.kind === "mixed" && fit.design.dropped.weightless > 0 ? "missing values or zero weight" : "missing values";
  const likelihood = `${method === "REML" ? "restricted " : ""}log-likelihood ${logLik.toFixed(2)}`;
  const facts: Fact[] = [
    ...designsOf(fit).flatMap(responseFacts),
    ...(fit.kind === "joint" ? eventFacts(fit.design) : []),
    [
      "Data",
      [
        `${counted(n, "row")} used, ${dropped > 0 ? `${dropped} dropped for ${reason}` : "none dropped"}`,
        ...clusterCounts(fit, statistics),
      ].join("; "),
    ],
    ["Subset", subsetFact(fit, statistics)],
    dateFact(codings),
    ["Aliased", aliased.length > 0 && `${aliased.join(", ")}: dropped, as earlier columns determine them`],
    ["Integration", hasEffects && integration],
    ["Inference", inferenceFact(fit)],
    ["Fit", Number.isFinite(logLik) && `${likelihood}, AIC ${aic.toFixed(2)}, BIC ${bic.toFixed(2)}`],
    ["Verdict", verdict(statistics, hasEffects)],
  ];
  return facts.filter((fact): fact is [string, string] => Boolean(fact[1]));
}
