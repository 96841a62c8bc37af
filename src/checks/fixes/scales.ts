import { chooseFamily } from "../../families/index.js";
import { parseExpression, parseFormula } from "../../formula/parse.js";
import { print, printName } from "../../formula/print.js";
import { standardized } from "../../numeric/columns.js";
import { dot } from "../../numeric/matrix.js";
import { logistic } from "../../numeric/special.js";
import { extent } from "../../numeric/summary.js";
import type { FamilyName, LinkName } from "../../options/model.js";
import type { CheckedResponse } from "../response/checked-response.js";
import type { Remedy } from "../test-result.js";
import { withResponse } from "./edits.js";

/** An increasing function of a positive response, as a formula writes it, with its inverse and the log of its slope. */
interface Transformation {
  write(name: string): string;
  apply(y: number): number;
  inverse(value: number): number;
  logSlope(y: number): number;
}

/** The function c yᵏ. */
const power = (write: Transformation["write"], k: number, c = 1): Transformation => ({
  write,
  apply: (y) => c * y ** k,
  inverse: (value) => (value / c) ** (1 / k),
  logSlope: (y) => Math.log(c * k) + (k - 1) * Math.log(y),
});

const IDENTITY = power((name) => name, 1);
const PERCENT = power((name) => `I(${name}/100)`, 1, 0.01);
const LOGARITHM: Transformation = {
  write: (name) => `log(${name})`,
  apply: Math.log,
  inverse: Math.exp,
  logSlope: (y) => -Math.log(y),
};
const LOGIT: Transformation = {
  write: (name) => `log(${name}/(1 - ${name}))`,
  apply: (y) => Math.log(y / (1 - y)),
  inverse: logistic,
  logSlope: (y) => -Math.log(y * (1 - y)),
};
/** Tukey's ladder of powers. */
const POWERS = [
  power((name) => `I(-1/${name})`, -1, -1),
  LOGARITHM,
  power((name) => `sqrt(${name})`, 0.5),
  IDENTITY,
  power((name) => `I(${name}^2)`, 2),
];

/** What else changes with a family. */
interface FamilyChange {
  formula?: string;
  link?: LinkName;
  logJacobian?: number;
}

/**
 * The same model in another family, with the terms of its spread carried over. There is none for a weighted model, since
 * a weight means something else in each family and the likelihoods would not compare.
 */
export function withFamily(response: CheckedResponse, family: FamilyName, more: FamilyChange = {}): Remedy[] {
  const { design, formula: own } = response;
  if (family === design.coding.options.family || (design.weights && !response.family.trials)) return [];
  const { formula = own, link, logJacobian } = more;
  const option = chooseFamily({ family }).dispersion?.option;
  const spread = { variance: undefined, dispersion: undefined, ...(option && { [option]: response.spreadFormula }) };
  const onlyGaussian = { varianceLink: undefined, method: undefined, df: undefined };
  return [{ change: { formula, family, link, ...spread, ...onlyGaussian }, logJacobian }];
}

/** Rewrites a left side that is one column, or one of the known functions of it. */
interface Rewriter {
  present: Transformation;
  /** Of the column itself. */
  range: [least: number, most: number];
  valuesOf(other: Transformation): Float64Array;
  to(other: Transformation): { formula: string; logJacobian: number };
}

function rewriter({ design, formula }: CheckedResponse): Rewriter | undefined {
  const { columns } = design.coding.response;
  const { response } = parseFormula(formula);
  if (!response || columns.length !== 1 || design.offset) return undefined;
  const name = printName(columns[0]);
  const present = [...POWERS, LOGIT, PERCENT].find(
    ({ write }) => print(parseExpression(write(name))) === print(response),
  );
  if (!present) return undefined;
  const raw = design.y.map(present.inverse);
  const logJacobianOf = ({ logSlope }: Transformation) =>
    raw.reduce((total, y) => total + logSlope(y) - present.logSlope(y), 0);
  return {
    present,
    range: extent(raw),
    valuesOf: ({ apply }: Transformation) => raw.map(apply),
    to: (other: Transformation) => ({
      formula: withResponse(formula, () => other.write(name)),
      logJacobian: logJacobianOf(other),
    }),
  };
}

/** The logarithm is easier to interpret than another power, and is kept unless that fits better by this in `logLik`. */
const LOGARITHM_BONUS = 3;

/**
 * The transformation that suits a Gaussian response best, if any suits it better than its own. They are screened without
 * a refit, by the likelihood of Box and Cox (1964) with the covariance held in its present proportions.
 */
function likeliestPower(response: CheckedResponse, known: Rewriter, choices: Transformation[]): Transformation[] {
  const working = response.workingModel();
  const logLik = (choice: Transformation): number => {
    const { scores, sd } = standardized(known.valuesOf(choice));
    const reduced = working.reduce(scores);
    const along = working.alongFixed(reduced);
    const variance = (dot(reduced, reduced) - dot(along, along)) * sd ** 2;
    const bonus = choice === LOGARITHM || choice === LOGIT ? LOGARITHM_BONUS : 0;
    return known.to(choice).logJacobian - (working.order.length * Math.log(variance)) / 2 + bonus;
  };
  const ranked = choices.map((choice) => ({ choice, value: logLik(choice) })).sort((a, b) => b.value - a.value);
  return ranked[0].choice === known.present ? [] : [ranked[0].choice];
}

export const asFallback = (remedies: Remedy[]): Remedy[] => remedies.map((remedy) => ({ ...remedy, isFallback: true }));

/** For a positive continuous response: its powers, and the families that its range allows. */
export function otherScales(response: CheckedResponse): Remedy[] {
  const known = !response.family.discrete && !response.hasPointMass && rewriter(response);
  if (!known || !(known.range[0] > 0)) return [];
  const { present, range, to } = known;
  const natural = range[1] < 1 ? LOGIT : LOGARITHM;
  if (response.family.link.name !== "identity")
    return [natural, IDENTITY].flatMap((each) => withFamily(response, "gaussian", to(each)));
  const choices = response.isLinear
    ? likeliestPower(response, known, [...new Set([present, ...POWERS, natural])])
    : [present === natural ? IDENTITY : natural];
  // Percentages are told from other numbers under 100 by coming near it.
  const isPercent = range[1] > 90 && range[1] < 100;
  return [
    ...choices.map(to).map(({ formula, logJacobian }) => ({ change: { formula }, logJacobian })),
    ...(range[1] < 1 || isPercent ? withFamily(response, "beta", to(isPercent ? PERCENT : IDENTITY)) : []),
    ...asFallback(choices.length > 0 || present !== IDENTITY ? withFamily(response, "gamma", to(IDENTITY)) : []),
  ];
}

/** Student's t errors: on the scale of the link, if that is not the response's own. */
export function heavierTails(response: CheckedResponse): Remedy[] {
  const link = response.family.link.name;
  if (link === "identity") return withFamily(response, "student");
  const known = !response.hasPointMass && rewriter(response);
  return known && known.range[0] > 0
    ? withFamily(response, "student", known.to(link === "log" ? LOGARITHM : LOGIT))
    : [];
}
