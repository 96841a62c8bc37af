// A response such as log(y + 1), read backwards: how y follows from the value that the model describes.
import type { Recipe } from "../formula/coding.js";
import { type Operation, operations } from "../formula/operations.js";
import type { MixedCoding } from "../model/design.js";
import { normalCdf } from "../numeric/distributions.js";
import { gaussHermite } from "../numeric/quadrature.js";
import { logistic } from "../numeric/special.js";

/** One function on the way from y to the response. */
interface Step {
  name: string;
  apply(value: number): number;
  invert(value: number): number;
  /** The values that `apply` can take, where they are not all numbers. */
  range?: [least: number, most: number];
  /** It is a + b x. */
  isLinear?: boolean;
}

export interface Transformation {
  /** The column y. */
  column: string;
  apply(y: number): number;
  /** Monotone, so that it maps an interval: a value that the response cannot take counts as the nearest that it can. */
  inverse(response: number): number;
  /** The mean of y when the response is normal, and its derivatives in that normal's mean and variance. */
  normalMean(centre: number, variance: number): { mean: number; byCentre: number; byVariance: number };
  /** If the response is c log y, 1/c: what turns a difference of responses into the logarithm of a ratio. */
  toLogRatio?: number;
}

const POSITIVE: Step["range"] = [0, Number.POSITIVE_INFINITY];

const INVERSES: Record<string, Pick<Step, "invert" | "range">> = {
  log: { invert: Math.exp },
  log2: { invert: (value) => 2 ** value },
  log10: { invert: (value) => 10 ** value },
  log1p: { invert: Math.expm1 },
  sqrt: { invert: (value) => value * value, range: POSITIVE },
  asin: { invert: Math.sin, range: [-Math.PI / 2, Math.PI / 2] },
  asinh: { invert: Math.sinh },
  atanh: { invert: Math.tanh },
  qlogis: { invert: logistic },
  qnorm: { invert: normalCdf },
};

/** Enough for exp(z) with an SD of 6, and for a logit with an SD of 3, to six digits. */
const NODES = 40;

/** An operation between the response so far and a constant. Under 1/y and negative powers, y has no finite mean. */
function withConstant(
  name: string,
  constant: number,
  isLeft: boolean,
): Pick<Step, "invert" | "range" | "isLinear"> | undefined {
  if (name === "+") return { invert: (value) => value - constant, isLinear: true };
  if (name === "-") return { invert: (value) => (isLeft ? constant - value : value + constant), isLinear: true };
  if (name === "*") return { invert: (value) => value / constant, isLinear: true };
  if (name === "/" && !isLeft) return { invert: (value) => value * constant, isLinear: true };
  if (name !== "^" || isLeft || !(constant > 0)) return undefined;
  const power = Number((1 / constant).toPrecision(12));
  return { invert: (value) => (Number.isInteger(power) ? value : Math.max(0, value)) ** power, range: POSITIVE };
}

/** The steps from the one column that a recipe reads to its result, or nothing if they cannot be undone. */
function stepsOf(recipe: Recipe): { column: string; steps: Step[] } | undefined {
  if (recipe.kind === "column") return { column: recipe.name, steps: [] };
  if (recipe.kind !== "operation") return undefined;
  const { name, operands } = recipe;
  const varying = operands.filter(({ kind }) => kind !== "constant");
  const inner = varying.length === 1 ? stepsOf(varying[0]) : undefined;
  const constant = operands.find((operand) => operand.kind === "constant");
  const isLeft = constant === operands[0];
  const undone = constant ? withConstant(name, constant.value, isLeft) : INVERSES[name];
  if (!inner || !undone) return undefined;
  const { value } = operations.get(name) as Operation;
  const apply = (x: number) => (isLeft ? value(constant?.value ?? x, x) : value(x, constant?.value ?? x));
  return { ...inner, steps: [...inner.steps, { name, apply, ...undone }] };
}

/** How the response was made from one column, if by one curved function, or by the arcsine of a square root. */
export function transformationOf({ response }: MixedCoding): Transformation | undefined {
  const found = response.levels || response.inputs.length > 1 ? undefined : stepsOf(response.inputs[0].recipe);
  const curved = found?.steps.filter(({ isLinear }) => !isLinear).map(({ name }) => name) ?? [];
  if (!found || !(curved.length === 1 || curved.join() === "sqrt,asin")) return undefined;
  const { column, steps } = found;
  const apply = (y: number) => steps.reduce((value, step) => step.apply(value), y);
  // A normal response can stray where no y leads. The mean keeps that part, as the square of a negative root, since
  // that preserves the mean of the squares.
  const continued = (response: number) => steps.reduceRight((value, { invert }) => invert(value), response);
  const inverse = (response: number) =>
    steps.reduceRight(
      (value, { invert, range }) => invert(range ? Math.min(range[1], Math.max(range[0], value)) : value),
      response,
    );
  const { nodes, weights } = gaussHermite(NODES);
  // By Stein's identities, for a standard normal z: ∂/∂centre is E f z/s, and ∂/∂variance is E f (z² − 1)/(2s²).
  const normalMean = (centre: number, variance: number) => {
    const sd = Math.sqrt(variance);
    let [mean, first, second] = [0, 0, 0];
    for (let k = 0; k < NODES; k++) {
      const term = weights[k] * continued(centre + sd * nodes[k]);
      mean += term;
      first += term * nodes[k];
      second += term * (nodes[k] * nodes[k] - 1);
    }
    return { mean, byCentre: first / sd, byVariance: second / (2 * variance) };
  };
  // A logarithm of y itself, in any base or unit, is the one kind of response under which a ratio is a difference.
  const [once, twice] = [apply(Math.E) - apply(1), apply(Math.E ** 2) - apply(Math.E)];
  if (!(curved[0].startsWith("log") && Math.abs(twice / once - 1) < 1e-9))
    return { column, apply, inverse, normalMean };
  const toLogRatio = 1 / once;
  const lognormalMean = (centre: number, variance: number) => {
    const mean = inverse(centre) * Math.exp((toLogRatio ** 2 * variance) / 2);
    return { mean, byCentre: toLogRatio * mean, byVariance: (toLogRatio ** 2 * mean) / 2 };
  };
  return { column, apply, inverse, normalMean: lognormalMean, toLogRatio };
}
