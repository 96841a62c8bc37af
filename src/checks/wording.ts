import type { CheckName, CheckSubject, Finding } from "./diagnosis.js";

export const TITLES: Record<CheckName, string> = {
  nonlinearity: "Curved mean",
  interaction: "Missing interaction",
  link: "Link function",
  offset: "Coefficient of the offset",
  variance: "Unequal variance",
  "cluster-variance": "Unequal variance",
  "zero-part": "Model of the zeros",
  "group-interaction": "Interaction of grouping factors",
  covariance: "Covariance over visits",
  "response-type": "Range of the response",
  "proportional-odds": "Proportional odds",
  "given-parameters": "Given parameters",
  dispersion: "Dispersion",
  zeros: "Number of zeros",
  "random-slope": "Missing random slope",
  "serial-correlation": "Serial correlation",
  "error-distribution": "Distribution of the errors",
  "effects-distribution": "Distribution of the random effects",
  "effects-variance": "Unequal variance of the random effects",
  outliers: "Outliers",
  "cluster-confounding": "Confounding by cluster",
  baseline: "Baseline hazard",
  "proportional-hazards": "Proportional hazards",
  association: "Association with the marker",
};

/** Two significant digits, or a whole number. */
export const rounded = (value: number): string =>
  String(Math.abs(value) >= 10 && Math.abs(value) < 1e15 ? Math.round(value) : Number(value.toPrecision(2)));

/** A ratio, with the digits that tell it from 1. */
export const ratioText = (ratio: number): string => (Math.abs(ratio - 1) < 0.3 ? ratio.toFixed(2) : rounded(ratio));

/** 12,345 rows; 1 row. */
export const counted = (count: number, noun: string): string =>
  `${String(count).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${count === 1 ? "" : "s"}`;

/** The first few, as "3, 8 and 12 more". */
export function listed(items: (string | number)[], most = 5): string {
  if (items.length > most) return `${items.slice(0, most).join(", ")} and ${items.length - most} more`;
  return items.length > 1 ? `${items.slice(0, -1).join(", ")} and ${items.at(-1)}` : String(items[0]);
}

/** What a check is aimed at, in a few words: "time, by id". */
export function describeSubject({ term, group, response, cause, submodel, check }: CheckSubject): string {
  const parts = [
    term === "fitted" ? "fitted value" : term,
    group && `by ${group}`,
    submodel && check === "nonlinearity" && "in the hazard",
    response && `for ${response}`,
    cause && (cause === "recurrent" ? "recurrent event" : `status ${cause}`),
  ];
  return parts.filter(Boolean).join(", ");
}

/** "Missing random slope: time, by id". */
export const headingOf = (subject: CheckSubject): string =>
  [TITLES[subject.check], describeSubject(subject)].filter(Boolean).join(": ");

/** Whether a flagged finding can be passed over: its fix moves no answer, or, with no fix to go by, the fault is tiny. */
export const changesNothing = ({ impact, effect }: Finding): boolean =>
  impact ? !impact.matters : effect?.negligible === true;
